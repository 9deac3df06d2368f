"""The public names of `cbr`."""

from bcl.errors import InputError
from cbr.argumentation.general import GeneralAACBR
from cbr.argumentation.model import AACBR
from cbr.casebase import Case, Casebase
from cbr.files.load import load, load_cases
from cbr.files.write import save
from cbr.precedent.arguments import backing, best_precedents, minimal_reasons, permits, preferring
from cbr.precedent.audit import audit, history
from cbr.precedent.logic import follows, possible
from cbr.precedent.model import Precedent
from cbr.precedent.repair import repair
from cbr.precedent.sides import solve_sides
from cbr.reasoner import Prediction, Reasoner, fit
from cbr.verification.compare import compare
from cbr.verification.language import Outcome
from cbr.verification.search import verify
from cbr.verification.synthesis import verify_all
from solvers.limits import Stopped, time_limit

__all__ = [
    "AACBR", "Case", "Casebase", "GeneralAACBR", "InputError", "Outcome", "Precedent", "Prediction", "Reasoner", "Stopped", "audit", "backing", "best_precedents", "compare", "fit", "follows", "history", "load", "load_cases", "minimal_reasons", "permits", "possible", "preferring", "repair", "save", "solve_sides", "time_limit", "verify", "verify_all",
]
