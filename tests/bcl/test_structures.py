import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import cbr
from bcl.circuits.encoding import proposition
from bcl.circuits.forbidden import forbidden
from bcl.circuits.function import Function
from bcl.space.vocabulary import Feature, Vocabulary
from bcl.syntax.text import as_formula
from solvers.dominance.bitsets import bitset, members
from solvers.minimal.listed import Both, Listed, antichain
from tests.reference.casebases import seeds

SCALE, KINDS = ("low", "mid", "high"), ("p", "q", "r")
LITERALS = ["a", "b", "c", "n >= mid", "n = mid", "n < high", "k = q", "k != r", "true"]


def random_constraint(rng, depth):
    if not depth:
        return rng.choice(LITERALS)
    left, right = (random_constraint(rng, rng.randrange(depth)) for _ in "lr")
    return f"{rng.choice(['', '', '~'])}(({left}) {rng.choice(['&', '|', '->', '<->'])} ({right}))"


def test_forbidden_boxes_hold_just_what_breaks_a_constraint():
    features = Feature("n", "ordered", 1, SCALE), Feature("k", "category", None, KINDS)
    vocabulary = Vocabulary([*"abc", *features])
    every = list(product(*map(range, vocabulary.sizes)))
    function = Function(vocabulary, lambda _: ())
    for seed in seeds(150):
        formula = as_formula(random_constraint(random.Random(seed), 4))
        (met,) = function.evaluate([proposition(formula, function.state)], np.array(every))
        boxes = forbidden(formula, vocabulary)
        inside = [any(all(a <= s[i] <= b for i, a, b in box) for box in boxes) for s in every]
        assert inside == (~met).tolist()


def test_a_constraint_of_too_many_boxes_goes_to_the_solver():
    names = [f"f{at}" for at in range(26)]
    pairs = " | ".join(f"{a} & {b}" for a, b in zip(names[::2], names[1::2]))
    cases = [(names[:2], 1), (names[:4], 0)]
    casebase = cbr.Casebase.from_cases(cases, factors=names, outcomes=[0, 1], constraints=[pairs])
    classifier = cbr.fit(casebase, "aacbr").classifier
    assert classifier.structure is None
    assert classifier.explain(names[:4]).axp().features == names[2:4]
    assert not classifier.admits(classifier.vocabulary.situation(names[:1]))


@pytest.mark.parametrize("model", ["reason", "aacbr"])
def test_groups_constraints_and_categories_together(model):
    """Against the definitions, on the predictions for every situation."""
    for seed in seeds(40):
        rng = random.Random(seed)
        rows = [
            {f: rng.random() < 0.5 for f in "abc"}
            | {"n": rng.choice(SCALE), "k": rng.choice(KINDS)}
            for _ in range(rng.randint(1, 14))
        ]
        casebase = cbr.Casebase.from_cases(
            [(row, rng.randint(0, 1)) for row in rows],
            factors=[*"abc"],
            dimensions={"n": list(SCALE)},
            categories={"k": list(KINDS)},
            outcomes=[0, 1],
            default=seed % 2,
            within=rng.choice([None, "a", "k", "n"]) if model == "reason" else None,
        )
        every = list(map(casebase.vocabulary.at, product(*map(range, casebase.vocabulary.sizes))))
        outcomes = cbr.fit(casebase, model).predict_all(every)
        if seed % 3:
            casebase = replace(
                casebase, constraints=(as_formula(f"a | {random_constraint(rng, 2)}"),)
            )
        classifier = cbr.fit(casebase, model).classifier
        vocabulary, plain = (
            classifier.vocabulary,
            Function(classifier.vocabulary, classifier.outcomes_at, casebase.constraint),
        )
        table = {vocabulary.situation(s): p.outcome for s, p in zip(every, outcomes)}
        table = {s: x for s, x in table.items() if plain.find(*plain.state.literals(s.ranks))}
        ranks = np.array([s.ranks for s in table])
        assert classifier.structure
        for function in (classifier, plain):
            assert list(map(vocabulary.label, function.outcomes(ranks))) == list(table.values())
        if seed % 4 == 1:
            primes = list(classifier.implicants("1"))
            assert len(set(primes)) == len(primes)
            for prime in primes:
                assert classifier.is_prime_implicant(prime.to_json(), "1")
        for case in rng.sample(list(table), 3):
            decision, others = classifier.explain(case), [x != table[case] for x in table.values()]
            changes = [bitset(np.flatnonzero(row != case.ranks).tolist()) for row in ranks[others]]
            cxps = antichain(changes, 5)
            axps = antichain([s for s in range(32) if all(s & c for c in cxps)], 5)
            assert decision.outcome == table[case]
            for found, wanted in ((decision.axps(ranges=False), axps), (decision.cxps(), cxps)):
                assert sorted(bitset(b[0] for b in t.bounds) for t in found) == sorted(wanted)
            wide = decision.axp()
            assert all(x == table[case] for s, x in table.items() if wide.true_of(s))
            assert classifier.is_prime_implicant(wide, table[case])


def test_long_cubes_that_share_gates(monkeypatch):
    monkeypatch.setattr("bcl.space.states._RUN", 2)
    rng = np.random.default_rng(0)
    vocabulary = Vocabulary([*map(str, range(20)), Feature("n", "ordered", 1, SCALE)])
    function, top = Function(vocabulary, lambda _: ()), vocabulary.sizes - 1
    low = (rng.random((30, 21)) < 0.1) * rng.integers(1, top + 1, (30, 21))
    high = np.maximum(low, (rng.random((30, 21)) < 0.3) * top)
    points = np.vstack([low, high, np.minimum(top, high + (rng.random((30, 21)) < 0.05))])
    wanted = ((low[:, None] <= points) & (points <= high[:, None])).all(axis=2)
    assert np.array_equal(function.evaluate(function.state.boxes(low, high), points), wanted)


@pytest.mark.parametrize("wide", [0, 200])
def test_the_cheapest_hitting_set(wide, monkeypatch):
    monkeypatch.setattr("solvers.minimal.sets._WIDE", wide)
    for seed in seeds(60):
        rng, size = random.Random(seed), 10
        edges = [bitset(rng.sample(range(size), rng.randint(2, 4))) for _ in range(seed % 30)]
        costs = [rng.randint(1, 1 + seed % 2 * 4) for _ in range(size)]
        allowed = (1 << size) - 1 ^ seed % 4
        hitting = [s for s in range(1 << size) if s & allowed == s and all(s & e for e in edges)]
        cost = {s: sum(costs[e] for e in members(s)) for s in hitting}
        known, lazy = (Listed(size, antichain(edges, size)).dual for _ in "kl")
        lazy = Both(lazy, Listed(size, [0]))
        lazy._evident_duals = tuple  # so that it must learn them
        for sets in (known, lazy):
            found = next(sets.cheapest_first(allowed, costs), None)
            assert cost.get(found) == min(cost.values(), default=None)
