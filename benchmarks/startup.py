"""Whole processes on the papers' examples."""

from benchmarks.timing import HEADER, command, python, within

LINES = [
    "check examples/trade-secrets.yaml",
    "predict examples/trade-secrets.yaml --case deceived",
    "explain examples/trade-secrets.yaml --case deceived",
    "explain examples/crimes.yaml --case homicide",
    "verify examples/crimes.yaml",
]


def rows():
    yield HEADER
    for line, target in {"--help": 1.5, **dict.fromkeys(LINES, 2.5)}.items():
        yield within(
            f"`cbr {line}`",
            command(*line.split()),
            "`import numpy`",
            python("-c", "import numpy"),
            target,
        )
