"""Every accelerator of every built-in reasoner means what the reasoner's definition does."""

import random
from dataclasses import replace

import numpy as np
import pytest

import cbr
from bcl.space.states import State
from cbr.definitions.properties import PROPERTIES
from cbr.reasoners.custom import Defined
from cbr.reasoners.registry import MODELS, able
from cbr.verification.violation import Violation
from tests.reference import explanations
from tests.reference.casebases import plain_values, random_casebase, seeds
from tests.reference.variants import random_tiers


def pairs(model, count):
    """Each reasoner, and one that has nothing but its definition."""
    for seed in seeds(count):
        plain, options = random_casebase(seed, categories=True), {}
        tiers = random_tiers(random.Random(seed), list(plain.domains()))
        casebase = plain.casebase(sided=seed % 4 > 0, tiers=tiers)
        if "thresholds" in MODELS[model].options and plain.numeric and seed % 2:
            options["thresholds"] = {"n": [15, 30]}
        if "within" in MODELS[model].abilities and plain.category and seed % 2:
            casebase = replace(casebase, within="colour")
        fast = cbr.fit(casebase, model, **options)
        yield seed, fast, Defined(fast.casebase, fast.definition)


def grid(reasoner):
    return [
        s
        for s in map(reasoner.vocabulary.at, np.ndindex(*reasoner.vocabulary.sizes))
        if reasoner.admits(s)
    ]


@pytest.mark.parametrize("model", explanations.MODELS)
def test_the_definition_is_the_papers(model):
    for seed in seeds(80):
        plain = random_casebase(seed, categories=model in ("aacbr", "cautious"))
        fast = cbr.fit(plain.casebase(), model)
        defined, literal = (
            Defined(fast.casebase, fast.definition),
            explanations.predictor(plain, model),
        )
        for situation in grid(fast):
            assert defined.predict(situation).outcome == literal(plain_values(situation))


@pytest.mark.parametrize("model", [m for m in MODELS if m not in able("findings")])
def test_predictions_circuits_and_conflicts(model):
    for seed, fast, defined in pairs(model, 80):
        situations = grid(fast)
        wanted = [(p.outcome, p.status) for p in map(defined.predict, situations)]
        for found in (
            map(fast.predict, situations),
            fast.predict_all(situations),
            defined.predict_all(situations),
        ):
            assert [(p.outcome, p.status) for p in found] == wanted, seed
        assert cbr.compare(fast, defined).equivalent
        cases = defined.cases(defined.world().algebra)
        clashes = {
            (int(rows[a]), int(others[b]))
            for rows, lower, others, upper in fast.definition.opposed(cases)
            for a, b in np.argwhere((lower[:, None] <= upper).all(axis=2))
        }
        assert set(fast.check().pairs()) == clashes


@pytest.mark.parametrize("model", [m for m in MODELS if m not in able("findings")])
def test_symbolic_added_cases(model):
    for seed, fast, defined in pairs(model, 40):
        rng, situations = random.Random(seed), grid(fast)
        for world in (
            (defined.world(), fast.world(lemmas=seed % 2 > 0)) if not fast.casebase.within else ()
        ):
            *added, query = (State.fresh(world.circuit, world.vocabulary) for _ in range(3))
            labels = rng.choices(fast.vocabulary.outcomes, k=2)
            t = world.outcome(tuple(zip(added, map(world.literals, labels))), query)
            for _ in range(8):
                chosen = rng.choices(situations, k=3)
                wanted = fast.with_cases(list(zip(chosen, labels))).predict(chosen[2]).outcome
                fixed = [x for s, c in zip([*added, query], chosen) for x in s.literals(c.ranks)]
                for label, literal in zip(fast.vocabulary.outcomes, t):
                    assert world.session.solve([*fixed, literal]) == (wanted == label), seed
                    assert world.session.solve([*fixed, -literal]) == (wanted != label), seed


@pytest.mark.parametrize("model", [m for m in MODELS if m not in able("findings")])
def test_short_proofs_prove_only_what_the_definition_has(model):
    proved = 0
    for seed, fast, defined in pairs(model, 40):
        for property in PROPERTIES.values():
            asked = property.name != "nearest-cases" or fast.can("attacks")
            if asked and fast.short_proof(property):
                proved += 1
                defined.precedents = fast.precedents
                violation = Violation(property, defined.world(), [{}] * len(property.situations))
                assert not violation.solve(), (seed, property.name)
    assert proved
