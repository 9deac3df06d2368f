"""What every library's model is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bcl.errors import InputError
from solvers.dominance.bitsets import Array


class Unmatched(InputError):
    """The model cannot be matched exactly, and can only be run."""

    def __init__(self, title: str, why: str) -> None:
        super().__init__(
            f"{title} cannot be matched exactly: {why}. It can still be searched for faults, with"
            " cbr.verify and a casebase."
        )
        self.why = why


class Tree(NamedTuple):
    """Arrays by node, with the root first. A number goes left if it is at most the `cut`."""

    left: Array  # -1 at a leaf
    right: Array
    column: Array
    cut: Array
    missing_left: Array
    scores: Array  # a leaf's, for each class


@dataclass(frozen=True, eq=False)
class Parts:
    """The class with the highest score wins. A score is the sum of the `base`, of a leaf of each
    of the `trees`, and of each column times its row of `weights`.

    The library rounds these sums, at each step by a share of up to `rounding`, and has its own way
    with ties. So wherever that could matter its own `predict` is asked, which takes a matrix and
    gives the classes' numbers. `as_input` changes a user's rows as the library would.
    """

    title: str
    names: Sequence[str]
    classes: Sequence[str]
    predict: Callable[[Array], Array]
    base: Array
    trees: Sequence[Tree] = ()
    weights: Array | None = None
    rounding: float = 2**-53
    takes_missing: bool = False
    as_input: Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        if self.weights is None and not self.trees:
            raise InputError("the model has no trees. Train it for at least one round.")
        if len(self.classes) != len(self.base):
            raise InputError("the model knows one class only, and must know two or more.")
        numbers = [self.base, *(tree.scores[tree.left < 0] for tree in self.trees)]
        numbers += [] if self.weights is None else [self.weights]
        cuts = (tree.cut[tree.left >= 0] for tree in self.trees)
        if not all(np.isfinite(own).all() for own in numbers) or any(
            np.isnan(c).any() for c in cuts
        ):
            raise InputError("some of the model's numbers are not finite. Train it again.")

    def in_32_bits(self, columns: Sequence[int]) -> "Parts":
        """Its trees as they act when these `columns` are first rounded to 32 bits."""
        if not columns or not self.trees:
            return self
        trees = [
            tree._replace(
                cut=np.where(np.isin(tree.column, columns), cut_for_32_bits(tree.cut), tree.cut)
            )
            for tree in self.trees
        ]
        return replace(self, trees=trees, predict=partial(_narrowed, self.predict, columns))

    def on_scale(self, scale: Sequence[str], places: Sequence[int]) -> "Parts":
        """With its classes at these `places` of a `scale`. Any other class there never wins."""
        spread = np.eye(len(scale))[list(places)]
        # Such a class gets the first one's scores, less a little.
        spread[0, (others := ~spread.any(axis=0))] = 1
        return replace(
            self,
            classes=scale,
            predict=partial(_placed, self.predict, np.array(places)),
            base=self.base @ spread - others * (1 + np.abs(self.base).max()),
            trees=[tree._replace(scores=tree.scores @ spread) for tree in self.trees],
            weights=None if self.weights is None else self.weights @ spread,
        )


def _placed(predict: Callable[[Array], Array], places: Array, rows: Array) -> Array:
    found: Array = places[predict(rows)]
    return found


def _narrowed(predict: Callable[[Array], Array], columns: Sequence[int], rows: Array) -> Array:
    rows = rows.copy()
    rows[:, columns] = rows[:, columns].astype(np.float32)
    return predict(rows)


def unnamed(count: int) -> list[str]:
    """Names for the features of a model that gives none."""
    return [f"x{at}" for at in range(count)]


def for_class(values: Array, x: int, classes: int) -> Array:
    """Values that score for one class only."""
    scores = np.zeros((len(values), classes))
    scores[:, x] = values
    return scores


def last_rounding_to(below: Array) -> Array:
    """For libraries that round their input to 32 bits: the greatest number that becomes each."""
    with np.errstate(over="ignore", invalid="ignore"):
        edge = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
        last: Array = np.where(edge.astype(np.float32) == below, edge, np.nextafter(edge, -np.inf))
    return last


def cut_for_32_bits(cuts: Array) -> Array:
    """The greatest number that is at most each of the `cuts` once it is rounded to 32 bits."""
    with np.errstate(over="ignore"):
        below = cuts.astype(np.float32)
    return last_rounding_to(np.where(below > cuts, np.nextafter(below, np.float32(-np.inf)), below))
