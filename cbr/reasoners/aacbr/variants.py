"""Variants of AA-CBR. A new one needs only its definition; these two have accelerators."""

from functools import cached_property

import numpy as np

from cbr.definitions.algebra import TRUE, Algebra
from cbr.definitions.argumentation import Arguments
from cbr.definitions.cases import Cases
from cbr.reasoners.aacbr.framework import Framework
from cbr.reasoners.aacbr.reasoner import AACBR
from solvers.boolean.circuit import Circuit
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress


class DefinedFramework(Framework):
    """The framework that a `definition` makes of `cases` with these `levels`. Its arguments are
    numbered as the definition's nodes are."""

    def __init__(self, levels: Array, definition: Arguments, cases: Cases) -> None:
        self.definition, self.cases = definition, cases
        self.poset = definition.all_cases(cases)
        super().__init__(levels, cases.outcomes != definition.default)

    def _kinds(self, rows: Array) -> Array:
        kinds = np.zeros(len(rows), int)
        for node, group in enumerate(self.poset.groups):
            kinds[group] = self.poset.equals(node).bit_length()
        return kinds

    @cached_property
    def strict_attackers(self) -> list[list[int]]:
        found = []
        for target in range(len(self)):
            progress("ordering", target / len(self))
            attacks = self.definition.attackers(self.poset, target, self.poset.everything)
            found.append(sorted(a for a, truth in attacks if truth.literal == TRUE))
        return found

    def supporters(self, argument: int) -> list[int]:
        supports = self.definition.supporters(self.poset, argument, self.poset.everything)
        return [a for a, truth in supports if truth.literal == TRUE]

    def concise(self) -> list[int]:
        kept = self.definition.surprising_cases(self.cases).present
        return [argument for argument, truth in enumerate(kept) if truth.literal == TRUE]


class Variant(AACBR):
    """The base of the variants of AA-CBR. It keeps only the accelerators that rely on nothing but
    an irrelevant case making no difference: the search by parts, and the proof by concise cases."""

    definition: Arguments
    plain = False

    def _framework(self, levels: Array, rows: Array) -> Framework:
        casebase, algebra = self.casebase, Algebra(Circuit(), self.vocabulary)
        cases = Cases(algebra, casebase.ranks[rows], casebase.outcomes[rows])
        return DefinedFramework(levels, self.definition, cases)

    def __getstate__(self) -> dict[str, object]:
        """Return the state to pickle, also leaving out any `DefinedFramework`, which holds a
        circuit."""
        state = super().__getstate__().items()
        return {key: value for key, value in state if not isinstance(value, DefinedFramework)}


class WithPreferences(Variant, encoded=True):
    """AA-CBR with the preferences that the casebase's `tiers` state."""

    variant = "preferences"

    def settings(self) -> dict[str, object]:
        return super().settings() | {"tiers": self.casebase.stated_tiers()}

    def _framework(self, levels: Array, rows: Array) -> Framework:
        stated, signs = self.casebase.stated_tiers(), self.specificity.signs
        place = np.full(len(signs), len(stated))
        for at, names in enumerate(stated):
            place[self.vocabulary.indices(names)] = at
        place = np.r_[place, place[signs == 0]]  # a category has a second column
        tiers = [np.flatnonzero(place == at) for at in np.unique(place)]
        return Framework(levels, self.casebase.outcomes[rows] != self.default, tiers)


class WithSupports(Variant, encoded=True):
    """AA-CBR with supports."""

    variant = "supported"

    def _framework(self, levels: Array, rows: Array) -> Framework:
        return Framework(levels, self.casebase.outcomes[rows] != self.default, supported=True)
