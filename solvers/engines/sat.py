"""An incremental SAT session over a circuit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import neg

from solvers.boolean.circuit import FALSE, TRUE, Circuit
from solvers.runtime.limits import check_time, without_collection

Clause = Sequence[int]

# A slice of search, well under a second: the delay before Ctrl-C or a time limit is seen.
_PROPAGATIONS, _CONFLICTS = 100_000, 3000
_PER_STEP = 300  # propagations that count as a step of work, as one conflict does; a guess


class Glucose:
    """PySAT's Glucose 4: right under assumptions, interruptible, and its proofs check."""

    def __init__(self, with_proof: bool = False) -> None:
        from pysat.solvers import Glucose4

        self.solver = Glucose4(with_proof=with_proof)
        self.steps = 0  # of search, as far as they have been counted

    def add(self, clauses: list[Clause]) -> None:
        """Add `clauses` for good."""
        add = self.solver.add_clause
        for clause in clauses:
            add(clause)

    def prefer(self, literals: list[int]) -> None:
        """Make the search try these values first."""
        self.solver.set_phases(literals)

    def _new_steps(self) -> int:
        stats, before = self.solver.accum_stats(), self.steps
        self.steps = int(stats["propagations"] // _PER_STEP + stats["conflicts"])
        return 1 + self.steps - before

    def solve_briefly(self, assumptions: list[int]) -> bool | None:
        """Return whether there is a model, or None if one slice of search does not tell."""
        check_time(self._new_steps())
        self.solver.prop_budget(_PROPAGATIONS)
        self.solver.conf_budget(_CONFLICTS)
        # expect_interrupt keeps PySAT's own SIGINT handler out: it would wreck the solver.
        answer: bool | None = self.solver.solve_limited(assumptions, expect_interrupt=True)
        return answer

    def solve(self, assumptions: list[int]) -> bool:
        """Return whether there is a model. It searches in slices, and checks the limits between
        them."""
        while (answer := self.solve_briefly(assumptions)) is None:
            pass
        return answer

    def model(self) -> list[int]:
        """Return the literals that are true in the last model."""
        model: list[int] = self.solver.get_model()
        return model

    def core(self) -> list[int]:
        """Return the assumptions that the last refutation used."""
        return self.solver.get_core() or []  # None when the clauses alone are unsatisfiable


class Session:
    """Asks whether literals of a circuit can hold together.

    A gate is encoded when first needed, and only in the direction needed (Plaisted and Greenbaum).
    So a model is exact on inputs, and a required gate that is true in it really holds.
    """

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self._hard: list[Clause] = [(TRUE,)]
        # Each looks at a model, may add clauses that it breaks, and says whether it did.
        self.refinements: list[Callable[[], bool]] = []
        self._start()

    def _start(self) -> None:
        """Begin with a solver that knows nothing."""
        self.__dict__.pop("_solver", None)
        self._defined = {TRUE, FALSE}
        self._pending = self._hard.copy()
        self._undefined = [literal for clause in self._hard for literal in clause]
        self._model: list[int] | None = None
        self._loading = False

    @cached_property
    def _solver(self) -> Glucose:
        return Glucose()

    def add(self, *clause: int) -> None:
        """Require from now on that one of these literals holds."""
        self._undefined += clause
        self._pending.append(clause or (FALSE,))
        self._hard.append(clause or (FALSE,))

    def prefer(self, literals: Iterable[int]) -> None:
        """Try these values first."""
        self._solver.prefer(list(literals))

    def solve(self, assumptions: Iterable[int] = ()) -> bool:
        """Return whether the `assumptions` can hold together. Raise `Stopped` rather than guess."""
        if self._loading:  # an exception, such as Ctrl-C, may have lost clauses on their way
            self._start()
        self._loading, self._model, assumed = True, None, list(assumptions)
        while (answer := self._solve(assumed)) and any(refine() for refine in self.refinements):
            self._model = None
        self._loading = False
        return answer

    def _solve(self, assumed: list[int]) -> bool:
        if not self._defined.issuperset(assumed):
            self._undefined += assumed
        if self._undefined or self._pending:
            with without_collection():
                for clauses in self._clauses():
                    self._solver.add(clauses)
                    check_time()
        return self._solver.solve(assumed)

    def _clauses(self) -> Iterator[list[Clause]]:
        """Hand over, in batches, the clauses that no solver has been given yet."""
        gates, defined, stack = self.circuit.gates, self._defined, self._undefined
        batch, self._pending = self._pending, []
        while stack:
            literal = stack.pop()
            if literal in defined:
                continue
            defined.add(literal)
            if literal > 0:
                operands = gates[literal]
                batch += [(-literal, operand) for operand in operands]
                stack += operands
            elif operands := gates[-literal]:
                clause = (-literal, *map(neg, operands))
                batch.append(clause)
                stack += clause[1:]
            if len(batch) > 50_000:
                yield batch
                batch = []
        yield batch

    def core(self) -> list[int]:
        """Return assumptions that already cannot hold together. Call it after a "no"."""
        return self._solver.core()

    def holds(self, literal: int) -> bool:
        """Return the `literal`'s value after a "yes". An input that nothing mentions is false."""
        if self._model is None:
            self._model = self._solver.model()
        node = abs(literal)
        return self._model[node - 1] == literal if node <= len(self._model) else literal < 0

    def really_holds(self, literal: int) -> bool:
        """Return the value of a shallow gate after a "yes", whether or not it was required."""
        if operands := self.circuit.gates[abs(literal)]:
            return all(map(self.really_holds, operands)) == (literal > 0)
        return self.holds(literal)

    def number(self, bits: Sequence[int]) -> int:
        """Return the number that these inputs spell, after a "yes"."""
        return sum(1 << place for place, bit in enumerate(bits) if self.holds(bit))

    def justification(self, roots: Iterable[int], seen: set[int]) -> Iterator[int]:
        """Yield input literals, not yet `seen`, that suffice for the required `roots` after a
        "yes"."""
        stack = list(roots)
        while stack:
            literal = stack.pop()
            if literal in seen:
                continue
            seen.add(literal)
            operands = self.circuit.gates[abs(literal)]
            if not operands:
                yield literal
            elif literal > 0:
                stack += operands
            else:
                true = [-operand for operand in operands if self.holds(-operand)]
                stack.append(next((known for known in true if known in seen), true[0]))
