"""Explanations of any function, by listing its situations."""

from itertools import product

from tests.reference import aacbr, horty
from tests.reference.horty import subsets

MODELS = ["reason", "result", "aacbr", "cautious"]


def predictor(plain, model):
    if model in ("aacbr", "cautious"):
        return aacbr.predictor(plain, model)
    return lambda situation: horty.predict(plain, situation, model)


def table(plain, model):
    predict = predictor(plain, model)
    return [(situation, predict(situation)) for situation in plain.situations()]


def minimal(sets):
    return {s for s in sets if not any(other < s for other in sets)}


def sufficient(rows, case, outcome, fixed):
    return all(x == outcome for s, x in rows if all(s[f] == case[f] for f in fixed))


def axps(rows, case, outcome):
    return minimal({fixed for fixed in subsets(case) if sufficient(rows, case, outcome, fixed)})


def cxps(rows, case, outcome):
    return minimal(
        {free for free in subsets(case) if not sufficient(rows, case, outcome, set(case) - free)}
    )


def meets(plain, situation, term):
    """Is a term, as in JSON output, true of a situation?"""
    for name, condition in term.items():
        value = plain.level(name, situation[name])
        if not isinstance(condition, dict):
            if value != condition:
                return False
            continue
        bound = {key: plain.level(name, v) for key, v in condition.items()}
        if not bound.get("min", value) <= value <= bound.get("max", value):
            return False
        if not bound.get("above", value - 1) < value < bound.get("below", value + 1):
            return False
    return True


def extent(plain, term):
    """A term as the set of values that it allows for each feature."""
    return tuple(
        frozenset(
            v for v in values if meets(plain, {name: v}, {name: term[name]} if name in term else {})
        )
        for name, values in plain.domains().items()
    )


def prime_implicants(plain, rows, outcome):
    def ranges(name, values):
        if name == "colour":
            return [frozenset(values), *(frozenset([v]) for v in values)]
        return [
            frozenset(values[i:j])
            for i in range(len(values))
            for j in range(i + 1, len(values) + 1)
        ]

    good = [
        box
        for box in product(*(ranges(*entry) for entry in plain.domains().items()))
        if {x for s, x in rows if all(map(frozenset.__contains__, box, s.values()))} == {outcome}
    ]
    return {b for b in good if not any(o != b and all(map(frozenset.issubset, b, o)) for o in good)}
