"""Which columns hold a protected characteristic."""

import re
from collections.abc import Sequence

from cbr.reading import known_words as known
from cbr.reading.schema import text, words
from solvers.dominance.bitsets import Array

_MARK = re.compile(rf"\b({'|'.join(known.PROTECTED.values())})\b")
_PERHAPS = re.compile(rf"\b({known.PERHAPS_PROTECTED})\b")


def marks_protected(name: str, values: Sequence[str] | Array = ()) -> bool:
    """Tell from the words of a column's `name`, and from its `values` if it has only a few.

    Neither Essex, a sex offence, a cap's colour nor a film's genre counts.
    """
    plain = re.sub(known.OTHER_SENSE, "other", words(name))
    if _PERHAPS.search(plain) and len(values) <= 6:
        spelt = (words(text(value, "a value")) for value in values)
        plain += " sex" if any(re.fullmatch(known.GROUP_VALUES, v) for v in spelt) else ""
    worded = {*map(words, values)} if isinstance(values, list) and len(values) <= 12 else ()
    return bool(_MARK.search(plain)) or sum(bool(re.fullmatch(known.SEXES, v)) for v in worded) > 1
