"""Certificates that claim what is false, or that show what was not checked."""

import json
import random
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path

import pytest

import cbr
from cbr.certificates.writing import proved
from cbr.checker.claims import check
from cbr.checker.form import METHODS
from cbr.checker.gates import Rejected
from cbr.definitions.properties import PROPERTIES
from tests.reference.casebases import random_casebase, seeds
from tests.reference.logic import random_formula

HERE = Path(__file__).parent
pytestmark = pytest.mark.usefixtures("folder")

ROWS = [
    ({"a": True, "b": True, "n": 20, "colour": "red"}, "yes", {"a": True, "n": 10}),
    ({"a": False, "b": True, "n": 10, "colour": "blue"}, "no"),
    ({"a": False, "b": False, "n": 5, "colour": "red"}, "no"),
]
KEYS = {"outcomes": ["no", "yes"], "dimensions": {"n": "ascending"}, "constraints": ["a -> b"]}
KEYS["factors"] = {"a": {"favours": "yes", "alias": "first"}, "b": None}


def casebase(name):
    if name == "hierarchy":
        return cbr.load("examples/hierarchy.yaml")
    if name == "blanks":
        cases = [{"facts": [], "unknown": ["a"], "outcome": "yes"}]
        return cbr.Casebase.from_cases(cases, **KEYS | {"dimensions": {}})
    if name == "grades":
        return cbr.load("examples/risk.csv", "examples/risk.schema.yaml")
    more = {"within": {"within": "colour"}, "tiers": {"tiers": [["b"]]}}.get(name, {})
    return cbr.Casebase.from_cases(ROWS, **KEYS, categories=["colour"], **more)


Q = cbr.Question
ASKED = {
    "check": Q("check", "reason"),
    "within": Q("check", "reason"),
    "blanks": Q("check", "reason"),
    "grades": Q("check", "result"),
    "hierarchy": Q("check", "hierarchy"),
    "tiers": Q("verify", "preferences", property="own-cases"),
    "arguing": Q("verify", "aacbr", {"thresholds": {"n": [15]}, "incoherent": "drop"}, "cut"),
    "sided": Q("verify", "aacbr", property="a-fortiori"),
    "forcing": Q("verify", "reason", property="cut"),
    "fails": Q("verify", "reason", property="monotonicity"),
    "all": Q("verify-all", "aacbr", {"features": 2, "max_cases": 2}, "cut"),
    "all-fails": Q("verify-all", "preferences", {"features": 2}, "cut"),
    "valid": Q("valid", formula="[]p -> p", premises=("q",)),
    "sat": Q("sat", formula="<>p & t(1)"),
    "follows": Q("valid", "reason", formula="<>t(yes)"),
    "possible": Q("sat", "reason", formula="t(yes)"),
    "holds": Q("holds", "aacbr", formula="~a", case={"n": 7, "colour": "red"}),
}


@cache
def _honest(name):
    about = ASKED[name].model and ASKED[name].kind != "verify-all"
    return json.dumps(cbr.certify(ASKED[name], casebase(name) if about else None))


def honest(name):
    return json.loads(_honest(name))


def checked(certificate, *file):
    Path("c.json").write_text(json.dumps(certificate))
    return cbr.check_certificate("c.json", *file)


def forged(certificate, changes):
    for path, value in changes.items():
        part = certificate
        *parents, last = (int(key) if key.isdecimal() else key for key in path.split("."))
        for key in parents:
            part = part[key]
        part[last] = value
    return certificate


def claiming(kind, text, method, **evidence):
    """Return the changes that make a certificate claim a property or a formula, by a method."""
    asked = {
        "question.kind": kind,
        f"question.{'formula' if kind == 'valid' else 'property'}": text,
    }
    return asked | {"answer": True, "evidence": {"method": method, "proofs": [], **evidence}}


def option(key, value):
    return {f"question.options.{key}": value, f"asked.{key}": value}


@pytest.mark.parametrize("path", sorted((HERE / "forged").iterdir()), ids=lambda path: path.stem)
def test_known_forgeries_are_not_valid(run, path):
    assert run("certificate", path, status=1).startswith("Not valid")


def test_a_false_proof_is_not_valid_in_format_1():
    old = json.loads((HERE / "certificates" / "holds.json").read_text())
    proof = {"core": [1], "cnf": "p cnf 2 1\n1 0\n", "drat": "2 -1 0\nd 2 -1 0\n-2 0\n0\n"}
    assert checked(forged(old, {"evidence.solver": [proof]})).why == "a DRAT proof does not check"


def mappings(part, path=()):
    if isinstance(part, dict):
        yield path
    if isinstance(part, dict | list):
        for key, child in part.items() if isinstance(part, dict) else enumerate(part[:2]):
            yield from mappings(child, (*path, key))


OLD = sorted(p.stem for p in (HERE / "certificates").iterdir() if p.stat().st_size < 5000)


@pytest.mark.parametrize("name", [*ASKED, *(f"format-1 {name}" for name in OLD)])
def test_no_part_takes_a_key_that_is_not_read(name):
    if name in ASKED:
        certificate = honest(name)
    else:
        certificate = json.loads((HERE / "certificates" / f"{name.split()[1]}.json").read_text())
    certificate["source"] = {"path": "gone.csv"}
    assert checked(certificate).valid
    for path in mappings(certificate):
        for value in (True, None):
            part = copy = deepcopy(certificate)
            for key in path:
                part = part[key]
            part["approved"] = value
            # These keys are names: a new one declares a feature, or asks for it to be learned.
            declares = path[-1:] in [("factors",), ("dimensions",), ("thresholds",)]
            assert not checked(copy).valid or (declares and path[0] != "question"), path


NO_CASES = {"casebase.decided": "", "casebase.ranks": [""] * 4, "casebase.ids": None}
NO_CASES["casebase.reasons"] = []
DIRECTION, NUMBER = "settings.directions.0.1", "casebase.features.2"


@pytest.mark.parametrize(
    ("name", "changes", "why"),
    [
        # The question.
        ("check", {"question.kind": "audit"}, "kind of question is unknown"),
        ("check", {"question.model": None}, "has no model"),
        ("check", {"question.model": "oracle"}, "takes no"),
        ("check", {"question.atoms": []}, "takes no atoms"),
        ("check", {"question.formula": ""}, "takes no formula"),
        ("check", {"question.models": "CMprec"}, "takes no models"),
        ("check", {"answer": 1}, "no answer"),
        ("check", option("incoherent", "drop"), "takes no incoherent"),
        ("check", option("thresholds", {}), "takes no thresholds"),
        ("check", {"asked.incoherent": "drop"}, "not those that were asked"),
        ("valid", {"question.premises": "q"}, "malformed"),
        ("valid", {"question.models": "K"}, "class of models"),
        ("valid", option("features", 3), "takes no features"),
        ("valid", {"settings.default": "0"}, "takes no default"),
        ("forcing", {"question.property": "fairness"}, "property is unknown"),
        ("holds", {"question.case.first": True, "question.case.a": False}, "given twice"),
        ("holds", {"question.case.a": True}, "not the question's"),
        ("holds", {"question.case": None}, "not the question's"),
        ("holds", {"question.case.a": True, "evidence.at.facts": ["a"]}, "breaks a constraint"),
        ("arguing", option("cautious", True), "takes no cautious"),
        ("arguing", option("incoherent", "ignore"), "way with twins"),
        ("arguing", option("thresholds", {"m": [15]}), "on no feature"),
        ("arguing", option("thresholds", {"n": [16]}), "no value of an ordered"),
        ("arguing", option("thresholds", {"n": "5"}), "no value of an ordered"),
        ("arguing", option("thresholds", {"colour": ["red"]}), "no value of an ordered"),
        ("all", option("max_cases", -1), "bound is malformed"),
        ("all", option("features", True), "bound is malformed"),
        ("all", option("timeout", "any size"), "bound is malformed"),
        ("all", option("features", 11), "0 to 10 features"),
        ("all", option("thresholds", {}), "takes no thresholds"),
        ("all", {"settings.default": "+"}, "takes no default"),
        ("all", {"evidence.tiers": [["a"]]}, "takes no tiers"),
        ("all-fails", option("incoherent", "false"), "bound is malformed"),
        ("all-fails", {"evidence.tiers": [["a"], ["a"]]}, "tiers are malformed"),
        # The settings, against the casebase.
        ("check", {f"{DIRECTION}.a": 0}, "has its own"),
        ("check", {f"{DIRECTION}.first": 0}, "has its own"),
        ("check", {"settings.directions": [[None, {}], [None, {}]]}, "one set of directions"),
        ("check", {"settings.default": "no"}, "takes no default"),
        ("check", {"settings.thresholds": {}}, "takes no thresholds"),
        ("within", {"settings.directions.0.0": 5}, "one set of directions"),
        ("within", {f"{DIRECTION}.b": [True]}, "does not fit"),
        ("within", {f"{DIRECTION}.colour": ["red"]}, "does not fit"),
        ("within", {f"{DIRECTION}.colour": 1}, "does not fit"),
        (
            "within",
            {"casebase.features.0.side": None, "settings.directions.1.1.a": 0, f"{DIRECTION}.a": 0},
            "reason does not favour",
        ),
        ("arguing", {"settings.within": "colour"}, "takes no within"),
        ("arguing", {"settings.tiers": [["a"]]}, "takes no tiers"),
        ("arguing", {"settings.thresholds": {"n": [5]}}, "takes no thresholds"),
        ("sided", {"settings.within": "colour"}, "takes no within"),
        ("sided", {f"{DIRECTION}.n": 0}, "has its own"),
        ("tiers", {"settings.tiers": [["z"]]}, "tiers are malformed"),
        ("hierarchy", {"settings.findings.0.0": 7}, "not those of its cases"),
        ("hierarchy", {"settings.findings": []}, "not those of its cases"),
        # The casebase.
        ("check", {"casebase.outcomes": ["yes", "yes"]}, "outcomes are malformed"),
        ("check", {"casebase.ids": ["1"]}, "ids are malformed"),
        ("check", {"casebase.decided": [1, 0, 0.5]}, "numbers is malformed"),
        ("check", {"casebase.decided": "102"}, "out of range"),
        ("check", {"casebase.decided": {"base64": "/////w=="}}, "out of range"),
        ("check", {"casebase.features.0.side": 2}, "feature is malformed"),
        ("check", {"casebase.features.0.kind": "flag"}, "kind is unknown"),
        ("check", {"casebase.features.0.values": ["x"]}, "values are malformed"),
        ("check", {"casebase.features.3.values": ["red", "red"]}, "values are malformed"),
        ("check", {f"{NUMBER}.single": True}, "takes no single"),
        ("check", {f"{NUMBER}.values": [20, 10, 5]}, "not in order"),
        ("check", {f"{NUMBER}.minimum": 6}, "end is unknown"),
        ("check", {f"{NUMBER}.minimum": 20, f"{NUMBER}.maximum": 5}, "range is empty"),
        ("check", {"casebase.ranks.2": "521"}, "not among the known values"),
        ("check", {"casebase.reasons.0.0": -1}, "for no case"),
        ("check", {"casebase.reasons.0.0": 1}, "reason does not favour"),
        ("check", {"casebase.reasons.0.1.a": False}, "reason does not favour"),
        ("check", {"casebase.reasons.0.1.n": 11}, "no known value"),
        ("check", {"casebase.reasons.0.1": {"n": 20}, "casebase.ranks.2": "331"}, "stronger than"),
        ("grades", {"casebase.reasons": [[5, {}]]}, "for no case"),
        ("arguing", {"casebase.blanks": {"b": [2]}}, "takes no blanks"),
        ("forcing", {"casebase.constraints": ["a & ~a"]}, "case breaks a constraint"),
        ("forcing", {"casebase.constraints": "b"}, "no list"),
        ("forcing", {"casebase.constraints": ["t(?)"]}, "not about the features"),
        ("follows", {"casebase.constraints": ["[]false"]}, "not about the features"),
        ("forcing", NO_CASES | {"casebase.constraints": ["n > 10", "n < 5"]}, "cannot be met"),
        ("blanks", {"casebase.constraints": ["a -> b", "a", "~b"]}, "cannot be met"),
        # The evidence.
        ("grades", {"evidence.rows": [-9, 10]}, "out of range"),
        ("grades", {"evidence.rows": [3, 10, 0]}, "between two cases"),
        ("forcing", {"evidence.consistent": "yes"}, "does not say whether"),
        ("forcing", {"question.model": "result", "evidence.method": "model"}, "another answer"),
        ("arguing", {"evidence.method": "monotone_forcing", "evidence.consistent": True}, "model"),
        ("fails", {"evidence.outcomes.outcome": "?"}, "is undecided"),
        ("fails", {"evidence.situations.query.facts": ["a"]}, "breaks a constraint"),
        ("all-fails", {"evidence.cases": [[["a"], "+"], [["a"], "-"]]}, "does not allow"),
        ("within", claiming("verify", "cut", "monotone_forcing", consistent=False), "one set of"),
        ("blanks", claiming("verify", "cut", "monotone_forcing", consistent=False), "no blanks"),
        ("blanks", claiming("verify", "own-cases", "own_cases"), "no single prediction"),
        ("blanks", claiming("verify", "own-cases", "refutation"), "any of several situations"),
        ("blanks", claiming("valid", "true", "instances", steps=[], rows=[]), "no translation"),
        ("grades", claiming("valid", "true", "instances", steps=[], rows=[]), "has no model"),
        ("hierarchy", claiming("verify", "cut", "refutation"), "added case records no findings"),
        ("hierarchy", {"casebase.outcomes": ["a", "b", "c"]}, "takes two outcomes"),
        ("grades", {"question.model": "aacbr", "settings": {"default": "low"}}, "no definition"),
        ("check", {"casebase.features.0.side": None}, "'a' has no direction"),
        (
            "arguing",
            claiming("verify", "cut", "spikes") | {"question.model": "supported"},
            "itself",
        ),
        ("check", {"evidence.proofs": [[]]}, "its proof is malformed"),
        ("forcing", {"evidence.proofs.0.drat": 1}, "is no text"),
        ("valid", {"evidence.rows": [0]}, "cites cases"),
        ("valid", {"evidence.steps": [["instance", "p", [0, 0], [0, 0]]]}, "no instance"),
        ("valid", {"evidence.steps": [["instance", "[]p", [0, 0], [0, 2]]]}, "no such state"),
        ("sat", {"evidence.model.roots": [1, 1]}, "model is malformed"),
        (
            "follows",
            {"casebase.features.3.kind": "category", "casebase.features.3.side": None},
            "directions are unsettled",
        ),
    ],
)
def test_a_forged_field_is_named(name, changes, why):
    assert checked(honest(name)).valid
    result = checked(forged(honest(name), changes))
    assert not result.valid and why in result.why, result.why


@pytest.mark.parametrize(
    "changes",
    [
        {"question.options.allow_empty": True},
        {"question.model": "supported"},
        {"question.pro": "a"},
        {"casebase.by": ["truth"]},
        {"casebase.tiers": [["truth"]]},
        {"casebase.cases.0.unknown": ["truth"], "question.model": "reason"},
    ],
)
def test_format_1_takes_nothing_that_came_later(changes):
    old = json.loads((HERE / "certificates" / "coherent.json").read_text()) | {"source": None}
    assert checked(old).valid and not checked(forged(old, changes)).valid


def test_a_model_on_grades_must_keep_within_the_precedents():
    cases = [([], "low"), (["a"], "mid"), (["a", "b"], "top")]
    graded = cbr.Casebase.from_cases(cases, outcomes=["low", "mid", "top"])
    made = cbr.certify(Q("sat", "result", formula="b & ~a & t(mid)"), graded)
    assert made["answer"] and checked(made).valid
    made["question"]["formula"], made["evidence"]["at"]["facts"] = "a & t(low)", ["a"]
    made["evidence"]["model"] = {"gates": [], "roots": [1, 1, -1, -1]}
    with pytest.raises(Rejected, match="do not give its answer"):
        proved(made, True, made["evidence"])


def test_a_key_cannot_be_given_twice():
    Path("c.json").write_text('{"answer": false, ' + _honest("check")[1:])
    assert cbr.check_certificate("c.json").why == "it gives a key twice"


def test_options_are_shown_only_if_they_were_used(run):
    source = {"path": "gone.csv", "ignore": ["sex"], "default": "yes"}
    result = checked(honest("arguing") | {"source": source})
    assert result.reading == {"default": "no", "constraints": ["a -> b"]}
    assert "sex" not in run("certificate", "c.json")
    assert checked(honest("follows")).question["models"] == "CMprec"
    twins = cbr.certify(Q("check", "aacbr", {"incoherent": "drop"}), casebase("check"))
    assert checked(twins).question["options"] == {}
    assert "no case on ∅, no reasons" in checked(honest("all")).scope
    assert "Scope: every coherent casebase" in run("certificate", "c.json")


def test_a_file_vouches_for_what_it_declares_and_teaches(run):
    cases = "cases: [{facts: [], outcome: 0}, {facts: [a], outcome: 1}]"
    for name, side in (("declared", 1), ("learned", "")):
        Path(f"{name}.yaml").write_text(f"outcomes: [0, 1]\nfactors: {{a: {side}}}\n{cases}")
    turned = cbr.Casebase.from_cases([([], 0), (["a"], 1)], factors={"a": 0})
    made = cbr.certify(Q("check", "reason"), turned)
    assert "does not hold" in checked(made, "declared.yaml").why
    assert checked(made, "learned.yaml").directions == {"a": "present favours 0"}
    said = run("certificate", "c.json", "--casebase", "learned.yaml")
    assert "not those that learned.yaml teaches" in said.splitlines()[0]
    assert "Answer: no, the cases conflict, by the certificate's own directions" in said
    run("check", "learned.yaml", "--certificate", "c.json")
    assert "Answer: yes, no cases conflict.\n" in run("certificate", "c.json")


@pytest.mark.parametrize("nested", [False, True])
def test_the_first_line_says_when_options_override_a_declared_side(nested):
    cases = "cases: [{facts: [], outcome: 1}, {facts: [a], outcome: 0}]"
    Path("own.yaml").write_text(f"outcomes: [0, 1]\nfactors: {{a: 1}}\n{cases}")
    for side, remark in ((0, True), (1, False)):
        options = {"factors": {"a": side}}
        source = {"path": "own.yaml"} | ({"schema": options} if nested else options)
        result = checked(cbr.certify(Q("check", "reason"), cbr.load(**source)) | {"source": source})
        assert result.valid
        assert ("override what is declared for own.yaml" in result.why) == remark


@pytest.mark.parametrize("key", ["tiers", "default"])
def test_a_file_vouches_for_the_settings(run, key):
    run("verify", "examples/tiers.yaml", "--property", "own-cases", "--certificate", "c.json")
    made = json.loads(Path("c.json").read_text())
    other = min(set(made["casebase"]["outcomes"]) - {made["settings"]["default"]})
    made["settings"][key] = {"tiers": [], "default": other}[key]
    made = proved(made, True, {"method": "refutation"})
    assert checked(made | {"source": None}).valid
    assert "does not hold" in checked(made, "examples/tiers.yaml").why


def proofs_of_the_opposite(made, evidences):
    """Each of the `evidences` that checks for the other answer, with the solver's own proofs."""
    about = {key: made[key] for key in ("question", "casebase", "settings", "asked")}
    for evidence in evidences:
        with suppress(Rejected, cbr.InputError):
            check(proved(about, not made["answer"], evidence))
            yield evidence


@pytest.mark.parametrize("model", ["reason", "aacbr", "cautious", "preferences", "supported"])
def test_no_method_proves_a_property_that_fails(model):
    evidences = [{"method": method} for method in METHODS["verify", True]]
    evidences += [{"method": "monotone_forcing", "consistent": c} for c in (False, True)]
    failing = 0
    for seed in seeds(12):
        cases = random_casebase(seed, features=3, categories=True).casebase(sided=seed % 3 > 0)
        for name in sorted(PROPERTIES.keys() - {"nearest-cases" if model == "reason" else ""}):
            made = cbr.certify(Q("verify", model, property=name), cases)
            if not made["answer"]:
                failing += 1
                assert list(proofs_of_the_opposite(made, evidences)) == [], (seed, name)
    assert failing > 10


def test_no_steps_or_model_prove_the_opposite_in_the_logic():
    for seed in seeds(60):
        rng, cases = random.Random(seed), random_casebase(seed, features=2, rich=False).casebase()
        names = cases.vocabulary.names
        formula = random_formula(rng, names, 3)
        modal = ("BOX", "DIAMOND")
        texts = ["Compl", "2Mon", *(repr(f) for f in formula.nodes() if f.op.name in modal)]
        steps = [["witness", text, [-1] * len(names)] for text in texts]
        for _ in range(25):
            states = [[rng.randint(-len(texts), 1) for _ in names] for _ in range(3)]
            steps.append(
                [rng.choice(["instance", "instance", "Funct"]), rng.choice(texts), *states]
            )
        at = {"facts": [name for name in names if rng.random() < 0.5], "values": {}}
        roots = [rng.choice((1, -1)) * rng.randint(1, len(names) + 1) for _ in range(3)]
        evidences = [
            {"method": "model", "model": {"gates": [], "roots": roots}, "at": at, "steps": steps},
            *({"method": "model_checking", "at": state, "steps": steps} for state in (at, None)),
            *(
                {"method": "instances", "steps": steps, "rows": rows}
                for rows in ([], list(range(len(cases))))
            ),
        ]
        text = repr(formula)
        made = [cbr.certify(Q("holds", "aacbr", formula=text), cases)]
        for kind in ("sat", "valid"):
            made.append(cbr.certify(Q(kind, formula=text, pro=tuple(names))))
            if cbr.fit(cases, "reason").check():
                made.append(cbr.certify(Q(kind, "reason", formula=text), cases))
        assert [e for one in made for e in proofs_of_the_opposite(one, evidences)] == [], seed
