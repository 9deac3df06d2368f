"""A permutation test of whether outcomes that were dealt at random would be as consistent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from bcl.errors import InputError, checking_types
from cbr.audits.clusters import clusters
from cbr.audits.sampling import SAMPLED, counted_part, drawn
from cbr.casebase import Casebase
from cbr.fingerprints import in_order_of_appearance, shuffled_rows
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts.base import Recount
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import check_time

# Cases in a quick test: at least so many, and so many chance conflicts; both are guesses.
_FEW, _TELLING = 300, 100
_QUICK, _FULL = 49, 199  # shuffles; with the table itself, 50 and 200 orders; a guess
_LUCKY = 8  # of _FULL that may do as well, which keeps the level of the test under 5%
_GROUPS = 50  # under `within`, that are shuffled; a stated limit
_ALIKE = 20  # clusters of about one size, among which outcomes are exchanged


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
    count: Recount, outcomes: Array, shuffles: Iterator[Array], allowed: int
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
    """Compare the conflicts of a `precedent`, or of any other reasoner, with those of seeded
    shuffles of its outcomes.

    Directions that were learned are learned afresh in each shuffle, clusters move together, and
    reasons are left out. The findings of a hierarchy stay with their cases.
    """
    conflicts = precedent.conflicts
    conflicts.require_pairs("a comparison with chance")
    if conflicts.casebase.in_force:
        raise InputError("a court's law leaves out the decisions that lost a conflict.")
    casebase, size = conflicts.casebase, len(conflicts.casebase)
    candidates = conflicts.comparable_rows()
    # Where rows can be ruled out, pairs are rare and quick to count, and a sample would miss them.
    part, scale = counted_part(casebase) if candidates is None else (casebase, 1)
    comparable, expected = (conflicts if part is casebase else conflicts.on(part)).comparable()
    found = Chance(round(comparable * scale), expected * scale, None, estimated=len(part) < size)
    if conflicts.fitted_to_outcomes:
        return found
    if not expected:  # no shuffle could have a conflict either
        return replace(found, better_than_chance=False)
    rows, units, strata = _arranged(casebase)
    if size > SAMPLED and candidates is not None:
        rows, units, strata = (own[candidates[rows]] for own in (rows, units, strata))
        size = int(candidates.sum())
    few = max(_FEW, int(size * (_TELLING / max(found.expected_pairs, 1e-9)) ** 0.5))
    # Chance passes the quick test 2% of the time and the next 3%; or the only one under 5%.
    tests = (
        [(few, _QUICK, 0), (SAMPLED, _FULL, 5)]
        if 2 * few < min(size, SAMPLED)
        else [(SAMPLED, _FULL, _LUCKY)]
    )
    for most, number, allowed in tests:
        tried = casebase.take(rows[:most])
        shuffles = islice(_shuffles(tried.outcomes, strata[:most], units[:most], number), number)
        better, average = _beats(conflicts.on(tried).recount(), tried.outcomes, shuffles, allowed)
        if better:
            break
    relearned = candidates is None and precedent.learned  # twins do not depend on directions
    return replace(
        found,
        better_than_chance=better,
        shuffled_pairs=average if len(tried) == size and relearned else None,
        sample=len(tried) if min(SAMPLED, len(rows)) < size else None,
    )
