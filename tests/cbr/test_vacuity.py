"""Nothing holds for no reason: what a search leaves out is named, and what Python would decide is
refused."""

import random
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import pytest
from sklearn.dummy import DummyClassifier

import bcl
import cbr
from tests.cbr.test_verification import as_if_large
from tests.reference import horty
from tests.reference.casebases import Plain, random_casebase, seeds

TWO = cbr.Casebase.from_cases([([], 0), (["a"], 1)], factors={"a": 1, "b": 1})


def has_a(cases, query):
    return int("a" in query)


def each_way(property, monkeypatch):
    """Verify it by SAT, over all casebases, by running, and by the proofs for many cases."""
    yield lambda: cbr.verify(cbr.fit(TWO, "aacbr"), property)
    yield lambda: cbr.verify_all(2, "reason", property)
    yield lambda: cbr.verify(cbr.fit(TWO, has_a), property)
    as_if_large(monkeypatch)
    yield lambda: cbr.verify(cbr.fit(TWO, "reason"), property)


@pytest.mark.parametrize(
    "test",
    [
        lambda r, a, b: a == b,
        lambda r, a, b: a != b,
        lambda r, a, b: a in [b],
        lambda r, a, b: a in {b},
        lambda r, a, b: len({a, b}) == 1,
        lambda r, a, b: not a,
        lambda r, a, b: a == {"a"},
        lambda r, a, b: a <= b,
        lambda r, a, b: "a" in a,
        lambda r, a, b: str(a) == str(b),
        lambda r, a, b: r(a),
        lambda r, a, b: r(a) in ("0", "-"),
        lambda r, a, b: r(a) in {"0"},
        lambda r, a, b: f"{r(a)}" == "0",
        lambda r, a, b: r(a) == b,
        lambda r, a, b: r(a).decided == r(b).decided,
        lambda r, a, b: r(a).decided != 1,
        lambda r, a, b: any([r(a).decided]),
        lambda r, a, b: r.add(a, r(a)) == r,
        lambda r, a, b: r({"a"}).decided,
    ],
)
def test_python_decides_nothing_in_a_property(test, monkeypatch):
    def branching(r, a, b):
        return r(a) != r(b) if test(r, a, b) else r(a) == r(a)

    for verify in each_way(branching, monkeypatch):
        with pytest.raises(TypeError):
            verify()


@pytest.mark.parametrize(
    "property",
    [
        lambda r, a, b: r(a) != r(b) if a is b else r(a) == r(a),
        lambda r, a: r(a) != r(a) if r(a) is None else r(a) == r(a),
        lambda r, a: [r(a) == r(a) for x in [r(a)] if x is not None].pop(),
    ],
)
def test_a_property_cannot_test_identity(property):
    with pytest.raises(cbr.InputError, match="cannot use `is`"):
        cbr.verify(cbr.fit(TWO), property)


def test_identity_is_found_in_helpers_and_in_callable_objects():
    def same(a, b):
        return a is b

    def helped(r, a, b):
        return r(a) != r(b) if same(a, b) else r(a) == r(a)

    class Callable:
        def __call__(self, r, a, b):
            return helped(r, a, b)

    def by_id(r, a, b):
        return r(a) != r(b) if id(a) == id(b) else r(a) == r(a)

    for property in (helped, Callable(), partial(helped), by_id):
        with pytest.raises(bcl.InputError, match="cannot use `is`"):
            cbr.verify_all(1, "aacbr", property)

    def alike(r, a, other=None):
        return r(a) == r(a if other is None else other)

    assert cbr.verify_all(1, "aacbr", lambda r, a: alike(r, a)).holds


def test_a_property_may_test_its_own_options():
    def predicting(wanted):
        return lambda r, a: r(a).decided if wanted is None else r(a) == wanted

    assert [cbr.verify(cbr.fit(TWO, "aacbr"), predicting(x)).holds for x in (None, 1)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("property", "holds"),
    [
        (lambda r, a, b: (a == b).implies(r(a) == r(b)), True),
        (lambda r, a, b: (a == b).implies(r(a) != r(b)), False),
        (lambda r, a, b: (a != b).implies(r(a) == r(b)), False),
        (lambda r, a, b: (a == b) == (r.stronger(a, b) & r.stronger(b, a)), True),
        (lambda r, a, b: (a == b) != r.stronger(a, b), False),
    ],
)
def test_equality_in_a_property_is_the_real_one(property, holds, monkeypatch):
    assert [verify().holds for verify in each_way(property, monkeypatch)] == [holds] * 4


def test_two_numbers_in_one_gap_are_not_equal():
    line = cbr.Casebase.from_cases([({"n": 0}, 0), ({"n": 9}, 1)], dimensions={"n": "ascending"})
    only_one_is_open = lambda r, a, b: r(a).decided | r(b).decided | (a == b)  # noqa: E731
    assert cbr.verify(cbr.fit(line), only_one_is_open).holds is False


def counting(cases, query):
    return cases.algebra.constant(len(cases.ranks) % 2) & query["a"]


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda cs, q: cs.some(lambda c: c.present if c.situation == q else ~c.present), TypeError),
        (lambda cs, q: cs.algebra.constant(q in {c.situation for c in cs}), TypeError),
        (lambda cs, q: cs.algebra.constant(q["a"] == q["b"]), TypeError),
        (lambda cs, q: cs.some(lambda c: cs.algebra.constant(c in list(cs))), TypeError),
        (lambda cs, q: cs.algebra.constant(q.ranks == (1, 0)), cbr.InputError),
        (lambda cs, q: cs.some(lambda c: cs.algebra.constant(c.situation.known)), cbr.InputError),
        (counting, cbr.InputError),
    ],
)
def test_python_decides_nothing_in_a_definition(function, error):
    with pytest.raises(error):
        cbr.verify(cbr.fit(TWO, cbr.definition(function)))
    with pytest.raises(error):
        cbr.verify_all(2, cbr.definition(function))


def test_a_definition_is_compared_only_as_it_predicts():
    peeking = cbr.definition(lambda cases, query: cases.algebra.constant(query.ranks == (1, 0)))
    with pytest.raises(cbr.InputError, match="not yet known"):
        cbr.compare(cbr.fit(TWO, peeking), cbr.fit(TWO, lambda cases, query: 0))


def test_equality_in_a_definition_is_the_real_one():
    @cbr.definition
    def recalling(cases, query):
        one = cases.algebra.constant
        return cases.some(lambda case: (case.situation == query) & one(case.outcome))

    assert cbr.verify_all(2, recalling, "own-cases").holds
    assert cbr.verify(cbr.fit(TWO, recalling), "monotonicity").holds is False


@pytest.mark.parametrize(
    "model",
    [
        lambda cases, query: None,
        lambda cases, query: 1,
        cbr.definition(lambda cases, query: cases.algebra.true),
        cbr.definition(lambda cases, query: [cases.algebra.false] * 2),
    ],
)
def test_a_reasoner_with_one_answer_proves_nothing(model):
    for result in (cbr.verify(cbr.fit(TWO, model)), cbr.verify_all(2, model)):
        assert result.holds is None and ("one answer" in result.stopped or "test" in result.stopped)
    assert cbr.verify(cbr.fit(TWO, model), "own-cases").holds is False


def test_a_classifier_that_gives_one_class_proves_nothing():
    result = cbr.verify(cbr.fit(TWO, DummyClassifier(strategy="constant", constant=0)))
    assert result.holds is None and "predicts “0” everywhere" in result.stopped


def test_a_built_in_reasoner_with_one_answer_says_so():
    twins = cbr.Casebase.from_cases([([], 0), ([], 1)], factors={"a": 1})
    assert cbr.verify(cbr.fit(twins.take([0]), "aacbr")).scope.endswith("predicts “0” everywhere)")
    assert cbr.verify(cbr.fit(twins.take([]), "reason")).scope.endswith("(it decides nothing)")
    assert cbr.verify(cbr.fit(TWO, "aacbr")).scope == "all 4 situations"


# Claims that an exception, a reason, a blank or another cut makes false.


@pytest.mark.parametrize("seed", seeds(4))
def test_an_exception_is_never_passed_over(seed):
    rng = random.Random(seed)
    size, fatal = rng.randint(1, 2), frozenset(rng.sample("ab", rng.randint(0, 2)))

    def fragile(cases, query):
        if len(cases) >= size and query == fatal:
            raise KeyError("oops")
        return has_a(cases, query)

    assert cbr.verify_all(2, has_a).holds
    result = cbr.verify_all(2, fragile)
    assert result.holds is None and "fragile raised KeyError('oops')" in result.stopped
    with pytest.raises(cbr.InputError, match="oops"):
        cbr.verify(cbr.fit(TWO, fragile))
    with pytest.raises(cbr.InputError, match="oops"):
        cbr.compare(cbr.fit(TWO, fragile), cbr.fit(TWO, has_a))


def test_a_counterexample_is_not_called_smallest_past_an_exception():
    def fragile(cases, query):
        return 1 // (len(cases) > 1)

    result = cbr.verify_all(2, fragile, "own-cases")
    assert result.holds is False and "ZeroDivisionError" in result.stopped
    assert len(cbr.verify_all(3, fragile, "own-cases").counterexample.reasoner.vocabulary) == 2


def forces_only_stronger(r, case, query):
    return (r.contains(case, "+") & r.forced(query, "+")).implies(r.stronger(query, case))


def test_reasons_are_searched():
    result = cbr.verify_all(2, "reason", forces_only_stronger, max_cases=1)
    (case,) = result.counterexample.reasoner.casebase
    assert case.outcome == "+" and set(case.reason) < set(case.situation.facts)
    assert "any reasons" in result.scope
    result = cbr.verify_all(2, "result", forces_only_stronger, max_cases=1)
    assert result.holds and "no reasons" in result.scope
    # AA-CBR reads no reason, but what its cases force as precedents does.
    assert cbr.verify_all(2, "aacbr", forces_only_stronger, max_cases=1).holds is False


def test_the_search_for_reasons_agrees_with_brute_force():
    plain = Plain({"a": 1, "b": 1}, ["a", "b"], [])
    every = plain.situations()
    cases = [(s, 0, None) for s in every if any(s.values())]
    for s, part in product(every, every):
        if any(s.values()) and all(s[f] for f in part if part[f]):
            cases.append((s, 1, {f: True for f in part if part[f]}))
    pairs = (plain.with_cases(pair) for pair in product(cases, cases))
    reasoners = [cbr.fit(p.casebase(), "reason") for p in pairs if not horty.conflicts(p, "reason")]
    for property in (
        lambda r, a, b: (r.contains(a, 1) & r.contains(b, 0)).implies(~r.stronger(b, a)),
        lambda r, a, b: (r.contains(b, 1) & r.stronger(a, b)).implies(r(a) == 1),
        lambda r, a, b: (r(a) == 1).implies(r.stronger(a, b).implies(a == b) != r.contains(a, 0)),
    ):
        wanted = all(cbr.verify(reasoner, property) for reasoner in reasoners)
        assert cbr.verify_all(2, "reason", property, max_cases=2).holds is wanted


def test_a_scope_says_that_an_added_case_gives_no_reason():
    broken = 0
    for seed in seeds(25):
        plain = random_casebase(seed, features=3, rich=False)
        result = cbr.verify(cbr.fit(plain.casebase(), "reason"))
        assert result.holds and "an added case gives no reason" in result.scope
        known = [(s, horty.predict(plain, s, "reason")) for s in plain.situations()]
        for added, x in (pair for pair in known if pair[1]):
            after = plain.with_cases([*plain.cases, (added, int(x), {})])
            broken += any(y and horty.predict(after, s, "reason") != y for s, y in known)
    assert broken


def test_a_scope_says_that_no_situation_has_a_blank():
    for seed in seeds(10):
        rng = random.Random(seed)
        blank = {"facts": [], "unknown": [rng.choice("ab")], "outcome": rng.randint(0, 1)}
        casebase = cbr.Casebase.from_cases([blank], outcomes=[0, 1], factors={"a": 1, "b": 1})
        assert "with no value missing" in cbr.verify(cbr.fit(casebase), "a-fortiori").scope
        assert cbr.verify(cbr.fit(casebase), "own-cases").holds is None
        assert "with no value missing" in cbr.compare(cbr.fit(casebase), cbr.fit(casebase)).scope
    assert "no blanks" in cbr.verify_all(2, "result", "own-cases").scope


def test_a_verdict_names_its_cut(run):
    cases = "[{facts: [], outcome: mid}, {facts: [a], outcome: low}, {facts: [a, b], outcome: top}]"
    Path("g.yaml").write_text(
        f"outcomes: [low, mid, top]\nfactors: {{a: top, b: top}}\ncases: {cases}"
    )
    for command in (
        ["verify", "g.yaml", "--model", "result", "--property", "own-cases"],
        ["logic", "holds", "~t(?)", "--casebase", "g.yaml", "--case", "a"],
    ):
        assert "with the grades cut at top" in run(*command, "--at-least", "top")
        run(*command, "--at-least", "mid", status=1)
    assert "cut at top" in run("compare", "g.yaml", "--against", "result", "--at-least", "top")
    merged = cbr.fit(cbr.load("g.yaml", positive=["top"]), "result")
    assert "merged into “top” and the rest" in cbr.verify(merged, "own-cases").scope


def test_a_scope_names_the_twins_that_were_left_out_and_what_stays_fixed():
    cases = [({"n": 1}, 0), ({"n": 1}, 1), ({"n": 2}, 1), ({"n": 0}, 0)]
    casebase = cbr.Casebase.from_cases(cases)
    assert cbr.verify(cbr.fit(casebase, "aacbr"), "own-cases").holds is False
    dropping = cbr.fit(casebase, "aacbr", incoherent="drop")
    assert "with 2 twins left out" in cbr.verify(dropping, "own-cases").scope
    assert "changes no direction" in cbr.verify(dropping).scope


def test_a_comparison_says_that_it_does_not_tell_open_from_conflict():
    clashing = cbr.Casebase.from_cases([([], 1), (["a"], 0)], factors={"a": 1})
    found = cbr.compare(cbr.fit(clashing), cbr.fit(clashing.take([])))
    assert found.equivalent and "open and in conflict" in found.scope
    assert cbr.compare(cbr.fit(TWO), cbr.fit(TWO)).scope == "all situations"


# Claims about no situation at all.


def test_constraints_that_nothing_meets_are_refused():
    one, other = (
        cbr.Casebase.from_cases([(facts, x)], outcomes=[0, 1], factors=["a"], constraints=[c])
        for facts, x, c in ((["a"], 1, "a"), ([], 0, "~a"))
    )
    with pytest.raises(cbr.InputError, match="constraints of both"):
        cbr.compare(cbr.fit(one), cbr.fit(other))
    impossible = replace(one, constraints=(*one.constraints, *other.constraints))
    with pytest.raises(cbr.InputError, match="no situation meets"):
        cbr.verify(cbr.fit(impossible))


@pytest.mark.parametrize("engine", ["sat", "smt"])
def test_contradictory_premises_are_refused(run, engine):
    secrets = ["--casebase", "examples/trade-secrets.yaml"]
    for question in (
        ["p", "--given", "q", "--given", "[]~q"],
        ["p", "--given", "[]p", "--pro", "p", "--models", "CMprec"],
        ["bribed", "--given", "[]t(defendant)", *secrets],
    ):
        said = run("logic", "valid", *question, "--engine", engine, status=2)
        assert "everything would follow" in said
    run("logic", "valid", "bribed", "--given", "bribed & security", *secrets, "--engine", engine)
    assert bcl.entails(["q", "~q"], "false", engine=engine)
    assert bcl.entails(["<>p", "<>~p", "t(1)", "<q>~t(1)"], "q | ~q", engine=engine)


def test_a_formula_holds_only_where_the_constraints_are_met(run):
    Path("c.yaml").write_text("constraints: [a]\ncases: [{facts: [a], outcome: 1}]")
    assert "that meets the constraints" in run("logic", "holds", "a", "--casebase", "c.yaml")


def test_nothing_holds_in_a_model_without_states():
    def model(domain):
        return bcl.Classifier(bcl.Vocabulary(["a"]), lambda state: (), bcl.parse(domain))

    assert model("a").holds("a")
    with pytest.raises(cbr.InputError, match="anything would hold"):
        model("a & ~a").holds("a")
