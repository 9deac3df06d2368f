import json
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from cbr.cli import cli

SECRETS, CRIMES = "examples/trade-secrets.yaml", "examples/crimes.yaml"
LOANS = "examples/loans.csv --schema examples/loans.schema.yaml"
LOAN = "--case income=50000,debt=9000,history=good,employed"


def commands(group=cli):
    for command in group.commands.values():
        yield command
        yield from commands(command) if isinstance(command, click.Group) else ()


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.name)
def test_each_command_has_an_example_that_works(run, command):
    run("check", SECRETS, "--certificate", "proof.json")
    example = command.epilog.splitlines()[-1].replace('eval "$(', "").removesuffix(')"')
    result = CliRunner().invoke(cli, shlex.split(example)[1:], catch_exceptions=False)
    assert result.exit_code in (0, 1)
    assert result.stdout


@pytest.mark.parametrize(
    ("line", "status", "wanted"),
    [
        (
            f"check {LOANS} --limit 1",
            1,
            {
                "consistent": False,
                "cases": 12,
                "cases_in_conflict": 3,
                "conflicts": [["A3", "A6"]],
                "model": "reason",
            },
        ),
        (f"check {LOANS} --model aacbr", 0, {"consistent": True, "conflicts": []}),
        (
            f"check {LOANS} --order-by year",
            1,
            {"history": {"open": 10, "forced": 1, "forbidden": 1, "both": 0}},
        ),
        (
            "check examples/loans.csv --directions solve",
            0,
            {"consistent": True, "directions_learned": True},
        ),
        (f"repair {LOANS} --keep A6", 0, {"removed": ["A3", "A7"]}),
        (f"repair {LOANS} --weights year", 0, {"removed": ["A6"], "cost": 2021}),
        (
            f"predict {CRIMES} --case ''",
            0,
            {
                "predictions": [
                    {
                        "id": "new",
                        "outcome": "innocent",
                        "status": "decided",
                        "by_default": True,
                        "suggested": None,
                    }
                ]
            },
        ),
        (
            f"predict {LOANS} --id A6",
            0,
            {
                "predictions": [
                    {
                        "id": "A6",
                        "outcome": "yes",
                        "status": "decided",
                        "forcing": {"no": [], "yes": ["A3", "A7"]},
                        "contested": False,
                        "suggested": None,
                    }
                ]
            },
        ),
        (f"explain {LOANS} {LOAN}", 0, {"outcome": None, "status": "conflict"}),
        (
            f"explain {SECRETS} --case deceived --kind cxp --all",
            0,
            {"explanations": [{"reversible": False}, {"deceived": True}], "complete": True},
        ),
        (
            f"explain {SECRETS} --case deceived --kind cxp --limit 1",
            0,
            {"complete": False},
        ),
        (
            f"explain {SECRETS} --case deceived --kind cxp --cost reversible=3",
            0,
            {"explanations": [{"deceived": True}]},
        ),
        (
            f"explain {SECRETS} --case deceived --avoid deceived",
            0,
            {"explanations": [], "complete": True},
        ),
        (
            f"explain {SECRETS} --case deceived --why-not defendant --fixed deceived",
            0,
            {"why_not": None},
        ),
        (f"explain {SECRETS} --case deceived --test deceived", 1, {"outcome": "plaintiff"}),
        (
            f"explain {SECRETS} --case deceived --unknown bribed,reversible",
            0,
            {"stable": False, "matters": ["reversible"]},
        ),
        (f"explain {SECRETS} --protected bribed", 0, {"bias": {"biased": False, "pair": None}}),
        (
            f"explain {LOANS} --case income=80000,debt=100,employed --unknown history",
            0,
            {"possible": ["yes", None]},
        ),
        (f"explain {LOANS} --id A1 --avoid history", 0, {"explanations": []}),
        (f"verify {CRIMES} --model cautious", 0, {"holds": True, "counterexample": None}),
        (
            f"verify {SECRETS}",
            0,
            {
                "model": "aacbr",
                "trivial": "no case is more specific than one with the opposite outcome",
            },
        ),
        ("verify --features 4 --max-cases 3", 0, {"holds": True}),
        (f"compare {CRIMES} --against cautious", 0, {"equivalent": True, "differences": []}),
        (f"compare {SECRETS} --against result", 1, {"equivalent": False, "count": 12}),
        ("logic valid '<>p' --pro p --models CMprec", 0, {"result": True, "model": None}),
        ("logic valid 't(1)' --given '[]t(1)' --engine smt", 0, {"result": True}),
        (
            f"logic valid 't(plaintiff)' --given 'deceived & ~reversible' --casebase {SECRETS}",
            0,
            {"result": True},
        ),
        (
            f"logic holds 't(guilty)' --casebase {CRIMES} --case homicide",
            0,
            {"result": True, "witness": None},
        ),
        (
            (
                "logic holds 'income > 1000000 & debt < 5 & employed & history >= fair -> t(yes)'"
                f" --casebase {LOANS}"
            ),
            0,
            {"result": True},
        ),
        (f"prefer {SECRETS} --reason bribed --over disclosed", 1, {"preferred": False}),
    ],
)
def test_answers_as_json_and_as_text(run, line, status, wanted):
    found = run(*shlex.split(line), "--json", status=status)
    assert {key: found[key] for key in wanted} == wanted
    assert run(*shlex.split(line), status=status)


@pytest.mark.parametrize(
    ("line", "key"),
    [
        (f"check {SECRETS}", "consistent"),
        (f"verify {CRIMES}", "holds"),
        ("verify --features 3", "holds"),
        ("logic valid p", "result"),
        (f"compare {CRIMES} --against cautious", "equivalent"),
        (f"explain {CRIMES} --case homicide --all", "outcome"),
    ],
)
def test_a_time_limit_is_neither_yes_nor_no(run, line, key):
    assert run(*shlex.split(line), "--timeout", 0, "--json", status=3)[key] is None
    assert run(*shlex.split(line), "--timeout", 0, status=3).startswith("Unknown")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"predict {SECRETS} --case decieved", "Did you mean 'deceived'"),
        (f"predict {LOANS} --case income=5", "no value for 'debt'"),
        (f"predict {LOANS} {LOAN}x", "Did you mean 'employed'"),
        (f"predict {SECRETS}", "--case"),
        (f"predict {SECRETS} --id c9", "no case has the id"),
        (f"predict {SECRETS} --case '' --id c1", "only one of"),
        ("check missing.yaml", "missing.yaml: cannot read it"),
        (f"translate {CRIMES}", "--model reason"),
        (f"repair {SECRETS} --relabel", "--model result"),
        (f"check {SECRETS} --model reason --incoherent drop", "for AA-CBR"),
        (f"implicants {CRIMES} --outcome gilty", "Did you mean 'guilty'"),
        (f"verify {CRIMES} --property cutt", "Did you mean 'cut'"),
        (f"logic valid false --casebase {LOANS}", "inconsistent (A"),
        ("logic sat 'p & ' ", "column 4"),
        ("logic sat q --atoms p", "'q' is not a feature"),
        (f"init {SECRETS}", "only a table"),
    ],
)
def test_bad_input_exits_with_2(run, line, message):
    assert message in run(*shlex.split(line), status=2)


def test_a_file_of_new_cases(run):
    Path("new.csv").write_text(
        "ID,Income,debt,employed,history\nx,90000,10,y,GOOD\ny,1,99999,n,poor\n"
    )
    found = run("predict", *LOANS.split(), "--cases", "new.csv", "--json")["predictions"]
    assert [(p["id"], p["outcome"]) for p in found] == [("x", "yes"), ("y", "no")]
    explained = run("explain", *LOANS.split(), "--cases", "new.csv", "--json")["cases"]
    assert [case["outcome"] for case in explained] == ["yes", "no"]
    Path("new.json").write_text(json.dumps({"cases": [{"facts": ["homicde"]}]}))
    assert "Did you mean 'homicide'" in run("predict", CRIMES, "--cases", "new.json", status=2)


def test_a_synthesised_casebase_is_a_counterexample(run):
    run("verify", "--features", 4, "-o", "found.yaml", status=1)
    assert run("verify", "found.yaml", "--json", status=1)["counterexample"]["responsible"] == [
        "c1",
        "c2",
        "c3",
        "c4",
    ]


def test_names_cannot_steer_the_terminal(run):
    name = "\x1b[2J[bold]"
    Path("t.json").write_text(json.dumps({"cases": [{"id": name, "outcome": 0}, {"outcome": 1}]}))
    assert "\\x1b[2J[bold]" in run("check", "t.json", status=1)


def test_a_case_judged_by_the_others_does_not_set_the_directions(run):
    Path("t.csv").write_text("id,x,outcome\nA,1,0\nB,2,1\nC,100,0\n")
    assert run("predict", "t.csv", "--id", "C").startswith(
        "C was decided “0”, but the other cases imply “1”.\n\n"
        "Outcome: “1”, in the reason model, under directions learned"
    )


def test_an_update_is_judged_under_the_old_directions(run):
    Path("t.csv").write_text("court,x,outcome\nnorth,5,1\nnorth,6,1\n")
    Path("new.csv").write_text("id,court,x,outcome\nN,north,7,0\n")
    for within in ([], ["--within", "court"]):
        found = run("check", "t.csv", "--add", "new.csv", *within, "--json", status=1)
        assert found["forbidden_by"] == {"N": ["1", "2"]}


def test_a_saved_counterexample_keeps_its_learned_sides(run):
    Path("t.yaml").write_text(
        "cases: [{facts: [a], outcome: 1}, {facts: [b], outcome: 1}, {facts: [a, b], outcome: 0}]"
    )
    run("verify", "t.yaml", "--property", "a-fortiori", "-o", "few.yaml", status=1)
    run("verify", "few.yaml", "--property", "a-fortiori", status=1)


def test_sympy_reads_what_is_printed_for_it(run):
    import sympy

    printed = run("implicants", *LOANS.split(), "--outcome", "no", "--sympy")
    assert {"income", "history <= fair"} <= {
        symbol.name for symbol in sympy.sympify(printed).free_symbols
    }


def test_model_checking_an_explicit_model(run):
    Path("m.yaml").write_text(
        '{factors: {p: 1, q: 0}, states: [{facts: [p], outcome: 1}, {outcome: "?"}]}'
    )
    assert run(
        "logic", "holds", "2Mon & ~Compl & [p]t(1)", "--states", "m.yaml", "--case", "p", "--json"
    )["result"]
    failed = run("logic", "holds", "t(1)", "--states", "m.yaml", "--json", status=1)
    assert failed["witness"] == {"facts": [], "values": {}, "outcome": None}
    assert "no state" in run(
        "logic", "holds", "true", "--states", "m.yaml", "--case", "q", status=2
    )


@pytest.mark.parametrize(
    ("later", "earlier", "complaint"),
    [
        ("2024-10-02", "2024-9-30", None),
        ("01/02/2024", "31/01/2024", None),
        ("2/1/2024", "1/31/2024", None),
        ("01.02.2025", "02.01.2024", None),
        ("2024-01-31 10:00", "2024-01-31 9:30", None),
        ("2024-01-31T10:00Z", "2024-01-31T11:00+02:00", None),
        ("01/02/2024", "02/01/2024", "The day or the month could be first"),
        ("1/31/2024", "31/1/2024", "line 3, case 2: 'when' is '31/1/2024'"),
        ("2024-01-31", "2023", "t.csv: line 3"),
        ("2024-02-30", "2024-01-01", "line 2"),
    ],
)
def test_dates_order_the_cases_or_are_refused(run, later, earlier, complaint):
    Path("t.csv").write_text(f"a,when,Label\n1,{later},1\n1,{earlier},1\n")
    if complaint:
        assert complaint in run("check", "t.csv", "--order-by", "when", status=2)
    else:
        found = run("check", "t.csv", "--order-by", "when", "--json")["earlier_cases"]
        assert found == {"1": "forced", "2": "open"}


def test_a_case_as_people_type_it(run):
    typed = "--case", "Income=50000, DEBT=9000, history=Good, Employed"
    assert run("predict", *LOANS.split(), *typed) == run("predict", *LOANS.split(), *LOAN.split())
    assert "1500.5" in run("predict", *LOANS.split(), "--case", "income=50,000", status=2)
    Path("two.yaml").write_text("cases: [{facts: [ab], outcome: 1}, {facts: [AB], outcome: 0}]")
    assert "not a declared factor" in run("predict", "two.yaml", "--case", "Ab", status=2)


@pytest.mark.parametrize(
    "cells",
    [("6 months", "2 years", "3 years 6 months"), ("5%", "20%", "22.5%"), ("(300)", "(20)", "5")],
)
def test_a_case_may_be_written_as_in_its_table(run, cells):
    Path("t.csv").write_text("x,outcome\n{},no\n{},yes\n{},yes\n".format(*cells))
    found = (run("predict", "t.csv", "--case", f"x={cell}", "--json") for cell in cells)
    assert [own["predictions"][0]["outcome"] for own in found] == ["no", "yes", "yes"]
