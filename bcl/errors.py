"""The error for input that cannot be used, and helpers for wording and raising it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

F = TypeVar("F", bound=Callable[..., Any])


class InputError(ValueError):
    """Raised for input that cannot be used. The message names the place, the cause and the
    remedy."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a `place` before the message of any `InputError` that is raised inside the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def listing(items: Iterable[object], most: int = 8) -> str:
    """Return the first `most` of the `items`, joined by commas, and how many more there are."""
    shown = [str(item) for item in items]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the `known` name closest to `name`, or else lists them."""

    names = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(name.casefold()[:100], names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from: {listing(names.values(), 12)}." if names else "There are none."


def expect(value: object, kind: type | tuple[type, ...], remedy: str) -> None:
    """Raise an `InputError` that ends in a `remedy`, unless a `value` is of this `kind`. If several
    kinds are given, the message names the first."""
    if not isinstance(value, kind):
        name = (kind[0] if isinstance(kind, tuple) else kind).__name__
        raise InputError(f"this needs a {name}, not {type(value).__name__}. {remedy}".strip())


_LENIENT = {int: Integral, float: Real, Sequence: Iterable}


def _kinds(annotation: Any) -> tuple[type, ...]:
    """Return the classes that an `annotation` admits, or `object` if it cannot be checked by
    class."""
    if get_origin(annotation) in (Union, UnionType):
        return tuple(kind for member in get_args(annotation) for kind in _kinds(member))
    kind = get_origin(annotation) or annotation
    plain = isinstance(kind, type) and kind not in (Any, bool)
    return (_LENIENT.get(kind, kind) if plain else object,)


def checking_types(function: F) -> F:
    """Make a public `function` raise `InputError` for an argument that its annotation does not
    admit."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    kinds = {name: _kinds(kind) for name, kind in function.__annotations__.items()}

    @wraps(function)
    def checked(*arguments: object, **options: object) -> object:
        for name, value in (*zip(names, arguments), *options.items()):
            if name in names and not isinstance(value, kinds.get(name, object)):
                with at(f"{function.__name__}({name}=…)"):
                    expect(value, kinds[name], getattr(kinds[name][0], "how_to_get", ""))
        return function(*arguments, **options)

    return cast(F, checked)
