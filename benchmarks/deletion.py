"""A plain deletion loop in CaDiCaL over a forest's hard vote, as a peer for our AXps.

It is exact only if every leaf is pure, since scikit-learn averages the leaves' probabilities.
"""

from itertools import pairwise
from time import process_time

import numpy as np
from pysat.card import CardEnc, EncType
from pysat.formula import IDPool
from pysat.solvers import Cadical195


class HardVote:
    """A fitted `forest` of two classes, in a solver for each. `groups` lists the columns of each
    feature, and several columns are dummies of which exactly one is 1."""

    def __init__(self, forest, groups):
        self.forest, self.groups, self.pool = forest, groups, IDPool()
        self.cuts = [set() for _ in range(forest.n_features_in_)]
        votes = [self.pool.id(("vote", at)) for at in range(len(forest.estimators_))]
        clauses = []
        for vote, estimator in zip(votes, forest.estimators_):
            clauses += self._paths(estimator.tree_, vote)
        for column, cuts in enumerate(self.cuts):
            above = [self.pool.id((column, cut)) for cut in sorted(cuts)]
            clauses += [[lower, -higher] for lower, higher in pairwise(above)]
        for group in groups:
            if len(group) > 1:
                dummies = [self.pool.id((column, 0.5)) for column in group]
                clauses += CardEnc.equals(dummies, encoding=EncType.pairwise).clauses
        half = len(votes) // 2
        against = [(votes, half + 1), ([-vote for vote in votes], len(votes) - half)]
        self.solvers = [
            Cadical195(clauses + CardEnc.atleast(own, least, vpool=self.pool).clauses)
            for own, least in against
        ]

    def _paths(self, tree, vote):
        left, right, won = tree.children_left, tree.children_right, tree.value[:, 0].argmax(axis=1)
        columns, cuts, stack = tree.feature.tolist(), tree.threshold.tolist(), [(0, [])]
        while stack:
            node, missed = stack.pop()
            if left[node] < 0:
                yield [*missed, vote if won[node] else -vote]
            else:
                self.cuts[columns[node]].add(cuts[node])
                above = self.pool.id((columns[node], cuts[node]))
                stack += [(left[node], [*missed, above]), (right[node], [*missed, -above])]

    def _fixing(self, row, column):
        cuts = sorted(self.cuts[column])
        at = int(np.searchsorted(cuts, np.float32(row[column])))
        return [self.pool.id((column, cut)) for cut in cuts[max(at - 1, 0) : at]] + [
            -self.pool.id((column, cut)) for cut in cuts[at : at + 1]
        ]

    def axp(self, row, x, patience):
        """Return the numbers of the groups in an AXp of class `x` for a `row`, or None after
        `patience` seconds."""
        fixed = {
            at: [literal for column in group for literal in self._fixing(row, column)]
            for at, group in enumerate(self.groups)
        }
        solver, end = self.solvers[x], process_time() + patience
        for at in range(len(self.groups)):
            own, changes = fixed.pop(at), None
            while changes is None:
                if process_time() > end:
                    return None
                solver.conf_budget(20_000)
                changes = solver.solve_limited([p for rest in fixed.values() for p in rest])
            if changes:
                fixed[at] = own
        return sorted(fixed)
