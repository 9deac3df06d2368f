import json
import shlex
import shutil
from pathlib import Path

import pytest

from solvers.sat import Glucose

SECRETS, CRIMES = "examples/trade-secrets.yaml", "examples/crimes.yaml"
STORED = Path(__file__).parent / "certificates"
QUESTIONS = {
    "consistent": (f"check {SECRETS}", 0),
    "inconsistent": ("check examples/loans.csv --schema examples/loans.schema.yaml", 1),
    "coherent": (f"check {CRIMES}", 0),
    "counterexample": (f"verify {CRIMES}", 1),
    "holds": (f"verify {CRIMES} --property nearest-cases", 0),
    "synthesised": ("verify --features 4", 1),
    "all-hold": ("verify --features 3", 0),
    "valid": (f"logic valid 'Imp(deceived & ~reversible, plaintiff)' --casebase {SECRETS}", 0),
    "satisfiable": ("logic sat 'Compl & []<p>t(1) & t(0)' --atoms p,q --engine smt", 0),
    "model-check": (
        f"logic holds 'AXp(homicide & ~self_defence, guilty)' --casebase {CRIMES} --case homicide",
        0,
    ),
}


def certify(run, name):
    line, status = QUESTIONS[name]
    run(*shlex.split(line), "--certificate", "c.json", status=status)
    return json.loads(Path("c.json").read_text())


def rejected(run, certificate, *options):
    Path("c.json").write_text(json.dumps(certificate))
    return run("certificate", "c.json", *options, "--json", status=1)["valid"] is False


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_certificate_checks_without_a_solver_and_only_for_its_answer(run, name, monkeypatch):
    certificate = certify(run, name)
    monkeypatch.delattr(Glucose, "solve")
    assert run("certificate", "c.json", "--json")["valid"] is True
    assert rejected(run, certificate | {"answer": not certificate["answer"]})


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.stem)
def test_stored_certificates_keep_checking(run, path):
    """These are format version 1. Keep them checking when an encoding changes."""
    shutil.copy(path, "c.json")
    assert run("certificate", "c.json", "--json")["valid"] is True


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
        ("all-hold", "question.options.features", 4),
        ("all-hold", "evidence.solver.-1.drat", "0\n"),
        ("all-hold", "evidence.solver.-1.cnf", "p cnf 1 2\n1 0\n-1 0\n"),
        ("all-hold", "evidence.solver.-1.core", [-1]),
        ("valid", "question.formula", "Imp(deceived, plaintiff)"),
        ("valid", "casebase.cases.0.reason", ["deceived", "security"]),
        ("satisfiable", "evidence.solver.0.model", "AA=="),
        ("satisfiable", "question", {"kind": "nonsense"}),
    ],
)
def test_tampering_is_caught(run, name, path, value):
    part = certificate = certify(run, name) | {"source": None}
    *parents, last = (int(key) if key.lstrip("-").isdigit() else key for key in path.split("."))
    for key in parents:
        part = part[key]
    part[last] = value
    assert rejected(run, certificate)


def test_a_certificate_belongs_to_its_casebase(run):
    certificate = certify(run, "coherent")
    assert rejected(run, certificate, "--casebase", SECRETS)
    Path(CRIMES).write_text(
        Path(CRIMES).read_text().replace("default: innocent", "default: guilty")
    )
    assert rejected(run, certificate)
    assert "not a certificate" in run("certificate", SECRETS, status=2)


def test_no_choice_of_landmarks_certifies_an_inconsistent_casebase(run):
    Path("bad.yaml").write_text("factors: {a: 1}\ncases: [{outcome: 1}, {facts: [a], outcome: 0}]")
    run("check", "bad.yaml", "--certificate", "c.json", status=1)
    certificate = json.loads(Path("c.json").read_text()) | {"answer": True}
    for landmarks in ([], ["1"], ["2"], ["1", "2"]):
        assert rejected(run, certificate | {"evidence": {"landmarks": landmarks}})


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


@pytest.mark.parametrize("model", ["reason", "aacbr", "cautious"])
def test_a_shorter_proof_is_certified_by_the_plain_encoding(run, model, monkeypatch):
    monkeypatch.setattr("cbr.verification.search.PLAINLY_ENCODED", 0)
    asked = "verify", SECRETS, "--model", model, "--certificate", "c.json", "--json"
    assert run(*asked)["method"] != "SAT"
    assert run("certificate", "c.json", "--json")["valid"] is True
