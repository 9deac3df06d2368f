"""Work that an answer can do without, if a limit stops it."""

from collections.abc import Callable
from typing import TypeVar

from solvers.runtime.limits import Stopped, share_of_limits

T = TypeVar("T")


def attempt(work: Callable[[], T], share: float = 1) -> T | None:
    """Return the result of `work`, or None if it does not finish within a `share` of the current
    limits. This is for parts that an answer can do without."""
    try:
        with share_of_limits(share):
            return work()
    except Stopped:
        return None
