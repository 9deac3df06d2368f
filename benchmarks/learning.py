"""AA-CBR and cAA-CBR as classifiers: against a tuned tree, and under label noise.

It also redraws docs/label-noise.svg.
"""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

import cbr
from benchmarks.timing import ROOT, data
from cbr.estimators import AACBRClassifier, CautiousClassifier
from cbr.evaluation import tree_search

MOST = 5000  # rows of a table
NOISE = (0, 0.05, 0.1, 0.2, 0.3)
TABLES = {  # those without options have a schema
    "admission": {},
    "arrests": {},
    "asylum": {},
    "compas": {},
    "house-votes": {"outcome_column": "party"},
    "loan-applications": {},
    "mushroom-22": {"outcome_column": "Label"},
    "telco-raw": {"outcome_column": "Churn", "ignore": ["customerID"]},
    "welfare-A": {},
}
MODELS = {"AA-CBR": "#0b62a4", "cAA-CBR": "#c4500a", "tuned tree": "#666"}


def table(name, most=MOST):
    """A sample of the complete rows, as a data frame and its outcomes."""
    options = TABLES[name] or {"schema": data(f"{name}.schema.yaml")}
    cases = cbr.load(data(f"{name}.csv"), missing="drop", **options)
    cases = cases.take(np.random.default_rng(0).permutation(len(cases))[:most])
    columns = {
        f.name: pd.Categorical(cases.column(f.name), f.values, f.kind == "ordered")
        if f.kind in ("ordered", "category")
        else np.array(cases.column(f.name), float)
        for f in cases.vocabulary
    }
    return pd.DataFrame(columns), cases.outcomes


def measure(X, y, noise=0, seed=0, **options):
    """(accuracy, size) of each model, over 5 folds. Only training labels are flipped."""
    noisy = y ^ (np.random.default_rng(seed).random(len(y)) < noise)
    ordered = [name for name in X if getattr(X[name].dtype, "ordered", False)]
    numbers = pd.get_dummies(X.assign(**{n: X[n].cat.codes for n in ordered})).to_numpy(float)
    found = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
        for kind in (AACBRClassifier, CautiousClassifier):
            ours = kind(**options).fit(X.iloc[train], noisy[train])
            found.append((ours.score(X.iloc[test], y[test]), ours.reasoner_.size[0]))
        tree = tree_search(len(train)).fit(numbers[train], noisy[train])
        found.append((tree.score(numbers[test], y[test]), tree.best_estimator_.tree_.node_count))
    return np.reshape(found, (5, len(MODELS), 2)).mean(axis=0)


def cells(job, found):
    return [job, *(f"{accuracy:.1%}, {size:.1f}" for accuracy, size in found)]


def plot(curves):
    """Accuracy and size side by side. `curves` is indexed by noise, model and measure."""

    def text(x, y, words, anchor="middle", fill="#222"):
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{fill}">{words}</text>'

    parts, top = [], 50 * np.ceil(curves[..., 1].max() / 50)
    panels = ("Accuracy", 0.5, 1, "{:.0%}"), ("Size (arguments or nodes)", 0, top, "{:.0f}")
    for at, (title, low, high, form) in enumerate(panels):
        left = 50 + 320 * at
        xs = left + 250 * np.array(NOISE) / NOISE[-1]
        parts += [text(left + 125, 20, title), text(left + 125, 228, "Training labels flipped")]
        parts += [text(x, 208, f"{noise:.0%}") for x, noise in zip(xs, NOISE)]
        for y, value in zip(np.linspace(190, 35, 6), np.linspace(low, high, 6)):
            parts.append(f'<path d="M{left} {y:.0f}h250" stroke="#ddd"/>')
            parts.append(text(left - 6, y + 4, form.format(value), "end"))
        for model, colour in enumerate(MODELS.values()):
            ys = 190 - 155 * (curves[:, model, at] - low) / (high - low)
            points = " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys))
            parts.append(f'<polyline points="{points}" {stroke(model, colour)}/>')
    for model, (name, colour) in enumerate(MODELS.items()):
        parts.append(f'<path d="M{150 + 130 * model} 248h30" {stroke(model, colour)}/>')
        parts.append(text(186 + 130 * model, 252, name, "start", colour))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="650" height="265" font-size="12"'
        ' font-family="Helvetica,Arial,sans-serif">\n<rect width="650" height="265" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def stroke(model, colour):
    dashes = ("none", "7 3", "2 3")[model]
    return f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'


def rows():
    yield ["data", *(f"{name}: accuracy, size" for name in MODELS)]
    found = []
    for name in TABLES:
        found.append(measure(*table(name)))
        yield cells(name, found[-1])
    mean = np.mean(found, axis=0)
    yield cells("mean", mean)
    gaps, shares = 100 * (mean[:2, 0] - mean[2, 0]), mean[:2, 1] / mean[2, 1]
    verdicts = (
        f"{gap:+.1f} points, {share:.0%} of its size" + " **missed**" * (gap < -1 or share >= 1 / 3)
        for gap, share in zip(gaps.tolist(), shares.tolist())
    )
    yield ["against the tree", *verdicts, "target: within 1 point, under 33%"]
    curves, mushrooms = [], table("mushroom-22", 1000)
    for noise in NOISE:
        runs = [measure(*mushrooms, noise, s, thresholds=None, incoherent="keep") for s in range(3)]
        curves.append(np.mean(runs, axis=0))
        yield cells(f"mushroom-22, as defined, {noise:.0%} flipped", curves[-1])
    for how, options in (("majority of twins", {"thresholds": None}), ("default options", {})):
        runs = [measure(*mushrooms, 0.2, seed, **options) for seed in range(3)]
        yield cells(f"mushroom-22, {how}, 20% flipped", np.mean(runs, axis=0))
    (ROOT / "docs" / "label-noise.svg").write_text(plot(np.array(curves)))
