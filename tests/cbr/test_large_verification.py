"""What is done past `SMALL` cases gives the answers of the plain search, and checks."""

import json
import random
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import cbr
from bcl.space.states import State
from bcl.syntax.terms import Term
from cbr.checker.claims import Claim, check
from cbr.checker.form import METHODS
from cbr.checker.gates import Gates, Rejected
from cbr.definitions.argumentation import Arguments
from cbr.definitions.properties import PROPERTIES
from cbr.definitions.settled import applies_to
from cbr.reasoners.registry import MODELS, taking
from cbr.reasoners.worlds import defined_precedents
from cbr.verification import violation
from solvers.engines.proofs import refutation
from tests.cbr.test_verification import as_if_large
from tests.reference.casebases import COLOURS, Plain, random_casebase, seeds
from tests.reference.variants import random_tiers

REDUCED = ["cumulativity", "nearest-cases", "a-fortiori", "respects-precedent"]
# cAA-CBR leaves out the last two, which are nearest to {a, b, c, d}.
LEFT_OUT = [("a", 1), ("b", 1), ("ad", 0), ("bc", 0), ("abc", 1), ("abd", 1)]


def layered(seed):
    """Exceptions among five factors, beside cases that are settled or that attack nothing."""
    rng, default = random.Random(seed), seed % 2
    numeric, category = (rng.random() < 0.25 for _ in range(2))
    drawn = [
        rng.sample("abcde", rng.choice([0, *[1, 2, 2, 3] * 4])) for _ in range(rng.randint(1, 9))
    ]
    sets = [(s, (len(s) + (rng.random() < 0.25)) % 2) for s in drawn]
    cases = []
    for facts, x in LEFT_OUT + sets[:2] if seed % 3 == 0 else sets:
        values = {f: f in facts for f in "abcde"}
        values |= {"n": rng.choice([10, 10, 20])} if numeric else {}
        values |= {"colour": rng.choice(COLOURS[:1] * 2 + COLOURS)} if category else {}
        cases.append((values, x ^ default, None))
    sides = dict.fromkeys([*"abcde", *"n" * numeric], 1 - default)
    sides["e"] ^= rng.random() < 0.2
    return Plain(sides, list("abcde"), cases, default, numeric, category=category)


def drawn(model, count):
    for seed in seeds(count):
        plain = layered(seed) if seed % 4 else random_casebase(seed, categories=True)
        tiers = random_tiers(random.Random(seed), list(plain.domains())) if seed % 5 < 2 else []
        options = {"thresholds": {"n": [15]}} if plain.numeric and seed % 3 else {}
        options |= {"incoherent": "majority"} if seed % 7 == 0 else {}
        yield (
            seed,
            plain,
            cbr.fit(plain.casebase(sided=seed % 11 > 0, tiers=tiers), model, **options),
        )


@pytest.mark.parametrize("model", taking("thresholds"))
def test_pieces_have_the_counterexamples_of_the_whole(model, monkeypatch):
    def listed(reasoner, name, every):
        result = cbr.verify(reasoner, name, None if every else 1)
        methods.add(result.method)
        found = (tuple(s.ranks for s in c.situations.values()) for c in result.counterexamples)
        return result.holds, sorted(found) if every else None

    methods, answers = set(), set()
    monkeypatch.setattr(violation, "_BOXES", 1)
    for seed, plain, reasoner in drawn(model, 18):
        for name in (*REDUCED, "monotonicity"):
            every = name not in ("a-fortiori", "monotonicity") and not (
                plain.numeric or plain.ordered
            )
            wanted = listed(reasoner, name, every)
            with monkeypatch.context() as patch:
                as_if_large(patch)
                assert listed(reasoner, name, every) == wanted, (seed, name)
            answers.add((name, wanted[0]))
        assert reasoner.cautious or reasoner.speedups.short_proof(PROPERTIES["nearest-cases"]), seed
    assert any("settles" in method for method in methods)
    assert (("nearest-cases", False) in answers) == MODELS[model].cautious


@pytest.mark.parametrize("model", ["aacbr", "cautious", "supported", "preferences"])
def test_certificates_of_short_proofs_check_only_where_the_property_holds(model, monkeypatch):
    as_if_large(monkeypatch)
    methods = set()
    for seed in seeds(12):
        casebase = layered(seed).casebase()
        for name in REDUCED:
            made = cbr.certify(cbr.Question("verify", model, property=name), casebase)
            made = json.loads(json.dumps(made))
            check(made)
            methods.add(made["evidence"]["method"])
            for method in () if made["answer"] else ("unsettled_cases", "nearest_attack"):
                with pytest.raises(Rejected):
                    check(made | {"answer": True, "evidence": {"method": method, "proofs": []}})
    assert "unsettled_cases" in methods
    assert ("nearest_attack" in methods) == (model != "cautious")


@pytest.mark.parametrize("model", ["aacbr", "cautious", "supported"])
def test_no_method_could_prove_a_property_that_fails(model):
    """Whatever proofs a forger supplies: the method refuses, or one of its goals has a model."""
    attempted = set()
    for seed in seeds(9):
        casebase = layered(seed).casebase()
        for name in REDUCED:
            if cbr.verify(cbr.fit(casebase, model), name):
                continue
            made = cbr.certify(cbr.Question("verify", model, property=name), casebase)
            for method in METHODS["verify", True].keys() - {"monotone_forcing"}:
                forged = made | {"answer": True, "evidence": {"method": method, "proofs": []}}
                with suppress(Rejected):
                    goals = list(Claim(forged, checking=True).goals())
                    assert None in map(refutation, goals), (seed, name, method)
                    attempted.add(method)
    assert "unsettled_cases" in attempted


def test_a_case_with_blanks_settles_nothing(monkeypatch):
    as_if_large(monkeypatch)
    casebase = cbr.Casebase.from_cases([(["a"], 1), (["b"], 0)])
    made = cbr.certify(cbr.Question("verify", "aacbr", property="cut"), casebase)
    assert (made["evidence"]["method"], check(made)) == ("unsettled_cases", 0)
    with pytest.raises(Rejected, match="no blanks"):
        check(made | {"casebase": made["casebase"] | {"blanks": {"a": [0]}}})


@pytest.mark.parametrize("default", [0, 1])
def test_settled_cases_are_set_aside_only_where_stronger_means_more_specific(default):
    def applies(name, side=1 - default, reason=None, **options):
        cases = [({"a": True, "n": 1}, side, reason), ({"a": False, "n": 2}, 1 - side)]
        keys = {"factors": {"a": str(side)}, "dimensions": {"n": "ascending"}}
        casebase = cbr.Casebase.from_cases(cases, outcomes=[0, 1], default=default, **keys)
        reasoner = cbr.fit(casebase, "aacbr", **options)
        about = reasoner.definition, reason is not None, partial(defined_precedents, reasoner)
        return applies_to(PROPERTIES[name], *about)

    for name in REDUCED:
        assert applies(name)
        for change in ({"side": default}, {"reason": []}, {"thresholds": {"n": [2]}}):
            assert applies(name, **change) == (name in REDUCED[:2]), (name, change)
    assert not applies("monotonicity")


def test_a_piece_has_only_its_unsettled_cases_and_the_directions_of_the_whole():
    cases = [("a", 1), ("ab", 0), ("bc", 1), ("abc", 1), ("", 0), ("", 0)]
    reasoner = cbr.fit(cbr.Casebase.from_cases([(list(s), x) for s, x in cases]), "aacbr")
    for name in REDUCED:
        ((piece, _),) = reasoner.speedups.reduction(PROPERTIES[name]).pieces
        assert piece.casebase.ids() == ["1", "2"] + ["5", "6"] * (name == "nearest-cases")
        if name in REDUCED[2:]:
            assert [feature.side for feature in piece.precedents.vocabulary] == [1, 1, 1]


def test_twins_past_the_first_block_leave_the_induction_whole(monkeypatch):
    monkeypatch.setattr("solvers.dominance.order.BLOCK", 64)
    chain = [([f"f{at}" for at in range(depth)], depth % 2) for depth in range(1, 80)]
    reasoner = cbr.fit(cbr.Casebase.from_cases([*chain, (chain[70][0], 0)]), "aacbr")
    assert reasoner.speedups.short_proof(PROPERTIES["nearest-cases"])


@pytest.mark.parametrize("model", ["aacbr", "preferences", "supported"])
def test_the_proof_by_spikes_is_for_plain_attacks_and_is_not_quick(model):
    reasoner = cbr.fit(cbr.Casebase.from_cases([(["a"], 1), (["b"], 0)], tiers=[["b"]]), model)
    assert bool(reasoner.speedups.short_proof(PROPERTIES["cut"])) == (model == "aacbr")
    assert not reasoner.speedups.short_proof(PROPERTIES["cut"], quick=True)


def test_search_and_checker_test_the_attacks_that_nearest_cases_rests_on(monkeypatch):
    monkeypatch.setattr("solvers.dominance.order.BLOCK", 64)
    chain = [([f"f{at}" for at in range(depth)], depth % 2) for depth in range(1, 120)]
    casebase = cbr.Casebase.from_cases(chain)
    reasoner, property = cbr.fit(casebase, "aacbr"), PROPERTIES["nearest-cases"]
    result = cbr.verify(reasoner, property)
    assert result.holds and "induction" in result.method
    reasoner.framework.strict_attackers[70].clear()
    assert reasoner.speedups.short_proof(property) is None
    made = cbr.certify(cbr.Question("verify", "aacbr", property="nearest-cases"), casebase)
    assert check(made) == 0
    monkeypatch.setattr(Arguments, "attackers", lambda *_: iter(()))
    with pytest.raises(Rejected, match="none of its attackers"):
        check(made)


def test_the_checkers_shared_pieces_mean_the_whole_and():
    rng, gates = random.Random(0), Gates()
    gates.sharing, inputs = True, [gates.input() for _ in range(100)]
    cubes = [
        [x * (-1 if x % 7 == 0 else 1) for x in rng.sample(inputs, n)] for n in range(5, 100, 5)
    ]
    roots = list(map(gates.all, cubes))
    assert max(map(len, gates.operands)) == 8
    for off in inputs:  # each cube holds until one of its own inputs is flipped
        values = gates.values(roots, {x: int((x % 7 > 0) != (x == off)) for x in inputs}, 1)
        assert values == [off not in map(abs, cube) for cube in cubes]


def test_a_long_chain_has_a_certificate_in_shared_pieces(monkeypatch):
    as_if_large(monkeypatch)
    chain = [([f"f{at}" for at in range(depth)], depth % 2) for depth in range(1, 25)]
    question = cbr.Question("verify", "aacbr", property="respects-precedent")
    made = cbr.certify(question, cbr.Casebase.from_cases(chain))
    assert (made["evidence"]["method"], check(made)) == ("shared_refutation", 1)


@pytest.mark.parametrize("model", ["reason", "result"])
def test_a_part_of_the_precedents_predicts_as_the_whole_within_its_bounds(model):
    smaller = 0
    for seed in seeds(60):
        plain = random_casebase(seed, most=10, categories=True)
        casebase = plain.casebase(sided=seed % 3 > 0)
        within = "colour" if plain.category and seed % 2 else None
        reasoner = cbr.fit(replace(casebase, within=within), model)
        grid = list(map(reasoner.vocabulary.at, np.ndindex(*reasoner.vocabulary.sizes)))
        for part, bounds in reasoner.speedups.parts():
            smaller += len(part.casebase) < len(casebase)
            inside = Term(reasoner.vocabulary, tuple(bounds)).true_of
            for situation in filter(reasoner.admits, filter(inside, grid)):
                assert part.predict(situation).status == reasoner.predict(situation).status, seed
    assert smaller


@pytest.mark.parametrize("model", taking("thresholds"))
def test_a_replay_on_the_included_cases_is_that_on_all(model):
    for seed, _, reasoner in drawn(model, 15):
        rng, vocabulary = random.Random(seed), reasoner.vocabulary
        situations = (vocabulary.at(map(rng.randrange, vocabulary.sizes)) for _ in range(8))
        first, *asked = filter(reasoner.admits, situations)
        added = [(first, rng.choice("01"))]
        wanted = [reasoner.with_cases(added).predict(s).outcome for s in (first, *asked)]
        assert [reasoner.speedups.predictor(added)([s])[0] for s in (first, *asked)] == wanted, seed


def test_cubes_over_many_factors_are_joined_right_at_every_level():
    rng = np.random.default_rng(0)
    low = np.tri(150, dtype=int)[::5] & (rng.random((30, 150)) < 0.99)
    world = cbr.fit(cbr.Casebase.from_table(low > 0, np.arange(30) % 2), "aacbr").speedups.world()
    low = world.reasoner.casebase.ranks
    case = State.fresh(world.circuit, world.vocabulary)
    inside = case.boxes(low, np.ones_like(low), finely=True)
    for row in np.vstack([low, low | low[::-1], low * (rng.random(low.shape) < 0.99)]):
        false = {-literal for literal in case.literals(row.tolist())}
        assert [world.circuit.value(x, false) for x in inside] == (row >= low).all(axis=1).tolist()
