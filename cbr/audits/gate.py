"""Decide whether new decisions may be added, by Canavotto's rule, which allows for conflicts among
the past ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.options import option
from bcl.space.vocabulary import Value
from bcl.syntax.observations import Observations
from bcl.verdict import Verdict
from cbr.casebase import Casebase
from cbr.frames import Columns, Frame, to_frame
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from cbr.reasoners.forcing import Forcing
from solvers.dominance import order, pairwise
from solvers.dominance.bitsets import Array


@dataclass(frozen=True)
class Update(Verdict):
    """Whether new precedents may be added: its `result` is None if something `stopped` one from
    being judged. `decisions` has the same for each, by id.

    `forbidden_by` maps each one that is not permitted to its opponents. `combined` is the
    reasoner with them, and `consistency` its check. Where cases are compared within groups,
    `new_groups` lists those that have no past case. `added` holds the new cases.
    """

    forbidden_by: Mapping[str, list[str]] | None = None
    combined: Reasoner | None = None
    consistency: Consistency | None = None
    decisions: Mapping[str, bool | None] | None = None
    new_groups: Sequence[Value] = ()
    added: Casebase | None = field(default=None, repr=False, compare=False, kw_only=True)

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each of the `added` cases, which joins to their own frame.
        Its column "permitted" is empty where that is unknown. `library` is "pandas" or "polars"."""
        assert self.added is not None
        decisions, opponents = self.decisions or dict.fromkeys(self.added.ids()), self.forbidden_by
        columns: Columns = {
            "id": self.added.ids(),
            "permitted": list(decisions.values()),
            "forbidden_by": [(opponents or {}).get(name, []) for name in decisions],
        }
        return to_frame(self.added, columns, library)

    def cited(self, id: str) -> tuple[Array, Array]:
        """Return the past rows that support the new case with this `id`, and the rows that oppose
        it. Both are rows of `combined`.

        A grade says both "at least" and "at most". If it is opposed, only the support for an
        opposed half counts, since that is what can permit it.
        """
        assert self.combined is not None and self.decisions is not None
        forcing, casebase = self.combined.precedents, self.combined.casebase
        row, rows = casebase.row(id), [np.zeros(0, int)]
        group = forcing.group_of(casebase.vocabulary.at(casebase.ranks[row]))
        assert group is not None
        grade, opponents = int(casebase.outcomes[row]), forcing.opponents(row)
        for x in {int(theirs < grade) for theirs in casebase.outcomes[opponents].tolist()} or (
            0,
            1,
        ):
            if 0 <= grade - x < group.anchors.top:
                rows.append(forcing.forcing_in(group, forcing.anchor(row, x, False), x, grade))
        found = np.unique(np.concatenate(rows))
        return found[found < len(casebase) - len(self.decisions)], opponents


def _unsupported(opposing: Observations, supporting: Observations, new: Array) -> Array:
    """Flag each `new` row that is in conflict on a side on which no old row forces it. Conflicts
    are read from `opposing`, and forcing from `supporting`."""
    flags = np.zeros(len(new), bool)
    for x in (0, 1):
        asking = np.flatnonzero(new[opposing.rows[x]] & (opposing.conflicts[x] > 0))
        stored, asked = supporting.forcing(x, opposing.levels[x][asking])
        count_above = (order if supporting.indexed else pairwise).count_above
        alone = count_above(stored[~new[supporting.rows[x]]], asked) == 0
        flags[opposing.rows[x][asking[alone]]] = True
    return flags


@checking_types
def permits(precedent: Reasoner, added: Casebase | Iterable[object], engine: str = "sat") -> Update:
    """Return whether the `added` cases may join the cases of a `precedent`.

    A case may join if no case conflicts with it, or if an old case with its outcome forces it. The
    `engine` is "sat", or "smt" for a second opinion that does not use the order index.
    """
    precedent = precedent.audited
    if precedent.casebase.in_force:
        raise InputError("a court may overrule a decision that it opposes. Use `cbr.rulings`.")
    if not isinstance(precedent, Forcing):
        raise InputError(
            f"in {precedent.title} no single past case forbids or permits a decision, so there is"
            f" no rule for adding one. Use {option('model', 'reason')}, or check the old and the"
            " new cases together."
        )
    if not isinstance(added, Casebase):
        added = precedent.casebase.new_cases(added)
    added, old = added.set_aside(precedent.vocabulary.aside), len(precedent.casebase)
    with pairwise.instead_of_index(engine == "smt"):
        combined = precedent.on(precedent.casebase.extended(added))
    consistency, ids = combined.check(engine), combined.casebase.ids
    if consistency.result is None and consistency.possible is None:
        return Update(None, consistency.stopped, added=added)
    forbidden, doubtful = np.zeros((2, len(combined.casebase)), bool)
    for group in combined.precedents.groups:
        sure, possible, new = group.clashing(), group.clashing(False), group.rows >= old
        forbidden[group.rows] = _unsupported(sure, possible, new)
        doubtful[group.rows] = _unsupported(possible, sure, new)
    rows = range(old, len(combined.casebase))
    verdicts = [False if forbidden[row] else None if doubtful[row] else True for row in rows]
    against = {ids([row])[0]: ids(combined.opponents(row)) for row in rows if forbidden[row]}
    unread = added.origin.dropped + added.origin.not_cases
    stopped = "blanks decide it" if None in verdicts else ""
    stopped = f"{unread:,} of the new rows could not be read as a decision" if unread else stopped
    result = False if against else None if stopped else True
    decisions = dict(zip(ids(rows), verdicts))
    forcing = combined.precedents
    values = (forcing.group_value(g.rank) for g in forcing.groups if (g.rows >= old).all())
    new_groups = [value for value in values if value is not None]
    stopped = stopped if result is None else ""
    return Update(
        result, stopped, against, combined, consistency, decisions, new_groups, added=added
    )
