"""The public names of `cbr`."""

from bcl.errors import InputError
from cbr.argumentation.export import export_framework
from cbr.argumentation.general import GeneralAACBR
from cbr.argumentation.model import AACBR
from cbr.casebase import Case, Casebase
from cbr.certificate import certify, check_certificate, write_certificate
from cbr.evaluation import evaluate
from cbr.files.load import load, load_cases
from cbr.files.save import save
from cbr.precedent.arguments import backing, best_precedents, minimal_reasons, permits, preferring
from cbr.precedent.audit import audit
from cbr.precedent.export import translate
from cbr.precedent.history import history
from cbr.precedent.logic import follows, possible
from cbr.precedent.model import Precedent
from cbr.precedent.repair import repair
from cbr.precedent.sides import solve_sides
from cbr.questions import Question
from cbr.reasoner import Prediction, Reasoner, fit
from cbr.report.graphs import attack_graph, conflict_graph, counterexample_graph, dispute_tree
from cbr.report.page import report as html_report
from cbr.report.regions import regions
from cbr.verification.compare import compare
from cbr.verification.language import Outcome
from cbr.verification.search import verify
from cbr.verification.synthesis import verify_all
from solvers.limits import Stopped, time_limit

__all__ = [
    "AACBR",
    "Case",
    "Casebase",
    "GeneralAACBR",
    "InputError",
    "Outcome",
    "Precedent",
    "Prediction",
    "Question",
    "Reasoner",
    "Stopped",
    "attack_graph",
    "audit",
    "backing",
    "best_precedents",
    "certify",
    "check_certificate",
    "compare",
    "conflict_graph",
    "counterexample_graph",
    "dispute_tree",
    "evaluate",
    "export_framework",
    "fit",
    "follows",
    "history",
    "html_report",
    "load",
    "load_cases",
    "minimal_reasons",
    "permits",
    "possible",
    "preferring",
    "regions",
    "repair",
    "save",
    "solve_sides",
    "time_limit",
    "translate",
    "verify",
    "verify_all",
    "write_certificate",
]
