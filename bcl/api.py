"""The public names of `bcl`."""

from bcl.classifiers.classifier import Classifier, Holds
from bcl.classifiers.importers import (
    classifier_from_formula,
    classifier_from_table,
)
from bcl.deciding.models import Model
from bcl.deciding.problem import Answer, entails, satisfiable, valid
from bcl.errors import InputError
from bcl.explaining.decision import Decision, TermTest
from bcl.explaining.sensitivity import Completions
from bcl.explaining.sufficient import Sufficient
from bcl.space.vocabulary import Feature, Situation, Vocabulary
from bcl.syntax.definitions import expand
from bcl.syntax.formula import (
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
from bcl.syntax.parser import parse
from bcl.syntax.sympy_forms import from_sympy, to_sympy
from bcl.syntax.terms import Term
from bcl.trained.classifier import TrainedModel, classifier_from_estimator, classifier_from_tree
from solvers.runtime.limits import Enumeration, Stopped, time_limit

__all__ = [
    "COMPL",
    "FALSE",
    "TRUE",
    "TWO_MON",
    "Answer",
    "Classifier",
    "Completions",
    "Decision",
    "Enumeration",
    "Feature",
    "Formula",
    "Holds",
    "InputError",
    "Model",
    "Situation",
    "Stopped",
    "Sufficient",
    "Term",
    "TermTest",
    "TrainedModel",
    "Vocabulary",
    "atom",
    "atoms",
    "bias",
    "box",
    "classifier_from_estimator",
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
