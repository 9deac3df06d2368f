"""Data frames keep their meaning, on the way in and on the way out."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier

import bcl
import cbr
from cbr.estimators import PrecedentClassifier

from_table = cbr.Casebase.from_table
DATA = {"income": [10, 20, 30, 40], "owner": [False, False, True, True], "outcome": [0, 1, 0, 1]}


@pytest.mark.parametrize("model", ["reason", "aacbr"])
@pytest.mark.parametrize("names", [["a", "b"], ["a", "n"]])
def test_a_row_is_a_case(model, names):
    data = {"id": list("wxyz"), "a": [1, 0, 0, 1], "b": [1, 0, 1, 0], "n": [5, 2, 3, 9]}
    frame = pd.DataFrame(data | {"outcome": [1, 0, 0, 1]})[["id", *names, "outcome"]]
    reasoner, own = cbr.fit(from_table(frame), model), pl.DataFrame(frame.to_dict("list"))
    rows = [
        frame[1:2],
        frame.iloc[1],
        frame[names].iloc[1],
        own[1],
        own.row(1, named=True),
        frame[names].to_numpy()[1],
    ]
    for row in rows:
        assert reasoner.predict(row).outcome == reasoner.explain(row).outcome == "0"
    assert reasoner.classifier.predict(frame[names][1:2]) == "0"
    assert list(frame.join(reasoner.check().to_frame()).conflicts) == [0] * 4
    with pytest.raises(cbr.InputError, match="one row"):
        reasoner.predict(frame)


@pytest.mark.parametrize("library", [pd, pl])
def test_list_cells_are_factors(library):
    frame = library.DataFrame({"facts": [["a, b", "c"], [], ["c"]], "outcome": [1, 0, 0]})
    casebase = from_table(frame)
    assert [case.situation.facts for case in casebase] == [["a, b", "c"], [], ["c"]]
    assert cbr.fit(casebase).predict(frame[0:1]).outcome == "1"
    with pytest.raises(cbr.InputError, match="holds lists"):
        from_table(library.DataFrame({"tags": [["a"], []], "outcome": [1, 0]}))


def test_categories_keep_their_order_or_their_lack_of_one():
    cells, levels, y = ["low", "mid", "high"], ["low", "mid", "high", "top"], [0, 1, 0]
    for frame in (
        pd.DataFrame({"care": pd.Categorical(cells, levels, ordered=True)}),
        pl.DataFrame({"care": pl.Series(cells, dtype=pl.Enum(levels))}),
    ):
        reasoner = cbr.fit(from_table(frame, y))
        assert (reasoner.vocabulary[0].values, reasoner.check().conflict_pairs) == (
            tuple(levels),
            1,
        )
    zones = pd.DataFrame({"zone": pd.Categorical([10, 20, 30])})
    assert from_table(zones, y).vocabulary[0].kind == "category"
    verdicts = pd.Categorical(["won", "lost", "won"], ["won", "lost"], ordered=True)
    assert from_table(zones, verdicts).vocabulary.outcomes == ("won", "lost")


def test_dates_and_nullable_numbers():
    frame = pd.DataFrame(
        {
            "x": pd.array([5, None, 7], "Int64"),
            "when": pd.date_range("2024-01-01", periods=3, tz="UTC"),
            "on": [date(2024, 1, day) for day in (3, 2, 1)],
            "wait": pd.to_timedelta([36, 24, 48], "h"),
        }
    )
    casebase = from_table(frame, [0, 1, 1], missing="drop")
    assert [case.situation.values for case in casebase] == [
        {"x": 5, "wait": 1.5},
        {"x": 7, "wait": 2},
    ]
    assert cbr.fit(casebase).predict(frame[2:]).outcome == "1"


@pytest.mark.parametrize(
    "index", [[3, 2, 1, 0], list("wxyz"), None, [("a", 1), ("a", 2), ("b", 1), ("b", 2)]]
)
def test_results_join_to_the_frame(index):
    frame = pd.DataFrame(DATA, index=index and pd.Index(index))
    frame.loc[frame.index[0], "income"] = None
    reasoner = cbr.fit(
        from_table(frame, missing="drop", ignore="owner", dimensions={"income": "ascending"})
    )
    result = reasoner.check()
    for findings in (result.to_frame(), cbr.audit(reasoner).to_frame()):
        assert frame.join(findings[["conflicts"]]).query("conflicts > 0").income.tolist() == [
            20,
            30,
        ]
    pair = result.conflicts_frame()
    assert (
        frame.loc[list(pair.higher)].income.item(),
        frame.loc[list(pair.lower)].income.item(),
    ) == (20, 30)
    assert frame.join(cbr.repair(reasoner).to_frame()).query("removed == True").income.item() == 20
    predicted = frame.join(reasoner.predict_all(frame[:0:-1]).to_frame())
    assert predicted.status.tolist()[1:] == ["conflict", "conflict", "decided"]
    if index == [3, 2, 1, 0]:
        assert result.conflicts() == [("2", "1")]


def test_results_join_to_a_polars_frame():
    frame = pl.DataFrame(DATA).drop("owner")
    for given in (frame, frame.lazy()):
        joined = frame.with_row_index("row").join(
            cbr.fit(from_table(given)).check().to_frame(), "row"
        )
        assert joined.filter(pl.col("conflicts") > 0)["income"].to_list() == [20, 30]


def test_outcomes_are_matched_by_label():
    frame = pd.DataFrame(DATA, index=list("wxyz"))
    y = frame.pop("outcome")
    for given in (y[::-1], y.to_frame()[::-1], y.to_numpy()[:, None], pl.DataFrame({"y": list(y)})):
        assert from_table(frame, given).outcomes.tolist() == DATA["outcome"]
    with pytest.raises(cbr.InputError, match="another index"):
        from_table(frame, y.reset_index(drop=True))


def test_32_bit_numbers_mean_what_they_print_as():
    x = np.array([0.1, 0.7], np.float32)
    frame = pd.DataFrame({"x": x, "n": [3, 3], "outcome": [1, 0]})
    reasoner = cbr.fit(from_table(frame))
    for row, outcome in enumerate("10"):
        for value in ([0.1, 0.7][row], x[row], float(x[row])):
            assert reasoner.predict({"x": value, "n": 3}).outcome == outcome
            assert reasoner.predict_all([{"x": value, "n": 3}])[0].outcome == outcome
        assert reasoner.predict(frame.iloc[row]).outcome == outcome
    assert PrecedentClassifier().fit(x[:, None], [1, 0]).decided([[0.1], [0.7]]).all()


def test_classes_that_are_numbers_are_not_taken_for_the_logics():
    tree = DecisionTreeClassifier().fit([[0], [1]], [1.0, 2.0])
    classifier = bcl.classifier_from_tree(tree, ["a"], ["a"])
    assert [str(list(classifier.implicants(x))) for x in (1, 2)] == ["[¬a]", "[a]"]
    with pytest.raises(cbr.InputError, match="not an outcome"):
        classifier.implicants(0)


@pytest.mark.parametrize("low", [1_000_000, 10**12, 0.1234567])
@pytest.mark.parametrize("labels", [[0, 1], [1, 0]])
def test_a_learned_threshold_parts_close_values(low, labels):
    amounts = [low, low + (1 if low > 1 else 1e-9)]
    reasoner = cbr.fit(
        from_table(pd.DataFrame({"x": amounts}), labels), "aacbr", thresholds=np.int64(4)
    )
    assert [int(reasoner.predict({"x": x}).outcome) for x in amounts] == labels
