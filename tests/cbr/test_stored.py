"""Files that a release wrote. They must never be written again."""

from pathlib import Path

import pytest

import cbr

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


def test_a_schema_that_lists_sex_keeps_its_answer():
    assert cbr.fit(cbr.load(FIRST / "sex.csv", FIRST / "sex.schema.yaml")).check()
    assert not cbr.fit(cbr.load(FIRST / "sex.csv")).check()


def test_a_certificate_cannot_declare_numbers_a_category_unseen():
    assert "does not hold" in cbr.check_certificate(FIRST / "category.json", FIRST / "t.csv").why
