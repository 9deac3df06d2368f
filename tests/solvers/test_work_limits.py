"""Limits that count work."""

from itertools import combinations
from time import sleep

import pytest

from solvers.boolean.circuit import Circuit
from solvers.dominance.bitsets import bitset
from solvers.engines.sat import Session
from solvers.minimal.cheapest import by_programming
from solvers.runtime.limits import (
    Stopped,
    check_time,
    processor_limit,
    processor_seconds_left,
    progress,
    share_of_limits,
    steps_left,
    work_limit,
)
from solvers.runtime.threads import in_threads


def test_a_share_is_spent_from_the_whole():
    with work_limit(100):
        with pytest.raises(Stopped, match="work"), share_of_limits(0.25):
            check_time(25)
            assert steps_left() == 0
            check_time()
        assert steps_left() == 74
        with work_limit(1000):
            assert steps_left() == 74
    assert steps_left() == float("inf")


def test_a_limit_on_the_processor_needs_both_clocks_and_is_shared(monkeypatch):
    now = {"monotonic": 0, "process_time": 0}
    for clock in now:
        monkeypatch.setattr(f"solvers.runtime.limits.{clock}", lambda clock=clock: now[clock])
    with processor_limit(8, "too long"):
        for clock in now:  # the machine is busy; several threads are at work
            now[clock] = 100
            check_time()
            now[clock] = 0
        with share_of_limits(0.25):
            now |= dict.fromkeys(now, 2)
            with pytest.raises(Stopped, match="too long"):
                check_time()
        assert processor_seconds_left() == 6


def test_a_threads_work_counts_and_waiting_for_it_does_not():
    def work(steps):
        progress("working", 0, steps)
        sleep(0.12)  # the caller looks up every 0.05 s

    with work_limit(10):
        list(in_threads(work, [3]))
        assert steps_left() == 7


def test_the_solver_stops_on_pigeonholes():
    session = Session(circuit := Circuit())
    pigeons = [[circuit.input() for _ in range(12)] for _ in range(13)]
    for holes in pigeons:
        session.add(*holes)
    for first, second in combinations(pigeons, 2):
        for one, other in zip(first, second):
            session.add(-one, -other)
    with pytest.raises(Stopped, match="work"), work_limit(1000):
        session.solve()


def test_an_integer_program_counts_its_nodes():
    ring = [bitset([at, (at + 1) % 7]) for at in range(7)]
    with work_limit(10**6):
        assert by_programming(ring, [1] * 7).bit_count() == 4
    # The lines of the affine space over three elements, which no linear bound settles.
    points = [(a, b, c) for a in range(3) for b in range(3) for c in range(3)]
    lines = [
        bitset(three)
        for three in combinations(range(27), 3)
        if not any(sum(axis) % 3 for axis in zip(*(points[at] for at in three)))
    ]
    with pytest.raises(Stopped, match="work"), work_limit(150):
        by_programming(lines, [1] * 27)
