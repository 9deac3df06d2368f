"""Searching all casebases over some number of features: the solver picks the cases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import combinations, islice
from random import Random
from string import ascii_lowercase
from typing import Any

from bcl.errors import InputError, checking_types, listing
from cbr.casebase import Casebase
from cbr.definitions.language import Property
from cbr.definitions.models import first_situations, tierings
from cbr.definitions.properties import PropertyLike, as_property
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import fit, wording
from cbr.reasoners.own import Failed, blame
from cbr.reasoners.registry import VERIFIED
from cbr.verification.replay import Counterexample, replay
from cbr.verification.running import TRIALS, by_running
from cbr.verification.verdict import Verification
from cbr.verification.violation import Violation
from solvers.boolean.arithmetic import more_than
from solvers.boolean.circuit import FALSE
from solvers.runtime.limits import Stopped, check_time, progress, time_limit

MAX_FEATURES = 10  # each one more takes about ten times as long


@contextmanager
def _naming(title: str, casebase: Casebase, kind: type[Exception] = Exception) -> Iterator[None]:
    """The search chose the casebase, so only it can say on which the user's code failed."""
    try:
        yield
    except kind as error:
        cases = listing((f"{case.situation}: {case.outcome}" for case in casebase), 16)
        blame(title, error, f"The casebase was {cases or 'empty'}.")


@dataclass(frozen=True)
class _Space:
    property: Property
    model: Any
    incoherent: bool
    empty_case: bool
    failures: list[Failed] = field(default_factory=list)  # of a learner, on some casebases
    limits: list[str] = field(default_factory=list)  # why a counterexample may not be the smallest

    def reasoner(
        self, names: str, cases: list[tuple[str, str]], tiers: Sequence[Sequence[str]] = ()
    ) -> Reasoner:
        entries = [
            {"id": f"c{at}", "facts": list(f), "outcome": x} for at, (f, x) in enumerate(cases, 1)
        ]
        sides = dict.fromkeys(names, "+")
        casebase = Casebase.from_cases(
            entries, outcomes=["-", "+"], default="-", factors=sides, tiers=tiers
        )
        if not (isinstance(self.model, type) and issubclass(self.model, Reasoner)):
            return fit(casebase, self.model)
        with _naming(self.model.__name__, casebase):
            return fit(casebase, self.model)

    def _cases(self, names: str) -> list[tuple[str, str]]:
        sizes = range(not self.empty_case, len(names) + 1)
        return [("".join(f), x) for size in sizes for f in combinations(names, size) for x in "-+"]

    def smallest(self, features: int, most: int | None) -> Counterexample | None:
        """A counterexample with fewest cases, if there is one with at most `most`."""
        names, best = ascii_lowercase[:features], None
        for tiers in tierings(self.model, names):
            if most != -1 and (found := self._smallest(names, tiers, most)):
                best, most = found, len(found.reasoner.casebase) - 1
        return best

    def _smallest(
        self, names: str, tiers: list[list[str]], most: int | None
    ) -> Counterexample | None:
        whole = self.reasoner(names, cases := self._cases(names), tiers)
        if not whole.is_encoded:
            return self._by_running(whole, most)
        world = whole.world(selecting=True)
        session, selected = world.session, world.selected
        for row in range(0, len(cases), 2) if not self.incoherent else ():
            for other in whole.opponents(row).tolist():
                session.add(-selected[row], -selected[other])
        best = None
        # Where features are interchangeable, the first situation may as well be a prefix.
        firsts = first_situations(whole.definition, len(names))
        if firsts and world.proves(self.property, firsts):
            return None
        for done, ranks in enumerate(firsts or [[]]):
            progress("searching", done / max(1, len(firsts)))
            first = dict(enumerate(ranks))
            violation = Violation(
                self.property, world, [first, *[{}] * len(self.property.situations)][:-1]
            )
            while most != -1 and violation.violated != FALSE:
                session.prefer(-row for row in selected)
                bound = [] if most is None else [-more_than(world.circuit, selected, most)]
                if not violation.solve(*bound):
                    break
                chosen = [case for case, row in zip(cases, selected) if session.holds(row)]
                best = violation.replayed(self.reasoner(names, chosen, tiers))
                if best is None:
                    raise AssertionError("a counterexample did not replay on the reasoner")
                most = len(chosen) - 1
        return best

    def _by_running(self, whole: Reasoner, most: int | None) -> Counterexample | None:
        """Casebases by their size, while the budget lasts; then larger ones at random."""
        rows, rng = range(len(whole.casebase)), Random(0)
        most = min(
            len(rows) if self.incoherent else len(rows) // 2, len(rows) if most is None else most
        )
        each = whole.vocabulary.count() ** len(self.property.situations) << len(
            self.property.outcomes
        )
        budget = max(20, 3 * TRIALS // (each * (30 if whole.predicts_in_bulk else 1) + 20))
        every = (c for size in range(most + 1) for c in combinations(rows, size))
        drawn = (sorted(rng.sample(rows, rng.randint(0, min(most, 8)))) for _ in range(budget))
        allowed = [
            (c for c in source if self.incoherent or len({row // 2 for row in c}) == len(c))
            for source in (every, drawn)
        ]
        listed = list(islice(allowed[0], budget + 1))
        partial = len(listed) > budget
        casebases, unknown, ran = (
            [*listed[: budget // 2], *allowed[1]] if partial else listed,
            "",
            0,
        )
        for done, chosen in enumerate(casebases):
            progress("trying casebases", done / len(casebases))
            try:
                with _naming(whole.title, casebase := whole.casebase.take(chosen)):
                    reasoner = whole.on(casebase)
                with _naming(whole.title, casebase, InputError):
                    found = next(by_running(self.property, reasoner), None)
            except Failed as failure:
                self.failures.append(failure)
                continue
            except Stopped as stop:
                check_time()
                unknown, found = str(stop), None
            ran += 1
            if found and partial and done >= budget // 2:
                self.limits.append("its casebase was drawn at random")
                return replay(
                    self.property, whole.on(found.responsible), found.situations, found.outcomes
                )
            if found:
                self.limits.extend(filter(None, [unknown]))
                return found
        if not ran:
            raise self.failures[0]
        if partial or unknown:
            why = f"{whole.title} can only be run; {ran:,} of too many casebases were tried"
            raise Stopped(unknown or why)
        return None


@checking_types
def verify_all(
    features: int,
    model: Any = VERIFIED,
    property: PropertyLike = "cautious-monotonicity",
    max_cases: int | None = None,
    incoherent: bool = False,
    empty_case: bool = False,
    timeout: float | None = None,
) -> Verification:
    """Does a `property` hold of a `model`, as for `fit`, on every casebase over so many `features`,
    with at most `max_cases`? After `timeout` seconds the answer is unknown.

    A counterexample has the fewest cases, and then the fewest features. `incoherent` admits twins
    (for precedent: conflicts), and `empty_case` a case with no factors.
    """
    if not 0 <= features <= MAX_FEATURES:
        raise InputError(
            f"all casebases are searched over 0 to {MAX_FEATURES} features, not {features}."
        )
    space = _Space(as_property(property), model, incoherent, empty_case)
    sample = space.reasoner(ascii_lowercase[:features], [])
    kind = "" if incoherent else f"{wording(sample).consistent} "
    scope = f"every {kind}casebase over {features} features"
    if "tiers" in sample.settings():
        scope += " in any tiers"
    scope += "" if max_cases is None else f" with at most {max_cases} cases"
    scope += "" if empty_case else ", with no case on ∅"
    scope += "" if isinstance(model, str) else ", with its cases in one fixed order"
    if max_cases is not None and max_cases < 0:
        raise InputError("max_cases cannot be negative.")
    best, stopped = None, ""
    try:
        with time_limit(timeout):
            best = space.smallest(features, max_cases)
            for fewer in range(features) if best else ():
                assert best is not None
                with suppress(InputError):  # it may need a feature that is not among so few
                    if smaller := space.smallest(fewer, len(best.reasoner.casebase)):
                        best = smaller
                        break
    except Stopped as stop:
        stopped = str(stop)
    method = "SAT" if sample.is_encoded else "running it"
    scope += ", on which it runs without an error" if space.failures else ""
    if best is None:
        return Verification(
            None if stopped else True, stopped, (), scope, complete=not stopped, method=method
        )
    stopped = stopped or "; ".join(space.limits[:1])
    return Verification(False, stopped, [replace(best, synthesised=True)], scope, method=method)
