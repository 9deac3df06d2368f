"""All advice, as text and as JSON, gives what it promises when it is fed to `predict`."""

import json
import random
import re
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

import cbr
from tests.reference.casebases import seeds

GRADES = ["Low", "Medium", "High", "Top"]
CARE = ["poor", "fair", "good"]
FILE = "cases.json"
SKIPPING = {
    "outcomes": GRADES[:3],
    "factors": dict.fromkeys("abc", "High"),
    "cases": [
        {"facts": [], "outcome": "Low"},
        {"facts": ["a"], "outcome": "High"},
        {"facts": ["b", "c"], "outcome": "Medium"},
    ],
}


def random_file(rng, model, grades):
    """Write a small casebase, often inconsistent. Return a function that draws its situations."""
    scale, constrained = GRADES[:grades], rng.random() < 0.4
    numbers = rng.choice([None, [1, 2, 4, 7], [0.123456789, 0.5, 0.512345678, 12345.678912]])
    care, within = rng.random() < 0.4, model in ("reason", "result") and rng.random() < 0.25

    def situation(new=False):
        values = {name: rng.random() < 0.5 for name in "abc"}
        values["b"] &= not (constrained and values["a"])
        if numbers:
            values["n"] = rng.choice(numbers) + (rng.choice([0, 0.25]) if new else 0)
        values |= {"care": rng.choice(CARE)} if care else {}
        return values | ({"court": rng.choice(["north", "south"])} if within else {})

    sides = {name: rng.choice([scale[0], scale[-1], scale[-1]]) for name in "abc"}
    cases = [
        {"values": situation(), "outcome": rng.choice(scale)} for _ in range(rng.randint(3, 7))
    ]
    dimensions = {"n": rng.choice(["ascending", "descending"])} if numbers else {}
    dimensions |= {"care": CARE} if care else {}
    document = {"outcomes": scale, "factors": sides, "dimensions": dimensions, "cases": cases}
    document |= {"constraints": ["a -> ~b"]} if constrained else {}
    document |= {"within": "court", "categories": {"court": ["north", "south"]}} if within else {}
    if model == "reason":
        for case in cases[::2]:
            own = [f for f in "abc" if case["values"][f] and sides[f] == case["outcome"]]
            case["reason"] = own[:1]
    if model == "preferences":
        document["tiers"] = [["a"], ["b"]]
    if model == "hierarchy":
        document["factors"] = list("abc")
        document["dimensions"] = {"n": "ascending"} if numbers else {}
        document["dimensions"] |= {"care": CARE} if care else {}
        top = {"for": ["m", *document["dimensions"]], "against": ["c"]}
        document["hierarchy"] = {"outcome": top, "m": {"for": ["a", "b"]}}
        for case in cases:
            case["findings"] = {"m": case["values"]["a"] or case["values"]["b"]}
    Path(FILE).write_text(json.dumps(document))
    return situation


def changes_in(sentence):
    """Read a clause such as "a and b are present; n is 4" as values."""
    found = {}
    for names, state in re.findall(
        r"\b([abc](?:(?:, and |, | and )[abc]\b)*) (?:is|are) (\w+)", sentence
    ):
        found |= dict.fromkeys(re.findall(r"\b[abc]\b", names), state == "present")
    for name, value in re.findall(r"\b(n|care|court) is (-?[\w.]+(?:,\d[\d.]*)*)", sentence):
        found[name] = value.replace(",", "")
    return found


def said(prediction):
    """The words in which advice must state a prediction."""
    ends = f"“at least {prediction.at_least} and at most {prediction.at_most}”"
    if prediction.outcome is not None:
        return f"the outcome is “{prediction.outcome}”"
    if prediction.at_least is None:
        return "the outcome is undecided"
    if prediction.status == "conflict":
        return f"the case is in conflict, for precedents force {ends}"
    return f"the outcome is {ends}"


def meets(prediction, sought):
    """Does a prediction give a named outcome, or "at least" or "at most" a grade?"""
    if not sought.startswith("at "):
        return prediction.outcome == sought
    grade = GRADES.index(sought.split()[-1])
    low, high = GRADES.index(prediction.at_least), GRADES.index(prediction.at_most)
    return low <= high and (low >= grade if "least" in sought else high <= grade)


def check_text(reasoner, case, text, advice):
    sought = None
    for line in text.splitlines():
        if heading := re.match("The nearest way to “(.*)”", line):
            sought = heading[1]
        if found := re.match(r" *If instead (.*), (the (?:outcome|case) is .*)\.$", line):
            prediction = reasoner.predict(case | changes_in(found[1]))
            assert found[2] == said(prediction), text
            assert sought is None or meets(prediction, sought), text
            assert not (advice and "in conflict" in found[2]), text
            yield prediction


def check_json(reasoner, data):
    ways = [data["why_not"], *data["alternatives"]] if data.get("why_not") else []
    parts = [data.get("why_at_least", {}), data.get("why_at_most", {}), data]
    changes = [change for part in parts for change in part.get("counterfactuals", []) if change]
    for way in [*ways, *changes]:
        prediction = reasoner.predict({"facts": way["facts"], "values": way["values"]})
        assert way["outcome"] == prediction.outcome
        if reasoner.vocabulary.graded:
            assert (way["at_least"], way["at_most"]) == (prediction.at_least, prediction.at_most)
            assert way["status"] == prediction.status != "conflict"
        assert way in changes or meets(prediction, data["sought"])
        yield prediction


@pytest.mark.parametrize(
    ("model", "grades", "count"),
    [
        ("result", 3, 16),
        ("result", 4, 10),
        ("result", 2, 6),
        ("reason", 2, 8),
        ("hierarchy", 2, 6),
        *((model, 2, 3) for model in ("aacbr", "cautious", "preferences", "supported")),
    ],
)
def test_advice_gives_what_it_promises(run, model, grades, count):
    seen = Counter()
    for seed in seeds(count):
        rng = random.Random(seed)
        draw = random_file(rng, model, grades)
        reasoner = cbr.fit(cbr.load(FILE), model)
        drawn = (draw(new=True) for _ in range(6))
        case = max(drawn, key=lambda case: seed % 2 and reasoner.predict(case).status == "conflict")
        facts = ",".join(f"{name}={value}" for name, value in case.items())
        asked = "explain", FILE, "--model", model, "--case", facts
        wanted = (["--why-not", grade] for grade in GRADES[:grades])
        for options in (["--kind", "cxp", "--all"], *wanted):
            text = list(check_text(reasoner, case, run(*asked, *options), True))
            data = list(check_json(reasoner, run(*asked, *options, "--json")))
            assert bool(text) <= bool(data)
            seen[reasoner.predict(case).status] += len(text)
    assert seen.total() >= count
    assert seen["conflict"] or model not in ("reason", "result")


@pytest.mark.parametrize("grades", [3, 4])
def test_a_grade_is_advised_exactly_whenever_some_case_gets_it(run, grades):
    reached = set()
    for seed in seeds(12):
        rng = random.Random(seed)
        cases = [
            {"facts": rng.sample("abc", rng.randint(0, 3)), "outcome": rng.choice(GRADES[:grades])}
            for _ in range(4)
        ]
        document = {
            "outcomes": GRADES[:grades],
            "factors": dict.fromkeys("abc", GRADES[grades - 1]),
        }
        Path(FILE).write_text(json.dumps(document | {"cases": cases}))
        reasoner = cbr.fit(cbr.load(FILE))
        every = [dict(zip("abc", flags)) for flags in product((False, True), repeat=3)]
        for grade in set(GRADES[:grades]) - {reasoner.predict([]).outcome}:
            sizes = [sum(s.values()) for s in every if reasoner.predict(s).outcome == grade]
            found = run("explain", FILE, "--case", "", "--why-not", grade, "--json")
            exact = found["sought"] == grade and found["why_not"] is not None
            assert exact == bool(sizes)
            assert not exact or len(found["why_not"]["changes"]) == min(sizes)
            reached.add(exact)
    assert reached == {True, False}


def test_advice_does_not_skip_the_grade_that_was_asked_for(run):
    Path(FILE).write_text(json.dumps(SKIPPING))
    asked = "explain", FILE, "--case", "", "--why-not", "Medium"
    assert "If instead b and c are present, the outcome is “Medium”." in run(*asked)
    assert run(*asked, "--json")["why_not"]["facts"] == ["b", "c"]
    text, found = run(*asked, "--fixed", "b"), run(*asked, "--fixed", "b", "--json")
    assert "No case gets “Medium” while b stays" in text
    assert "If instead a is present, the outcome is “High”." in text
    assert (found["sought"], found["why_not"]["outcome"]) == ("at least Medium", "High")


def test_a_counterexample_to_a_term_states_its_real_grade(run):
    Path(FILE).write_text(json.dumps(SKIPPING))
    text = run("explain", FILE, "--case", "a", "--test", "~b", status=1)
    reasoner = cbr.fit(cbr.load(FILE))
    assert [p.outcome for p in check_text(reasoner, {"a": True}, text, False)] == ["Low"]


def test_the_way_to_an_undecided_grade(run):
    Path(FILE).write_text(json.dumps(SKIPPING))
    way = run("explain", FILE, "--case", "", "--why-not", "?", "--json")["why_not"]
    assert cbr.fit(cbr.load(FILE)).predict(way["facts"]).status == way["status"] == "open"


@pytest.mark.parametrize("options", [[], ["--relabel"], ["--relabel", "--steps"]])
def test_a_repair_lists_every_case_under_one_key(run, options):
    cases = [{"facts": ["a"], "outcome": grade} for grade in GRADES[:3]]
    Path(FILE).write_text(json.dumps(SKIPPING | {"cases": cases}))
    found = run("repair", FILE, *options, "--json")
    listed = [*found["in_every"], *found["in_some"], *found["in_some_or_every"]]
    assert len(set(listed)) == len(listed) == 3 - found["in_none"]
