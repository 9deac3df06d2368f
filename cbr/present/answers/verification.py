"""Whether a property holds, in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cbr.definitions.language import Property
from cbr.definitions.properties import CUMULATIVE
from cbr.phrases import count
from cbr.present.text.blocks import Block, Heading
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import plainly

if TYPE_CHECKING:
    from cbr.verification.verdict import Verification

_SCOPE = {
    " coherent ": "Coherent means that no two cases have the same features and opposite outcomes.",
    "∅": "A case on ∅ has no features.",
}


def verification_data(
    result: Verification, property: Property, trivial: str = ""
) -> dict[str, object]:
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


def verification(
    result: Verification,
    property: Property,
    model: str,
    stories: Sequence[Sequence[Block]],
    trivial: str,
) -> Reply:
    """Say whether a `property` holds for a `model`, with the `stories` of its counterexamples.
    `trivial` says why it could not have failed, if that is so."""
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
    for at, story in enumerate(stories, 1):
        number = f" {at}" if len(found) > 1 else ""
        lines += [
            "",
            Heading(f"Counterexample{number}, replayed on the reasoner"),
            *story,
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
