"""Each query against PySAT's own tool, on the same function.

Ours starts from the fitted reasoner, and compiles. Theirs starts from the finished Tseitin CNF,
and loads it. Lists stop at CAP entries on both sides. A cell is how many times faster we are.
"""

import multiprocessing
import random
from dataclasses import replace
from itertools import islice

import numpy as np
from pysat.examples.lbx import LBX
from pysat.examples.musx import MUSX
from pysat.examples.optux import OptUx
from pysat.examples.primer import Primer
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF, And, Atom, Neg

import cbr
from bcl.circuits.forbidden import forbidden
from bcl.syntax.formula import atom
from benchmarks.cases import feature_sets, names, precedents, unsided
from benchmarks.timing import best, data, seconds, times

CAP, PATIENCE = 200, 3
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
    hard = [-classifier.t[decision.x], classifier.state.valid(), classifier.domain]
    formula.extend([[1], *([literal] for literal in hard)])
    for node in classifier.circuit.cone([*own, *hard]):
        if operands := classifier.circuit.gates[node]:
            formula.extend([[node, *(-x for x in operands)], *([-node, x] for x in operands)])
    formula.extend([[literal] for literal in own], weights=[1] * len(own))
    return formula


def as_formula(decision):
    classifier, made = decision.classifier, {1: Atom(True)}
    root = classifier.circuit.or_(classifier.t[decision.x], -classifier.domain)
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


def row(name, reasoner):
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
                for made in ("classifier", "compiled", "_domain"):
                    vars(reasoner).pop(made, None)
                forbidden.cache_clear()
                ours(reasoner.explain(case))

        first = decisions[0]
        given = (lambda d=first: [as_formula(d)]) if primes else lambda: [f.copy() for f in cnfs]
        mine, other = (
            patiently(our_side),
            patiently(lambda *fs, theirs=theirs: list(map(theirs, fs)), given),
        )
        target = 2 if len(reasoner.casebase) >= 1000 else 1
        if mine is None:
            cells.append(
                f"both over {PATIENCE} s" if other is None else f"over {PATIENCE} s **missed**"
            )
            continue
        ratio = (other or PATIENCE) / mine
        missed = " **missed**" if ratio < target and other is not None else ""
        over = "> " if other is None else ""
        cells.append(f"{over}{times(ratio)} ({seconds(mine / (1 if primes else 3))}){missed}")
    return cells


def constrained(casebase, count=6):
    """With rules that one factor brings or excludes another, less the cases that break them."""
    factors = random.Random(0).sample(range(len(casebase.vocabulary)), 2 * count)
    rules, kept = [], np.ones(len(casebase), bool)
    for at, (a, b) in enumerate(zip(factors[::2], factors[1::2])):
        first, second = (atom(casebase.vocabulary.names[index]) for index in (a, b))
        rules.append(first >> (~second if at % 2 else second))
        kept &= (casebase.ranks[:, a] == 0) | (casebase.ranks[:, b] != at % 2)
    return replace(casebase.take(np.flatnonzero(kept)), constraints=tuple(rules))


def with_categories(count, features):
    """Two more features, of 3 and 4 values."""
    rng, values = random.Random(0), {"court": list("abc"), "region": list("wxyz")}
    cases = [
        (dict.fromkeys(facts, True) | {name: rng.choice(own) for name, own in values.items()}, x)
        for facts, x in feature_sets(count, features)
    ]
    return cbr.Casebase.from_cases(
        cases, factors=names(features), categories=values, outcomes=[0, 1], default=0
    )


def graded(count, grades, features=6):
    """Numbers, graded by a noisy weighted sum, with equally many cases of each grade."""
    rng = np.random.default_rng(0)
    numbers = rng.random((count, features)).round(6)
    scores = numbers @ rng.uniform(0.5, 1.5, features) + rng.normal(0, 0.2, count)
    outcomes = np.searchsorted(np.quantile(scores, np.arange(1, grades) / grades), scores)
    rows = (dict(zip(names(features), row)) for row in numbers.tolist())
    return cbr.Casebase.from_cases(
        zip(rows, outcomes.tolist()),
        outcomes=list(range(grades)),
        dimensions=dict.fromkeys(names(features), "ascending"),
    )


def against_two_outcomes(grades, count=20_000):
    """Each cell is the time with this many grades over that with two outcomes, on five cases.
    Three grades must take at most five times as long."""
    reasoners = [cbr.fit(graded(count, scale)) for scale in (2, grades)]
    cases = [case.situation.values for case in reasoners[0].casebase.take(range(5))]
    cells = [f"{grades} grades over 2, {count:,} × 6 (less is better)"]
    for query in OURS[:-1]:
        two, many = (
            best(lambda own=own, query=query: [query(own.explain(case)) for case in cases])
            for own in reasoners
        )
        missed = " **missed**" if grades == 3 and many > 5 * two else ""
        cells.append(f"{times(many / two)} ({seconds(many / len(cases))}){missed}")
    return [*cells, "not compared"]


def casebases():
    for features in (16, 50):
        for count in (100, 1000, 10_000):
            yield (
                f"AA-CBR, {count:,} × {features}",
                unsided(feature_sets(count, features), features),
            )
    for count in (100, 1000, 10_000):
        yield f"reason, {count:,} × 50", precedents(count, 50)
    votes = cbr.load(data("house-votes.csv"), outcome_column="party", default="republican")
    yield "House votes", votes
    yield "mushroom", cbr.load(data("mushroom-1000.json"))
    yield "trade secrets", cbr.load(data("trade-secrets.yaml"))
    compas = cbr.load(data("compas.csv"), data("compas.schema.yaml"))
    yield "COMPAS", compas
    for count in (100, 1000):
        for name, made in (
            ("AA-CBR", unsided(feature_sets(3 * count, 50), 50)),
            ("reason", precedents(6 * count, 50)),
        ):
            yield f"{name}, {count:,} × 50, constraints", constrained(made).take(range(count))
        yield f"reason, {count:,} × 50, `--within`", replace(precedents(count, 50), within="f0")
        yield f"AA-CBR, {count:,} × 50, categories", with_categories(count, 48)
    yield "COMPAS, `--within`", replace(compas, within="Sex")
    yield "3 grades, 1,000 × 6", graded(1000, 3)


def rows():
    yield ["casebase", *QUERIES]
    for name, casebase in casebases():
        yield row(name, cbr.fit(casebase))
    for grades in (3, 10, 300):
        yield against_two_outcomes(grades)
