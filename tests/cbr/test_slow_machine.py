"""Without --timeout, no answer depends on the clock. A slow processor can only make a long search
stop early, which its answer then says."""

import json
import shlex
import sys
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner

from cbr.cli import cli

pytestmark = pytest.mark.usefixtures("folder")
LOANS = "examples/loans.csv --schema examples/loans.schema.yaml"
LIMIT = "the default time limit"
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
    """A day passes between any two readings of a clock, as if other programs had the processor."""
    days = count(0, 86_400)
    for name, module in list(sys.modules.items()):
        for clock in ("monotonic", "perf_counter"):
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


def cut_short(line, monkeypatch):
    """Return the status, text and JSON of each answer that the default limit changes, as it comes
    later and later. Each look at the processor's time takes a second of it."""
    whole, found = answer(line), []
    slow_down(monkeypatch)
    monkeypatch.setattr("solvers.runtime.limits.process_time", count().__next__)
    for power in range(20):
        monkeypatch.setattr("cbr.cli.arguments.SEARCH_SECONDS", 3**power - 1)
        if (own := answer(line)) == whole:
            break
        document = CliRunner().invoke(cli, [*shlex.split(line), "--json"]).stdout
        found.append((own[0], " ".join(own[1].split()), json.loads(document)))
    assert found
    assert own == whole
    return found


@pytest.mark.parametrize(("file", "holds"), [("examples/crimes.yaml", False), (SECRETS, True)])
def test_a_stopped_verification_is_unknown_or_right(file, holds, monkeypatch):
    for status, text, data in cut_short(f"verify {file} --limit 3", monkeypatch):
        if status == 3:
            assert text.startswith("Unknown")
            assert data["holds"] is None
            assert LIMIT in data["stopped"]
        else:
            assert (status, data["holds"]) == (int(not holds), holds)
            assert ("it is not known whether" if holds else f"may be more: {LIMIT}") in text


@pytest.mark.parametrize(
    "line",
    [f"implicants {SECRETS} --outcome plaintiff", f"explain {LOANS} --id A3 --kind cxp --limit 9"],
)
def test_a_stopped_list_says_so(line, monkeypatch):
    for status, text, data in cut_short(line, monkeypatch):
        assert (status, data["complete"]) == (3, False)
        assert f"Stopped ({LIMIT}" in text


def test_a_stopped_search_for_the_best_offers_another_under_its_own_key(monkeypatch):
    line = f"explain {LOANS} --id A3 --kind cxp --smallest"
    for status, text, data in cut_short(line, monkeypatch):
        assert (status, data["explanations"]) == (3, [])
        assert len(data["instead"]["explanations"]) == 1
        assert f"The best explanation is unknown: {LIMIT}" in text


def test_the_only_explanation_is_the_best_even_if_the_search_for_that_stops(monkeypatch):
    whole = answer(line := "explain examples/crimes.yaml --case homicide --smallest")
    monkeypatch.setattr("cbr.cli.arguments.SEARCH_SECONDS", 0)
    assert answer(line) == whole


def test_stopped_advice_never_says_that_there_is_no_way(monkeypatch):
    found = cut_short(f"explain {LOANS} --id A3 --why-not yes", monkeypatch)
    assert {"why_not" in data for _, _, data in found} == {False, True}
    for status, text, data in found:
        assert (status, data["outcome"]) == (3, "no")
        assert data.get("why_not", True) and LIMIT in data["stopped"]
        assert ("There may be other ways" if "why_not" in data else "is unknown") in text


def test_features_that_were_not_settled_are_unknown(monkeypatch):
    line = f"explain {LOANS} --id A3 --features --verbose"
    for status, text, data in cut_short(line, monkeypatch):
        if status == 3:
            assert data["relevant"] is data["irrelevant"] is None
            assert "Irrelevant (in no AXp): unknown" in text
    monkeypatch.setattr("cbr.cli.arguments.SEARCH_SECONDS", 0)
    assert answer(line)[0] == 3


def test_a_stopped_comparison_never_says_equivalent(monkeypatch):
    found = cut_short(f"compare {SECRETS} --model reason --against result", monkeypatch)
    assert {status for status, _, _ in found} == {1, 3}
    for status, text, data in found:
        assert data["equivalent"] is (None if status == 3 else False)
        assert text.startswith("Unknown" if status == 3 else "Not equivalent")
        assert LIMIT in text or "within the limits" in text
        assert not text.endswith("For example:")


def test_a_stopped_evaluation_has_the_scores_of_its_folds_under_their_own_key(monkeypatch):
    found = cut_short(f"evaluate {LOANS} --folds 3 --model reason", monkeypatch)
    for status, text, data in found:
        assert (status, data["scores"]) == (3, None)
        assert text.startswith(f"Unfinished: {LIMIT}")
        assert f"only {data['folds_done']} of the 3 folds" in text
    # The first fold holds out 4 of the 12 cases, and 3 of those are predicted rightly.
    first = found[0][2]
    assert (first["folds_done"], first["scores_so_far"][0]["accuracy"]) == (1, 0.75)


def test_answers_go_on_without_a_repair_that_was_stopped(monkeypatch):
    monkeypatch.setattr("cbr.inquiries.audit.REPAIRED", 0)
    Path("clash.yaml").write_text(
        "outcomes: [lose, win]\nfactors: [a]\nhierarchy: {outcome: {for: [p]}, p: {for: [a]}}\n"
        "cases: [{facts: [a], outcome: win}, {facts: [a], outcome: lose}]"
    )
    answer("check clash.yaml -o found.csv")
    assert Path("found.csv").read_text().count(",some,") == 2
    for status, text, data in cut_short("summary clash.yaml", monkeypatch):
        assert (status, data["consistent"], data["cases_left_after_repair"]) == (3, False, None)
        assert "The smallest repair is unknown" in text
    for status, text, data in cut_short("check clash.yaml -o found.csv", monkeypatch):
        assert (status, data["consistent"]) == (3, False) and "repair are unknown" in text
    monkeypatch.setattr("cbr.cli.arguments.SEARCH_SECONDS", 0)
    answer("check clash.yaml -o found.csv")
    assert Path("found.csv").read_text().count(",unknown,unknown") == 2


@pytest.mark.parametrize("lifting", ["--timeout 3600", "--all"])
def test_the_default_limit_can_be_lifted(lifting, monkeypatch):
    monkeypatch.setattr("cbr.cli.arguments.SEARCH_SECONDS", 0)
    assert answer("verify examples/crimes.yaml")[0] == 3
    assert answer(f"verify examples/crimes.yaml {lifting}")[0] == 1
