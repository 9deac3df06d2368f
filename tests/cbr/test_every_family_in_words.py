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
