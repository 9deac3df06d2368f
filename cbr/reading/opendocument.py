"""What calamine does not tell of an OpenDocument sheet: its merged cells and hidden rows."""

from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MAX_ROWS = 1 << 20  # as many as a sheet can have


class Layout(NamedTuple):
    """The first and last (row, column) of each `merged` range, from 0, and the `hidden` lines."""

    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    hidden: list[int]


def _number(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def layout(content: bytes, name: str) -> Layout:
    """Return the layout of the sheet with this `name`, from a workbook's `content.xml`."""
    found, top = Layout([], []), 0
    if b"-spanned=" not in content and b":visibility=" not in content:
        return found
    sheets = fromstring(content).iter(f"{_TABLE}table")
    sheet = next(sheet for sheet in sheets if sheet.get(f"{_TABLE}name") == name)
    for row in sheet.iter(f"{_TABLE}table-row"):
        left, end = 0, top + _number(row, "rows-repeated")
        if row.get(f"{_TABLE}visibility", "visible") != "visible":
            found.hidden.extend(range(top + 1, min(end, _MAX_ROWS) + 1))
        for cell in row:
            down, across = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
            if down * across > 1:
                found.merged.append(((top, left), (top + down - 1, left + across - 1)))
            left += _number(cell, "columns-repeated")
        top = end
    return found
