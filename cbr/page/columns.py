"""The page's table of cases, stored by column."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from bcl.space.numbers import number
from bcl.space.vocabulary import Feature
from cbr.casebase import Casebase
from solvers.dominance.bitsets import Array

Role = Literal["id", "outcome", "audit", "group", "detail", "finding", "feature"]
NO_YES = ("no", "yes")
_DETAILS = ("name", "citation", "year", "note")
_DIGITS = re.compile(r"[0-9]+")


def packed(numbers: Array) -> dict[str, Any]:
    """Whole numbers from 0, as `unpack` in data.js reads them. If nearly all are the least, only
    the others are listed."""

    def encoded(array: Array) -> dict[str, Any]:
        width = np.min_scalar_type(int(array.max(initial=0))).itemsize
        return {"width": width, "bytes": b64encode(array.astype(f"<u{width}").tobytes()).decode()}

    least = int(numbers.min()) if len(numbers) else 0
    others = np.flatnonzero(numbers != least)
    if 5 * len(others) >= len(numbers):  # a listed one takes up to four bytes for its place
        return encoded(numbers)
    listed = {"places": encoded(others), "others": encoded(numbers[others])}
    return {"length": len(numbers), "fill": least} | listed


@dataclass(frozen=True, eq=False)
class Column:
    """Each case's code is 0 for a blank, and otherwise a place among the `values`, from 1. The
    values are in the order in which they sort."""

    name: str
    role: Role
    values: Sequence[Any]
    codes: Array
    description: str = ""

    @classmethod
    def of_numbers(cls, name: str, role: Role, numbers: Array, description: str = "") -> "Column":
        """From a number for each case."""
        values, places = np.unique(numbers, return_inverse=True)
        return cls(name, role, values.tolist(), places + 1, description)

    @classmethod
    def of_texts(
        cls, name: str, role: Role, texts: Sequence[str], description: str = ""
    ) -> "Column":
        """From a text for each case. A2 sorts before A10."""
        values = sorted(
            filter(None, dict.fromkeys(texts)),
            key=lambda text: _DIGITS.sub(lambda run: run[0].zfill(20), text.casefold()),
        )
        codes = {"": 0} | {text: code for code, text in enumerate(values, 1)}
        return cls(
            name, role, values, np.fromiter(map(codes.get, texts), int, len(texts)), description
        )

    def to_json(self) -> dict[str, Any]:
        """As data.js reads it."""
        return vars(self) | {"values": [None, *self.values], "codes": packed(self.codes)}


def feature_values(feature: Feature) -> Sequence[Any]:
    """The values that a feature's codes stand for. A number has only its known ones."""
    if feature.kind == "numeric":
        return list(map(number, feature.values))
    return NO_YES if feature.kind == "factor" else list(feature.values)


def feature_codes(feature: Feature, ranks: Array, blanks: Array | None) -> Array:
    """The codes of a feature's stored `ranks`, which for a number are those of known values."""
    if feature.kind == "numeric":
        ranks = (feature.cells[ranks] if feature.domain else ranks) >> 1
    codes = ranks.astype(np.int32) + 1
    return codes if blanks is None else np.where(blanks, 0, codes)


def features(casebase: Casebase) -> Iterator[Column]:
    """A column for each feature, in their order."""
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
    """What the input says of a case beyond its features."""
    known = casebase.origin.details
    entries = [known.get(at, {}) for at in casebase.positions.tolist()] if known else []
    for key in _DETAILS:
        if any(key in entry for entry in entries):
            yield Column.of_texts(key, "detail", [entry.get(key, "") for entry in entries])


def findings(casebase: Casebase) -> Iterator[Column]:
    """What each case of a hierarchy records, in the order of its nodes."""
    if casebase.hierarchy is not None and casebase.findings is not None:
        for name, recorded in zip(casebase.hierarchy.findings, casebase.findings.T):
            yield Column(name, "finding", NO_YES, recorded + 1)


def named_apart(columns: Iterable[Column]) -> list[Column]:
    """Links name a column, so each needs a name of its own. The user's columns keep theirs."""
    listed, taken = list(columns), set[str]()
    first = {"feature": 0, "finding": 0, "group": 1}
    for at in sorted(range(len(listed)), key=lambda at: first.get(listed[at].role, 2)):
        while (column := listed[at]).name in taken:
            listed[at] = replace(column, name=f"{column.name} ({column.role})")
        taken.add(column.name)
    return listed
