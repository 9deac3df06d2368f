"""Users' own reasoners: written against the algebra, or any function or estimator."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Generic, NoReturn, Protocol, TypeVar, TypeVarTuple, cast

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, at
from bcl.space.states import State
from bcl.space.vocabulary import Situation
from cbr.casebase import Casebase
from cbr.definitions.algebra import Algebra, Point, Truth
from cbr.definitions.cases import ADDED, Cases, Definition
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts.base import Conflicts, DefinedConflicts
from cbr.reasoners.conflicts.twins import Twins
from cbr.reasoners.encoding import as_docket
from cbr.reasoners.listed import Facts, ListedCase, ListedCases, as_set
from cbr.reasoners.probing import probe_cases, probe_queries
from cbr.reasoners.speedups import AddedCase, Predictor, Speedups
from cbr.reasoners.within import Within
from solvers.boolean.circuit import TRUE, Circuit
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped, check_time

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")
Learner = TypeVar("Learner")
Rule = Callable[[Cases, Point], Truth | Iterable[Truth]]
Numbers = Mapping[str, Iterable[float]]


class Trainable(Protocol):
    """What is used of a scikit-learn classifier."""

    def fit(self, rows: Array, outcomes: Array, /) -> "Trainable": ...

    def predict(self, rows: Array, /) -> Array: ...


class Derived:
    """A model that is made from another, and that knows how it is fitted."""

    def fit(self, casebase: Casebase) -> Reasoner:
        """Return the reasoner for a `casebase`."""
        raise NotImplementedError


class Failed(InputError):
    """The user's own code raised an exception."""


def run_own(title: str, work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Call the user's own code, which goes by a `title`."""
    check_time()
    try:
        return work(*arguments)
    except (Stopped, MemoryError):
        raise
    except Exception as error:
        raise Failed(f"{title} raised {error!r}.") from error


def blame(title: str, error: Exception, given: str) -> NoReturn:
    """Raise an error from the user's code again, with a sentence on what that was `given`."""
    if isinstance(error, Stopped | MemoryError):
        raise error
    if isinstance(error, InputError):
        kind = Failed if isinstance(error, Failed) else InputError
        raise kind(f"{error} {given}") from error.__cause__ or error
    raise InputError(f"{title} raised {error!r}. {given}") from error


class _Written(Definition):
    def __init__(self, function: Rule, values: Numbers | None) -> None:
        self.function, self.values = function, values or {}
        self.title, self.__doc__ = getattr(function, "__name__", self.title), function.__doc__

    def __reduce__(self) -> str | tuple[object, ...]:
        """Pickle it by name where it has replaced its function, as a decorator does."""
        self.__module__ = self.function.__module__
        named = getattr(sys.modules[self.__module__], self.title, None) is self
        return self.title if named else (_Written, (self.function, self.values))

    def conclusions(self, cases: Cases, query: Point) -> Sequence[Truth]:
        found, vocabulary = self.function(cases, query), cases.algebra.vocabulary
        if isinstance(found, Truth) and len(vocabulary.outcomes) == 2:
            return ~found, found
        found = list(found) if isinstance(found, Iterable) else []
        if len(found) != len(vocabulary.outcomes) or not all(isinstance(t, Truth) for t in found):
            raise InputError(f"{self.title} must return a Truth for each outcome, lowest first.")
        return found


def definition(function: Rule, values: Numbers | None = None) -> Definition:
    """Return a reasoner written against the algebra, for `fit` and `verify_all`.

    `function(cases, query)` gets `Cases` and a `Point`. It returns a `Truth` for each outcome or,
    for two outcomes, one for the second. `values` lists the numbers that it compares each dimension
    with, beyond those of the cases.
    """
    return _Written(function, values)


class _Probed(Speedups["Defined"]):
    """A user's definition is probed before anything is proved of it."""

    def probe(self) -> None:
        own = self.reasoner
        probe_cases(own.definition, own.cases(Algebra(Circuit(), own.vocabulary)))


class Defined(Reasoner, encoded=True):
    """A reasoner that takes every answer from its definition."""

    def __init__(self, casebase: Casebase, own: Definition) -> None:
        self._own = own
        super().__init__(casebase)
        self.casebase = self.casebase.with_vocabulary(self.vocabulary.with_values(own.values))

    @cached_property
    def definition(self) -> Definition:
        return self._own

    @property
    def title(self) -> str:
        return self._own.title

    def settings(self) -> dict[str, object]:
        docket = as_docket(self.casebase)
        given = (docket.details.get(position, {}) for position in self.casebase.positions.tolist())
        details = [
            {key: own[key] for key in ("court", "date", "year") if key in own} for own in given
        ]
        stored = {"details": details, "above": docket.above, "own": docket.own}
        return {"docket": stored} if any(details) or docket.above else {}

    def _conflicts(self) -> Conflicts:
        twins = self._own.opposes_twins
        return Twins(self.casebase) if twins else DefinedConflicts(self.casebase, self._own)

    @property
    def built_in(self) -> bool:
        """Whether its definition is one of the library's own."""
        return type(self._own).__module__.startswith("cbr.definitions.")

    def _speedups(self) -> Speedups[Reasoner]:
        return Speedups(self) if self.built_in else _Probed(self)

    def _compile(self) -> Classifier:
        if not self.built_in:
            probe_queries(self._own, self.cases(Algebra(Circuit(), self.vocabulary)))
        return super()._compile()

    def _predict(self, situation: Situation) -> Prediction:
        """Return the prediction of the definition, read over Booleans."""
        found = self._conclusions(State.ground(Circuit(), self.vocabulary, situation.ranks))
        return Prediction.of([x for x, t in zip(self.vocabulary.outcomes, found) if t == TRUE])


class Opaque(Reasoner, Generic[Learner]):
    """A `learner` that can only be run."""

    def __init__(self, casebase: Casebase, learner: Learner) -> None:
        self.learner = learner
        super().__init__(casebase)

    @property
    def title(self) -> str:
        return str(getattr(self.learner, "__name__", type(self.learner).__name__))

    def _predict(self, situation: Situation) -> Prediction:
        return Prediction.of(list(filter(None, self.predictor(())([situation]))))

    def _speedups(self) -> Speedups[Reasoner]:
        return _Run(self)

    def predictor(self, added: Sequence[AddedCase]) -> Predictor:
        """Return a function that runs the learner on situations, once the `added` cases have joined
        the casebase."""
        raise NotImplementedError


class _Run(Speedups[Opaque[Learner]]):
    """A learner takes added cases directly, which is quicker than making a casebase with them."""

    @property
    def in_bulk(self) -> bool:
        return isinstance(self.reasoner, Estimator)

    def predictor(self, added: Sequence[AddedCase] = ()) -> Predictor:
        return self.reasoner.predictor(added)


class Function(Opaque[Callable[[ListedCases, Facts], object]]):
    """A reasoner that runs a function on a list of (factors, outcome) and a query's factors. Each
    set also has a pair (name, value) for each other feature."""

    @cached_property
    def _listed(self) -> list[ListedCase]:
        docket, placed = (
            as_docket(self.casebase),
            zip(self.casebase, self.casebase.positions.tolist()),
        )
        return [ListedCase.of(c.situation, c.outcome, c.reason, docket, at) for c, at in placed]

    def predictor(self, added: Sequence[AddedCase]) -> Predictor:
        docket = as_docket(self.casebase)
        cases = [*self._listed, *(ListedCase.of(s, x, None, docket, ADDED) for s, x in added)]

        def outcome(situation: Situation) -> str | None:
            listed = ListedCases(cases, self.vocabulary, docket)
            found = run_own(self.title, self.learner, listed, as_set(situation))
            with at(f"{self.title} returned no outcome"):
                return self.vocabulary.label(self.vocabulary.outcome(found))

        return lambda situations: list(map(outcome, situations))


class Estimator(Opaque[Trainable]):
    """A reasoner that fits a classifier on numbers: a column for each value of a category, and
    ranks on an ordered scale. A `random_state` that is not set is set to 0, so that a change is
    never mere chance."""

    def _matrix(self, situations: Iterable[Situation]) -> Array:
        rows = []
        for situation in situations:
            rows.append(row := list[object]())
            for index, (feature, rank) in enumerate(zip(self.vocabulary, situation.ranks)):
                if feature.kind == "category":
                    row += [rank == value for value in range(feature.size)]
                else:
                    row.append(situation.value(index) if feature.kind == "numeric" else rank)
        return np.array(rows, float)

    @cached_property
    def _stored(self) -> Array:
        return self._matrix(case.situation for case in self.casebase)

    def _fitted(self, added: Sequence[AddedCase]) -> Trainable:
        from sklearn.base import clone

        own = clone(self.learner)
        seeds = (k for k, v in own.get_params().items() if k.endswith("random_state") and v is None)
        own.set_params(**dict.fromkeys(seeds, 0))
        rows = np.array([*self._stored, *self._matrix(situation for situation, _ in added)])
        outcomes = [
            *self.casebase.outcomes.tolist(),
            *(self.vocabulary.outcome(x) for _, x in added),
        ]
        fitted: Trainable = own.fit(rows, np.array(outcomes, int))
        return fitted

    @cached_property
    def _own(self) -> Trainable:
        return run_own(self.title, self._fitted, ())

    def _labels(self, fitted: Trainable, situations: Sequence[Situation]) -> list[str | None]:
        asked = self._matrix(map(self.vocabulary.situation, situations))
        found = run_own(self.title, fitted.predict, asked) if len(asked) else ()
        return [self.vocabulary.outcomes[x] for x in found]

    def predictor(self, added: Sequence[AddedCase]) -> Predictor:
        return partial(
            self._labels, run_own(self.title, self._fitted, added) if added else self._own
        )


def is_users(reasoner: Reasoner) -> bool:
    """Return whether its predictions come from the user's own code."""
    if isinstance(reasoner, Within):
        return is_users(reasoner.whole)
    if isinstance(reasoner, Defined):
        return not reasoner.built_in
    return isinstance(reasoner, Opaque) or not type(reasoner).__module__.startswith("cbr.")


def own_reasoner(casebase: Casebase, model: object) -> Reasoner:
    """Return a reasoner for a `model` that is a definition, a subclass, an estimator or a
    function."""
    if isinstance(model, Definition):
        return Defined(casebase, model)
    if isinstance(model, Derived):
        return model.fit(casebase)
    if isinstance(model, type) and issubclass(model, Reasoner):
        return model(casebase)
    if not isinstance(model, type) and hasattr(model, "get_params") and hasattr(model, "predict"):
        from sklearn.base import is_classifier

        if not is_classifier(model):
            raise InputError(f"{type(model).__name__} is no classifier, so it decides no case.")
        return Estimator(casebase, cast(Trainable, model))
    if not callable(model) or isinstance(model, type):
        raise InputError(
            "a model is a name, a cbr.definition, a function of (cases, query), or an instance of"
            " a scikit-learn classifier."
        )
    return Function(casebase, model)
