"""Every model against every ability. A pair either gives the right answer or is refused with its
reason, and `REFUSED` says which."""

import warnings
from itertools import product

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import cbr
from cbr.reasoners.registry import MODELS

# The factors a and b favour "yes", and c favours "no". No model finds a conflict here.
CASES = [
    ("p1", "a", "yes"),
    ("p2", "ac", "no"),
    ("p3", "b", "yes"),
    ("p4", "c", "no"),
    ("p5", "abc", "yes"),
]
# Every model finds the same two conflicts here: "odd" against p1 and against p6.
CLASHING = [*CASES, ("p6", "a", "yes"), ("odd", "a", "no")]
GRADED = [("p1", "c", "low"), ("p2", "a", "mid"), ("p3", "ab", "high")]
SITUATIONS = [{name for name, has in zip("abc", row) if has} for row in product((0, 1), repeat=3)]


def table(cases):
    """Return a row for each case, one a year. Only the case "odd" is from the south."""
    return pd.DataFrame(
        {"id": id, "year": year, "court": "south" if id == "odd" else "north", "outcome": outcome}
        | {name: float(name in facts) for name in "abc"}
        for year, (id, facts, outcome) in enumerate(cases, 2000)
    )


@cbr.definition
def nearest_defined(cases, query):
    def wins(case, outcome):
        distance = case.situation.differences(query)
        beaten = cases.some(lambda c: cases.algebra.fewer(c.situation.differences(query), distance))
        return cases.algebra.constant(case.outcome == outcome) & ~beaten

    outcomes = range(len(cases.algebra.vocabulary.outcomes))
    return [cases.some(lambda case, x=x: wins(case, x)) for x in outcomes]


def nearest_function(cases, query):
    return min(cases, key=lambda case: len(case[0] ^ query))[1]


PRECEDENT = ["reason", "result"]
ARGUING = [
    "aacbr",
    "cautious",
    "preferences",
    "cautious-preferences",
    "supported",
    "cautious-supported",
]
OWN = {"definition": nearest_defined, "function": nearest_function}
EVERY_MODEL = [*PRECEDENT, *ARGUING, "hierarchy", "scorecard", *OWN, "trained"]


def fitted(model, cases=CASES, outcomes=("no", "yes"), **schema):
    """Return the `model` fitted to a list or a frame of `cases`, with further `schema` keys."""
    frame = cases if isinstance(cases, pd.DataFrame) else table(cases)
    schema |= {"outcomes": list(outcomes), "id_column": "id", "outcome_column": "outcome"}
    schema["factors"] = {"a": outcomes[-1], "b": outcomes[-1], "c": outcomes[0]}
    schema["ignore"] = ["year"] if schema.keys() & {"within", "by"} else ["year", "court"]
    if "courts" in schema:
        del schema["ignore"]
    if model in ARGUING:
        schema["default"] = outcomes[0]
    if "preferences" in model:
        schema["tiers"] = [["b"]]
    if model == "hierarchy":
        frame = frame.assign(merit=(frame.a == 1) | (frame.b == 1))
        top = {"for": ["merit", "a", "b"], "against": ["c"]}
        schema["hierarchy"] = {"outcome": top, "merit": {"for": ["a", "b"]}}
    casebase = cbr.Casebase.from_table(frame, **schema)
    if model != "trained":
        return cbr.fit(casebase, OWN.get(model, model))
    tree = DecisionTreeClassifier(random_state=0).fit(frame[list("abc")], frame.outcome)
    with warnings.catch_warnings(action="ignore", category=cbr.ModelWarning):
        return cbr.hold(tree, casebase)


def outcome_of(reasoner, facts):
    return reasoner.predict(facts).outcome


def check(model):
    assert fitted(model).check().consistent is True
    found = fitted(model, CLASHING).check()
    assert found.consistent is False
    assert sorted(found.conflicts()) == [("p1", "odd"), ("p6", "odd")]


def second_opinion(model):
    assert fitted(model).check("smt").consistent is True
    assert fitted(model, CLASHING).check("smt").conflict_pairs == 2


def findings(model):
    frame = cbr.audit(fitted(model, CLASHING)).to_frame()
    assert list(frame["conflicts"]) == [1, 0, 0, 0, 0, 1, 2]


def chance(model):
    found = cbr.chance(fitted(model, CLASHING))
    assert found.comparable_pairs >= 3  # p1, p6 and "odd" have the same facts
    assert 0 < found.expected_pairs < found.comparable_pairs
    assert not found.better_than_chance  # seven cases are too few


def groups(model):
    found = cbr.groups(fitted(model, CLASHING, by=["court"]))
    pairs = {group.value: (group.won_pairs, group.lost_pairs) for group in found}
    assert pairs == {"north": (2, 0), "south": (0, 2)}


def history(model):
    first, *_, repeated, odd = cbr.history(fitted(model, CLASHING), "year")
    assert (first, repeated, odd) == ("open", "forced", "forbidden")


def history_in_findings(model):
    frame = cbr.audit(fitted(model, CLASHING), "year").to_frame()
    assert list(frame["earlier_cases"])[-1] == "forbidden"


def repair(model):
    found = cbr.repair(fitted(model, CLASHING))
    assert found.removed == found.ids_in("every") == ["odd"]


def relabel(model):
    found = cbr.repair(fitted(model, CLASHING), relabel=True)
    assert found.removed == ["odd"]
    assert found.casebase["odd"].outcome == "yes"


def gate(model):
    reasoner = fitted(model)
    assert cbr.permits(reasoner, [({"a", "b"}, "yes")]).result is True
    refused = cbr.permits(reasoner, [({"a"}, "no")])
    assert refused.result is False
    assert list(refused.forbidden_by.values()) == [["p1"]]


def hidden_conflicts(model):
    # Without c, p1 and p2 have the same facts.
    assert cbr.hidden_conflicts(fitted(model))["c"] == 1


def within(model):
    reasoner = fitted(model, CLASHING, within="court")
    assert reasoner.check().consistent is True
    assert not len(cbr.repair(reasoner).rows)
    assert set(cbr.history(reasoner, "year")) == {"open", "forced"}
    asked = [{"a": True, "court": court} for court in ("north", "south")]
    if model == "trained":  # it decides as it was trained to, but each court has its own precedents
        assert [reasoner.authority(case).contradicting for case in asked] == [[], ["odd"]]
    else:
        assert [p.outcome for p in reasoner.predict_all(asked)] == ["yes", "no"]
        assert "court" in reasoner.explain(asked[0]).axp().features
        assert cbr.verify(reasoner, "own-cases").holds is True


def grades(model):
    scale = ("low", "mid", "high")
    reasoner = fitted(model, GRADED, scale)
    assert [outcome_of(reasoner, set(facts)) for _, facts, _ in GRADED] == list(scale)
    clashing = fitted(model, [*GRADED, ("odd", "a", "low")], scale)
    assert clashing.check().conflicts() == [("p2", "odd")]


def blanks(model):
    frame = table(CASES)
    frame.loc[frame.id == "p2", "c"] = None  # if c is absent, p2 conflicts with p1
    found = fitted(model, frame).check()
    assert (found.consistent, found.conflict_pairs, found.possible_pairs) == (None, 0, 1)


def predict(model):
    reasoner = fitted(model)
    assert [outcome_of(reasoner, set(facts)) for _, facts, _ in CASES] == [x for *_, x in CASES]
    together = [prediction.outcome for prediction in reasoner.predict_all(SITUATIONS)]
    assert together == [outcome_of(reasoner, facts) for facts in SITUATIONS]


def explain(model):
    reasoner, case = fitted(model), {"a"}

    def is_sufficient(names):
        alike = (facts for facts in SITUATIONS if facts & names == case & names)
        return all(outcome_of(reasoner, facts) == "yes" for facts in alike)

    decision = reasoner.explain(case)
    axp, cxp = set(decision.axp().features), set(decision.cxp().features)
    assert is_sufficient(axp)
    assert not any(is_sufficient(axp - {name}) for name in axp)
    assert not is_sufficient(set("abc") - cxp)


def verify(model):
    assert cbr.verify(fitted(model), "own-cases").holds is True
    failed = cbr.verify(fitted(model, CLASHING), "own-cases")
    assert failed.holds is False
    assert failed.counterexample is not None


def verify_with_an_added_case(model):
    reasoner = fitted(model, CASES[:2])

    def changes_a_prediction(facts):
        if (predicted := outcome_of(reasoner, facts)) is None:
            return False
        after = reasoner.with_cases([(reasoner.situation(facts), predicted)])
        before = ((query, outcome_of(reasoner, query)) for query in SITUATIONS)
        return any(x is not None and outcome_of(after, query) != x for query, x in before)

    found = cbr.verify(reasoner, "cautious-monotonicity")
    assert found.holds == (not any(map(changes_a_prediction, SITUATIONS)))


def compare(model):
    reasoner = fitted(model)
    assert cbr.compare(reasoner, fitted(model)).equivalent
    assert not cbr.compare(reasoner, fitted(model, [("p1", "a", "no"), *CASES[1:]])).equivalent


def courts(model):
    reasoner = fitted(model, CLASHING, courts={"south": {"above": ["north"]}})
    assert reasoner.casebase.ids() == ["odd"]
    filed = reasoner.casebase.in_force.standing.casebase
    assert cbr.standing(filed).overruled == {"p1": "odd", "p6": "odd"}
    for year, expected, cited in ((2004, "yes", ["p1"]), (2006, "no", ["odd"])):
        law = filed.law("north", year)
        if model == "trained":  # it decides as it was trained to, but the precedents are the law's
            assert not {"p1", "odd"} <= set(reasoner.refit(law).casebase.ids())
        else:
            assert outcome_of(reasoner.refit(law), {"a"}) == expected
        assert reasoner.refit(law).check().consistent is True
        assert cbr.authorities(law, {"a"}).to_json()["binding"][:1] == cited


def asserted_finding(model):
    reasoner = fitted(model, [CASES[0], CASES[3]])
    assert outcome_of(reasoner.asserting({"merit": True}), {"a"}) == "yes"
    assert outcome_of(reasoner.asserting({"merit": False}), {"a"}) is None


ABILITIES = [
    check,
    second_opinion,
    findings,
    chance,
    groups,
    history,
    history_in_findings,
    repair,
    relabel,
    gate,
    hidden_conflicts,
    within,
    grades,
    blanks,
    predict,
    explain,
    verify,
    verify_with_an_added_case,
    compare,
    courts,
    asserted_finding,
]

_NOT_PRECEDENT = [*ARGUING, "hierarchy", *OWN]
# Each entry is an ability, the models that refuse it, and words from their reason.
_REFUSALS = [
    (second_opinion, ["hierarchy"], "no second engine"),
    (relabel, ["hierarchy"], "repaired only by removing cases"),
    (gate, _NOT_PRECEDENT, "no single past case forbids or permits"),
    (hidden_conflicts, ["hierarchy"], "name its features"),
    (grades, [*ARGUING, "hierarchy"], "takes two outcomes"),
    (blanks, _NOT_PRECEDENT, "needs every value"),
    (verify_with_an_added_case, ["trained"], "is trained already"),
    (asserted_finding, [own for own in EVERY_MODEL if own != "hierarchy"], "no findings to assert"),
]
REFUSED = {(ability, model): why for ability, models, why in _REFUSALS for model in models}


def test_every_built_in_model_is_walked():
    assert set(MODELS) == {*PRECEDENT, *ARGUING, "hierarchy", "scorecard"}


@pytest.mark.parametrize("model", EVERY_MODEL)
@pytest.mark.parametrize("ability", ABILITIES, ids=lambda ability: ability.__name__)
def test_a_model_has_an_ability_or_says_why_not(ability, model):
    if (ability, model) in REFUSED:
        with pytest.raises(cbr.InputError, match=REFUSED[ability, model]):
            ability(model)
    else:
        ability(model)
