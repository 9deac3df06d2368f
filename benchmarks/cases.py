"""Seeded synthetic casebases."""

import random
from importlib.util import find_spec

import numpy as np

import cbr
from benchmarks.timing import Skipped


def names(features):
    return [f"f{at}" for at in range(features)]


def feature_sets(count, features, seed=0, most=10):
    """Coherent cases of 1 to `most` features, each with a random outcome."""
    rng, universe, outcome = random.Random(seed), names(features), {}
    sets = [
        frozenset(rng.sample(universe, rng.randint(1, min(most, features)))) for _ in range(count)
    ]
    return [(facts, outcome.setdefault(facts, rng.randint(0, 1))) for facts in sets]


def unsided(cases, features, tiers=1):
    """The features are dealt into this many `tiers`."""
    factors = names(features)
    stated = {"tiers": [factors[at::tiers] for at in range(tiers - 1)]} if tiers > 1 else {}
    return cbr.Casebase.from_cases(cases, factors=factors, outcomes=[0, 1], default=0, **stated)


def precedents(count, features, seed=0, density=0.3):
    """Consistent cases with reasons: the side with the heavier factors wins, by just enough."""
    rng, cases = random.Random(seed), []
    side = {name: at % 2 for at, name in enumerate(names(features))}
    weight = {name: rng.random() for name in side}
    for _ in range(count):
        facts = [name for name in side if rng.random() < density]
        total = [sum(weight[f] for f in facts if side[f] == x) for x in (0, 1)]
        x, reason = int(total[1] > total[0]), []
        for name in rng.sample(facts, len(facts)):
            if side[name] == x and sum(map(weight.get, reason)) <= total[1 - x]:
                reason.append(name)
        cases.append((facts, x, reason))
    return cbr.Casebase.from_cases(cases, factors=side, outcomes=[0, 1])


def layered(count, noise=0.0, missing=0.0, seed=0):
    """16 findings in two layers over 36 factors. Each follows a weighted vote of its children.
    A share `noise` of the values is flipped, and a share of the findings is `missing`."""
    rng, factors = np.random.default_rng(seed), names(36)
    below = {f"low{at}": factors[3 * at : 3 * at + 3] for at in range(12)}
    below |= {f"high{at}": list(below)[3 * at : 3 * at + 3] for at in range(4)}
    below["outcome"] = list(below)[12:]
    columns = {name: rng.random(count) < 0.5 for name in factors}
    for node, (against, *others) in below.items():
        votes = np.array([~columns[against], *map(columns.get, others)])
        weights = 1 + rng.random(len(votes))
        columns[node] = (weights @ votes > weights.sum() / 2) ^ (rng.random(count) < noise)
    outcomes = columns.pop("outcome").astype(int)
    cells = np.array(list(columns.values()), float).T
    cells[:, 36:][rng.random((count, 16)) < missing] = np.nan
    return cbr.Casebase.from_table(
        cells,
        outcomes,
        columns=list(columns),
        factors=factors,
        hierarchy={node: {"for": own[1:], "against": own[:1]} for node, own in below.items()},
    )


def table(count, dimensions=12, levels=100, noise=1.0, seed=0):
    """Independent dimensions; the outcome follows their sum, with noise in its own deviations."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, levels, (count, dimensions)) if levels else rng.random((count, dimensions))
    score = X.sum(axis=1)
    return X, (score + noise * score.std() * rng.standard_normal(count) > score.mean()).astype(int)


def write_mixed(path, count, noise, seed=0):
    """6 normal numbers and 6 factors, whose sum the outcome follows, and 2 idle categories."""
    import polars as pl

    rng = np.random.default_rng(seed)
    numbers, factors = rng.standard_normal((count, 6)).round(3), rng.integers(0, 2, (count, 6))
    columns = {f"n{at}": column for at, column in enumerate(numbers.T)}
    columns |= {f"f{at}": column for at, column in enumerate(factors.T)}
    columns |= {f"c{size}": rng.choice(list("pqrstuvw"[:size]), count) for size in (5, 8)}
    score = numbers.sum(axis=1) + factors.sum(axis=1)
    y = score + noise * score.std() * rng.standard_normal(count) > score.mean()
    pl.DataFrame(columns).with_columns(Label=y.astype(int)).write_csv(path)
    return path


def frame(count, grades=2, blanks=0.0, groups=0, **shape):
    """A `table` with its outcome as Label, cut into `grades`. A share of the cells are `blanks`.
    With `groups` there is a column of so many judges, and one of two sexes, both idle."""
    import polars as pl

    X, y = table(count, **shape)
    rng = np.random.default_rng(1)
    if grades > 2:
        score = X.sum(axis=1)
        score = score + shape.get("noise", 1.0) * score.std() * rng.standard_normal(count)
        y = np.digitize(score, np.quantile(score, np.arange(1, grades) / grades))
    if blanks:
        X = np.where(rng.random(X.shape) < blanks, np.nan, X)
    found = pl.DataFrame(X).fill_nan(None)
    if groups:
        judges = rng.choice([f"j{at}" for at in range(groups)], count)
        found = found.with_columns(judge=judges, sex=rng.choice(["f", "m"], count))
    return found.with_columns(Label=y)


def write_table(path, count, **shape):
    frame(count, **shape).write_csv(path)
    return path


def write_booster(path, rows):
    """100 boosted trees of depth 4, trained on the `rows` of a `frame`."""
    if not find_spec("xgboost"):
        raise Skipped("XGBoost is not installed")
    import xgboost

    X = rows.drop("Label")
    data = xgboost.DMatrix(X.to_numpy(), rows["Label"].to_numpy(), feature_names=X.columns)
    settings = {"objective": "binary:logistic", "max_depth": 4, "nthread": 1}
    xgboost.train(settings, data, 100).save_model(path)
    return path
