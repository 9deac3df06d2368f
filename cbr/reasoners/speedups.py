"""What verification may use of a reasoner to search faster, and what it does without any of it.

Each default is correct for every reasoner. A family overrides some in a subclass, and the
conformance tests hold each override to the family's definition.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from bcl.errors import InputError
from bcl.options import option
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Bound
from cbr.definitions.language import Property
from cbr.reasoners.worlds import SymbolicWorld
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

if TYPE_CHECKING:
    from cbr.reasoners.base import Reasoner

AddedCase = tuple[Situation, str]
Predictor = Callable[[Sequence[Situation]], list[str | None]]
R = TypeVar("R", bound="Reasoner", covariant=True)


@dataclass(frozen=True)
class Proof:
    """A proof of a property that avoids encoding every case.

    `method` describes it in words, and `evidence` is what the checker needs to repeat it.
    """

    method: str
    evidence: Mapping[str, object]


@dataclass(frozen=True, eq=False)
class Excluded:
    """Regions that the search for a counterexample may skip.

    Each row of `low` and `high` bounds one box of ranks, and the largest box comes first. No
    situation of a counterexample lies in a box. If `outcome` is given, that holds only for
    situations that are predicted to have that outcome.
    """

    low: Array
    high: Array
    outcome: int | None = None


Piece = tuple["Reasoner", Sequence[Excluded]]


@dataclass(frozen=True)
class Reduction:
    """A split of one verification problem into smaller ones.

    Each of the `pieces` is a smaller reasoner with its excluded boxes. Outside those boxes, the
    pieces together have exactly the counterexamples of the whole reasoner. If they leave cases out,
    `proof` says why that is sound.
    """

    pieces: Iterator[Piece]
    proof: Proof | None = None


@dataclass(frozen=True, eq=False)
class Speedups(Generic[R]):
    """The ways in which a `reasoner` can be verified. Get them as `reasoner.speedups`."""

    reasoner: R

    # Whether each built-in property, if it fails at all, fails with equal values inside any one
    # gap between known numbers.
    ignores_gaps = False

    # Running it.

    @property
    def in_bulk(self) -> bool:
        """Whether many predictions cost hardly more than one."""
        return False

    def predictor(self, added: Sequence[AddedCase] = ()) -> Predictor:
        """Return a function that predicts the outcomes of situations once the `added` cases have
        joined the casebase. An outcome is None where the situation is undecided."""
        reasoner = self.reasoner.with_cases(added)

        def outcome(situation: Situation) -> str | None:
            check_time()
            return reasoner.predict(situation).outcome

        return lambda situations: list(map(outcome, situations))

    def case_predictions(self, rows: Array) -> Array:
        """Return the number of the outcome predicted for each of these `rows` of its own casebase,
        or -1 where it is undecided."""
        return self.reasoner.classifier.outcomes(self.reasoner.casebase.ranks[rows])

    def why_not_listed(self, most: int) -> str | None:
        """Return the reason why its situations cannot all be enumerated, or None if there are at
        `most` so many."""
        vocabulary = self.reasoner.vocabulary
        if numeric := [feature.name for feature in vocabulary if feature.kind == "numeric"]:
            return f"{numeric[0]!r} may be any number"
        return "its situations are too many to try" if vocabulary.count() > most else None

    def bearing_on(self, situation: Situation) -> list[int]:
        """Return the rows that can affect the prediction for a `situation`."""
        return list(range(len(self.reasoner.casebase)))

    def nearest(self, situation: Situation) -> list[int]:
        """Return the rows of the most specific cases that a `situation` includes."""
        raise InputError(
            f"nearest cases belong to AA-CBR, and not to {self.reasoner.title}. See"
            f" {option('model')}."
        )

    # Searching its circuit.

    @property
    def by_running(self) -> bool:
        """Whether it is verified by running it, and not by a search of its circuit."""
        return not self.reasoner.is_encoded

    def examined(self) -> "Reasoner":
        """Return the reasoner that verification examines. Any preparation of the cases, such as
        dropping twins, is done once and is not repeated when a case is added."""
        return self.reasoner

    def probe(self) -> None:
        """Raise `InputError` if its definition is seen to mean something else in a proof than in a
        prediction. Only a user's own definition can."""

    def world(self, selecting: bool = False, lemmas: bool = False) -> SymbolicWorld:
        """Return its definition as a circuit.

        With `selecting`, each case has a variable that says whether it is present. With `lemmas`,
        the circuit may use known lemmas in place of encoding every case.
        """
        self.probe()
        return SymbolicWorld(self.reasoner, selecting, lemmas)

    def world_for(self, property: Property) -> SymbolicWorld:
        """Return the quickest circuit in which to search a large casebase for a violation of the
        `property`."""
        return self.world(lemmas=True)

    def parts(self) -> Iterator[tuple["Reasoner", list[Bound]]]:
        """Yield smaller reasoners, each with the bounds within which it predicts as this one
        does."""
        return iter(())

    def reduction(self, property: Property) -> Reduction | None:
        """Return smaller problems that together have exactly its counterexamples to the `property`,
        or None if no such split is known."""
        return None

    def short_proof(self, property: Property, quick: bool = False) -> Proof | None:
        """Return a proof of the `property` that avoids encoding every case, or None if none is
        found. With `quick`, try only proofs that are cheap enough to come before any search."""
        return None
