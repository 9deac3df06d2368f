"""The operators of BCL."""

from enum import Enum, auto

NOTIONS = ("Imp", "PImp", "wAXp", "AXp", "wCXp", "CXp")


class Op(Enum):
    """The operator at the root of a formula."""

    TRUE = auto()
    FALSE = auto()
    ATOM = auto()  # data: the name
    COMPARE = auto()  # data: (name, relation, value)
    OUTCOME = auto()  # data: an outcome's number, or OPEN
    NOT = auto()
    AND = auto()
    OR = auto()
    IMPLIES = auto()
    IFF = auto()
    BOX = auto()  # data: the sorted names of X
    DIAMOND = auto()
    COMPL = auto()
    TWO_MON = auto()
    CN = auto()  # data: (X, Y), with None for Y = A
    NOTION = auto()  # data: (name, outcome); the argument is the term
    BIAS = auto()  # data: (P, outcome)
    OBSERVED = auto()  # data: Observations, a bulk conjunction of ⟨∅⟩(cn(s, A) ∧ t(x))
