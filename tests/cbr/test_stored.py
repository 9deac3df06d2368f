"""Files that a release wrote. They must never be written again."""

from dataclasses import replace
from pathlib import Path

import pytest

import cbr
from cbr.reasoners.directions import learn_directions

FIRST, SECOND = (Path(__file__).parent / "stored" / f"format-{n}" for n in (1, 2))
NO = {"numbered", "grades-conflict", "counterexample"}


@pytest.mark.parametrize(
    "path",
    [
        *(FIRST / f"{name}.json" for name in ("no-solver", "numbered", "sex")),
        *sorted(SECOND.iterdir()),
    ],
    ids=lambda path: path.stem,
)
def test_a_certificate_keeps_its_answer(path):
    checked = cbr.check_certificate(path)
    assert (checked.valid, checked.answer) == (True, path.stem not in NO), checked.why
    assert bool(checked.matched) == (path.parent == FIRST)


LEARNED = FIRST.parent / "learned"
ANSWERS = {"consistent": True, "a-fortiori": False, "thresholds": True, "valid": True}
ANSWERS |= {"numbers": False, "within": False, "within-holds": True, "reason": True}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ANSWERS)
def test_a_certificate_keeps_its_directions_when_others_are_learned(name, version, monkeypatch):
    def backwards(casebase, *arguments, **options):
        vocabulary, learned = learn_directions(casebase, *arguments, **options)
        pairs = zip(casebase.vocabulary, vocabulary)
        turned = (f if f.side == own.side else replace(f, side=1 - f.side) for own, f in pairs)
        return vocabulary.with_features(turned), learned

    for module in ("forcing", "aacbr.reasoner"):
        monkeypatch.setattr(f"cbr.reasoners.{module}.learn_directions", backwards)
    checked = cbr.check_certificate(LEARNED / f"{name}-{version}.json")
    assert (checked.valid, checked.answer) == (True, ANSWERS[name]), checked.why
    assert checked.matched and checked.directions
    if name == "consistent":
        assert checked.directions["n"] == "higher favours yes"


@pytest.mark.parametrize("version", [1, 2])
def test_a_certificate_does_not_vouch_for_its_premises(version):
    checked = cbr.check_certificate(LEARNED / f"premises-{version}.json")
    assert checked.valid and "does not show that there are any" in checked.scope


def test_a_schema_that_lists_sex_keeps_its_answer():
    assert cbr.fit(cbr.load(FIRST / "sex.csv", FIRST / "sex.schema.yaml")).check()
    assert not cbr.fit(cbr.load(FIRST / "sex.csv")).check()


def test_a_certificate_cannot_declare_numbers_a_category_unseen():
    assert "does not hold" in cbr.check_certificate(FIRST / "category.json", FIRST / "t.csv").why


READ = FIRST.parent / "read"


@pytest.mark.parametrize("path", sorted(READ.glob("*.json")), ids=lambda path: path.stem)
def test_a_certificate_matches_a_table_that_is_read_otherwise_today(path):
    checked = cbr.check_certificate(path)
    assert checked.valid and checked.matched, checked.why
    table, schema = READ / f"{path.stem[:-2]}.csv", path.with_suffix(".yaml")
    assert cbr.fit(cbr.load(table, schema)).check().result == checked.answer
