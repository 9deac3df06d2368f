"""Which decisions apply to a case, and with what authority; and what a new decision would do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.options import option
from bcl.space.vocabulary import Situation, SituationLike
from cbr.casebase import Casebase
from cbr.reading.courts import check_named, docket
from cbr.reasoners.base import Reasoner, require
from cbr.reasoners.courts.standing import InForce, Standing, merits
from cbr.reasoners.fitting import seen_by
from cbr.reasoners.hierarchy.holdings import Holding, holdings
from cbr.reasoners.hierarchy.reasoner import Hierarchical
from cbr.reasoners.within import Within
from solvers.dominance.bitsets import Array

Effect = Literal["per incuriam", "overrules", "follows", "new point"]


class Applying(NamedTuple):
    """The case in a `row` of the whole casebase, which applies to another and `differs` from it in
    so many features. It sets a floor on the outcome if its `side` is 1, and otherwise a ceiling.
    In a hierarchy, it is its `holdings` that apply."""

    row: int
    side: int
    differs: int
    holdings: Sequence[Holding] = ()


def _hierarchy(reasoner: Reasoner, case: Situation) -> Hierarchical:
    """Return the hierarchical model that decides a `case`, which may be that of its group."""
    own = reasoner.part(case) if isinstance(reasoner, Within) else reasoner
    return require(own, Hierarchical, "citing findings")


def _applying(
    found: Standing, case: Situation, among: Array, law: Reasoner | None = None
) -> list[Applying]:
    """Return the rows flagged `among` that apply to a `case` however its blanks are filled, closest
    first. A precedent applies if it forces. For AA-CBR, one does if the case has all its facts.
    In a hierarchy, one does if it settles a node, given the findings that the `law` forces."""
    precedents = found.precedents
    past = (precedents or found.conflicts).casebase
    vocabulary, within = past.vocabulary, past.within
    # A trained model's situation may have other features than those that precedent compares.
    known = set(vocabulary.names).intersection(case.vocabulary.names).difference(case.unknown)
    values = {name: case.value(case.vocabulary.index(name)) for name in known}
    if within is not None and values.get(within) not in found.group_values:
        return []
    blank = vocabulary.indices(name for name in vocabulary.names if name not in known)
    own = vocabulary.situation(values, blank)
    ranks, unknown = vocabulary.matrix([own.ranks]), np.isin([range(len(vocabulary))], blank)
    if within is not None:
        among = among & (past.ranks == ranks)[:, vocabulary.index(within)]
    sides, held = [], dict[int, list[Holding]]()
    if found.hierarchy is not None and law is not None:
        every, own = _hierarchy(found.hierarchy, own), replace(own, blank=tuple(blank))
        at_nodes = holdings(every, _hierarchy(law, own), own)
        held = dict(zip(found.rows_of(every.casebase)[list(at_nodes)].tolist(), at_nodes.values()))
        rows = np.array(sorted(held), int)
        sides = [rows[past.outcomes[rows] == x] for x in (0, 1)]
    elif precedents is None:
        factors = np.array([feature.kind == "factor" for feature in vocabulary], bool)
        shared = ((past.ranks == ranks) & ~unknown) | (factors & (past.ranks == 0))
        sides = [np.flatnonzero(shared.all(axis=1) & (past.outcomes == x)) for x in (0, 1)]
    elif group := precedents.group_of(own):
        anchors = group.anchors
        theirs = anchors.vocabulary.matrix([anchors.vocabulary.situation(own, blank).ranks])
        for x in (0, 1):
            worst = anchors.vocabulary.at(anchors.strength.filled(theirs, unknown, not x)[0])
            sides.append(precedents.forcing_in(group, worst, x))
    entries: list[Applying] = []
    for x, rows in enumerate(sides):
        rows = rows[among[rows]]
        differences = ((past.ranks[rows] != ranks) | unknown).sum(axis=1)
        for row, differs in zip(rows.tolist(), differences.tolist()):
            entries.append(Applying(row, x, differs, held.get(row, ())))
    return sorted(entries, key=lambda entry: (entry.differs, -found.docket.date[entry.row]))


@dataclass(frozen=True, eq=False)
class Authorities:
    """The decisions that apply to a case, closest first, under the `law` of one court.

    Those that are `binding` are in that law. Those that are only `persuasive` are in good standing,
    but from other courts. The rest are `not_good_law`, and `misleading` says that one of those is
    closer to the case than any that binds.
    """

    law: InForce
    binding: Sequence[Applying]
    persuasive: Sequence[Applying]
    not_good_law: Sequence[Applying]

    @property
    def misleading(self) -> bool:
        """Whether the closest of the decisions that are not good law is closer than any binding."""
        closest = min((entry.differs for entry in self.binding), default=np.inf)
        return any(entry.differs < closest for entry in self.not_good_law[:1])

    def to_json(self) -> dict[str, list[str]]:
        """Return the ids of the decisions of each kind."""
        ids = self.law.standing.casebase.ids
        kinds = ("binding", "persuasive", "not_good_law")
        return {kind: ids([entry.row for entry in getattr(self, kind)]) for kind in kinds}


def _source(law: Casebase) -> InForce:
    if (source := law.as_law().in_force) is None:
        raise InputError("the casebase has no `courts`, so all its cases bind. Declare the courts.")
    return source


@checking_types
def authorities(
    law: Casebase, case: SituationLike, asserted: Mapping[str, object] | None = None
) -> Authorities:
    """Return the decisions that apply to a `case`, by their authority under a court's `law`, which
    comes from `Casebase.law`. In a hierarchy, findings may be `asserted` for the case."""
    source = _source(law)
    found, among = source.standing, source.standing.decided.copy()
    if source.judging is not None:
        among[source.judging] = False
    hierarchy = source.hierarchy and source.hierarchy.asserting(asserted or {})
    if isinstance(case, Situation):
        situation = case
    elif hierarchy is None:
        situation = law.new_cases([case])[0].situation
    else:
        hierarchy, situation = hierarchy.judging(case)
    entries, binds, good = _applying(found, situation, among, hierarchy), source.binding, found.good
    return Authorities(
        source,
        [entry for entry in entries if binds[entry.row]],
        [entry for entry in entries if good[entry.row] and not binds[entry.row]],
        [entry for entry in entries if not good[entry.row]],
    )


@dataclass(frozen=True)
class Ruling:
    """What the new decision with this `id` would do, which is its `effect`. It is `permitted`
    unless it is per incuriam, and that is None if blanks decide.

    The rest are ids. It goes `against` binding decisions, `overrules` some, `follows` those that
    force its outcome, and `splits` with those of courts that are apart from its own. It is in an
    `unsettled` conflict with those of its own date, and may be `overruled_by` a later one.
    """

    id: str
    effect: Effect
    permitted: bool | None
    against: Sequence[str] = ()
    overrules: Sequence[str] = ()
    follows: Sequence[str] = ()
    splits: Sequence[str] = ()
    unsettled: Sequence[str] = ()
    overruled_by: str | None = None


def _followed(law: InForce, row: int) -> list[int] | None:
    """Return the rows of a `law` that between them force the outcome of a `row` on its facts, or
    None if it is not forced. Fixed nodes may force it with no rows."""
    before, binding, case = law.standing, law.binding, law.standing.casebase[row]
    outcomes, top = before.casebase.outcomes, len(before.casebase.vocabulary.outcomes) - 1
    if law.hierarchy is not None:
        if law.hierarchy.predict(seen_by(law.hierarchy, case.situation)).outcome != case.outcome:
            return None
        opposed = before.conflicts.opponents(row)
        cited = _applying(before, case.situation, binding, law.hierarchy)
        return [entry.row for entry in cited if entry.row not in opposed]
    entries = _applying(before, case.situation, binding & (outcomes == outcomes[row]))
    if before.precedents is None:  # a more specific case could make an exception
        return [entry.row for entry in entries if not entry.differs] or None
    needed = {x for x, end in ((1, 0), (0, top)) if outcomes[row] != end}
    forced = needed <= {entry.side for entry in entries}
    return list(dict.fromkeys(entry.row for entry in entries)) if forced else None


def _ruling(found: Standing, row: int) -> Ruling:
    """Return what the decision in a `row` does to the law of its own day."""
    cases, ids = found.docket, found.casebase.ids
    courts, court = cases.courts, cases.court[row]
    law = InForce(before := found.before(row), courts.names[court])
    binding, may = law.binding, courts.may_overrule[court, cases.court]
    (id,), others = ids([row]), found.conflicts.opponents(row)
    if found.ignored[row] >= 0:
        return Ruling(id, "per incuriam", False, ids(others[(binding & ~may)[others]]))
    targets = np.union1d(others, cases.named[cases.named[:, 0] == row, 1])
    overruled, followed = targets[(before.good & may)[targets]], _followed(law, row)
    that_day = replace(found, until=int(cases.date[row]))
    apart, standing_then = that_day.apart_from(court), others[that_day.good[others]]
    possible = others if found.precedents is None else found.precedents.opponents(row, False)
    return Ruling(
        id,
        "overrules" if len(overruled) else "new point" if followed is None else "follows",
        None if (binding & ~may)[possible].any() else True,
        overrules=ids(overruled),
        follows=ids(followed or ()),
        splits=ids(np.intersect1d(standing_then, apart)),
        unsettled=ids(np.setdiff1d(standing_then, apart)),
        overruled_by=ids([found.causes[row]])[0] if found.causes[row] >= 0 else None,
    )


@dataclass(frozen=True, eq=False)
class Rulings:
    """The ruling on each of some new `decisions`, by id, and the `standing` of all cases once those
    have been added. So many new rows were `unread`."""

    decisions: Mapping[str, Ruling]
    standing: Standing
    unread: int = 0

    @property
    def permitted(self) -> bool | None:
        """Whether none of the decisions is per incuriam, or None if that is unknown."""
        verdicts = {ruling.permitted for ruling in self.decisions.values()}
        return False if False in verdicts else None if None in verdicts or self.unread else True


def _require_findings(found: Standing, rows: range) -> None:
    """Refuse new `rows` of a hierarchy if pairs of cases do not show whether they are permitted."""
    if found.hierarchy is None:
        return
    for row in found.breaches.keys() & rows:
        raise InputError(
            f"case {found.casebase[row].id} breaks the rule of {found.breaches[row][0]!r} by"
            " itself, whatever the other cases say. Correct it."
        )
    whole = found.hierarchy.whole if isinstance(found.hierarchy, Within) else found.hierarchy
    missing = (require(whole, Hierarchical, "a ruling").values < 0).any(axis=1)
    if missing.any():
        raise InputError(
            f"case {found.casebase[int(missing.argmax())].id} does not record every finding, so a"
            " new decision may go against several cases together and against no one of them. Record"
            f" the findings, or use {option('model', 'result')}."
        )


@checking_types
def rulings(law: Casebase, added: Casebase | Iterable[object]) -> Rulings:
    """Return whether each `added` decision would follow, overrule, or be per incuriam.

    One that names no court is of the court of the `law`, and one without a date comes after all
    the cases up to the date of that law. Directions are not learned again.
    """
    source = _source(law)
    past = source.standing
    added = added if isinstance(added, Casebase) else law.new_cases(added)
    if (added.outcomes < 0).any():
        place = added.origin.place(int(added.positions[added.outcomes.argmin()]))
        raise InputError(f"{place}: a decision needs an outcome. Give it one.")
    old = merits(past.casebase, past.rule).take(np.flatnonzero(past.decided))
    combined = old.extended(added.set_aside(old.vocabulary.aside))
    rows = range(len(old), len(combined))
    check_named(added.overrules, combined.ids())
    rule = past.conflicts.on(combined) if past.hierarchy is None else past.rule
    found = Standing.of(combined, docket(combined, source.court), rule)
    _require_findings(found, rows)
    unread = added.origin.dropped + added.origin.not_cases
    return Rulings({r.id: r for r in (_ruling(found, row) for row in rows)}, found, unread)
