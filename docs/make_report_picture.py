"""Write docs/report.png: the first screen of the report on a made-up table. It needs chromium."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

import cbr


def loans(size=600):
    """Seeded decisions that follow the merits, with some noise and one strict office."""
    rng = np.random.default_rng(1)
    income, debt = rng.integers(20, 90, size) * 1000, rng.integers(0, 30, size) * 1000
    employed, office = rng.random(size) < 0.7, rng.choice(["East", "North", "South", "West"], size)
    merit = income / 10_000 - debt / 8000 + employed - 2.5 * (office == "North")
    return pl.DataFrame(
        {
            "id": [f"L{1001 + at}" for at in range(size)],
            "year": np.sort(rng.integers(2019, 2025, size)),
            "office": office,
            "income": income,
            "debt": debt,
            "employed": np.where(employed, "yes", "no"),
            "granted": np.where(merit + rng.normal(0, 0.3, size) > 3.5, "yes", "no"),
        }
    )


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        loans().write_csv(table := Path(folder, "decisions.csv"))
        casebase = cbr.load(table, outcome_column="granted", by=["office"], ignore=["year"])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1180, "height": 1200})
        tab.set_content(cbr.html_report(cbr.fit(casebase), order_by="year"))
        box = tab.locator(".contents").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1180, "height": box["y"] + box["height"] + 24}
        tab.screenshot(path=Path(__file__).with_name("report.png"), clip=clip)


if __name__ == "__main__":
    main()
