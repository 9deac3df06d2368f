"""The standing of each decision, and the law that it leaves for a court at a date."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bcl.errors import InputError, checking_types
from bcl.options import option
from cbr.casebase import Casebase
from cbr.definitions.built_in import ARGUING, PRECEDENT
from cbr.frames import Findings
from cbr.reading.courts import Docket, docket
from cbr.reading.days import UNDATED, day_number, day_text, is_year
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts.base import Conflicts
from cbr.reasoners.conflicts.precedents import PrecedentConflicts
from cbr.reasoners.conflicts.twins import Twins
from cbr.reasoners.courts.reversals import require_one_direction
from cbr.reasoners.courts.settling import Opponents, settled
from cbr.reasoners.fitting import fit
from cbr.reasoners.forcing import Forcing
from solvers.dominance.bitsets import Array

GOOD, OVERRULED, PER_INCURIAM = "good standing", "overruled", "per incuriam"
TWINS = "twins"  # the rule for conflicts in a casebase for AA-CBR
HIERARCHY = "hierarchy"  # the rule by which cases conflict at a finding, or at the outcome


@dataclass(frozen=True, eq=False, repr=False)
class Standing:
    """The standing of each case of a `casebase` with courts. Get one from `cbr.standing`.

    It follows from the `docket` of courts and dates, and from the `conflicts`. Only those that are
    certain however any blanks are filled count. For each row, `ignored` has the binding decision
    against which it is per incuriam, and `overruled_by` the first that overruled it, or else -1.
    `opponents` finds conflicts among chosen rows. If those are the conflicts of a `hierarchy`, that
    is the model on all the cases, whatever their standing. Only the cases up to the day `until` are
    told of, which `when` says in words.
    """

    casebase: Casebase
    docket: Docket
    conflicts: Conflicts
    opponents: Opponents
    ignored: Array
    overruled_by: Array
    hierarchy: Reasoner | None = None
    until: int = UNDATED
    when: str = ""

    @classmethod
    def of(cls, casebase: Casebase, cases: Docket, rule: Conflicts | str) -> "Standing":
        """Work out the standing in a `casebase`, from the docket of its `cases`, by their conflicts
        or by the name of the `rule` for those."""
        conflicts, hierarchy = _conflicts(casebase, rule) if isinstance(rule, str) else (rule, None)
        opponents = Opponents(list(conflicts.both_ways()), len(casebase), hierarchy is not None)
        matters = opponents.involved.copy()
        matters[cases.named] = True
        _require_order(casebase, cases.date, np.flatnonzero(matters), "standing")
        return cls(casebase, cases, conflicts, opponents, *settled(cases, opponents), hierarchy)

    def __repr__(self) -> str:
        return (
            f"<Standing: {self.good.sum():,} in good standing, {len(self.overruled):,} overruled,"
            f" {len(self.per_incuriam):,} per incuriam>"
        )

    @property
    def precedents(self) -> Forcing | None:
        """All the cases as precedents, with their directions, or None if only twins conflict."""
        return self.conflicts.forcing if isinstance(self.conflicts, PrecedentConflicts) else None

    @property
    def rule(self) -> str:
        """Whose conflicts count: "reason", "result", "hierarchy" or "twins"."""
        if self.hierarchy is not None:
            return HIERARCHY
        return TWINS if self.precedents is None else self.precedents.model

    def as_of(self, date: object) -> "Standing":
        """Return the standing at the end of a `date` or a year. None changes nothing."""
        if date is None:
            return self
        day = day_number(str(date).strip())
        when = f"as of {day_text(day)}"
        day += 1231 if is_year(day) else 0
        vague = np.flatnonzero(self.docket.date == day - day % 10_000)
        if len(vague) and day % 10_000 != 1231:
            raise InputError(
                f"{self.casebase.ids(vague[:1])[0]} has only the year {day // 10_000}, so it may be"
                f" before or after {day_text(day)}. Give it a date, or ask about a whole year."
            )
        return replace(self, until=day, when=when)

    def at_last(self) -> "Standing":
        """Return the standing after the last decision."""
        return replace(self, until=UNDATED, when="")

    def before(self, row: int) -> "Standing":
        """Return the standing as the day of the case in a `row` began."""
        dates = self.docket.date
        same_year = np.flatnonzero(dates // 10_000 == dates[row] // 10_000)
        _require_order(self.casebase, dates, same_year, "the law of that day")
        return replace(self, until=int(dates[row]) - 1, when=f"before {day_text(dates[row])}")

    def rows_of(self, part: Casebase) -> Array:
        """Return the row here of each case of a `part` of the casebase, such as a law."""
        positions = self.casebase.positions
        rising = np.argsort(positions)
        rows: Array = rising[np.searchsorted(positions, part.positions, sorter=rising)]
        return rows

    @cached_property
    def group_values(self) -> set[object]:
        """The value that each group of cases shares, if they are compared within groups."""
        compared = self.conflicts.casebase
        if compared.within is None:
            return set()
        index = compared.vocabulary.index(compared.within)
        return set(map(compared.vocabulary[index].value, set(compared.ranks[:, index].tolist())))

    @cached_property
    def decided(self) -> Array:
        """Flags on the rows that have been decided by then."""
        flags: Array = self.docket.date <= self.until
        return flags

    @cached_property
    def causes(self) -> Array:
        """For each row, that of the decision that has cost it its good standing, or -1."""
        overruling = np.where(self.decided[self.overruled_by], self.overruled_by, -1)
        return np.where(self.decided, np.maximum(self.ignored, overruling), -1)

    @cached_property
    def good(self) -> Array:
        """Flags on the rows that are in good standing."""
        flags: Array = self.decided & (self.causes < 0)
        return flags

    def status(self, row: int) -> str:
        """Return "good standing", "overruled" or "per incuriam" for the case in a `row`."""
        return (
            GOOD if self.causes[row] < 0 else OVERRULED if self.ignored[row] < 0 else PER_INCURIAM
        )

    def is_named(self, row: int) -> bool:
        """Return whether the decision that overruled the case in a `row` names it."""
        return bool((self.docket.named == (self.overruled_by[row], row)).all(axis=1).any())

    def _with_causes(self, flags: Array) -> dict[str, str]:
        rows = np.flatnonzero(flags & (self.causes >= 0))
        return dict(zip(self.casebase.ids(rows), self.casebase.ids(self.causes[rows])))

    @property
    def overruled(self) -> dict[str, str]:
        """The id of each overruled case, with that of the first decision that overruled it."""
        return self._with_causes(self.ignored < 0)

    @property
    def per_incuriam(self) -> dict[str, str]:
        """The id of each case that is per incuriam, with that of the decision it went against."""
        return self._with_causes(self.ignored >= 0)

    @property
    def breaches(self) -> dict[int, list[str]]:
        """The rows that break fixed nodes of a hierarchy, whatever their standing, each with the
        names of those nodes."""
        return {row: nodes for row, nodes in self.conflicts.breaches.items() if self.decided[row]}

    def findings(self) -> Findings:
        """Return a table of each case's court, date, standing, and the decision that caused it."""
        rows, ids = np.flatnonzero(self.decided), [*self.casebase.ids(), ""]
        dates = {day: day_text(day) for day in np.unique(self.docket.date).tolist()}
        columns: dict[str, list[object]] = {
            "id": [ids[row] for row in rows.tolist()],
            "court": [self.docket.courts.names[at] for at in self.docket.court[rows].tolist()],
            "date": [dates[day] for day in self.docket.date[rows].tolist()],
            "standing": list(map(self.status, rows.tolist())),
            "because_of": [ids[row] for row in self.causes[rows].tolist()],
        }
        return Findings(self.casebase.take(rows), columns)

    def apart_from(self, court: int) -> Array:
        """Return the rows in good standing from the courts that neither bind the one with the
        number `court` nor are bound by it."""
        binds = self.docket.courts.binds
        return np.flatnonzero(self.good & ~(binds[court] | binds[:, court])[self.docket.court])

    @cached_property
    def split_counts(self) -> Array:
        """For each row, the number of splits with cases of courts that are listed later."""
        counts, seats = np.zeros(len(self.casebase), int), self.docket.court
        for court in np.unique(seats[self.good & self.opponents.involved]).tolist():
            own, others = np.flatnonzero(self.good & (seats == court)), self.apart_from(court)
            counts[own] = self.opponents.counts(own, others[seats[others] > court])
        return counts

    def split_rows(self) -> Iterator[tuple[int, int]]:
        """Yield the rows of each split, with the earlier decision first."""
        seats, dates = self.docket.court, self.docket.date
        for row in np.flatnonzero(self.split_counts).tolist():
            others = self.conflicts.opponents(row)
            others = others[self.good[others] & (seats[others] > seats[row])]
            for other in others[~self.docket.courts.binds[seats[row], seats[others]]].tolist():
                yield (row, other) if dates[row] <= dates[other] else (other, row)

    def splits(self) -> Iterator[tuple[str, str]]:
        """Yield the ids of each two cases in good standing that conflict, and are from courts of
        which neither binds the other."""
        for rows in self.split_rows():
            first, second = self.casebase.ids(rows)
            yield first, second

    def binding(self, court: str | None) -> Array:
        """Flag the rows of the law for a `court`. For None, flag those of every court's law."""
        if court is None:
            return self.good
        courts = self.docket.courts
        flags: Array = self.good & courts.binds[self.docket.court, courts.number(court)]
        return flags

    def law(self, court: str | None, judging: int | None = None) -> Casebase:
        """Return the cases that `binding` flags for a `court`, as a casebase for any reasoner. A
        row that it is `judging` comes with them, to be left out again by the reasoner."""
        flags, courts = self.binding(court).copy(), self.docket.courts
        if judging is not None:
            flags[judging] = True
        source = InForce(
            self, None if court is None else courts.names[courts.number(court)], judging
        )
        return replace(self.casebase.take(np.flatnonzero(flags)), in_force=source)


@dataclass(frozen=True, eq=False)
class InForce:
    """What a law was drawn from: the `standing` at its date, and its `court`. It may be meant for
    `judging` the case in one row."""

    standing: Standing
    court: str | None
    judging: int | None = None

    @cached_property
    def binding(self) -> Array:
        """Flags on the rows of the whole casebase that are in this law."""
        return self.standing.binding(self.court)

    @cached_property
    def directions(self) -> Forcing | None:
        """The precedents whose learned directions the law keeps, so that it has the conflicts from
        which its standing was worked out. It is None if no direction is left to learn."""
        precedents = self.standing.precedents
        undirected = any(feature.side is None for feature in self.standing.casebase.vocabulary)
        learned = precedents is not None and any(group.learned for group in precedents.groups)
        return precedents if undirected and learned else None

    @cached_property
    def hierarchy(self) -> Reasoner | None:
        """The hierarchical model on this law, if the standing follows from its conflicts."""
        whole, rows = self.standing.hierarchy, np.flatnonzero(self.binding)
        return None if whole is None else whole.on(whole.casebase.take(rows[rows != self.judging]))


def _require_order(casebase: Casebase, dates: Array, rows: Array, what: str) -> None:
    """Refuse these `rows` if one has only a year, and another has a full date in that year."""
    own = dates[rows]
    years, vague = own - own % 10_000, own % 10_000 == 0
    if len(mixed := np.flatnonzero(~vague & np.isin(years, own[vague]))):
        first, second = casebase.ids(rows[[(own == years[mixed[0]]).argmax(), mixed[0]]])
        raise InputError(
            f"case {first} has only the year {day_text(years[mixed[0]])}, and case {second} is"
            f" dated {day_text(own[mixed[0]])}, so their order is unknown, and {what} may depend on"
            " it. Give both a date, or both only the year."
        )


def _rule(casebase: Casebase, model: object) -> str:
    """Return whose conflicts decide standing: those of the `model` if it is one of precedent or the
    hierarchy, and otherwise those that suit the `casebase`."""
    if isinstance(model, str) and model in PRECEDENT:
        return model
    if isinstance(model, str) and model == HIERARCHY:
        return model
    if casebase.model == HIERARCHY and casebase.blanks is None and not casebase.vocabulary.graded:
        return HIERARCHY
    if casebase.model in ARGUING and casebase.blanks is None:
        return TWINS
    return "result" if casebase.model == "result" else "reason"


def merits(casebase: Casebase, rule: str) -> Casebase:
    """Return a `casebase` with only the features that its `rule` for conflicts compares."""
    marked = () if rule == TWINS else casebase.marked
    return casebase.set_aside((*casebase.protected, *casebase.by, *marked))


def _conflicts(casebase: Casebase, rule: str) -> tuple[Conflicts, Reasoner | None]:
    """Return the conflicts among all the cases by a `rule`, and the hierarchy if they are its."""
    if rule == HIERARCHY:
        hierarchy = fit(replace(casebase, courts=None, in_force=None), rule)
        return hierarchy.conflicts, hierarchy
    if rule == TWINS:
        return Twins(merits(casebase, rule)), None
    precedents = Forcing(merits(casebase, rule), rule)
    return PrecedentConflicts(precedents.casebase, precedents), None


@checking_types
def standing(casebase: Casebase, as_of: object = None, model: object = None) -> Standing:
    """Return the standing of each case of a `casebase` with courts, `as_of` a year or a date. By
    default that is the last date.

    Conflicts are those of the `model` if it is "reason", "result" or "hierarchy". Otherwise they
    are those of the model that the casebase calls for, which for AA-CBR are twins.
    Directions that are not declared are learned once, from the cases of all courts and dates. One
    that has clearly changed over time is refused.
    """
    if casebase.courts is None:
        raise InputError(
            f"the casebase has no `courts`, so {option('court')} and {option('as_of')} do not"
            " apply, and no case has a standing. Declare the courts."
        )
    if casebase.in_force is not None:
        raise InputError("this is one court's law already. Ask the casebase that it came from.")
    if (rule := _rule(casebase, model)) not in casebase.standings:
        found = Standing.of(casebase, docket(casebase), rule)
        if found.precedents is not None:
            require_one_direction(found.precedents, found.docket)
        casebase.standings[rule] = found
    return casebase.standings[rule].as_of(as_of)


def law(
    casebase: Casebase, court: str | None, as_of: object, model: object, judging: str | None = None
) -> Casebase:
    """Return the law of a `casebase`, as `Casebase.law` does. If it is for `judging` the case with
    some id, then by default it is the law of that case's court as its day began, with that case."""
    found = standing(casebase, as_of, model)
    courts = found.docket.courts
    if judging is None:
        return found.law(courts.top() if court is None else court)
    row = casebase.row(judging)
    own = courts.names[found.docket.court[row]] if court is None else court
    return (found.before(row) if as_of is None else found).law(own, row)
