"""Written files read back as they were, and replace nothing that they should not."""

import json
import ntpath
import os
import stat
from pathlib import Path

import openpyxl
import pytest

import cbr
from tests.cbr.test_files import cases, read

pytestmark = pytest.mark.usefixtures("folder")
LOANS = "examples/loans.csv", "--schema", "examples/loans.schema.yaml"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "yaml", "json"])
@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('id,x,Label\ngone,"2.000,5",no\na,1.500,yes\nb,900,no\n', {}),
        ("id;x;Label\ngone;0,5;no\na;1,250;yes\nb;900;no\n", {}),
        ('id,x,Label\ngone,2.5,no\na,"1,500",yes\nb,900,no\n', {}),
        ("id,x,Label\ngone,1,no\na,0.30000000000000004,yes\nb,0.3,no\n", {}),
        ("id,x,Label\ngone,1,no\n007,-5%,yes\n7,12%,no\n", {}),
        ("id,x,Label\ngone,a,-\n=A1,+b,+\n''=B1,-c d,-\n@c,'q,+\n", {}),
        ("id,x,Label\ngone,1 year,no\na,< 1 year,yes\nb,10+ years,no\n", {}),
        ("Title\nid,x,Label\ngone,1,no\na,2,yes\nb,3,no\n", {"header_row": 2}),
        ("gone,5,no\na,2,yes\nb,3,no\n", {"no_header": True, "id_column": "c1"}),
        ("id,x,Label\ngone,1,no\nř,2,yes\nb,3,no\n".encode("cp1250"), {"encoding": "cp1250"}),
    ],
)
def test_a_written_file_reads_back_as_the_same_cases(content, options, suffix):
    casebase = read(content, **options).without("gone")
    cbr.save(casebase, f"out.{suffix}")
    back = cbr.load(f"out.{suffix}", **({} if suffix in ("yaml", "json") else options))
    assert cases(back) == cases(casebase)


def test_a_table_that_would_read_back_otherwise_is_not_written():
    rows = "".join(f"c{at},{at},5,{at // 6}\n" for at in range(12))
    with pytest.raises(cbr.InputError, match="'x' would be left out"):
        cbr.save(read(f"id,x,y,Label\n{rows}gone,3,6,1\n").without("gone"), "out.csv")
    assert not Path("out.csv").exists()


def test_text_stays_text_and_numbers_numbers():
    casebase = read(
        "id,note,x,year,Label\n007,=1+1,$1.5,2020,1\n8,+cmd,$20,2021,0\n", ignore="year"
    )
    cbr.save(casebase, "out.csv")
    assert Path("out.csv").read_text().splitlines()[1:] == [
        "007,'=1+1,$1.5,2020,1",
        "8,'+cmd,$20,2021,0",
    ]
    cbr.save(casebase, "out.xlsx")
    row = openpyxl.load_workbook("out.xlsx").active[2]
    assert [cell.value for cell in row] == ["007", "=1+1", 1.5, 2020, 1]
    assert "".join(cell.data_type for cell in row) == "ssnnn"


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(run, mode):
    Path("out.csv").touch()
    os.chmod("out.csv", mode)
    run("repair", *LOANS, "-o", "out.csv")
    assert stat.S_IMODE(os.stat("out.csv").st_mode) == mode and len(cbr.load("out.csv")) == 11


@pytest.mark.parametrize(
    "line",
    [
        "check examples/loans.csv -o a.csv --certificate ./A.csv",
        "verify examples/crimes.yaml -o a.json --certificate a.json",
        "verify examples/crimes.yaml --certificate link",
        "logic holds homicide --casebase examples/crimes.yaml --cases n.yaml --certificate n.yaml",
        f"repair {' '.join(LOANS)} -o {LOANS[2]}",
    ],
)
def test_no_input_or_other_output_is_replaced(run, line):
    os.symlink("examples/crimes.yaml", "link")
    Path("n.yaml").write_text("cases: [{facts: [homicide]}]")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    run(*line.split(), status=2)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_the_library_keeps_the_schema_too():
    with pytest.raises(cbr.InputError, match="never overwritten"):
        cbr.save(cbr.load(LOANS[0], LOANS[2]), LOANS[2])


def test_a_repeated_option_adds_up_or_is_refused(run):
    for options in ("--case a --case b", "--model aacbr --model result", "--fill a=1 --fill a=2"):
        assert "twice" in run("predict", "examples/crimes.yaml", *options.split(), status=2)
    cuts = "--thresholds", "income=40000", "--thresholds", "debt=5000"
    assert "income at 40000; debt at 5000" in run("summary", *LOANS, *cuts)
    table = "a,b,Label\n,2,no\n3,,yes\n"
    assert len(read(table, schema={"fill": {"a": 5}}, fill={"b": 7})) == 2


def test_certificates_hold_portable_paths(run, monkeypatch):
    Path("proofs").mkdir()
    with monkeypatch.context() as windows:
        windows.setattr(
            os.path, "relpath", lambda p, start: ntpath.relpath(os.path.abspath(p), start)
        )
        windows.setattr(os, "sep", "\\")
        made = cbr.certify(cbr.Question("check"), cbr.load("examples/crimes.yaml"))
        cbr.write_certificate("proofs/c.json", made, {"path": "examples/crimes.yaml"})
    written = json.loads(Path("proofs/c.json").read_text())
    assert written["source"] == {"path": "../examples/crimes.yaml"}
    written["source"]["path"] = "..\\examples\\crimes.yaml"
    Path("proofs/c.json").write_text(json.dumps(written))
    assert cbr.check_certificate("proofs/c.json").matched == "examples/crimes.yaml"
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:\\a", "D:\\b"))
    run("check", "examples/crimes.yaml", "--certificate", "c.json")
    assert run("certificate", "c.json", "--json")["matched"].endswith("/examples/crimes.yaml")
