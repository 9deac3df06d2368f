import os
import shutil
from pathlib import Path

import pytest

from tests.reference.browser import Tab, chromium
from tests.reference.firefox import firefox


def _started(start, names, factory):
    """Yield a tab in the first of these programs that is on PATH. CI may not go without one."""
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
    with start(program, factory.mktemp("profile")) as browser:
        yield Tab(browser, factory.mktemp("pages"))


@pytest.fixture(scope="package")
def in_chromium(tmp_path_factory):
    yield from _started(chromium, ["chromium", "chromium-browser"], tmp_path_factory)


@pytest.fixture(scope="package")
def in_firefox(tmp_path_factory):
    yield from _started(firefox, ["firefox-esr", "firefox"], tmp_path_factory)


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    """A tab in each browser. Any error, dialog or request fails the test."""
    tab = request.getfixturevalue(f"in_{request.param}")
    tab.resize(1280)
    yield tab
    events, tab.browser.events = tab.browser.events, []
    assert not events


@pytest.fixture
def opened(run, tab):
    """Write a report with the command, and open it."""

    def report(*arguments, view=""):
        run("report", *arguments, "-o", "audit.html")
        tab.show(Path("audit.html").read_text("utf-8"), view)

    return report
