"""A predictor whose columns and classes were matched to those of a casebase."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError
from bcl.space.merging import rerank
from bcl.space.vocabulary import OPEN
from bcl.trained.columns import Column, Inputs
from bcl.trained.model_parts import Step
from cbr.casebase import Casebase
from cbr.predictors.table_cells import blank_flags
from solvers.dominance.bitsets import Array

_PROBED = 200  # cases on which a model that can only be run is tried with a blank; a guess


class Doubt(NamedTuple):
    """A reason, as a `text`, to think that we do not run the model as its user does.

    It is `about` the "units" of a column, the order of the "classes", or the "columns" themselves,
    and no proof that rests on those is given. A doubt about "nothing" is only reported.
    """

    text: str
    about: Literal["nothing", "units", "classes", "columns"] = "nothing"


@dataclass(frozen=True, eq=False)
class Matched:
    """A predictor with a `title`, and the `casebase` with each column that it reads.

    The real model's `predict` takes those `columns`, and so does its `score` for the higher
    outcome, on which it decides at a `cut`. Proofs need its `classifier`; `why_not` says why there
    is none. It has columns for some `unknown_values`, which no situation has, and treats such
    values in a way of their own in the features that are `narrower` here than in its training.
    The features in `saw_blanks` had blanks then.

    `notes` tell what was assumed, and `doubts` what may be wrong. `guessed` says whether its
    columns or its classes were matched by their order. It is `confirmed` if it gave the real
    model's own predictions.

    A pipeline's `predict` skips the work of its steps, and `replay` runs it whole, as
    `replay_score` does for its score. It may be `refusing_blanks` in some features, and provably
    drop the `ignored` ones. `limits` are further clauses for the scope of a proof.
    """

    title: str
    casebase: Casebase
    columns: Sequence[Column]
    predict: Step | None = None
    score: Step | None = None
    cut: float | None = None
    takes_missing: bool = False
    classifier: Classifier | None = None
    why_not: str = ""
    unknown_values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    narrower: frozenset[str] = frozenset()
    saw_blanks: frozenset[str] = frozenset()
    notes: Sequence[str] = ()
    doubts: Sequence[Doubt] = ()
    guessed: Literal["nothing", "classes", "columns"] = "nothing"
    confirmed: bool = False
    replay: Step | None = None
    replay_score: Step | None = None
    refusing_blanks: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()
    limits: Sequence[str] = ()

    def noting(self, *notes: str) -> "Matched":
        """Return a copy with more notes."""
        return replace(self, notes=(*self.notes, *notes))

    def doubting(self, *doubts: Doubt) -> "Matched":
        """Return a copy with more doubts."""
        return replace(self, doubts=(*self.doubts, *doubts))

    @cached_property
    def inputs(self) -> Inputs:
        """What the model is given for a situation."""
        return Inputs(self.casebase.vocabulary, self.columns)

    @cached_property
    def _probed(self) -> dict[str, bool]:
        return {}

    def takes_blank(self, name: str) -> bool:
        """Say whether the model answers when this feature is blank. One that can only be run is
        tried."""
        places = [at for at, column in enumerate(self.columns) if column.feature == name]
        if not any(np.isnan(self.columns[at].blank) for at in places):
            return True
        if not self.why_not or self.predict is None:
            if self.replay is not None:
                return name not in self.refusing_blanks
            return self.takes_missing
        if name not in self._probed:
            real = np.flatnonzero(blank_flags(self.casebase, name))
            tried = np.union1d(real, np.arange(min(_PROBED, len(self.casebase))))
            rows = self.inputs.matrix(self.casebase.ranks[tried])
            rows[:, places] = np.nan
            try:
                self._probed[name] = bool(len(rows) and len(self.predict(rows)))
            except InputError:
                self._probed[name] = False
        return self._probed[name]

    def given(self, cases: Casebase) -> tuple[Array, Array]:
        """Return the rows of those `cases` that the model can take, and what it is given for them:
        their true values, and their blanks."""
        numbers = {f.name: f.values for f in cases.vocabulary if f.kind == "numeric"}
        vocabulary = self.casebase.vocabulary.with_values(numbers)
        ranks, blanks = rerank(cases.ranks, cases.vocabulary, vocabulary), None
        rows = np.arange(len(cases))
        if cases.blanks is not None:
            blanks = np.zeros(ranks.shape, bool)
            blanks[:, vocabulary.indices(cases.vocabulary.names)] = cases.blanks
            holed = np.flatnonzero(blanks.any(axis=0)).tolist()
            refused = [index for index in holed if not self.takes_blank(vocabulary.names[index])]
            rows = np.flatnonzero(~blanks[:, refused].any(axis=1))
        if self.predict is None:  # a classifier takes ranks
            return rows, rerank(cases.ranks, cases.vocabulary, self.casebase.vocabulary)[rows]
        return rows, Inputs(vocabulary, self.columns).matrix(ranks, blanks)[rows]

    def outcomes(self, cases: Casebase) -> Array:
        """Return the real model's outcome for each case, or -1 where it takes no blank."""
        (rows, given), found = self.given(cases), np.full(len(cases), OPEN)
        if len(rows) and self.predict is not None:
            found[rows] = self.predict(given)
        elif len(rows) and self.classifier is not None:
            found[rows] = self.classifier.outcomes(given)
        return found
