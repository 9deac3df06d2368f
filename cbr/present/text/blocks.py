"""The blocks that an answer is made of, and how a terminal shows them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Self

_DEEPEST = 20  # levels of indentation: half of an 80-column terminal
# A line never breaks within `a command`, or between an option and its value.
_WORD = re.compile(r"""(?:`[^`]*`|--[a-z-]+ (?:'[^']*'|(?!-))|[^ ])+""")


class Weight(Enum):
    """How much a detail matters. Details get room on one screen in this order."""

    LEAD = auto()  # a finding that outweighs the verdict, and is always shown before it
    GROUNDS = auto()  # what a finding rests on, which only gives way to what must stay
    EXAMPLE = auto()
    LIST = auto()  # a further entry of a list that is only of use as a whole
    EXTRA = auto()
    VERBOSE = auto()  # only in the whole answer


@dataclass(frozen=True, eq=False)
class Detail:
    """A mark on blocks that one screen shows or leaves out together, by their `weight`. If it
    leaves them out, it shows other blocks `instead`."""

    weight: Weight
    instead: "Sequence[Block]"


class Enumerated(str):
    """A part of a sentence that lists some `entries`, with a `separator` between them."""

    entries: Sequence[str]
    separator: str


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
    details: tuple[Detail, ...] = ()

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


class Rest(Text):
    """The words that count a `number` of entries that were left out of a list."""

    number: int


class Forewarning(Text):
    """A note that is shown before the answer, because the answer would mislead without it."""


class Meaning(Text):
    """A paragraph that explains a term. A terminal shows it only the first time."""


@dataclass(frozen=True)
class _Marked:
    """A block with the `details` that it belongs to, outermost first."""

    details: tuple[Detail, ...] = field(default=(), kw_only=True, compare=False, repr=False)


@dataclass(frozen=True)
class Heading(_Marked):
    """A heading, whose `text` introduces the blocks that follow."""

    text: str


@dataclass(frozen=True)
class Items(_Marked):
    """A list. Each string among its `blocks` is an item, and any other block belongs to the item
    before it."""

    blocks: "Sequence[Block]"


@dataclass(frozen=True)
class Table(_Marked):
    """A table of `rows` of cells, with an optional `header`. `more` says what was left out.
    One screen may leave out rows, unless the table only makes sense `whole`, but never a last row
    that is its `result`."""

    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    more: str = ""
    whole: bool = False
    result: bool = False


@dataclass(frozen=True)
class Verbatim(_Marked):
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


def _wrapped(text: str, indent: str, width: int | None) -> str:
    """Return a paragraph after an `indent`, in lines of this `width`. An item's lines hang."""
    if width is None or len(indent) + len(text) <= width:
        return f"{indent}{text}"
    lines: list[str] = []
    for word in _WORD.findall(text):
        if lines and len(lines[-1]) + len(word) < width:
            lines[-1] += f" {word}"
        else:
            lines.append(f"{indent}    {word}" if lines and indent else f"{indent}{word}")
    return "\n".join(lines)


def terminal(blocks: Iterable[Block], width: int | None = None) -> Iterator[str]:
    """Yield each paragraph and each row of the `blocks`, as a terminal shows it. Paragraphs are
    wrapped to any `width`, but rows and verbatim text never are."""
    return _lines(blocks, 0, set(), width)


def _lines(blocks: Iterable[Block], depth: int, said: set[str], width: int | None) -> Iterator[str]:
    indent = "  " * min(depth, _DEEPEST)
    for block in blocks:
        match block:
            case Items():
                yield from _lines(block.blocks, depth + 1, said, width)
            case Table():
                yield from (f"{indent}  {line}" for line in _aligned(block))
            case Heading():
                colon = "" if block.text.endswith("?") else ":"
                yield _wrapped(block.text + colon, indent, width)
            case Verbatim():
                yield from (indent + line for line in block.text.splitlines())
            case Meaning():
                if block not in said:
                    yield _wrapped(block, indent, width)
                said.add(block)
            case _:
                yield block and _wrapped(block, indent, width)
