"""Names that mark a column as a protected characteristic."""

import re

_MARKS = {"sex", "gender", "race", "racial", "ethnicity", "ethnic", "religion", "religious"}
_MARKS |= {"nationality", "disability", "disabilities", "disabled", "male", "female"}
_OTHER_SENSE = re.compile(
    r"\b(sex (offen[cs]e|offender|crime)s?|race (time|distance|result)s?|\w+ (ratio|rate))\b"
)
_OF_A_PERSON = {"skin", "applicant", "defendant", "person", "client", "customer", "suspect"}
_OF_A_PERSON |= {"offender", "victim", "driver", "arrestee", "employee", "patient", "subject"}


def marks_protected(name: str) -> bool:
    """By its words, so that neither Essex, a sex offence nor a cap's colour counts."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    plain = " ".join(re.findall(r"[^\W\d_]+", spaced.casefold()))
    words = set(_OTHER_SENSE.sub("other", plain).split())
    if colour := words & {"colour", "color"}:
        words |= {"race"} if words & _OF_A_PERSON or words - colour <= {"code", "group"} else set()
    return bool(words & _MARKS) or {"national", "origin"} <= words
