"""What a property asks of a casebase, found by running it once on no reasoner at all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bcl.space.vocabulary import Feature, Vocabulary
from bcl.syntax.terms import Bound
from cbr.definitions.algebra import TRUE, Algebra, Circuit, Point, Truth
from cbr.definitions.aspects import Aspect, noting
from cbr.definitions.built_in import ARGUING
from cbr.definitions.language import Change, Literals, Property, World


class _Blind(World):
    """A world in which every answer is unknown. It keeps the `changes` that it is asked about, and
    the `numbers` that features are compared with."""

    def __init__(self, algebra: Algebra) -> None:
        super().__init__(algebra)
        self.second, self.changes, self.numbers = self, list[Change](), dict[str, list[float]]()

    def has(self, case: Point, name: str, relation: str, value: object) -> Truth:
        feature = self.vocabulary[self.vocabulary.index(name)]
        if feature.kind == "numeric":
            self.numbers.setdefault(feature.name, []).append(feature.number(value))
        return self.algebra.variable()

    def changed(self, changes: Sequence[Change], case: Point) -> Literals:
        self.changes += changes
        return self.any_outcome()

    def point(self, case: Point) -> Point:
        return case

    def _unknown(self, *_: Any, **__: Any) -> int:
        return self.algebra.variable().literal

    contains = nearest = forced = includes = stronger = _unknown


@dataclass(frozen=True)
class Survey:
    """The aspects that a property `reads`, the `changes` that it makes, and the `numbers` that it
    compares each feature with. It `always_fails` if it is false whatever the answers are."""

    reads: set[Aspect]
    changes: Sequence[Change]
    numbers: dict[str, list[float]]
    always_fails: bool

    @property
    def added(self) -> list[Change]:
        """The changes that add a case."""
        return [change for change in self.changes if change.kind == "add"]


def survey(property: Property, vocabulary: Vocabulary, circuit: Circuit) -> Survey:
    """Run a `property` once over a `vocabulary`, in a `circuit` that is of no further use."""
    world = _Blind(Algebra(circuit, vocabulary))
    with noting() as reads:
        situations = [world.algebra.unknown() for _ in property.situations]
        outcomes = [world.any_outcome() for _ in property.outcomes]
        violated = property.violation(world, situations, outcomes)
    return Survey(reads, world.changes, world.numbers, violated == TRUE)


def _split(vocabulary: Vocabulary, gaps: Callable[[Feature], Iterable[int]]) -> Vocabulary:
    """Return the `vocabulary` with a known value in each of some `gaps` of every number."""
    numeric = (feature for feature in vocabulary if feature.kind == "numeric")
    return vocabulary.with_values({f.name: [float(f.value(g)) for g in gaps(f)] for f in numeric})


def with_room(
    vocabulary: Vocabulary, property: Property, model: str, circuit: Circuit
) -> tuple[Vocabulary, list[Bound]]:
    """Return a finer `vocabulary` on which to test a `property` of a `model`, and the bounds within
    which to search it. It has the numbers that the property names, and its gaps are split so that
    the property's situations can have different values inside one gap."""
    if not any(feature.kind == "numeric" for feature in vocabulary):
        return vocabulary, []
    vocabulary = vocabulary.with_values(survey(property, vocabulary, circuit).numbers)
    for _ in range(len(property.situations) // 2):
        vocabulary = _split(vocabulary, lambda feature: range(0, feature.size, 2))
    if model not in ARGUING:
        return vocabulary, []
    # On the grid, a case in the outermost gap can equal AA-CBR's default. A real number there is
    # always more specific than the default, so a further known value takes the place of that gap.
    vocabulary = _split(vocabulary, lambda feature: (0, feature.size - 1))
    return vocabulary, inner_bounds(vocabulary)


def inner_bounds(vocabulary: Vocabulary) -> list[Bound]:
    """Return bounds that leave out each gap of a `vocabulary` that runs to infinity."""
    return [
        (index, int(feature.unbounded(False)), feature.size - 1 - feature.unbounded(True))
        for index, feature in enumerate(vocabulary)
        if feature.unbounded(False) or feature.unbounded(True)
    ]
