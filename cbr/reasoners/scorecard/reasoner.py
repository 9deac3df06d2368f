"""The scorecard as a reasoner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.space.merging import rerank
from bcl.space.vocabulary import Situation, SituationLike
from bcl.syntax.formula import TRUE
from cbr.casebase import Casebase
from cbr.definitions.cases import Definition
from cbr.definitions.language import Property
from cbr.definitions.properties import a_fortiori
from cbr.definitions.scorecard import Points
from cbr.fingerprints import shuffled_rows
from cbr.reading.contents import Case
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner, Takes, split_at
from cbr.reasoners.directions import directed_like, learn_directions, unconfirmed
from cbr.reasoners.fitting import fit, seen_by
from cbr.reasoners.scorecard.additive import Additive
from cbr.reasoners.scorecard.card import Odds
from cbr.reasoners.scorecard.citing import NONE, Balance, Citing, Rows
from cbr.reasoners.scorecard.learning import learn_card, resampled
from cbr.reasoners.speedups import AddedCase, Predictor, Proof, Speedups
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time, without_collection

_RESAMPLED = 200_000  # weighted cases, up to which directions are learned from all their copies


@dataclass(frozen=True)
class Scored(Prediction):
    """A scorecard's prediction for the case with this `id`, which is never forced. Its `status` is
    always "decided", which only says that there is an answer. `by_default`, `forcing`, `at_least`
    and `at_most` are always None.

    `score` is the sum of the case's points, and `cites` is the id of the precedent for the answer,
    or None. `probability` is that of the `outcome`, and `probabilities` has each outcome's. For
    amounts both are None: `amount` is a typical one, `low` and `high` end its 80% range,
    and the `outcome` is the nearest past amount. `depends_on_blanks` says that some values of the
    case's blanks would give another outcome.
    """

    figures: ClassVar = ("score", "probability", "cites", "low", "high", "depends_on_blanks")

    score: float = 0
    probability: float | None = None
    cites: str | None = None
    low: float | None = None
    high: float | None = None
    depends_on_blanks: bool = False
    probabilities: Mapping[str, float] | None = field(default=None, repr=False)

    @property
    def amount(self) -> float | None:
        """The typical amount, or None for grades. It is the score, or 0 if that is negative and no
        past amount was."""
        return None if self.low is None else max(self.score, self.low)

    def to_json(self) -> dict[str, object]:
        """Return the prediction as plain data, as the command prints it."""
        names = "id", "outcome", "status", *self.figures, "amount", "probabilities"
        data = {name: getattr(self, name) for name in names}
        return data | {"forced": False, "suggested": self.outcome}


class Cites(NamedTuple):
    """The best `precedent` for a card's answer, and the best one `against` it. Either is None if no
    case in line with the card will serve."""

    precedent: Balance | None
    against: Balance | None


def _checked(weights: Sequence[float] | Array, size: int) -> Array:
    found = np.asarray(weights, float)
    if found.shape != (size,) or not (np.isfinite(found) & (found > 0)).all():
        raise InputError(f"give a weight above 0 for each of the {size:,} cases.")
    return found


def _as_weighted(casebase: Casebase, weights: Array | None) -> Casebase:
    """Return the cases repeated in proportion to their `weights`, to learn directions from."""
    if weights is None or not len(casebase):
        return casebase
    rows = shuffled_rows(casebase, [np.unique(weights, return_inverse=True)[1]])
    size = max(len(casebase), min(weights.sum(), _RESAMPLED))
    return casebase.take(np.repeat(rows, resampled(weights[rows], size)))


class Scorecard(Reasoner, encoded=True):
    """Whole points for each feature of a `casebase`, which never fall along its direction. Their
    sum gives the outcome. The fitted points are its `card`.

    Each case counts as so many as its entry in `weights` says. `amounts` says whether the outcomes
    are amounts or grades, and by default the casebase does. Directions that are not declared are
    taken from the reasoner `like`, or else learned.

    A scorecard suggests, and never forces. Its past cases are checked and audited as precedents in
    the result model.
    """

    how_to_get = 'Use cbr.fit(casebase, "scorecard").'
    takes = Takes(blanks=True, merits=True, unseen=True)
    model, _title = "scorecard", "the scorecard"

    def __init__(
        self,
        casebase: Casebase,
        weights: Sequence[float] | Array | None = None,
        amounts: bool | None = None,
        like: Reasoner | None = None,
    ) -> None:
        super().__init__(casebase)
        own = self.casebase
        self.weights = None if weights is None else _checked(weights, len(own))
        self._amounts, self.amounts = amounts, own.has_amounts if amounts is None else amounts
        if like is not None:
            own = own.with_vocabulary(directed_like(own, like.vocabulary))
        vocabulary, learned = learn_directions(_as_weighted(own, self.weights))
        self.learned = [*(unconfirmed(own) if like is None else like.learned), *learned]
        self.casebase = own.with_vocabulary(vocabulary)
        self.card = learn_card(self.casebase, self.weights, self.amounts)

    @property
    def size(self) -> tuple[int, str]:
        return len(self.card.lines()), "lines"

    def _weights_for(self, casebase: Casebase) -> Array | None:
        """Return the weight that each of our cases has, by id, in a `casebase`. Others weigh 1."""
        if self.weights is None:
            return None
        known = dict(zip(self.casebase.ids(), self.weights.tolist()))
        return np.array([known.get(id, 1.0) for id in casebase.ids()])

    @property
    def protected_with_points(self) -> list[str]:
        """The features that get points although their names mark them as protected. That takes a
        schema that declares them."""
        return [own.name for i in self.card.used if (own := self.vocabulary[i]).protected]

    def refit(self, casebase: Casebase) -> Self:
        if type(self).__init__ is not Scorecard.__init__:
            return super().refit(casebase)
        return type(self)(casebase, self._weights_for(casebase), self._amounts)

    def on(self, casebase: Casebase) -> Self:
        if type(self).__init__ is not Scorecard.__init__:
            return self.refit(casebase.with_vocabulary(directed_like(casebase, self.vocabulary)))
        return type(self)(casebase, self._weights_for(casebase), self._amounts, self)

    def split(self, grade: object) -> Self:
        """Return a scorecard with the same directions, fitted to two outcomes: below `grade`, and
        `grade` or above."""
        return type(self)(split_at(self.casebase, grade), self.weights, like=self)

    @cached_property
    def audited(self) -> Reasoner:
        audited = fit(self.casebase, "result")
        audited.given = self.given
        return audited

    @cached_property
    def definition(self) -> Definition:
        steps = [list(zip(own.starts.tolist(), own.points.tolist())) for own in self.card.steps]
        return Points(steps, self.card.cuts.tolist())

    def _speedups(self) -> Speedups[Reasoner]:
        return _InBulk(self)

    def _compile(self) -> Classifier:
        constraint = self.casebase.constraint
        structure = Additive(self.card) if constraint is TRUE else None
        return Classifier(
            self.vocabulary, self._conclusions, constraint, structure, self.casebase.ranks
        )

    # New cases.

    @cached_property
    def citing(self) -> Citing:
        """The search for precedents to cite."""
        return Citing(self.card, self.casebase)

    @property
    def in_line(self) -> Casebase:
        """The past cases that got the card's outcome, which never conflict. For amounts they are
        those within their ranges, which may."""
        return self.casebase.take(np.flatnonzero(self.citing.in_line))

    def rows(self, cases: Casebase) -> Rows:
        """Return `cases`, in any vocabulary that has our features, as rows with their totals."""
        cases, blanks = cases.set_aside(self.vocabulary.aside), None
        ranks = rerank(cases.ranks, cases.vocabulary, self.vocabulary)
        if cases.blanks is not None:
            blanks = cases.blanks[:, cases.vocabulary.indices(self.vocabulary.names)]
        return Rows(ranks, blanks, self.card.totals(ranks, blanks))

    def _by_total(self, totals: Array) -> list[Scored]:
        """Return what each of the `totals` says of any case that has it."""
        card, labels = self.card, self.vocabulary.outcomes
        outcomes, scores = card.outcomes(totals).tolist(), card.scores(totals).tolist()
        found = [Scored(labels[x], score=score) for x, score in zip(outcomes, scores)]
        if isinstance(card.noise, Odds):
            chances = card.noise.probabilities(totals).tolist()
            return [
                replace(plain, probability=own[x], probabilities=dict(zip(labels, own)))
                for plain, x, own in zip(found, outcomes, chances)
            ]
        lows, highs = (end.tolist() for end in card.ranges(totals))
        return [replace(plain, low=a, high=b) for plain, a, b in zip(found, lows, highs)]

    @without_collection()
    def _scored(self, cases: Rows, ids: Sequence[str]) -> list[Prediction]:
        card, found = self.card, list[Prediction]()
        totals, kinds = np.unique(cases.totals, return_inverse=True)
        rows, places = np.unique(self.citing.supporting(cases).rows, return_inverse=True)
        cited = [None] * int(NONE in rows) + self.casebase.ids(rows[rows != NONE])
        lowest, highest = map(card.outcomes, card.extremes(cases.ranks, cases.blanks))
        alike, unsure = self._by_total(totals), (lowest != highest).tolist()
        for kind, id, place, depends in zip(kinds.tolist(), ids, places.tolist(), unsure):
            found.append(own := alike[kind].for_case(id))
            vars(own).update(cites=cited[place], depends_on_blanks=depends)
        return found

    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        return self._scored(self.citing.rows(ranks), ids)

    def _predict_incomplete(self, cases: Casebase) -> list[Prediction]:
        if not self.is_encoded:
            return super()._predict_incomplete(cases)
        return self._scored(self.rows(cases), cases.ids())

    def situation_with_blanks(self, case: SituationLike | Case) -> Situation:
        """Convert a `case` as `situation` does, but let a `Case` or `Situation` keep its blanks."""
        given = case.situation if isinstance(case, Case) else case
        if isinstance(given, Situation) and given.blank:
            return seen_by(self, given)
        return self.situation(given)

    def predict(self, case: SituationLike) -> Prediction:
        return self._scored(self.citing.of(self.situation_with_blanks(case)), ["new"])[0]

    def points(self, case: SituationLike | Case) -> dict[str, float]:
        """Return the points of a `case` for each feature on the card. With the card's `base`, they
        add up to its score."""
        card, (ranks, blanks, _) = self.card, self.citing.of(self.situation_with_blanks(case))
        points = {index: card.in_units(card.points(index, ranks, blanks)) for index in card.used}
        return {self.vocabulary.names[index]: own.item() for index, own in points.items()}

    def cite(self, case: SituationLike | Case) -> Cites:
        """Return the best precedent for the card's answer to a `case`, and the best for the other
        side, each with the facts in which the case differs from it."""
        citing, situation = self.citing, self.situation_with_blanks(case)
        ours = citing.supporting(rows := citing.of(situation))
        both = ours, citing.opposing(rows, ~ours.upward)
        return Cites(*(citing.balance(situation, int(row[0]), bool(up[0])) for row, up in both))


class _InBulk(Speedups[Scorecard]):
    """A scorecard is run on many situations at once, and without its citations."""

    @property
    def in_bulk(self) -> bool:
        return self.reasoner.is_encoded

    def short_proof(self, property: Property, quick: bool = False) -> Proof | None:
        """Prove 2Mon from the card's points, if they follow the precedents' directions."""
        if property.holds is not a_fortiori:
            return None
        signs = self.reasoner.precedents.whole.anchors.strength.signs
        steps = zip(signs, self.reasoner.card.steps)
        if any((sign * np.diff(own.points) <= 0).any() for sign, own in steps):
            return None
        return Proof(
            "reading the card, whose points follow the directions by construction, whatever the"
            " decisions",
            {},
        )

    def predictor(self, added: Sequence[AddedCase] = ()) -> Predictor:
        if not self.reasoner.is_encoded:
            return super().predictor(added)
        if added:  # a new card is fitted, which counts as the steps that it was measured to take
            check_time(150 + self.reasoner.casebase.ranks.size // 200)
        card = self.reasoner.with_cases(added).card
        vocabulary = card.vocabulary

        def outcomes(situations: Sequence[Situation]) -> list[str | None]:
            ranks = vocabulary.matrix([vocabulary.situation(own).ranks for own in situations])
            return list(map(vocabulary.label, card.outcomes(card.totals(ranks)).tolist()))

        return outcomes
