"""The checker of DRAT proofs, on false proofs and beside a second checker."""

import random
from itertools import product

import dratify
import drup
import pytest

import cbr
from cbr.checker.gates import Rejected, check_drat, check_refutation
from cbr.definitions.properties import PROPERTIES
from solvers.engines.proofs import dimacs, refutation
from tests.reference.casebases import random_casebase, seeds
from tests.reference.logic import random_formula


def accepted(cnf, drat):
    try:
        check_drat(cnf, drat)
    except Rejected:
        return False
    return True


def random_clause(rng, variables, sizes=(1, 1, 2, 2, 2, 3, 4)):
    """Literals may repeat, or come with both signs."""
    return [rng.choice((1, -1)) * rng.randint(1, variables) for _ in range(rng.choice(sizes))]


def false_proof(seed):
    """A CNF with a planted model, and a proof that ends in the empty clause all the same. Most
    steps are ones that the rules of DRAT allow, so that the checker reads far into it."""
    rng = random.Random(seed)
    variables = rng.randint(1, 5)
    model = {rng.choice((1, -1)) * v for v in range(1, variables + 1)}
    drawn = (random_clause(rng, variables) for _ in range(rng.randint(1, 12)))
    clauses = [list(model), *(clause for clause in drawn if model.intersection(clause))]
    cnf, held, lines = dimacs(clauses), list(clauses), []
    for _ in range(rng.randint(1, 14)):
        if held and rng.random() < 0.45:
            lines.append(" ".join(map(str, ["d", *held.pop(rng.randrange(len(held))), 0])))
            continue
        line = " ".join(map(str, [*(clause := random_clause(rng, variables + 2)), 0]))
        so_far = dratify.check_proof(dratify.parse_dimacs(cnf), "\n".join([*lines, line]))
        if so_far.failed_step <= 0 or rng.random() < 0.03:
            lines.append(line)
            held.append(clause)
    return cnf, "\n".join([*lines, "0\n"])


def test_no_random_false_proof_is_accepted():
    """CBR_TEST_SCALE=20 makes them 30,000."""
    proofs = [false_proof(seed) for seed in seeds(1500)]
    assert [proof for proof in proofs if accepted(*proof)] == []


@pytest.mark.parametrize(
    ("clauses", "drat"),
    [
        ([[1]], "2 -1 0\nd 2 -1 0\n-2 0\n0\n"),  # a literal outlives its reason
        ([[1], [-1, 2]], "d -1 2 0\n-2 0\n0\n"),
        ([[1]], "d 1 0\n-1 0\n0\n"),
        ([[1, 2]], "-1 0\n-2 0\n0\n"),
        ([[1, 2]], "1 -1 0\n0\n"),
        ([[1, 1, 2]], "-2 -2 0\n-1 0\n0\n"),
        ([[1]], "d 0\n"),
        ([[1]], "c\n0\n"),
        ([[1]], ""),
        ([], "0\n"),
    ],
)
def test_no_crafted_false_proof_is_accepted(clauses, drat):
    assert not accepted(dimacs(clauses), drat)


def test_a_step_that_only_keeps_satisfiability_is_refused():
    clauses = [list(c) for c in product((1, -1), (2, -2))]
    assert accepted(dimacs(clauses), "1 0\n0\n")
    assert not accepted(dimacs(clauses), "3 0\n1 0\n0\n")


@pytest.mark.parametrize(
    "cnf", ["p cnf 1 2\n1 0\n-1 0\n", "1 0\n-1", "1 0 0", "1 0\np cnf 1 1\n-1 0"]
)
def test_a_proof_cannot_bring_a_clause_of_its_own(cnf):
    with pytest.raises(Rejected, match="not the one"):
        check_refutation([(1,)], {"cnf": cnf, "drat": "0\n"})


def second_checker_accepts(cnf, drat):
    """drup is extracted from verified code. It is given no deletions, which only save time."""

    def clauses(text):
        lines = (line.split() for line in text.splitlines())
        return [list(map(int, words[:-1])) for words in lines if words and words[0] not in "pd"]

    steps = clauses(drat)
    return drup.check_proof(clauses(cnf), steps[: steps.index([]) + 1]).outcome.name == "VALID"


def honest_proofs():
    for seed, model in zip(range(12), ["reason", "aacbr", "cautious", "supported"] * 3):
        casebase = random_casebase(seed, features=3).casebase()
        for name in PROPERTIES.keys() - {"nearest-cases"}:
            yield cbr.certify(cbr.Question("verify", model, property=name), casebase)
    for model in ("reason", "aacbr", "cautious"):
        yield cbr.certify(cbr.Question("verify-all", model, {"features": 2}, "cut"))
    for seed in range(30):
        formula = repr(random_formula(random.Random(seed), ["p", "q"], 3))
        yield cbr.certify(cbr.Question("valid", formula=formula, pro=("p", "q")))


def test_a_second_checker_accepts_the_honest_proofs():
    proofs = [proof for made in honest_proofs() for proof in made["evidence"]["proofs"]]
    assert len(proofs) > 30
    for proof in proofs:
        assert accepted(**proof) and second_checker_accepts(**proof)
    assert not second_checker_accepts("1 0\n", "-1 0\n0\n")


def test_both_checkers_accept_refutations_that_take_search():
    searched = 0
    for seed in seeds(40):
        rng = random.Random(seed)
        signed = ([rng.choice((v, -v)) for v in rng.sample(range(1, 13), 3)] for _ in range(70))
        if (drat := refutation(clauses := list(signed))) is not None:
            searched += not accepted(dimacs(clauses), "0\n")
            assert accepted(dimacs(clauses), drat) and second_checker_accepts(dimacs(clauses), drat)
    assert searched > 10
