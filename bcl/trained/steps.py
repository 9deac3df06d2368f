"""Following each of a model's columns through the steps of a scikit-learn pipeline.

Only the library's own classes are followed, and only those that are known to treat each column and
each row alone. What they compute is never written out here: the real step is run.
"""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn import feature_selection as selection
from sklearn import impute, preprocessing
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array

from bcl.trained.model_parts import Step
from bcl.trained.wrappers import kind_of
from solvers.dominance.bitsets import Array

REFUSALS = (ValueError, TypeError)  # by which a step says that it does not take a value
# Each of these keeps or reverses the order of a column's numbers.
_MONOTONE = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
)
_MONOTONE_FUNCTIONS = (
    np.log,
    np.log1p,
    np.log2,
    np.log10,
    np.sqrt,
    np.arcsinh,
    np.negative,
)
_BINS = (preprocessing.KBinsDiscretizer, preprocessing.Binarizer)
_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)
_IMPUTERS = (impute.SimpleImputer, impute.MissingIndicator)
_SELECTORS = (
    selection.VarianceThreshold,
    selection.SelectKBest,
    selection.SelectPercentile,
    selection.SelectFpr,
    selection.SelectFdr,
    selection.SelectFwe,
    selection.GenericUnivariateSelect,
    selection.SelectFromModel,
    selection.SequentialFeatureSelector,
    selection.RFE,
    selection.RFECV,
)


class Wire(NamedTuple):
    """A column somewhere in a pipeline, which is a function of one `source` column. It is
    `discrete` if it has finitely many values, and `encoded` once bins or an encoder have replaced
    them. Wires are numbered by `id`, the sources first."""

    id: int
    source: int
    discrete: bool
    encoded: bool = False


class Stage(NamedTuple):
    """A step's real `transform`, with a `row` of input that it takes, and whether it gets that as
    a sparse matrix. It turns the wires `inputs` into the wires `outputs`."""

    transform: Step
    row: Array
    is_sparse: bool
    inputs: Sequence[Wire]
    outputs: Sequence[Wire]


def dense(data: object) -> Array:
    """Return a frame, a matrix or a sparse matrix as an array."""
    return np.asarray(data.toarray() if hasattr(data, "toarray") else data)


def _origins(step: BaseEstimator, width: int) -> Array | None:
    """Return, for each column that a `step` makes of so many, the place of the one that it comes
    from. Return None for a step that is not known to treat each column alone."""
    kind, places = kind_of(step), np.arange(width)
    if kind is preprocessing.FunctionTransformer:
        checks = type(step.func) is partial and step.func.func is check_array  # histogram boosting
        known = checks or any(step.func is own for own in _MONOTONE_FUNCTIONS)
        return places if known and not step.kw_args else None
    if kind is preprocessing.OneHotEncoder:
        return places.repeat(step._n_features_outs)
    if kind is preprocessing.KBinsDiscretizer and step.encode != "ordinal":
        return places.repeat(step.n_bins_)
    if kind is preprocessing.TargetEncoder:
        return places.repeat(len(step.encodings_) // width)
    if kind is impute.MissingIndicator:
        return np.asarray(step.features_)
    if kind is impute.SimpleImputer:
        kept = places[(step.statistics_ == step.statistics_) | step.keep_empty_features]
        return np.append(kept, step.indicator_.features_) if step.add_indicator else kept
    return places if kind in (*_MONOTONE, *_BINS, *_ENCODERS) else None


def _passes_on(step: BaseEstimator) -> bool:
    """Return whether a `step` leaves its columns as they are."""
    if kind_of(step) is not preprocessing.FunctionTransformer:
        return step in (None, "passthrough")
    return step.func is None


def _on_arrays(step: BaseEstimator) -> Step:
    """Return the `transform` of a copy of a `step` that takes and gives columns without names."""
    own = deepcopy(step)
    vars(own).pop("feature_names_in_", None)
    own._sklearn_output_config = {"transform": "default"}
    transform: Step = own.transform
    return transform


@dataclass(eq=False)
class Flow:
    """The `stages` by which a model's columns become the `outputs` that its final estimator gets.

    Between two of a source's numbers, each wire is monotone so long as the wires in `bins` have the
    same value at both, and those in `markers` lie on the same side of their number. `obstacles`
    say where that is not known, and `mixed` has the sources that get there. `categories` has the
    values that an encoder knows of a source, and `encoded_numbers` the sources whose numbers an
    encoder looks up. `count` is the number of wires.
    """

    count: int
    stages: list[Stage] = field(default_factory=list)
    outputs: list[Wire] = field(default_factory=list)
    bins: list[Wire] = field(default_factory=list)
    markers: list[tuple[Wire, float]] = field(default_factory=list)
    categories: dict[int, list[str | float]] = field(default_factory=dict)
    obstacles: list[str] = field(default_factory=list)
    mixed: set[int] = field(default_factory=set)
    encoded_numbers: set[int] = field(default_factory=set)
    zero_is_blank: bool = False  # XGBoost takes what a sparse matrix leaves out for missing.
    _kept: dict[tuple[int, str], dict[int, Array]] = field(default_factory=dict)

    def add(
        self, transform: Step, data: object, inputs: Sequence[Wire], made: Sequence[Wire]
    ) -> list[Wire]:
        """Add a stage that gets such `data` on its `inputs`, and return its outputs, which are new
        wires like those in `made`."""
        outputs = [wire._replace(id=self.count + at) for at, wire in enumerate(made)]
        row = dense(data)[:1]
        row = row.astype(float) if row.dtype.kind in "iub" else row
        self.stages.append(Stage(transform, row, sparse.issparse(data), inputs, outputs))
        self.count += len(outputs)
        return outputs

    def encoding(self, wires: Sequence[Wire], categories: Sequence[Sequence[str | float]]) -> None:
        """Note that these `wires` are looked up in lists of `categories`."""
        self.encoded_numbers.update(wire.source for wire in wires if not wire.discrete)
        for wire, known in zip(wires, categories):
            if not wire.encoded:
                self.categories.setdefault(wire.source, []).extend(known)

    def follow(self, step: BaseEstimator, data: object, wires: list[Wire]) -> list[Wire]:
        """Add a `step` that gets such `data` on these `wires`, and return the wires that leave
        it."""
        kind = kind_of(step)
        if _passes_on(step):
            return wires
        if kind is FrozenEstimator:
            return self.follow(step.estimator, data, wires)
        if kind is Pipeline:
            *before, last = (own for _, own in step.steps)
            data, wires = self.follow_all(before, data, wires)
            return self.follow(last, data, wires)
        if kind is ColumnTransformer:
            return self._branches(step, data, wires)
        if kind in _SELECTORS:
            return [wires[at] for at in step.get_support(indices=True)]
        if (origins := _origins(step, len(wires))) is not None:
            return self._columnwise(step, data, wires, [wires[at] for at in origins])
        self.obstacles.append(f"its {type(step).__name__} is not known to treat each column alone")
        self.mixed.update(wire.source for wire in wires)
        return [wires[0]] * np.shape(step.transform(data))[1]

    def follow_all(
        self, steps: Sequence[BaseEstimator], data: object, wires: list[Wire]
    ) -> tuple[object, list[Wire]]:
        """Follow some `steps` in turn, and return the data and the wires that leave the last."""
        for step in steps:
            if step not in (None, "passthrough"):
                wires, data = self.follow(step, data, wires), step.transform(data)
        return data, wires

    def _branches(self, step: ColumnTransformer, data: object, wires: list[Wire]) -> list[Wire]:
        """Follow each branch of a ColumnTransformer."""
        found: list[Wire] = []
        for name, branch, columns in step.transformers_:
            places = step._transformer_to_input_indices[name]
            if branch == "drop" or not len(places):
                continue
            if hasattr(step, "feature_names_in_") and hasattr(data, "columns"):
                places = [list(data.columns).index(own) for own in step.feature_names_in_[places]]
            given = _safe_indexing(data, places[0] if np.isscalar(columns) else places, axis=1)
            made = self.follow(branch, given, [wires[at] for at in places])
            if (weight := (step.transformer_weights or {}).get(name)) is not None:
                made = self.add(partial(np.multiply, weight), branch.transform(given), made, made)
            found += made
        return found

    def _columnwise(
        self, step: BaseEstimator, data: object, wires: list[Wire], made: list[Wire]
    ) -> list[Wire]:
        """Add a `step` that treats each column alone, and note where it is not monotone."""
        kind, flags = type(step), 0
        if kind in _ENCODERS:
            self.encoding(wires, [known.tolist() for known in step.categories_])
        if kind in (*_ENCODERS, *_BINS):
            made = [wire._replace(encoded=True) for wire in made]
        if kind in _IMPUTERS:
            indicator = getattr(step, "indicator_", step)
            flags = 0 if indicator is None else len(indicator.features_)
            if (
                isinstance(marker := step.missing_values, int | float | np.number)
                and marker == marker
            ):
                # The step compares in the precision that it is given.
                seen = self.add(np.asarray, data, wires, wires)
                self.markers += [(wire, float(marker)) for wire in seen]
        if kind is preprocessing.QuantileTransformer and sparse.issparse(data):
            # It leaves a sparse 0 as it is, though it may make the next numbers negative.
            self.markers += [(wire, 0.0) for wire in self.add(dense, data, wires, wires)]
        first = 0 if kind in _BINS else len(made) - flags
        made[first:] = [wire._replace(discrete=True) for wire in made[first:]]
        outputs = self.add(_on_arrays(step), data, wires, made)
        if kind in _BINS:
            self.bins += outputs
        return outputs

    def _transformed(self, stage: Stage, data: Array) -> Array:
        """Return what a `stage` makes of some `data`."""
        with np.errstate(all="ignore"):
            made = stage.transform(sparse.csr_matrix(data) if stage.is_sparse else data)
        if self.zero_is_blank and sparse.issparse(made):
            # A 0 that is stored is no blank, so it becomes the least number, which splits alike.
            stored = np.asarray(made.data)
            least = np.copysign(np.nextafter(np.zeros_like(stored), 1), stored)
            np.copyto(stored, least, where=stored == 0)
        return dense(made)

    def rehearse(self, given: Mapping[int, Array]) -> None:
        """Run the cells that are `given` for several sources at once, which costs about as much as
        for one, and keep the results for `run_one`. If a step refuses any, none is kept."""
        size = max(map(len, given.values()), default=0)
        with suppress(*REFUSALS), warnings.catch_warnings(action="ignore"):
            values = self._run({at: np.resize(cells, size) for at, cells in given.items()})
            made = [wire for stage in self.stages for wire in stage.outputs]
            for at, cells in given.items():
                ids = [at, *(wire.id for wire in made if wire.source == at)]
                self._kept[at, repr(cells.tolist())] = {id: values[id][: len(cells)] for id in ids}

    def run_one(self, at: int, cells: Array) -> dict[int, Array]:
        """Return the values on each wire that comes from the source numbered `at`, for its
        `cells`."""
        kept = self._kept.get((at, repr(cells.tolist()))) if cells.dtype == object else None
        with warnings.catch_warnings(action="ignore"):  # of a category that a step does not know
            return kept or self._run({at: cells})

    def _run(self, given: Mapping[int, Array]) -> dict[int, Array]:
        """Return the values on each wire that comes from the sources that are `given` some."""
        values = dict(given)
        for stage in self.stages:
            fed = {at: values[w.id] for at, w in enumerate(stage.inputs) if w.source in given}
            if fed:
                data = stage.row.repeat(len(next(iter(fed.values()))), axis=0)
                for at, own in fed.items():
                    data[:, at] = own
                made = self._transformed(stage, data)
                values |= {
                    w.id: own
                    for w, own in zip(stage.outputs, made.T, strict=True)
                    if w.source in given
                }
        return values
