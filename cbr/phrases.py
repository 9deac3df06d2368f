"""Counts and lists as they read in a sentence."""

from collections.abc import Iterable

SEEN_IN_TRAINING = (
    "If the model was trained on these cases, it has seen both their decisions and their"
    " precedents, so it may defy precedent more often, or less, on new cases."
)


def count(number: int, noun: str, plural: str = "") -> str:
    """Return a `number` with its `noun`, such as "1 case" or "1,200 cases"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def series(parts: Iterable[str], word: str = "and") -> str:
    """Join `parts` as in a sentence, such as "a and b" or "a, b, and c"."""
    text, *others = list(parts) or [""]
    # Unlike `join`, `+` lets a part that is a subclass of `str` keep its links.
    for part in others[:-1]:
        text = text + ", " + part
    comma = "," if len(others) > 1 else ""
    return text + f"{comma} {word} " + others[-1] if others else text
