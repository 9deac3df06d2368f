"""Hierarchies, read literally: every choice of one monotone function for each node is tried."""

import random
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np

import cbr

LEVELS = ["none", "some", "strict"]
SIZES = {"a": 2, "b": 2, "c": 2, "care": 3}
SITUATIONS = [dict(zip(SIZES, ranks)) for ranks in product(*map(range, SIZES.values()))]


@cache
def monotone(sizes, signs):
    """Each function as a table, with an axis for each child."""
    tables = np.array(list(product((0, 1), repeat=int(np.prod(sizes))))).reshape(-1, *sizes)
    for axis, sign in enumerate(signs, 1):
        steps = np.diff(tables, axis=axis) * (1 if sign else -1)
        tables = tables[(steps >= 0).reshape(len(tables), -1).all(axis=1)]
    return tables


def case(situation):
    return {n: LEVELS[rank] if n == "care" else bool(rank) for n, rank in situation.items()}


@dataclass(frozen=True)
class Plain:
    links: dict  # node: {child: sign}, children first
    cases: list  # (number of the situation, {node: value}), where the outcome is always given

    @cached_property
    def values(self):
        """For each node, its value by model and situation."""
        tables = [
            monotone(tuple(SIZES.get(c, 2) for c in children), tuple(children.values()))
            for children in self.links.values()
        ]
        models = np.indices([len(own) for own in tables]).reshape(len(tables), -1, 1)
        found = {name: np.array([s[name] for s in SITUATIONS]) for name in SIZES}
        for (node, children), own, chosen in zip(self.links.items(), tables, models):
            found[node] = own[(chosen, *(found[child] for child in children))]
        return found

    @cached_property
    def _reproducing(self):
        return [
            np.all([self.values[node][:, at] == v for node, v in recorded.items()], axis=0)
            for at, recorded in self.cases
        ]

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

    def casebase(self):
        hierarchy = {
            node: {
                word: [child for child, sign in children.items() if sign == wanted]
                for word, wanted in (("for", 1), ("against", 0))
            }
            for node, children in self.links.items()
        }
        cases = [
            {
                "facts": [name for name in "abc" if SITUATIONS[at][name]],
                "values": {"care": LEVELS[SITUATIONS[at]["care"]]},
                "findings": {n: bool(v) for n, v in recorded.items() if n != "outcome"},
                "outcome": recorded["outcome"],
            }
            for at, recorded in self.cases
        ]
        return cbr.Casebase.from_cases(
            cases,
            outcomes=[0, 1],
            factors=list("abc"),
            dimensions={"care": LEVELS},
            hierarchy=hierarchy,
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
