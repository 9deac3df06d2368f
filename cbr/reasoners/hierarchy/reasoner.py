"""The hierarchical model. It forces a value when every choice of monotone functions that fits the
cases gives that value."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.classifiers.importers import tabulated
from bcl.errors import InputError
from bcl.options import either, option
from bcl.space.vocabulary import OPEN, Situation
from cbr.casebase import Casebase
from cbr.definitions.hierarchy import Node, nodes, why_no_pass
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.base import MAX_TABULATED, Reasoner, Takes
from cbr.reasoners.hierarchy.ascent import Ascent
from cbr.reasoners.hierarchy.conflicts import Clashes
from cbr.reasoners.speedups import AddedCase, Predictor, Speedups
from solvers.dominance.bitsets import Array

# At most this many precedents are cited for a value, in a batch of predictions or in a chain; a
# matter of taste.
CITED = 20
# Up to this many situations, a property is verified by trying them all; a stated limit.
MAX_RUN = 1 << 7


class Step(NamedTuple):
    """One step of a chain of precedents: these `rows` force a `node` to a `value`. Each row does so
    alone, given the findings below. If findings had to be searched for, the rows do so only
    together."""

    node: Node
    value: int
    rows: list[int]


class Hierarchical(Reasoner, encoded=True):
    """Precedential constraint in the hierarchy of a `casebase`. It learns no directions, so it
    ignores `like`."""

    how_to_get = 'Use cbr.fit(casebase, "hierarchy").'
    model, takes = "hierarchy", Takes(grades=False, merits=True)

    def __init__(self, casebase: Casebase, like: Reasoner | None = None) -> None:
        super().__init__(casebase)
        if casebase.hierarchy is None:
            raise InputError(
                "it has no hierarchy. Add `hierarchy:` to the file or its schema, or see"
                f" {option('model')}."
            )
        self.hierarchy = casebase.hierarchy
        self.nodes = nodes(self.hierarchy, self.vocabulary)
        self.values = self.conflicts.values
        # If each prediction needs a solver, this says why.
        self.why_searched = why_no_pass(self.nodes, self.values)

    def settings(self) -> dict[str, object]:
        cases = np.c_[self.casebase.ranks, self.values].tolist()
        return {"hierarchy": self.hierarchy.to_json(), "findings": cases}

    @cached_property
    def _ascent(self) -> Ascent:
        return Ascent(self.nodes, self.casebase.ranks, self.values)

    # Consistency.

    @cached_property
    def obstacle(self) -> list[int]:
        """A minimal set of rows that no findings fit; empty if the casebase is consistent."""
        return self.conflicts.search.fewest() if self.conflicts.fitting is None else []

    def _conflicts(self) -> Clashes:
        return Clashes(self.casebase, self.nodes)

    @cached_property
    def conflicts(self) -> Clashes:
        """The pairs of cases that clash at a node, and the findings that fit all the cases."""
        return self._conflicts()

    def _speedups(self) -> Speedups[Reasoner]:
        return _HierarchySpeedups(self) if self.is_encoded else Speedups(self)

    def _check(self, engine: str) -> Consistency:
        if engine != "sat":
            raise InputError(f"a hierarchy has no second engine. Leave out {option('engine')}.")
        return replace(super()._check(engine), result=self.conflicts.fitting is not None)

    # Predictions.

    def _forcing(self, node: Node, x: int, ranks: Sequence[int]) -> list[int]:
        """Return, by SAT search, rows that together force `x` at a `node` for a case with these
        `ranks`. If the casebase is inconsistent, both values are forced, by its `obstacle`."""
        return self.obstacle or self.conflicts.search.forcing(ranks, node.place, x)

    def steps(self, situation: Situation) -> list[Step]:
        """Return every value that is forced for a `situation`, from the lowest finding to the
        outcome."""
        asked = list(product(self.nodes, (0, 1)))
        if self.why_searched:
            found = [self._forcing(node, x, situation.ranks) for node, x in asked]
        else:
            flags = self._ascent.forced(query := self.vocabulary.matrix([situation.ranks]))
            found = [self._ascent.cited(*at, query, flags, CITED)[0].tolist() for at in asked]
        return [Step(*at, rows) for at, rows in zip(asked, found) if rows]

    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        top, labels, cited = (
            self.nodes[-1],
            self.vocabulary.outcomes,
            list[Sequence[Sequence[int] | Array]](),
        )
        if self.why_searched:
            cited += ([self._forcing(top, x, row) for row in ranks.tolist()] for x in (0, 1))
        else:
            flags = self._ascent.forced(ranks)
            cited += (self._ascent.cited(top, x, ranks, flags, CITED) for x in (0, 1))
        forcing = (dict(zip(labels, map(self.casebase.ids, rows))) for rows in zip(*cited))
        return [
            replace(Prediction.of([x for x in labels if by[x]], id), forcing=by)
            for by, id in zip(forcing, ids)
        ]

    def _searched(self, ranks: Sequence[int]) -> int:
        """Return the number of the forced outcome, or OPEN, without finding cases to cite for
        it."""
        forced = (x for x in (0, 1) if self.conflicts.search.forces(ranks, -1, x))
        return OPEN if self.conflicts.fitting is None else next(forced, OPEN)

    def _compile(self) -> Classifier:
        if not self.why_searched:
            return super()._compile()
        if self.vocabulary.count() > MAX_TABULATED:
            raise InputError(
                f"{self.why_searched}, so each situation takes a search of its own, and this"
                f" question needs all {self.vocabulary.count():,}; the most is {MAX_TABULATED:,}."
                f" Ask {either('`predict`', '`cbr predict` or `cbr draw`')} about one case, or use"
                f" {option('model', 'result')}."
            )
        column = list(map(self._searched, product(*map(range, self.vocabulary.sizes))))
        return tabulated(self.vocabulary, column, self.casebase.constraint)


class _HierarchySpeedups(Speedups[Hierarchical]):
    """Verification of a hierarchy."""

    ignores_gaps = True

    @property
    def by_running(self) -> bool:
        """Whether it is verified by trying every situation. An added case records no findings, so
        with findings there is no circuit, and this is the only way."""
        return len(self.reasoner.nodes) > 1 and not self.why_not_listed(MAX_RUN)

    def predictor(self, added: Sequence[AddedCase] = ()) -> Predictor:
        reasoner = self.reasoner.with_cases(added)
        if not reasoner.why_searched:
            return Speedups(reasoner).predictor()
        label, read = reasoner.vocabulary.label, reasoner.situation
        return lambda situations: [label(reasoner._searched(read(s).ranks)) for s in situations]
