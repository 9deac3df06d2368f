"""Choosing the parts of an answer that fit one screen, by the marks of `details.py`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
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
_LENGTHS = (60, 30, 20, 15, 12, 10, 8, 6, 5, 4, 3, 2, 1)  # to which lists are shortened, in turn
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


def _as_list(table: Table, rows: Iterable[Sequence[str]]) -> list[Block]:
    """Write `rows` of a `table` as phrases, which can be wrapped where a row must not be."""
    lines: list[Block] = []
    for first, *cells in rows:
        names = table.header[1:] or [""] * len(cells)
        said = "; ".join(f"{name}: {c}" if name else c for name, c in zip(names, cells) if c)
        lines.append(" – ".join(filter(None, [first, said])))
    return lines


def _table(table: Table, length: int) -> Block:
    """Cut a `table` to about this `length`. Its last row stays, since that may be a total."""
    rows = [[_shortened(cell, length) for cell in row] for row in table.rows]
    if not table.whole and len(rows) > length + 2:
        gap = f"… {len(rows) - length - 1:,} more rows"
        rows[length:-1] = [[gap, *[""] * (len(rows[0]) - 1)]]
    short = replace(table, rows=rows)
    if all(len(line) <= COLUMNS - 4 for line in terminal([short])):  # which leaves room to indent
        return short
    return Items([*_as_list(table, rows), *filter(None, [table.more])])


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
    view = with_more(with_more(view, Weight.EXAMPLE), Weight.LIST)
    views = [replace(view, length=length) for length in _LENGTHS]
    shown = with_more(next(filter(fits, views), views[-1]), Weight.EXTRA).of(blocks)
    return shown if [*terminal(shown)] == [*terminal(blocks)] else [*shown, *ending]
