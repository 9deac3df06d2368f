"""A scorecard's suggestions for the cases that precedent does not settle, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cbr.casebase import Casebase
from cbr.present.text import points
from cbr.present.text.blocks import Block, Items, Weight, hint
from cbr.present.text.details import detail

if TYPE_CHECKING:
    from cbr.audits.suggestions import Suggestions
    from cbr.reasoners.scorecard.reasoner import Scored


def as_json(casebase: Casebase, scored: Scored | None) -> dict[str, object]:
    """Return the JSON keys for one suggestion, or for the lack of one."""
    data: dict[str, object] = {"suggested": scored and scored.outcome}
    if casebase.has_amounts:
        data |= {"low": scored and scored.low, "high": scored and scored.high}
    return data


def figures(found: Suggestions) -> dict[str, object]:
    """Return the JSON keys on how far some suggestions can be trusted, if any was sought."""
    if found.held_out is None:
        return {}
    return {"held_out": found.held_out.to_json(), "why_no_suggestion": found.why_none}


def line(casebase: Casebase, scored: Scored) -> str:
    """Word the suggestion for one case."""
    return f"Not forced, only suggested by a scorecard: {points.estimate(casebase, scored)}."


def trust(casebase: Casebase, found: Suggestions) -> list[Block]:
    """Say how far the suggestions that were `found` can be trusted, or why there are none."""
    if found.held_out is None:
        return []
    if found.why_none:
        return [f"Nothing is suggested: {found.why_none}."]
    if not any(found.suggested):
        return ["Nothing is suggested where a group has no past case."]
    source = "A suggestion binds nobody. It comes from a card that adds up points for the facts"
    source += hint("; --model scorecard shows them") + "."
    return [
        *detail(Weight.EXTRA, [source]),
        points.record(casebase, found.held_out),
        *points.protected(found.protected),
    ]


def single(casebase: Casebase, found: Suggestions) -> list[Block]:
    """Word what was `found` for one case, set apart from what precedent forces."""
    (scored,), trusted = found.suggested, trust(casebase, found)
    if scored is None:
        return ["", *trusted] if trusted else []
    return ["", line(casebase, scored), Items(trusted)]
