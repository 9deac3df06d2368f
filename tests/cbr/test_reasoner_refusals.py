"""What the reasoners, the audits, verification and the commands refuse, each with its reason."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import cbr
from cbr.reasoners.forcing import MAX_GROUPS

pytestmark = pytest.mark.usefixtures("folder")

TABLE = pd.DataFrame(
    {"k": [1, 2, 3, 4] * 3, "m": [5, 7, 9] * 4, "c": list("uv") * 6, "y": [0, 0, 1, 1] * 3}
)
MANY = pd.DataFrame({"k": np.arange(MAX_GROUPS + 1) % 7, "y": np.arange(MAX_GROUPS + 1) % 2})
MANY["c"] = [f"c{row}" for row in range(len(MANY))]
BOTH_WAYS = """
outcomes: [lost, won]
factors: [a, b]
cases:
  - {facts: [a], reason: [a], outcome: won}
  - {facts: [a, b], reason: [a], outcome: lost}
"""


def table(frame=TABLE, **keys):
    return cbr.Casebase.from_table(frame, outcome_column="y", **keys)


def graded():
    return cbr.fit(table(TABLE.assign(y=TABLE.k)))


def secrets(model="reason"):
    return cbr.fit(cbr.load("examples/trade-secrets.yaml"), model)


def crimes(model="aacbr", **options):
    return cbr.fit(cbr.load("examples/crimes.yaml"), model, **options)


def both_ways():
    Path("both.yaml").write_text(BOTH_WAYS)
    return cbr.fit(cbr.load("both.yaml"), "reason")


def first_outcome(cases, query):
    return cases[0][1]


def patched():
    reasoner = crimes()
    reasoner.predict = reasoner.predict
    return reasoner


def is_no_narrower(model, a, b):
    return model.includes(a, b)


def grades(count):
    return cbr.fit(table(pd.DataFrame({"k": range(count), "y": range(count)}), dimensions=["k"]))


IN_PYTHON = {
    "not a format for frameworks": lambda: cbr.export_framework(crimes(), "tgf"),
    "differ in length": lambda: cbr.GeneralAACBR([((1, 2), "+")], ((0,), "-")),
    "must be two outcomes": lambda: cbr.GeneralAACBR([({1}, "+"), ({2}, "?")], (set(), "-")),
    "which has no name": lambda: cbr.GeneralAACBR(
        [], (set(), "-"), irrelevant=lambda new, past: True
    ).predict({1}),
    "incoherent must be one of": lambda: crimes(incoherent="merge"),
    "a number of leaves from 2": lambda: crimes(thresholds=1),
    "'c' has no order": lambda: cbr.fit(table(), "aacbr", thresholds={"c": ["u"]}),
    "every outcome is at least 1": lambda: graded().split(1),
    "needs an outcome": lambda: cbr.fit(table().new_cases(TABLE.drop(columns="y"))),
    "a reasoner for each group": lambda: cbr.AACBR(table(within="c")),
    "not an engine": lambda: crimes().check("bdd"),
    "is no classifier": lambda: crimes(LinearRegression()),
    "a reason for both outcomes": both_ways,
    "'knn' is not a model": lambda: crimes("knn"),
    "not an option of AA-CBR": lambda: crimes(depth=2),
    "of the built-in models only": lambda: crimes(first_outcome, depth=2),
    "'c' makes more than": lambda: cbr.fit(table(MANY, within="c", categories=["c"])),
    "groups. Choose another": lambda: cbr.groups(cbr.fit(table(MANY, by=["c"]))),
    "one set of directions for all": lambda: cbr.verify(cbr.fit(table(within="c")), "a-fortiori"),
    "this weighs two outcomes": lambda: cbr.preferring(graded(), [], []),
    "only the reason model": lambda: cbr.minimal_reasons(secrets("result"), set(), "plaintiff"),
    "one of the two outcomes": lambda: cbr.minimal_reasons(secrets(), set(), None),
    "must favour one outcome": lambda: cbr.preferring(secrets(), ["bribed"], ["deceived"]),
    "is not a format. Choose": lambda: cbr.translate(secrets(), "prolog"),
    "not a model of precedent": lambda: cbr.Precedent(table(), "aacbr"),
    "looks for one set of directions": lambda: cbr.solve_sides(table(within="c")),
    "values to put in order": lambda: cbr.solve_sides(table(MANY[:50], categories=["c"])),
    "nearest cases belong to AA-CBR": lambda: cbr.verify(crimes(first_outcome), "nearest-cases"),
    "compared as a merit": lambda: cbr.groups(cbr.fit(table()), ["c"]),
    "too many digits": lambda: cbr.repair(secrets(), weights={"c1": 2**40}),
    "steps are counted for relabelling": lambda: cbr.repair(secrets(), steps=True),
    "the limit cannot be -1": lambda: cbr.review(table(), -1),
    "for a trained model only": lambda: cbr.verify(crimes(), features=["truth"]),
    "only one side sets 'c' aside": lambda: cbr.compare(
        cbr.fit(table()), cbr.fit(replace(table(), protected=("c",)))
    ),
    "at most 100 grades": lambda: cbr.compare(grades(101), grades(101)),
    "specificity belongs to AA-CBR": lambda: cbr.verify(crimes(first_outcome), is_no_narrower),
    "predict was replaced": lambda: cbr.verify(patched()),
    "features, not 99": lambda: cbr.verify_all(99),
    "`max_cases` cannot be negative": lambda: cbr.verify_all(2, max_cases=-1),
    "name two different features": lambda: cbr.regions(cbr.fit(table()), ["k", "k"]),
}

LOANS = "examples/loans.csv --schema examples/loans.schema.yaml"
RISK = "examples/risk.csv --schema examples/risk.schema.yaml"
CRIMES, SECRETS = "examples/crimes.yaml", "examples/trade-secrets.yaml"
ON_THE_COMMAND_LINE = {
    "one file as it stands": f"check {RISK} --at-least High --certificate c.json",
    "may hold your edits": "init examples/loans.csv -o examples/loans.schema.yaml",
    "judges whole grades": f"check {RISK} --at-least High --add examples/risk.csv",
    "cannot be relabelled in the file": f"repair {RISK} --at-least High --relabel -o r.csv",
    "a dispute tree is about one case": f"draw {CRIMES} --model aacbr --kind tree",
    "or give --format": f"draw {CRIMES} -o a.bmp",
    "no counterexample to draw": f"draw {CRIMES} --model cautious --kind counterexample",
    "no DOT form": f"draw {LOANS} --dimensions income,debt --format dot",
    "cannot make it": f"examples {CRIMES}/inside",
    "what can still happen": f"explain {LOANS} --id A1 --unknown income --why-not no",
    "go with --why-not": f"explain {LOANS} --id A1 --fixed income",
    "or --states FILE": "logic holds a",
    "gives the vocabulary": f"logic sat bribed --casebase {SECRETS} --atoms bribed",
    "the outcomes are 0 and 1": "logic sat a --outcomes no,yes",
    "End its name in .html": f"report {CRIMES} -o report.pdf",
    "--vary goes with": f"verify {CRIMES} --vary truth",
    "either a casebase file or": "verify",
    "the default is -": "verify --features 2 --incoherent drop",
    "--ignore is for a file": "verify --features 2 --ignore a",
    "go with --features N": f"verify {CRIMES} --max-cases 2",
    "not with --features N": f"verify --features 2 --predictor {CRIMES}",
    "is given twice": f"predict {LOANS} --case income=1,income=2",
    "needs exactly one case": f"draw {LOANS} --model aacbr --cases examples/loans.csv",
    "--thresholds takes learn": f"check {LOANS} --model aacbr --thresholds 2,3",
    "write a range as": f"explain {LOANS} --id A1 --unknown income=5",
    "with one reasoner on one file": f"compare {CRIMES} {CRIMES} --predictor {CRIMES}",
    "say what to compare it with": f"compare {CRIMES}",
    "on one group of cases": f"draw {LOANS} --model aacbr --within history --kind attacks",
}


@pytest.mark.parametrize("reason", IN_PYTHON)
def test_a_call_is_refused(reason):
    with pytest.raises(cbr.InputError, match=re.escape(reason)):
        IN_PYTHON[reason]()


@pytest.mark.parametrize("reason", ON_THE_COMMAND_LINE)
def test_a_command_is_refused(run, reason):
    assert reason in run(*shlex.split(ON_THE_COMMAND_LINE[reason]), status=2)
