"""The page's table of cases, stored by column."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bcl.space.features import Feature
from bcl.space.numbers import number
from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array

Role = Literal["id", "outcome", "audit", "group", "detail", "finding", "feature", "trained"]
NO_YES = ("no", "yes")
_DETAILS = ("name", "citation", "court", "date", "year", "note")
_DIGITS = re.compile(r"[0-9]+")


def packed(numbers: Array) -> dict[str, object]:
    """Encode whole numbers from 0 as `unpack` in data.js reads them. If nearly all equal the
    smallest, only the others are listed."""

    def encoded(array: Array) -> dict[str, object]:
        width = np.min_scalar_type(int(array.max(initial=0))).itemsize
        return {"width": width, "bytes": b64encode(array.astype(f"<u{width}").tobytes()).decode()}

    least = int(numbers.min()) if len(numbers) else 0
    others = np.flatnonzero(numbers != least)
    if 5 * len(others) >= len(numbers):  # a listed one takes up to four bytes for its place
        return encoded(numbers)
    listed = {"places": encoded(others), "others": encoded(numbers[others])}
    return {"length": len(numbers), "fill": least, **listed}


@dataclass(frozen=True, eq=False)
class Column:
    """One column of the page's table of cases.

    `values` lists its distinct values in sorted order. `codes` has an entry for each case: 0 for a
    blank, and otherwise a position in `values`, counted from 1.
    """

    name: str
    role: Role
    values: Sequence[object]
    codes: Array
    description: str = ""

    @classmethod
    def of_numbers(cls, name: str, role: Role, numbers: Array, description: str = "") -> "Column":
        """Make a column from a number for each case."""
        values, places = np.unique(numbers, return_inverse=True)
        return cls(name, role, values.tolist(), places + 1, description)

    @classmethod
    def of_texts(
        cls, name: str, role: Role, texts: Sequence[str], description: str = ""
    ) -> "Column":
        """Make a column from a text for each case. Digits sort as numbers, so A2 comes before
        A10."""
        values = sorted(
            filter(None, dict.fromkeys(texts)),
            key=lambda text: _DIGITS.sub(lambda run: run[0].zfill(20), text.casefold()),
        )
        codes = {"": 0} | {text: code for code, text in enumerate(values, 1)}
        return cls(
            name, role, values, np.fromiter(map(codes.get, texts), int, len(texts)), description
        )

    def to_json(self) -> dict[str, object]:
        """Return the column in the form that data.js reads."""
        return vars(self) | {"values": [None, *self.values], "codes": packed(self.codes)}


def feature_values(feature: Feature) -> Sequence[object]:
    """Return the values that a feature's codes stand for. For a numeric feature these are only its
    known values."""
    if feature.kind == "numeric":
        return list(map(number, feature.values))
    return NO_YES if feature.kind == "factor" else list(feature.values)


def feature_codes(feature: Feature, ranks: Array, blanks: Array | None) -> Array:
    """Convert a feature's stored `ranks` and `blanks` to codes. The ranks of a numeric feature must
    be those of known values."""
    if feature.kind == "numeric":
        ranks = (feature.cells[ranks] if feature.domain else ranks) >> 1
    codes = ranks.astype(np.int32) + 1
    return codes if blanks is None else np.where(blanks, 0, codes)


def features(casebase: Casebase) -> Iterator[Column]:
    """Yield a column for each feature, in the order of the vocabulary."""
    blanks = casebase.blanks
    for index, feature in enumerate(casebase.vocabulary):
        own = casebase.ranks[:, index], None if blanks is None else blanks[:, index]
        description = feature.description or feature.alias
        yield Column(
            feature.name,
            "feature",
            feature_values(feature),
            feature_codes(feature, *own),
            description,
        )


def details(casebase: Casebase) -> Iterator[Column]:
    """Yield a column for each detail that the input gives of its cases, such as the court."""
    known = casebase.origin.details
    entries = [known.get(at, {}) for at in casebase.positions.tolist()] if known else []
    for key in _DETAILS:
        if any(key in entry for entry in entries):
            yield Column.of_texts(key, "detail", [entry.get(key, "") for entry in entries])


def findings(casebase: Casebase) -> Iterator[Column]:
    """Yield a column for each finding of a hierarchy, with the value that each case records."""
    if casebase.hierarchy is not None and casebase.findings is not None:
        for name, recorded in zip(casebase.hierarchy.findings, casebase.findings.T):
            yield Column(name, "finding", NO_YES, recorded + 1)


def named_apart(columns: Iterable[Column]) -> list[Column]:
    """Return the `columns` renamed so that no two share a name, because links refer to columns by
    name. The user's own columns keep their names."""
    listed, taken = list(columns), set[str]()
    first = {"feature": 0, "finding": 0, "group": 1}
    for at in sorted(range(len(listed)), key=lambda at: first.get(listed[at].role, 2)):
        while (column := listed[at]).name in taken:
            listed[at] = replace(column, name=f"{column.name} ({column.role})")
        taken.add(column.name)
    return listed
