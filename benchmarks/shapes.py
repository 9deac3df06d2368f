"""Every command on inputs of awkward shapes, as whole processes."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import cbr
from benchmarks.cases import (
    feature_sets,
    frame,
    layered,
    names,
    precedents,
    unsided,
    write_booster,
)
from cbr.reasoners.registry import MODELS

LIMIT = 10
COMMANDS = [
    "check",
    "summary",
    "predict --id 1",
    "explain --id 1",
    "implicants --outcome 1",
    "verify",
    "repair",
    "compare",
    "evaluate",
    "translate -o x.txt",
    "logic holds t(1) --casebase",
    "draw -o x.svg",
    "report -o x.html --budget 3",
]
ARGUING = [name for name in MODELS if "thresholds" in MODELS[name].options]
SIBLINGS = {"reason": "result", "hierarchy": "result", "aacbr": "cautious"}


def _twins():
    cases = feature_sets(20_000, 14, most=5)
    return unsided([(facts, at % 2) for at, (facts, _) in enumerate(cases)], 14)


def _loaded(count, **shape):
    return lambda: cbr.Casebase.from_table(frame(count, **shape))


def _six(**shape):
    return partial(frame, 20_000, dimensions=6, **shape)


def _sets(count, features, tiers=1):
    return lambda: unsided(feature_sets(count, features), features, tiers)


def _chain():
    return unsided([(names(depth), depth % 2) for depth in range(1, 2001)], 2000, tiers=2)


class Input(NamedTuple):
    """It has a row for each of the `models`, and the commands `refused` get a dash in those."""

    name: str
    ending: str
    make: Callable
    models: str
    options: str = ""
    refused: str = ""


INPUTS = [
    Input("8 features, 100,000 cases, nearly all duplicates", "json", _sets(100_000, 8), "aacbr"),
    Input("10,000 sparse features, 5,000 cases", "json", _sets(5000, 10_000), "aacbr reason"),
    Input("a chain of 2,000 exceptions, two tiers", "json", _chain, "aacbr preferences"),
    Input("20,000 cases, most with twins", "json", _twins, "supported"),
    Input(
        "10,000 cases × 50, three tiers",
        "json",
        _sets(10_000, 50, tiers=3),
        "cautious preferences cautious-preferences cautious-supported",
    ),
    Input("10,000 precedents × 50, YAML", "yaml", partial(precedents, 10_000, 50), "reason"),
    Input("20,000 rows × 6, all values distinct", "csv", _six(levels=0), "reason aacbr"),
    Input(
        "50,000 rows × 5, nearly all in conflict, TSV",
        "tsv",
        _loaded(50_000, dimensions=5, levels=20, noise=50),
        "reason",
    ),
    Input("20,000 rows × 12, xlsx", "xlsx", _loaded(20_000), "reason"),
    Input(
        "20,000 rows × 6, five grades",
        "csv",
        _six(grades=5, noise=0.3),
        "reason",
        "--outcomes 0,1,2,3,4",
    ),
    Input("20,000 rows × 6, 5% blanks", "csv", _six(blanks=0.05), "reason", refused="translate"),
    Input(
        "20,000 rows × 6, 200 judges, two sexes",
        "csv",
        _six(groups=200),
        "reason",
        "--by judge --protected sex",
    ),
    Input(
        "16 findings, 10,000 cases, 1% flipped",
        "json",
        partial(layered, 10_000, noise=0.01),
        "hierarchy",
        refused="translate",
    ),
    Input(
        "16 findings, 1,000 cases, 30% missing",
        "json",
        partial(layered, 1000, missing=0.3),
        "hierarchy",
        refused="verify translate",
    ),
    Input(
        "5,000 rows × 8, 100 boosted trees",
        "csv",
        partial(frame, 5000, dimensions=8),
        "trained",
        refused="check summary repair evaluate translate logic draw",
    ),
]


def timed(line, path, model, given):
    name, *words = line.split()
    if name in given.refused.split() or (name == "translate" and model in ARGUING):
        return "-"
    trained = model == "trained"
    if name == "compare":
        words += ["--model", "reason"] if trained else ["--against", SIBLINGS.get(model, "aacbr")]
    reasoner = ["--predictor", "trees.json"] if trained else ["--model", model]
    arguments = [name, *words, path, *reasoner, *given.options.split(), "--timeout", str(LIMIT)]
    start = perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "cbr", *arguments, "--json"],
        capture_output=True,
        cwd=path.parent,
        check=False,
    )
    taken = perf_counter() - start
    assert done.returncode in (0, 1, 3), done.stderr
    json.loads(done.stdout)
    return "**stopped**" if done.returncode == 3 else f"{taken:.1f}"


def rows(wanted="", commands=""):
    """Cells are in seconds."""
    lines = [line for line in COMMANDS if re.search(commands, line.split()[0])]
    yield ["input", "model", *(line.split()[0] for line in lines)]
    with tempfile.TemporaryDirectory() as folder:
        for given in INPUTS:
            models = [m for m in given.models.split() if re.search(wanted, f"{given.name} {m}")]
            if not models:
                continue
            made, path = given.make(), Path(folder) / f"cases.{given.ending}"
            if isinstance(made, cbr.Casebase):
                cbr.save(made, path)
            else:
                made.write_csv(path)
            if "trained" in models:
                write_booster(path.with_name("trees.json"), made)
            for at, model in enumerate(models):
                cells = (timed(line, path, model, given) for line in lines)
                yield ["the same" if at else given.name, model, *cells]
