"""Seeded synthetic casebases."""

import random

import numpy as np

import cbr


def names(features):
    return [f"f{at}" for at in range(features)]


def feature_sets(count, features, seed=0, most=10):
    """Coherent cases of 1 to `most` features, each with a random outcome."""
    rng, universe, outcome = random.Random(seed), names(features), {}
    sets = [
        frozenset(rng.sample(universe, rng.randint(1, min(most, features)))) for _ in range(count)
    ]
    return [(facts, outcome.setdefault(facts, rng.randint(0, 1))) for facts in sets]


def unsided(cases, features):
    return cbr.Casebase.from_cases(cases, factors=names(features), outcomes=[0, 1], default=0)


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


def write_table(path, count, **shape):
    import polars as pl

    X, y = table(count, **shape)
    pl.DataFrame(X).with_columns(Label=y).write_csv(path)
    return path
