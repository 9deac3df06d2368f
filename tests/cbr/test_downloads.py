"""Tables as they are downloaded, with rows and cells that are not what they seem."""

import random
import zipfile
from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.chart import BarChart, Reference

import cbr
from cbr.reading import delimited
from cbr.reading.bands import band_order
from tests.cbr.test_files import cases, read

pytestmark = pytest.mark.usefixtures("folder")
HEAD = "Applicant,income,debt,approved\n"
BODY = "A1,30,5,1\nA2,20,9,0\nA3,50,4,1\nA4,10,8,0\nA5,25,6,0\nA6,45,2,1\n"
LOANS = {"outcome_column": "approved"}


def values(casebase, name):
    return casebase.column(name)


@pytest.mark.parametrize("options", [{}, {"positive": "1"}, {"missing": "drop"}])
@pytest.mark.parametrize(
    ("content", "line"),
    [
        (HEAD + BODY + "Total,180,34,3\n", 8),
        (HEAD + BODY + "Grand total:,180,34,\n", 8),
        (HEAD + BODY + "Summe,180,34,1\n", 8),
        (HEAD + BODY + ",180,34,3\n", 8),
        (HEAD + BODY + "Average,30,5.67,0.5\n", 8),
        (HEAD + BODY + "Max,50,9,1\n", 8),
        (HEAD + BODY + "All applicants,180,34,1\n", 8),
        (HEAD + BODY + "Spread,13.8,2.4,0.5\n", 8),
        (HEAD + BODY + "Source: ONS, table 4, 2021, revised, final\n", 8),
        (HEAD + BODY + "Data as of 31 March, 2024\n", 8),
        (HEAD + BODY.replace("A4", ",100,18,2\nA4"), 5),
        (HEAD + "Total,180,34,3\n" + BODY, 2),
        (HEAD + BODY.replace("A4", "North total,100,18,2\nA4"), 5),
        (HEAD + BODY.replace("A4", HEAD + "A4"), 5),
        (HEAD + ",EUR,EUR,\n" + BODY, 2),
        (HEAD + "(name),(€ 1000),(€ 1000),(1 = yes)\n" + BODY, 2),
        (HEAD + "Who?,What do you earn?,What do you owe?,Was it granted?\n" + BODY, 2),
        (HEAD + BODY + "\nFigures are rounded\n", 9),
        (HEAD + BODY + "Source: the office, 2024\n", 8),
        (HEAD + BODY.replace("A4", "Southern region,,,\nA4"), 5),
    ],
)
def test_a_row_that_is_no_case_is_left_out_with_a_note(content, line, options):
    casebase = read(content, **LOANS, **options)
    assert cases(casebase) == cases(read(HEAD + BODY, **LOANS, **options))
    assert any(f"Left out line {line}:" in note for note in casebase.notes)


def test_question_texts_above_answers_in_words():
    answers = "".join(
        f"{a},{b},{'won' if a == 'red' else 'lost'}\n"
        for a in ("red", "blue")
        for b in ("big", "small") * 2
    )
    casebase = read(f"q1,q2,outcome\nColour?,Size?,How did it end?\n{answers}", positive="won")
    assert len(casebase) == 8


def test_a_case_that_only_sounds_like_a_total_stays():
    losses = "loss,x,outcome\nTotal,3,yes\nPartial,1,no\nPartial,2,no\nTotal,4,yes\nAverage,2,no\n"
    assert len(read(losses)) == 5
    assert len(read(HEAD + BODY + "Total Energies,33,3,1\nMax,31,3,1\n", **LOANS)) == 8
    with pytest.raises(cbr.InputError, match="line 8: 'Total' seems to be a total"):
        read(HEAD + BODY + "Total,999,1,1\n", **LOANS)


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,10,no\nBob,20,yes\nMax,40,no\nCy,30,yes\nDi,40,yes",
        "good,5,yes\naverage,3,yes\npoor,1,no\nexcellent,3,yes",
        "dent,10,no\nscratch,20,yes\ndent,5,no\ntotal loss,31,pending",
        "#A1,10,no\n#A2,20,no\n#A3,25,withdrawn\n#A4,30,yes\n#A5,40,yes",
        "a,10,no\nb,20,yes\nc,50,(withdrawn)\nd,5,no\ne,6,yes",
    ],
)
def test_an_unusual_case_is_still_a_case(rows):
    assert len(read(f"who,x,outcome\n{rows}", positive="yes")) == rows.count("\n") + 1


def test_subtotals_of_groups_of_any_size():
    table = "region,x,y,outcome|N,10,5,0|N,20,4,1|Subtotal,30,9,1|S,30,3,1|Subtotal,30,3,1"
    assert values(read(table.replace("|", "\n")), "region") == ["N", "N", "S"]
    frame = pd.DataFrame({"x": [10, 20, 30], "y": [5, 4, 3], "outcome": [0, 0, 1]})
    frame.loc["Total"] = frame.sum()
    assert len(cbr.Casebase.from_table(frame)) == 3


def test_a_header_of_two_levels():
    table = "id,Applicant,,outcome\n,income,debt,\na,10,5,no\nb,10,2,yes\n"
    assert read(table).vocabulary.names == ["income", "debt"]


@pytest.mark.parametrize("name", ["income at application date", "time", "add_on", "issued"])
def test_an_amount_is_no_date(name):
    assert read(f"{name},Label\n4000,no\n20000,yes\n").vocabulary.names == [name]


def test_no_row_of_a_random_table_is_taken_for_something_else():
    for seed in range(150):
        rng = random.Random(seed)
        kinds = [rng.choice(["012", "0123456789", "yn", ["red", "blue", "x"]]) for _ in range(3)]
        kinds = [*kinds[: rng.randint(1, 3)], rng.choice(["01", ["won", "lost"]])]
        rows = [",".join(map(rng.choice, kinds)) for _ in range(rng.randint(1, 8))]
        header = ",".join([*"abc"[: len(kinds) - 1], "outcome"])
        assert len(read("\n".join([header, *rows]))) == len(rows)


@pytest.mark.parametrize(
    "content", [HEAD, HEAD + ",,,\n", HEAD + HEAD, HEAD + "A1,,5,1\nA2,3,,0\n"]
)
def test_a_table_with_no_cases_has_no_verdict(run, content):
    Path("t.csv").write_text(content)
    options = "--outcome-column", "approved", "--missing", "drop"
    assert "no case" in run("check", "t.csv", *options, status=2)


def test_nearly_equal_labels_are_not_split_silently():
    with pytest.raises(cbr.InputError, match=r"line 4.*'>50K\.' is nearly '>50K'"):
        read("age,Label\n39, <=50K\n50, >50K\n53, >50K.\n", positive=">50K")
    both = read("age,Label\n39, <=50K\n50, >50K\n53, >50K.\n", positive=[">50K", ">50K."])
    assert both.notes == ("One outcome is '>50K', '>50K.'. The other is '<=50K'.",)


ADULTS = "39, Public, 13, <=50K\n50, Self, 14, >50K\n38, Private, 9, <=50K\n53, Private, 7, >50K\n"


@pytest.mark.parametrize("options", [{}, {"outcome_column": "<=50K"}])
@pytest.mark.parametrize("content", [ADULTS, "low,x,<=50K\nlow,y,>50K\nhigh,x,<=50K\n"])
def test_a_table_with_no_header(content, options):
    with pytest.raises(cbr.InputError, match="seems to be no header"):
        read(content, "t.data", **options)
    casebase = read(content, "t.data", no_header=True)
    assert (len(casebase), casebase.vocabulary.names[:2]) == (content.count("\n"), ["c1", "c2"])


def test_a_second_header_row():
    table = ",X1,X2,Y\nID,limit,age,default\n1,200,24,1\n2,120,26,1\n3,900,34,0\n4,500,37,0\n"
    for options in ({}, {"header_row": 2}):
        casebase = read(table, outcome_column="default", **options)
        assert (len(casebase), casebase.vocabulary.names) == (4, ["limit", "age"])
    assert read(table, outcome_column="Y").vocabulary.names == ["X1", "X2"]
    with pytest.raises(cbr.InputError, match="no header starts on line 9"):
        read(table, header_row=9)


def test_duplicate_column_names():
    same, other = (f"id,score,score,x,Label\n1,1,{v},5,0\n2,3,3,6,1\n" for v in (1, 2))
    assert read(same).vocabulary.names == ["score", "x"]
    assert read(other).vocabulary.names == ["score", "score'", "x"]
    assert read(other, ignore="score").vocabulary.names == ["x"]
    with pytest.raises(cbr.InputError, match="two different columns"):
        read(other, dimensions={"score": "ascending"})


@pytest.mark.parametrize(
    "content",
    [
        '"","x","Label"\n"a",5,"no"\n"b",7,"yes"\n',
        '"x","Label"\n"a",5,"no"\n"b",7,"yes"\n',
        '"x" "Label"\n"a" 5 "no"\n"b" 7 "yes"\n',
        "x\tLabel\na\t5\tno\nb\t7\tyes\n",
    ],
)
def test_row_names_as_r_writes_them(content):
    casebase = read(content)
    assert (casebase.ids(), values(casebase, "x")) == (["a", "b"], [5, 7])


def test_a_trailing_separator_far_down():
    assert len(read("x,Label\n" + "1,no\n" * 99 + "2,yes,,\n")) == 100


def test_arff():
    head = """% a comment
@RELATION loans
@attribute 'net income' numeric
@attribute job {yes,no}
@attribute zone {3, 1, 'far, west'}
@attribute verdict {good,bad}
@data
"""
    casebase = read(
        head + "10,yes,1,good\n20, no, 'far, west', bad % why\n{1 no,3 bad}\n", "t.arff"
    )
    assert [
        (case.situation.facts, *case.situation.values.values(), case.outcome) for case in casebase
    ] == [
        (["job"], 10, "1", "good"),
        ([], 20, "far, west", "bad"),
        ([], 0, "3", "bad"),
    ]
    with pytest.raises(cbr.InputError, match="line 8: it has 3 values, for 4"):
        read(head + "10,yes,1\n", "t.arff")
    with pytest.raises(cbr.InputError, match=r"'net income' has 1 blank cell \(line 8\)"):
        read(head + "?,yes,1,good\n1,no,1,bad\n", "t.arff", missing="error")


ARFF = "@relation r\n@attribute a numeric\n@attribute c {x,'y, %z'}\n@attribute class {no,yes}\n"


@pytest.mark.parametrize(
    "row",
    [
        "2\t'y, %z'\tyes",
        "2 ,\t'y, %z' , yes, % it's {so}",
        "{0\t2, 1 'y, %z', 2 yes} % {1 x}",
        '{ 2 yes,1  "y, \\%z",0 2 }',
    ],
)
def test_ways_to_write_a_row_of_arff(row):
    casebase = read(f"{ARFF}@DATA % now\n{{ }}\n{row}\n", "t.arff")
    assert [(*case.situation.values.values(), case.outcome) for case in casebase] == [
        (0, "x", "no"),
        (2, "y, %z", "yes"),
    ]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("@data\n{0 5,2 yes", "line 6: it opens a {"),
        ("@data\n{0 5}, {3}", "line 6: it has a weight"),
        ("@data\n5,x,no,{3}", "line 6: it has a weight"),
        ("@data\n{0 5,0 6}", "line 6: it gives attribute 0 twice"),
        ("@data\n{0 5,1}", "line 6: '1' is not an attribute's number and a value"),
        ("@data\n{3 x}", "line 6: '3 x' is not an attribute's number"),
        ("@data\n5,'x,no", "line 6: the quote in"),
        ("@data\n5,x,ye", "line 6: 'ye' is not a value of 'class'"),
        ("@data 5,x,no", "line 5: ARFF has"),
        ("@attribute untyped", "line 5: ARFF has"),
        ("@attribute rate {5%,6%}", "line 5: it opens a {"),
    ],
)
def test_damaged_arff_is_refused(rest, message):
    with pytest.raises(cbr.InputError, match=message):
        read(f"{ARFF}{rest}\n1,x,no\n", "t.arff")


def test_parquet_whose_description_does_not_fit():
    care = pd.Categorical(["high", "low"], ["low", "high"], ordered=True)
    table = pa.Table.from_pandas(pd.DataFrame({0: care, 1: [1.5, 2], 2: [1, 0]}))

    def loaded(table):
        pq.write_table(table, "t.parquet")
        return cbr.load("t.parquet", outcome_column="2").vocabulary

    assert loaded(table)[0].values == ("low", "high")
    assert list(loaded(table.drop(["0"])).names) == ["1"]
    with pytest.raises(cbr.InputError, match="'n' holds records, nested lists"):
        loaded(table.append_column("n", [[[[1]], [[2]]]]))
    for description in ("[]", '{"columns": [1]}', '{"index_columns": 1}'):
        with pytest.raises(cbr.InputError, match="not Parquet"):
            loaded(table.replace_schema_metadata({"pandas": description}))
    with pytest.raises(cbr.InputError, match="a date is out of range"):
        loaded(table.append_column("on", pa.array([1, 10**17], pa.timestamp("ms", "UTC"))))


def test_parquet_keeps_the_index_and_the_order():
    care = pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], ordered=True)
    pd.DataFrame(
        {"care": care, "Label": [1, 0, 0]}, index=pd.Index([7, 3, 5], name="who")
    ).to_parquet("t.parquet")
    casebase = cbr.load("t.parquet")
    assert (casebase.ids(), casebase.vocabulary[0].values) == (list("735"), ("low", "mid", "high"))
    cbr.save(casebase.without("3"), "out.parquet")
    assert cases(cbr.load("out.parquet")) == cases(casebase.without("3"))
    with pytest.raises(cbr.InputError, match="not Parquet"):
        read("x,Label\n", "t.parquet")


ROWS = [["id", "court", "income", "Label"], ["A", "north", 10, "yes"], ["B", "north", 20, "no"]]


def filled(sheet, rows):
    for row in rows:
        sheet.append(row)
    return sheet


@pytest.mark.parametrize(
    "first", ["hidden", "veryHidden", "chart", "cover", "legend", "tally", "empty"]
)
def test_the_first_sheet_with_the_table_is_read(first):
    book = openpyxl.Workbook()
    data = filled(book.create_sheet("data"), ROWS)
    if first == "chart":
        book.remove(book.worksheets[0])
        chart = BarChart()
        chart.add_data(Reference(data, 3, 2, 3, 3))
        book.create_chartsheet("chart", 0).add_chart(chart)
    elif first == "cover":
        filled(
            book.worksheets[0],
            [["Loans"], ["By", "the office"], ["Outcome", "granted"], ["Year", 2024]],
        )
    elif first == "legend":
        legend = [["Column", "Meaning"], ["Label", "granted"], ["income", "in euros"]]
        filled(book.worksheets[0], legend)
    elif first == "tally":
        filled(book.worksheets[0], [["Label", "count"], ["yes", 1], ["no", 1]])
    elif first != "empty":
        filled(book.worksheets[0], ROWS[:2]).sheet_state = first
        book.active = 1
    book.save("t.xlsx")
    casebase = cbr.load("t.xlsx")
    assert casebase.ids() == ["A", "B"] and "'data'" in casebase.notes[0]


def test_merged_cells():
    book = openpyxl.Workbook()
    sheet = filled(
        book.active, [["Loans"], ["id", "Applicant", None, "Label"], *ROWS, [], ["A note"]]
    )
    for cells in ("A1:D1", "A2:A3", "B2:C2", "D2:D3", "B4:B6", "A5:A6", "D5:D6", "A7:D7"):
        sheet.merge_cells(cells)
    book.save("t.xlsx")
    assert cases(cbr.load("t.xlsx")) == cases(read("\n".join(",".join(map(str, r)) for r in ROWS)))


def patched(rows, old, new):
    book = openpyxl.Workbook()
    filled(book.active, rows)
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("t.xlsx", "w") as changed:
        for name in plain.namelist():
            changed.writestr(name, plain.read(name).replace(old, new))


def test_a_formulas_last_digits_hide_no_conflict():
    patched([["x", "Label"], [0.25, "yes"], [0.3, "no"]], b"0.25", b"0.30000000000000004")
    assert values(cbr.load("t.xlsx"), "x") == [0.3, 0.3]


def test_a_panic_in_the_workbook_library_is_bad_input(run):
    patched([["x", "Label"], [date(2000, 1, 1), "yes"]], b"36526", b"-1e+17")
    assert "not a workbook that can be read" in run("check", "t.xlsx", status=2)


def test_codes_for_blanks():
    table = "score,debt,Label\n700,10,yes\n720,-1,yes\n600,20,no\n9999,22,no\n8888,9,no\n"
    assert "8888, 9999 in 'score', -1 in 'debt'" in read(table).notes[0]
    for codes in (["9999", 8888, -1], ["score=9999", "Score=8888.0", "debt=-1"]):
        assert read(table, blank_values=codes, missing="drop").ids() == ["1", "3"]
    assert len(read(table, blank_values="debt=9999")) == 5
    assert not read("age,x,Label\n99,-1,no\n80,0,no\n20,1,yes\n").notes
    words = read("job,Label\nUnknown,no\nclerk,no\n", blank_values="unknown", missing="drop")
    assert words.ids() == ["2"]


@pytest.mark.parametrize(
    "bands",
    [
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["< 1 year", "2-5 years", "10+"],
        ["1-2 years", "3-5", "6-10 years"],
        ["0", "1-6 months", "1-2 years"],
        ["0", "1", "2", "3+"],
        ["2", "4", "5more"],
        ["Under 18", "18-24", "25 to 34", "65 and over"],
        ["Less than 25", "25 - 45", "Greater than 45"],
        ["6 months", "1 year", "18 months", "2 years or more"],
        ["none", "$1-$9,999", "$10,000-$24,999", "over $25,000"],
        ["<10k", "10-50k", "50k-100k", ">100k"],
        ["[0-10)", "[10-20)", "[100-110)"],
        ["0", "<5", "5-10"],
        ["<=30", "31-40", ">40"],
    ],
)
def test_bands_keep_their_order(bands):
    assert band_order(sorted(bands)) == band_order(bands[::-1]) == bands
    rows = "".join(f'"{band}",{at % 2}\n' for at, band in enumerate(bands))
    assert cbr.fit(read("x,Label\n" + rows)).vocabulary[0].values == tuple(bands)


@pytest.mark.parametrize(
    "texts",
    [
        ["1", "2O"],
        ["1-5", "3-8"],
        ["1 kg", "2 m"],
        ["<5", "low"],
        ["1-6 months", "1-2 years", "3-5"],
    ],
)
def test_what_is_no_scale_of_bands(texts):
    assert band_order(texts) is None


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("Decision date", 45292, 45300.5),
        ("filed_on", 20240101, 20240109),
        ("DECISIONDATE", 45292, 45300),
        ("x", "2024-01-01", 45300),
        ("createdAt", 1704067200, 1704767200),
        ("x", "Jan 2 2024", "9 March 2024"),
    ],
)
def test_a_date_is_no_merit_however_it_is_saved(name, first, second):
    casebase = read(f"{name},paid to date,Label\n{second},45000,yes\n{first},45000,no\n")
    assert casebase.vocabulary.names == ["paid to date"]
    assert cbr.history(cbr.fit(casebase), name).tolist() == ["forbidden", "open"]


def test_encodings():
    table = "město,Label\nŤ,yes\nť,no\nř,no\n"
    assert cases(read(table.encode("cp1250"), encoding="cp1250")) == cases(read(table))
    assert "read as windows-1252" in read("größe,Label\n1,no\n".encode("cp1252")).notes[0]
    assert "read as utf-16" in read(table.encode("utf-16")).notes[0]
    assert read("cases: [{facts: [ř], outcome: 1}]".encode("cp1250"), "t.yaml", encoding="cp1250")
    for name, message in (("utf-8", "not UTF-8 text"), ("rot13", "not an encoding")):
        with pytest.raises(cbr.InputError, match=message):
            read(table.encode("cp1250"), encoding=name)


def test_a_decimal_comma_speaks_for_the_whole_table():
    assert values(read('a,b,Label\n1.500,"2,5",no\n900,3,yes\n'), "a") == [1500, 900]


def test_a_header_longer_than_any_sample():
    names = [f"a_rather_long_name_of_a_feature_{at:0300}" for at in range(4000)]
    table = "\n".join(",".join(row) for row in ([*names, "Label"], "1" * 4001, "0" * 4001))
    assert read(table).vocabulary.names == names


@pytest.mark.parametrize("last", ["", "Z,7,0.5,x,no\n", "007,1.5,,x,no\n", "Total,,,,\n"])
def test_large_files_are_read_like_small_ones(monkeypatch, last):
    rows = "".join(f"{at:03},{at % 7},{at % 5}.50,{'xy'[at % 2]},yes\n" for at in range(8, 99))
    found = []
    for size in (0, 1 << 30):
        monkeypatch.setattr(delimited, "TYPED_FROM", size)
        casebase = read("id,n,r,k,Label\n" + rows + last, missing="drop")
        cbr.save(casebase.without("010"), "out.csv")
        found.append((cases(casebase), casebase.notes, Path("out.csv").read_text()))
    assert found[0] == found[1] and "008,1,3.50,x,yes" in found[0][2]
