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
    """Which outcome a `feature` favours, in words."""
    if feature.kind == "ordered":
        values = feature.values if feature.side else feature.values[::-1]
        return f"{' < '.join(values)}, towards {outcomes[-1]}"
    ends = outcomes if len(outcomes) == 2 else ("a lower outcome", "a higher outcome")
    return (
        f"{'present' if feature.kind == 'factor' else 'higher'} favours {ends[feature.side or 0]}"
    )


@dataclass(frozen=True)
class Direction:
    """`correlation` is that of the directed feature with the outcome; None if it is constant."""

    feature: Feature
    correlation: float | None
    weak: bool  # chance alone could well have pointed the other way
    source: str = "correlation"
    group: str | None = None  # that it was learned for

    @property
    def warning(self) -> str:
        """A category's r is high by construction, so it needs the stronger words."""
        ranked = (self.feature.learned_from or self.feature).kind == "category"
        return f", WEAK: {'no better than chance' if ranked else 'may be chance'}" * self.weak

    def to_json(self, outcomes: tuple[str, ...]) -> dict[str, Any]:
        """As JSON, in the words of these `outcomes`."""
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


def _beyond_chance(statistic: float, freedom: int) -> bool:
    """Is a chi-square as rare as two standard deviations? By Wilson and Hilferty's cube root."""
    spread = 2 / (9 * freedom)
    bar = 4 if freedom == 1 else freedom * (1 - spread + 1.69 * spread**0.5) ** 3
    return bool(statistic >= bar)


def _direction(casebase: Casebase, index: int, side: int | None) -> Direction:
    feature, ranks, grades = casebase.vocabulary[index], casebase.ranks[:, index], casebase.outcomes
    if casebase.blanks is not None:
        ranks, grades = ranks[~casebase.blanks[:, index]], grades[~casebase.blanks[:, index]]
    # Whole sums by rank make the result independent of the order of the rows.
    count, ranks = len(ranks), ranks.astype(int)
    total, sums = (np.bincount(ranks, w, feature.size) for w in (None, grades))
    base, values = sums.sum() / max(1, count), None
    value = np.arange(feature.size, dtype=np.int32)
    value = feature.numbers(value) if feature.kind == "numeric" else value.astype(float)
    kind = (feature.learned_from or feature).kind
    given = side is not None and kind != "category" and feature.learned_from is None
    source = "reasons" if given else "correlation"
    rate = sums / np.maximum(total, 1) if kind == "category" else sums
    if feature.kind == "category":
        order = np.argsort(np.where(total > 0, rate, base), kind="stable")
        value[order] = np.arange(feature.size)
        values, side = [feature.values[at] for at in order if len(feature.values)], 1
    if np.count_nonzero(total) < 2:
        return Direction(feature.directed(1 if side is None else side, values), None, False, source)
    value -= (value * total).sum() / count
    squares = np.square(grades, dtype=float).sum() if casebase.vocabulary.graded else sums.sum()
    variance = max(0.0, squares / count - base**2)
    spread = np.sqrt((value**2 * total).sum() * count * variance)
    r = round(float((value * sums).sum() / spread), 12) if spread else 0.0
    side = int(r >= 0) if side is None else side
    statistic, freedom = r * r * count, 1
    if kind == "category" and spread:  # its order was chosen to make r large
        statistic = (total * (rate - base) ** 2).sum() / variance
        freedom = int(np.count_nonzero(total)) - 1
    weak = not given and not _beyond_chance(statistic, freedom)
    return Direction(feature.directed(side, values), (r if side else -r) + 0.0, weak, source)


def unconfirmed(casebase: Casebase) -> list[Direction]:
    """The directions that it has, but that were learned and not declared."""
    features = () if casebase.solved else enumerate(casebase.vocabulary)
    return [_direction(casebase, index, f.side) for index, f in features if f.learned_from]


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
