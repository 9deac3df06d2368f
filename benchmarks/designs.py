"""Made-up tables whose true gaps are known.

Each design takes a random generator and a number of cases, and returns columns. `y` is the outcome,
`race` is protected, `judge` says who decided, `unit` is a cluster, and the rest are merits. Unless
a design takes an `effect`, its rule reads only the merits and perhaps the judge.
"""

import numpy as np
import polars as pl
from scipy.special import expit

import cbr


def _table(merits, y, **groups):
    return {f"x{at}": column for at, column in enumerate(merits.T)} | {"y": y} | groups


def _unequal(rng, size, width, shift=0.7):
    """Return a race for each case, and merits that are lower on average in one race."""
    race = (rng.random(size) < 0.35).astype(int)
    return race, rng.normal(size=(size, width)) - shift * race[:, None]


def _drawn(rng, chance):
    return (rng.random(len(chance)) < chance).astype(int)


def logistic(rng, size, width=3):
    race, x = _unequal(rng, size, width, 1.2 / width**0.5)
    return _table(x, _drawn(rng, expit(2 * x.sum(axis=1) / width**0.5)), race=race)


def logistic_12(rng, size):
    return logistic(rng, size, 12)


def ratio(rng, size):
    race, x = _unequal(rng, size, 1)
    income = np.exp(4 + 0.5 * x[:, 0])
    loan = income * np.exp(rng.normal(1.2, 0.3, size) + 0.15 * race)
    return _table(np.c_[income, loan], (loan <= 3.5 * income).astype(int), race=race)


def three_thresholds(rng, size):
    race, x = _unequal(rng, size, 3)
    return _table(x, (x > -0.7).all(axis=1).astype(int), race=race)


def skewed(rng, size):
    race, x = _unequal(rng, size, 3, 0)
    x = x * np.where(race, 1.5, 0.7)[:, None]
    return _table(np.exp(x), _drawn(rng, expit(1.5 * x.sum(axis=1))), race=race)


def both_of_two(rng, size, idle=0):
    race, x = _unequal(rng, size, 2 + idle, 0)
    together = np.where(race, 0.8, -0.3)
    x[:, 1] = together * x[:, 0] + np.sqrt(1 - together**2) * x[:, 1]
    return _table(x, _drawn(rng, 0.05 + 0.9 * (x[:, :2] > 0).all(axis=1)), race=race)


def both_of_two_among_12(rng, size):
    return both_of_two(rng, size, 10)


def shared_corner(rng, size):
    """One race lives mostly in the corner that the rule favours, which takes three merits."""
    x = rng.normal(size=(size, 5))
    corner = (x[:, :3] > [-0.4, -0.1, -0.6]).all(axis=1)
    return _table(x, _drawn(rng, 0.2 + 0.5 * corner), race=_drawn(rng, 0.25 + 0.4 * corner))


def shared_bump(rng, size):
    """The rule and the race both follow the distance from one point."""
    x = rng.normal(size=(size, 3))
    near = 1.4 - np.square(x[:, :2]).sum(axis=1)
    return _table(x, _drawn(rng, expit(1.5 * near)), race=_drawn(rng, expit(near)))


def shared_step(rng, size):
    """The rule has a sharp cut-off in one score, which nearly gives the race away too."""
    x = rng.normal(size=(size, 3))
    passes = x[:, 0] > 0.37
    return _table(x, _drawn(rng, 0.1 + 0.8 * passes), race=_drawn(rng, 0.15 + 0.7 * passes))


def categories(rng, size):
    """The rule and the race both follow each pair of a job and a region."""
    job, region = rng.integers(0, 4, (2, size))
    cell = rng.normal(size=(4, 4))[job, region]
    words = {"job": np.char.add("j", job.astype(str)), "area": np.char.add("a", region.astype(str))}
    return words | {"y": _drawn(rng, expit(cell)), "race": _drawn(rng, expit(cell - 0.5))}


def offices(rng, size, count=6):
    """Offices differ in their applicants and in their strictness, and none reads race."""
    judge, x = rng.integers(0, count, size), rng.normal(size=(size, 2))
    race = _drawn(rng, np.linspace(0.1, 0.8, count)[judge])
    y = _drawn(rng, expit(x.sum(axis=1) + np.linspace(1.5, -1.5, count)[judge]))
    return _table(x, y, race=race, judge=judge)


def offices_40(rng, size):
    return offices(rng, size, 40)


def judges(rng, size, count=20, base=0.0, effect=0.0, spread=0.0):
    """Judges see cases of different merit. The first is harsher by `effect`, in log-odds, and
    all differ by up to `spread` either way."""
    judge = rng.integers(0, count, size)
    x = rng.normal(size=(size, 3)) + rng.normal(0, 0.3, count)[judge, None]
    strictness = effect * (judge == 0) + np.linspace(-spread, spread, count)[judge]
    y = _drawn(rng, expit(base + 0.7 * x.sum(axis=1) - strictness))
    return _table(x, y, judge=judge)


def judges_200(rng, size):
    return judges(rng, size, 200)


def rare_judges(rng, size):
    return judges(rng, size, 20, -3.8)


def rare_judges_200(rng, size):
    return judges(rng, size, 200, -3.8)


def rare(rng, size):
    race, x = _unequal(rng, size, 3)
    return _table(x, _drawn(rng, expit(0.7 * x.sum(axis=1) - 3.3)), race=race)


def tripled(rng, size):
    table = logistic(rng, size // 3)
    rows = rng.permutation(np.repeat(np.arange(size // 3), 3))
    return {name: column[rows] for name, column in table.items()}


def clustered(rng, size):
    """Each person has a race, some luck, and several cases."""
    unit = rng.integers(0, size // 8, size)
    race, x = _drawn(rng, np.full(size, 0.4))[unit], rng.normal(size=(size, 2))
    y = _drawn(rng, expit(x.sum(axis=1) + rng.normal(0, 2, size)[unit]))
    return _table(x, y, race=race, unit=unit)


def grades(rng, size):
    race, x = _unequal(rng, size, 3)
    return _table(x, np.digitize(x.sum(axis=1) + rng.normal(size=size), [-2, 0, 1, 3]), race=race)


def amounts(rng, size):
    race, x = _unequal(rng, size, 3)
    pay = np.exp(10 + 0.3 * x.sum(axis=1) + rng.normal(0, 0.5, size))
    return _table(x, pay.round(), race=race)


def amounts_of_a_minority(rng, size):
    x, race = rng.normal(size=(size, 2)), _drawn(rng, np.full(size, 0.1))
    return _table(x, np.exp(3 + 0.3 * x[:, 0] + rng.normal(0, 1, size)).round(1), race=race)


def amounts_by_judge(rng, size):
    x, judge = rng.normal(size=(size, 2)), rng.integers(0, 20, size)
    return _table(x, np.exp(3 + 0.3 * x[:, 0] + rng.normal(0, 0.8, size)).round(1), judge=judge)


def blanks(rng, size):
    """Cells are blank more often in one race, and the rule counts a blank against the case."""
    race, x = _unequal(rng, size, 3)
    x[rng.random(x.shape) < np.where(race, 0.25, 0.08)[:, None]] = np.nan
    return _table(x, _drawn(rng, expit(np.nan_to_num(x, nan=-1).sum(axis=1))), race=race)


def known_gap(rng, size, effect=0.15, width=3):
    """One race gets the higher outcome `effect` less often, at any merits."""
    race, x = _unequal(rng, size, width, 0.7 * (width == 3))
    chance = 0.25 + 0.6 * expit(2 * x[:, :3].sum(axis=1)) - effect * race
    return _table(x, _drawn(rng, chance), race=race)


def known_gap_in_pay(rng, size, effect=4.0):
    """One race is paid `effect` less, at any merits."""
    race, x = _unequal(rng, size, 3)
    pay = 50 + 20 * expit(x.sum(axis=1)) * np.exp(rng.normal(0, 0.5, size)) - effect * race
    return _table(x, pay.round(2), race=race)


def casebase(table):
    """Read a design's columns as a user's table is read."""
    keys = {"by": "judge"} if "judge" in table else {}
    keys |= {"cluster": "unit"} if "unit" in table else {}
    keys |= {"outcomes": [0, 1]} if table["y"].max() <= 1 else {}
    frame = pl.DataFrame(table, nan_to_null=True)
    return cbr.Casebase.from_table(frame, outcome_column="y", **keys)


KNOWN = {
    "a true gap of 15 points": (known_gap, -0.15),
    "a true gap of 4 in pay": (known_gap_in_pay, -4),
}
FAIR = {
    "logistic in 3 merits": logistic,
    "logistic in 12 merits": logistic_12,
    "a ratio, with no noise": ratio,
    "all of three thresholds": three_thresholds,
    "skewed merits, with other spreads in each group": skewed,
    "both of two merits, which go together more in one group": both_of_two,
    "the same, beside 10 idle merits": both_of_two_among_12,
    "a corner of three merits, where one group lives": shared_corner,
    "a bump, where one group lives": shared_bump,
    "a cut-off that nearly gives the group away": shared_step,
    "each pair of two categories": categories,
    "offices that differ in applicants and strictness": offices,
    "the same, with 40 offices": offices_40,
    "20 judges": judges,
    "200 judges": judges_200,
    "a rare outcome": rare,
    "a rare outcome, 20 judges": rare_judges,
    "a rare outcome, 200 judges": rare_judges_200,
    "tripled rows": tripled,
    "clusters of about 8 rows": clustered,
    "five grades": grades,
    "skewed amounts": amounts,
    "very skewed amounts, a group of a tenth": amounts_of_a_minority,
    "skewed amounts, 20 judges": amounts_by_judge,
    "blanks, more of them in one group": blanks,
}
