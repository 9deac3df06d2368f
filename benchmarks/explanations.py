"""Each query against PySAT's own tool, on the same function.

Ours starts from the fitted reasoner, and compiles. Theirs starts from the finished Tseitin CNF,
and loads it. Lists stop at CAP entries on both sides. A cell is how many times faster we are.
"""

import multiprocessing
import random
from itertools import islice

from pysat.examples.lbx import LBX
from pysat.examples.musx import MUSX
from pysat.examples.optux import OptUx
from pysat.examples.primer import Primer
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF, And, Atom, Neg

import cbr
from benchmarks.cases import feature_sets, precedents, unsided
from benchmarks.timing import best, data, seconds, times

CAP, PATIENCE = 200, 5
QUERIES = [
    "one AXp (MUSX)",
    "one CXp (LBX)",
    "smallest AXp (OptUx)",
    "smallest CXp (RC2)",
    "all AXps (OptUx)",
    "all CXps (LBX)",
    "prime implicants (Primer)",
]


def weighted_cnf(decision):
    classifier, formula = decision.classifier, WCNF()
    own = [
        classifier.state.between(i, rank, rank) for i, rank in enumerate(decision.situation.ranks)
    ]
    hard = [-classifier.t[decision.x], classifier.state.valid()]
    formula.extend([[1], *([literal] for literal in hard)])
    for node in classifier.circuit.cone([*own, *hard]):
        if operands := classifier.circuit.gates[node]:
            formula.extend([[node, *(-x for x in operands)], *([-node, x] for x in operands)])
    formula.extend([[literal] for literal in own], weights=[1] * len(own))
    return formula


def as_formula(classifier, root):
    made = {1: Atom(True)}
    for node in classifier.circuit.cone([root]):
        parts = [made[x] if x > 0 else Neg(made[-x]) for x in classifier.circuit.gates[node]]
        made.setdefault(node, And(*parts) if parts[1:] else parts[0] if parts else Atom(f"x{node}"))
    return made[root] if root > 0 else Neg(made[-root])


def all_mcses(formula):
    with LBX(formula, use_cld=True) as lbx:
        return [lbx.block(found) for found in islice(lbx.enumerate(), CAP)]


THEIRS = [
    lambda f: MUSX(f, verbosity=0).compute(),
    lambda f: LBX(f, use_cld=True).compute(),
    lambda f: OptUx(f).compute(),
    lambda f: RC2(f).compute(),
    lambda f: list(islice(OptUx(f, unsorted=True).enumerate(), CAP)),
    all_mcses,
    lambda f: list(islice(Primer(f, implicates=False, unsorted=True).enumerate(), CAP)),
]
OURS = [
    lambda d: d.axp(ranges=False),
    lambda d: d.cxp(),
    lambda d: d.axp(smallest=True, ranges=False),
    lambda d: d.cxp(smallest=True),
    lambda d: list(d.axps(CAP, ranges=False)),
    lambda d: list(d.cxps(CAP)),
    lambda d: list(d.classifier.implicants(d.outcome, CAP)),
]


def patiently(work, setup=tuple):
    """The time taken, or None if it is not done within PATIENCE seconds."""
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    process = context.Process(target=lambda: queue.put(best(work, setup, most=5, budget=0.3)))
    process.start()
    process.join(PATIENCE)
    process.kill()
    if process.exitcode == 1:
        raise RuntimeError("the timed work failed")
    return None if queue.empty() else queue.get()


def row(name, reasoner, few_or_precedent):
    """Over three cases of the casebase; the prime implicants do not depend on the case."""
    cases = [case.situation for case in random.Random(0).sample(list(reasoner.casebase), 3)]
    decisions = [reasoner.explain(case) for case in cases]
    cnfs, cells = list(map(weighted_cnf, decisions)), [name]
    for at, (ours, theirs) in enumerate(zip(OURS, THEIRS)):
        primes = at == len(OURS) - 1
        if primes and reasoner.vocabulary.valued:
            cells.append("no ranges in Primer")
            continue

        def our_side(ours=ours, primes=primes):
            for case in cases[: 1 if primes else None]:
                del reasoner.classifier
                ours(reasoner.explain(case))

        first = decisions[0]
        given = (
            (lambda d=first: [as_formula(d.classifier, d.classifier.t[d.x])])
            if primes
            else lambda: [f.copy() for f in cnfs]
        )
        mine, other = (
            patiently(our_side),
            patiently(lambda *fs, theirs=theirs: list(map(theirs, fs)), given),
        )
        target = 1 if at == 1 else 10 if at > 3 and few_or_precedent else 2
        if mine is None:
            cells.append(
                f"both over {PATIENCE} s" if other is None else f"over {PATIENCE} s **missed**"
            )
            continue
        ratio = (other or PATIENCE) / mine
        missed = " **missed**" * (ratio < target and other is not None)
        cells.append(
            f"{'> ' * (other is None)}{times(ratio)}"
            f" ({seconds(mine / (1 if primes else 3))}){missed}"
        )
    return cells


def rows():
    yield ["casebase", *QUERIES]
    for features in (16, 50):
        for count in (100, 1000, 10_000):
            reasoner = cbr.fit(unsided(feature_sets(count, features), features))
            yield row(f"AA-CBR, {count:,} × {features}", reasoner, features <= 20)
    for count in (100, 1000, 10_000):
        yield row(f"reason, {count:,} × 50", cbr.fit(precedents(count, 50)), True)
    votes = cbr.load(data("house-votes.csv"), outcome_column="party", default="republican")
    yield row("House votes", cbr.fit(votes), True)
    yield row("mushroom", cbr.fit(cbr.load(data("mushroom-1000.json"))), False)
    yield row("trade secrets", cbr.fit(cbr.load(data("trade-secrets.yaml"))), True)
    yield row("COMPAS", cbr.fit(cbr.load(data("compas.csv"), data("compas.schema.yaml"))), True)
