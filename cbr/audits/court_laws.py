"""Whether any court's law is left with a conflict."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import numpy as np

from bcl.errors import InputError, checking_types
from cbr.casebase import Casebase
from cbr.reasoners.answers import Consistency
from cbr.reasoners.base import Reasoner
from cbr.reasoners.courts.standing import Standing, standing
from cbr.reasoners.fitting import fit
from solvers.dominance.bitsets import Array


@dataclass(frozen=True, eq=False, repr=False)
class Laws(Consistency):
    """Whether every court's law is consistent: its `result` is None if blanks decide, which
    `stopped` then says. `courts` has the verdict on each law, and `standing` what they come from.

    Its `casebase` has the cases in good standing. Their `counts`, `opponents` and `possible`
    conflicts are as in a `Consistency`, but only those that lie within some court's law.
    """

    courts: Mapping[str, bool | None] = field(kw_only=True)
    standing: Standing = field(kw_only=True)


def _verdicts(reasoner: Reasoner, found: Standing, engine: str) -> dict[str, bool | None]:
    """Check each court's law. That of a lower court includes it, so the lowest are tried first."""
    courts, casebase = found.docket.courts, reasoner.casebase
    seats, verdicts = found.docket.court[found.rows_of(casebase)], dict[str, bool | None]()
    for court in reversed(range(len(courts.names))):
        name = courts.names[court]
        if any(verdicts[lower] for lower in courts.above[name]):
            verdicts[name] = True
            continue
        result = reasoner.on(casebase.take(np.flatnonzero(courts.binds[seats, court]))).check(
            engine
        )
        result.require_counts()
        verdicts[name] = result.result
    return {name: verdicts[name] for name in courts.names}


def _counts(reasoner: Reasoner, seats: Array, together: Array) -> tuple[Array, Array | None]:
    """Count each row's certain and possible conflicts with the cases that share a law with it.
    `together` says of two courts whether they both bind some court."""
    conflicts, (certain, possible) = reasoner.conflicts, np.zeros((2, len(seats)), int)
    circles, circle = np.unique(together, axis=0, return_inverse=True)
    for number in np.unique(circle[seats]).tolist():
        rows = np.flatnonzero(circles[number][seats])
        part, own = conflicts.on(conflicts.casebase.take(rows)), circle[seats[rows]] == number
        certain[rows[own]] = part.counts[own]
        unsure = part.possible_counts
        possible[rows[own]] = (part.counts if unsure is None else unsure)[own]
    return certain, None if conflicts.casebase.blanks is None else possible


def check_laws(reasoner: Reasoner, engine: str = "sat") -> Laws:
    """Check the law that a `reasoner` is fitted to or, if that is of no one court, every law."""
    reasoner = reasoner.audited
    casebase, source = reasoner.casebase, reasoner.casebase.in_force
    if source is None:
        raise InputError("the reasoner is fitted to no court's law.")
    found = source.standing
    if source.court is not None:
        (own := reasoner.check(engine)).require_counts()
        parts = {item.name: getattr(own, item.name) for item in fields(own)}
        return Laws(**parts, courts={source.court: own.result}, standing=found)
    verdicts, seats = (
        _verdicts(reasoner, found, engine),
        found.docket.court[found.rows_of(casebase)],
    )
    result = False if False in verdicts.values() else None if None in verdicts.values() else True
    binds = found.docket.courts.binds.astype(np.float32)
    together, none = binds @ binds.T > 0, np.zeros(len(casebase), int)
    counts, possible = (none, None) if result else _counts(reasoner, seats, together)

    def opponents(row: int) -> Array:
        others = reasoner.opponents(row)
        sharing: Array = others[together[seats[row], seats[others]]]
        return sharing

    return Laws(
        result,
        "it depends on the blanks" if result is None else "",
        casebase=casebase,
        counts=counts,
        opponents=opponents,
        possible=possible,
        courts=verdicts,
        standing=found,
    )


@checking_types
def check_courts(casebase: Casebase, as_of: object = None, model: object = None) -> Laws:
    """Return whether the law of every court of a `casebase` is consistent in a `model`, `as_of` a
    year or a date. By default that is the last date."""
    return check_laws(fit(standing(casebase, as_of, model).law(None), model))
