"""AA-CBR with preferences, stages and supports, and their cautious forms."""

import json
import pickle
import random
from functools import partial
from itertools import product
from pathlib import Path

import pytest

import cbr
from bcl.errors import InputError
from cbr.reasoners.aacbr import concise
from cbr.reasoners.aacbr.variants import DefinedFramework, Variant
from solvers.dominance import order
from tests.reference import aacbr, variants
from tests.reference.casebases import plain_values, random_casebase, seeds

VARIANTS = ["preferences", "supported", "cautious-preferences", "cautious-supported"]
EACH = pytest.mark.parametrize("model", VARIANTS)


def casebase(text, **keys):
    cases = [(set(case[:-1]), case[-1]) for case in text.split()]
    return cbr.Casebase.from_cases(cases, outcomes=["-", "+"], factors=list("abc"), **keys)


def seeded(model, count, **sizes):
    """(seed, plain casebase, reasoner, literal attacks)."""
    for seed in seeds(count):
        plain = random_casebase(seed, categories=True, **sizes)
        tiers = variants.random_tiers(random.Random(seed), list(plain.domains()))
        literal = (
            variants.preferences(tiers) if "pref" in model else variants.supported(plain.default)
        )
        yield (
            seed,
            plain,
            cbr.fit(plain.casebase(tiers=tiers[: len(tiers) - seed % 2]), model),
            literal,
        )


def kept(model, attacks, cases, default):
    return variants.concise(attacks, cases, default) if "cautious" in model else cases


@EACH
def test_predictions_attacks_and_disputes_are_the_literal_ones(model):
    for seed, plain, reasoner, attacks in seeded(model, 80, most=12):
        cases = kept(model, attacks, aacbr.arguments(plain), plain.default)
        named = {"default": (frozenset(), plain.default)} | {
            c.id: (aacbr.features(plain, plain_values(c.situation)), int(c.outcome))
            for c in reasoner.casebase
        }
        wanted = attacks(cases | {named["default"]})
        assert {(named[a], named[b]) for a, b in reasoner.attacks} == wanted, seed
        for values in plain.situations():
            x = variants.outcome(attacks, cases, plain.default, aacbr.features(plain, values))
            dispute = reasoner.dispute(values)
            assert reasoner.predict(values).outcome == dispute.outcome == str(x), seed
            assert (
                dispute.tree.wins == (x == plain.default) if dispute.tree else dispute.blocking_path
            )


@EACH
def test_the_accelerators_find_what_the_definition_does(model, monkeypatch):
    monkeypatch.setattr(order, "BLOCK", 64)
    monkeypatch.setattr(order, "_PART", 200)
    monkeypatch.setattr(concise, "_BATCH", 16)
    for seed in seeds(8):
        rng, names = random.Random(seed), list("abcdefghi")
        cases = [(set(rng.sample(names, rng.randrange(6))), rng.randrange(2)) for _ in range(250)]
        given = cbr.Casebase.from_cases(
            cases, factors=names, tiers=variants.random_tiers(rng, names)
        )
        fast, slow = (cbr.fit(given, model) for _ in range(2))
        slow._framework = partial(Variant._framework, slow)
        assert isinstance(slow.framework, DefinedFramework) and fast.attacks == slow.attacks
        for argument in range(len(fast.framework)):
            assert fast.framework.supporters(argument) == slow.framework.supporters(argument)
        assert fast.predict_all(given) == [slow.predict(c).for_case(c.id) for c in given]


@EACH
def test_verification_agrees_with_trying_everything(model):
    verdicts = set()
    for seed, plain, reasoner, attacks in seeded(model, 60, features=3, rich=False):
        given, default = aacbr.arguments(plain), plain.default
        every = [aacbr.features(plain, values) for values in plain.situations()]

        def predictions(cases, attacks=attacks, default=default, every=every):
            cases = kept(model, attacks, cases, default)
            return [variants.outcome(attacks, cases, default, new) for new in every]

        before = predictions(given)
        holds = all(predictions(given | {added}) == before for added in zip(every, before))
        assert cbr.verify(reasoner).holds is holds, seed
        verdicts.add(holds)
    assert verdicts == ({True} if "cautious" in model else {True, False})


@EACH
def test_an_axp_settles_the_outcome_and_no_part_of_it_does(model):
    for seed, plain, reasoner, _ in seeded(model, 25, rich=False):
        table = [(s, reasoner.predict(s).outcome) for s in plain.situations()]
        case, x = random.Random(seed).choice(table)
        axp = {reasoner.vocabulary.names[i] for i, _, _ in reasoner.explain(case).axp().bounds}
        for dropped in (None, *axp):
            reached = {y for s, y in table if all(s[n] == case[n] for n in axp - {dropped})}
            assert (reached == {x}) == (dropped is None), seed


@EACH
def test_explanations_by_the_attacks_are_those_by_the_circuit(model, monkeypatch):
    def explained():
        for seed, plain, reasoner, _ in seeded(model, 20, most=12):
            decision = reasoner.explain(random.Random(seed).choice(list(plain.situations())))
            yield set(map(str, decision.axps())), set(map(str, decision.cxps()))
            yield set(map(str, reasoner.classifier.implicants("1")))

    fast = list(explained())
    monkeypatch.setattr("cbr.reasoners.aacbr.reasoner.Defeasible", lambda *_: None)
    assert fast == list(explained())


@pytest.mark.parametrize("cautious", [False, True])
def test_one_tier_is_aacbr(cautious):
    for seed in seeds(40):
        cases = random_casebase(seed, categories=True).casebase()
        one, other = (
            cbr.fit(cases, model, cautious=cautious) for model in ("preferences", "aacbr")
        )
        assert sorted(one.attacks) == sorted(other.attacks) and one.cautious == cautious


def test_with_one_tier_the_proof_by_spikes_agrees_with_the_solver(monkeypatch, tmp_path):
    given = [random_casebase(seed, categories=True).casebase() for seed in seeds(40)]
    wanted = [cbr.verify(cbr.fit(cases, "preferences")).holds for cases in given]
    monkeypatch.setattr("cbr.verification.search.SMALL", 0)
    assert [cbr.verify(cbr.fit(cases, "preferences")).holds for cases in given] == wanted
    chain = casebase("a+ ab- abc+")
    assert "spike" in cbr.verify(cbr.fit(chain, "preferences")).method
    made = cbr.certify(cbr.Question("verify", "preferences", property="cut"), chain)
    cbr.write_certificate(tmp_path / "c.json", made)
    assert made["answer"] and cbr.check_certificate(tmp_path / "c.json").valid


@pytest.mark.parametrize("cautious", [False, True])
def test_a_list_of_preorders(cautious):
    model = "cautious-preferences" if cautious else "preferences"
    for seed, plain, reasoner, _ in seeded(model, 80, most=12, rich=False):
        tiers = [*map(set, reasoner.casebase.tiers), set(plain.factors)]
        orders = [lambda a, b, tier=tier: a & tier <= b & tier for tier in tiers]
        cases, default = aacbr.arguments(plain), (frozenset(), plain.default)
        general = cbr.GeneralAACBR(cases, default, orders, cautious=cautious, outcomes=[0, 1])
        for values in plain.situations():
            found = general.predict(aacbr.features(plain, values))
            assert str(found) == reasoner.predict(values).outcome, seed
    with pytest.raises(InputError, match="one or more"):
        cbr.GeneralAACBR([], (0, 0), [])


def test_the_worked_examples():
    for first, outcome in ("a-", "b+"):
        assert cbr.fit(casebase("a- b+", tiers=[[first]])).predict({"a", "b"}).outcome == outcome
    cases = casebase("a+ ab- ac+")
    assert [cbr.fit(cases, m).predict(set("abc")).outcome for m in ("aacbr", "supported")] == [
        "-",
        "+",
    ]


def test_stages():
    def staged(*cases):
        cases = [(dict.fromkeys(facts, True) | {"stage": s}, x) for facts, s, x in cases]
        keys = {"factors": ["a", "b"], "dimensions": {"stage": list("012")}, "tiers": [["a", "b"]]}
        return cbr.fit(cbr.Casebase.from_cases(cases, outcomes=["-", "+"], **keys))

    reasoner = staged(("a", "1", "+"), ("a", "2", "-"), ("ab", "1", "-"))
    asked = [*({"a": True, "stage": s} for s in "012"), {"a": True, "b": True, "stage": "1"}]
    assert [reasoner.predict(case).outcome for case in asked] == list("-+--")
    found = cbr.verify(staged(("", "1", "+"))).counterexample
    assert (found.added[0].values, found.before, found.after) == ({"stage": "0"}, "+", "-")


@pytest.mark.parametrize(
    ("model", "cases", "features"), [("preferences", 1, 2), ("supported", 2, 3)]
)
def test_the_search_finds_the_smallest_failure(model, cases, features):
    found = cbr.verify_all(3, model).counterexample.reasoner
    assert (len(found.casebase), len(found.vocabulary)) == (cases, features)
    # A property that is not built in gets no lemma, so the second search encodes the added case.
    for unchanged in ("cumulativity", lambda r, a, b: r.add(a, r(a))(b) == r(b)):
        assert cbr.verify_all(3, f"cautious-{model}", unchanged, None, True, True).holds


def test_tiers_are_checked_and_saved(tmp_path):
    for tiers, message in [
        ([["a"], ["a"]], "each once"),
        ([[]], "each once"),
        (["z"], "not a feat"),
    ]:
        with pytest.raises(InputError, match=message):
            casebase("a+", tiers=tiers)
    cbr.save(casebase("a- b+", tiers=[["b"], ["a", "c"]]), tmp_path / "saved.yaml")
    reasoner = cbr.fit(cbr.load(tmp_path / "saved.yaml"))
    attacks, copy = reasoner.attacks, pickle.loads(pickle.dumps(reasoner))
    assert copy.casebase.tiers == (("b",), ("a", "c")) and copy.attacks == attacks


@pytest.mark.usefixtures("folder")
def test_the_commands(run):
    tiers, supports = "examples/tiers.yaml", ("examples/supports.yaml", "--model", "supported")
    assert "because the tiers prefer it" in run("explain", tiers, "--case", "emergency,late")
    assert "because it supports late" in run("explain", *supports, "--case", "late,excuse,warned")
    for kind in ("attacks", "tree"):
        run("draw", *supports, "--kind", kind, "--case", "late,excuse,warned", "-o", f"{kind}.dot")
        assert "as it supports late" in Path(f"{kind}.dot").read_text()
    assert 'label="supports"' in Path("attacks.dot").read_text()
    assert (
        run("compare", *supports, "--against", "aacbr", "--json", status=1)["equivalent"] is False
    )
    for asked in ([tiers], supports, ["--features", "2", "--model", "preferences"]):
        assert run("verify", *asked, "--cautious", "--json")["model"].startswith("cautious-")
    assert "--cautious is for" in run("check", tiers, "--model", "reason", "--cautious", status=2)


@pytest.mark.usefixtures("folder")
def test_the_checker_refuses_what_holds_only_of_another_reasoner(run):
    def valid(certificate):
        Path("d.json").write_text(json.dumps(certificate | {"source": None}))
        return cbr.check_certificate("d.json").valid

    run("verify", "--features", "2", "--model", "preferences", "--certificate", "c.json", status=1)
    made = json.loads(Path("c.json").read_text())
    assert valid(made) and not valid(made | {"evidence": made["evidence"] | {"tiers": []}})
    plain = cbr.certify(cbr.Question("verify", "aacbr", property="cut"), casebase("b+"))
    assert valid(plain) and plain["evidence"]["method"] == "spikes"
    for model, method in product(VARIANTS[:2], ("spikes", "concise_cases")):
        forged = {"question": {"model": model}, "evidence": {"method": method}}
        assert not valid(plain | {key: plain[key] | part for key, part in forged.items()})
    # With one tier it does hold over two features.
    made = cbr.certify(cbr.Question("verify-all", "aacbr", {"features": 2}, "cut"))
    assert valid(made) and not valid(
        made | {"question": made["question"] | {"model": "preferences"}}
    )


def test_a_case_that_supports_the_default_is_no_spike(run):
    Path("s.yaml").write_text(
        "outcomes: [n, y]\ncases: [{facts: [a], outcome: n}, {facts: [b], outcome: y}]"
    )
    for model, spikes in (("aacbr", 1), ("supported", 0)):
        assert run("summary", "s.yaml", "--model", model, "--json")["spikes"] == spikes


def test_with_supports_there_are_no_spikes():
    for seed in seeds(60):
        assert cbr.fit(random_casebase(seed).casebase(), "supported").spikes == []
