"""The common form into which every library's model is read: trees or weights, and a way to run
it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bcl.errors import InputError
from solvers.dominance.bitsets import Array
from solvers.runtime.floats import first_where

Step = Callable[[Array], Array]
AMOUNTS = ("less", "more")  # the classes of a regressor that has no grades yet


class Unmatched(InputError):
    """Raised for a model that cannot be read exactly, and so can only be run."""

    def __init__(self, title: str, why: str) -> None:
        super().__init__(
            f"{title} cannot be matched exactly: {why}. It can still be searched for faults, with"
            " cbr.verify and a casebase."
        )
        self.why = why


class Tree(NamedTuple):
    """One tree, as arrays by node with the root first. A row goes left if its number in the node's
    `column` is at most the `cut`, or if that number is missing and `missing_left` is set."""

    left: Array  # -1 at a leaf
    right: Array
    column: Array
    cut: Array
    missing_left: Array
    scores: Array  # at a leaf, its score for each class


class Scoring(NamedTuple):
    """The score of a model with two classes, and the `cut` at which it decides.

    `probabilities` is the library's own function, with a column for each class. `lead` turns the
    second class's probability into its lead over the first. A single tree's leaves hold only the
    winning class, so their probabilities are kept in `shares`. Once a cut has moved the model's
    base, `level` keeps the lead that the base gave before. For a calibration, `blur` says how far
    from the lead of a probability its rounding may decide. A calibration may be flat, and `lead` is
    then the least.
    """

    probabilities: Step
    lead: Callable[[float], float]
    shares: Array | None = None
    cut: float = 0.5
    level: float | None = None
    blur: Callable[[float], float] | None = None

    def higher(self, rows: Array) -> Array:
        """Return the probability of the second class for each of the `rows`."""
        return self.probabilities(rows)[:, 1]


class Amount(NamedTuple):
    """A regressor's own `predict`, and the `lead` that turns an amount into the sum behind it."""

    predict: Step
    lead: Callable[[float], float]


def logarithm(amount: float) -> float:
    """Return the natural logarithm of an `amount`, or minus infinity if it has none."""
    return math.log(amount) if amount > 0 else -math.inf


class Curve(NamedTuple):
    """The `scores` that a linear model adds for the numbers of one column, after the steps that
    prepare it. They are monotone between the `knots`."""

    scores: Step
    knots: Array


class Subset(NamedTuple):
    """A test of whether a `column` holds one of some `codes` of categories."""

    column: int
    codes: tuple[int, ...]


def subset_column(subsets: dict[Subset, int], width: int, column: int, codes: Iterable[int]) -> int:
    """Return the number of the column that says whether another `column` has one of these `codes`.
    It comes after the model's `width` own, and is added to the `subsets` if it is new."""
    return subsets.setdefault(Subset(int(column), tuple(map(int, codes))), width + len(subsets))


def log_odds(factor: float, probability: float) -> float:
    """Return the log-odds of a `probability`, times a `factor`."""
    return factor * math.log(probability / (1 - probability))


@dataclass(frozen=True, eq=False)
class Parts:
    """A trained model, in which the class with the highest score wins. A score is the sum of the
    `base`, of one leaf of each of the `trees`, and of each column times its row of `weights`.

    The library rounds these sums, at each step by a share of up to `rounding`, and breaks ties in
    its own way. Wherever that could matter its own `predict` is asked, which takes a matrix and
    returns the numbers of classes. `as_input` converts a user's rows as the library would.

    `saw_blanks` has the columns whose splits show that they had blanks in training. `doubts` are
    reasons to think that the user may run the model in another way.

    `raw` is the library's `decision_function`. A regressor has an `amount`, which rises with the
    second class's score until `graded` gives it classes. The trees' columns past the last name are
    the `subsets`, as 0 or 1. `categories` lists those of each pandas categorical, in order,
    and `categorical` their columns, as far as the library kept those.

    A model is `prepared` if a pipeline's steps were folded into it, so that its columns are the
    user's own. A linear one then has `curves`, and its weights only say roughly how steep they are.
    If it `takes_missing`, it may still be `refusing_blanks` in some columns.
    """

    title: str
    names: Sequence[str]
    classes: Sequence[str]
    predict: Step
    base: Array
    trees: Sequence[Tree] = ()
    weights: Array | None = None
    rounding: float = 2**-53
    takes_missing: bool = False
    as_input: Callable[[object], object] | None = None
    scoring: Scoring | None = None
    saw_blanks: frozenset[int] = frozenset()
    doubts: Sequence[str] = ()
    raw: Step | None = None
    amount: Amount | None = None
    subsets: Sequence[Subset] = ()
    categories: Sequence[Sequence[str | float]] = ()
    categorical: Sequence[int] = ()
    prepared: bool = False
    curves: Mapping[int, Curve] = field(default_factory=dict)
    refusing_blanks: frozenset[str] = frozenset()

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

    def term(self, at: int, numbers: Array) -> Array:
        """Return a linear model's scores for these `numbers` in the column numbered `at`."""
        assert self.weights is not None
        if at in self.curves:
            return self.curves[at].scores(numbers)
        return np.outer(np.nan_to_num(numbers), self.weights[at])

    def weighs(self, at: int) -> bool:
        """Return whether the column numbered `at` bears on a linear model's answer."""
        assert self.weights is not None
        return at in self.curves or bool(np.ptp(self.weights[at]))

    def _after(self, step: Step, columns: Sequence[int], moved: Step) -> "Parts":
        """Return the model that first applies an order-keeping `step` to these `columns`. `moved`
        gives, for each cut, the greatest number that the step leaves at or below it."""
        trees = [
            tree._replace(cut=np.where(np.isin(tree.column, columns), moved(tree.cut), tree.cut))
            for tree in self.trees
        ]
        scoring = self.scoring and self.scoring._replace(
            probabilities=partial(after_step, step, columns, self.scoring.probabilities)
        )
        predict = partial(after_step, step, columns, self.predict)
        return replace(self, trees=trees, predict=predict, scoring=scoring)

    def taking_subsets(self) -> "Parts":
        """Return the model whose rows also have a column for each of its subsets."""
        if not self.subsets:
            return self
        own = partial(partial, _on_first, len(self.names))
        return replace(
            self,
            names=[*self.names, *(self.names[at] for at, _ in self.subsets)],
            predict=own(self.predict),
            scoring=self.scoring
            and self.scoring._replace(probabilities=own(self.scoring.probabilities)),
            amount=self.amount and self.amount._replace(predict=own(self.amount.predict)),
            prepared=True,
        )

    def in_32_bits(self, columns: Sequence[int]) -> "Parts":
        """Return the model that first rounds these `columns` to 32 bits."""
        if not columns or not self.trees:
            return self
        return self._after(_narrowed, columns, cut_for_32_bits)

    def in_percent(self, columns: Sequence[int]) -> "Parts":
        """Return the model that takes 0.223 in these `columns` where this one takes 22.3."""
        if not columns:
            return self
        if self.weights is None:
            return self._after(as_percent, columns, _cut_for_percent)
        weights = self.weights.copy()
        weights[columns] *= 100
        return replace(self._after(partial(np.multiply, 100), columns, np.asarray), weights=weights)

    def on_scale(self, scale: Sequence[str], places: Sequence[int]) -> "Parts":
        """Return the model whose classes are a `scale`, with its own classes at these `places`. The
        other classes of the scale never win."""
        spread = np.eye(len(scale))[list(places)]
        # Such a class gets the first one's scores, less a little.
        spread[0, (others := ~spread.any(axis=0))] = 1
        scoring = self.scoring if len(scale) == 2 else None
        if scoring and places[0]:
            scoring = scoring._replace(
                probabilities=partial(_swapped, scoring.probabilities),
                shares=None if scoring.shares is None else scoring.shares[:, ::-1],
                cut=1 - scoring.cut,
                level=scoring.level and -scoring.level,
            )
            if scoring.blur:  # Only a calibration treats the two classes unequally.
                lead = partial(_mirrored, scoring.lead, -1)
                scoring = scoring._replace(lead=lead, blur=partial(_mirrored, scoring.blur, 1))
        return replace(
            self,
            scoring=scoring,
            classes=scale,
            predict=partial(placed, self.predict, np.array(places)),
            base=self.base @ spread - others * (1 + np.abs(self.base).max()),
            trees=[tree._replace(scores=tree.scores @ spread) for tree in self.trees],
            weights=None if self.weights is None else self.weights @ spread,
        )

    def from_lead(self, lead: float, cut: float) -> "Parts":
        """Return the model whose sums favour the second class from this `lead` on, which stands for
        a `cut` on its probability. Its `predict` is left to the caller."""
        level, scoring = float(self.base[1] - self.base[0]), self.scoring
        if scoring is not None:
            level = level if scoring.level is None else scoring.level
            scoring = scoring._replace(cut=float(cut), level=level)
        return replace(self, base=np.array([0, level - lead]), scoring=scoring)

    def at_cut(self, cut: float) -> "Parts":
        """Return the model that gives its second class where that has a probability of at least
        `cut`."""
        if (scoring := self.scoring) is None:
            raise no_probabilities(self.title)
        trees = self.trees
        if scoring.shares is not None:
            trees = [trees[0]._replace(scores=scoring.shares)]
        return replace(
            self.from_lead(scoring.lead(cut), cut),
            trees=trees,
            predict=partial(from_cut, scoring.higher, cut),
            # Near 0 and 1, a probability's rounding stands for a larger change in the sum.
            rounding=self.rounding / (2 * cut * (1 - cut)),
        )


def _mirrored(function: Callable[[float], float], sign: int, probability: float) -> float:
    """Return `sign` times a `function` of the second class's probability, at the point where the
    first class's falls below this `probability`."""
    return sign * function(first_where(lambda second: 1 - second < probability, 0, 1))


def _swapped(probabilities: Step, rows: Array) -> Array:
    return probabilities(rows)[:, ::-1]


def from_cut(score: Step, cut: float, rows: Array) -> Array:
    """Return class 1 for the `rows` whose `score` is at least a `cut`, and 0 for the others."""
    return (score(rows) >= cut).astype(int)


def no_probabilities(title: str) -> InputError:
    """Return the refusal of a cut for the model with this `title`."""
    return InputError(
        f"a cut needs a model that gives probabilities of two outcomes, and {title} does not."
        " Leave the cut out."
    )


def placed(predict: Step, places: Array, rows: Array) -> Array:
    """Return the entry of `places` for the class that is predicted for each of the `rows`."""
    found: Array = places[predict(rows)]
    return found


def after_step(step: Step, columns: Sequence[int], predict: Step, rows: Array) -> Array:
    """Apply a `step` to some `columns` of the `rows`, and then `predict`."""
    rows = rows.copy()
    rows[:, columns] = step(rows[:, columns])
    return predict(rows)


def _on_first(count: int, function: Step, rows: Array) -> Array:
    return function(rows[:, :count])


def _narrowed(numbers: Array) -> Array:
    return numbers.astype(np.float32)


def as_percent(shares: Array) -> Array:
    """Turn 0.223 into exactly 22.3, which a bare product would miss."""
    return np.round(shares * 100, 9)


def _cut_for_percent(cuts: Array) -> Array:
    """Return the greatest share whose percentage is at most each cut, by bisection."""
    finite = np.abs(cuts) < 1e100
    given = np.where(finite, cuts, 0)
    low, high = (given / 100 + way * 1e-9 * (1 + np.abs(given)) for way in (-1, 1))
    for _ in range(80):
        middle = (low + high) / 2
        below = as_percent(middle) <= given
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return np.where(finite, low, cuts)


def unnamed(count: int) -> list[str]:
    """Return the names x0, x1, … for the `count` features of a model that names none."""
    return [f"x{at}" for at in range(count)]


def for_class(values: Array, x: int, classes: int) -> Array:
    """Return a matrix of scores for so many `classes`, with the `values` for class `x` and 0
    elsewhere."""
    scores = np.zeros((len(values), classes))
    scores[:, x] = values
    return scores


def last_rounding_to(below: Array) -> Array:
    """Return the greatest 64-bit number that rounds to each of the 32-bit numbers `below`. This is
    needed for libraries that round their input to 32 bits."""
    with np.errstate(over="ignore", invalid="ignore"):
        edge = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
        last: Array = np.where(edge.astype(np.float32) == below, edge, np.nextafter(edge, -np.inf))
    return last


def cut_for_32_bits(cuts: Array) -> Array:
    """Return, for each of the `cuts`, the greatest number whose rounding to 32 bits is at most
    it."""
    with np.errstate(over="ignore"):
        below = cuts.astype(np.float32)
    return last_rounding_to(np.where(below > cuts, np.nextafter(below, np.float32(-np.inf)), below))
