"""Checks that the formulas given to Z3 describe the reasoners that this package runs.

Z3 reasons over any order, while a definition lists its cases. So the quantified formulas are
interpreted on small casebases, and their values are compared with the reasoners' answers.
"""

from collections.abc import Callable, Mapping
from itertools import product
from random import Random
from typing import Any

import z3

import cbr
from proofs import bounded, induction, representation
from proofs.checking import require, result
from proofs.notation import DEFAULT, Case, subsets

METHOD = "interpreting the Z3 formulas on casebases, and comparing with the reasoners"
_CONNECTIVES: Mapping[int, Any] = {
    z3.Z3_OP_AND: lambda *parts: all(parts),
    z3.Z3_OP_OR: lambda *parts: any(parts),
    z3.Z3_OP_NOT: lambda part: not part,
    z3.Z3_OP_IMPLIES: lambda left, right: right or not left,
    z3.Z3_OP_EQ: lambda left, right: left == right,
    z3.Z3_OP_DISTINCT: lambda left, right: left != right,
    z3.Z3_OP_TRUE: lambda: True,
    z3.Z3_OP_FALSE: lambda: False,
}


def compiled(term: Any) -> Callable[[Mapping[str, Any], tuple[Any, ...]], Any]:
    """Compile a Z3 `term` to a function of each symbol's meaning and of the bound variables.
    Quantifiers range over the meaning of "cases"."""
    if z3.is_var(term):
        index = z3.get_var_index(term)
        return lambda _, bound: bound[-1 - index]
    if z3.is_quantifier(term):
        body, count, join = compiled(term.body()), term.num_vars(), all if term.is_forall() else any
        return lambda m, bound: join(
            body(m, bound + own) for own in product(m["cases"], repeat=count)
        )
    parts, name = list(map(compiled, term.children())), term.decl().name()
    if (connective := _CONNECTIVES.get(term.decl().kind())) is not None:
        return lambda m, bound: connective(*(part(m, bound) for part in parts))
    return lambda m, bound: m[name](*(part(m, bound) for part in parts)) if parts else m[name]


def _datasets(count: int, twins: bool) -> list[list[Case]]:
    rng, found = Random(0), []
    for _ in range(count):
        drawn = [(rng.choice(subsets("abc")[not twins :]), rng.choice("-+")) for _ in range(5)]
        found.append(list(dict.fromkeys(drawn)) if twins else list(dict(drawn).items()))
    return found


def _fit(dataset: list[Case], model: str) -> cbr.Reasoner:
    casebase = cbr.Casebase.from_cases(dataset, outcomes=["-", "+"], factors=list("abc"))
    return cbr.fit(casebase, model)


@result("Agreement: attacks and defence in Lemma 9", METHOD, "100 seeded casebases over 3 features")
def lemma_9_is_about_aacbr() -> None:
    """The least fixed point of the proof's "defends" has the default in it exactly when AA-CBR
    predicts the default, twins included."""
    data, team = z3.Consts("data team", induction.Cases)
    defends = compiled(induction.defends(data, team, induction.this))
    for dataset in _datasets(100, twins=True):
        cases, reasoner = list({DEFAULT, *dataset}), _fit(dataset, "aacbr")
        meaning = {"cases": cases, "data": cases, "outcome": lambda case: case[1]}
        meaning |= {"le": lambda a, b: a[0] <= b[0], "member": lambda case, among: case in among}
        for new in subsets("abc")[4:]:
            stage, before = list[Case](), None
            while stage != before:
                before, known = stage, meaning | {"team": stage, "new": (new, "")}
                stage = [case for case in cases if defends(known | {"this": case}, ())]
            require((DEFAULT in stage) == (reasoner.predict(new).outcome == "-"), "they agree")


@result(
    "Agreement: conciseness in Theorems 16 and 23", METHOD, "100 seeded casebases over 3 features"
)
def theorem_23_is_about_caacbr() -> None:
    """The cases that cAA-CBR keeps meet the proof's condition at every case, and all the cases do
    not always."""
    kept, data = z3.Consts("kept data", induction.Cases)
    concise, whole = compiled(induction.concise_at(kept, data, "rest")), []
    for dataset in _datasets(100, twins=False):
        reasoner: Any = _fit(dataset, "cautious")
        meaning = {"cases": dataset, "data": dataset, "outcome": lambda case: case[1]}
        meaning["member"] = lambda case, among: case in among
        meaning["predict"] = lambda among, case: _fit(among, "aacbr").predict(case[0]).outcome
        ours, everything = (
            all(
                concise(meaning | {"kept": s, "this": c, "rest": [o for o in s if o != c]}, ())
                for c in dataset
            )
            for s in ([dataset[row] for row in reasoner.concise], dataset)
        )
        require(ours, "they agree")
        whole.append(everything)
    require(not all(whole), "the condition can fail")


@result(
    "Agreement: the chains of the bounded proofs", METHOD, "100 seeded casebases over 3 features"
)
def chains_are_about_aacbr() -> None:
    """The prediction that Z3 is given over every partial order is AA-CBR's."""
    chain = bounded.Chain(5)
    relevant = [z3.Bool(f"relevant{at}") for at in chain.cases]
    against = compiled(z3.simplify(chain.predicts_against(chain.present, relevant), elim_and=False))
    for dataset in _datasets(100, twins=False):
        cases, reasoner = (
            [DEFAULT, *sorted(dataset, key=lambda c: len(c[0]))],
            _fit(dataset, "aacbr"),
        )
        padded = list(enumerate([*cases, *[DEFAULT] * 6][:6]))
        meaning = {f"present{at}": at < len(cases) for at, _ in padded}
        meaning |= {f"against{at}": case[1] == "+" for at, case in padded}
        meaning |= {f"less{a, b}": x[0] < y[0] for (a, x), (b, y) in product(padded, padded)}
        for new in subsets("abc")[4:]:
            known = meaning | {f"relevant{at}": case[0] <= new for at, case in padded}
            require(against(known, ()) == (reasoner.predict(new).outcome == "+"), "they agree")


@result("Agreement: anchors and conflicts", METHOD, "every two precedents over 3 factors")
def anchors_are_the_products() -> None:
    """The sets that the representation theorems call anchors are in the wrong order exactly when
    the reason model finds a conflict."""
    r, factor = representation, {name: z3.Const(name, representation.Factor) for name in "pqd"}
    sides, solver = {"p": "1", "q": "1", "d": "0"}, z3.Solver()
    solver.add(z3.Distinct(*factor.values()))

    def written(names: Any) -> Any:
        found = z3.EmptySet(r.Factor)
        for name in names:
            found = z3.SetAdd(found, factor[name])
        return found

    ones, zeros = (
        [(s, x, reason) for s in subsets("pqd") for reason in subsets(own) if reason <= s]
        for x, own in (("1", "pq"), ("0", "d"))
    )
    for one, zero in product(ones, zeros):
        values = map(written, ("pq", one[0], one[2], zero[0], zero[2]))
        clash = z3.substitute(
            r.weaker(r.ANCHOR1, r.ANCHOR0), *zip((r.pro, r.s1, r.x1, r.s0, r.x0), values)
        )
        consistent = cbr.fit(cbr.Casebase.from_cases([one, zero], factors=sides)).check()
        require(solver.check(clash if consistent else z3.Not(clash)) == z3.unsat, "they agree")
