"""Features and their ranks. Every feature is a column of ranks, from 0 to `size` - 1."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal
from unicodedata import normalize

import numpy as np

from bcl.errors import InputError, expect, listing, suggestion
from bcl.space.numbers import Array, as_printed, number

OPEN = -1  # the outcome "?"; the others are numbered from 0, lowest first

Kind = Literal["factor", "numeric", "ordered", "category"]
Value = bool | float | str
Ranks = tuple[int, ...]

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
    """

    name: str
    kind: Kind = "factor"
    side: int | None = None  # the outcome that higher ranks favour
    values: Sequence[Any] | Array = ()
    description: str = ""
    alias: str = ""
    single: bool = False  # its numbers had 32 bits, and may come back widened to 64
    learned_from: "Feature | None" = None  # as it was before the outcomes gave it a direction

    @cached_property
    def size(self) -> int:
        """The number of ranks."""
        if self.kind == "factor":
            return 2
        return 2 * len(self.values) + 1 if self.kind == "numeric" else max(1, len(self.values))

    @cached_property
    def width(self) -> int:
        """The number of bits in a rank."""
        return (self.size - 1).bit_length()

    @cached_property
    def _ranks(self) -> dict[str, int]:
        folded = {value.casefold(): rank for rank, value in enumerate(self.values)}
        return folded | {value: rank for rank, value in enumerate(self.values)}

    def number(self, value: object) -> float:
        """A value of this numeric dimension."""
        exact = number(value)
        return float(as_printed(np.array([exact]))[0]) if self.single and exact % 1 else exact

    def directed(self, side: int, order: Sequence[str] | None = None) -> "Feature":
        """With a learned side or, for a category, a learned `order` of its values."""
        learned = replace(self, side=side, learned_from=self.learned_from or self)
        return learned if order is None else replace(learned, kind="ordered", values=tuple(order))

    def unlearned(self) -> "Feature":
        """Without a direction that was learned."""
        before = self.learned_from
        if before is None:
            return self
        return replace(before, values=self.values) if self.kind == "numeric" else before

    def rank(self, value: object) -> int:
        """The rank of a `value`."""
        if self.kind == "numeric":
            exact = self.number(value)
            below = bisect_left(self.values, exact)
            return 2 * below + bool(below < len(self.values) and self.values[below] == exact)
        text = str(value).strip()
        if self.kind == "factor":
            if text.casefold() not in YES_NO:
                raise InputError(f"{self.name!r} is a factor, so give yes or no, not {text!r}.")
            return int(YES_NO[text.casefold()])
        rank = self._ranks.get(text, self._ranks.get(text.casefold()))
        if rank is None and (truth := YES_NO.get(text.casefold())) is not None:
            rank = next((r for v, r in self._ranks.items() if YES_NO.get(v) is truth), None)
        if rank is None:
            scale = f"Its scale is: {listing(self.values, 20)}."
            hint = scale if self.kind == "ordered" else suggestion(text, self.values)
            raise InputError(f"{text!r} is not a value of {self.name!r}. {hint}")
        return rank

    def value(self, rank: int) -> Value:
        """The value of a rank; for a gap, a plain number inside it."""
        if self.kind == "factor":
            return bool(rank)
        if self.kind != "numeric":
            return str(self.values[rank])
        if rank % 2:
            return number(self.values[rank // 2])
        low = self.values[rank // 2 - 1] if rank else -math.inf
        high = self.values[rank // 2] if rank < self.size - 1 else math.inf
        if not rank:
            return math.ceil(high) - 1 if len(self.values) else 0
        if math.floor(low) + 1 < high:
            return math.floor(float(low)) + 1
        middle = float(low + high) / 2
        return next((x for x in (round(middle, d) for d in range(17)) if low < x < high), middle)

    def with_values(self, values: Iterable[float] | Array) -> "Feature":
        """This numeric dimension with more known values."""
        more = values if isinstance(values, np.ndarray) else np.fromiter(values, float)
        ready = not len(self.values) and more.dtype == float and (more[:-1] < more[1:]).all()
        merged = more if ready else np.union1d(np.asarray(self.values, float), more)
        return self if len(merged) == len(self.values) else replace(self, values=merged)

    def ranks_of(self, other: "Feature") -> Array:
        """For each rank of `other`, a namesake that knows at least our values, our rank."""
        if self.kind != "numeric":
            return np.array([self.rank(other.value(rank)) for rank in range(other.size)])
        ours, theirs = np.asarray(self.values, float), np.asarray(other.values, float)
        ranks = np.zeros(other.size, int)
        ranks[2::2] = 2 * np.searchsorted(ours, theirs, "right")
        ranks[1::2] = np.searchsorted(ours, theirs, "left") + ranks[2::2] // 2
        return ranks


@dataclass(frozen=True)
class Situation:
    """One of the `ranks` of each feature of a `vocabulary`. `exact` keeps true values that fall
    in a dimension's gap."""

    vocabulary: "Vocabulary" = field(compare=False)
    ranks: tuple[int, ...]
    exact: Mapping[int, float] = field(default_factory=dict, compare=False)

    def value(self, index: int) -> Value:
        """The value of the feature at `index`."""
        if index in self.exact:
            return self.exact[index]
        return self.vocabulary[index].value(self.ranks[index])

    @property
    def facts(self) -> list[str]:
        """The factors present."""
        pairs = zip(self.vocabulary, self.ranks)
        return [feature.name for feature, rank in pairs if rank and feature.kind == "factor"]

    @property
    def values(self) -> dict[str, Value]:
        """The other features' values."""
        return {self.vocabulary[i].name: self.value(i) for i in self.vocabulary.valued}

    def changed(self, ranks: Sequence[int]) -> "Situation":
        """Other ranks, with our true values where the rank stays."""
        kept = {i: value for i, value in self.exact.items() if ranks[i] == self.ranks[i]}
        return Situation(self.vocabulary, tuple(ranks), kept)

    def to_json(self) -> dict[str, Any]:
        """As the command prints it."""
        return {"facts": self.facts, "values": self.values}

    def __repr__(self) -> str:
        values = (f"{name}={value}" for name, value in self.values.items())
        return "{" + ", ".join([*self.facts, *values]) + "}"


def _whole(name: str) -> str:
    """1.0 and 1 are one name."""
    return name.removesuffix(".0")


def column_name(name: object) -> str:
    """A frame's name for a column, which may have several levels."""
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def as_values(row: Any) -> Any:
    """A row of a data frame as a mapping. Anything else is given back."""
    if hasattr(row, "collect"):
        row = row.collect()
    if hasattr(row, "columns"):
        if len(row) != 1:
            raise InputError(f"a case is one row, and this frame has {len(row)}. See predict_all.")
        return {column_name(name): next(iter(row[name])) for name in row.columns}
    if hasattr(row, "iloc") and not (row.index.dtype.kind in "iu" and row.dtype.kind == "O"):
        return {column_name(name): value for name, value in zip(row.index, row)}
    return row


SituationLike = Situation | Mapping[str, Any] | Iterable[str]


class Vocabulary:
    """The `features` that situations are made of, and the scale of `outcomes`, lowest first."""

    def __init__(
        self, features: Iterable[Feature | str], outcomes: Sequence[str] = ("0", "1")
    ) -> None:
        self.features = tuple(Feature(f) if isinstance(f, str) else f for f in features)
        self.outcomes = tuple(outcomes)
        self.names = [feature.name for feature in self.features]
        self._index = {f.alias: index for index, f in enumerate(self.features) if f.alias}
        self._index |= {name: index for index, name in enumerate(self.names)}
        if len(set(self.names)) < len(self.names):
            twice = next(name for i, name in enumerate(self.names) if self._index[name] != i)
            raise InputError(f"two features are named {twice!r}. Rename or remove one.")
        self.valued = [index for index, f in enumerate(self.features) if f.kind != "factor"]
        self.factors = {n: i for n, i in self._index.items() if self[i].kind == "factor"}
        self.sizes = np.array([feature.size for feature in self.features], int)
        largest = int(self.sizes.max(initial=2))
        self.dtype = np.int8 if largest < 2**7 else np.int16 if largest < 2**15 else np.int32

    @classmethod
    def of_sides(cls, pro: Iterable[str], con: Iterable[str] = ()) -> "Vocabulary":
        """Factors that favour 1, and factors that favour 0."""
        return cls([*(Feature(p, side=1) for p in pro), *(Feature(c, side=0) for c in con)])

    def __repr__(self) -> str:
        return f"<Vocabulary: {listing(self.names, 20)}; outcomes {' / '.join(self.outcomes)}>"

    def __len__(self) -> int:
        return len(self.features)

    def __iter__(self) -> Iterator[Feature]:
        return iter(self.features)

    def __getitem__(self, index: int) -> Feature:
        return self.features[index]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._index

    def index(self, name: str) -> int:
        """The place of the feature with this `name`."""
        if not isinstance(name, str) or name not in self._index:
            raise InputError(f"{name!r} is not a feature. {suggestion(str(name), self._index)}")
        return self._index[name]

    def indices(self, names: Iterable[str]) -> list[int]:
        """The places of the features with these `names`."""
        expect(names, Iterable, "Give the features' names.")
        return [self.index(name) for name in ([names] if isinstance(names, str) else names)]

    @cached_property
    def _spellings(self) -> tuple[dict[str, int], ...]:
        """The outcomes as they are named, as they may be typed, and as the logic numbers them."""
        loose = {_whole(name.casefold()): x for x, name in enumerate(self.outcomes)}
        numbers = {str(x): x for x in range(len(self.outcomes))}
        # Where an outcome is named by a number out of its place, the logic's numbers would mislead.
        if any(loose.get(name, x) != x for name, x in numbers.items()):
            numbers = {}
        return {name: x for x, name in enumerate(self.outcomes)}, loose, numbers | {"?": OPEN}

    def outcome(self, label: object) -> int:
        """The number of the outcome with this `label`, or of the logic's; OPEN for "?" or None."""
        text = "?" if label is None else str(label).strip()
        for names, wanted in zip(self._spellings, (text, _whole(text.casefold()), text)):
            if wanted in names:
                return names[wanted]
        raise InputError(f"{text!r} is not an outcome. {suggestion(text, self.outcomes)}")

    def label(self, outcome: int) -> str | None:
        """The name of the `outcome` with this number; None for OPEN."""
        return None if outcome == OPEN else self.outcomes[outcome]

    def situation(self, given: SituationLike, unknown: Iterable[int] = ()) -> Situation:
        """From the factors present, or from a mapping of features to values.

        The mapping may be nested as in JSON output. Features in `unknown` need no value.
        """
        if isinstance(given, Situation):
            if given.vocabulary is self:
                return given
            given = dict.fromkeys(given.facts, True) | given.values
        elif not isinstance(given, dict | set | frozenset | list | tuple):
            given = as_values(given)
            if isinstance(given, np.ndarray) and given.dtype.kind in "iufb":
                if given.size != len(self):
                    raise InputError(f"a row needs a value for each of {len(self)} features.")
                given = dict(zip(self.names, given.reshape(-1)))
            expect(given, Iterable, "A case is the factors present, or a mapping to values.")
        ranks = [0] * len(self.features)
        exact: dict[int, float] = {}
        named = set(unknown)
        if isinstance(given, Mapping):
            facts, values = given.get("facts", ()), given.get("values", {})
            if given.keys() <= {"facts", "values"} and not any(key in self for key in given):
                given = dict.fromkeys(facts, True) | dict(values)
            for name, value in given.items():
                index = self.index(name)
                named.add(index)
                ranks[index] = self[index].rank(value)
                if self[index].kind == "numeric" and not ranks[index] % 2:
                    exact[index] = self[index].number(value)
        else:
            for name in [given] if isinstance(given, str) else given:
                ranks[self.factor(name)] = 1
        for index in self.valued:
            if index not in named:
                name = self.names[index]
                raise InputError(f"the case gives no value for {name!r}. Add {name}=VALUE.")
        return Situation(self, tuple(ranks), exact)

    def factor(self, name: str) -> int:
        """The place of the factor with this `name`."""
        index = self.factors.get(name) if isinstance(name, str) else None
        if index is None:
            if (written := normalize("NFC", str(name).strip())) in self.factors:
                return self.factors[written]
            if name in self:
                raise InputError(f"{name!r} is not a factor. Give it a value: {name}=VALUE.")
            hint = suggestion(str(name), self.factors)
            raise InputError(f"{name!r} is not a declared factor. {hint}")
        return index

    def at(self, ranks: Iterable[int] | Array) -> Situation:
        """The situation with these `ranks`."""
        return Situation(self, tuple(ranks.tolist() if isinstance(ranks, np.ndarray) else ranks))

    def matrix(self, rows: Sequence[Sequence[int]]) -> Array:
        """`rows` of ranks as an array."""
        return np.array(rows, self.dtype).reshape(len(rows), len(self))

    def with_features(self, features: Iterable[Feature]) -> "Vocabulary":
        """With other `features`."""
        changed = tuple(features)
        return self if changed == self.features else Vocabulary(changed, self.outcomes)

    def unlearned(self) -> "Vocabulary":
        """Without the directions that were learned."""
        return self.with_features(feature.unlearned() for feature in self)

    def with_values(self, values: Mapping[str, Iterable[float]]) -> "Vocabulary":
        """With more known values on numeric dimensions."""
        return self.with_features(
            f.with_values(values[f.name]) if f.kind == "numeric" and f.name in values else f
            for f in self
        )

    def count(self) -> int:
        """The number of situations: the cells of the grid of ranks."""
        return math.prod(self.sizes.tolist())

    @property
    def noun(self) -> str:
        """What `count` counts."""
        gaps = any(feature.kind == "numeric" for feature in self)
        return "cells of the grid of known values and gaps" if gaps else "situations"
