"""Z3 decides formulas that contain observations without the order index."""

import bcl
from solvers.dominance import order


def test_observations_need_no_index(monkeypatch):
    for name in ("scan", "count_above", "count_pairs", "first_above", "minimal"):
        monkeypatch.setattr(order, name, None)
    options = {"vocabulary": bcl.Vocabulary.of_sides("pq"), "models": "CMprec", "engine": "smt"}
    observed = "<>(p & ~q & t(1))"
    assert bcl.entails([observed], "p -> t(1)", **options).result is True
    assert bcl.entails([observed], "q -> t(1)", **options).result is False
    assert bcl.satisfiable(observed + " & <>(p & q & t(0)) & p", **options).result is False
