"""The hierarchical model. It forces a value when every choice of monotone functions that fits the
cases gives that value."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import inf
from typing import NamedTuple, Self

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, suggestion
from bcl.options import option
from bcl.space.vocabulary import Situation
from cbr.casebase import Casebase
from cbr.definitions.hierarchy import Node, nodes, why_no_pass
from cbr.reading.schema import flag
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.base import Reasoner, Takes
from cbr.reasoners.hierarchy.ascent import Ascent
from cbr.reasoners.hierarchy.conflicts import Clashes
from cbr.reasoners.hierarchy.fits import Fits
from cbr.reasoners.speedups import AddedCase, Predictor, Speedups
from solvers.boolean.circuit import FALSE
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import allowance

# At most this many precedents are cited for a value, in a batch of predictions or in a chain; a
# matter of taste.
CITED = 20
# Up to this many situations, a property is verified by trying them all; a stated limit.
MAX_RUN = 1 << 7
# Steps of work in a batch, for each outcome, until which cited sets are minimal; a stated limit.
_MINIMISED = 40_000


class Step(NamedTuple):
    """One step of a chain of precedents: these `rows` force a `node` to a `value`. Each row does so
    alone, given the findings below. If findings had to be searched for, the rows do so only
    together. There may be no rows, if the value is asserted or follows by a rule."""

    node: Node
    value: int
    rows: list[int]


class Hierarchical(Reasoner, encoded=True):
    """Precedential constraint in the hierarchy of a `casebase`. It learns no directions, so it
    ignores `like`. New cases have the findings that are `asserted`, whatever their facts."""

    how_to_get = 'Use cbr.fit(casebase, "hierarchy").'
    model, takes = "hierarchy", Takes(grades=False, merits=True)

    def __init__(
        self,
        casebase: Casebase,
        like: Reasoner | None = None,
        asserted: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(casebase)
        if casebase.hierarchy is None:
            raise InputError(
                "it has no hierarchy. Add `hierarchy:` to the file or its schema, or see"
                f" {option('model')}."
            )
        self.hierarchy = casebase.hierarchy
        self.nodes = nodes(self.hierarchy, self.vocabulary)
        self.findings = self.hierarchy.findings
        for name in (name for name in asserted or () if name not in self.findings):
            hint = suggestion(name, self.findings)
            raise InputError(f"{name!r} is not a finding of the hierarchy. {hint}")
        self.asserted = {name: flag(value, repr(name)) for name, value in (asserted or {}).items()}
        self._asserted = {self.findings.index(n): int(v) for n, v in self.asserted.items()}
        self.values = self.conflicts.values
        # If each prediction needs a solver, this says why.
        self.why_searched = why_no_pass(self.nodes, self.values)

    def settings(self) -> dict[str, object]:
        cases = np.c_[self.casebase.ranks, self.values].tolist()
        reasons = [
            [node, row, list(children)]
            for node, own in sorted(self.conflicts.reasons.items())
            for row, children in own.items()
        ]
        optional = {"node_reasons": reasons, "asserted": self.asserted}
        settings: dict[str, object] = {"hierarchy": self.hierarchy.to_json(), "findings": cases}
        return settings | {key: value for key, value in optional.items() if value}

    def asserting(self, findings: Mapping[str, object]) -> Self:
        if not findings:
            return self
        other = type(self)(self.given, asserted={**self.asserted, **findings})
        other.nodes, other.conflicts = self.nodes, self.conflicts  # The past is searched once.
        return other

    @property
    def contested(self) -> list[Node]:
        """The nodes that still bear on the outcome, once the asserted findings are given."""
        reached = {self.nodes[-1].place}
        for node in reversed(self.nodes):
            if node.place in reached:
                reached |= dict(node.findings).keys() - self._asserted.keys()
        return [node for node in self.nodes if node.place in reached]

    @cached_property
    def _ascent(self) -> Ascent:
        return Ascent(self.nodes, self.conflicts.record, self._asserted)

    # Consistency.

    @cached_property
    def obstacle(self) -> list[int]:
        """A minimal set of rows that no findings fit; empty if the casebase is consistent."""
        if self.conflicts.fitting is not None:
            return []
        return list(self.conflicts.breaches)[:1] or self.conflicts.search.fewest()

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

    def _forcing(self, node: Node, x: int, ranks: Array) -> Sequence[Sequence[int] | Array | None]:
        """Return, by SAT search, for each row of `ranks`, rows that together force `x` at a `node`,
        or None if it is not forced. If the casebase is inconsistent, both values are forced, by its
        `obstacle`. Each set is minimal until a large batch has used up the work allowed for it."""
        if self.obstacle:
            return [self.obstacle] * len(ranks)
        query = (search := self.conflicts.search).query(self._asserted)
        with allowance(inf) as work:
            return [
                search.forcing(query, row, node.place, x, work.spent < _MINIMISED)
                for row in ranks.tolist()
            ]

    def _cited(
        self, asked: Sequence[tuple[Node, int]], ranks: Array
    ) -> list[Sequence[Sequence[int] | Array | None]]:
        """Return, for each node and value that is `asked` and each row of `ranks`, the rows that
        force it, or None if it is not forced."""
        if self.why_searched:
            return [self._forcing(node, x, ranks) for node, x in asked]
        flags, found = self._ascent.forced(ranks), []
        for node, x in asked:
            cited = self._ascent.cited(node, x, ranks, flags, CITED)
            forced = flags[x, :, node.place].tolist()
            found.append([rows if holds else None for rows, holds in zip(cited, forced)])
        return list(found)

    def steps(self, situation: Situation) -> list[Step]:
        """Return every value that is forced for a `situation`, from the lowest finding to the
        outcome."""
        asked = list(product(self.nodes, (0, 1)))
        found = self._cited(asked, self.vocabulary.matrix([situation.ranks]))
        return [
            Step(*at, list(map(int, rows))) for at, (rows,) in zip(asked, found) if rows is not None
        ]

    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        labels, predictions = self.vocabulary.outcomes, []
        for id, *cited in zip(ids, *self._cited([(self.nodes[-1], x) for x in (0, 1)], ranks)):
            by = {x: rows for x, rows in zip(labels, cited) if rows is not None}
            forcing = {x: self.casebase.ids(by.get(x, ())) for x in labels}
            predictions.append(replace(Prediction.of(list(by), id), forcing=forcing))
        return predictions

    def _compile(self) -> Classifier:
        if not self.why_searched:
            return super()._compile()
        vocabulary, constraint = self.vocabulary, self.casebase.constraint
        if self.conflicts.fitting is None:
            return Classifier(vocabulary, lambda _: (FALSE, FALSE), constraint)
        fits = Fits(self.conflicts, self._asserted)
        return Classifier(vocabulary, fits.circuit, constraint, fits, self.casebase.ranks)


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
        predict, read = reasoner.classifier.predict, reasoner.situation
        return lambda situations: [predict(read(situation)) for situation in situations]
