"""Whether protected columns alone make a difference, in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.audits.grouping import twins
from cbr.casebase import Casebase
from cbr.present.answers.directions import model_name
from cbr.present.text.blocks import Heading, Items, hint
from cbr.present.text.comparing import shared_facts, side_by_side
from cbr.present.text.reply import Reply
from cbr.present.text.words import (
    case_link,
    cite,
    columns,
    count,
    outcome,
    rest,
    series,
)
from cbr.reasoners.base import Reasoner
from solvers.dominance import order

if TYPE_CHECKING:
    from cbr.predictors.held import Held

STAND_INS = "That does not show it to be fair: other columns may stand in for a protected one."


def _biased(
    casebase: Casebase,
    rows: Sequence[tuple[Situation, str | None]],
    changed: str,
    subject: str,
    with_the_rest: bool,
) -> Reply:
    """Show two situations that differ only in what was `changed`, each with its outcome."""
    found = [situation for situation, _ in rows]
    data: Any = {"biased": True, "pair": [s.to_json() | {"outcome": x} for s, x in rows]}
    titles = [outcome(casebase, x) for _, x in rows]
    lines = [f"A change to {changed} alone can change {subject}:", *side_by_side(found, titles)]
    if with_the_rest and (shared := shared_facts(found)):
        lines += [Heading("The other facts"), Items(shared)]
    return Reply({"bias": data}, lines)


def _in_the_model(reasoner: Reasoner, names: Sequence[str], case: Situation | None) -> Reply:
    """Say whether these columns alone can change the reasoner's outcome. Only a change from one
    outcome to another counts, and only a decided case is cleared."""
    classifier, changed = reasoner.classifier, series(names)
    scope = f"{'a decision' if case is None else 'the outcome'} in {model_name(reasoner)}"

    def pair(decided: bool) -> tuple[Situation, Situation] | None:
        if case is None:
            return classifier.bias(names, decided)
        other = reasoner.explain(case).bias(names, decided)
        return None if other is None else (case, other)

    if found := pair(True):
        rows = [(s, classifier.predict(s)) for s in found]
        return _biased(reasoner.casebase, rows, changed, scope, case is None)
    undecided = reasoner.vocabulary.graded if case is None else classifier.predict(case) is None
    if not undecided and pair(False) is None:
        return Reply(
            {"bias": {"biased": False, "pair": None}},
            [f"No change to {changed} alone can change {scope}."],
        )
    line = (
        f"No change to {changed} alone turns one outcome into another in {model_name(reasoner)},"
        " but it leaves cases undecided. That is neither bias nor a clearance."
    )
    return Reply({"bias": {"biased": None, "pair": None}}, [line])


def _values(casebase: Casebase, names: Sequence[str], row: int) -> str:
    one = casebase.take([row])
    return ", ".join(f"{name} {one.column(name)[0]}" for name in names)


def _among_decisions(
    casebase: Casebase, names: Sequence[str], case: Situation | None, id: str | None
) -> Reply:
    """Report the real decisions that differ only in the columns with these `names`."""
    (kind, group), outcomes, changed = twins(casebase, names), casebase.outcomes, series(names)
    rows, scope = np.arange(len(casebase)), "No two past cases"
    if id is not None:
        rows, scope = np.array([casebase.row(id)]), ""
    elif case is not None:
        merits = casebase.set_aside(names)
        ranks = merits.vocabulary.situation(case).ranks
        rows, scope = (
            np.flatnonzero((merits.ranks == ranks).all(axis=1)),
            "No two past cases with these facts",
        )

    def alike(*keys: Any) -> Any:
        shared = order.distinct(np.c_[(kind, *keys)])[1]
        return np.bincount(shared)[shared]

    opposed = alike() - alike(group) - alike(outcomes) + alike(group, outcomes)
    if not len(rows) or not opposed[rows].any():
        others = int((alike() - alike(group))[rows].sum()) if id is not None else 0
        line = f"{scope} differ only in {changed} and got different outcomes."
        if id is not None:
            line = "No past case differs from " + case_link(id) + f" only in {changed}."
            line = (
                f"{count(others, 'case')} that differ{'s' if others == 1 else ''} from "
                + case_link(id)
                + f" only in {changed} got its outcome too."
                if others
                else line
            )
        return Reply({"differing": []}, [line])
    row = int(rows[opposed[rows].argmax()])
    twin = kind == kind[row]
    other = np.flatnonzero(twin & (group != group[row]) & (outcomes != outcomes[row]))
    lines = [
        cite(casebase, row, True) + f" ({_values(casebase, names, row)}) was decided"
        f" {outcome(casebase, casebase[row].outcome)}, while"
        f" {count(len(other), 'case')} that differ{'s' if len(other) == 1 else ''} only in"
        f" {changed} {'was' if len(other) == 1 else 'were'} decided otherwise:",
        *columns(
            [
                (
                    cite(casebase, r),
                    _values(casebase, names, r),
                    outcome(casebase, casebase[r].outcome),
                )
                for r in other[:5].tolist()
            ],
            more=rest(len(other) - 5, "see --json"),
        ),
    ]
    same = int((twin & (group != group[row]) & (outcomes == outcomes[row])).sum())
    own = int((twin & (group == group[row]) & (outcomes != outcomes[row])).sum())
    if same or own:
        lines.append(
            f"But {count(same, 'such case')} got the same outcome, and"
            f" {count(own, 'case')} alike even in {changed} got another."
            + hint(" `cbr check --protected` tests whether a group leans.")
        )
    pair = [casebase[r].to_json() for r in (row, int(other[0]))]
    return Reply({"differing": casebase.ids(other), "pair": pair}, lines)


def _of_a_trained_model(held: "Held", names: Sequence[str], case: Situation | None) -> Reply:
    """Say whether these columns alone can change the model's answer, for one `case` or for any."""
    from cbr.present.wording.trained import Words
    from cbr.verification.asking import verify
    from cbr.verification.predictors.vacuity import constant, doubted, misfed

    read = [name for name in names if name in held.vocabulary]
    subject = f"{'a decision' if case is None else 'the outcome'} in {model_name(held)}"
    rows: list[tuple[Situation, str | None]] = []
    if case is None:
        result = verify(held, "no-bias", features=names)
        stopped = result.stopped
        if result.counterexample is not None:
            rows = [(step.situation, step.outcome) for step in result.counterexample.steps]
    else:
        stopped = doubted(held.base, names, pairwise=True) or constant(held.base)
        other = held.explain(case).bias(read, True) if read and not misfed(held) else None
        if other is not None:
            rows = [(own, held.classifier.predict(own)) for own in (case, other)]
    if rows:
        reply = _biased(held.casebase, rows, series(read), subject, case is None)
    elif stopped:
        line = f"Unknown whether a change to {series(names)} alone can change {subject}: {stopped}."
        reply = Reply({"bias": {"biased": None, "pair": None}}, [line])
    else:
        line = f"No change to {series(read)} alone can change {subject}."
        line = line if read else f"The model is not given {series(names, 'or')}."
        proved = [f"That covers {result.scope}."] if read and case is None else []
        reply = Reply({"bias": {"biased": False, "pair": None}}, [line, *proved, STAND_INS])
    return reply.add(Reply({}, [Words(held).cut()] if read else []))


def bias(
    casebase: Casebase,
    reasoner: Reasoner,
    names: Sequence[str],
    case: Situation | None,
    id: str | None,
) -> Reply:
    """Say whether the columns with these `names` alone make a difference. `casebase` has every real
    decision, also one that the `reasoner` is to judge."""
    compared = [name for name in names if name in reasoner.vocabulary]
    if reasoner.can("trained"):  # the question is about the model, and not about past decisions
        return _of_a_trained_model(cast("Held", reasoner), names, case)
    real = _among_decisions(casebase, names, case, id)
    model = _in_the_model(reasoner, compared, case) if compared else Reply()
    data = model.data.get("bias", {"biased": None, "pair": None})
    if real.data["differing"]:
        data |= {"biased": True, "pair": data["pair"] or real.data["pair"]}
    elif len(compared) < len(names) or (
        id is not None and reasoner.predict(case or ()).outcome != casebase[id].outcome
    ):
        data["biased"] = data["biased"] or None  # the model does not account for the real decision
    first = ["Not shown to be biased, which does not mean fair."] if data["biased"] is None else []
    shown = real.blocks if real.data["differing"] or data["biased"] is None else []
    return Reply(
        {"bias": data, "differing": real.data["differing"]}, [*first, *shown, *model.blocks]
    )
