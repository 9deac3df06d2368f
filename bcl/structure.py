"""What a reasoner knows about the form of its function, which can spare a solver."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

from bcl.terms import Bound
from bcl.vocabulary import Ranks
from solvers.bitsets import Array
from solvers.minimal import MinimalSets


class Structure(ABC):
    """Every situation exists. The classifier's circuit gives the same answers, only later."""

    total = False  # no situation is open

    @abstractmethod
    def outcome(self, ranks: Ranks) -> int:
        """0, 1 or OPEN."""

    @abstractmethod
    def outcomes(self, ranks: Array) -> Array:
        """The same for each row."""

    @abstractmethod
    def axps(self, ranks: Ranks, by_solver: Callable[[], MinimalSets]) -> tuple[int, MinimalSets]:
        """The outcome, and the sets of features whose ranks guarantee it."""

    @abstractmethod
    def escape(self, bounds: Iterable[Bound], x: int) -> Ranks | None:
        """A situation within the bounds whose outcome is not x. May raise `OutOfEffort`."""

    def primes(self, x: int) -> Iterable[tuple[Bound, ...]] | None:
        """The prime implicants, where they are at hand and none is spare in a cover."""
        return None
