"""Running a trained model on the real cases, with other values in their protected columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, product, zip_longest
from operator import or_

import numpy as np

from bcl.space.vocabulary import OPEN
from bcl.trained.classifier import TrainedModel
from cbr.predictors.blanks import word_for_blank
from cbr.predictors.held import Held
from cbr.verification.predictors.local_search import complete_rows, seen_ranks
from cbr.verification.score_results import Change, Changes
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress

_CELLS = 10**6  # rows × features in one batch
_NEAR_THE_CUT = 1e-5  # within which the real model is asked for its answer, and not just its score

Variant = dict[int, int]  # the rank that each of some features is given


@dataclass(frozen=True, eq=False)
class Tried:
    """The `changes` of answer. For each of the `rows` that were tried, the largest `shift` of its
    score, and the row of ranks that is `furthest` from it. `turning` is one pair of rows of ranks
    with different answers, if there is any."""

    changes: Changes
    rows: Array
    shift: Array
    furthest: Array
    turning: Array | None


def _values(held: Held, index: int) -> list[int]:
    """Return the ranks to try for a feature, with its ends first. Of numbers between which a
    model's trees never split, one is enough."""
    ranks, model = seen_ranks(held, index), held.matched.classifier
    if held.vocabulary[index].kind != "numeric":
        return list(ranks.tolist())
    if isinstance(model, TrainedModel) and model.parts.trees and not held.casebase.constraints:
        grid = model.ensemble.grid
        cells = grid.starts.searchsorted(grid.offset[index] + ranks, "right")
        ranks = ranks[np.unique(cells, return_index=True)[1]]
    inner = np.random.default_rng(0).permutation(ranks[1:-1]).tolist()
    return list(dict.fromkeys([*ranks[:1].tolist(), *ranks[-1:].tolist(), *inner]))


def _settings(held: Held, index: int) -> list[Variant]:
    """Return the changes to one feature. A blank is one of its values if some case has one."""
    found, flag = [{index: rank} for rank in _values(held, index)], held.flags.get(index)
    if flag is not None and held.casebase.ranks[:, flag].any():
        found.insert(2, {flag: 1})
    return found


def _variants(held: Held, indices: Sequence[int]) -> Iterator[Variant]:
    """Yield the changes to one of these features, and then those to all of them."""
    settings = [_settings(held, index) for index in indices]
    for each in zip_longest(*settings):
        yield from filter(None, each)
    if len(indices) > 1:
        yield from (reduce(or_, each) for each in product(*settings))


def _applied(held: Held, bases: Array, variant: Variant) -> Array:
    changed = bases.copy()
    changed[:, list(variant)] = list(variant.values())
    changed[:, [held.flags[index] for index in variant if index in held.flags]] = 0
    return changed


def _answers(held: Held, ranks: Array, before: Array) -> tuple[Array, Array]:
    """Return the answer and the score for each row of `ranks`. A score that is clearly on the side
    of the cut where the answer was `before` saves a second run."""
    if not held.has_scores:
        return held.run(ranks), np.full(len(ranks), np.nan)
    scores, answers, asked = held.run_scores(ranks), before.copy(), np.ones(len(ranks), bool)
    if held.cut is not None:
        asked = (scores - held.cut) * (2 * before - 1) < _NEAR_THE_CUT
    answers[asked] = held.run(ranks[asked])
    return answers, scores


def _change(held: Held, row: int, ranks: Array, answers: Array, scores: Array) -> Change:
    """Describe the change of the case in a `row` to these `ranks`."""
    differs, vocabulary = held.casebase.ranks[row] != ranks, held.vocabulary
    moved = [
        index
        for index in range(len(held.base.vocabulary))
        if differs[index] or (index in held.flags and differs[held.flags[index]])
    ]
    values = {vocabulary.names[i]: vocabulary[i].value(int(ranks[i])) for i in moved}
    for index in moved:
        if index in held.flags and ranks[held.flags[index]]:
            values[vocabulary.names[index]] = word_for_blank(vocabulary[index])
    old, new = (vocabulary.outcomes[x] for x in answers.tolist())
    first, second = scores.tolist() if held.has_scores else (None, None)
    return Change(held.casebase.ids([row])[0], values, old, new, first, second)


def try_real_cases(held: Held, varied: Sequence[int], budget: int) -> Tried:
    """Give each real case other values of the `varied` features, for about `budget` predictions or
    two for each case. Of the changes that turn an answer, the smallest is kept, and one that makes
    a blank only if there is no other."""
    indices = [i for i in varied if i in held.read and i not in held.flags.values()]
    rows, flags = complete_rows(held), list(held.flags.values())
    rows = rows[held.base.own_outcomes[rows] != OPEN]
    first, kind = order.distinct(held.casebase.ranks[rows])
    bases, before = held.casebase.ranks[rows[first]], held.base.own_outcomes[rows[first]]
    score = held.run_scores(bases) if held.has_scores else np.full(len(bases), np.nan)
    shift, furthest, turned = np.zeros(len(bases)), bases.copy(), bases.copy()
    after, new_score, distance = before.copy(), score.copy(), np.full(len(bases), np.inf)
    variants, most = _variants(held, indices), max(2, budget // max(1, len(bases)))
    chosen, step = list(islice(variants, most)), _CELLS // max(1, bases.size) + 1
    for start in range(0, len(chosen) if len(bases) else 0, step):
        progress("changing the cases", start / len(chosen))
        trials = np.stack([_applied(held, bases, own) for own in chosen[start : start + step]])
        admitted = held.admitted(trials.reshape(-1, bases.shape[1])).reshape(len(trials), -1)
        live = (trials != bases).any(axis=2) & admitted
        answers, scores = np.tile(before, (len(trials), 1)), np.tile(score, (len(trials), 1))
        answers[live], scores[live] = _answers(held, trials[live], answers[live])
        moved, each = np.nan_to_num(np.abs(scores - score)), np.arange(len(bases))
        best = moved.argmax(axis=0)
        better = moved[best, each] > shift
        shift[better], furthest[better] = moved[best, each][better], trials[best, each][better]
        lengths = np.abs(trials[..., varied] - bases[:, varied].astype(int))
        lengths = (lengths / held.vocabulary.sizes[varied] / len(varied) + (lengths > 0)).sum(2)
        lengths += 2 * len(varied) * (trials[..., flags] > bases[:, flags]).any(axis=2)
        lengths[(answers == before) | (answers == OPEN)] = np.inf
        best = lengths.argmin(axis=0)
        better = lengths[best, each] < distance
        for kept, own in zip(
            (distance, turned, after, new_score), (lengths, trials, answers, scores)
        ):
            kept[better] = own[best, each][better]
    hit, both, scored = np.isfinite(distance), np.c_[before, after], np.c_[score, new_score]
    found = [
        _change(held, row, turned[at], both[at], scored[at])
        for row, at in zip(rows[hit[kind]].tolist(), kind[hit[kind]].tolist())
    ]
    changes = Changes(found, len(rows), next(variants, None) is None)
    turning = np.array([bases[hit][0], turned[hit][0]]) if found else None
    return Tried(changes, rows, shift[kind], furthest[kind], turning)
