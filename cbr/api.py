"""The public names of `cbr`."""

from bcl.errors import InputError
from cbr.audits.authorities import Authorities, Ruling, Rulings, authorities, rulings
from cbr.audits.chance import Chance, chance
from cbr.audits.columns import Blank, blanks_to_look_up, hidden_conflicts
from cbr.audits.court_laws import Laws, check_courts
from cbr.audits.defiance import Excess
from cbr.audits.findings import audit
from cbr.audits.gaps_by import GapUnder, gaps_by
from cbr.audits.gate import Update, permits
from cbr.audits.groups import Contrast, GroupAudit, groups
from cbr.audits.held_out import HeldOut, held_out
from cbr.audits.history import history
from cbr.audits.leaks import Leak, leaks
from cbr.audits.repair import Repair, repair
from cbr.audits.review import Review, Surprise, review
from cbr.audits.trends import Trend, trends
from cbr.casebase import Casebase
from cbr.certificates.opening import Checked, check_certificate
from cbr.certificates.questions import Question
from cbr.certificates.writing import certify, write_certificate
from cbr.definitions.algebra import Algebra, Point, Truth
from cbr.definitions.cases import Cases, Definition, PastCase
from cbr.definitions.language import Outcome
from cbr.definitions.spaces import Space
from cbr.evaluation import Score, evaluate
from cbr.files.load import load, load_cases
from cbr.files.save import save
from cbr.frames import Entries, Findings
from cbr.gains.ranking import main_reasons
from cbr.gains.results import CaseReasons, MainReason, MainReasons
from cbr.inquiries.counterexamples import counterexample_graph
from cbr.inquiries.report import html_report
from cbr.inquiries.trained import model_summary
from cbr.model_audit import Defiance, GroupGaps, ModelAudit, audit_model
from cbr.predictors.held import Authority, Held, ModelWarning, hold
from cbr.present.pictures.aacbr import attack_graph, dispute_tree
from cbr.present.pictures.graphs import conflict_graph
from cbr.present.pictures.regions import regions
from cbr.present.pictures.timeline import timeline
from cbr.present.text.drawing import Drawing
from cbr.reading.contents import Case
from cbr.reasoners.aacbr.dispute import Dispute
from cbr.reasoners.aacbr.export import export_framework
from cbr.reasoners.aacbr.general import GeneralAACBR
from cbr.reasoners.aacbr.reasoner import AACBR
from cbr.reasoners.answers import Consistency, Prediction, Predictions
from cbr.reasoners.base import Reasoner
from cbr.reasoners.cautious import cautious
from cbr.reasoners.courts.standing import Standing, standing
from cbr.reasoners.custom import definition
from cbr.reasoners.fitting import fit
from cbr.reasoners.precedent.arguments import (
    Citation,
    backing,
    best_precedents,
    minimal_reasons,
    preferring,
)
from cbr.reasoners.precedent.export import translate
from cbr.reasoners.precedent.logic import follows, possible
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.reasoners.precedent.sides import Sides, solve_sides
from cbr.reasoners.scorecard.card import Card
from cbr.reasoners.scorecard.citing import Balance
from cbr.reasoners.scorecard.reasoner import Scorecard, Scored
from cbr.reproduction import Reproduction, reproduce
from cbr.verification.asking import verify
from cbr.verification.compare import Comparison, compare
from cbr.verification.differences import Difference
from cbr.verification.predictors.faults import Fault
from cbr.verification.replay import Counterexample
from cbr.verification.score_results import Change, Changes, LargestChange, ScorePair, ScoreVerdict
from cbr.verification.synthesis import Agreement, compare_all, verify_all
from cbr.verification.verdict import Verification
from solvers.runtime.limits import Stopped, time_limit

__all__ = [
    "AACBR",
    "Agreement",
    "Algebra",
    "Authorities",
    "Authority",
    "Balance",
    "Blank",
    "Card",
    "Case",
    "CaseReasons",
    "Casebase",
    "Cases",
    "Chance",
    "Change",
    "Changes",
    "Checked",
    "Citation",
    "Comparison",
    "Consistency",
    "Contrast",
    "Counterexample",
    "Defiance",
    "Definition",
    "Difference",
    "Dispute",
    "Drawing",
    "Entries",
    "Excess",
    "Fault",
    "Findings",
    "GapUnder",
    "GeneralAACBR",
    "GroupAudit",
    "GroupGaps",
    "Held",
    "HeldOut",
    "InputError",
    "LargestChange",
    "Laws",
    "Leak",
    "MainReason",
    "MainReasons",
    "ModelAudit",
    "ModelWarning",
    "Outcome",
    "PastCase",
    "Point",
    "Precedent",
    "Prediction",
    "Predictions",
    "Question",
    "Reasoner",
    "Repair",
    "Reproduction",
    "Review",
    "Ruling",
    "Rulings",
    "Score",
    "ScorePair",
    "ScoreVerdict",
    "Scorecard",
    "Scored",
    "Sides",
    "Space",
    "Standing",
    "Stopped",
    "Surprise",
    "Trend",
    "Truth",
    "Update",
    "Verification",
    "attack_graph",
    "audit",
    "audit_model",
    "authorities",
    "backing",
    "best_precedents",
    "blanks_to_look_up",
    "cautious",
    "certify",
    "chance",
    "check_certificate",
    "check_courts",
    "compare",
    "compare_all",
    "conflict_graph",
    "counterexample_graph",
    "definition",
    "dispute_tree",
    "evaluate",
    "export_framework",
    "fit",
    "follows",
    "gaps_by",
    "groups",
    "held_out",
    "hidden_conflicts",
    "history",
    "hold",
    "html_report",
    "leaks",
    "load",
    "load_cases",
    "main_reasons",
    "minimal_reasons",
    "model_summary",
    "permits",
    "possible",
    "preferring",
    "regions",
    "repair",
    "reproduce",
    "review",
    "rulings",
    "save",
    "solve_sides",
    "standing",
    "time_limit",
    "timeline",
    "translate",
    "trends",
    "verify",
    "verify_all",
    "write_certificate",
]
