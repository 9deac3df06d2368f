"""The most-on-point rule of Ashley's HYPO, turned into a reasoner, and a claim about it.

HYPO makes arguments and does not predict, so the last step here is one way to get an outcome.

    cbr verify --features 3 --model examples/most_on_point.py:hypo --property own-cases
    cbr compare --features 3 --model examples/most_on_point.py:hypo --against result
"""

import cbr


@cbr.definition
def hypo(cases, query):
    """A side wins if it can cite a most-on-point case, and the other side cannot."""
    algebra = cases.algebra

    def shared(case, names):
        return [case.situation[name] & query[name] for name in names]

    def citable(case):
        """The case shares with the query some factor that favours its own outcome."""
        return algebra.any(shared(case, cases.favouring(case.outcome)))

    def more_on_point(other, case):
        """The other case shares with the query all the factors that this one does, and more."""
        pairs = list(zip(shared(case, cases.factors), shared(other, cases.factors)))
        return algebra.all(a.implies(b) for a, b in pairs) & algebra.any(~a & b for a, b in pairs)

    def best(case):
        return citable(case) & ~cases.some(lambda c: citable(c) & more_on_point(c, case))

    return [algebra.any(c.present & best(c) for c in cases if c.outcome == x) for x in (0, 1)]


def needs_a_factor(r, query):
    """A case with none of the factors a, b and c is never decided."""
    return r(query).decided.implies(query["a"] | query["b"] | query["c"])
