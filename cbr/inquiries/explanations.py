"""Why a case gets its outcome, and what would change it."""

from contextlib import suppress
from functools import partial
from itertools import starmap
from math import inf
from typing import TypeGuard

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.explaining.decision import Choice, Decision, Kind
from bcl.explaining.sensitivity import Unknown
from bcl.explaining.sufficient import Sufficient
from bcl.options import default_limit
from bcl.space.vocabulary import Situation
from bcl.syntax.formula import Formula
from bcl.syntax.terms import Term
from cbr.inquiries import accounts
from cbr.inquiries.attempts import attempt
from cbr.present.answers import absences, explanation
from cbr.present.answers.explanation import WORDED, Changed, Counterfactual, Details, Way
from cbr.present.text.reply import Listed, Reply
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.reasoners.precedent.goals import MET, End
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.rounding import roundings
from solvers.runtime.limits import Enumeration, Stopped, share_of_limits


def has_range(reasoner: Reasoner) -> TypeGuard[Precedent]:
    """Return whether the `reasoner` predicts a range of grades, rather than one outcome."""
    return reasoner.vocabulary.graded and isinstance(reasoner, Precedent)


def _changed(reasoner: Reasoner, other: Situation) -> Changed:
    if not has_range(reasoner):
        return Changed(other, reasoner.classifier.predict(other))
    found = reasoner.predict(other)
    return Changed(other, found.outcome, found)


def _rounder(decision: Decision, other: Situation) -> Situation:
    """Round each changed number further away from the case, as long as the outcome stays."""
    classifier, vocabulary, case = decision.classifier, decision.vocabulary, decision.situation
    wanted = classifier.predict(other)
    for index in vocabulary.valued:
        old, new, feature = case.value(index), other.value(index), vocabulary[index]
        if isinstance(old, str) or isinstance(new, str) or old == new:
            continue
        for value in list(roundings(new, new > old))[:-1]:
            with suppress(InputError):  # the value is outside its domain, or breaks a constraint
                values = other.values | {feature.name: value}
                near = classifier.situation(dict.fromkeys(other.facts, True) | values)
                if feature.advisable()[near.ranks[index]] and classifier.predict(near) == wanted:
                    other = near
                    break
    return other


def _way(reasoner: Reasoner, decision: Decision, other: Situation) -> Way:
    return Way(_changed(reasoner, other), _changed(reasoner, _rounder(decision, other)))


def _counterfactual(
    reasoner: Reasoner, decision: Decision, cxp: Term, end: End | None
) -> Counterfactual:
    """Find a change to the features of a `cxp`. For an `end` of a range of grades, it must leave
    the case out of conflict."""
    vocabulary, other = decision.vocabulary, decision.counterfactual(cxp)
    if other is not None and end is not None:
        reasoner, decision = end.whole, end.lifted.explain(decision.situation)
        other = decision.vocabulary.situation(other)
        if end.lifted.predict(other) != MET:
            other = decision.why_not(MET, set(vocabulary.names) - set(cxp.features))
        if other is None:
            return Counterfactual(None, conflicting=True)
    return Counterfactual(None if other is None else _way(reasoner, decision, other))


def explain(
    reasoner: Reasoner,
    decision: Decision,
    kind: Kind,
    choice: Choice | None = None,
    many: bool = False,
    limit: int | None = None,
    end: End | None = None,
    minimal: bool = False,
    seconds: float = inf,
) -> Reply:
    """Find one explanation of this `kind` for a `decision` or, with `many`, up to `limit` of them.
    The decision may be an `end` of a range of grades. One AXp of a trained model is sought within a
    budget, unless it must be `minimal`. A list, or the best explanation, is sought for so many
    `seconds` of processor time."""
    choice, words = choice or {}, wording(reasoner)
    avoid = choice.get("avoid", ())
    budgeted = kind == "axp" and not minimal
    search_one = decision.axp if budgeted else partial(decision.explanation, kind)
    if many:
        with default_limit(seconds):
            found = Listed.of(decision.explanations(kind, limit, **choice))
    else:
        best = choice.get("smallest") or choice.get("costs") or choice.get("prefer")
        try:
            with default_limit(seconds if best else inf), share_of_limits(0.8 if best else 1):
                one = search_one(**choice)
        except Stopped as stop:
            if not best:
                raise
            any_one = explain(reasoner, decision, kind, {"avoid": avoid}, end=end, seconds=seconds)
            is_only = any_one.data.get("complete")
            return any_one if is_only else explanation.not_the_best(any_one, str(stop))
        if isinstance(one, Sufficient):
            return explanation.sufficient(reasoner, decision, one)
        with default_limit(seconds):
            only = one is None or attempt(partial(decision.is_only, kind, one, avoid))
        found = Listed([] if one is None else [one], bool(only))

    def details(at: int, term: Term) -> Details:
        if kind == "cxp":
            search = partial(_counterfactual, reasoner, decision, term, end)
            return Details(counterfactual=attempt(search) if at < WORDED else None)
        absent = absences.folding(term)[1] if at < WORDED else None
        kept_out = attempt(partial(accounts.kept_out, words, decision, absent)) if absent else None
        return Details(accounts.backing(words, decision, term), kept_out or ())

    own, whole = list(starmap(details, enumerate(found.entries))), end.whole if end else None
    return explanation.explanations(reasoner, decision, kind, found, own, many, bool(avoid), whole)


def features(decision: Decision) -> Reply:
    """Find which features are necessary, relevant and irrelevant to a `decision`, as far as the
    limits allow."""
    found = {"necessary": attempt(decision.necessary), "relevant": attempt(decision.relevant)}
    found["irrelevant"] = None if found["relevant"] is None else decision.irrelevant()
    return explanation.features(decision.vocabulary, found)


def shares(decision: Decision) -> Reply:
    """Find the share of a `decision`'s AXps that each feature is in."""
    return explanation.shares(decision.vocabulary, attempt(decision.shares))


def why_not(
    reasoner: Reasoner,
    decision: Decision,
    sought: str | None,
    ways: Enumeration[Situation],
    held: str,
    seconds: float = inf,
) -> Reply:
    """Follow the `ways` from a `decision` to the outcome or the grades `sought`, for so many
    `seconds` of processor time. `held` says in words what may not change."""
    with default_limit(seconds):
        others = list(ways)
    found = [_way(reasoner, decision, other) for other in others]
    stopped = ways.reason if ways.stopped else None
    return explanation.why_not(reasoner, decision, sought, found, held, stopped)


def term_test(
    reasoner: Reasoner, decision: Decision, term: Formula, kind: Kind, end: End | None = None
) -> Reply:
    """Test the user's own `term` as an explanation of a `decision`, which may be an `end` of a
    range."""
    test, judge = decision.test(term), end.whole if end else reasoner
    other = None if test.counterexample is None else _changed(judge, test.counterexample)
    return explanation.term_test(judge, decision.situation, term, kind, test, other)


def incomplete(reasoner: Reasoner, situation: Situation, unknown: Unknown) -> Reply:
    """Find what can still be predicted for a `situation` with `unknown` values."""
    if not has_range(reasoner):
        return explanation.incomplete(reasoner, reasoner.classifier.completions(situation, unknown))
    either, is_torn = reasoner.vocabulary.with_outcomes(["apart", "torn"]), reasoner.torn
    torn = Classifier(either, lambda s: (-is_torn(s), is_torn(s)), reasoner.casebase.constraint)
    ends = [reasoner.bound(x).completions(situation, unknown) for x in (1, 0)]
    return explanation.incomplete_range(reasoner, torn.completions(situation, unknown), ends)
