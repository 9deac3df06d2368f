"""From a pipeline that runs on a table's cells to a model of which things can be proved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from bcl.errors import InputError
from bcl.trained.cases import is_missing
from bcl.trained.model_parts import Parts, Step, Unmatched, as_percent
from bcl.trained.pieces import Lane, Source, folded, lanes_of
from bcl.trained.steps import REFUSALS, Flow, Wire, dense
from bcl.trained.thresholds import LARGEST
from bcl.trained.wrappers import layers
from cbr.predictors.black_box import Running
from cbr.predictors.matched import Matched
from cbr.predictors.spelling import Spelling
from cbr.predictors.table_cells import blank_flags
from solvers.dominance.bitsets import Array

_PROBES = 256  # rows on which the folded model is compared with the real one, at the least
_UNSEEN = "\x01"  # a category that no encoder knows


def _numbers(percent: bool, single: bool, blank: float, numbers: Array) -> Array:
    """Return the cells of a column of `numbers`, which may be in `percent` or of `single`
    precision, with this number for a `blank`."""
    found = np.where(np.isnan(numbers), blank, as_percent(numbers) if percent else numbers)
    return found.astype(np.float32) if single else found


def _words(spelling: Spelling, ranks: Array) -> Array:
    return np.array(spelling.write(ranks), object)


def _source(found: Matched, at: int, spelling: Spelling | None, percent: bool) -> Source:
    """Return the model's column numbered `at`, which is written with this `spelling`."""
    column, index = found.columns[at], found.inputs.indices[at]
    feature, name = found.casebase.vocabulary[index], column.feature
    if column.codes is None:
        ranks = found.casebase.ranks[~blank_flags(found.casebase, name), index]
        blank = float(np.array(spelling.blank[0], float)) if spelling else np.nan
        cells: Step = partial(_numbers, percent, feature.single, blank)
        return Source(name, cells, found.inputs.numbers(at, np.unique(ranks)), False)
    codes = np.unique(np.r_[column.codes, column.blank])
    cells = partial(_words, spelling) if spelling else np.asarray
    return Source(name, cells, codes[~np.isnan(codes)], True)


def _codes(lists: Sequence[Sequence[object]], cells: Array) -> Array:
    """Return the place of each of the `cells` in its column's list, or NaN if it has none."""
    places = [{value: at for at, value in enumerate(own)} for own in lists]
    return np.array(
        [[own.get(cell, np.nan) for own, cell in zip(places, row)] for row in cells], float
    )


@dataclass(frozen=True)
class Traced:
    """A pipeline's `flow` from its `sources`, and a row of the `data` that its estimator gets."""

    flow: Flow
    sources: Sequence[Source]
    data: object

    @property
    def ignored(self) -> frozenset[str]:
        """The features on which nothing that the estimator gets can depend."""
        used = self.flow.mixed | {wire.source for wire in self.flow.outputs}
        names = [source.name for source in self.sources]
        return frozenset(names) - {names[at] for at in used}


def trace(model: BaseEstimator, found: Matched, running: Running, percent: Sequence[int]) -> Traced:
    """Follow the columns of a `model` through its steps. It is `running` on the table's cells, and
    gets some columns in `percent`."""
    spellings: Sequence[Spelling | None] = (
        [*running.spellings.values()] if running.spellings else [None for _ in found.columns]
    )
    steps = layers(model).steps
    try:
        sources = [_source(found, at, own, at in percent) for at, own in enumerate(spellings)]
        row = np.array([[np.r_[source.values, 1][len(source.values) // 2] for source in sources]])
        row[:, percent] = as_percent(row[:, percent])
        flow = Flow(len(sources))
        wires = [Wire(at, at, source.coded) for at, source in enumerate(sources)]
        data, flow.outputs = flow.follow_all(steps, running.table(row), wires)
    except Exception as error:  # A step of the user's own may raise anything.
        raise Unmatched(found.title, f"its steps could not be followed ({error!r})") from error
    for source, own in zip(sources, spellings):
        if own and own.textual and not source.coded:
            flow.obstacles.append(f"it gets the numbers of {source.name} as text")
    return Traced(flow, sources, data)


def _as_the_library_reads(traced: Traced, parts: Parts) -> None:
    """Add to the flow what XGBoost and LightGBM do with their input before any tree sees it."""
    flow, data = traced.flow, traced.data
    if sparse.issparse(data) and parts.title == "XGBoost":
        flow.zero_is_blank = True
        flow.markers += [(wire, 0) for wire in flow.outputs]
    kinds = getattr(data, "dtypes", ()) if parts.categories else ()
    places = [at for at, kind in enumerate(kinds) if kind == "category"]
    if places or any(parts.categories):
        if len(places) != len(parts.categories) or not all(parts.categories):
            raise Unmatched(parts.title, "it does not show how it numbers its categories")
        wires = [flow.outputs[at] for at in places]
        flow.encoding(wires, parts.categories)
        made = flow.add(partial(_codes, parts.categories), dense(data)[:, places], wires, wires)
        for at, wire in zip(places, made):
            flow.outputs[at] = wire._replace(encoded=True)
    for column, codes in parts.subsets:
        flow.encoding([flow.outputs[column]], [codes])


def _is_among(lane: Lane, outputs: Array, others: Array) -> bool:
    """Say whether the estimator treats one row of `outputs` just as it does one of the `others`."""
    own, theirs = lane.sides(outputs), lane.sides(others)
    return bool((own == theirs).all(axis=1).any())


def _minds_blank(lane: Lane, parts: Parts) -> bool:
    """Say whether the pipeline was made to treat a blank otherwise than any of the table's values.
    An estimator that merely takes a blank, or takes it for an unknown category, was not."""
    if lane.blank is None or not lane.places:
        return False
    if _is_among(lane, lane.blank, lane.outputs(lane.source.values)):
        return False
    if np.isnan(lane.blank).any() and not lane.flow.zero_is_blank:
        return not parts.saw_blanks.isdisjoint(lane.places)
    unseen = _unseen(lane)
    return unseen is None or not _is_among(lane, lane.blank, unseen)


def _unseen_cell(lane: Lane) -> Array:
    """Return one cell with a category that neither an encoder nor the casebase knows."""
    cells = [*lane.flow.categories[lane.at], *lane.source.cells(lane.source.values)]
    words = any(isinstance(cell, str) for cell in cells)
    return np.array([_UNSEEN if words else np.nanmax(np.array(cells, float)) + 1], object)


def _unseen(lane: Lane) -> Array | None:
    """Return what the estimator gets for a category that no encoder knows, if that is taken."""
    encoded = lane.source.coded and lane.at in lane.flow.categories
    return lane.of_cells(_unseen_cell(lane)) if encoded else None


def _has_other_values(lane: Lane, found: Matched, blank_is_tried: bool) -> bool:
    """Say whether the pipeline treats some category that the casebase lacks in a way of its own."""
    if not lane.source.coded or not lane.places:
        return False
    feature = found.casebase.vocabulary[found.inputs.indices[lane.at]]
    tried = lane.table if blank_is_tried else lane.table[:-1]
    if lane.at not in lane.flow.categories:  # Its codes are used as numbers.
        columns = ((lane.column(tried, at), cuts) for at, cuts in lane.cuts.items())
        return any(
            (
                ((cuts < np.fmin.reduce(own)) | (np.fmax.reduce(own) <= cuts))
                & (abs(cuts) < LARGEST)
            ).any()
            for own, cuts in columns
        )
    known = set(lane.flow.categories[lane.at]).difference(lane.source.cells(lane.source.values))
    others = [lane.of_cells(np.array([cell], object)) for cell in known if not is_missing(cell)]
    others += [] if feature.kind == "factor" else [_unseen(lane)]
    return any(own is not None and not _is_among(lane, own, tried) for own in others)


def _probes(lanes: Sequence[Lane]) -> Array:
    """Return rows that have each category, each blank that is taken, and numbers on both sides of
    the pieces' ends."""
    rng, columns = np.random.default_rng(0), []
    size = max([_PROBES, *(len(lane.points) + 1 for lane in lanes if lane.source.coded)])
    for lane in lanes:
        own = lane.source.values
        if not lane.source.coded:
            ends = rng.permutation(lane.points[:-1])[: size // 4]
            own = np.r_[
                ends,
                np.nextafter(ends, np.inf),
                rng.permutation(own)[: size // 4],
                1 if not len(own) else own[0],
            ]
        own = own if lane.blank is None else np.r_[np.nan, own]
        columns.append(rng.permutation(np.resize(own, size)))
    return np.array(columns).T


def _require_same(found: Matched, parts: Parts, rows: Array) -> None:
    """Raise `Unmatched` unless the folded `parts` do on these `rows` what the real model does."""
    assert found.predict is not None
    same = (found.predict(rows) == parts.predict(rows)).all()
    if same and found.score and parts.scoring:
        error = max(1e-12, 100 * parts.rounding)
        same = np.allclose(found.score(rows), parts.scoring.higher(rows), 0, error)
    if not same:
        raise Unmatched(found.title, "its steps give other results one by one than together")


def _with_floors(found: Matched, floors: Mapping[str, float]) -> Matched:
    """Limit each feature of which the pipeline does not take every number to those that it does."""
    features, added = list(found.casebase.vocabulary), {}
    for index, own in enumerate(features):
        if (floor := floors.get(own.name, -LARGEST)) > -LARGEST:
            features[index] = own.with_floor(floor)
        if features[index] is not own:
            added[own.name] = features[index].minimum
    if not added:
        return found
    casebase = found.casebase.with_vocabulary(found.casebase.vocabulary.with_features(features))
    limits = [f"with {name} at least {floor:g}" for name, floor in added.items()]
    return replace(found, casebase=casebase, limits=[*found.limits, *limits])


def _unbent(lane: Lane) -> Array:
    """Return the splits on a number, for the check of its units. A library splits midway between
    two values as it gets them, which a step such as a logarithm bends. Such a split is put midway
    between the table's own two values."""
    cuts, values = lane.points[:-1].copy(), lane.source.values
    after = np.searchsorted(values, cuts, "right")
    inside = np.flatnonzero((after > 0) & (after < len(values)))
    low, high = values[after[inside] - 1], values[after[inside]]
    made = lane.of_cells(lane.source.cells(np.r_[low, cuts[inside], high])) if len(low) else None
    if made is not None:
        first, own, last = np.split(made, 3)
        midway = (np.abs(2 * own - first - last) < 1e-3 * np.abs(last - first)).any(axis=1)
        cuts[inside[midway]] = (low + high)[midway] / 2
    return np.sort(cuts)


def fold(found: Matched, traced: Traced, parts: Parts) -> tuple[Matched, Parts, dict[int, Array]]:
    """Return a model that could only be run as one that is read, with the `parts` of its estimator
    on the table's own columns. Also return those splits on numbers that show their units."""
    if sparse.issparse(traced.data) and parts.title not in ("XGBoost", "LightGBM"):
        parts = replace(parts, takes_missing=False)  # scikit-learn takes no sparse blank
    try:
        _as_the_library_reads(traced, parts)
        lanes = lanes_of(traced.flow, traced.sources, parts)
        whole = folded(
            parts, lanes, np.float32 if dense(traced.data).dtype == np.float32 else float
        )
        _require_same(found, whole, _probes(lanes))
    except Unmatched:
        raise
    except (InputError, *REFUSALS) as error:
        raise Unmatched(found.title, f"its steps do not take every value ({error})") from error
    traced.flow.rehearse(
        {at: _unseen_cell(lanes[at]) for at in traced.flow.categories if lanes[at].source.coded}
    )
    vocabulary, blanks, narrower, cuts = found.casebase.vocabulary, set(), set(), {}
    for lane in lanes:
        name = lane.source.name
        protected = vocabulary[vocabulary.index(name)].protected
        if _minds_blank(lane, parts) or (protected and lane.blank is not None and lane.places):
            blanks.add(name)
        tried = lane.blank is not None and (
            name in blanks or blank_flags(found.casebase, name).any()
        )
        if _has_other_values(lane, found, bool(tried)) or (
            name in found.unknown_values and lane.places
        ):
            narrower.add(name)
        # A filled blank, or a marker, may be set apart by a split far from all the values.
        if lane.cuts and not lane.source.coded and not _minds_blank(lane, parts):
            cuts[lane.at] = _unbent(lane)
    found = replace(
        _with_floors(found, {own.source.name: own.floor for own in lanes if not own.source.coded}),
        why_not="",
        replay=found.predict,
        replay_score=found.score,
        takes_missing=whole.takes_missing,
        refusing_blanks=whole.refusing_blanks,
        saw_blanks=frozenset(blanks),
        narrower=frozenset(narrower),
    )
    return found, whole, cuts
