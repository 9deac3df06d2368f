"""Every command on inputs of awkward shapes, as whole processes."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import cbr
from benchmarks.cases import feature_sets, names, precedents, unsided, write_table
from benchmarks.timing import seconds

LIMIT = 10
COMMANDS = [
    "check",
    "summary",
    "predict --id 1",
    "explain --id 1",
    "implicants --outcome 1",
    "verify",
    "repair",
    "compare --against {other}",
    "evaluate",
    "translate -o x.txt",
    "logic holds t(1) --casebase",
    "draw -o x.svg",
    "report -o x.html --budget 3",
]


def inputs(folder):
    def saved(name, casebase):
        cbr.save(casebase, folder / name)
        return folder / name

    chain = [(names(depth), depth % 2) for depth in range(1, 2001)]
    twins = [(facts, at % 2) for at, (facts, _) in enumerate(feature_sets(20_000, 14, most=5))]
    wide = [(facts, x) for facts, x in feature_sets(40_000, 40, most=12) if len(facts) == 12]
    sparse = saved("sparse.json", unsided(feature_sets(5000, 10_000), 10_000))
    yield (
        "8 features, 100,000 cases, nearly all duplicates",
        saved("few.json", unsided(feature_sets(100_000, 8), 8)),
        "aacbr",
    )
    yield "10,000 sparse features, 5,000 cases", sparse, "aacbr"
    yield "the same", sparse, "reason"
    yield "a chain of 2,000 exceptions", saved("chain.json", unsided(chain, 2000)), "aacbr"
    yield "the same", folder / "chain.json", "cautious"
    yield f"an antichain of {len(wide):,}", saved("wide.json", unsided(wide, 40)), "aacbr"
    yield "20,000 cases, most with twins", saved("twins.json", unsided(twins, 14)), "aacbr"
    yield "10,000 cases × 50", saved("sets.json", unsided(feature_sets(10_000, 50), 50)), "cautious"
    yield "the same", folder / "sets.json", "result"
    yield "10,000 precedents × 50, YAML", saved("law.yaml", precedents(10_000, 50)), "reason"
    distinct = write_table(folder / "real.csv", 20_000, dimensions=6, levels=0)
    yield "20,000 rows × 6, all values distinct", distinct, "reason"
    yield "the same", distinct, "aacbr"
    noise = write_table(folder / "noise.csv", 50_000, dimensions=5, levels=20, noise=50)
    yield (
        "50,000 rows × 5, nearly all in conflict, TSV",
        saved("noise.tsv", cbr.load(noise)),
        "reason",
    )
    yield (
        "20,000 rows × 12, xlsx",
        saved("book.xlsx", cbr.load(write_table(folder / "book.csv", 20_000))),
        "reason",
    )


def timed(line, path, model, folder):
    other = {"reason": "result", "result": "reason", "aacbr": "cautious", "cautious": "aacbr"}
    words = line.format(other=other[model]).split()
    if words[0] in ("repair", "translate") and model in ("aacbr", "cautious"):
        return "-"
    arguments = [*words, path, "--model", model, "--timeout", str(LIMIT), "--json"]
    start = perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "cbr", *arguments], capture_output=True, cwd=folder, check=False
    )
    assert done.returncode in (0, 1, 3), done.stderr
    json.loads(done.stdout)
    return seconds(perf_counter() - start) + " (stopped)" * (done.returncode == 3)


def rows():
    yield ["input", "model", *(line.split()[0] for line in COMMANDS)]
    with tempfile.TemporaryDirectory() as folder:
        for name, path, model in inputs(Path(folder)):
            yield [name, model, *(timed(line, path, model, folder) for line in COMMANDS)]
