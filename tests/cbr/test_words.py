"""What answers say: blocks, numbers, outcomes, terms and counterexamples."""

import random
import re
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import cbr
from cbr import rounding
from cbr.audits.chance import Chance, chance
from cbr.definitions.properties import PROPERTIES
from cbr.inquiries import audit
from cbr.inquiries.counterexamples import story
from cbr.phrases import series
from cbr.present.answers.verdict import doubt
from cbr.present.text import words
from cbr.present.text.blocks import Cited, Heading, Items, Meaning, Table, Text, hint, terminal

SVG = "{http://www.w3.org/2000/svg}"


def read(text):
    return float(text.lstrip("≈").rstrip("%.").replace(",", ""))


def cited(blocks):
    for block in blocks:
        if isinstance(block, Items):
            yield from cited(block.blocks)
        elif isinstance(block, Table):
            yield from cited(cell for row in block.rows for cell in row)
        elif isinstance(block, str):
            yield from (part.id for part in Text(block).parts if isinstance(part, Cited))


def test_blocks_on_a_terminal():
    line = "See " + series(map(words.link, "ab")) + hint(" (--all)") + "."
    assert list(cited([line])) == ["a", "b"]
    table = Table([["x", "1"], ["long", "2"]], ["id", "n"], "and more")
    blocks = [Heading("Top"), Meaning("Once."), Items([line, table, Meaning("Once.")])]
    assert "|".join(terminal(blocks)) == (
        "Top:|Once.|  See a and b (--all).|    id    n|    x     1|    long  2|    and more"
    )


def test_an_id_stays_whole():
    cases = [{"id": "a  b", "facts": ["p"], "outcome": 0}, {"id": "c", "facts": [], "outcome": 1}]
    reasoner = cbr.fit(cbr.Casebase.from_cases(cases, factors={"p": 1}), "result")
    reply = audit.check(reasoner, reasoner.check(), 5, False)
    assert set(cited(reply.blocks)) == {"a  b", "c"}


def test_rounded_numbers_keep_their_order():
    rng = random.Random(0)
    for _ in range(300):
        base = rng.uniform(-1, 1) * 10 ** rng.randint(-9, 12)
        values = [base * (1 + rng.random() / 10 ** rng.randint(0, 16)) for _ in range(3)]
        values.append(float(f"{base:.6g}"))
        shown = dict(zip(values, rounding.apart(values)))
        for low, high in combinations(sorted(shown), 2):
            assert read(shown[low]) < read(shown[high])
        assert all((read(text) != value) == ("≈" in text) for value, text in shown.items())
        threshold, inside = values[:2]
        rounded = rounding.inward(threshold, inside)
        assert rounded == threshold or min(values[:2]) < rounded < max(values[:2])
    assert rounding.apart([2019, 0.123456789, 1234.5678]) == ["2019", "≈0.1235", "≈1234.57"]
    assert rounding.apart([52000, 8000]) == ["52,000", "8,000"]


def test_shares_and_averages_hide_no_difference():
    assert rounding.percents([0.741, 0.744, 1], 0) == ["74.1%", "74.4%", "100%"]
    shares = 0, Fraction(1, 10**400), 0.0000563, 0.99996, 1 - Fraction(1, 10**400)
    expected = ["0%", "under 0.001%", "0.0056%", "99.996%", "over 99.999%"]
    assert list(map(rounding.percent, shares)) == expected
    assert [rounding.average(2.03, n) for n in (2, 7)] == ["2.03", "2"]


def test_rounded_explanations_are_true(run):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((40, 2)), columns=["u", "v"])
    frame["deny"] = np.where(frame.u + frame.v > 1, "yes", "no")
    frame.to_csv("t.csv", index=False)
    table = "t.csv", "--outcome-column", "deny"
    reasoner = cbr.fit(cbr.Casebase.from_table(frame, outcome_column="deny"))
    for u, v in (rng.random((5, 2)) / 4 + 0.7).tolist():
        case, facts = {"u": u, "v": v}, ("--case", f"u={u},v={v}")
        text = run("explain", *table, *facts)
        assert "Why it is “deny: yes”" in text
        bounds = dict(re.findall(r"^  (\w) is (?:at least|above) (.*)", text, re.M))
        assert bounds and all(len(b) < 9 and read(b) <= case[n] for n, b in bounds.items())
        weakest = dict.fromkeys(case, -1) | {n: read(b) for n, b in bounds.items()}
        assert reasoner.predict(weakest).outcome == "yes"
        ways = re.findall("If instead (.*),", run("explain", *table, *facts, "--why-not", "no"))
        assert ways
        for way in ways:
            changes = dict(re.findall(r"(\w) is ([\d.]+)", way))
            assert reasoner.predict(case | changes).outcome == "no"


def test_a_scale_is_spelt_out():
    cases = [({"price": "med"}, 1), ({"price": "high"}, 0)]
    casebase = cbr.Casebase.from_cases(cases, dimensions={"price": ["high", "med", "low"]})
    axp = cbr.fit(casebase).explain({"price": "low"}).axp()
    assert words.sentence(axp) == "price is med or low"


def test_facts_are_two_lists_of_descriptions(run):
    text = run("explain", "examples/trade-secrets.yaml", "--case", "deceived,disclosed", "--all")
    assert (
        "  Present: the defendant deceived the plaintiff\n"
        "  Absent: the product could be reverse-engineered\n"
    ) in text
    assert text.count("A precedent forces") == text.count("An AXp is") == 1


def test_new_decisions_and_own_cases_name_the_column(run):
    Path("t.csv").write_text("id,debt,deny\nA,1,no\nB,5,yes\nC,6,yes\nD,7,no\nE,0,no\n")
    Path("new.csv").write_text("id,debt,deny\nN,0,yes\n")
    table = "t.csv", "--outcome-column", "deny"
    assert "N was decided “deny: yes”, but" in run("check", *table, "--add", "new.csv", status=1)
    for command in ("predict", "explain"):
        first = run(command, *table, "--id", "D").partition("\n")[0]
        assert first == "D was decided “deny: no”, but the other cases imply “deny: yes”."
        assert run(command, *table, "--id", "D", "--json")["real_outcome"] == "no"
    assert "D was decided “deny: no”" in run("draw", *table, "--id", "D", "--model", "aacbr")


def test_coherence_is_compared_with_chance(run):
    rng, outcome = np.random.default_rng(0), ("--model", "aacbr")
    wide = pd.DataFrame(rng.integers(0, 2, (30, 25))).add_prefix("f")
    wide.assign(outcome=rng.integers(0, 2, 30)).to_csv("wide.csv", index=False)
    text = run("check", "wide.csv", *outcome)
    assert text.startswith("Note: Hardly any case") and "but no better than chance" in text
    wide[["f0", "f1"]].assign(outcome=wide.f0).to_csv("narrow.csv", index=False)
    assert ", and better than chance" in run("check", "narrow.csv", *outcome)
    passed = 0
    for _ in range(20):
        X, y = rng.random((12, 2)) < 0.5, rng.permutation(12) % 2
        found = chance(cbr.fit(cbr.Casebase.from_table(X, y), "aacbr"))
        assert found.comparable_pairs == sum((a == b).all() for a, b in combinations(X, 2))
        assert found.expected_pairs == pytest.approx(found.comparable_pairs * 36 / 66)
        passed += found.better_than_chance
    assert passed <= 3


def test_a_counterexample_says_why(run):
    text = run("verify", "examples/crimes.yaml", status=1)
    assert re.search(r"fact +situation A +situation B\n  truth +present +absent", text)
    assert "After: situation B defeats defence, so murder defeats the default." in text


@pytest.mark.parametrize("model", ["reason", "aacbr", "cautious", "supported"])
def test_every_counterexample_is_told_and_drawn(model):
    cases = [("a", 1), ("c", 1), ("ab", 0), ("cd", 0)]
    casebase = cbr.Casebase.from_cases([(set(facts), x) for facts, x in cases])
    for name in sorted(PROPERTIES.keys() - {"nearest-cases", "cut", "cumulativity"}):
        if found := cbr.verify(cbr.fit(casebase, model), name).counterexample:
            text = "\n".join(terminal(story(found)))
            assert "situation A" in text and "\nWhy" in text
            assert "Situation A: " in found.drawing().dot


def test_a_hierarchy_gives_its_reasons(run):
    asked = "--model", "hierarchy", "--property", "monotonicity"
    text = run("verify", "examples/hierarchy.yaml", *asked, status=1)
    assert "After: no findings fit all the cases together." in text


def test_a_reasoner_that_gives_no_reasons():
    casebase = cbr.Casebase.from_cases([({"a"}, 1), ({"b"}, 0)])
    reasoner = cbr.fit(casebase, lambda cases, new: len(cases) % 2)
    found = cbr.verify(reasoner).counterexample
    assert "gives only outcomes" in "\n".join(terminal(story(found)))
    assert "situation A" in found.drawing().svg


def test_nodes_stay_put_between_the_panels(run):
    root = ElementTree.fromstring(run("draw", "examples/crimes.yaml", "--kind", "counterexample"))
    panels = {}
    for group in root.iter(f"{SVG}g"):
        if match := re.fullmatch(r"p(\d)_([a-z0-9]+)", group.findtext(f"{SVG}title", "")):
            x, y = re.match("M(.*?),(.*?)C", group.find(f"{SVG}path").get("d")).groups()
            panels.setdefault(match[1], {})[match[2]] = np.array([x, y], float)
    first, *others = panels.values()
    assert [len(panel) for panel in panels.values()] == [5, 5, 6]
    for panel in others:
        shifts = np.array([panel[name] - place for name, place in first.items()])
        assert np.allclose(shifts, [0, shifts[0, 1]], atol=0.3)
    assert "FALLS: an attacker stands." in "".join(root.itertext())


def test_the_caption_of_conflicts_counts_what_is_drawn():
    reasoner = cbr.fit(cbr.Casebase.from_cases([(["a"], int(i < 7)) for i in range(12)]), "aacbr")
    dot = cbr.conflict_graph(reasoner.check(), 6).dot
    caption = re.search(r"Shown: (\d+) of 12 .* the (\d+) of 35 ", dot.replace("\\l", " "))
    assert tuple(map(int, caption.groups())) == (dot.count('conflicts"'), dot.count("->"))


def test_regions_around_a_past_case_give_its_decision_and_leave_it_out(run):
    loans = "examples/loans.csv", "--schema", "examples/loans.schema.yaml"
    svg = run("draw", *loans, "--dimensions", "income,debt", "--id", "A6")
    assert "A6 was decided “no”. Here it is judged by the other cases alone." in svg
    assert "of 11 precedents" in svg and "<title>A6</title>" not in svg


def test_a_failed_test_of_chance_says_no_more_than_its_figures():
    found = Chance(285_765, 21_336, False, 9_209)
    assert doubt(found, 13_503, 4870) == "not shown to be better than chance"
    assert doubt(found, 21_000, 4870) == "no better than chance"
    assert "too few cases can be compared" in doubt(Chance(3, 0.7, False), 0, 500)
