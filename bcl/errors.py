"""The one error for input that cannot be used."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from numbers import Integral, Real
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

F = TypeVar("F", bound=Callable[..., Any])


class InputError(ValueError):
    """The message names the place, the cause and the remedy."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Name the place of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first `most` items with commas, and how many more there are."""
    shown = [str(item) for item in items]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, or with the names there are."""
    from difflib import get_close_matches

    names = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(name.casefold()[:100], names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from: {listing(names.values(), 12)}." if names else "There are none."


def expect(value: object, kind: type | tuple[type, ...], remedy: str) -> None:
    """Refuse a value of another type. Of several kinds, the message names the first."""
    if not isinstance(value, kind):
        name = (kind[0] if isinstance(kind, tuple) else kind).__name__
        raise InputError(f"this needs a {name}, not {type(value).__name__}. {remedy}".strip())


_LENIENT = {int: Integral, float: Real, Sequence: Iterable}


def _kinds(annotation: Any) -> tuple[type, ...]:
    """The classes that an annotation admits; `object` where it is no matter of class."""
    if get_origin(annotation) in (Union, UnionType):
        return tuple(kind for member in get_args(annotation) for kind in _kinds(member))
    kind = get_origin(annotation) or annotation
    plain = isinstance(kind, type) and kind not in (Any, bool)
    return (_LENIENT.get(kind, kind) if plain else object,)


def checking_types(function: F) -> F:
    """For a public function: an argument that its annotation does not admit is an `InputError`."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    kinds = {name: _kinds(kind) for name, kind in function.__annotations__.items()}

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        for name, value in (*zip(names, arguments), *options.items()):
            if name in names and not isinstance(value, kinds.get(name, object)):
                with at(f"{function.__name__}({name}=…)"):
                    expect(value, kinds[name], getattr(kinds[name][0], "how_to_get", ""))
        return function(*arguments, **options)

    return cast(F, checked)
