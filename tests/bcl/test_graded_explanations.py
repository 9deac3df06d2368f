"""Explanations of graded precedents, against a literal reading of floors and ceilings."""

import pickle
import random
from itertools import product

import numpy as np
import pytest

import cbr
from bcl.classifiers.classifier import Classifier
from bcl.space.vocabulary import OPEN
from cbr.reasoners.precedent.goals import MET, goal
from solvers.dominance.cone_search import Bracket, find_point
from solvers.minimal.tableau import Effort
from solvers.runtime.limits import OutOfEffort
from tests.reference import explanations as literal
from tests.reference import grades as reference
from tests.reference.casebases import seeds

SCALE, KINDS = ["low", "mid", "high"], ["p", "q", "r"]
DOMAINS = {"a": [False, True], "b": [False, True], "m": SCALE, "n": [0, 1, 2, 3], "k": KINDS}
CONSTRAINTS = {
    "a -> m >= mid": lambda s: not s["a"] or s["m"] != "low",
    "~(k = q & n <= 1) & (b | n != 2)": lambda s: (
        not (s["k"] == "q" and s["n"] <= 1) and (s["b"] or s["n"] != 2)
    ),
}


@pytest.fixture(params=["arrays", "rules", "rules, then solver"])
def route(request, monkeypatch):
    def give_up(_):
        raise OutOfEffort

    monkeypatch.setattr("bcl.explaining.grades._SHORT", 0 if request.param == "arrays" else 99)
    monkeypatch.setattr("bcl.explaining.grades._FEW_GRADES", 1)
    if request.param == "rules, then solver":
        monkeypatch.setattr(Effort, "step", give_up)
    return request.param


def drawn(seed):
    """Return a reasoner, and each situation that exists with its floor and its ceiling."""
    rng = random.Random(seed)
    count, within = rng.choice([2, 3, 3, 4, 10, 200]), rng.choice([None, None, "a", "k"])
    constraint = rng.choice([None, None, *CONSTRAINTS])
    every = [dict(zip(DOMAINS, values)) for values in product(*DOMAINS.values())]
    every = list(filter(CONSTRAINTS.get(constraint), every))
    cases = rng.choices(every, k=rng.randint(2, 25))
    noise, used = rng.choice([0, 0, 1, 9]), sorted(rng.sample(range(count), min(count, 6)))

    def grade(s):
        merit = s["a"] + (not s["b"]) + SCALE.index(s["m"]) + 3 - s["n"] + rng.gauss(0, noise)
        return used[min(max(int(merit * len(used) / 8), 0), len(used) - 1)]

    graded = [(case, grade(case)) for case in cases]
    casebase = cbr.Casebase.from_cases(
        [(case, f"g{y}") for case, y in graded],
        outcomes=[f"g{y}" for y in range(count)],
        factors={"a": f"g{count - 1}", "b": "g0"},
        dimensions={"m": SCALE, "n": {"order": "descending", "min": 0, "max": 3, "integer": True}},
        categories={"k": KINDS},
        constraints=[constraint] if constraint else [],
        within=within,
    )
    reasoner = cbr.fit(casebase, "result")

    def ends(s):
        group = reasoner.group_of(reasoner.vocabulary.situation(s))
        if group is None:
            return 0, count - 1
        kind = group.casebase.vocabulary[group.casebase.vocabulary.index("k")]  # a learned order

        def levels(t):
            place = kind.values.index(t["k"]) * (1 if kind.side else -1)
            return t["a"], -t["b"], SCALE.index(t["m"]), -t["n"], place

        rows = [(levels(t), y) for t, y in graded if not within or t[within] == s[within]]
        return reference.bounds(rows, count, levels(s))

    return rng, reasoner, [(s, ends(s)) for s in every]


def by_solver(classifier):
    return Classifier(classifier.vocabulary, classifier.outcomes_at, classifier.exists_at)


def changed(vocabulary, case, other):
    pairs = zip(vocabulary.names, vocabulary.situation(case).ranks, other.ranks)
    return frozenset(name for name, old, new in pairs if old != new)


def check_advice(rng, decision, wanted, case, reaching):
    """The alternatives must be all the minimal changes to the situations that are `reaching`."""
    rising = rng.choice([[], ["n"]])
    fixed = rng.choice([[], [], ["m"]])
    reaching = [
        s
        for s in reaching
        if all(s[f] >= case[f] for f in rising) and all(s[f] == case[f] for f in fixed)
    ]
    sets = literal.minimal({frozenset(f for f in case if s[f] != case[f]) for s in reaching})
    found = list(decision.alternatives(wanted, fixed, increase_only=rising))
    vocabulary = decision.vocabulary
    changes = [changed(vocabulary, case, other) for other in found]
    assert set(changes) == sets and list(map(len, changes)) == sorted(map(len, sets))
    assert {s.ranks for s in found} <= {vocabulary.situation(s).ranks for s in reaching}


def test_explanations_of_grades(route):
    seen = set()
    for seed in seeds(20):
        rng, reasoner, ranges = drawn(seed)
        classifier, vocabulary = reasoner.classifier, reasoner.vocabulary
        rows = [(s, f"g{low}" if low == high else None) for s, (low, high) in ranges]
        ranks = vocabulary.matrix([vocabulary.situation(s).ranks for s, _ in rows])
        assert list(map(vocabulary.label, classifier.outcomes(ranks))) == [x for _, x in rows]
        kinds = {}
        for at in rng.sample(range(len(rows)), len(rows)):
            kinds[np.sign(ranges[at][1][0] - ranges[at][1][1])] = rows[at]
        seen |= kinds.keys()
        for case, outcome in kinds.values():
            decision = reasoner.explain(case)
            assert decision.outcome == outcome
            for found, wanted in ((decision.axps(), literal.axps), (decision.cxps(), literal.cxps)):
                sets = [frozenset(term.features) for term in found]
                assert set(sets) == wanted(rows, case, outcome) and len(set(sets)) == len(sets)
            wide = decision.axp()
            assert {x for s, x in rows if wide.true_of(vocabulary.situation(s))} == {outcome}
            wanted = rng.choice([x for _, x in rows if x] or ["g1"])
            check_advice(rng, decision, wanted, case, [s for s, x in rows if x == wanted])
        if route == "arrays":
            assert "t" not in vars(classifier) or len(vocabulary.outcomes) == 2
        assert by_solver(classifier).is_prime_implicant(wide, outcome)
    assert seen == {-1, 0, 1}


def test_advice_towards_a_range_of_grades(route):
    for seed in seeds(40):
        rng, reasoner, ranges = drawn(seed)
        if (count := len(reasoner.vocabulary.outcomes)) > 10:
            continue
        every, cut = range(count), rng.randrange(1, count)
        lowest, highest = (rng.choice([every, every[cut:], every[:cut]]) for _ in "lh")
        aim = goal(reasoner, lowest, highest)
        met = [low in lowest and high in highest and low <= high for _, (low, high) in ranges]
        ranks = aim.vocabulary.matrix([aim.situation(s).ranks for s, _ in ranges])
        assert aim.outcomes(ranks).tolist() == met == aim.evaluate([aim.t[1]], ranks)[0].tolist()
        assert [aim.predict(s) == MET for s, _ in ranges] == met
        case, _ = rng.choice(ranges)
        reaching = [s for (s, _), flag in zip(ranges, met) if flag]
        check_advice(rng, pickle.loads(pickle.dumps(aim)).explain(case), MET, case, reaching)


def test_prime_implicants_of_grades():
    for seed in seeds(20):
        rng = random.Random(seed)
        casebase = reference.casebase(reference.random_rows(rng, 3), 3)
        classifier = cbr.fit(casebase).classifier
        plain = by_solver(classifier)
        assert classifier.structure
        for outcome in map(classifier.vocabulary.label, (0, 1, 2, OPEN)):
            ours, theirs = (sorted(map(str, c.implicants(outcome))) for c in (classifier, plain))
            assert ours == theirs


@pytest.mark.parametrize("direct", [0, 10**6])
def test_a_point_in_a_bracket(direct, monkeypatch):
    monkeypatch.setattr("solvers.dominance.cone_search._DIRECT", direct)
    points, answers = np.array(list(product(range(5), repeat=3))), set()
    for seed in seeds(150):
        rng = np.random.default_rng(seed)
        spans = (0, 4), (1, 5), (1, 5), (0, 4)
        bracket = Bracket(*(rng.integers(*span, (3, rng.integers(0, 7))) for span in spans))
        low, high, near = rng.integers(0, 2, 3), rng.integers(2, 5, 3), rng.integers(0, 5, 3)
        above, below, too_high, too_low = (
            (sign * points[:, :, None] >= sign * lines).all(axis=1).any(axis=1)
            for sign, lines in zip((1, -1, 1, -1), bracket)
        )
        inside = ((low <= points) & (points <= high)).all(axis=1) & (points.sum(axis=1) % 3 > 0)
        good = points[above & below & ~too_high & ~too_low & inside].tolist()
        found = find_point(bracket, (low, high), near, lambda p: None if p.sum() % 3 else (p, p))
        assert found.tolist() in good if found is not None else not good
        answers.add(found is None)
    assert answers == {False, True}
