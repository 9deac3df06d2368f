"""Limits on time and on work, progress, and enumerations that say whether they are complete."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from math import inf
from threading import RLock
from time import monotonic, process_time
from typing import Generic, TypeVar

T = TypeVar("T")
_SHOWN = 10  # A list's repr shows this many answers.
Reporter = Callable[[str, float], None]


@dataclass(slots=True)
class _Budget:
    """How many `steps` of work a limit allows, and how many have been `spent`."""

    steps: float
    spent: int = 0


@dataclass(slots=True)
class _ProcessorLimit:
    """When work stops, with this `reason`: once the `clock` and the `processor`'s time have both
    reached these readings."""

    clock: float
    processor: float
    reason: str


_processor: ContextVar[_ProcessorLimit | None] = ContextVar("processor", default=None)
_deadline: ContextVar[float] = ContextVar("deadline", default=inf)
_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)
_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


class Stopped(Exception):
    """Raised when a limit, named by `reason`, ends the work before there is an answer. It means
    neither yes nor no."""

    def __init__(self, reason: str = "the time limit was reached") -> None:
        super().__init__(reason)


class OutOfEffort(Exception):
    """Raised when one method has spent the effort allowed to it, so that another takes over."""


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
    """Make the work inside the block raise `Stopped` after `seconds`, or never if that is None. An
    enclosing limit still applies."""
    end = inf if seconds is None else monotonic() + seconds
    with setting(_deadline, min(end, _deadline.get())):
        yield


def processor_limit(seconds: float, reason: str) -> AbstractContextManager[None]:
    """Make the work inside the block raise `Stopped`, with this `reason`, once it has kept a
    processor busy for so many `seconds`. Other programs on the machine take nothing from that time,
    and nor do parallel threads. It replaces an enclosing limit of this kind."""
    limit = _ProcessorLimit(monotonic() + seconds, process_time() + seconds, reason)
    return setting(_processor, limit)


@contextmanager
def work_limit(steps: float) -> Iterator[None]:
    """Make the work inside the block raise `Stopped` after this many `steps`, which is at the same
    point on every machine. The steps count against an enclosing limit too."""
    outer, own = _budget.get(), _Budget(min(steps, steps_left()))
    try:
        with setting(_budget, own):
            yield
    finally:
        if outer:
            outer.spent += own.spent


@contextmanager
def allowance(steps: float) -> Iterator[_Budget]:
    """Leave the block quietly once its work has taken this many `steps`, and yield the count of
    those `spent`. An enclosing limit still raises `Stopped`."""
    with work_limit(steps):
        own = _budget.get()
        assert own is not None
        try:
            yield own
        except Stopped:
            if own.spent <= own.steps:
                raise
    if own.spent > own.steps:
        check_time(0)


@contextmanager
def share_of_limits(share: float) -> Iterator[None]:
    """Limit the work inside the block to this `share` of the time and of the steps that are
    left."""
    outer = _processor.get()
    own = processor_limit(share * processor_seconds_left(), outer.reason) if outer else None
    with time_limit(share * seconds_left()), work_limit(share * steps_left()), own or nullcontext():
        yield


@contextmanager
def without_collection() -> Iterator[None]:
    """Switch the garbage collector off within the block. This is for code that builds many small
    lists and no cycles, where collecting only costs time."""
    enabled = gc.isenabled()
    if enabled:  # If it is off already, whoever switched it off will switch it on again.
        gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def seconds_left() -> float:
    """Return the seconds until the time limit, or infinity if there is none."""
    return _deadline.get() - monotonic()


def processor_seconds_left() -> float:
    """Return the seconds that the `processor_limit` still allows, or infinity if there is none."""
    limit = _processor.get()
    return max(limit.clock - monotonic(), limit.processor - process_time()) if limit else inf


def steps_left() -> float:
    """Return the steps left under the limit on work, or infinity if there is none."""
    budget = _budget.get()
    return budget.steps - budget.spent if budget else inf


def check_time(steps: int = 1) -> None:
    """Count some `steps` of work, and raise `Stopped` if any limit has been passed.

    A step is one turn of a loop, or about 0.1 ms in a library. Waiting counts as no steps, since
    how long it lasts depends on the machine.
    """
    if (now := monotonic()) >= _deadline.get():
        raise Stopped
    if (limit := _processor.get()) and now >= limit.clock and process_time() >= limit.processor:
        raise Stopped(limit.reason)
    if budget := _budget.get():
        budget.spent += steps
        if budget.spent > budget.steps:
            raise Stopped("the limit on work was reached")


def acquire(lock: "RLock") -> None:
    """Acquire a `lock`, or raise `Stopped` if the time limit passes first."""
    while not lock.acquire(timeout=0.05):
        check_time(0)


@contextmanager
def reporting(reporter: Reporter) -> Iterator[None]:
    """Make long work inside the block call `reporter(task, share)` with the share that is done."""
    with setting(_reporter, reporter):
        yield


def progress(task: str, share: float, steps: int = 1) -> None:
    """Count some `steps` as `check_time` does, and report that a `share` of a `task` is done."""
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

    def __reduce__(self) -> tuple[object, ...]:
        """Read the list to its end and pickle the answers, since a running search cannot be
        pickled."""
        found = list(self)
        state = {"complete": self.complete, "stopped": self.stopped, "reason": self.reason}
        return Enumeration, ((),), state | {"_found": found, "_source": None}

    def __repr__(self) -> str:
        """Show the first few answers, computing them if need be."""
        shown = list(islice(self, _SHOWN + 1))
        more = len(shown) > _SHOWN or not self.complete
        return "[" + ", ".join([*map(repr, shown[:_SHOWN]), *(["…"] if more else [])]) + "]"

    def _advance(self) -> bool:
        """Compute one more answer within the limits, and return whether one was added."""
        # The source is put back only on success. A generator that has raised would look exhausted,
        # and so the list would seem complete.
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
