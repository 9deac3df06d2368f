"""Comparing cases only within groups, up to the stated number of groups."""

import gc
import tracemalloc

import numpy as np
import polars as pl
import pytest

import cbr
from cbr.reasoners.forcing import MAX_GROUPS
from solvers.engines import sat


def courts(groups, wrong=False):
    """Three cases in each court, whose outcomes rise with x in even courts and fall in odd ones."""
    court, x = np.divmod(np.arange(3 * groups), 3)
    outcome = (x == 2) ^ (court % 2 == 1)
    if wrong:
        outcome[-3:] = [False, True, False]
    table = pl.DataFrame({"court": [f"c{n}" for n in court], "x": 9 * court + x, "y": outcome})
    return cbr.Casebase.from_table(
        table, outcome_column="y", within="court", dimensions={"x": {"integer": True}}
    )


@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_one_conflict_is_found_among_many_groups(engine):
    assert cbr.fit(courts(40)).check(engine).result is True
    assert cbr.fit(courts(40, wrong=True)).check(engine).conflict_pairs == 1


def test_the_stated_number_of_groups_takes_little_memory(monkeypatch):
    solvers, start = [], sat.Glucose.__init__
    monkeypatch.setattr(sat.Glucose, "__init__", lambda *own: solvers.append(start(*own)))
    casebase = courts(MAX_GROUPS)
    reasoner = cbr.fit(casebase)
    assert reasoner.check().result is True
    assert len(solvers) <= 2  # each reserves about 4 MB
    del reasoner
    gc.collect()
    tracemalloc.start()
    try:
        assert len(cbr.fit(casebase).groups) == MAX_GROUPS
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_a_new_decision_with_a_blank_group_is_refused():
    reasoner = cbr.fit(courts(2))
    with pytest.raises(cbr.InputError, match="in no group"):
        cbr.permits(reasoner, [{"values": {"x": 0}, "unknown": ["court"], "outcome": True}])
