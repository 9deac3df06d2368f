"""Limits on time and on work, progress, and enumerations that say whether they are complete."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from math import inf
from threading import RLock
from time import monotonic
from typing import Any, Generic, TypeVar

T = TypeVar("T")
_SHOWN = 10  # answers in a list's repr; a matter of taste
Reporter = Callable[[str, float], None]


@dataclass(slots=True)
class _Budget:
    steps: float
    spent: int = 0


_deadline: ContextVar[float] = ContextVar("deadline", default=inf)
_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)
_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


class Stopped(Exception):
    """A limit, named by `reason`, ended the work before there was an answer. It means neither
    yes nor no."""

    def __init__(self, reason: str = "the time limit was reached") -> None:
        super().__init__(reason)


class OutOfEffort(Exception):
    """One method has spent the effort allowed it, and another must take over."""


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    """Give a context `variable` a `value` within the block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Work inside raises `Stopped` after `seconds`. An enclosing limit still applies."""
    end = inf if seconds is None else monotonic() + seconds
    with setting(_deadline, min(end, _deadline.get())):
        yield


@contextmanager
def work_limit(steps: float) -> Iterator[None]:
    """Work inside raises `Stopped` after so many `steps`, at the same point on every machine. They
    count against an enclosing limit too."""
    outer, own = _budget.get(), _Budget(min(steps, steps_left()))
    try:
        with setting(_budget, own):
            yield
    finally:
        if outer:
            outer.spent += own.spent


@contextmanager
def share_of_limits(share: float) -> Iterator[None]:
    """Work inside gets this `share` of the time and of the steps that are left."""
    with time_limit(share * seconds_left()), work_limit(share * steps_left()):
        yield


@contextmanager
def without_collection() -> Iterator[None]:
    """For building many small lists and no cycles, where the collector only costs time."""
    enabled = gc.isenabled()
    if enabled:  # otherwise another thread may be about to switch it on again
        gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def seconds_left() -> float:
    """Until the time limit; infinite if there is none."""
    return _deadline.get() - monotonic()


def steps_left() -> float:
    """Of the limit on work; infinite if there is none."""
    budget = _budget.get()
    return budget.steps - budget.spent if budget else inf


def check_time(steps: int = 1) -> None:
    """Count some `steps` of work, and raise `Stopped` past any limit. A step is one turn of a loop,
    or about 0.1 ms in a library. Waiting counts none, since how long it lasts depends on the
    machine."""
    if monotonic() >= _deadline.get():
        raise Stopped
    if budget := _budget.get():
        budget.spent += steps
        if budget.spent > budget.steps:
            raise Stopped("the limit on work was reached")


def acquire(lock: "RLock") -> None:
    """Wait for a lock, within the time limit."""
    while not lock.acquire(timeout=0.05):
        check_time(0)


@contextmanager
def reporting(reporter: Reporter) -> Iterator[None]:
    """Long work inside calls `reporter(task, share done)`."""
    with setting(_reporter, reporter):
        yield


def progress(task: str, share: float, steps: int = 1) -> None:
    """`check_time`, and report that a `share` of a `task` is done."""
    check_time(steps)
    if reporter := _reporter.get():
        reporter(task, share)


class Enumeration(Generic[T]):
    """A stream of up to `limit` answers from a `source`, computed as they are read and
    remembered.

    Once it has been read to its end, `complete` says whether no answer is missing, and `stopped`
    whether a limit cut it short, with the `reason`. `timeout` counts computing time only. The
    source is advanced only while `lock` is held.
    """

    def __init__(
        self,
        source: Iterable[T],
        limit: int | None = None,
        timeout: float | None = None,
        lock: "RLock | None" = None,
    ) -> None:
        self.complete = False
        self.stopped, self.reason = False, ""
        self._source: Iterator[T] | None = iter(source)
        self._limit = limit
        self._time = inf if timeout is None else timeout
        self._found: list[T] = []
        self._lock = lock or RLock()

    def __iter__(self) -> Iterator[T]:
        position, found, lock = 0, self._found, self._lock
        while True:
            if position == len(found):
                with lock:
                    if position == len(found) and not self._advance():
                        return
            yield found[position]
            position += 1

    def __reduce__(self) -> tuple[Any, ...]:
        """A search cannot be pickled, so the list is read to its end."""
        found = list(self)
        state = {"complete": self.complete, "stopped": self.stopped, "reason": self.reason}
        return Enumeration, ((),), state | {"_found": found, "_source": None}

    def __repr__(self) -> str:
        """The first few."""
        shown = list(islice(self, _SHOWN + 1))
        more = len(shown) > _SHOWN or not self.complete
        return "[" + ", ".join([*map(repr, shown[:_SHOWN]), *(["…"] if more else [])]) + "]"

    def _advance(self) -> bool:
        # Put back only on success: a generator that raised would look exhausted, hence complete.
        source, self._source = self._source, None
        if source is None:
            return False
        full = len(self._found) == self._limit
        start = monotonic()
        token = _deadline.set(min(start + self._time, _deadline.get()))
        try:
            check_time()
            item = next(source)
        except StopIteration:
            self.complete = True
            return False
        except Stopped as stop:
            self.stopped, self.reason = not full, str(stop)
            return False
        finally:
            _deadline.reset(token)
        if full:
            return False
        self._time -= monotonic() - start
        self._found.append(item)
        self._source = source
        return True
