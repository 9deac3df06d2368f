"""Every command with each reasoner and option, in processor seconds within one process.

A cell is the slowest of four tables: a small and a large one whose outcomes follow a rule, and the
same with noise. A star means that a limit cut one of the answers short.
"""

import json
import re
import tempfile
from contextlib import chdir
from itertools import product
from pathlib import Path
from time import process_time

import numpy as np
import polars as pl
from click.testing import CliRunner

from cbr.cli import cli
from solvers.runtime.limits import time_limit

LIMIT, SIZES, NOISES = 120, (300, 8000), (0, 0.6)
COMMANDS = [
    "check",
    "check --order-by year -o findings.csv",
    "check --add new.csv",
    "summary",
    "review",
    "repair",
    "predict --cases new.csv",
    "explain --id 1",
    "explain --id 1 --kind cxp --smallest",
    "verify",
    "verify --property own-cases",
    "compare cases.csv other.csv",
    "report -o report.html",
]
COURTS = {
    "top": {"above": ["north", "south"]},
    "north": {"above": ["city"], "strict": True},
    "south": {"above": ["county"]},
}
NODES = {
    "outcome": {"for": ["means", "record", "age"]},
    "means": {"for": ["income", "savings", "owner"], "against": ["debts"]},
    "record": {"for": ["employed", "guarantor"], "against": ["arrears"]},
}
FIXED = NODES | {"record": NODES["record"] | {"rule": "any"}}
# Each row has its model, and the keys that its schema adds.
ROWS = {
    "precedent": ("reason", {}),
    "grades": ("reason", {"outcome_column": "grade", "outcomes": [0, 1, 2, 3, 4]}),
    "amounts": ("reason", {"outcome_column": "amount"}),
    "amounts, tolerance": ("reason", {"outcome_column": "amount", "tolerance": 300}),
    "blanks": ("reason", {"missing": "unknown"}),
    "counts": ("reason", {"count": "times"}),
    "clusters, groups": ("reason", {"cluster": "family", "by": ["office"], "protected": ["sex"]}),
    "within": ("reason", {"within": "office"}),
    "within, 300 groups": ("reason", {"within": "branch"}),
    "courts": ("reason", {"courts": COURTS}),
    "AA-CBR": ("aacbr", {"default": 0}),
    "AA-CBR, within": ("aacbr", {"default": 0, "within": "office"}),
    "AA-CBR, courts": ("aacbr", {"default": 0, "courts": COURTS}),
    "cautious supports": ("cautious-supported", {"default": 0}),
    "hierarchy": ("hierarchy", {"hierarchy": NODES}),
    "hierarchy, fixed": ("hierarchy", {"hierarchy": FIXED}),
    "hierarchy, within": ("hierarchy", {"hierarchy": NODES, "within": "office"}),
    "hierarchy, courts": ("hierarchy", {"hierarchy": NODES, "courts": COURTS}),
    "scorecard": ("scorecard", {}),
    "scorecard, grades": ("scorecard", {"outcome_column": "grade", "outcomes": [0, 1, 2, 3, 4]}),
    "scorecard, amounts": ("scorecard", {"outcome_column": "amount"}),
    "scorecard, blanks": ("scorecard", {"missing": "unknown"}),
    "scorecard, within": ("scorecard", {"within": "office"}),
}


def applications(count, noise, schema, seed=0):
    """Loan applications with skewed and correlated merits, and the columns that a `schema` uses."""
    rng = np.random.default_rng(seed)
    wealth = rng.standard_normal(count)

    def near(weight):
        return weight * wealth + rng.standard_normal(count)

    income, savings = (1000 * np.exp(near(1) / 3)).round(), (np.exp(near(0.5)) * 10).round(1)
    age, debts = rng.integers(18, 80, count), rng.poisson(1.5, count)
    owner, employed, guarantor, arrears = (near(w) > 0.3 for w in (0.8, 0.4, 0, -0.5))
    means = np.log(income) * 2 + np.log1p(savings) + owner - debts / 2 + noise * near(0)
    means, record = means - np.median(means), employed | guarantor | ~arrears
    score = 2 * (means > 0) + record + age / 40 + noise * near(0)
    columns = {"income": income, "savings": savings, "age": age, "debts": debts, "owner": owner}
    columns |= {"employed": employed, "guarantor": guarantor, "arrears": arrears}
    columns["year"] = rng.integers(1960, 2020, count)
    if "missing" in schema:
        for name in ("income", "savings", "debts"):
            columns[name] = np.where(rng.random(count) < 0.1, np.nan, columns[name])
    optional = {
        "grade": np.digitize(score + means, [1, 2, 4, 6]),
        "amount": (1000 * np.exp((score + means) / 4)).round(),
        "times": rng.geometric(0.3, count),
        "family": rng.integers(0, count // 4, count),
        "office": rng.choice([f"office {at}" for at in range(25)], count),
        "sex": rng.choice(["f", "m"], count),
        "branch": np.char.add("branch ", (np.arange(count) % 300).astype(str)),
    }
    columns |= {name: own for name, own in optional.items() if f'"{name}"' in json.dumps(schema)}
    if "courts" in schema:
        columns["court"] = rng.choice(["top", "north", "south", "city", "county"], count)
    if "hierarchy" in schema:
        columns |= {"means": means > 0, "record": record}
    if "outcome_column" not in schema:
        columns["outcome"] = (score > 3.2).astype(int)
    return pl.DataFrame(columns).fill_nan(None).with_row_index("id", 1)


def write(count, noise, schema):
    cases = applications(count, noise, schema)
    cases.write_csv("cases.csv")
    cases.head(-count // 10).write_csv("other.csv")
    new = applications(200, noise, schema, 1)
    new.with_columns(id=pl.col("id") + count, year=2021).write_csv("new.csv")
    rest = {"id_column": "id", "ignore": [] if "courts" in schema else ["year"]}
    Path("schema.json").write_text(json.dumps({"outcome_column": "outcome"} | rest | schema))


def timed(line, model):
    """Return the seconds, and whether a limit cut the answer short; or None if it is refused."""
    files = [] if "cases.csv" in line else ["cases.csv"]
    options = f"--schema schema.json --model {model}"
    start = process_time()
    with time_limit(LIMIT):  # --timeout would lift the default limit on searches
        done = CliRunner().invoke(cli, [*line.split(), *files, *options.split()])
    taken = process_time() - start
    assert isinstance(done.exception, SystemExit | None), done.exception
    return None if done.exit_code == 2 else (taken, "time limit" in " ".join(done.output.split()))


def slowest(runs):
    if not (answered := list(filter(None, runs))):
        return "-"
    seconds, stopped = zip(*answered)
    return f"{max(seconds):.1f}" + r"\*" * any(stopped)


def rows(wanted="", commands=""):
    lines = [line for line in COMMANDS if re.search(commands, line)]
    yield ["table", *(f"`{line}`" for line in lines)]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, (model, schema) in ROWS.items():
            if re.search(wanted, name):
                times = []
                for noise, count in product(NOISES, SIZES):
                    write(count, noise, schema)
                    times.append([timed(line, model) for line in lines])
                yield [name, *map(slowest, zip(*times))]
