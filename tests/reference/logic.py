"""BCL by its truth conditions. A model maps each state, a set of atoms, to a grade or OPEN."""

from functools import cache, reduce
from itertools import product
from operator import and_

import numpy as np

import bcl
from bcl.syntax.operators import Op
from tests.reference.horty import subsets

OPEN, ABSENT = -1, -2


@cache
def all_models(count, grades=2):
    """Every function from the states to a grade, ? or absent, with some state; a row a model."""
    labels = np.array([*range(grades), OPEN, ABSENT], np.int8)
    models = labels[np.indices([len(labels)] * (1 << count), np.int8).reshape(1 << count, -1).T]
    return np.asfortranarray(models[(models != ABSENT).any(axis=1)])


def truth(formula, sides, models, grades=2):
    """For each state in the order of `subsets(sides)`, the formula's truth in each model."""
    states = subsets(sides)
    label = dict(zip(states, models.T))
    exists = {s: label[s] != ABSENT for s in states}
    yes = np.ones(len(models), bool)

    def every(parts):
        return reduce(and_, parts, yes)

    def stronger(s, u, x):
        return all((p in u) >= (p in s) if sides[p] == x else (p in u) <= (p in s) for p in sides)

    @cache
    def reaches(s, cut, x):
        """At least the grade `cut` if x is 1, and else decided below it."""
        return label[s] >= cut if x else (label[s] >= 0) & (label[s] < cut)

    @cache
    def at(node, s):
        args = node.args
        match node.op:
            case Op.TRUE | Op.FALSE:
                return yes & (node.op is Op.TRUE)
            case Op.ATOM:
                return yes & (node.data in s)
            case Op.OUTCOME:
                return label[s] == node.data
            case Op.NOT:
                return ~at(args[0], s)
            case Op.AND:
                return every(at(arg, s) for arg in args)
            case Op.OR:
                return ~every(~at(arg, s) for arg in args)
            case Op.IMPLIES:
                return ~at(args[0], s) | at(args[1], s)
            case Op.IFF:
                return at(args[0], s) == at(args[1], s)
            case Op.BOX:
                fixed = set(node.data)
                return every(~exists[u] | at(args[0], u) for u in states if u & fixed == s & fixed)
            case Op.DIAMOND:
                return ~at(bcl.box(node.data, ~args[0]), s)
            case Op.COMPL:
                return every(exists.values())
            case Op.TWO_MON if s:  # It says the same at every state.
                return at(node, states[0])
            case Op.TWO_MON:
                triples = (t for t in product(states, states, (0, 1)) if stronger(*t))
                return every(
                    ~reaches(u, cut, x) | ~exists[v] | reaches(v, cut, x)
                    for (u, v, x), cut in product(triples, range(1, grades))
                )
        raise ValueError(node)

    found = np.array([at(formula, s) for s in states]).T
    at.cache_clear()  # or the arrays would wait for the garbage collector
    return found


def satisfiable(formula, sides, models=None, grades=2):
    models = all_models(len(sides), grades) if models is None else models
    return bool((truth(formula, sides, models, grades) & (models != ABSENT)).any())


@cache
def _precedent_models(sides, grades):
    models = all_models(len(sides), grades)
    return models[truth(bcl.COMPL & bcl.TWO_MON, dict(sides), models, grades)[:, 0]]


def precedent_models(sides, grades=2):
    return _precedent_models(tuple(sides.items()), grades)


def random_formula(rng, atoms, depth, special=True, grades=2):
    if depth == 0 or rng.random() < 0.1:
        leaves = [*map(bcl.atom, atoms), *map(bcl.t, range(grades)), bcl.t(1), bcl.t("?")]
        rare = [bcl.TRUE, bcl.FALSE] + [bcl.COMPL, bcl.TWO_MON] * 2 * special
        return rng.choice(rare if rng.random() < 0.12 else leaves)
    a, b = (random_formula(rng, atoms, depth - 1, special, grades) for _ in range(2))
    fixed = [p for p in atoms if rng.random() < 0.35]
    modal = [bcl.box(fixed, a), bcl.diamond(fixed, a)]
    return rng.choice([~a, a & b, a & b, a | b, a >> b, a.iff(b), *modal, *modal])
