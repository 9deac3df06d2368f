"""The hierarchical model. It forces a value when every choice of monotone functions that fits the
cases gives that value."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.space.vocabulary import OPEN, Situation
from cbr.casebase import Casebase
from cbr.definitions.hierarchy import Node, nodes, why_no_pass
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.base import MAX_TABULATED, AddedCase, Predictor, Reasoner
from cbr.reasoners.conflicts import AtNodes
from cbr.reasoners.hierarchy.ascent import Ascent
from cbr.reasoners.hierarchy.clashes import Clashes
from cbr.reasoners.hierarchy.search import Search, guessed
from cbr.reasoners.registry import MODELS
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


class Hierarchical(Reasoner):
    """Precedential constraint in the hierarchy of a `casebase`. It learns no directions, so it
    ignores `like`."""

    how_to_get = 'Use cbr.fit(casebase, "hierarchy").'
    model, family, encoded = "hierarchy", "hierarchy", True

    def __init__(self, casebase: Casebase, like: Reasoner | None = None) -> None:
        super().__init__(casebase)
        if casebase.hierarchy is None:
            raise InputError(
                "it has no hierarchy. Add `hierarchy:` to the file or its schema, or see --model."
            )
        if casebase.within is not None:
            raise InputError(
                "a hierarchy holds all cases to one rule for each finding, so it cannot keep groups"
                " apart. Leave out --within, or use --model result."
            )
        self.hierarchy = casebase.hierarchy
        self.nodes = nodes(self.hierarchy, self.vocabulary)
        self.values = np.asfortranarray(np.c_[casebase.findings, casebase.outcomes], np.int8)
        self.complete = bool((self.values >= 0).all())
        self.why_searched = why_no_pass(self.nodes, self.values)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_search"}

    @property
    def title(self) -> str:
        """The model's name as it reads in a sentence."""
        return MODELS[self.model].title if type(self) is _Run else super().title

    def settings(self) -> dict[str, Any]:
        cases = np.c_[self.casebase.ranks, self.values].tolist()
        return {"hierarchy": self.hierarchy.to_json(), "findings": cases}

    @cached_property
    def _search(self) -> Search:
        return Search(self.nodes, self.vocabulary, self.casebase.ranks, self.values)

    @cached_property
    def _ascent(self) -> Ascent:
        return Ascent(self.nodes, self.casebase.ranks, self.values)

    # Consistency.

    @cached_property
    def clashes(self) -> Clashes:
        """The pairs of cases whose recorded findings or outcomes clash, and the nodes where they
        do."""
        return Clashes(self.nodes, self.casebase.ranks, self.values)

    @cached_property
    def fitting(self) -> Array | None:
        """Each case's findings and outcome, with missing findings filled in consistently, or None
        if that is impossible."""
        if self.clashes.involved:
            return None
        if self.complete:
            return self.values
        votes = guessed(self.nodes, self.casebase.ranks, self.values)
        clashing = Clashes(self.nodes, self.casebase.ranks, votes).involved
        return self._search.fitting() if clashing else votes

    @cached_property
    def obstacle(self) -> list[int]:
        """A minimal set of rows that no findings fit; empty if the casebase is consistent."""
        return self._search.fewest() if self.fitting is None else []

    def _count_conflicts(self) -> Array:
        return self.clashes.counts()

    def _conflict_form(self) -> AtNodes:
        return AtNodes(self.nodes)

    def opponents(self, row: int) -> Array:
        return self.clashes.opponents(row)

    def _check(self, engine: str) -> Consistency:
        if engine != "sat":
            raise InputError("a hierarchy has no second engine. Leave out --engine.")
        return replace(super()._check(engine), result=self.fitting is not None)

    def smallest_repair(self, cost: Array, relabel: bool) -> tuple[Array, Array]:
        from cbr.reasoners.hierarchy.repair import cheapest

        if relabel:
            raise InputError(
                "a new outcome would not mend a clash at a finding, so a hierarchy is repaired only"
                " by removing cases. Leave out --relabel."
            )
        flags, often = np.zeros(len(cost), bool), np.zeros(len(cost), int)
        if self.fitting is None:
            # With every finding recorded, only a case in a clash can be at fault.
            rows = np.flatnonzero(self.conflict_counts) if self.complete else np.arange(len(cost))
            part = Search(self.nodes, self.vocabulary, self.casebase.ranks[rows], self.values[rows])
            flags[rows], often[rows] = cheapest(part, cost[rows], self.casebase.ids(rows))
        return flags, np.array(["no", "some", "every"])[often]

    # Predictions.

    def _forcing(self, node: Node, x: int, ranks: Sequence[int]) -> list[int]:
        """Return, by SAT search, rows that together force `x` at a `node` for a case with these
        `ranks`. If the casebase is inconsistent, both values are forced, by its `obstacle`."""
        return self.obstacle or self._search.forcing(ranks, node.place, x)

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
        top, labels, cited = self.nodes[-1], self.vocabulary.outcomes, list[Any]()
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
        forced = (x for x in (0, 1) if self._search.forces(ranks, -1, x))
        return OPEN if self.fitting is None else next(forced, OPEN)

    def _labels(self, situations: Sequence[Situation]) -> list[str | None]:
        return [self.vocabulary.label(self._searched(self.situation(s).ranks)) for s in situations]

    def predictor(self, added: Sequence[AddedCase]) -> Predictor:
        reasoner = self.with_cases(added)
        return partial(
            Hierarchical._labels if reasoner.why_searched else Reasoner._outcomes, reasoner
        )

    def _compile(self) -> Classifier:
        from bcl.classifiers.importers import tabulated

        if not self.why_searched:
            return super()._compile()
        if self.vocabulary.count() > MAX_TABULATED:
            raise InputError(
                f"{self.why_searched}, so each situation takes a search of its own, and this"
                f" question needs all {self.vocabulary.count():,}; the most is {MAX_TABULATED:,}."
                " Ask `cbr predict` or `cbr draw` about one case, or use --model result."
            )
        column = list(map(self._searched, product(*map(range, self.vocabulary.sizes))))
        return tabulated(self.vocabulary, column, self.casebase.constraint)

    def examined(self) -> Reasoner:
        """Return the reasoner to verify. An added case records no findings, so the result has no
        circuit. If there are few situations, this returns a copy that is verified by trying them
        all."""
        return self if self.why_not_listed(MAX_RUN) or len(self.nodes) == 1 else _Run(self.casebase)


class _Run(Hierarchical):
    """The same reasoner, to be verified by running it."""

    family = "hierarchy"  # It predicts as its family does, so it takes the family's wording.

    @cached_property
    def classifier(self) -> Classifier:
        return self.compiled
