"""Ordinary set-ups of a credit modeller, and a table to train them on."""

from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, model_selection, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import cbr

TELCO = Path("/work/shared/data/telco-raw.csv")
NUMBERS = ["tenure", "MonthlyCharges", "TotalCharges"]
WORDS = ["gender", "Partner", "InternetService", "Contract", "PaymentMethod"]


def like_telco(size=600):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "gender": rng.choice(["Female", "Male"], size),
            "Partner": rng.choice(["No", "Yes"], size),
            "tenure": rng.integers(73, size=size),
            "InternetService": rng.choice(["DSL", "Fiber optic", "No"], size),
            "Contract": rng.choice(["Month-to-month", "One year", "Two year"], size),
            "PaymentMethod": rng.choice(
                ["Card", "Check", "Transfer", "Cash"], size, p=[0.5, 0.3, 0.15, 0.05]
            ),
            "MonthlyCharges": rng.integers(1800, 12000, size) / 100,
        }
    )
    frame["TotalCharges"] = (frame.tenure * frame.MonthlyCharges).round(2).where(frame.tenure > 0)
    risk = frame.MonthlyCharges / 40 - frame.tenure / 20 + 2 * (frame.Contract == "Month-to-month")
    return frame.assign(Churn=np.where(risk + rng.logistic(size=size) > 1.5, "Yes", "No"))


def telco(whole=False):
    """Return the telco table, or a seeded one like it where that is not to be had."""
    if not TELCO.exists():
        return like_telco()
    frame = pd.read_csv(TELCO, na_values=" ").drop(columns="customerID")
    return frame if whole else frame[like_telco(1).columns][::8].reset_index(drop=True)


def casebase_of(frame):
    sides = {"tenure": "descending", "MonthlyCharges": "ascending"}
    return cbr.Casebase.from_table(
        frame, outcome_column="Churn", protected=["gender"], dimensions=sides
    )


def setups(frame, small=True):
    """Return, by title, functions that give a fitted model and the frame that it takes."""
    columns, y = frame.drop(columns="Churn"), (frame.Churn == "Yes").astype(int)
    words = [name for name in columns if name not in NUMBERS]
    typed = columns.astype({name: "category" for name in words if name != "SeniorCitizen"})
    few = {"n_estimators": 6, "max_depth": 3} if small else {}
    quick = few | {"learning_rate": 0.5} if small else {}

    def forest():
        return ensemble.RandomForestClassifier(random_state=0, **few)

    def xgboost(**more):
        return XGBClassifier(n_jobs=1, **quick, **more)

    def lightgbm(kind=LGBMClassifier):
        return kind(n_jobs=1, verbose=-1, **quick)

    def boosting():
        return ensemble.GradientBoostingClassifier(random_state=0, **quick)

    def histogram():
        options = {"max_iter": 6, "max_depth": 3, "learning_rate": 0.5} if small else {}
        return ensemble.HistGradientBoostingClassifier(random_state=0, **options)

    def logistic():
        return linear_model.LogisticRegression(max_iter=1000)

    def prepared(*steps, encoder=None, names=words, indicator=False, **options):
        imputer = SimpleImputer(strategy="median", add_indicator=indicator)
        return make_column_transformer(
            (make_pipeline(imputer, *steps), NUMBERS),
            (encoder or OneHotEncoder(handle_unknown="ignore"), names),
            **options,
        )

    def usual(final, **options):
        return make_pipeline(prepared(StandardScaler(), **options), final)

    fair = [name for name in words if name != "gender"]
    unknown = {"handle_unknown": "use_encoded_value", "unknown_value": -1}
    rare = OneHotEncoder(min_frequency=0.22, handle_unknown="infrequent_if_exist")
    bins = preprocessing.KBinsDiscretizer(5, strategy="uniform")
    logarithm = preprocessing.FunctionTransformer(np.log1p)
    target = preprocessing.TargetEncoder(cv=model_selection.KFold(3))
    grid = {"decisiontreeclassifier__max_depth": [3, 4]}
    models = {
        "Imputer, scaler and one-hot; logistic regression": lambda: usual(logistic()),
        "The same; random forest": lambda: usual(forest()),
        "The same without gender; gradient boosting": lambda: usual(boosting(), names=fair),
        "Sparse one-hot; XGBoost": lambda: usual(xgboost(), sparse_threshold=1),
        "Missing indicators and rare categories; LightGBM": lambda: usual(
            lightgbm(), indicator=True, encoder=rare
        ),
        "Bins and one-hot; logistic regression": lambda: make_pipeline(
            prepared(bins, encoder=OneHotEncoder(drop="first")), logistic()
        ),
        "Logarithms; logistic regression": lambda: make_pipeline(prepared(logarithm), logistic()),
        "Quantiles and ordinal codes; extra trees": lambda: make_pipeline(
            prepared(
                preprocessing.QuantileTransformer(n_quantiles=50), encoder=OrdinalEncoder(**unknown)
            ),
            ensemble.ExtraTreesClassifier(random_state=0, class_weight="balanced", **few),
        ),
        "Power transform and target encoding; histogram boosting": lambda: make_pipeline(
            prepared(preprocessing.PowerTransformer(), encoder=target), histogram()
        ),
        "Selected columns; gradient boosting": lambda: make_pipeline(
            prepared(), SelectKBest(k=8), boosting()
        ),
        "Grid search; decision tree": lambda: model_selection.GridSearchCV(
            usual(DecisionTreeClassifier(random_state=0)), grid, cv=2
        ),
        "Fixed threshold; XGBoost": lambda: model_selection.FixedThresholdClassifier(
            usual(xgboost()), threshold=0.3
        ),
        "Tuned threshold; logistic regression": lambda: model_selection.TunedThresholdClassifierCV(
            usual(logistic()), cv=2, thresholds=20
        ),
        "Sigmoid calibration; gradient boosting": lambda: CalibratedClassifierCV(
            usual(boosting()), cv=2, ensemble=False
        ),
        "Isotonic calibration of a frozen forest": lambda: CalibratedClassifierCV(
            FrozenEstimator(usual(forest()).fit(columns[::2], y[::2])), method="isotonic", cv=2
        ),
        "Regressor; LightGBM": lambda: usual(lightgbm(LGBMRegressor)),
        "Neural network without gender": lambda: usual(
            MLPClassifier([8], solver="lbfgs", max_iter=30, random_state=0), names=fair
        ),
    }
    native = {
        "Native categories; XGBoost": lambda: xgboost(enable_categorical=True, max_cat_to_onehot=1),
        "Native categories; LightGBM": lightgbm,
        "Native categories; histogram boosting": histogram,
    }

    def fitting(make, given):
        return lambda: (make().fit(given, y), given)

    found = {title: fitting(make, columns) for title, make in models.items()}
    found |= {title: fitting(make, typed) for title, make in native.items()}
    return dict(sorted(found.items(), key=lambda item: item[0].startswith("Neural")))
