"""Settling a property of a large casebase, for all situations, without encoding every case."""

from collections.abc import Iterator

import numpy as np

from bcl.states import State
from cbr.argumentation.model import AACBR
from cbr.precedent.model import Precedent
from cbr.reasoner import Reasoner
from cbr.verification.arguing import ArgumentWorld
from cbr.verification.language import Property
from cbr.verification.properties import CUMULATIVE
from cbr.verification.replay import Counterexample, replay
from cbr.verification.violation import Violation
from cbr.verification.worlds import AnyPrecedents
from solvers.bitsets import Array
from solvers.limits import check_time


def _mispredicted(reasoner: Reasoner, rows: Array) -> Array:
    predicted = reasoner.classifier.outcomes(reasoner.casebase.ranks[rows])
    wrong: Array = rows[predicted != reasoner.casebase.outcomes[rows]]
    return wrong


def own_case_failures(property: Property, reasoner: Reasoner) -> Iterator[Counterexample]:
    """The mispredicted cases from which no factor can be dropped."""
    casebase, valued = reasoner.casebase, reasoner.vocabulary.valued
    rows = _mispredicted(reasoner, np.arange(len(casebase)))
    factors = np.delete(casebase.ranks[rows], valued, axis=1).sum(axis=1)
    rows = rows[np.argsort(factors, kind="stable")]
    while len(rows):
        check_time()
        case, left = casebase[int(rows[0])], casebase.ranks[rows]
        found = replay(
            property, reasoner, {"query": case.situation}, {"outcome": str(case.outcome)}
        )
        if found is None:
            raise AssertionError("a counterexample did not replay on the reasoner")
        yield found
        rows = rows[(left < left[0]).any(axis=1) | (left != left[0])[:, valued].any(axis=1)]


def _follows_from_monotonicity(property: Property, reasoner: Precedent) -> bool:
    world = AnyPrecedents(reasoner, selecting=False, lemmas=True)
    violation = Violation(property, world, [{}] * len(property.situations))
    return not world.session.solve([violation.violated])


def _predicted_cases_are_spikes(reasoner: AACBR) -> bool:
    """A case that attacks only spikes cuts no other attack either, and is a spike itself."""
    framework = reasoner.framework
    connected = reasoner.casebase.take(reasoner.rows[framework.row[framework.connected[1:]]])
    world = ArgumentWorld(reasoner.on(connected), selecting=False, lemmas=True)
    case = State.fresh(world.circuit, world.vocabulary)
    t = world.outcome((), case)
    return not any(
        world.session.solve([case.valid(), t[x], world.attacks(case, x)]) for x in (0, 1)
    )


def quick_proof(property: Property, reasoner: Reasoner) -> str | None:
    """The method by which the property holds, if there is a quick one."""
    if isinstance(reasoner, Precedent):
        if reasoner.casebase.within is None and _follows_from_monotonicity(property, reasoner):
            return "SAT, from the monotonicity of forcing"
    elif isinstance(reasoner, AACBR) and property.holds in CUMULATIVE:
        # Every case is decided, so all four say that adding a predicted case changes nothing.
        if reasoner.model == "aacbr" and _predicted_cases_are_spikes(reasoner):
            return "SAT, as any predicted case would be a spike"
        # A predicted case could surprise only in the place of a concise one with the other outcome.
        if reasoner.model == "cautious" and not len(_mispredicted(reasoner, reasoner.concise)):
            return "predicting each concise case, as then no predicted case is surprising"
    return None
