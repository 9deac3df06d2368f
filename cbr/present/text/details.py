"""Marks on the parts of an answer that one screen may leave out or shorten.

A paragraph without a mark is never left out, so a caveat is safe unless someone marks it. The marks
change nothing on the report's page, or in the whole answer.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar, cast

from cbr.phrases import count
from cbr.present.text.blocks import Block, Detail, Enumerated, Text, Weight

Kind = TypeVar("Kind", bound=Block)
_MOST = 40  # entries of a list, beyond which no screen has room


def _marked(block: Block, details: tuple[Detail, ...]) -> Block:
    if not isinstance(block, str):
        return replace(block, details=(*details, *block.details))
    own = block if isinstance(block, Text) else Text(block)
    marked = type(own)(own)
    marked.details = (*details, *own.details)
    return marked


def detail(weight: Weight, blocks: Iterable[Kind], instead: Sequence[Block] = ()) -> list[Kind]:
    """Mark the `blocks` as one detail with this `weight`. A screen that leaves them out shows other
    blocks `instead`, which must carry any caveat that still applies."""
    details = (Detail(weight, instead),)
    return [cast(Kind, _marked(block, details)) for block in blocks]


def verbose(blocks: Iterable[Kind], instead: Sequence[Block] = ()) -> list[Kind]:
    """Mark `blocks` that only the whole answer has. One screen shows other blocks `instead`."""
    return detail(Weight.VERBOSE, blocks, instead)


def as_many_as_fit(
    entries: Sequence[Sequence[Block]],
    noun: str,
    weight: Weight = Weight.EXTRA,
    least: int = 1,
    total: int = 0,
) -> list[Block]:
    """Join the `entries` of a list. One screen shows at `least` so many and any more that fit, and
    counts the others by this `noun`. The `entries` may be only the first of some `total`."""
    blocks, details = list[Block](), tuple[Detail, ...]()
    for at, entry in enumerate(entries):
        if least <= at <= _MOST:
            gap = [""] if entry[0] == "" else []
            others = f"… and {count(max(total, len(entries)) - at, f'more {noun}')}"
            details += (Detail(weight, [*gap, others]),)
        blocks += [_marked(block, details) for block in entry] if details else entry
    return blocks


def several(entries: Sequence[str], separator: str = ", ", whole: str | None = None) -> Text:
    """Join `entries` within a sentence, such that one screen may show only the first and count the
    others. `whole` is their full text, if that is not just what the `separator` makes."""
    words = Enumerated(separator.join(entries) if whole is None else whole)
    words.entries, words.separator = entries, separator
    return Text(words)
