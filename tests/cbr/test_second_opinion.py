"""`--engine smt` gives the right answer when the order index is broken, and the default engine
then fails rather than hang."""

import random

import numpy as np
import pytest

import cbr
from solvers.dominance import order, pairwise
from solvers.dominance.blocks import pack
from tests.reference.casebases import seeds

LOANS = "examples/loans.csv", "--schema", "examples/loans.schema.yaml"


def break_scan(monkeypatch, finds):
    """Make the index say of every pair that it is comparable, or of none."""

    def scan(rows, queries):
        if len(rows) and len(queries):
            flags = np.full((len(queries), len(rows)), finds)
            yield np.arange(len(rows)), np.arange(len(queries)), pack(flags)

    monkeypatch.setattr(order, "scan", scan)


def break_every_question(monkeypatch):
    for name in ("scan", "count_above", "count_pairs", "first_above", "minimal", "rows_above"):
        monkeypatch.setattr(order, name, None)


def random_cases(rng, count, grades, blanks):
    def case():
        unknown = [name for name in "xy" if rng.random() < blanks]
        values = {name: rng.randint(0, 2) for name in "xy" if name not in unknown}
        values["court"] = rng.choice("ns")
        return {"values": values, "unknown": unknown, "outcome": rng.randrange(grades)}

    return [case() for _ in range(count)]


def random_casebase(seed):
    rng = random.Random(seed)
    grades, blanks = rng.choice([2, 3]), rng.choice([0, 0.2])
    scale = {"order": "ascending", "min": 0, "max": 2}
    casebase = cbr.Casebase.from_cases(
        random_cases(rng, rng.randint(1, 5), grades, blanks),
        outcomes=list(range(grades)),
        dimensions={"x": scale, "y": scale},
        categories={"court": ["n", "s"]},
        **rng.choice([{}, {"within": "court"}]),
    )
    return casebase, random_cases(rng, 2, grades, blanks)


def test_checks_and_additions_need_no_index(monkeypatch):
    def answers(engine):
        for casebase, added in map(random_casebase, seeds(60)):
            reasoner = cbr.fit(casebase)
            found, update = reasoner.check(engine), cbr.permits(reasoner, added, engine)
            figures = found.conflicts(), found.possible_pairs
            yield found.result, update.result, figures, update.decisions, update.forbidden_by

    wanted = list(answers("sat"))
    assert {w[0] for w in wanted} == {w[1] for w in wanted} == {True, False, None}
    break_every_question(monkeypatch)
    assert list(answers("smt")) == wanted


def test_nothing_is_kept_from_an_earlier_use_of_the_index(monkeypatch):
    reasoner = cbr.fit(cbr.Casebase.from_cases([("a", 0), ("a", 1)]), "result")
    break_scan(monkeypatch, False)
    assert reasoner.check().result is True
    assert reasoner.check("smt").result is False
    with pytest.raises(cbr.InputError, match="inconsistent"):
        cbr.follows(reasoner, "t(1)", "smt")


def test_questions_over_all_models_need_no_index(monkeypatch):
    cases = [("a", 1), (["a", "b"], 1), ([], 0)]
    reasoner = cbr.fit(cbr.Casebase.from_cases(cases, factors={"a": 1, "b": 1}), "result")
    break_every_question(monkeypatch)
    assert cbr.follows(reasoner, "a -> t(1)", "smt").result is True
    assert cbr.follows(reasoner, "b -> t(1)", "smt").result is False
    assert cbr.possible(reasoner, "a & t(0)", "smt").result is False


@pytest.mark.parametrize("finds", [False, True])
@pytest.mark.parametrize(
    "options", [[], ["--by", "year"], ["--order-by", "year"], ["--model", "aacbr"]]
)
def test_every_figure_of_the_command_needs_no_index(run, monkeypatch, finds, options):
    status = int("aacbr" not in options)
    wanted = run("check", *LOANS, *options, "--json", status=status)
    break_scan(monkeypatch, finds)
    assert run("check", *LOANS, *options, "--json", "--engine", "smt", status=status) == wanted


@pytest.mark.parametrize(
    "ask",
    [
        lambda reasoner: reasoner.check(timeout=20),
        lambda reasoner: cbr.permits(reasoner, [{"facts": ["a"], "outcome": 1}]),
        lambda reasoner: cbr.repair(reasoner),
        lambda reasoner: cbr.solve_sides(reasoner.casebase),
        lambda reasoner: cbr.possible(reasoner, "t(1)", timeout=20),
    ],
)
def test_an_index_that_finds_too_much_is_an_error(monkeypatch, ask):
    casebase = cbr.Casebase.from_cases([("a", 1), ("b", 0)], factors={"a": 1, "b": 1})
    break_scan(monkeypatch, True)
    with pytest.raises(AssertionError, match="the order index"):
        ask(cbr.fit(casebase))


@pytest.mark.parametrize("shape", [(0, 3, 2), (5, 0, 2), (4, 4, 0), (40, 30, 3), (4500, 300, 4)])
def test_comparing_every_pair_agrees_with_the_index(shape):
    rng = np.random.default_rng(0)
    rows, queries = (rng.integers(0, 9, (count, shape[2]), np.int8) for count in shape[:2])
    for name in ("count_above", "first_above"):
        assert np.array_equal(*(getattr(way, name)(rows, queries) for way in (order, pairwise)))
    indexed = order.above(rows, queries), *order.count_pairs(rows, queries), order.minimal(rows)
    with pairwise.instead_of_index():
        plain = (
            order.above(rows, queries),
            *pairwise.count_pairs(rows, queries),
            order.minimal(rows),
        )
    assert all(map(np.array_equal, indexed, plain))
