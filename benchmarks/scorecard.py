"""The scorecard: its accuracy and calibration, its ranges, the review, and its speed."""

import numpy as np

import cbr
from benchmarks.timing import data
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
