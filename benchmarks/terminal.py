"""Every command on a terminal: its longest silence, and how soon Ctrl-C ends it."""

import os
import pty
import select
import shutil
import sys
import tempfile
import termios
from itertools import pairwise
from pathlib import Path
from time import perf_counter, sleep

import cbr
from benchmarks.cases import feature_sets, precedents, unsided, write_table
from benchmarks.timing import ROOT, seconds

SILENCE, CTRL_C = 2, 1  # the targets, in seconds
PRESSED = 1.2, 4  # seconds after the start: mostly while it reads, and while it works
PIGEONS = " & ".join(
    [f"({' | '.join(f'p{i}_{h}' for h in range(13))})" for i in range(14)]
    + [f"(~p{i}_{h} | ~p{j}_{h})" for h in range(13) for i in range(14) for j in range(i)]
)
COMMANDS = [
    "check big.csv",
    "check big.csv -o audit.xlsx",
    "check law.yaml --engine smt",
    "repair noise.csv",
    "summary big.csv",
    "init big.csv",
    "predict big.csv --cases big.csv --json",
    "explain big.csv --id 1 --model aacbr",
    "implicants noise.csv --outcome 1 --model aacbr",
    "prefer law.yaml --reason f1,f3 --over f0,f2",
    "verify sets.json --model cautious-supported",
    "verify --features 9 --model cautious",
    "compare noise.csv --model aacbr --against cautious",
    "evaluate noise.csv",
    "reproduce applications.csv --predictor applications.json --schema applications.schema.yaml",
    "logic sat {pigeons}",
    "logic sat {pigeons} --engine smt",
    "translate noise.csv -o x.txt",
    "certificate proof.json",
    "draw big.csv -o x.svg",
    "report big.csv -o x.html",
]


def watched(arguments, folder, pressed):
    """(longest silence, seconds from Ctrl-C to the end, or None if it ended first)."""
    child, terminal = pty.fork()
    if not child:
        os.chdir(folder)
        termios.tcsetwinsize(1, (24, 80))
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        os.execve(sys.executable, [sys.executable, "-m", "cbr", *arguments], environment)
    written, sent = [perf_counter()], None
    while not (ending := os.waitpid(child, os.WNOHANG))[0]:
        if sent is None and perf_counter() - written[0] > pressed:
            os.write(terminal, b"\x03")
            sent = perf_counter()
        if select.select([terminal], [], [], 0.005)[0]:
            try:
                os.read(terminal, 1 << 16)
                written.append(perf_counter())
            except OSError:  # it has let go of the terminal
                sleep(0.005)
    written.append(perf_counter())
    os.close(terminal)
    status = os.waitstatus_to_exitcode(ending[1])
    assert status in (0, 1, 3, 130), (arguments[0], status)
    return max(b - a for a, b in pairwise(written)), sent and written[-1] - sent


def _inputs(folder):
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    write_table(folder / "big.csv", 1_000_000, levels=0)
    write_table(folder / "noise.csv", 100_000, dimensions=5, levels=0, noise=5)
    cbr.save(precedents(10_000, 50), folder / "law.yaml")
    cbr.save(sets := unsided(feature_sets(100_000, 64), 64), folder / "sets.json")
    question = cbr.Question("verify", "aacbr", property="nearest-cases")
    cbr.write_certificate(folder / "proof.json", cbr.certify(question, sets))


def rows():
    yield ["command", f"longest silence (≤ {SILENCE} s)", f"Ctrl-C (≤ {CTRL_C} s)"]
    with tempfile.TemporaryDirectory() as folder:
        _inputs(Path(folder))
        for line in COMMANDS:
            arguments = [word.format(pigeons=PIGEONS) for word in line.split()]
            silences, delays = zip(*(watched(arguments, folder, at) for at in PRESSED))
            silence, delay = max(silences), max(filter(None, delays), default=None)
            yield [
                f"`{line.format(pigeons='PIGEONHOLE')}`",
                seconds(silence) + " **missed**" * (silence > SILENCE),
                seconds(delay) + " **missed**" * (delay > CTRL_C) if delay else "it ends first",
            ]
