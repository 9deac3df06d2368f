"""Which columns hold a protected characteristic."""

import re
from collections.abc import Sequence

from cbr.reading import words as known
from cbr.reading.schema import words

_MARK = re.compile(rf"\b({'|'.join(known.PROTECTED.values())})\b")


def marks_protected(name: str, values: Sequence[str] = ()) -> bool:
    """Tell from the words of a column's `name`, and from its `values` if it has only a few.

    Neither Essex, a sex offence, a cap's colour nor a film's genre counts.
    """
    plain = re.sub(known.OTHER_SENSE, "other", re.sub(r" ?\d+", "", words(name)))
    rest, values = set(plain.split()), list(map(words, values))
    if colour := rest & {"colour", "color"}:
        plain += " race" if rest & known.PERSONS or rest - colour <= {"code", "group"} else ""
    if re.search(rf"\b({known.PERHAPS_PROTECTED})\b", plain) and len(values) <= 6:
        plain += " sex" if any(re.fullmatch(known.GROUP_VALUES, value) for value in values) else ""
    return bool(_MARK.search(plain)) or len({v for v in values if re.fullmatch(known.SEXES, v)}) > 1
