"""A browser tab that fails its test on any error, dialog or request."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def watched_tab():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_default_timeout(20_000)
        tab.events = []
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda happened: tab.events.append(happened))
        tab.on("request", lambda sent: sent.is_navigation_request() or tab.events.append(sent))
        yield tab


def show(tab, html, path, view=""):
    """Open a report as its reader would, from a file."""
    path.write_text(html, "utf-8")
    tab.goto("about:blank")
    tab.goto(path.resolve().as_uri() + view)
