"""A proof about all casebases must not pass for more than it shows."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import cbr
from tests.cbr.test_theorem_evidence import HYPO, NEAREST, RUN, checked, latest, on_all

pytestmark = pytest.mark.usefixtures("folder")


def following(cases, applies):
    return [
        cases.algebra.any(c.present & applies(c) for c in cases if c.outcome == x) for x in (0, 1)
    ]


@cbr.definition
def as_result(cases, query):
    return following(cases, lambda case: query.stronger(case.situation, case.outcome))


@cbr.definition
def last_defined(cases, query):
    later, found = cases.algebra.false, [cases.algebra.false] * 2
    for case in reversed(list(cases)):
        applies = case.present & (case.situation <= query)
        found[case.outcome] |= applies & ~later
        later |= applies
    return found


def last_run(cases, query):
    return next((x for facts, x in reversed(cases) if facts <= query), None)


@pytest.mark.parametrize("model", [last_defined, last_run])
def test_the_order_varies_for_a_reasoner_that_heeds_it(model):
    """The fixed order has general cases first, which is the one order that suits this reasoner."""
    found = cbr.verify_all(2, model, "own-cases")
    general = found.counterexample.reasoner.casebase[1].situation
    assert len(general.facts) == 1 and "in any order" in found.scope
    assert "one fixed order" in repr(cbr.verify_all(2, model, "own-cases", any_order=False))


def test_reasons_vary_wherever_they_are_read():
    assert cbr.verify_all(1, as_result, "respects-precedent").holds is False
    assert cbr.compare_all(1, cbr.cautious("reason"), cbr.cautious("result")).result is False


def test_a_premise_that_is_never_met_is_pointed_out(run):
    def twins(r, case):
        return r.contains(case, "+").implies(r.contains(case, "-").implies(r(case) == "+"))

    assert "Holds vacuously" in repr(cbr.verify_all(2, "aacbr", twins))
    assert cbr.verify_all(1, last_run, twins, any_order=False).vacuous
    tested = cbr.verify_all(1, "aacbr", twins, incoherent=True)
    assert tested and not tested.vacuous
    assert cbr.verify_all(1, "aacbr", twins, 1, incoherent=True).vacuous
    for cases, vacuous in (
        ([({"a"}, "+"), ({"b"}, "-")], True),
        ([({"a"}, x) for x in "+-"], False),
    ):
        casebase = cbr.Casebase.from_cases(cases, outcomes=["-", "+"], default="-")
        found = cbr.verify(cbr.fit(casebase, "aacbr"), twins)
        assert found and found.vacuous is vacuous
    Path("claims.py").write_text("def never(r, a):\n    return (a != a).implies(r(a) == '+')\n")
    asked = "verify", "--features", 1, "--property", "claims.py:never"
    assert "never holds vacuously for" in run(*asked)
    assert "premise" in run(*asked, "--json")["trivial"]


def test_the_scope_names_the_courts_dates_and_values_that_were_searched():
    found = cbr.verify_all(1, latest, "own-cases")
    for words in ("(appeal, trial)", "(2001 to 2002)", "would leave overruled", "either side"):
        assert words in found.scope
    assert "no courts, no dates" in cbr.verify_all(1, latest, "own-cases", courts=0, dates=0).scope
    scope = cbr.verify_all(1, "result", "own-cases", dimensions=1).scope
    assert "higher values that favour +" in scope and "∅ with every value low" in scope
    own = cbr.verify_all(1, cbr.cautious("reason"), lambda r, a: r.add(a, "+")(a) != "-")
    assert "gives no reason" in own.scope


def test_a_certificate_does_not_call_a_users_own_conflicts_twins():
    class Exacting(cbr.Definition):
        conclusions = staticmethod(as_result.conclusions)

        def opposed(self, cases):
            rows = np.arange(len(cases.ranks))
            yield rows, np.c_[1 - cases.outcomes], rows, np.c_[-cases.outcomes]

    certificate = cbr.certify(on_all(Exacting(), "own-cases", features=2))
    scope = checked(certificate, model=Exacting()).scope
    assert scope == cbr.verify_all(2, Exacting(), "own-cases").scope and "consistent" in scope


def test_an_absent_case_may_not_count_by_its_date():
    @cbr.definition
    def oldest(cases, query):
        first = min((case.date for case in cases), default=0)
        return following(cases, lambda case: cases.algebra.constant(case.date == first))

    with pytest.raises(cbr.InputError, match="not there"):
        cbr.verify_all(2, oldest, lambda r, a, b: r(a) == r(b))


def test_a_counterexample_that_a_users_definition_refutes_is_its_fault(monkeypatch):
    @cbr.definition
    def fickle(cases, query):
        return cases.algebra.constant(not query.known)

    monkeypatch.setattr("cbr.reasoners.custom._Probed.probe", lambda _: None)
    with pytest.raises(cbr.InputError, match="something else to the solver"):
        cbr.verify_all(1, fickle, lambda r, a: r(a) == "-")


def test_a_definition_may_need_more_features_than_a_smaller_counterexample_has():
    @cbr.definition
    def second(cases, query):
        return query[cases.factors[1]]

    assert len(cbr.verify_all(3, second, "own-cases").counterexample.reasoner.vocabulary) == 2


def test_a_setting_of_a_property_is_not_searched():
    def without_cases(r, case, outcome: cbr.Outcome, name="a"):
        """The outcome is this one."""
        return case[name].implies(r(case) == outcome)

    assert cbr.verify_all(1, "aacbr", without_cases, 0).holds is False
    assert cbr.verify_all(1, "aacbr", partial(without_cases, outcome="-"), 0)
    found = cbr.verify_all(1, "aacbr", partial(without_cases, outcome="+"), 0).counterexample
    assert (found.property.name, found.property.statement) == (
        "without-cases",
        "The outcome is this one.",
    )
    assert cbr.verify_all(1, "aacbr", lambda r, a: (r(a) < "+") == (r(a) == "-"))


@pytest.mark.parametrize(
    ("flag", "code", "advice", "status"),
    [
        ("--property", "lambda r, *cases: r(cases[0]).decided", "by its name", 2),
        ("--property", "lambda r, a: a.has('a', '==', True)", "no relation", 2),
        ("--property", "lambda: True", "by its name", 2),
        ("--property", "lambda r, a: True", "must return", 2),
        ("--model", "cbr.definition(lambda cs, q: cs.algebra.any([True]))", "algebra.constant", 2),
        (
            "--model",
            "cbr.definition(lambda cs, q: cs.some(lambda c: c.facts))",
            "case.situation",
            2,
        ),
        ("--model", "cbr.definition(lambda cs, q: cs.some(lambda c: c[1]))", "case.outcome", 2),
        ("--model", "lambda cases, query: cases.algebra.true", "@cbr.definition", 3),
        ("--model", "lambda cases, query: [c.outcome for c in cases] or None", "= case", 3),
    ],
)
def test_a_likely_slip_gets_advice(run, flag, code, advice, status):
    Path("mine.py").write_text(f"import cbr\nmine = {code}\n")
    assert advice in run("verify", "--features", 1, flag, "mine.py:mine", status=status)


def test_a_number_that_a_definition_does_not_declare_gets_advice():
    casebase = cbr.Casebase.from_cases(
        [({"n": 5}, 0), ({"n": 20}, 1)], dimensions={"n": "ascending"}
    )
    with pytest.raises(cbr.InputError, match="Declare it"):
        cbr.verify(cbr.fit(casebase, cbr.definition(lambda _, query: query.has("n", ">", 18))))


def test_the_cautious_form_is_evaluated_and_named_beside_a_saved_counterexample(run):
    for model in (NEAREST, RUN):
        asked = "evaluate", "examples/crimes.yaml", "--folds", 2, "--cautious", "--model", model
        assert "cautious " in run(*asked)
    assert "--model cautious" in run(*asked[:-2], status=2)
    asked = "verify", "--features", 2, "--model", HYPO, "--cautious", "--property", "own-cases"
    assert "--cautious" in run(*asked, "-o", "found.yaml", "--json", status=1)["notes"][0]


def test_a_file_beside_the_named_one_does_not_stand_in_for_a_module(run, monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    Path("paper").mkdir()
    Path("paper/colorsys.py").write_text("open('sprung', 'w')\n")
    Path("paper/beside_it.py").write_text("def claim(r, a):\n    return r(a).decided\n")
    Path("paper/mine.py").write_text("import colorsys\nfrom beside_it import claim\n")
    before = list(sys.path)
    run("verify", "--features", 1, "--property", "paper/mine.py:claim")
    assert not Path("sprung").exists() and sys.path == before
