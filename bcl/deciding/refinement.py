"""The PySAT engine: find a model by refining candidates that are built from witness states.

Each round ends with a model, a refutation, or an instance that the solver has not seen. There
are finitely many instances, so the procedure is complete.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from bcl.circuits.encoding import Point, cuts
from bcl.circuits.expansion import Checker, Expansion, Obligation, Step
from bcl.deciding.models import ABSENT, Candidate
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Ranks, Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.observations import Observations
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term
from solvers.boolean.circuit import TRUE, constant
from solvers.dominance import order


def _styles(count: int) -> Iterator[tuple[int, ...]]:
    """Yield, in turn, the ways in which a candidate labels the situations that no witness speaks
    for."""
    up, down = range(count), range(count)[::-1]
    while True:
        yield (OPEN,)
        yield from ((OPEN, *up), (*down, OPEN), (OPEN, *down), (*up, OPEN))


class Search(Expansion):
    """The search for a model. With `complete`, Compl is taken to hold. `observed` needs both Compl
    and 2Mon."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        complete: bool,
        observed: Observations | None,
        steps: list[Step] | None = None,
    ) -> None:
        super().__init__(vocabulary, steps)
        self.rows_used: list[int] = []
        self.complete, self.observed = complete, observed
        self._owner: dict[int, State] = {}  # of each variable for "exists" or an outcome

    def _variable(self, state: State) -> int:
        variable = self.circuit.input()
        self._owner[variable] = state
        return variable

    def exists(self, state: State) -> int:
        return TRUE if self.complete else self._variable(state)

    def outcomes(self, state: State) -> Sequence[int]:
        outcomes = [self._variable(state) for _ in self.vocabulary.outcomes]
        for below, above in cuts(self.circuit, outcomes):
            self.session.add(-below, -above)  # AtMost; AtLeast holds since t(?) is "none"
        return outcomes

    def quantifier(self, formula: Formula, positive: bool, point: Point) -> int:
        if formula.op is Op.COMPL and self.complete:
            return constant(positive)
        return super().quantifier(formula, positive, point)

    def _label(self, point: Point) -> int:
        """Return the label that the solver's assignment gives a `point`."""
        holds = self.session.holds
        if not holds(point.exists):
            return ABSENT
        return next((x for x, literal in enumerate(point.outcomes) if holds(literal)), OPEN)

    def _funct(self, points: Sequence[Point]) -> dict[Ranks, Point] | None:
        """Return a point for each situation, or None after adding instances of Funct that were
        broken."""
        first: dict[Ranks, Point] = {}
        broken = False
        for point in points:
            other = first.setdefault(point.state.read(self.session), point)
            if self._label(point) != self._label(other):
                broken = True
                self.note("Funct", None, point, other)
                differ = -point.state.agrees(other.state)
                for a, b in zip((point.exists, *point.outcomes), (other.exists, *other.outcomes)):
                    self.session.add(differ, -a, b)
                    self.session.add(differ, a, -b)
        return None if broken else first

    def _observation(self, row: int) -> Point:
        """Return the witness of one observation, which gets its variables only now."""
        assert self.observed is not None
        self.rows_used.append(int(row))
        point = self.ground(self.observed.ranks[row].tolist())
        self.session.add(point.t(int(self.observed.outcomes[row])))
        return point

    def _broken_two_mon(self, table: dict[Ranks, Point]) -> list[tuple[Point, Point]]:
        """Return pairs of witnesses (weaker, stronger) that break 2Mon, found by the order
        index."""
        observed = self.observed
        if observed is not None and (clash := observed.clash()):
            return [(self._observation(clash[0]), self._observation(clash[1]))]
        points = list(table.values())
        labels = np.array([self._label(point) for point in points], int)
        levels = self.strength.levels(self.vocabulary.matrix(list(table)))
        broken, top = [], len(self.vocabulary.outcomes) - 1
        for x, sign in ((0, 1), (1, -1)):
            # How many grades a label rules out: as a ceiling for x = 0, and as a floor for x = 1.
            loose = 0 if x else top
            ruled_out = np.where(labels >= 0, abs(labels - loose), 0)
            same = np.flatnonzero(ruled_out)
            others = np.flatnonzero((ruled_out < top) & (labels != ABSENT))
            if not len(others):
                continue
            forcing, demands, rows = levels[same], ruled_out[same], same
            if observed is not None:
                rows = observed.landmarks(x)
                forcing = np.vstack([forcing, self.strength.levels(observed.ranks[rows])])
                demands = np.r_[demands, abs(observed.outcomes[rows].astype(int) - loose)]
            narrow = np.min_scalar_type(-top - 1)  # or the levels would be widened with it
            found = order.first_above(
                np.c_[sign * forcing, demands.astype(narrow)],
                np.c_[sign * levels[others], (ruled_out[others] + 1).astype(narrow)],
            )
            for other, at in zip(others.tolist(), found.tolist()):
                if at >= 0:
                    own = at < len(same)
                    source = points[same[at]] if own else self._observation(rows[at - len(same)])
                    broken.append((source, points[other]) if x else (points[other], source))
        return broken

    def _stretch(self, lower: Ranks, upper: Ranks, candidate: Candidate) -> list[Ranks]:
        """Move the forcing end of a broken instance of 2Mon as far out as it goes, so that
        one new witness accounts for many states."""
        model, at = candidate.classifier, self.vocabulary.at
        x = model.outcome(at(lower)) > 0  # it is a floor that is broken
        ranks = list(lower if x else upper)
        label = model.outcome(at(ranks))
        for index, far in self.strength.extreme(top=not x).items():
            good = ranks[index]
            while good != far:
                ranks[index] = good + (far - good + (far > good)) // 2
                if model.admits(at(ranks)) and model.outcome(at(ranks)) == label:
                    good = ranks[index]
                else:
                    far = ranks[index] + (1 if far < good else -1)
            ranks[index] = good
        return [tuple(ranks), upper] if x else [lower, tuple(ranks)]

    def _refine(
        self, claim: Obligation, candidate: Candidate, checker: Checker, sources: Sequence[Point]
    ) -> bool:
        """Add instances of a `claim` that the `candidate` breaks, and return whether any of them
        was new."""
        if claim.formula.op is Op.TWO_MON and (candidate.plain or candidate.surely_monotone):
            return False
        states = self.refutation(claim, checker)
        if states is None:
            return False
        if claim.formula.op is Op.TWO_MON:
            return self.instantiate(
                claim, *map(self.ground, self._stretch(states[0], states[1], candidate))
            )
        # An instance at a symbolic witness speaks for all its values at once.
        nearest = sorted(sources, key=lambda point: point.state.read(self.session) != states[0])
        new = list(islice((p for p in nearest if self.instantiate(claim, p)), 4))
        if candidate.monotone:
            for top in (False, True):
                ranks = dict(enumerate(states[0])) | self.strength.extreme(top)
                if self.instantiate(claim, extreme := self.ground(ranks.values())):
                    new.append(extreme)
        return self.instantiate(claim, self.ground(states[0])) or bool(new)

    def _candidate(
        self, table: dict[Ranks, Point], active: list[Obligation], style: tuple[int, ...]
    ) -> Candidate:
        """Return the model that labels the witnesses in a `table` as the solver did, and all other
        situations in this `style`."""
        ops = {claim.formula.op for claim in active}
        labels = {ranks: self._label(point) for ranks, point in table.items()}
        if len(style) == 1 and not self.complete and Op.COMPL not in ops:
            return Candidate(self.vocabulary, labels, (ABSENT,))
        boxes = {
            (claim.formula, claim.positive, Term.of(here, sorted(claim.fixed))): None
            for claim in active
            if claim.formula.args and len(style) > 1
            for here in [self.vocabulary.at(claim.point.state.read(self.session))]
        }
        return Candidate(self.vocabulary, labels, style, Op.TWO_MON in ops, self.observed, [*boxes])

    def run(self, goals: Sequence[tuple[Formula, bool]]) -> tuple[Candidate, Ranks] | None:
        """Return a model and a state at which each goal has its truth value, or None if there is
        none."""
        pinned = {index: rank for goal in goals for index, rank in self.witness_pins(*goal).items()}
        here = self.fresh(self.spelt(pinned))
        self.note("here", None, here)
        root = self.circuit.all([here.exists, *(self.encode(*goal, here) for goal in goals)])
        styles = _styles(len(self.vocabulary.outcomes))
        while self.session.solve([root]):
            active, used = self.support(root)
            states = (state for x, state in self._owner.items() if x in used or -x in used)
            table = self._funct([self.point(state) for state in dict.fromkeys(states)])
            if table is None:
                continue
            two_mon = next((claim for claim in active if claim.formula.op is Op.TWO_MON), None)
            if two_mon and (broken := self._broken_two_mon(table)):
                for pair in broken:
                    self.note("instance", two_mon.formula, here, *pair)
                    self.session.add(-two_mon.flag, self.two_mon(*pair))
                continue
            candidate = self._candidate(table, active, next(styles))
            witnesses = (p for x, points in self.witnesses.items() if x in used for p in points)
            sources = [here, *(point for point in witnesses if point.generation < 2)]
            checker = Checker(candidate.classifier)
            others = (claim for claim in active if claim is not two_mon)
            refined = sum(self._refine(claim, candidate, checker, sources) for claim in others)
            if not refined and not (two_mon and self._refine(two_mon, candidate, checker, sources)):
                return candidate, here.state.read(self.session)
        return None
