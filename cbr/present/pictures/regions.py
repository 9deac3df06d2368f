"""The regions that precedents force, on two dimensions."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.options import either
from bcl.space.features import Feature
from bcl.space.vocabulary import SituationLike
from cbr.present.text.comparing import cells
from cbr.present.text.templates import render
from cbr.present.text.words import named, outcome_column
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.rounding import apart
from solvers.dominance import order
from solvers.dominance.bitsets import Array

SIDE = 440  # The side of the plot in pixels; a matter of taste.
_POINTS = 600  # About how many points are plotted for each outcome; a matter of taste.


@dataclass(frozen=True)
class Picture:
    """A plot of the regions that the precedents force."""

    svg: str

    def _repr_svg_(self) -> str:
        return self.svg


def _ticks(feature: Feature) -> list[tuple[float, str]]:
    """Return the position and the label of up to seven ticks on the axis of a `feature`."""
    ranks = (
        np.flatnonzero(feature.cells % 2) if feature.kind == "numeric" else np.arange(feature.size)
    )
    chosen = ranks[:: max(1, -(-len(ranks) // 7))]
    values: list[Any] = [feature.value(rank) for rank in chosen.tolist()]
    names = apart(values) if feature.kind == "numeric" else list(map(str, values))
    return [
        (
            SIDE * (rank + 0.5) / feature.size,
            {"True": "yes", "False": "no"}.get(name, name)[
                : None if feature.kind == "numeric" else 12
            ],
        )
        for rank, name in zip(chosen, names)
    ]


@checking_types
def regions(
    reasoner: Precedent,
    dimensions: Sequence[str],
    case: SituationLike | None = None,
    note: str = "",
) -> Picture:
    """Plot the regions that a `reasoner` forces, on two `dimensions`.

    Other features stay at the values of a `case`, or else at their medians. The points are the
    precedents that bind somewhere in this slice. Grades are split at the middle one; use
    `Precedent.split` for another. A `note` opens the caption.
    """
    if reasoner.vocabulary.graded:
        reasoner = reasoner.at_cut(len(reasoner.vocabulary.outcomes) // 2)
    anchors, vocabulary = reasoner.whole.anchors, reasoner.vocabulary
    axes = vocabulary.indices(dimensions)
    if len(set(axes)) != 2 or len(axes) != 2:
        example = either("dimensions=['Age', 'Priors']", "--dimensions Age,Priors")
        raise InputError(f"name two different features, as in {example}.")
    if case is None:
        ordered = np.sort(reasoner.casebase.ranks, axis=0)
        here = vocabulary.at(ordered[len(ordered) // 2] if len(ordered) else [0] * len(vocabulary))
    else:
        here = vocabulary.situation(case, axes)
    others = [index for index in range(len(vocabulary)) if index not in axes]
    levels = anchors.strength.levels(vocabulary.matrix([here.ranks]))
    scale = SIDE / vocabulary.sizes[axes]
    shapes: list[list[Array]] = []
    points: dict[tuple[bool, int, float, float, bool], str] = {}
    binding, sampled = 0, False
    for x in (0, 1):
        stored, asked = anchors.forcing(x, levels)
        inside = order.rows_above(stored[:, others], asked[:, others])
        rows = anchors.rows[x][inside]
        corners = rows[order.minimal(-stored[inside][:, axes])]
        low, high = (
            bound[:, axes] for bound in anchors.strength.boxes(anchors.filled(x, corners), x == 1)
        )
        shapes.append(np.c_[low * scale, (high + 1.0 - low) * scale].round(1).tolist())
        binding, sampled = binding + len(rows), sampled or len(rows) >= _POINTS
        ranks = anchors.filled(x)
        for row in [*rows[:: len(rows) // _POINTS + 1].tolist(), *corners.tolist()]:
            u, v = ((ranks[row, axes] + 0.5) * scale).round(1).tolist()
            points[row in corners, x, u, SIDE - v, bool(reasoner.conflict_counts[row])] = (
                reasoner.casebase[row].id
            )
    fixed = "; ".join(f"{named(vocabulary[i])} {cells([here], i)[0]}" for i in others)
    source = "their medians" if case is None else "the case's values"
    notes = [
        note,
        "A precedent forces its outcome wherever a case is at least as strong for it. A landmark"
        " goes furthest.",
        *([f"The other features are held at {source}: {fixed}."] if fixed else []),
        f"{binding:,} of {len(reasoner.casebase):,} precedents force something here"
        + ("; a sample of them is drawn" if sampled else "")
        + ". Some may overlap.",
    ]
    if reasoner.model == "reason" and reasoner.casebase.origin.reasons:
        notes.append("A precedent that gives a reason is drawn where that reason lies.")
    notes.append("Axes space the known values evenly.")
    return Picture(
        render(
            "regions.svg",
            side=SIDE,
            shapes=shapes,
            points=sorted(points.items()),
            outcomes=vocabulary.outcomes,
            column=outcome_column(reasoner.casebase),
            axes=[(named(vocabulary[index]), _ticks(vocabulary[index])) for index in axes],
            notes=[line for note in notes for line in textwrap.wrap(note, 105, max_lines=3)],
        )
    )
