"""New decisions may come from a group that has no past case."""

import pytest

import cbr

PAST = "court,x,outcome\nnorth,1,no\nnorth,2,yes\nsouth,1,no\nsouth,3,yes\n"
ADD = "check", "past.csv", "--within", "court", "--add", "new.csv"


@pytest.fixture
def new(folder):
    (folder / "past.csv").write_text(PAST)
    return lambda rows: (folder / "new.csv").write_text("court,x,outcome\n" + rows)


def test_a_new_court_is_permitted_with_a_note(run, new):
    new("east,3,no\nNorth,5,yes\n")
    text = run(*ADD)
    assert text.startswith("Permitted") and "No past case has the court 'east'" in text
    assert run(*ADD, "--json")["new_groups"] == ["east"]
    casebase = cbr.load("past.csv", within="court")
    assert cbr.permits(cbr.fit(casebase), cbr.load_cases("new.csv", casebase)).result is True


def test_old_courts_and_other_new_decisions_still_bind(run, new):
    new("east,3,no\nnorth,5,no\n")
    verdicts = [d["permitted"] for d in run(*ADD, "--json", status=1)["decisions"]]
    assert verdicts == [True, False]
    new("east,3,no\neast,3,yes\n")
    assert run(*ADD, status=1).startswith("Not permitted")


def test_a_declared_list_of_courts_stays_closed(run, new, folder):
    new("east,3,no\n")
    (folder / "s.yaml").write_text("categories: {court: [north, south]}\n")
    assert "'east' is not a value" in run(*ADD, "--schema", "s.yaml", status=2)
