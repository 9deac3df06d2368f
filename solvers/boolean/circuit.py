"""And-inverter circuits. A literal is a node's number, negated for "not", as in DIMACS."""

from collections.abc import Iterable, Mapping, Sequence
from operator import neg

from solvers.runtime.limits import check_time

TRUE, FALSE = 1, -1


def constant(value: object) -> int:
    """TRUE or FALSE, as the `value` is."""
    return TRUE if value else FALSE


class Circuit:
    """A growing set of AND gates. A gate's number is larger than those of its operands."""

    def __init__(self) -> None:
        self.gates: list[tuple[int, ...]] = [(), ()]  # () marks an input; node 0 is unused
        self._shared: dict[tuple[int, ...], int] = {}
        self.comparisons: dict[tuple[tuple[int, ...], int], int] = {}  # see `arithmetic.at_least`

    def input(self) -> int:
        """A new variable."""
        self.gates.append(())
        return len(self.gates) - 1

    def gate(self, operands: Sequence[int]) -> int:
        """An AND as it stands, for bulk work that has nothing to simplify or share."""
        if not operands:
            return TRUE
        self.gates.append(tuple(operands))
        return len(self.gates) - 1

    def all(self, operands: Iterable[int]) -> int:
        """The literal for the conjunction. Constants, repeats and opposites make no gate."""
        distinct = set(operands)
        distinct.discard(TRUE)
        if len(distinct) < 2:
            return distinct.pop() if distinct else TRUE
        if FALSE in distinct or not distinct.isdisjoint(map(neg, distinct)):
            return FALSE
        key = tuple(sorted(distinct, key=abs))
        node = self._shared.get(key)
        if node is None:
            self.gates.append(key)
            node = self._shared[key] = len(self.gates) - 1
            if not node % 1024:
                check_time()
        return node

    def any(self, operands: Iterable[int]) -> int:
        """The literal for the disjunction."""
        return -self.all(map(neg, operands))

    def and_(self, *operands: int) -> int:
        """`all` of the arguments."""
        return self.all(operands)

    def or_(self, *operands: int) -> int:
        """`any` of the arguments."""
        return self.any(operands)

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        """The literal for if, then, else."""
        if then == otherwise:
            return then
        return self.or_(self.and_(condition, then), self.and_(-condition, otherwise))

    def same(self, left: int, right: int) -> int:
        """The literal for the equivalence."""
        return self.choose(left, right, -right)

    def cone(self, roots: Iterable[int]) -> list[int]:
        """The nodes that `roots` depend on, operands first."""
        seen = set(map(abs, roots))
        frontier = seen.copy()
        while frontier:
            check_time()
            operands = set().union(*map(self.gates.__getitem__, frontier))
            frontier = set(map(abs, operands)) - seen
            seen |= frontier
        return sorted(seen)

    def value(self, root: int, false: set[int]) -> bool:
        """Evaluate with short cuts. `false` holds the false input literals, and learns gates."""
        gates, refute, unrefuted = self.gates, false.add, false.isdisjoint
        refute(FALSE)
        stack = [(0, iter((root,)))]
        while True:
            holds: bool | None = True
            for literal in stack[-1][1]:
                if -literal in false:
                    continue
                operands = gates[abs(literal)]
                if literal not in false and unrefuted(operands):
                    stack.append((literal, iter(operands)))
                    holds = None
                    break
                if literal > 0 or literal in false:
                    holds = False
                    break
            # The top gate is settled; if its literal is false, so is the gate that waits for it.
            while holds is not None:
                literal, _ = stack.pop()
                if not stack:
                    return holds
                refute(-abs(literal) if holds else abs(literal))
                holds = None if holds == (literal > 0) else False

    def values(self, roots: Sequence[int], inputs: Mapping[int, int], ones: int) -> list[int]:
        """Evaluate on many assignments at once: bit i of each integer belongs to the i-th."""
        value = {TRUE: ones, **inputs}
        for position, node in enumerate(self.cone(roots)):
            if node in value:
                continue
            if not position % 256:
                check_time()
            result, blocked = ones, 0
            for literal in self.gates[node]:
                if literal > 0:
                    result &= value[literal]
                    if not result:
                        break
                elif operand := value[-literal]:
                    blocked |= operand
            value[node] = result ^ (result & blocked) if blocked else result
        return [value[root] if root > 0 else ones ^ value[-root] for root in roots]

    def copy(self, source: "Circuit", roots: Sequence[int], inputs: Mapping[int, int]) -> list[int]:
        """Rebuild `roots` of `source` here, with its inputs replaced by our literals."""
        image = {TRUE: TRUE, **inputs}
        image.update([(-node, -literal) for node, literal in image.items()])
        false = {literal for literal, new in image.items() if new == FALSE}
        stack = [abs(root) for root in roots]
        while stack:
            node = stack.pop()
            if node in image:
                continue
            operands = source.gates[node]
            if not false.isdisjoint(operands):
                new = FALSE
            elif missing := [abs(literal) for literal in operands if literal not in image]:
                stack += [node, *missing]
                continue
            else:
                new = self.all(map(image.__getitem__, operands))
            image[node], image[-node] = new, -new
            if abs(new) == TRUE:
                false.add(-new * node)
        return [image[root] for root in roots]
