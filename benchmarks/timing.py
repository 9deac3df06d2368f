"""Measuring. Both sides of a ratio are timed in the same run, in the same way."""

import gc
import subprocess
import sys
from pathlib import Path
from time import perf_counter

ROOT = Path(__file__).parents[1]
HEADER = ["job", "ours", "baseline", "its figure", "ratio", "target"]


class Skipped(Exception):
    pass


def data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        raise Skipped("the public casebases are not in ../shared/data")
    return path


def best(work, setup=tuple, most=7, budget=1.0):
    """The least time of several runs; one run if it is slow. `setup` is not timed."""
    times = []
    while len(times) < most and sum(times) < budget:
        arguments = setup()
        gc.collect()
        start = perf_counter()
        work(*arguments)
        times.append(perf_counter() - start)
    return min(times)


def python(*arguments, most=7):
    def work():
        done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, cwd=ROOT)
        if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
            raise RuntimeError(done.stderr.decode())

    return best(work, most=most, budget=3)


def command(*arguments):
    return python("-m", "cbr", *arguments)


def isolated(setup, work):
    """(seconds, peak MB, MB added beyond the lists in any `answer`) in a fresh process."""
    script = f"""
import ctypes, gc, sys, time, cbr
from benchmarks.cases import *
def size(key):
    return int(open("/proc/self/status").read().split(key)[1].split()[1]) / 1024
{setup}
gc.collect(), ctypes.CDLL(None).malloc_trim(0)  # or what the setup freed would hide the job's use
open("/proc/self/clear_refs", "w").write("5")
answer, before, start = [], size("VmRSS"), time.perf_counter()
{work}
taken, peak = time.perf_counter() - start, size("VmHWM")
print(taken, peak, peak - before - sum(map(sys.getsizeof, answer)) / 2**20)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT)
    return tuple(map(float, output.splitlines()[-1].split()))


def seconds(value):
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.1f}×"


def faster(job, ours, name, theirs, target):
    if theirs is None:
        return [job, seconds(ours), name, "not importable", "", f"≥ {target:,}×"]
    missed = " **missed**" * (theirs / ours < target)
    return [
        job,
        seconds(ours),
        name,
        seconds(theirs),
        f"{times(theirs / ours)} faster",
        f"≥ {target:,}×{missed}",
    ]


def within(job, ours, name, theirs, target):
    missed = " **missed**" * (ours / theirs > target)
    return [
        job,
        seconds(ours),
        name,
        seconds(theirs),
        f"{times(ours / theirs)} its time",
        f"≤ {target}×{missed}",
    ]


def memory(job, measured, target):
    taken, peak, _ = measured
    return [
        job,
        seconds(taken),
        "",
        "",
        f"{peak:,.0f} MB",
        f"< {target:,} MB" + " **missed**" * (peak >= target),
    ]
