import random
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
import z3
from pysat.formula import CNF
from pysat.solvers import Cadical195

import bcl
import cbr
from cbr.reasoners.precedent.coverage import landmark_reach, situation_counts
from tests.reference import horty
from tests.reference.casebases import COLOURS, plain_values, random_casebase, seeds
from tests.reference.explanations import minimal
from tests.reference.horty import subsets

pytestmark = pytest.mark.parametrize("model", ["reason", "result"])


def casebases(model, count, **options):
    for seed in seeds(count):
        plain = random_casebase(seed, **options)
        yield plain, cbr.fit(plain.casebase(), model), random.Random(seed)


def test_consistency_by_both_engines(model):
    for plain, reasoner, _ in casebases(model, 250):
        wanted = horty.conflicts(plain, model)
        result = reasoner.check()
        assert result.consistent == reasoner.check("smt").consistent == (not wanted)
        assert sorted(result.pairs()) == sorted(wanted)
        assert result.counts.tolist() == [
            sum(row in p for p in wanted) for row in range(len(plain.cases))
        ]
        worst = [max(result.counts[list(pair)]) for pair in result.pairs()]
        assert worst == sorted(worst, reverse=True)
        if len(plain.sides) == len(plain.factors):
            assert result.consistent == horty.consistent_by_preference(plain, model)


def test_exports_have_the_same_answer_elsewhere(model):
    for plain, reasoner, _ in casebases(model, 80):
        wanted = not horty.conflicts(plain, model)
        assert (
            Cadical195(bootstrap_with=CNF(from_string=cbr.translate(reasoner, "dimacs"))).solve()
            == wanted
        )
        solver = z3.Solver()
        solver.from_string(cbr.translate(reasoner, "smtlib"))
        assert (solver.check() == z3.sat) == wanted
        assert bcl.satisfiable(cbr.translate(reasoner, "bcl"), reasoner.vocabulary).result == wanted


def test_prediction_landmarks_and_counts(model):
    for plain, reasoner, _ in casebases(model, 150):
        situations, tally = plain.situations(), dict.fromkeys(["0", "1", "open", "conflict"], 0)
        for situation, batched in zip(situations, reasoner.predict_all(situations)):
            forcing = {
                str(x): [
                    str(row + 1)
                    for row, c in enumerate(plain.cases)
                    if c[1] == x and horty.forces(plain, c, situation, model)
                ]
                for x in (0, 1)
            }
            status = ["open", "decided", "conflict"][sum(map(bool, forcing.values()))]
            wanted = cbr.Prediction(horty.predict(plain, situation, model), status, None, forcing)
            assert reasoner.predict(situation) == replace(batched, id="new") == wanted
            assert reasoner.classifier.predict(situation) == wanted.outcome
            tally[wanted.outcome or status] += 1
        counts = situation_counts(reasoner)
        assert counts["decided"] | {"open": counts["open"], "conflict": counts["conflict"]} == tally
        every = plain.situations(constrained=False)
        for x in (0, 1):
            cones = {
                frozenset(i for i, s in enumerate(every) if horty.forces(plain, c, s, model))
                for c in plain.cases
                if c[1] == x
            }
            reach = landmark_reach(reasoner, x)
            assert len(reach) == sum(not any(cone < other for other in cones) for cone in cones)
            assert all(
                n == sum(horty.forces(plain, plain.cases[row], c[0], model) for c in plain.cases)
                for row, n in reach
            )


def test_smallest_repairs(model):
    for plain, reasoner, rng in casebases(model, 250, most=8):
        pairs, rows = horty.conflicts(plain, model), range(len(plain.cases))
        weights = (
            {row: rng.choice([1, 1, 2, 0.5]) for row in rows}
            if rng.random() < 0.5
            else dict.fromkeys(rows, 1)
        )
        keep = [row for row in rows if rng.random() < 0.15]
        options = {
            "weights": {str(r + 1): w for r, w in weights.items()},
            "keep": [str(r + 1) for r in keep],
        }
        covers = {
            s: sum(map(weights.get, s))
            for s in subsets(set(rows) - set(keep))
            if all(s & set(p) for p in pairs)
        }
        if not covers:
            with pytest.raises(cbr.InputError, match="both cannot stay"):
                cbr.repair(reasoner, **options)
            continue
        best = [s for s, cost in covers.items() if cost == min(covers.values())]
        fix = cbr.repair(reasoner, **options)
        assert set(fix.rows.tolist()) in best
        assert fix.cost == covers[best[0]]
        assert fix.membership.tolist() == [
            ["no", "some", "every"][any(r in s for s in best) + all(r in s for s in best)]
            for r in rows
        ]
        assert reasoner.on(fix.casebase).check()
        shuffled = reasoner.on(reasoner.casebase.take(rng.sample(rows, len(rows))))
        assert set(cbr.repair(shuffled, **options).removed) == set(fix.removed)
        if model == "result":
            assert reasoner.on(cbr.repair(reasoner, relabel=True, **options).casebase).check()


def test_updates_and_history(model):
    for plain, reasoner, rng in casebases(model, 150):
        pairs, cases = horty.conflicts(plain, model), plain.cases
        if cases:
            last = len(cases) - 1
            update = cbr.permits(
                cbr.fit(plain.with_cases(cases[:-1]).casebase(), model), cases[-1:]
            )
            opponents = [str(r + 1) for r in sorted(sum(p) - last for p in pairs if last in p)]
            anchor = plain_values(reasoner.anchor(last))
            supported = any(
                case[1] == cases[last][1] and horty.forces(plain, case, anchor, model)
                for case in cases[:-1]
            )
            assert update.result == (supported or not opponents)
            forbidding = [name for names in update.forbidden_by.values() for name in names]
            assert forbidding == ([] if supported else opponents)
        years = [rng.randint(1998, 2001) for _ in cases]
        details = {row: {"year": str(year)} for row, year in enumerate(years)}
        dated = reasoner.on(
            replace(reasoner.casebase, origin=replace(reasoner.casebase.origin, details=details))
        )
        findings = cbr.audit(dated, "year")
        for row, (values, x, _) in enumerate(cases):
            earlier = [r for r in range(len(cases)) if years[r] < years[row]]
            forced = any(
                cases[r][1] == x and horty.forces(plain, cases[r], values, model) for r in earlier
            )
            opponents = [sum(p) - row for p in pairs if row in p]
            assert (
                findings["earlier_cases"][row]
                == ["open", "forced", "forbidden", "both"][
                    forced + 2 * any(r in earlier for r in opponents)
                ]
            )
            worst = min(opponents, key=lambda r, n=findings["conflicts"]: (-n[r], r), default=None)
            assert findings["worst_opponent"][row] == ("" if worst is None else str(worst + 1))


def test_preferences_reasons_and_distinctions(model):
    for plain, reasoner, rng in casebases(model, 150, features=5, rich=False):
        case, x = rng.choice(plain.situations()), rng.randint(0, 1)
        own, other = (
            frozenset(f for f in case if case[f] and plain.sides[f] == y) for y in (x, 1 - x)
        )
        if own or other:
            assert bool(cbr.preferring(reasoner, own, other)) == horty.preferred(
                plain, other, own, x, model
            )
        distinctions = {
            frozenset(horty.reason_of(plain, c, model) - own | {f for f in other if not c[0][f]})
            for c in plain.cases
            if c[1] == x
        }
        best = cbr.best_precedents(reasoner, case, x, 99)
        assert {frozenset(plain.factors[i] for i in c.distinctions) for c in best} == minimal(
            distinctions
        )
        if model == "reason":

            def allowed(reason, plain=plain, case=case, x=x):
                extended = plain.with_cases([*plain.cases, (case, x, dict.fromkeys(reason, True))])
                return not any(
                    len(plain.cases) in pair for pair in horty.conflicts(extended, model)
                )

            assert set(map(frozenset, cbr.minimal_reasons(reasoner, case, x))) == minimal(
                set(filter(allowed, subsets(own)))
            )


def test_groups_have_their_own_directions(model):
    for seed in seeds(150):
        plain = random_casebase(seed, categories=True, most=10, reasons=False)
        if not plain.factors:
            continue
        grouped = cbr.fit(plain.casebase(sided=False, within="a"), model)
        pairs = 0
        for value in (False, True):
            rows = [row for row, case in enumerate(plain.cases) if case[0]["a"] == value]
            alone = cbr.fit(replace(grouped.casebase, within=None).take(rows), model)
            pairs += alone.check().conflict_pairs
            situations = [s for s in plain.situations() if s["a"] == value]
            for situation, batched in zip(situations, grouped.predict_all(situations)):
                assert (
                    grouped.predict(situation)
                    == alone.predict(situation)
                    == replace(batched, id="new")
                )
                assert grouped.classifier.predict(situation) == batched.outcome
        assert grouped.check().conflict_pairs == pairs
        assert grouped.check().consistent == (not pairs)
        assert grouped.on(cbr.repair(grouped).casebase).check()


def test_solving_for_sides(model):
    kinds = set()
    for plain, _, _ in casebases(model, 120, most=6):
        free = [name for name in plain.sides if name != "care"]
        fixed = {}
        for values, _, reason in plain.cases if model == "reason" else ():
            fixed |= {
                f: plain.sides[f] for f, v in (reason or {}).items() if f != "n" or v != values["n"]
            }
        options = [
            plain.sides | dict(zip(free, sides)) for sides in product((0, 1), repeat=len(free))
        ]
        options = [sides for sides in options if fixed.items() <= sides.items()]

        def counts(cases, plain=plain, options=options):
            return [
                len(horty.conflicts(replace(plain, sides=s, cases=cases), model)) for s in options
            ]

        conflicts, found = counts(plain.cases), cbr.solve_sides(plain.casebase(sided=False), model)
        kinds.add(found.possible)
        assert found.possible == (0 in conflicts)
        assert cbr.fit(found.casebase, model).check().conflict_pairs == min(conflicts)
        if found.possible:
            solutions = [sides for sides, count in zip(options, conflicts) if not count]
            assert set(found.forced) == {
                name for name in free if len({s[name] for s in solutions}) == 1
            }
        else:
            obstacle = [plain.cases[int(name) - 1] for name in found.obstacle]
            assert 0 not in counts(obstacle)
            assert all(
                0 in counts(obstacle[:at] + obstacle[at + 1 :]) for at in range(len(obstacle))
            )
    assert kinds == {True, False}


def test_solving_for_the_order_of_a_category(model):
    for seed in seeds(60):
        rng = random.Random(seed)
        cases = [
            ({"colour": rng.choice(COLOURS), "n": rng.randint(1, 4)}, rng.randint(0, 1))
            for _ in range(5)
        ]
        declared = (
            cbr.Casebase.from_cases(cases, dimensions={"colour": list(o), "n": d})
            for o in permutations(COLOURS)
            for d in ("ascending", "descending")
        )
        found = cbr.solve_sides(
            cbr.Casebase.from_cases(cases, categories={"colour": COLOURS}, dimensions=["n"]), model
        )
        assert found.possible == any(cbr.fit(casebase, model).check() for casebase in declared)
        assert cbr.fit(found.casebase, model).check().consistent == found.possible


@pytest.mark.parametrize("broken", [np.zeros, np.ones])
def test_smt_decides_without_the_order_index(model, broken, monkeypatch):
    plains = [random_casebase(seed) for seed in seeds(60)]
    wanted = [cbr.fit(plain.casebase(), model).check().conflicts() for plain in plains]
    monkeypatch.setattr("solvers.dominance.order.scan", None)
    monkeypatch.setattr("solvers.dominance.order.count_above", lambda _, q: broken(len(q), int))
    counts = "solvers.dominance.order.count_pairs"
    monkeypatch.setattr(counts, lambda *sides: [broken(len(side), int) for side in sides])
    for plain, conflicts in zip(plains, wanted):
        result = cbr.fit(plain.casebase(), model).check("smt")
        assert (result.consistent, result.conflicts()) == (not conflicts, conflicts)


def test_the_default_engine_is_checked_against_the_count(model, monkeypatch):
    monkeypatch.setattr("bcl.syntax.observations.Observations.clash", lambda _: None)
    with pytest.raises(AssertionError, match="differs from the count"):
        cbr.fit(cbr.Casebase.from_cases([("a", 0), ("a", 1)]), model).check()
