"""Hierarchies, read literally: every choice of one monotone function for each node is tried."""

import random
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np

import cbr

LEVELS = ["none", "some", "strict"]
BOTH = 2  # the sign of a child that counts both ways, and so sets no order
SIZES = {"a": 2, "b": 2, "c": 2, "care": 3}
SITUATIONS = [dict(zip(SIZES, ranks)) for ranks in product(*map(range, SIZES.values()))]


@cache
def monotone(sizes, signs):
    """Each function as a table, with an axis for each child."""
    tables = np.array(list(product((0, 1), repeat=int(np.prod(sizes))))).reshape(-1, *sizes)
    for axis, sign in enumerate(signs, 1):
        steps = np.diff(tables, axis=axis) * {0: -1, 1: 1, BOTH: 0}[sign]
        tables = tables[(steps >= 0).reshape(len(tables), -1).all(axis=1)]
    return tables


def fixed(rule, signs):
    """The one function of a fixed node."""
    holds = {"all": all, "any": any}[rule]
    lines = product((0, 1), repeat=len(signs))
    table = [holds(value == sign for value, sign in zip(line, signs)) for line in lines]
    return np.array(table, int).reshape(1, *[2] * len(signs))


def case(situation):
    return {n: LEVELS[rank] if n == "care" else bool(rank) for n, rank in situation.items()}


@dataclass(frozen=True)
class Plain:
    links: dict  # node: {child: sign}, children first
    cases: list  # (number of the situation, {node: value}), where the outcome is always given
    rules: dict = field(default_factory=dict)  # node: "all" or "any"
    reasons: dict = field(default_factory=dict)  # row: {node: the children named}

    @cached_property
    def _functions(self):
        """For each node, its tables, and the one that each model chooses."""
        tables = [
            fixed(self.rules[node], children.values())
            if node in self.rules
            else monotone(tuple(SIZES.get(c, 2) for c in children), tuple(children.values()))
            for node, children in self.links.items()
        ]
        models = np.indices([len(own) for own in tables]).reshape(len(tables), -1, 1)
        return dict(zip(self.links, zip(tables, models)))

    def given(self, asserted):
        """For each node, its value by model and situation, if some findings are asserted."""
        found = {name: np.array([s[name] for s in SITUATIONS]) for name in SIZES}
        for node, (tables, chosen) in self._functions.items():
            found[node] = tables[(chosen, *(found[child] for child in self.links[node]))]
            if node in asserted:
                found[node] = np.full_like(found[node], asserted[node])
        return found

    @cached_property
    def values(self):
        return self.given({})

    def _on_anchor(self, node, at, value, named):
        """By model, the node's value once the factors and findings that favour `value` and are
        not `named` are taken away."""
        tables, chosen = self._functions[node]
        anchor = [
            0 if sign == value and child not in (*named, "care") else self.values[child][..., at]
            for child, sign in self.links[node].items()
        ]
        return tables[(chosen[:, 0], *anchor)]

    @cached_property
    def _reproducing(self):
        return [
            np.all(
                [self.values[node][:, at] == v for node, v in recorded.items()]
                + [
                    self._on_anchor(node, at, recorded[node], named) == recorded[node]
                    for node, named in self.reasons.get(row, {}).items()
                ],
                axis=0,
            )
            for row, (at, recorded) in enumerate(self.cases)
        ]

    def outcomes(self, asserted, rows=None):
        """The outcome that is forced in each situation, or None."""
        found = self.given(asserted)["outcome"][self.models(rows)]
        return [str(own[0]) if len(set(own)) == 1 else None for own in found.T.tolist()]

    def models(self, rows=None):
        flags = np.ones(len(self.values["outcome"]), bool)
        for row in range(len(self.cases)) if rows is None else rows:
            flags = flags & self._reproducing[row]
        return flags

    def allowed(self, node, at, rows=None):
        return set(self.values[node][self.models(rows), at].tolist())

    def cheapest_repairs(self, cost):
        rows = range(len(self.cases))
        removals = (set(c) for size in range(len(rows) + 1) for c in combinations(rows, size))
        working = [gone for gone in removals if self.models(set(rows) - gone).any()]
        least = min(sum(cost[row] for row in gone) for gone in working)
        return [gone for gone in working if sum(cost[row] for row in gone) == least]

    def casebase(self, groups=None):
        hierarchy = {
            node: {
                word: [child for child, sign in children.items() if sign in (wanted, BOTH)]
                for word, wanted in (("for", 1), ("against", 0))
            }
            | ({"rule": self.rules[node]} if node in self.rules else {})
            for node, children in self.links.items()
        }
        cases = [
            {
                "facts": [name for name in "abc" if SITUATIONS[at][name]],
                "values": {"care": LEVELS[SITUATIONS[at]["care"]]},
                "findings": {n: bool(v) for n, v in recorded.items() if n != "outcome"},
                "outcome": recorded["outcome"],
            }
            | ({"reasons": self.reasons[row]} if self.reasons.get(row) else {})
            for row, (at, recorded) in enumerate(self.cases)
        ]
        for entry, group in zip(cases, groups or ()):
            entry["values"]["court"] = group
        grouping = {"categories": {"court": ["x", "y"]}, "within": "court"} if groups else {}
        return cbr.Casebase.from_cases(
            cases,
            outcomes=[0, 1],
            factors=list("abc"),
            dimensions={"care": LEVELS},
            hierarchy=hierarchy,
            **grouping,
        )


def random_hierarchy(seed, noise=0.15):
    """Two or three findings, which may be shared and count both ways. Cases follow one model but
    for some `noise`. They record all their findings, half, or none, by turns."""
    rng, links = random.Random(seed), {}
    findings = list("PQR"[: rng.randint(2, 3)])
    for node in [*findings, "outcome"]:
        unused = [n for n in links if not any(n in children for children in links.values())]
        children = unused if node == "outcome" else []
        pool = [name for name in [*SIZES, *links, *links] if name not in children]
        size = 3 if node == "outcome" or (len(findings) == 2 and node == "P") else 2
        children = dict.fromkeys([*children, *rng.sample(pool, len(pool))])
        links[node] = {child: rng.randint(0, 1) for child in list(children)[:size]}
    values, share, cases = Plain(links, []).values, (1, 0.5, 1, 0)[seed % 4], []
    model = rng.randrange(len(values["outcome"]))
    for at in rng.choices(range(len(SITUATIONS)), k=rng.randint(0, 8)):
        recorded = [*(node for node in findings if rng.random() < share), "outcome"]
        cases.append(
            (at, {n: int(values[n][model, at]) ^ (rng.random() < noise) for n in recorded})
        )
    return Plain(links, cases)


def random_law(seed, noise=0.1):
    """A `random_hierarchy` in which some nodes are fixed, some children count both ways, and some
    cases give reasons."""
    rng, links = random.Random(f"law {seed}"), random_hierarchy(seed).links
    binary = [node for node, children in links.items() if "care" not in children]
    rules = {node: rng.choice(["all", "any"]) for node in binary if rng.random() < 0.45}
    small = [node for node in links if node not in rules and len(links[node]) == 2]
    if small and rng.random() < 0.3:
        children = links[rng.choice(small)]
        children[rng.choice(list(children))] = BOTH
    plain, share = Plain(links, [], rules), (1, 0.5, 1, 0)[seed % 4]
    model, cases, reasons = rng.randrange(len(plain.values["outcome"])), [], {}
    for row, at in enumerate(rng.choices(range(len(SITUATIONS)), k=rng.randint(0, 7))):
        nodes = [node for node in links if node == "outcome" or rng.random() < share]
        recorded = {n: int(plain.values[n][model, at]) ^ (rng.random() < noise) for n in nodes}
        cases.append((at, recorded))
        holds = SITUATIONS[at] | recorded
        reasons[row] = {
            node: [
                child
                for child, sign in links[node].items()
                if sign == value and holds.get(child) and rng.random() < 0.5
            ]
            for node, value in recorded.items()
            if node not in rules and rng.random() < 0.25
        }
    return replace(plain, cases=cases, reasons=reasons)
