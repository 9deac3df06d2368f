"""Proofs that need not encode every case."""

from typing import TYPE_CHECKING

import numpy as np

from bcl.space.states import State
from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, nearest_cases
from cbr.reasoners.aacbr.framework import Framework
from cbr.reasoners.aacbr.world import ArgumentWorld, count_tiers
from cbr.reasoners.speedups import Proof
from solvers.dominance import order
from solvers.dominance.bitsets import as_integers, from_flags
from solvers.runtime.limits import progress

if TYPE_CHECKING:
    from cbr.reasoners.aacbr.reasoner import AACBR


def _predicted_cases_are_spikes(reasoner: "AACBR") -> bool:
    """Return whether every case that is added as predicted would attack only spikes. Such a case
    cuts no other attack, and is a spike itself, so it changes no prediction."""
    framework = reasoner.framework
    connected = reasoner.casebase.take(reasoner.rows[framework.row[framework.connected[1:]]])
    world = ArgumentWorld(reasoner.on(connected), selecting=False, lemmas=True)
    case = State.fresh(world.circuit, world.vocabulary)
    t = world.outcome((), case)
    return not any(
        world.session.solve([case.valid(), t[x], world.attacks(case, x)]) for x in (0, 1)
    )


def _exceptions_attack(framework: Framework) -> bool:
    """Return whether each argument that lies above a non-spike with the other outcome includes one
    of that argument's attackers.

    If so, the outcome is that of the nearest cases whenever they agree. A relevant argument against
    them lies below one of them, so it has a relevant attacker. Attackers are numbered later, so by
    induction from the last argument down, each argument against them falls.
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
    """Return a proof of the `property` by a lemma about AA-CBR, or None if no lemma applies."""
    if property.holds is nearest_cases and not reasoner.cautious:
        method = "induction, as each case that includes an opposite one includes an attacker of it"
        proved = _exceptions_attack(reasoner.framework)
        return Proof(method, {"method": "nearest_attack"}) if proved else None
    if property.holds not in CUMULATIVE:
        return None
    if not reasoner.cautious:
        method = "SAT, as any predicted case would be a spike"
        as_plain = reasoner.plain or count_tiers(reasoner) == 1
        proved = as_plain and not quick and _predicted_cases_are_spikes(reasoner)
        # The checker accepts this lemma only for plain AA-CBR, so a variant's certificate uses a
        # refutation instead.
        evidence = "spikes" if reasoner.plain else "shared_refutation"
        return Proof(method, {"method": evidence}) if proved else None
    # A predicted case could surprise only in the place of a concise one with the other outcome.
    concise = reasoner.concise
    if (reasoner.speedups.case_predictions(concise) != reasoner.casebase.outcomes[concise]).any():
        return None
    method = "predicting each concise case, as then no predicted case is surprising"
    return Proof(method, {"method": "concise_cases"})
