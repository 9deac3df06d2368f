"""What a reasoner knows about the form of its function, which can spare a solver."""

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
    """The classifier's circuit gives the same answers, only later. Explanations and
    counterexamples keep to the situations that exist."""

    total = False  # no situation is open

    @abstractmethod
    def outcome(self, ranks: Ranks) -> int:
        """The outcome's number, or OPEN."""

    @abstractmethod
    def outcomes(self, ranks: Array) -> Array:
        """The same for each row."""

    @abstractmethod
    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        """The outcome, and the sets of features whose ranks guarantee it."""

    @abstractmethod
    def find_counterexample(self, bounds: Iterable[Bound], x: int) -> Ranks | None:
        """A situation within the bounds whose outcome is not x. May raise `OutOfEffort`."""

    def counterexample_near(self, bounds: Iterable[Bound], x: int, near: Ranks) -> Ranks | None:
        """The same, where one that is close to these ranks would save further questions."""
        return self.find_counterexample(bounds, x)

    def changes_to(self, x: int, ranks: Ranks, allowed: Allowed) -> Changes | None:
        """Return the ways to change a situation with these `ranks` so that it gets outcome `x`, or
        None if that takes a solver.

        They cover every change to `allowed` ranks, but may go beyond those, so the caller must
        check. Searching them may raise `OutOfEffort`.
        """
        return None

    def primes(self, x: int) -> Iterable[tuple[Bound, ...]] | None:
        """The prime implicants, where they are at hand and none is spare in a cover."""
        return None
