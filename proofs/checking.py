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
    """A result of one of the papers: its `statement`, and the function that will `check` it by some
    `method` within some `scope`."""

    name: str
    statement: str
    method: str
    scope: str
    check: Callable[[], None]


RESULTS: list[Result] = []


def result(
    name: str, method: str, scope: str
) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Return a decorator that registers a check. The check's docstring is printed as its
    statement."""

    def register(check: Callable[[], None]) -> Callable[[], None]:
        RESULTS.append(Result(name, " ".join((check.__doc__ or "").split()), method, scope, check))
        return check

    return register


def require(condition: object, what: str) -> None:
    """Raise `Failed`, saying `what` was expected, unless the `condition` is true."""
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
    """Check with Z3 that the `hypotheses` are satisfiable and entail the `claim`, and that a
    deliberately false variant does not follow.

    That variant is either the `false_variant`, or the same claim without the extra hypothesis that
    it `needs`.
    """
    given = [*hypotheses] if needs is None else [*hypotheses, needs]
    require(_answer(*given) == z3.sat, "the hypotheses are satisfiable")
    require(_answer(*given, z3.Not(claim)) == z3.unsat, "the claim follows")
    variant = claim if false_variant is None else false_variant
    require(
        _answer(*hypotheses, z3.Not(variant)) == z3.sat, "the false variant has a counterexample"
    )
