"""Would outcomes that were dealt at random be as consistent?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from bcl.errors import checking_types
from cbr.audits.clusters import clusters
from cbr.audits.sampling import SAMPLED, counted_part, drawn, narrowed
from cbr.casebase import Casebase
from cbr.fingerprints import in_order_of_appearance, shuffled_rows
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts import Twins
from cbr.reasoners.forcing import Forcing, Group
from solvers.dominance import order
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import equal_pairs
from solvers.runtime.limits import check_time

# Cases in a quick test: at least so many, and so many chance conflicts; both are guesses.
_FEW, _TELLING = 300, 100
_QUICK, _FULL = 49, 199  # shuffles; with the table itself, 50 and 200 orders; a guess
_LUCKY = 8  # of _FULL that may do as well, which keeps the level of the test under 5%
_GROUPS = 50  # under `within`, that are shuffled; a stated limit
_ALIKE = 20  # clusters of about one size, among which outcomes are exchanged

Counter = Callable[[Array], tuple[int, float]]  # from outcomes to conflicts found and expected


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


def _ordered_pairs(group: Group) -> int:
    """Count the ordered pairs of distinct cases of which the second is surely as strong."""
    lower, upper = group.merits(True), group.merits(False)
    first, kind = order.distinct(lower)  # equal cases are asked about once
    return int(order.count_above(upper, lower[first])[kind].sum() - (lower == upper).all(1).sum())


def _share_opposed(casebase: Casebase) -> float:
    """Return the share of ordered pairs in which the first outcome is the higher, beyond any
    tolerance. No shuffle changes it."""
    tally, size = np.bincount(casebase.outcomes, minlength=len(casebase.scale)), len(casebase)
    return int(tally @ (size - tally.cumsum()[casebase.tolerated()])) / max(1, size * (size - 1))


def _pairs(forcing: Forcing) -> tuple[int, float]:
    """Return the pairs that can be compared, and the conflicts that shuffles give on average."""
    comparable, expected = 0, 0.0
    for group in forcing.groups:
        lower, ordered = group.merits(True), _ordered_pairs(group)
        comparable += ordered - equal_pairs(lower[(lower == group.merits(False)).all(axis=1)])
        expected += ordered * _share_opposed(group.casebase)
    return comparable, expected


def _counter(casebase: Casebase) -> Counter:
    """Return the count of conflicts under the directions that the outcomes teach."""
    known: dict[object, int] = {}

    def expected(group: Group) -> float:
        directions = (
            (d.feature.side, d.feature.kind == "ordered" and d.feature.values)
            for d in group.learned
        )
        if (key := (group.rank, *directions)) not in known:
            known[key] = _ordered_pairs(group)
        return known[key] * _share_opposed(group.casebase)

    def count(outcomes: Array) -> tuple[int, float]:
        forcing = Forcing(replace(casebase, outcomes=outcomes), "result")
        mean = sum(map(expected, forcing.groups))
        return forcing.count_pairs() if mean else 0, mean

    return count


def _shuffles(outcomes: Array, strata: Array, units: Array, seed: int) -> Iterator[Array]:
    """Yield the `outcomes`, shuffled within each of the `strata`.

    Rows of one of the `units` move together: each unit takes the outcomes of another of about its
    size, in a random order, and repeats or drops some if the sizes differ.
    """
    rng, size = np.random.default_rng(seed), len(outcomes)
    units = in_order_of_appearance(units * _GROUPS + strata)
    sizes, stratum = np.bincount(units), np.zeros(units.max(initial=-1) + 1, int)
    stratum[units] = strata
    by_size = np.lexsort((sizes, stratum))
    block = np.empty_like(by_size)
    if len(sizes) == size:
        block = stratum
    else:
        block[by_size] = np.arange(len(sizes)) // _ALIKE + stratum[by_size]
    places, starts = np.argsort(block, kind="stable"), sizes.cumsum() - sizes
    members = np.argsort(units, kind="stable")
    turn, donor = np.empty(size, int), np.empty_like(places)
    turn[members] = np.arange(size) - starts[units[members]]
    while True:
        check_time()
        donor[places] = np.argsort(block + rng.random(len(sizes)))
        dealt = members if len(sizes) == size else np.argsort(units + rng.random(size))
        yield outcomes[dealt[starts[donor[units]] + turn % sizes[donor[units]]]]


def _beats(
    count: Counter, outcomes: Array, shuffles: Iterator[Array], allowed: int
) -> tuple[bool, float]:
    """Say whether no more than `allowed` of the `shuffles` do as well as the real `outcomes`, and
    give their average of conflicts. It stops early if none of the first ones does.

    Each is scored by how far its conflicts fall below its own expectation. The bare count would
    favour a shuffle whose directions leave nothing to compare.
    """

    def score(conflicts: int, expected: float) -> float:
        return float((expected - conflicts) / (expected + 1) ** 0.5)

    observed, found, lucky = score(*count(outcomes)), list[int](), 0
    for shuffle in shuffles:
        conflicts, expected = count(shuffle)
        found.append(conflicts)
        lucky += score(conflicts, expected) >= observed - 1e-9
        if lucky > allowed or (len(found) == _QUICK and not lucky):
            break
    return lucky <= allowed, float(np.mean(found))


def _arranged(casebase: Casebase) -> tuple[Array, Array, Array]:
    """Return the rows in a seeded order, with the cluster of each and its group under `within`.
    Of very many such groups only some are drawn, each whole."""
    found = clusters(casebase)
    rows = shuffled_rows(casebase, [found.codes]) if found else drawn(casebase)
    strata = np.zeros(len(rows), int)
    if casebase.within is not None:
        within = casebase.vocabulary.index(casebase.within)
        strata = in_order_of_appearance(casebase.ranks[rows, within])
    if strata.max(initial=0) >= _GROUPS:
        kept = np.argsort(strata, kind="stable")[: np.count_nonzero(strata < _GROUPS)]
        rows, strata = rows[kept], strata[kept]
    return rows, found.codes[rows] if found else np.arange(len(rows)), strata


@checking_types
def chance(precedent: Reasoner) -> Chance:
    """Compare the cases of a `precedent` with seeded shuffles of their outcomes. Directions that
    were learned are learned afresh in each, clusters move together, and reasons are left out.
    For AA-CBR, only cases with the same features are compared."""
    precedent = precedent.audited
    if isinstance(precedent.conflict_form(), Twins):
        return chance_of_twins(precedent)
    precedent.require("precedents", "a comparison with chance")
    casebase, size = precedent.casebase, len(precedent.casebase)
    part, scale = counted_part(casebase)
    counted = precedent.precedents if part is casebase else Forcing(part, like=precedent.precedents)
    comparable, expected = _pairs(counted)
    found = Chance(round(comparable * scale), expected * scale, None, estimated=len(part) < size)
    if casebase.solved:  # each shuffle would need a search of its own
        return found
    if not expected:  # no shuffle could have a conflict either
        return replace(found, better_than_chance=False)
    plain = replace(casebase, origin=replace(casebase.origin, reasons={}))
    few = max(_FEW, int(size * (_TELLING / max(found.expected_pairs, 1e-9)) ** 0.5))
    # Chance passes the quick test 2% of the time and the next 3%; or the only one under 5%.
    tests = (
        [(few, _QUICK, 0), (SAMPLED, _FULL, 5)]
        if 2 * few < min(size, SAMPLED)
        else [(SAMPLED, _FULL, _LUCKY)]
    )
    rows, units, strata = _arranged(casebase)
    for most, number, allowed in tests:
        tried = narrowed(plain, rows[:most]).unlearned()
        shuffles = _shuffles(tried.outcomes, strata[:most], units[:most], number)
        better, average = _beats(_counter(tried), tried.outcomes, islice(shuffles, number), allowed)
        if better:
            break
    whole = len(tried) == size
    return replace(
        found,
        better_than_chance=better,
        shuffled_pairs=average if whole and precedent.learned else None,
        sample=len(tried) if min(SAMPLED, len(rows)) < size else None,
    )


def chance_of_twins(reasoner: Reasoner) -> Chance:
    """Do the same for a `reasoner` whose cases conflict only if it cannot tell them apart."""
    casebase, size = reasoner.casebase, len(reasoner.casebase)
    alike = equal_pairs(reasoner.kinds)
    found = Chance(alike, 2 * alike * _share_opposed(casebase), None)
    if reasoner.settings().get("thresholds"):  # these may have been fitted to the outcomes
        return found
    rows, units, _ = _arranged(casebase)
    twinned = np.bincount(reasoner.kinds)[reasoner.kinds[rows]] > 1
    used = np.flatnonzero(twinned)[:SAMPLED] if size > SAMPLED else np.arange(size)
    kinds, outcomes = reasoner.kinds[rows[used]].astype(int), casebase.outcomes[rows[used]]
    compared = equal_pairs(kinds)

    def count(outcomes: Array) -> tuple[int, float]:
        opposed = 1 - equal_pairs(outcomes) / max(1, len(used) * (len(used) - 1) // 2)
        return compared - equal_pairs(kinds, outcomes), compared * opposed

    shuffles = _shuffles(outcomes, 0 * used, units[used], 0)
    better = bool(compared) and _beats(count, outcomes, islice(shuffles, _FULL), _LUCKY)[0]
    sample = len(used) if len(used) < twinned.sum() else None
    return replace(found, better_than_chance=better, sample=sample)
