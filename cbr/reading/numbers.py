"""Numbers as people write them in tables."""

import re

import polars as pl

AMBIGUOUS = "ambiguous"
NUMBER = re.compile(  # loosely: it need not be one under any decimal mark
    r"\s*[-+−(]?\s*[$€£¥]?\s*[-−]?[.,]?\d[\d.,\s'’]*([eE][-+]?\d+)?\s*[%$€£¥]?\)?\s*"
)
_DECORATION = r"[$€£¥%\s'’]"


def _bare(cells: pl.Series) -> pl.Series:
    minus = (
        cells.str.normalize("NFKC")
        .str.replace("−", "-", literal=True)
        .str.replace(r"^\((.*)\)$", "-$1")
    )
    return minus.str.replace_all(_DECORATION, "")


def numbers(cells: pl.Series, mark: str) -> pl.Series:
    """The cells read with this decimal mark; null where one is no number."""
    group = "," if mark == "." else "."
    whole = rf"([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d*)"
    bare = _bare(cells)
    fits = bare.str.contains(rf"^[-+]?{whole}([{mark}]\d*)?([eE][-+]?\d+)?$")
    plain = bare.str.replace_all(group, "", literal=True).str.replace(",", ".", literal=True)
    # A workbook stores 50% as 0.5, so text must too.
    plain += pl.select(
        pl.when(cells.str.contains("%")).then(pl.lit("e-2")).otherwise(pl.lit(""))
    ).to_series()
    return pl.select(pl.when(fits).then(plain.cast(pl.Float64, strict=False))).to_series()


def convention(cells: pl.Series, european: bool) -> str | None:
    """The decimal mark under which all cells are numbers, AMBIGUOUS, or None if there is none.

    Where the file is not `european`, 1.234 has a decimal point.
    """
    point, comma = numbers(cells, "."), numbers(cells, ",")
    if point.null_count() or comma.null_count():
        return "." if not point.null_count() else "," if not comma.null_count() else None
    if (point == comma).all() or not (european or cells.str.contains(",", literal=True).any()):
        return "."
    return AMBIGUOUS


def currencies(cells: pl.Series) -> list[str]:
    """The currency signs that occur in the `cells`."""
    return sorted(cells.str.extract("([$€£¥])").drop_nulls().unique())
