import random
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from solvers.dominance import order
from solvers.dominance.bitsets import Unions, bitset, members
from solvers.dominance.standing_rules import first_stands
from solvers.minimal.by_rules import Sufficient
from solvers.minimal.listed import Listed
from solvers.minimal.rules import Rules
from solvers.minimal.tableau import Effort, Tableau
from solvers.runtime.limits import OutOfEffort
from tests.reference.casebases import seeds
from tests.solvers.test_boolean import minimal_sets


def random_rules(seed):
    """The rules, and whether rule 0 stands at each point that exists. Exceptions need not be more
    specific. By the seed, some rules have ceilings, and some boxes are forbidden."""
    rng = random.Random(seed)
    heights = [1] * 6 if seed % 2 else [rng.randint(0, 4) for _ in range(4)]
    rows, tops, capped = [[0] * len(heights)], [heights], seed % 3 == 1
    rows += [[rng.randint(0, h) * (rng.random() < 0.6) for h in heights] for _ in range(seed % 30)]
    for row in rows[1:]:
        tops.append(
            [
                rng.randint(a, h) if capped and rng.random() < 0.4 else h
                for a, h in zip(row, heights)
            ]
        )
    later = [[b for b in range(a + 1, len(rows)) if rng.random() < 0.2] for a in range(len(rows))]
    boxes = [
        [(at, *sorted(rng.randint(0, heights[at]) for _ in "ab")) for at in rng.sample(range(4), 3)]
        for _ in range(seed % 7 // 4 * rng.randint(1, 4))
    ]
    boxes = [box for box in boxes if any(low for _, low, _ in box)]  # so that some point exists

    def stands(point):
        known = {}
        for rule in reversed(range(len(rows))):
            applies = all(a <= x <= b for a, x, b in zip(rows[rule], point, tops[rule]))
            known[rule] = applies and not any(known[other] for other in later[rule])
        return known[0]

    points = product(*(range(height + 1) for height in heights))
    points = (p for p in points if not any(all(a <= p[i] <= b for i, a, b in box) for box in boxes))
    levels, ceilings = np.array(rows, np.int8), np.array(tops, np.int8) if capped else None
    rules = Rules(levels, heights, lambda rule: bitset(later[rule]), ceilings, boxes)
    rules.source = None if capped else SimpleNamespace(levels=levels, exceptions=later.__getitem__)
    return rules, {point: stands(point) for point in points}, rng


@pytest.mark.parametrize("tall", [1, 100, 256])
def test_standing_is_as_defined(tall, monkeypatch):
    monkeypatch.setattr(order, "BLOCK", 64)
    monkeypatch.setattr("solvers.minimal.rules._TALL", tall)
    monkeypatch.setattr("solvers.minimal.rules._NARROW", 0)
    monkeypatch.setattr("solvers.minimal.rules._SHORT", 3 if tall == 256 else 1)
    for seed in seeds(120):
        rules, truth, _ = random_rules(seed)
        if rules.source:
            found = first_stands(
                rules.source.levels, rules.source.exceptions, np.array(list(truth), np.int8)
            )[0]
            assert found.tolist() == list(truth.values())
        for levels, wanted in truth.items():
            point = rules.point(np.array(levels))
            assert rules.standing(1 | rules.forbidden, point) == wanted
            assert rules.levels(point) == list(levels)


@pytest.mark.parametrize("short", [1, 3])
def test_a_search_finds_a_point_or_a_core(short, monkeypatch):
    monkeypatch.setattr("solvers.minimal.rules._SHORT", short)
    refuted = 0
    for seed in seeds(300):
        rules, truth, rng = random_rules(seed)
        for stands in [False, True] * 3:
            one, other, near = (np.array(rng.choice(list(truth))) for _ in range(3))
            low, high = np.minimum(one, other), np.maximum(one, other)

            def within(point, columns, low=low, high=high):
                return all(low[at] <= point[at] <= high[at] for at in columns)

            box = rules.point(low), rules.point(high)
            search = Tableau(rules, *box, stands, rules.point(near), Effort(rules))
            if (found := next(search.points(), None)) is None:
                core, refuted = members(search.core()), refuted + 1
                assert not any(within(p, core) for p, value in truth.items() if value == stands)
            else:
                assert within(point := tuple(rules.levels(found)), range(rules.width))
                assert truth[point] == stands
    assert refuted


@pytest.mark.parametrize("steps", [0, 5, None])
def test_sufficient_sets_whenever_the_search_gives_up(steps, monkeypatch):
    def step(effort):
        effort.taken = getattr(effort, "taken", 0) + 1
        if steps is not None and effort.taken > steps:
            raise OutOfEffort

    monkeypatch.setattr(Effort, "step", step)
    for seed in seeds(200):
        monkeypatch.setattr("solvers.minimal.by_rules._WAITING", [0, 7000, 1 << 30][seed // 3 % 3])
        rules, truth, rng = random_rules(seed)
        own, size = rng.choice(list(truth)), rules.width
        others = (point for point, value in truth.items() if value != truth[own])
        changes = {bitset(at for at in range(size) if p[at] != own[at]) for p in others}
        dual = minimal_sets(size, changes.__contains__)
        primal = minimal_sets(size, lambda s, dual=dual: all(s & change for change in dual))
        listed, costs = Listed(size, primal), [rng.randint(1, 4) for _ in own]
        for wanted, flipped in ((primal, False), (dual, True)):
            sets = Sufficient(rules, rules.point(np.array(own)), lambda listed=listed: listed)
            sets = sets.dual if flipped else sets
            ranked = list(sets.cheapest_first(sets.everything, costs))
            totals = [sum(costs[e] for e in members(s)) for s in ranked]
            assert sorted(ranked) == sorted(sets.all(sets.everything)) == wanted
            assert totals == sorted(totals)
            assert sets.some(sets.everything) in (wanted or [None])


def test_effort_runs_out_unless_questions_are_answered():
    effort = Effort(random_rules(0)[0])
    for _ in range(10_000):
        effort.ask()
        effort.step()
    with pytest.raises(OutOfEffort):
        for _ in range(1_000_000):
            effort.step()


def test_unions_of_many_bitsets():
    rng = random.Random(0)
    unions, chosen = Unions([1 << at for at in range(700)]), rng.getrandbits(700)
    for _ in range(3000):
        chosen ^= 1 << rng.randrange(700)
        assert unions(chosen) == chosen


def test_a_search_on_long_columns_hands_over_sooner_once_a_solver_is_loaded():
    def steps(rules):
        effort, taken = Effort(rules), 0
        with pytest.raises(OutOfEffort):
            while True:
                effort.step()
                taken += 1
        return taken

    long, flat = (Rules(np.zeros((900, 6), int), [top] * 6, lambda _: 0) for top in (100, 1))
    assert steps(long) > 5 * steps(long)
    assert steps(flat) == steps(flat)
