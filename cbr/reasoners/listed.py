"""The cases as a user's plain function sees them: a list of pairs, which can tell more."""

from collections.abc import Iterable
from typing import Self

from bcl.space.vocabulary import Situation, Vocabulary
from cbr.definitions.algebra import lacking
from cbr.definitions.aspects import Docket, favouring, note, side
from cbr.reading.contents import Reason

Facts = frozenset[object]  # the names of the factors present, and a (name, value) for each other


def as_set(situation: Situation) -> Facts:
    """Return a `situation` as a function sees it."""
    return frozenset([*situation.facts, *situation.values.items()])


class ListedCase(tuple[Facts, str | None]):
    """A pair of a case's facts and its outcome, which also has its `reason`, `court` and `date`."""

    _about: tuple[Situation, Reason | None, Docket, int]
    __getattr__ = lacking(
        "a plain function's case",
        "Write facts, outcome = case. A definition needs @cbr.definition above it",
    )

    @classmethod
    def of(
        cls,
        situation: Situation,
        outcome: str | None,
        reason: Reason | None,
        docket: Docket,
        position: int,
    ) -> Self:
        """Return the case with this `situation`, `outcome` and stated `reason`, whose court and
        date are at a `position` in a `docket`."""
        case = cls((as_set(situation), outcome))
        case._about = situation, reason, docket, position
        return case

    @property
    def reason(self) -> Facts:
        """What its reason names. A case that gives none has all its factors that favour its
        outcome, and all its dimensions."""
        note("sides", "reasons")
        situation, stated = self._about[:2]
        if stated is not None:
            return frozenset(n if value is True else (n, value) for n, value in stated.items())
        vocabulary = situation.vocabulary
        own = self[0].intersection(favouring(vocabulary, vocabulary.outcome(self[1])))
        values = situation.values.items()
        return own | {
            (n, v) for n, v in values if vocabulary[vocabulary.index(n)].kind != "category"
        }

    @property
    def court(self) -> str | None:
        """The name of its court. An added case is from the court whose law this is."""
        return self._about[2].court(self._about[3])

    @property
    def date(self) -> int:
        """Its date, as a number like 19820601. An added or undated case is later than any other."""
        return self._about[2].date(self._about[3])


class ListedCases(list[ListedCase]):
    """A list of `cases`, which also knows their `vocabulary` and the courts of their `docket`."""

    def __init__(self, cases: Iterable[ListedCase], vocabulary: Vocabulary, docket: Docket) -> None:
        super().__init__(cases)
        self._vocabulary, self.binds = vocabulary, docket.binds

    __getattr__ = lacking("a plain function's list", "A definition needs @cbr.definition above it")

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The outcomes, lowest first."""
        return self._vocabulary.outcomes

    def favouring(self, outcome: str) -> frozenset[str]:
        """Return the names of the factors that favour the `outcome`."""
        return frozenset(favouring(self._vocabulary, self._vocabulary.outcome(outcome)))

    def strength(self, name: str, value: object) -> float:
        """Return a number for a `value` of the dimension `name`. It is higher for a value that is
        more favourable to the higher outcomes."""
        feature = self._vocabulary[self._vocabulary.index(name)]
        place = feature.number(value) if feature.kind == "numeric" else feature.rank(value)
        return place if side(feature) else -place
