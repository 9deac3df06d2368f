"""Proofs that need not encode every case."""

from typing import TYPE_CHECKING

import numpy as np

from bcl.space.states import State
from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, nearest_cases
from cbr.reasoners.argumentation.framework import Framework
from cbr.reasoners.argumentation.world import ArgumentWorld
from cbr.reasoners.contract import Proof
from solvers.dominance import order
from solvers.dominance.bitsets import as_integers, from_flags
from solvers.runtime.limits import progress

if TYPE_CHECKING:
    from cbr.reasoners.argumentation.model import AACBR


def _predicted_cases_are_spikes(reasoner: "AACBR") -> bool:
    """A case that attacks only spikes cuts no other attack either, and is a spike itself."""
    framework = reasoner.framework
    connected = reasoner.casebase.take(reasoner.rows[framework.row[framework.connected[1:]]])
    world = ArgumentWorld(reasoner.on(connected), selecting=False, lemmas=True)
    case = State.fresh(world.circuit, world.vocabulary)
    t = world.outcome((), case)
    return not any(
        world.session.solve([case.valid(), t[x], world.attacks(case, x)]) for x in (0, 1)
    )


def _exceptions_attack(framework: Framework) -> bool:
    """Does each argument above an opposite one, spikes apart, include one of its attackers?

    Then let the nearest cases agree. A relevant argument against them lies below one of them, so
    it has a relevant attacker. Attackers come later, so from the last down each of those falls.
    """
    levels, against, connected = framework.levels, framework.against, framework.connected
    for start in range(0, len(framework), order.BLOCK):
        progress("checking attacks", start / len(framework))
        block = slice(start, start + order.BLOCK)
        above = dict(zip(connected, as_integers(order.above(levels[block], levels[connected]))))
        opposite = from_flags(np.array([against[block], ~against[block]]))
        for target, rest in above.items():
            rest &= opposite[int(against[target])]
            if start <= (twin := framework.twin.get(target, -1)) < block.stop:
                rest ^= 1 << twin - start
            for attacker in framework.strict_attackers[target] if rest else ():
                rest ^= rest & above[attacker]
            if rest:
                return False
    return True


def short_proof(property: Property, reasoner: "AACBR", quick: bool) -> Proof | None:
    """A proof by a lemma about AA-CBR, if one applies to the `property`."""
    if property.holds is nearest_cases and not reasoner.cautious:
        method = "induction, as each case that includes an opposite one includes an attacker of it"
        proved = _exceptions_attack(reasoner.framework)
        return Proof(method, {"method": "nearest_attack"}) if proved else None
    if property.holds not in CUMULATIVE:
        return None
    if not reasoner.cautious:
        method = "SAT, as any predicted case would be a spike"
        proved = reasoner.plain and not quick and _predicted_cases_are_spikes(reasoner)
        return Proof(method, {"method": "spikes"}) if proved else None
    # A predicted case could surprise only in the place of a concise one with the other outcome.
    concise = reasoner.concise
    if (reasoner.case_predictions(concise) != reasoner.casebase.outcomes[concise]).any():
        return None
    method = "predicting each concise case, as then no predicted case is surprising"
    return Proof(method, {"method": "concise_cases"})
