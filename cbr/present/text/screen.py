"""Choosing the parts of an answer that fit one screen, by the marks of `details.py`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from math import ceil

from cbr.present.text.blocks import (
    Block,
    Detail,
    Enumerated,
    Items,
    Table,
    Text,
    Verbatim,
    Weight,
    terminal,
)

LINES, COLUMNS = 40, 100
_LENGTHS = (30, 20, 15, 12, 10, 8, 6, 5, 4, 3, 2, 1)  # to which lists are shortened, in turn
_SMALL = 5  # rows of a table that is never cut
_SHORT = 3  # entries of a list that are worth more than an example


def _details(block: Block) -> tuple[Detail, ...]:
    return getattr(block, "details", ())


def _all_details(blocks: Iterable[Block]) -> Iterator[Detail]:
    """Yield the details of some `blocks` in order, with those of what may stand in for them."""
    seen: set[Detail] = set()
    for block in blocks:
        for own in _details(block):
            if own not in seen:
                seen.add(own)
                yield own
                yield from _all_details(own.instead)
        if isinstance(block, Items):
            yield from _all_details(block.blocks)


def _shortened(text: str, length: int) -> str:
    """Return a `text` in which each list is cut to this `length`, and counts its other entries."""
    if not isinstance(text, Text):
        return text
    return type(text)(
        *(
            f"{part.separator.join(part.entries[:length])}, and {len(part.entries) - length:,} more"
            if isinstance(part, Enumerated) and len(part.entries) > length + 1
            else part
            for part in text.parts
        )
    )


def _phrase(header: Sequence[str], row: Sequence[str]) -> str:
    """Write a `row` under its `header` as a phrase, which can be wrapped where a row must not."""
    cells = zip(header[1:] or [""] * len(row), row[1:])
    said = "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)
    return " – ".join(filter(None, [row[0], said]))


def _table(table: Table, length: int) -> Block:
    """Cut a `table` to about this `length`, and make a list of it if it is too wide."""
    rows = [[_shortened(cell, length) for cell in row] for row in table.rows]
    cut, more = len(rows) - length - table.result, table.more
    if not table.whole and cut > 1 and len(rows) > _SMALL:
        if table.result:
            rows[length:-1] = [[f"… and {cut:,} more", *[""] * (len(rows[0]) - 1)]]
        else:
            rows, more = rows[:length], f"… and {cut + getattr(more, 'number', 0):,} more"
    short = replace(table, rows=rows, more=more)
    if all(len(line) <= COLUMNS - 4 for line in terminal([short])):  # which leaves room to indent
        return short
    return Items([*map(partial(_phrase, table.header), rows), *filter(None, [more])])


@dataclass(frozen=True)
class _View:
    """The details that are `shown`, and the `length` to which lists and tables are cut."""

    shown: frozenset[Detail]
    length: int

    def _chosen(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Yield the `blocks` that are shown, and what stands in for the others."""
        replaced: set[Detail] = set()
        for block in blocks:
            hidden = next((own for own in _details(block) if own not in self.shown), None)
            if hidden is None:
                yield block
            elif hidden not in replaced:
                replaced.add(hidden)
                yield from self._chosen(hidden.instead)

    def of(self, blocks: Iterable[Block]) -> list[Block]:
        """Return this view of the `blocks`, with those that lead first."""
        viewed: list[Block] = []
        for block in sorted(self._chosen(blocks), key=_follows):
            if isinstance(block, Items):
                viewed.append(Items(self.of(block.blocks)))
            elif isinstance(block, Table):
                viewed.append(_table(block, self.length))
            elif block != "" or (viewed and viewed[-1] != ""):
                viewed.append(_shortened(block, self.length) if isinstance(block, str) else block)
        return viewed[:-1] if viewed[-1:] == [""] else viewed


def _follows(block: Block) -> bool:
    return not any(own.weight is Weight.LEAD for own in _details(block))


def _height(blocks: Iterable[Block]) -> int:
    lines = "\n".join(terminal(blocks, COLUMNS)).split("\n")
    return sum(ceil(len(line) / COLUMNS) or 1 for line in lines)


def one_screen(blocks: Sequence[Block], command: str) -> list[Block]:
    """Return as much of an answer's `blocks` as fits one screen, by their weight. If anything is
    left out, it ends with the `command` that shows it all.

    The choice is always made for the same screen, so that it does not depend on the terminal. What
    may not be left out stays even if it does not fit.
    """
    ending: list[Block] = ["", "To see the whole answer:", Items([Verbatim(command)])]
    room, details = LINES - _height(ending), list(dict.fromkeys(_all_details(blocks)))

    def fits(view: _View) -> bool:
        return _height(view.of(blocks)) <= room

    def with_more(view: _View, weight: Weight) -> _View:
        """Add to a `view` each detail of this `weight` for which there is room."""
        own = [each for each in details if each.weight is weight]
        if own and fits(every := replace(view, shown=view.shown.union(own))):
            return every
        for each in own:
            if fits(larger := replace(view, shown=view.shown | {each})):
                view = larger
        return view

    view = _View(frozenset(own for own in details if own.weight is Weight.LEAD), _SHORT)
    view = reduce(with_more, (Weight.GROUNDS, Weight.EXAMPLE, Weight.LIST), view)
    views = [replace(view, length=length) for length in _LENGTHS]
    shown = with_more(next(filter(fits, views), views[-1]), Weight.EXTRA).of(blocks)
    return shown if {"", *terminal(shown)}.issuperset(terminal(blocks)) else [*shown, *ending]
