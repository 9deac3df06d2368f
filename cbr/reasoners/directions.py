"""Directions learned from the outcomes, for features that declare none."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap

import numpy as np

from bcl.errors import InputError
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.casebase import Casebase
from cbr.fingerprints import fingerprints
from cbr.reasoners.held_equal import MAX_TERMS, HeldEqual
from solvers.dominance.bitsets import Array


def direction_text(feature: Feature, outcomes: tuple[str, ...]) -> str:
    """Say in words which of the `outcomes` a `feature` favours."""
    ends = outcomes if len(outcomes) == 2 else ("a lower outcome", "a higher outcome")
    if feature.kind == "ordered":
        values = feature.values if feature.side else feature.values[::-1]
        return f"{' < '.join(values)}, towards {ends[1]}"
    return (
        f"{'present' if feature.kind == 'factor' else 'higher'} favours {ends[feature.side or 0]}"
    )


@dataclass(frozen=True)
class Direction:
    """A `feature` with the direction that it learned.

    `correlation` is its plain correlation with the outcome, in that direction, or None if it is
    constant. The direction is `reversed` if the plain correlation would give another one.
    """

    feature: Feature
    correlation: float | None
    weak: bool  # chance alone could well have pointed the other way
    source: str = "correlation"
    group: str | None = None  # that it was learned for
    reversed: bool = False

    @property
    def warning(self) -> str:
        """What a reader should know of the evidence. A category's correlation is high by
        construction, so it needs the stronger words."""
        if self.reversed:
            return ", REVERSED once the other columns are held equal"
        if not self.weak:
            return ""
        ranked = self.feature.given_kind == "category"
        return f", WEAK: {'no better than chance' if ranked else 'may be chance'}"

    def to_json(self, outcomes: tuple[str, ...]) -> dict[str, object]:
        """Return the direction as JSON, using the labels of these `outcomes`."""
        return {
            "feature": self.feature.name,
            "direction": direction_text(self.feature, outcomes),
            "correlation": self.correlation,
            "weak": self.weak,
            "reversed": self.reversed,
            "constant": self.correlation is None,
            "source": self.source,
        } | ({"group": self.group} if self.group else {})


def sides_from_reasons(casebase: Casebase) -> dict[str, int]:
    """Return the side of each feature that the reasons in a `casebase` reveal. A factor in a reason
    favours the winner, and a value in a reason is weaker for the winner than the case's own."""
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
    """Return whether a chi-square `statistic` with these degrees of `freedom` is as rare as two
    standard deviations, by Wilson and Hilferty's cube-root approximation."""
    spread = 2 / (9 * freedom)
    bar = 4 if freedom == 1 else freedom * (1 - spread + 1.69 * spread**0.5) ** 3
    return bool(statistic >= bar)


class _Learner:
    """Learns the directions of one `casebase`, and shares the work that they have in common."""

    def __init__(self, casebase: Casebase) -> None:
        self.casebase = casebase
        self._alike: dict[tuple[int, int, int | None], Direction] = {}

    @cached_property
    def _regression(self) -> HeldEqual:
        return HeldEqual(self.casebase)

    @cached_property
    def _weighted(self) -> Array:
        """The centred outcomes, with weights that look random, to settle exact ties."""
        grades = self.casebase.outcomes
        weights = (fingerprints(self.casebase) >> np.uint64(44)) / 2**20
        weighted = (grades - grades.mean()) * weights
        found: Array = weighted - weighted.mean()
        return found

    def _effects(self, index: int) -> tuple[Array | None, Array]:
        """Return a feature's effects with the others held equal, and which are clear."""
        effects = self._regression.effects(index)
        return effects, np.zeros((2, 2), bool) if effects is None else self._regression.clear(index)

    def _ties(self, index: int) -> Array:
        """Return a number for each rank of a feature, by which the cases settle a tie."""
        casebase, size = self.casebase, self.casebase.vocabulary[index].size
        known = slice(None) if casebase.blanks is None else ~casebase.blanks[:, index]
        return np.bincount(casebase.ranks[known, index], self._weighted[known], size)

    def _order(self, index: int, rates: Array, effects: Array | None, clear: Array) -> Array:
        """Order a category's values by their outcome `rates`, or by their `effects` if a `clear`
        difference speaks against the rates. Names play no part."""
        keys = [rates.round(12)] if effects is None else [rates.round(12), effects]
        if effects is not None and (clear & (keys[0][:, None] < keys[0])).any():
            keys.reverse()
        if len(set(zip(*keys))) < len(rates):
            keys.append(self._ties(index).round(9))
        return np.lexsort(keys[::-1])

    def _side(self, index: int, r: float, value: Array, effects: Array | None, clear: bool) -> int:
        """Return the sign of a clear effect, and otherwise that of the correlation `r`."""
        effect = 0 if effects is None else effects[0]
        return int(
            ((effect if clear else r) or effect or (value @ self._ties(index)).round(9)) >= 0
        )

    def direction(self, index: int, side: int | None) -> Direction:
        """Learn the direction of the feature at `index`, or weigh the `side` that it has."""
        casebase, feature = self.casebase, self.casebase.vocabulary[index]
        if (
            feature.kind != "factor"
            or casebase.blanks is not None
            or len(casebase.vocabulary) <= MAX_TERMS
        ):
            return self._direction(index, side)
        # Without the regression two sums tell all about a factor, and sparse ones share them.
        grades = casebase.outcomes[casebase.ranks[:, index] > 0]
        key = len(grades), int(grades.sum()), side
        if key not in self._alike or not self._alike[key].correlation:
            self._alike[key] = self._direction(index, side)
        return replace(
            self._alike[key], feature=feature.directed(self._alike[key].feature.side or 0)
        )

    def _direction(self, index: int, side: int | None) -> Direction:
        casebase = self.casebase
        feature, ranks = casebase.vocabulary[index], casebase.ranks[:, index]
        grades = casebase.outcomes
        if casebase.blanks is not None:
            ranks, grades = ranks[~casebase.blanks[:, index]], grades[~casebase.blanks[:, index]]
        # Whole sums by rank make the result independent of the order of the rows.
        count, ranks = len(ranks), ranks.astype(int)
        total, sums = (np.bincount(ranks, w, feature.size) for w in (None, grades))
        kind, base = feature.given_kind, sums.sum() / max(1, count)
        given = side is not None and kind != "category" and feature.learned_from is None
        source, values = "reasons" if given else "correlation", None
        if np.count_nonzero(total) < 2:
            values = list(feature.values) if feature.kind == "category" else None
            constant = feature.directed(1 if side is None else side, values)
            return Direction(constant, None, False, source)
        value = np.arange(feature.size, dtype=np.int32)
        value = feature.numbers(value) if feature.kind == "numeric" else value.astype(float)
        rates = (
            np.where(total > 0, sums / np.maximum(total, 1), base) if kind == "category" else sums
        )
        effects, clear = (None, np.zeros((2, 2), bool)) if given else self._effects(index)
        if feature.kind == "category":
            order = self._order(index, rates, effects, clear)
            value[order] = np.arange(feature.size)
            values, side = [feature.values[at] for at in order], 1
        favour = value if kind == "category" else np.arange(2)
        value = value - (value * total).sum() / count
        squares = np.square(grades, dtype=float).sum() if casebase.vocabulary.graded else sums.sum()
        variance = max(0.0, squares / count - base**2)
        spread = np.sqrt((value**2 * total).sum() * count * variance)
        r = round(float((value * sums).sum() / spread), 12) if spread else 0.0
        if side is None:
            side = self._side(index, r, value, effects, bool(clear.any()))
        statistic, freedom = r * r * count, 1
        if kind == "category" and spread:  # its order was chosen to make r large
            statistic = (total * (rates - base) ** 2).sum() / variance
            freedom = int(np.count_nonzero(total)) - 1
        r, favour = (r, favour) if side else (-r, -favour)
        above, below = np.nonzero(clear)
        held = bool(len(above) and (favour[above] > favour[below]).all())
        against = (rates[above] < rates[below] - 1e-12).any() if kind == "category" else r < 0
        return Direction(
            feature.directed(side, values),
            r + 0.0,
            not given and not held and not _beyond_chance(statistic, freedom),
            source,
            reversed=held and bool(against),
        )


def unconfirmed(casebase: Casebase) -> list[Direction]:
    """Return the directions that a `casebase` has, but that were learned and not declared."""
    features, learner = (
        () if casebase.solved else enumerate(casebase.vocabulary),
        _Learner(casebase),
    )
    return [learner.direction(index, f.side) for index, f in features if f.learned_from]


def learn_directions(
    casebase: Casebase, kinds: Container[str] = ("factor", "numeric", "ordered", "category")
) -> tuple[Vocabulary, list[Direction]]:
    """Give a direction to each feature of these `kinds` that has none, and return the vocabulary
    with them. A direction is the feature's effect with the other features held equal where that
    is clear, and otherwise the sign of its plain correlation with the outcome."""
    features, learner = list(casebase.vocabulary), _Learner(casebase)
    wanted = [i for i, f in enumerate(features) if f.side is None and f.kind in kinds]
    sides = sides_from_reasons(casebase) if wanted else {}
    learned = [learner.direction(index, sides.get(features[index].name)) for index in wanted]
    for index, direction in zip(wanted, learned):
        features[index] = direction.feature
    return casebase.vocabulary.with_features(features), learned


def directed_like(casebase: Casebase, known: Vocabulary) -> Vocabulary:
    """Return the vocabulary of a `casebase`, with each direction that it lacks taken from the
    `known` vocabulary."""
    learner = _Learner(casebase)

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
            for at, value in enumerate(learner.direction(index, None).feature.values):
                if value not in order:
                    order.insert(at if other.side else len(order) - at, value)
        return feature.directed(other.side, order)

    return casebase.vocabulary.with_features(starmap(directed, enumerate(casebase.vocabulary)))
