"""Would outcomes that were dealt at random be as consistent?"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bcl.errors import checking_types
from cbr.casebase import Casebase
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.forcing import Forcing
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

COUNTED = 50_000  # cases, beyond which pairs are counted in a sample of SAMPLED; stated limits
SAMPLED = 10_000
# Cases in a quick test: at least so many, and so many chance conflicts; both are guesses.
_FEW, _TELLING = 300, 100
_QUICK, _FULL = 49, 199  # shuffles; with the table itself, 50 and 200 orders; a guess
_LUCKY = 8  # of _FULL that may do as well, which keeps the level of the test under 5%


@dataclass(frozen=True)
class Chance:
    """A table's `comparable_pairs`, of which shuffled outcomes put `expected_pairs` in conflict on
    average, and whether it is `better_than_chance`. That is None where it cannot be tested.

    `shuffled_pairs` is the average when each shuffle learns its own directions, if that was tried
    on the whole table. A `sample` of so many cases may have decided, and the counts may be
    `estimated` from one.
    """

    comparable_pairs: int
    expected_pairs: float
    better_than_chance: bool | None
    shuffled_pairs: float | None = None
    sample: int | None = None
    estimated: bool = False


def sampled(casebase: Casebase, size: int) -> Casebase:
    """So many cases, by a seeded draw, knowing only their own numbers."""
    if len(casebase) <= size:
        return casebase
    part = casebase.take(np.sort(np.random.default_rng(0).choice(len(casebase), size, False)))
    features, ranks = list(part.vocabulary), part.ranks.copy(order="F")
    for index, feature in enumerate(features):
        if feature.kind == "numeric" and len(feature.values) > size:
            own = feature.numbers(ranks[:, index])
            ends = [end for end in (feature.minimum, feature.maximum) if end is not None]
            features[index] = fewer = replace(feature, values=np.union1d(own, ends))
            ranks[:, index] = fewer.ranks_at(2 * np.searchsorted(fewer.values, own) + 1)
    vocabulary = part.vocabulary.with_features(features)
    return replace(part, vocabulary=vocabulary, ranks=ranks.astype(vocabulary.dtype))


def counted_part(casebase: Casebase) -> tuple[Casebase, float]:
    """The cases whose pairs are counted, and how many of the casebase's pairs each stands for."""
    if (size := len(casebase)) <= COUNTED:
        return casebase, 1
    return sampled(casebase, SAMPLED), size * (size - 1) / (SAMPLED * (SAMPLED - 1))


def _pairs(forcing: Forcing) -> tuple[int, float]:
    comparable, expected = 0, 0.0
    for group in forcing.groups:
        casebase, lower, upper = group.casebase, group.merits(True), group.merits(False)
        complete = lower if casebase.blanks is None else lower[(lower == upper).all(axis=1)]
        alike = np.bincount(order.distinct(complete)[1])
        first, kind = order.distinct(lower)  # equal cases are asked about once
        ordered = int(order.count_above(upper, lower[first])[kind].sum()) - len(complete)
        comparable += ordered - int(alike @ (alike - 1)) // 2
        size, tally = len(casebase), np.bincount(casebase.outcomes)
        expected += ordered * (size**2 - int(tally @ tally)) / max(1, 2 * size * (size - 1))
    return comparable, expected


def _counter(casebase: Casebase) -> Callable[[Array], int]:
    """From outcomes to their conflicts, under the directions that they teach."""
    forcing = Forcing(casebase, "result")
    if len(casebase) <= 2 * _FEW and not any(group.learned for group in forcing.groups):
        weak, strong = order.set_bits(order.above(forcing.merits(False), forcing.merits(True)))
        return lambda y: int(np.count_nonzero(y.take(weak) > y.take(strong)))

    return lambda y: Forcing(replace(casebase, outcomes=y), "result").count_pairs()


def _shuffled(casebase: Casebase, shuffles: int, allowed: int) -> tuple[bool, float]:
    """Do no more than `allowed` shuffles have as few conflicts? And their average. It
    stops early if none of the first ones has."""
    conflicts, rng, found = _counter(casebase), np.random.default_rng(shuffles), list[int]()
    observed, within = conflicts(casebase.outcomes), casebase.within
    group = (
        casebase.ranks[:, casebase.vocabulary.index(within)] if within else casebase.outcomes * 0
    )
    places = np.argsort(group, kind="stable")
    while len(found) < shuffles and allowed >= 0:
        check_time()
        outcomes = np.empty_like(casebase.outcomes)
        outcomes[places] = casebase.outcomes[np.argsort(group + rng.random(len(group)))]
        found.append(conflicts(outcomes))
        allowed -= found[-1] <= observed
        if len(found) == _QUICK and min(found) > observed:
            break
    return allowed >= 0, float(np.mean(found))


@checking_types
def chance(precedent: Reasoner) -> Chance:
    """How the cases of a `precedent` compare with seeded shuffles of their outcomes. Directions
    that were learned are learned afresh in each, and reasons are left out."""
    precedent.require("precedents", "a comparison with chance")
    casebase, size = precedent.casebase, len(precedent.casebase)
    part, scale = counted_part(casebase)
    counted = precedent.precedents if part is casebase else Forcing(part, like=precedent.precedents)
    comparable, expected = _pairs(counted)
    found = Chance(round(comparable * scale), expected * scale, None, estimated=len(part) < size)
    if casebase.solved:  # each shuffle would need a search of its own
        return found
    plain = replace(casebase, origin=replace(casebase.origin, reasons={}))
    rows = max(_FEW, int(size * (_TELLING / max(found.expected_pairs, 1e-9)) ** 0.5))
    # Chance passes the quick test 2% of the time and the next 3%; or the only one under 5%.
    tests = (
        [(rows, _QUICK, 0), (SAMPLED, _FULL, 5)]
        if 2 * rows < min(size, SAMPLED)
        else [(SAMPLED, _FULL, _LUCKY)]
    )
    for rows, shuffles, allowed in tests:
        tried = sampled(plain, rows).unlearned()
        better, average = _shuffled(tried, shuffles, allowed)
        if better:
            break
    whole = len(tried) == size
    return replace(
        found,
        better_than_chance=better,
        shuffled_pairs=average if whole and precedent.learned else None,
        sample=len(tried) if size > SAMPLED else None,
    )


def chance_of_twins(reasoner: Reasoner) -> Chance:
    """The same for a `reasoner` whose cases conflict only if it cannot tell them apart."""
    kinds, outcomes = reasoner.kinds, reasoner.casebase.outcomes

    def pairs(keys: Array) -> int:
        sizes = np.unique(keys, return_counts=True)[1]
        return int(sizes @ (sizes - 1)) // 2

    alike, size = pairs(kinds), len(outcomes)
    found = Chance(alike, alike * (1 - pairs(outcomes) / max(1, size * (size - 1) // 2)), None)
    if reasoner.settings().get("thresholds"):  # these may have been fitted to the outcomes
        return found
    twinned, rng = np.flatnonzero(np.bincount(kinds)[kinds] > 1), np.random.default_rng(0)
    rows = rng.permutation(twinned)[:SAMPLED]
    keys, lucky = kinds[rows].astype(int) * len(reasoner.vocabulary.outcomes), 0
    agreeing = pairs(keys + outcomes[rows])
    for _ in range(_FULL):
        check_time()
        lucky += pairs(keys + rng.choice(outcomes, len(rows), replace=False)) >= agreeing
    sample = len(rows) if len(rows) < len(twinned) else None
    return replace(found, better_than_chance=lucky <= _LUCKY, sample=sample)
