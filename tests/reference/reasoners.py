"""A small random reasoner of every kind, for the tests that hold each to its definition."""

import random
from dataclasses import replace

import numpy as np

import cbr
from cbr.definitions.hierarchy import why_no_pass
from cbr.reasoners.registry import MODELS, taking
from tests.reference import grades
from tests.reference.casebases import random_casebase
from tests.reference.hierarchy import random_hierarchy
from tests.reference.variants import random_tiers


class Overlapping(cbr.Definition):
    """A user's reasoner whose tables of conflicts overlap, form triangles, and list rows twice."""

    def conclusions(self, cases, query):
        outcomes = range(len(cases.algebra.vocabulary.outcomes))
        constant = cases.algebra.constant
        return [
            cases.some(lambda c, x=x: constant(c.outcome == x) & c.situation.same(query))
            for x in outcomes
        ]

    def opposed(self, cases):
        rows, x = np.arange(len(cases.ranks)), cases.outcomes.astype(int)
        for ranks in cases.ranks.T[:2].astype(int):
            yield rows, np.c_[ranks, 1 - x], rows, np.c_[ranks, -x]
        total = cases.ranks.sum(axis=1).astype(int)
        lower = np.r_[np.c_[total + 1, x], np.c_[total + 2, 0 * x]]
        yield np.r_[rows, rows], lower, rows, np.c_[total, 0 * x]


def _plain(seed, model, within):
    plain = random_casebase(seed, categories=True)
    tiers = random_tiers(random.Random(seed), list(plain.domains()))
    casebase, options = plain.casebase(sided=seed % 4 > 0, tiers=tiers), {}
    if isinstance(model, str) and "thresholds" in MODELS[model].options and seed % 2:
        options = {"thresholds": {"n": [15, 30]}} if plain.numeric else {"incoherent": "majority"}
    if within and len(casebase.vocabulary):
        casebase = replace(casebase, within=random.Random(seed).choice(casebase.vocabulary.names))
    return cbr.fit(casebase, model, **options)


def _hierarchy(seed, within):
    """Return one whose cases record every finding, and that a single pass decides."""
    while True:
        casebase = random_hierarchy(seed := seed * 2 + 2, noise=0.3).casebase()
        whole = cbr.fit(casebase, "hierarchy")
        if not why_no_pass(whole.nodes, whole.values):
            return cbr.fit(replace(casebase, within="a"), "hierarchy") if within else whole


def _graded(seed, model, blanks, within):
    rng = random.Random(seed)
    count = rng.randint(2 if blanks else 3, 4)
    casebase = grades.casebase(grades.random_rows(rng, count, blanks), count)
    return cbr.fit(replace(casebase, within="a") if within else casebase, model)


class Same(cbr.Definition):
    """A user's reasoner whose conflicts are the default ones, twins."""

    conclusions = Overlapping.conclusions


PLAIN = [
    model for model in MODELS if model in taking("thresholds") or model in ("reason", "result")
]
KINDS = {
    **{model: lambda seed, model=model: _plain(seed, model, False) for model in PLAIN},
    **{
        f"{model} within": lambda seed, model=model: _plain(seed, model, True)
        for model in ("reason", "aacbr", "cautious-supported")
    },
    "hierarchy": lambda seed: _hierarchy(seed, False),
    "hierarchy within": lambda seed: _hierarchy(seed, True),
    "grades": lambda seed: _graded(seed, "result", 0, False),
    "blanks": lambda seed: _graded(seed, "result", 0.25, False),
    "own": lambda seed: _plain(seed, Overlapping(), False),
    "own within": lambda seed: _plain(seed, Overlapping(), True),
    "own grades": lambda seed: _graded(seed, Overlapping(), 0, False),
    "twin grades": lambda seed: _graded(seed, Same(), 0, False),
    "twin grades within": lambda seed: _graded(seed, Same(), 0, True),
}
