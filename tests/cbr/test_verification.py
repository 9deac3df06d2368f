import random
from collections import Counter
from functools import cache
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest

import cbr
from bcl.space.states import State
from bcl.syntax.terms import Term
from cbr.definitions.properties import PROPERTIES
from cbr.reasoners.aacbr import parts, pieces
from cbr.verification import search
from tests.reference import aacbr, explanations, horty
from tests.reference.casebases import Plain, plain_values, random_casebase, seeds

ADDING = ["cautious-monotonicity", "cut", "cumulativity", "rational-monotonicity", "monotonicity"]


def violations(plain, model, name):
    """Each property by its definition: the values of its parameters for which it fails."""
    situations = plain.situations()
    predict = explanations.predictor(plain, model)
    known = [predict(s) for s in situations]
    rows = list(zip(situations, known))
    if name in ADDING:
        for (added, predicted), y in product(rows, "01"):
            allowed = {"monotonicity": True, "rational-monotonicity": predicted in (y, None)}.get(
                name, predicted == y
            )
            then = explanations.predictor(
                plain.with_cases([*plain.cases, (added, int(y), None)]), model
            )
            for query, before in rows if allowed else ():
                after = then(query)
                concluded = {"cut": after, "cumulativity": True}.get(name, before)
                if after != before and concluded is not None:
                    yield added, query
    elif name == "a-fortiori":
        for (low, x), (high, y) in product(rows, rows):
            if horty.forces(plain, (low, 1, None), high, "result") and (
                x == "1" != y or y == "0" != x
            ):
                yield low, high
    for query, outcome in rows:
        if name == "own-cases":
            wanted = {str(x) for values, x, _ in plain.cases if values == query}
        elif name == "nearest-cases":
            wanted = {
                str(x)
                for _, x in aacbr.nearest(aacbr.arguments(plain), aacbr.features(plain, query))
            }
            wanted = wanted if len(wanted) == 1 else set()
        elif name == "respects-precedent":
            wanted = {horty.predict(plain, query, "result" if model == "result" else "reason")} - {
                None
            }
        else:
            return
        if wanted - {outcome}:
            yield (query,)


def as_if_large(monkeypatch):
    monkeypatch.setattr(search, "SMALL", -1)
    monkeypatch.setattr(parts, "_SMALL", 1)
    monkeypatch.setattr(pieces, "_BATCH", 1)


@pytest.mark.parametrize("name", PROPERTIES)
@pytest.mark.parametrize("model", explanations.MODELS)
def test_verdicts_agree_with_brute_force(model, name, monkeypatch):
    arguing = model in ("aacbr", "cautious")
    for seed in seeds(30):
        plain = random_casebase(
            seed,
            features=3 if name in ADDING else 4,
            most=6,
            categories=arguing and name not in ("a-fortiori", "respects-precedent"),
        )
        reasoner = cbr.fit(plain.casebase(), model)
        if name == "nearest-cases" and not arguing:
            with pytest.raises(cbr.InputError, match="belong to AA-CBR"):
                cbr.verify(reasoner, name)
            return
        wanted, results = list(violations(plain, model, name)), [cbr.verify(reasoner, name)]
        with monkeypatch.context() as patch:
            as_if_large(patch)
            results.append(cbr.verify(reasoner, name))
        for result in results:
            assert result.holds == (not wanted), seed
            if found := result.counterexample:
                assert not cbr.verify(reasoner.on(found.responsible), name) or name in ADDING[:4]
                if not plain.numeric:
                    assert tuple(map(plain_values, found.situations.values())) in wanted


@pytest.mark.parametrize("model", explanations.MODELS)
def test_predicting_each_case_lists_the_counterexamples_that_the_solver_does(model, monkeypatch):
    def listed(reasoner):
        return sorted(
            c.query.ranks for c in cbr.verify(reasoner, "own-cases", None).counterexamples
        )

    reasoners = [cbr.fit(random_casebase(seed, most=12).casebase(), model) for seed in seeds(40)]
    by_solver = list(map(listed, reasoners))
    as_if_large(monkeypatch)
    for found, wanted in zip(map(listed, reasoners), by_solver):
        assert found == wanted
    assert any(by_solver)


def hard_casebase(seed):
    """Layers of exceptions over 4 factors, where cautious monotonicity often fails."""
    rng = random.Random(seed)
    sets = [
        rng.sample("abcd", rng.choice([seed % 5 > 0, 1, 1, 2, 2, 2, 3]))
        for _ in range(rng.randint(4, 10))
    ]
    cases = [
        ({f: f in s for f in "abcd"}, (len(s) + (rng.random() < 0.15)) % 2, None) for s in sets
    ]
    return Plain(dict.fromkeys("abcd", 1), list("abcd"), cases)


@pytest.mark.parametrize("large", [False, True])
def test_all_minimal_counterexamples_to_cautious_monotonicity(large, monkeypatch):
    if large:
        as_if_large(monkeypatch)
    failing, methods = 0, set()
    for seed in seeds(60):
        plain = hard_casebase(seed)

        def atoms(pair):
            return frozenset(
                (at, f) for at, situation in enumerate(pair) for f in situation if situation[f]
            )

        wanted = explanations.minimal(set(map(atoms, violations(plain, "aacbr", ADDING[0]))))
        result = cbr.verify(cbr.fit(plain.casebase(), "aacbr"), limit=None)
        assert result.complete
        methods.add(result.method)
        assert Counter(
            atoms(map(plain_values, c.situations.values())) for c in result.counterexamples
        ) == Counter(wanted)
        assert cbr.verify(cbr.fit(plain.casebase(), "cautious"))
        if found := result.counterexample:
            failing += 1
            few = plain.with_cases(plain.cases[int(name) - 1] for name in found.responsible.ids())
            assert tuple(map(plain_values, found.situations.values())) in violations(
                few, "aacbr", ADDING[0]
            )
    assert failing
    assert len(methods) == (4 if large else 1)


@pytest.mark.parametrize("model", ["aacbr", "cautious"])
def test_a_users_property_with_two_added_cases(model):
    def second_case_changes_nothing(r, first, second, query, y: cbr.Outcome):
        once = r.add(first, y)
        return once.add(second, once(second))(query) == once(query)

    answers = set()
    for seed in seeds(25):
        plain = random_casebase(seed, features=2, most=2, rich=False)
        extended = (
            plain.with_cases([*plain.cases, (s, y, None)])
            for s in plain.situations()
            for y in (0, 1)
        )
        wanted = not any(next(violations(e, model, "cumulativity"), None) for e in extended)
        assert (
            cbr.verify(cbr.fit(plain.casebase(), model), second_case_changes_nothing).holds
            == wanted
        )
        answers.add(wanted)
    assert answers == ({True} if model == "cautious" else {True, False})


def test_python_connectives_in_a_property_are_refused():
    reasoner = cbr.fit(cbr.Casebase.from_cases([("a", 1)]))
    with pytest.raises(TypeError, match="implies"):
        cbr.verify(reasoner, lambda r, a, b: r(a) == 1 or r(b) == 0)


@cache
def fewest_cases(model, name, incoherent, empty):
    """Over 2 features, by trying every casebase."""
    plain = Plain({"a": 1, "b": 1}, ["a", "b"], [])
    cases = [(s, x, None) for s in plain.situations() for x in (0, 1) if empty or any(s.values())]
    for size in range(len(cases) + 1):
        for chosen in map(plain.with_cases, combinations(cases, size)):
            twins = len({tuple(s.values()) for s, _, _ in chosen.cases}) < size
            clash = horty.conflicts(chosen, model) if model == "reason" else twins
            if (incoherent or not clash) and next(violations(chosen, model, name), None):
                return size
    return None


@pytest.mark.parametrize("model", ["aacbr", "cautious", "reason"])
def test_all_casebases_agree_with_brute_force(model):
    for name, incoherent, empty in product(PROPERTIES, (False, True), (False, True)):
        if (name, model) != ("nearest-cases", "reason"):
            found = cbr.verify_all(
                2, model, name, incoherent=incoherent, empty_case=empty, sides=False, reasons=False
            ).counterexample
            assert (found and len(found.reasoner.casebase)) == fewest_cases(
                model, name, incoherent, empty
            )


def test_the_smallest_counterexample_is_found_from_the_property_alone():
    assert cbr.verify_all(3)
    assert cbr.verify_all(5, max_cases=3)
    casebase = cbr.verify_all(5).counterexample.reasoner.casebase
    assert (len(casebase), len(casebase.vocabulary)) == (4, 4)
    assert len(cbr.verify_all(3, empty_case=True).counterexample.reasoner.casebase) == 2
    assert cbr.verify_all(5, "cautious", incoherent=True, empty_case=True)


def test_limits_never_look_like_answers(monkeypatch):
    reasoner = cbr.fit(hard_casebase(0).casebase(), "cautious")
    assert cbr.verify(reasoner, timeout=0).holds is None
    assert cbr.verify_all(4, timeout=0).holds is None
    assert reasoner.on(reasoner.casebase).check(timeout=0).consistent in (
        None,
        reasoner.check().consistent,
    )
    monkeypatch.setattr("cbr.reasoners.aacbr.world.MAX_RESELECTED", 0)
    assert cbr.verify(reasoner, "monotonicity").holds is None


def test_comparisons_agree_with_brute_force():
    for seed in seeds(200):
        rng, plain = random.Random(seed), random_casebase(seed)
        fewer = plain.with_cases(plain.cases[rng.randint(0, 1) :])
        models = rng.choices(explanations.MODELS, k=2)
        first, second = (explanations.predictor(*pair) for pair in zip((fewer, plain), models))
        wanted = [(s, first(s), second(s)) for s in plain.situations() if first(s) != second(s)]
        found = cbr.compare(
            cbr.fit(fewer.casebase(), models[0]), cbr.fit(plain.casebase(), models[1])
        )
        assert found.equivalent == (not wanted)
        assert found.counts == Counter((x, y) for _, x, y in wanted)
        listed = [(plain_values(d.where), d.first, d.second) for d in found.differences()]
        assert len(listed) == len(wanted)
        assert all((first(s), second(s)) == (x, y) for s, x, y in listed)
        rules = list(found.rules())
        for s in plain.situations():
            covering = {
                (r.first, r.second)
                for r in rules
                if explanations.meets(plain, s, r.where.to_json())
            }
            assert covering == {(first(s), second(s))} - {(first(s), first(s))}


def test_a_comparison_matches_outcomes_by_name():
    one, other = (
        cbr.Casebase.from_cases([("a", "x")], outcomes=o, default="y")
        for o in (["x", "y"], ["y", "x"])
    )
    assert cbr.compare(cbr.fit(one), cbr.fit(other)).equivalent


def test_two_situations_can_differ_inside_one_gap():
    casebase = cbr.Casebase.from_cases(
        [({"n": 0}, 0), ({"n": 10}, 1)], dimensions={"n": "ascending"}
    )
    found = cbr.verify(
        cbr.fit(casebase), lambda r, a, b: (r(a).decided | r(b).decided) | (r.add(a, 1)(b) == 1)
    )
    a, b = (situation.values["n"] for situation in found.counterexample.situations.values())
    assert 0 < b < a < 10


@pytest.mark.parametrize("lemmas", [False, True])
@pytest.mark.parametrize("model", explanations.MODELS)
def test_symbolic_predictions_with_added_cases_are_the_real_ones(model, lemmas):
    for seed in seeds(100):
        rng = random.Random(seed)
        plain = hard_casebase(seed) if seed % 2 else random_casebase(seed, rich=False)
        plain = plain.with_cases(plain.cases[: rng.randint(0, 6)])
        world = cbr.fit(plain.casebase(), model).speedups.world(lemmas=lemmas)
        *added, query = (State.fresh(world.circuit, world.vocabulary) for _ in range(4))
        outcomes = [rng.randint(0, 1) for _ in added]
        t = world.outcome(tuple((s, world.literals(x)) for s, x in zip(added, outcomes)), query)
        world.outcome((), added[0])  # lemmas relate the situations that are asked about
        for _ in range(6):
            chosen = [{f: rng.random() < p for f in plain.factors} for p in (0.3, 0.5, 0.7, 0.9)]
            cases = [*plain.cases, *zip(chosen, outcomes, [None] * 3)]
            wanted = explanations.predictor(plain.with_cases(cases), model)(chosen[3])
            fixed = [
                x
                for s, values in zip([*added, query], chosen)
                for x in s.literals(list(values.values()))
            ]
            for x in (0, 1):
                assert world.session.solve([*fixed, t[x]]) == (wanted == str(x))
                assert world.session.solve([*fixed, -t[x]]) == (wanted != str(x))


def test_long_cubes_are_built_right_from_their_pieces():
    rng = np.random.default_rng(0)
    casebase = cbr.Casebase.from_table(rng.random((30, 29)) < 0.8, rng.integers(0, 2, 30))
    world, low = cbr.fit(casebase, "aacbr").speedups.world(), casebase.ranks
    case = State.fresh(world.circuit, world.vocabulary)
    inside = case.boxes(low, np.ones_like(low), finely=True)
    for row in np.vstack([low, low | low[::-1], low * (rng.random(low.shape) < 0.95)]):
        false = {-literal for literal in case.literals(row.tolist())}
        assert [world.circuit.value(x, false) for x in inside] == (row >= low).all(axis=1).tolist()


@pytest.mark.parametrize("split", [parts.by_factors, parts.by_dimension])
def test_a_part_has_just_the_cases_that_bear_on_its_situations(split, monkeypatch):
    monkeypatch.setattr(parts, "_SMALL", 1)
    checked = 0
    for seed in seeds(150):
        reasoner = cbr.fit(random_casebase(seed, most=14).casebase(), "aacbr")
        for part, bounds in split(reasoner):
            inside = Term(reasoner.vocabulary, tuple(bounds)).true_of
            assert part.casebase.ids() == [c.id for c in reasoner.casebase if inside(c.situation)]
            checked += 1
    assert checked


@pytest.mark.parametrize(
    ("model", "method"),
    [("reason", "monotonicity of forcing"), ("aacbr", "spike"), ("cautious", "each concise case")],
)
def test_a_large_casebase_gets_a_shorter_proof(model, method):
    chain = [([f"f{at}" for at in range(depth)], depth % 2) for depth in range(1, 120)]
    result = cbr.verify(cbr.fit(cbr.Casebase.from_cases(chain), model))
    assert result.holds
    assert method in result.method


def test_groups_with_their_own_directions_get_no_lemmas(monkeypatch):
    as_if_large(monkeypatch)
    cases = [({"a": a, "g": g}, int(a == g)) for a in (False, True) for g in (False, True)]
    reasoner = cbr.fit(cbr.Casebase.from_cases(cases, within="g"))
    assert cbr.verify(reasoner, lambda r, case: r(case).decided).method == "SAT"


@pytest.mark.parametrize("copies", [1, 60])
def test_a_blank_is_no_fact_of_its_case(copies):
    def verified(rows, property="own-cases"):
        cases = [({"x": x, "y": y}, outcome) for x, y, outcome in rows * copies]
        table = {"x": [c["x"] for c, _ in cases], "y": [c["y"] for c, _ in cases]}
        dimensions = dict.fromkeys("xy", "ascending")
        frame = pl.DataFrame(table | {"outcome": [outcome for _, outcome in cases]})
        return cbr.verify(cbr.fit(cbr.Casebase.from_table(frame, dimensions=dimensions)), property)

    def unseen(r, case):
        return ~r.contains(case, "1") | (r(case) == "1")

    rows = [(5, None, 1), (1, 1, 0), (7, 7, 1)]
    assert verified(rows).holds is None and verified(rows, unseen).holds is None
    assert not verified([*rows, (8, 8, 0)]).counterexample.query.blank
