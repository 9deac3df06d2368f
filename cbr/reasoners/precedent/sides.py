"""Search for directions of the features under which a casebase is consistent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice, permutations, product

import numpy as np

from bcl.errors import InputError, checking_types, listing
from bcl.options import either, option
from bcl.space.vocabulary import Feature
from cbr.casebase import Casebase
from cbr.frames import Columns, Frame, to_frame
from cbr.reasoners.directions import Direction, direction_text, learn_directions, sides_from_reasons
from cbr.reasoners.forcing import Forcing, anchors
from solvers.boolean.circuit import FALSE, Circuit, constant
from solvers.dominance import order, pairwise
from solvers.dominance.bitsets import members
from solvers.engines.sat import Session
from solvers.minimal.by_sat import Unsatisfiable
from solvers.runtime.limits import Stopped, progress, seconds_left, time_limit

MAX_CATEGORY_VALUES = 40  # a stated limit
# Every assignment is tried if assignments × cases is at most this. The figure is a guess.
_EXHAUSTIVE_WORK = 3_000_000


@dataclass(frozen=True, repr=False)
class Sides:
    """Whether consistent sides are `possible`. `casebase` has such `directions` or, failing
    that, the best ones found.

    `forced` are the features whose side is the same in every solution, `obstacle` the ids of a
    minimal set of cases that rules out all, and `fewest` says that no sides have fewer
    conflicts.
    """

    possible: bool
    casebase: Casebase
    directions: list[Direction]
    forced: list[str]
    obstacle: list[str]
    fewest: bool = True

    def __repr__(self) -> str:
        outcomes = self.casebase.vocabulary.outcomes
        sides = (
            f"{d.feature.name}: {direction_text(d.feature, outcomes)}" for d in self.directions
        )
        found = "Consistent under" if self.possible else "No sides fit; the best found are"
        return f"<{found} {listing(sides) or 'the declared sides'}>"

    def to_frame(self, library: str | None = None) -> Frame:
        """Return a frame with a row for each of the `directions`, which says whether it is
        `forced`. The `library` is "pandas" or "polars"."""
        features, outcomes = [d.feature for d in self.directions], self.casebase.vocabulary.outcomes
        columns: Columns = {
            "feature": [feature.name for feature in features],
            "direction": [direction_text(feature, outcomes) for feature in features],
            "forced": [feature.name in self.forced for feature in features],
        }
        return to_frame(self.casebase, columns, library, by_case=False)


class _Search:
    """A SAT search for consistent directions.

    It has a variable for each undeclared side, and one for the order of each two values of a
    category. A pair of cases gets its clause only once some assignment makes them conflict.
    """

    def __init__(self, casebase: Casebase, model: str) -> None:
        self.casebase, self.model = casebase, model
        self.circuit = Circuit()
        self.session = Session(self.circuit)
        self.sides: dict[int, int] = {}
        self.before: dict[int, dict[tuple[int, int], int]] = {}
        self.present: dict[int, int] = {}
        given = sides_from_reasons(casebase) if model == "reason" else {}
        for index, feature in enumerate(casebase.vocabulary):
            side = given.get(feature.name, feature.side)
            if feature.kind == "category":
                self._order_values(index, feature)
            else:
                self.sides[index] = self.circuit.input() if side is None else constant(side)
        # A reason drops only the winner's factors, so an anchor depends on the sides.
        either = (self._with(dict.fromkeys(self.sides, side), {}) for side in (0, 1))
        self.anchors = [anchors(c) if model == "reason" else c.ranks for c in either]

    def _order_values(self, index: int, feature: Feature) -> None:
        if feature.size > MAX_CATEGORY_VALUES:
            raise InputError(
                f"{feature.name!r} has more than {MAX_CATEGORY_VALUES} values to put in order. "
                f"Declare its order in a schema, or {either('list it in `ignore`', '--ignore it')}."
            )
        before = self.before[index] = {}
        for a, b in combinations(range(feature.size), 2):
            before[a, b] = self.circuit.input()
            before[b, a] = -before[a, b]
        for a, b, c in permutations(range(feature.size), 3):
            self.session.add(-before[a, b], -before[b, c], before[a, c])

    def _with(self, sides: dict[int, int], orders: dict[int, list[int]]) -> Casebase:
        """Return the casebase with these `sides`, and with these `orders` of categories' values."""
        features = list(self.casebase.vocabulary)
        for index, side in sides.items():
            if features[index].side is None:
                features[index] = features[index].directed(side)
        for index, ranks in orders.items():
            values = tuple(features[index].values[rank] for rank in ranks)
            features[index] = features[index].directed(1, values)
        return self.casebase.with_vocabulary(self.casebase.vocabulary.with_features(features))

    def _proposal(self) -> Casebase:
        """Return the casebase under the directions in the solver's current assignment."""
        holds, orders = self.session.holds, {}
        for index, before in self.before.items():
            ranks = range(len(self.casebase.vocabulary[index].values))
            places = [sum(holds(before[a, b]) for a in ranks if a != b) for b in ranks]
            orders[index] = np.argsort(places).tolist()
        return self._with({index: int(holds(side)) for index, side in self.sides.items()}, orders)

    def separate(self, one: int, zero: int) -> None:
        """Add the clause that keeps the rows `one` and `zero` from conflicting: if both are
        present, `one` is stronger on some feature."""
        low, high = self.anchors
        ways = [self.sides.get(i, FALSE) for i in np.flatnonzero(high[one] > high[zero]).tolist()]
        ways += [
            -self.sides[i] for i in np.flatnonzero(low[one] < low[zero]).tolist() if i in self.sides
        ]
        ways += [
            before.get((low[zero, i], low[one, i]), FALSE) for i, before in self.before.items()
        ]
        for row in (one, zero):
            if row not in self.present:
                self.present[row] = self.circuit.input()
        self.session.add(-self.present[one], -self.present[zero], *ways)

    def solve(self, *assumed: int) -> Casebase | None:
        """Return the casebase under consistent directions that satisfy the `assumed` literals, or
        None if there are none."""
        while self.session.solve([*assumed, *self.present.values()]):
            proposal = self._proposal()
            observed = Forcing(proposal, self.model).whole.anchors
            ones = np.flatnonzero(observed.opposed)
            if not len(ones):
                return proposal
            ones = ones[:: max(1, len(ones) // 50)]
            zeros = order.first_above(observed.levels[0], observed.levels[1][ones])
            pairwise.confirm(observed.levels[0][zeros], observed.levels[1][ones])
            for one, zero in zip(observed.rows[1][ones].tolist(), observed.rows[0][zeros].tolist()):
                self.separate(one, zero)
        return None

    def obstacle(self) -> list[int]:
        """Return a minimal set of rows that no assignment makes consistent. Call it only after
        `solve` has failed."""
        rows = sorted(self.present)
        for _ in range(2):  # the second time, every pair among the rows has its clause
            sets = Unsatisfiable(self.session, [], [self.present[row] for row in rows])
            rows = [rows[at] for at in members(sets.some(sets.everything) or 0)]
            for one, zero in permutations(rows, 2):
                if self.casebase.outcomes[one] > self.casebase.outcomes[zero]:
                    self.separate(one, zero)
        return rows


def _fewest_conflicts(start: Casebase, free: list[int], model: str) -> tuple[Casebase, bool]:
    """Return the casebase under the sides with fewest conflicts found, and whether every assignment
    was tried.

    It flips one `free` side at a time while that helps. Then it tries every assignment, if there
    are few enough or a time limit is set.
    """
    tried: dict[frozenset[int], int] = {}

    def flipped(which: frozenset[int]) -> Casebase:
        features = (
            replace(f, side=1 - (f.side or 0)) if i in which else f
            for i, f in enumerate(start.vocabulary)
        )
        return start.with_vocabulary(start.vocabulary.with_features(features))

    def conflicts(which: frozenset[int]) -> int:
        if which not in tried:
            progress("trying sides", len(tried) / 2 ** len(free))
            tried[which] = int(Forcing(flipped(which), model).whole.anchors.opposed.sum())
        return tried[which]

    def assignments() -> Iterator[frozenset[int]]:
        for flags in product((False, True), repeat=len(free)):
            yield frozenset(index for index, flag in zip(free, flags) if flag)

    best, left = frozenset[int](), seconds_left()
    try:
        with time_limit(0.8 * left):
            while conflicts(
                better := min((best, *(best ^ {i} for i in free)), key=conflicts)
            ) < conflicts(best):
                best = better
            budget = _EXHAUSTIVE_WORK // max(len(start), 1000)
            if left < float("inf") or 2 ** len(free) <= budget:
                min(assignments(), key=conflicts)
    except Stopped:
        pass
    return flipped(min(tried, key=tried.__getitem__, default=best)), len(tried) == 2 ** len(free)


@checking_types
def solve_sides(casebase: Casebase, model: str = "reason") -> Sides:
    """Search by SAT for sides that make a `casebase` consistent in a `model`. Declared sides are
    kept. If there is no solution, it seeks the sides with fewest conflicts until the time limit."""
    asked = either("solve_sides", "--directions solve")
    if casebase.within is not None:
        raise InputError(f"{asked} looks for one set of directions. Leave out {option('within')}.")
    if casebase.courts:
        raise InputError(f"{asked} looks for directions with no conflict, and courts may overrule.")
    if casebase.tolerance:
        raise InputError(f"{asked} looks for an exact fit. Leave out {option('tolerance')}.")
    casebase = casebase.set_aside([*casebase.protected, *casebase.by, *casebase.marked])
    casebase.require_no_blanks(asked)
    search = _Search(casebase, model)
    vocabulary, learned = learn_directions(casebase)
    free = {index: side for index, side in search.sides.items() if abs(side) != abs(FALSE)}
    search.session.prefer(side if vocabulary[index].side else -side for index, side in free.items())
    found, forced, obstacle, fewest = search.solve(), [], [], True
    if found is None:
        obstacle = casebase.ids(search.obstacle())
        best, fewest = _fewest_conflicts(
            casebase.with_vocabulary(vocabulary), [*free, *search.before], model
        )
        fewest &= all(casebase.vocabulary[index].size <= 2 for index in search.before)
    else:
        best = found
        for index, feature in enumerate(best.vocabulary):
            own = []
            if index in search.sides and casebase.vocabulary[index].side is None:
                own = [search.sides[index] * (1 if feature.side else -1)]
            elif index in search.before:
                ranks = [casebase.vocabulary[index].rank(value) for value in feature.values]
                own = [search.before[index][pair] for pair in zip(ranks, islice(ranks, 1, None))]
            if own and search.solve(-search.circuit.all(own)) is None:
                forced.append(feature.name)
    directions = [
        replace(
            d,
            feature=best.vocabulary[vocabulary.index(d.feature.name)],
            weak=False,
            source="search",
        )
        for d in learned
    ]
    return Sides(
        found is not None,
        replace(best, model="reason", solved=bool(learned)),
        directions,
        forced,
        obstacle,
        fewest,
    )
