from collections import Counter
from itertools import product
from math import comb

import numpy as np
import pytest

import bcl
import cbr
from bcl.circuits.sampling import Estimate, sample
from bcl.space.vocabulary import Feature, Vocabulary
from bcl.syntax.text import as_formula
from cbr.present.text.estimates import about
from cbr.reasoners.precedent.coverage import measure_situations, situation_counts, situation_shares
from solvers.runtime.limits import Stopped
from tests.reference.casebases import random_casebase, seeds


def constrained(vocabulary, text):
    return bcl.Classifier(vocabulary, lambda _: (), as_formula(text))


@pytest.fixture
def no_counting(monkeypatch):
    monkeypatch.setattr("solvers.boolean.counting._TABLED", -1)
    monkeypatch.setattr("solvers.boolean.counting.QUICK_STEPS", -1)


def test_an_interval_covers_any_share_at_least_95_times_in_100():
    count = 60
    estimates = [Estimate.of_hits(hits, count) for hits in range(count + 1)]
    for share in (0, 1e-9, 0.003, 0.05, 0.31, 0.5, 0.97, 1):
        chances = (comb(count, k) * share**k * (1 - share) ** (count - k) for k in range(count + 1))
        assert sum(p for p, e in zip(chances, estimates) if e.low <= share <= e.high) >= 0.95


def test_no_estimate_reads_as_exact():
    worded = [about(Estimate.of_hits(hits, 10_000)) for hits in (0, 1, 5000, 9999, 10_000)]
    assert worded == [
        "under 0.0369% (none in the sample)",
        "about 0.01% (0.000253% to 0.0558%)",
        "about 50% (49% to 51%)",
        "about 99.99% (99.94% to 100%)",
        "over 99.96% (the whole sample)",
    ]


@pytest.mark.parametrize("diagram", [True, False])
def test_a_sample_is_uniform_over_what_the_constraints_allow(diagram, request):
    if not diagram:
        request.getfixturevalue("no_counting")
    scale = Feature("n", "ordered", 1, tuple("uvwxy"))
    vocabulary = Vocabulary(["a", "b", scale, Feature("c", "category", None, tuple("pqr")), "d"])
    function = constrained(vocabulary, "(a -> b & n >= x) & (c = q -> ~b)")
    every = product(*map(range, vocabulary.sizes))
    allowed = {ranks for ranks in every if function.admits(vocabulary.at(ranks))}
    drawn = sample(function)
    counts, mean = Counter(map(tuple, drawn.ranks.tolist())), len(drawn.ranks) / len(allowed)
    assert counts.keys() == allowed
    assert drawn.total == (len(allowed) if diagram else None)
    assert sum((n - mean) ** 2 / mean for n in counts.values()) < 1.6 * len(allowed)
    assert np.array_equal(sample(function).ranks, drawn.ranks)


def test_constraints_that_almost_nothing_meets(request):
    names = [f"f{at}" for at in range(80)]
    function = constrained(
        Vocabulary(names), " & ".join(map("({} -> {})".format, names, names[1:]))
    )
    drawn = sample(function)
    assert drawn.total == 81
    assert np.bincount(drawn.ranks.sum(axis=1)).min() > 80
    request.getfixturevalue("no_counting")
    with pytest.raises(Stopped):
        sample(function)


def test_estimates_agree_with_exact_counts():
    def close(estimate, count, total):
        assert abs(estimate.share - count / total) < 0.025
        assert bool(count) == bool(estimate.hits)

    for seed in seeds(25):
        casebase = random_casebase(seed).casebase()
        reason, other = cbr.fit(casebase, "reason"), cbr.fit(casebase, "aacbr")
        exact, shares = situation_counts(reason), situation_shares(reason)
        assert measure_situations(reason) == exact
        assert shares.total == exact["total"]
        wanted = [*exact["decided"].values(), exact["open"], exact["conflict"]]
        for estimate, count in zip(shares.parts.values(), wanted, strict=True):
            close(estimate, count, exact["total"])
        compared = cbr.compare(reason, other)
        found = compared.estimate()
        assert found.parts.keys() == compared.counts.keys()
        close(found.overall, sum(compared.counts.values()), found.total)
        for change, count in compared.counts.items():
            close(found.parts[change], count, found.total)


def test_a_diagram_that_outgrows_its_budget_gives_way(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.random((60, 24)) < 0.3
    reasoner = cbr.fit(cbr.Casebase.from_table(X, rng.random(60) < 0.5), "reason")
    assert measure_situations(reasoner) == situation_counts(reasoner)
    monkeypatch.setattr("solvers.boolean.counting.QUICK_NODES", 200)
    assert measure_situations(reasoner) == situation_shares(reasoner)


@pytest.mark.usefixtures("no_counting")
def test_commands_mark_estimates_and_leave_the_exact_keys_null(run):
    summary = "summary", "examples/trade-secrets.yaml"
    found = run(*summary, "--json")
    assert found["situations"] is None
    assert found["situations_estimate"]["conflict"]["high"] == 0
    assert found["situations_estimate"]["open"]["low"] > 0
    assert "Estimated shares" in run(*summary)
    compare = "compare", "examples/trade-secrets.yaml", "--against", "result"
    found = run(*compare, "--json", status=1)
    assert found["count"] is found["changes"] is None
    assert 0 < found["estimate"]["low"] < found["estimate"]["share"] < found["estimate"]["high"]
    text = run(*compare, status=1)
    assert "Estimated shares" in text and "exactly" not in text


@pytest.mark.parametrize(
    "models", ["aacbr cautious", "result result", "supported result", "result preferences"]
)
def test_comparing_by_running_finds_what_the_circuits_do(monkeypatch, models):
    differing = 0
    for seed in seeds(12):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(0, 4, (14, 2)) * 2, rng.random(14) < 0.5
        X[-1] += 1  # values that only one side knows
        sides = [
            cbr.fit(cbr.Casebase.from_table(X[:end], y[:end].astype(int)), model)
            for end, model in zip((14, 11 + seed % 2 * 2), models.split())
        ]
        exact = cbr.compare(*sides)
        with monkeypatch.context() as patch:
            patch.setattr("cbr.verification.sampled._COMPARISONS", 0)
            patch.setattr("bcl.circuits.sampling.SAMPLES", 20)
            patch.setattr("bcl.circuits.sampling._FEWEST", 20)
            run = cbr.compare(*sides)
            assert run._sampled and run.equivalent == exact.equivalent
            wanted = {d.where: (d.first, d.second) for d in exact.differences()}
            listed, rules = list(run.differences()), list(run.rules())
        assert len(listed) == len(wanted)
        assert run.counts == exact.counts == Counter(wanted.values())
        assert {d.where: (d.first, d.second) for d in listed} == wanted
        assert all(any(r.where.true_of(s) for r in rules) for s in wanted)
        sizes, at = run.vocabulary.sizes, run.vocabulary.at
        for rule in rules:
            box = {i: (0, size - 1) for i, size in enumerate(sizes)}
            box |= {i: (low, high) for i, low, high in rule.where.bounds}

            def holds(box, change=(rule.first, rule.second), wanted=wanted, at=at):
                inside = product(*(range(low, high + 1) for low, high in box.values()))
                return all(wanted.get(at(ranks)) == change for ranks in inside)

            assert holds(box)
            for i, (low, high) in box.items():
                assert not holds(box | {i: (low - 1, high)}) and not holds(
                    box | {i: (low, high + 1)}
                )
        differing += bool(rules)
    assert differing > 3


@pytest.mark.parametrize("model", ["aacbr", "reason"])
def test_knowing_more_values_changes_no_outcome(model):
    for seed in seeds(60):
        own = cbr.fit(random_casebase(seed, categories=True).casebase(), model).classifier
        numeric = [f for f in own.vocabulary if f.kind == "numeric"]
        more = {f.name: [f.value(rank) for rank in range(seed % 2, f.size, 4)] for f in numeric}
        finer = own.with_vocabulary(own.vocabulary.with_values(more))
        every = finer.vocabulary.matrix(list(np.ndindex(*finer.vocabulary.sizes)))
        coarse = [
            f.ranks_of(known)[column]
            for f, known, column in zip(own.vocabulary, finer.vocabulary, every.T)
        ]
        wanted = own.outcomes(own.vocabulary.matrix(np.transpose(coarse).tolist()))
        assert finer.outcomes(every).tolist() == wanted.tolist(), seed


def test_comparing_by_running_gives_its_first_rule_without_the_circuits(monkeypatch):
    monkeypatch.setattr("cbr.verification.sampled._COMPARISONS", 0)
    monkeypatch.delattr("cbr.verification.compare.prime_cover")
    names = [f"f{at}" for at in range(60)]
    shared = [(names[:30], 1), (names[30:], 1)]
    sides = [
        cbr.fit(cbr.Casebase.from_cases(shared + more, outcomes=[0, 1]), "aacbr")
        for more in ([], [(names[:45], 0)])
    ]
    rule = next(iter(cbr.compare(*sides).rules()))
    assert (rule.first, rule.second, len(rule.where.bounds)) == ("1", "0", 46)


@pytest.mark.parametrize("constraints", [(["a -> b"], []), ([], ["a -> b"]), (["a -> b"], ["~c"])])
def test_a_comparison_keeps_to_the_constraints_of_both(constraints, monkeypatch):
    monkeypatch.setattr("cbr.verification.sampled._COMPARISONS", 0)
    keys = {"factors": [*"abc"], "outcomes": [0, 1]}
    first, second = (
        cbr.fit(cbr.Casebase.from_cases([(["b"], x)], constraints=own, **keys), "aacbr")
        for x, own in enumerate(constraints)
    )
    compared, free = cbr.compare(first, second), 1 if all(constraints) else 2
    assert compared.counts == {("0", "1"): 2 * free}
    assert compared.estimate().total == 3 * free


def test_a_trained_model_is_compared_on_the_columns_that_only_one_side_has():
    cases = [({"a": True, "b": False, "sex": "f"}, 1), ({"a": False, "b": True, "sex": "m"}, 0)]
    casebase = cbr.Casebase.from_cases(cases, outcomes=[0, 1], protected=["sex"])
    held = cbr.hold(bcl.classifier_from_formula("a"), casebase)
    other = bcl.classifier_from_formula("a | z")
    for sides, change in (((held, other), ("0", "1")), ((other, held), ("1", "0"))):
        (rule,) = cbr.compare(*sides).rules()
        assert (rule.where.to_json(), (rule.first, rule.second)) == (
            {"a": False, "z": True},
            change,
        )
