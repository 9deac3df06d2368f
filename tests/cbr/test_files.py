import json
import os
import random
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import cbr
from cbr.files.save import to_document
from cbr.files.write import as_workbook, write_file
from cbr.reading import limits
from cbr.reading.schema import Schema
from cbr.reading.workbook import read_workbook
from tests.reference.casebases import random_casebase, seeds

ROOT = str(Path(cbr.__file__).parents[1])
CLEAN = "id,größe,owner,kind,outcome\nA,1.5,yes,x y,yes\nB,20,no,z,no\nC,-3,yes,z,no\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]
GOOD = (
    "factors: {deceived: p, disclosed: d}\ndimensions: {n: ascending}\ncases:\n  - {id: c1, facts:"
    " [deceived], values: {n: 5}, outcome: p}\n"
)


def read(content, name="t.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return cbr.load(name, **options)


def cases(casebase):
    return json.dumps(to_document(casebase)["cases"], sort_keys=True).casefold()


pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";"),
        CLEAN.replace("1.5", '"1,5"'),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("ö", "o\u0308").replace("20", "２０"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("no,z", "no.,z."),
        CLEAN.replace("no,z", "no,ｚ"),
        "Decisions, 2024\n\n" + CLEAN,
        "Decisions,,,,\nby: the office,,,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\n" + CLEAN.replace("\nB", "\n\n,,,,\n  \nB") + "\n\n",
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("id", "ID").replace("outcome", "OUTCOME").replace("yes,z", "YES,Z"),
        CLEAN.replace("yes,", "TRUE,").replace("no,", "0,"),
        CLEAN.replace("yes,", "y,").replace("no,", "N,").replace("-3", "−3"),
        "\n".join(",".join(f'"{cell}"' for cell in row) for row in ROWS),
        "\n".join(", ".join(f'"{cell}"' for cell in row) for row in ROWS),
    ],
)
def test_a_table_as_people_save_it(content):
    assert cases(read(content)) == cases(read(CLEAN))


def test_workbooks_and_frames():
    typed = [ROWS[0], *([a, float(b), c == "yes", d, e] for a, b, c, d, e in ROWS[1:])]
    book = openpyxl.Workbook()
    for row in [["Decisions"], [], *typed]:
        book.active.append(row)
    book.save("t.xlsx")
    wanted = cases(read(CLEAN))
    assert cases(cbr.load("t.xlsx")) == wanted
    assert cbr.load("t.xlsx")["B"].line == 5
    array = np.array(typed[1:], object)
    for casebase in (
        cbr.Casebase.from_table(pd.DataFrame(typed[1:], columns=ROWS[0])),
        cbr.Casebase.from_table(pl.DataFrame(typed[1:], schema=ROWS[0], orient="row")),
        cbr.Casebase.from_table(array[:, :4], array[:, 4], columns=ROWS[0][:4]),
    ):
        assert cases(casebase) == wanted
    with pytest.raises(cbr.InputError, match=r"'u' has 1 blank cell \(row 2\)"):
        cbr.Casebase.from_table(pd.DataFrame({"u": [1.5, None]}), [0, 1], missing="error")


def test_columns_that_list_facts_and_reasons():
    table = 'facts,n,reason,outcome\n"a, b",9,a; n=5,p\nc,2,,d\n,1,-,d\n'
    first, second, third = read(
        table, dimensions={"n": "ascending"}, factors={"a": "p", "b": "p", "c": "d"}
    )
    assert (first.situation.facts, first.reason) == (["a", "b"], {"a": True, "n": 5})
    assert (second.reason, third.reason, third.situation.facts) == (None, {}, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("20", ""),
            r"'größe' has 1 blank cell \(line 3\).*missing='drop'.*fill=\{'größe': VALUE\}",
        ),
        (CLEAN.replace("20", "n/a"), "1 blank cell"),
        (CLEAN.replace("x y", '"x\ny"').replace("20", " "), r"\(line 4\)"),
        (CLEAN.replace("20", "2O"), "line 3, column 'größe': '2O' cannot be read as a number"),
        (CLEAN.replace("20", "inf"), "line 3"),
        (CLEAN.replace("1.5", '"1,500"'), "line 2.*decimal="),
        (CLEAN.replace(",", ";").replace("1.5", "1.500"), "line 2.*decimal="),
        (CLEAN.replace("z,no\nC", "z,maybe\nC"), "third outcome.*`positive`"),
        (CLEAN.replace("B,", ","), "line 3.*the id is blank"),
        (CLEAN.replace("20", "2,0"), "line 3: it has 6 cells"),
        (CLEAN.replace("x y", '"x y'), "quote"),
        (CLEAN.replace("kind", "Outcome"), "two different columns are named"),
        (CLEAN.replace("outcome", "won"), "`outcome_column`"),
        ("", "empty"),
        (b"PK\x03\x04\0\0", "not text"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(content, message):
    with pytest.raises(cbr.InputError, match=rf"^t\.csv: .*{message}"):
        read(content, missing="error")


def test_remedies_say_what_they_did():
    blank = CLEAN.replace("20", "").replace("id,", "code,")
    dropped = read(blank, missing="drop", ignore=["code"])
    assert (dropped.ids(), dropped[1].line) == (["1", "3"], 4)
    assert "Dropped 1 of 3" in dropped.notes[0]
    filled = read(blank, fill={"größe": 7})
    assert (filled[1].situation.values["größe"], filled.notes) == (
        7,
        ("Filled 'größe' with 7 on line 3.",),
    )
    assert read(CLEAN.replace("1.5", '"1,500"'), decimal=".")[0].situation.values["größe"] == 1500
    split = read(CLEAN.replace("z,no\nC", "z,maybe\nC"), positive=["yes", "maybe"])
    assert split.outcomes.tolist() == [1, 1, 0]


def test_identifiers_are_not_dimensions_but_decimals_are():
    rows = [f"{7 + i},K-{i * 7},{i // 2},{i * 1.5},2020-01-{i + 1:02},{i % 2}" for i in range(12)]
    table = "\n".join(["serial number,code,client_id,paid,day,Label", *rows])
    assert read(table).vocabulary.names == ["paid"]
    assert read(table, dimensions={"client_id": "ascending"}).vocabulary.names == [
        "client_id",
        "paid",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "[deceived]",
            "[decieved]",
            "line 4, case c1: 'decieved' is not a declared factor. Did you mean 'deceived'",
        ),
        ("outcome: p", "outcome: p, reason: [disclosed]", "not among the case's facts"),
        ("outcome: p", "outcome: d, reason: [deceived]", "favours p, but the case went to d"),
        ("outcome: p", "outcome: p, reason: {n: 6}", "favours the winner more"),
        ("outcome: p}", "outcome: p}\n  - {values: {n: 1}, outcome: x}", "third outcome"),
        (
            "outcome: p}",
            "outcome: p}\n  - {id: c1}",
            "line 5, case c1: case number 1 has the same id",
        ),
        ("facts:", "fact:", "Did you mean 'facts'"),
        ("factors:", "factor:", "Did you mean 'factors'"),
        ("ascending", "acending", "Did you mean 'ascending'"),
        ("{n: 5}", "{}", "the value of 'n' is missing"),
        ("{n: 5}", "{n: five}", "'five' is not a number"),
        ("{n: 5}", "{n: 5, m: 1}", "'m' is not a declared feature"),
        (", outcome: p", "", "its outcome is missing"),
        ("id: c1", "id: c1, id: c2", "appears twice"),
        ("cases:", "constraints: [deceived, ~deceived]\ncases:", "contradict"),
        ("cases:", "constraints: [n < 5]\ncases:", "case c1: it breaks the constraint n < 5"),
        ("cases:", "constraints: ['t(1)']\ncases:", "only features"),
        ("cases:", "version: 2\ncases:", "format version 1, and not 2"),
        ("  - ", "\t- ", "line 4.*not valid YAML"),
    ],
)
def test_a_faulty_casebase_is_refused_with_place_cause_and_remedy(old, new, message):
    with pytest.raises(cbr.InputError, match=rf"^t\.yaml: .*{message}"):
        read(GOOD.replace(old, new), "t.yaml")


def test_names_and_labels_are_text():
    casebase = read(
        "cases:\n- {id: 007, facts: [on, no, 1.10], outcome: no}\n- {id: 7, outcome: yes}", "t.yaml"
    )
    assert (casebase.ids(), casebase.vocabulary.names) == (["007", "7"], ["1.10", "no", "on"])
    assert casebase.vocabulary.outcomes == ("no", "yes")


def test_the_default_model_and_the_order_of_outcomes():
    assert read(GOOD, "t.yaml").model == read(CLEAN).model == "reason"
    assert read(CLEAN, default="yes").model == "aacbr"
    assert read(CLEAN, default="yes").vocabulary.outcomes == ("no", "yes")
    unordered = "cases: [{facts: [a], outcome: won}, {outcome: lost}]"
    with pytest.raises(cbr.InputError, match="default="):
        cbr.fit(read(unordered, "t.yaml"))
    with pytest.raises(cbr.InputError, match="outcomes: "):
        read(CLEAN.replace("yes\n", "won\n"), dimensions={"größe": "ascending"})


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_saving_and_loading_loses_nothing(suffix):
    for seed in seeds(60):
        casebase = random_casebase(seed, categories=True).casebase(sided=seed % 2)
        cbr.save(casebase, f"t.{suffix}")
        assert to_document(cbr.load(f"t.{suffix}")) == to_document(casebase)


def test_a_repaired_file_keeps_its_form_and_never_replaces_the_input(run):
    table = "note;n;outcome\n=SUM(A1);1,5;1\nČyras;2,5;0\nb;3,5;0\n"
    Path("s.yaml").write_text("dimensions: {n: ascending}")
    read(table)
    assert "never overwritten" in run(
        "repair", "t.csv", "--schema", "s.yaml", "-o", "./t.csv", status=2
    )
    run("repair", "t.csv", "--schema", "s.yaml", "-o", "r.csv")
    assert Path("r.csv").read_text("utf-8-sig") == "id;note;n;outcome\n2;Čyras;2,5;0\n3;b;3,5;0\n"
    run("repair", "t.csv", "--schema", "s.yaml", "--relabel", "-o", "r.xlsx")
    cell = openpyxl.load_workbook("r.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")
    assert cbr.load("r.xlsx", "s.yaml").outcomes.tolist() == [0, 0, 0]
    foreign = (
        "factors: {F1: {favored_side: p}}\ndomain_models: {m: 1}\ncase_collections: {c: {cases:"
        " [{factors: {F1}, winner: d, year: 1999}, {winner: p}, {winner: p}]}}"
    )
    read(foreign, "o.yaml")
    run("repair", "o.yaml", "-o", "r.yaml")
    assert "domain_models" in Path("r.yaml").read_text()
    assert cbr.load("r.yaml").ids() == ["2", "3"]


def test_an_audit_keeps_ids_from_running_as_formulas(run):
    read("id,n,outcome\n=SUM(A1),1,+\n@b,1,-\n")
    run("check", "t.csv", "-o", "audit.csv", status=1)
    assert Path("audit.csv").read_text().splitlines()[1].startswith("'=SUM(A1),2,+,1,'@b,")


def test_a_written_schema_gives_the_same_audit(run):
    for extra in ([], ["--within", "employed"]):
        Path("s.yaml").write_text(run("init", "examples/loans.csv", "--ignore", "year", *extra))
        learned = run("summary", "examples/loans.csv", "--ignore", "year", *extra, "--json")
        declared = run("summary", "examples/loans.csv", "--schema", "s.yaml", "--json")
        assert all(
            declared[key] == learned[key] for key in ("conflict_pairs", "landmarks", "situations")
        )
        assert declared["directions_learned"]
        Path("s.yaml").write_text(Path("s.yaml").read_text().replace(', "learned": true', ""))
        confirmed = run("summary", "examples/loans.csv", "--schema", "s.yaml", "--json")
        assert confirmed["directions_learned"] == bool(extra)
        assert confirmed["conflict_pairs"] == learned["conflict_pairs"]


def test_a_failed_write_leaves_the_old_file(monkeypatch):
    write_file("out.txt", "old")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_file("out.txt", "new")
    assert [path.read_text() for path in Path().glob("*out.txt*")] == ["old"]


def test_reading_never_runs_code():
    with pytest.raises(cbr.InputError):
        read("cases: !!python/object/apply:os.mkdir [made]", "t.yaml")
    assert not Path("made").exists()


def test_limits_on_size(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CASES", 2)
    with pytest.raises(cbr.InputError, match="3 cases is past the limit of 2"):
        read(CLEAN)


@pytest.mark.parametrize("name", ["t.csv", "t.yaml", "t.json", "t.xlsx"])
def test_fuzzed_files_load_or_give_a_clear_error(name):
    casebase = read(
        GOOD.replace("outcome: p", "outcome: p, reason: [deceived, {n: 4}]")
        + "constraints: [n > 1]",
        "t.yaml",
    )
    cbr.save(
        read(CLEAN) if name[2:] in ("csv", "xlsx") else casebase, f"clean{name[1:]}", declared=True
    )
    clean, refused = Path(f"clean{name[1:]}").read_bytes(), 0
    pieces = [
        *(bytes([c]) for c in b'",;:\t\n\r[]{}&*- 0.e\0\xff'),
        b"null",
        b"true",
        b"1e999",
        b"[]",
        b"{}",
        b"id",
        b"reason",
        b"",
    ]
    for seed in seeds(400):
        rng, content = random.Random(seed), bytearray(clean)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content) + 1)
            content[at : at + rng.choice([0, 1, 1, 4, 12])] = rng.choice(pieces)
        try:
            loaded = read(bytes(content), name)
            assert cbr.fit(loaded, "reason").check().consistent is not None
        except cbr.InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Case #", 48213, 91377),
        ("Ref", 5, 9),
        ("Applicant ID", 7, 8),
        ("Decided", "1 March 2021", "9 April 2021"),
        ("When", "Mar-20", "Apr-20"),
    ],
)
def test_ids_and_dates_do_not_hide_a_conflict(header, first, second):
    casebase = read(f"{header},x,outcome\n{first},1,no\n{second},1,yes\n{second},5,yes\n")
    assert cbr.fit(casebase).check().conflict_pairs == 1


def test_percentages_currencies_and_the_convention_of_new_cases():
    assert [case.situation.values["x"] for case in read("x,outcome\n12.3%,0\n0.5,1\n")] == [
        0.123,
        0.5,
    ]
    with pytest.raises(cbr.InputError, match="one currency"):
        read("x,outcome\n$100,0\n¥5000,1\n")
    european = read("x;outcome\n1.500,5;no\n2.500,5;yes\n")
    Path("new.csv").write_text("x\n3.000\n")
    with pytest.raises(cbr.InputError, match="decimal="):
        cbr.load_cases("new.csv", european)


def test_blanks_do_not_stop_a_schema_and_are_not_settled_for_the_user(run):
    Path("t.csv").write_text(CLEAN.replace("20", ""))
    run("init", "t.csv", "-o", "s.yaml")
    assert cbr.load("t.csv", "s.yaml")[1].situation.unknown == ["größe"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,outcome\nť,yes\nŤ,no\n".encode("cp1250"), "Save it as UTF-8"),
        ('x,outcome,note\n1,yes,"\n1,no,k\n0,no,"\n0,no,z\n', "line 2: a lone quote"),
        ('x,note,outcome\n1,a,no\n1,",yes\n1,",no\n', "line 3: a lone quote"),
        ('x,outcome,note\n1,yes,"a ""b"""\n1,no,5" pipe\n0,no,k\n', "line 3: a quote"),
        ('x,outcome,note\n1,yes,k\n1,no,"Big" Co\n', "line 3: a quote"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(content, message):
    with pytest.raises(cbr.InputError, match=message):
        read(content)


def test_text_that_only_looks_like_markup():
    assert read("x^2,outcome\n1,yes\n0,no\n").vocabulary.names == ["x^2"]
    assert read('x,outcome,note\n1,yes,5" pipe\n0,no,k\n')[0].details == {"note": '5" pipe'}
    assert len(read('x,outcome,note\n1,yes,"a, b,\nc"\n0,no,"\nk"\n')) == 2
    assert read("x,outcome\n«été\xa0»,yes\n".encode("cp1252"))[0].situation.values == {
        "x": "«été »"
    }
    with pytest.raises(cbr.InputError, match="line 2: it has a control character"):
        read("cases:\n- {note: a\x0cb}", "t.yaml")


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("t.xlsx")
    return cbr.load("t.xlsx")


def test_what_a_workbook_cannot_hold_is_named():
    old = workbook(["day", "x", "outcome"], [date(1850, 1, 1), 5, 1], [date(1950, 1, 1), 6, 0])
    assert old.vocabulary.names == ["x"]
    assert old.notes[0].startswith("Line 2, column 1: a date before 1900")
    assert "never calculated" in workbook(["x", "outcome"], ["=1/0", 1], [5, 0]).notes[0]
    with pytest.raises(cbr.InputError, match="32,767 characters"):
        cbr.save(read(f"x,outcome,note\n1,1,{'a' * 40_000}\n"), "long.xlsx")


def test_a_written_workbook_keeps_every_digit_and_letter():
    cells = [0.1 + 0.2, 0.3, "a_x0041_b", "a\x01b", "=1+1"]
    Path("t.xlsx").write_bytes(as_workbook([["x"], *([cell] for cell in cells)]))
    assert read_workbook(Path("t.xlsx").read_bytes(), Schema(header_row=1)).native == {
        "x": tuple(cells)
    }


def test_yaml_is_read_without_polars():
    code = "import cbr, sys; cbr.load('examples/crimes.yaml'); assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"PYTHONPATH": ROOT})
