"""The decision procedure, on families of formulas and on questions about a casebase."""

import tempfile
from pathlib import Path

import bcl
import cbr
from benchmarks.cases import precedents
from benchmarks.timing import HEADER, best, command, faster, seconds, within
from solvers.engines.sat import Glucose


def literal_expansion(pro, con, anchors):
    """Two variables for each state, and a clause for each instance of 2Mon as it is defined."""
    size, solver = len(pro) + len(con), Glucose()
    clauses = [(2 * state + 1 + x,) for state, x in anchors]
    for state in range(1 << size):  # a con factor's bit is set when it is absent
        clauses.append((-2 * state - 1, -2 * state - 2))
        weaker = state
        while weaker:
            weaker = weaker - 1 & state
            clauses += [(-2 * weaker - 2, 2 * state + 2), (-2 * state - 1, 2 * weaker + 1)]
    solver.add(clauses)
    return solver.solve([])


def alone(job, formula, wanted, vocabulary=None, **options):
    answers = set()
    formula = bcl.parse(formula)
    taken = best(
        lambda: answers.add(bcl.satisfiable(formula, vocabulary, timeout=60, **options).result)
    )
    assert answers <= {wanted, None}
    return [job, seconds(taken) if wanted in answers else "unknown after 60 s", "", "", "", ""]


def rows():
    yield HEADER
    reasoner = cbr.fit(precedents(1000, 100))
    axp = reasoner.explain(reasoner.casebase[0].situation).axp().formula()
    x, anchor = reasoner.casebase[0].outcome, reasoner.anchor(1)
    update = bcl.diamond([], bcl.cn(anchor.facts[1:]) & bcl.t(0))
    with tempfile.TemporaryDirectory() as folder:
        cbr.save(reasoner.casebase, path := Path(folder) / "cases.yaml")
        checking = command("check", path)
        for job, question in {
            "is λ an implicant in every model": ["valid", f"Imp({axp}, {x})"],
            "is this update permitted": ["sat", update],
            "is λ an AXp in some model": ["sat", f"AXp({axp}, {x})"],
            "is λ a prime implicant in every model": ["valid", f"PImp({axp}, {x})"],
            "does this AXp formula hold": [
                "holds",
                f"AXp({axp}, {x})",
                "--case",
                ",".join(reasoner.casebase[0].situation.facts),
            ],
        }.items():
            taken = command("logic", *question, "--casebase", path)
            yield within(f"1,000 precedents × 100: {job}", taken, "`cbr check`", checking, 3)
    small = cbr.fit(precedents(30, 12))
    pro, con = ([f.name for f in small.vocabulary if f.side == x] for x in (1, 0))
    states = [
        sum(
            (f in small.anchor(row).facts) == (f in pro) and 1 << at
            for at, f in enumerate(pro + con)
        )
        for row in range(30)
    ]
    anchors = list(zip(states, small.casebase.outcomes.tolist()))
    text = bcl.parse(cbr.translate(small))
    for job, ours in {
        "30 precedents over 12 atoms, as a parsed formula": lambda: bool(
            bcl.satisfiable(text, small.vocabulary)
        ),
        "the same, as a casebase": lambda: small.on(small.casebase).check(),
    }.items():
        theirs = best(lambda: literal_expansion(pro, con, anchors))
        yield faster(job, best(ours), "literal expansion", theirs, 100)
    for pairs in (5, 20, 80):
        rule = " & ".join(f"(a{i} | b{i})" for i in range(pairs))
        sided = bcl.Vocabulary.of_sides(bcl.parse(rule).names())
        yield alone(
            f"`[](t(1) <-> φ)` over {2 * pairs} atoms, CMprec",
            f"[](t(1) <-> {rule})",
            True,
            sided,
            models="CMprec",
        )
        refuted = f"[](t(1) <-> {rule}) & <>(t(1) & ~a0 & ~b0)"
        yield alone(
            "the same, with a diamond that contradicts it", refuted, False, sided, models="CMprec"
        )
    for depth in (2, 8, 32):
        nested = "".join(f"[p{i}]<p{i + 1}>" for i in range(0, depth, 2))
        yield alone(
            f"Compl and {depth} alternating modalities",
            f"Compl & t(0) & {nested}t(1)",
            True,
            [f"p{i}" for i in range(depth + 2)],
        )
