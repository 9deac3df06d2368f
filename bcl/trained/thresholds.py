"""A model's trees and weights, as trees over the ranks of a vocabulary."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from bcl.space.vocabulary import Feature
from bcl.trained.columns import Inputs
from bcl.trained.model_parts import Parts
from solvers.dominance.bitsets import Array
from solvers.ensembles.trees import Trees

LARGEST = 2.0**53  # no case has a larger number
# A linear model knows each whole number of a declared range that is at most this long; a guess.
_LISTED = 1000


def grouped(keys: Array, rows: Array) -> dict[int, Array]:
    """Return the `rows` grouped by their entry in `keys`."""
    rows = rows[np.argsort(keys[rows], kind="stable")]
    found, starts = np.unique(keys[rows], return_index=True)
    return dict(zip(found.tolist(), np.split(rows, starts[1:])))


def joined(parts: Parts) -> tuple[Array, ...]:
    """Return the roots of all the trees, and then each field of `Tree` with the nodes of all trees
    in one array. In these a leaf is its own child."""
    sizes = np.array([len(tree.left) for tree in parts.trees])
    roots, (left, right, *others) = sizes.cumsum() - sizes, map(np.concatenate, zip(*parts.trees))
    own, shift = np.arange(len(left)), np.repeat(roots, sizes)
    return roots, *(np.where(left < 0, own, side + shift) for side in (left, right)), *others


def splits(parts: Parts) -> dict[int, Array]:
    """Return the distinct cuts of each column that the trees test, in rising order."""
    if not parts.trees:
        return {}
    _, left, _, column, cut, *_ = joined(parts)
    inner = np.flatnonzero(left != np.arange(len(left)))
    return {at: np.unique(cut[nodes]) for at, nodes in grouped(column, inner).items()}


def _known(inputs: Inputs, without: Mapping[str, Sequence[float]]) -> list[Array]:
    """Return each column's known numbers and its number for a blank, leaving out those in
    `without`."""
    features = map(inputs.vocabulary.__getitem__, inputs.indices)
    return [
        np.r_[
            np.setdiff1d(f.values, without.get(f.name, ())) if c.codes is None else c.codes,
            c.blank,
            1,
        ]
        for f, c in zip(features, inputs.columns)
    ]


def _reach(parts: Parts, inputs: Inputs, columns: Iterable[int]) -> Iterator[float]:
    """Yield, for each of these `columns` of a linear model, a number so large that it outweighs the
    known values of all the other columns, or that no larger one has more effect."""
    known = _known(inputs, inputs.far)
    spreads = (np.ptp(parts.term(at, own), axis=1).max() for at, own in enumerate(known))
    total = 4 * (sum(spreads) + np.ptp(parts.base)) + 1
    powers = np.r_[10.0 ** np.arange(16), LARGEST - 1]
    for at in columns:
        knots = parts.curves[at].knots if at in parts.curves else ()
        enough = powers > 2 * np.nanmax(np.abs(np.r_[known[at], knots]))
        for scores in (parts.term(at, powers), parts.term(at, -powers)):
            leads = scores[:, :, None] - scores[:, None]
            enough &= ((np.abs(leads) > total) | (leads == leads[-1])).all(axis=(1, 2))
        yield float(powers[enough].min(initial=powers[-1]))


def _with_ends(parts: Parts, inputs: Inputs, numeric: Mapping[int, str]) -> Inputs:
    """Return a linear model's `inputs` with each `numeric` column's ends as known values. An open
    end gets a number that stands for all beyond, and a short range gets all its whole numbers."""
    values, far, weighed = {}, dict(inputs.far), list(filter(parts.weighs, numeric))
    for at, reach in zip(weighed, _reach(parts, inputs, weighed)):
        own = inputs.vocabulary[inputs.indices[at]]
        low = -reach if own.minimum is None else own.minimum
        high = reach if own.maximum is None else own.maximum
        few = own.integer and high - low <= _LISTED
        values[own.name] = [low, high, *(range(int(low), int(high) + 1) if few else [0])]
        for knot in parts.curves[at].knots if at in parts.curves else ():
            below = np.floor(knot) if own.integer else knot
            values[own.name] += [below, below + 1 if own.integer else np.nextafter(knot, np.inf)]
        far[own.name] = [*far.get(own.name, ()), -reach, reach]
    return Inputs(inputs.vocabulary.with_values(values), inputs.columns, far)


def with_cuts(parts: Parts, inputs: Inputs) -> Inputs:
    """Return the `inputs` in a vocabulary that knows each number at which the model's trees split.
    For a linear model it knows instead, at each open end, a number that stands for all beyond."""
    vocabulary, values = inputs.vocabulary, dict[str, list[float]]()
    numeric = {at: c.feature for at, c in enumerate(inputs.columns) if c.codes is None}
    if parts.weights is not None:
        return _with_ends(parts, inputs, numeric)
    for at, cuts in splits(parts).items():
        if at in numeric:
            cuts, whole = cuts[np.abs(cuts) < LARGEST], vocabulary[inputs.indices[at]].integer
            values.setdefault(numeric[at], []).extend(np.floor(cuts) if whole else cuts)
    return Inputs(vocabulary.with_values(values), inputs.columns)


def _first_above(feature: Feature, cuts: Array) -> Array:
    """Return, for each of the `cuts`, the first rank of a `feature` whose numbers lie above it."""
    known = np.asarray(feature.values, float)
    below = np.searchsorted(known, cuts, "right")
    cells = np.where(cuts >= LARGEST, 2 * len(known) + 1, 2 * below)
    if len(known):  # a gap that holds no number at all is shown as one of its ends
        ends = known.take([below - 1, below], mode="clip")
        cells += (ends[0] < ends[1]) & (ends.mean(axis=0) <= ends[0])
    ranks: Array = feature.ranks_at(cells)
    return ranks


def _of_trees(parts: Parts, inputs: Inputs) -> Trees:
    """Return the model's trees with each split turned into tests of ranks against thresholds."""
    roots, left, right, column, cut, missing_left, scores = joined(parts)
    feature, threshold = np.zeros((2, len(left)), int)
    # Extra nodes, for the splits that take more than one threshold on ranks.
    added, count = list[Array](), len(left)

    def add(*fields: Array | int) -> Array:
        """Add nodes with these children, features and thresholds, and return their numbers."""
        nonlocal count
        added.append(np.array(np.broadcast_arrays(*fields)))
        first, count = count, count + added[-1].shape[1]
        return np.arange(first, count)

    for at, nodes in grouped(column, np.flatnonzero(left != np.arange(len(left)))).items():
        (_, codes, missing, blank), index = inputs.columns[at], inputs.indices[at]
        blank_left = missing_left[nodes] if np.isnan(blank) else blank <= cut[nodes]
        feature[nodes], usual = index, np.where(blank_left, left[nodes], right[nodes])
        if codes is None:
            threshold[nodes] = _first_above(inputs.vocabulary[index], cut[nodes])
        elif (np.diff(codes, prepend=-np.inf) >= 0).all():
            threshold[nodes] = np.searchsorted(codes, cut[nodes], "right")
        else:
            kinds = 2 * np.searchsorted(np.sort(codes), cut[nodes], "right") + missing_left[nodes]
            for places in grouped(kinds, np.arange(len(nodes))).values():
                alike, node = nodes[places], nodes[places[0]]
                to_left = (np.asarray(codes) <= cut[node]) | (np.isnan(codes) & missing_left[node])
                rest = (left if to_left[0] else right)[alike]
                for rank in (np.flatnonzero(np.diff(to_left)) + 1).tolist():
                    rest = add(rest, (left if to_left[rank] else right)[alike], index, rank)
                left[alike] = right[alike] = rest
        if missing:
            left[nodes] = add(left[nodes], right[nodes], index, threshold[nodes])
            right[nodes], threshold[nodes] = usual, 1
            feature[nodes] = inputs.vocabulary.index(missing)
    fields = np.hstack([np.array([left, right, feature, threshold]), *added])
    scores = np.r_[scores, np.zeros((count - len(scores), scores.shape[1]))]
    return Trees(roots, fields[0], fields[1], fields[2], fields[3], scores)


def _of_weights(parts: Parts, inputs: Inputs) -> Trees:
    """Return a balanced tree for each feature, with a leaf for each known value and, if the
    feature can be missing, one for a blank."""
    tables: dict[int, tuple[Array, Array]] = {}
    for at, index in enumerate(inputs.indices):
        if parts.weighs(at) or not tables:
            feature = inputs.vocabulary[index]
            ranks = np.flatnonzero(feature.cells % 2) if feature.kind == "numeric" else None
            ranks = np.arange(feature.size) if ranks is None or not len(ranks) else ranks
            scores = parts.term(at, inputs.numbers(at, ranks))
            tables[index] = ranks, scores + (tables[index][1] if index in tables else 0)
    roots, fields, start = [], [], 0
    for index, (ranks, scores) in tables.items():
        # In the order of an in-order walk, leaves are at even places and splits at odd ones.
        width = 1 << (len(ranks) - 1).bit_length()
        places = np.arange(2 * width - 1)
        step, known = (places + 1 & -(places + 1)) // 2, np.minimum(places // 2, len(ranks) - 1)
        threshold = np.where(
            known < len(ranks) - 1, ranks[known] + 1, inputs.vocabulary[index].size
        )
        own = start + places
        fields.append((own - step, own + step, np.full(len(own), index), threshold, scores[known]))
        root, start = start + width - 1, start + len(own)
        columns = {at: c for at, c in enumerate(inputs.columns) if inputs.indices[at] == index}
        if flag := next(iter(columns.values())).missing:
            blank = sum(
                parts.term(at, np.array([column.blank]))[0] for at, column in columns.items()
            )
            tested = np.full(2, inputs.vocabulary.index(flag))
            children = np.array([start, root]), np.array([start, start])
            fields.append((*children, tested, np.ones(2, int), np.array([blank, blank])))
            root, start = start + 1, start + 2
        roots.append(root)
    return Trees(np.array(roots), *map(np.concatenate, zip(*fields)))


def as_trees(parts: Parts, inputs: Inputs) -> Trees:
    """Return a model's trees, or its weights, as trees over ranks. The `inputs` must come from
    `with_cuts`."""
    return _of_trees(parts, inputs) if parts.weights is None else _of_weights(parts, inputs)


def slack(parts: Parts, inputs: Inputs) -> float:
    """Return the most by which the library's rounding can shift one class's lead over another.

    Each term of a sum adds one rounding of its greatest total. The 4 and the 8 allow for the
    library's last steps, such as an average or a sigmoid.
    """
    total = sum(np.abs(tree.scores[tree.left < 0]).max() for tree in parts.trees)
    if parts.weights is not None:
        total = sum(np.abs(parts.term(at, own)).max() for at, own in enumerate(_known(inputs, {})))
    terms = len(parts.trees) or len(inputs.columns)
    shift = 2 * parts.rounding * (terms + 4) * (total + np.abs(parts.base).max() + 8)
    scoring = parts.scoring
    return float(shift + (scoring.blur(scoring.cut) if scoring and scoring.blur else 0))


def filled_gaps(feature: Feature) -> Array:
    """Return the ranks of a `feature`'s gaps that lie between two known values and hold some
    number."""
    known = np.asarray(feature.values, float)
    cells = 2 + 2 * np.flatnonzero(np.nextafter(known[:-1], np.inf) < known[1:])
    return np.flatnonzero(np.isin(feature.cells, cells))
