"""The scorecard: its accuracy and calibration, its ranges, the review, and its speed."""

import numpy as np

import cbr
from benchmarks.timing import HEADER, best, data, faster, isolated, memory, within
from cbr.reasoners.directions import learn_directions

TABLES = {  # those without options have a schema
    "admission": {},
    "arrests": {},
    "asylum": {},
    "berkeley": {"outcome_column": "Admit", "count": "Freq"},
    "compas": {},
    "echr": {"outcome_column": "violation"},
    "house-votes": {"outcome_column": "party"},
    "jury": {"outcome_column": "struck", "ignore": ["trial"]},
    "loan-applications": {},
    "mushroom-22": {"outcome_column": "Label"},
    "resumes": {"outcome_column": "call"},
    "telco-raw": {"outcome_column": "Churn", "ignore": ["customerID"]},
    "welfare-A": {},
}
FLIPPED, FIRST = 0.03, 50


def table(name):
    """The merits of a public table, with no direction learned."""
    options = TABLES[name] or {"schema": data(f"{name}.schema.yaml")}
    return merits(cbr.load(data(f"{name}.csv"), **options))


def merits(cases):
    return cases.set_aside([*cases.protected, *cases.by, *cases.marked]).unlearned()


def folds(cases, count=5):
    fold = np.random.default_rng(0).permutation(len(cases)) % count
    for at in range(count):
        yield cases.take(np.flatnonzero(fold != at)), cases.take(np.flatnonzero(fold == at))


def numbers(cases):
    """A column for each feature: its numbers or else its ranks, with NaN for a blank."""
    pairs = zip(cases.vocabulary, cases.ranks.T)
    matrix = np.array([f.numbers(r) if f.kind == "numeric" else r for f, r in pairs], float).T
    return matrix if cases.blanks is None else np.where(cases.blanks, np.nan, matrix)


def logistic(train, test):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), [f.kind == "category" for f in train.vocabulary]),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    model = make_pipeline(columns, LogisticRegression(max_iter=1000))
    return model.fit(numbers(train), train.outcomes).predict_proba(numbers(test))[:, 1]


def booster(vocabulary):
    from lightgbm import LGBMClassifier

    signs = [2 * feature.side - 1 for feature in vocabulary]
    return LGBMClassifier(n_estimators=150, monotone_constraints=signs, verbose=-1, n_jobs=1)


def lightgbm(train, test):
    vocabulary = learn_directions(train)[0]
    known, asked = (numbers(cases.with_vocabulary(vocabulary)) for cases in (train, test))
    return booster(vocabulary).fit(known, train.outcomes).predict_proba(asked)[:, 1]


def scorecard(train, test):
    higher = train.vocabulary.outcomes[1]
    return np.array(
        [p.probabilities[higher] for p in cbr.fit(train, "scorecard").predict_all(test)]
    )


def measure(cases):
    """For the scorecard and each baseline: accuracy, and expected calibration error in tenths."""
    splits, found = list(folds(cases)), []
    actual = np.concatenate([test.outcomes for _, test in splits])
    for model in (scorecard, logistic, lightgbm):
        chances = np.concatenate([model(*split) for split in splits])
        gaps = np.bincount((10 * chances).astype(int).clip(0, 9), chances - actual)
        found.append((np.mean((chances > 0.5) == actual), abs(gaps).sum() / len(actual)))
    return np.array(found)


def row(job, ours, name, theirs, ratio="", target="", met=True):
    return [job, ours, name, theirs, ratio, target + " **missed**" * (not met)]


def accuracy(tables):
    found = {name: measure(cases) for name, cases in tables.items()}
    for name, (ours, *theirs) in found.items():
        figures = ", ".join(f"{own[0]:.1%}" for own in theirs)
        size = "{} {}".format(*cbr.fit(tables[name], "scorecard").size)
        yield row(f"accuracy, {name}", f"{ours[0]:.1%}, {size}", "logistic, LightGBM", figures)
    every = np.array(list(found.values()))
    ours, better = every[:, 0, 0].mean(), every[:, 1:, 0].max(axis=1).mean()
    gap, name = 100 * (ours - better), "the better of the two on each table"
    figures = f"{better:.1%}", f"{gap:+.1f} points", "within 1 point", gap >= -1
    yield row("accuracy, mean", f"{ours:.1%}", name, *figures)
    ours, *theirs = (f"{error:.1%}" for error in every[:, :, 1].mean(axis=0))
    yield row("expected calibration error, mean", ours, "logistic, LightGBM", ", ".join(theirs))


def flips_found(cases, seed):
    """How many flipped outcomes are among the first of the review, and of the most conflicts."""
    rng = np.random.default_rng(seed)
    cases = cases.take(rng.permutation(len(cases))[:10_000])
    flipped = rng.choice(len(cases), round(FLIPPED * len(cases)), replace=False)
    noisy = cases.relabel(flipped)
    reviewed = [noisy.row(own.id) for own in cbr.review(noisy, FIRST)]
    conflicts = cbr.fit(noisy, "result").check().worst_first()[:FIRST]
    return [np.isin(rows, flipped).sum() for rows in (reviewed, conflicts)]


def reviews(tables):
    found = [
        np.mean([flips_found(cases, seed) for seed in range(5)], 0) for cases in tables.values()
    ]
    ours, theirs = np.mean(found, axis=0)
    job = f"flips among the first {FIRST} of the review, {FLIPPED:.0%} flipped"
    figures = f"{theirs:.1f}", f"{ours / theirs:.2f}×", "≥ 1.3×", ours >= 1.3 * theirs
    yield row(job, f"{ours:.1f}", "most conflicts", *figures)


def synthetic(size, seed=0):
    """12 columns of decimals with unequal weights, and a noisy outcome."""
    rng = np.random.default_rng(seed)
    values = rng.random((size, 12)).round(6)
    merit = (values - 0.5) @ np.linspace(-4, 4, 12) + rng.logistic(size=size)
    return cbr.Casebase.from_table(values, (merit > 0).astype(int))


def coin_flips(tables=200):
    def better(seed):
        rng, size = np.random.default_rng(seed), 50 << seed % 4
        outcomes = (rng.random(size) < (0.5, 0.5, 0.3)[seed % 3]).astype(int)
        return cbr.held_out(cbr.Casebase.from_table(rng.random((size, 6)), outcomes)).better

    share = np.mean(list(map(better, range(tables))))
    job = f"coin flips called better than the majority, {tables} tables"
    yield row(job, f"{share:.1%}", "", "", "", "≤ 5%", share <= 0.05)


def fitting(size):
    cases = synthetic(size)
    model, matrix = booster(learn_directions(cases)[0]), numbers(cases)
    ours, theirs = (
        best(lambda: cbr.fit(cases, "scorecard")),
        best(lambda: model.fit(matrix, cases.outcomes)),
    )
    return faster(f"fit {size:,} × 12", ours, "monotone LightGBM, one thread", theirs, 2)


def predicting(name, cases, new):
    def timed(model):
        return best(lambda own: own.predict_all(new), lambda: [cbr.fit(cases, model)], budget=3)

    job = f"predict and cite {len(new):,} cases, {name}"
    return within(job, timed("scorecard"), "precedent", timed("result"), 3)


def speed():
    yield from map(fitting, (1000, 10_000, 100_000, 1_000_000))
    setup = "from benchmarks.scorecard import synthetic; cases = synthetic(1_000_000)"
    yield memory("fit a million × 12", isolated(setup, 'cbr.fit(cases, "scorecard")'), 1000)
    new = synthetic(100_000, 1)
    for size in (1000, 100_000):
        yield predicting(f"from {size:,} × 12 decimals", synthetic(size), new)
    for name in ("compas", "telco-raw", "welfare-A"):
        cases = table(name)
        yield predicting(name, cases, cases.take(np.arange(100_000) % len(cases)))


def rows():
    yield HEADER
    tables = {name: table(name) for name in TABLES}
    yield from accuracy(tables)
    covered = cbr.held_out(cbr.load(data("salaries.csv"), outcome_column="salary")).covered
    job = "salaries within their 80% ranges, held out"
    yield row(job, f"{covered:.1%}", "", "", "", "75% to 85%", 0.75 <= covered <= 0.85)
    yield from reviews(tables)
    yield from coin_flips()
    yield from speed()
