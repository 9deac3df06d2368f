"""A trained model as a classifier."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, checking_types, listing
from bcl.explaining.decision import Decision
from bcl.explaining.sensitivity import Completions, Unknown
from bcl.space.merging import rerank
from bcl.space.vocabulary import Feature, Ranks, Situation, SituationLike, Vocabulary
from bcl.syntax.formula import TRUE, Formula
from bcl.syntax.terms import Bound, Term
from bcl.trained.as_circuit import MAX_REGIONS, as_rules
from bcl.trained.cases import as_matrix, as_ranks, flag_of, with_flags
from bcl.trained.columns import Column, Inputs
from bcl.trained.decision import TrainedDecision
from bcl.trained.ensemble import Ensemble, OneTree
from bcl.trained.linear_values import beside, turning_points
from bcl.trained.model_parts import Parts, unnamed
from bcl.trained.reading import parts_of
from bcl.trained.reversals import each_tree_keeps, turning_pair
from bcl.trained.thresholds import with_cuts
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped
from solvers.runtime.locks import exclusive

# Each try at a wider range may process this many words, in about 10 ms. Without a limit, the last
# steps to the widest ranges of a forest can take minutes.
_SHORT = 10**6


class TrainedModel(Classifier):
    """A model that another library trained, with every query of a `Classifier`. Make one with
    `classifier_from_estimator`.

    `parts` are its trees or weights, and `inputs` say how its columns follow from a vocabulary.
    Only situations that meet the `constraint` exist. `examples` are real situations, as rows of
    ranks.
    """

    def __init__(
        self,
        parts: Parts,
        inputs: Inputs,
        constraint: Formula = TRUE,
        examples: Array | None = None,
    ) -> None:
        self.reads = with_cuts(parts, inputs)
        vocabulary = self.reads.vocabulary
        if examples is not None:
            examples = rerank(examples, inputs.vocabulary, vocabulary)
        self.parts, self.constraint = parts, constraint
        self.ensemble = (OneTree if len(parts.trees) == 1 else Ensemble)(parts, self.reads)
        structure = self.ensemble if constraint is TRUE else None
        outcomes = partial(as_rules, self.ensemble, ())
        super().__init__(vocabulary, outcomes, constraint, structure, examples)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.parts, self.reads, self.constraint, self.examples)

    def __repr__(self) -> str:
        return super().__repr__().replace("Classifier", self.parts.title, 1)

    def _over(self, vocabulary: Vocabulary, columns: Sequence[Column]) -> Self:
        """Return the same model with these `columns`, over another `vocabulary`."""
        examples = rerank(self.examples, self.vocabulary, vocabulary)
        return type(self)(
            self.parts, Inputs(vocabulary, columns, self.reads.far), self.constraint, examples
        )

    def with_vocabulary(self, vocabulary: Vocabulary) -> Self:
        """Return the same model in a `vocabulary` with more features or more known values."""
        if vocabulary is self.vocabulary:
            return self
        columns = []
        for column in self.reads.columns:
            old, new = (own[own.index(column.feature)] for own in (self.vocabulary, vocabulary))
            codes = None if column.codes is None else np.asarray(column.codes)[old.ranks_of(new)]
            columns.append(column._replace(codes=codes))
        return self._over(vocabulary, columns)

    def expressing(self, formula: Formula) -> Self:
        """Return the same model in a vocabulary that knows every number in a `formula`."""
        found, asked = super().expressing(formula), formula.thresholds()
        continuous = map(self.vocabulary.__getitem__, self.ensemble.continuous)
        near = {f.name: list(beside(f, asked.get(f.name, ()))) for f in continuous}
        return found.with_vocabulary(found.vocabulary.with_values(near))

    def allowing_missing(self, names: Iterable[str]) -> Self:
        """Return the model with a further factor, "NAME is missing", for each of these `names`."""
        own = [self.vocabulary.names[index] for index in self.vocabulary.indices(names)]
        columns = [
            column._replace(missing=flag_of(column.feature)) if column.feature in own else column
            for column in self.reads.columns
        ]
        blank = {column.feature for column in columns if column.missing and np.isnan(column.blank)}
        if blank & self.parts.refusing_blanks if self.parts.takes_missing else blank:
            raise InputError(f"{self.parts.title} takes no missing value. Give {listing(own)}.")
        added = [Feature(flag_of(name)) for name in own if flag_of(name) not in self.vocabulary]
        return self._over(self.vocabulary.with_features([*self.vocabulary, *added]), columns)

    def _taking(self, case: SituationLike) -> tuple[Self, Situation]:
        """Return the model with a factor for each value that a `case` lacks, and the case in it."""
        given, gone = with_flags(self.vocabulary, case)
        model = self.allowing_missing(gone) if gone else self
        return model, model.situation(given)

    @exclusive
    def outcome(self, situation: Situation) -> int:
        """Return the number of the outcome of a `situation`."""
        if self.ensemble.continuous:
            return int(self.parts.predict(self.reads.rows([situation]))[0])
        return self.ensemble.outcome(situation.ranks)

    def outcomes(self, ranks: Array) -> Array:
        """Return the number of the outcome for each row of `ranks`."""
        return self.ensemble.outcomes(ranks)

    def predict(self, case: SituationLike) -> str | None:
        """Return the name of the outcome of a `case`, in which None or NaN is a missing value."""
        model, situation = self._taking(case)
        return self.vocabulary.label(model.outcome(situation))

    def predict_all(self, rows: object) -> list[str | None]:
        """Return the name of the outcome for each of the `rows` of a data frame, or of a matrix
        with a column for each feature."""
        vocabulary, as_input = self.vocabulary, self.parts.as_input
        table = as_matrix(vocabulary, as_input(rows) if as_input else rows)
        found = np.full(len(table), -1)
        if table.dtype.kind in "iufb" and self.constraint is TRUE:
            ranks, plain = as_ranks(vocabulary, numbers := table.astype(float))
            whole = ~np.isnan(numbers).any(axis=1)
            ranked = plain & whole & (not self.ensemble.continuous)
            found[ranked] = self.outcomes(ranks[ranked])
            if (rest := plain & ~ranked & (whole | self.parts.takes_missing)).any():
                given = self.reads.matrix(ranks[rest], np.isnan(numbers[rest]), numbers[rest])
                found[rest] = self.parts.predict(given)
        return [
            vocabulary.outcomes[x]
            if x >= 0
            else self.predict(dict(zip(vocabulary.names, table[at])))
            for at, x in enumerate(found.tolist())
        ]

    def explain(self, case: SituationLike) -> Decision:
        """Return the decision on one `case`, which answers every query about it."""
        model, situation = self._taking(case)
        if model.ensemble.continuous:
            known = model.vocabulary.with_values(turning_points(model.ensemble, situation))
            model = model.with_vocabulary(known)
        return TrainedDecision(model, model.situation(situation))

    @exclusive
    def completions(self, case: SituationLike, unknown: Unknown) -> Completions:
        """Return the outcomes that a `case` with `unknown` features can still get, and which of
        those features still matter."""
        open_ = self.vocabulary.indices(unknown)
        given = self.vocabulary.situation(case, open_)
        numbers = {self.vocabulary.names[i]: [v] for i, v in given.exact.items()}
        model = self.with_vocabulary(self.vocabulary.with_values(numbers))
        ranks = model.vocabulary.situation(case, open_).ranks
        known = [(index, rank, rank) for index, rank in enumerate(ranks) if index not in open_]
        # With the known values fixed, little of the model is left.
        part = Classifier(
            model.vocabulary, partial(as_rules, model.ensemble, known), self.constraint
        )
        return part.completions(case, unknown)

    @exclusive
    def reach(
        self, bounds: Collection[Bound], outcomes: Collection[int], near: Situation | None = None
    ) -> Situation | None:
        """Return a situation within the `bounds` that has one of these `outcomes`, given by number,
        or None if there is none. One that is `near` another situation is preferred."""
        ranks = self.ensemble.find(
            bounds, [x for x in outcomes if x >= 0], near.ranks if near else None
        )
        if ranks is not None and not self.admits(self.vocabulary.at(ranks)):
            return super().reach(bounds, outcomes)
        return None if ranks is None else self.vocabulary.at(ranks)

    @exclusive
    def shortly(self, bounds: Collection[Bound], x: int, near: Ranks) -> Situation | None:
        """Return a situation within the `bounds` whose outcome is not `x`, or None if there is
        none. One `near` some ranks is preferred. It raises `OutOfEffort` rather than search for
        long."""
        found = self.ensemble.find(bounds, self.ensemble.other_than(x), near, _SHORT)
        return None if found is None else self.vocabulary.at(found)

    def on_real_values(self, term: Term, situation: Situation) -> Term:
        """Return a `term` with each end of a range moved inwards to a value in the `examples`,
        where it then stays true of a `situation`. Otherwise ends would be splits, such as
        1.99999994."""
        bounds = []
        for index, low, high in term.bounds:
            feature, own = self.vocabulary[index], situation.ranks[index]
            if feature.kind == "numeric":
                seen = self.examples[:, index]
                seen = seen[(low <= seen) & (seen <= high)]
                low = int(seen.min()) if low and (seen <= own).any() else low
                high = int(seen.max()) if high < feature.size - 1 and (seen >= own).any() else high
            bounds.append((index, low, high))
        return Term(term.vocabulary, tuple(bounds))

    @property
    def intricate(self) -> bool:
        """Whether the model may have too many regions to be written out as rules."""
        ensemble = self.ensemble
        many = math.prod(ensemble.grid.sizes.tolist()) > MAX_REGIONS
        return bool(ensemble.continuous) or (many and not isinstance(ensemble, OneTree))

    @exclusive
    def plainly_keeps(self, ways: Mapping[int, int]) -> bool:
        """Return whether no single tree, or weight, goes against these `ways` of some features."""
        return all(each_tree_keeps(self.ensemble, index, way) for index, way in ways.items())

    @exclusive
    def against(
        self, ways: Mapping[int, int], near: Situation | None = None
    ) -> tuple[Situation, Situation] | None:
        """Return two situations whose outcomes go against the `ways` of some features, as
        `Classifier.against` does. A pair that is `near` another situation is preferred."""
        start = near.ranks if near else tuple((self.vocabulary.sizes // 2).tolist())
        for index, way in ways.items():
            if pair := turning_pair(self.ensemble, index, way, start):
                weaker, stronger = map(self.vocabulary.at, pair[:: way or 1])
                possible = self.admits(weaker) and self.admits(stronger)
                return (weaker, stronger) if possible else super().against(ways)
        if self.ensemble.continuous and not self.plainly_keeps(ways):
            raise Stopped("a weight goes the wrong way, but turns no case with known numbers")
        return None

    def bias(
        self, protected: Iterable[str], decided: bool = False
    ) -> tuple[Situation, Situation] | None:
        """Return two situations that differ only in `protected` features and get different
        outcomes, or None if there are none. A trained model decides every case, so `decided` has no
        effect."""
        return self.against(dict.fromkeys(self.vocabulary.indices(protected), 0))


@checking_types
def classifier_from_estimator(
    estimator: object, features: Iterable[str] | None = None, factors: Iterable[str] = ()
) -> TrainedModel:
    """Return the classifier of a fitted `estimator` of scikit-learn, XGBoost or LightGBM. For the
    last two, it may also be the path of a file in the library's own format.

    `features` names the model's columns, and `factors` names those that hold only 0 and 1. The
    classifier predicts just as the estimator does. A model for which that cannot be ensured is
    refused.
    """
    parts, direct = parts_of(estimator)
    if parts.amount or parts.subsets or parts.categories or not direct:
        lacks = "is no classifier" if parts.amount else "has steps, or splits on sets of categories"
        raise InputError(
            f"{type(estimator).__name__} {lacks}, so it needs a table's values and outcomes. Use"
            " cbr.hold(model, casebase).classifier."
        )
    names = list(parts.names if features is None else map(str, features))
    if len(names) != len(parts.names):
        raise InputError(f"the model has {len(parts.names)} features, but {len(names)} are named.")
    moved = [name for name, own in zip(names, parts.names) if name != own and name in parts.names]
    if moved and list(parts.names) != unnamed(len(names)):
        raise InputError(
            f"the model has {moved[0]!r} in another place. Its order is: {listing(parts.names)}."
        )
    binary = set(Vocabulary(names).indices(factors))
    kinds = [
        Feature(name, "factor" if at in binary else "numeric") for at, name in enumerate(names)
    ]
    columns = [Column(name, (0, 1) if at in binary else None) for at, name in enumerate(names)]
    inputs = Inputs(Vocabulary(kinds, parts.classes), columns)
    return TrainedModel(replace(parts, names=names), inputs)


def classifier_from_tree(
    estimator: object, features: Iterable[str] | None = None, factors: Iterable[str] = ()
) -> TrainedModel:
    """Return the classifier of an `estimator` that is a fitted DecisionTreeClassifier. `features`
    and `factors` are as for `classifier_from_estimator`."""
    if not hasattr(estimator, "tree_"):
        raise InputError("this needs a fitted DecisionTreeClassifier.")
    return classifier_from_estimator(estimator, features, factors)
