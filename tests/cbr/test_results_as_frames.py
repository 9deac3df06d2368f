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
ASCENDING = {"x": "ascending", "z": "ascending"}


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


def audited(library, z=5, dimensions=ASCENDING):
    """The third and the fourth case conflict."""
    cells = {"x": [1, 2, 3, 4, 5], "z": [1, 2, 3, 4, z], "year": [1, 2, 3, 4, 5]}
    frame = library.DataFrame(cells | {"outcome": [0, 0, 1, 0, 1]})
    frame = frame.set_axis(list("abcde")) if library is pd else frame
    return cbr.fit(cbr.Casebase.from_table(frame, ignore="year", dimensions=dimensions), "result")


def columns(result, *names):
    frame = pickle.loads(pickle.dumps(result)).to_frame()
    return [frame[name].to_list() for name in names]


@pytest.mark.parametrize("library", [pd, pl])
def test_every_table_of_results_is_a_frame(library):
    reasoner = audited(library)
    statuses = cbr.history(reasoner, "year")
    assert isinstance(statuses.to_frame(), library.DataFrame)
    assert columns(statuses, "earlier_cases") == [["open", "open", "open", "forbidden", "forced"]]
    assert type(statuses[1:]) is type(statuses == "open") is np.ndarray
    assert statuses[3] == "forbidden" and (statuses == "open").mean() == 0.6
    assert columns(cbr.hidden_conflicts(reasoner), "feature", "pairs") == [["x", "z"], [0, 0]]
    assert columns(cbr.leaks(reasoner), "column", "share") == [[], []]
    blanks = cbr.blanks_to_look_up(reasoner.on(audited(library, z=None).casebase.relabel([4])))
    assert columns(blanks, "row", "feature") == [["e" if library is pd else 4], ["z"]]
    relabelled = columns(cbr.repair(reasoner, relabel=True), "new_outcome")[0]
    assert relabelled in ([0, 0, 0, 0, 1], [0, 0, 1, 1, 1])
    added = library.DataFrame({"x": [0, 9], "z": [0, 9], "outcome": [0, 0]})
    permitted, opponents = columns(cbr.permits(reasoner, added), "permitted", "forbidden_by")
    assert permitted == [True, False] and list(map(len, opponents)) == [0, 2]
    sides = cbr.solve_sides(audited(library, dimensions=None).given.take([0, 1, 2]))
    assert columns(sides, "feature", "forced") == [["x", "z"], [False, False]]
    imitation = cbr.reproduce(lambda case: case["x"] > 2, reasoner.casebase, "result", 2)
    assert list(imitation.to_frame()["model"]) == ["result", "majority"]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_comparison_gives_frames(library):
    reasoner = audited(library)
    comparison = cbr.compare(
        reasoner.on(reasoner.casebase.take([0, 2])), reasoner.on(reasoner.casebase.take([0]))
    )
    total = sum(comparison.counts.values())
    assert columns(comparison.counts, "first", "second", "situations") == [[1], [None], [total]]
    x, z, first = columns(comparison.differences(), "x", "z", "first")
    assert min(x) == min(z) == 3 and first == [1] * total
    assert columns(comparison.rules(), "rule") == [[str(d.where) for d in comparison.rules()]]
    with pytest.raises(cbr.Stopped):
        comparison.differences(timeout=-1).to_frame()


def test_counts_too_large_for_polars_become_floats():
    names = [f"f{at}" for at in range(200)]
    sides = (
        cbr.fit(cbr.Casebase.from_cases([(["f0"], x)], factors=names, default=0)) for x in (0, 1)
    )
    assert columns(cbr.compare(*sides).counts, "situations") == [[2.0**199]]


def test_lists_of_figures_are_frames():
    frame = pd.DataFrame(designs.offices(np.random.default_rng(0), 300)).assign(value=range(300))
    casebase = cbr.Casebase.from_table(frame, outcome_column="y", by="judge", ignore="value")
    reasoner = cbr.fit(casebase)
    for found in (cbr.groups(reasoner), cbr.gaps_by(reasoner), cbr.trends(reasoner, "value")):
        for table in (found.to_frame(), found.to_frame("polars")):
            assert list(table["low"]) == [entry.low for entry in found] and "value" in table.columns
    scores = cbr.evaluate(casebase, ["majority"])
    assert scores.to_frame().accuracy.tolist() == [score.accuracy for score in scores]
