"""A result, and the guards that keep its check from passing vacuously."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import z3

UNBOUNDED = "no bound"
EXAMPLE = "one example, which settles it"


class Failed(Exception):
    """A result did not check."""


@dataclass(frozen=True)
class Result:
    name: str
    statement: str
    method: str
    scope: str
    check: Callable[[], None]


RESULTS: list[Result] = []


def result(
    name: str, method: str, scope: str
) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Register a check. Its docstring is the statement."""

    def register(check: Callable[[], None]) -> Callable[[], None]:
        RESULTS.append(Result(name, " ".join((check.__doc__ or "").split()), method, scope, check))
        return check

    return register


def require(condition: object, what: str) -> None:
    if not condition:
        raise Failed(f"expected that {what}")


def _answer(*formulas: Any) -> Any:
    solver = z3.Solver()
    solver.set("timeout", 60_000)
    solver.add(*formulas)
    return solver.check()


def prove(
    hypotheses: Sequence[Any], claim: Any, *, false_variant: Any = None, needs: Any = None
) -> None:
    """The hypotheses are satisfiable and entail the claim, and a deliberately false variant fails.

    That variant is another claim, or the same claim without the hypothesis that it `needs`.
    """
    given = [*hypotheses] if needs is None else [*hypotheses, needs]
    require(_answer(*given) == z3.sat, "the hypotheses are satisfiable")
    require(_answer(*given, z3.Not(claim)) == z3.unsat, "the claim follows")
    variant = claim if false_variant is None else false_variant
    require(
        _answer(*hypotheses, z3.Not(variant)) == z3.sat, "the false variant has a counterexample"
    )
