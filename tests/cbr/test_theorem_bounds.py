"""The search and the checker must both take just the casebases that a question names."""

from itertools import combinations, product
from pathlib import Path

import pytest

import cbr
from cbr.certificates.own import as_code
from cbr.certificates.writing import proved
from cbr.checker.gates import Gates, Rejected
from cbr.definitions.properties import as_property
from cbr.definitions.spaces import LOWEST, Space
from cbr.verification.selection import Claim, Selection, as_casebase
from tests.cbr.test_forgeries import forged
from tests.cbr.test_theorem_evidence import DIMENSIONS, checked, code, on_all
from tests.cbr.test_theorem_scopes import following, last_defined
from tests.reference import theorems as literal

pytestmark = pytest.mark.usefixtures("folder")


def test_every_reason_is_a_candidate():
    for frame in Space(2, dimensions=1, sides=True, reasons=True).frames(False, False):
        plain = literal.Frame(tuple(frame.sides), 1)
        for facts, x in product(plain.situations()[1:], (0, 1)):
            own = [case for case in frame.candidates if (case.ranks, case.outcome) == (facts, x)]
            assert len(set(own)) == len(plain.reasons(facts, x))


def test_two_cases_are_kept_apart_just_if_one_would_lose_its_standing():
    frames = list(Space(1, courts=3, dates=2).frames(False, False))
    assert len(frames) == 2  # a line of courts, and two of which neither binds the other
    for frame in frames:
        apart = set(map(frozenset, frame.no_law(frame.cases(Gates(), frame.candidates))))
        for (a, one), (b, other) in combinations(enumerate(frame.candidates), 2):
            if one.outcome != other.outcome:
                law = as_casebase(frame, [one, other]).in_force
                assert law.court == LOWEST and law.binding.all() != ({a, b} in apart)


def test_each_sequence_of_cases_is_run_once():
    frame = next(Space(1, 3, incoherent=True, any_order=True).frames(False, False))
    listed = Selection(Claim(as_property("cut"), ["aacbr"]), frame)._by_size(3)
    found = [tuple(frame.candidates[row].outcome for row in rows) for rows in listed]
    assert sorted(found) == sorted(x for size in range(4) for x in product((0, 1), repeat=size))


def more_is_stronger(r, a, b):
    return (a <= b).implies(r.stronger(b, a))


def b_needs_a(r, case):
    return case.has("b", "=", True).implies(case.has("a", "=", True))


def weaker_reason(r, case, why):
    return (r.add(case, "+", reason=why)(why) == "+").implies(r.stronger(why, case))


@pytest.mark.parametrize(
    "question",
    [
        on_all("aacbr", lambda r, a, b: ~(a < b), features=1),
        on_all("aacbr", b_needs_a, features=2),
        on_all("aacbr", "a-fortiori", features=1, max_cases=1),
        on_all("reason", weaker_reason, features=1, dimensions=1, max_cases=0),
    ],
)
def test_a_claim_that_only_just_fails_has_no_proof(question):
    certificate = cbr.certify(question)
    assert certificate["answer"] is False
    about = {key: certificate[key] for key in ("question", "casebase", "settings", "asked")}
    with pytest.raises(Rejected, match="do not give its answer"):
        proved(about, True, {"method": "refutation"}, as_code(None, None, question.property))


def test_no_situation_is_less_than_itself():
    assert cbr.verify_all(1, "aacbr", lambda r, case: ~(case < case))


def test_the_checker_tells_numbers_in_one_gap_apart():
    def one_value(r, a, b):
        return (a.has("n", ">", 20) & b.has("n", ">", 20) & (a["a"] == b["a"])).implies(a == b)

    Path("cases.yaml").write_text(DIMENSIONS)
    asked = cbr.Question("verify", "reason", property=one_value)
    found = checked(cbr.certify(asked, cbr.load("cases.yaml")), property=one_value)
    assert found.valid and found.answer is False


@pytest.mark.parametrize("model", ["aacbr", "preferences", "supported"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_number_beyond_all_known_ones_is_more_specific_than_the_default(model, sign):
    def added_weakest(r, case, query):
        weak = case.has("x", "<" if sign > 0 else ">", 10 * sign) & ~case["a"]
        premise = weak & query["a"] & query.has("x", "=", 20 * sign)
        return premise, r.add(case, "y")(query)

    def shields(r, case, query):
        premise, predicted = added_weakest(r, case, query)
        return premise.implies(predicted == "n")

    def changes_nothing(r, case, query):
        premise, predicted = added_weakest(r, case, query)
        return premise.implies(predicted == "y")

    Path("cases.yaml").write_text(
        f"outcomes: [n, y]\nfactors: [a]\ndimensions: {{x: {'a' if sign > 0 else 'de'}scending}}\n"
        f"cases: [{{values: {{x: {20 * sign}}}, outcome: y}},"
        f" {{facts: [a], values: {{x: {10 * sign}}}, outcome: n}}]"
    )
    casebase = cbr.load("cases.yaml")
    reasoner = cbr.fit(casebase, model)
    grown = reasoner.with_cases([(reasoner.vocabulary.situation({"x": 0}), "y")])
    real = grown.predict({"a": True, "x": 20 * sign}).outcome
    assert real == ("y" if model == "supported" else "n")
    for claim, claimed in ((shields, "n"), (changes_nothing, "y")):
        result = cbr.verify(reasoner, claim)
        assert result.holds is (claimed == real) and not result.vacuous
        made = cbr.certify(cbr.Question("verify", model, property=claim), casebase)
        found = checked(made, property=claim)
        assert found.valid and found.answer is result.holds


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_certified_yes_says_that_its_premise_may_never_be_met(everywhere):
    def vacuous(r, case):
        return (case != case).implies(r(case) == "+")

    def unconditional(r, case):
        return r(case) == r(case)

    def false(r, case):
        return (case == case).implies(r(case) != r(case))

    Path("cases.yaml").write_text(
        "outcomes: ['-', '+']\nfactors: [a]\ncases: [{facts: [a], outcome: '+'}]"
    )
    kind, options = ("verify-all", {"features": 2}) if everywhere else ("verify", {})
    casebase = None if everywhere else cbr.load("cases.yaml")
    for claim in (vacuous, unconditional, false):
        made = cbr.certify(cbr.Question(kind, "aacbr", options, claim), casebase)
        found = checked(made, property=claim)
        assert found.valid and found.answer is (claim is not false)
        assert ("premise is ever met" in found.scope) is (claim is vacuous)


@cbr.definition
def overruling(cases, query):
    """It says + only where cases of two dates disagree, and - where the query is no case."""

    def reversed_later(case):
        later = [c for c in cases if c.date > case.date and c.outcome != case.outcome]
        return cases.algebra.any(c.present for c in later)

    return [~cases.some(lambda case: case.situation == query), cases.some(reversed_later)]


def the_second_knows_its_cases(r, other: cbr.Reasoner, case, x: cbr.Outcome):
    return other.contains(case, x).implies(other(case) == x)


@pytest.mark.parametrize(
    "question",
    [
        on_all("aacbr", the_second_knows_its_cases, features=2, against="result"),
        on_all(overruling, lambda r, a: r(a) != "+", features=1, incoherent=True, courts=1),
    ],
)
def test_a_proof_may_rest_on_each_kind_of_conflict(question):
    found = checked(cbr.certify(question), **code(question))
    assert found.valid and found.answer is True


@pytest.mark.parametrize(
    ("question", "option", "value", "why"),
    [
        (on_all("aacbr", "a-fortiori", features=1), "max_cases", 0, "more cases"),
        (
            on_all("result", "own-cases", features=1, incoherent=True),
            "incoherent",
            False,
            "conflict",
        ),
        (on_all("result", more_is_stronger, features=1), "sides", False, "sides"),
        (on_all(last_defined, "own-cases", features=2), "any_order", False, "not allowed"),
    ],
)
def test_a_counterexample_does_not_pass_for_one_among_fewer_casebases(question, option, value, why):
    certificate = cbr.certify(question)
    assert checked(certificate, **code(question)).answer is False
    forged(certificate, {f"question.options.{option}": value, f"asked.{option}": value})
    found = checked(certificate, **code(question))
    assert not found.valid and why in found.why


def test_a_shorter_proof_is_not_taken_for_a_users_code():
    question = on_all("cautious", lambda r, case: r(case).decided, features=1)
    certificate = forged(cbr.certify(question), {"evidence.method": "concise_cases"})
    assert "for built-in reasoners" in checked(certificate, **code(question)).why


def test_the_check_refuses_a_definition_that_counts_absent_cases():
    def any_case(cases, query):
        return following(cases, lambda _: cases.algebra.true)

    def careless(cases, query):
        return [cases.algebra.constant(any(c.outcome == x for c in cases)) for x in (0, 1)]

    careless.__name__ = any_case.__name__
    certificate = cbr.certify(on_all(cbr.definition(any_case), "own-cases", features=2))
    assert checked(certificate, model=cbr.definition(any_case)).valid
    found = checked(certificate, model=cbr.definition(careless))
    assert not found.valid and found.why.startswith("any_case counts a case that is not there")
