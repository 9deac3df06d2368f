"""A default answer fits one screen, keeps its caveats, and says how to see the rest."""

import re
import shlex
from math import ceil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from cbr.cli import cli
from cbr.present.text.blocks import Items, Table, Verbatim, Weight, terminal
from cbr.present.text.details import as_many_as_fit, detail, several, verbose
from cbr.present.text.screen import one_screen
from cbr.present.text.words import rest

APPLICATIONS = "examples/applications.csv --schema examples/applications.schema.yaml"
TRAINED = f"{APPLICATIONS} --predictor examples/applications.json"
FILES = {  # each with one of its cases
    APPLICATIONS: "A5",
    f"{APPLICATIONS} --model scorecard": "A5",
    "examples/risk.csv --schema examples/risk.schema.yaml": "R4",
    "examples/trade-secrets.yaml": "c1",
    "examples/line-of-cases.yaml": "ladder",
    "wide.csv": "5",
}
COMMANDS = [
    *(f"{command} {file}" for file in FILES for command in ("check", "summary")),
    *(
        f"{command} {file} --id {id}"
        for file, id in FILES.items()
        for command in ("explain", "predict")
    ),
    "repair grades.csv --relabel",
    "review wide.csv",
    "explain grades.csv --id 5",
    "explain wide.csv --model scorecard --id 5",
    "check wide.csv --by office --order-by year",
    "check wide.csv --add new.csv",
    "check amounts.csv --within office",
    "check examples/line-of-cases.yaml --add examples/new-rulings.yaml",
    "implicants wide.csv --outcome yes",
    "verify wide.csv --model result --property own-cases",
    "verify examples/crimes.yaml",
    "explain examples/hierarchy.yaml --case inspected,stains",
    "compare examples/hierarchy.yaml --model hierarchy --against result",
    "evaluate examples/loans.csv --folds 2 --model result --model majority",
    f"verify {TRAINED}",
    f"explain {TRAINED} --id A174",
    f"predict {TRAINED} --main-reasons 3",
]


@pytest.fixture
def wide(folder):
    """Tables of 24 columns with long names and a few blanks, in which men fare better."""
    random = np.random.default_rng(0)
    size, strength = 120, random.normal(size=120)
    columns = {
        f"a measured quantity, number {at}": (5 * strength + random.normal(size=size) / 3).round(1)
        for at in range(12)
    }
    columns |= {f"the answer to question {at}": strength > random.normal() for at in range(8)}
    columns |= {
        "sex": random.choice(["F", "M"], size),
        "race": random.choice(["A", "B", "C"], size),
        "office": random.choice(["north", "south"], size),
        "year": random.integers(2000, 2010, size),
    }
    table = pl.DataFrame(columns)
    table[20, 0] = table[30, 1] = None
    score = strength + random.normal(size=size) / 2 + 1.5 * (columns["sex"] == "M")
    outcomes = {
        "wide": np.where(score > 0.7, "yes", "no"),
        "grades": score.round().clip(-1, 2).astype(int) + 2,
        "amounts": (1000 * score).round(),
        "new": np.where(score > 0.7, "no", "yes"),
    }
    for name, outcome in outcomes.items():
        own = table.with_columns(outcome=outcome)
        (own.tail(25) if name == "new" else own).write_csv(f"{name}.csv")


def answer(line, **env):
    runner = CliRunner(env={"COLUMNS": None, "CBR_VERBOSE": None} | env)
    result = runner.invoke(cli, shlex.split(line), catch_exceptions=False)
    assert result.exit_code in (0, 1), result.output
    return result.stdout


def unwrapped(text):
    return " ".join(text.split())


@pytest.mark.usefixtures("wide")
def test_every_default_answer_fits_one_screen():
    for line in COMMANDS:
        lines = answer(line).splitlines()
        assert sum(ceil(len(own) / 100) or 1 for own in lines) <= 40, line
        assert [own for own in lines if len(own) > 100] in ([], [f"  cbr {line} --verbose"]), line
        assert not re.search("AXp|CXp|all of it", "".join(lines)), line


@pytest.mark.usefixtures("wide")
def test_the_gap_leads_caveats_stay_and_the_last_line_shows_the_rest():
    line = "check wide.csv --by office --order-by year --ignore 'the answer to question 3'"
    short = answer(line)
    whole = answer(short.splitlines()[-1].removeprefix("  cbr "))
    assert re.match("Cases with sex “M” got “yes” .* more often", short)
    assert "Gaps by sex" in whole and "Gaps" not in short
    notes = unwrapped(whole).split("Note: ")[1:]
    assert len(notes) == 3
    for caveat in ("shows no cause", "does not mean that the decisions are fair", *notes):
        assert caveat.strip() in unwrapped(short)
    repair = unwrapped(answer("repair wide.csv"))
    assert re.search(r"In doubt: .*year.*\(WEAK", repair) and "not a list of the guilty" in repair
    assert "it does not hold at every cut" in unwrapped(answer(f"verify {TRAINED}"))


@pytest.mark.usefixtures("folder")
def test_a_narrow_terminal_gets_the_same_words():
    line = "explain examples/trade-secrets.yaml --case security,reversible"
    *narrow, command = answer(line, COLUMNS="50").splitlines()
    assert max(map(len, narrow)) <= 50 and command == f"  cbr {line} --verbose"
    assert unwrapped(" ".join([*narrow, command])) == unwrapped(answer(line))


@pytest.mark.usefixtures("wide")
def test_a_listing_is_not_cut():
    assert answer("review wide.csv --limit 30").count(" was decided ") == 30
    assert len(re.findall(r"^  \d+ ", answer("predict wide.csv --cases new.csv"), re.M)) == 25


def test_commands_and_rows_are_never_broken():
    text = "See `cbr check a.csv` or add --ignore 'two words' to it."
    blocks = [Items([text]), Table([["a long row", "of a table"]]), Verbatim("stays as it is")]
    assert "\n".join(terminal(blocks, 10)).splitlines() == [
        "  See",
        "      `cbr check a.csv`",
        "      or",
        "      add",
        "      --ignore 'two words'",
        "      to",
        "      it.",
        "  a long row  of a table",
        "stays as it is",
    ]


def test_what_has_no_mark_stays_and_what_is_cut_is_counted():
    caveats = [f"Caveat {at}." for at in range(45)]
    rows = [[f"row {at}", "1"] for at in range(10)]
    blocks = [
        *detail(Weight.EXAMPLE, ["An example."], ["No room."]),
        *verbose(["A definition."]),
        "Names: " + several(list("abcde")) + ", all in doubt.",
        Table(rows, more=rest(5)),
        Table([*rows, ["sum", "10"]], result=True),
        *as_many_as_fit([["First."], ["Second."]], "case", total=7),
        *caveats,
    ]
    assert [unwrapped(line) for line in terminal(one_screen(blocks, "more"))] == [
        "No room.",
        "Names: a, and 4 more, all in doubt.",
        *("row 0 1", "… and 14 more"),
        *("row 0 1", "… and 9 more", "sum 10"),
        *("First.", "… and 6 more cases"),
        *caveats,
        *("", "To see the whole answer:", "more"),
    ]
    assert one_screen(blocks[:1], "more") == ["An example."]


def test_help_begins_with_the_common_options():
    common, _, others = answer("check --help").partition("Other options:")
    assert all(flag in common for flag in ("--schema", "--outcome-column", "--add", "--verbose"))
    assert "--derivation" in others and "--encoding" in others
    assert "..." not in answer("--help").partition("\n")[2]  # no command's summary is cut short


@pytest.mark.usefixtures("folder")
def test_a_term_is_explained_on_the_screen_that_uses_it():
    for line, terms in {
        f"check {APPLICATIONS}": ("percentage points", "The merits are"),
        "evaluate examples/loans.csv --folds 2 --model result": ("A landmark is",),
        "compare examples/loans.csv --against result": ("data, and the", "are of one kind if"),
    }.items():
        assert all(term in unwrapped(answer(line)) for term in terms), line


def test_a_property_that_holds_is_no_sign_of_consistency(run):
    loans = "examples/loans.csv", "--schema", "examples/loans.schema.yaml"
    assert "even where cases conflict, as here" in run("verify", *loans, "--model", "reason")


def test_evaluate_says_which_models_blanks_leave_out(run):
    rows = [f"{at},{at % 3 or ''},{int(at > 20)}" for at in range(40)]
    Path("blanks.csv").write_text("\n".join(["income,years,outcome", *rows]))
    assert "add --missing drop" in run("evaluate", "blanks.csv")
    assert "logistic" in run("evaluate", "blanks.csv", "--missing", "drop")
