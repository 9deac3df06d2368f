"""The report on 50,000 cases, in Chromium: the time to open it, and to answer its reader."""

import shutil
import tempfile
from pathlib import Path

import cbr
from benchmarks.cases import precedents, write_table
from benchmarks.timing import Skipped, best, seconds

CASES = 50_000
# From the event to the frame after it, which is when the reader sees the answer.
TIMED = """async ([selector, text]) => {
  const element = document.querySelector(selector), start = performance.now();
  const changed = new Promise((done) => addEventListener("hashchange", done, { once: true }));
  if (text === null) element.click();
  else element.value = text, element.dispatchEvent(new Event("input"));
  if (element.hash) await changed;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - start) / 1000;
}"""
STEPS = {
    "the table": ("header a[href='#cases']", None),
    "sort": ("#rows th:first-child button", None),
    "search": ("#search", "1022"),
    "a case": ("#rows tbody a", None),
    "try it": ("#view-case a[href^='#try']", None),
}


def _figure(taken, target):
    return seconds(taken) + " **missed**" * (taken > target)


def _measured(browser, reasoner, path):
    written = best(lambda: path.write_text(cbr.html_report(reasoner), "utf-8"), most=1)
    runs = []
    for _ in range(3):  # each in a new tab, so that every step is timed on its first use
        tab = browser.new_page()
        tab.goto(path.as_uri())
        opened = tab.evaluate(
            "new Promise((done) => requestAnimationFrame(() => done(performance.now() / 1000)))"
        )
        runs.append([opened, *(tab.evaluate(TIMED, step) for step in STEPS.values())])
        tab.close()
    opened, *steps = map(min, zip(*runs))
    size = f"{path.stat().st_size / 1e6:.1f} MB"
    return [seconds(written), size, _figure(opened, 2), *(_figure(step, 0.2) for step in steps)]


def rows():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        raise Skipped("chromium is not on PATH")
    yield [f"{CASES:,} cases", "write", "size", "open (≤ 2 s)", *(f"{s} (≤ 200 ms)" for s in STEPS)]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        table = Path(folder, "table.csv")
        casebases = {
            "12 columns of 100 values": lambda: cbr.load(write_table(table, CASES)),
            "12 columns, all values distinct": lambda: cbr.load(
                write_table(table, CASES, levels=0)
            ),
            "3 columns, most pairs comparable": lambda: cbr.load(
                write_table(table, CASES, dimensions=3)
            ),
            "40 factors, with reasons": lambda: precedents(CASES, 40),
        }
        for name, casebase in casebases.items():
            yield [name, *_measured(browser, cbr.fit(casebase()), Path(folder, "audit.html"))]
