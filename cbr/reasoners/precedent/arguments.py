"""Precedent in a lawyer's terms: comparisons, distinctions, updates and preferences."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.options import either, option
from bcl.space.vocabulary import Situation, SituationLike, Value
from bcl.syntax.terms import Term
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.dominance import order
from solvers.dominance.bitsets import from_flags, members
from solvers.minimal.listed import Listed, antichain
from solvers.runtime.limits import Enumeration


@dataclass(frozen=True)
class Citation:
    """A comparison of a `situation` with the `anchor` of the precedent in a `row`, which was
    decided for outcome `x`.

    Each list holds indices of features. `shared` and `missing` are the factors of the precedent's
    reason that the situation has and lacks. `new` are opposing factors that the precedent did not
    face. `weaker` are the dimensions on which the situation is less favourable to `x`.
    """

    row: int
    x: int
    anchor: Situation
    situation: Situation
    shared: list[int]  # factors of the reason that the situation has
    missing: list[int]  # factors of the reason that it lacks
    new: list[int]  # opposing factors that the precedent did not face
    weaker: list[int]  # dimensions on which it is less favourable to x

    @property
    def distinctions(self) -> list[int]:
        """The features that keep the precedent from forcing its outcome on the situation."""
        return sorted([*self.missing, *self.new, *self.weaker])


def _require_two(precedent: Precedent) -> None:
    if precedent.vocabulary.graded:
        how = either("reasoner.split(grade)", "--at-least GRADE")
        raise InputError(f"this weighs two outcomes. Split the grades with {how}.")


def cite(precedent: Precedent, row: int, case: SituationLike) -> Citation:
    """Compare the precedent at `row` with a `case`, feature by feature."""
    anchor, x = precedent.anchor(row), int(precedent.casebase.outcomes[row])
    situation = anchor.vocabulary.situation(case)
    citation = Citation(row, x, anchor, situation, [], [], [], [])
    for index, (feature, then, now) in enumerate(
        zip(anchor.vocabulary, anchor.ranks, situation.ranks)
    ):
        if now != then and (now > then) != (feature.side == x):
            kind = (
                citation.weaker
                if feature.kind != "factor"
                else citation.missing
                if then
                else citation.new
            )
            kind.append(index)
        elif feature.kind == "factor" and feature.side == x and then:
            citation.shared.append(index)
    return citation


@checking_types
def best_precedents(
    precedent: Precedent, case: SituationLike, x: int, most: int = 3
) -> list[Citation]:
    """Return at `most` so many cases of a `precedent`, decided for the outcome numbered `x`, that
    are hardest to distinguish from a `case`.

    A precedent qualifies if no other's distinctions are a proper subset of its own. Those with
    fewest distinctions come first, and then those at the smallest distance.
    """
    _require_two(precedent)
    situation = precedent.situation(case)
    group = precedent.group_of(situation)
    if group is None:
        return []
    levels = group.strength(precedent.vocabulary.matrix([situation.ranks]), precedent.casebase)
    stored, asked = group.anchors.forcing(x, levels)
    gap = asked - stored  # levels of one sign, so it cannot overflow
    sets, distance = from_flags(gap > 0), np.abs(gap).sum(axis=1)
    nearest: dict[int, int] = {}
    for at in np.lexsort((distance, distance + gap.sum(axis=1))).tolist():
        nearest.setdefault(sets[at], at)
    rows = group.side(x)
    return [
        cite(precedent, int(rows[nearest[s]]), situation)
        for s in antichain(sets, stored.shape[1])[:most]
    ]


@checking_types
def backing(precedent: Precedent, case: SituationLike, axp: Term, x: int) -> list[int]:
    """Return the rows of a `precedent` that force the outcome numbered `x` wherever this `axp` of a
    `case` holds.

    If the AXp relies on a constraint, there may be no such row. Then every row that forces the
    outcome on the case itself is returned.
    """
    _require_two(precedent)
    forcing = precedent.forcing(case, x)
    situation = precedent.situation(case)
    group = precedent.group_of(situation)
    if group is None:
        return []
    weakest = group.anchors.strength.extreme(top=not x)
    own = group.anchors.vocabulary.situation(situation)
    ranks = dict(weakest)
    for index, low, high in axp.bounds:
        ranged = precedent.vocabulary[index].kind != "category"
        ranks[index] = (high if weakest[index] else low) if ranged else own.ranks[index]
    stripped = own.changed(list(ranks.values()))
    rows: list[int] = np.intersect1d(forcing, precedent.forcing_in(group, stripped, x)).tolist()
    return rows or forcing.tolist()


@checking_types
def minimal_reasons(
    precedent: Precedent, case: SituationLike, outcome: object, limit: int | None = None
) -> Enumeration[list[str]]:
    """Return up to `limit` minimal sets of factors with which a `case` could be decided for an
    `outcome` without conflicting with a `precedent`. Dimensions stay at the case's own values."""
    if precedent.model != "reason":
        raise InputError(f"only the reason model has reasons. Use {option('model', 'reason')}.")
    _require_two(precedent)
    situation, x = precedent.situation(case), precedent.vocabulary.outcome(outcome)
    if x not in (0, 1):
        raise InputError("a reason justifies one of the two outcomes.")
    anchors, size = precedent.whole.anchors, len(precedent.vocabulary)
    ranks = precedent.vocabulary.matrix([situation.ranks])
    own = ranks * [f.kind == "factor" and f.side == x for f in precedent.vocabulary] > 0
    # Only these opponents could clash; the reason must hold a factor that each did not face.
    rivals = order.rows_above(*anchors.forcing(1 - x, anchors.strength.levels(ranks * ~own)))
    unfaced = own & (anchors.filled(1 - x, anchors.rows[1 - x][rivals]) == 0)
    reasons = Listed(size, antichain(from_flags(unfaced), size)).dual
    found = reasons.cheapest_first(reasons.everything, [1] * size)
    return Enumeration(([precedent.vocabulary.names[i] for i in members(r)] for r in found), limit)


@checking_types
def preferring(
    precedent: Precedent,
    stronger: Iterable[str],
    weaker: Iterable[str],
    values: Mapping[str, Value] | None = None,
) -> list[str]:
    """Return the ids of the cases of a `precedent` that prefer the set of factors `stronger` to the
    set `weaker`. The list is empty if no case does. A casebase with dimensions needs their
    `values`."""
    _require_two(precedent)
    vocabulary = precedent.whole.anchors.vocabulary
    winning, losing = (vocabulary.indices(names) for names in (stronger, weaker))
    sides = {vocabulary[i].side for i in winning} | {1 - (vocabulary[i].side or 0) for i in losing}
    if len(sides) > 1:
        raise InputError(
            "the factors of one reason must favour one outcome, and the other's the other."
        )
    case = {
        vocabulary.names[vocabulary.factor(vocabulary.names[i])]: True for i in winning + losing
    }
    situation = vocabulary.situation(case | dict(values or {}))
    rows = [
        row
        for x in sorted(filter(lambda x: x in sides or not sides, (0, 1)))
        for row in precedent.forcing(situation, x)
    ]
    return precedent.casebase.ids(rows)
