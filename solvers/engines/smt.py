"""Z3, given SMT-LIB text: its parser is far faster than its Python API."""

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from solvers.boolean.circuit import FALSE, TRUE, Circuit
from solvers.runtime.limits import OutOfEffort, Stopped, check_time, seconds_left

if TYPE_CHECKING:
    import z3


class Interpretation:
    """A model whose constants and functions are all Boolean."""

    def __init__(self, model: "z3.ModelRef") -> None:
        self._model = model

    def truth(self, name: str) -> bool:
        """Return the value of a Boolean constant."""
        import z3

        value = self._model.eval(z3.Bool(name, self._model.ctx), True)
        if not z3.is_true(value) and not z3.is_false(value):
            raise Stopped("Z3's model gives a constant no truth value")
        return bool(z3.is_true(value))

    def function(self, name: str, circuit: Circuit, arguments: Sequence[int]) -> int:
        """Return the function applied to literals of `circuit`."""
        import z3

        context = self._model.ctx
        formal = [z3.Bool(f"argument{at}", context) for at in range(len(arguments))]
        function = z3.Function(name, *[z3.BoolSort(context)] * (len(formal) + 1))
        root = self._model.eval(function(*formal))
        image = {x.get_id(): literal for x, literal in zip(formal, arguments)}
        stack = [root]
        while stack:
            check_time()
            term = stack.pop()
            if term.get_id() in image:
                continue
            if not z3.is_app(term) or not z3.is_bool(term):
                raise Stopped("Z3's model is not a Boolean function that can be checked")
            children = term.children()
            if missing := [child for child in children if child.get_id() not in image]:
                stack += [term, *missing]
                continue
            parts = [image[child.get_id()] for child in children]
            match term.decl().kind():
                case z3.Z3_OP_TRUE:
                    literal = TRUE
                case z3.Z3_OP_NOT:
                    literal = -parts[0]
                case z3.Z3_OP_AND:
                    literal = circuit.all(parts)
                case z3.Z3_OP_OR:
                    literal = circuit.any(parts)
                case z3.Z3_OP_IMPLIES:
                    literal = circuit.or_(-parts[0], parts[1])
                case z3.Z3_OP_ITE:
                    literal = circuit.choose(*parts)
                case z3.Z3_OP_EQ:
                    literal = circuit.same(*parts)
                case z3.Z3_OP_XOR:
                    literal = reduce(lambda a, b: -circuit.same(a, b), parts)
                case _:  # false, or a function that the model leaves free; the caller checks
                    literal = FALSE
            image[term.get_id()] = literal
        return image[root.get_id()]


def solve(script: str, effort: int = 0) -> Interpretation | None:
    """Return a model of the `script`'s assertions, or None if they have none. It never guesses.

    An `effort` above 0 limits Z3's resource count.
    """
    import z3

    check_time()
    # Solving equations first would give a constant a quantified formula as its value.
    solver = z3.SimpleSolver(ctx=z3.Context())
    solver.set("smt.solve_eqs", False)
    solver.from_string(script)
    solver.set("timeout", int(max(1, min(seconds_left() * 1000, 2**32 - 1))))
    solver.set("smt.mbqi.max_iterations", 2**31 - 1)
    if effort < 2**32:
        solver.set("rlimit", effort)
    answer = solver.check()
    if answer == z3.unknown:
        reason = solver.reason_unknown()
        if seconds_left() < 0.05 or reason == "timeout":
            raise Stopped
        if 0 < effort <= solver.statistics().get_key_value("rlimit count"):
            raise OutOfEffort
        if "interrupt" in reason or "cancel" in reason:
            raise KeyboardInterrupt
        raise Stopped(f"Z3 gave up ({reason})")
    return Interpretation(solver.model()) if answer == z3.sat else None
