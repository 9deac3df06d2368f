"""Which columns hold a protected characteristic."""

import re
from collections.abc import Sequence

from cbr.reading.schema import words
from cbr.reading.words import GROUP_VALUES, PERHAPS_PROTECTED, PROTECTED, SEXES

_OTHER_SENSE = (
    r"\b(sex (offen[cs]e|offender|crime)s?|race (time|distance|result)s?|\w+ rat(io|e))\b"
)
_OF_A_PERSON = {"skin", "applicant", "defendant", "person", "client", "customer", "suspect"}
_OF_A_PERSON |= {"offender", "victim", "driver", "arrestee", "employee", "patient", "subject"}
_MARK = re.compile(rf"\b({'|'.join(PROTECTED.values())})\b")


def marks_protected(name: str, values: Sequence[str] = ()) -> bool:
    """Tell from the words of a column's `name`, and from its `values` if it has only a few.

    Neither Essex, a sex offence, a cap's colour nor a film's genre counts.
    """
    plain = re.sub(_OTHER_SENSE, "other", re.sub(r" ?\d+", "", words(name)))
    rest, values = set(plain.split()), list(map(words, values))
    if colour := rest & {"colour", "color"}:
        plain += " race" if rest & _OF_A_PERSON or rest - colour <= {"code", "group"} else ""
    if re.search(rf"\b({PERHAPS_PROTECTED})\b", plain) and len(values) <= 6:
        plain += " sex" if any(re.fullmatch(GROUP_VALUES, value) for value in values) else ""
    return bool(_MARK.search(plain)) or len({v for v in values if re.fullmatch(SEXES, v)}) > 1
