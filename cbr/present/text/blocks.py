"""The blocks that an answer is made of, and how a terminal shows them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

_DEEPEST = 20  # levels of indentation: half of an 80-column terminal


@dataclass(frozen=True)
class Cited:
    """A mention of the case with this `id`, in these `words`."""

    id: str
    words: str


@dataclass(frozen=True)
class Hint:
    """Advice about options and commands, in these `words`. Only a terminal shows it."""

    words: str


class Text(str):
    """A string that remembers its `parts`. `+` and `join` keep them; an f-string does not."""

    parts: tuple[str | Cited | Hint, ...]

    def __new__(cls, *pieces: str | Cited | Hint) -> Self:
        parts = [p for piece in pieces for p in getattr(piece, "parts", [piece]) if p]
        text = super().__new__(cls, "".join(p if isinstance(p, str) else p.words for p in parts))
        text.parts = tuple(parts)
        return text

    def __add__(self, other: str) -> "Text":
        return Text(self, other)

    def __radd__(self, other: str) -> "Text":
        return Text(other, self)

    def join(self, pieces: Iterable[str]) -> "Text":
        """Join the `pieces` as `str.join` does, but keep their parts."""
        return Text(*[part for piece in pieces for part in (self, piece)][1:])


class Forewarning(Text):
    """A note that is shown before the answer, because the answer would mislead without it."""


class Meaning(Text):
    """A paragraph that explains a term. A terminal shows it only the first time."""


@dataclass(frozen=True)
class Heading:
    """A heading, whose `text` introduces the blocks that follow."""

    text: str


@dataclass(frozen=True)
class Items:
    """A list. Each string among its `blocks` is an item, and any other block belongs to the item
    before it."""

    blocks: "Sequence[Block]"


@dataclass(frozen=True)
class Table:
    """A table of `rows` of cells, with an optional `header`. `more` says what was left out."""

    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    more: str = ""


@dataclass(frozen=True)
class Verbatim:
    """A `text` whose lines and spaces must stay as they are."""

    text: str


Block = str | Heading | Items | Table | Verbatim  # a string is a paragraph, and "" is a gap


def hint(words: str) -> Text:
    """Return `words` as a `Hint` that can be added to a string."""
    return Text(Hint(words))


def _aligned(table: Table) -> Iterator[str]:
    rows = [table.header, *table.rows] if table.header else table.rows
    widths = [max(map(len, column)) for column in zip(*rows)]
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    if table.more:
        yield table.more


def terminal(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield the lines in which a terminal shows the `blocks`."""
    return _lines(blocks, 0, set())


def _lines(blocks: Iterable[Block], depth: int, said: set[str]) -> Iterator[str]:
    indent = "  " * min(depth, _DEEPEST)
    for block in blocks:
        match block:
            case Items():
                yield from _lines(block.blocks, depth + 1, said)
            case Table():
                yield from (f"{indent}  {line}" for line in _aligned(block))
            case Heading():
                yield indent + block.text + ("" if block.text.endswith("?") else ":")
            case Verbatim():
                yield from (indent + line for line in block.text.splitlines())
            case Meaning():
                if block not in said:
                    yield f"{indent}{block}"
                said.add(block)
            case _:
                yield block and f"{indent}{block}"
