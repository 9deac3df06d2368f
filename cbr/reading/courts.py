"""The courts of a casebase, and each case's court, date and express overrulings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np

from bcl.errors import InputError, at, listing, suggestion
from bcl.options import option
from cbr.reading.contents import Contents
from cbr.reading.days import UNDATED, day_first, day_number, day_text, is_year
from cbr.reading.schema import flag, folded, mapping, text, texts
from solvers.dominance.bitsets import Array

KEYS = ("court", "date", "year", "overrules")  # of a case, or the columns of a table
MAX_COURTS = 2000  # a stated limit


@dataclass(frozen=True, eq=False)
class Courts:
    """For each court, those that it is directly `above`. Higher courts come first. A court that is
    `strict` is bound by its own decisions."""

    above: Mapping[str, tuple[str, ...]]
    strict: frozenset[str]

    @cached_property
    def names(self) -> list[str]:
        """The names of the courts, each before all those below it."""
        return list(self.above)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {folded(name): number for number, name in enumerate(self.names)}

    def number(self, name: object) -> int:
        """Return the place among the `names` of the court with this `name`, in any letter case."""
        if (found := self._numbers.get(folded(name := text(name, "the court")))) is None:
            raise InputError(f"{name!r} is not one of the courts. {suggestion(name, self.names)}")
        return found

    @cached_property
    def binds(self) -> Array:
        """A matrix that says of two courts whether the first is the second, or higher than it."""
        binds = np.eye(len(self.names), dtype=bool)
        for number in reversed(range(len(binds))):
            for lower in self.above[self.names[number]]:
                binds[number] |= binds[self.number(lower)]
        return binds

    @cached_property
    def may_overrule(self) -> Array:
        """A matrix that says of two courts whether the first may overrule the second."""
        may: Array = self.binds & ~np.diag([name in self.strict for name in self.names])
        return may

    def top(self) -> str:
        """Return the name of the highest court, or raise `InputError` if there are several."""
        tops = [name for name, over in zip(self.names, self.binds.sum(axis=0)) if over == 1]
        if len(tops) > 1:
            raise InputError(
                f"there are several top courts ({listing(tops)}), and each has its own law. Choose"
                f" a court, as with {option('court', tops[0])}."
            )
        return tops[0]

    def to_json(self) -> dict[str, dict[str, object]]:
        """Return the courts as they are written in a casebase file."""
        written: dict[str, dict[str, object]] = {name: {} for name in self.names}
        for name, lower in self.above.items():
            if lower:
                written[name]["above"] = list(lower)
            if name in self.strict:
                written[name]["strict"] = True
        return written


def parse_courts(given: object) -> Courts:
    """Read the key `courts`. A court that is named only under `above` needs no entry."""
    if isinstance(given, list | tuple):
        given = dict.fromkeys(texts(given, "courts"))
    above, strict = dict[str, tuple[str, ...]](), set[str]()
    for key, entry in mapping(given, "courts").items():
        with at(f"court {(name := text(key, 'the name of a court'))!r}"):
            own = mapping(entry, "a court", ("above", "strict"))
            above[name] = tuple(dict.fromkeys(texts(own.get("above"), "above")))
            if flag(own.get("strict"), "strict"):
                strict.add(name)
    names = list(dict.fromkeys([*above, *(name for lower in above.values() for name in lower)]))
    if not 0 < len(names) <= MAX_COURTS:
        raise InputError(f"courts must name from 1 to {MAX_COURTS:,} courts.")
    if len(set(map(folded, names))) < len(names):
        raise InputError("courts: two names differ only in letter case. Spell each one way.")
    sorter = TopologicalSorter[str](dict.fromkeys(names, ()))
    for name, lower in above.items():
        for other in lower:
            sorter.add(other, name)
    try:
        return Courts({n: above.get(n, ()) for n in sorter.static_order()}, frozenset(strict))
    except CycleError as cycle:
        chain = " is above ".join(cycle.args[1])
        raise InputError(f"courts: they form a cycle: {chain}. Remove one link.") from None


@dataclass(frozen=True, eq=False)
class Docket:
    """The `courts`, and for each case the number of its `court` and its `date`, as `days` counts
    them. `named` has a line for each express overruling: the rows of the later case and of the
    earlier one."""

    courts: Courts
    court: Array
    date: Array
    named: Array


def docket(casebase: Contents, court: str | None = None) -> Docket:
    """Return the docket of a `casebase` with courts, or refuse an overruling that could not be
    made. A new case may have no date, and if it names no court it is of this `court`."""
    courts, origin, positions = casebase.courts, casebase.origin, casebase.positions.tolist()
    assert courts is not None
    given = [origin.details.get(position, {}) for position in positions]
    seats = [own.get("court") for own in given]
    numbers = {name: courts.number(name or court or courts.top()) for name in set(seats)}
    dates = [(own.get("date") or own.get("year") or "") for own in given]
    days = {date: day_number(date) if date else UNDATED for date in set(dates)}
    rows = {origin.id(at): row for row, at in enumerate(positions)} if casebase.overrules else {}
    # A case that was taken out of the casebase neither overrules nor is overruled.
    pairs = ((later, other) for later, others in casebase.overrules.items() for other in others)
    named = [(rows[a], rows[b]) for a, b in pairs if a in rows and b in rows]
    found = Docket(
        courts,
        np.array([numbers[name] for name in seats], np.int32),
        np.array([days[date] for date in dates], np.int32),
        np.array(named, int).reshape(-1, 2),
    )
    for later, earlier in named:
        with at(origin.place(positions[later])):
            _check_overruling(found, later, earlier, origin.id(positions[earlier]))
    return found


def _check_overruling(docket: Docket, later: int, earlier: int, id: str) -> None:
    own, other = (docket.courts.names[docket.court[row]] for row in (later, earlier))
    if not docket.courts.may_overrule[docket.court[later], docket.court[earlier]]:
        why = f"{own} is not above {other}"
        if own == other:
            why = f"{own} is strict, and so is bound by its own decisions"
        raise InputError(f"it cannot overrule {id}: {why}. Correct `overrules` or `courts`.")
    if docket.date[earlier] >= docket.date[later]:
        raise InputError(
            f"it cannot overrule {id}, which is not known to be earlier"
            f" ({day_text(docket.date[earlier])}). Correct `overrules`, or give both full dates."
        )


def _checked(
    given: Mapping[str, str], courts: Courts, order: bool | None, new: bool
) -> dict[str, str]:
    """Return the details `given` for a case, with its court and its date spelt in one way."""
    details = dict(given)
    if "court" in given:
        details["court"] = courts.names[courts.number(given["court"])]
    elif len(courts.names) == 1:
        details["court"] = courts.names[0]
    elif not new:
        raise InputError(f"it has no `court`. Give one of: {listing(courts.names)}.")
    days = {key: day_number(given[key], order) for key in ("date", "year") if key in given}
    if not days and not new:
        raise InputError("it has no `date` or `year`. With courts, each case needs one.")
    if len({day // 10_000 for day in days.values()}) > 1:
        raise InputError("its `date` is not in its `year`. Correct one.")
    if days:
        details.pop("date", None)
        details.pop("year", None)
        day = max(days.values())
        details["year" if is_year(day) else "date"] = day_text(day)
    return details


def with_courts(casebase: Contents, given: object, new: bool) -> Contents:
    """Return a `casebase` with the courts that were `given`, once each case's court, date and
    overrulings are checked. Those of `new` cases are optional, and may name past cases."""
    courts, origin = parse_courts(given), casebase.origin
    details = dict(origin.details)
    order = day_first({own["date"] for own in details.values() if "date" in own})
    for position in casebase.positions.tolist():
        try:
            details[position] = _checked(details.get(position, {}), courts, order, new)
        except InputError as error:
            raise InputError(f"{origin.place(position)}: {error}") from None
    casebase = replace(casebase, courts=courts, origin=replace(origin, details=details))
    if casebase.overrules and not new:
        count = int(casebase.positions.max()) + 1
        check_named(casebase.overrules, origin.ids or list(map(origin.id, range(count))))
        docket(casebase)
    return casebase


def check_named(overrules: Mapping[str, tuple[str, ...]], ids: Sequence[str]) -> None:
    """Refuse a case that `overrules` one which is not among the `ids`."""
    known = set(ids)
    for later, others in overrules.items():
        for id in others:
            if id not in known:
                hint = suggestion(id, ids[:5000])
                raise InputError(f"case {later}: it overrules {id!r}, which is no case. {hint}")
