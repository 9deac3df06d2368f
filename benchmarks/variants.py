"""The variants of AA-CBR, against AA-CBR itself."""

from functools import partial

import cbr
from benchmarks.cases import feature_sets, names
from benchmarks.timing import HEADER, best, within


def _fit_and_predict(cases, model):
    factors = names(50)
    casebase = cbr.Casebase.from_cases(
        cases, factors=factors, outcomes=[0, 1], tiers=[factors[:25]]
    )
    return cbr.fit(casebase, model).predict_all([facts for facts, _ in cases])


def rows():
    yield HEADER
    cases = feature_sets(10_000, 50)
    plain = best(partial(_fit_and_predict, cases, "aacbr"))
    for model in ("preferences", "supported", "cautious-preferences", "cautious-supported"):
        ours = best(partial(_fit_and_predict, cases, model))
        yield within(f"fit and predict, 10,000 cases × 50, {model}", ours, "AA-CBR", plain, 5)
