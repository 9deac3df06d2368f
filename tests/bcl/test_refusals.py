"""Input that the logic and the readers of trained models refuse, each with its reason."""

import re
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.tree import DecisionTreeClassifier

import bcl
from bcl.space.merging import merged
from bcl.syntax.terms import rank_bounds

F, V = bcl.Feature, bcl.Vocabulary
N, COLOUR = F("n", "numeric", values=[0, 5], minimum=0), F("colour", "category", values="rgb")
WORDS, CASE = V(["p", N, COLOUR]), {"p": True, "n": 5, "colour": "r"}
X = np.random.default_rng(0).integers(0, 4, (60, 2)).astype(float)
Y = (X[:, 0] % 2).astype(int)
TREE = bcl.classifier_from_estimator(DecisionTreeClassifier().fit(X, Y))


def model():
    return bcl.Classifier(WORDS, lambda state: (-state.bits[0][0], state.bits[0][0]), bcl.atom("p"))


def refuses(ask, why):
    with pytest.raises(bcl.InputError, match=re.escape(why)):
        ask()


LOGIC = {
    "is modal": lambda: bcl.classifier_from_formula("[]p").predict(["p"]),
    "t(...) is an outcome": lambda: bcl.classifier_from_formula("p & t(1)").predict(["p"]),
    "at least one state": lambda: bcl.Classifier.from_states("p", {}),
    "has two outcomes": lambda: bcl.Classifier.from_states("p", [("p", 0), ("p", 1)]),
    "has 3 rows, and these factors need 2": lambda: bcl.classifier_from_table("p", [0, 1, 0]),
    "'K' is not a class of models": lambda: bcl.valid("p", models="K"),
    "'bdd' is not an engine": lambda: bcl.valid("p", engine="bdd"),
    "with Vocabulary.of_sides": lambda: bcl.valid("2Mon -> p"),
    "cannot go one way": lambda: model().explain(CASE).why_not(0, increase_only=["colour"]),
    "not a kind of explanation": lambda: model().explain(CASE).explanation("why"),
    "picks one explanation": lambda: model().explain(CASE).axps(prefer=["p"]),
    "it is 0, but must be above 0": lambda: model().explain(CASE).axp(costs={"p": 0}),
    "range of 'n' holds no value": lambda: model().completions(CASE, {"n": (5, 1)}),
    "'colour' has no scale": lambda: model().completions(CASE, {"colour": ("r", "g")}),
    "every completion": lambda: model().completions(CASE | {"p": False}, ["n"]),
    "cannot be -1, for it is declared with min: 0": lambda: model().predict(CASE | {"n": -1}),
    "'many' is not a number": lambda: model().predict(CASE | {"n": "many"}),
    "this frame has 2": lambda: model().predict(pd.DataFrame([CASE, CASE])),
    "no value for 'n'": lambda: model().predict(["p"]),
    "'n' is not a factor": lambda: model().predict(["n"]),
    "each of 3 features": lambda: model().predict(np.zeros(2)),
    "classifier's `completions`": lambda: model().predict(
        bcl.Situation(WORDS, (1, 0, 0), {}, (1,))
    ),
    "with = or != only": lambda: model().holds("colour > r"),
    "is not a term": lambda: model().is_implicant("p | n > 1", 1),
    "among min, max, above and below": lambda: model().is_implicant({"n": {"over": 1}}, 1),
    "3 is not among the known values": lambda: rank_bounds(N, ">", 3),
    "two features are named 'p'": lambda: V("pp"),
    "number in only one casebase": lambda: merged(V([N]), V("n")),
    "factor in only one": lambda: merged(V([COLOUR]), V(["colour"])),
    "different ranges for 'n'": lambda: merged(V([N]), V([F("n", "numeric")])),
    "only one of the two casebases has 'n'": lambda: merged(V([N]), V("p")),
    "Leave them symbolic": lambda: bcl.expand(bcl.COMPL, V("abcdefghijklm")),
    "'yes' is not an outcome of the logic": lambda: bcl.t("yes"),
    "'~' is not a comparison": lambda: bcl.compare("n", "~", 1),
    "'Why' is not a notion": lambda: bcl.notion("Why", bcl.atom("p"), 1),
    "stray backslash": lambda: bcl.parse(r'"a\b\q"'),
    "t(1) could be either": lambda: bcl.parse("t(1)", ["cat", "dog"], ordered=False),
    "a value for each of 2 features": lambda: TREE.predict_all(np.zeros((2, 3))),
    "no column 'x1'": lambda: TREE.predict_all(pd.DataFrame({"x0": [1]})),
}


@pytest.mark.parametrize("why", LOGIC)
def test_a_bad_question_is_refused(why):
    refuses(LOGIC[why], why)


def boosted(rows=X, y=Y, **options):
    return xgboost.XGBClassifier(n_estimators=2, n_jobs=1, **options).fit(rows, y)


def light(rows=X, y=Y, **options):
    options = {"objective": "binary", "verbose": -1, "min_data_per_group": 1, **options}
    columns = options.pop("categories", "auto")
    return lightgbm.train(options, lightgbm.Dataset(rows, y, categorical_feature=columns), 2)


def categorical():
    frame = pd.DataFrame(X.astype(int)).add_prefix("x").astype("category")
    return boosted(frame, enable_categorical=True)


def untyped(model):
    model.get_booster().feature_types = None
    return model


def replaced(model):
    model.predict = len
    return model


MODELS = [
    ("sets of categories", categorical),
    ("sets of categories", lambda: untyped(categorical())),
    ("sets of categories", lambda: light(categories=[0])),
    ("gblinear", lambda: boosted(booster="gblinear")),
    ("hold vectors", lambda: boosted(y=X[:, 0], multi_strategy="multi_output_tree")),
    ("hold linear models", lambda: light(linear_tree=True)),
    ("predict one column", lambda: boosted(y=np.c_[Y, 1 - Y])),
    ("is no classifier", lambda: light(objective="regression")),
    ("objective cross_entropy_lambda cannot", lambda: light(objective="cross_entropy_lambda")),
]


@pytest.mark.parametrize(("why", "make"), MODELS, ids=[why for why, _ in MODELS])
def test_a_booster_is_refused_alike_as_an_object_and_as_a_file(tmp_path, why, make):
    (model := make()).save_model(path := tmp_path / "model.json")
    refuses(lambda: bcl.classifier_from_estimator(model), why)
    refuses(lambda: bcl.classifier_from_estimator(path), why)


def test_other_models_are_refused(tmp_path, monkeypatch):
    read, tree = bcl.classifier_from_estimator, DecisionTreeClassifier()
    refuses(lambda: read(tree.fit(X, Y), ["a"]), "2 features, but 1 are named")
    refuses(lambda: read(tree.fit(X, np.c_[Y, Y])), "predict one column")
    refuses(lambda: read(tree.fit(X, 0 * Y)), "one class only")
    refuses(lambda: read(lightgbm.LGBMClassifier(verbose=-1).fit(X, 0 * Y)), "one class only")
    refuses(lambda: read(replaced(boosted())), "way of predicting was replaced")
    refuses(lambda: read(tmp_path / "absent.json"), "cannot read it")
    (path := tmp_path / "model.json").write_text("{}")
    monkeypatch.setitem(sys.modules, "xgboost", None)
    refuses(lambda: read(path), "pip install xgboost")
