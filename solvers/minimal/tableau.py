"""Searching a box for points at which a rule stands, or falls, without a solver.

Some rules are *upheld*, and their exceptions are *doomed*. While a doomed rule stands, the search
branches on the ways to make it fall: give up an atom that it needs, take one that it bars, or
uphold an exception of it. Forbidden rules are doomed from the start.
"""

from collections.abc import Callable, Iterator, Sequence

from solvers.dominance.bitsets import members
from solvers.minimal.rules import Rules
from solvers.runtime.limits import OutOfEffort, check_time

# A node has the two corners of a box, and three bitsets of rules: those upheld, those doomed, and
# those that an earlier branch showed not to stand.
Node = tuple[int, int, int, int, int]


class Effort:
    """The steps that a search may still take before a SAT solver would have been the quicker.

    That is about what it costs to load the `rules` into the solver, and to ask it each question so
    far. The `patience` multiplies the first part.
    """

    def __init__(self, rules: Rules, patience: float = 1) -> None:
        self._rules, self._patience = rules, patience
        self._left = self._allowance()
        self._question = 20 + rules.width // 4 + rules.count // 500

    def _allowance(self) -> int:
        """Return the most steps that can be saved up. The figures were fitted to timings."""
        rules = self._rules
        if not rules.long:
            loading = rules.count if rules.flat else rules.count * min(rules.width, 8) // 2
            return int(self._patience * (1000 + loading))
        # On long columns a step is slow, and the solver has a gate for each rule and threshold.
        gates = rules.count + min(rules.size, rules.count * rules.width)
        loading = 300 + gates // 20 if rules.handed_over else 3000 + gates // 3
        return int(self._patience * loading)

    def ask(self) -> None:
        """Add the allowance for one more question."""
        self._left = min(self._allowance(), self._left + self._question)

    def step(self) -> None:
        """Spend one step, or raise `OutOfEffort`."""
        self._left -= 1
        if not self._left % 16:
            check_time()
        if self._left < 0:
            self._rules.handed_over = True
            raise OutOfEffort


class Tableau:
    """A search of the box from `low` to `high` for points at which a `rule` stands or falls.

    The rule must apply everywhere. `stands` says which of the two is wanted; if it is None, any
    point that is not forbidden will do. In each box the search tries the point nearest to `near`.
    """

    def __init__(
        self,
        rules: Rules,
        low: int,
        high: int,
        stands: bool | None,
        near: int,
        effort: Effort,
        rule: int = 0,
    ) -> None:
        self._rules, self._near, self._effort = rules, near, effort
        upheld, doomed = (1 << rule, rules.exceptions[rule]) if stands else (0, 1 << rule)
        self._root = low, high, upheld, rules.forbidden | (0 if stands is None else doomed), 0
        self.possible = rules.applying(low, high)
        # These rules led nowhere in a box much like this one, so they are tried last.
        self.tried = 0
        # The atoms needed and barred by the rules that were branched on, and their exceptions.
        self._needed = self._barred = self._answers = 0

    def points(
        self, skip: Callable[[int, Node], bool] | None = None, nodes: Sequence[Node] = ()
    ) -> Iterator[int]:
        """Yield wanted points, or raise `OutOfEffort` if the search takes too long.

        `skip(changed, node)` may prune a node, given the atoms in which its point differs from
        `near`. Any wanted point that is not yielded changes all the atoms that a yielded or a
        pruned one does. Given `nodes` that were pruned before, the search resumes from those.
        """
        rules, near, effort = self._rules, self._near, self._effort
        effort.ask()
        stack: list[Iterator[Node]] = [iter(nodes or [self._root])]
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
                continue
            effort.step()
            low, high, upheld, doomed, _ = node
            point = (near | low) & high
            if (
                upheld & doomed
                or (rules.barrable and low & high != low)
                or (skip and skip(point ^ near, node))
            ):
                continue
            if standing := rules.standing_among(doomed, rules.applying(point, point)):
                stack.append(self._branches(node, point, standing))
            else:
                yield point
                effort.ask()

    def _branches(self, node: Node, point: int, standing: int) -> Iterator[Node]:
        """Yield the children of a `node`: one for each way to make a `standing` doomed rule fall.

        The rule with the fewest such ways is chosen. Each child excludes the ways before it, so no
        point is searched twice.
        """
        rules, exceptions, needs = self._rules, self._rules.exceptions, self._rules.needs
        low, high, upheld, doomed, failed = node
        same = high is self._root[1] and (low is self._root[0] or not rules.barrable)
        usable = (self.possible if same else rules.applying(low, high)) & ~(doomed | failed)
        # The atoms that the point has and may give up, and those that it lacks and may take.
        loose, spare = point ^ low, (high ^ point) & rules.barrable
        # On tall columns, counting the atoms is slow and tells little.
        counted = 0 if rules.tall else loose
        fewest, chosen = -1, standing.bit_length() - 1
        standing = standing if standing ^ 1 << chosen else 0  # one rule needs no choosing
        while standing and fewest not in (0, 1):
            rule = standing.bit_length() - 1
            standing ^= 1 << rule
            # Where an upheld exception fails, a later rule stands, and that one is to blame.
            if not exceptions[rule] & upheld:
                ways = (exceptions[rule] & usable).bit_count()
                ways += rules.highest(needs[rule] & counted).bit_count() if counted else 0
                ways += rules.lowest(rules.bars[rule] & spare).bit_count() if spare else 0
                if not 0 <= fewest <= ways:
                    fewest, chosen = ways, rule
        self._needed |= needs[chosen]
        self._answers |= exceptions[chosen] & ~(doomed | failed)
        loose &= needs[chosen]
        for atom in members(rules.highest(loose)) if loose else ():
            column = rules.atoms(1 << rules.column(atom))
            yield low, high & ~(column >> atom << atom), upheld, doomed, failed
            low |= column & (2 << atom) - 1
        if rules.barrable and (barred := rules.bars[chosen]):
            self._barred |= barred
            for atom in members(rules.lowest(barred & spare)):
                column = rules.atoms(1 << rules.column(atom))
                yield low | column & (2 << atom) - 1, high, upheld, doomed, failed
                high &= ~(column >> atom << atom)
        usable &= exceptions[chosen]
        while usable:
            # General rules change fewest atoms, so they come first. On long columns specific ones
            # do, since they have fewer exceptions to defeat.
            first = usable ^ usable & self.tried or usable
            rule = (first if rules.long else first & -first).bit_length() - 1
            mark = 1 << rule
            below = high & ~rules.bars[rule] if rules.barrable else high
            yield low | needs[rule], below, upheld | mark, doomed | exceptions[rule], failed
            usable, failed = usable ^ mark, failed | mark

    def core(self) -> int:
        """After a search that found no point, return columns whose bounds alone leave none."""
        rules, (low, high, *_) = self._rules, self._root
        columns = rules.columns(self._needed & low) | rules.columns(self._barred & ~high)
        absent = self._answers & ~self.possible
        while absent:
            rule = (absent & -absent).bit_length() - 1
            if lacking := rules.needs[rule] & ~high:
                absent &= ~rules.needing[atom := rules.lowest(lacking).bit_length() - 1]
            else:
                absent &= ~rules.barring[atom := (rules.bars[rule] & low).bit_length() - 1]
            columns |= 1 << rules.column(atom)
        return columns
