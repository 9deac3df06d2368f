"""Each family of reasoners gets the audits, worded truthfully for it."""

import random
import re
from pathlib import Path

import pytest

import cbr

SCHEMA = """
outcomes: ["no", "yes"]
factors: [a, b, c]
hierarchy:
  outcome: {for: [cared, c]}
  cared: {for: [a], against: [b]}
"""
HIERARCHY = "h.csv", "--schema", "h.yaml"
ARGUING = "h.csv", "--model", "aacbr", "--ignore", "cared"


@pytest.fixture(autouse=True)
def files(folder):
    rng, lines = random.Random(1), ["id,year,a,b,c,court,cared,outcome"]
    for row in range(40):
        a, b, c = (rng.randrange(2) for _ in range(3))
        court, cared = rng.choice(["North", "South"]), a > b
        yes = (cared or (c and court == "North")) != (rng.random() < 0.1)
        lines.append(f"K{row},{row // 10},{a},{b},{c},{court},{cared:d},{'yes' if yes else 'no'}")
    Path("h.csv").write_text("\n".join(lines))
    Path("h.yaml").write_text(SCHEMA)


@pytest.mark.parametrize(
    ("model", "chance", "forced"),
    [
        (HIERARCHY, "the findings kept", "forced: given its findings"),
        (ARGUING, "pairs with the same features", "forced: an earlier case with the same features"),
    ],
)
def test_chance_history_and_repair_within_groups(run, model, chance, forced):
    asked = *model, "--within", "court"
    text = run("check", *asked, "--order-by", "year", status=1)
    assert ", within court" in text.splitlines()[0]
    assert chance in text and forced in text and "Only cases with the same court" in text
    size = run("check", *asked, "--json", status=1)["smallest_repair"]
    assert len(run("repair", *asked, "--json")["removed"]) == size > 0
    summary = run("summary", *asked, "--json")
    assert summary["cases_left_after_repair"] == 40 - size
    assert set(summary["by_group"]) == {"North", "South"}


def test_a_hierarchy_compares_only_what_it_links(run):
    assert run("check", *HIERARCHY, "--json", status=1)["compared"] == ["a", "b", "c"]
    grouped = run("check", *HIERARCHY, "--within", "court", "--json", status=1)
    assert grouped["compared"] == ["a", "b", "c", "court"]
    assert not any("court" in note for note in grouped["notes"])


@pytest.mark.parametrize("model", [HIERARCHY, (*ARGUING, "--ignore", "year")])
def test_a_case_is_explained_and_drawn_by_its_own_group(run, model):
    courts = dict(line.split(",")[::5] for line in Path("h.csv").read_text().splitlines())
    for command in (["explain"], ["draw", "--format", "dot"]):
        text = run(*command, *model, "--within", "court", "--id", "K3")
        cited = set(re.findall(r"K\d+", text))
        assert len(cited) > 1 and {courts[id] for id in cited} == {courts["K3"]}


def test_a_subclass_with_ordered_conflicts_is_not_said_to_have_twins():
    class Mine(cbr.Precedent):
        pass

    page = cbr.html_report(Mine(cbr.load("h.csv", ignore=["cared", "court", "year"])))
    assert "does not let both of them stand" in page
    assert "when they have the same features" not in page


@pytest.mark.parametrize("model", ["aacbr", "hierarchy"])
def test_the_page_names_no_flag_to_a_caller_in_python(model):
    casebase = cbr.load("h.csv", schema="h.yaml", within="court", aside=["year"])
    page = cbr.html_report(cbr.fit(casebase, model), ids=["K3"], order_by="year")
    text = re.sub(r"(?s)<(script|style|svg).*?</\1>|<[^>]*>", " ", page)
    assert "went against an earlier one" in text and "Not worked out" not in text
    assert not re.findall(r"\s--[a-z]+", text)


def test_open_says_what_was_compared(run):
    for model, meaning in (ARGUING, "with the same features"), (HIERARCHY, "given its findings"):
        text = run("check", *model, "--within", "court", "--order-by", "year", status=1)
        assert meaning in re.search(r"open: .*", text)[0]


def test_a_hierarchy_says_how_an_added_case_can_be_verified(run):
    asked = "verify", *HIERARCHY, "--model", "hierarchy", "--within", "court"
    assert "leave out any column that the hierarchy does not use" in run(*asked, status=2)
    assert "Counterexample" in run(*asked, "--ignore", "year", status=1)


def test_a_failure_to_respect_precedent_is_shown_within_groups(run):
    Path("w.csv").write_text("a,b,court,outcome\n1,1,North,yes\n1,0,South,no\n0,0,South,no\n")
    Path("w.yaml").write_text("outcomes: [no, yes]\nfactors: {a: yes, b: no}\ndefault: no")
    asked = "w.csv", "--schema", "w.yaml", "--within", "court", "--property", "respects-precedent"
    # In the north, a alone is stronger than the case that won, but does not include it.
    text = run("verify", *asked, "-o", "found.yaml", status=1)
    assert "Present: a\n" in text and "court North" in text
    assert len(cbr.load("found.yaml")) == 1


def test_a_certificate_without_groups_does_not_match_a_file_with_them(run):
    run("check", *HIERARCHY, "--model", "aacbr", "--certificate", "c.json", status=1)
    Path("h.yaml").write_text(SCHEMA + "within: court")
    text = run("certificate", "c.json", status=1)
    assert "keeps groups apart only for precedent" in text and ".." not in text
