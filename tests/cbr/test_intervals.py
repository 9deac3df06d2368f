"""The arithmetic of intervals and p-values, beside the textbook's."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cbr
from cbr.audits.held_out import _p_value
from cbr.audits.regression.controls import Additive, Control
from cbr.audits.regression.effects import Adjusted
from cbr.audits.regression.intervals import Estimate, p_of_differing
from cbr.audits.regression.selection import selected


def error(found):
    return (found.high - found.low) / 2 / 1.96


def plain_p(value, found):
    return 2 * stats.norm.sf(abs(value) / error(found))


def test_the_wider_interval_decides_and_its_ends_have_five_per_cent():
    for model, robust, margin in ((1, 0.5, 1.960), (1, 1, 2.228)):
        estimate = Estimate(3, model, robust, 10)
        assert estimate.margin() == pytest.approx(margin, abs=0.001)
        assert estimate.p(3 + estimate.margin()) == pytest.approx(0.05)


def test_two_gaps_differ_as_in_a_z_test():
    estimates = [Estimate(0, 3, 0, 99), Estimate(10, 4, 0, 99)]
    assert p_of_differing(estimates) == pytest.approx(2 * stats.norm.sf(2))


def test_every_p_allows_for_the_other_tests():
    rng, size = np.random.default_rng(0), 2000
    race, sex, judge, year = rng.integers(0, [[3], [2], [2], [5]], (4, size))
    shift = 0.09 * (race == 1) + 0.05 * sex + 0.015 * year + 0.12 * sex * (judge - 0.5)
    frame = pd.DataFrame({"x": rng.random(size), "race": race, "sex": sex, "judge": judge})
    frame = frame.assign(year=year, outcome=rng.random(size) < 0.4 + shift)
    reasoner = cbr.fit(cbr.Casebase.from_table(frame, by="judge", ignore="year"))
    groups = cbr.groups(reasoner)
    for group in groups:  # three columns, of which race has three groups
        tests = 9 if group.column == "race" else 3
        assert group.p == pytest.approx(min(1, tests * plain_p(group.gap, group)), rel=0.1)
    contrasts = [group.against for group in groups if group.against]
    assert any(own.low > 0 and not own.shown for own in contrasts)
    assert all(own.shown == (9 * plain_p(own.gap, own) < 0.05) for own in contrasts)
    trend = cbr.trends(reasoner, "year")[0]  # beside three for race, and one for sex
    assert trend.p == pytest.approx(5 * plain_p(trend.slope, trend), rel=0.1) and trend.p < 1
    one, other = (own for own in cbr.gaps_by(reasoner) if (own.column, own.value) == ("sex", "1"))
    z = abs(one.gap - other.gap) / np.hypot(error(one), error(other))
    assert one.p == pytest.approx(4 * 2 * stats.norm.sf(z), rel=0.1)


def test_a_screened_group_gets_the_interval_of_its_own_model():
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 2, 2000)
    groups = (rng.random(2000) < 0.1 + 0.8 * kind) * 1
    adjusted = Adjusted(kind + rng.normal(size=2000), [Control(kind, True)], None)
    quick, own = adjusted.screened(groups, 2)[1], adjusted.effect(groups * 1.0).overall()
    assert quick.value == pytest.approx(own.value)
    assert quick.margin() == pytest.approx(own.margin(), rel=0.1)


def test_the_terms_chosen_for_the_group_are_removed_from_the_outcome_too():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 600))
    member, controls = (x[0] * x[1] + rng.normal(size=600) > 0) * 1.0, list(map(Control, x))
    effect = Adjusted(x[1] * x[2] + rng.normal(size=600), controls, None).effect(member)
    terms = selected(Additive(controls, 600), member, None).terms
    assert terms.size and abs(terms.T @ np.c_[effect.cause, effect.noise.residuals]).max() < 1e-6


def test_copies_of_a_case_make_a_card_no_surer():
    gains, codes = np.r_[np.ones(14), -np.ones(6)], np.arange(20)
    mcnemar = stats.norm.sf(7 / 20**0.5)
    assert _p_value(gains.repeat(3), codes.repeat(3)) == pytest.approx(mcnemar)
