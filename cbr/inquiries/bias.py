"""Whether protected columns alone make a difference, to real decisions or to a model."""

from collections.abc import Sequence

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.audits.grouping import twins
from cbr.casebase import Casebase
from cbr.present.answers import bias as answers
from cbr.present.answers.bias import AmongDecisions, InTheModel
from cbr.present.text.blocks import Block
from cbr.present.text.reply import Reply
from cbr.present.wording.trained import is_trained
from cbr.reasoners.base import Reasoner
from solvers.dominance import order
from solvers.dominance.bitsets import Array


def _in_the_model(reasoner: Reasoner, names: Sequence[str], case: Situation | None) -> InTheModel:
    """Find whether these columns alone can change the reasoner's outcome. Only a change from one
    outcome to another counts, and only a decided case is cleared."""
    classifier = reasoner.classifier

    def pair(decided: bool) -> tuple[Situation, Situation] | None:
        if case is None:
            return classifier.bias(names, decided)
        other = reasoner.explain(case).bias(names, decided)
        return None if other is None else (case, other)

    if found := pair(True):
        return InTheModel(True, [(own, classifier.predict(own)) for own in found])
    undecided = reasoner.vocabulary.graded if case is None else classifier.predict(case) is None
    return InTheModel(False if not undecided and pair(False) is None else None)


def _among_decisions(
    casebase: Casebase, names: Sequence[str], case: Situation | None, id: str | None
) -> AmongDecisions:
    """Find real decisions that differ only in the columns with these `names`, and got different
    outcomes. One of them must have this `id`, or else the facts of this `case`, if given."""
    (kind, group), outcomes = twins(casebase, names), casebase.outcomes
    rows = np.arange(len(casebase))
    if id is not None:
        rows = np.array([casebase.row(id)])
    elif case is not None:
        merits = casebase.set_aside(names)
        ranks = merits.vocabulary.situation(case).ranks
        rows = np.flatnonzero((merits.ranks == ranks).all(axis=1))

    def alike(*keys: Array) -> Array:
        shared = order.distinct(np.c_[(kind, *keys)])[1]
        sizes: Array = np.bincount(shared)[shared]
        return sizes

    others = alike() - alike(group)
    opposed = others - alike(outcomes) + alike(group, outcomes)
    if not opposed[rows].any():
        return AmongDecisions(agreeing=int(others[rows].sum()))
    row = int(rows[opposed[rows].argmax()])
    unlike = (kind == kind[row]) & (outcomes != outcomes[row])
    found = np.flatnonzero(unlike & (group != group[row])).tolist()
    return AmongDecisions(row, found, int(others[row]) - len(found), int(unlike.sum()) - len(found))


def bias(
    casebase: Casebase,
    reasoner: Reasoner,
    names: Sequence[str],
    case: Situation | None,
    id: str | None,
) -> Reply:
    """Find whether the columns with these `names` alone make a difference. `casebase` has every
    real decision, also one that the `reasoner` is to judge."""
    if is_trained(reasoner):  # the question is about the model, and not about past decisions
        # What reads trained models would slow the start of every small command.
        from cbr.inquiries import trained

        return trained.bias(reasoner, names, case)
    compared, of_a_case = [name for name in names if name in reasoner.vocabulary], case is not None
    real = _among_decisions(casebase, names, case, id)
    model = _in_the_model(reasoner, compared, case) if compared else InTheModel(None)
    data, lines = model.to_json(), list[Block]()
    if real.row is not None:
        pair = [casebase[row].to_json() for row in (real.row, real.opposed[0])]
        data |= {"biased": True, "pair": data["pair"] or pair}
    elif len(compared) < len(names) or (
        id is not None and reasoner.predict(case or ()).outcome != casebase[id].outcome
    ):
        data["biased"] = model.biased or None  # the model does not account for the real decision
    if data["biased"] is None:
        lines.append("Not shown to be biased, which does not mean fair.")
    if real.row is not None or data["biased"] is None:
        lines += answers.among_decisions(casebase, real, names, of_a_case, id)
    if compared:
        lines += answers.in_the_model(reasoner, model, compared, of_a_case)
    return Reply({"bias": data, "differing": casebase.ids(real.opposed)}, lines)
