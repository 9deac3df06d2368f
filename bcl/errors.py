"""The one error for input that cannot be used."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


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


def expect(value: object, kind: type, remedy: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"this needs a {kind.__name__}, not a {type(value).__name__}. {remedy}")
