"""The search of all casebases, held to a literal enumeration of them."""

import runpy
from collections import Counter
from itertools import combinations, permutations, product
from random import Random

import pytest
from click.testing import CliRunner

import cbr
from cbr.cli import cli
from cbr.definitions import properties as built_in
from cbr.definitions.algebra import TRUE, Algebra
from cbr.definitions.language import Property
from cbr.definitions.properties import as_property
from cbr.definitions.spaces import Space
from cbr.verification import running, search
from cbr.verification.selection import Claim, Selection
from cbr.verification.violation import Violation
from solvers.boolean.circuit import Circuit
from solvers.runtime.limits import Stopped, work_limit
from tests.conftest import ROOT
from tests.reference import courts, hierarchy
from tests.reference import theorems as literal
from tests.reference.casebases import random_casebase, seeds

GALLERY = {
    name: value
    for file in ("nearest_neighbours", "most_on_point", "cited_dimensions")
    for name, value in runpy.run_path(str(ROOT / "examples" / f"{file}.py")).items()
}
MODELS = {
    "reason": ("reason", literal.reason),
    "result": ("result", literal.result),
    "aacbr": ("aacbr", literal.arguing),
    "cautious": ("cautious", literal.cautious(literal.arguing)),
    "nearest": (GALLERY["nearest"], literal.neighbours(1)),
    "three": (GALLERY["three_nearest"], literal.neighbours(3)),
    "three run": (GALLERY["three_nearest_by_running"], literal.neighbours(3)),
    "cautious nearest": (cbr.cautious(GALLERY["nearest"]), literal.cautious(literal.neighbours(1))),
    "cautious three run": (
        cbr.cautious(GALLERY["three_nearest_by_running"]),
        literal.cautious(literal.neighbours(3)),
    ),
    "hypo": (GALLERY["hypo"], literal.hypo),
    "cited": (GALLERY["cited_only"], literal.cited_only),
}


def forces_only_stronger(r, case, query, x: cbr.Outcome):
    alone = (r(query) == x) & ~r.without(case)(query).decided
    return (alone & (x == "+")).implies(r.stronger(query, case))


def removal_never_flips(r, case, query):
    return (r(query).decided & r.without(case)(query).decided).implies(
        r.without(case)(query) == r(query)
    )


def needs_no_single_case(r, case, query, x: cbr.Outcome):
    return (r.contains(query, x) & (case != query)).implies(r.without(case, x.opposite)(query) == x)


def any_reason_will_do(r, case, why, query):
    return r(query).decided.implies(r.add(case, r(case), reason=why)(query) == r(query))


def its_reason_binds(r, case, why, x: cbr.Outcome):
    return r.add(case, x, reason=why)(case) != x.opposite


def adding_then_removing(r, case, query, x: cbr.Outcome):
    return (~r.contains(case, x)).implies(r.add(case, x).without(case, x)(query) == r(query))


def b_never_helps_minus(r, small, large):
    return ((small <= large) & large["b"] & ~small["b"] & (r(small) == "+")).implies(
        r(large) != "-"
    )


PROPERTIES = [
    built_in.cautious_monotonicity,
    built_in.own_cases,
    forces_only_stronger,
    removal_never_flips,
    needs_no_single_case,
    any_reason_will_do,
    its_reason_binds,
    adding_then_removing,
]


def agree(names, property, features, most, **options):
    """Require the search to find as few cases as the enumeration of its own space does."""
    models, references = zip(*map(MODELS.get, names))
    against = models[1] if models[1:] else None
    found = cbr.verify_all(
        features, models[0], property, most, against=against, shrink=False, **options
    )
    space = found.space

    def conflict(frame, a, b):
        plain = a._replace(reason=None), b._replace(reason=None)
        return not space.incoherent and (
            literal.twins(frame, a, b)
            or ("reason" in names and frame.conflict(a, b))
            or ("result" in names and frame.conflict(*plain))
        )

    listed = literal.casebases(
        features, most, conflict, space.dimensions, space.sides, space.reasons
    )
    wanted = literal.fewest_cases(property, references, listed)
    assert found.holds is (wanted is None)
    assert found.holds or len(found.counterexample.reasoner.casebase) == wanted
    return found


@pytest.mark.parametrize("property", PROPERTIES)
@pytest.mark.parametrize("name", ["reason", "result", "aacbr", "cautious", "nearest", "hypo"])
def test_over_two_features(name, property):
    agree([name], property, 2, 2, incoherent=name in ("result", "cautious"))


@pytest.mark.parametrize(
    ("name", "property", "most"),
    [
        ("reason", built_in.cautious_monotonicity, 1),
        ("reason", forces_only_stronger, 2),
        ("reason", any_reason_will_do, 2),
        ("result", removal_never_flips, 2),
        ("aacbr", removal_never_flips, 3),
        ("cautious", needs_no_single_case, 2),
        ("three", built_in.own_cases, 3),
        ("three run", built_in.own_cases, 3),
        ("hypo", built_in.own_cases, 2),
        ("cautious nearest", built_in.own_cases, 3),
        ("cautious nearest", built_in.cautious_monotonicity, 3),
        ("cautious three run", built_in.cautious_monotonicity, 2),
    ],
)
def test_over_three_features(name, property, most):
    agree([name], property, 3, most)


@pytest.mark.parametrize("name", ["reason", "aacbr", "cited"])
@pytest.mark.parametrize("property", [forces_only_stronger, its_reason_binds, built_in.own_cases])
def test_with_a_dimension(name, property):
    assert "1 factor and 1 dimension" in agree([name], property, 2, 1, dimensions=1).scope
    agree([name], property, 1, 2, dimensions=1)


@pytest.mark.parametrize("name", ["result", "aacbr", "cautious"])
def test_a_named_feature_is_not_taken_for_any_other(name):
    found = agree([name], b_never_helps_minus, 2, 2)
    assert found.holds is False
    assert not cbr.verify_all(3, name, lambda r, case: case["a"] | ~case["c"])


def test_a_named_feature_may_be_in_any_tier():
    def a_outranks_b(r, one, other, both):
        shape = one["a"] & ~one["b"] & other["b"] & ~other["a"] & both["a"] & both["b"]
        known = r.contains(one, "-") & r.contains(other, "+") & ~r.contains(both, "+")
        return (shape & known & (r(both) == "-")).implies(r.contains(both, "-"))

    def b_outranks_a(r, one, other, both):
        shape = one["b"] & ~one["a"] & other["a"] & ~other["b"] & both["a"] & both["b"]
        known = r.contains(one, "-") & r.contains(other, "+") & ~r.contains(both, "+")
        return (shape & known & (r(both) == "-")).implies(r.contains(both, "-"))

    for property, first in ((a_outranks_b, "a"), (b_outranks_a, "b")):
        found = cbr.verify_all(2, "preferences", property).counterexample
        assert found.reasoner.casebase.stated_tiers() == [[first]]


@pytest.mark.parametrize("property", [built_in.agrees, built_in.extends])
@pytest.mark.parametrize(
    ("names", "features", "most", "dimensions"),
    [
        (("reason", "result"), 3, 1, 0),
        (("reason", "result"), 2, 3, 0),
        (("result", "reason"), 2, 2, 1),
        (("aacbr", "cautious"), 3, 3, 0),
        (("aacbr", "result"), 2, 2, 0),
        (("hypo", "result"), 2, 2, 0),
        (("cited", "reason"), 1, 2, 1),
        (("cited", "reason"), 2, 2, 0),
        (("three", "three run"), 2, 3, 0),
    ],
)
def test_two_reasoners(names, features, most, dimensions, property):
    agree(names, property, features, most, dimensions=dimensions)


def test_the_claims_of_the_papers():
    found = cbr.compare_all(4, "reason", "result")
    assert (found.result, found.first_extends.holds, found.second_extends.holds) == (
        False,
        True,
        False,
    )
    assert (found.counterexample.before, found.counterexample.after) == ("+", None)
    assert "any reasons" in found.first_extends.scope and "either side" in found.first_extends.scope
    assert not cbr.compare_all(2, "reason", "result", incoherent=True).first_extends
    assert cbr.compare_all(3, "aacbr", "cautious")
    assert len(cbr.compare_all(4, "aacbr", "cautious").counterexample.reasoner.vocabulary) == 4
    assert cbr.verify_all(3, "result", forces_only_stronger)
    assert any(
        cbr.verify_all(3, "reason", forces_only_stronger).counterexample.reasoner.casebase.reasons()
    )
    assert repr(cbr.compare_all(2, "aacbr", "cautious", timeout=0)).count("unknown") == 3


def test_a_stopped_search_keeps_its_counterexample_and_does_not_call_it_the_smallest():
    said = set()
    for power in range(16):
        with work_limit(2**power):
            done = CliRunner().invoke(cli, ["verify", "--features", "4"])
        text = " ".join(done.stdout.split())
        said.add((done.exit_code, "not proved the smallest" in text, "None is smaller" in text))
        assert "None is smaller" not in text or "It has 4 cases and 4 features" in text
    assert said == {(3, False, False), (1, True, False), (1, False, True)}


@pytest.mark.parametrize("line", ["verify", "compare --against cautious"])
def test_json_says_why_the_answer_is_unknown(run, line):
    asked = [*line.split(), "--features", "2", "--json"]
    assert run(*asked, "--timeout", "0", status=3)["stopped"] == "the time limit was reached"
    assert run(*asked)["stopped"] is None


def test_the_cautious_form_of_aacbr_as_a_definition_is_the_papers():
    assert cbr.cautious("aacbr") == "cautious"
    empty = cbr.Casebase.from_cases([], factors=list("abcd"), outcomes=["-", "+"], default="-")
    plain = cbr.fit(empty, "aacbr").definition
    assert cbr.compare_all(4, cbr.cautious(plain), "cautious", incoherent=True, empty_case=True)
    assert not cbr.compare_all(4, plain, "cautious", shrink=False)


@cbr.definition
def second_decides(cases, query):
    """Of three cases or more the second decides, which no swap of the last two can show."""
    algebra, before, found = cases.algebra, [], [[], []]
    enough = algebra.counts([case.present for case in cases], 3)[3]
    for case in cases:
        _, one, two = algebra.counts(before, 2)
        found[case.outcome].append(case.present & one & ~two & enough)
        before.append(case.present)
    return list(map(algebra.any, found))


def test_order_independence_is_searched_in_every_order():
    found = cbr.verify_all(1, second_decides, "order-independence", incoherent=True)
    assert len(found.counterexample.reasoner.casebase) == 3
    assert "After moving any case on situation" in str(found.counterexample)
    held = cbr.verify_all(2, GALLERY["nearest"], "order-independence")
    assert held and "at most 3 cases" in held.scope and "in any order" in held.scope

    def latest(cases, query):
        return next((x for facts, x in reversed(cases) if facts <= query), None)

    assert (
        len(cbr.verify_all(2, latest, "order-independence").counterexample.reasoner.casebase) == 2
    )


def test_repeated_cases_are_searched_on_request():
    def sequences(possible, size):
        return product(possible, repeat=size)

    def one_more(r, case, query):
        return (r.contains(case, "+") & r.contains(query, "-")).implies(r(query) != "+")

    def literal_one_more(r, case, query):
        plus, minus = literal.Value(1), literal.Value(0)
        return (r.contains(case, plus) & r.contains(query, minus)).implies(r(query) != "+")

    for any_order, choose in ((False, combinations), (True, sequences)):
        found = cbr.verify_all(1, GALLERY["three_nearest"], one_more, 3, True, any_order=any_order)
        listed = literal.casebases(1, 3, lambda *_: False, choose=choose)
        wanted = literal.fewest_cases(literal_one_more, [literal.neighbours(3)], listed)
        assert found.holds is (wanted is None) is (not any_order)


def ranked(by):
    """The case that is first `by` this key decides, among those that the query includes."""

    def run(cases, query):
        relevant = [case for case in cases if case[0] <= query]
        best = [c for c in relevant if not any(by(cases, o, c) for o in relevant)]
        return literal.only(x for _, x in best)

    def defined(cases, query):
        def best(case):
            beaten = cases.some(
                lambda o: (o.situation <= query) & cases.algebra.constant(by(cases, o, case))
            )
            return case.present & (case.situation <= query) & ~beaten

        return [cases.algebra.any(best(c) for c in cases if c.outcome == x) for x in (0, 1)]

    return run, cbr.definition(defined)


def later(cases, one, other):
    return one.date > other.date


def higher(cases, one, other):
    return one.court != other.court and cases.binds(one.court, other.court)


@pytest.mark.parametrize("property", [built_in.own_cases, built_in.cautious_monotonicity])
@pytest.mark.parametrize("incoherent", [False, True])
def test_courts_agree_with_every_history_of_decisions(property, incoherent):
    def reference(frame, cases, query):
        relevant = [c for c in cases if all(a <= b for a, b in zip(c.facts, query))]
        top = [c for c in relevant if c.court == "appeal"] or relevant
        return literal.only(c.outcome for c in top if c.year == max(o.year for o in top))

    def by(cases, one, other):
        return higher(cases, one, other) or (one.court == other.court and later(cases, one, other))

    frame, laws = literal.Frame((1, 1), 2), set()
    decisions = [
        literal.Case(facts, x, None, court, year)
        for facts, x, court, year in product(
            frame.situations()[1:], (0, 1), ("trial", "appeal"), (1, 2)
        )
    ]
    for cases, strict in product(combinations(decisions, 3), ((), ("trial", "appeal"))):
        seats, years = [c.court for c in cases], [c.year for c in cases]
        docket = courts.Docket({"appeal": ["trial"], "trial": []}, strict, seats, years, ())
        good, _, _ = courts.standing(docket, lambda a, b, c=cases: frame.conflict(c[a], c[b]), 2)
        law = [cases[row] for row in courts.law(docket, good, "trial")]
        if incoherent or not any(literal.twins(frame, *pair) for pair in combinations(law, 2)):
            laws.add(tuple(law))
    listed = ((frame, law) for law in sorted(laws, key=len))
    wanted = literal.fewest_cases(property, [reference], listed)
    for model in ranked(by):
        found = cbr.verify_all(2, model, property, 2, incoherent, shrink=False)
        assert "2 courts" in found.scope and "2 dates" in found.scope
        assert (found.counterexample and len(found.counterexample.reasoner.casebase)) == wanted
        casebase = found.counterexample.reasoner.casebase
        assert casebase.in_force.binding.all() and "This is the law for trial" in str(
            found.counterexample
        )


def test_only_what_is_read_varies():
    run, defined = ranked(later)
    for model in (run, defined):
        space = cbr.verify_all(2, model, "own-cases").space
        assert (space.dates, space.courts, space.sides, space.reasons) == (2, 0, False, False)
        assert cbr.verify_all(2, model, "own-cases").counterexample.reasoner.casebase[0].details

    def by_reasons(cases, query):
        def forces(case):
            against = cases.favouring(cases.outcomes[case[1] == cases.outcomes[0]])
            return case.reason <= query and query & against <= case[0]

        return literal.only(case[1] for case in cases if forces(case))

    assert cbr.compare_all(2, by_reasons, "reason", max_cases=2)
    assert not cbr.compare_all(2, by_reasons, "result", max_cases=2)
    fixed = cbr.compare_all(2, by_reasons, "result", max_cases=2, reasons=False).equivalent
    assert fixed and "no reasons" in fixed.scope


def test_reasons_are_never_left_out_unasked(run):
    """Without them, the reason model would be proved equivalent to the result model."""
    for features in (9, {"outcome": {"for": ["a"], "against": ["b"]}}):
        with pytest.raises(cbr.InputError, match="reasons=False"):
            cbr.compare_all(features, "reason", "result")
    words = ("compare", "--model", "reason", "--against", "result", "--no-reasons", "--features")
    assert "no reasons" in " ".join(run(*words, "2").split())


@pytest.mark.parametrize("rules", [{}, {"P": "all"}, {"outcome": "any"}])
def test_a_hierarchy_agrees_with_all_of_its_models(rules):
    """On chosen cases, with or without one that is added with no findings."""
    links = {"P": {"a": 1, "b": 0}, "outcome": {"P": 1, "c": 0}}
    flat = [at for at, s in enumerate(hierarchy.SITUATIONS) if s["care"] == 0]
    possible = [(at, {"P": p, "outcome": x}) for at, p, x in product(flat[1:], (0, 1), (0, 1))]
    whole = hierarchy.Plain(
        links, [*possible, *((at, {"outcome": x}) for at in flat for x in (0, 1))], rules
    )
    places = {tuple(hierarchy.SITUATIONS[at][n] for n in "abc"): at for at in flat}
    rows = {(at, own.get("P"), own["outcome"]): row for row, (at, own) in enumerate(whole.cases)}

    def reference(frame, cases, query):
        chosen = [rows[places[c.facts], c.reason, c.outcome] for c in cases]
        return literal.only(whole.allowed("outcome", places[query], chosen))

    frame = literal.Frame((1, 0, 0), 3)
    cases = {
        rows[places[s], p, x]: literal.Case(s, x, p)
        for s, p, x in product(frame.situations()[1:], (0, 1), (0, 1))
    }
    listed = [
        (frame, [cases[row] for row in chosen])
        for size in range(3)
        for chosen in combinations(cases, size)
        if whole.models(chosen).any()
    ]

    def silent(r, case, query):
        return r(case).decided.implies(r.add(case, r(case))(query) == r(query))

    def local(r, case, query, x: cbr.Outcome):
        return (r.add(case, x)(query) == x).implies(
            (r(query) == x) | r.stronger(query, case) | r.stronger(case, query)
        )

    def needed(r, case, query):
        return (r(query).decided & (case != query)).implies(
            r.without(case)(query).decided | r.without(query)(query).decided
        )

    written = hierarchy.Plain(links, [], rules).casebase()
    for property in (silent, local, needed, built_in.monotonicity, built_in.own_cases):
        found = cbr.verify_all(written, None, property, 2)
        wanted = literal.fewest_cases(property, [reference], listed)
        assert (found.counterexample and len(found.counterexample.reasoner.casebase)) == wanted


def test_an_added_case_in_a_hierarchy_means_what_the_reasoner_does():
    answers = Counter()
    for seed in seeds(150):
        rng, reasoner = (
            Random(seed),
            cbr.fit(hierarchy.random_law(2 * seed).casebase(), "hierarchy"),
        )
        if reasoner.why_searched or reasoner.conflicts.breaches:
            continue
        algebra = Algebra(Circuit(), reasoner.vocabulary)
        every = [reasoner.vocabulary.situation(hierarchy.case(s)) for s in hierarchy.SITUATIONS]
        added = [
            (rng.choice(every[: 2 if seed % 3 else None]), rng.choice("01"))
            for _ in range(1 + seed % 2)
        ]
        cases = reasoner.cases(algebra, [algebra.true] * len(reasoner.casebase))
        for case, x in added:
            cases = cases.adding(
                algebra.point(case.ranks), [algebra.constant(x == y) for y in "01"]
            )
        asked = rng.sample(every, 4)
        for query, wanted in zip(asked, reasoner.speedups.predictor(added)(asked)):
            found = reasoner.definition.conclusions(cases, algebra.point(query.ranks))
            assert literal.only(x for x, t in zip("01", found) if t.literal == TRUE) == wanted
            answers[wanted] += 1
    assert len(answers) == 3


@pytest.mark.parametrize("model", ["reason", "aacbr", "cautious"])
@pytest.mark.parametrize(
    "property", [removal_never_flips, needs_no_single_case, any_reason_will_do, its_reason_binds]
)
def test_on_one_casebase_the_solver_agrees_with_running(model, property, monkeypatch):
    for seed in seeds(6):
        plain = random_casebase(seed, features=3, most=6, rich=False)
        reasoner = cbr.fit(plain.casebase(), model)
        wanted = next(running.by_running(Property(property), reasoner), None) is None
        assert cbr.verify(reasoner, property).holds is wanted
        with monkeypatch.context() as patch:  # the short proofs must not take the cases as fixed
            patch.setattr(search, "SMALL", -1)
            assert cbr.verify(reasoner, property).holds is wanted


def test_a_counterexample_is_kept_if_the_search_for_a_smaller_one_stops(monkeypatch, run):
    solve, solved = Violation.solve, []

    def once(violation, *assumed):
        if any(solved):
            raise Stopped("the time limit was reached")
        solved.append(solve(violation, *assumed))
        return solved[-1]

    monkeypatch.setattr(Violation, "solve", once)
    found = cbr.verify_all(4, "aacbr")
    assert found.holds is False and found.stopped
    solved.clear()
    said = run("verify", "--features", "4", status=1)
    assert "fails" in said and "None is smaller" not in said


@pytest.mark.parametrize(("features", "reasons"), [(3, False), (2, True)])
def test_ruling_out_renamings_leaves_one_of_each_casebase(features, reasons):
    frame = next(Space(features, reasons=reasons).frames(tiered=False, symmetric=True))
    selection = Selection(Claim(as_property("cut"), ["reason"]), frame)
    world, left_out = selection.wholes[0].speedups.world(selecting=True), 0
    for first in frame.first_situations():
        least = selection._least_renaming(world, first)
        orders = [o for o in permutations(range(features)) if [first[i] for i in o] == first]
        for cases in combinations(frame.candidates, 3):
            kept = []
            for renamed in ({case.renamed(order) for case in cases} for order in orders):
                each = zip(world.selected, frame.candidates)
                chosen = [x if case in renamed else -x for x, case in each]
                kept.append(world.session.solve([least, *chosen]))
            assert any(kept)
            left_out += not all(kept)
    assert left_out
