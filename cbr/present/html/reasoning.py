"""The sections on the model: what it has made of the cases, its rules, and its properties."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bcl.options import either
from bcl.syntax.terms import Term
from cbr.phrases import count
from cbr.present.answers import absences
from cbr.present.answers.directions import learned_directions
from cbr.present.html.section import Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.text.blocks import Block, Items, Table
from cbr.present.text.reply import Reply
from cbr.present.text.words import grade_or_amount, is_described, rest
from cbr.reasoners.directions import direction_text

if TYPE_CHECKING:
    from cbr.verification.verdict import Verification

# Rows, nodes, rules for each outcome, and outcomes, that fill about a screen.
LISTED, _DRAWN, RULES, _EXAMPLES, _OUTCOMES, _DIRECTIONS = 8, 16, 8, 3, 4, 60
_QUESTIONS = {  # the question, and what a failure means
    "own-cases": (
        "Does {model} give each past case its real outcome?",
        "{Model} does not give every past case the outcome that it really had.",
    ),
    "a-fortiori": (
        "Does a case that is at least as strong always do at least as well?",
        "A case can do worse than one that is no stronger in any fact.",
    ),
    "cautious-monotonicity": (
        "Do {model}'s predictions stand when a case is added just as predicted?",
        "Adding a case just as {model} predicts it can change the prediction for another.",
    ),
}


def question(subject: Subject, name: str) -> list[str]:
    """Return the question that the property with this `name` asks, and what its failure means."""
    model = subject.called
    return [text.format(model=model, Model=model.capitalize()) for text in _QUESTIONS[name]]


def structure(section: Section, subject: Subject, built: Reply) -> None:
    """Write the section on what the model has `built`: landmarks, arguments or a hierarchy."""
    section.meaning = subject.wording.structure_meaning
    section.say(built)
    section.blocks += subject.wording.terms()
    section.draw(subject.wording.picture(None, _DRAWN))


def _listed(terms: Sequence[Term], notes: Sequence[str] = ()) -> Items:
    """List `terms` as rules, each with its entry of `notes`. A rule with several descriptions gets
    a list of its own, since they are too long for one sentence."""
    blocks: list[Block] = []
    for at, (term, note) in enumerate(zip(terms, notes or [""] * len(terms)), 1):
        if is_described(term):
            blocks += [f"Rule {at}{note}:", Items(absences.in_lists(term, None))]
        else:
            blocks.append((absences.in_words(term) or "always") + note)
    return Items(blocks)


def too_large(subject: Subject, function: str, command: str) -> str:
    """Say that some work was skipped, and that a `function`, or a `command`, attempts it."""
    how = either(f"{function}, or a budget", f"The command cbr {command}, or --budget")
    return f"{subject.called.capitalize()} is too large for that here. {how}, attempts it."


def all_rules(subject: Subject, outcome: str, terms: Sequence[Term]) -> list[Block]:
    """List all the rules that give an `outcome`."""
    title = f"{subject.called.capitalize()} gives {outcome} exactly when one of these holds:"
    return [title, _listed(terms)] if terms else [f"No facts get {outcome}."]


def some_rules(subject: Subject, outcome: str, some: Sequence[tuple[Term, int]]) -> list[Block]:
    """List the widest of `some` rules for an `outcome`, each with how many past cases meet it."""
    if not some:
        return [f"{subject.called.capitalize()} gives {outcome} to none of the past cases."]
    widest = sorted(some, key=lambda entry: -entry[1])[:_EXAMPLES]
    notes = [f" (met by {count(n, 'past case')})" for _, n in widest]
    rules = _listed([term for term, _ in widest], notes)
    return [f"{subject.called.capitalize()} gives {outcome} when, for example:", rules]


def open_rules(section: Section, subject: Subject) -> list[int]:
    """Begin the section on rules, and return the numbers of the outcomes that it is to show."""
    scale = subject.casebase.vocabulary.outcomes
    if subject.result.result is False and subject.wording.bound_by_precedents:
        section.meaning += (
            f" {subject.called.capitalize()} decides nothing where precedents conflict, so no rule"
            " reaches there."
        )
    if any(f.kind == "numeric" and not f.domain for f in subject.reasoner.vocabulary):
        section.meaning += (
            " A number may take any value, even below zero, unless the schema gives it a range."
        )
    shown = list(reversed(range(len(scale))))
    if len(scale) > _OUTCOMES:
        shown = [shown[0], shown[-1]]
        many = count(len(scale), grade_or_amount(subject.casebase))
        section.blocks.append(f"Shown: the highest and lowest of {many}.")
    return shown


def verified(section: Section, subject: Subject, name: str, result: Verification | None) -> None:
    """Add the finding for the `result` on the property with this `name`. It is None
    if the conflicts alone refute the property."""
    asked, failure = question(subject, name)
    torn = subject.result.result is False and subject.wording.conflicts_refute_own_cases
    if result is None:
        section.blocks.append("No, however the blanks are filled: some conflicts are certain.")
    if name == "own-cases" and torn and (result is None or result.holds is False):
        section.blocks.append("That follows from the conflicts.")
        return  # the first screen has them already
    if subject.trained:
        failure += " This is not about the trained model."
    if result is None or result.holds is False:
        section.findings.append(Finding("Predictions", failure, True))
    elif result.holds is None:
        section.findings.append(Finding("Not verified", f"{asked} Neither proved nor refuted."))


def directions(section: Section, subject: Subject) -> None:
    """Write the section on which outcome each column favours, and whether that was declared or
    learned."""
    reasoner = subject.reasoner
    outcomes = tuple(map(subject.wording.outcome, reasoner.vocabulary.outcomes))
    section.meaning = "A direction says which outcome a fact speaks for."
    declared = subject.wording.declared_directions()
    rows = [(f.name, direction_text(f, outcomes), f.description) for f in declared or ()]
    if declared is None:
        section.blocks.append("In this model the hierarchy gives the directions.")
    elif rows:
        more = rest(len(rows) - _DIRECTIONS)
        source = "Found by search:" if subject.casebase.solved else "Declared in the input:"
        section.blocks += [source, Table(rows[:_DIRECTIONS], (), more)]
    section.say(learned_directions(reasoner))
    if not section.blocks:
        section.blocks.append("This model uses none.")
