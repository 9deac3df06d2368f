import random

import numpy as np
import pytest

import bcl
import cbr
from bcl.circuits.expansion import Checker
from tests.reference import horty, logic
from tests.reference.casebases import random_casebase, seeds
from tests.reference.horty import subsets


def question(seed):
    rng = random.Random(seed)
    sides = {name: rng.randint(0, 1) for name in "pqr"[: rng.choice([0, 1, 2, 2, 3, 3])]}
    formula = bcl.conjunction(
        logic.random_formula(rng, list(sides), rng.randint(1, 4)) for _ in range(rng.randint(1, 3))
    )
    return (
        formula,
        sides,
        bcl.Vocabulary(bcl.Feature(name, side=side) for name, side in sides.items()),
    )


def as_row(model, sides):
    classifier = model.classifier
    states = [classifier.vocabulary.situation(state) for state in subsets(sides)]
    return np.array(
        [[classifier.outcome(s) if classifier.admits(s) else logic.ABSENT for s in states]]
    )


@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize("models", ["CM", "CMprec"])
@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_both_engines_agree_with_every_model(engine, models, part):
    answers = set()
    for seed in seeds(1200 if engine == "sat" else 600)[part::4]:
        formula, sides, vocabulary = question(seed)
        among = logic.precedent_models(sides) if models == "CMprec" else None
        answer = bcl.satisfiable(formula, vocabulary, models=models, engine=engine, timeout=60)
        assert answer.result == logic.satisfiable(formula, sides, among), (seed, answer.stopped)
        answers.add(answer.result)
        if answer:
            row, at = as_row(answer.model, sides), subsets(sides).index(set(answer.model.at.facts))
            whole = formula & bcl.COMPL & bcl.TWO_MON if models == "CMprec" else formula
            assert row[0, at] != logic.ABSENT
            assert logic.truth(whole, sides, row)[0, at], seed
            for state, label in answer.model.table.items():
                assert row[0, subsets(sides).index(set(state.facts))] == label
    assert answers == {True, False}


@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_questions_over_the_models_of_a_casebase(engine):
    for seed in seeds(500 if engine == "sat" else 200):
        plain = random_casebase(seed, features=3, most=3, rich=False)
        reasoner, sides = cbr.fit(plain.casebase(), "reason"), plain.sides
        formula = logic.random_formula(random.Random(seed), list(sides), 3)
        models = logic.precedent_models(sides)
        for at, state in enumerate(subsets(sides)):
            for x in horty.forced(plain, {f: f in state for f in sides}, "reason"):
                models = models[models[:, at] == x]
        if not len(models):
            with pytest.raises(bcl.InputError, match="inconsistent"):
                cbr.follows(reasoner, formula, engine)
            continue
        assert cbr.possible(reasoner, formula, engine).result == logic.satisfiable(
            formula, sides, models
        )
        assert cbr.follows(reasoner, formula, engine).result != logic.satisfiable(
            ~formula, sides, models
        )


def test_the_engines_agree_on_dimensions_with_the_literal_expansion():
    vocabulary = bcl.Vocabulary([bcl.Feature("p", side=1), bcl.Feature("n", "numeric", 0, [5])])
    for seed in seeds(120):
        rng = random.Random(seed)
        text = repr(bcl.conjunction(logic.random_formula(rng, ["p", "Q"], 3) for _ in range(2)))
        text = text.replace("Q,", "n,").replace("Q]", "n]").replace("Q>", "n>")
        formula = bcl.parse(text.replace("Q", rng.choice(["(n >= 5)", "(n > 5)", "(n = 5)"])))
        answers = [bcl.satisfiable(formula, vocabulary, engine=e).result for e in ("sat", "smt")]
        assert answers == [bcl.satisfiable(bcl.expand(formula, vocabulary), vocabulary).result] * 2


def test_model_checking_explicit_models():
    for seed in seeds(500):
        formula, sides, vocabulary = question(seed)
        rng, states = random.Random(seed), subsets(sides)
        row = np.array(
            [
                [
                    rng.choice([0, 1, logic.OPEN, logic.ABSENT][: 3 + (at > 0 and seed % 2)])
                    for at in range(len(states))
                ]
            ]
        )
        model = bcl.Classifier.from_states(
            vocabulary, {s: "01?"[x] for s, x in zip(states, row[0]) if x != logic.ABSENT}
        )
        truth = {
            s: v
            for s, v, x in zip(states, logic.truth(formula, sides, row)[0], row[0])
            if x != logic.ABSENT
        }
        everywhere = model.holds(formula)
        assert everywhere.result == all(truth.values())
        assert everywhere or not truth[frozenset(everywhere.witness.facts)]
        assert all(model.holds(formula, state).result == value for state, value in truth.items())


def test_symbolic_compl_and_2mon_are_their_literal_expansions():
    sides = {"p": 1, "q": 1, "r": 0}
    vocabulary, models = bcl.Vocabulary.of_sides("pq", "r"), logic.all_models(3)
    assert len(logic.precedent_models(sides)) == 168
    for formula in (bcl.COMPL, bcl.TWO_MON):
        literal = bcl.expand(formula, vocabulary)
        assert (logic.truth(literal, sides, models) == logic.truth(formula, sides, models)).all()
        assert bcl.valid(formula.iff(literal), vocabulary)


@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_the_worked_examples(engine):
    sided = bcl.Vocabulary.of_sides("p")
    assert not bcl.valid("<>p", sided, engine=engine)
    assert bcl.satisfiable("[p](2Mon <-> p)", sided, engine=engine)
    assert bcl.valid("<>p", sided, models="CMprec", engine=engine)
    assert not bcl.satisfiable("t(1) & <p>~t(1)", engine=engine)
    assert bcl.satisfiable("t(1) & <p>~t(1)", ["p", "q"], engine=engine)
    assert bcl.entails(["[](p -> t(1))", "p"], "t(1)", engine=engine)
    assert not bcl.entails(["p -> t(1)"], "[](p -> t(1))", ["p", "q"], engine=engine)


def test_wide_formulas_need_no_listing_of_states():
    pairs = " & ".join(f"(a{i} | b{i})" for i in range(20))
    vocabulary = bcl.Vocabulary.of_sides(bcl.parse(pairs).names())
    for models in ("CM", "CMprec"):
        defined = f"Compl & [](t(1) <-> {pairs})"
        assert bcl.satisfiable(defined, vocabulary, models=models, timeout=60)
        assert bcl.entails([defined], "[](t(1) -> a3 | b3)", vocabulary, models=models, timeout=60)
    assert not bcl.satisfiable(
        f"[](t(1) <-> ~a0 & {pairs})", vocabulary, models="CMprec", timeout=60
    )
    assert len(bcl.satisfiable("Compl & []<a0>t(1)", vocabulary).model.table) <= 3


@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_a_limit_gives_unknown(engine):
    answer = bcl.valid("p | ~q", engine=engine, timeout=0)
    assert answer.result is None
    with pytest.raises(bcl.Stopped):
        bool(answer)


def test_a_model_that_fails_its_check_is_never_shown(monkeypatch):
    monkeypatch.setattr(Checker, "find", lambda *_: None)
    with pytest.raises(AssertionError):
        bcl.satisfiable("t(1)")
    assert bcl.satisfiable("t(1)", engine="smt").result is None


def test_names_are_checked_even_where_they_do_not_matter():
    with pytest.raises(bcl.InputError, match="Did you mean 'bribed'"):
        bcl.valid("true | bribd", ["bribed"])
    with pytest.raises(bcl.InputError, match="needs the side"):
        bcl.satisfiable("p | 2Mon")


def test_only_a_whole_state_counts_as_an_observation():
    vocabulary = bcl.Vocabulary([bcl.Feature("n", "numeric", 1, [5])])
    assert bcl.satisfiable("<>(n >= 5 & t(1)) & <>(n = 5 & t(0))", vocabulary, models="CMprec")
    assert not bcl.satisfiable("<>(n = 5 & t(1)) & <>(n > 5 & t(0))", vocabulary, models="CMprec")
    assert not bcl.satisfiable("<>(n = 5 & n > 5 & t(1))", vocabulary, models="CMprec")


def test_model_checking_names_the_states_behind_its_answer():
    model = bcl.classifier_from_formula("p & q")
    assert [state.facts for state in model.holds("<p>t(1)", ["p"]).because] == [["p", "q"]]
    assert [state.facts for state in model.holds("[p]t(0)", ["p"]).because] == [["p", "q"]]
