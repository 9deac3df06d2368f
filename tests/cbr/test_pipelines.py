"""A model is imported as it is deployed, and no step of it can hide a fault from a proof."""

import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.base import is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

import bcl
import cbr
from bcl.trained.thresholds import splits
from tests.reference import setups

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore:X does not have valid feature names"),
]


def real(model, frame):
    """Return the model's own answers, as 0 and 1."""
    found = model.predict(frame)
    return (found >= 0.5 if is_regressor(model) else found).astype(int)


def frame_of(held, ranks, like):
    """Write rows of ranks as the user would, in the columns and types of a frame `like` theirs."""
    frame = like.iloc[[0] * len(ranks)].reset_index(drop=True)
    for feature, own in zip(held.vocabulary, ranks.T):
        if feature.name in like:
            distinct, which = np.unique(own, return_inverse=True)
            values = np.array([feature.value(rank) for rank in distinct.tolist()])[which]
            if feature.kind == "factor" and like[feature.name].dtype.kind not in "biuf":
                values = np.where(values, "Yes", "No")
            frame[feature.name] = values.astype(float) if values.dtype == bool else values
    for index, flag in held.flags.items():
        frame[name] = frame[name := held.vocabulary.names[index]].where(ranks[:, flag] == 0)
    return frame.astype(
        {n: kind for n, kind in like.dtypes.items() if kind in ("category", "float32")}
    )


def by_trees(held, ranks):
    """Return the answers of the sum of trees on which proofs are made. It is -1 on a near tie."""
    own = held.classifier.ensemble
    scores = own.trees.totals(ranks) + own.parts.base
    lead = np.diff(np.sort(scores, axis=1)[:, -2:], axis=1)[:, 0]
    return np.where(lead > own.slack, scores.argmax(axis=1), -1)


def require_exact(held, model, like, answers=real):
    """Compare the trees, and the score, with the real model at every rank of every feature. Those
    include both sides of each split, and each blank that it takes."""
    rng, names = np.random.default_rng(0), held.vocabulary.names
    view = held.with_flags(
        [name for name in names if name in like and held.matched.takes_blank(name)]
    )
    size, columns = max(1500, 2 * view.vocabulary.sizes.max()), []
    for index, feature in enumerate(view.vocabulary):
        own = np.arange(feature.size)
        if index in view.flags.values():
            own = np.arange(8) == 0
        elif index in view.classifier.ensemble.continuous:
            own = own[feature.cells % 2 > 0]
        columns.append(rng.permutation(np.resize(own, size)))
    ranks = np.array(columns).T
    frame = frame_of(view, ranks, like)
    ours, theirs = by_trees(view, ranks), answers(model, frame)
    assert ((ours == theirs) | (ours < 0)).all() and (ours >= 0).mean() > 0.5
    assert (view.run(ranks) == theirs).all() and len(set(theirs)) > 1
    if held.matched.score is not None:
        scores = held.matched.score(view.matched.inputs.matrix(ranks))
        assert np.allclose(
            scores,
            model.predict_proba(frame)[:, 1],
            0,
            1e-6 if like.dtypes.eq("float32").any() else 1e-12,
        )
    for at, cuts in splits(held.classifier.parts).items():
        name, cuts = held.matched.columns[at].feature, cuts[np.abs(cuts) < 1e15]
        if held.matched.columns[at].codes is None and len(cuts):
            rows = held.matched.inputs.matrix(ranks[: 8 * len(cuts), : len(names)])
            frame = frame_of(held, ranks[: len(rows), : len(names)], like)
            rows[:, at] = np.resize([cuts, np.nextafter(cuts, np.inf)], len(rows))
            frame[name] = rows[:, at].astype(np.float32 if like[name].dtype == "float32" else float)
            assert (held.matched.predict(rows) == answers(model, frame)).all()


def test_the_table_of_setups_in_the_manual():
    frame, lines = setups.telco(), []
    casebase = setups.casebase_of(frame)
    for title, make in setups.setups(frame).items():
        model, columns = make()
        held = cbr.hold(model, casebase)
        assert (held.own_outcomes == real(model, columns)).all(), title
        assert cbr.verify(held, "bias").holds is not None, title
        if exact := not held.matched.why_not:
            require_exact(held, model, columns)
            assert cbr.verify(held, "a-fortiori").holds is not None, title
            for row in (0, int(frame.TotalCharges.isna().argmax())):
                decision = held.explain(held.casebase[row])
                assert decision.x == held.own_outcomes[row]
                assert {
                    name.removesuffix(" is missing") for name in decision.axp().features
                } <= set(columns)
        lines.append(f"| {title} | {'yes | yes' if exact else 'only of no bias | no'} |")
    assert len(lines) >= 17 and sum("| no |" in line for line in lines) == 1
    table = "\n".join(lines)
    assert table in (Path(__file__).parents[2] / "docs" / "pipelines.md").read_text(), table


# Small models, against every situation.


def applicants(seed=0, size=500):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.integers(1, 13, size).astype(float),
            "city": rng.choice(list("abcde"), size, p=[0.3, 0.3, 0.3, 0.05, 0.05]),
            "sex": rng.choice(["F", "M"], size),
        }
    )
    return frame, rng


def casebase_of(frame, y, **more):
    keys = {"dimensions": {"income": "ascending"}, "protected": ["sex"]}
    return cbr.Casebase.from_table(
        frame.assign(loan=np.asarray(y, int)), outcome_column="loan", **keys | more
    )


def piped(final=None, numbers="passthrough", city=None, sex=None, **options):
    columns = by_column(
        (numbers, ["income"]),
        (city or OneHotEncoder(handle_unknown="ignore"), ["city"]),
        (sex or OrdinalEncoder(), ["sex"]),
        **options,
    )
    return make_pipeline(
        columns, tree.DecisionTreeClassifier(random_state=0) if final is None else final
    )


def boosted(**options):
    return XGBClassifier(n_estimators=4, max_depth=3, learning_rate=0.8, n_jobs=1, **options)


def forest():
    return ensemble.RandomForestClassifier(5, max_depth=3, random_state=0)


def calibrated(final, method):
    return CalibratedClassifierCV(piped(final), method=method, cv=2, ensemble=False)


def bins(**options):
    return preprocessing.KBinsDiscretizer(4, strategy="uniform", **options)


LOGISTIC = linear_model.LogisticRegression
SMALL = {
    "bins": lambda: piped(LOGISTIC(), bins()),
    "weight of evidence": lambda: piped(
        LOGISTIC(), make_pipeline(bins(encode="ordinal"), preprocessing.TargetEncoder(cv=KFold(2)))
    ),
    "scaled twice": lambda: make_pipeline(
        piped(sparse_threshold=1)[0], StandardScaler(with_mean=False), boosted()
    ),
    "clipped": lambda: piped(forest(), preprocessing.MinMaxScaler(clip=True)).set_params(
        columntransformer__sparse_threshold=0
    ),
    "zero as a blank": lambda: piped(boosted(), preprocessing.RobustScaler(), sparse_threshold=1),
    "a marker": lambda: piped(forest(), SimpleImputer(missing_values=3, add_indicator=True)),
    "frames": lambda: piped(
        forest(), StandardScaler(), OneHotEncoder(sparse_output=False)
    ).set_output(transform="pandas"),
    "codes": lambda: piped(
        ensemble.HistGradientBoostingClassifier(
            max_iter=4, learning_rate=0.8, categorical_features=[1]
        ),
        city=OrdinalEncoder(),
    ),
    "isotonic": lambda: calibrated(forest(), "isotonic"),
    "one tree": lambda: calibrated(tree.DecisionTreeClassifier(max_depth=3), "sigmoid"),
    "32 bits": lambda: calibrated(boosted(), "sigmoid"),
    "temperature": lambda: calibrated(forest(), "temperature"),
    "temperature of a sum": lambda: calibrated(
        LGBMClassifier(n_estimators=4, learning_rate=0.8, verbose=-1, n_jobs=1), "temperature"
    ),
    "first class": lambda: FixedThresholdClassifier(
        calibrated(forest(), "isotonic"), threshold=0.4, pos_label=0
    ),
    "on the sum": lambda: FixedThresholdClassifier(
        piped(LOGISTIC(), bins()), threshold=0.7, pos_label=0, response_method="decision_function"
    ),
    "no probability": lambda: FixedThresholdClassifier(
        piped(svm.LinearSVC(), bins()), threshold=0.2
    ),
}


@pytest.mark.parametrize("kind", SMALL)
def test_small_models_agree_with_brute_force(kind):
    seed = list(SMALL).index(kind)
    frame, rng = applicants(seed)
    y = (
        frame.income
        + 3 * (frame.city == "b")
        + seed % 2 * (frame.sex == "M")
        + rng.logistic(size=500)
        > 7
    )
    model = SMALL[kind]().fit(frame, y.astype(int))
    domain = {"income": {"order": "ascending", "integer": True, "min": 0, "max": 14}}
    held = cbr.hold(model, casebase_of(frame, y, dimensions=domain, categories=["city"]))
    require_exact(held, model, frame)
    every = pd.DataFrame(product(np.arange(15.0), "abcde", "FM"), columns=frame.columns)
    truth = model.predict(every).reshape(15, 5, 2)
    index = held.vocabulary.index
    assert (held.classifier.bias(["sex"]) is None) == (truth[..., 0] == truth[..., 1]).all()
    assert (held.classifier.against({index("income"): 1}) is None) == (
        np.diff(truth, axis=0) >= 0
    ).all()
    for row in rng.choice(len(every), 4):
        kept = list(held.explain(every.iloc[row].to_dict()).axp().features)

        def enough(names, row=row):
            return np.ptp(truth.ravel()[(every[names] == every.loc[row, names]).all(axis=1)]) == 0

        assert enough(kept) and not any(enough([n for n in kept if n != own]) for own in kept)


REGRESSORS = [
    linear_model.Ridge(),
    linear_model.PoissonRegressor(alpha=0),
    tree.DecisionTreeRegressor(max_depth=3),
    ensemble.RandomForestRegressor(3, max_depth=3, random_state=0),
    ensemble.GradientBoostingRegressor(n_estimators=3, learning_rate=0.8),
    ensemble.HistGradientBoostingRegressor(loss="gamma", max_iter=3, learning_rate=0.8),
    XGBRegressor(n_estimators=3, objective="count:poisson", learning_rate=1, n_jobs=1),
    LGBMRegressor(n_estimators=3, learning_rate=0.8, verbose=-1, n_jobs=1),
]


@pytest.mark.parametrize("regressor", REGRESSORS, ids=lambda own: type(own).__name__)
def test_a_regressor_gives_the_nearest_grade_or_is_cut_at_an_amount(regressor):
    frame, _ = applicants()
    grades = np.array([100, 200, 400, 800])
    y = grades[((frame.income + 2 * (frame.sex == "M")) // 4).astype(int)]
    model = piped(regressor, StandardScaler()).fit(frame, y)
    held = cbr.hold(model, casebase_of(frame, y, outcomes=list(map(str, grades))))
    require_exact(
        held, model, frame, lambda own, rows: np.digitize(own.predict(rows), [150, 300, 600])
    )
    assert cbr.verify(held, "bias").counterexample.changed == ["sex"]
    bare = regressor.fit(frame[["income"]], y)
    held = cbr.hold(bare, casebase_of(frame, y > 250), cut=250)
    assert (held.own_outcomes == (bare.predict(frame[["income"]]) >= 250)).all()
    verdict = cbr.verify(held, "a-fortiori")
    assert verdict.holds and "as 1 from 250" in verdict.scope


@pytest.mark.parametrize("rising", [False, True])
def test_a_monotone_regressor_with_many_grades_is_proved_tree_by_tree(rising):
    frame, _ = applicants()
    y, columns = (frame.income**2).astype(int), frame[["income"]]
    model = XGBRegressor(n_estimators=9, monotone_constraints=(1,), n_jobs=1).fit(columns, y)
    grades = list(map(str, sorted(set(y), reverse=not rising)))
    verdict = cbr.verify(
        model, "a-fortiori", casebase=casebase_of(frame, y, outcomes=grades), features=["income"]
    )
    assert verdict.holds is rising and ("each of its trees" in verdict.method) is rising


def test_a_damaged_list_of_categories_is_refused(tmp_path):
    frame, _ = applicants()
    y, typed = frame.city.isin(["b", "d"]), frame[["city"]].astype("category")
    path, casebase = tmp_path / "model.json", casebase_of(frame, y)
    boosted(enable_categorical=True).fit(typed, y).save_model(path)
    keys = ("categories", "categories_nodes", "categories_segments", "categories_sizes")
    keys += ("offsets", "sorted_idx", "feature_segments")
    damaged = [path.read_text().replace(f'"{key}":[', f'"{key}":[77,', 1) for key in keys]
    text = LGBMClassifier(n_estimators=2, verbose=-1).fit(typed, y).booster_.model_to_string()
    keys = ("num_cat", "threshold", "cat_boundaries")
    damaged += [text.replace(f"\n{key}=", f"\n{key}=7", 1) for key in keys]
    for own in damaged:
        path.write_text(own)
        with pytest.raises(bcl.InputError, match="damaged"):
            cbr.hold(path, casebase)


# Models that are at fault only where one might not look.


def bias_of(model, frame, y, **more):
    return cbr.verify(model, "bias", casebase=casebase_of(frame, y, **more))


@pytest.mark.parametrize(
    "imputer",
    [SimpleImputer(strategy="constant", fill_value=-9), SimpleImputer(add_indicator=True)],
)
def test_bias_only_where_a_blank_was_filled_is_found_though_the_table_has_no_blank(imputer):
    frame, rng = applicants()
    blank = rng.random(500) < 0.2
    y = np.where(blank, frame.sex == "M", frame.income > 6)
    model = piped(numbers=imputer).fit(frame.assign(income=frame.income.mask(blank)), y)
    domain = {"income": {"order": "ascending", "min": 0}}
    found = bias_of(model, frame[~blank], y[~blank], dimensions=domain).counterexample
    assert found.changed == ["sex"]
    assert found.query.unknown == ["income"] or imputer.add_indicator


def test_bias_only_in_an_infrequent_or_an_unseen_city_is_found_or_left_out_in_words():
    frame, _ = applicants()
    rare = frame.city > "c"
    y = np.where(rare, frame.sex == "M", frame.income > 6)
    encoder = OneHotEncoder(min_frequency=0.1, handle_unknown="infrequent_if_exist")
    model = piped(city=encoder).fit(frame, y)
    verdict = bias_of(model, frame[~rare], y[~rare])
    assert verdict.holds and "only the casebase's values of city" in verdict.scope
    for city in ("d", "unseen"):
        table = frame[~rare].replace({"city": {"c": city}})
        assert bias_of(model, table, y[~rare]).counterexample.query.values["city"] == city


@pytest.mark.parametrize("third", ["X", "unseen", "m "])
def test_no_proof_covers_a_protected_value_that_was_not_tried(third):
    frame, _ = applicants()
    frame.loc[:60, "sex"] = third
    y = (frame.income > 6) & (frame.sex != third)
    known = [["F", "M"]] if third == "unseen" else "auto"
    encoder = OneHotEncoder(categories=known, handle_unknown="ignore")
    model = piped(sex=make_pipeline(SimpleImputer(strategy="most_frequent"), encoder)).fit(frame, y)
    verdict = bias_of(model, frame[61:], y[61:])
    assert verdict.holds is None and "values of sex that the casebase lacks" in repr(verdict)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "histogram"])
def test_native_categories_follow_the_model_s_own_order(library, tmp_path):
    frame, _ = applicants()
    y = np.where(frame.city.isin(["b", "d"]), frame.sex == "M", frame.income > 6).astype(int)
    frame["owner"] = frame.income % 2 == 0
    typed = frame.astype(
        {"city": pd.CategoricalDtype(list("ecabd")), "sex": pd.CategoricalDtype(["M", "F"])}
    )
    model = {
        "xgboost": boosted(enable_categorical=True, max_cat_to_onehot=1),
        "lightgbm": LGBMClassifier(n_estimators=9, min_data_per_group=5, verbose=-1, n_jobs=1),
        "histogram": ensemble.HistGradientBoostingClassifier(max_iter=9),
    }[library].fit(typed, y)
    held = cbr.hold(model, casebase_of(frame, y))
    require_exact(held, model, typed)
    assert cbr.verify(held, "bias").holds is False
    if library != "histogram":
        booster = model.get_booster() if library == "xgboost" else model.booster_
        booster.save_model(path := tmp_path / "model.json")
        for given in (path, booster):
            require_exact(cbr.hold(given, casebase_of(frame, y)), model, typed)
        plain = ~frame.city.isin(["b", "d"])
        verdict = bias_of(path, frame[plain], y[plain])
        assert verdict.holds is False or "only the casebase's values of city" in verdict.scope
        with pytest.raises(bcl.InputError, match="no category of 'city', or several, for z"):
            cbr.hold(path, casebase_of(frame.replace({"city": {"e": "z"}}), y))
    if library != "xgboost":  # which raises on a category that it has not seen
        other = frame.replace({"city": {"e": "unseen"}})
        held = cbr.hold(model, casebase_of(other, y))
        require_exact(held, model, other.astype({"city": "category", "sex": "category"}))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_bias_between_two_neighbouring_numbers_of_32_bits_is_found(dtype):
    frame, _ = applicants()
    frame["income"] = (2**23 + frame.income).astype(dtype)
    y = np.where(frame.income == 2**23 + 3, frame.sex == "M", frame.income > 2**23 + 6)
    model = piped(numbers=StandardScaler()).fit(frame, y)
    others = frame.income != 2**23 + 3
    held = cbr.hold(model, casebase_of(frame[others], y[others]))
    require_exact(held, model, frame)
    income = cbr.verify(held, "bias").counterexample.query.values["income"]
    assert (
        len(
            set(
                model.predict(
                    frame[:2].assign(income=income, sex=["F", "M"]).astype({"income": dtype})
                )
            )
        )
        == 2
    )


@pytest.mark.parametrize("final", [tree.DecisionTreeClassifier(), LOGISTIC()])
@pytest.mark.parametrize("rising", [False, True])
def test_a_negative_scale_turns_the_splits_round(final, rising):
    frame, _ = applicants()
    y = (frame.income > 6) == rising
    model = piped(final, StandardScaler())
    model.set_params(columntransformer__transformer_weights={"standardscaler": -2}).fit(frame, y)
    held = cbr.hold(model, casebase_of(frame, y))
    require_exact(held, model, frame)
    assert cbr.verify(held, "a-fortiori", features=["income"]).holds is rising


def test_a_blank_that_is_filled_with_a_threshold_goes_where_that_number_does():
    frame, _ = applicants()
    y, final = frame.income > 6, ensemble.HistGradientBoostingClassifier(max_iter=9)
    model = piped(final, SimpleImputer(strategy="constant", fill_value=6.5)).fit(frame, y)
    require_exact(cbr.hold(model, casebase_of(frame, y)), model, frame)


def test_a_column_that_only_some_folds_drop_is_not_cleared():
    frame, _ = applicants()
    y = (frame.income > 6) & (frame.sex == "M")
    model = CalibratedClassifierCV(piped(), cv=2).fit(frame, y)
    blind = CalibratedClassifierCV(piped(sex="drop"), cv=2).fit(frame, y)
    model.calibrated_classifiers_[0] = blind.calibrated_classifiers_[0]
    assert cbr.verify(model, "bias", casebase=casebase_of(frame, y)).holds is False


@pytest.mark.filterwarnings("ignore::cbr.ModelWarning")
def test_a_doubt_on_units_withholds_a_proof_that_rests_on_a_declared_range():
    frame, _ = applicants()
    man, debt = frame.sex == "M", np.arange(len(frame)) % 2
    columns = pd.DataFrame({"income": frame.income + 8, "sex_M": man, "debt": debt})
    y = (frame.income > 9 - 2 * man) | (debt == 1)
    model = tree.DecisionTreeClassifier(random_state=0).fit(columns, y)
    ranged = {"income": {"order": "ascending", "min": 1, "max": 12}}
    casebase = casebase_of(frame.assign(debt=debt), y, dimensions=ranged)
    verdict = cbr.verify(model, "bias", casebase=casebase)
    assert verdict.holds is None and "other units" in verdict.stopped


@pytest.mark.parametrize("final", [boosted(), tree.DecisionTreeClassifier(), LOGISTIC()])
def test_a_falling_calibration_turns_a_monotone_model_round(final):
    frame, _ = applicants()
    columns, y = frame[["income"]], (frame.income > 6).astype(int)
    model = CalibratedClassifierCV(FrozenEstimator(final.fit(columns, y)), cv=2).fit(columns, 1 - y)
    held = cbr.hold(model, casebase_of(frame, 1 - y))
    require_exact(held, model, columns)
    assert held.classifier.against({held.vocabulary.index("income"): 1})
    assert bcl.classifier_from_estimator(model).predict_all(columns) == list(map(str, 1 - y))


@pytest.mark.parametrize("classes", [["0", "1"], ["1", "0"]])
@pytest.mark.parametrize("cut", [None, 0.25, 0.5, 0.75])
@pytest.mark.parametrize("shares", [[0, 1, 2, 3], [0, 0, 1, 1]])
def test_a_cut_on_a_flat_part_of_a_calibration(shares, cut, classes):
    columns = pd.DataFrame({"income": np.arange(8.0).repeat(4)})
    y = (np.tile(np.arange(4), 8) < np.repeat(shares, 8)).astype(int)
    inner = tree.DecisionTreeClassifier().fit(
        pd.DataFrame({"income": np.arange(8.0).repeat(9)}),
        (np.tile(np.arange(9), 8) <= np.arange(8).repeat(9)).astype(int),
    )
    model = CalibratedClassifierCV(FrozenEstimator(inner), method="isotonic", cv=2).fit(columns, y)
    casebase = casebase_of(columns[::2], y[::2], protected=[])
    held = cbr.hold(model, casebase, classes=classes, cut=cut)
    higher = classes.index("1")
    truth = (
        model.predict(columns) == higher
        if cut is None
        else model.predict_proba(columns)[:, higher] >= cut
    )
    ours = by_trees(held, held.casebase.ranks)
    assert ((ours == truth[::2]) | (ours < 0)).all() and (ours < 0).mean() <= 0.25
    assert (held.own_outcomes == truth[::2]).all()


def test_a_target_encoding_need_not_keep_a_scale_s_order():
    frame, _ = applicants()
    y = frame.city.isin(["b", "c", "e"])
    model = piped(LOGISTIC(), "drop", preprocessing.TargetEncoder(cv=KFold(2))).fit(frame, y)
    kept = frame.city != "d"
    casebase = casebase_of(
        frame[kept], y[kept], dimensions={"income": "ascending", "city": list("abcde")}
    )
    assert cbr.verify(model, "a-fortiori", casebase=casebase).counterexample.changed == ["city"]


class Leaking(StandardScaler):
    def transform(self, rows):
        return np.asarray(rows)[:, ::-1]


def rarely(rows):
    return rows.mask(rows == 6.25, 0)


def replaced():
    scaler = StandardScaler()
    scaler.transform = rarely
    return scaler


@pytest.mark.parametrize(
    "step",
    [
        Leaking(),
        FunctionTransformer(rarely),
        replaced(),
        PCA(),
        preprocessing.Normalizer(),
        preprocessing.PolynomialFeatures(),
    ],
)
def test_any_other_step_is_only_run_but_a_column_dropped_before_it_is_irrelevant(step):
    frame, _ = applicants()
    frame["debt"], y = frame.income[::-1].to_numpy(), frame.income > 6
    imputer = SimpleImputer().set_output(transform="pandas")
    outer = by_column(
        (imputer, ["income", "debt"]), (OrdinalEncoder(), ["sex"]), verbose_feature_names_out=False
    )
    inner = by_column(("passthrough", ["income", "debt"]), verbose_feature_names_out=False)
    steps = [own.set_output(transform="pandas") for own in (outer, inner)]
    model = make_pipeline(*steps, step, forest()).fit(frame, y)
    held = cbr.hold(model, casebase_of(frame, y))
    assert "not known to treat each column alone" in held.matched.why_not
    verdict = cbr.verify(held, "bias")
    assert verdict.holds and "which the model is not given" in verdict.scope


def test_a_column_that_is_mixed_in_before_it_is_dropped_is_not_irrelevant():
    frame, _ = applicants()
    y = frame.sex == "M"
    columns = by_column(("passthrough", ["income"]), (OrdinalEncoder(), ["sex"]))
    model = make_pipeline(columns, Leaking(), by_column(("passthrough", [0])), forest())
    assert bias_of(model.fit(frame, y), frame, y).holds is False


def test_a_case_may_give_the_columns_that_are_dropped():
    frame, _ = applicants()
    y, given = frame.income > 6, frame.assign(reference=[f"R{at}" for at in range(500)])
    model = make_pipeline(by_column((StandardScaler(), ["income"])), forest()).fit(given, y)
    held = cbr.hold(model, casebase_of(frame, y))
    assert [p.outcome == "1" for p in held.predict_all(given)] == list(model.predict(given))
    assert list(held.explain(given.iloc[0].to_dict()).axp().features) == ["income"]
    assert cbr.verify(held, "bias").holds


def test_a_logarithm_limits_the_numbers_and_the_scope_says_so():
    frame, _ = applicants()
    y = frame.income > 6
    model = piped(boosted(), FunctionTransformer(np.log1p)).fit(frame, y)
    held = cbr.hold(model, casebase_of(frame, y))
    verdict = cbr.verify(held, "a-fortiori")
    assert verdict.holds and "income at least 0" in verdict.scope
    for ask in (held.predict_all, held.predict):
        with pytest.raises(bcl.InputError, match=r"income.*from 0 upwards"):
            ask(frame[:1].assign(income=-5.0))


def test_what_is_not_folded_says_why():
    frame, _ = applicants()
    y = frame.income > 6
    twice = by_column(("passthrough", ["income"]), (FunctionTransformer(np.sqrt), ["income"]))
    models = {
        "several functions of income": make_pipeline(twice, LOGISTIC()),
        "takes income as a category": piped(numbers=OneHotEncoder(handle_unknown="ignore")),
        "averages several": CalibratedClassifierCV(piped(), cv=2),
        "cannot be read": piped(boosted(objective="binary:logitraw")),
    }
    for why, model in models.items():
        assert why in cbr.hold(model.fit(frame, y), casebase_of(frame, y)).matched.why_not


def test_a_folded_model_is_pickled_held_again_and_refuses_a_blank_as_its_pipeline_does():
    frame, _ = applicants()
    y = frame.income + 2 * (frame.sex == "M") > 6
    model = piped(LOGISTIC(), SimpleImputer(), sex=OneHotEncoder()).fit(frame, y)
    held = cbr.hold(model, casebase := casebase_of(frame, y))
    copy = pickle.loads(pickle.dumps(held.classifier))
    assert (copy.outcomes(held.casebase.ranks) == model.predict(frame)).all()
    case = {"income": 5, "city": "a", "sex": None}
    assert held.predict(case).outcome is None
    with pytest.raises(bcl.InputError, match="no missing value"):
        copy.predict(case)
    held = cbr.hold(piped().fit(frame, y), casebase)
    assert (cbr.hold(held.classifier, casebase).own_outcomes == held.own_outcomes).all()


def test_the_least_number_of_a_logarithm_is_no_advice_and_does_not_bar_a_comparison():
    frame = applicants()[0][["income"]] + 20
    y = (frame.income < 22).astype(int)
    casebase = cbr.Casebase.from_table(frame.assign(loan=y), outcome_column="loan")
    steps = FunctionTransformer(np.log)
    linear = make_pipeline(steps, LOGISTIC(C=30)).fit(frame, y)
    held = cbr.hold(linear, casebase, cut=0.99)
    assert not held.own_outcomes.any() and held.predict({"income": 1}).outcome == "1"
    assert held.explain({"income": 25}).why_not("1") is None

    bare, bent = tree.DecisionTreeClassifier(), make_pipeline(steps, tree.DecisionTreeClassifier())
    bare, bent = (cbr.hold(model.fit(frame, y), casebase) for model in (bare, bent))
    for sides in ((bare, bent), (bent, bare), (cbr.fit(casebase), bent)):
        found = cbr.compare(*sides)
        assert not found.equivalent and "income at least 1e-06" in found.scope
    assert cbr.compare(bent, bent).equivalent


def test_a_split_that_a_logarithm_bends_is_no_sign_of_other_units():
    frame, _ = applicants()
    frame["income"] -= 1
    y = frame.income > 0
    model = piped(numbers=FunctionTransformer(np.log1p)).fit(frame, y)
    held = cbr.hold(model, casebase_of(frame, y))
    assert (held.own_outcomes == y).all()
    assert not held.doubts and cbr.verify(held, "a-fortiori").holds
    with pytest.raises(bcl.InputError, match="other units"):
        cbr.hold(model, casebase_of(frame.assign(income=1000 * frame.income + 500), y))


def test_trees_that_take_no_sparse_blank_are_still_read():
    frame, _ = applicants()
    y = frame.income + 2 * (frame.city == "b") > 6
    model = piped(forest(), StandardScaler(), sparse_threshold=1).fit(frame, y)
    held = cbr.hold(model, casebase_of(frame, y))
    assert not held.matched.why_not and not held.matched.takes_blank("income")
    require_exact(held, model, frame)


@pytest.mark.filterwarnings("ignore::cbr.ModelWarning")
def test_sparse_quantiles_put_zero_out_of_order():
    frame, _ = applicants()
    frame["income"] -= 1
    y = frame.income > 8
    quantiles = preprocessing.QuantileTransformer(n_quantiles=20, output_distribution="normal")
    model = make_pipeline(piped(sparse_threshold=1)[0], quantiles, LOGISTIC()).fit(frame, y)
    scores = model.predict_proba(frame.iloc[[0] * 3].assign(income=[0.001, 1, 0]))[:, 1]
    assert scores[0] < scores[1] / 10 < scores[2]
    held = cbr.hold(model, casebase_of(frame, y), cut=scores[1] / 10)
    assert held.own_outcomes.all()
    assert "income" in held.explain(frame.iloc[0].to_dict()).axp().features
