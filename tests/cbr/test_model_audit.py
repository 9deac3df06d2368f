"""How much a trained model defies precedent, and which real cases change."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, tree

import cbr
from cbr.audits.defiance import FLAGS, OtherCases, excess
from tests.reference.casebases import seeds

SCALE = {"order": "ascending", "integer": True, "min": 0, "max": 5}


def surely_at_least(a, b):
    return all(np.nan_to_num(a, nan=0) >= np.nan_to_num(b, nan=5))


@pytest.mark.filterwarnings("ignore::cbr.ModelWarning")
@pytest.mark.parametrize(
    ("grades", "blanks", "within", "seed"),
    list(product((2, 4), (False, True), (False, True), seeds(1))),
)
def test_the_audit_equals_its_definition(grades, blanks, within, seed):
    rng = np.random.default_rng([seed, grades, blanks, within])
    size, tolerance = 40, seed % 2 if grades > 2 else 0
    merits = rng.integers(6, size=(size, 3)).astype(float)
    y = np.clip((merits.sum(axis=1) + rng.normal(0, 2, size)) * grades // 15, 0, grades - 1)
    y[:grades] = range(grades)
    merits[(rng.random(merits.shape) < 0.1) & blanks] = np.nan
    frame = pd.DataFrame(merits, columns=list("abc")).assign(y=y.astype(int))
    frame = frame.assign(sex=rng.choice(["F", "M"], size), race=rng.choice(list("PQR"), size))
    if within:
        frame["court"] = rng.choice(["north", "south"], size)
    declared = {"within": "court"} if within else {}
    casebase = cbr.Casebase.from_table(
        frame,
        outcome_column="y",
        outcomes=list(map(str, range(grades))),
        dimensions=dict.fromkeys("abc", SCALE),
        protected=["sex", "race"],
        **declared | ({"tolerance": tolerance} if tolerance else {}),
    )

    def model(case):
        a, b = (2 if pd.isna(case[name]) else case[name] for name in "ab")
        return str(
            int(a + b // 2 + (case["sex"] == "M" and case["race"] == "Q") * (a > 2)) % grades
        )

    audit, cases = cbr.audit_model(model, casebase), frame.to_dict("records")
    found, ids = audit.to_frame(), casebase.ids()
    defiant, changes = {d.id: d for d in audit.defiant}, {c.id: c for c in audit.changes.cases}
    for i, (case, row) in enumerate(zip(cases, found.itertuples())):
        others = [j for j in range(size) if j != i and cases[j].get("court") == case.get("court")]
        floors = [j for j in others if y[j] > 0 and surely_at_least(merits[i], merits[j])]
        ceilings = [j for j in others if surely_at_least(merits[j], merits[i])]
        ceilings = [j for j in ceilings if y[j] + tolerance < grades - 1]
        torn = any(y[j] > y[k] + tolerance for j in floors for k in ceilings)
        ruling_out = [
            [ids[j] for j in floors if y[j] > x + tolerance]
            + [ids[j] for j in ceilings if x > y[j] + tolerance]
            for x in (int(model(case)), y[i])
        ]
        floors = [j for j in floors if y[j] > tolerance]
        assert row.precedents == len(floors) + len(ceilings)
        assert row.tested == (row.precedents > 0 and not torn)
        assert (ids[i] in defiant) == (row.tested and bool(ruling_out[0]))
        if row.tested:
            assert [row.defies, row.decision_defies] == list(map(bool, ruling_out))
        if ids[i] in defiant:
            assert defiant[ids[i]].precedent in ruling_out[0]
        if row.precedents:
            shares = [len(own) / row.precedents for own in ruling_out]
            assert [row.share_defied, row.decision_share_defied] == shares
        answers = {model(case | {"sex": s, "race": r}) for s, r in product("FM", "PQR")}
        assert row.changes == (ids[i] in changes) == (len(answers) > 1)
        if change := changes.get(ids[i]):
            assert model(case | change.values) == change.new_answer != change.answer == model(case)
            assert len(change.values) == 1 + (case["sex"] != "M" and case["race"] != "Q")
    assert audit.tested == audit.unanimous.cases == found.tested.sum() and audit.changes.complete
    assert audit.forced == audit.weighed.cases == (found.precedents > 0).sum()


def drawn(rng, size, noise=(1, 1)):
    """Return merits, and for each `noise` outcomes that follow them with so much of it."""
    merits = rng.normal(size=(size, 4)).round(2)
    return merits, *((merits.sum(axis=1) + rng.normal(0, s, size) > 0).astype(int) for s in noise)


def ascending(data, y=None, names=None, **more):
    return cbr.Casebase.from_table(
        data, y, names, dimensions=dict.fromkeys("abcd", "ascending"), **more
    )


def test_a_second_panel_of_like_judges_is_seldom_said_to_differ():
    def verdict(seed, noise):
        merits, y, answers = drawn(np.random.default_rng(seed), 400, (1, noise))
        others = OtherCases(cbr.fit(ascending(merits, y, list("abcd")), "result"))
        tested = (others.forcing > 0) & ~others.torn
        return excess(*(others.defied(own)[tested] >= 0 for own in (answers, y)), FLAGS).defies

    assert sum(verdict(seed, 1) is not None for seed in range(40)) <= 3
    assert verdict(0, 5) == "more"


def test_copies_of_a_case_add_no_certainty():
    model, decisions = np.arange(40) < 14, np.arange(40) < 10
    assert excess(model, decisions, FLAGS).defies is None
    copies = model.repeat(20), decisions.repeat(20)
    assert excess(*copies, FLAGS).defies == "more"
    assert excess(*copies, FLAGS, np.arange(40).repeat(20)).low == pytest.approx(
        excess(model, decisions, FLAGS).low
    )
    assert excess(model[:5], decisions[:5], FLAGS).low is None


def test_the_figures_separate_fair_from_biased_and_smooth_from_overfitted():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 4)).round(1), columns=list("abcd"))
    frame["male"] = rng.integers(2, size=1500)
    frame["y"] = (frame.sum(axis=1) + rng.normal(0, 2, 1500) > 0.5).astype(int)
    casebase = ascending(frame, outcome_column="y", protected=["male"])
    fair, biased, overfitted = (
        cbr.hold(model.fit(frame[columns], frame.y), casebase)
        for model, columns in (
            (linear_model.LogisticRegression(), [*"abcd"]),
            (linear_model.LogisticRegression(), [*"abcd", "male"]),
            (tree.DecisionTreeClassifier(random_state=0), [*"abcd", "male"]),
        )
    )
    one, other, third = map(cbr.audit_model, (fair, biased, overfitted))
    assert one.cases_changed == [] and one.gaps[0].model.leans is None
    assert one.gaps[0].decisions.leans and other.gaps[0].model.leans
    assert len(other.cases_changed) > 100
    assert other.cases_changed == cbr.verify(biased, "bias").cases_changed
    assert (one.unanimous.defies, one.weighed.defies, one.model_conflicts) == ("less", "less", 0)
    assert third.unanimous.defies is None is third.weighed.defies
    assert third.model_conflicts > 0.9 * third.decision_conflicts > 0
    assert "trained on these cases" in third.notes[0]
    joined = frame.join(other.to_frame())
    assert joined.score.tolist() == biased.scores().tolist()
    assert ((joined.score > 0.5) == joined.answer).all()
    assert other.to_frame("polars")["changes"].sum() == len(other.cases_changed)

    # Too many values to try them all: a case that was not seen to change is not said to stay.
    casebase = cbr.Casebase.from_table(frame, outcome_column="y", protected=["a"])
    model = linear_model.LogisticRegression().fit(frame[[*"abcd"]], frame.y)
    audit = cbr.audit_model(model, casebase, budget=6000)
    assert not audit.changes.complete and set(audit.to_frame().changes) == {True, None}


@pytest.mark.filterwarnings("ignore::cbr.ModelWarning")
def test_cases_without_an_answer_are_left_out_of_both_sides():
    merits, y, _ = drawn(np.random.default_rng(0), 200)
    model = linear_model.LogisticRegression().fit(merits, y)
    merits[:30, 0] = np.nan
    casebase = ascending(merits, y, list("abcd"))
    audit = cbr.audit_model(model, casebase)
    found = audit.to_frame("pandas")
    assert audit.answered == 170 and audit.changes is None and audit.gaps == []
    assert found.score[:30].isna().all() and not found.tested[:30].any()
    constant = cbr.audit_model(lambda case: "1", casebase)
    assert any("for every case" in note for note in constant.notes)
