"""What every reasoner answers: consistency, predictions and explanations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from bcl.classifier import Classifier
from bcl.errors import InputError, checking_types, expect, listing, suggestion
from bcl.merging import rerank
from bcl.verdict import Verdict
from bcl.vocabulary import Situation, SituationLike, Vocabulary, as_values
from cbr.casebase import UNDECIDED, Case, Casebase
from cbr.files.document import as_entry, from_entries
from cbr.files.schema import Schema
from cbr.frames import row_keys, to_frame
from solvers.bitsets import Array
from solvers.limits import Stopped, check_time, time_limit

if TYPE_CHECKING:
    from bcl.decision import Decision

Status = Literal["decided", "open", "conflict"]
MODELS = {
    "reason": "the reason model",
    "result": "the result model",
    "aacbr": "AA-CBR",
    "cautious": "cAA-CBR",
}


@dataclass(frozen=True)
class Prediction:
    outcome: str | None  # None unless decided
    status: Status = "decided"
    by_default: bool | None = None  # AA-CBR: no case applied
    forcing: Mapping[str, Sequence[str]] | None = None  # precedent: ids, for each outcome
    id: str = "new"

    def to_json(self) -> dict[str, Any]:
        own = {"by_default": self.by_default} if self.forcing is None else {"forcing": self.forcing}
        return {"id": self.id, "outcome": self.outcome, "status": self.status} | own


class Predictions(list[Prediction]):
    """A prediction for each of `cases`."""

    def __init__(self, predictions: Iterable[Prediction], cases: Casebase) -> None:
        super().__init__(predictions)
        self.cases = cases

    def to_frame(self, library: str | None = None) -> Any:
        """A row for each case, to join to the cases' own frame; in "pandas" or "polars"."""
        keys = {"id": "id", "predicted": "outcome", "status": "status"}
        columns = {name: [getattr(p, key) for p in self] for name, key in keys.items()}
        return to_frame(self.cases, columns, library)

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())


def _no_opponents(row: int) -> Array:
    return np.zeros(0, int)


@dataclass(frozen=True, eq=False, repr=False)
class Consistency(Verdict):
    """For AA-CBR a conflict is a pair of twins. `counts` holds each row's number of conflicts."""

    casebase: Casebase = field(kw_only=True, repr=False)
    counts: Array = field(kw_only=True, repr=False)
    opponents: Callable[[int], Array] = field(kw_only=True, repr=False)

    def __repr__(self) -> str:
        if self.result is None:
            return f"<Unknown whether it is consistent: {self.stopped}>"
        if self.result:
            return f"<No conflict among {len(self.casebase):,} cases>"
        pairs = listing(f"{a} against {b}" for a, b in self.conflicts(3))
        return (
            f"<Inconsistent: {self.cases_in_conflict:,} of {len(self.casebase):,} cases are in"
            f" conflict, in {self.conflict_pairs:,} pairs, such as {pairs}>"
        )

    @property
    def consistent(self) -> bool | None:
        return self.result

    @property
    def cases_in_conflict(self) -> int:
        return int(np.count_nonzero(self.counts))

    @property
    def conflict_pairs(self) -> int:
        return int(self.counts.sum()) // 2

    def worst_first(self, rows: Array | None = None) -> Array:
        """The rows in conflict, or the given ones, by falling number of conflicts."""
        rows = np.flatnonzero(self.counts) if rows is None else rows
        ordered: Array = rows[np.argsort(-self.counts[rows], kind="stable")]
        return ordered

    def pairs(self) -> Iterator[tuple[int, int]]:
        """Each conflict as rows (for outcome 1, for outcome 0), worst offenders first."""
        done, left = np.zeros(len(self.counts), bool), self.conflict_pairs
        for row in self.worst_first().tolist():
            check_time()
            if not left:
                return
            done[row], others = True, self.opponents(row)
            others = self.worst_first(others[~done[others]]).tolist()
            left -= len(others)
            first = self.casebase.outcomes[row] == 1
            yield from ((row, other) if first else (other, row) for other in others)

    def conflicts(self, limit: int | None = None) -> list[tuple[str, str]]:
        """The same pairs, as ids."""
        ids = self.casebase.ids(np.array(list(islice(self.pairs(), limit)), int).reshape(-1))
        return list(zip(ids[::2], ids[1::2]))

    def to_frame(self, library: str | None = None) -> Any:
        """Each case's number of conflicts, to join to the cases' own frame. `library` is
        "pandas" or "polars"; by default, that of the frame."""
        bool(self)  # an unknown answer has no counts
        return to_frame(
            self.casebase, {"id": self.casebase.ids(), "conflicts": self.counts}, library
        )

    def conflicts_frame(self, limit: int | None = None, library: str | None = None) -> Any:
        """A row for each pair. "higher" and "lower" are the cases with the higher and the lower
        outcome, by their labels in a pandas frame and otherwise by their rows, from 0."""
        bool(self)
        rows = np.array(list(islice(self.pairs(), limit)), int).reshape(-1, 2).T
        columns = {name: row_keys(self.casebase)[at] for name, at in zip(("higher", "lower"), rows)}
        columns |= {f"{name}_id": self.casebase.ids(at) for name, at in zip(list(columns), rows)}
        return to_frame(self.casebase, columns, library, by_case=False)


class Reasoner(ABC):
    how_to_get = "Use cbr.fit(casebase)."
    model: str
    casebase: Casebase

    def __init__(self, casebase: Casebase) -> None:
        expect(casebase, Casebase, "Read a file with cbr.load.")
        if (casebase.outcomes == UNDECIDED).any():
            place = casebase.origin.place(int(casebase.positions[casebase.outcomes.argmin()]))
            raise InputError(f"{place}: a past case needs an outcome. Give it one.")
        self.casebase = self.given = casebase  # `casebase` may gain learned directions

    def __getstate__(self) -> dict[str, Any]:
        """The classifier holds a solver, so it is compiled again rather than pickled."""
        return {key: value for key, value in vars(self).items() if key != "classifier"}

    def __repr__(self) -> str:
        return f"<{MODELS[self.model]} on {len(self.casebase):,} cases>"

    @property
    def vocabulary(self) -> Vocabulary:
        return self.casebase.vocabulary

    @cached_property
    def classifier(self) -> Classifier:
        """The reasoner as a Boolean function."""
        return self._compile()

    @cached_property
    def conflict_counts(self) -> Array:
        """For each row, the number of cases that it conflicts with (for AA-CBR: of its twins)."""
        return self._count_conflicts()

    @abstractmethod
    def _count_conflicts(self) -> Array: ...

    @abstractmethod
    def _compile(self) -> Classifier: ...

    @abstractmethod
    def _check(self, engine: str) -> Consistency: ...

    @abstractmethod
    def _predict(self, situation: Situation) -> Prediction: ...

    @abstractmethod
    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]: ...

    @abstractmethod
    def refit(self, casebase: Casebase) -> Self:
        """The same kind of reasoner on other cases, learning afresh what they do not declare."""

    @abstractmethod
    def on(self, casebase: Casebase) -> Self:
        """The same kind of reasoner, with the same directions, on other cases."""

    def without(self, *ids: str) -> Self:
        """The reasoner that judges these cases by all the others. It learns nothing from them."""
        return self.refit(self.given.without(*ids).unlearned())

    def check(self, engine: str = "sat", timeout: float | None = None) -> Consistency:
        """Is the casebase consistent (for AA-CBR: coherent)?"""
        try:
            with time_limit(timeout):
                return self._check(engine)
        except Stopped as stop:
            none = np.zeros(0, int)
            return Consistency(
                None, str(stop), casebase=self.casebase, counts=none, opponents=_no_opponents
            )

    def situation(self, case: SituationLike) -> Situation:
        """A case as the factors present, a mapping of features to values, or a row of a frame."""
        if not isinstance(case, Situation | set | frozenset | dict):
            if isinstance(case, Case):
                case = case.situation
            elif (values := as_values(case)) is not case:
                case = new_cases(_Row({n: [v] for n, v in values.items()}), self.casebase)[
                    0
                ].situation
        constrained = self.casebase.constraints
        return self.classifier.situation(case) if constrained else self.vocabulary.situation(case)

    def predict(self, case: SituationLike) -> Prediction:
        """What follows for a new case."""
        return self._predict(self.situation(case))

    def predict_all(self, cases: Casebase | Iterable[SituationLike] | Any) -> Predictions:
        """For a casebase from `load_cases`, a data frame, or any cases as in `predict`."""
        if not isinstance(cases, Casebase):
            cases = new_cases(cases, self.casebase)
        ranks = rerank(cases.ranks, cases.vocabulary, self.vocabulary)
        return Predictions(self._predict_all(ranks, cases.ids()), cases)

    def explain(self, case: SituationLike) -> "Decision":
        """The decision on a case, with its AXps, CXps and other queries."""
        return self.classifier.explain(self.situation(case))


class _Row(dict[str, list[Any]]):
    """A frame's row as a table, so that its id, outcome and other columns are read as such."""


def new_cases(cases: Any, like: Casebase) -> Casebase:
    """Cases given as in `predict`, as in `Casebase.from_cases`, or as a table."""
    schema = (like.origin.schema or Schema()).for_new_cases(like)
    unnamed = isinstance(cases, np.ndarray) or hasattr(cases, "toarray")
    if unnamed or hasattr(type(cases), "columns") or isinstance(cases, _Row):
        from cbr.files.columns import from_table
        from cbr.files.frames import as_table

        return from_table(
            as_table(cases, columns=like.vocabulary.names if unnamed else None), schema
        )
    if isinstance(cases, str | Mapping) or not isinstance(cases, Iterable):
        raise InputError("give a list of cases, or a data frame. For a file, use cbr.load_cases.")
    return from_entries([as_entry(case, like.vocabulary) for case in cases], schema)


@checking_types
def fit(casebase: Casebase, model: str | None = None, **options: Any) -> Reasoner:
    """The reasoner named "reason", "result", "aacbr" or "cautious"; by default, the file's own."""
    model = model or casebase.model
    if not isinstance(model, str) or model not in MODELS:
        raise InputError(f"{model!r} is not a model. {suggestion(str(model), MODELS)}")
    if model in ("reason", "result"):
        from cbr.precedent.model import Precedent

        return Precedent(casebase, model, **options)
    from cbr.argumentation.model import AACBR

    return AACBR(casebase, cautious=model == "cautious", **options)
