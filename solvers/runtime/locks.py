"""Decorators that let one thread at a time into an object that holds a solver or a growing
circuit."""

from collections.abc import Callable
from functools import wraps
from threading import RLock
from typing import Generic, Protocol, TypeVar, cast

from solvers.runtime.limits import acquire

F = TypeVar("F", bound=Callable[..., object])
S = TypeVar("S")
T = TypeVar("T")


class _Locked(Protocol):
    lock: RLock


def exclusive(method: F) -> F:
    """Make a `method` hold its object's `lock`, which must be reentrant, while it runs."""

    @wraps(method)
    def locked(self: _Locked, *arguments: object, **options: object) -> object:
        lock = self.lock
        if not lock.acquire(False):
            acquire(lock)
        try:
            return method(self, *arguments, **options)
        finally:
            lock.release()

    return cast(F, locked)


class exclusive_property(Generic[T]):
    """A cached property that is computed under its object's `lock`.

    Python 3.11's `cached_property` takes a second lock, which all objects share, and the two could
    deadlock.
    """

    def __init__(self, compute: Callable[[S], T]) -> None:
        name, self.__doc__ = compute.__name__, compute.__doc__

        def once(owner: S) -> T:
            known: dict[str, T] = vars(owner)
            if name not in known:
                known[name] = compute(owner)
            return known[name]

        self._once: Callable[..., T] = exclusive(once)

    def __get__(self, owner: object, _: object = None) -> T:
        return cast(T, self) if owner is None else self._once(owner)
