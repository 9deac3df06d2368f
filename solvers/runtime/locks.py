"""One thread at a time in an object that holds a solver or a growing circuit."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar, cast

from solvers.runtime.limits import acquire

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


def exclusive(method: F) -> F:
    """The method runs while it holds its object's `lock`, which must be reentrant."""

    @wraps(method)
    def locked(self: Any, *arguments: Any, **options: Any) -> Any:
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

    Python 3.11's own takes a second lock, shared by all objects, and the two could deadlock.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        name, self.__doc__ = compute.__name__, compute.__doc__

        def once(owner: Any) -> T:
            known: dict[str, T] = vars(owner)
            if name not in known:
                known[name] = compute(owner)
            return known[name]

        self._once = exclusive(once)

    def __get__(self, owner: Any, _: object = None) -> T:
        return cast(T, self) if owner is None else self._once(owner)
