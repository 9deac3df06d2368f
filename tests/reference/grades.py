"""Graded precedent with blanks, read literally. A row is (values, grade), and None is a blank."""

from itertools import combinations, permutations, product

import cbr

SCALE = range(3)
WIDE = (-5, *SCALE, 7)  # stands for all numbers


def random_rows(rng, grades, blanks=0.0, size=6):
    def cell():
        return None if rng.random() < blanks else rng.choice(SCALE)

    return [((cell(), cell()), rng.randrange(grades)) for _ in range(rng.randint(1, size))]


def casebase(rows, grades, bounded=True, **keys):
    """b counts downwards, so it is stored negated."""
    ends = ({"min": 0, "max": 2}, {"min": -2, "max": 0}) if bounded else ({}, {})
    cases = [
        {
            "values": {n: s * v for n, s, v in zip("ab", (1, -1), values) if v is not None},
            "unknown": [n for n, v in zip("ab", values) if v is None],
            "outcome": f"g{grade}",
        }
        for values, grade in rows
    ]
    dimensions = {
        name: {"order": way, "integer": True, **end}
        for name, way, end in zip("ab", ("ascending", "descending"), ends)
    }
    outcomes = [f"g{grade}" for grade in range(grades)]
    return cbr.Casebase.from_cases(cases, outcomes=outcomes, dimensions=dimensions, **keys)


def fillings(values, bounded=True):
    return list(product(*((SCALE if bounded else WIDE) if v is None else [v] for v in values)))


def at_most(lower, upper):
    return all(a <= b for a, b in zip(lower, upper))


def conflicts(rows, quantifier=all, bounded=True):
    return {
        (i, j)
        for (i, (low, y)), (j, (high, z)) in permutations(enumerate(rows), 2)
        if y > z
        and quantifier(
            at_most(*pair) for pair in product(fillings(low, bounded), fillings(high, bounded))
        )
    }


def bounds(rows, grades, case, bounded=True):
    floors = (y for v, y in rows if all(at_most(f, case) for f in fillings(v, bounded)))
    ceilings = (y for v, y in rows if all(at_most(case, f) for f in fillings(v, bounded)))
    return max(floors, default=0), min(ceilings, default=grades - 1)


def smallest_removals(rows):
    pairs = conflicts(rows)
    for size in range(len(rows) + 1):
        sets = map(set, combinations(range(len(rows)), size))
        if found := [gone for gone in sets if all(gone & set(pair) for pair in pairs)]:
            return found
    raise AssertionError


def fewest_steps(rows, grades):
    ordered = conflicts([(values, 1) for values, _ in rows] + [(values, 0) for values, _ in rows])
    pairs = [(i, j - len(rows)) for i, j in ordered]
    return min(
        sum(abs(new - y) for new, (_, y) in zip(labels, rows))
        for labels in product(range(grades), repeat=len(rows))
        if all(labels[i] <= labels[j] for i, j in pairs)
    )
