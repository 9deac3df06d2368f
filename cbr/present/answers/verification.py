"""Whether a property holds, in words."""

from typing import Any

from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE, a_fortiori, respects_precedent
from cbr.present.answers.counterexample import story
from cbr.present.text.blocks import Block, Heading
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import (
    count,
    plainly,
)
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import wording
from cbr.verification.verdict import Verification

_SCOPE = {
    " coherent ": "Coherent means that no two cases have the same features and opposite outcomes.",
    "∅": "A case on ∅ has no features.",
}


def triviality(reasoner: Reasoner, property: Property) -> str:
    """Return why a `property` could not have failed, or else ""."""
    return wording(reasoner).triviality() if property.holds in CUMULATIVE else ""


def learns_sides(reasoner: Reasoner, property: Property) -> bool:
    """Return whether the `property` needs sides that AA-CBR itself does not."""
    unsided = any(feature.side is None for feature in reasoner.vocabulary)
    return unsided and property.holds in (a_fortiori, respects_precedent)


def verification_data(
    result: Verification, property: Property, trivial: str = ""
) -> dict[str, Any]:
    """Return a verification's `result` as JSON."""
    written = [counterexample.to_json() for counterexample in result.counterexamples]
    return {
        "property": property.name,
        "holds": result.holds,
        "counterexample": written[0] if written else None,
        "counterexamples": written,
        "complete": result.complete,
        "searched": result.searched,
        "scope": result.scope,
        "method": result.method,
        "trivial": trivial or None,
    }


def verification(result: Verification, property: Property, model: str, trivial: str = "") -> Reply:
    """Say whether a `property` holds, and show its counterexamples."""
    found, name = result.counterexamples, f"The property {property.name}"
    if property.holds in CUMULATIVE:
        name = property.name.replace("-", " ").capitalize()
    data = verification_data(result, property, trivial)
    says = [f"It says: {property.statement}"] if property.statement else []
    if result.holds is None:
        lines: list[Block] = [
            f"Unknown for {model}: {result.stopped}, with no counterexample found and no proof."
        ]
    elif result.holds:
        scope, meaning = plainly(result.scope)
        lines = [
            f"{name} holds for {model}.",
            *says,
            f"Proved by {result.method}: there is no counterexample in {scope}.",
            *meaning,
        ]
        lines += [f"It holds trivially: {trivial}."] if trivial else []
    else:
        lines = [f"{name} fails for {model}.", *says]
    for at, counterexample in enumerate(found, 1):
        number = f" {at}" if len(found) > 1 else ""
        lines += [
            "",
            Heading(f"Counterexample{number}, replayed on the reasoner"),
            *story(counterexample),
        ]
    if found and found[0].synthesised:
        size = (
            count(len(found[0].reasoner.casebase), "case"),
            count(len(found[0].reasoner.vocabulary), "feature"),
        )
        least = (
            f"It is not proved the smallest: {result.stopped}"
            if result.stopped
            else f"None is smaller in {result.scope}"
        )
        lines += ["", f"It has {size[0]} and {size[1]}. {least}."]
    elif found and result.complete:
        lines += ["", "There is no other minimal counterexample."]
    elif found and result.stopped:
        lines += ["", f"There may be more: {result.stopped}."]
    scoped = result.holds or (found and found[0].synthesised and not result.stopped)
    terms = [meaning for term, meaning in _SCOPE.items() if scoped and term in result.scope]
    return Reply(data, [*lines, *([" ".join(terms)] if terms else [])], status_of(result.holds))
