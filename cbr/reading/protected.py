"""Names that mark a column as a protected characteristic."""

import re

_MARKS = {"sex", "gender", "race", "racial", "ethnicity", "ethnic", "religion", "religious"}
_MARKS |= {"nationality", "disability", "disabilities", "disabled", "male", "female"}
_OTHER_SENSE = {"offence", "offences", "offense", "offenses", "offender", "crime", "crimes"}
_OTHER_SENSE |= {"time", "distance", "result", "ratio", "rate"}
_OF_A_PERSON = {"skin", "applicant", "defendant", "person", "client", "customer", "code", "group"}


def marks_protected(name: str) -> bool:
    """By its words, so that neither Essex nor a cap's colour counts."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    words = set(re.findall(r"[^\W\d_]+", spaced.casefold()))
    if (colour := words & {"colour", "color"}) and words - colour <= _OF_A_PERSON:
        return True
    return bool(words & _MARKS or {"national", "origin"} <= words) and not words & _OTHER_SENSE
