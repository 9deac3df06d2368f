"""The public names of `bcl`."""

from bcl.classifier import Classifier
from bcl.decide import Answer, entails, satisfiable, valid
from bcl.decision import Decision
from bcl.definitions import expand
from bcl.errors import InputError
from bcl.exchange import from_sympy, to_sympy
from bcl.foreign import classifier_from_formula, classifier_from_table, classifier_from_tree
from bcl.formula import (
    COMPL,
    FALSE,
    TRUE,
    TWO_MON,
    Formula,
    atom,
    atoms,
    bias,
    box,
    cn,
    compare,
    conjunction,
    diamond,
    disjunction,
    notion,
    t,
)
from bcl.models import Model
from bcl.parser import parse
from bcl.terms import Term
from bcl.vocabulary import Feature, Situation, Vocabulary
from solvers.limits import Stopped, time_limit

__all__ = [
    "COMPL",
    "FALSE",
    "TRUE",
    "TWO_MON",
    "Answer",
    "Classifier",
    "Decision",
    "Feature",
    "Formula",
    "InputError",
    "Model",
    "Situation",
    "Stopped",
    "Term",
    "Vocabulary",
    "atom",
    "atoms",
    "bias",
    "box",
    "classifier_from_formula",
    "classifier_from_table",
    "classifier_from_tree",
    "cn",
    "compare",
    "conjunction",
    "diamond",
    "disjunction",
    "entails",
    "expand",
    "from_sympy",
    "notion",
    "parse",
    "satisfiable",
    "t",
    "time_limit",
    "to_sympy",
    "valid",
]
