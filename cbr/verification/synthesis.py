"""Searching all casebases over some number of features: the solver picks the cases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, product
from random import Random
from string import ascii_lowercase

from bcl.errors import InputError, checking_types, listing
from cbr.casebase import Casebase
from cbr.definitions.built_in import first_situations, tierings
from cbr.definitions.language import Property
from cbr.definitions.properties import PropertyLike, as_property
from cbr.definitions.scopes import SEARCHED, added_cases
from cbr.phrases import count
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts.twins import Twins
from cbr.reasoners.custom import Failed, blame, is_users
from cbr.reasoners.fitting import fit
from cbr.reasoners.registry import VERIFIED
from cbr.reasoners.worlds import SymbolicWorld
from cbr.verification.replay import Counterexample, replay
from cbr.verification.running import TRIALS, by_running
from cbr.verification.scope import answers
from cbr.verification.verdict import Verification
from cbr.verification.violation import Violation
from solvers.boolean.arithmetic import more_than
from solvers.boolean.circuit import FALSE
from solvers.runtime.limits import Stopped, check_time, progress, time_limit

MAX_FEATURES = 10  # each one more takes about ten times as long
MAX_WITH_REASONS = 6  # features; n of them have 3^n cases with reasons; a stated limit

Entry = tuple[str, str, str | None]  # a case's factors, its outcome, and any reason


@contextmanager
def _naming(title: str, casebase: Casebase, kind: type[Exception] = Exception) -> Iterator[None]:
    """Name the `casebase` in any error from the user's code, since the search chose it."""
    try:
        yield
    except kind as error:
        cases = listing((f"{case.situation}: {case.outcome}" for case in casebase), 16)
        blame(title, error, f"The casebase was {cases or 'empty'}.")


@dataclass(frozen=True)
class _Space:
    property: Property
    model: object
    incoherent: bool
    empty_case: bool
    failures: list[Failed] = field(default_factory=list)  # of a learner, on some casebases
    limits: list[str] = field(default_factory=list)  # why a counterexample may not be the smallest
    given: set[str | None] = field(default_factory=set)  # answers of the user's own reasoner

    def reasoner(
        self, names: str, cases: Sequence[Entry], tiers: Sequence[Sequence[str]] = ()
    ) -> Reasoner:
        entries = [
            {"id": f"c{at}", "facts": list(facts), "outcome": x}
            | ({} if reason is None else {"reason": list(reason)})
            for at, (facts, x, reason) in enumerate(cases, 1)
        ]
        sides = dict.fromkeys(names, "+")
        casebase = Casebase.from_cases(
            entries, outcomes=["-", "+"], default="-", factors=sides, tiers=tiers
        )
        if not (isinstance(self.model, type) and issubclass(self.model, Reasoner)):
            return fit(casebase, self.model)
        with _naming(self.model.__name__, casebase):
            return fit(casebase, self.model)

    def _cases(self, names: str, reasons: bool) -> list[Entry]:
        """List every case. No factor favours -, so only a case for + has a choice of `reasons`."""
        sizes = range(not self.empty_case, len(names) + 1)
        every = ["".join(facts) for size in sizes for facts in combinations(names, size)]
        cases: list[Entry] = [(facts, x, None) for facts in every for x in "-+"]
        for facts in every if reasons else ():
            parts = (part for size in range(len(facts)) for part in combinations(facts, size))
            cases += [(facts, "+", "".join(part)) for part in parts]
        return cases

    def smallest(self, features: int, most: int | None, reasons: bool) -> Counterexample | None:
        """Return a counterexample with fewest cases, if there is one with at most `most`. It has
        tiers or `reasons` only if it needs them."""
        names, best = ascii_lowercase[:features], None
        for tiers, given in product(tierings(self.model, names), sorted({False, reasons})):
            if most != -1 and (found := self._smallest(names, tiers, most, given)):
                best, most = found, len(found.reasoner.casebase) - 1
        return best

    def with_fewer(self, features: int, most: int, reasons: bool) -> Counterexample | None:
        """Search fewer `features` than were asked for, on which the model may not run at all."""
        self.failures.clear()
        try:
            return self.smallest(features, most, reasons)
        except InputError:  # it may need a feature that is not among so few
            return None
        except Stopped:
            check_time()
            if not self.failures:
                raise
            self.limits.append(self.failure())
            return None

    def _note_answers(self, world: SymbolicWorld, most: int | None) -> None:
        """Note each answer that the reasoner gives for some casebase and situation."""
        t = world.outcome((), world.possible_state())
        bound = [] if most is None else [-more_than(world.circuit, world.selected, most)]
        for label, literal in zip((*world.vocabulary.outcomes, None), (*t, -world.circuit.any(t))):
            if world.session.solve([literal, *bound]):
                self.given.add(label)

    def _smallest(
        self, names: str, tiers: list[list[str]], most: int | None, reasons: bool
    ) -> Counterexample | None:
        whole = self.reasoner(names, cases := self._cases(names, reasons), tiers)
        if not whole.is_encoded:
            return self._by_running(whole, most)
        world = whole.speedups.world(selecting=True)
        session, selected = world.session, world.selected
        for row, (_, x, _) in enumerate(() if self.incoherent else cases):
            for other in whole.opponents(row).tolist() if x == "-" else ():
                session.add(-selected[row], -selected[other])
        if is_users(whole):
            self._note_answers(world, most)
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
        """Return a counterexample, if running the reasoner finds one. Casebases are tried by their
        size while the budget lasts, and then larger ones at random."""
        rows, rng = range(len(whole.casebase)), Random(0)
        most = min(
            len(rows) if self.incoherent else len(rows) // 2, len(rows) if most is None else most
        )
        each = whole.vocabulary.count() ** len(self.property.situations) << len(
            self.property.outcomes
        )
        budget = max(20, 3 * TRIALS // (each * (30 if whole.speedups.in_bulk else 1) + 20))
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
                    if len(self.given) < 2 and not found and len(casebase):
                        self.given.update(answers(reasoner))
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
                self.limits.extend(filter(None, [unknown, self.failure()]))
                return found
        if partial or unknown or self.failures:
            why = f"{whole.title} can only be run; {ran:,} of too many casebases were tried"
            raise Stopped(self.failure() or unknown or why)
        return None

    def failure(self) -> str:
        """Say on which casebase the learner first raised an exception, if it did."""
        return str(self.failures[0]).removesuffix(".") if self.failures else ""

    def scope(self, sample: Reasoner, most: int | None, reasons: bool) -> str:
        """Say which casebases are searched for a model like the `sample`, and what they lack."""
        word = "coherent" if isinstance(sample.conflicts, Twins) else "consistent"
        kind = "" if self.incoherent else f"{word} "
        scope = f"every {kind}casebase over {count(len(sample.vocabulary), 'feature')}"
        if "tiers" in sample.settings():
            scope += " in any tiers"
        if most is not None:
            scope += f" with at most {count(most, 'case')}"
        parts = [] if self.empty_case else ["no case on ∅"]
        parts = ["any reasons", *parts, SEARCHED] if reasons else [*parts, "no reasons", SEARCHED]
        scope += f", with {', '.join(parts)}"
        if not isinstance(self.model, str):
            scope += ", with its cases in one fixed order and none repeated"
        added = added_cases(self.property, sample.model, learned=False)
        return f"{scope}, where {added}" if added else scope


@checking_types
def verify_all(
    features: int,
    model: object = VERIFIED,
    property: PropertyLike = "cautious-monotonicity",
    max_cases: int | None = None,
    incoherent: bool = False,
    empty_case: bool = False,
    timeout: float | None = None,
) -> Verification:
    """Decide whether a `property` holds of a `model`, as for `fit`, on every casebase over so many
    `features`, with at most `max_cases`. After `timeout` seconds the answer is unknown.

    A counterexample has the fewest cases, and then the fewest features. `incoherent` admits twins
    (for precedent: conflicts), and `empty_case` a case with no factors. The result's `scope` says
    what was left out. If the model raises an exception on some casebase, the answer is not yes.
    """
    if not 0 <= features <= MAX_FEATURES:
        raise InputError(
            f"all casebases are searched over 0 to {MAX_FEATURES} features, not {features}."
        )
    space = _Space(as_property(property), model, incoherent, empty_case)
    sample = space.reasoner(ascii_lowercase[:features], [])
    reasons = sample.model == "reason" and sample.is_encoded and features <= MAX_WITH_REASONS
    scope = space.scope(sample, max_cases, reasons)
    if max_cases is not None and max_cases < 0:
        raise InputError("max_cases cannot be negative.")
    best, stopped = None, ""
    try:
        with time_limit(timeout):
            best = space.smallest(features, max_cases, reasons)
            if best is None and is_users(sample) and len(space.given) == 1:
                raise Stopped(f"{sample.title} gives one answer whatever its cases and situation")
            for fewer in range(features) if best else ():
                assert best is not None
                if smaller := space.with_fewer(fewer, len(best.reasoner.casebase), reasons):
                    best = smaller
                    break
    except Stopped as stop:
        stopped = str(stop)
    method = "SAT" if sample.is_encoded else "running it"
    if best is None:
        return Verification(
            None if stopped else True, stopped, (), scope, complete=not stopped, method=method
        )
    stopped = stopped or "; ".join(space.limits[:1])
    return Verification(False, stopped, [replace(best, synthesised=True)], scope, method=method)
