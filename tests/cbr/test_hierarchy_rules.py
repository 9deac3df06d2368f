"""Fixed nodes, reasons at findings, asserted findings, and explanations with findings missing."""

import json
import pickle
import random
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml

import cbr
from bcl.syntax.text import as_formula
from cbr.inquiries import accounts
from cbr.present.wording.families import wording
from tests.reference.casebases import seeds
from tests.reference.hierarchy import SITUATIONS, SIZES, case, random_law

pytestmark = pytest.mark.usefixtures("folder")
EXAMPLE = "examples/elements.yaml"
BREAKING = {"id": "Dunn", "facts": [], "findings": {"taken": False}, "outcome": "plaintiff"}


def example(*added, **keys):
    given = yaml.safe_load(Path(EXAMPLE).read_text()) | keys
    given["cases"] += deepcopy(added)
    return given


def written(given):
    Path("law.json").write_text(json.dumps(given))
    return "law.json"


def assertion(plain, seed):
    rng = random.Random(seed)
    return {n: rng.random() < 0.5 for n in list(plain.links)[:-1] if rng.random() < 0.25}


def test_consistency_and_repair_against_every_model(tabulating):
    met = Counter()
    for seed in seeds(100):
        tabulating(seed)
        plain = random_law(seed, 0.15)
        reasoner, rows = cbr.fit(plain.casebase()), range(len(plain.cases))
        result, conflicts = reasoner.check(), reasoner.conflicts
        assert result.result == plain.models().any(), seed
        alone = {row for row in rows if not plain.models([row]).any()}
        assert conflicts.breaches.keys() <= alone, seed
        pairs = {p for p in combinations(rows, 2) if not plain.models(p).any()}
        found = {tuple(sorted(pair)) for pair in result.pairs()}
        assert found <= pairs, seed
        if conflicts.complete:
            assert conflicts.breaches.keys() == alone, seed
            assert all(alone.intersection(pair) for pair in pairs - found), seed
        if result:
            supplied = [
                (at, dict(zip(reasoner.hierarchy.links, values)) | recorded)
                for (at, recorded), values in zip(plain.cases, conflicts.fitting.tolist())
            ]
            assert replace(plain, cases=supplied).models().any(), seed
        else:
            obstacle = set(reasoner.obstacle)
            assert not plain.models(obstacle).any(), seed
            assert all(plain.models(obstacle - {row}).any() for row in obstacle), seed
            fix, best = cbr.repair(reasoner), plain.cheapest_repairs([1] * len(rows))
            assert set(fix.rows.tolist()) in best, seed
            often = [sum(row in gone for gone in best) for row in rows]
            wanted = ["every" if n == len(best) else "some" if n else "no" for n in often]
            assert fix.membership.tolist() == wanted, seed
        assert accounts.check(wording(reasoner), result).blocks or result, seed
        met.update({"breach": bool(alone), "pair": bool(found), "fit": bool(result)})
    assert min(met.values()) > 5


def test_predictions_against_every_model(tabulating):
    met = Counter()
    for seed in seeds(30):
        tabulating(seed)
        plain = random_law(seed, 0)
        if not plain.models().any():
            continue
        asserted, whole = assertion(plain, seed), cbr.fit(plain.casebase())
        reasoner, outcomes = whole.asserting(asserted), plain.outcomes(asserted)
        met[bool(asserted), bool(reasoner.why_searched)] += 1
        asked = [{"values": case(s), "findings": asserted} for s in SITUATIONS]
        assert [p.outcome for p in whole.predict_all(asked)] == outcomes, seed
        situations = [reasoner.situation(case(s)) for s in SITUATIONS]
        classifier, label = reasoner.classifier, reasoner.vocabulary.label
        assert list(map(classifier.predict, situations)) == outcomes, seed
        ranks = reasoner.vocabulary.matrix([s.ranks for s in situations])
        by_circuit = np.array(classifier.evaluate(classifier.t, ranks)).argmax(axis=0)
        assert [label(-1 if x == 2 else x) for x in by_circuit.tolist()] == outcomes, seed
        values = plain.given(asserted)
        for at in random.Random(seed).sample(range(len(situations)), 2):
            predicted = whole.predict(case(SITUATIONS[at]) | asserted)
            assert predicted.outcome == outcomes[at], seed
            allowed = {n: set(values[n][plain.models(), at].tolist()) for n in plain.links}
            forced = {n: min(own) for n, own in allowed.items() if len(own) == 1}
            assert {s.node.name: s.value for s in reasoner.steps(situations[at])} == forced, seed
            chain = accounts.account(wording(reasoner), situations[at], predicted).data["chain"]
            cited = [int(id) - 1 for step in chain for id in step["precedents"]]
            assert plain.outcomes(asserted, cited)[at] == outcomes[at], seed
    assert len(met) == 4


def minimal(holds):
    every = [frozenset(own) for size in range(5) for own in combinations(SIZES, size)]
    found = list(filter(holds, every))
    return {own for own in found if not any(other < own for other in found)}


def test_explanations_with_findings_missing_against_every_model(tabulating):
    met = Counter()
    for seed in (2 * seed + 1 for seed in seeds(24)):  # The odd seeds leave findings out.
        tabulating(seed)
        plain, rng = random_law(seed, 0), random.Random(seed)
        casebase, possible = plain.casebase(), range(len(SITUATIONS))
        if seed % 3 == 0:
            casebase = replace(casebase, constraints=(as_formula("~(a & b)"),))
            possible = [at for at in possible if not (SITUATIONS[at]["a"] and SITUATIONS[at]["b"])]
        asserted = assertion(plain, seed)
        reasoner, outcomes = cbr.fit(casebase).asserting(asserted), plain.outcomes(asserted)
        for at in rng.sample(possible, 2):
            here, decision = SITUATIONS[at], reasoner.explain(case(SITUATIONS[at]))

            def reached(free, here=here, possible=possible, outcomes=outcomes):
                held = SIZES.keys() - free
                near = (to for to in possible if all(SITUATIONS[to][n] == here[n] for n in held))
                return {outcomes[to] for to in near}

            met[decision.outcome, bool(reasoner.why_searched)] += 1
            assert decision.outcome == outcomes[at], seed
            axps = minimal(lambda held: len(reached(SIZES.keys() - held)) == 1)
            assert {frozenset(t.features) for t in decision.axps()} == axps, seed
            cxps = minimal(lambda free: len(reached(free)) > 1)
            assert {frozenset(t.features) for t in decision.cxps()} == cxps, seed
            term = decision.axp()
            inside = (
                to for to in possible if term.true_of(reasoner.situation(case(SITUATIONS[to])))
            )
            assert {outcomes[to] for to in inside} == {outcomes[at]}, seed
            for wanted in ("0", "1", None):
                ways = list(decision.alternatives(wanted))
                assert all(reasoner.predict(way).outcome == wanted for way in ways), seed
                changed = {
                    frozenset(n for n, rank in zip(SIZES, way.ranks) if rank != here[n])
                    for way in ways
                }
                assert changed == minimal(lambda free, x=wanted: x in reached(free)), seed
        flat = cbr.fit(casebase, "result")
        pairs = ((outcomes[to], flat.predict(case(SITUATIONS[to])).outcome) for to in possible)
        differing = Counter(pair for pair in pairs if pair[0] != pair[1])
        if not any(feature.learned_from for feature in flat.vocabulary):
            assert cbr.compare(reasoner, flat).counts == differing, seed
            met["compared"] += 1
    assert all(met[outcome, True] for outcome in ("0", "1", None)) and met["compared"]


def test_within_groups_against_every_model():
    for seed in seeds(10):
        plain, rng = random_law(seed, 0.08), random.Random(seed)
        groups = [rng.choice("xy") for _ in plain.cases]
        if not groups:
            continue
        reasoner, asserted = cbr.fit(plain.casebase(groups)), assertion(plain, seed)
        rows = {court: [row for row, own in enumerate(groups) if own == court] for court in "xy"}
        consistent = all(plain.models(own).any() for own in rows.values())
        assert reasoner.check().result == consistent, seed
        assert reasoner.conflicts.breaches == cbr.fit(plain.casebase()).conflicts.breaches, seed
        assert cbr.fit(cbr.repair(reasoner).casebase).check(), seed
        for court in "xy" if consistent else ():
            asked = [case(s) | {"court": court} for s in SITUATIONS]
            found = reasoner.predict_all([{"values": v, "findings": asserted} for v in asked])
            outcomes = plain.outcomes(asserted, rows[court])
            assert [p.outcome for p in found] == outcomes, seed
            assert list(map(reasoner.asserting(asserted).classifier.predict, asked)) == outcomes


def test_with_no_findings_it_is_the_reason_model():
    sides = {"a": 1, "b": 1, "c": 0, "d": 0}
    top = {"outcome": {"for": ["a", "b", "n"], "against": ["c", "d"]}}
    for seed in seeds(15):
        rng, cases = random.Random(seed), []
        for year in range(rng.randint(2, 6)):
            facts, x = [n for n in sides if rng.random() < 0.6], rng.randint(0, 1)
            reason = [n for n in facts if sides[n] == x and rng.random() < 0.5]
            entry = {"facts": facts, "values": {"n": rng.randint(1, 2)}, "outcome": x, "year": year}
            cases.append(entry | {"reason": reason, "reasons": {"outcome": reason}})
        casebase = cbr.Casebase.from_cases(
            cases, outcomes=[0, 1], factors=sides, dimensions={"n": "ascending"}, hierarchy=top
        )
        ours, flat = cbr.fit(casebase), cbr.fit(casebase, "reason")
        assert ours.check().conflicts() == flat.check().conflicts(), seed
        assert cbr.compare(ours, flat).equivalent, seed
        assert cbr.history(ours, "year").tolist() == cbr.history(flat, "year").tolist(), seed
        assert ours.conflicts.comparable() == pytest.approx(flat.conflicts.comparable()), seed


def test_many_situations_are_not_listed():
    given = example({"facts": ["agreement"], "outcome": "defendant"})
    given["factors"] += (more := [f"f{n}" for n in range(40)])
    given["hierarchy"]["taken"]["for"] += more
    reasoner = cbr.fit(cbr.load(written(given)))
    assert reasoner.why_searched
    decision = pickle.loads(pickle.dumps(reasoner.explain({"locked", "bribed"})))
    assert str(decision.axp()) == "locked ∧ ¬published ∧ bribed ∧ ¬invented"
    assert reasoner.explain({"locked", "f0"}).why_not("plaintiff").facts == [
        "locked",
        "bribed",
        "f0",
    ]
    assert cbr.compare(reasoner, reasoner.without("Cole")).counts.keys() == {("defendant", None)}


def test_a_case_that_breaks_a_rule_is_named(run):
    path = written(example(BREAKING))
    found = run("check", path, "--json", status=1)
    assert (found["breaches"], found["conflict_pairs"]) == ({"Dunn": ["outcome"]}, 0)
    said = "the outcome is “plaintiff”, although taken is false"
    assert said in run("check", path, "-o", "cases.csv", status=1)
    assert "Dunn,plaintiff,0,outcome" in Path("cases.csv").read_text()
    assert run("repair", path, "--json")["in_every"] == ["Dunn"]
    assert "breaks the rule of 'outcome'" in run("repair", path, "--keep", "Dunn", status=2)
    run("report", path, "-o", "page.html")
    page = Path("page.html").read_text()
    assert said in page and "1 of 4 decisions breaks a fixed rule" in page


def test_audits_of_pairs_refuse_what_pairs_cannot_show():
    given = example()
    with pytest.raises(cbr.InputError, match="the outcome is fixed by `rule: all`"):
        cbr.chance(cbr.fit(cbr.load(written(given))))
    del given["hierarchy"]["outcome"]["rule"]
    given["hierarchy"]["taken"]["rule"] = "all"
    for year, entry in enumerate(given["cases"]):
        entry["year"] = year
    with pytest.raises(cbr.InputError, match="break a fixed node by themselves: Ames, Birch"):
        cbr.history(cbr.fit(cbr.load(written(given))), "year")


def test_only_a_case_with_no_outcome_asserts_its_findings(run):
    new = {"facts": ["copied"], "findings": {"secret": True}}
    Path("new.json").write_text(json.dumps({"cases": [new, new | {"outcome": "defendant"}]}))
    found = run("predict", EXAMPLE, "--cases", "new.json", "--json")
    assert [p["outcome"] for p in found["predictions"]] == ["plaintiff", None]
    found = run("explain", EXAMPLE, "--cases", "new.json", "--json")["cases"]
    assert [own.get("asserted") for own in found] == [{"secret": True}, None]
    found = run("explain", EXAMPLE, "--case", "locked,bribed,secret=false", "--json")
    assert (found["outcome"], found["asserted"]) == ("defendant", {"secret": False})
    reasoner = cbr.fit(cbr.load(EXAMPLE))
    for asked in (new, {"copied", "secret"}, {"copied": True, "secret": "yes"}):
        assert reasoner.predict(asked).outcome == "plaintiff"
    with pytest.raises(cbr.InputError, match="'secrets' is not a finding"):
        reasoner.asserting({"secrets": True})
    with pytest.raises(cbr.InputError, match="has no findings to assert"):
        cbr.fit(reasoner.casebase, "result").asserting({"secret": True})


@pytest.mark.parametrize(
    ("reasons", "error"),
    [
        ({"outcome": ["secret"]}, "it is fixed by `rule: all`"),
        ({"secrets": []}, "no such node"),
        ({"taken": []}, "does not say how that was decided"),
        ({"secret": ["bribed"]}, "'bribed' is not one of its children"),
        ({"secret": ["agreement"]}, "not among the case's facts"),
        ({"secret": ["published"]}, "counts against the value that it got"),
    ],
)
def test_faulty_reasons(reasons, error):
    added = {"facts": ["locked", "published"], "findings": {"secret": True}, "outcome": "plaintiff"}
    with pytest.raises(cbr.InputError, match=error):
        cbr.load(written(example(added | {"reasons": reasons})))


@pytest.mark.parametrize(
    ("node", "error"),
    [({"rule": "any"}, "is not a yes or a no"), ({"against": ["n"]}, "cut it into bands")],
)
def test_a_number_is_refused_where_it_would_mean_nothing(node, error):
    hierarchy = {"outcome": {"for": ["n"]} | node}
    with pytest.raises(cbr.InputError, match=error):
        cbr.Casebase.from_cases([({"n": 3}, 0), ({"n": 5}, 1)], hierarchy=hierarchy)


def test_rules_and_reasons_are_kept():
    casebase = cbr.load(EXAMPLE)
    cbr.save(casebase, "again.yaml", declared=True)
    assert cbr.fit(cbr.load("again.yaml")).settings() == cbr.fit(casebase).settings()
    joined = casebase.without("Ames").extended(casebase.take([0]))
    assert [own.reasons for own in joined] == [{}, {}, {"secret": ("locked",)}]


def is_valid(certificate, source=None):
    cbr.write_certificate("c.json", certificate, source and {"path": source})
    return cbr.check_certificate("c.json").valid


def test_certificates_read_the_rules_and_the_reasons():
    def without_rule(settings):
        del settings["hierarchy"]["outcome"]["rule"]

    def without_reasons(settings):
        del settings["node_reasons"]

    found = {"secret": True, "taken": False}
    against_reason = {"facts": ["locked"], "findings": dict.fromkeys(found, False)}
    for added, question, forgery in [
        ([BREAKING | {"facts": ["locked"], "findings": found}], cbr.Question("check"), None),
        ([against_reason | {"outcome": "defendant"}], cbr.Question("check"), None),
        (
            [],
            cbr.Question(
                "holds", formula="locked & bribed & ~published & ~invented -> t(plaintiff)"
            ),
            without_reasons,
        ),
        (
            [],
            cbr.Question("holds", formula="~locked & ~agreement & published -> t(defendant)"),
            without_rule,
        ),
    ]:
        given = example(*added)
        if forgery is without_rule:
            del given["cases"][1]["findings"]["taken"]
            given["cases"][1] |= {"findings": dict.fromkeys(found, False), "facts": ["published"]}
        made = cbr.certify(question, cbr.load(path := written(given)))
        assert made["answer"] == (not added) and is_valid(made, path)
        for forge in (without_rule, without_reasons):
            forge((forged := deepcopy(made))["settings"])
            assert not is_valid(forged, path)
            assert forge is not forgery or not is_valid(forged)
        if added:
            evidence = {"method": "every_pair", "proofs": []}
            assert not is_valid(made | {"answer": True, "evidence": evidence})


def test_forged_certificates_are_rejected():
    made = cbr.certify(cbr.Question("check"), cbr.load(EXAMPLE))
    assert is_valid(made)
    alone = {"method": "conflict", "rows": [0, 0], "proofs": []}
    assert not is_valid(made | {"answer": False, "evidence": alone})
    for forged in (
        {"asserted": {"secret": True}},
        *(
            {"node_reasons": reasons}
            for reasons in (
                [["secret", 0, ["copied"]]],
                [["secret", -3, ["locked"]]],
                [["secret", 1, ["agreement"]]],
                [["outcome", 0, []]],
                [["secret", 0, []], ["secret", 0, ["locked"]]],
            )
        ),
    ):
        assert not is_valid(made | {"settings": made["settings"] | forged})
    given = example()
    del given["cases"][0]["reasons"]
    assert not is_valid(made, written(given))
