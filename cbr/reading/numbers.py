"""Numbers and lengths as people write them in tables."""

import re

import polars as pl

from cbr.reading.known_words import AND, CURRENCY, UNITS
from cbr.reading.schema import words

AMBIGUOUS = "ambiguous"
_SIGN = CURRENCY.replace(r"\p{Sc}", "[$¢-¥₠-⃀]")
NUMBER = re.compile(  # loosely: it need not be one under any decimal mark
    rf"[-+−(\s]*({_SIGN})?[-−(\s]*[.,]?\d[\d.,\s'’]*([eE][-+]?\d+)?[-)\s]*(%|{_SIGN})?[)\s]*"
)
_PART = re.compile(rf"(\d+(?:\.\d+|,\d\d?)?)[ -]?([^\W\d]+|''|['\"′″’”])\.?,? ?(?:(?:{AND}) )?")
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$")


def numbers(cells: pl.Series, mark: str | None = None) -> pl.Series:
    """Return the `cells` as numbers, with null where one is none, under this decimal `mark` or
    else under the one that reads the most."""
    if not cells.str.contains(r"\d|[-–—]").any():
        return cells.clear(len(cells)).cast(pl.Float64)
    if mark is None:
        point = numbers(cells, ".")
        return max(point, numbers(cells, ","), key=pl.Series.count) if point.has_nulls() else point
    group = "," if mark == "." else "."
    whole = rf"([1-9]\d{{0,2}}([{group}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}|\d*)"
    bare = (
        cells.str.normalize("NFKC")
        .str.replace(rf"^\s*((?:{CURRENCY})\s*[-–—]+|[-–—]+\s*(?:{CURRENCY}))\s*$", "0")
        .str.replace_all(rf"{CURRENCY}|[%\s'’]", "")
        .str.replace(r"^(?:\((.*)\)|[−–](.*)|(.*\d)-)$", "-$1$2$3")
    )
    fits = bare.str.contains(rf"^[-+]?{whole}([{mark}]\d*)?([eE][-+]?\d+)?$")
    plain = bare.str.replace_all(group, "", literal=True).str.replace(",", ".", literal=True)
    # A workbook stores 50% as 0.5, so text must too.
    scaled = (plain + "e-2").zip_with(cells.str.contains("%"), plain)
    return pl.select(pl.when(fits).then(scaled.cast(pl.Float64, strict=False))).to_series()


def convention(cells: pl.Series, european: bool) -> str | None:
    """Return the decimal mark under which all the `cells` are numbers. Return AMBIGUOUS if both
    marks fit but give different numbers, and None if neither fits.

    Where the file is not `european`, 1.234 has a decimal point.
    """
    point, comma = numbers(cells, "."), numbers(cells, ",")
    if point.null_count() or comma.null_count():
        return "." if not point.null_count() else "," if not comma.null_count() else None
    if (point == comma).all() or not (european or cells.str.contains(",", literal=True).any()):
        return "."
    return AMBIGUOUS


def is_padded(cells: pl.Series) -> bool:
    """Tell whether texts are of one width, as 02134 and 10027 are, with a zero in front of some."""
    wide = len(cells) > 0 and len(cells[0] or "000") > 2  # a quick look at the first
    zero = wide and cells.str.starts_with("0").any() and cells.str.contains(r"^0\d\d+$").any()
    return zero and cells.str.len_bytes().drop_nulls().n_unique() == 1


def _parts(text: str) -> list[tuple[float, str]]:
    """Return each number and its unit in a length such as "3 years 6 months"."""
    text = _CLOCK.sub(
        lambda c: f"{c[1]}h {c[2]}min {c[3] or 0}s", text.casefold().replace("(s)", "")
    )
    if text.startswith("p"):  # ISO 8601, as in P3Y6M or PT2H30M
        days, _, time = text[1:].partition("t")
        text = days.replace("m", "mo") + time.replace("m", "min")
    found = [] if _PART.sub("", text) else _PART.findall(text)
    return [(float(n.replace(",", ".")), words(unit) or unit) for n, unit in found]


def lengths(cells: pl.Series) -> tuple[pl.Series, str]:
    """Return cells such as "3 years 6 months" or "5 ft 10 in" as numbers, and the unit of those.

    A cell that is no length of the same kind as most is null.
    """
    likely = cells.str.contains(r"""^(PT?)?\d+([.,]\d+)?([ -]?(\p{L}+\b|\p{L}+\d|['"′’])|:\d\d)""")
    if len(cells) > 5 + 2 * likely.sum() or not likely.any():
        return cells.clear(len(cells)).cast(pl.Float64), ""
    parts = [_parts(cell) for cell in cells]
    used = {unit for own in parts for _, unit in own}
    m = "month" if used & {"y", "yr", "yrs"} else "min" if used & {"h", "hr", "hrs", "s"} else ""
    unit = max(UNITS, key=lambda unit: len(used & UNITS[unit].keys()))
    sizes, values = UNITS[unit], list[float | None]()
    sizes = {**sizes, "m": sizes[m]} if m in sizes else sizes
    for cell, own in zip(cells, parts):
        known = cell == "0" or (own and all(name in sizes for _, name in own))
        total = sum(n * sizes[name] for n, name in own) if known else None
        values.append(total and round(total, 6) / sizes[unit])
    return pl.Series(values, dtype=pl.Float64), unit
