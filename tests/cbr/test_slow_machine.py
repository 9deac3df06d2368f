"""Without --timeout, no answer depends on the clock."""

import shlex
import sys
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner

from cbr.cli import cli

pytestmark = pytest.mark.usefixtures("folder")
LOANS = "examples/loans.csv --schema examples/loans.schema.yaml"
SECRETS = "examples/trade-secrets.yaml"
TRAINED = (
    "examples/applications.csv --schema examples/applications.schema.yaml"
    " --predictor examples/applications.json"
)
COMMANDS = [
    f"check {LOANS}",
    f"check {LOANS} --engine smt",
    "check examples/loans.csv --directions solve",
    "check examples/hierarchy.yaml",
    f"repair {LOANS}",
    "init examples/loans.csv",
    f"predict {LOANS} --id A3",
    f"explain {LOANS} --id A3 --all",
    "explain examples/crimes.yaml --case homicide --smallest",
    f"implicants {SECRETS} --outcome plaintiff",
    "verify examples/crimes.yaml --all --certificate written.json",
    "verify --features 4",
    f"evaluate {LOANS} --folds 2 --model reason --model majority",
    "logic sat '<a,b>t(1) & [c]<d>t(0) & AXp(a & ~d, 0)'",
    "logic sat 'Compl & []<p>t(1) & t(0)' --atoms p,q --engine smt",
    f"translate {SECRETS}",
    "draw examples/crimes.yaml --format dot",
    f"report {LOANS} -o written.html",
    f"summary {SECRETS}",
    f"summary {LOANS}",
    f"compare {SECRETS} --model reason --against result",
    f"verify {TRAINED}",
    f"explain {TRAINED} --id A174",
]


def answer(line):
    result = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False)
    return result.exit_code, result.output, [f.read_bytes() for f in Path().glob("written.*")]


def slow_down(monkeypatch):
    """A day passes between any two readings of a clock."""
    days = count(0, 86_400)
    for name, module in list(sys.modules.items()):
        for clock in ("monotonic", "perf_counter", "process_time"):
            if name.partition(".")[0] in ("bcl", "cbr", "solvers") and clock in vars(module):
                monkeypatch.setattr(module, clock, lambda: float(next(days)))


@pytest.mark.parametrize("line", COMMANDS)
def test_a_slow_clock_changes_no_output(line, monkeypatch):
    wanted = answer(line)
    assert wanted[0] in (0, 1)
    slow_down(monkeypatch)
    assert answer(line) == wanted


@pytest.mark.parametrize("steps", [0, 12, 40])
def test_the_report_is_cut_at_the_same_point(steps, monkeypatch):
    monkeypatch.setattr("cbr.inquiries.report.LAST_RESORT", steps)
    monkeypatch.setattr("cbr.inquiries.report._PER_CASE", 0)
    wanted = answer(line := f"report {LOANS} -o written.html")
    assert b"cut short by a limit on work" in wanted[2][0]
    assert b"cut short" not in answer(f"{line} --budget 600")[2][0]
    slow_down(monkeypatch)
    assert answer(line) == wanted


def test_the_slow_clock_is_the_one_that_a_time_limit_reads(monkeypatch):
    line = "verify examples/crimes.yaml --timeout 3600"
    assert answer(line)[0] == 1
    slow_down(monkeypatch)
    assert answer(line)[0] == 3
