"""Every audit of conflicts, for every kind of reasoner, against a literal reading of the tables
that its definition gives."""

import pickle
import random
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import cbr
from cbr.audits.findings import worst_opponents
from cbr.audits.history import statuses_at
from cbr.definitions.algebra import Algebra
from cbr.definitions.properties import PROPERTIES
from cbr.reasoners.conflicts.base import members
from cbr.reasoners.encoding import as_cases
from cbr.verification.running import by_running
from solvers.boolean.circuit import Circuit
from tests.reference.casebases import seeds
from tests.reference.hierarchy import random_hierarchy
from tests.reference.reasoners import KINDS

AUDITED = [kind for kind in KINDS if not kind.startswith(("cautious", "pref", "supported"))]
every_kind = pytest.mark.parametrize("kind", AUDITED)


def literal_pairs(reasoner):
    """Return each pair of rows in conflict, as a set, by comparing all the levels in each table."""
    casebase = reasoner.casebase
    # Each pair is asked about by itself, since a hierarchy's definition merges duplicates.
    return {frozenset(p) for p in combinations(range(len(casebase)), 2) if clash(reasoner, p)}


def clash(reasoner, pair, outcomes=None, plain=()):
    """Return whether a `pair` of rows conflicts if given these `outcomes`. The rows in `plain` lose
    their reasons."""
    two = reasoner.casebase.take(pair)
    gone = {int(reasoner.casebase.positions[row]) for row in plain}
    reasons = {at: reason for at, reason in two.origin.reasons.items() if at not in gone}
    two = replace(two, origin=replace(two.origin, reasons=reasons))
    if outcomes is not None:
        two = replace(two, outcomes=np.array(outcomes, two.outcomes.dtype))
    own = reasoner.on(two) if reasoner.model == "hierarchy" else reasoner
    tables = own.definition.opposed(as_cases(two, Algebra(Circuit(), two.vocabulary)))
    return any(
        rows[a] != others[b] or reasoner.model == "hierarchy"
        for rows, lower, others, upper in tables
        for a, b in np.argwhere((lower[:, None] <= upper).all(axis=2))
    )


@every_kind
def test_counts_opponents_and_groups(kind):
    found = 0
    for seed in seeds(25):
        reasoner = KINDS[kind](seed)
        pairs, outcomes = literal_pairs(reasoner), reasoner.casebase.outcomes.tolist()
        conflicts, rows = pickle.loads(pickle.dumps(reasoner.conflicts)), range(len(outcomes))
        opponents = [[other for other in rows if {row, other} in pairs] for row in rows]
        assert [conflicts.opponents(row).tolist() for row in rows] == opponents, seed
        assert conflicts.counts.tolist() == list(map(len, opponents)), seed
        assert conflicts.size == len(pairs) == reasoner.check().conflict_pairs
        codes = np.array(random.Random(seed).choices(range(3), k=len(rows)), int)
        for row, worst in zip(rows, worst_opponents(conflicts)):
            ways = [np.sign(outcomes[o] - outcomes[row]) for o in opponents[row]]
            inside = [way for way, o in zip(ways, opponents[row]) if codes[o] == codes[row]]
            assert conflicts.tally(codes)[:, row].tolist() == [*map(inside.count, (1, -1, 0))]
            assert conflicts.overall[:, row].tolist() == [*map(ways.count, (1, -1, 0))]
            most = max((len(opponents[o]) for o in opponents[row]), default=None)
            assert worst == -1 if most is None else len(opponents[worst]) == most, seed
            assert worst == -1 or worst in opponents[row]
        found += len(pairs)
    assert found


@every_kind
def test_history(kind):
    seen = set()
    for seed in seeds(14):
        reasoner = KINDS[kind](seed)
        outcomes, scale = reasoner.casebase.outcomes.tolist(), len(reasoner.vocabulary.outcomes)
        times = np.array(random.Random(seed).choices(range(4), k=len(outcomes)), np.int32)
        for row, status in enumerate(statuses_at(reasoner, times).tolist()):
            own, earlier = outcomes[row], np.flatnonzero(times < times[row]).tolist()
            forbidden = any(clash(reasoner, [other, row]) for other in earlier)
            if kind.startswith("twin"):  # two twins with other grades rule out all, and force none
                earlier = [other for other in earlier if outcomes[other] == outcomes[row]]
            # What would conflict whatever the outcome, as at a finding, does not force one.
            forced = all(
                any(
                    clash(reasoner, [other, row], [outcomes[other], x], [row])
                    and (reasoner.model != "hierarchy" or at_top(reasoner, other, row, x))
                    # Precedents that set a floor above a ceiling rule out all, and force no third.
                    and (kind != "grades" or (outcomes[other] - own) * (x - own) <= 0)
                    for other in earlier
                )
                for x in set(range(scale)) - {outcomes[row]}
            )
            assert status == ["open", "forced", "forbidden", "both"][forced + 2 * forbidden], seed
            seen.add(status)
    assert {"open", "forced", "forbidden"} <= seen or "within" in kind


def at_top(reasoner, other, row, x):
    casebase = reasoner.casebase.take([other, row])
    values = np.c_[casebase.findings, [casebase.outcomes[0], x]]
    lower, upper = getattr(reasoner, "whole", reasoner).nodes[-1].opposed(casebase.ranks, values)
    return (lower[:, None] <= upper).all(axis=2).any()


@every_kind
def test_what_shuffles_give_on_average(kind):
    for seed in seeds(10):
        reasoner = KINDS[kind](seed)
        casebase, scale = reasoner.casebase, range(len(reasoner.vocabulary.outcomes))
        comparable, expected = 0, 0.0
        for pair in combinations(range(len(casebase)), 2):
            group = casebase.outcomes.tolist()
            if casebase.within:
                column = casebase.ranks[:, casebase.vocabulary.index(casebase.within)]
                group = casebase.outcomes[column == column[pair[0]]].tolist()
            bad = [xy for xy in product(scale, scale) if clash(reasoner, pair, xy, pair)]
            comparable += bool(bad)
            for x, y in bad:
                ways = group.count(x) * (group.count(y) - (x == y))
                expected += ways / (len(group) * (len(group) - 1))
        assert reasoner.conflicts.comparable() == (comparable, pytest.approx(expected)), seed


@every_kind
def test_the_cheapest_removal(kind):
    for seed in seeds(25):
        reasoner = KINDS[kind](seed)
        pairs, ids = literal_pairs(reasoner), reasoner.casebase.ids()
        weights = random.Random(seed).choices([1, 1, 2, 5], k=len(ids))
        sets = (set(np.flatnonzero(flags)) for flags in product((0, 1), repeat=len(ids)))
        covers = [gone for gone in sets if all(gone & pair for pair in pairs)]
        least = min(sum(weights[row] for row in gone) for gone in covers)
        best = [gone for gone in covers if sum(weights[row] for row in gone) == least]
        found = cbr.repair(reasoner, weights=dict(zip(ids, weights)))
        assert found.cost == least and set(found.rows) in best, seed
        for row, said in enumerate(found.membership.tolist()):
            often = sum(row in gone for gone in best)
            assert ("every" if often == len(best) else "some" if often else "no") in said, seed
        assert reasoner.on(found.casebase).conflicts.size == 0


@pytest.mark.parametrize("kind", ["aacbr", "aacbr within", "twin grades", "twin grades within"])
def test_relabelling_twins(kind):
    for seed in seeds(25):
        reasoner = KINDS[kind](seed)
        found, steps = (cbr.repair(reasoner, relabel=True, steps=s) for s in (False, True))
        assert found.cost == cbr.repair(reasoner).cost
        outcomes, fewest = reasoner.casebase.outcomes.astype(int), 0
        for twins in {(row, *reasoner.opponents(row)) for row in range(len(outcomes))}:
            assert len(set(found.casebase.outcomes[list(twins)])) == 1
        assert reasoner.on(steps.casebase).conflicts.size == 0
        for rows in components(literal_pairs(reasoner)):
            fewest += min(abs(outcomes[rows] - x).sum() for x in range(4))
        assert steps.cost == fewest, seed


def components(pairs):
    found = []
    for pair in pairs:
        touching = [rows for rows in found if rows & pair]
        found = [rows for rows in found if not rows & pair] + [pair.union(*touching)]
    return [sorted(rows) for rows in found]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "within" in kind][1:])
def test_within_is_each_group_by_itself(kind):
    for seed in seeds(12):
        reasoner = KINDS[kind](seed)
        if reasoner.casebase.within is None:
            continue
        whole, index = reasoner.whole, reasoner.index
        reasoner = pickle.loads(pickle.dumps(reasoner))
        every = map(reasoner.vocabulary.at, np.ndindex(*reasoner.vocabulary.sizes))
        for situation in filter(reasoner.admits, every):
            rows = np.flatnonzero(whole.casebase.ranks[:, index] == situation.ranks[index])
            alone = whole.on(whole.casebase.take(rows))
            assert reasoner.predict(situation) == alone.predict(situation), seed


@pytest.mark.parametrize("kind", ["aacbr within", "cautious-supported within", "own within"])
def test_verification_within_groups_agrees_with_running_it(kind, monkeypatch):
    answers = set()
    for seed in seeds(7):
        reasoner = KINDS[kind](seed).speedups.examined()
        monkeypatch.setattr("cbr.verification.search.SMALL", 100 * (seed % 2))
        if reasoner.vocabulary.count() <= 16 and not reasoner.vocabulary.valued:
            for name in (
                "monotonicity",
                "cautious-monotonicity",
                "rational-monotonicity",
                "own-cases",
            ):
                found = cbr.verify(reasoner, name).holds
                failing = next(by_running(PROPERTIES[name], reasoner), None)
                assert found is None or found == (failing is None), (seed, name)
                answers.add(found)
    assert {True, False} <= answers


def test_pairs_do_not_stand_for_missing_findings():
    reasoner = cbr.fit(random_hierarchy(7).casebase(), "hierarchy")
    assert not reasoner.conflicts.complete
    for audit in (cbr.chance, lambda r: statuses_at(r, np.arange(len(r.casebase)))):
        with pytest.raises(cbr.InputError, match="do not record every finding"):
            audit(reasoner)


@pytest.mark.parametrize("model", ["hierarchy", "aacbr"])
def test_chance_tells_a_rule_from_coins(model):
    def better(seed, noise):
        rng = np.random.default_rng(seed)
        facts = rng.random((120, 4)) < 0.5
        merit = facts[:, 0] | facts[:, 1]
        y = np.where(rng.random(120) < noise, rng.random(120) < 0.5, merit & facts[:, 2])
        links = {"outcome": {"for": ["merit", "c"]}, "merit": {"for": ["a", "b"]}}
        table = np.c_[facts, merit].astype(int)
        casebase = cbr.Casebase.from_table(
            table, y.astype(int), [*"abcd", "merit"], hierarchy=links, within="d"
        )
        return cbr.chance(cbr.fit(casebase, model)).better_than_chance

    assert all(better(seed, 0.2) for seed in range(3))
    assert sum(better(seed, 1) for seed in range(20)) <= 3


def test_a_certificate_is_refused_within_groups_except_for_precedent():
    casebase = cbr.Casebase.from_cases([({"a"}, 1), ({"b"}, 0)], within="a")
    assert cbr.certify(cbr.Question("check", model="result"), casebase)["answer"] is True
    with pytest.raises(cbr.InputError, match="keeps groups apart only for precedent"):
        cbr.certify(cbr.Question("check", model="aacbr"), casebase)


def amounts(seed, model, **keys):
    """Return a `model` on amounts that are a few apart, with a tolerance of 2, and its table."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.integers(0, 2, 9), "court": rng.choice(["p", "q"], 9)})
    frame["y"] = rng.permutation([100, 101, 105, *rng.integers(100, 108, 6)])
    casebase = cbr.Casebase.from_table(
        frame, outcome_column="y", factors=["a"], categories=["court"], tolerance=2, **keys
    )
    return cbr.fit(casebase, model), frame


@pytest.mark.parametrize("keys", [{}, {"within": "court"}])
def test_twins_within_the_tolerance_do_not_conflict(keys):
    for seed in seeds(8):
        reasoner, frame = amounts(seed, lambda cases, query: cases[0][1], **keys)
        facts, y = frame[["a", "court"]].to_numpy(), frame.y.to_numpy()
        twins, rows = (facts[:, None] == facts).all(axis=2), np.arange(len(frame))
        pairs = twins & (abs(y[:, None] - y) > 2)
        conflicts = reasoner.conflicts
        assert conflicts.counts.tolist() == pairs.sum(axis=1).tolist()
        assert conflicts.overall[0].tolist() == (pairs & (y > y[:, None])).sum(axis=1).tolist()
        for row in rows:
            assert conflicts.opponents(row).tolist() == rows[pairs[row]].tolist()
        assert conflicts.against_earlier(rows).tolist() == np.tril(pairs).any(axis=1).tolist()
        recounted = conflicts.recount()(reasoner.casebase.outcomes[::-1])[0]
        assert recounted == (twins & (abs(y[::-1, None] - y[::-1]) > 2)).sum() // 2
        kept = (list(own) for size in range(10) for own in combinations(rows, size))
        most = max(len(own) for own in kept if not pairs[np.ix_(own, own)].any())
        assert len(cbr.repair(reasoner).rows) == len(frame) - most
    with pytest.raises(cbr.InputError, match="relabelled under a tolerance"):
        cbr.repair(reasoner, relabel=True)


def test_a_tolerance_is_not_ignored_by_conflicts_of_ones_own():
    class Unopposed(cbr.Definition):
        def opposed(self, cases):
            return iter(())

    with pytest.raises(cbr.InputError, match="is given no tolerance"):
        amounts(0, Unopposed())[0].check()


def test_members_of_very_many_codes():
    codes = np.array([70_000, 3, 40_000, 3])
    found = members(codes)
    assert [found[code].tolist() for code in (3, 40_000, 70_000)] == [[1, 3], [2], [0]]
