"""What every reasoner answers: consistency, predictions and explanations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from bcl.classifier import Classifier
from bcl.errors import InputError, expect, suggestion
from bcl.merging import rerank
from bcl.verdict import Verdict
from bcl.vocabulary import Situation, SituationLike, Vocabulary
from cbr.casebase import UNDECIDED, Casebase
from cbr.files.document import as_entry, from_entries
from cbr.files.schema import Schema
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


@dataclass(frozen=True, eq=False)
class Consistency(Verdict):
    """For AA-CBR a conflict is a pair of twins. `counts` holds each row's number of conflicts."""

    casebase: Casebase = field(kw_only=True, repr=False)
    counts: Array = field(kw_only=True, repr=False)
    opponents: Callable[[int], Array] = field(kw_only=True, repr=False)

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


class Reasoner(ABC):
    model: str
    casebase: Casebase

    def __init__(self, casebase: Casebase) -> None:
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
        return self.refit(self.given.without(*ids))

    def check(self, engine: str = "sat", timeout: float | None = None) -> Consistency:
        """Is the casebase consistent (for AA-CBR: coherent)?"""
        try:
            with time_limit(timeout):
                return self._check(engine)
        except Stopped as stop:
            none = np.zeros(0, int)
            return Consistency(
                None, str(stop), casebase=self.casebase, counts=none, opponents=lambda _: none
            )

    def predict(self, case: SituationLike) -> Prediction:
        return self._predict(
            self.classifier.situation(case)
            if self.casebase.constraints
            else self.vocabulary.situation(case)
        )

    def predict_all(self, cases: Casebase | Iterable[SituationLike] | Any) -> list[Prediction]:
        """For a casebase from `load_cases`, a data frame, or any cases as in `predict`."""
        if not isinstance(cases, Casebase):
            cases = new_cases(cases, self.casebase)
        return self._predict_all(
            rerank(cases.ranks, cases.vocabulary, self.vocabulary), cases.ids()
        )

    def explain(self, case: SituationLike) -> "Decision":
        """The decision on a case, with its AXps, CXps and other queries."""
        return self.classifier.explain(case)


def new_cases(cases: Any, like: Casebase) -> Casebase:
    """Cases given as in `predict`, as in `Casebase.from_cases`, or as a table."""
    schema = (like.origin.schema or Schema()).for_new_cases(like)
    if hasattr(cases, "columns") or isinstance(cases, np.ndarray):
        from cbr.files.columns import from_table
        from cbr.files.frames import as_table

        names = None if hasattr(cases, "columns") else like.vocabulary.names
        return from_table(as_table(cases, columns=names), schema)
    return from_entries([as_entry(case, like.vocabulary) for case in cases], schema)


def fit(casebase: Casebase, model: str | None = None, **options: Any) -> Reasoner:
    """The reasoner named "reason", "result", "aacbr" or "cautious"; by default, the file's own."""
    expect(casebase, Casebase, "Read a file with cbr.load.")
    model = model or casebase.model
    if model not in MODELS:
        raise InputError(f"{model!r} is not a model. {suggestion(model, MODELS)}")
    if model in ("reason", "result"):
        from cbr.precedent.model import Precedent

        return Precedent(casebase, model, **options)
    from cbr.argumentation.model import AACBR

    return AACBR(casebase, cautious=model == "cautious", **options)
