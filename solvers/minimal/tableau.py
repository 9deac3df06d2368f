"""Searching a box for points at which rule 0 stands, or falls, without a solver.

Some rules are *upheld*, and their exceptions are *doomed*. While a doomed rule stands, the search
branches on the ways to make it fall: give up an atom that it needs, or uphold an exception of it.
"""

from collections.abc import Callable, Iterator

from solvers.dominance.bitsets import members
from solvers.minimal.rules import Rules
from solvers.runtime.limits import OutOfEffort, check_time

# A box, and the rules that are upheld, doomed, and known not to stand by an earlier branch.
Node = tuple[int, int, int, int, int]


class Effort:
    """The steps left before a solver that learns would have been the better bet: about what it
    takes to load the rules, and to ask it each question so far."""

    def __init__(self, rules: Rules, patience: int = 1) -> None:
        loading = rules.count if rules.flat else rules.count * min(rules.width, 8) // 2
        self._left = self._most = patience * (1000 + loading)
        self._question = 20 + rules.width // 4 + rules.count // 500

    def ask(self) -> None:
        self._left = min(self._most, self._left + self._question)

    def step(self) -> None:
        check_time()
        self._left -= 1
        if self._left < 0:
            raise OutOfEffort


class Tableau:
    """Each point tried is the one in its box that is nearest to `near`."""

    def __init__(
        self, rules: Rules, low: int, high: int, stands: bool, near: int, effort: Effort
    ) -> None:
        self._rules, self._near, self._effort = rules, near, effort
        self._root = (low, high, 1, rules.exceptions[0], 0) if stands else (low, high, 0, 1, 0)
        self._possible = rules.applying(high)
        self._needed = self._answers = 0  # of the rules branched on: their atoms and exceptions

    def points(self, skip: Callable[[int], bool] | None = None) -> Iterator[int]:
        """Any other such point changes all that one of these does, or all of some changes that
        `skip` holds of. May raise `OutOfEffort`."""
        rules, near, effort = self._rules, self._near, self._effort
        effort.ask()
        stack: list[Iterator[Node]] = [iter([self._root])]
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
                continue
            effort.step()
            low, high, upheld, doomed, _ = node
            point = (near | low) & high
            if upheld & doomed or (skip and skip(point ^ near)):
                continue
            if standing := rules.standing(doomed, point):
                stack.append(self._branches(node, standing))
            else:
                yield point
                effort.ask()

    def _branches(self, node: Node, standing: int) -> Iterator[Node]:
        """For the standing rule with fewest ways to fall. Each way rules out those before it."""
        rules, exceptions, needs = self._rules, self._rules.exceptions, self._rules.needs
        low, high, upheld, doomed, failed = node
        possible = self._possible if high is self._root[1] else rules.applying(high)
        usable, loose = possible & ~(doomed | failed), (self._near | low) & high ^ low
        counted = 0 if rules.tall else loose  # on tall columns it is dear, and tells little
        fewest, chosen = -1, 0
        while standing and fewest not in (0, 1):
            rule = standing.bit_length() - 1
            standing ^= 1 << rule
            # Where an upheld exception fails, a later rule stands, and that one is to blame.
            if not exceptions[rule] & upheld:
                ways = (exceptions[rule] & usable).bit_count()
                ways += rules.highest(needs[rule] & counted).bit_count() if counted else 0
                if not 0 <= fewest <= ways:
                    fewest, chosen = ways, rule
        self._needed |= needs[chosen]
        self._answers |= exceptions[chosen] & ~(doomed | failed)
        for atom in members(rules.highest(needs[chosen] & loose)) if loose else ():
            column = rules.atoms(1 << rules.column(atom))
            yield low, high & ~(column >> atom << atom), upheld, doomed, failed
            low |= column & (2 << atom) - 1
        usable &= exceptions[chosen]
        while usable:
            # General rules change fewest atoms; on long columns, specific ones bring fewer duties.
            rule = (usable & -usable if rules.flat else usable).bit_length() - 1
            mark = 1 << rule
            yield low | needs[rule], high, upheld | mark, doomed | exceptions[rule], failed
            usable, failed = usable ^ mark, failed | mark

    def core(self) -> int:
        """After finding no point: columns whose bounds alone leave none."""
        rules, (low, high, *_) = self._rules, self._root
        columns, barred = rules.columns(self._needed & low), self._answers & ~self._possible
        while barred:
            rule = (barred & -barred).bit_length() - 1
            atom = rules.lowest(rules.needs[rule] & ~high).bit_length() - 1
            barred &= ~rules.needing[atom]
            columns |= 1 << rules.column(atom)
        return columns
