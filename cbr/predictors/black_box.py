"""Predictors that can only be run: an object with `predict`, or a function of one case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bcl.errors import InputError
from bcl.space.vocabulary import Vocabulary
from cbr.predictors.binding import outcome_numbers
from cbr.predictors.spelling import Spelling
from cbr.reasoners.custom import run_own
from solvers.dominance.bitsets import Array

OwnCode = Callable[..., object]  # it takes a matrix, a data frame or one case


def _series(spelling: Spelling, numbers: Array) -> object:
    """Return the `numbers` of one column as pandas would hold them in the user's own frame."""
    import pandas  # only a model that was fitted on a frame has names

    if spelling.categories is not None:
        written = spelling.write(numbers)
        known = [cell for cell in written if cell is not None and cell == cell]
        return pandas.Categorical(written, list(dict.fromkeys([*spelling.categories, *known])))
    if spelling.cells or spelling.textual:
        written = spelling.write(numbers)
        words = any(isinstance(own[0], str) for own in spelling.cells.values())
        # With a blank among them, pandas would hold booleans as objects, which boosters refuse.
        kind = float if np.isnan(numbers).any() and not spelling.textual else None
        return pandas.Series(written, dtype=object if words else kind)
    numbers = np.where(np.isnan(numbers), np.array(spelling.blank[0], float), numbers)
    fits = spelling.dtype != "int64" or (numbers % 1 == 0).all()
    return numbers.astype(spelling.dtype) if fits else numbers


@dataclass(frozen=True, eq=False)
class Running:
    """The user's own code, which goes by a `title`, as a function of a matrix.

    With `spellings`, which are by column name, the code gets a data frame or, if it takes cases
    `singly`, a dict for each row. Otherwise it gets the matrix.
    """

    title: str
    spellings: Mapping[str, Spelling] | None
    singly: bool

    def table(self, rows: Array) -> object:
        """Return the `rows` as the data frame, or the matrix, that the code gets."""
        if self.spellings is None:
            return rows
        import pandas

        columns = zip(self.spellings.items(), rows.T)
        return pandas.DataFrame({name: _series(own, numbers) for (name, own), numbers in columns})

    def __call__(self, own: OwnCode, rows: Array) -> Array:
        if self.spellings is None or not self.singly:
            return np.asarray(run_own(self.title, own, self.table(rows)))
        cells = map(Spelling.write, self.spellings.values(), rows.T)
        cases = (dict(zip(self.spellings, row)) for row in zip(*cells))
        return np.asarray([run_own(self.title, own, case) for case in cases])

    def outcomes(
        self, own: OwnCode, vocabulary: Vocabulary, outcome_of: Mapping[str, int], rows: Array
    ) -> Array:
        """Return the outcome that the `own` code gives each row. `outcome_of` has the outcome of
        each class that it declares."""
        answers = self(own, rows)
        if answers.size != len(rows):
            raise InputError(f"{self.title} must give one outcome for each case.")
        classes, which = np.unique(answers.ravel().astype(str), return_inverse=True)
        if "None" in classes and "None" not in vocabulary.outcomes:
            raise InputError(f"{self.title} must give an outcome for each case, and gave None.")
        numbers: Sequence[int] = [
            outcome_of[label]
            if label in outcome_of
            else outcome_numbers([label], vocabulary, some=True)[0]
            for label in classes.tolist()
        ]
        found: Array = np.array(numbers)[which]
        return found

    def scores(self, own: OwnCode, higher: int, rows: Array) -> Array:
        """Return the score that the `own` code gives each row. If it gives one for each class,
        the `higher` outcome's is taken."""
        found = self(own, rows).reshape(len(rows), -1)
        if found.dtype.kind not in "iuf" or found.shape[1] > 2 or np.isnan(found).any():
            raise InputError(f"for a cut, {self.title} must give each case a number as its score.")
        return found[:, higher if found.shape[1] == 2 else 0]
