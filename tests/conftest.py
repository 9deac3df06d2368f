import gc
import json
import os
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from cbr.cli import cli

ROOT = Path(__file__).parents[1]
os.environ.setdefault("OMP_NUM_THREADS", "1")  # boosting's threads stall beside other workers
os.environ.pop("COLUMNS", None)  # answers wrap to it, and parallel workers inherit readline's 80


def pytest_collection_finish():
    # Otherwise each full collection walks every object of the imported libraries.
    gc.freeze()


@pytest.fixture
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public casebases are not in ../shared/data")
    return folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory, with the examples."""
    monkeypatch.chdir(tmp_path)
    CliRunner().invoke(cli, ["examples"], catch_exceptions=False)
    return tmp_path


@pytest.fixture
def run(folder):
    """Run a command in this process, and check its exit status. It gives the whole answer, with a
    line for each paragraph; `test_screen.py` is about the default."""

    def invoke(*arguments, status=0):
        runner = CliRunner(env={"CBR_VERBOSE": "1", "COLUMNS": "1000000"})
        result = runner.invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        if status == 2:
            assert not result.stdout
            return result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return invoke


@pytest.fixture
def tabulating(monkeypatch):
    """By seed: truth tables for no node of a hierarchy, for all, or for some."""

    def choose(seed):
        kind = random.Random(seed).randrange(3)
        monkeypatch.setattr(
            "cbr.reasoners.hierarchy.search.pays",
            lambda node, _: (0, 1, (node.place + seed) % 2)[kind],
        )

    return choose
