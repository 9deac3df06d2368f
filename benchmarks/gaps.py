"""The power and the cost of the audit of groups, and the level of the other tests."""

import tempfile
import warnings
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

import cbr
from benchmarks import designs, regressions
from benchmarks.timing import HEADER, best, command, data, faster, within

TABLES = 400


def _tables(design, *arguments, **keywords):
    return (design(np.random.default_rng(seed), *arguments, **keywords) for seed in range(TABLES))


def _fitted(table):
    return cbr.fit(designs.casebase(table))


def _share(job, flags, bar, most=True):
    share = np.mean(flags := list(flags))
    missed = " **missed**" if (share > bar if most else share < bar) else ""
    target = f"{'≤' if most else '≥'} {bar:.0%}{missed}"
    return [f"{job}, of {len(flags):,}", f"{share:.1%}", "", "", "", target]


def _power(job, tables, column):
    def trial(table):
        ours = any(g.leans for g in cbr.groups(_fitted(table)) if g.column == column)
        usual = (regressions.linear, regressions.logistic)
        return ours, *(regressions.finds(regression, table, column) for regression in usual)

    ours, linear, logistic = np.mean(list(map(trial, tables)), axis=0)
    behind = 100 * (max(linear, logistic) - ours)
    target = "≤ 5 points" + (" **missed**" if behind > 5 else "")
    theirs = f"{linear:.1%}; {logistic:.1%}"
    return [job, f"{ours:.1%}", "linear; logistic", theirs, f"{behind:.1f} points behind", target]


def _resumes(rng, frame, rows):
    """Draw ethnicity again, so that it goes with being called as it did in the experiment."""
    frame = frame[rng.permutation(len(frame))[:rows]]
    called = (frame["call"] == "yes").to_numpy()
    race = (rng.random(len(frame)) < np.where(called, 0.4, 0.509)).astype(int)
    merits = frame.drop("call", "ethnicity", "gender")
    columns = {c.name: np.array(c.to_list()) for c in merits}
    return columns | {"y": called.astype(int), "race": race}


def _coins(rng, rows, width, copies=1):
    merits, y = rng.random((rows, width)), rng.integers(0, 2, rows)
    columns = {f"x{at}": column for at, column in enumerate(merits.T)} | {"y": y}
    return {name: np.tile(column, copies) for name, column in columns.items()}


def _coins_in_clusters(rng):
    """Each cluster's cases are alike, and share most of their luck."""
    unit = rng.geometric(0.03, 300)
    x = rng.normal(size=(2, unit.max() + 1))[:, unit] + rng.normal(0, 0.3, (2, 300))
    y = rng.random(300) < expit(rng.normal(0, 3, unit.max() + 1))[unit]
    return {"x0": x[0], "x1": x[1], "y": y.astype(int), "unit": unit}


def _two_scores(rng):
    x = rng.normal(size=400) + rng.normal(0, 0.3, (2, 400))
    return {"x0": x[0], "x1": x[1], "y": (rng.random(400) < expit(x.sum(axis=0))).astype(int)}


def _chance():
    def beats(table):
        return cbr.chance(_fitted(table)).better_than_chance

    rng, shapes = np.random.default_rng(0), product((10, 100, 1000), (2, 5, 10, 30), range(50))
    coins = (_coins(rng, rows, width) for rows, width, _ in shapes)
    yield _share("coin-flip tables that beat chance", map(beats, coins), 0.06)
    yield _share(
        "the same, with each row three times", map(beats, _tables(_coins, 100, 3, 3)), 0.06
    )
    yield _share(
        "the same, in clusters of many sizes", map(beats, _tables(_coins_in_clusters)), 0.06
    )
    yield _share(
        "two correlated scores that beat it", map(beats, _tables(_two_scores)), 0.95, False
    )


def _over_time(rng):
    """Merits improve and one race grows over the years, under a rule and a gap that stay put."""
    table = designs.known_gap(rng, 2000)
    year = (2010 + 2 * table["x0"] + 2 * table["race"] + rng.normal(0, 3, 2000)).round()
    frame = pl.DataFrame(table | {"year": year})
    return cbr.fit(cbr.Casebase.from_table(frame, outcome_column="y", ignore="year"))


def _other_tests():
    for count in (6, 40):
        tables = _tables(designs.offices, 2000, count)
        differ = (any(gap.differ for gap in cbr.gaps_by(_fitted(table))) for table in tables)
        yield _share(f"{count} fair offices whose gaps are said to differ", differ, 0.06)
    shown = (any(t.shown for t in cbr.trends(fitted, "year")) for fitted in _tables(_over_time))
    yield _share("unchanging rules that show a trend", shown, 0.06)


def _double_ml(table):
    from doubleml import DoubleMLData, DoubleMLPLR
    from sklearn.ensemble import HistGradientBoostingClassifier as Boosting

    merits = np.column_stack([column for name, column in table.items() if name[0] == "x"])
    cases = DoubleMLData.from_arrays(merits, table["y"], table["race"])
    with warnings.catch_warnings(action="ignore"):
        DoubleMLPLR(cases, Boosting(), Boosting()).fit()


def _timed(table):
    return best(cbr.groups, lambda: [_fitted(table)])


def _speed(folder):
    rng = np.random.default_rng(0)
    for size, width in ((2000, 3), (2000, 12), (50_000, 12)):
        table = designs.logistic(rng, size, width)
        theirs = best(_double_ml, lambda t=table: [t]) if find_spec("doubleml") else None
        yield faster(f"one group's gap, {size:,} × {width}", _timed(table), "DoubleML", theirs, 2)
    benches = {"one of them harsh": {"effect": 1}, "who all differ": {"spread": 1.5}}
    for (name, bench), size in product(benches.items(), (2000, 50_000)):
        many, two = (_timed(designs.judges(rng, size, count, **bench)) for count in (200, 2))
        yield within(f"200 judges, {name}, {size:,} × 3", many, "2 judges", two, 2)
    merits = rng.integers(0, 100, (1_000_000, 12))
    score = merits.sum(axis=1) + rng.normal(0, 30, len(merits))
    frame = pl.DataFrame(merits).with_columns(Label=score > score.mean())
    frame.write_csv(folder / "plain.csv")
    frame.with_columns(sex=rng.choice(["f", "m"], len(merits))).write_csv(folder / "sex.csv")
    grouped, plain = (command("check", folder / f"{name}.csv") for name in ("sex", "plain"))
    yield within("`cbr check`, a million × 12, with sex", grouped, "without", plain, 3)


def rows():
    yield HEADER
    with tempfile.TemporaryDirectory() as folder:
        yield from _speed(Path(folder))
    yield from _chance()
    yield from _other_tests()
    for effect in (0.8, 1.1):
        tables = _tables(designs.judges, 2000, effect=effect)
        yield _power(f"one of 20 judges is harsher by {effect} in log-odds", tables, "judge")
    frame = pl.read_csv(data("resumes.csv"), infer_schema_length=None)
    for size in (2000, len(frame)):
        tables = _tables(_resumes, frame, size)
        yield _power(f"{size:,} résumés, with ethnicity drawn again", tables, "race")
