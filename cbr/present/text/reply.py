"""An answer as the commands give it, whole or cut short by a limit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from cbr.present.text.blocks import Block
from solvers.runtime.limits import Enumeration

T = TypeVar("T", covariant=True)
YES, NO, STOPPED = 0, 1, 3


class Reply:
    """One answer, as JSON `data` and as `blocks` of text, with its exit `status`. The first block
    is the verdict."""

    def __init__(
        self,
        data: Mapping[str, object] | None = None,
        blocks: Iterable[Block] = (),
        status: int = YES,
    ) -> None:
        self.data, self.blocks, self.status = dict(data or {}), list(blocks), status

    def add(self, other: "Reply") -> "Reply":
        """Append an `other` reply to this one, and return this one. It keeps the higher of the two
        exit statuses."""
        self.data |= other.data
        self.blocks += ["", *other.blocks] if self.blocks and other.blocks else other.blocks
        self.status = max(self.status, other.status)
        return self


def status_of(result: bool | None) -> int:
    """Return the exit status for a `result` of True, False or None (unknown)."""
    return STOPPED if result is None else YES if result else NO


@dataclass(frozen=True)
class Listed(Generic[T]):
    """The `entries` that a search found. The list may be `complete`, or a limit may have `stopped`
    the search, for a `reason`."""

    entries: Sequence[T]
    complete: bool
    stopped: bool = False
    reason: str | None = None

    @classmethod
    def of(cls, search: Enumeration[T]) -> "Listed[T]":
        """Read a `search` to its end, and keep what it found."""
        return cls(list(search), search.complete, search.stopped, search.reason)
