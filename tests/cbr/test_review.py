"""A scorecard on held-out cases: its accuracy, its suggestions, and the review."""

import numpy as np
import pandas as pd
import pytest

import cbr
from cbr.audits.suggestions import suggestions
from tests.cbr.test_scorecard import card_of, cases_of, frame
from tests.reference.casebases import seeds


def coin_flips(seed, size=100):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.random((size, 4)), columns=list("abcd")).assign(
        y=rng.integers(0, 2, size)
    )


def test_coin_flips_are_seldom_called_better_than_the_majority():
    flags = [cbr.held_out(cases_of(coin_flips(seed, 30))).better for seed in seeds(20)]
    assert np.mean(flags) <= 0.05


@pytest.mark.parametrize("grades", [2, 4, 0])
def test_a_real_rule_is_better(grades):
    found = cbr.held_out(cases_of(frame(0, 200, grades)))
    assert found.better and found.cases == 200
    assert found.accuracy > found.majority if grades else found.error < found.usual_error


def test_no_case_is_judged_by_a_card_that_saw_it_or_its_cluster():
    table = coin_flips(0, 12).assign(person=range(12))
    reasoner = card_of(pd.concat([table] * 3, ignore_index=True), cluster="person")
    for own in cbr.review(reasoner, 18)[::3]:
        copies = reasoner.casebase.ids(range(reasoner.casebase.row(own.id) % 12, 36, 12))
        without = reasoner.without(*copies).predict(reasoner.casebase[own.id])
        assert 1 - own.surprise == pytest.approx(without.probabilities[own.outcome])


def test_only_unsettled_cases_get_a_suggestion():
    casebase, new = cases_of(frame(0, 100)), frame(1, 60)
    precedent, card = cbr.fit(casebase, "result"), cbr.fit(casebase, "scorecard")
    predictions, contested = precedent.predict_all(new), np.arange(60) < 10
    found = suggestions(precedent, predictions, contested)
    assert found.why_none is None and found.held_out.better and None in found.suggested
    for own, suggested, full, flag in zip(predictions, found[0], card.predict_all(new), contested):
        assert suggested == (full if flag or own.status != "decided" else None)


def test_nothing_is_suggested_by_a_card_that_is_no_better_than_the_majority():
    precedent = cbr.fit(cases_of(coin_flips(0)), "result")
    found = suggestions(precedent, precedent.predict_all(coin_flips(1)))
    assert not any(found.suggested) and "not clearly better than always saying" in found.why_none


@pytest.mark.parametrize("grades", [2, 4, 0])
def test_a_planted_decision_comes_first_beside_a_weaker_case_that_did_better(grades):
    table = frame(0, 200, grades)
    table.loc[7] = [True, False, 4.5, 0.0, "west", table.y.min()]
    casebase = cases_of(table)
    found = cbr.review(casebase, None)
    assert [own.surprise for own in found] == sorted((own.surprise for own in found), reverse=True)
    assert found[0].id == "8" and found[0].surprise > 0.95 and found[0].balance.a_fortiori
    assert casebase.row(found[0].compare_with) in cbr.fit(casebase, "result").opponents(7)
    for own in found:
        if own.balance:
            assert (float(own.balance.outcome) > float(own.outcome)) == own.balance.upward
            assert own.balance.outcome != own.outcome
    sheet = table.join(cbr.review(cbr.fit(casebase, "result"), 5).to_frame(), how="inner")
    assert len(sheet) == 5 and sheet.compare_with[7] == found[0].compare_with
