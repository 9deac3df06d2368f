"""What the page works out itself, against the library, on random casebases."""

import random

import numpy as np
import pytest

import cbr
from cbr.audits.contested import contested
from cbr.audits.suggestions import suggestions
from cbr.inquiries.report import Report
from cbr.present.html import script_data as rules
from cbr.present.wording.families import wording
from tests.reference.casebases import COLOURS, LEVELS, random_casebase, seeds

FACTS = """queries.map((query) => features.map(({ name, kind, values }) => {
  if (query[name] === null || kind === "numeric") return query[name];
  return kind === "factor" ? query[name] + 1 : values.indexOf(query[name]);
}))"""
ANSWERS = """queries => ({
  contested: FACTS.map((facts) => verdictOn(facts).contested),
  opponents: [true, false].map((surely) =>
    allRows.map((row) => opponentsOf(row, surely).sort((a, b) => a - b))),
  cards: allRows.flatMap((row) =>
    opponentsOf(row, false).slice(0, 1).map((other) =>
      [pairCard(row, other).textContent, opponentsOf(row).includes(other)])),
  verdicts: FACTS.map((facts) => {
    const { status, floor, ceiling } = verdictOn(facts);
    const ends = [floor, ceiling].map(({ grade, rows }) => [grade, rows.map(idOf)]);
    return whyImpossible(facts) ? "impossible" : [status, ...ends];
  }),
})""".replace("FACTS", FACTS)


@pytest.fixture
def ask(tab):
    def answers(reasoner, queries=()):
        tab.show(Report(reasoner, 0, None).page())
        found, rows = tab.evaluate(ANSWERS, list(queries)), range(len(reasoner.casebase))
        assert found["opponents"][0] == [reasoner.opponents(row).tolist() for row in rows]
        for text, certain in found["cards"]:
            assert ("may be" not in text) == certain and "undefined" not in text
        return found

    return answers


def entry(values, **keys):
    facts = [name for name, value in values.items() if value is True]
    others = {n: v for n, v in values.items() if v is not None and not isinstance(v, bool)}
    unknown = [name for name, value in values.items() if value is None]
    return {"facts": facts, "values": others, "unknown": unknown, **keys}


def precedents(seed):
    """A reasoner with any mix of what precedent allows, and new cases with unheard-of values."""
    rng = random.Random(seed)
    grades, blanks, within = (
        2 + 2 * (seed % 3 == 2),
        seed % 2,
        rng.choice([None, None, "office", "m"]),
    )
    declared, bounded = grades == 2 or rng.random() < 0.5, seed % 4 < 2
    sides = {name: rng.randint(0, 1) for name in "abn"}
    known = {"a": [False, True], "b": [False, True], "n": [-5, 3, 12], "m": [0.5, 7]}
    known |= {"care": LEVELS[:2], "colour": COLOURS[:2], "office": ["east", "west"]}
    new = known | {"n": [-5, -5, -2, 3, 4, 12, 12], "m": [0.25, 0.5, 2, 7, 1e9], "care": LEVELS}
    new |= {"colour": COLOURS, "office": ["east", "north", "west"]}

    def values(choices):
        return {
            name: None if blanks and name != within and rng.random() < 0.15 else rng.choice(own)
            for name, own in choices.items()
        }

    cases = []
    for _ in range(40):
        facts, x = values(known), rng.randrange(grades)
        cases.append(entry(facts, outcome=str(x)))
        if grades == 2 and rng.random() < 0.5:
            reason = [f for f in "ab" if facts[f] and sides[f] == x and rng.random() < 0.5]
            weaker = facts["n"] is not None and rng.random() < 0.5
            cases[-1]["reason"] = reason + [{"n": -5 if sides["n"] == x else 12}] * weaker
    domain = {"integer": True, "min": -5, "max": 12} if bounded else {}
    order = ("descending", "ascending")[sides["n"]] if declared else None
    casebase = cbr.Casebase.from_cases(
        cases,
        outcomes=list(map(str, range(grades))),
        factors={name: str(sides[name]) if grades == 2 else None for name in "ab"},
        dimensions={"n": {"order": order, **domain}, "m": None, "care": LEVELS},
        categories={"colour": COLOURS, "office": new["office"]},
        within=within,
    )
    return cbr.fit(casebase, "result" if seed % 5 == 4 else "reason"), [
        values(new) for _ in range(60)
    ]


def ends(reasoner, prediction):
    """A prediction's status, then its floor and its ceiling with the ids that set them."""
    scale, forcing = reasoner.vocabulary.outcomes, prediction.forcing
    if prediction.at_least is None:
        ceilings, floors = (forcing[label] for label in scale)
        return [prediction.status, [int(bool(floors)), floors], [int(not ceilings), ceilings]]
    grades = map(scale.index, (prediction.at_least, prediction.at_most))
    return [prediction.status, *map(list, zip(grades, forcing.values()))]


def agree(reasoner, verdicts, predictions):
    for verdict, prediction in zip(verdicts, predictions, strict=True):
        status, *bounds = ends(reasoner, prediction)
        assert verdict[0] == status
        for (grade, ids), (expected, cited) in zip(verdict[1:], bounds):
            assert grade == expected
            assert set(cited) == set(ids) if len(cited) < 20 else set(cited) <= set(ids)


@pytest.mark.parametrize("seed", seeds(18))
def test_precedent(ask, seed):
    reasoner, queries = precedents(seed)
    found = ask(reasoner, queries)
    rows = range(len(reasoner.casebase))
    assert found["opponents"][1] == [reasoner.opponents(row, False).tolist() for row in rows]
    predictions = reasoner.best_supported().predict_all(list(map(entry, queries)))
    assert found["contested"] == contested(reasoner.precedents, predictions)
    agree(reasoner, found["verdicts"], reasoner.predict_all(list(map(entry, queries))))


@pytest.mark.parametrize("seed", seeds(3))
def test_hierarchies(ask, seed):
    rng, complete = random.Random(seed), seed % 3 > 0
    links = {
        "p": {"for": ["a", "n"], "against": ["b"]},
        "q": {"for": ["c"], "against": ["care"]},
        "outcome": {"for": ["p"], "against": ["q", "d"]},
    }

    def values(numbers):
        factors = {name: rng.random() < 0.5 for name in "abcd"}
        return factors | {"n": rng.choice(numbers), "care": rng.choice(LEVELS)}

    def findings():
        return {name: rng.random() < 0.5 for name in "pq" if complete or rng.random() < 0.7}

    cases = [
        entry(values([1, 5]), findings=findings(), outcome=rng.choice("01")) for _ in range(14)
    ]
    casebase = cbr.Casebase.from_cases(
        cases,
        outcomes=[0, 1],
        factors=list("abcd"),
        dimensions={"n": None, "care": LEVELS},
        hierarchy=links,
    )
    reasoner, queries = cbr.fit(casebase, "hierarchy"), [values(range(7)) for _ in range(60)]
    found = ask(reasoner, queries)
    if complete:
        agree(reasoner, found["verdicts"], reasoner.predict_all(list(map(entry, queries))))
    assert bool(wording(reasoner).why_no_trial()) != complete


@pytest.mark.parametrize("fixed", [False, True])
def test_hierarchies_with_reasons_and_rules(ask, fixed):
    rng = random.Random(0)
    links = {
        "p": {"for": ["a", "b", "d"], "against": ["c", "d"]},
        "q": {"for": ["b", "c"]},
        "outcome": {"for": ["p", "q"]} | ({"rule": "all"} if fixed else {}),
    }

    def decided():
        facts = [name for name in "abcd" if rng.random() < 0.6]
        found = {name: rng.random() < 0.6 for name in ("q" if fixed else "pq")}
        reasons = {node: [] for node in (*found, "outcome")[: 3 - 2 * fixed] if rng.random() < 0.3}
        return {"facts": facts, "findings": found, "reasons": reasons, "outcome": rng.choice("01")}

    cases = [decided() for _ in range(9)]
    casebase = cbr.Casebase.from_cases(cases, outcomes=[0, 1], factors=[*"abcd"], hierarchy=links)
    reasoner = cbr.fit(casebase)
    queries = [{name: rng.random() < 0.5 for name in "abcd"} for _ in range(30)]
    found = ask(reasoner, queries)
    assert reasoner.check().conflict_pairs and bool(wording(reasoner).why_no_trial()) == fixed
    if not fixed:
        agree(reasoner, found["verdicts"], reasoner.predict_all(list(map(entry, queries))))


@pytest.mark.parametrize("constraint", ["a -> ~b", "(n >= 5 & care = some) <-> (a | n < 2.5)"])
def test_constraints_and_ranges(ask, constraint):
    casebase = cbr.Casebase.from_cases(
        [({"n": 3, "care": "none"}, 1)],
        outcomes=[0, 1],
        factors={"a": 1, "b": 0},
        dimensions={"n": {"order": "ascending", "integer": True, "max": 7}, "care": LEVELS},
        constraints=[constraint],
    )
    reasoner, both = cbr.fit(casebase), (False, True)
    queries = [
        {"a": a, "b": b, "n": n, "care": care}
        for a in both
        for b in both
        for n in (2, 3, 4.5, 5, 8)
        for care in LEVELS
    ]
    for query, verdict in zip(queries, ask(reasoner, queries)["verdicts"]):
        if verdict == "impossible":
            with pytest.raises(cbr.InputError):
                reasoner.predict(query)
        else:
            assert verdict[0] == reasoner.predict(query).status


class Contrary(cbr.Definition):
    """To it, any two cases with different outcomes conflict."""

    def conclusions(self, cases, query):
        return ~query["a"], query["a"]

    def opposed(self, cases):
        rows = np.arange(len(cases.ranks))
        yield rows, 1 - cases.outcomes[:, None], rows, -cases.outcomes[:, None]


def test_other_reasoners(ask):
    plain = next(
        p for s in range(99) if (p := random_casebase(s, most=40)).numeric and p.cases[20:]
    )
    casebase = plain.casebase()
    reasoners = {
        "twins": cbr.fit(casebase, "cautious", thresholds={"n": [20]}),
        "tables": cbr.fit(casebase, Contrary()),
    }
    for kind, reasoner in reasoners.items():
        assert any(ask(reasoner)["opponents"][0])
        assert rules.conflict_rule(reasoner.conflicts)["kind"] == kind


CARD = """queries => FACTS.map((facts) => {
  drawTrial(facts, -1);
  const { cited, against, ...answer } = cardAnswer(facts);
  const ids = [cited, against].map((own) => (own ? idOf(own.row) : null));
  return { ...answer, ids, text: $("#view-try").textContent };
})""".replace("FACTS", FACTS)


@pytest.mark.parametrize("seed", seeds(3))
def test_scorecards(tab, seed):
    rng, kind = random.Random(seed), seed % 3
    known = {"a": [False, True], "n": range(0, 40, 3), "care": LEVELS, "colour": COLOURS}

    def values(choices):
        return {
            name: None if rng.random() < 0.1 else rng.choice(own) for name, own in choices.items()
        }

    cases = []
    for facts in (values(known) for _ in range(150)):
        merit = 9 * bool(facts["a"]) - (facts["n"] or 0) / 2 + 8 * (facts["colour"] == COLOURS[1])
        merit += 5 * (facts["care"] == LEVELS[-1]) + rng.gauss(0, 3)
        outcome = (int(merit > 0), (merit > -4) + (merit > 4), round(50 + merit, 1))[kind]
        cases.append(entry(facts, outcome=outcome))
    casebase = cbr.Casebase.from_cases(
        cases,
        outcomes=sorted({case["outcome"] for case in cases}),
        factors=["a"],
        dimensions={"n": None, "care": LEVELS},
        categories={"colour": COLOURS},
    )
    card = cbr.fit(casebase, "scorecard", amounts=kind == 2)
    tab.show(Report(card, None, None).page())
    queries = [values(known | {"n": range(-2, 45)}) for _ in range(40)]
    new = casebase.new_cases(list(map(entry, queries)))
    for found, case, own in zip(
        tab.evaluate(CARD, queries), new, card.predict_all(new), strict=True
    ):
        assert casebase.vocabulary.outcomes[found["grade"]] == own.outcome
        for name in ("score", "probability", "low", "high"):
            assert found.get(name) == pytest.approx(getattr(own, name))
        assert found["ids"] == [balance and balance.id for balance in card.cite(case)]
        assert "undefined" not in found["text"] and "NaN" not in found["text"]


def test_a_table_gets_suggestions_for_what_precedent_leaves_unsettled(tab, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.integers(0, 20, (200, 2))
    outcomes = values.sum(axis=1) + 2 * rng.logistic(size=200) > 19
    lines = [f"{a},{b},{int(x)}" for (a, b), x in zip(values, outcomes)]
    (tmp_path / "t.csv").write_text("\n".join(["a,b,outcome", *lines]))
    reasoner = cbr.fit(cbr.load(tmp_path / "t.csv"))
    tab.show(Report(reasoner, None, None).page())
    queries = [{"a": a, "b": b} for a in range(0, 20, 3) for b in range(0, 20, 3)]
    script = "(facts) => suggestionNote(facts, verdictOn(facts)).textContent ?? null"
    notes = tab.evaluate(f"queries => {FACTS}.map({script})", queries)
    predictions = reasoner.best_supported().predict_all(queries)
    expected = suggestions(reasoner, predictions, contested(reasoner.precedents, predictions))
    assert any(notes) and not all(notes)
    for note, own in zip(notes, expected.suggested, strict=True):
        assert f"“{own.outcome}” (" in note if own else note is None
