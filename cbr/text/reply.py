"""An answer as the commands give it, whole or cut short by a limit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from solvers.runtime.limits import Stopped, seconds_left, time_limit

T = TypeVar("T")
YES, NO, STOPPED = 0, 1, 3


@dataclass
class Reply:
    """One answer, as JSON and as text, with its exit status. The first line is the verdict."""

    data: dict[str, Any] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    status: int = YES

    def add(self, other: "Reply") -> "Reply":
        self.data |= other.data
        self.lines += ["", *other.lines] if self.lines and other.lines else other.lines
        self.status = max(self.status, other.status)
        return self


def status_of(result: bool | None) -> int:
    return STOPPED if result is None else YES if result else NO


def attempt(work: Callable[[], T], seconds: float | None = None) -> T | None:
    """For a part that an answer can do without: None if it does not finish in time."""
    try:
        with time_limit(seconds):
            return work()
    except Stopped:
        return None


def attempt_counting(work: Callable[[], T], share: float = 1) -> T | None:
    """Exact counting may never end, so it gets a `share` of the time limit, or else 10 seconds."""
    left = seconds_left()
    return attempt(work, 10 if left == float("inf") else share * left)
