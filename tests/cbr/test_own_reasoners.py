"""Reasoners that users write: against the algebra, as functions, and as estimators."""

import pickle
import random
from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import cbr
from cbr.definitions.properties import PROPERTIES
from tests.reference.casebases import random_casebase, seeds

TWO = cbr.Casebase.from_cases([(set(), 0), (set("abc"), 1)])


def nearest(cases, query):
    least = min(len(facts ^ query) for facts, _ in cases)
    found = {outcome for facts, outcome in cases if len(facts ^ query) == least}
    return found.pop() if len(found) == 1 else None


@cbr.definition
def defined(cases, query):
    def distance(case):
        return case.situation.differences(query)

    def unbeaten(case):
        return ~cases.some(lambda other: cases.algebra.fewer(distance(other), distance(case)))

    return [
        cases.some(lambda c, x=x: unbeaten(c) & cases.algebra.constant(c.outcome == x))
        for x in (0, 1)
    ]


@pytest.mark.parametrize("model", [nearest, defined, KNeighborsClassifier(1)])
def test_one_nearest_neighbour_changes_its_mind(model):
    # scikit-learn gives a tie to the earlier case, so it needs more room.
    two = (
        TWO if model in (nearest, defined) else cbr.Casebase.from_cases([([], 0), ([*"abcde"], 1)])
    )
    result = cbr.verify(cbr.fit(two, model))
    found = result.counterexample
    assert result.holds is False and found.before != found.after
    assert cbr.fit(two, model).with_cases([found.added]).predict(found.query).outcome == found.after
    smallest = cbr.verify_all(3, model).counterexample
    assert len(smallest.reasoner.casebase) == 2
    assert "<svg" in cbr.counterexample_graph(found).svg


def test_a_definition_and_a_function_of_one_reasoner_agree():
    verdicts = set()
    for seed in seeds(15):
        casebase = random_casebase(seed, features=3, rich=False).casebase()
        if len(casebase):
            written, run = cbr.fit(casebase, defined), cbr.fit(casebase, nearest)
            assert cbr.compare(written, run).equivalent
            assert list(written.explain([]).axps(smallest=True)) == list(
                run.explain([]).axps(smallest=True)
            )
            for name in PROPERTIES.keys() - {"nearest-cases"}:
                verdicts.add(holds := cbr.verify(written, name).holds)
                assert cbr.verify(run, name).holds == holds, (seed, name)
    assert verdicts == {True, False, None}  # on twins alone it decides nothing


def test_proofs_for_all_casebases():
    assert cbr.verify_all(3, defined, "own-cases").method == "SAT"
    assert cbr.verify_all(3, defined, "own-cases") and cbr.verify_all(2, nearest, "own-cases")
    assert "The casebase was empty" in cbr.verify_all(1, nearest).stopped
    assert not cbr.verify_all(1, defined, "own-cases", incoherent=True)


def test_a_definition_that_names_a_feature_is_not_taken_to_be_symmetric():
    own = cbr.definition(lambda cases, query: query["c"] & ~query["a"])
    assert cbr.verify_all(3, own, lambda r, case: r(case) == "-").holds is False


def test_a_definition_compares_with_its_own_numbers():
    adult = cbr.definition(lambda cases, query: query.has("age", ">=", 18), {"age": [18]})
    reasoner = cbr.fit(cbr.Casebase.from_cases([({"age": 5}, 0), ({"age": 50}, 1)]), adult)
    assert str(reasoner.explain({"age": 20}).axp()) == "age ≥ 18"
    assert cbr.verify(reasoner, "a-fortiori")


def test_a_large_search_never_says_that_it_holds(monkeypatch):
    monkeypatch.setattr("cbr.verification.running.TRIALS", 20_000)
    rng, names = random.Random(0), [f"f{at}" for at in range(30)]
    cases = [(rng.sample(names, 12), rng.randint(0, 1)) for _ in range(25)]
    casebase = cbr.Casebase.from_cases(cases, factors=names)
    constant = cbr.verify(cbr.fit(casebase, lambda cases, query: int("f0" in query)))
    assert constant.holds is None and "can only be run" in constant.stopped
    found = cbr.verify(cbr.fit(casebase, nearest)).counterexample
    listed = [(frozenset(facts), str(x)) for facts, x in cases]

    def fails(added, query):
        before, own = nearest(listed, query), nearest(listed, added)
        return before and own and nearest([*listed, (added, own)], query) != before

    added, query = (frozenset(s.facts) for s in found.situations.values())
    assert fails(added, query)
    assert not any(fails(added - {f}, query) for f in added)
    assert not any(fails(added, query - {f}) for f in query)
    monkeypatch.setattr("cbr.verification.selection.TRIALS", 8000)
    assert cbr.verify_all(5, lambda cases, query: "+").holds is None


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(), LogisticRegression()])
def test_estimators_on_numbers(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 3)).round(2)
    casebase = cbr.Casebase.from_table(X, X.sum(axis=1) + rng.normal(size=40) > 0)
    reasoner = cbr.fit(casebase, estimator)
    found = cbr.verify(reasoner).counterexample
    assert (
        reasoner.with_cases([found.added]).predict(found.query).outcome
        == found.after
        != found.before
    )
    assert not hasattr(estimator, "classes_")
    with pytest.raises(cbr.InputError, match="can only be run"):
        reasoner.explain(found.query)


def test_a_grid_of_numbers_is_no_proof():
    casebase = cbr.Casebase.from_cases([({"n": 0}, 0), ({"n": 10}, 1)])
    assert cbr.verify(cbr.fit(casebase, lambda cases, query: 1)).holds is None


def test_a_subclass_is_verified_as_it_predicts():
    class Nearest(cbr.AACBR):
        def predict(self, case):
            cases = [(frozenset(c.situation.facts), c.outcome) for c in self.casebase]
            return cbr.Prediction(nearest(cases, frozenset(self.situation(case).facts)))

    assert cbr.verify(cbr.AACBR(TWO)) and cbr.verify(Nearest(TWO)).holds is False
    assert cbr.compare(Nearest(TWO), cbr.fit(TWO, defined)).equivalent
    every = [set(c) for size in range(4) for c in combinations("abc", size)]
    assert [p.outcome for p in Nearest(TWO).predict_all(every)] == list("00001111")


def test_faults_in_a_users_code_are_named():
    for model, message in (
        (lambda cases, query: "maybe", "returned no outcome"),
        (lambda cases, query: 1 / 0, "ZeroDivisionError"),
        (cbr.definition(lambda cases, query: True), "must return a Truth"),
        (DecisionTreeClassifier, "an instance"),
    ):
        with pytest.raises(cbr.InputError, match=message):
            cbr.verify(cbr.fit(TWO, model))
    rng = random.Random(0)
    assert cbr.verify(cbr.fit(TWO, lambda cases, query: rng.randint(0, 1)), limit=None).stopped
    with pytest.raises(cbr.InputError, match="can only be run has no certificate"):
        cbr.certify(cbr.Question("verify", nearest, property="cut"), TWO)


@pytest.mark.parametrize("model", [nearest, defined])
def test_they_are_pickled_and_reported(model):
    reasoner = pickle.loads(pickle.dumps(cbr.fit(TWO, model)))
    assert "Cautious monotonicity fails" in cbr.html_report(reasoner, {"new": ["a"]})


class Radius(cbr.Reasoner):
    def __init__(self, casebase, radius=0):
        super().__init__(casebase)
        self.radius = radius

    def predict(self, case):
        facts = set(self.situation(case).facts)
        near = (c for c in self.casebase if len(facts ^ set(c.situation.facts)) <= self.radius)
        return cbr.Prediction.of(sorted({c.outcome for c in near}))


class Cautious(cbr.AACBR):
    def __init__(self, casebase):
        super().__init__(casebase, cautious=True)


def test_a_subclass_keeps_its_parameters_when_a_case_is_added():
    casebase = cbr.Casebase.from_cases([({"a", "b"}, 0)], outcomes=[0, 1])
    assert cbr.verify(Radius(casebase), "cut")
    assert not cbr.verify(Radius(casebase, 1), "cut")
    assert not cbr.verify(Radius(casebase=casebase, radius=1), "cut")
    assert cbr.verify(Cautious(casebase))


@pytest.mark.parametrize(
    ("when", "named"),
    [
        ("predicting", r"asked about \{a, b\}\. The casebase was \{b\}: \+\.$"),
        ("fitting", r"The casebase was \{a\}: -\.$"),
        ("adding", r"given the added case \{a\} with outcome -\. The casebase was empty\.$"),
        ("at once", r"The casebase was empty\.$"),
    ],
)
def test_a_subclass_that_raises_is_named_with_its_input(when, named):
    class Fragile(cbr.Reasoner):
        def __init__(self, casebase):
            super().__init__(casebase)
            self.known = [(c.id, tuple(c.situation.facts), c.outcome) for c in casebase]
            first = "added" if when == "adding" else "c1"
            if when == "at once" or (when != "predicting" and self.known == [(first, ("a",), "-")]):
                raise KeyError("oops")

        def predict(self, case):
            if when == "predicting" and len(case.facts) > 1 and ("c4", ("b",), "+") in self.known:
                raise KeyError("oops")
            return cbr.Prediction("-")

    with pytest.raises(cbr.InputError, match=rf"^Fragile raised KeyError\('oops'\).*{named}") as e:
        cbr.verify_all(2, Fragile)
    assert isinstance(e.value.__cause__, KeyError)


def test_a_definition_that_counts_absent_cases_is_refused():
    def majority(cases, _):
        return cases.algebra.constant(2 * sum(c.outcome for c in cases) > len(list(cases)))

    casebase = cbr.Casebase.from_cases([(set(), 0), ({"a", "b"}, 1)])
    with pytest.raises(cbr.InputError, match="`present`"):
        cbr.verify(cbr.fit(casebase, cbr.definition(majority)), "monotonicity")


def test_a_definition_says_which_cases_conflict():
    precedent = cbr.fit(cbr.Casebase.from_cases([({"a"}, 0), (set(), 1)], factors={"a": 1}))
    assert cbr.fit(precedent.casebase, precedent.definition).check().conflicts() == [("2", "1")]


def test_a_definition_that_counts_absent_cases_only_among_many_is_refused():
    @cbr.definition
    def crowded(cases, query):
        return query["a"] & cases.algebra.constant(len(list(cases)) > 12)

    with pytest.raises(cbr.InputError, match="not there"):
        cbr.verify_all(3, crowded, "a-fortiori")
    twelve = cbr.Casebase.from_cases([({"a"}, "+"), ({"b"}, "-")] * 6)
    with pytest.raises(cbr.InputError, match="not there"):
        cbr.verify(cbr.fit(twelve, crowded))
