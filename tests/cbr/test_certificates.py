import json
import random
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cbr
from cbr.checker.claims import check
from cbr.definitions.properties import PROPERTIES
from cbr.reasoners.registry import MODELS
from solvers.engines.sat import Glucose, Session
from tests.reference.casebases import random_casebase, seeds
from tests.reference.logic import random_formula
from tests.reference.reasoners import PLAIN
from tests.reference.variants import random_tiers

SECRETS, CRIMES = "examples/trade-secrets.yaml", "examples/crimes.yaml"
STORED = Path(__file__).parent / "certificates"
QUESTIONS = {
    "consistent": (f"check {SECRETS}", 0),
    "inconsistent": ("check examples/loans.csv --schema examples/loans.schema.yaml", 1),
    "coherent": (f"check {CRIMES}", 0),
    "counterexample": (f"verify {CRIMES}", 1),
    "holds": (f"verify {CRIMES} --property nearest-cases", 0),
    "cautious": (f"verify {CRIMES} --model cautious", 0),
    "tiers": ("verify examples/tiers.yaml --property a-fortiori", 0),
    "supports": ("verify examples/supports.yaml --model supported --cautious", 0),
    "forcing": (f"verify {SECRETS} --model reason --property own-cases", 0),
    "thresholds": ("verify examples/loans.csv --thresholds learn --incoherent majority", 0),
    "synthesised": ("verify --features 4", 1),
    "all-hold": ("verify --features 3", 0),
    "valid": (f"logic valid 'Imp(deceived & ~reversible, plaintiff)' --casebase {SECRETS}", 0),
    "possible": (f"logic sat '<>(deceived & reversible & t(0))' --casebase {SECRETS}", 0),
    "satisfiable": ("logic sat 'Compl & []<p>t(1) & t(0)' --atoms p,q --engine smt", 0),
    "model-check": (
        f"logic holds 'AXp(homicide & ~self_defence, guilty)' --casebase {CRIMES} --case homicide",
        0,
    ),
}
pytestmark = pytest.mark.usefixtures("folder")


def certify(run, name):
    line, status = QUESTIONS[name]
    run(*shlex.split(line), "--certificate", "c.json", status=status)
    return json.loads(Path("c.json").read_text())


def stored(name):
    return json.loads((STORED / f"{name}.json").read_text())


def rejected(run, certificate, *options):
    Path("c.json").write_text(json.dumps(certificate))
    return run("certificate", "c.json", *options, "--json", status=1)["valid"] is False


def tampered(certificate, path, value):
    part = certificate = certificate | {"source": None}
    *parents, last = (int(key) if key.lstrip("-").isdigit() else key for key in path.split("."))
    for key in parents:
        part = part[key]
    part[last] = value
    return certificate


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_certificate_checks_without_a_solver_and_only_for_its_answer(run, name, monkeypatch):
    certificate = certify(run, name)
    monkeypatch.delattr(Glucose, "solve")
    assert run("certificate", "c.json", "--json")["valid"] is True
    assert rejected(run, certificate | {"answer": not certificate["answer"]})


def test_the_checker_loads_none_of_the_search(run):
    Path("c.json").write_text(json.dumps(certify(run, "valid") | {"source": None}))
    script = """
import sys, cbr.cli
cbr.cli.cli.main(["certificate", "c.json"], standalone_mode=False)
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    search = (
        "pysat",
        "z3",
        "solvers.engines",
        "solvers.dominance",
        "cbr.verification",
        "bcl.deciding",
    )
    assert loaded[0] == "Valid:" and not [name for name in loaded if name.startswith(search)]


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.stem)
def test_stored_certificates_keep_checking_when_the_search_changes(run, path, monkeypatch):
    """Released versions wrote these. Never write them again."""
    clauses = Session._clauses
    monkeypatch.setattr(Session, "_clauses", lambda s: ([c[::-1] for c in b] for b in clauses(s)))
    monkeypatch.setattr("cbr.verification.search.SMALL", 0)
    shutil.copy(path, "c.json")
    assert run("certificate", "c.json", "--json")["valid"] is True
    old = json.loads(path.read_text())
    assert rejected(run, old | {"answer": not old["answer"]})


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("consistent", "evidence.landmarks", ["c1"]),
        ("consistent", "casebase.cases.1.facts", ["deceived", "disclosed"]),
        ("inconsistent", "evidence.conflict", ["A1", "A2"]),
        ("valid", "question.model", None),
        ("inconsistent", "evidence.conflict", ["A3", "A3"]),
        ("coherent", "casebase.cases.2.facts", ["homicide"]),
        ("counterexample", "evidence.situations.added.facts", ["homicide"]),
        ("counterexample", "question.model", "cautious"),
        ("holds", "question.property", "cautious-monotonicity"),
        ("holds", "evidence.solver", []),
        ("synthesised", "question.options.features", 3),
        ("synthesised", "question.options.max_cases", 3),
        ("synthesised", "evidence.casebase.default", "+"),
        ("synthesised", "evidence.casebase.outcomes", ["+", "-"]),
        ("synthesised", "evidence.casebase.within", "a"),
        ("all-hold", "question.options.features", 4),
        ("all-hold", "evidence.solver.-1.drat", "0\n"),
        ("all-hold", "evidence.solver.-1.cnf", "p cnf 1 2\n1 0\n-1 0\n"),
        ("all-hold", "evidence.solver.-1.core", [-1]),
        ("valid", "question.formula", "Imp(deceived, plaintiff)"),
        ("valid", "casebase.cases.0.reason", ["deceived", "security"]),
        ("satisfiable", "evidence.solver.0.model", ""),
        ("satisfiable", "question", {"kind": "nonsense"}),
    ],
)
def test_tampering_with_format_1_is_caught(run, name, path, value):
    assert rejected(run, tampered(stored(name), path, value))


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("consistent", "casebase.ranks.0", "11"),
        ("consistent", "casebase.ranks.0", "12"),
        ("consistent", "question.kind", "verify"),
        ("inconsistent", "evidence.rows", [0, 1]),
        ("inconsistent", "casebase.features.1.side", 0),
        ("coherent", "casebase.ranks.1", "0000"),
        ("counterexample", "evidence.situations.added.facts", ["homicide"]),
        ("counterexample", "question.model", "cautious"),
        ("counterexample", "casebase.constraints", ["~truth"]),
        ("counterexample", "settings.default", "guilty"),
        ("holds", "question.property", "cautious-monotonicity"),
        ("holds", "evidence.proofs", []),
        ("holds", "evidence.method", "own_cases"),
        ("holds", "evidence.method", "concise_cases"),
        ("cautious", "question.model", "aacbr"),
        ("cautious", "question.property", "monotonicity"),
        ("forcing", "casebase.ranks.0", "11"),
        ("forcing", "evidence.consistent", False),
        ("forcing", "casebase.reasons.1.1", {"disclosed": True, "reversible": True}),
        ("synthesised", "question.options.features", 3),
        ("synthesised", "question.options.max_cases", 3),
        ("all-hold", "question.options.features", 4),
        ("all-hold", "question.options.empty_case", True),
        ("all-hold", "evidence.proofs.1.drat", "0\n"),
        ("all-hold", "evidence.proofs.1.cnf", "p cnf 1 2\n1 0\n-1 0\n"),
        ("valid", "question.formula", "Imp(deceived, plaintiff)"),
        ("valid", "question.model", None),
        ("valid", "evidence.rows", []),
        ("valid", "evidence.steps", []),
        ("possible", "evidence.model.roots.1", -1),
        ("satisfiable", "evidence.model.roots.0", -1),
        ("satisfiable", "question.formula", "Compl & []t(1) & t(0)"),
        ("satisfiable", "question", {"kind": "nonsense"}),
        ("model-check", "question.case", {}),
    ],
)
def test_tampering_with_format_2_is_caught(run, name, path, value):
    assert rejected(run, tampered(certify(run, name), path, value))


def test_the_order_of_a_stored_cnf_does_not_matter(run):
    certificate = certify(run, "holds")
    head, *lines = certificate["evidence"]["proofs"][0]["cnf"].splitlines()
    mixed = [head, *(" ".join([*line.split()[-2::-1], "0"]) for line in reversed(lines))]
    certificate["evidence"]["proofs"][0]["cnf"] = "\n".join(mixed)
    Path("c.json").write_text(json.dumps(certificate))
    assert cbr.check_certificate("c.json").valid


@pytest.mark.parametrize("name", ["coherent", "thresholds"])
def test_a_certificate_belongs_to_its_casebase(run, name):
    certificate = certify(run, name)
    assert rejected(run, certificate, "--casebase", SECRETS)
    for path, old, new in (
        (CRIMES, "default: innocent", "default: guilty"),
        ("examples/loans.csv", "52000", "1"),
    ):
        Path(path).write_text(Path(path).read_text().replace(old, new))
    assert rejected(run, certificate) and rejected(run, stored("coherent"))
    assert "not a certificate" in run("certificate", SECRETS, status=2)


def test_the_whole_question_is_shown(run):
    run(
        "logic",
        "holds",
        "t(innocent)",
        "--casebase",
        CRIMES,
        "--case",
        "",
        "--certificate",
        "c.json",
    )
    assert '"case": {}' in run("certificate", "c.json")
    run("check", "examples/loans.csv", "--within", "year", "--certificate", "c.json")
    assert '"within": "year"' in run("certificate", "c.json")


def round_trip(question, casebase=None):
    made = cbr.certify(question, casebase)
    cbr.write_certificate("c.json", made)
    checked = cbr.check_certificate("c.json")
    assert checked.valid, checked.why
    return made


@pytest.mark.parametrize("model", PLAIN)
def test_every_answer_of_the_search_is_one_of_the_definitions(model):
    methods = set()
    for seed in seeds(25):
        plain = random_casebase(seed, categories=True)
        tiers = random_tiers(random.Random(seed), list(plain.domains()))
        casebase = plain.casebase(sided=seed % 3 > 0, tiers=tiers)
        options = (
            {"incoherent": ["keep", "majority", "drop"][seed % 3]} if MODELS[model].options else {}
        )
        round_trip(cbr.Question("check", model, options), casebase)
        for name in PROPERTIES.keys() - ({"nearest-cases"} if not options else set()):
            made = round_trip(cbr.Question("verify", model, options, name), casebase)
            assert made["answer"] == cbr.verify(cbr.fit(casebase, model, **options), name).holds
            methods.add(made["evidence"]["method"])
    assert len(methods) >= 2


@pytest.mark.parametrize("model", PLAIN)
@pytest.mark.parametrize("bounds", [{}, {"incoherent": True, "empty_case": True, "max_cases": 3}])
def test_answers_about_all_casebases(model, bounds):
    for name in ("cautious-monotonicity", "monotonicity", "own-cases", "respects-precedent"):
        round_trip(cbr.Question("verify-all", model, {"features": 3, **bounds}, name))


def test_answers_in_the_logic():
    answers = set()
    for seed in seeds(60):
        rng = random.Random(seed)
        casebase = random_casebase(seed, features=3, rich=False).casebase()
        names = casebase.vocabulary.names
        text = repr(random_formula(rng, names, 3))
        questions = [
            cbr.Question("holds", "aacbr", formula=text),
            cbr.Question("holds", "reason", formula=text, case={}),
        ]
        if cbr.fit(casebase, "reason").check():
            questions += [cbr.Question(kind, "reason", formula=text) for kind in ("sat", "valid")]
        found = [round_trip(question, casebase) for question in questions]
        for kind, models in (("sat", "CM"), ("valid", "CMprec")):
            found.append(
                round_trip(cbr.Question(kind, formula=text, pro=tuple(names), models=models))
            )
        answers |= {(made["question"]["kind"], made["answer"]) for made in found}
    assert len(answers) == 6


@pytest.mark.parametrize(
    ("question", "extra"),
    [
        (cbr.Question("check"), {"property": "cumulativity"}),
        (cbr.Question("verify", "cautious", property="cut"), {"formula": "t(1)"}),
        (cbr.Question("verify", "aacbr", property="monotonicity"), {"premises": ("a",)}),
        (cbr.Question("sat", formula="t(1)"), {"case": {}}),
        (cbr.Question("sat", formula="t(1)"), {"con": ("a",)}),
    ],
)
def test_a_question_says_no_more_than_was_checked(question, extra, tmp_path):
    casebase = cbr.Casebase.from_cases([(["a"], 1), ([], 0)], factors={"a": "1"})
    made, (part,) = cbr.certify(question, casebase), extra
    for more in (extra, {"approved": True}):
        cbr.write_certificate(tmp_path / "c.json", made | {"question": made["question"] | more})
        checked = cbr.check_certificate(tmp_path / "c.json")
        assert (checked.valid, checked.why) == (False, f"its question takes no {min(more)}")
    with pytest.raises(cbr.InputError, match=f"takes no {part}"):
        cbr.certify(cbr.Question(**vars(question) | extra), casebase)


@pytest.mark.parametrize("name", ["a-fortiori", "respects-precedent"])
def test_directions_are_those_of_the_cases_left_once_twins_are_dropped(name):
    """All the cases teach that a favours 0, and the two that are left that it favours 1."""
    cases = [
        (["a"], 1),
        ([], 0),
        (["a", "b"], 1),
        *[(["a", "b"], 0)] * 5,
        (["b"], 0),
        *[(["b"], 1)] * 5,
    ]
    casebase, options = cbr.Casebase.from_cases(cases), {"incoherent": "drop"}
    made = cbr.certify(cbr.Question("verify", "aacbr", options, name), casebase)
    assert made["answer"] is cbr.verify(cbr.fit(casebase, "aacbr", **options), name).holds is True
    assert check(json.loads(json.dumps(made))) == len(made["evidence"]["proofs"])
