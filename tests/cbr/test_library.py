"""What a program can rely on: comparisons, held-out cases, threads, pickles and wrong types."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bcl
import cbr
from tests.cbr.test_files import read

pytestmark = pytest.mark.usefixtures("folder")


def scale(values, *cases, kind="dimensions"):
    entries = [({"care": value}, outcome) for value, outcome in cases]
    return cbr.Casebase.from_cases(entries, outcomes=["d", "p"], **{kind: {"care": values}})


@pytest.mark.parametrize("model", ["reason", "aacbr"])
@pytest.mark.parametrize("kind", ["dimensions", "categories"])
def test_a_comparison_has_the_values_of_both(model, kind):
    known = ("none", "d"), ("strict", "p")
    old = cbr.fit(scale(["none", "strict"], *known, kind=kind), model)
    new = cbr.fit(scale(["none", "some", "strict"], *known, ("some", "p"), kind=kind), model)
    for pair in ((old, new), (new, old)):
        assert [str(d.where) for d in cbr.compare(*pair).differences()] == ["{care=some}"]
    with pytest.raises(cbr.InputError, match="no answer for"):
        cbr.compare(old.classifier, new.classifier)


def test_scales_or_outcomes_that_cannot_be_merged_are_refused():
    first, second = (cbr.fit(scale(["none", v, "strict"], ("none", "d"))) for v in ("low", "some"))
    with pytest.raises(cbr.InputError, match="Declare one scale"):
        cbr.compare(first, second)
    rules = (bcl.classifier_from_formula("a", outcomes=o) for o in (["1", "2"], ["0", "1"]))
    with pytest.raises(cbr.InputError, match="outcomes differ"):
        cbr.compare(*rules)


@pytest.mark.parametrize("options", ["", "--directions solve", "--thresholds learn"])
def test_a_held_out_cases_outcome_changes_nothing(run, options):
    answers = []
    for own in ("no", "yes"):
        Path("t.csv").write_text(f"id,a,b,outcome\nx1,y,n,{own}\nx2,n,n,no\nx3,n,y,yes\n")
        answers.append(run("predict", "t.csv", "--id", "x1", *options.split(), "--json"))
    assert answers[0]["predictions"] == answers[1]["predictions"]


@pytest.mark.parametrize(
    "taught", [lambda c: cbr.fit(c).casebase, lambda c: cbr.solve_sides(c).casebase]
)
def test_directions_learned_earlier_are_learned_again_without_the_case(taught):
    tables = (f"id,a,k,outcome\nx1,y,u,{own}\nx2,n,v,no\nx3,n,w,yes\n" for own in ("no", "yes"))
    judges = [cbr.fit(taught(read(table))).without("x1") for table in tables]
    assert cbr.compare(*judges).equivalent


def test_cross_validation_learns_inside_each_fold():
    rng = np.random.default_rng(0)
    casebase = cbr.Casebase.from_table(rng.random((30, 2)), rng.integers(0, 2, 30))
    assert cbr.evaluate(cbr.fit(casebase).casebase, ["result"]) == cbr.evaluate(
        casebase, ["result"]
    )


@pytest.mark.parametrize("constraints", [[], ["~(f0 & f1 & f2)"]])
@pytest.mark.parametrize("model", ["aacbr", "result"])
def test_threads_share_a_reasoner(model, constraints):
    rng, names = np.random.default_rng(1), [f"f{at}" for at in range(14)]
    drawn = [set(map(str, rng.choice(names[1:], 4))) for _ in range(160)]
    entries = [(facts, int(rng.integers(2))) for facts in drawn[:120]]
    casebase = cbr.Casebase.from_cases(entries, factors=names, constraints=constraints)
    shared, alone = cbr.fit(casebase, model), cbr.fit(casebase, model)

    def explain(case):
        decision = shared.explain(case)
        return decision.axp(), decision.cxp(), list(decision.axps(3)), shared.predict(case)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(explain, drawn[120:]))
    finally:
        sys.setswitchinterval(interval)
    for case, (axp, cxp, axps, prediction) in zip(drawn[120:], answers):
        decision = alone.explain(case)
        assert all(map(decision.is_weak_axp, [axp, *axps])) and decision.is_cxp(cxp)
        assert prediction == alone.predict(case)


def results():
    loans = cbr.fit(cbr.load("examples/loans.csv", "examples/loans.schema.yaml"))
    crimes, secrets = (cbr.fit(cbr.load(f"examples/{n}.yaml")) for n in ("crimes", "trade-secrets"))
    rule = bcl.classifier_from_formula("homicide", outcomes=["innocent", "guilty"])
    decision = crimes.explain({"homicide"})
    return [
        *(loans, loans.casebase, loans.vocabulary, loans.check(), loans.check(timeout=0)),
        *(cbr.repair(loans), cbr.audit(loans), cbr.solve_sides(loans.given), crimes.check()),
        *(crimes.predict({"truth"}), crimes.predict_all([{"truth"}]), crimes.dispute({"homicide"})),
        *(decision, decision.axp(), decision.cxps(), decision.test("homicide"), rule),
        *(crimes.classifier, secrets.classifier, crimes.classifier.implicants("guilty", 1)),
        *(cbr.verify(crimes), cbr.verify(crimes).counterexample, cbr.verify_all(2)),
        *(cbr.compare(crimes, rule), cbr.compare(crimes, rule).rules(), rule.holds("t(1)")),
        *(cbr.permits(secrets, [({"bribed"}, "plaintiff")]), cbr.possible(secrets, "t(1)")),
        *(bcl.satisfiable("<p>t(1)"), rule.completions({}, ["homicide"])),
        *(cbr.evaluate(loans.given, ["result"], 2), cbr.attack_graph(crimes)),
        cbr.GeneralAACBR([({1}, "+")], (set(), "-")),
    ]


def test_results_can_be_pickled_and_shown():
    for result in results():
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        assert " at 0x" not in repr(result) and len(repr(result)) < 1500


def test_a_pickled_classifier_is_the_same_function():
    casebase = read(
        "constraints: [a -> b]\ncases: [{facts: [b], outcome: 1}, {facts: [a, b], outcome: 0}]",
        "t.yaml",
    )
    copy = pickle.loads(pickle.dumps(cbr.fit(casebase).classifier))
    assert [copy.predict(case) for case in ([], ["b"], ["a", "b"])] == ["0", "1", "0"]
    with pytest.raises(cbr.InputError, match="breaks the constraints"):
        copy.predict(["a"])


@pytest.mark.parametrize("wrong", [None, 5.5, object(), [[5]]], ids=list("abcd"))
def test_a_wrong_type_is_an_input_error(wrong):
    reasoner = cbr.fit(cbr.load("examples/trade-secrets.yaml"))
    one = "load fit repair audit solve_sides translate verify evaluate html_report attack_graph"
    one += " conflict_graph counterexample_graph dispute_tree export_framework check_certificate"
    calls = [getattr(cbr, name) for name in f"{one} verify_all certify".split()]
    calls += [cbr.Casebase.from_cases, cbr.Casebase.from_table, bcl.parse, bcl.satisfiable]
    calls += [reasoner.predict, reasoner.predict_all, reasoner.explain, reasoner.classifier.bias]
    calls += [bcl.classifier_from_tree, bcl.classifier_from_formula]
    for name in ("compare", "permits", "possible", "follows", "verify", "history"):
        function = getattr(cbr, name)
        calls += [lambda x, f=function: f(reasoner, x), lambda x, f=function: f(x, "deceived")]
    calls += [lambda x: cbr.save(x, "a.yaml"), lambda x: cbr.save(reasoner.casebase, x)]
    for name in ("best_precedents", "minimal_reasons", "preferring", "regions"):
        calls.append(lambda x, name=name: getattr(cbr, name)(x, [], 1))
    calls.append(lambda x: cbr.fit(reasoner.casebase, "aacbr", thresholds=x or 1.5))
    for call in calls:
        with pytest.raises(cbr.InputError):
            call(wrong)
