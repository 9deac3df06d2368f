import random
from fractions import Fraction

import numpy as np
import pytest
import sympy

import bcl
import bcl.circuits.function
import cbr
from solvers.minimal.tableau import Effort
from solvers.runtime.limits import OutOfEffort
from tests.reference import explanations as literal
from tests.reference import horty
from tests.reference.casebases import plain_values, random_casebase, seeds
from tests.reference.horty import subsets


def without_structure(monkeypatch):
    monkeypatch.setattr("cbr.reasoners.aacbr.reasoner.Defeasible", lambda *_: None)
    monkeypatch.setattr("cbr.reasoners.precedent.reasoner.Cones", lambda *_: None)
    monkeypatch.setattr("cbr.reasoners.precedent.reasoner.Forced", lambda *_: None)


@pytest.fixture(params=["structure", "structure, then solver", "table", "solver"])
def route(request, monkeypatch):
    def give_up(_):
        raise OutOfEffort

    if request.param == "structure, then solver":
        monkeypatch.setattr(Effort, "step", give_up)
        monkeypatch.setattr("bcl.explaining.cones._PAIRS", 0)
    if "structure" not in request.param:
        without_structure(monkeypatch)
    if request.param != "table":
        monkeypatch.setattr(bcl.Classifier, "table", lambda *_, **__: None)


def decisions(model, count, **options):
    for seed in seeds(count):
        plain = random_casebase(seed, categories=model in ("aacbr", "cautious"), **options)
        rows, rng = literal.table(plain, model), random.Random(seed)
        case, outcome = rng.choice(rows)
        yield plain, rows, case, outcome, cbr.fit(plain.casebase(), model), rng


def names(terms):
    return [frozenset(term.features) for term in terms]


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("model", literal.MODELS)
def test_axps_and_cxps(model):
    for plain, rows, case, outcome, reasoner, rng in decisions(model, 60, features=5, most=9):
        decision = reasoner.explain(case)
        assert decision.outcome == outcome
        axps, cxps = literal.axps(rows, case, outcome), literal.cxps(rows, case, outcome)
        assert axps == literal.minimal({s for s in subsets(case) if all(s & c for c in cxps)})
        costs = {name: rng.choice([0.1, 0.2, 0.3, 1, 2]) for name in case}
        order = rng.sample(list(case), len(case))
        for kind, wanted in (("axp", axps), ("cxp", cxps)):
            listed = decision.explanations(kind)
            assert sorted(map(sorted, names(listed))) == sorted(map(sorted, wanted))
            assert listed.complete
            assert all(literal.meets(plain, case, term.to_json()) for term in listed)
            assert list(map(len, decision.explanations(kind, smallest=True))) == sorted(
                map(len, wanted)
            )
            assert set(names(decision.explanations(kind, avoid=order[:1]))) == {
                s for s in wanted if not s & set(order[:1])
            }
            if not wanted:
                assert decision.explanation(kind) is None
                continue
            one = decision.explanation(kind)
            assert frozenset(one.features) in wanted
            assert decision.is_only(kind, one) == (len(wanted) == 1)
            assert len(decision.explanation(kind, smallest=True)) == min(map(len, wanted))
            cheapest = decision.explanation(kind, costs=costs).features
            assert sum(map(costs.get, cheapest)) == pytest.approx(
                min(sum(map(costs.get, s)) for s in wanted)
            )
            best = min(wanted, key=lambda s, order=order: [name in s for name in reversed(order)])
            assert set(decision.explanation(kind, prefer=order).features) == best
        assert set(decision.necessary()) == frozenset.intersection(*axps)
        assert (
            set(decision.relevant())
            == frozenset.union(*axps)
            == set(case) - set(decision.irrelevant())
        )
        assert decision.shares() == {
            n: Fraction(sum(n in s for s in axps), len(axps)) for n in case
        }
        for cxp in decision.cxps():
            other = plain_values(decision.counterfactual(cxp, anywhere=True))
            assert {name for name in case if other[name] != case[name]} == set(cxp.features)
            assert literal.predictor(plain, model)(other) != outcome
            assert not (plain.constrained and other["a"] and other["b"])


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("model", literal.MODELS)
def test_prime_implicants_ranges_and_covers(model):
    for plain, rows, case, outcome, reasoner, _ in decisions(model, 40):
        classifier = reasoner.classifier
        for x in ("0", "1", None):
            wanted = literal.prime_implicants(plain, rows, x)
            primes = list(classifier.implicants(x))
            assert len(primes) == len(wanted)
            assert {literal.extent(plain, term.to_json()) for term in primes} == wanted
            assert all(classifier.is_prime_implicant(term.to_json(), x) for term in primes[:3])
            cover = [term.to_json() for term in classifier.cover(x)]
            assert {literal.extent(plain, term) for term in cover} <= wanted
            covering = [[t for t in cover if literal.meets(plain, s, t)] for s, y in rows if y == x]
            assert all(covering)
            assert all([term] in covering for term in cover)
            if x == outcome:
                assert {
                    literal.extent(plain, axp.to_json()) for axp in reasoner.explain(case).axps()
                } <= wanted


@pytest.mark.parametrize("model", literal.MODELS)
def test_structure_and_solver_agree_beyond_brute_force(model, monkeypatch):
    def answers(casebase):
        reasoner = cbr.fit(casebase.take(range(3, len(casebase))), model)
        yield reasoner.classifier.outcomes(casebase.ranks).tolist()
        for decision in (reasoner.explain(casebase[row].situation) for row in range(3)):
            yield decision.outcome, set(decision.axps()), set(decision.cxps()), decision.relevant()
            yield [len(decision.explanation(kind, smallest=True) or ()) for kind in ("axp", "cxp")]

    for seed in seeds(8):
        rng = np.random.default_rng(seed)
        X = rng.random((150, 12)) < 0.3 if seed % 2 else rng.integers(0, 30, (150, 4)) / 2
        y = X @ rng.normal(size=X.shape[1]) / X.std() + rng.normal(size=len(X))
        casebase = cbr.Casebase.from_table(X, y > np.median(y))
        found = list(answers(casebase))
        with monkeypatch.context() as patch:
            without_structure(patch)
            assert found == list(answers(casebase))


@pytest.mark.parametrize("model", literal.MODELS)
def test_proposed_terms_and_the_formulas_for_them(model):
    for plain, rows, case, outcome, reasoner, rng in decisions(model, 75):
        decision, classifier = reasoner.explain(case), reasoner.classifier
        chosen = frozenset(name for name in case if rng.random() < 0.5)
        term = {name: case[name] for name in chosen}
        test = decision.test(term)
        assert (
            test.weak_axp
            == literal.sufficient(rows, case, outcome, chosen)
            == classifier.is_implicant(term, outcome)
        )
        assert decision.is_axp(term) == (chosen in literal.axps(rows, case, outcome))
        assert test.weak_cxp != literal.sufficient(rows, case, outcome, set(case) - chosen)
        assert decision.is_cxp(term) == (chosen in literal.cxps(rows, case, outcome))
        if test.weak_axp:
            assert set(test.spare) == {
                n for n in chosen if literal.sufficient(rows, case, outcome, chosen - {n})
            }
        else:
            other = plain_values(test.counterexample)
            assert all(other[name] == case[name] for name in chosen)
            assert {n for n in case if other[n] != case[n]} in literal.cxps(rows, case, outcome)
            assert literal.predictor(plain, model)(other) != outcome
        if chosen <= set(plain.factors):
            flipped = {
                name: value != (name in chosen) if name in plain.factors else value
                for name, value in case.items()
            }
            assert test.flip_changes_outcome == next(
                (x != outcome for s, x in rows if s == flipped), None
            )
            assert classifier.is_prime_implicant(term, outcome) == test.axp
        written = bcl.conjunction(
            bcl.parse(f"{n} = {v}" if n not in plain.factors else "~" * (not v) + n)
            for n, v in term.items()
        )
        # A new number splits its gap into more states, which changes no whole-feature notion.
        for name, wanted in [
            ("Imp", test.weak_axp),
            ("PImp", test.axp),
            ("wAXp", test.weak_axp),
            ("AXp", test.axp),
            ("wCXp", test.weak_cxp),
            ("CXp", test.cxp),
        ]:
            assert classifier.holds(bcl.notion(name, written, outcome), case).result == wanted
        assert classifier.holds(bcl.bias(chosen, outcome), case).result == test.weak_cxp


@pytest.mark.parametrize("model", literal.MODELS)
def test_why_not_bias_and_unknown_features(model):
    for plain, rows, case, outcome, reasoner, rng in decisions(model, 150):
        decision, predict = reasoner.explain(case), literal.predictor(plain, model)
        some = [name for name in case if rng.random() < 0.4]
        rest = [name for name in case if name not in some]

        def changed(one, other):
            return {name for name in one if one[name] != other[name]}

        for x in ("0", "1", None):
            distances = [
                len(changed(s, case))
                for s, y in rows
                if y == x and not changed(s, case) & set(some)
            ]
            nearest = decision.why_not(x, fixed=some, anywhere=True)
            assert (nearest is None) == (not distances)
            if nearest is not None:
                assert predict(plain_values(nearest)) == x
                assert len(changed(plain_values(nearest), case)) == min(distances)
        assert (decision.bias(some) is None) == literal.sufficient(rows, case, outcome, rest)
        pair = reasoner.classifier.bias(some)
        assert (pair is None) == all(literal.sufficient(rows, s, x, rest) for s, x in rows)
        if pair:
            one, other = map(plain_values, pair)
            assert changed(one, other) <= set(some)
            assert predict(one) != predict(other)
        found = reasoner.classifier.completions({name: case[name] for name in rest}, some)
        fitting = [(s, x) for s, x in rows if changed(s, case) <= set(some)]
        assert set(found.possible) == {x for _, x in fitting}
        assert found.stable == (len(found.possible) == 1)
        assert set(found.matters) == {
            n
            for n in some
            for s, x in fitting
            for u, y in fitting
            if x != y and changed(s, u) == {n}
        }


def test_the_three_propositions_on_reasons():
    checked = 0
    for seed in seeds(150):
        plain = random_casebase(seed, features=5, most=4, rich=False)
        reasoner = cbr.fit(plain.casebase(), "reason")
        for case in plain.cases if reasoner.check() else ():
            values, x, _ = case
            reason = horty.reason_of(plain, case, "reason")
            opposing = {f for f in plain.factors if plain.sides[f] != x}
            unfaced = {f for f in opposing if not values[f]}
            term = dict.fromkeys(reason, True) | dict.fromkeys(unfaced, False)
            decision = reasoner.explain(values)
            assert decision.is_weak_axp(term)
            for prime in reasoner.classifier.implicants(1 - x):
                assert any(prime.to_json().get(f) is (not v) for f, v in term.items())
            for absent in subsets(unfaced):
                if decision.is_weak_cxp(dict.fromkeys(absent, False)):
                    assert not horty.preferred(
                        plain, absent | (opposing - unfaced), reason, x, "reason"
                    )
                    checked += 1
    assert checked


def test_every_axp_is_backed_by_a_precedent_that_needs_nothing_else():
    for plain, _, case, outcome, reasoner, _ in decisions("reason", 200):
        for axp in reasoner.explain(case).axps() if outcome is not None else ():
            rows = cbr.backing(reasoner, case, axp, int(outcome))
            assert rows
            assert all(horty.forces(plain, plain.cases[row], case, "reason") for row in rows)
            if not plain.constrained and reasoner.check():
                alike = [s for s in plain.situations() if literal.meets(plain, s, axp.to_json())]
                assert all(
                    horty.forces(plain, plain.cases[row], s, "reason")
                    for row in rows
                    for s in alike
                )


def test_other_peoples_classifiers():
    from sklearn.tree import DecisionTreeClassifier

    a, b, c = sympy.symbols("a b c")
    by_rule = bcl.classifier_from_formula(a & ~b | c)
    by_table = bcl.classifier_from_table("abc", [0, 1, 0, 1, 1, 1, 0, 1])
    assert cbr.compare(by_rule, by_table).equivalent
    assert not sympy.satisfiable(by_table.to_sympy(1) ^ (a & ~b | c))
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(0, 2, 300), rng.random(300), rng.integers(0, 9, 300)]
    tree = DecisionTreeClassifier(random_state=0).fit(
        X, np.where(X.sum(axis=1) + rng.random(300) > 5, "yes", "no")
    )
    classifier = bcl.classifier_from_tree(tree, "fuv", factors=["f"])
    edges = tree.tree_.threshold[tree.tree_.feature > 0]
    for value in [*edges, *(edges + 1e-9), *(edges + 1e-6), *X[:50, 1]]:
        for row in ([1, value, 4], [0, 0.5, value]):
            assert classifier.predict(dict(zip("fuv", row))) == tree.predict([row])[0]
