"""And-inverter circuits. A literal is a node's number, negated for "not", as in DIMACS."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import neg

from solvers.runtime.limits import check_time, without_collection

TRUE, FALSE = 1, -1


def constant(value: object) -> int:
    """Return the literal TRUE if `value` is true, and otherwise FALSE."""
    return TRUE if value else FALSE


class Circuit:
    """A growing set of AND gates. A gate's number is larger than those of its operands."""

    def __init__(self) -> None:
        self.gates: list[tuple[int, ...]] = [(), ()]  # () marks an input; node 0 is unused
        self._shared: dict[tuple[int, ...], int] = {}
        self.comparisons: dict[tuple[tuple[int, ...], int], int] = {}  # see `arithmetic.at_least`

    def input(self) -> int:
        """Add an input to the circuit, and return its literal."""
        self.gates.append(())
        return len(self.gates) - 1

    def gate(self, operands: Sequence[int]) -> int:
        """Add an AND gate of the `operands`, and return its literal. Unlike `all`, it neither
        simplifies nor looks for an equal gate, so it is quicker for bulk work."""
        if not operands:
            return TRUE
        self.gates.append(tuple(operands))
        return len(self.gates) - 1

    def all(self, operands: Iterable[int]) -> int:
        """Return the literal for the conjunction of the `operands`.

        Constants, repeats and opposite literals are simplified away, and an equal gate is reused.
        """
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
        """Return the literal for the disjunction of the `operands`."""
        return -self.all(map(neg, operands))

    def and_(self, *operands: int) -> int:
        """Return the literal for the conjunction of the arguments."""
        return self.all(operands)

    def or_(self, *operands: int) -> int:
        """Return the literal for the disjunction of the arguments."""
        return self.any(operands)

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        """Return a literal that equals `then` where the `condition` holds, and `otherwise`
        elsewhere."""
        if then == otherwise:
            return then
        return self.or_(self.and_(condition, then), self.and_(-condition, otherwise))

    def same(self, left: int, right: int) -> int:
        """Return a literal that holds when `left` and `right` have the same value."""
        return self.choose(left, right, -right)

    def cone(self, roots: Iterable[int]) -> list[int]:
        """Return the nodes that the `roots` depend on, themselves included, with operands before
        gates."""
        seen = set(map(abs, roots))
        frontier = seen.copy()
        while frontier:
            check_time()
            operands = set().union(*map(self.gates.__getitem__, frontier))
            frontier = set(map(abs, operands)) - seen
            seen |= frontier
        return sorted(seen)

    def value(self, root: int, false: set[int]) -> bool:
        """Return the value of the literal `root` under one assignment, skipping gates that cannot
        matter.

        `false` is the set of the input literals that are false. The false literal of each gate that
        is evaluated is added to it, so later calls with the same set reuse the work.
        """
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
        """Return the value of each of the `roots` under many assignments at once.

        `inputs` maps each input to an integer whose bit i is its value in assignment i, and the
        results have the same form. `ones` has a set bit for every assignment.
        """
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

    @without_collection()
    def copy(
        self,
        source: "Circuit",
        roots: Sequence[int],
        inputs: Mapping[int, int],
        instead: Mapping[int, Callable[[], int]] | None = None,
    ) -> list[int]:
        """Rebuild the `roots` of the circuit `source` in this one, and return their new literals.

        `inputs` maps the source's inputs to literals of this circuit. A node listed in `instead` is
        not rebuilt: its function is called for a literal, and only if the node is needed.
        """
        image = {TRUE: TRUE, **inputs}
        image.update([(-node, -literal) for node, literal in image.items()])
        false = {literal for literal, new in image.items() if new == FALSE}
        stack = [abs(root) for root in roots]
        while stack:
            node = stack.pop()
            if node in image:
                continue
            operands = source.gates[node]
            if instead and node in instead:
                new = instead[node]()
            elif not false.isdisjoint(operands):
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
