"""How much a trained model departs from precedent and from fairness, and on which real cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.space.vocabulary import OPEN
from cbr.audits.clusters import clusters
from cbr.audits.defiance import FLAGS, SHARES, Excess, OtherCases, excess
from cbr.audits.groups import GroupAudit, groups
from cbr.casebase import Casebase
from cbr.frames import Columns, Frame, own_outcomes, to_frame
from cbr.phrases import SEEN_IN_TRAINING
from cbr.predictors.held import Held, as_held
from cbr.reasoners.base import Reasoner
from cbr.verification.predictors.faults import NO_BIAS
from cbr.verification.predictors.proof_caveats import doubted
from cbr.verification.predictors.real_changes import Tried, try_real_cases
from cbr.verification.predictors.search import Search
from cbr.verification.score_results import Changes
from solvers.dominance.bitsets import Array

_LEARNED = "Some directions were learned from these decisions, which favours the decisions."


@dataclass(frozen=True)
class Defiance:
    """A real case, with an `id`, whose `answer` from the model is ruled out by the case with the id
    `precedent`. `decision_too` says that precedent rules out the case's own decision as well."""

    id: str
    answer: str
    precedent: str
    decision_too: bool


@dataclass(frozen=True)
class GroupGaps:
    """The audits of one group, on the answers of the `model` and on the past `decisions`."""

    model: GroupAudit
    decisions: GroupAudit


@dataclass(frozen=True, eq=False, repr=False)
class ModelAudit:
    """How a `held` model treats the real cases, of which it has `answered` so many.

    A case is never its own precedent. Some other case binds so many as are `forced`, and on those
    that are `tested` the others do not conflict. `defiant` lists the tested cases whose answer
    defies a precedent, and `unanimous` compares their share with the decisions' own. `weighed`
    covers all the forced cases, and compares the share of a case's precedents that is defied.
    `model_conflicts` counts the pairs of cases whose answers from the model conflict with each
    other, and `decision_conflicts` those whose decisions do.

    `changes` has the cases whose answer changes with a protected column, and is None if there is no
    such column. `gaps` has each group's gap in the model's answers and in the decisions. `notes`
    has what a reader must know. With a `doubt` that the model is run as its user runs it, neither
    comparison says "more" or "less". `columns` has the figures of each case, as in `to_frame`.
    """

    held: Held
    answered: int
    forced: int
    tested: int
    defiant: Sequence[Defiance]
    unanimous: Excess
    weighed: Excess
    model_conflicts: int
    decision_conflicts: int
    changes: Changes | None
    gaps: Sequence[GroupGaps]
    doubt: str
    notes: Sequence[str]
    columns: Columns

    def __repr__(self) -> str:
        changed = "" if self.changes is None else f"; {len(self.changes.cases):,} change"
        return (
            f"<{self.held.title}: of {self.answered:,} cases, {self.tested:,} are tested and"
            f" {len(self.defiant):,} defy a precedent{changed}>"
        )

    @property
    def cases_changed(self) -> list[str] | None:
        """The ids of the cases whose answer changes with a protected column."""
        return None if self.changes is None else [change.id for change in self.changes.cases]

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with each case's score, answer and flags, which joins to the cases' own
        frame. The `library` is "pandas" or "polars"."""
        return to_frame(self.held.given, self.columns, library)


def _as_precedents(held: Held, rows: Array) -> tuple[Reasoner, Reasoner]:
    """Return the cases in these `rows` as precedents, with the model's answers as their outcomes
    and with their own decisions. Both have the same directions."""
    past, answers = held.audited, held.own_outcomes[rows]
    if len(rows) < len(held.casebase):
        past = past.on(past.casebase.take(rows))
    differing = np.flatnonzero(answers != past.casebase.outcomes)
    return past.on(past.casebase.relabel(differing, answers[differing])), past


def _notes(held: Held, search: Search | None) -> Iterator[str]:
    yield SEEN_IN_TRAINING
    if held.learned:
        yield _LEARNED
    answers = np.unique(held.own_outcomes[held.own_outcomes != OPEN]).tolist()
    if len(answers) == 1:
        label = held.vocabulary.outcomes[answers[0]]
        yield f"The model says {label} for every case, so these figures show little."
    if search is not None and (why := search.doubt()) and why != doubted(held):
        yield f"More cases may change than are listed: {why}."
    yield from held.notes


def _where(flags: Array, cells: Array) -> list[object]:
    """Return the `cells`, with None wherever one of the `flags` is not set."""
    return [cell if flag else None for flag, cell in zip(flags.tolist(), cells.tolist())]


def _change_columns(held: Held, tried: Tried) -> Columns:
    """Return the columns that say how each case changes with the protected columns."""
    ids, changed = held.casebase.ids(), {own.id: own for own in tried.changes.cases}
    covered, shift = np.isin(np.arange(len(ids)), tried.rows), np.zeros(len(ids))
    shift[tried.rows] = tried.shift
    own = list(map(changed.get, ids))
    turns = np.array([change is not None for change in own], bool)
    return {
        "changes": _where(covered if tried.changes.complete else turns, turns),
        "changes_with": [c and ", ".join(f"{n}={v}" for n, v in c.values.items()) for c in own],
        "changes_to": own_outcomes(held.given, (c.new_answer if c else None for c in own)),
        "score_change": _where(covered & held.has_scores, shift),
    }


@checking_types
def audit_model(
    model: object, casebase: Casebase | None = None, *, budget: int = 500_000
) -> ModelAudit:
    """Measure how a trained `model` treats the real cases of a `casebase`: which of its answers
    defy a precedent or change with a protected column, and how it compares with the past decisions.

    The model is as for `hold`, or one that is held already. It is only run, so any predictor will
    do, and nothing is proved of other situations. Other values of the protected columns are tried
    for about `budget` predictions.
    """
    held = as_held(model, casebase)
    cases, answered, doubt = held.casebase, held.own_outcomes != OPEN, doubted(held)
    if not answered.any():
        raise InputError(f"{held.title} answers none of the cases. Give cases without blanks.")
    modelled, past = _as_precedents(held, np.flatnonzero(answered))
    others, ids, labels = OtherCases(held.precedents), cases.ids(), cases.vocabulary.outcomes
    both = np.where(answered, held.own_outcomes, cases.outcomes), cases.outcomes.astype(int)
    forced = answered & (others.forcing > 0)
    tested, units = forced & ~others.torn, clusters(held.audited.casebase)
    cited, own_cited = (np.where(tested, others.defied(own), -1) for own in both)
    shares = [others.against(own) / np.maximum(others.forcing, 1) for own in both]

    def compared(flags: Array, of_model: Array, of_decisions: Array, inflation: int) -> Excess:
        codes = units.codes[flags] if units else None
        found = excess(of_model[flags], of_decisions[flags], inflation, codes)
        return replace(found, defies=None) if doubt else found

    scores = held.scores() if held.has_scores else np.full(len(cases), np.nan)
    columns: Columns = {
        "id": ids,
        "score": _where(~np.isnan(scores), scores),
        "answer": own_outcomes(held.given, map(cases.vocabulary.label, held.own_outcomes.tolist())),
        "decision": own_outcomes(held.given, (labels[x] for x in cases.outcomes.tolist())),
        "precedents": others.forcing,
        "tested": tested,
        "defies": _where(tested, cited >= 0),
        "defied_precedent": _where(cited >= 0, np.array(ids)[cited]),
        "decision_defies": _where(tested, own_cited >= 0),
        "share_defied": _where(forced, shares[0]),
        "decision_share_defied": _where(forced, shares[1]),
    }
    search, changes = Search(held, NO_BIAS, None) if held.protected else None, None
    if search is not None:
        view, ways = search.widest()
        tried = try_real_cases(view, list(ways), budget)
        columns, changes = {**columns, **_change_columns(held, tried)}, tried.changes
    defiant = [
        Defiance(ids[row], labels[both[0][row]], ids[cited[row]], bool(own_cited[row] >= 0))
        for row in np.flatnonzero(cited >= 0).tolist()
    ]
    return ModelAudit(
        held,
        int(answered.sum()),
        int(forced.sum()),
        int(tested.sum()),
        defiant,
        compared(tested, cited >= 0, own_cited >= 0, FLAGS),
        compared(forced, shares[0], shares[1], SHARES),
        modelled.conflicts.size,
        past.conflicts.size,
        changes,
        list(map(GroupGaps, groups(modelled), groups(past))),
        doubt,
        list(_notes(held, search)),
        columns,
    )
