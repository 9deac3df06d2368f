"""Features and their ranks. Every feature is a column of ranks, from 0 to `size` - 1."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeVar, cast

import numpy as np

from bcl.errors import InputError, listing, suggestion
from bcl.space.numbers import Array, as_printed, number

Kind = Literal["factor", "numeric", "ordered", "category"]
Places = TypeVar("Places", int, Array)
Value = bool | float | str

YES_NO = {"y": True, "yes": True, "true": True, "t": True, "1": True, "1.0": True}
YES_NO |= {"n": False, "no": False, "false": False, "f": False, "0": False, "0.0": False}


@dataclass(frozen=True, eq=False)
class Feature:
    """A factor (ranks: absent, present), a dimension or a category.

    Its `kind` is "factor", "numeric", "ordered" or "category", and higher ranks favour the
    outcome `side`. A numeric one with k known `values` has 2k + 1 ranks: the values at the odd
    ranks, and the gaps around them. The others have a rank a value. `name` or `alias` refers to
    it, and `description` words it. If `single`, its numbers had 32 bits. `learned_from` is the
    feature before it learned its side.

    `integer`, `minimum` and `maximum` declare a number's domain, and a rank outside it is left
    out. Advice keeps to what was `seen` (the least, the greatest, and whether all were whole),
    and never changes a `protected` feature. If the minimum is only the least number that a trained
    model takes, `declared_minimum` is the user's own, or minus infinity if there is none.
    """

    name: str
    kind: Kind = "factor"
    side: int | None = None  # the outcome that higher ranks favour
    values: Sequence[Any] | Array = ()
    description: str = ""
    alias: str = ""
    single: bool = False  # its numbers had 32 bits, and may come back widened to 64
    learned_from: "Feature | None" = None  # as it was before the outcomes gave it a direction
    integer: bool = False
    minimum: float | None = None  # each is among the known values
    maximum: float | None = None
    seen: tuple[float, float, bool] | None = None
    protected: bool = False
    declared_minimum: float | None = None

    @cached_property
    def domain(self) -> dict[str, float]:
        """What is declared of a number's domain, under the keys that a schema uses."""
        declared = {"integer": self.integer or None, "min": self.minimum, "max": self.maximum}
        return {key: value for key, value in declared.items() if value is not None}

    def _inside(self, low: float | None, high: float | None, whole: bool) -> Array:
        """Flag the known values and gaps that hold a number from `low` to `high`, and a `whole` one
        if asked. Both ends must be known values."""
        values = np.asarray(self.values, float)
        flags = np.ones(2 * len(values) + 1, bool)
        if whole:
            flags[1::2], flags[2:-1:2] = values % 1 == 0, np.floor(values[:-1]) + 1 < values[1:]
        if low is not None:
            flags[: 2 * np.searchsorted(values, low) + 1] = False
        if high is not None:
            flags[2 * np.searchsorted(values, high, "right") :] = False
        return flags

    @cached_property
    def cells(self) -> Array:
        """The place of each rank among the known values (odd places) and gaps (even ones)."""
        return np.flatnonzero(self._inside(self.minimum, self.maximum, self.integer))

    def cell(self, rank: int) -> int:
        """Return the place of one `rank` among the known values and gaps."""
        return int(self.cells[rank]) if self.domain else rank

    def ranks_at(self, cells: Places) -> Places:
        """Return the first rank at or after each of these `cells`."""
        return cast(Places, np.searchsorted(self.cells, cells)) if self.domain else cells

    def advisable(self) -> Array:
        """Flag the ranks that advice may name."""
        if self.protected or self.seen is None:
            return np.full(self.size, not self.protected)
        minimum = None if self.declared_minimum == -math.inf else self.minimum
        low, high = (s if d is None else d for s, d in zip(self.seen, (minimum, self.maximum)))
        flags: Array = self._inside(low, high, self.seen[2])[self.cells]
        return flags

    def unbounded(self, upward: bool) -> bool:
        """Return whether the feature has no greatest value or, if not `upward`, no least one."""
        return self.kind == "numeric" and (self.maximum if upward else self.minimum) is None

    @cached_property
    def size(self) -> int:
        """The number of ranks."""
        if self.kind != "numeric":
            return 2 if self.kind == "factor" else max(1, len(self.values))
        return len(self.cells) if self.domain else 2 * len(self.values) + 1

    @cached_property
    def width(self) -> int:
        """The number of bits in a rank."""
        return (self.size - 1).bit_length()

    @cached_property
    def _ranks(self) -> dict[str, int]:
        folded = {value.casefold(): rank for rank, value in enumerate(self.values)}
        return folded | {value: rank for rank, value in enumerate(self.values)}

    def number(self, value: object) -> float:
        """Return a `value` as a number of this dimension, at the precision of its source."""
        exact = number(value)
        return float(as_printed(np.array([exact]))[0]) if self.single and exact % 1 else exact

    def directed(self, side: int, order: Sequence[str] | None = None) -> "Feature":
        """Return this feature with a learned `side` and, for a category, a learned `order` of its
        values."""
        learned = replace(self, side=side, learned_from=self.learned_from or self)
        return learned if order is None else replace(learned, kind="ordered", values=tuple(order))

    @property
    def given_kind(self) -> str:
        """Its `kind` before any direction was learned, which turns a category into a scale."""
        return (self.learned_from or self).kind

    def unlearned(self) -> "Feature":
        """Return this feature without any direction that was learned."""
        before = self.learned_from
        if before is None:
            return self
        return before if before.kind == "category" else replace(self, side=None, learned_from=None)

    def cell_of(self, exact: float) -> int:
        """Return the place of an `exact` number among the known values and gaps."""
        below = bisect_left(self.values, exact)
        return 2 * below + bool(below < len(self.values) and self.values[below] == exact)

    def outside(self, numbers: float | Array) -> Array:
        """Flag those of the `numbers` that the declared domain excludes."""
        low = -math.inf if self.minimum is None else self.minimum
        high = math.inf if self.maximum is None else self.maximum
        return np.asarray((numbers < low) | (numbers > high) | self.integer & (numbers % 1 != 0))

    def nearest(self, value: object, upward: bool) -> int:
        """Return the first rank at or above a `value` or, if not `upward`, the last at or below it.
        If there is none, the result is one past that end."""
        if self.kind != "numeric":
            return self.rank(value)
        cell = self.cell_of(self.number(value))
        return int(self.ranks_at(cell) if upward else self.ranks_at(cell + 1) - 1)

    def rank(self, value: object) -> int:
        """Return the rank of a `value`, or refuse a value that the feature cannot have."""
        if self.kind == "numeric":
            exact = self.number(value)
            if not self.domain:
                return self.cell_of(exact)
            if self.declared_minimum is not None and exact < (self.minimum or 0):
                raise InputError(
                    f"{self.name!r} cannot be {exact}, for the model's steps are read only from"
                    f" {self.minimum:g} upwards."
                )
            if self.outside(exact):
                declared = listing(f"{key}: {v}".lower() for key, v in self.domain.items())
                raise InputError(
                    f"{self.name!r} cannot be {exact}, for it is declared with {declared}."
                    " Correct one of them."
                )
            return int(self.ranks_at(self.cell_of(exact)))
        text = str(value).strip()
        if self.kind == "factor":
            if text.casefold() not in YES_NO:
                raise InputError(f"{self.name!r} is a factor, so give yes or no, not {text!r}.")
            return int(YES_NO[text.casefold()])
        rank = self._ranks.get(text, self._ranks.get(text.casefold()))
        if rank is None and (code := text.removesuffix(".0")).isdecimal():  # 7.0 and 07 are code 7
            rank = self._ranks.get(code, self._ranks.get(code.lstrip("0") or "0"))
        if rank is None and (truth := YES_NO.get(text.casefold())) is not None:
            rank = next((r for v, r in self._ranks.items() if YES_NO.get(v) is truth), None)
        if rank is None:
            scale = f"Its scale is: {listing(self.values, 20)}."
            hint = scale if self.kind == "ordered" else suggestion(text, self.values)
            raise InputError(f"{text!r} is not a value of {self.name!r}. {hint}")
        return rank

    def value(self, rank: int) -> Value:
        """Return the value of a `rank`. For a gap, that is a plain number inside it."""
        if self.kind == "factor":
            return bool(rank)
        if self.kind != "numeric":
            return str(self.values[rank])
        at, known = divmod(self.cell(rank), 2)
        if known:
            return number(self.values[at])
        low = self.values[at - 1] if at else -math.inf
        high = self.values[at] if at < len(self.values) else math.inf
        if not at:
            return math.ceil(high) - 1 if len(self.values) else 0
        if math.floor(low) + 1 < high:
            return math.floor(float(low)) + 1
        middle = float(low + high) / 2
        return next((x for x in (round(middle, d) for d in range(17)) if low < x < high), middle)

    def with_values(self, values: Iterable[float] | Array) -> "Feature":
        """Return this numeric dimension with these `values` among its known ones."""
        more = values if isinstance(values, np.ndarray) else np.fromiter(values, float)
        ready = not len(self.values) and more.dtype == float and (more[:-1] < more[1:]).all()
        merged = more if ready else np.union1d(np.asarray(self.values, float), more)
        return self if len(merged) == len(self.values) else replace(self, values=merged)

    def with_floor(self, floor: float) -> "Feature":
        """Return this numeric dimension without the numbers below a `floor`, which a trained model
        does not take."""
        minimum = -math.inf if self.minimum is None else self.minimum
        if (floor := float(math.ceil(floor)) if self.integer else floor) <= minimum:
            return self
        declared = minimum if self.declared_minimum is None else self.declared_minimum
        # Features that share their array of values are taken to share their ranks, so this is new.
        values = np.union1d(np.asarray(self.values, float), floor)
        return replace(self, values=values, minimum=floor, declared_minimum=declared)

    def ranks_of(self, other: "Feature") -> Array:
        """Return our rank for each rank of `other`, which is the same feature with at least our
        known values."""
        if self.kind != "numeric":
            return np.array([self.rank(other.value(rank)) for rank in range(other.size)])
        ours, theirs = np.asarray(self.values, float), np.asarray(other.values, float)
        cells = np.zeros(2 * len(theirs) + 1, int)
        cells[2::2] = 2 * np.searchsorted(ours, theirs, "right")
        cells[1::2] = np.searchsorted(ours, theirs, "left") + cells[2::2] // 2
        ranks: Array = self.ranks_at(cells[other.cells] if other.domain else cells)
        return ranks

    def numbers(self, ranks: Array) -> Array:
        """Return the value of each of these `ranks`. A gap gives a known value next to it."""
        known = np.asarray(self.values if len(self.values) else [0], float)
        found: Array = known.take((self.cells[ranks] if self.domain else ranks) >> 1, mode="clip")
        return found
