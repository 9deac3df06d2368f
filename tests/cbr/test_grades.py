"""Grades, blanks and declared domains, alone and together, against brute force."""

from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

import cbr
from cbr.audits.distances import gap_sizes
from cbr.estimators import PrecedentClassifier
from cbr.reasoners.custom import Defined
from solvers.boolean.circuit import TRUE, Circuit
from tests.reference import grades as literal

GRID = list(product(literal.SCALE, repeat=2))
EXAMPLE = "a,b,outcome\n1,1,0\n2,1,2\n1,3,1\n3,2,0\n4,4,2\n"
RISK = "examples/risk.csv", "--schema", "examples/risk.schema.yaml"


def samples(count, blanks=(0, 0.2), size=6):
    for seed in range(count):
        rng = Random(seed)
        grades, bounded = rng.randint(2, 4), seed % 3 > 0
        rows = literal.random_rows(rng, grades, rng.choice(blanks), size)
        yield rng, rows, grades, bounded, cbr.fit(literal.casebase(rows, grades, bounded), "result")


def case(values):
    return {"a": values[0], "b": -values[1]}


@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_certain_and_possible_conflicts(engine):
    for _, rows, _, bounded, reasoner in samples(200 if engine == "sat" else 50):
        certain, possible = (literal.conflicts(rows, q, bounded) for q in (all, any))
        result = reasoner.check(engine)
        assert sorted(result.pairs()) == sorted(certain)
        assert result.possible_pairs == len(possible)
        assert result.consistent == (False if certain else None if possible else True)
        gaps = [str(rows[i][1] - rows[j][1]) for i, j in certain]
        assert gap_sizes(reasoner) == {gap: gaps.count(gap) for gap in gaps}
        named = {blank.row for blank in cbr.blanks_to_look_up(reasoner)}
        assert all(named & set(pair) for pair in possible - certain)
        assert named <= {row for pair in possible - certain for row in pair}


def test_ranges_by_index_circuit_and_definition():
    for _, rows, grades, bounded, reasoner in samples(150):
        defined = reasoner.definition.conclusions
        batch = reasoner.predict_all(list(map(case, GRID)))
        for values, many in zip(GRID, batch):
            low, high = literal.bounds(rows, grades, values, bounded)
            one, wanted = reasoner.predict(case(values)), f"g{low}" if low == high else None
            assert one.outcome == reasoner.classifier.predict(case(values)) == wanted
            assert (one.status == "conflict") == (low > high)
            assert (one.forcing, one.status, one.at_most) == (
                many.forcing,
                many.status,
                many.at_most,
            )
            assert grades == 2 or (one.at_least, one.at_most) == (f"g{low}", f"g{high}")
            assert reasoner.bound(1).predict(case(values)) == f"at least g{low}"
            assert reasoner.bound(0).predict(case(values)) == f"at most g{high}"
            algebra = cbr.Algebra(Circuit(), reasoner.vocabulary)
            point = algebra.point(reasoner.situation(case(values)).ranks)
            reached = [t.literal == TRUE for t in defined(reasoner.cases(algebra), point)]
            assert reached == [high <= grade <= low for grade in range(grades)]


def test_a_new_case_with_blanks_is_answered_only_if_every_filling_agrees():
    for rng, rows, grades, _, _ in samples(100):
        reasoner = cbr.fit(literal.casebase(rows, grades), "result")
        asked = literal.random_rows(rng, grades, 0.4)
        for (values, _), found in zip(asked, reasoner.predict_all(literal.casebase(asked, grades))):
            ranges = {literal.bounds(rows, grades, f) for f in literal.fillings(values)}
            assert (found.status == "unknown") == (len(ranges) > 1)


def test_repairs_are_smallest_and_pass():
    for _, rows, grades, _, _ in samples(150, size=5):
        reasoner = cbr.fit(literal.casebase(rows, grades), "result")
        smallest = literal.smallest_removals(rows)
        fixes = [cbr.repair(reasoner, relabel, steps=steps) for relabel, steps in KINDS]
        assert [fix.cost for fix in fixes] == [len(smallest[0])] * 2 + [
            literal.fewest_steps(rows, grades)
        ]
        assert not any(cbr.fit(fix.casebase, "result").check().conflict_pairs for fix in fixes)
        for row, membership in enumerate(fixes[0].membership):
            inside = [row in gone for gone in smallest]
            assert ("every" if all(inside) else "some" if any(inside) else "no") in membership


KINDS = (False, False), (True, False), (True, True)


def test_the_gate():
    for _, rows, grades, _, _ in samples(300):
        *old, (_, y) = rows
        reasoner = cbr.fit(literal.casebase(old, grades), "result")
        verdict = cbr.permits(reasoner, literal.casebase(rows[-1:], grades)).result
        answers = set()
        for *past, new in product(*(literal.fillings(v) for v, _ in rows)):
            low, high = literal.bounds(list(zip(past, (z for _, z in old))), grades, new)
            answers.add(min(low, high) <= y <= max(low, high))
        assert {verdict} == answers or (verdict is None and None in sum((v for v, _ in rows), ()))


@pytest.mark.parametrize(
    "name", ["cautious-monotonicity", "cut", "own-cases", "a-fortiori", "respects-precedent"]
)
def test_verification_and_its_certificates(name, tmp_path):
    for *_, reasoner in samples(25, size=4):
        result, casebase = cbr.verify(reasoner, name), reasoner.casebase
        if casebase.blanks is None and name != "respects-precedent":
            assert result.holds == cbr.verify(Defined(casebase, reasoner.definition), name).holds
        for question in (cbr.Question("verify", "result", property=name), cbr.Question("check")):
            answer = result.holds if question.property else reasoner.check().result
            if answer is not None:
                cbr.write_certificate(tmp_path / "c.json", cbr.certify(question, casebase))
                checked = cbr.check_certificate(tmp_path / "c.json")
                assert (checked.valid, checked.answer) == (True, answer), checked.why


def test_a_certificate_cannot_call_blanks_consistent(tmp_path):
    made = cbr.certify(cbr.Question("check"), literal.casebase([((2, 2), 1), ((0, 0), 0)], 2))
    made["casebase"]["blanks"] = {"a": [0], "b": [0]}
    cbr.write_certificate(tmp_path / "c.json", made)
    assert not cbr.check_certificate(tmp_path / "c.json").valid


def test_comparison_sees_either_end_of_the_range():
    for rng, rows, grades, _, _ in samples(60):
        other = literal.random_rows(rng, grades) if rng.random() < 0.5 else rows[1:]
        found = cbr.compare(
            *(cbr.fit(literal.casebase(r, grades), "result") for r in (rows, other))
        )
        ends = [[literal.bounds(r, grades, values) for values in GRID] for r in (rows, other)]
        if grades > 2:
            assert found.equivalent == (ends[0] == ends[1])


def test_saved_files_keep_blanks_and_domains(tmp_path):
    for *_, reasoner in samples(20):
        cbr.save(reasoner.casebase, tmp_path / "c.yaml")
        back = cbr.load(tmp_path / "c.yaml")
        assert [c.to_json() for c in back] == [c.to_json() for c in reasoner.casebase]
        assert [f.domain for f in back.vocabulary] == [f.domain for f in reasoner.vocabulary]


def test_a_declared_domain_is_the_only_one():
    keys = {"order": "ascending", "integer": True, "min": 0, "max": 3}
    casebase = cbr.Casebase.from_cases([({"n": 1}, 0), ({"n": 2}, 1)], dimensions={"n": keys})
    classifier = cbr.fit(casebase).classifier
    assert classifier.structure and casebase.vocabulary.count() == 4
    assert classifier.holds("~t(?) & n > -0.5 & n < 9 & (n > 1.5 <-> t(1)) & n != 2.5")
    assert [repr(t) for t in classifier.implicants(0)] == ["n ≤ 1"]
    argued = cbr.fit(casebase, "aacbr", thresholds={"n": [1.5, 9]})
    assert [argued.predict({"n": n}).outcome for n in range(4)] == list("0011")
    assert cbr.compare(argued, Defined(argued.casebase, argued.definition)).equivalent
    for value in (-1, 2.5, 4):
        with pytest.raises(cbr.InputError, match="is declared with"):
            classifier.predict({"n": value})
        with pytest.raises(cbr.InputError, match="case 1: 'n' cannot be"):
            cbr.Casebase.from_cases([({"n": value}, 0)], dimensions={"n": keys})


def test_the_worked_example(run):
    Path("t.csv").write_text(EXAMPLE)
    found = run("check", "t.csv", "--json", status=1)
    assert (found["comparable_pairs"], found["conflict_pairs"], found["gaps"]) == (8, 1, {"2": 1})
    assert run("repair", "t.csv", "--relabel", "--steps", "--json")["cost"] == 2
    for facts, wanted in (("a=2,b=3", "22"), ("a=1,b=4", "12"), ("a=2,b=2", "20")):
        (predicted,) = run("predict", "t.csv", "--case", facts, "--json")["predictions"]
        assert predicted["at_least"] + predicted["at_most"] == wanted
    assert "Derivation" in run("check", "t.csv", "--derivation", "text", status=1)
    assert run("check", "t.csv", "--positive", ">=1", "--json", status=1)["conflict_pairs"] == 1
    assert "--positive" in run("check", "t.csv", "--model", "aacbr", status=2)


@pytest.mark.parametrize(
    ("cells", "options", "scale"),
    [
        ("9;10;2.0;2", {}, ("2", "9", "10")),
        ("0,5;0,25;10,75;1", {}, ("0.25", "0.5", "1", "10.75")),
        ("$1,500.00;$900.00;$20,000.00;$0.00", {}, ("0", "900", "1500", "20000")),
        ("low;HIGH;mid;low", {"outcomes": ["low", "mid", "high"]}, ("low", "mid", "high")),
        ("0.7;0.69;1;0", {"positive": ">=0.7"}, ("not >=0.7", ">=0.7")),
    ],
)
def test_how_grades_are_read(cells, options, scale, folder):
    rows = "".join(f"{at};{cell}\n" for at, cell in enumerate(cells.split(";")))
    Path("t.csv").write_text(f"x;outcome\n{rows}")
    assert cbr.load("t.csv", **options).vocabulary.outcomes == scale


def test_words_need_an_order():
    frame = pd.DataFrame({"x": [1, 2, 3], "outcome": ["low", "mid", "high"]})
    with pytest.raises(cbr.InputError, match="`outcomes`"):
        cbr.Casebase.from_table(frame)
    frame["outcome"] = pd.Categorical(frame["outcome"], ["low", "mid", "high"], ordered=True)
    assert cbr.fit(cbr.Casebase.from_table(frame)).check()
    for y, classes in ((frame["outcome"], None), (list(frame["outcome"]), ["low", "mid", "high"])):
        fitted = PrecedentClassifier(classes=classes).fit(frame[["x"]], y)
        asked = pd.DataFrame({"x": [0, 2, 9]})
        assert fitted.predict(asked).tolist() == ["low", "mid", "high"]


def test_a_new_decision_may_bring_a_new_grade(run):
    Path("t.csv").write_text("x,outcome\n1,6\n2,12\n4,60\n")
    for months, status in ((17, 0), (7.5, 1), (61, 1)):
        Path("new.csv").write_text(f"x,outcome\n3,{months}\n")
        run("check", "t.csv", "--add", "new.csv", status=status)


def test_explanations_of_a_range(run):
    facts = "--case", "priors=3,age=30,violent=no"
    found = run("explain", *RISK, *facts, "--json")
    assert (found["at_least"], found["at_most"]) == ("Medium", "Medium")
    assert found["why_at_least"]["explanations"] and found["why_at_most"]["explanations"]
    raised = found["why_not"]["values"] | dict.fromkeys(found["why_not"]["facts"], True)
    assert cbr.fit(cbr.load(RISK[0], RISK[2])).predict(raised).at_least == "High"
    assert "Why it is “risk: below High”" in run("explain", *RISK, *facts, "--why-not", "High")
    assert "The nearest way to “risk: Low”" in run("explain", *RISK, *facts, "--why-not", "Low")
    assert not run("explain", *RISK, "--case", "age=30", "--unknown", "priors", "--json")["stable"]


def test_every_command_takes_grades_with_blanks(run):
    Path("t.csv").write_text(Path(RISK[0]).read_text() + "R99,,40,no,North,Low\n")
    table = "t.csv", *RISK[1:]
    assert "Gaps by court" in run("summary", *table, "--by", "court")
    run("check", *table, "-o", "audit.csv", "--certificate", "c.json", status=1)
    assert run("certificate", "c.json").startswith("Valid")
    run("repair", *table, "--relabel", "-o", "fixed.csv")
    assert run("check", "fixed.csv", *RISK[1:], "--json")["conflict_pairs"] == 0
    run("compare", "t.csv", "fixed.csv", *RISK[1:], status=1)
    assert "lowest grade" in run("explain", *table, "--id", "R99")
    for extra in ([], ["--dimensions", "priors,age"]):
        assert "<svg" in run("draw", *table, *extra)
    run("report", *table, "-o", "r.html")
    assert run("evaluate", *table, "--folds", 2, "--json")["scores"][0]["model"] == "result"
    assert "--missing drop" in run("translate", *table, status=2)


@pytest.mark.parametrize(
    ("name", "options", "figures"),
    [
        ("esl", {"outcome_column": "out1"}, (1125, 399, 98, 104)),
        ("era", {"outcome_column": "out1"}, (16730, 1000, 658, 1161)),
        ("car", None, (84, 36, 18, 21)),
        (
            "compas-deciles",
            {"outcome_column": "decile_score", "ignore": "score_text"},
            (1071902, 9589, 1839, 2088),
        ),
    ],
)
def test_public_tables(data, name, options, figures, tmp_path):
    options = options or {"schema": data / f"{name}.schema.yaml"}
    reasoner = cbr.fit(cbr.load(data / f"{name}.csv", **options))
    result, fixes = reasoner.check(), [cbr.repair(reasoner, True, steps=s) for s in (False, True)]
    assert (result.conflict_pairs, result.cases_in_conflict, *(f.cost for f in fixes)) == figures
    for fix in fixes:
        cbr.save(fix.casebase, tmp_path / "fixed.csv")
        assert cbr.fit(cbr.load(tmp_path / "fixed.csv", **options)).check()


def test_a_rare_grade_is_no_total(folder):
    rows = "id,priors,counts,outcome\na,0,0,6\nb,1,2,12\nc,2,1,12\nd,3,3,24\ne,0,0,60\n"
    for last in ("", "Total,6,6,114\n", "Mean,1.2,1.2,22.8\n"):
        Path("t.csv").write_text(rows + last)
        assert cbr.load("t.csv").ids() == list("abcde")
    for last in ("f,6,6,114\n", "f,1.2,1.2,22.8\n"):  # arithmetic alone drops no case
        Path("t.csv").write_text(rows + last)
        assert cbr.load("t.csv").ids() == list("abcdef")


def test_each_end_of_a_conflict_is_explained(run):
    Path("t.csv").write_text("x,outcome\n1,1\n5,3\n6,2\n9,4\n")
    found = run("explain", "t.csv", "--case", "x=5.5", "--json")
    assert found["why_at_least"]["explanations"] == [{"x": {"min": 5}}]
    assert found["why_at_most"]["explanations"] == [{"x": {"max": 6}}]
    assert "in conflict" in run("explain", "t.csv", "--case", "", "--unknown", "x=5..6")
    assert run("explain", "t.csv", "--case", "x=3", "--why-not", 1, "--json")["why_not"][
        "values"
    ] == {"x": 1}


def test_a_word_or_a_likely_code_among_grades_is_named(folder):
    Path("t.csv").write_text("x,outcome\n5,1\n2,about 6\n3,2\n4,3\n")
    with pytest.raises(cbr.InputError, match=r"line 3.*'about 6' is not a number"):
        cbr.load("t.csv")
    Path("t.csv").write_text("x,outcome\n5,1\n2,9999\n3,2\n4,3\n")
    assert "blank_values=['outcome=9999']" in cbr.load("t.csv").notes[0]
    assert cbr.load("t.csv", blank_values="outcome=9999").vocabulary.outcomes == ("1", "2", "3")


def test_the_best_of_very_many_precedents_are_counted_exactly():
    rng = np.random.default_rng(0)
    merits = rng.integers(0, 50, (6000, 2))
    y = (merits.sum(axis=1) + rng.normal(0, 9, 6000) > 50).astype(int)
    reasoner = cbr.fit(cbr.Casebase.from_table(merits, y))
    rows, agree, forced = reasoner.best_first(np.flatnonzero(y), 1)
    above = (merits >= merits[rows[0]]).all(axis=1)
    assert (agree[0], forced[0]) == (y[above].sum() - 1, above.sum() - 1)
    assert sorted(rows) == np.flatnonzero(y).tolist() and agree[0] / forced[0] > 0.99
