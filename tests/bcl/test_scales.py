"""BCL with more than two outcomes, against every model."""

import random
from itertools import product

import numpy as np
import pytest
import z3
from click.testing import CliRunner
from pysat.formula import CNF
from pysat.solvers import Glucose4

import bcl
import cbr
from bcl import kernel
from bcl.deciding.problem import Problem
from bcl.derivation import contradiction, write
from bcl.syntax.observations import Observations, description
from cbr.certificates.questions import Question
from cbr.certificates.writing import certify
from cbr.checker.claims import check
from cbr.checker.gates import Rejected
from cbr.cli import cli
from tests.bcl.test_decide import as_row
from tests.reference import logic
from tests.reference.casebases import seeds
from tests.reference.horty import subsets

ENGINES = ["sat", "smt"]
GRADES = ["none", "low", "medium", "high", "extreme"]


def setting(seed):
    """Few enough features and grades for all models to be listed."""
    rng = random.Random(seed)
    size, grades = rng.choice([(0, 3), (1, 5), (2, 3), (2, 4), (2, 5), (3, 3)])
    sides = {name: rng.randint(0, 1) for name in "pqr"[:size]}
    features = (bcl.Feature(name, side=side) for name, side in sides.items())
    return rng, sides, grades, bcl.Vocabulary(features, GRADES[:grades])


def formula_on(rng, sides, grades):
    parts = range(rng.randint(1, 3))
    return bcl.conjunction(
        logic.random_formula(rng, list(sides), rng.randint(1, 3), grades=grades) for _ in parts
    )


def cases_on(rng, sides, grades):
    """Random cases, and the CMprec models that reproduce them."""
    states, models = subsets(sides), logic.precedent_models(sides, grades)
    cases = [(rng.choice(states), rng.randrange(grades)) for _ in range(rng.randint(1, 3))]
    for state, x in cases:
        models = models[models[:, states.index(state)] == x]
    return cases, models


def casebase_of(cases, sides, grades):
    entries = [{"facts": sorted(state), "outcome": GRADES[x]} for state, x in cases]
    factors = {name: GRADES[grades - 1 if side else 0] for name, side in sides.items()}
    return cbr.Casebase.from_cases(entries, outcomes=GRADES[:grades], factors=factors)


def assert_shows(model, formula, sides, grades):
    row, states = as_row(model, sides), subsets(sides)
    at = states.index(set(model.at.facts))
    assert row[0, at] != logic.ABSENT
    assert logic.truth(formula, sides, row, grades)[0, at]
    assert all(row[0, states.index(set(s.facts))] == x for s, x in model.table.items())


@pytest.mark.parametrize("models", ["CM", "CMprec"])
@pytest.mark.parametrize("engine", ENGINES)
def test_both_engines_agree_with_every_model(engine, models):
    answers = set()
    for seed in seeds(250):
        rng, sides, grades, vocabulary = setting(seed)
        formula = formula_on(rng, sides, grades)
        among = logic.precedent_models(sides, grades) if models == "CMprec" else None
        answer = bcl.satisfiable(formula, vocabulary, models=models, engine=engine, timeout=60)
        assert answer.result == logic.satisfiable(formula, sides, among, grades), seed
        answers.add(answer.result)
        if answer:
            whole = formula & bcl.COMPL & bcl.TWO_MON if models == "CMprec" else formula
            assert_shows(answer.model, whole, sides, grades)
    assert answers == {True, False}


@pytest.mark.parametrize("engine", ENGINES)
def test_observations_bound_the_grades_around_them(engine):
    answers = set()
    for seed in seeds(300):
        rng, sides, grades, vocabulary = setting(seed)
        cases, models = cases_on(rng, sides, grades)
        translation = bcl.conjunction(
            bcl.diamond([], description(vocabulary.situation(s)) & bcl.t(x)) for s, x in cases
        )
        for formula in (bcl.TRUE, formula_on(rng, sides, grades)):
            whole = translation & formula & bcl.COMPL & bcl.TWO_MON
            answer = bcl.satisfiable(whole, vocabulary, engine=engine, timeout=60)
            assert answer.result == logic.satisfiable(formula, sides, models, grades), seed
            answers.add(answer.result)
            if answer:
                assert_shows(answer.model, bcl.expand(whole, vocabulary), sides, grades)
    assert answers == {True, False}


def test_model_checking_explicit_models():
    for seed in seeds(300):
        rng, sides, grades, vocabulary = setting(seed)
        formula, states = formula_on(rng, sides, grades), subsets(sides)
        among = logic.precedent_models if seed % 2 else lambda s, k: logic.all_models(len(s), k)
        row = rng.choice(among(sides, grades))
        labels = {s: vocabulary.label(x) for s, x in zip(states, row) if x != logic.ABSENT}
        model = bcl.Classifier.from_states(vocabulary, labels)
        for asked in (formula, bcl.TWO_MON):
            truth = dict(zip(states, logic.truth(asked, sides, row[None], grades)[0]))
            assert model.holds(asked).result == all(truth[state] for state in labels), seed
            assert all(model.holds(asked, state).result == truth[state] for state in labels), seed


def test_2mon_is_its_literal_expansion():
    sides, models = {"p": 1, "q": 0}, logic.all_models(2, 4)
    vocabulary = bcl.Vocabulary(bcl.Vocabulary.of_sides("p", "q"), GRADES[:4])
    literal = bcl.expand(bcl.TWO_MON, vocabulary)
    expected = logic.truth(bcl.TWO_MON, sides, models, 4)
    assert (logic.truth(literal, sides, models, 4) == expected).all()
    assert all(bcl.valid(bcl.TWO_MON.iff(literal), vocabulary, engine=e) for e in ENGINES)


def test_a_number_that_could_be_either_grade_is_refused():
    scale = ["1", "2", "3"]
    with pytest.raises(bcl.InputError, match="ambiguous"):
        bcl.parse("t(2)", scale)
    assert bcl.parse('t("2") | t(3)', scale) is bcl.t(1) | bcl.t(2)
    formula = bcl.parse("t(high) & Imp(p, medium) & Bias({p}, 4)", GRADES)
    assert repr(formula) == "t(3) & Imp(p, 2) & Bias({p}, 4)"
    assert bcl.parse(repr(formula), GRADES) is formula


def test_a_model_names_its_grades():
    vocabulary = bcl.Vocabulary(bcl.Vocabulary.of_sides("abcdefgh"), ["1", "2", "3"])
    model = bcl.satisfiable('[]t("2")', vocabulary, models="CMprec").model
    assert "t(2) is true" in model.rule


def test_a_scale_that_does_not_fit_is_refused():
    with pytest.raises(bcl.InputError, match="longer scale"):
        bcl.satisfiable(bcl.t(2))
    with pytest.raises(bcl.InputError, match="at least two"):
        bcl.satisfiable("t(0)", bcl.Vocabulary([], ["only"]))


def test_the_command_does_not_ignore_a_scale():
    arguments = ["logic", "valid", "t(0) | t(1) | t(?)", "--outcomes", "a,b,c"]
    result = CliRunner().invoke(cli, arguments)
    assert result.exit_code == 2
    assert "Leave out --outcomes" in result.output


def test_the_axioms_are_valid_on_their_scale():
    sides, vocabulary = {"p": 1}, bcl.Vocabulary(bcl.Vocabulary.of_sides("p"), GRADES)
    weak, strong = vocabulary.situation([]), vocabulary.situation(["p"])
    for theorem in (
        kernel.at_least(vocabulary),
        kernel.at_most(range(2, 5), 1),
        *(kernel.two_mon_instance(weak, strong, 1, grade) for grade in range(1, 5)),
        *(kernel.two_mon_instance(strong, weak, 0, grade) for grade in range(4)),
    ):
        assert not logic.satisfiable(~bcl.expand(theorem.formula, vocabulary), sides, grades=5)
    for attempt in (
        lambda: kernel.at_most(range(2, 5), 3),
        lambda: kernel.two_mon_instance(weak, strong, 1, 0),
        lambda: kernel.two_mon_instance(strong, weak, 0, 4),
        lambda: kernel.two_mon_instance(strong, weak, 1, 2),
    ):
        with pytest.raises(kernel.KernelError):
            attempt()
    with pytest.raises(ValueError, match="needs the two grades"):
        contradiction(weak, strong)
    for high, low in product(range(5), repeat=2):
        if high > low:
            theorem = contradiction(weak, strong, grades=(high, low))
            assert not logic.satisfiable(~bcl.expand(theorem.formula, vocabulary), sides, grades=5)
        else:
            with pytest.raises(kernel.KernelError):
                contradiction(weak, strong, grades=(high, low))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_long_scale(engine):
    count = 2000
    scale = [f"g{x}" for x in range(count)]
    vocabulary = bcl.Vocabulary([bcl.Feature("n", "ordered", 1, scale)], scale)
    ranks, grades = vocabulary.matrix([[x] for x in range(0, count, 10)]), np.arange(0, count, 10)
    for outcomes, consistent in ((grades, True), (np.r_[11, grades[1:]], False)):
        formula = Observations(vocabulary, ranks, outcomes).formula & bcl.COMPL & bcl.TWO_MON
        with bcl.time_limit(60):
            assert Problem.of(formula).has_model(engine) == consistent
    below = "n = g7 & t(g900) -> [](n = g3 -> ~t(g901))"
    assert bcl.valid(below, vocabulary, models="CMprec", engine=engine, timeout=60)
    derivation = write(contradiction(vocabulary.at([0]), vocabulary.at([1]), grades=(1, 0)))
    assert len(derivation.splitlines()) < 12


def test_a_casebase_is_consistent_exactly_when_its_exports_are_satisfiable():
    answers = set()
    for seed in seeds(150):
        rng, sides, grades, _ = setting(seed)
        cases, models = cases_on(rng, sides, grades)
        reasoner = cbr.fit(casebase_of(cases, sides, grades), "result")
        answers.add(consistent := len(models) > 0)
        with Glucose4(CNF(from_string=cbr.translate(reasoner, "dimacs")).clauses) as solver:
            assert solver.solve() == consistent, seed
        solver = z3.Solver()
        solver.from_string(cbr.translate(reasoner, "smtlib"))
        assert (solver.check() == z3.sat) == consistent, seed
        assert bcl.satisfiable(cbr.translate(reasoner), reasoner.vocabulary).result == consistent
    assert answers == {True, False}


def test_certificates_prove_their_answer_and_no_other():
    answers = set()
    for seed in seeds(150):
        rng, sides, grades, _ = setting(seed)
        cases, models = cases_on(rng, sides, grades)
        if not len(models):
            continue
        casebase, formula = casebase_of(cases, sides, grades), formula_on(rng, sides, grades)
        decided = np.where((models == models[0]).all(axis=0), models[0], logic.OPEN)
        for kind, expected in (
            ("sat", logic.satisfiable(formula, sides, models, grades)),
            ("valid", not logic.satisfiable(~formula, sides, models, grades)),
            ("holds", not logic.satisfiable(~formula, sides, decided[None], grades)),
        ):
            certificate = certify(Question(kind, "result", formula=repr(formula)), casebase)
            assert certificate["answer"] == expected, (seed, kind)
            assert check(certificate) == len(certificate["evidence"]["proofs"])
            answers.add((kind, expected))
            false = bcl.FALSE if expected else bcl.TRUE
            certificate["question"]["formula"] = repr(false)
            with pytest.raises(Rejected):
                check(certificate)
    assert len(answers) == 6


def test_a_casebase_with_blanks_has_no_translation(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text("n,outcome\n1,0\n,1\n3,1\n4,1\n")
    casebase = cbr.load(path)
    reasoner = cbr.fit(casebase, "result")
    for attempt in (
        lambda: cbr.translate(reasoner),
        lambda: cbr.translate(reasoner, "dimacs"),
        lambda: cbr.possible(reasoner, "t(1)"),
        lambda: cbr.follows(reasoner, "t(1)"),
        lambda: certify(Question("sat", "result", formula="t(1)"), casebase),
    ):
        with pytest.raises(bcl.InputError, match="missing='drop'"):
            attempt()
