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


LOW_HIGH = ["low", "low", "high", "high"]


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (pd.Series([1, 1, 2, 2], dtype="category"), {}),
        (pd.Series([False, False, True, True], dtype="category"), {}),
        (pd.Series(pd.Categorical(LOW_HIGH, ["low", "mid", "high"], ordered=True)), {}),
        (pd.Series(pd.Categorical([9, 9, 3, 3], [9, 5, 3], ordered=True)), {}),
        (pd.cut(pd.Series([1, 2, 8, 9]), [0, 5, 10]), {}),
        (pd.Series([0, 0, 1, 1], dtype="Int8"), {}),
        (pd.Series([0.5, 0.5, 1.5, 2.5], dtype="Float64"), {}),
        (pd.Series([False, False, True, True], dtype="boolean"), {}),
        (pd.Series([False, False, True, True], dtype=object), {}),
        (pd.Series([" a  b", " a  b", "c ", "c "], dtype="string"), {}),
        (pd.Series(["$1,000", "$1,000", "$2,000.50", "$3,000"]), {}),
        (pd.Series(LOW_HIGH), {"positive": "high"}),
        (pd.Series([1, 1, 5, 5]), {"positive": ">=3"}),
        (pl.Series(LOW_HIGH, dtype=pl.Enum(["low", "mid", "high"])), {}),
        (pl.Series(LOW_HIGH, dtype=pl.Categorical), {}),
        (pl.Series([0.1, 0.1, 0.2, 0.3], dtype=pl.Float32), {}),
        (pl.Series([2, 2, 1, 1], dtype=pl.UInt8), {"positive": 1}),
        (np.array([0.1, 0.1, 0.2, 0.3], np.float32), {}),
        (np.array(LOW_HIGH), {"positive": "low"}),
        (np.array([[0], [0], [1], [1]]), {}),
        ([False, False, True, True], {}),
    ],
)
def test_labels_come_back_in_their_own_type(y, options):
    library = pl if isinstance(y, pl.Series) else pd
    frame = library.DataFrame({"x": [2, 3, 4, 5]})
    casebases = [cbr.Casebase.from_table(frame, y, **options)]
    if isinstance(y, library.Series):
        whole = library.DataFrame({"x": frame["x"], "Won ": y})
        casebases.append(cbr.Casebase.from_table(whole, outcome_column="won", **options))
    for casebase in casebases:
        reasoner = cbr.fit(pickle.loads(pickle.dumps(casebase)))
        predicted = reasoner.predict_all(frame).to_frame()["predicted"]
        if isinstance(y, library.Series):
            assert predicted.dtype == y.dtype or y.dtype == object
        assert (predicted == (y if isinstance(y, library.Series) else np.ravel(y))).mean() == 1


def test_labels_follow_their_rows_and_merged_ones_stay_text():
    frame = pd.DataFrame({"x": [2, 3, 4, 5]}, index=list("abcd"))
    y = pd.Series([7, None, 3, 3], index=list("dcba"), dtype="Int64")
    predicted = cbr.fit(cbr.Casebase.from_table(frame, y)).predict_all(frame).to_frame().predicted
    assert predicted.tolist() == [3, 3, pd.NA, 7]
    merged = cbr.fit(cbr.Casebase.from_table(frame, [1, 2, 3, 3], positive=3))
    assert merged.predict_all(frame).to_frame().predicted.tolist() == ["not 3", "not 3", "3", "3"]


def test_lists_of_figures_are_frames():
    frame = pd.DataFrame(designs.offices(np.random.default_rng(0), 300)).assign(value=range(300))
    casebase = cbr.Casebase.from_table(frame, outcome_column="y", by="judge", ignore="value")
    reasoner = cbr.fit(casebase)
    for found in (cbr.groups(reasoner), cbr.gaps_by(reasoner), cbr.trends(reasoner, "value")):
        for table in (found.to_frame(), found.to_frame("polars")):
            assert list(table["low"]) == [entry.low for entry in found] and "value" in table.columns
    scores = cbr.evaluate(casebase, ["majority"])
    assert scores.to_frame().accuracy.tolist() == [score.accuracy for score in scores]
