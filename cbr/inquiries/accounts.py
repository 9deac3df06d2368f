"""What each family of reasoners has to say for itself, where that takes a search or a count.

Each function chooses by the class of a `Wording`. A family that needs no search registers nothing
here, and overrides the method of `Wording` instead.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import singledispatch
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from bcl.explaining.decision import Decision
from bcl.space.vocabulary import OPEN, Situation
from bcl.syntax.terms import Term
from cbr.inquiries.attempts import attempt
from cbr.present.text import points
from cbr.present.text.blocks import Block, Heading
from cbr.present.text.details import as_many_as_fit, verbose
from cbr.present.text.reply import Listed, Reply
from cbr.present.wording.aacbr import AACBRWording
from cbr.present.wording.base import Wording
from cbr.present.wording.hierarchy import HierarchyWording
from cbr.present.wording.precedent import PrecedentWording
from cbr.present.wording.scorecard import ScorecardWording
from cbr.present.wording.trained import TrainedWording
from cbr.present.wording.within import WithinWording
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.hierarchy.downplaying import closest, distinctions
from cbr.reasoners.precedent import arguments
from cbr.reasoners.precedent.coverage import landmark_reach, measure_situations
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

if TYPE_CHECKING:
    from cbr.audits.held_out import HeldOut
    from cbr.predictors.held import Held


_COUNTED = 20  # grades, beyond which the situations of each are not counted; a guess
_GROUPS = 5  # whose own findings are shown after a check; a matter of taste
_REASONS = 10  # minimal reasons that are listed for an outcome; a matter of taste


@singledispatch
def notes(words: Wording) -> list[str]:
    """Return the warnings that a user should read before trusting the reasoner."""
    return words.notes()


@singledispatch
def check(words: Wording, result: Consistency) -> Reply:
    """Return what the reasoner adds to the `result` of a consistency check."""
    return words.check(result)


@singledispatch
def grounds(words: Wording, situation: Situation, prediction: Prediction) -> list[Block]:
    """Say in a line or two what a `prediction` rests on."""
    return words.grounds(situation, prediction)


@singledispatch
def figures(words: Wording, situation: Situation, prediction: Prediction) -> dict[str, object]:
    """Return as JSON whatever its `grounds` say that the `prediction` itself does not hold."""
    return {}


@singledispatch
def record(words: Wording) -> Reply:
    """Report how far its predictions can be trusted, if that takes a test."""
    return Reply()


@singledispatch
def despite_blanks(words: Wording, situation: Situation) -> Prediction | None:
    """Return the prediction for a `situation` with blanks, if the reasoner fills them in."""
    return None


@singledispatch
def account(words: Wording, situation: Situation, prediction: Prediction) -> Reply:
    """Return the reasoner's own kind of explanation of a `prediction`, such as a dispute."""
    return words.account(situation, prediction)


@singledispatch
def backing(words: Wording, decision: Decision, axp: Term) -> list[int] | None:
    """Return the rows of the cases that back an `axp`, or None if the model has no such notion."""
    return None


@singledispatch
def kept_out(words: Wording, decision: Decision, absent: Term) -> list[tuple[int, Term]]:
    """Return the rows of the cases for the other outcome that would apply only with one of the
    `absent` factors, each with all that it lacks, nearest first."""
    return []


@singledispatch
def structure(words: Wording, limit: int | None) -> Reply:
    """Describe what the reasoner has built from the cases, listing at most `limit` entries."""
    return words.structure(limit)


@singledispatch
def coverage(words: Wording) -> Reply:
    """Report the share of all situations that the reasoner decides."""
    return Reply()


@singledispatch
def triviality(words: Wording) -> str:
    """Return why adding a predicted case cannot change any prediction, or else ""."""
    return ""


# Precedent.


@grounds.register
def _forced_by(
    words: PrecedentWording, situation: Situation, prediction: Prediction
) -> list[Block]:
    sides = words.forcing(situation, prediction)
    return words.forced_by({side: words.reasoner.best_first(rows, x) for side, x, rows in sides})


@account.register
def _open_case(words: PrecedentWording, situation: Situation, prediction: Prediction) -> Reply:
    reasoner, vocabulary = words.reasoner, words.reasoner.vocabulary
    if prediction.status != "open" or vocabulary.graded:
        return Reply()
    best = [arguments.best_precedents(reasoner, situation, x) for x in (0, 1)]
    reasoned = reasoner.model == "reason" and words.casebase.within is None and vocabulary.factors
    reasons = [
        Listed.of(arguments.minimal_reasons(reasoner, situation, label, _REASONS))
        for label in (vocabulary.outcomes if reasoned else ())
    ]
    return words.open_case(best, reasons)


@backing.register
def _backing(words: PrecedentWording, decision: Decision, axp: Term) -> list[int] | None:
    if decision.x == OPEN or words.casebase.vocabulary.graded:
        return None
    rows = np.array(arguments.backing(words.reasoner, decision.situation, axp, decision.x), int)
    return list(words.reasoner.best_first(rows, decision.x)[0].tolist())


@structure.register
def _landmarks(words: PrecedentWording, limit: int | None) -> Reply:
    return words.landmarks([landmark_reach(words.reasoner, x) for x in (0, 1)], limit)


@coverage.register
def _decided(words: PrecedentWording) -> Reply:
    if len(words.casebase.vocabulary.outcomes) > _COUNTED:
        return Reply({"situations": None, "situations_estimate": None})
    return words.coverage(attempt(lambda: measure_situations(words.reasoner)))


@triviality.register
def _consistent(words: PrecedentWording) -> str:
    if words.reasoner.conflict_counts.any():
        return "a case added as predicted forces nothing new, even where cases conflict, as here"
    complete = words.casebase.blanks is None
    where = "in a consistent casebase" if complete else "where no conflict is certain"
    return f"{where}, a case added with a permitted outcome undoes no forcing"


# AA-CBR.


@notes.register
def _incomparable(words: AACBRWording) -> list[str]:
    reasoner, vocabulary = words.reasoner, words.reasoner.vocabulary
    categories = len(vocabulary) and all(feature.kind == "category" for feature in vocabulary)
    if categories or (len(reasoner.casebase) >= 10 and reasoner.comparable_share() < 0.05):
        return [*words.notes(), words.only_the_default()]
    return words.notes()


@kept_out.register
def _kept_out(words: AACBRWording, decision: Decision, absent: Term) -> list[tuple[int, Term]]:
    reasoner, bounds, found = words.reasoner, set(absent.bounds), []
    for argument in reasoner.framework.connected[1:]:
        check_time()
        if reasoner.casebase.outcomes[row := reasoner.row(argument)] != decision.x:
            lacked = reasoner.features(argument, decision.situation)
            if any((index, 0, 0) in bounds for index, _, _ in lacked.bounds):
                found.append((row, lacked))
    return sorted(found, key=lambda entry: (len(entry[1]), entry[0]))


@structure.register
def _arguments(words: AACBRWording, limit: int | None) -> Reply:
    return words.arguments(list(words.reasoner.concise), words.reasoner.unsurprising, limit)


@triviality.register
def _without_attacks(words: AACBRWording) -> str:
    if not words.reasoner.plain:
        return ""
    framework = words.reasoner.full_framework
    levels, against = framework.levels[1:], framework.against[1:]
    sides = levels[against], levels[~against]
    if framework.twin or any(map(order.any_above, sides, sides[::-1])):
        return ""
    return "no case is more specific than one with the opposite outcome"


# Hierarchies.


@account.register
def _closest(words: HierarchyWording, situation: Situation, prediction: Prediction) -> Reply:
    if prediction.status == "conflict":
        return Reply()
    reasoner, casebase, cited = words.reasoner, words.casebase, {}
    chain = words.chain(reasoner.steps(situation))
    query = reasoner.vocabulary.matrix([situation.ranks])
    for x in (1, 0):
        rows = np.flatnonzero(casebase.outcomes == x)
        if prediction.outcome is not None:
            rows = np.intersect1d(rows, chain[-1].rows if chain[-1].value == x else []).astype(int)
        if len(rows):
            nodes, record = reasoner.contested, reasoner.conflicts.record
            row = int(rows[closest(nodes, x, record.take(rows), query)])
            cited[row] = distinctions(nodes, x, record.take([row]), query)
    return words.argued(situation, chain, cited)


# Scorecards.


def _trust(words: Wording) -> HeldOut:
    # What fits a card would slow the start of every small command.
    from cbr.audits.held_out import held_out

    return held_out(words.reasoner)


@grounds.register
def _points(words: ScorecardWording, situation: Situation, prediction: Prediction) -> list[Block]:
    return words.scored(situation, prediction, words.reasoner.cite(situation), _trust(words))


@figures.register
def _balances(
    words: ScorecardWording, situation: Situation, prediction: Prediction
) -> dict[str, object]:
    return words.figures(situation, words.reasoner.cite(situation), _trust(words))


def _held_out(words: Wording) -> Reply:
    found = _trust(words)
    return Reply({"held_out": found.to_json()}, [points.record(words.casebase, found)])


record.register(ScorecardWording, _held_out)


@despite_blanks.register
def _with_mean_points(words: ScorecardWording, situation: Situation) -> Prediction | None:
    return words.reasoner.predict(situation)


@structure.register
def _card(words: ScorecardWording, limit: int | None) -> Reply:
    return words.card(_trust(words))


# Trained models.


def _citing(held: Held, situation: Situation, prediction: Prediction) -> tuple[Array, Array]:
    return held.citing(situation, held.casebase.vocabulary.outcome(prediction.outcome))


def _score(held: Held, situation: Situation) -> float | None:
    if not held.has_scores:
        return None
    return scores(held.base, [held.in_base(situation).to_json()])[0]


def scores(held: Held, cases: object) -> list[float | None]:
    """Return the score that a `held` model gives each of the `cases`, or None if it gives none."""
    return [None if np.isnan(score) else score for score in held.scores(cases).tolist()]


@grounds.register
def _cited(words: TrainedWording, situation: Situation, prediction: Prediction) -> list[Block]:
    held = words.reasoner
    cited = words.cited(*_citing(held, situation, prediction))
    return [*words.scored(_score(held, situation)), *cited]


@account.register
def _cited_ids(words: TrainedWording, situation: Situation, prediction: Prediction) -> Reply:
    backed, against = map(words.casebase.ids, _citing(words.reasoner, situation, prediction))
    return Reply({"backed_by": backed, "contradicted_by": against})


@figures.register
def _cited_figures(
    words: TrainedWording, situation: Situation, prediction: Prediction
) -> dict[str, object]:
    score = _score(words.reasoner, situation)
    return _cited_ids(words, situation, prediction).data | {"score": score}


# Any of them within groups.


def _by_group(words: WithinWording, ask: Callable[[Wording], Reply], most: int | None) -> Reply:
    """Gather what `ask` says of each group, and show at `most` so many of the answers."""
    asked = ((value, ask(own)) for value, own in words.groups())
    found, reply = {value: own for value, own in asked if own.blocks}, Reply()
    each: list[list[Block]] = [
        ["", Heading(f"Within {words.reasoner.within} {value}"), *own.blocks]
        for value, own in islice(found.items(), most)
    ]
    reply.blocks = as_many_as_fit(each, "group", total=len(found))[1:]
    if most is not None and len(found) > most:
        reply.add(Reply({}, verbose([f"Shown: {most:,} of {len(found):,} groups."])))
    reply.data = {"by_group": {value: own.data for value, own in found.items()}} if found else {}
    return reply


@notes.register
def _notes_of_whole(words: WithinWording) -> list[str]:
    return notes(words.whole)


@check.register
def _check_by_group(words: WithinWording, result: Consistency) -> Reply:
    if not words.findings():  # nothing else has more to say than its pairs
        return Reply()
    return _by_group(words, lambda own: check(own, own.reasoner.check()), _GROUPS)


@grounds.register
def _own_grounds(words: WithinWording, situation: Situation, prediction: Prediction) -> list[Block]:
    return grounds(words.part(situation), situation, prediction)


@figures.register
def _own_figures(
    words: WithinWording, situation: Situation, prediction: Prediction
) -> dict[str, object]:
    return figures(words.part(situation), situation, prediction)


@record.register
def _record_of_all(words: WithinWording) -> Reply:
    return _held_out(words) if isinstance(words.whole, ScorecardWording) else Reply()


@despite_blanks.register
def _own_blanks(words: WithinWording, situation: Situation) -> Prediction | None:
    return despite_blanks(words.part(situation), situation) if words.suggests else None


@account.register
def _own_account(words: WithinWording, situation: Situation, prediction: Prediction) -> Reply:
    return account(words.part(situation), situation, prediction)


@structure.register
def _structure_by_group(words: WithinWording, limit: int | None) -> Reply:
    return _by_group(words, lambda own: structure(own, limit), limit)


@triviality.register
def _trivial_in_each(words: WithinWording) -> str:
    reasons = {triviality(own) for _, own in words.groups()}
    reason = "; or ".join(sorted(reasons)) if all(reasons) else ""
    return reason and f"within each {words.reasoner.within}, {reason}"
