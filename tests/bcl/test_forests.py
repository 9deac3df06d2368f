"""Each search on a forest agrees with brute force, and an AXp within a budget is sufficient."""

import json
import pickle
from itertools import product

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import bcl
from bcl.trained import ensemble
from bcl.trained.cases import as_ranks
from solvers.ensembles import search
from solvers.ensembles.voting import Voting
from solvers.runtime.limits import work_limit
from tests.reference import trained
from tests.reference.casebases import seeds

# Trees are fitted on whole numbers, so the halves lie in all the cells between their splits.
VALUES = [range(2)] * 3 + [np.arange(0, top + 0.5, 0.5) for top in (2, 3, 4)]
POINTS = np.array(list(product(*VALUES)), float)


def forest(seed, classes, pure):
    """An even number of trees, so that ties occur. Repeated rows make some leaves impure."""
    rng = np.random.default_rng(seed)
    whole = POINTS[(POINTS % 1 == 0).all(axis=1)]
    rows = whole[rng.choice(len(whole), 120, replace=not pure)]
    fitted = RandomForestClassifier(6, random_state=seed)
    fitted.fit(rows, trained.labelled(rng, rows, classes))
    return rng, fitted.predict(POINTS), bcl.classifier_from_estimator(fitted)


def sufficient(outcomes, row, names):
    fixed = [int(name[1:]) for name in names]
    return (outcomes[(POINTS[:, fixed] == POINTS[row, fixed]).all(axis=1)] == outcomes[row]).all()


@pytest.mark.parametrize("how", ["narrowed", "by SAT", "both"])
@pytest.mark.parametrize(
    ("seed", "classes", "pure"), list(product(seeds(1), (2, 3), (True, False)))
)
def test_axps_equal_brute_force(how, seed, classes, pure, monkeypatch):
    asked, original = [], Voting.search
    if how != "by SAT":
        monkeypatch.setattr(ensemble, "_DEEP", 0)
        monkeypatch.setattr(ensemble, "_MANY", 0)
    if how != "narrowed":
        monkeypatch.setattr(search, "_SAT_SHARE", 1e9)
        monkeypatch.setattr(search, "votes_per_tree", lambda _: classes - 1)
        monkeypatch.setattr(Voting, "search", lambda *a: asked.append(1) or original(*a))
    rng, outcomes, model = forest(seed, classes, pure)
    ranks = as_ranks(model.vocabulary, POINTS)[0]
    for row in rng.choice(len(POINTS), 6):
        decision = model.explain(POINTS[row])
        term = decision.axp()
        names = term.features
        assert type(term) is bcl.Term and sufficient(outcomes, row, names)
        assert not any(sufficient(outcomes, row, set(names) - {name}) for name in names)
        inside = [(low <= ranks[:, i]) & (ranks[:, i] <= high) for i, low, high in term.bounds]
        assert (outcomes[np.all(inside, axis=0)] == outcomes[row]).all()
        every = set(model.vocabulary.names)
        needed = {name for name in every if not sufficient(outcomes, row, every - {name})}
        assert set(decision.necessary()) == needed
    assert bool(asked) == (how != "narrowed")


def test_an_axp_past_its_budget_is_sufficient_and_marked():
    _, outcomes, model = forest(0, 2, False)
    kinds = set()
    for row, budget in product((3, 200, 411), (0, 4, 10, 30, None)):
        with work_limit(1e9 if budget is None else 2 * budget + 40):
            term = model.explain(POINTS[row]).axp(budget=budget)
        names, doubted = set(term.features), getattr(term, "unsettled", ())
        assert sufficient(outcomes, row, names)
        assert not any(sufficient(outcomes, row, names - {n}) for n in names - set(doubted))
        kinds.add((type(term), budget))
        if doubted:
            assert "perhaps not minimal" in repr(term) and "perhaps not minimal" in str(term)
            data = json.loads(json.dumps(term.to_json()))
            assert data["minimal"] is None and set(data["sufficient"]) == names
            assert pickle.loads(pickle.dumps(term)).unsettled == doubted
    assert {(bcl.Sufficient, 0), (bcl.Term, None)} <= kinds
    assert not {(bcl.Term, 0), (bcl.Sufficient, None)} & kinds


def test_a_budget_hides_no_other_limit():
    model = forest(0, 2, False)[2]
    with pytest.raises(bcl.Stopped), work_limit(12):
        model.explain(POINTS[3]).axp()
    with pytest.raises(bcl.InputError, match="number of steps"):
        model.explain(POINTS[3]).axp(budget=-1)
    assert type(model.explain(POINTS[3]).axp(budget=0, smallest=True)) is bcl.Term
