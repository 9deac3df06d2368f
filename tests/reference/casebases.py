"""Random small casebases, and every situation over them. A situation is a dict of values."""

import os
import random
from dataclasses import dataclass, replace
from itertools import product

import cbr

LEVELS = ["none", "some", "strict"]
COLOURS = ["blue", "green", "red"]


def seeds(count):
    """CBR_TEST_SCALE multiplies every seeded test, for a long differential run."""
    return range(int(count * float(os.environ.get("CBR_TEST_SCALE", 1))))


@dataclass(frozen=True)
class Plain:
    sides: dict  # every ordered feature: the outcome that higher values favour
    factors: list
    cases: list  # (values, outcome, reason or None)
    default: int = 0
    numeric: bool = False  # a dimension "n", whose known values are among 10, 20 and 30
    ordered: bool = False  # a dimension "care"
    category: bool = False  # a category "colour"
    constrained: bool = False  # a -> ~b

    def domains(self):
        found = {name: [False, True] for name in self.factors}
        if self.numeric:
            known = {values["n"] for values, _, _ in self.cases}
            known |= {reason["n"] for _, _, reason in self.cases if reason and "n" in reason}
            found["n"] = sorted([1, *known, *(value + 1 for value in known)])
        if self.ordered:
            found["care"] = LEVELS
        if self.category:
            found["colour"] = COLOURS
        return found

    def situations(self, constrained=True):
        domains = self.domains()
        every = (dict(zip(domains, values)) for values in product(*domains.values()))
        return [s for s in every if not (constrained and self.constrained and s["a"] and s["b"])]

    def level(self, name, value):
        return LEVELS.index(value) if name == "care" else value

    def with_cases(self, cases):
        return replace(self, cases=list(cases))

    def casebase(self, sided=True, **keys):
        keys["factors"] = {f: str(self.sides[f]) if sided else None for f in self.factors}
        keys["dimensions"] = {}
        if self.numeric:
            direction = "ascending" if self.sides["n"] else "descending"
            keys["dimensions"]["n"] = direction if sided else None
        if self.ordered:
            keys["dimensions"]["care"] = LEVELS
        keys["categories"] = {"colour": COLOURS} if self.category else {}
        keys["constraints"] = ["a -> ~b"] * self.constrained
        return cbr.Casebase.from_cases(self.cases, outcomes=[0, 1], default=self.default, **keys)


def plain_values(situation):
    """A situation of the product as a dict."""
    return {name: situation.value(index) for index, name in enumerate(situation.vocabulary.names)}


def random_casebase(seed, *, features=4, most=7, categories=False, rich=True, reasons=True):
    """Small spaces make twins, duplicates, ∅, empty reasons and one-sided cases common."""
    rng = random.Random(seed)
    numeric, ordered, category = (rich and rng.random() < 0.25 for _ in range(3))
    category &= categories
    count = max(0, rng.randint(features // 2, features) - numeric - ordered - category)
    factors = list("abcdefgh"[:count])
    sides = {name: rng.randint(0, 1) for name in [*factors, *["n"] * numeric]}
    sides |= {"care": 1} if ordered else {}
    constrained = rich and count > 1 and rng.random() < 0.2
    bias, density, cases = rng.choice([0, 0.5, 0.5, 0.5, 0.5, 1]), rng.uniform(0.2, 0.7), []
    for _ in range(rng.randint(0, most)):
        values = {name: rng.random() < density for name in factors}
        values |= {"b": False} if constrained and values["a"] else {}
        values |= {"n": rng.choice([10, 20, 30])} if numeric else {}
        values |= {"care": rng.choice(LEVELS)} if ordered else {}
        values |= {"colour": rng.choice(COLOURS[:2])} if category else {}
        x, reason = int(rng.random() < bias), None
        if reasons and rng.random() < 0.5:
            reason = {
                f: True for f in factors if values[f] and sides[f] == x and rng.random() < 0.6
            }
            if numeric and rng.random() < 0.5:
                weaker = [
                    v
                    for v in (10, 20, 30)
                    if v == values["n"] or (v < values["n"]) == (sides["n"] == x)
                ]
                reason["n"] = rng.choice(weaker)
        cases.append((values, x, reason))
    return Plain(sides, factors, cases, rng.randint(0, 1), numeric, ordered, category, constrained)
