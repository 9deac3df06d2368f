"""The scorecard: its fit, its citations, its explanations and its proofs."""

import json
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import cbr
from cbr.estimators import PrecedentClassifier, ScorecardClassifier
from cbr.reasoners.scorecard.likelihood import ProportionalOdds
from cbr.reasoners.scorecard.newton import Design, Objective, Penalty
from solvers.dominance.nearly import least_exceeding
from tests.reference import explanations
from tests.reference import scorecard as literal
from tests.reference.casebases import plain_values, random_casebase, seeds

REGIONS = np.array(["north", "east", "west"])


def frame(seed, size=80, grades=2, blanks=0.0):
    """Noisy decisions on two factors, two numbers and a category. With no grades, amounts."""
    rng = np.random.default_rng(seed)
    a, b, n, m, region = (rng.integers(0, top, size) for top in (2, 2, 4, 3, 3))
    merit = 1.5 * a - b + 0.8 * n - 0.5 * m + region - 1.95 + rng.logistic(size=size) / 2
    table = pd.DataFrame({"a": a > 0, "b": b > 0, "n": n * 1.5, "m": m * 10.0})
    table = table.assign(region=REGIONS[region]).astype(object)
    table = table.mask(rng.random(table.shape) < blanks, None)
    cuts = np.linspace(-3, 3, grades + 1)[1:-1]
    return table.assign(y=np.digitize(merit, cuts) if grades else (500 + 40 * merit).round())


def cases_of(table, **keys):
    return cbr.Casebase.from_table(table, outcome_column="y", **keys)


def card_of(table, **keys):
    return cbr.fit(cases_of(table, **keys), "scorecard")


def values(situation):
    return {name: None if v == "?" else v for name, v in plain_values(situation).items()}


def situations(vocabulary):
    return list(map(vocabulary.at, product(*map(range, vocabulary.sizes))))


@pytest.mark.parametrize("grades", [2, 4])
def test_newton_finds_the_bounded_optimum_of_the_literal_likelihood(grades):
    rng = np.random.default_rng(grades)
    codes, weights = rng.integers(0, 2, (4, 200)), rng.random(200)
    y = np.digitize([2, 1, -1, 0] @ codes + rng.logistic(size=200), np.arange(grades - 1))

    def loss(x):
        above = 1 / (1 + np.exp(np.r_[-np.inf, np.sort(x[4:]), np.inf] - (x[:4] @ codes)[:, None]))
        chances = above[range(200), y] - above[range(200), y + 1]
        return -weights @ np.log(chances) + x[:4] @ x[:4] / 2 + 0.5 * x[:4].sum()

    bounds = [(0, None)] * 4 + [(None, None)] * (grades - 1)
    wanted = minimize(loss, np.r_[np.zeros(4), np.arange(grades - 1)], bounds=bounds).x
    design, model = Design(list(codes), [np.array([[0.0, 1]])] * 4), ProportionalOdds(y, weights)
    objective = Objective(design, model, Penalty(np.ones(4), np.full(4, 0.5)))
    found = objective.minimise(np.zeros(4), model.start())
    assert np.r_[found.steps, found.offsets] == pytest.approx(wanted, abs=0.01)
    assert found.steps[2] == 0


@pytest.mark.parametrize("seed", seeds(4))
def test_the_row_that_exceeds_least_is_that_of_a_full_comparison(seed):
    rng = np.random.default_rng(seed)
    rows, queries = (rng.integers(0, 2 + 9 * seed, (size, 9 + seed)) for size in (2500, 100))
    rows = rows[np.argsort(-rows.sum(axis=1))]
    starts = np.searchsorted(-rows.sum(axis=1), -queries.sum(axis=1))
    counts = (rows > queries[:, None]).sum(axis=2) + 99 * (np.arange(2500) < starts[:, None])
    wanted = np.where(starts < 2500, counts.argmin(axis=1), -1)
    assert least_exceeding(rows, queries, starts).tolist() == wanted.tolist()


@pytest.mark.parametrize("seed", seeds(4))
def test_predictions_and_citations_follow_from_the_printed_card(seed):
    grades, blanks = 2 + seed % 2 * 2, 0.1 * (seed % 4 > 1)
    reasoner = card_of(frame(seed, 40, grades, blanks))
    card = reasoner.card
    past = {case.id: (values(case.situation), case.outcome) for case in reasoner.casebase}
    new = frame(seed + 99, 12, grades, blanks).drop(columns="y")
    predictions = reasoner.predict_all(new)
    for case, prediction in zip(predictions.cases, predictions):
        own, (cited, against) = values(case.situation), reasoner.cite(case)
        assert prediction.score == literal.score(card, own) == sum(reasoner.points(case).values())
        assert prediction.outcome == literal.outcome(card, own)
        assert prediction.probability == max(prediction.probabilities.values())
        assert reasoner.predict(case).for_case(case.id) == prediction
        upward, supporting, opposing = literal.citations(card, past, own)
        assert prediction.cites == (cited and cited.id)
        for found, ids, side in ((cited, supporting, upward), (against, opposing, not upward)):
            assert found.id in ids if ids else found is None
            if found:
                facts = [*found.worse, *found.better, *found.unknown]
                assert sum(fact.points for fact in facts) == prediction.score - found.score
                short = literal.shortfalls(card, own, past[found.id][0], side)
                assert {fact.feature for fact in found.worse + found.unknown} == short
                assert (found.upward, found.a_fortiori) == (side, not short)
                json.dumps([found.to_json(), prediction.to_json()])


@pytest.mark.parametrize("seed", seeds(4))
def test_the_card_is_monotone_and_its_cases_in_line_are_consistent(seed):
    reasoner = card_of(frame(seed, 150, 2 + seed % 2))
    ways = {index: 2 * feature.side - 1 for index, feature in enumerate(reasoner.vocabulary)}
    assert reasoner.classifier.against(ways) is None
    assert cbr.verify(reasoner, "a-fortiori").holds
    assert cbr.fit(reasoner.in_line, "result").check().consistent
    # The card is no evidence about the table as a whole.
    precedent = cbr.fit(reasoner.given, "result").check()
    assert reasoner.check().conflict_pairs == precedent.conflict_pairs > 0


@pytest.mark.parametrize("seed", seeds(3))
def test_explanations_are_those_of_brute_force(seed):
    reasoner = card_of(frame(seed, 100, 2 + seed % 3))
    every, classifier = situations(reasoner.vocabulary), reasoner.classifier
    rows = [(own, literal.outcome(reasoner.card, own)) for own in map(plain_values, every)]
    circuit = classifier.evaluate(classifier.t[:-1], np.array([own.ranks for own in every]))
    assert [str(x) for x in np.argmax(circuit, axis=0)] == [x for _, x in rows]
    rng = np.random.default_rng(seed)
    for at in rng.choice(len(every), 3):
        decision, costs = reasoner.explain(every[at]), dict(zip(rows[at][0], rng.integers(1, 5, 5)))
        for kind, listed in (("axp", explanations.axps), ("cxp", explanations.cxps)):
            wanted = listed(rows, *rows[at])
            assert {frozenset(t.features) for t in decision.explanations(kind)} == wanted
            allowed = [sum(map(costs.get, own)) for own in wanted if "m" not in own]
            cheapest = decision.explanation(kind, costs=costs, avoid=["m"])
            found = None if cheapest is None else sum(map(costs.get, cheapest.features))
            assert found == min(allowed, default=None)
        assert set(decision.relevant()) == set().union(*wanted)
        for label in {x for _, x in rows}:
            assert reasoner.predict(decision.why_not(label, anywhere=True)).outcome == label


def test_constraints_limit_the_explanations():
    cases = [({"a", "b"}, 1), ({"b"}, 0), (set(), 0), ({"a", "b"}, 1)] * 10
    casebase = cbr.Casebase.from_cases(cases, factors={"a": 1, "b": 1}, constraints=["a -> b"])
    assert cbr.fit(casebase, "scorecard").explain({"a", "b"}).why_not(0).facts == ["b"]
    assert {"b"} in [set(t.features) for t in cbr.fit(casebase, "scorecard").explain([]).axps()]


@pytest.mark.parametrize("grades", [2, 4, 0])
def test_neither_row_order_nor_spelling_matters(grades):
    table = frame(1, 200, grades, 0.05)
    renamed = table.sample(frac=1, random_state=0).replace({"north": "alpha", "west": "zeta"})
    first, second = card_of(table), card_of(renamed)
    scores = [p.score for p in first.predict_all(table)]
    assert scores == [p.score for p in second.predict_all(renamed.sort_index())]
    assert cbr.held_out(first) == cbr.held_out(second)


def test_exchanging_the_outcomes_mirrors_the_card():
    table = frame(2, 200)
    first, second = (
        card_of(own).predict_all(table) for own in (table, table.assign(y=1 - table.y))
    )
    assert len({a.score + b.score for a, b in zip(first, second)}) == 1
    assert [p.probability for p in first] == pytest.approx([p.probability for p in second])


@pytest.mark.parametrize("grades", [2, 0])
def test_weights_count_as_copies_do(grades):
    table, weights = frame(3, 60, grades), np.random.default_rng(0).integers(1, 5, 60)
    weighted = cbr.fit(cases_of(table), "scorecard", weights=weights)
    counted = card_of(table.assign(times=weights), count="times")
    assert weighted.card.lines() == counted.card.lines() != card_of(table).card.lines()
    assert weighted.without("1").weights.tolist() == weights[1:].tolist()
    with pytest.raises(cbr.InputError, match="a weight above 0"):
        cbr.fit(cases_of(table), "scorecard", weights=-weights)


def test_probabilities_and_ranges_hold_on_new_cases():
    new = frame(1, 3000)
    found = card_of(frame(0, 3000)).predict_all(new).to_frame()
    found["right"] = found.predicted == new.y
    bands = found.groupby(pd.qcut(found.probability, 4))[["right", "probability"]].mean()
    assert bands.right.tolist() == pytest.approx(bands.probability.tolist(), abs=0.06)
    new, reasoner = frame(1, 3000, 0), card_of(frame(0, 600, 0))
    found = reasoner.predict_all(new).to_frame()
    assert new.y.between(found.low, found.high).mean() == pytest.approx(0.8, abs=0.04)
    assert abs(found.score - new.y).mean() < 30
    floor, ceiling = reasoner.cite(new.iloc[0])
    assert floor.score <= found.score[0] <= ceiling.score
    for own in (floor, ceiling):
        assert sum(fact.points for fact in own.worse + own.better) == found.score[0] - own.score


def test_protected_columns_and_deciders_get_no_points():
    table = frame(0, 200)
    table = table.assign(group=table.y, judge=table.y, sex=np.where(table.y, "male", "female"))
    for keys in ({"protected": ["group", "sex"], "by": ["judge"]}, {"ignore": ["group", "judge"]}):
        assert card_of(table, **keys).card.lines() == card_of(frame(0, 200)).card.lines()


def test_a_blank_gets_points_between_its_values_and_says_if_it_matters():
    reasoner, table = card_of(frame(0, 300)), frame(1, 40).drop(columns="y")
    found = reasoner.predict_all(table.assign(n=[None] * 39 + [0]))[:-1]
    ends = zip(*(reasoner.predict_all(table.assign(n=n)) for n in (-9, 9)))
    for own, (low, high) in zip(found, ends):
        assert low.score < own.score < high.score
        assert own.depends_on_blanks == (low.outcome != high.outcome)
    assert len({own.depends_on_blanks for own in found}) == 2


@pytest.mark.parametrize("seed", seeds(12))
def test_tiny_casebases_with_few_or_no_cases_get_an_answer(seed):
    plain = random_casebase(seed, categories=True)
    reasoner = cbr.fit(plain.casebase(), "scorecard")
    decided = {str(x) for _, x, _ in plain.cases}
    for prediction in pickle.loads(pickle.dumps(reasoner)).predict_all(plain.situations()):
        assert 0.5 <= prediction.probability < 1
        assert prediction.outcome in (decided or {"0"})
    assert len(cbr.review(reasoner)) == len(plain.cases)


def test_separable_cases_are_all_in_line_and_constant_columns_get_no_points():
    table = pd.DataFrame({"x": np.arange(5000) / 7, "same": 1.5}).assign(y=lambda t: t.x >= 123.4)
    reasoner = card_of(table)
    assert len(reasoner.in_line) == 5000
    assert {line.feature for line in reasoner.card.lines()} == {"x"}


def test_a_category_of_noise_gets_no_confidence():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"town": [f"t{n}" for n in rng.integers(0, 60, 400)]})
    reasoner = card_of(table.assign(y=rng.integers(0, 2, 400)), categories=["town"])
    assert max(p.probability for p in reasoner.predict_all(reasoner.given)) < 0.62


def test_a_property_that_adds_a_case_is_tested_by_fitting_again():
    casebase = cbr.Casebase.from_cases([({"a"}, 1), (set(), 0)], factors={"a": 1, "b": 1})
    reasoner = cbr.fit(casebase, "scorecard")
    found = cbr.verify(reasoner, "monotonicity")
    assert (found.holds, found.method) == (False, "running it")
    with pytest.raises(cbr.InputError, match="fitted anew"):
        cbr.verify_all(2, "scorecard")
    with pytest.raises(cbr.InputError, match="scorecard"):
        cbr.certify(cbr.Question("verify", model="scorecard", property="a-fortiori"), casebase)


def test_it_is_compared_evaluated_and_audited_like_the_rest():
    casebase = cases_of(frame(0, 120))
    reasoner, precedent = cbr.fit(casebase, "scorecard"), cbr.fit(casebase, "result")
    for difference in list(cbr.compare(reasoner, precedent).differences(3)) or [None]:
        assert reasoner.predict(difference.where).outcome == difference.first
        assert precedent.predict(difference.where).outcome == difference.second
    ours, usual = cbr.evaluate(casebase, ["scorecard", "majority"])
    assert ours.decided == 1 and ours.accuracy > usual.accuracy + 0.1
    assert len(cbr.repair(reasoner).casebase) == len(cbr.repair(precedent).casebase) < 120
    assert cbr.verify(reasoner, "own-cases").holds is False


def test_each_group_has_a_card_of_its_own():
    table = pd.concat([frame(0, 100).assign(court="x"), frame(1, 100).assign(court="z", y=1)])
    reasoner = card_of(table.reset_index(drop=True), within="court")
    found = reasoner.predict_all(table.assign(n=[None, *table.n[1:]]))
    assert {p.outcome for p in found[:100]} == {"0", "1"} and {p.outcome for p in found[100:]} == {
        "1"
    }
    assert all(int(p.cites) > 100 for p in found[100:] if p.cites)

    def second_court_grants(r, case):
        return ~(r(case) == "0")

    failure = cbr.verify(reasoner, second_court_grants, limit=20).counterexamples
    assert failure and all(own.situations["case"].values["court"] == "x" for own in failure)
    assert cbr.held_out(reasoner).better and cbr.review(reasoner, 1)[0].compare_with


def test_a_sample_of_many_groups_stands_for_all_of_them(monkeypatch):
    """Half of the cases are in one court, which always grants, and half in 30 that never do."""
    table = frame(0, 600).assign(court=["big"] * 300 + [f"c{at // 10}" for at in range(300)])
    table = table.assign(y=1 * (table.court == "big"))
    monkeypatch.setattr("cbr.audits.held_out._GROUPS", 6)
    found = cbr.held_out(card_of(table, within="court"))
    assert (found.cases, found.accuracy) == (330, 1)  # the big court, and three others
    assert found.majority == pytest.approx(0.5)


def test_every_case_is_responsible_for_a_failure_within_groups():
    reasoner = card_of(frame(0, 60).assign(court=["x", "z"] * 30), within="court")
    assert len(cbr.verify(reasoner, "own-cases").counterexample.responsible) == 60


def test_the_estimators_take_blanks_and_do_not_fall_back_on_the_majority():
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True)
    for fitted in (
        kind().fit(X[::2], y[::2]) for kind in (PrecedentClassifier, ScorecardClassifier)
    ):
        assert fitted.score(X[1::2], y[1::2]) > 0.92
        assert np.abs(fitted.predict_proba(X[1::2])[:, 1] - y[1::2]).mean() < 0.12
    table = frame(0, 300, blanks=0.1)
    X = table.drop(columns="y").astype({"a": float, "b": float, "n": float, "m": float})
    assert ScorecardClassifier().fit(X, table.y).score(X, table.y) > 0.75


def test_one_vast_amount_does_not_decide_the_points():
    table = frame(0, 300, 0)
    odd = table.assign(y=table.y.mask(table.index == 0, 20_000))
    plain, found = (card_of(own).predict_all(table).to_frame().score for own in (table, odd))
    assert abs(plain - found).mean() < 20


def test_blanks_that_tell_get_points_of_their_own():
    rng = np.random.default_rng(0)
    x, gone = rng.normal(size=400).round(1), rng.random(400) < 0.3
    for shift in (0, -3, 3):
        y = 2 * x + shift * gone + rng.logistic(size=400) > 0
        card = card_of(pd.DataFrame({"x": np.where(gone, np.nan, x), "y": y})).card
        (steps,) = card.steps
        assert 0 <= steps.blank <= steps.points.max()
        chance = card.noise.probabilities(np.array([steps.blank]))[0, 1]
        assert chance == pytest.approx(y[gone].mean(), abs=0.08)


@pytest.mark.parametrize("size", [1, 1e-16])
def test_skewed_amounts_are_never_negative_and_lie_in_their_ranges(size):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 1500)).round(1)
    amounts = size * np.exp(8 + 1.5 * a + b + rng.normal(size=1500)).round()
    table = pd.DataFrame({"a": a, "b": b, "y": amounts})
    found = card_of(table[:500]).predict_all(table[500:].drop(columns="y"))
    low, typical, high = np.array([(own.low, own.amount, own.high) for own in found]).T
    assert min(own.score for own in found) < 0 and (low >= 0).all()
    assert ((low <= typical) & (typical <= high) & (low < high)).all()
    assert np.mean((low <= amounts[500:]) & (amounts[500:] <= high)) == pytest.approx(0.8, abs=0.06)
    assert np.mean(amounts[500:] < typical) == pytest.approx(0.5, abs=0.06)
