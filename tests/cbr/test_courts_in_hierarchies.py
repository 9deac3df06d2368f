"""Courts whose cases have findings, against a literal reading of both; and their certificates."""

import json
import random
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
import yaml

import cbr
from cbr.checker.claims import check
from cbr.checker.gates import Rejected
from tests.cbr.test_courts import rows, with_courts
from tests.reference import courts
from tests.reference.casebases import seeds
from tests.reference.hierarchy import SITUATIONS, case, random_law


def drawn(seed):
    """A hierarchy whose cases record every finding and break no rule, and their docket."""
    plain = random_law(2 * seed, 0.25)
    kept = [row for row in range(len(plain.cases)) if plain.models([row]).any()]
    reasons = {at: plain.reasons[row] for at, row in enumerate(kept)}
    plain = replace(plain, cases=[plain.cases[row] for row in kept], reasons=reasons)
    return plain, courts.random_docket(random.Random(seed), len(kept), seed % 2, seed % 3)


def test_standing_follows_from_the_clashes_at_any_node():
    met = Counter()
    for seed in seeds(50):
        plain, docket = drawn(seed)
        if not plain.cases:
            continue
        casebase = with_courts(plain.casebase(), docket)

        def conflict(*pair, plain=plain):
            return not plain.models(pair).any()

        good, overruled, ignored = courts.standing(docket, conflict, 2000)
        found, splits = cbr.standing(casebase), courts.splits(docket, good, conflict)
        assert rows(found.overruled) == sorted(overruled), seed
        assert rows(found.per_incuriam) == sorted(ignored), seed
        assert {tuple(sorted(rows(pair))) for pair in found.splits()} == splits, seed
        assert found.split_counts.sum() == len(splits), seed
        laws = {court: courts.law(docket, good, court) for court in docket.above}
        result = cbr.check_courts(casebase)
        assert result.courts == {c: plain.models(law).any() for c, law in laws.items()}, seed
        left = {pair for law in laws.values() for pair in combinations(law, 2) if conflict(*pair)}
        assert result.conflict_pairs == len(left), seed
        certificate = json.loads(json.dumps(cbr.certify(cbr.Question("check"), casebase)))
        assert check(certificate) == 0 and certificate["answer"] == result.result, seed
        court, at = docket.courts[0], random.Random(seed).randrange(len(SITUATIONS))
        if result.courts[court]:
            # What is cited as binding is in the law, and forces all that the law does.
            own = cbr.authorities(casebase.law(court), case(SITUATIONS[at])).to_json()
            assert set(rows(own["binding"])) <= set(laws[court]), seed
            assert not set(rows(own["not_good_law"])) & good, seed
            forced = plain.allowed("outcome", at, laws[court])
            assert plain.allowed("outcome", at, rows(own["binding"])) == forced, seed
        met.update({"overruled": len(overruled), "ignored": len(ignored), "split": len(splits)})
    assert min(met.values()) > 3


def decided(id, court, year, facts, secret, taken, outcome=None):
    outcome = outcome or ("plaintiff" if secret and taken else "defendant")
    recorded = {"findings": {"secret": secret, "taken": taken}, "outcome": outcome}
    return {"id": id, "court": court, "year": year, "facts": facts.split()} | recorded


OLD = decided("old", "top", 1925, "locked", False, False)
NEW = decided("new", "top", 1950, "locked", True, False) | {"reasons": {"secret": ["locked"]}}
BRIBE = decided("bribe", "north", 1960, "bribed", False, True)


@pytest.fixture
def filed(folder):
    def write(*cases, name="law.json"):
        given = yaml.safe_load(Path("examples/elements.yaml").read_text())
        given |= {"courts": {"top": {"above": ["north", "south"]}}, "cases": cases}
        Path(name).write_text(json.dumps(given))
        return name

    return write


def test_a_finding_is_overruled_although_the_outcomes_agree(filed, run):
    path = filed(OLD, NEW, BRIBE)
    found = run("check", path, "--json")
    assert (found["because_of"], found["standing_by"]) == ({"old": "new"}, "hierarchy")
    assert run("check", path, "--model", "result", "--json")["overruled"] == []
    said = run("check", path, "--model", "scorecard")
    assert said.startswith("Consistent in the result model") and "is no evidence" in said
    asked = ("predict", path, "--court", "north", "--case")
    said = run(*asked, "locked,bribed")
    assert "bribe (north, 1960), holding that taken is true" in said
    assert "old (top, 1925), holding that secret is false, was overruled by new" in said
    (own,) = run(*asked, "locked,bribed,secret=true", "--json")["predictions"]
    assert (own["outcome"], own["binding"], own["not_good_law"]) == ("plaintiff", ["bribe"], [])
    assert "laws may differ" in run("compare", path, "--against", "result", status=1)
    cbr.save(cbr.load(path), "again.yaml", declared=True)
    assert cbr.fit(cbr.load("again.yaml")).settings() == cbr.fit(cbr.load(path)).settings()


def test_a_case_that_breaks_a_rule_is_named_whatever_its_standing(filed, run):
    for court, year, status in (("south", 1970, 1), ("top", 1930, 0)):
        path = filed(decided("odd", court, year, "locked", bool(status), False, "plaintiff"), NEW)
        assert run("check", path, "--json", status=status)["breaches"] == {"odd": ["outcome"]}
        assert f"odd ({court}, {year})" in run("check", path, status=status)


def test_a_new_decision_is_judged_on_its_findings(filed, run):
    path = filed(OLD, NEW, BRIBE)
    following = decided("x", "north", 1990, "locked bribed", True, True)
    against = decided("y", "south", 1990, "locked", False, False)
    added = run(
        "check", path, "--add", filed(following, against, name="b.json"), "--json", status=1
    )
    assert [own["effect"] for own in added["decisions"]] == ["follows", "per incuriam"]
    assert sorted(added["decisions"][0]["follows"]) == ["bribe", "new"]
    for keys, why in (({"outcome": "plaintiff"}, "breaks"), ({"findings": {}}, "does not record")):
        assert why in run("check", path, "--add", filed(against | keys, name="b.json"), status=2)


def test_cases_that_no_findings_fit_are_named(filed, run):
    unsaid = decided("unsaid", "top", 1970, "locked bribed", None, None) | {"findings": {}}
    path = filed(NEW, BRIBE, unsaid)
    found = run("check", path, "--json", status=1)
    assert sorted(found["minimal_set"]) == ["bribe", "new", "unsaid"]
    laws = ("--court", "north", "--against-court", "north")
    assert "no findings fit all the cases" in run("compare", path, *laws)


def test_forged_findings_are_rejected(filed):
    # These two differ only in a finding, and are a split.
    split = decided("split", "south", 1960, "bribed", False, False)
    casebase = cbr.load(filed(OLD, NEW, BRIBE, split))
    honest = json.loads(json.dumps(cbr.certify(cbr.Question("check"), casebase)))
    assert check(honest) == 0 and honest["answer"]

    def other_finding(settings):
        settings["findings"][-1][-3:-1] = settings["findings"][-2][-3:-1]

    def no_reasons(settings):
        settings["node_reasons"] = []

    def no_rule(settings):
        del settings["hierarchy"]["outcome"]["rule"]

    for forge in (other_finding, no_reasons, no_rule):
        for part in (lambda own: own, lambda own: own["courts"]):
            forge(part(forged := deepcopy(honest))["settings"])
            with pytest.raises(Rejected, match="not those of the law"):
                check(forged)
    flat = json.loads(json.dumps(cbr.certify(cbr.Question("check", "result"), casebase)))
    with pytest.raises(Rejected, match="another model"):
        check(honest | {"courts": flat["courts"]})
