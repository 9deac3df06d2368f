"""The scorecard, its suggestions and the review, as the commands give them."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

import cbr

CARD = "--model", "scorecard"


def table(kind="two", seed=0, size=160):
    """Write a table whose outcome follows a and b, with noise, and return the arguments for it."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.integers(0, 20, (3, size))
    merit = a + b + 2 * rng.logistic(size=size)
    outcomes = {
        "two": (merit > 19).astype(int),
        "grades": np.digitize(merit, [15, 24]),
        "amounts": (20_000 + 1000 * merit).round().astype(int),
        "noise": rng.integers(0, 2, size),
    }[kind]
    rows = [[f"r{at}", *own] for at, own in enumerate(zip(a, b, c % 2, outcomes))]
    rows[0][1] = ""
    with open("t.csv", "w", newline="") as file:
        csv.writer(file).writerows([["id", "a", "b", "c", "outcome"], *rows])
    return "t.csv"


def by_hand(card, values):
    """Add up a printed card for these values."""
    total = card["base"]
    for line in card["lines"]:
        value, when = values[line["feature"]], line["when"]
        ends = list(map(float, re.findall(r"[\d.]+", when)))
        if when in ("yes", "no", "blank"):
            applies = when == ("no", "yes")[bool(value)]
        else:
            above = when.startswith("below") or value >= ends[0]
            applies = above and (when.endswith("or more") or value < ends[-1])
        total += line["points"] * applies
    return total


@pytest.mark.parametrize("kind", ["two", "grades", "amounts"])
def test_the_printed_card_gives_each_answer_and_the_points_add_up(run, kind):
    summary = run("summary", table(kind), *CARD, "--json")
    assert summary["held_out"]["better"]
    for a, b in ((2, 3), (9, 11), (25, 19)):
        asked = "predict", "t.csv", *CARD, "--case", f"a={a},b={b},c=1"
        (found,) = run(*asked, "--json")["predictions"]
        assert found["score"] == by_hand(summary["card"], {"a": a, "b": b, "c": 1})
        assert found["score"] == found["base"] + sum(found["points"].values())
        if kind == "amounts":
            assert found["low"] < found["score"] < found["high"]
        else:
            passed = [x for x, n in summary["card"]["cut_offs"].items() if n <= found["score"]]
            assert found["outcome"] == passed[-1]
            assert found["probability"] == found["probabilities"][found["outcome"]]
        for own in filter(None, (found["precedent"], found["against"])):
            gained = sum(f["points"] for key in ("worse", "better", "unknown") for f in own[key])
            assert gained == found["score"] - own["score"]
    assert found["cites"] in run(*asked)


def test_a_card_is_no_evidence_of_consistency(run):
    said = run("check", table(), *CARD, status=1)
    assert said.startswith("Inconsistent in the result model") and "no evidence" in said
    ours, theirs = (
        run("check", "t.csv", "--model", m, "--json", status=1) for m in (CARD[1], "result")
    )
    assert ours["conflicts"] == theirs["conflicts"]


@pytest.mark.parametrize(
    "options", [(), ("--within", "c"), ("--at-least", "2"), ("--within", "c", "--at-least", "2")]
)
def test_blanks_groups_and_splits(run, options):
    table("grades")
    for command in ("predict", "explain"):
        said = run(command, "t.csv", *CARD, "--id", "r0", *options)
        assert "Suggested: " in said and "A blank gets the average points" in said
    assert len(run("review", "t.csv", *options, "--json")["review"]) == 20


def test_only_unsettled_cases_get_a_suggestion(run):
    table(seed=1)
    Path("new.csv").write_text(
        "a,b,c\n" + "".join(f"{a},{b},1\n" for a in range(20) for b in range(20))
    )
    asked = "predict", "t.csv", "--cases", "new.csv", "--json"
    ours, cards = run(*asked)["predictions"], run(*asked, *CARD)["predictions"]
    unsettled = [own["status"] != "decided" or own["contested"] for own in ours]
    assert any(unsettled) and not all(unsettled)
    expected = [card["outcome"] if wanted else None for card, wanted in zip(cards, unsettled)]
    assert [own["suggested"] for own in ours] == expected


def test_the_card_has_not_seen_the_case_that_it_is_asked_about(run):
    table("amounts")
    (found,) = run("predict", "t.csv", "--id", "r5", "--json")["predictions"]
    cases = cbr.load("t.csv")
    own = cbr.fit(cases.without("r5"), "scorecard").predict(cases["r5"].situation)
    assert (found["suggested"], found["low"], found["high"]) == (own.outcome, own.low, own.high)
    assert found["held_out"]["cases"] == len(cases) - 1


def test_a_card_that_is_no_better_than_the_majority_says_so(run):
    asked = "predict", table("noise"), "--case", "a=9,b=9,c=1"
    assert run(*asked, "--json")["predictions"][0]["suggested"] is None
    assert "Nothing is suggested: on 160 held-out cases" in run(*asked)
    assert "not clearly better" in run(*asked, *CARD)
    assert "The order means little" in run("review", "t.csv", "-o", "s.csv").splitlines()[0]
    assert "The order means little" in Path("s.csv").read_text()


def test_a_contested_outcome_is_called_so_in_the_first_line(run):
    """One odd refusal forces the refusal of all weaker cases, though most of them were granted."""
    rows = ["odd,9,9,no", "low,0,0,yes", *(f"g{n},{n},8,yes" for n in range(2, 8))]
    rows[1] = "low,1,1,no"
    Path("t.csv").write_text("\n".join(["id,a,b,outcome", *rows]))
    Path("s.yaml").write_text("outcomes: [no, yes]\ndimensions: {a: ascending, b: ascending}")
    given = "t.csv", "--schema", "s.yaml"
    for command in ("predict", "explain"):
        assert run(command, *given, "--case", "a=5,b=5").startswith("Contested outcome")
        assert "contested" in run(command, *given, "--id", "low").splitlines()[0]
    for facts, status, contested in (
        ("5,5,yes", 1, True),
        ("5,5,no", 0, True),
        ("0,0,yes", 1, False),
    ):
        Path("new.csv").write_text(f"id,a,b,outcome\nn,{facts}")
        asked = "check", *given, "--add", "new.csv"
        assert ("contested" in run(*asked, status=status).splitlines()[0]) == contested
        assert run(*asked, "--json", status=status)["decisions"][0]["contested"] == contested


def test_the_review_and_its_sheet(run):
    text = Path(table()).read_text()
    Path("t.csv").write_text(text + "=odd(),19,19,1,0\n")
    found = run("review", "t.csv", "--limit", 5, "-o", "s.csv", "--json")["review"]
    assert found[0]["id"] == "=odd()" and found[0]["compare_with"]
    assert [own["surprise"] for own in found] == sorted(
        (o["surprise"] for o in found), reverse=True
    )
    sheet = list(csv.DictReader(Path("s.csv").read_text().splitlines()))
    assert [row["id"] for row in sheet] == ["'=odd()", *(own["id"] for own in found[1:])]
    page = run("report", "t.csv", "-o", "a.html") and Path("a.html").read_text()
    assert re.search(r"Look at first</a></dt>\s*<dd><a [^>]*>=odd\(\)", page)
    assert "offender" not in page


def test_compare_shows_where_the_card_departs_from_the_precedents(run):
    found = run("compare", table(), *CARD, "--against", "result", "--all", "--json", status=1)
    card = cbr.fit(cbr.load("t.csv"), "scorecard")
    assert {own["id"] for own in found["departures"]} == {*card.casebase.ids()} - {
        *card.in_line.ids()
    }
    assert found["rules"] and all(rule["first"] and rule["second"] for rule in found["rules"])


def test_a_group_with_no_past_case_gets_no_suggestion(run):
    rows = [line.split(",") for line in Path(table()).read_text().splitlines()]
    lines = [",".join([*own[:3], f"court {own[3]}", own[4]]) for own in rows[1:]]
    Path("t.csv").write_text("\n".join(["id,a,b,c,outcome", *lines]))
    Path("new.csv").write_text("id,a,b,c,outcome\nx,30,-5,court 1,1\ny,30,-5,court 2,1")
    found = run("check", "t.csv", "--within", "c", "--add", "new.csv", "--json")["decisions"]
    assert [own["suggested"] is None for own in found] == [False, True]


def write(name, *rows):
    Path(name).write_text("\n".join(",".join(map(str, row)) for row in rows) + "\n")
    return name


def test_a_new_value_of_a_category_is_a_blank_and_nothing_reads_as_forced(run):
    rows = [(n % 7, "abc"[n % 3], int(n % 7 + 2 * (n % 3) > 4)) for n in range(63)]
    past = write("t.csv", ("x", "kind", "outcome"), *rows)
    new = write("new.csv", ("x", "kind"), (3, "other"), (3, ""), (3, "c"))
    said = run("predict", past, *CARD, "--cases", new, "--json")
    unseen, blank, known = said["predictions"]
    (alone,) = run("predict", past, *CARD, "--case", "x=3,kind=", "--json")["predictions"]
    assert unseen["score"] == blank["score"] == alone["score"] < known["score"]
    assert any("No past case has the kind 'other'" in note for note in said["notes"])
    assert known["forced"] is False and known["suggested"] == known["outcome"]
    assert "not a value" in run("predict", past, "--cases", new, status=2)


def test_amounts_are_split_at_any_amount_and_not_at_a_place_on_the_scale(run):
    past = write("t.csv", ("x", "outcome"), *((n // 2, 100 * n) for n in range(1, 30)))
    for model in ("scorecard", "result"):
        asked = "predict", past, "--model", model, "--case", "x=29", "--at-least"
        assert "at least 1500" in run(*asked, 1450)
        assert "every outcome is at least 5" in run(*asked, 5, status=2)
        assert "no outcome is at least 9000" in run(*asked, 9000, status=2)


def test_an_amount_that_is_too_low_is_not_supported_by_its_opponents(run):
    past = write("t.csv", ("id", "x", "outcome"), *((f"r{n}", n, 100 * n) for n in range(1, 6)))
    new = write("new.csv", ("id", "x", "outcome"), ("n", 4.5, 200))
    (own,) = run("check", past, "--add", new, "--json", status=1)["decisions"]
    assert own["supporters"] == [] and sorted(own["opponents"]) == ["r3", "r4"]


def test_the_review_of_a_rare_outcome_has_an_order_and_lists_counted_cases_once(run):
    rows = [(x, y, n) for x in range(8) for y, n in ((0, 100), (1, 1 + x * x // 3))]
    asked = "review", write("t.csv", ("x", "outcome", "n"), *rows), "--count", "n", "--limit", 5
    said = run(*asked, "--json")
    assert said["held_out"]["ranks"] and not said["held_out"]["better"]
    assert len({own["id"].split("#")[0] for own in said["review"]}) == 5
    assert run(*asked).startswith("To look at first")


def test_points_for_a_declared_protected_column_come_with_a_warning(run):
    people = [(n % 10, n // 10 % 2) for n in range(100)]
    rows = [(x, ("female", "male")[man], int(x + 4 * man > 6)) for x, man in people]
    past = write("t.csv", ("x", "sex", "outcome"), *rows)
    Path("s.yaml").write_text("dimensions: {sex: {order: [female, male]}}")
    for model in ("scorecard", "result"):
        asked = "predict", past, "--model", model, "--case", "x=6.5,sex=female"
        assert "gives points for sex" in run(*asked, "--schema", "s.yaml")
        assert "gives points for sex" not in run(*asked)
