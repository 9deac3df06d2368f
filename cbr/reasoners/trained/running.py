"""Predictors that can only be run: an object with `predict`, or a function of one case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bcl.errors import InputError
from bcl.space.features import YES_NO
from bcl.space.numbers import number
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.casebase import Casebase
from cbr.reasoners.own import run_own
from cbr.reasoners.trained.binding import outcome_numbers
from solvers.dominance.bitsets import Array


def spellings(feature: Feature, casebase: Casebase) -> list[Any]:
    """Each value of a factor or category, as the table has it."""
    values: list[Any] = list(map(feature.value, range(feature.size)))
    table = casebase.origin.table
    if table and (name := table.find(feature.name)):
        for cell in table.frame[name].drop_nulls().unique().sort().to_list():
            if (
                feature.kind == "factor"
                and (truth := YES_NO.get(str(cell).strip().casefold())) is not None
            ):
                values[truth] = int(truth) if str(cell).strip()[0].isdigit() else cell
    return values


@dataclass(frozen=True, eq=False)
class Running:
    """Gives a matrix to the `own` code, which goes by a `title`.

    With `names`, it gets a data frame or, if it takes cases `singly`, a mapping for each row. The
    numbers in a column that has `labels` are places among them. `outcome_of` has each of
    its classes, if it says what they are.
    """

    title: str
    own: Callable[[Any], Any]
    vocabulary: Vocabulary
    names: Sequence[str] | None
    labels: Sequence[Sequence[Any] | None]
    singly: bool
    outcome_of: Mapping[str, int]

    def _columns(self, rows: Array) -> dict[str, Any]:
        return {
            name: own
            if labels is None
            else [None if x != x else labels[int(x)] for x in own.tolist()]
            for name, own, labels in zip(self.names or (), rows.T, self.labels)
        }

    def _answers(self, rows: Array) -> Any:
        if self.singly:
            columns = self._columns(rows)
            cells = (
                [None if x != x else number(x) for x in own.tolist()]
                if isinstance(own, np.ndarray)
                else own
                for own in columns.values()
            )
            return [run_own(self.title, self.own, dict(zip(columns, row))) for row in zip(*cells)]
        if self.names is None:
            return run_own(self.title, self.own, rows)
        import pandas  # only a model that was fitted on a frame has names

        return run_own(self.title, self.own, pandas.DataFrame(self._columns(rows)))

    def __call__(self, rows: Array) -> Array:
        answers = np.asarray(self._answers(rows))
        if answers.size != len(rows):
            raise InputError(f"{self.title} must give one outcome for each case.")
        classes, which = np.unique(answers.ravel().astype(str), return_inverse=True)
        if "None" in classes and "None" not in self.vocabulary.outcomes:
            raise InputError(f"{self.title} must give an outcome for each case, and gave None.")
        numbers = [
            self.outcome_of[label]
            if label in self.outcome_of
            else outcome_numbers([label], self.vocabulary, some=True)[0]
            for label in classes.tolist()
        ]
        found: Array = np.array(numbers)[which]
        return found
