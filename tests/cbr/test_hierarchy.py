"""The hierarchical model, against brute force and on the command line."""

import json
import pickle
import random
from collections import Counter
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

import cbr
from cbr.inquiries import accounts
from cbr.present.wording.families import wording
from cbr.reading.hierarchy import parse_hierarchy
from tests.reference.casebases import seeds
from tests.reference.hierarchy import SITUATIONS, Plain, case, random_hierarchy

EXAMPLE = "examples/hierarchy.yaml"
LINKS = {
    "outcome": {"for": ["P"], "against": ["Q"]},
    "P": {"for": ["a", "b"], "against": ["c"]},
    "Q": {"for": ["d"], "against": ["e"]},
}


def document(*cases, hierarchy=LINKS, factors="abcde"):
    """Each case is its facts, its findings in the order P, Q (? if missing), and its outcome."""
    entries = [
        {
            "facts": list(facts),
            "findings": {n: v == "1" for n, v in zip("PQ", findings) if v != "?"},
            "outcome": x,
        }
        for facts, findings, x in cases
    ]
    return {"outcomes": [0, 1], "factors": list(factors), "hierarchy": hierarchy, "cases": entries}


def fitted(*cases, **keys):
    given = document(*cases, **keys)
    return cbr.fit(cbr.Casebase.from_cases(given.pop("cases"), **given))


def written(*cases, **keys):
    Path("cases.json").write_text(json.dumps(document(*cases, **keys)))
    return "cases.json"


def test_consistency_against_every_model(tabulating):
    met = Counter()
    for seed in seeds(200):
        tabulating(seed)
        plain = random_hierarchy(seed, 0.3)
        reasoner = cbr.fit(plain.casebase())
        result, rows = reasoner.check(), range(len(plain.cases))
        assert result.result == plain.models().any(), seed
        met[result.result, reasoner.conflicts.complete, result.conflict_pairs > 0] += 1
        pairs = {pair for pair in combinations(rows, 2) if not plain.models(pair).any()}
        found = [tuple(sorted(pair)) for pair in result.pairs()]
        assert len(found) == len(set(found)) == result.conflict_pairs, seed
        assert set(found) == pairs if reasoner.conflicts.complete else set(found) <= pairs, seed
        if result:
            supplied = [
                (at, {n.name: int(values[n.place]) for n in reasoner.nodes} | recorded)
                for (at, recorded), values in zip(plain.cases, reasoner.conflicts.fitting)
            ]
            assert Plain(plain.links, supplied).models().any(), seed
            assert reasoner.conflicts.search.fitting() is not None, seed
        else:
            obstacle = set(reasoner.obstacle)
            assert not plain.models(obstacle).any(), seed
            assert all(plain.models(obstacle - {row}).any() for row in obstacle), seed
    assert len(met) == 5


def test_predictions_against_every_model(tabulating):
    met = Counter()
    for seed in seeds(80):
        tabulating(seed)
        plain = random_hierarchy(seed, 0.05)
        reasoner = cbr.fit(plain.casebase())
        if not (reasoner.check() or reasoner.why_searched):
            continue
        met[reasoner.conflicts.complete, reasoner.why_searched is None] += 1
        situations = [reasoner.situation(case(s)) for s in SITUATIONS]
        allowed = [plain.allowed("outcome", at) for at in range(len(situations))]
        outcomes = [str(min(each)) if len(each) == 1 else None for each in allowed]
        statuses = [("conflict", "decided", "open")[len(each)] for each in allowed]
        for found in (map(reasoner.predict, situations), reasoner.predict_all(situations)):
            assert [(p.outcome, p.status) for p in found] == list(zip(outcomes, statuses)), seed
        ranks = reasoner.vocabulary.matrix([s.ranks for s in situations])
        compiled = map(reasoner.vocabulary.label, reasoner.classifier.outcomes(ranks))
        assert list(compiled) == reasoner.speedups.predictor(())(situations) == outcomes, seed
        for at in random.Random(seed).sample(range(len(situations)), 4):
            steps = reasoner.steps(situations[at])
            forced = {
                (n, x) for n, x in product(plain.links, (0, 1)) if 1 - x not in plain.allowed(n, at)
            }
            assert {(step.node.name, step.value) for step in steps} == forced, seed
            for node, x, rows in steps if reasoner.why_searched and allowed[at] else ():
                assert plain.allowed(node.name, at, rows) == {x}, seed
                assert all(len(plain.allowed(node.name, at, set(rows) - {r})) > 1 for r in rows)
            if outcomes[at] is not None and not reasoner.why_searched:
                account = accounts.account(
                    wording(reasoner), situations[at], reasoner.predict(situations[at])
                )
                cited = [int(i) - 1 for step in account.data["chain"] for i in step["precedents"]]
                assert plain.allowed("outcome", at, cited) == allowed[at], seed
    assert len(met) == 3


def test_repairs_against_every_removal(tabulating):
    met = Counter()
    for seed in seeds(240):
        tabulating(seed)
        plain, rng = random_hierarchy(seed, 0.5), random.Random(seed)
        cost = [rng.randint(1, 1 + 3 * (seed % 3 == 0)) for _ in plain.cases]
        reasoner, kept = cbr.fit(plain.casebase()), ["1"] * (seed % 5 == 0 and len(cost) > 0)
        fix = cbr.repair(reasoner, weights=dict(zip(reasoner.casebase.ids(), cost)), keep=kept)
        best = plain.cheapest_repairs([100, *cost[1:]] if kept else cost)
        assert set(fix.rows.tolist()) in best, seed
        often = [sum(row in gone for gone in best) for row in range(len(cost))]
        wanted = ["every" if n == len(best) else "some" if n else "no" for n in often]
        assert fix.membership.tolist() == wanted, seed
        assert cbr.fit(fix.casebase).check()
        met.update(wanted)
    assert len(met) == 3


@pytest.mark.parametrize("seed", range(6))
def test_a_minimum_cut_settles_cases_as_the_solver_does(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, 4, (60, 4))
    found = cells.reshape(-1, 2, 2).sum(axis=2) + rng.normal(size=(60, 2)) > 3
    top = {"for": ["p", "q"]} | ({"rule": "any"} if seed % 2 else {})
    casebase = cbr.Casebase.from_table(
        np.c_[cells, found],
        1 * (found.any(axis=1) ^ (rng.random(60) < 0.1)),
        columns=list("abcdpq"),
        hierarchy={"outcome": top, "p": {"for": ["a", "b"]}, "q": {"for": ["c", "d"]}},
    )
    reasoner = cbr.fit(casebase)
    weights = dict(zip(casebase.ids(), rng.integers(1, 2 + seed, 60).tolist()))
    keep = [] if seed % 2 else casebase.ids([reasoner.conflict_counts.argmax()])
    wanted = cbr.repair(reasoner, weights=weights, keep=keep)
    monkeypatch.setattr("cbr.reasoners.hierarchy.conflicts._MANY", 0)
    fix = cbr.repair(reasoner, weights=weights, keep=keep)
    assert (fix.cost, fix.membership.tolist()) == (wanted.cost, wanted.membership.tolist())
    assert fix.cost and cbr.fit(fix.casebase).check()


def test_with_no_findings_it_is_the_result_model():
    for seed in seeds(40):
        rng = random.Random(seed)
        signs = {"a": 1, "b": 0, "c": rng.randint(0, 1), "n": rng.randint(0, 1)}
        top = {w: [n for n in signs if signs[n] == s] for w, s in (("for", 1), ("against", 0))}
        cases = [
            ({n: rng.random() < 0.5 for n in "abc"} | {"n": rng.randint(1, 6)}, rng.randint(0, 1))
            for _ in range(rng.choice([2, 6, 40]))
        ]
        casebase = cbr.Casebase.from_cases(
            cases,
            outcomes=[0, 1],
            factors=list("abc"),
            dimensions=["n"],
            hierarchy={"outcome": top},
        )
        ours, flat = cbr.fit(casebase), cbr.fit(casebase, "result")
        every = list(map(ours.vocabulary.at, np.ndindex(*ours.vocabulary.sizes)))
        assert ours.model == "hierarchy" and not flat.learned
        assert ours.predict_all(every) == flat.predict_all(every), seed
        assert ours.check().conflicts() == flat.check().conflicts()
        assert cbr.compare(ours, flat).equivalent
        fixes = cbr.repair(ours), cbr.repair(flat)
        assert len({(fix.cost, *fix.membership) for fix in fixes}) == 1, seed
        assert cbr.verify(ours, "monotonicity").holds == cbr.verify(flat, "monotonicity").holds


def test_the_worked_example():
    reasoner = fitted(("ad", "11", 1), ("b", "10", 1))
    flat = cbr.fit(reasoner.casebase, "result")
    assert (reasoner.predict(["b", "d"]).outcome, flat.predict({"b", "d"}).status) == (
        "1",
        "open",
    )
    every = list(map(reasoner.vocabulary.at, np.ndindex(*reasoner.vocabulary.sizes)))
    assert [sum(p.outcome == "1" for p in r.predict_all(every)) for r in (reasoner, flat)] == [
        12,
        10,
    ]
    assert cbr.compare(reasoner, flat).counts == {("1", None): 2}
    assert str(reasoner.explain({"b", "d"}).axp()) == "b ∧ ¬c"


def test_a_case_with_no_findings_does_not_force_its_outcome_everywhere():
    reasoner = fitted(("a", "??", 1))
    for copy in (reasoner, reasoner.check() and pickle.loads(pickle.dumps(reasoner))):
        assert [copy.predict(set(facts)).outcome for facts in ("ab", "b", "ad")] == [
            "1",
            None,
            None,
        ]


def test_a_triangle_of_clashes(run):
    path = written(("a", "10", 1), ("a", "01", 0), ("a", "00", 1), ("a", "11", 0))
    found = run("check", path, "--json", status=1)
    assert (found["conflict_pairs"], found["cases_clashing_at"]) == (6, {"P": 4, "Q": 4})
    assert {"cases": ["1", "3"], "at": ["P"]} in found["clashes"]
    assert "They conflict at P: it is true in case 1 but false in case 3" in run(
        "check", path, "--all", status=1
    )
    assert len(run("repair", path, "-o", "fixed.yaml", "--json")["removed"]) == 3
    assert run("check", "fixed.yaml", "--json")["consistent"]
    assert "Leave out --relabel" in run("repair", path, "--relabel", status=2)


@pytest.mark.parametrize(("size", "few"), [(300, 0), (1100, 32)])  # the larger joins two tables
def test_many_cases_against_comparing_every_pair(monkeypatch, size, few):
    monkeypatch.setattr("solvers.dominance.union._FEW", few)
    monkeypatch.setattr("solvers.dominance.union._PAIRS", 1)
    rng = np.random.default_rng(0)
    a, b, c, d, e, p, q, x = columns = (rng.random((8, size)) < 0.5).astype(int)
    casebase = cbr.Casebase.from_table(
        columns.T, columns=[*"abcdePQ", "outcome"], factors=list("abcde"), hierarchy=LINKS
    )
    clash = np.zeros((size, size), bool)
    for own, *children in ((p, a, b, -c), (q, d, -e), (x, p, -q)):
        clash |= (own[:, None] > own) & np.all([v[:, None] <= v for v in children], axis=0)
    result = cbr.fit(casebase).check()
    assert result.counts.tolist() == (clash | clash.T).sum(axis=1).tolist()
    assert result.opponents(7).tolist() == np.flatnonzero(clash[7] | clash[:, 7]).tolist()


def test_missing_findings_are_supplied_or_shown_not_to_exist(run):
    path = written(("a", "1?", 1), ("ad", "??", 0))
    supplied = run("check", path, "--json")["supplied_findings"]
    assert supplied == {"1": {"Q": False}, "2": {"P": True, "Q": True}}
    cases = [("a", "??", 1), ("ad", "??", 0), ("abd", "??", 1), ("c", "??", 0)]
    path = written(*cases[:3], ("abd", "??", 0), cases[3])
    assert run("check", path, "--json", status=1)["minimal_set"] == ["3", "4"]
    chain = [("c", "??", 0), ("", "??", 1), ("d", "??", 0), ("ad", "??", 1)]
    found = run("check", path := written(*chain), "--json", status=1)
    assert (found["conflict_pairs"], found["minimal_set"]) == (0, ["1", "2", "3", "4"])
    assert cbr.fit(cbr.load(path), "result").check()
    assert run("predict", path, "--case", "a", "--json")["predictions"][0]["status"] == "conflict"
    assert "not all can stay" in run("repair", path, "--keep", "1,2,3,4", status=2)
    assert len(run("repair", path, "--json")["in_some"]) == 4


def test_the_chain_and_downplaying(run):
    found = run("explain", EXAMPLE, "--case", "inspected,stains", "--json")
    assert [(s["node"], s["value"], s["precedents"]) for s in found["chain"]] == [
        ("cared", "true", ["Brook"]),
        ("outcome", "tenant", ["Adler"]),
    ]
    assert found["citations"] == {
        "tenant": {"id": "Adler", "distinctions": {"receipts": {"cared": ["inspected"]}}}
    }
    # worn_before helps the tenant too, but under another finding.
    found = run("explain", EXAMPLE, "--case", "stains,worn_before", "--json")
    assert found["status"] == "open"
    assert found["citations"]["tenant"]["distinctions"] == {"receipts": {}}


def test_pictures():
    reasoner = fitted(("ad", "11", 1), ("b", "10", 1))
    picture = wording(reasoner).picture(reasoner.situation({"b", "d"}), 30)
    assert r'"P\ntrue, by 2"' in picture.dot
    assert r'"outcome: “1” or “0”\n“1”, by 1"' in picture.dot
    assert picture.svg.count('class="edge"') == 7
    clashing = wording(fitted(("a", "10", 1), ("a", "00", 1))).picture(None, 30)
    assert r'"P\n2 cases conflict here"' in clashing.dot


def test_verification():
    reasoner = fitted(("ad", "11", 1), ("b", "1?", 1), ("c", "??", 0))
    assert cbr.verify(reasoner).holds and cbr.verify(reasoner, "own-cases").holds
    assert cbr.verify(reasoner, "monotonicity").holds is False
    wide = fitted(("ad", "11", 1), factors="abcdefghij")
    assert cbr.verify(wide, "own-cases").holds
    with pytest.raises(cbr.InputError, match="an added case records no findings"):
        cbr.verify(wide)


def test_what_has_no_exact_answer_is_refused():
    reasoner = fitted(("ad", "1?", 1), factors="abcdefghijklmnopq")
    assert reasoner.predict({"a"}).outcome == "1"
    for question in (
        lambda: cbr.verify(reasoner),
        lambda: cbr.certify(cbr.Question("check"), reasoner.casebase),
    ):
        with pytest.raises(cbr.InputError, match="do not record every finding"):
            question()
    with pytest.raises(cbr.InputError, match="'a' is set aside"):
        cbr.fit(replace(reasoner.casebase, protected=("a",)))
    with pytest.raises(cbr.InputError, match="takes two outcomes"):
        graded = [({"a"}, 2), ({"b"}, 1), (set(), 0)]
        cbr.fit(cbr.Casebase.from_cases(graded, hierarchy={"outcome": {"for": ["a", "b"]}}))
    with pytest.raises(cbr.InputError, match="no hierarchy"):
        cbr.fit(cbr.Casebase.from_cases([({"a"}, 1), (set(), 0)]), "hierarchy")


def test_certificates(run):
    cases = [("b", "10", 1), ("c", "00", 0), ("a", "10", 1), ("ab", "00", 0)]
    for size, status in ((3, 0), (4, 1)):
        run("check", written(*cases[:size]), "--certificate", "c.json", status=status)
        assert cbr.check_certificate("c.json").valid
    certificate = json.loads(Path("c.json").read_text())
    for forged in ({"answer": True, "evidence": {"method": "every_pair"}}, {"evidence": {}}):
        evidence = certificate["evidence"] | {"rows": [2, 1]} | forged["evidence"]
        Path("c.json").write_text(json.dumps(certificate | forged | {"evidence": evidence}))
        assert not cbr.check_certificate("c.json").valid
    question = cbr.Question("holds", formula="inspected & ~smoked -> t(tenant)")
    cbr.write_certificate("c.json", made := cbr.certify(question, cbr.load(EXAMPLE)))
    assert made["answer"] and cbr.check_certificate("c.json").valid


@pytest.mark.parametrize(
    ("hierarchy", "error"),
    [
        (LINKS | {"P": {"for": ["Q"]}, "Q": {"for": ["P"]}}, "there is a cycle: P → Q → P"),
        (LINKS | {"P": {"for": ["outcome"]}}, "there is a cycle"),
        (LINKS | {"P": {"for": []}}, "'P': it has no children"),
        (LINKS | {"R": {"for": ["a"]}}, "'R' does not lead to 'outcome'"),
        (LINKS | {"P": {"for": ["a", "a"]}}, "'a' is listed twice"),
        (LINKS | {"P": {"for": ["a"], "against": ["a"], "rule": "all"}}, "it would never hold"),
        (LINKS | {"P": {"for": ["a"], "rule": "most"}}, "'most' is not a rule"),
        (LINKS | {"P": {"fro": ["a"]}}, "'fro' is not a key"),
        (LINKS | {"P": {"for": ["z"]}}, "'z', under 'P', is neither a feature nor a finding"),
        (LINKS | {"a": {"for": ["b"]}}, "'a' is both a finding and a feature"),
        ({"P": LINKS["P"]}, "it has no top"),
    ],
)
def test_faulty_hierarchies(hierarchy, error):
    with pytest.raises(cbr.InputError, match=error):
        fitted(hierarchy=hierarchy)


def test_a_hierarchy_is_written_as_it_is_read():
    hierarchy = parse_hierarchy(LINKS | {"Q": {"for": ["d", "P"], "against": ["e"]}})
    assert parse_hierarchy(hierarchy.to_json()) == hierarchy
    assert (hierarchy.findings, hierarchy.sides()) == (("P", "Q"), {"d": 0, "e": 1})


def test_a_faulty_issue_tree_stops_only_this_model(run):
    tree = {"top": {"antecedents": ["issue"]}, "issue": {"factors": ["F1", "F2"]}}
    given = {
        "factors": {"F1": {"favored_side": "p"}, "F2": {"favored_side": "d"}},
        "domain_models": {"only": {"issues": tree}},
        "case_collections": {"all": {"cases": [{"id": "A", "winner": "p", "factors": ["F1"]}]}},
    }
    Path("law.json").write_text(json.dumps(given))
    links = cbr.fit(cbr.load("law.json"), "hierarchy").hierarchy.links
    assert links == {"issue": {"F1": 1, "F2": 0}, "outcome": {"issue": 1}}
    for disjoint, rule in ((False, "all"), (True, "any")):
        tree["top"]["disjoint_antecedents"] = disjoint
        Path("law.json").write_text(json.dumps(given))
        assert cbr.load("law.json").hierarchy.rules == {"outcome": rule}
    tree["issue"]["factors"].append("F3")
    Path("law.json").write_text(json.dumps(given))
    assert "'F3' is not a factor" in run("check", "law.json", "--json")["notes"][0]
    assert "no hierarchy" in run("check", "law.json", "--model", "hierarchy", status=2)


@pytest.mark.parametrize("name", ["trade-secrets.yaml", "alberta-relationships.yml"])
def test_public_issue_trees(run, data, name):
    assert run("check", data / name, "--json")["model"] == "reason"
    found = run("check", data / name, "--model", "hierarchy", "--json")
    assert found["consistent"] and len(found["supplied_findings"]) == found["cases"]


def test_the_public_hierarchy(data):
    casebase = cbr.load(data / "trade-secrets-hierarchy.yaml")
    reasoner = cbr.fit(casebase)
    assert len(casebase) == 32 and reasoner.check()
    judged = [(reasoner.without(c.id).predict(c.situation).outcome, c.outcome) for c in casebase]
    assert Counter(found == real for found, real in judged if found) == {True: 27}
    flat = cbr.fit(casebase, "result")
    assert sum(bool(flat.without(c.id).predict(c.situation).outcome) for c in casebase) == 20


def test_a_reason_that_is_not_used_gets_a_note(run):
    text = """
outcomes: [d, p]
factors: {a: p, b: p, x: d}
hierarchy: {outcome: {for: [m], against: [x]}, m: {for: [a, b]}}
cases: [{id: c1, facts: [a, b, x], findings: {m: true}, REASON outcome: p}]
"""
    for reason in ("reason: [a],", ""):
        Path("h.yaml").write_text(text.replace("REASON", reason))
        notes = run("predict", "h.yaml", "--case", "a,x", "--json")["notes"]
        assert any("does not use the reason given in c1" in note for note in notes) == bool(reason)
