"""The results of a comparison: each difference, and how many there are of each kind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from threading import RLock

from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Term
from cbr.casebase import Casebase
from cbr.frames import Frame, own_outcomes, to_frame
from solvers.runtime.limits import Enumeration, Stopped

Label = str | None
Change = tuple[Label, Label]


@dataclass(frozen=True)
class Difference:
    """A difference between two classifiers. `where` is a situation, or a rule for many, with the
    `first` and the `second` classifier's outcome."""

    where: Situation | Term
    first: Label
    second: Label


class ChangeCounts(dict[Change, int]):
    """A dict with the number of situations that get each pair of different outcomes. Its frame has
    the library and the labels of the first reasoner's `casebase`, if there is one."""

    def __init__(self, counts: Mapping[Change, int], casebase: Casebase | None) -> None:
        super().__init__(counts)
        self.casebase = casebase

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with the columns "first", "second" and "situations". If a count does not
        fit in 64 bits, they are all rounded to floats. The `library` is "pandas" or "polars"."""
        counts: Sequence[float] = list(self.values())
        if max(counts, default=0) >= 2**63:
            counts = [float(n) if n < 2**1023 else inf for n in counts]
        columns: dict[str, Sequence[object]] = {
            "first": own_outcomes(self.casebase, (first for first, _ in self)),
            "second": own_outcomes(self.casebase, (second for _, second in self)),
            "situations": counts,
        }
        return to_frame(self.casebase, columns, library, by_case=False)


class Differences(Enumeration[Difference]):
    """A stream of differences. Its frame has the library and the labels of the first reasoner's
    `casebase`, if there is one."""

    def __init__(
        self,
        source: Iterable[Difference],
        limit: int | None = None,
        timeout: float | None = None,
        lock: "RLock | None" = None,
        *,
        casebase: Casebase | None = None,
    ) -> None:
        super().__init__(source, limit, timeout, lock)
        self.casebase = casebase

    def __reduce__(self) -> tuple[object, ...]:
        _, arguments, state = super().__reduce__()
        assert isinstance(state, dict)
        return Differences, arguments, state | {"casebase": self.casebase}

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each difference: its features or its "rule", and the
        outcomes of the "first" and the "second". The `library` is "pandas" or "polars".

        It raises `Stopped` if a time limit cut the list short, since a frame could not show that.
        """
        found = list(self)
        if self.stopped:
            raise Stopped(self.reason)
        columns: dict[str, Sequence[object]] = {}
        if situations := [d.where for d in found if isinstance(d.where, Situation)]:
            for index, name in enumerate(situations[0].vocabulary.names):
                # The outcomes' own columns keep their names.
                own = f"{name}'" if name in ("first", "second") else name
                columns[own] = [s.value(index) for s in situations]
        elif found:
            columns["rule"] = [str(d.where) for d in found]
        columns["first"] = own_outcomes(self.casebase, (d.first for d in found))
        columns["second"] = own_outcomes(self.casebase, (d.second for d in found))
        return to_frame(self.casebase, columns, library, by_case=False)
