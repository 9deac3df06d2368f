"""The report, with its pictures, is written under a cap on memory."""

from pathlib import Path

from tests.cbr.test_process import capped


def test_panels_and_the_report_are_drawn_under_a_cap(folder):
    Path("c.yaml").write_text(
        "outcomes: [n, y]\ndefault: n\n"
        "cases: [{facts: [a], outcome: y}, {facts: [c], outcome: y},"
        " {facts: [a, b], outcome: n}, {facts: [c, z], outcome: n}]"
    )
    assert capped("draw c.yaml --kind counterexample").stdout.startswith("<svg")
    assert capped("report c.yaml -o c.html").returncode == 0
    assert "<svg" in Path("c.html").read_text()
