"""Results come back as frames, with outcomes in the user's own type."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import cbr
from benchmarks import designs


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    "y",
    [[0, 0, 1, 1], [False, False, True, True], [1.0, 1.0, 2.0, 2.0], [1, 2, 5, 5], list("aabb")],
)
def test_perfect_predictions_equal_the_labels(library, y):
    frame = library.DataFrame({"x": [2, 3, 4, 5]})
    reasoner = cbr.fit(cbr.Casebase.from_table(frame, library.Series(y)))
    predicted = list(
        pickle.loads(pickle.dumps(reasoner.predict_all(frame))).to_frame()["predicted"]
    )
    assert predicted == y and list(map(type, predicted)) == list(map(type, y))
    assert list(cbr.audit(reasoner).to_frame("polars")["outcome"]) == y


def test_lists_of_figures_are_frames():
    frame = pd.DataFrame(designs.offices(np.random.default_rng(0), 300)).assign(value=range(300))
    casebase = cbr.Casebase.from_table(frame, outcome_column="y", by="judge", ignore="value")
    reasoner = cbr.fit(casebase)
    for found in (cbr.groups(reasoner), cbr.gaps_by(reasoner), cbr.trends(reasoner, "value")):
        for table in (found.to_frame(), found.to_frame("polars")):
            assert list(table["low"]) == [entry.low for entry in found] and "value" in table.columns
    scores = cbr.evaluate(casebase, ["majority"])
    assert scores.to_frame().accuracy.tolist() == [score.accuracy for score in scores]
