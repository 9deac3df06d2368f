"""The interface through which a classifier of a known form answers questions without a solver."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping

from bcl.space.vocabulary import Ranks
from bcl.syntax.terms import Bound
from solvers.dominance.bitsets import Array
from solvers.minimal.sets import MinimalSets

Allowed = Mapping[int, Array]  # flags on the ranks that may be used, for some features
# The minimal sets of features to change, and a search for a changed situation within some bounds.
Changes = tuple[MinimalSets, Callable[[Iterable[Bound]], Ranks | None]]


class Structure(ABC):
    """A quicker way to the answers that a classifier's circuit would give.

    Its explanations and counterexamples must use only situations that meet the constraints.
    """

    total = False  # True if every situation is decided

    @abstractmethod
    def outcome(self, ranks: Ranks) -> int:
        """Return the number of the outcome of the situation with these `ranks`, or OPEN."""

    @abstractmethod
    def outcomes(self, ranks: Array) -> Array:
        """Return the number of the outcome, or OPEN, for each row of `ranks`."""

    @abstractmethod
    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        """Return the outcome at these `ranks`, and the sets of features whose ranks guarantee it.
        `by_solver()` returns the same sets from a solver, for a structure that gives up."""

    @abstractmethod
    def find_counterexample(
        self, bounds: Iterable[Bound], x: int, near: Ranks | None = None
    ) -> Ranks | None:
        """Return a situation within the `bounds` whose outcome is not `x`, or None if there is
        none. One that is `near` some ranks may be preferred. It may raise `OutOfEffort`."""

    def changes_to(self, x: int, ranks: Ranks, allowed: Allowed) -> Changes | None:
        """Return the ways to change a situation with these `ranks` so that it gets outcome `x`, or
        None if that takes a solver.

        They cover every change to `allowed` ranks, but may go beyond those, so the caller must
        check. Searching them may raise `OutOfEffort`.
        """
        return None

    def primes(self, x: int) -> Iterable[tuple[Bound, ...]] | None:
        """Return the prime implicants of outcome `x`, if they are known without a search and a
        cover of the outcome needs every one of them. Otherwise return None."""
        return None
