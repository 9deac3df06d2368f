"""A SAT session that encodes only the part of a circuit that its questions bring to life."""

from collections import defaultdict
from collections.abc import Iterable
from operator import neg

from solvers.engines.sat import Session
from solvers.runtime.limits import check_time, without_collection

_REVISIONS = 60  # of one gate's clause, after which it is written in full


class _Variables(dict[int, int]):
    """Solver variables are dense, because a solver spends time on every one that it has."""

    def __init__(self) -> None:
        self.literals: dict[int, int] = {}

    def __missing__(self, literal: int) -> int:
        variable = (len(self) // 2 + 1) * (1 if literal > 0 else -1)
        self[literal], self[-literal] = variable, -variable
        self.literals[variable], self.literals[-variable] = literal, -literal
        return variable


class FocusedSession(Session):
    """For many questions that each fix most of the inputs, as explanations do.

    A negated operand whose gate has an input assumed false is put to *sleep*: it is left out, and
    that input stands in for it. The clauses are then weaker, so a "no" is right. A "yes" is right
    once its model makes no stand-in true; until then it wakes their sleepers.
    """

    def _start(self) -> None:
        super()._start()
        self._variable = _Variables()
        self._false: set[int] = set()
        self._asleep: dict[int, dict[int, list[int]]] = defaultdict(dict)  # by input, then gate
        self._open: dict[int, tuple[list[int], set[int], int]] = {}  # clause, stand-ins, revisions

    def prefer(self, literals: Iterable[int]) -> None:
        super().prefer(map(self._variable.__getitem__, literals))

    def _settle(
        self, literal: int, operands: Iterable[int], revisions: int = 0
    ) -> tuple[list[int], set[int]]:
        """Put operands of a required literal to sleep. Returns the others, and the stand-ins."""
        gates, asleep, awake, causes = self.circuit.gates, self._asleep, [], set()
        false = self._false if revisions < _REVISIONS else set()
        for operand in operands:
            # The last false input is taken, since inputs tend to be freed in ascending order.
            for cause in reversed(gates[-operand]) if operand < 0 else ():
                if cause in false:
                    asleep[cause].setdefault(literal, []).append(operand)
                    causes.add(cause)
                    break
            else:
                awake.append(operand)
        return awake, causes

    @without_collection()
    def _encode(self, causes: list[int]) -> None:
        gates, defined, clauses, stack = (
            self.circuit.gates,
            self._defined,
            self._pending,
            self._undefined,
        )
        waking: dict[int, list[int]] = {}
        operands: Iterable[int]
        for cause in causes:
            for literal, sleepers in self._asleep.pop(cause).items():
                waking.setdefault(literal, []).extend(sleepers)
        while waking or stack:
            if waking:
                literal, operands = waking.popitem()
            else:
                if not len(stack) % 256:
                    check_time()
                literal = stack.pop()
                if not (operands := gates[abs(literal)]) or literal in defined:
                    continue
                defined.add(literal)
            clause, stand_ins, revisions = self._open.pop(literal, ([-literal], set(), 0))
            awake, new = self._settle(literal, operands, revisions)
            if literal > 0:
                clauses += [(-literal, operand) for operand in awake]
            else:
                awake = list(map(neg, awake))
                clause += awake
                stand_ins = stand_ins.difference(causes) | new if stand_ins else new
                clauses.append([*clause, *stand_ins])
                if stand_ins:
                    self._open[literal] = clause, stand_ins, revisions + 1
            stack += [operand for operand in awake if gates[abs(operand)]]
        variable = self._variable.__getitem__
        self._solver.add([list(map(variable, clause)) for clause in clauses])
        self._pending = []

    def _solve(self, assumed: list[int]) -> bool:
        gates = self.circuit.gates
        self._false = {-literal for literal in assumed if not gates[abs(literal)]}
        for literal in assumed if len(self._false) < len(assumed) else ():
            if literal not in self._defined and gates[abs(literal)]:
                self._undefined.append(literal)
            if literal > 0:
                self._false.update([-x for x in gates[literal] if not gates[abs(x)]])
        variables, woken = list(map(self._variable.__getitem__, assumed)), list[int]()
        while True:
            if woken or self._undefined or self._pending:
                self._encode(woken)
            self._model = None
            if not self._solver.solve(variables):
                return False
            if not (woken := sorted(filter(self.holds, self._asleep.keys() - self._false))):
                return True

    def core(self) -> list[int]:
        return list(map(self._variable.literals.__getitem__, super().core()))

    def holds(self, literal: int) -> bool:
        return super().holds(self._variable[literal])
