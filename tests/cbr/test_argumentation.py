import random
from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import cbr
from bcl.errors import InputError
from cbr.reasoners.aacbr import concise
from cbr.reasoners.aacbr.framework import NEW
from tests.reference import aacbr
from tests.reference.casebases import random_casebase, seeds
from tests.reference.horty import subsets

MODELS = pytest.mark.parametrize("model", ["aacbr", "cautious"])


def casebases(model, count):
    for seed in seeds(count):
        plain = random_casebase(seed, features=5, most=12, categories=True)
        cases = aacbr.arguments(plain)
        cases = aacbr.concise(cases, plain.default) if model == "cautious" else cases
        named = {
            str(r + 1): (aacbr.features(plain, v), x) for r, (v, x, _) in enumerate(plain.cases)
        }
        named |= {"default": (frozenset(), plain.default), "new case": aacbr.NEW}
        yield plain, cbr.fit(plain.casebase(), model), cases, named


@MODELS
def test_attacks_and_predictions(model, monkeypatch):
    monkeypatch.setattr(concise, "_BATCH", 3)
    for plain, reasoner, cases, named in casebases(model, 300):
        edges = aacbr.attacks(cases, plain.default)
        assert {(named[a], named[b]) for a, b in reasoner.attacks} == edges
        assert reasoner.framework.attack_count == len(edges)
        reaching = {named["default"]}
        for _ in cases:
            reaching |= {a for a, b in edges if b in reaching}
        assert {named[name] for name in reasoner.spikes} == cases - reaching
        everything = aacbr.arguments(plain)
        kept = aacbr.concise(everything, plain.default)
        assert Counter(named[name] for name in reasoner.casebase.ids(reasoner.concise)) == Counter(
            kept
        )
        assert {named[name] for name in reasoner.unsurprising} == everything - kept
        twins = {
            (a, b)
            for a in reasoner.casebase.ids()
            for b in reasoner.casebase.ids()
            if named[a] == (named[b][0], 1) and not named[b][1]
        }
        assert set(reasoner.check().conflicts()) == twins
        assert reasoner.check().consistent == (not twins)
        situations = plain.situations()
        situations = random.Random(0).sample(situations, min(16, len(situations)))
        for situation, batched in zip(situations, reasoner.predict_all(situations)):
            new, single = aacbr.features(plain, situation), reasoner.predict(situation)
            assert (
                single.outcome == batched.outcome == str(aacbr.outcome(cases, plain.default, new))
            )
            assert single.by_default == batched.by_default == (not any(f <= new for f, _ in cases))


@MODELS
def test_disputes(model):
    kinds = set()
    for plain, reasoner, cases, named in casebases(model, 400):
        situation = max(
            random.Random(len(named)).choices(plain.situations(), k=3),
            key=lambda s: sum(v is True for v in s.values()),
        )
        new, before = aacbr.features(plain, situation), reasoner.attacks
        args, edges = aacbr.framework(cases, plain.default, new)
        stage = aacbr.stages(args, edges)
        rejected = {b for a, b in edges if a in stage}
        dispute = reasoner.dispute(situation)
        labels = {
            a: "in" if a in stage else "out" if a in rejected else "undecided"
            for a in args - {aacbr.NEW}
        }
        assert {named[name]: label for name, label in dispute.labelling.items()} == labels
        assert {named[name] for name in reasoner.casebase.ids(dispute.nearest)} == aacbr.nearest(
            cases, new
        )
        assert dispute.outcome == reasoner.predict(situation).outcome
        root = named["default"]
        kinds.add(labels[root])

        @cache
        def smallest(argument, earlier_than, edges=edges, entered=stage):
            attackers = [a for a, b in edges if b == argument]
            if argument in entered:
                return 1 + sum(smallest(a, entered[argument]) for a in attackers)
            return 1 + min(smallest(a, 0) for a in attackers if entered.get(a, 99) < earlier_than)

        if dispute.tree is None:
            path = [named[dispute.name(argument)] for argument in dispute.blocking_path]
            assert path[0] == root
            assert path[-1][0] == path[-2][0]
            assert all((a, b) in edges and labels[a] == "undecided" for b, a in pairwise(path))
            continue
        assert dispute.tree.size == smallest(root, 98)
        excess = set()
        for node in dispute.tree.nodes():
            argument = named[dispute.name(node.argument)]
            children = {named[dispute.name(child.argument)] for child in node.children}
            attackers = {a for a, b in edges if b == argument}
            assert node.wins == (argument in stage)
            assert (
                children == attackers
                if node.wins
                else len(children & attackers & stage.keys()) == 1
            )
            if [child.argument for child in node.children] == [NEW]:
                excess |= {f if isinstance(f, str) else f[0] for f in argument[0] - new}
        assert set(dispute.excess_features) == excess
        assert reasoner.attacks == before
    assert kinds == {"in", "out", "undecided"}


def test_an_exponential_tree_is_shared():
    cases = [
        ([*(f"{s}{i}" for i in range(depth) for s in "ab"), f"{side}{depth}"], (depth + 1) % 2)
        for depth in range(60)
        for side in "ab"
    ]
    reasoner = cbr.fit(cbr.Casebase.from_cases(cases))
    tree = reasoner.dispute(reasoner.vocabulary.names).tree
    assert tree.size > 2**30
    assert len(tree.nodes()) < 200


def test_what_becomes_of_twins():
    cases = [("a", 1), ("a", 1), ("a", 0), ("b", 1), ("b", 0), ("c", 1)]
    for incoherent, rows in {
        "keep": [0, 1, 2, 3, 4, 5],
        "majority": [0, 1, 5],
        "drop": [5],
    }.items():
        assert (
            cbr.AACBR(cbr.Casebase.from_cases(cases), incoherent=incoherent).admitted.tolist()
            == rows
        )


@MODELS
def test_thresholds_are_factors_that_a_value_reaches(model):
    for seed in seeds(60):
        rng = random.Random(seed)
        cases = [
            ({"u": rng.randint(0, 9), "v": rng.randint(0, 9)}, rng.randint(0, 1)) for _ in range(8)
        ]
        casebase = cbr.Casebase.from_cases(cases, dimensions={"u": "ascending", "v": "descending"})
        reasoner = cbr.fit(casebase, model, thresholds={"u": [3, 6.5], "v": [2, 5]})

        def reached(s):
            return frozenset(
                at
                for at, flag in enumerate([s["u"] >= 3, s["u"] >= 6.5, s["v"] <= 5, s["v"] <= 2])
                if flag
            )

        plain = {(reached(values), x) for values, x in cases}
        plain = aacbr.concise(plain, 0) if model == "cautious" else plain
        for case in ({"u": u, "v": v} for u in (-1, 3, 6, 6.5, 12) for v in (-1, 2, 2.5, 5, 12)):
            assert reasoner.predict(case).outcome == str(aacbr.outcome(plain, 0, reached(case)))


@MODELS
def test_the_general_form_agrees_on_sets_and_vectors(model):
    for seed in seeds(150):
        plain = random_casebase(seed, rich=False, most=9)
        cases = [(aacbr.features(plain, values), x) for values, x, _ in plain.cases]
        kept = aacbr.concise(cases, plain.default) if model == "cautious" else set(cases)
        vector = [list, tuple, np.array][seed % 3]
        for shape in (frozenset, lambda s, vector=vector: vector([int(f in s) for f in "abcd"])):
            general = cbr.GeneralAACBR(
                [(shape(s), x) for s, x in cases],
                (shape(()), plain.default),
                cautious=model == "cautious",
                outcomes=[0, 1],
            )
            assert all(
                general.predict(shape(s)) == aacbr.outcome(kept, plain.default, s)
                for s in subsets(plain.factors)
            )


def test_irregular_frameworks_predict_but_have_no_concise_subset():
    def divides(a, b):
        return b % a == 0

    cases = [(6, "yes"), (12, "no"), (3, "yes")]
    general = cbr.GeneralAACBR(cases, (2, "no"), divides)
    assert [general.predict(n) for n in (2, 3, 6, 12, 5)] == ["no", "yes", "yes", "no", "yes"]
    lenient = cbr.GeneralAACBR(cases, (1, "no"), divides, irrelevant=lambda new, past: past > new)
    assert [lenient.predict(n) for n in (2, 5, 13)] == ["no", "yes", "no"]
    for irregular in (general, lenient):
        with pytest.raises(cbr.InputError, match="regular"):
            irregular.concise  # noqa: B018
    with pytest.raises(cbr.InputError, match="reflexive"):
        cbr.GeneralAACBR(cases, (1, "no"), lambda a, b: a < b)


def test_exported_frameworks_have_the_same_grounded_extension():
    for plain, reasoner, _, _ in casebases("aacbr", 40):
        case = plain.situations()[-1]
        head, *lines = cbr.export_framework(reasoner, "iccma", case).splitlines()
        edges = {tuple(map(int, line.split())) for line in lines if line[0] != "#"}
        accepted = aacbr.stages(set(range(1, int(head.split()[2]) + 1)), edges)
        assert (1 in accepted) == (reasoner.predict(case).outcome == str(plain.default))
        assert all(
            f"att(a{a},a{b})." in cbr.export_framework(reasoner, "apx", case) for a, b in edges
        )


def test_bare_sets_are_read_as_written_cases_are():
    cases = [({"b", 7}, 1), (frozenset(), "0"), (["a", " b"], " 1"), ({"a"}, 0)]
    bare = cbr.Casebase.from_cases(cases)
    written = cbr.Casebase.from_cases([{"facts": facts, "outcome": x} for facts, x in cases])
    assert list(bare) == list(written) and bare.model == written.model
    new = [set(facts) for facts, _ in cases]
    assert list(bare.new_cases(new)) == list(bare.new_cases([{"facts": facts} for facts in new]))
    with pytest.raises(InputError, match="case 2: its outcome is missing"):
        cbr.Casebase.from_cases([({"a"}, 1), ({"b"}, " ")])
    with pytest.raises(InputError, match="case 2: 'z'"):
        bare.new_cases([{"a"}, {"z"}])
