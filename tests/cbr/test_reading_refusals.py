"""Input that cannot be read or written, and the words with which it is refused."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cbr
from cbr.files import formats, write
from cbr.inquiries.schema_template import schema_text
from cbr.reading import data_frames as frames
from cbr.reading import table, workbook
from cbr.reading import yaml_json as markup
from tests.cbr.test_files import read

pytestmark = pytest.mark.usefixtures("folder")
TABLE = "x,kind,Label\n1,a,no\n2,b,yes\n3,c,yes\n"
GRADES = "x,Label\n1,1\n2,2\n3,3\n"
CASE = "cases: [{facts: [a], outcome: 1}]\n"
TALLY = "a,freq,Label\nno,5,no\nno,7,yes\nyes,3,no\nyes,9,yes\n"
X = pd.DataFrame({"x": [2, 3]})
from_table = cbr.Casebase.from_table


def refused(words):
    return pytest.raises(cbr.InputError, match=re.escape(words))


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("x,Label,class\n1,no,a\n", {}, "either 'Label' or 'class' could be the outcome"),
        ("x,z,Label\n1,,no\n2,,yes\n", {"fill": {"z": "mode"}}, "all blank, so it has no mode"),
        (TABLE + "4,,no\n", {"fill": {"kind": "median"}}, "no order, so it has no median"),
        (TABLE, {"count": "x", "within": "x"}, "counts the rows, so it cannot also group"),
        ("name,Label\nAl,no\nBo,yes\n", {}, "no column is left to compare: 'name' describes"),
        (TABLE, {"dimensions": ["y"]}, "the schema declares a column 'y'"),
        (TABLE, {"factors": ["Label"], "outcome_column": "Label"}, "has another job"),
        (TABLE + "4,,no\n", {"within": "kind"}, "in no group. Add missing='drop'"),
        (TABLE, {"tiers": [["x"], ["kind"]], "by": "kind"}, "take it out of the tiers too"),
        (TABLE, {"tiers": [["x"], ["x"]]}, "most preferred first and each once"),
        (TABLE, {"positive": ">=2"}, "needs outcomes that are numbers, or `outcomes`"),
        (TABLE, {"positive": "yess"}, "no case has the outcome 'yess'. Did you mean 'yes'?"),
        (TABLE, {"outcomes": ["yes", "true"]}, "'yes' and 'true' mean the same"),
        (TABLE, {"outcomes": ["no", "so", "yet"]}, "line 3, case 2: 'yes' is not one of the"),
        (TABLE, {"header_row": 0}, "header_row must be a line's number"),
        (TABLE, {"missing": "skip"}, "missing must be 'unknown' or 'error' or 'drop'"),
        (TABLE, {"no_header": "perhaps"}, "no_header must be true or false"),
        (GRADES + "4,4\n5,high\n", {}, "'high' is not a number like the others"),
        ('x,Label\n1,"1,500"\n2,"2,500"\n3,900\n', {}, "Give decimal=',' or decimal='.'"),
        ("x,reason,Label\n1,in a hurry,no\n2,,yes\n", {}, "free text, add ignore='reason'"),
        ("x,z,reason,Label\n,1,x,no\n2,3,,yes\n", {}, "'x' is blank, so it cannot be a reason"),
        ("k,reason,Label\na,k,no\nb,,yes\n", {}, "'k' has no order, so it cannot be a reason"),
        ("x,reason,Label\n1,x,1\n2,,2\n3,,3\n", {}, "a graded outcome takes no reason"),
        (TALLY, {}, "stands for, add count='freq'"),
        (TALLY.replace("7", "1.5"), {"count": "freq"}, "line 3, column 'freq': a count must be"),
        ("a,n,Label\nno,0,no\nyes,0,yes\n", {"count": "n"}, "every count in 'n' is 0"),
        (b"x,Label\n\x81,no\n", {}, "its encoding is not known"),
    ],
)
def test_tables(content, options, words):
    with refused(words):
        read(content, **options)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CASE + "hierarchy: {outcome: {}}", "'outcome': it has no children"),
        (CASE + "hierarchy: {outcome: {for: [a, a]}}", "'a' is listed twice"),
        (CASE + "hierarchy: {outcome: {for: [n]}, n: {for: [outcome]}}", "there is a cycle"),
        (CASE + "hierarchy: {n: {for: [a]}}", "it has no top"),
        (CASE + "hierarchy: {n: {for: [a]}, 'n ': {for: [a]}}", "'n' is given twice"),
        (CASE + "hierarchy: {outcome: {for: [a]}, n: {for: [a]}}", "'n' does not lead to"),
        (CASE + "hierarchy: {outcome: {for: [a]}, a: {for: [b]}}", "both a finding and a feature"),
        (CASE + "hierarchy: {outcome: {for: [b]}}", "neither a feature nor a finding"),
        ("cases: [{values: {k: x}, outcome: 1}]\nhierarchy: {outcome: {for: [k]}}", "a category"),
        ("cases: [{facts: [a], outcome: won}]\nhierarchy: {outcome: {for: [a]}}", "last outcome"),
        ("cases: [{findings: {n: yes}, outcome: 1}]", "it has no `hierarchy`"),
        (
            "cases: [{findings: {n: no}, outcome: 1}]\nhierarchy: {outcome: {for: [a]}}",
            "'n' is not",
        ),
        ("cases: [{facts: [a], unknown: [a], outcome: 1}]", "'a' is both given and unknown"),
        ("cases: {a: 1}", "cases must be a list"),
        (CASE + "within: b", "cannot group within 'b'"),
        (CASE + "outcomes: [0, 1, 2]\nfactors: {a: 1}", "the lowest grade or the highest"),
        (CASE + "dimensions: {n: [low, low]}", "must list each value once"),
        (CASE + "dimensions: {n: {order: [a, b], min: 1}}", "integer, min and max are for numbers"),
        (CASE + "dimensions: {n: {min: 2, max: 1}}", "min must not exceed max"),
        (CASE + "missing: drop", "do not apply to this format"),
        ("factors: [a]", "a schema is given as `schema`"),
        ("- {id: default, factors: [a], outcome: 0}", "at most one entry 'default'"),
        (CASE + "---\n" + CASE, "several YAML documents"),
        ("[a]: 1", "a key must be plain text"),
        ("<<: a", "<< must merge a mapping"),
        ("[" * 31 + "]" * 31, "nested more than 30 levels"),
    ],
)
def test_yaml(content, words):
    with refused(words):
        read(content, "t.yaml")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.json", "9" * 5000, "a number with too many digits"),
        ("t.json", '{"a": 1, "a": 2}', "t.json: the key 'a' appears twice"),
        ("t.jsonl", "\n", "it is empty"),
    ],
    ids=["deep", "long", "twice", "empty"],
)
def test_json(name, content, words):
    with refused(words):
        read(content, name)


@pytest.mark.parametrize(
    ("trees", "words"),
    [
        ("{a: {}, b: {}}", "there are several under domain_models"),
        ("{a: {issues: {i: {factors: [g]}}}}", "'g' is not a factor with the favored_side"),
        ("{a: {issues: {i: {factors: [f]}, j: {factors: [f]}}}}", "it must have one top issue"),
    ],
)
def test_an_issue_tree_that_cannot_be_used_is_noted(trees, words):
    cases = "case_collections: {c: {cases: [{factors: [f], winner: p}]}}"
    content = f"factors: {{f: {{favored_side: p}}}}\n{cases}\ndomain_models: {trees}"
    assert words in read(content, "t.yaml").notes[0]


def new_cases(content, old=TABLE, **options):
    Path("new.csv").write_text(content)
    return cbr.load_cases("new.csv", read(old, **options))


def fit_tree_without_features():
    return cbr.evaluate(read(TABLE + TABLE[13:], ignore=["x", "kind"]), "tree", 2)


CALLS = {
    "cannot read it (No such file": lambda: cbr.load("absent.csv"),
    "a row for each case and a column for each feature": lambda: from_table([1, 2]),
    "y must list an outcome for each row": lambda: from_table(X, "x"),
    "y must be one column": lambda: from_table(X, np.eye(2)),
    "y has 3 outcomes for 2 rows": lambda: from_table(X, [0, 1, 1]),
    "named 'outcome' beside y": lambda: from_table(X.assign(outcome=1), [0, 1]),
    "a DataFrameGroupBy is no table": lambda: from_table(X.groupby("x")),
    "one name for each of its 1 columns": lambda: from_table(X, columns=["a", "b"]),
    "columns differ in length": lambda: from_table({"x": [1], "outcome": [0, 1]}),
    "it is empty": lambda: from_table(pd.DataFrame()),
    "(1, 2, 3, 4) is not a case": lambda: cbr.Casebase.from_cases([(1, 2, 3, 4)]),
    "See Casebase.from_table": lambda: cbr.Casebase.from_cases(X),
    "For a file, use cbr.load_cases": lambda: read(TABLE).new_cases("new.csv"),
    "'z' is not a feature of the casebase": lambda: new_cases("x,kind,z\n1,a,5\n"),
    "so it is no case. Delete it": lambda: new_cases(TABLE + "Source: ours,,\n"),
    "cannot be compared with >=2": lambda: new_cases("x,Label\n1,hi\n", GRADES, positive=">=2"),
    "no case has the id '9'": lambda: read(TABLE).row("9"),
    "it has no 'year'": lambda: read(CASE, "t.yaml").column("year"),
    "a constraint names 'x'": lambda: read(TABLE, constraints=["x > 0"]).set_aside(["x"]),
    "fill={'x': VALUE}": lambda: read(TABLE + ",a,no\n").require_no_blanks("this"),
    "not a library of frames": lambda: cbr.audit(cbr.fit(read(TABLE))).to_frame("arrow"),
    "has seen the held-out cases": lambda: cbr.evaluate(read(TABLE, fill="mode")),
    "Use more cases or other `folds`": lambda: cbr.evaluate(read(TABLE)),
    "the tree needs at least one feature": fit_tree_without_features,
    "says yes for every case": lambda: cbr.reproduce(lambda case: "yes", read(TABLE)),
    "only a table needs a schema": lambda: schema_text(read(CASE, "t.yaml")),
    "can be written as .yaml, .yml, .json": lambda: cbr.save(read(CASE, "t.yaml"), "o.csv"),
    "no case is left, and a table needs one": lambda: cbr.save(read(TABLE).take([]), "o.csv"),
    "`positive` merged": lambda: cbr.save(read(GRADES, positive="3").relabel([0]), "o.csv"),
    "cannot write it (No such file": lambda: cbr.save(read(TABLE), "absent/o.csv"),
    "written as .csv, .tsv or .xlsx": lambda: write.write_sheet("o.txt", {"a": [1]}, ()),
    "written in ascii": lambda: cbr.save(
        read(TABLE + "4,,no\n", encoding="ascii", fill={"kind": "é"}), "o.csv"
    ),
    "there is no sheet 'Two'": lambda: read(write.as_workbook([["x"]]), "t.xlsx", sheet="Two"),
}


@pytest.mark.parametrize("words", CALLS)
def test_calls(words):
    with refused(words):
        CALLS[words]()


def test_limits(monkeypatch):
    monkeypatch.setattr(formats, "MAX_TABLE_BYTES", 10)
    with refused("it is larger than the limit"):
        read(TABLE)
    monkeypatch.setattr(workbook, "MAX_TABLE_BYTES", 10)
    with refused("it unpacks to more than"):
        read(write.as_workbook([["x"]]), "t.xlsx")
    monkeypatch.setattr(markup, "MAX_ALIASED", 10)
    with refused("its aliases expand to more than 10 items"):
        read("a: &a [1, 2, 3]\nb: [*a, *a, *a]", "t.yaml")


def test_what_the_machine_does_not_allow(monkeypatch):
    casebase = read(TABLE)
    cbr.save(casebase, "o.csv")
    X.assign(outcome=pd.Categorical(["a", "b"], ordered=True)).to_parquet("t.parquet")
    monkeypatch.setattr(frames, "find_spec", lambda name: None)
    with refused("pip install pandas pyarrow"):
        cbr.load("t.parquet")
    monkeypatch.setattr(os, "access", lambda *_: False)
    with refused("it is read-only"):
        cbr.save(casebase, "o.csv")
    monkeypatch.setattr(table, "_polars_ran_in", [os.getpid() + 1])
    with refused("forked after its parent read one"):
        read(TABLE)
