"""The parts of a casebase that only some reasoners read: sides, reasons, courts and dates.

Reading one is noted, so that a search of all casebases knows what it has to vary.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from bcl.errors import InputError
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.reading.days import UNDATED, day_number

# "names" is read by naming a feature, "order" by moving a case, and "forcing" by asking what the
# cases force as precedents.
Aspect = Literal["sides", "reasons", "courts", "dates", "names", "order", "forcing"]
_read: ContextVar[set[Aspect] | None] = ContextVar("read", default=None)


def note(*aspects: Aspect) -> None:
    """Note that a reasoner or a property has read these `aspects`."""
    if (read := _read.get()) is not None:
        read.update(aspects)


@contextmanager
def noting() -> Iterator[set[Aspect]]:
    """Give a set that gathers the aspects which are read inside the `with` block."""
    token = _read.set(read := set[Aspect]())
    try:
        yield read
    finally:
        _read.reset(token)


def side(feature: Feature) -> int:
    """Return the outcome, 0 or 1, that a `feature` favours when it is present or higher."""
    note("sides")
    if feature.side is None:
        raise InputError(
            f"{feature.name!r} has no declared side, and none is learned for your own reasoner or"
            " reason. Give it `favours` in the file or in a schema."
        )
    return feature.side


def as_side(outcome: object) -> int:
    """Return the `outcome` if it is the number 0 or 1, and otherwise raise `TypeError`."""
    if outcome not in (0, 1):
        raise TypeError(f"a side is 0 for the lower outcome or 1 for the higher, not {outcome!r}")
    return int(outcome == 1)


def favouring(vocabulary: Vocabulary, outcome: int) -> list[str]:
    """Return the names of the factors in a `vocabulary` that favour the `outcome`."""
    return [f.name for f in vocabulary if f.kind == "factor" and side(f) == as_side(outcome)]


@dataclass(frozen=True)
class Docket:
    """Who decided each case, and when.

    `details` may have a "court", and a "date" or a "year", for the case at each position. Each
    court is directly `above` some others, and these cases are the law for the court `own`. If they
    are `unread`, they lie in a table's columns, which were not taken for courts and dates.
    """

    details: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    above: Mapping[str, Sequence[str]] = field(default_factory=dict)
    own: str | None = None
    unread: bool = False

    def _of(self, position: int, aspect: Aspect) -> Mapping[str, str]:
        note(aspect)
        if self.unread:
            raise InputError(f"a table's {aspect} are read only if its schema declares `courts`.")
        return self.details.get(position, {})

    def court(self, position: int) -> str | None:
        """Return the court of the case at a `position`, which is by default the law's own."""
        return self._of(position, "courts").get("court", self.own)

    def date(self, position: int) -> int:
        """Return the date of the case at a `position`, which is by default after all others."""
        given = self._of(position, "dates")
        written = given.get("date") or given.get("year")
        return day_number(written) if written else UNDATED

    def binds(self, higher: str | None, lower: str | None) -> bool:
        """Return whether the court `higher` is the court `lower`, or is above it."""
        below = self.above.get(higher or "", ())
        return higher == lower or any(self.binds(court, lower) for court in below)
