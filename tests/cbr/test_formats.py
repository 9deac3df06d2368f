"""Each format keeps its own types, and one table gives one casebase in all of them."""

import gzip
import random
import sys
import zipfile
from datetime import date, time, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import cbr
from cbr.files import formats
from cbr.files.save import to_document
from tests.cbr.test_files import read
from tests.cbr.test_meanings import INPUTS

pytestmark = pytest.mark.usefixtures("folder")
LEVELS = ["Disagree", "Neutral", "Agree", "Strongly agree"]


def write_ods(rows):
    """Write `t.ods` with these rows of XML."""
    with zipfile.ZipFile(INPUTS / "plain.ods") as plain, zipfile.ZipFile("t.ods", "w") as changed:
        for name in plain.namelist():
            part = plain.read(name).decode()
            if name == "content.xml":
                start, end = part.index("<table:table-row"), part.index("</table:table>")
                part = part[:start] + "".join(rows) + part[end:]
            changed.writestr(name, part)


def ods_row(cells, attributes=""):
    def cell(value):
        if isinstance(value, int | float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        if value.startswith("<"):
            return value
        text = f"<text:p>{escape(value)}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    return f"<table:table-row {attributes}>{''.join(map(cell, cells))}</table:table-row>"


def write_everywhere(frame):
    """Write a frame in every format, and return the names of the files."""
    frame.to_csv("t.csv", index=False)
    frame.to_csv("t.tsv.gz", sep="\t", index=False)
    frame.to_csv("t.asc", sep=" ", index=False, na_rep="NA")
    frame.to_excel("t.xlsx", index=False)
    frame.to_parquet("t.parquet", index=False)
    frame.to_json("t.jsonl", orient="records", lines=True)
    write_ods(map(ods_row, [list(frame), *frame.astype(object).fillna("").values.tolist()]))
    kinds = {n: "numeric" if frame[n].dtype.kind in "if" else "string" for n in frame}
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    body = frame.to_csv(index=False, header=False, na_rep="?")
    Path("t.arff").write_text(f"@relation r\n{head}@data\n{body}")
    coded = frame.assign(remorse=frame.remorse.map(LEVELS.index))
    labels = {"remorse": dict(enumerate(LEVELS))}
    pyreadstat.write_dta(coded, "t.dta", variable_value_labels=labels)
    pyreadstat.write_sav(coded, "t.sav", variable_value_labels=labels)
    pyreadstat.write_xport(frame, "t.xpt")
    return sorted(Path().glob("t.*"))


@pytest.mark.parametrize("seed", range(3))
def test_one_table_gives_one_casebase_in_every_format_and_order(seed):
    rng = random.Random(seed)
    choices = {
        "income": [10.5, 2000, -3, 47.25, None],
        "priors": range(5),
        "owner": ["yes", "no"],
        "remorse": LEVELS,
        "term": ["1 year 6 months", "18 months", "2 years 1 month"],
        "place": ["north", "far west", "south"],
        "district": [11, 12, 31],
        "zip": [10027, 60614, 94110],
        "sexo": ["M", "F"],
        "heard": ["2020-01-05", "2021-03-01"],
        "outcome": ["no", "yes"],
    }
    frame = pd.DataFrame({name: rng.choices(own, k=40) for name, own in choices.items()})
    frame.insert(0, "id", [f"c{at}" for at in range(40)])

    def contents(casebase):
        document = to_document(casebase)
        return document | {"cases": sorted(document["cases"], key=lambda case: case["id"])}

    wanted = contents(cbr.Casebase.from_table(frame))
    assert list(wanted["dimensions"]) == ["income", "priors", "remorse", "term"]
    paths = write_everywhere(frame.sample(frac=1, random_state=seed))
    assert len(paths) == 11
    for path in paths:
        assert contents(cbr.load(path)) == wanted, path


@pytest.mark.parametrize(
    ("kind", "early", "late"),
    [
        ("date ddMMyyyy", "31012020", "01022020"),
        ("DATE", "2020-01-31T10:00:00", "2020-01-31T11:00:00"),
        ('date "d MMM yy HH:mm"', "'9 Jan 20 10:00'", "'1 Feb 20 09:00'"),
        ("date yyyy", "1999", "2001"),
    ],
)
def test_a_date_in_arff_is_a_date(kind, early, late):
    head = f"@attribute on {kind}\n@attribute x real\n@attribute class {{no,yes}}\n@data\n"
    casebase = read(f"{head}{late},1,yes\n{early},1,no\n", "t.arff")
    assert casebase.vocabulary.names == ["x"]
    assert cbr.history(cbr.fit(casebase), "on").tolist() == ["forbidden", "open"]
    with pytest.raises(cbr.InputError, match="line 5: 'soon' is no date"):
        read(f"{head}soon,1,yes\n", "t.arff")
    assert len(read(f"{head}soon,1,yes\n", "t.arff", ignore="on")) == 1


def test_listed_values_that_differ_in_case_stay_apart():
    casebase = cbr.load(INPUTS / "case.arff")
    cbr.save(casebase, "out.yaml")
    assert cbr.load("out.yaml").column("grade") == ["AA", "AA", "Aa", "aa", "aa"]
    with pytest.raises(cbr.InputError, match="would merge"):
        cbr.save(casebase, "out.csv")
    with pytest.raises(cbr.InputError, match="differ only in case"):
        read("@attribute x real\n@attribute class {A,a}\n@data\n1,A\n1,a\n", "t.arff")


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([{"a": 1}, {"a": 2}]),
        pa.array([[[1]], [[2]]]),
        pa.array([[{"a": 1}], []]),
        pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8())),
        pa.array([b"\xff\xfe", b"\x80"]),
    ],
)
def test_a_column_that_cannot_be_used_is_refused_by_name(cells):
    table = pa.table({"odd": cells, "x": [1, 2], "outcome": [b"no", b"yes"]})
    pq.write_table(table, "t.parquet")
    for load in (
        lambda **keys: cbr.load("t.parquet", **keys),
        lambda **keys: cbr.Casebase.from_table(table.to_pandas(), **keys),
    ):
        for keys in ({}, {"outcome_column": "odd"}, {"id_column": "odd"}, {"facts_column": "odd"}):
            with pytest.raises(cbr.InputError, match=r"'odd' holds .*ignore='odd'"):
                load(**keys)
        casebase = load(ignore="odd")
        assert (casebase.vocabulary.names, casebase.vocabulary.outcomes) == (["x"], ("no", "yes"))
        for name in ("out.csv", "out.parquet"):
            cbr.save(casebase, name)
            assert cbr.load(name, ignore="odd").column("x") == [1, 2]


@pytest.mark.parametrize("unit", "YQMWD")
def test_periods_are_dates(unit):
    periods = pd.period_range("2020-01-01", periods=2, freq=unit)[::-1]
    frame = pd.DataFrame({"on": periods, "x": [1, 1], "outcome": [1, 0]})
    frame.to_parquet("t.parquet")
    for casebase in (cbr.load("t.parquet"), cbr.Casebase.from_table(frame)):
        assert casebase.vocabulary.names == ["x"]
        assert cbr.history(cbr.fit(casebase), "on").tolist() == ["forbidden", "open"]


def test_a_workbooks_durations_and_hidden_rows():
    book = openpyxl.Workbook()
    book.active.row_dimensions[2].hidden = True
    sheet = book.create_sheet("cases")
    for row in (["x", "outcome"], [time(6), 0], [timedelta(hours=36), 1]):
        sheet.append(row)
    sheet.row_dimensions[3].hidden = sheet.row_dimensions[9].hidden = True
    book.save("t.xlsx")
    casebase = cbr.load("t.xlsx")
    assert casebase.column("x") == [0.25, 1.5]
    assert "Hidden rows are read like the others: line 3." in casebase.notes[-1]
    cbr.save(casebase, "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["B3"].value == timedelta(hours=36)
    assert "line 10" in cbr.load(INPUTS / "hidden.xlsx").notes[0]


def test_opendocument_has_merged_cells_durations_and_hidden_rows():
    merged = '<table:table-cell table:number-rows-spanned="2"'
    merged += ' office:value-type="float" office:value="7"/>'
    hours = '<table:table-cell office:value-type="time" office:time-value="PT{}H00M00S"/>'.format
    write_ods(
        [
            ods_row(["x", "held", "outcome"]),
            ods_row([merged, hours("06"), "no"]),
            ods_row(["<table:covered-table-cell/>", hours(36), "yes"], 'table:visibility="filter"'),
        ]
    )
    casebase = cbr.load("t.ods")
    assert (casebase.column("x"), casebase.column("held")) == ([7, 7], [0.25, 1.5])
    assert any("Hidden rows are read like the others: line 3." in n for n in casebase.notes)


def test_spss_labels_and_missing_codes():
    frame = pd.DataFrame(
        {
            "rank": [1, 2, 3, 9],
            "region": [1, 2, 3, 1],
            "trust": [0, 4, 9, 10],
            "age": [30, 45, 99, 52],
            "on": [date(2020, 1, day) for day in (1, 2, 3, 4)],
            "outcome": [1, 2, 1, 2],
        }
    )
    labels = {
        "rank": {1: "private", 2: "corporal", 3: "major", 9: "Refused"},
        "region": {1: "north", 2: "south", 3: "east"},
        "trust": {0: "None at all", 10: "Complete"},
        "age": {99: "Not recorded"},
        "outcome": {1: "Yes", 2: "No"},
    }
    measures = {"rank": "ordinal", "outcome": "ordinal"}
    keys = {"variable_measure": measures, "missing_ranges": {"rank": [9]}}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels, **keys)
    with pytest.raises(cbr.InputError, match=r"blank_values=\['age=Not recorded'"):
        cbr.load("t.sav")
    for code in ("age=Not recorded", "99"):
        casebase = cbr.load("t.sav", blank_values=code)
        assert [f.kind for f in casebase.vocabulary] == [
            "ordered",
            "category",
            "numeric",
            "numeric",
        ]
        assert casebase.vocabulary[0].values == ("private", "corporal", "major")
        assert (casebase[3].situation.unknown, casebase.column("age")) == (
            ["rank"],
            [30, 45, None, 52],
        )
        assert (casebase.column("trust"), casebase.outcomes.tolist()) == (
            [0, 4, 9, 10],
            [1, 0, 1, 0],
        )


def test_damaged_files_of_stata_spss_and_sas():
    frame = pd.DataFrame({"x": [3, 5, 8, 4] * 10, "outcome": [1, 2] * 20})
    labels = {"outcome": {1: "yes", 2: "no"}}
    pyreadstat.write_xport(frame, "t.xpt")
    pyreadstat.write_dta(frame, "t.dta", variable_value_labels=labels)
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels)
    frame.to_stata("old.dta", write_index=False, value_labels=labels, version=114)
    for path in map(Path, ("t.xpt", "t.dta", "old.dta")):
        assert not any("cut short" in note for note in cbr.load(path).notes)
        path.write_bytes(path.read_bytes()[:-50])
    data = bytearray(Path("t.sav").read_bytes())
    data[data.index(b"OUTCOME") - 20] = 8  # its labels are for numbers, and now it holds text
    Path("t.sav").write_bytes(data)
    for name, fault in {"t.xpt": "cut short", "t.dta": "cut short", "t.sav": "SPSS file"}.items():
        with pytest.raises(cbr.InputError, match=fault):
            cbr.load(name)
    assert any("cut short" in note for note in cbr.load("old.dta").notes)


def test_statas_lettered_missing_values():
    frame = pd.DataFrame({"x": [1.5, "a", 3.0], "outcome": [0, 1, 1]})
    pyreadstat.write_dta(
        frame,
        "t.dta",
        missing_user_values={"x": ["a"]},
        variable_value_labels={"x": {"a": "Refused"}},
    )
    assert cbr.load("t.dta").column("x") == [1.5, None, 3]


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(cbr.InputError, match=r"Stata files need.*bcl-cbr\[stats\]"):
        read("", "t.dta")


@pytest.mark.parametrize(
    "content",
    [
        "  x   y  outcome \n 1.5  20  no\n  3    4  yes\n",
        "x y outcome\n1,5 20 no\n3,0 4 yes\n",
        'Loans\n\nx "y" outcome\n1.5 20 "no"\n3 4 yes',
    ],
)
def test_tables_separated_by_spaces(content):
    assert [case.situation.values for case in read(content)] == [
        {"x": 1.5, "y": 20},
        {"x": 3, "y": 4},
    ]


def test_spaces_in_a_lone_column_separate_nothing():
    casebase = read("home status,outcome\nown home,1\nrents flat,0\n")
    Path("new.csv").write_text("home status\nrents flat\nown home\n")
    assert cbr.load_cases("new.csv", casebase).column("home status") == ["rents flat", "own home"]


def test_json_lines():
    lines = '{"x": 1, "outcome": 0}\n\n{"outcome": 1, "x": 2.5, "facts": ["a"]}\n'
    lines += '{"x": "two", "outcome": 1}'
    with pytest.raises(cbr.InputError, match="line 4, column 'x': 'two'"):
        read(lines, "t.jsonl")
    casebase = read(lines, "t.jsonl", blank_values="two")
    assert (casebase.column("x"), casebase.column("a")) == ([1, 2.5, None], [False, True, False])


def test_gzip_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(formats, "MAX_TABLE_BYTES", 1 << 20)
    large, small = gzip.compress(b"1,no\n" * 300_000), gzip.compress(b"x,outcome\n1,no\n")
    for content in (large, large + small):  # the second ends by stating a small size
        with pytest.raises(cbr.InputError, match="more than the limit of 1 MB"):
            read(content, "t.csv.gz")
    assert len(read(small + gzip.compress(b"2,yes\n"), "t.gz")) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.rds", b"\x1f\x8b", "an R data file"),
        ("t.feather", b"ARROW1", "Feather"),
        ("t.csv", b"SQLite format 3\0", "SQLite"),
        ("t.xls", b"<html><table>", "HTML"),
        ("t.csv.zip", b"PK", "zip archive"),
        ("t.csv.gz", b"x,outcome\n", "not gzip"),
        ("t.csv.gz", gzip.compress(b"x,outcome\n1,no\n")[:-12], "not gzip"),
        ("t.sav", b"x,outcome\n", "SPSS"),
        ("t.sas7bdat", b"x,outcome\n", "SAS"),
        ("t.jsonl", b'{"x": 1}\n{"x', "not JSON lines"),
    ],
)
def test_a_format_that_is_not_read_is_named(name, content, message):
    with pytest.raises(cbr.InputError, match=message):
        read(content, name)
