"""Directions learned from the outcomes, for features that declare none."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import starmap
from typing import Any

import numpy as np

from bcl.errors import InputError
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.casebase import Casebase


def direction_text(feature: Feature, outcomes: tuple[str, ...]) -> str:
    if feature.kind == "ordered":
        values = feature.values if feature.side else feature.values[::-1]
        return f"{' < '.join(values)}, towards {outcomes[1]}"
    return (
        f"{'present' if feature.kind == 'factor' else 'higher'} favours"
        f" {outcomes[feature.side or 0]}"
    )


@dataclass(frozen=True)
class Direction:
    """`correlation` is that of the directed feature with outcome 1; None if it is constant."""

    feature: Feature
    correlation: float | None
    weak: bool  # chance alone could well have pointed the other way
    source: str = "correlation"
    group: str | None = None  # that it was learned for

    def to_json(self, outcomes: tuple[str, ...]) -> dict[str, Any]:
        return {
            "feature": self.feature.name,
            "direction": direction_text(self.feature, outcomes),
            "correlation": self.correlation,
            "weak": self.weak,
            "constant": self.correlation is None,
            "source": self.source,
        } | ({"group": self.group} if self.group else {})


def sides_from_reasons(casebase: Casebase) -> dict[str, int]:
    """A factor in a reason favours the winner, and a value in a reason is a weaker one."""
    sides: dict[str, int] = {}
    for row, reason in casebase.reasons():
        x = int(casebase.outcomes[row])
        for name, value in reason.items():
            index = casebase.vocabulary.index(name)
            feature, own = casebase.vocabulary[index], casebase.ranks[row, index]
            if feature.kind == "factor" or feature.rank(value) != own:
                side = x if feature.rank(value) <= own else 1 - x
                if sides.setdefault(name, side) != side:
                    place = casebase.origin.place(int(casebase.positions[row]))
                    raise InputError(
                        f"{place}: {name!r} is a reason for both outcomes. Correct one."
                    )
    return sides


def _direction(casebase: Casebase, index: int, side: int | None) -> Direction:
    feature, count = casebase.vocabulary[index], len(casebase)
    # Counts by rank make the result independent of the order of the rows.
    both = np.bincount(
        2 * casebase.ranks[:, index].astype(int) + casebase.outcomes, minlength=2 * feature.size
    )
    ones, total = both[1::2], both[::2] + both[1::2]
    base = ones.sum() / max(1, count)
    value, values = np.arange(feature.size, dtype=float), None
    source = "correlation" if side is None or feature.kind == "category" else "reasons"
    if feature.kind == "numeric":
        value[1::2] = feature.values
    elif feature.kind == "category":
        rate = np.where(total > 0, ones / np.maximum(total, 1), base)
        order = np.argsort(rate, kind="stable")
        value[order] = np.arange(feature.size)
        values, side = [feature.values[at] for at in order if len(feature.values)], 1
    if np.count_nonzero(total) < 2:
        return Direction(feature.directed(1 if side is None else side, values), None, False, source)
    value -= (value * total).sum() / count
    spread = np.sqrt((value**2 * total).sum() * count * base * (1 - base))
    r = round(float((value * ones).sum() / spread), 12) if spread else 0.0
    side = int(r >= 0) if side is None else side
    weak = source == "correlation" and abs(r) * count**0.5 < 2
    return Direction(feature.directed(side, values), (r if side else -r) + 0.0, weak, source)


def learn_directions(
    casebase: Casebase, kinds: Container[str] = ("factor", "numeric", "ordered", "category")
) -> tuple[Vocabulary, list[Direction]]:
    """Sides by the sign of the correlation; a category is ordered by its outcome rates."""
    features = list(casebase.vocabulary)
    wanted = [i for i, f in enumerate(features) if f.side is None and f.kind in kinds]
    sides = sides_from_reasons(casebase) if wanted else {}
    learned = [_direction(casebase, index, sides.get(features[index].name)) for index in wanted]
    for index, direction in zip(wanted, learned):
        features[index] = direction.feature
    return casebase.vocabulary.with_features(features), learned


def directed_like(casebase: Casebase, known: Vocabulary) -> Vocabulary:
    """The casebase's vocabulary, with the directions that it lacks taken from another."""

    def directed(index: int, feature: Feature) -> Feature:
        if feature.side is not None or feature.name not in known:
            return feature
        other = known[known.index(feature.name)]
        if other.side is None:
            return feature
        if feature.kind != "category":
            return feature.directed(other.side)
        order = list(other.values)
        if not set(feature.values) <= set(order):  # a new value stands where learning would put it
            for at, value in enumerate(_direction(casebase, index, None).feature.values):
                if value not in order:
                    order.insert(at if other.side else len(order) - at, value)
        return feature.directed(other.side, order)

    return casebase.vocabulary.with_features(starmap(directed, enumerate(casebase.vocabulary)))
