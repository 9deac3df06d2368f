"""Vocabularies, and the situations made of them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypedDict, cast
from unicodedata import normalize

import numpy as np

from bcl.errors import InputError, expect, listing, suggestion
from bcl.options import either
from bcl.space.features import Feature as Feature
from bcl.space.features import Value as Value
from bcl.space.numbers import Array

OPEN = -1  # the outcome "?"; the others are numbered from 0, lowest first

Ranks = tuple[int, ...]
GRID = "cells of the grid of known values and gaps"  # what is counted where there are numbers


class SituationJson(TypedDict):
    """A situation as it is written in JSON."""

    facts: list[str]
    values: dict[str, Value]


@dataclass(frozen=True)
class Situation:
    """A situation gives each feature of a `vocabulary` one of its `ranks`. `exact` keeps true
    values that fall in a dimension's gap. The ranks of the `blank` features mean nothing."""

    vocabulary: "Vocabulary" = field(compare=False)
    ranks: tuple[int, ...]
    exact: Mapping[int, float] = field(default_factory=dict, compare=False)
    blank: tuple[int, ...] = ()

    def value(self, index: int) -> Value:
        """Return the value of the feature at `index`, or "?" if it is blank."""
        if index in self.blank:
            return "?"
        if index in self.exact:
            return self.exact[index]
        return self.vocabulary[index].value(self.ranks[index])

    @property
    def facts(self) -> list[str]:
        """Return the names of the factors that are present."""
        pairs = zip(self.vocabulary, self.ranks)
        return [feature.name for feature, rank in pairs if rank and feature.kind == "factor"]

    @property
    def values(self) -> dict[str, Value]:
        """Return the value of each dimension and category that is not blank."""
        names, valued = self.vocabulary.names, self.vocabulary.valued
        return {names[i]: self.value(i) for i in valued if i not in self.blank}

    @property
    def unknown(self) -> list[str]:
        """Return the names of the features that are blank."""
        return [self.vocabulary.names[index] for index in self.blank]

    def changed(self, ranks: Sequence[int]) -> "Situation":
        """Return the situation at other `ranks`. A feature whose rank stays keeps its true
        value."""
        kept = {i: value for i, value in self.exact.items() if ranks[i] == self.ranks[i]}
        return Situation(self.vocabulary, tuple(ranks), kept)

    def to_json(self) -> dict[str, object]:
        """Return the situation as the command prints it in JSON."""
        blank = {"unknown": self.unknown} if self.blank else {}
        return {"facts": self.facts, "values": self.values, **blank}

    def __repr__(self) -> str:
        values = (f"{name}={value}" for name, value in self.values.items())
        return "{" + ", ".join([*self.facts, *values, *(f"{n}=?" for n in self.unknown)]) + "}"


def _whole(name: str) -> str:
    """Return a `name` without a final .0, since 1.0 and 1 are one name."""
    return name.removesuffix(".0")


def column_name(name: object) -> str:
    """Return a frame's `name` for a column as text. Several levels are joined by spaces."""
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def as_values(row: Any) -> Any:
    """Return a `row` of a data frame as a mapping, and anything else as it is."""
    if hasattr(row, "collect"):
        row = row.collect()
    if hasattr(row, "columns"):
        if len(row) != 1:
            raise InputError(f"a case is one row, and this frame has {len(row)}. See predict_all.")
        return {column_name(name): next(iter(row[name])) for name in row.columns}
    if hasattr(row, "iloc") and not (row.index.dtype.kind in "iu" and row.dtype.kind == "O"):
        return {column_name(name): value for name, value in zip(row.index, row)}
    return row


SituationLike = Situation | Mapping[str, object] | Iterable[str]


class Vocabulary:
    """The `features` that situations are made of, and the scale of `outcomes`, lowest first. A
    case may also give the names that were set `aside`, which count for nothing."""

    def __init__(
        self,
        features: Iterable[Feature | str],
        outcomes: Sequence[str] = ("0", "1"),
        aside: Iterable[str] = (),
    ) -> None:
        self.aside = frozenset(aside)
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
        """Return a vocabulary of factors, in which `pro` favour outcome 1 and `con` outcome 0."""
        return cls([*(Feature(p, side=1) for p in pro), *(Feature(c, side=0) for c in con)])

    def __repr__(self) -> str:
        return f"<Vocabulary: {listing(self.names, 20)}; outcomes {self.scale}>"

    @property
    def scale(self) -> str:
        """Return the outcomes as one short line of text."""
        labels = self.outcomes
        return " / ".join(labels if len(labels) <= 12 else [*labels[:3], "…", labels[-1]])

    @property
    def graded(self) -> bool:
        """Tell whether there are more than two outcomes."""
        return len(self.outcomes) > 2

    def __len__(self) -> int:
        return len(self.features)

    def __iter__(self) -> Iterator[Feature]:
        return iter(self.features)

    def __getitem__(self, index: int) -> Feature:
        return self.features[index]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._index

    def index(self, name: str) -> int:
        """Return the place of the feature with this `name`."""
        if not isinstance(name, str) or name not in self._index:
            raise InputError(f"{name!r} is not a feature. {suggestion(str(name), self._index)}")
        return self._index[name]

    def indices(self, names: Iterable[str]) -> list[int]:
        """Return the places of the features with these `names`."""
        expect(names, Iterable, "Give the features' names.")
        return [self.index(name) for name in ([names] if isinstance(names, str) else names)]

    @cached_property
    def _spellings(self) -> tuple[dict[str, int], ...]:
        """Return the outcomes by exact name, by the name as typed, and by the logic's number."""
        loose = {_whole(name.casefold()): x for x, name in enumerate(self.outcomes)}
        numbers = {str(x): x for x in range(len(self.outcomes))}
        # Where an outcome is named by a number out of its place, the logic's numbers would mislead.
        if any(loose.get(name, x) != x for name, x in numbers.items()):
            numbers = {}
        return {name: x for x, name in enumerate(self.outcomes)}, loose, numbers | {"?": OPEN}

    def outcome(self, label: object) -> int:
        """Return the number of the outcome with this `label`, which may be the logic's number for
        it. "?" and None give OPEN."""
        text = "?" if label is None else str(label).strip()
        for names, wanted in zip(self._spellings, (text, _whole(text.casefold()), text)):
            if wanted in names:
                return names[wanted]
        raise InputError(f"{text!r} is not an outcome. {suggestion(text, self.outcomes)}")

    def label(self, outcome: int) -> str | None:
        """Return the name of the `outcome` with this number, or None for OPEN."""
        return None if outcome == OPEN else self.outcomes[outcome]

    def situation(self, given: SituationLike, unknown: Iterable[int] = ()) -> Situation:
        """Return the situation that is `given` as the factors present, or as a mapping of features
        to values.

        The mapping may be nested as in JSON output. Features in `unknown` need no value.
        """
        if isinstance(given, Situation):
            if given.blank:
                unknown = list(unknown)
                for name in given.unknown:
                    if name in self and self.index(name) not in unknown:
                        how = either("the classifier's `completions`", "`cbr explain`")
                        raise InputError(
                            f"the case's {name!r} is blank. Give a value, or ask {how} what can"
                            " still happen."
                        )
            elif given.vocabulary is self:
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
            if given.keys() <= {"facts", "values"} and not any(key in self for key in given):
                nested = cast(SituationJson, given)
                facts, values = nested.get("facts", ()), nested.get("values", {})
                given = dict.fromkeys(facts, True) | dict(values)
            for name, value in given.items():
                if name in self.aside:
                    continue
                index = self.index(name)
                named.add(index)
                ranks[index] = self[index].rank(value)
                if self[index].kind == "numeric" and not self[index].cell(ranks[index]) % 2:
                    exact[index] = self[index].number(value)
        else:
            for name in [given] if isinstance(given, str) else given:
                if not (self.aside and name in self.aside):
                    ranks[self.factor(name)] = 1
        for index in self.valued:
            if index not in named:
                name = self.names[index]
                raise InputError(f"the case gives no value for {name!r}. Add {name}=VALUE.")
        return Situation(self, tuple(ranks), exact)

    def factor(self, name: str) -> int:
        """Return the place of the factor with this `name`."""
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
        """Return the situation with these `ranks`."""
        return Situation(self, tuple(ranks.tolist() if isinstance(ranks, np.ndarray) else ranks))

    def matrix(self, rows: Sequence[Sequence[int]]) -> Array:
        """Return `rows` of ranks as an array."""
        return np.array(rows, self.dtype).reshape(len(rows), len(self))

    def with_features(self, features: Iterable[Feature]) -> "Vocabulary":
        """Return this vocabulary with other `features`."""
        changed = tuple(features)
        return self if changed == self.features else Vocabulary(changed, self.outcomes, self.aside)

    def with_outcomes(self, outcomes: Sequence[str]) -> "Vocabulary":
        """Return this vocabulary with another scale of `outcomes`."""
        same = tuple(outcomes) == self.outcomes
        return self if same else Vocabulary(self.features, outcomes, self.aside)

    def split(self, grade: int) -> "Vocabulary":
        """Return this vocabulary with two outcomes: below this `grade`, and `grade` or above."""
        return self.with_outcomes(
            [f"{way} {self.outcomes[grade]}" for way in ("below", "at least")]
        )

    def unlearned(self) -> "Vocabulary":
        """Return this vocabulary without the directions that were learned."""
        return self.with_features(feature.unlearned() for feature in self)

    def with_values(self, values: Mapping[str, Iterable[float]]) -> "Vocabulary":
        """Return this vocabulary with more known `values` on its numeric dimensions."""
        return self.with_features(
            f.with_values(values[f.name]) if f.kind == "numeric" and f.name in values else f
            for f in self
        )

    def count(self) -> int:
        """Return the number of situations, which are the cells of the grid of ranks."""
        return math.prod(self.sizes.tolist())

    @property
    def noun(self) -> str:
        """Return the words for what `count` counts."""
        gaps = any(feature.kind == "numeric" for feature in self)
        return GRID if gaps else "situations"
