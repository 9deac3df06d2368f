"""Drawings and exports, with names that try to be markup."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import z3

import bcl
import cbr

NAMES = ["</script><script>alert(1)", 'a"b\\', "=SUM(A1)", "x_1 &amp; y|", "Čyras"]


@pytest.fixture
def awkward(folder):
    a, b, c, d, e = NAMES
    listed = [([a], 1), ([c], 1), ([a, b], 0), ([c, d], 0), ([e], 0)]
    cases = [
        {"id": name, "facts": facts, "outcome": "<>"[x]} for name, (facts, x) in zip(NAMES, listed)
    ]
    Path("<i>.json").write_text(
        json.dumps({"outcomes": ["<", ">"], "factors": dict.fromkeys(NAMES, ">"), "cases": cases})
    )
    return cbr.load("<i>.json")


def test_names_stay_text_in_every_drawing(awkward):
    arguing, precedent = cbr.fit(awkward, "aacbr"), cbr.fit(awkward)
    for drawing in (
        cbr.attack_graph(arguing, NAMES[:3]),
        cbr.dispute_tree(arguing.dispute(NAMES[:4])),
        cbr.conflict_graph(precedent.check()),
        cbr.counterexample_graph(cbr.verify(arguing).counterexample),
        cbr.regions(precedent, NAMES[:2], NAMES),
    ):
        root = ElementTree.fromstring(drawing._repr_svg_())
        text = "".join("".join(root.itertext()).split())
        assert all(name.replace(" ", "") in text for name in NAMES[:4])
        assert not [element for element in root.iter() if "script" in element.tag]


def test_names_stay_text_in_exports(awkward):
    precedent, solver = cbr.fit(awkward), z3.Solver()
    solver.from_string(cbr.translate(precedent, "smtlib"))
    assert solver.check() == z3.unsat
    assert set(bcl.parse(cbr.translate(precedent, "bcl")).names()) == set(NAMES)
    assert r"x\_1 \&amp; y\textbar{}" in cbr.translate(precedent, "latex")


def test_labels_are_words_and_large_graphs_say_what_is_left_out(run):
    dot = run("draw", "examples/crimes.yaml", "--case", "homicide", "--format", "dot")
    assert [dot.count(word) for word in ('STANDS"', 'FALLS"', 'APPLY"', "->")] == [1, 1, 3, 4]
    assert "Shown: 2 of 4 distinct cases" in run("draw", "examples/crimes.yaml", "--limit", 3)
    twins = cbr.fit(cbr.Casebase.from_cases([("a", 1), ("a", 0)]))
    assert cbr.dispute_tree(twins.dispute(["a"])).svg.count("UNDECIDED<") == 3


@pytest.mark.parametrize("control", ["\x01", "\x1b", "\x7f", "\x9b"])
def test_a_control_character_in_a_name_is_escaped(control):
    name = f"a{control}b"
    reasoner = cbr.fit(cbr.Casebase.from_cases([([name], 1)], factors={name: 1}))
    for to in ("bcl", "latex", "dimacs", "smtlib"):
        assert control not in cbr.translate(reasoner, to)
    assert ascii(control)[2:-1] in cbr.translate(reasoner, "latex")
    assert name in bcl.parse(cbr.translate(reasoner, "bcl")).names()
