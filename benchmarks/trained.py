"""Trained models: explanations against PyXAI, Veritas and CaDiCaL, monotonicity against Veritas,
and main reasons against SHAP."""

import contextlib
import io
import sys
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np

import bcl
import cbr
from benchmarks.timing import HEADER, Skipped, best, data, faster

ROWS, PATIENCE = 20, 5  # explained for each cell; and the seconds that Veritas gets for a query
NAMES = [f"x{at}" for at in range(30)]


def tables(size):
    from sklearn.datasets import load_breast_cancer

    rng = np.random.default_rng(1)
    weights = rng.normal(size=30) * rng.permutation(0.9 ** np.arange(30))

    def labelled(table):
        noisy = table @ weights + table[:, 0] * table[:, 1] + 0.3 * rng.normal(size=size)
        return table, (noisy > np.median(noisy)).astype(int)

    return {
        "30 binary features": labelled(rng.integers(2, size=(size, 30)).astype(float)),
        "30 numbers": labelled(rng.normal(size=(size, 30))),
        "breast-cancer": load_breast_cancer(return_X_y=True),
    }


def imported(estimator, table):
    return bcl.classifier_from_estimator(
        estimator, NAMES, NAMES * int(np.isin(table, (0, 1)).all())
    )


def explaining(ask, model, table):
    for row in table:
        ask(model.explain(row))


def pyxai(estimator):
    with patch.object(sys, "argv", sys.argv[:1]), contextlib.redirect_stdout(io.StringIO()):
        from pyxai import Explaining, Learning, Tools

        Tools.set_verbose(0)
        return Explaining.initialize(
            Learning.ModelIO.import_models(estimator, instances_type="tabular")[1]
        )


def asking_pyxai(ask, explainer, table):
    for row in table:
        explainer.set_instance(row)
        ask(explainer)


def one_tree(name, table, outcomes):
    from sklearn.tree import DecisionTreeClassifier

    estimator = DecisionTreeClassifier(max_depth=12, random_state=0).fit(table, outcomes)
    jobs = {
        "one AXp": (lambda d: d.axp(), lambda e: e.sufficient_reason(n=1)),
        "a smallest AXp": (lambda d: d.axp(smallest=True), lambda e: e.minimal_sufficient_reason()),
        "all CXps": (lambda d: list(d.cxps()), lambda e: e.contrastive_reason(n=every)),
    }
    every = find_spec("pyxai") and pyxai(estimator) and sys.modules["pyxai"].Explaining.ALL
    for job, (ours, theirs) in jobs.items():
        own = best(partial(explaining, ours), lambda: (imported(estimator, table), table[:ROWS]))
        peer = every and best(
            partial(asking_pyxai, theirs), lambda: (pyxai(estimator), table[:ROWS])
        )
        yield faster(f"a tree of depth 12, {name}: {job}", own, "PyXAI", peer, 2)


def veritas_finds(trees, box):
    """Is the sum positive somewhere in the box? None if that is not decided in time."""
    import veritas

    config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
    config.ignore_state_when_worse_than, config.stop_when_num_solutions_exceeds = 0.0, 1
    search, going = (
        config.get_search(trees, box),
        (veritas.StopReason.NONE, veritas.StopReason.OUT_OF_TIME),
    )
    while search.step_for(0.2, 20) in going:
        if search.time_since_start() > PATIENCE:
            return None
    return search.num_solutions() > 0


def veritas_trees(estimator):
    import veritas

    trees = veritas.get_addtree(estimator, silent=True)
    return trees, trees.negate_leaf_values()


def deletion_loop(sums, table):
    """A row that takes too long is given up, so the time is a lower bound."""
    import veritas

    for row in table:
        trees, start = sums[int(sums[0].eval(row[None])[0, 0] > 0)], perf_counter()
        box = {
            at: veritas.Interval(value, np.nextafter(value, np.inf)) for at, value in enumerate(row)
        }
        for at in range(len(row)):
            own = box.pop(at)
            if veritas_finds(trees, box) is not False:
                box[at] = own
            if perf_counter() - start > PATIENCE:
                break


def ensembles(name, table, outcomes):
    from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
    from xgboost import XGBClassifier

    asked = table[:: len(table) // ROWS][:ROWS]
    for title, estimator in {
        "XGBoost": XGBClassifier(n_estimators=100, max_depth=4),
        "gradient boosting": GradientBoostingClassifier(max_depth=4, random_state=0),
        "a forest": RandomForestClassifier(max_depth=6, random_state=0),
    }.items():
        estimator.fit(table, outcomes)
        ask = partial(explaining, lambda decision: decision.axp(ranges=False))
        own = best(ask, lambda e=estimator: (imported(e, table), asked))
        peer = find_spec("veritas") and best(
            deletion_loop, lambda e=estimator: (veritas_trees(e), asked)
        )
        yield faster(f"{title}, {name}: one AXp", own, "Veritas", peer, 2)


def veritas_falls(estimator, sign):
    """Can a rise in the first feature lower the sum? One feature is the least that it could ask."""
    import veritas

    trees, names = veritas_trees(estimator)[0], veritas.FeatMap(NAMES)
    for name in NAMES[1:]:
        names.use_same_id_for(*(names.get_index(name, copy) for copy in (0, 1)))
    both = names.transform(trees, 0).concat_negated(names.transform(trees, 1))
    cuts = trees.get_splits()[0]
    below, above = (
        veritas.Interval.from_hi(cut := cuts[len(cuts) // 2]),
        veritas.Interval.from_lo(cut),
    )
    ids = (names.get_feat_id(names.get_index(NAMES[0], copy)) for copy in (0, 1))
    both.set_base_score(0, both.get_base_score(0) - 1e-6)
    return veritas_finds(both, dict(zip(ids, (below, above)[::sign])))


def monotonicity(table, outcomes):
    from xgboost import XGBClassifier

    signs = tuple(1 if np.corrcoef(own, outcomes)[0, 1] > 0 else -1 for own in table.T)
    casebase = cbr.Casebase.from_table(table, outcomes, NAMES)
    for job, ways in (
        ("prove 100 constrained trees monotone", signs),
        ("refute it for free ones", None),
    ):
        estimator = XGBClassifier(n_estimators=100, max_depth=4, monotone_constraints=ways)
        estimator.fit(table, outcomes)
        assert cbr.verify(estimator, "a-fortiori", casebase=casebase).holds is bool(ways)
        own = best(partial(cbr.verify, estimator, "a-fortiori", casebase=casebase))
        answers = []
        peer = find_spec("veritas") and best(
            lambda e=estimator, a=answers: a.append(veritas_falls(e, signs[0]))
        )
        yield faster(
            f"{job}, 30 numbers", own, "Veritas" + ", undecided" * (None in answers), peer, 10
        )


def telco():
    import pandas as pd

    table = pd.read_csv(data("telco-raw.csv"), na_values=" ").drop(columns="customerID").dropna()
    columns = pd.get_dummies(table.drop(columns="Churn")).astype(float)
    return cbr.Casebase.from_table(table, outcome_column="Churn"), columns, table.Churn == "Yes"


def large_forest(forest, casebase, columns):
    """The peer gives a row up after a while, so its time is a lower bound."""
    from benchmarks.deletion import HardVote

    asked, names = range(0, 350 * ROWS, 350), [name.split("_")[0] for name in columns]
    groups = [[at for at, name in enumerate(names) if name == own] for own in dict.fromkeys(names)]

    def ours():
        held = cbr.hold(forest, casebase)
        for row in asked:
            held.explain(casebase[row]).axp(ranges=False, budget=None)

    def theirs():
        votes, classes = HardVote(forest, groups), forest.predict(columns).astype(int)
        for row in asked:
            votes.axp(columns.iloc[row].to_numpy(), classes[row], 3 * PATIENCE)

    yield faster("a default forest, telco: one AXp", best(ours), "CaDiCaL", best(theirs), 2)


def main_reasons(title, estimator, casebase, columns, sample):
    """SHAP is timed on a `sample` of the rows, and its time is scaled to all."""
    own = best(cbr.main_reasons, lambda: [cbr.hold(estimator, casebase)])
    peer = None
    if find_spec("shap"):
        from shap import TreeExplainer

        values = partial(TreeExplainer(estimator).shap_values, check_additivity=False)
        peer = best(partial(values, columns[:sample])) * len(columns) / sample
    yield faster(f"{title}, telco: main reasons of every row", own, "SHAP", peer, 2)


def on_telco():
    from sklearn.ensemble import RandomForestClassifier
    from xgboost import XGBClassifier

    casebase, columns, churned = telco()
    for trees, depth in ((100, 6), (500, 4), (100, 3)):
        boosted = XGBClassifier(n_estimators=trees, max_depth=depth, n_jobs=1).fit(columns, churned)
        title = f"XGBoost, {trees} trees of depth {depth}"
        yield from main_reasons(title, boosted, casebase, columns, len(columns))
    forest = RandomForestClassifier(random_state=0).fit(columns, churned)
    yield from main_reasons("a default forest", forest, casebase, columns, 200)
    yield from large_forest(forest, casebase, columns)


def rows():
    if not find_spec("xgboost") or not find_spec("sklearn"):
        raise Skipped("it needs scikit-learn and XGBoost")
    yield HEADER
    large, small = tables(5000), tables(3000)
    for name in ("30 binary features", "30 numbers"):
        with TemporaryDirectory() as folder, contextlib.chdir(folder):  # PyXAI leaves files
            yield from list(one_tree(name, *large[name]))
    for name in ("breast-cancer", "30 binary features"):
        yield from ensembles(name, *small[name])
    yield from monotonicity(*small["30 numbers"])
    with contextlib.suppress(Skipped):
        yield from on_telco()
