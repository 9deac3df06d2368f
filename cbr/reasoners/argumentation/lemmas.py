"""Proofs that need not encode every case."""

from typing import TYPE_CHECKING

from bcl.space.states import State
from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, nearest_cases
from cbr.reasoners.argumentation.world import ArgumentWorld
from cbr.reasoners.contract import Proof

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


def short_proof(property: Property, reasoner: "AACBR", quick: bool) -> Proof | None:
    if property.holds is nearest_cases and not reasoner.cautious:
        # A relevant case against the nearest ones lies below one of them, so it has a relevant
        # attacker. Attackers come later, so from the last node down each such case falls.
        method = "induction, as each case against the nearest ones has a relevant attacker"
        return Proof(method, {"method": "nearest_attack"}, searched=False)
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
