"""Questions about the range of grades that precedent allows, each put as one with two answers."""

from dataclasses import dataclass
from functools import cached_property

from bcl.circuits.forbidden import forbidden
from bcl.classifiers.classifier import Classifier
from bcl.explaining.forced import Goal
from bcl.space.states import State
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.boolean.circuit import constant

MISSED, MET = "missed", "met"  # the outcomes of a goal


def goal(precedent: Precedent, lowest: range, highest: range) -> Classifier:
    """Return a classifier that says MET of the situations that are not in conflict, and whose
    range of grades starts at a grade in `lowest` and ends at one in `highest`."""
    scale = precedent.vocabulary.outcomes
    may_cross = not precedent.consistent and lowest[-1] > highest[0]

    def outcomes(state: State) -> tuple[int, int]:
        def forced(x: int, cut: int) -> int:
            """Return the literal for "at least" the grade `cut` (`x` is 1), or "below" it (0)."""
            if cut in (0, len(scale)):
                return constant((cut == 0) == x)
            return precedent.at_cut(cut).forced(state, x)[0]

        parts = [forced(1, lowest.start), -forced(1, lowest.stop)]
        parts += [forced(0, highest.stop), -forced(0, highest.start)]
        if may_cross:
            parts.append(-precedent.torn(state))
        met = state.circuit.all(parts)
        return -met, met

    vocabulary = precedent.vocabulary.with_outcomes([MISSED, MET])
    constraint, structure = precedent.casebase.constraint, None
    if (boxes := forbidden(constraint, precedent.vocabulary)) is not None:
        structure = Goal(precedent.vocabulary, precedent.observed_groups(), boxes, lowest, highest)
    return Classifier(vocabulary, outcomes, constraint, structure)


@dataclass(frozen=True)
class End:
    """One end of a case's range in the `whole` reasoner: it is forced to at least the grade
    numbered `cut` (`x` is 1), or to a grade below that one (`x` is 0)."""

    whole: Precedent
    x: int
    cut: int

    @cached_property
    def reasoner(self) -> Precedent:
        """The reasoner on two outcomes that has only the precedents on this side of the cut."""
        return self.whole.at_cut(self.cut).only(self.x)

    @cached_property
    def lifted(self) -> Classifier:
        """The goal of being free of this bound, and not in conflict."""
        every = range(len(self.whole.vocabulary.outcomes))
        if self.x:
            return goal(self.whole, every[: self.cut], every)
        return goal(self.whole, every, every[self.cut :])
