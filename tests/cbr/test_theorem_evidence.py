"""Claims about a user's own code and about all casebases: the commands and the certificates."""

import json
from pathlib import Path

import pytest

import cbr
from tests.cbr.test_forgeries import forged
from tests.cbr.test_theorems import GALLERY, any_reason_will_do, removal_never_flips

pytestmark = pytest.mark.usefixtures("folder")
HYPO, NEEDS = "examples/most_on_point.py:hypo", "examples/most_on_point.py:needs_a_factor"
NEAREST = "examples/nearest_neighbours.py:nearest"
RUN = "examples/nearest_neighbours.py:three_nearest_by_running"
DIMENSIONS = """
outcomes: [no, yes]
factors: {a: yes}
dimensions: {n: ascending}
cases:
  - {facts: [a], values: {n: 20}, reason: [{n: 10}], outcome: yes}
  - {facts: [], values: {n: 5}, outcome: no}
"""
LINKS = {"outcome": {"for": ["P"], "against": ["c"]}, "P": {"for": ["a", "b"]}}


@cbr.definition
def latest(cases, query):
    """The latest binding case with the query's very facts decides."""

    def stands(case):
        newer = [c for c in cases if c.date > case.date and cases.binds(c.court, case.court)]
        gone = cases.algebra.any(c.present & (c.situation == query) for c in newer)
        return case.present & (case.situation == query) & ~gone

    return [cases.algebra.any(stands(c) for c in cases if c.outcome == x) for x in (0, 1)]


def on_all(model, property, **options):
    return cbr.Question("verify-all", model, options, property)


# Each question with its answer, and what its scope must say.
ON_ALL = {
    "reasons": (on_all("reason", "cut", features=2), True, "any reasons"),
    "given reason": (on_all("reason", any_reason_will_do, features=2), False, ""),
    "dimension": (on_all("reason", "own-cases", features=1, dimensions=1), True, "1 dimension"),
    "extends": (on_all("reason", "extends", features=2, against="result"), True, "either side"),
    "differs": (on_all("reason", "agrees", features=2, against="result"), False, ""),
    "removal": (on_all("result", removal_never_flips, features=2), True, "either side"),
    "hierarchy": (on_all("hierarchy", "own-cases", features=LINKS), True, "3 leaves"),
    "own": (on_all(GALLERY["hypo"], "cut", features=2), False, ""),
    "own holds": (on_all(GALLERY["nearest"], "own-cases", features=2), True, "one fixed order"),
    "cautious": (on_all(cbr.cautious(GALLERY["nearest"]), "own-cases", features=2), True, ""),
    "order": (on_all(GALLERY["nearest"], "order-independence", features=1), True, "any order"),
    "courts": (on_all(latest, "own-cases", features=1), True, "2 courts"),
    "overruled": (on_all(latest, "own-cases", features=1, incoherent=True), False, ""),
    "two own": (
        on_all(
            GALLERY["cited_only"],
            GALLERY["never_opposed"],
            features=1,
            dimensions=1,
            against="reason",
        ),
        True,
        "1 dimension",
    ),
}


def code(question):
    given = {"model": question.model, "property": question.property}
    return given | {"against": question.options.get("against")}


def checked(certificate, **given):
    Path("c.json").write_text(json.dumps(certificate))
    return cbr.check_certificate("c.json", **given)


@pytest.mark.parametrize("name", ON_ALL)
def test_each_kind_of_search_has_a_certificate_that_cannot_be_turned(name):
    question, answer, words = ON_ALL[name]
    certificate = cbr.certify(question)
    found = checked(certificate, **code(question))
    assert found.valid and found.answer is answer and words in (found.scope or "")
    assert not checked(certificate | {"answer": not answer}, **code(question)).valid
    if answer and certificate["evidence"]["proofs"]:
        certificate["evidence"]["proofs"].pop()
        assert not checked(certificate, **code(question)).valid


@pytest.mark.parametrize(
    ("question", "wider"),
    [
        (on_all("reason", "agrees", features=2, against="result", reasons=False), "reasons"),
        (on_all("aacbr", "a-fortiori", features=1, max_cases=0), "max_cases"),
        (on_all(GALLERY["hypo"], "cautious-monotonicity", features=2, sides=False), "sides"),
        (on_all(latest, "own-cases", features=1), "incoherent"),
    ],
)
def test_a_proof_does_not_pass_for_one_about_more_casebases(question, wider):
    certificate = cbr.certify(question)
    assert checked(certificate, **code(question)).answer is True
    value = 1 if wider == "max_cases" else True
    forged(certificate, {f"question.options.{wider}": value, f"asked.{wider}": value})
    assert not checked(certificate, **code(question)).valid


@pytest.mark.parametrize(("name", "narrower"), [("differs", "reasons"), ("overruled", "courts")])
def test_a_counterexample_must_be_among_the_casebases_of_the_question(name, narrower):
    question = ON_ALL[name][0]
    certificate = cbr.certify(question)
    for part in (certificate["question"]["options"], certificate["asked"]):
        del part[narrower]
    assert "not allowed by the question" in checked(certificate, **code(question)).why


@pytest.mark.parametrize(
    ("file", "model", "property"),
    [
        ("crimes.yaml", GALLERY["nearest"], "own-cases"),
        ("crimes.yaml", GALLERY["three_nearest"], "own-cases"),
        ("crimes.yaml", "aacbr", removal_never_flips),
        ("trade-secrets.yaml", "reason", any_reason_will_do),
        ("trade-secrets.yaml", "reason", removal_never_flips),
        ("trade-secrets.yaml", GALLERY["hypo"], "cautious-monotonicity"),
        ("line-of-cases.yaml", latest, "own-cases"),
        ("dimensions.yaml", GALLERY["cited_only"], "cut"),
    ],
)
def test_a_certificate_on_one_casebase_has_the_answer_of_the_search(file, model, property):
    Path("examples/dimensions.yaml").write_text(DIMENSIONS)
    casebase = cbr.load(f"examples/{file}")
    answer = cbr.verify(cbr.fit(casebase, model), property).holds
    certificate = cbr.certify(cbr.Question("verify", model, property=property), casebase)
    found = checked(certificate, model=model, property=property)
    assert found.valid and found.answer is answer is not None
    assert not checked(certificate | {"answer": not answer}, model=model, property=property).valid


def test_a_certificate_is_checked_against_the_code_as_it_is_now(run):
    own = "--model", HYPO, "--property", NEEDS
    run("verify", "--features", 3, *own, "--certificate", "proof.json")
    assert run("certificate", "proof.json", *own).startswith("Valid")
    assert "not about '1-nearest" in run(
        "certificate", "proof.json", *own[2:], "--model", NEAREST, status=1
    )
    text = Path("examples/most_on_point.py").read_text()
    for before, after in (("return citable(case) & ~", "return ~"), (' | query["c"]', "")):
        assert before in text
        Path(f"edited{len(before)}.py").write_text(text.replace(before, after))
        edited = (word.replace("examples/most_on_point", f"edited{len(before)}") for word in own)
        assert run("certificate", "proof.json", *edited, status=1).startswith("Not valid")


def test_no_file_can_ask_for_code_to_be_run(run):
    Path("trap.py").write_text("open('sprung', 'w')\nhypo = None\n")
    run("verify", "--features", 2, "--model", HYPO, "--certificate", "proof.json")
    assert "holds no code" in run("certificate", "proof.json", status=2)
    certificate = json.loads(Path("proof.json").read_text())
    assert not checked(forged(certificate, {"question.model": "trap.py:hypo"})).valid
    Path("cases.yaml").write_text("model: trap.py:hypo\ncases: [{facts: [a], outcome: 1}]\n")
    run("check", "cases.yaml", status=2)
    with pytest.raises(cbr.InputError):
        cbr.fit(cbr.load("examples/crimes.yaml"), "trap.py:hypo")
    assert not Path("sprung").exists()


def test_a_reasoner_that_is_only_run_has_no_certificate(run):
    asked = "verify", "examples/crimes.yaml", "--model", RUN, "--property", "own-cases"
    assert "cbr.definition" in run(*asked, "--certificate", "proof.json", status=2)


@pytest.mark.parametrize("model", [NEAREST, RUN])
@pytest.mark.parametrize("cautious", [(), ("--cautious",)])
def test_every_command_takes_a_users_reasoner(run, model, cautious):
    file, own = "examples/crimes.yaml", GALLERY[model.partition(":")[2]]
    given = "--model", model, *cautious, "--json"
    reasoner = cbr.fit(cbr.load(file), cbr.cautious(own) if cautious else own)
    for case in reasoner.casebase:
        predicted = run("predict", file, "--case", ",".join(case.situation.facts), *given)
        assert predicted["predictions"][0]["outcome"] == reasoner.predict(case.situation).outcome
    assert run("check", file, *given)["consistent"]
    assert run("summary", file, *given)["cases"] == len(reasoner.casebase)
    holds = cbr.verify(reasoner).holds
    assert run("verify", file, *given, status=int(not holds))["holds"] is holds
    assert not run("compare", file, *given, "--against", "aacbr", status=1)["equivalent"]


@pytest.mark.parametrize("model", [NEAREST, RUN])
def test_a_users_reasoner_is_evaluated_on_many_features(run, model):
    rows = [[int(row % 2 == at % 2 and at != row) for at in range(40)] for row in range(20)]
    lines = [[*(f"f{at}" for at in range(40)), "outcome"]]
    lines += [[*facts, row % 2] for row, facts in enumerate(rows)]
    Path("wide.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    assert "100" in run("evaluate", "wide.csv", "--model", model, "--folds", 2)


@pytest.mark.parametrize(
    ("asked", "again"),
    [
        (("verify", "--features", 3, "--model", HYPO), ("--model", HYPO)),
        (("compare", "--features", 2, "--model", "reason", "--against", "result"), None),
        (("compare", "--features", 4, "--model", "aacbr", "--against", "cautious"), None),
    ],
)
def test_a_saved_counterexample_shows_the_failure(run, asked, again):
    run(*asked, "-o", "found.yaml", status=1)
    run(asked[0], "found.yaml", *(again or asked[3:]), status=1)


def test_python_prints_the_story_of_the_command(run):
    story = str(cbr.verify_all(2, GALLERY["hypo"], "own-cases").counterexample)
    shown = run("verify", "--features", 2, "--model", HYPO, "--property", "own-cases", status=1)
    assert "Factors that favour “+”: a." in story and story in shown


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("r(a) == r(b) if a == b else r(a).decided", "implies"),
        ("r(a | b).decided", "Take one more parameter"),
        ("'a' in a", 'case["a"]'),
        ("r.predict(a).decided", "Write r(case)"),
        ("r({'a'}).decided", "one of the property's parameters"),
        ("r.add(a, '+').contains(b, '+')", "as it was before"),
        ("r(a) == r(b) & r(a).decided", "brackets"),
        ("~r(a)", "opposite"),
        ("a.facts", 'case["a"]'),
        ("a['z']", "'z'"),
        ("1 / 0", "claims.py, line 2: ZeroDivisionError"),
    ],
)
def test_what_a_property_cannot_say_gets_advice(run, body, advice):
    Path("claims.py").write_text(f"def claim(r, a, b):\n    return {body}\n")
    assert advice in run("verify", "--features", 2, "--property", "claims.py:claim", status=2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.py:hypo", "no such file"),
        ("examples/most_on_point.py:hipo", "hypo"),
        ("broken.py:hypo", "cannot be run"),
    ],
)
def test_code_that_is_not_there_is_named(run, name, message):
    Path("broken.py").write_text("def hypo(:\n")
    assert message in run("verify", "--features", 2, "--model", name, status=2)


def test_one_move_is_not_taken_for_every_order():
    def third_first(cases, query):
        return "+" if len(cases) > 2 and cases[0][0] == {"c"} else "+-"[bool(query)]

    casebase = cbr.Casebase.from_cases([({"a"}, "+"), ({"b"}, "-"), ({"c"}, "+")])
    found = cbr.verify(cbr.fit(casebase, third_first), "order-independence")
    assert found.holds and "nothing else is reordered" in found.scope
    assert cbr.verify_all(3, third_first, "order-independence").holds is False
