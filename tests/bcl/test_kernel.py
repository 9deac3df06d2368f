import random

import pytest

import bcl
import cbr
from bcl import kernel
from bcl.derivation import contradiction, propositional, write
from tests.reference import logic
from tests.reference.casebases import random_casebase, seeds

p, q = bcl.atoms("p q")
SIDES = {"p": 1, "q": 0}
VOCABULARY = bcl.Vocabulary.of_sides("p", "q")
at = VOCABULARY.situation


def test_every_axiom_is_valid():
    for seed in seeds(25):
        rng = random.Random(seed)
        phi, psi = (logic.random_formula(rng, "pq", 2) for _ in range(2))
        fixed, state = rng.choice(["", "p", "pq"]), at(rng.choice([[], ["p"], ["p", "q"]]))
        for theorem in (
            kernel.axiom_k(phi, psi),
            kernel.axiom_t(phi),
            kernel.axiom_4(phi),
            kernel.axiom_b(phi),
            kernel.dual(list(fixed), phi),
            kernel.red(VOCABULARY, list(fixed), phi),
            kernel.at_least(VOCABULARY),
            kernel.at_most(*rng.sample([0, 1, "?"], 2)),
            kernel.funct(state, rng.choice([0, 1, "?"])),
            kernel.compl_instance(state),
            kernel.two_mon_instance(state, at(["p"]), 1),
            kernel.two_mon_instance(state, at(["q"]), 0),
            kernel.necessitation(kernel.tautology(phi | ~phi, [phi])),
        ):
            assert all(bcl.valid(theorem.formula, VOCABULARY, engine=e) for e in ("sat", "smt"))
            unfolded = bcl.expand(theorem.formula, VOCABULARY)
            assert not logic.satisfiable(~unfolded, SIDES)


def test_the_tautology_rule_accepts_only_valid_formulas():
    accepted = 0
    for seed in seeds(1500):
        formula = logic.random_formula(random.Random(seed), "pq", 3)
        try:
            kernel.tautology(formula)
        except kernel.KernelError:
            continue
        accepted += 1
        assert not logic.satisfiable(~formula, SIDES)
    assert accepted


class Forged:
    formula, vocabulary = bcl.FALSE, None


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: kernel.Theorem(),
        lambda: type("Sub", (kernel.Theorem,), {}),
        lambda: setattr(kernel.at_least(VOCABULARY), "formula", bcl.FALSE),
        lambda: kernel.tautology(p | q),
        lambda: kernel.tautology(bcl.box([], p) >> p),
        lambda: kernel.tautology(
            bcl.disjunction([*(bcl.atom(f"a{i}") for i in range(17)), bcl.TRUE])
        ),
        lambda: kernel.at_most(1, 1),
        lambda: kernel.two_mon_instance(*map(bcl.Vocabulary("p").situation, (["p"], [])), 1),
        lambda: kernel.red(
            bcl.Vocabulary([bcl.Feature("n", "numeric", 1, [3])]), ["n"], bcl.parse("n >= 4")
        ),
        lambda: kernel.necessitation(Forged()),
        lambda: kernel.modus_ponens(kernel.tautology(bcl.FALSE >> p), Forged()),
        lambda: kernel.modus_ponens(kernel.axiom_t(p), kernel.at_least(VOCABULARY)),
        lambda: kernel.modus_ponens(kernel.at_least(VOCABULARY), kernel.at_least(VOCABULARY)),
        lambda: kernel.two_mon_instance(at(["p"]), at([]), 1),
        lambda: kernel.two_mon_instance(at([]), at(["q"]), 1),
        lambda: kernel.two_mon_instance(at([]), at([]), 2),
        lambda: kernel.two_mon_instance(at([]), bcl.Vocabulary.of_sides("q", "p").situation([]), 1),
        lambda: kernel.two_mon_instance(*map(bcl.Vocabulary("p").situation, ([], ["p"])), 0),
        lambda: kernel.funct(VOCABULARY.at([1]), 1),
        lambda: kernel.compl_instance(VOCABULARY.at([0, 2])),
        lambda: kernel.compl_instance(VOCABULARY.at([0, -1])),
        lambda: propositional(
            bcl.TRUE, kernel.funct(at([]), 1), kernel.funct(bcl.Vocabulary("p").situation([]), 1)
        ),
        lambda: contradiction(at(["p"]), at(["q"])),
    ],
)
def test_a_bad_step_is_rejected(attempt):
    with pytest.raises(kernel.KernelError):
        attempt()


def test_every_conflict_has_a_derivation():
    derived = 0
    for seed in seeds(150):
        reasoner = cbr.fit(random_casebase(seed).casebase(), "reason")
        for rows in list(reasoner.check().pairs())[:1]:
            theorem = contradiction(*map(reasoner.anchor, rows))
            parts = list(reasoner.whole.anchors.conjuncts())
            assert theorem.formula is ~(parts[rows[0]] & parts[rows[1]] & bcl.TWO_MON)
            assert write(theorem).count("instance of 2Mon") == 1
            assert write(theorem, latex=True).isascii()
            derived += 1
    assert derived
