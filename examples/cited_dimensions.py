"""A second reading of the reason model with dimensions, and how it relates to the built-in one.

The built-in reading keeps a dimension that a reason does not name, at the precedent's own value.
This one drops it, as both drop a factor that a reason does not name.

    cbr compare --features 2 --dimensions 1 --model examples/cited_dimensions.py:cited_only \\
        --against reason
"""

import cbr


@cbr.definition
def cited_only(cases, query):
    """A precedent binds a query that is as strong on its factors and on the dimensions it cites."""

    def forces(case):
        dimensions = (
            case.cites(name).implies(query.stronger(case.anchor, case.outcome, on=name))
            for name in cases.dimensions
        )
        factors = query.stronger(case.anchor, case.outcome, on=cases.factors)
        return case.present & factors & cases.algebra.all(dimensions)

    return [cases.algebra.any(forces(c) for c in cases if c.outcome == x) for x in (0, 1)]


def never_opposed(r, built_in: cbr.Reasoner, query):
    """Where both readings decide, they decide alike."""
    return (r(query).decided & built_in(query).decided).implies(r(query) == built_in(query))
