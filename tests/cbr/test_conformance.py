"""Every accelerator of every built-in reasoner means what the reasoner's definition does."""

import random

import numpy as np
import pytest

import cbr
from bcl.space.states import State
from cbr.definitions.built_in import ARGUING
from cbr.definitions.properties import PROPERTIES
from cbr.definitions.survey import inner_bounds
from cbr.reasoners.base import Takes
from cbr.reasoners.custom import Defined
from cbr.verification.violation import Violation
from tests.reference import explanations
from tests.reference.casebases import plain_values, random_casebase, seeds
from tests.reference.reasoners import KINDS, PLAIN


class Literal(Defined, encoded=True):
    """A reasoner that has nothing but the definition and the cases of another."""

    takes = Takes(blanks=True, within=True)

    def __init__(self, fast):
        super().__init__(fast.casebase, fast.definition)
        self.cases = fast.cases


def pairs(kind, count):
    for seed in seeds(count):
        yield seed, (fast := KINDS[kind](seed).speedups.examined()), Literal(fast)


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


@pytest.mark.parametrize("kind", [kind for kind in KINDS if not kind.startswith("own")])
def test_predictions_and_circuits(kind):
    for seed, fast, defined in pairs(kind, 30):
        situations = grid(fast)
        wanted = [(p.outcome, p.status) for p in map(defined.predict, situations)]
        for found in (
            map(fast.predict, situations),
            fast.predict_all(situations),
            defined.predict_all(situations),
        ):
            assert [(p.outcome, p.status) for p in found] == wanted, seed
        assert cbr.compare(fast, defined).equivalent


@pytest.mark.parametrize("kind", [*PLAIN, "aacbr within", "twin grades within", "grades", "blanks"])
def test_symbolic_added_cases(kind):
    for seed, fast, defined in pairs(kind, 25):
        # A case in the outermost gap would equal the default. `with_room` keeps the search out.
        rng, bounds = random.Random(seed), inner_bounds(fast.vocabulary) * (fast.model in ARGUING)
        situations = grid(fast)
        inner = [s for s in situations if all(a <= s.ranks[i] <= b for i, a, b in bounds)]
        for world in (defined.speedups.world(), fast.speedups.world(lemmas=seed % 2 > 0)):
            *added, query = (State.fresh(world.circuit, world.vocabulary) for _ in range(3))
            labels = rng.choices(fast.vocabulary.outcomes, k=2)
            t = world.outcome(tuple(zip(added, map(world.literals, labels))), query)
            for _ in range(8):
                chosen = [*rng.choices(inner or situations, k=2), rng.choice(situations)]
                wanted = fast.with_cases(list(zip(chosen, labels))).predict(chosen[2]).outcome
                fixed = [x for s, c in zip([*added, query], chosen) for x in s.literals(c.ranks)]
                for label, literal in zip(fast.vocabulary.outcomes, t):
                    assert world.session.solve([*fixed, literal]) == (wanted == label), seed
                    assert world.session.solve([*fixed, -literal]) == (wanted != label), seed


@pytest.mark.parametrize("model", [*PLAIN, "grades"])
def test_short_proofs_prove_only_what_the_definition_has(model):
    proved = 0
    for seed, fast, defined in pairs(model, 40):
        for property in PROPERTIES.values():
            asked = property.name != "nearest-cases" or isinstance(fast, cbr.AACBR)
            if asked and fast.speedups.short_proof(property):
                proved += 1
                defined.precedents = fast.precedents
                violation = Violation(
                    property, defined.speedups.world(), [{}] * len(property.situations)
                )
                assert not violation.solve(), (seed, property.name)
    assert proved
