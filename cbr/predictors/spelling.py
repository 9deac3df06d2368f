"""How each value is written for a model that takes the table's own cells."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from bcl.errors import InputError, listing
from bcl.space.numbers import number
from bcl.space.vocabulary import Feature
from cbr.casebase import Casebase
from cbr.predictors.table_cells import (
    Cell,
    as_number,
    blank_cells,
    blank_flags,
    cells,
    commonest_first,
)
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    import polars as pl

_EMPTY = ("", "na", "n/a", "#n/a", "nan", "null", "none")  # pandas reads these as NaN
_OPPOSITE = {"yes": "no", "y": "n", "true": "false", "t": "f", "1": "0", "1.0": "0.0"}
_OPPOSITE |= {no: yes for yes, no in _OPPOSITE.items()}


@dataclass(frozen=True)
class Spelling:
    """The `cells` for a feature's numbers or ranks, and for a `blank`; the commonest comes first.

    A number without a cell is written as itself, or as text if the column is `textual`. A pandas
    column gets these `categories`, or else holds numbers of this `dtype` where it can.
    """

    cells: Mapping[float, Sequence[Cell]]
    blank: Sequence[Cell] = (np.nan,)
    textual: bool = False
    categories: Sequence[Cell] | None = None
    dtype: str = "float64"

    def write(self, numbers: Array) -> list[Cell]:
        """Return the cell for each of these numbers or ranks. NaN is a blank."""
        distinct, which = np.unique(numbers, return_inverse=True)
        written = [self._cell(x) for x in distinct.tolist()]
        return [written[at] for at in which.tolist()]

    def _cell(self, x: float) -> Cell:
        if np.isnan(x):
            return self.blank[0]
        if x in self.cells:
            return self.cells[x][0]
        if not self.textual:
            return number(x)
        percent = any("%" in str(own[0]) for own in islice(self.cells.values(), 1))
        return f"{number(round(100 * x, 9))}%" if percent else str(number(x))

    def others(self) -> list["Spelling"]:
        """Return the spellings that use the table's rarer ways of writing the same values."""
        return [
            replace(
                self,
                cells={key: own[at:] or own for key, own in self.cells.items()},
                blank=self.blank[at:] or self.blank,
            )
            for at in range(1, max(map(len, [*self.cells.values(), self.blank])))
        ]


def _key(feature: Feature, cell: Cell) -> float | None:
    """Return the number or the rank that a cell stands for, if it stands for one."""
    if feature.kind == "numeric":
        return None if np.isnan(x := as_number(cell)) else x
    for text in (str(cell), " ".join(str(cell).split()), str(cell).removesuffix(".0")):
        with suppress(InputError):
            return feature.rank(text)
    return None


def _parsed(cell: Cell, booleans: bool) -> Cell:
    """Return a cell as a CSV reader would type it."""
    if not isinstance(cell, str):
        return cell
    if booleans and cell.casefold() in ("true", "false"):
        return cell.casefold() == "true"
    return number(x) if np.isfinite(x := as_number(cell)) else cell


def _opposite(cell: Cell) -> Cell:
    """Return the other value of a factor, in the style of this one."""
    if not isinstance(cell, str):
        return not cell if isinstance(cell, bool) else 1 - int(cell or 0)
    word = _OPPOSITE.get(cell.strip().casefold(), cell)
    word = word.upper() if cell.isupper() else word.title() if cell.istitle() else word
    return cell.replace(cell.strip(), word)


def _dtype(casebase: Casebase, name: str) -> "pl.DataType | None":
    table = casebase.origin.table
    return table.frame[column].dtype if table and (column := table.find(name)) else None


def text_was_meant(casebase: Casebase) -> bool:
    """Say whether numbers that are held as text were text for the user too. In a CSV file every
    cell is text, and so is every cell of a column that was filled."""
    path, schema = casebase.origin.path, casebase.origin.schema
    return (path is None or path.suffix == ".parquet") and not (schema and schema.fill)


def _own(casebase: Casebase, feature: Feature, typed: bool, frame: bool) -> dict[float, list[Cell]]:
    """Return the table's cells for each number or rank. If `typed`, text like "1" is a number."""
    rows = np.flatnonzero(~blank_flags(casebase, feature.name))
    ranks = casebase.ranks[rows, casebase.vocabulary.index(feature.name)]
    numeric, found = feature.kind == "numeric", defaultdict[float, list[Cell]](list)
    if numeric and typed:
        return {}
    keys = feature.numbers(ranks) if numeric else ranks
    pairs = Counter(zip(keys.tolist(), cells(casebase, feature.name, rows)))
    for (key, cell), _ in pairs.most_common():
        found[key].append(cell)
    own = dict(found)
    if typed:
        parsed = {key: [_parsed(cell, frame) for cell in written] for key, written in own.items()}
        if not any(isinstance(cell, str) for written in parsed.values() for cell in written):
            return {key: commonest_first(written) for key, written in parsed.items()}
    return own


def _blank(
    casebase: Casebase, name: str, known: Sequence[Cell], words: bool, frame: bool
) -> list[Cell]:
    """Return what the model gets for a blank: the table's own code or marker, or else nothing."""
    nothing = np.nan if frame and None not in known else None

    def given(cell: Cell) -> Cell:
        if cell is not None and cell in known:
            return cell
        if cell is None or str(cell).strip().casefold() in _EMPTY or (known and words):
            return nothing
        if words:
            return cell
        return number(x) if np.isfinite(x := as_number(cell)) else nothing

    return commonest_first(map(given, blank_cells(casebase, name))) or [nothing]


def spelling(
    casebase: Casebase,
    name: str,
    *,
    text_up_to: float,
    frame: bool,
    known: Sequence[Cell] = (),
    categorical: bool = False,
) -> Spelling:
    """Return how to write a feature in a pandas `frame`, or else in a dict.

    Numbers that the table holds as text stay text, in a feature with `text_up_to` so many values.
    The values that the model is `known` to have been trained on settle the type and the spelling.
    """
    import polars as pl

    feature, dtype = casebase.vocabulary[casebase.vocabulary.index(name)], _dtype(casebase, name)
    numeric, trained = feature.kind == "numeric", defaultdict[float | None, list[Cell]](list)
    for cell in known:
        trained[_key(feature, cell)].append(cell)
    trained.pop(None, None)
    textual = max(1, len(feature.values)) <= text_up_to and dtype == pl.String
    if known:
        textual = any(isinstance(cell, str) for own in trained.values() for cell in own)
    own = _own(casebase, feature, not textual, frame)
    if known and len(casebase) and not (trained.keys() & own.keys() if own else trained):
        raise InputError(
            f"the model was trained on the values {listing(map(repr, known), 4)} of {name!r}, and"
            " the casebase has none of them. Give the table as the model got it."
        )
    for key, alike in trained.items():
        assert key is not None
        own[key] = commonest_first(c if c in alike else alike[0] for c in own.get(key, alike[:1]))
    if feature.kind == "factor" and len(own) == 1:
        ((rank, (cell, *_)),) = own.items()
        own[1 - rank] = [_opposite(cell)]
    for rank in () if numeric else range(feature.size):
        own.setdefault(rank, [feature.value(rank)])
    written = [cell for key in sorted(own) for cell in own[key]]
    words = any(isinstance(cell, str) for cell in written)
    categories = None
    if categorical or (not numeric and isinstance(dtype, pl.Categorical | pl.Enum)):
        ordered = written if feature.kind == "ordered" else sorted(written, key=_sorting)
        categories = list(dict.fromkeys([*(known if categorical else ()), *ordered]))
    whole = feature.seen is not None and feature.seen[2] and not (dtype and dtype.is_float())
    kind = "float32" if feature.single else "int64" if whole else "float64"
    return Spelling(own, _blank(casebase, name, known, words, frame), textual, categories, kind)


def _sorting(cell: Cell) -> tuple[float, str]:
    return (0, cell) if isinstance(cell, str) else (as_number(cell), "")
