"""Hierarchies against the flat check of the same cases, and standing against a check in order."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import cbr
from benchmarks.cases import frame, layered
from benchmarks.timing import HEADER, best, command, data, seconds, within

_COURTS = """courts:
  c0: {above: [c1, c2, c3, c4, c5, c6, c7]}
""" + "".join(
    f"  c{at}: {{above: {[f'c{8 + 6 * (at - 1) + n}' for n in range(6)]}, strict: {at % 2 == 0}}}\n"
    for at in range(1, 8)
)


def _standing(count):
    """One top court, 7 below it of which 3 are strict, and 6 below each of those."""
    rng = np.random.default_rng(2)
    days = np.datetime64("1900-01-01") + rng.integers(0, 45_000, count)
    seats = [f"c{at}" for at in rng.integers(0, 50, count)]
    with TemporaryDirectory() as folder:
        table, schema = Path(folder, "cases.csv"), Path(folder, "courts.yaml")
        frame(count).with_columns(court=pl.Series(seats), date=pl.Series(days)).write_csv(table)
        schema.write_text(_COURTS)
        ours = command("check", table, "--schema", schema)
        plain = command("check", table, "--ignore", "court", "--order-by", "date")
    return within(f"`cbr check`, {count:,} × 12 in 50 courts", ours, "`--order-by`", plain, 5)


def _axp(name):
    """The slowest case, each judged by the others, from fitting to its first AXp."""
    casebase = cbr.load(data(name))

    def explain(case):
        return cbr.fit(casebase.without(case.id), "hierarchy").explain(case.situation).axp()

    slowest = max(best(explain, lambda case=case: [case], most=1) for case in casebase)
    target = "< 1 s" if slowest < 1 else "< 1 s **missed**"
    return [
        f"an AXp in the hierarchy of {name}, slowest case",
        seconds(slowest),
        "",
        "",
        "",
        target,
    ]


def rows():
    yield HEADER
    for kind, noise in (("consistent", 0), ("1% of values flipped", 0.01)):
        casebase = layered(10_000, noise)
        ours, flat = (best(lambda: cbr.fit(casebase, m).check()) for m in ("hierarchy", "result"))  # noqa: B023
        yield within(f"16 findings, 10,000 cases, {kind}", ours, "the result model", flat, 5)
    yield _standing(100_000)
    yield from map(_axp, ("trade-secrets.yaml", "alberta-relationships.yml"))
