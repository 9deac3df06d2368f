"""What a proof about one casebase covers, and whether it could have failed at all."""

from itertools import product

import numpy as np

from bcl.classifiers.classifier import Classifier
from cbr.casebase import Casebase
from cbr.definitions.language import Property
from cbr.definitions.properties import for_survey
from cbr.definitions.scopes import changed_cases
from cbr.definitions.survey import survey
from cbr.reasoners.base import MAX_TABULATED, Reasoner
from cbr.reasoners.custom import is_users
from solvers.boolean.circuit import Circuit
from solvers.runtime.limits import Stopped

_TRIED = 1000  # cases of each outcome, before the solver; a guess


def cut(casebase: Casebase) -> str:
    """Return words for a scope if outcomes were merged. An answer says nothing of another cut."""
    low, high, *_ = casebase.vocabulary.outcomes
    if low == high.replace("at least ", "below ", 1):
        return f", with the grades cut at {high.removeprefix('at least ')}"
    schema = casebase.origin.schema
    if schema and schema.positive and low.startswith("not "):
        return f", with the outcomes merged into “{high}” and the rest"
    return ""


def scope(reasoner: Reasoner, property: Property) -> str:
    """Say which situations a search for a failure of the `property` covers, and what they lack."""
    vocabulary, casebase = reasoner.vocabulary, reasoner.casebase
    count, cells = vocabulary.count(), vocabulary.noun
    found = f"all {count:,} {cells}"
    if count >= 10**15:
        found = f"all {cells} over {len(vocabulary):,} features"
    if casebase.constraints:
        found += " that meet the constraints"
    if casebase.blanks is not None:
        found += ", with no value missing"
    found += cut(casebase)
    if not reasoner.learns:  # no case can be added to it
        return found
    learned = bool(reasoner.learned) or reasoner.conflicts.fitted_to_outcomes
    asked = survey(property, for_survey(property, vocabulary), Circuit())
    added = changed_cases(asked, [reasoner.model], learned, casebase.in_force is not None)
    return f"{found}, where {added}" if added else found


def is_satisfiable(reasoner: Reasoner) -> bool:
    """Return whether some situation meets the constraints of the reasoner's casebase."""
    domain = Classifier(reasoner.vocabulary, lambda _: (), reasoner.casebase.constraint)
    return domain.find() is not None


def answers(reasoner: Reasoner) -> set[str | None]:
    """Return two of the answers that a `reasoner` gives, or else the only one. None is undecided.
    The set is empty if a reasoner that can only be run has too many situations to tell."""
    casebase, vocabulary = reasoner.casebase, reasoner.vocabulary
    whole = np.arange(len(casebase))
    if casebase.blanks is not None:
        whole = whole[~casebase.blanks.any(axis=1)]
    tried = [whole[casebase.outcomes[whole] == x][:_TRIED] for x in np.unique(casebase.outcomes)]
    # One case of each outcome usually settles it, and needs no circuit.
    firsts = [vocabulary.at(casebase.ranks[rows[0]]) for rows in tried if len(rows)]
    found = set(reasoner.speedups.predictor()(firsts) if firsts else ())
    if len(found) == 1 and reasoner.is_encoded:
        predicted = reasoner.speedups.case_predictions(np.concatenate(tried))
        found.update(map(vocabulary.label, predicted.tolist()))
    if len(found) > 1:
        return found
    if reasoner.is_encoded:
        classifier = reasoner.classifier
        left = (x for x in range(-1, len(vocabulary.outcomes)) if vocabulary.label(x) not in found)
        for x in left:
            if len(found) < 2 and classifier.reach([], [x]) is not None:
                found.add(vocabulary.label(x))
        return found
    if reasoner.speedups.why_not_listed(MAX_TABULATED):
        return set()
    every = map(vocabulary.at, product(*map(range, vocabulary.sizes)))
    return set(reasoner.speedups.predictor()(list(filter(reasoner.admits, every))))


def constancy(reasoner: Reasoner) -> str:
    """Return words for a scope if the `reasoner` gives one answer everywhere.

    Raise `Stopped` if that is the user's own code and its cases do not explain the answer. Such
    code is likely to be broken, and most properties would hold of it for no reason.
    """
    doubted = is_users(reasoner) or not reasoner.learns
    try:
        given = answers(reasoner)
    except Stopped:
        if doubted:
            raise
        return " (it is not known whether it gives one answer everywhere)"
    if len(given) != 1:
        return ""
    (answer,), decided = given, set(reasoner.casebase.outcomes.tolist())
    does = "decides nothing" if answer is None else f"predicts “{answer}” everywhere"
    if doubted and (len(decided) > 1 or (answer is None and decided)):
        raise Stopped(f"{reasoner.title} {does}, so the property was not put to the test")
    return f" (it {does})"
