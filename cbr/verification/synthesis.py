"""Searching all casebases over some number of features: the solver picks the cases."""

from dataclasses import dataclass, replace
from itertools import combinations
from string import ascii_lowercase

from bcl.errors import InputError, checking_types
from cbr.casebase import Casebase
from cbr.reasoner import fit
from cbr.verification.language import Property
from cbr.verification.properties import PropertyLike, as_property
from cbr.verification.replay import Counterexample
from cbr.verification.search import Verification
from cbr.verification.violation import Violation, world_of
from solvers.arithmetic import more_than
from solvers.circuit import FALSE
from solvers.limits import Stopped, progress, time_limit

MAX_FEATURES = 10


@dataclass(frozen=True)
class _Space:
    property: Property
    model: str
    incoherent: bool
    empty_case: bool

    def _casebase(self, names: str, cases: list[tuple[str, str]]) -> Casebase:
        entries = [
            {"id": f"c{at}", "facts": list(f), "outcome": x} for at, (f, x) in enumerate(cases, 1)
        ]
        return Casebase.from_cases(
            entries, outcomes=["-", "+"], default="-", factors=dict.fromkeys(names, "+")
        )

    def smallest(self, features: int, most: int | None) -> Counterexample | None:
        """A counterexample with fewest cases, if there is one with at most `most`."""
        names, precedent = ascii_lowercase[:features], self.model in ("reason", "result")
        sizes = range(not self.empty_case, features + 1)
        cases = [("".join(f), x) for size in sizes for f in combinations(names, size) for x in "-+"]
        world = world_of(fit(self._casebase(names, cases), self.model), selecting=True)
        session, selected = world.session, world.selected
        for row in range(0, len(cases), 2) if not self.incoherent else ():
            for other in world.precedent.opponents(row).tolist() if precedent else [row + 1]:
                session.add(-selected[row], -selected[other])
        best = None
        # Features are interchangeable, so the first situation may as well be a prefix of them.
        for size in range(features + 1):
            progress("searching", size / (features + 1))
            first = {index: int(index < size) for index in range(features)}
            violation = Violation(
                self.property, world, [first, *[{}] * len(self.property.situations)][:-1]
            )
            while most != -1 and violation.violated != FALSE:
                session.prefer(-row for row in selected)
                bound = [] if most is None else [-more_than(world.circuit, selected, most)]
                if not violation.solve(*bound):
                    break
                chosen = [case for case, row in zip(cases, selected) if session.holds(row)]
                best = violation.replayed(fit(self._casebase(names, chosen), self.model))
                if best is None:
                    raise AssertionError("a counterexample did not replay on the reasoner")
                most = len(chosen) - 1
        return best


@checking_types
def verify_all(
    features: int,
    model: str = "aacbr",
    property: PropertyLike = "cautious-monotonicity",
    max_cases: int | None = None,
    incoherent: bool = False,
    empty_case: bool = False,
    timeout: float | None = None,
) -> Verification:
    """Does the property hold on every casebase over this many factors?

    A counterexample has the fewest cases, and then the fewest features. `incoherent` admits twins
    (for precedent: conflicts), and `empty_case` a case with no factors.
    """
    if not 0 <= features <= MAX_FEATURES:
        raise InputError(
            f"all casebases are searched over 0 to {MAX_FEATURES} features, not {features}."
        )
    space = _Space(as_property(property), model, incoherent, empty_case)
    kind = "" if incoherent else "consistent " if model in ("reason", "result") else "coherent "
    scope = f"every {kind}casebase over {features} features"
    scope += "" if max_cases is None else f" with at most {max_cases} cases"
    scope += "" if empty_case else ", with no case on ∅"
    best, stopped = None, ""
    try:
        with time_limit(timeout):
            best = space.smallest(features, max_cases)
            for fewer in range(features) if best else ():
                assert best is not None
                if smaller := space.smallest(fewer, len(best.reasoner.casebase)):
                    best = smaller
                    break
    except Stopped as stop:
        stopped = str(stop)
    if best is None:
        return Verification(None if stopped else True, stopped, (), scope, complete=not stopped)
    return Verification(False, stopped, [replace(best, synthesised=True)], scope)
