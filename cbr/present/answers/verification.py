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
    from cbr.verification.synthesis import Agreement
    from cbr.verification.verdict import Verification

_SCOPE = {
    " coherent ": "Coherent means that no two cases have the same features and opposite outcomes.",
    " consistent ": "Consistent means that no two cases conflict.",
    "∅": "A case on ∅ has no features.",
}


def _terms(scope: str) -> list[Block]:
    """Say what the terms in a `scope` mean."""
    terms = [meaning for term, meaning in _SCOPE.items() if term in scope]
    return [" ".join(terms)] if terms else []


def _bounded(result: Verification) -> str:
    """Return the bounds of a search of all casebases, without which a headline would claim too
    much."""
    if (space := result.space) is None:
        return ""
    most = "" if space.max_cases is None else f" with at most {count(space.max_cases, 'case')}"
    over = f"over {count(space.features - space.dimensions, 'yes-or-no feature')}"
    over += f" and {count(space.dimensions, 'dimension')}" if space.dimensions else ""
    over = "in this hierarchy" if space.links else over
    return f", on casebases {over}{most}"


def _size(result: Verification) -> str:
    """Say how large the casebase of a counterexample is, and whether a smaller one may exist."""
    casebase = result.counterexamples[0].reasoner.casebase
    size = f"{count(len(casebase), 'case')} and {count(len(casebase.vocabulary), 'feature')}"
    if result.stopped:
        return f"It has {size}. It is not proved the smallest: {result.stopped}."
    return f"It has {size}. None is smaller in {result.scope}."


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
        "stopped": result.stopped or None,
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
    trivial = "its premise is never met there" if result.vacuous else trivial
    data = verification_data(result, property, trivial)
    says = [f"It says: {property.statement}"] if property.statement else []
    if result.holds is None:
        lines: list[Block] = [
            f"Unknown for {model}: {result.stopped}, with no counterexample found and no proof."
        ]
    elif result.holds:
        scope, meaning = plainly(result.scope)
        lines = [
            f"{name} holds{' vacuously' * result.vacuous} for {model}{_bounded(result)}.",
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
        lines += ["", _size(result)]
    elif found and result.complete:
        lines += ["", "There is no other minimal counterexample."]
    elif found and result.stopped:
        lines += ["", f"There may be more: {result.stopped}."]
    scoped = result.holds or (found and found[0].synthesised and not result.stopped)
    return Reply(data, [*lines, *_terms(result.scope if scoped else "")], status_of(result.holds))


def _extension(result: Verification) -> str:
    """Say whether the first reasoner of a `result` decides all that its second does."""
    first, second = result.reasoners
    claim = f"{first} decides all that {second} does, in the same way"
    if result.holds is None:
        return f"It is unknown whether {claim}: {result.stopped}."
    if result.holds:
        return f"Proved by {result.method}{_bounded(result)}: {claim}."
    return f"It is false that {claim}."


def agreement(found: Agreement, stories: Sequence[Sequence[Block]]) -> Reply:
    """Say how two reasoners were `found` to compare on all casebases, with the `stories` of where
    they differ."""
    result, both = found.equivalent, " and ".join(found.equivalent.reasoners)
    data = {
        "equivalent": result.holds,
        "first_extends": found.first_extends.holds,
        "second_extends": found.second_extends.holds,
        "counterexample": result.counterexample and result.counterexample.to_json(),
        "scope": result.scope,
        "method": result.method,
        "stopped": result.stopped
        or found.first_extends.stopped
        or found.second_extends.stopped
        or None,
    }
    lines: list[Block]
    if result.holds is None:
        lines = [f"Unknown for {both}: {result.stopped}, with no difference found and no proof."]
    elif result.holds:
        lines = [
            f"Equivalent{_bounded(result)}: {both} give the same answers.",
            f"Proved by {result.method} for {result.scope}.",
            *_terms(result.scope),
        ]
    else:
        extensions = list(map(_extension, (found.first_extends, found.second_extends)))
        if found.first_extends.holds is found.second_extends.holds is False:
            extensions = ["Neither decides all that the other does, in the same way."]
        lines = [
            f"Not equivalent: {both} can differ.",
            *extensions,
            f"The search {'was to cover' if result.stopped else 'covered'} {result.scope}.",
            *_terms(result.scope),
            "",
            Heading("A casebase on which they differ, replayed on both"),
            *stories[0],
            "",
            _size(result).replace(f" in {result.scope}", ""),
        ]
    return Reply(data, lines, status_of(result.holds))
