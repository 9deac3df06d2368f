"""Choosing the cases of a counterexample from all that a frame can have."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, islice
from random import Random

from bcl.errors import InputError, listing
from cbr.casebase import Casebase
from cbr.definitions.language import Property
from cbr.definitions.spaces import LOWEST, OUTCOMES, Candidate, Frame
from cbr.reasoners.base import Reasoner
from cbr.reasoners.custom import Failed, blame, is_users
from cbr.reasoners.fitting import fit
from cbr.reasoners.worlds import SymbolicWorld
from cbr.verification.replay import Counterexample, replay
from cbr.verification.running import TRIALS, by_running
from cbr.verification.scope import answers
from cbr.verification.violation import Violation
from solvers.boolean.arithmetic import more_than
from solvers.boolean.circuit import FALSE, TRUE, Circuit
from solvers.runtime.limits import Stopped, check_time, progress


@contextmanager
def _naming(title: str, casebase: Casebase, kind: type[Exception] = Exception) -> Iterator[None]:
    """Name the `casebase` in any error from the user's code, since the search chose it."""
    try:
        yield
    except kind as error:
        cases = listing((f"{case.situation}: {case.outcome}" for case in casebase), 16)
        blame(title, error, f"The casebase was {cases or 'empty'}.")


def as_casebase(frame: Frame, listed: Sequence[Candidate]) -> Casebase:
    """Return a casebase of the `listed` cases in a `frame`. With courts, all of them count as the
    lowest court's law."""
    features, declared = list(frame.vocabulary), dict[str, object]()
    if frame.above:
        declared["courts"] = {name: {"above": lower} for name, lower in frame.above.items()}
    if frame.space.hierarchy is not None:
        declared["hierarchy"] = frame.space.hierarchy
    casebase = Casebase.from_cases(
        [{"id": f"c{at}", **frame.written(case)} for at, case in enumerate(listed, 1)],
        outcomes=OUTCOMES,
        default=OUTCOMES[0],
        factors={f.name: OUTCOMES[f.side == 1] for f in features if f.kind == "factor"},
        dimensions={f.name: list(f.values) for f in features if f.kind != "factor"},
        tiers=frame.tiers,
        **declared,
    )
    return replace(casebase, in_force=casebase.law(LOWEST).in_force) if frame.above else casebase


def fitted(casebase: Casebase, model: object) -> Reasoner:
    """Fit a `model` to a `casebase` that the search chose."""
    if not (isinstance(model, type) and issubclass(model, Reasoner)):
        return fit(casebase, model)
    with _naming(model.__name__, casebase):
        return fit(casebase, model)


@dataclass(frozen=True)
class Claim:
    """A `property` of one or two `models`, with what a search has seen of them so far: a learner's
    `failures` on some casebases, the `limits` by which a counterexample may not be the smallest,
    the answers that each model has `given`, if it is the user's own, and the ever smaller
    counterexamples that were `found`."""

    property: Property
    models: Sequence[object]
    failures: list[Failed] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    given: tuple[set[str | None], ...] = field(default_factory=lambda: (set(), set()))
    found: list[Counterexample] = field(default_factory=list)

    def failure(self) -> str:
        """Say on which casebase a learner first raised an exception, if one did."""
        return str(self.failures[0]).removesuffix(".") if self.failures else ""


class Selection:
    """The search for a counterexample to a `claim` among the casebases of one `frame`."""

    def __init__(self, claim: Claim, frame: Frame) -> None:
        self.claim, self.frame, self.property = claim, frame, claim.property
        self.wholes = self._reasoners(range(len(frame.candidates)))

    def _reasoners(self, rows: Sequence[int]) -> list[Reasoner]:
        casebase = as_casebase(self.frame, [self.frame.candidates[row] for row in rows])
        return [fitted(casebase, model) for model in self.claim.models]

    @cached_property
    def _excluded(self) -> set[tuple[int, int]]:
        """The pairs of rows, the lower first, that no casebase in the search has together."""
        frame = self.frame
        pairs = list(frame.no_law(frame.cases(Circuit(), frame.candidates))) if frame.above else []
        for whole in () if frame.space.incoherent else self.wholes:
            rows = range(len(frame.candidates))
            pairs += [(row, other) for row in rows for other in whole.opponents(row).tolist()]
        return {(a, b) if a < b else (b, a) for a, b in pairs}

    def smallest(self, most: int | None) -> Counterexample | None:
        """Return a counterexample with fewest cases, if there is one with at most `most`."""
        encoded = all(whole.is_encoded for whole in self.wholes)
        return self._by_sat(most) if encoded else self._by_running(most)

    def _world(self) -> SymbolicWorld:
        first, *others = self.wholes
        world = first.speedups.world(selecting=True)
        for second in others:
            world.beside(second)
        for row, other in self._excluded:
            world.session.add(-world.selected[row], -world.selected[other])
        return world

    def _note_answers(self, world: SymbolicWorld, most: int | None) -> None:
        """Note each answer that a user's reasoner gives for some casebase and situation."""
        for whole, own, given in zip(self.wholes, (world, world.second), self.claim.given):
            if own is None or len(given) > 1 or not is_users(whole):
                continue
            t, circuit = own.outcome((), world.possible_state()), world.circuit
            bound = [] if most is None else [-more_than(circuit, world.selected, most)]
            for label, literal in zip((*OUTCOMES, None), (*t, -circuit.any(t))):
                if world.session.solve([literal, *bound]):
                    given.add(label)

    def _least_renaming(self, world: SymbolicWorld, first: Sequence[int]) -> int:
        """Return a literal that rules out most renamings of each casebase, but never its least.
        Only the renamings that keep the ranks of the `first` situation count."""
        circuit, selected, least = world.circuit, world.selected, []
        for swapped in self.frame.swaps(first):
            no_more = TRUE
            for row, other in reversed(list(enumerate(swapped))):
                if row < other:
                    own, renamed = selected[row], selected[other]
                    no_more = circuit.choose(circuit.same(own, renamed), no_more, own)
            least.append(no_more)
        return circuit.all(least)

    def _by_sat(self, most: int | None) -> Counterexample | None:
        world, property, best = self._world(), self.property, None
        session, selected = world.session, world.selected
        self._note_answers(world, most)
        firsts = self.frame.first_situations()
        if firsts and world.proves(property, firsts):
            return None
        for done, ranks in enumerate(firsts or [[]]):
            progress("searching", done / max(1, len(firsts)))
            pinned = [dict(enumerate(ranks)), *[{}] * len(property.situations)][:-1]
            violation = Violation(property, world, pinned)
            while most != -1 and violation.violated != FALSE:
                session.prefer(-row for row in selected)
                bound = [] if most is None else [-more_than(world.circuit, selected, most)]
                if most is not None and firsts:
                    bound.append(self._least_renaming(world, ranks))
                if not violation.solve(*bound):
                    break
                rows = [row for row, literal in enumerate(selected) if session.holds(literal)]
                if (best := violation.replayed(*self._reasoners(rows))) is None:
                    raise AssertionError("a counterexample did not replay on the reasoner")
                most = len(rows) - 1
                self.claim.found.append(best)
        return best

    def _by_size(self, most: int) -> Iterator[tuple[int, ...]]:
        """Yield the rows of each casebase with at most so many cases, the smallest first."""
        level: list[tuple[int, ...]] = [()]
        yield ()
        for _ in range(most):
            smaller, level = level, []
            for rows in smaller:
                for row in range(rows[-1] + 1 if rows else 0, len(self.frame.candidates)):
                    if self._excluded.isdisjoint((other, row) for other in rows):
                        level.append((*rows, row))
                        yield level[-1]

    def _drawn(self, most: int, count: int) -> Iterator[Sequence[int]]:
        """Yield the rows of up to `count` random casebases, each with at `most` so many cases."""
        rng, rows = Random(0), range(len(self.frame.candidates))
        for _ in range(count):
            chosen = sorted(rng.sample(rows, rng.randint(0, min(most, 8))))
            if self._excluded.isdisjoint(combinations(chosen, 2)):
                yield chosen

    def _run(self, rows: Sequence[int]) -> Counterexample | None:
        """Return a counterexample in the casebase of these `rows`, if running finds one."""
        title, casebase = self.wholes[0].title, self.wholes[0].casebase.take(rows)
        with _naming(title, casebase):
            reasoners = [whole.on(casebase) for whole in self.wholes]
        with _naming(title, casebase, InputError):
            found = next(by_running(self.property, *reasoners), None)
            for reasoner, given in zip(reasoners, self.claim.given):
                if len(given) < 2 and not found and len(casebase):
                    given.update(answers(reasoner))
        return found

    def _by_running(self, most: int | None) -> Counterexample | None:
        """Return a counterexample, if running the reasoners finds one. Casebases are tried by their
        size while the budget lasts, and then larger ones at random."""
        claim, property, size = self.claim, self.property, len(self.frame.candidates)
        whole = next(whole for whole in self.wholes if not whole.is_encoded)
        most = size if most is None else min(most, size)
        each = whole.vocabulary.count() ** len(property.situations) << len(property.outcomes)
        budget = max(20, 3 * TRIALS // (each * (30 if whole.speedups.in_bulk else 1) + 20))
        casebases: list[Sequence[int]] = list(islice(self._by_size(most), budget + 1))
        if partial := len(casebases) > budget:
            casebases = [*casebases[: budget // 2], *self._drawn(most, budget)]
        unknown, ran = "", 0
        for done, rows in enumerate(casebases):
            progress("trying casebases", done / len(casebases))
            try:
                found = self._run(rows)
            except Failed as failure:
                claim.failures.append(failure)
                continue
            except Stopped as stop:
                check_time()
                unknown, found = str(stop), None
            ran += 1
            if found and partial and done >= budget // 2:
                claim.limits.append("its casebase was drawn at random")
                rows = found.responsible.positions.tolist()
            if found:
                claim.limits.extend(filter(None, [unknown, claim.failure()]))
                first, *second = self._reasoners(rows)
                return replay(property, first, found.situations, found.outcomes, *second) or found
        if partial or unknown or claim.failures:
            why = f"{whole.title} can only be run; {ran:,} of too many casebases were tried"
            raise Stopped(claim.failure() or unknown or why)
        return None
