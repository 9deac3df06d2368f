"""The sections on the model: what it has made of the cases, its rules, and its properties."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from bcl.errors import InputError
from bcl.explaining.implicants import explaining
from bcl.syntax.terms import Term
from cbr.definitions.properties import PROPERTIES
from cbr.present.answers import absences, verification
from cbr.present.answers.directions import learned_directions, model_name
from cbr.present.html.section import Finding, Section
from cbr.present.html.subject import Subject
from cbr.present.pictures import graphs
from cbr.present.text.blocks import Block, Heading, Items, Table
from cbr.present.text.words import count, is_described, plainly, rest
from cbr.reasoners.directions import direction_text
from cbr.verification.asking import verify
from solvers.runtime.limits import share_of_limits

# Rows, nodes, rules for each outcome, and outcomes, that fill about a screen.
_LISTED, _DRAWN, _RULES, _EXAMPLES, _OUTCOMES, _DIRECTIONS = 8, 16, 8, 3, 4, 60
# Limits on the model's size times its features. At each, the work takes some seconds.
_EXHAUSTED, _EXPLAINED, _VERIFIED = 2000, 5 * 10**7, 5 * 10**7
_TOO_LARGE = "The model is too large for that here. `cbr {}`, or --budget, attempts it."
_PROPERTIES = {  # the question, and what a failure means
    "own-cases": (
        "Does the model give each past case its real outcome?",
        "The model does not give every past case the outcome that it really had.",
    ),
    "cautious-monotonicity": (
        "Do its predictions stand when a case is added just as predicted?",
        "Adding a case just as the model predicts it can change the prediction for another.",
    ),
}


def _size(subject: Subject) -> int:
    return subject.reasoner.size[0] * len(subject.reasoner.vocabulary)


def structure(section: Section, subject: Subject) -> None:
    """Write the section on the model's landmarks, its arguments or its hierarchy."""
    section.meaning = subject.wording.structure_meaning
    section.say(subject.wording.structure(_LISTED))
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


def _rules_for(section: Section, subject: Subject, x: int) -> None:
    """Write all the rules for the outcome numbered `x` if they are few, and otherwise some that
    explain real cases."""
    classifier, label = subject.reasoner.classifier, subject.casebase.vocabulary.outcomes[x]
    outcome = subject.wording.outcome(label)
    some = list(islice(explaining(classifier, subject.casebase.ranks, x), _RULES + 1))
    if len(some) <= _RULES and subject.affords(_size(subject), _EXHAUSTED):
        with share_of_limits(0.5):
            terms = list(every := classifier.implicants(label, _RULES))
        section.cut |= every.stopped
        if every.complete:
            title = f"The model gives {outcome} exactly when one of these holds:"
            section.blocks += [title, _listed(terms)] if terms else [f"No facts get {outcome}."]
            return
    if some:
        widest = sorted(some, key=lambda entry: -entry[1])[:_EXAMPLES]
        notes = [f" (met by {count(n, 'past case')})" for _, n in widest]
        rules = _listed([term for term, _ in widest], notes)
        section.blocks += [f"The model gives {outcome} when, for example:", rules]
    else:
        section.blocks.append(f"The model gives {outcome} to none of the past cases.")


def rules(section: Section, subject: Subject) -> None:
    """Write the section on the rules that guarantee each outcome."""
    section.meaning = "Each rule guarantees its outcome, and has no needless condition."
    scale = subject.casebase.vocabulary.outcomes
    if not subject.affords(_size(subject), _EXPLAINED):
        section.blocks.append("No rules were sought. " + _TOO_LARGE.format("implicants"))
        return
    if subject.result.result is False and subject.reasoner.can("repair"):
        section.meaning += (
            " The model decides nothing where precedents conflict, so no rule reaches there."
        )
    if any(f.kind == "numeric" and not f.domain for f in subject.reasoner.vocabulary):
        section.meaning += (
            " A number may take any value, even below zero, unless the schema gives it a range."
        )
    shown = list(reversed(range(len(scale))))
    if len(scale) > _OUTCOMES:
        shown = [shown[0], shown[-1]]
        section.blocks.append(f"Shown: the highest and lowest of {count(len(scale), 'grade')}.")
    for x in shown:
        _rules_for(section, subject, x)


def _property(section: Section, subject: Subject, name: str, share: float) -> None:
    reasoner, casebase, (question, failure) = subject.reasoner, subject.casebase, _PROPERTIES[name]
    own = name == "own-cases"
    clashing = own and subject.result.result is False and reasoner.can("precedents")
    if clashing:
        failure += " That follows from the conflicts."
    failed = Finding("Failed property", failure, True)
    if casebase.within is not None and not own:
        raise InputError("an added case needs one set of directions for all.")
    if casebase.blanks is not None and own:
        if not clashing:
            raise InputError("a case with blanks has no single prediction.")
        section.blocks.append("No, however the blanks are filled: some conflicts are certain.")
        section.findings.append(failed)
        return
    with share_of_limits(share):
        result = verify(reasoner, name)
    scope, meaning = plainly(result.scope)
    property, found = PROPERTIES[name], result.counterexample
    trivial = verification.triviality(reasoner, property)
    section.blocks += verification.verification(
        replace(result, scope=scope), property, model_name(reasoner), trivial
    ).blocks
    section.blocks += meaning if result.holds else []
    if result.holds is False:
        section.findings.append(failed)
    elif result.holds is None:
        section.findings.append(Finding("Unknown", f"{question} Neither proved nor refuted."))
    if found and found.added and reasoner.can("attacks"):
        section.draw(graphs.counterexample_graph(found))


def properties(section: Section, subject: Subject) -> None:
    """Write the section that verifies the model's properties."""
    section.meaning = (
        "A property is a promise about the model's predictions. One that holds is proved for every"
        " case in its stated scope, and one that fails comes with a counterexample."
    )
    if not subject.affords(_size(subject), _VERIFIED):
        section.findings.append(Finding("Properties", "Unknown: none was verified."))
        section.blocks.append("None was verified. " + _TOO_LARGE.format("verify"))
        return
    for done, (name, (question, _)) in enumerate(_PROPERTIES.items()):
        section.blocks.append(Heading(question))
        try:
            _property(section, subject, name, 1 / (len(_PROPERTIES) - done))
        except InputError as refusal:
            section.blocks.append(f"Not verified: {refusal}")
            section.findings.append(Finding("Not verified", question))


def directions(section: Section, subject: Subject) -> None:
    """Write the section on which outcome each column favours, and whether that was declared or
    learned."""
    reasoner = subject.reasoner
    outcomes = tuple(map(subject.wording.outcome, reasoner.vocabulary.outcomes))
    section.meaning = "A direction says which outcome a fact speaks for."
    learned = {direction.feature.name for direction in reasoner.learned}
    rows = [
        (f.name, direction_text(f, outcomes), f.description)
        for f in reasoner.vocabulary
        if f.side is not None and f.name not in learned
        if f.kind != "factor" or not reasoner.can("attacks")  # which ignore a factor's side
    ]
    if reasoner.can("findings"):
        section.blocks.append("In this model the hierarchy gives the directions.")
    elif rows:
        more = rest(len(rows) - _DIRECTIONS)
        source = "Found by search:" if subject.casebase.solved else "Declared in the input:"
        section.blocks += [source, Table(rows[:_DIRECTIONS], (), more)]
    section.say(learned_directions(reasoner))
    if not section.blocks:
        section.blocks.append("This model uses none.")
