"""What every reasoner answers, and how it does so from its definition alone.

A reasoner may override any method with an accelerator, which the conformance tests hold to the
definition. Nothing outside its own package knows its name or its class.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, expect
from bcl.explaining.decision import Decision
from bcl.space.merging import rerank
from bcl.space.states import State
from bcl.space.vocabulary import Situation, SituationLike, Vocabulary, as_values
from bcl.syntax.terms import Bound
from cbr.casebase import Casebase, Row
from cbr.reading.contents import UNDECIDED, Case
from cbr.reasoners.answers import Consistency, Prediction, Predictions, no_opponents
from cbr.reasoners.conflicts import Form, Twins
from cbr.reasoners.directions import Direction
from cbr.reasoners.forcing import Forcing
from cbr.reasoners.registry import MODELS, able
from solvers.dominance import order, pairwise
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped, check_time, time_limit

if TYPE_CHECKING:
    from cbr.definitions.algebra import Algebra, Cases, Definition, Truth
    from cbr.definitions.language import Property
    from cbr.definitions.precedent import Precedents
    from cbr.reasoners.worlds import SymbolicWorld

MAX_TABULATED = 1 << 16  # situations, for a reasoner that can only be run; a stated limit

AddedCase = tuple[Situation, str]
Predictor = Callable[[Sequence[Situation]], list[str | None]]


@dataclass(frozen=True)
class Proof:
    """A proof of a property that avoids encoding every case.

    `method` describes it in words, and `evidence` is what the checker needs to repeat it.
    """

    method: str
    evidence: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Excluded:
    """Regions that the search for a counterexample may skip.

    Each row of `low` and `high` bounds one box of ranks, and the largest box comes first. No
    situation of a counterexample lies in a box. If `outcome` is given, that holds only for
    situations that are predicted to have that outcome.
    """

    low: Array
    high: Array
    outcome: int | None = None


Piece = tuple["Reasoner", Sequence[Excluded]]


@dataclass(frozen=True)
class Reduction:
    """A split of one verification problem into smaller ones.

    Each of the `pieces` is a smaller reasoner with its excluded boxes. Outside those boxes, the
    pieces together have exactly the counterexamples of the whole reasoner. If they leave cases out,
    `proof` says why that is sound.
    """

    pieces: Iterator[Piece]
    proof: Proof | None = None


class Reasoner:
    """A model fitted to a `casebase`. Make one with `cbr.fit`."""

    how_to_get = "Use cbr.fit(casebase)."
    model = "own"  # its name in the registry
    family: str | None = None  # the package that has its wording
    encoded = False  # Whether it predicts as its definition does. Subclasses do not inherit this.
    predicts_in_bulk = False  # Whether many predictions cost hardly more than one.
    why_searched: str | None = None  # If each prediction needs a solver, this says why.
    learned: Sequence[Direction] = ()

    _made_with: tuple[tuple[Any, ...], dict[str, Any]] = (), {}

    def __init_subclass__(cls) -> None:
        """Wrap the subclass's `__init__` to record its arguments, which `_remade` reuses."""
        if own := vars(cls).get("__init__"):

            @wraps(own)
            def remembering(self: Reasoner, *arguments: Any, **keywords: Any) -> None:
                own(self, *arguments, **keywords)  # so the outermost call is remembered last
                kept = (k for k, v in keywords.items() if arguments or not isinstance(v, Casebase))
                self._made_with = arguments[1:], {k: keywords[k] for k in kept if k != "like"}

            cls.__init__ = remembering  # type: ignore[method-assign]

    def __init__(self, casebase: Casebase) -> None:
        expect(casebase, Casebase, Casebase.how_to_get)
        if (casebase.outcomes == UNDECIDED).any():
            place = casebase.origin.place(int(casebase.positions[casebase.outcomes.argmin()]))
            raise InputError(f"{place}: a past case needs an outcome. Give it one.")
        marked = casebase.marked if self.can("merits") else ()
        casebase = casebase.set_aside((*casebase.protected, *casebase.by, *marked))
        if casebase.blanks is not None and not self.can("blanks"):
            casebase.require_no_blanks(self.title)
        if casebase.vocabulary.graded and self.model in MODELS and not self.can("grades"):
            raise InputError(
                f"{self.title} takes two outcomes, and there are"
                f" {len(casebase.vocabulary.outcomes):,}. Split them with --positive, or add"
                f" --model {able('grades')[1]}."
            )
        self.casebase = self.given = casebase  # `casebase` may gain learned directions

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle, without the circuits, which are compiled again on demand."""
        made = ("classifier", "compiled", "definition", "_domain")
        return {key: value for key, value in vars(self).items() if key not in made}

    def __repr__(self) -> str:
        return f"<{self.title} on {len(self.casebase):,} cases>"

    @property
    def title(self) -> str:
        """The model's name as it reads in a sentence, such as "the reason model"."""
        own = not self.is_encoded or self.model not in MODELS
        return type(self).__name__ if own else MODELS[self.model].title

    @property
    def vocabulary(self) -> Vocabulary:
        """The features and outcomes of its casebase."""
        return self.casebase.vocabulary

    def can(self, ability: str) -> bool:
        """Return whether the registry lists this `ability`, such as "repair", for the model."""
        return self.model in able(ability)

    def require(self, ability: str, purpose: str) -> Self:
        """Return this reasoner if it has the `ability`. Otherwise raise `InputError`, saying that
        `purpose` needs another model."""
        if not self.can(ability):
            name = able(ability)[0]
            raise InputError(
                f"{purpose} needs {MODELS[name].title} or the like, but this is {self.title}."
                f" Add --model {name}."
            )
        return self

    # Its definition.

    @property
    def is_encoded(self) -> bool:
        """Whether it predicts exactly as its definition does, so that proofs about the definition
        apply to it. If not, it can only be tested by running it."""
        return bool(vars(type(self)).get("encoded"))

    def settings(self) -> dict[str, Any]:
        """Return, as plain data, everything that its definition needs besides the cases."""
        return {}

    @cached_property
    def definition(self) -> "Definition":
        """The model's `Definition`, which states its conclusions over a Boolean algebra."""
        from cbr.definitions.built_in import definition

        return definition(self.vocabulary, self.model, self.settings())

    def cases(self, algebra: "Algebra", presence: "Sequence[Truth] | None" = None) -> "Cases":
        """Return its cases as values of an `algebra`. `presence` gives the condition under which
        each case is in the casebase; by default all are."""
        from cbr.definitions.algebra import Cases

        casebase, index = self.casebase, self.vocabulary.index
        reasons = {
            row: {index(name): self.vocabulary[index(name)].rank(v) for name, v in reason.items()}
            for row, reason in casebase.reasons()
        }
        return Cases(algebra, casebase.ranks, casebase.outcomes, reasons, casebase.blanks, presence)

    # The same kind of reasoner on other cases.

    def refit(self, casebase: Casebase) -> Self:
        """Return the same model fitted to another `casebase`. Any directions and thresholds that
        are not declared are learned again."""
        return self._remade(casebase)

    def _remade(self, casebase: Casebase) -> Self:
        """Repeat the constructor call that made this reasoner, with another `casebase`, so that a
        subclass keeps its own parameters."""
        arguments, keywords = self._made_with
        return type(self)(casebase, *arguments, **keywords)

    def on(self, casebase: Casebase) -> Self:
        """Return the same model on another `casebase`, keeping its directions and thresholds."""
        return self.refit(casebase)

    def without(self, *ids: str) -> Self:
        """Return the model refitted without the cases with these `ids`. Nothing is learned from
        those cases, so it can judge them fairly."""
        return self.refit(self.given.without(*ids).unlearned())

    def with_cases(self, added: Sequence[AddedCase]) -> Self:
        """Return the same model with each `added` pair of a situation and an outcome as a new
        case."""
        casebase = self.casebase
        for situation, label in added:
            casebase = casebase.with_case(situation, self.vocabulary.outcome(label))
        return self.on(casebase) if added else self

    # Conflicts.

    @property
    def audited(self) -> "Reasoner":
        """The reasoner by which its past decisions are audited. That is itself, except for a
        trained model, whose past decisions are audited as precedents."""
        return self

    @cached_property
    def kinds(self) -> Array:
        """A number for each row. Two rows share a number if the model cannot tell their facts
        apart."""
        return order.distinct(self.casebase.ranks)[1]

    def _count_conflicts(self) -> Array:
        """Return, for each row, the number of cases with the same facts and another outcome."""
        _, alike, counts = np.unique(
            self.kinds * len(self.vocabulary.outcomes) + self.casebase.outcomes,
            return_inverse=True,
            return_counts=True,
        )
        twins: Array = np.bincount(self.kinds)[self.kinds] - counts[alike]
        return twins

    @cached_property
    def conflict_counts(self) -> Array:
        """For each row, the number of cases that it conflicts with. By default, cases conflict when
        they have the same facts and different outcomes."""
        return self._count_conflicts()

    def opponents(self, row: int) -> Array:
        """Return the rows that conflict with this `row`."""
        kinds, outcomes = self.kinds, self.casebase.outcomes
        return np.flatnonzero((kinds == kinds[row]) & (outcomes != outcomes[row]))

    def _conflict_form(self) -> Form:
        return Twins(self.kinds)

    def conflict_form(self) -> Form | None:
        """Return the data from which `opponents` can be computed again, or None if a subclass
        overrides `opponents` without supplying such data."""
        owner = next(vars(kind) for kind in type(self).__mro__ if "opponents" in vars(kind))
        return owner["_conflict_form"](self) if "_conflict_form" in owner else None

    def _check(self, engine: str) -> Consistency:
        counts = self._count_conflicts() if engine == "smt" else self.conflict_counts
        return Consistency(
            not counts.any(), casebase=self.casebase, counts=counts, opponents=self.opponents
        )

    def check(self, engine: str = "sat", timeout: float | None = None) -> Consistency:
        """Return whether the casebase is consistent (for AA-CBR: coherent), with its conflicts.

        The `engine` is "sat", or "smt" for a second opinion that does not use the order index.
        After `timeout` seconds the answer is unknown.
        """
        if engine not in ("sat", "smt"):
            raise InputError(f"{engine!r} is not an engine. Choose 'sat' or 'smt'.")
        try:
            with time_limit(timeout), pairwise.instead_of_index(engine == "smt"):
                return self._check(engine)
        except Stopped as stop:
            none = np.zeros(0, int)
            return Consistency(
                None, str(stop), casebase=self.casebase, counts=none, opponents=no_opponents
            )

    def smallest_repair(self, cost: Array, relabel: bool) -> tuple[Array, Array]:
        """Find the set of rows of least total `cost` to remove or, with `relabel`, to relabel.

        Return a flag for each row of that set, and whether each row is in "every", "some" or "no"
        such set. Only a reasoner with the ability "repair" implements this.
        """
        raise InputError(f"{self.title} has no repair.")

    def regraded(self, cost: Array, steps: bool) -> tuple[Array, Array, Array]:
        """Find the relabelling of grades of least `cost`, counted in cases or in grade `steps`.
        Only a reasoner with the ability "precedents" implements this."""
        raise InputError(f"{self.title} has no grades to relabel.")

    def split(self, grade: object) -> Self:
        """Return this reasoner with its grades merged into two outcomes: below `grade`, and `grade`
        or above. Only a reasoner with the ability "precedents" implements this."""
        raise InputError(f"{self.title} has no grades to split.")

    # Predictions and explanations.

    def best_supported(self) -> Self:
        """Return this reasoner with its cases reordered so that the best supported are cited first.
        A reasoner that cites no cases returns itself."""
        return self

    def conclusions(self, state: State) -> list[int]:
        """Return, for each outcome, a literal that is true when the definition concludes that
        outcome at the symbolic `state`."""
        from cbr.definitions.algebra import Algebra
        from cbr.reasoners.worlds import as_point

        algebra = Algebra(state.circuit, self.vocabulary)
        found = self.definition.conclusions(self.cases(algebra), as_point(algebra, state))
        return [truth.literal for truth in found]

    def _decided(self, state: State) -> list[int]:
        """Return, for each outcome, a literal that is true when it alone is concluded at
        `state`."""
        from cbr.definitions.algebra import Algebra, Truth

        found = [Truth(state.circuit, literal) for literal in self.conclusions(state)]
        return [t.literal for t in Algebra(state.circuit, self.vocabulary).exactly_one(found)]

    def _compile(self) -> Classifier:
        casebase = self.casebase
        return Classifier(self.vocabulary, self._decided, casebase.constraint, None, casebase.ranks)

    @cached_property
    def compiled(self) -> Classifier:
        """Its definition, compiled to a Boolean function."""
        return self._compile()

    @cached_property
    def classifier(self) -> Classifier:
        """The reasoner as a Boolean function. If it has no encoding, it is run on every situation
        and the answers are tabulated."""
        owners = ({"predict", "_predict", "_compile"} & vars(c).keys() for c in type(self).__mro__)
        if self.is_encoded or "_compile" in next(filter(None, owners)):
            return self.compiled
        from bcl.classifiers.importers import tabulated

        if (why := self.why_not_listed(MAX_TABULATED)) is not None:
            raise InputError(
                f"{self.title} can only be run, and {why}. To explain or compare it, write it"
                " with cbr.definition."
            )
        every = list(map(self.vocabulary.at, product(*map(range, self.vocabulary.sizes))))
        possible = list(filter(self.admits, every))
        labels = dict(zip(possible, self.predictor(())(possible)))
        column = [self.vocabulary.outcome(labels.get(situation)) for situation in every]
        return tabulated(self.vocabulary, column, self.casebase.constraint)

    def why_not_listed(self, most: int) -> str | None:
        """Return the reason why its situations cannot all be enumerated, or None if there are at
        `most` so many."""
        if numeric := [feature.name for feature in self.vocabulary if feature.kind == "numeric"]:
            return f"{numeric[0]!r} may be any number"
        return "its situations are too many to try" if self.vocabulary.count() > most else None

    @cached_property
    def _domain(self) -> Classifier:
        return Classifier(self.vocabulary, lambda _: (), self.casebase.constraint)

    def admits(self, situation: Situation) -> bool:
        """Return whether the `situation` meets the casebase's constraints."""
        return self._domain.admits(situation)

    def situation(self, case: SituationLike) -> Situation:
        """Convert a `case` to a `Situation`. It may be a set of the factors present, a mapping of
        features to values, or a row of a data frame."""
        schema = self.casebase.origin.schema
        if isinstance(case, dict) and schema and schema.outcome_column in case:  # a whole row
            case = self.casebase.new_cases(Row({n: [v] for n, v in case.items()}))[0].situation
        elif not isinstance(case, Situation | set | frozenset | dict):
            if isinstance(case, Case):
                case = case.situation
            elif (values := as_values(case)) is not case:
                row = Row({name: [value] for name, value in values.items()})
                case = self.casebase.new_cases(row)[0].situation
        constrained = self.casebase.constraints
        return self._domain.situation(case) if constrained else self.vocabulary.situation(case)

    def _predict(self, situation: Situation) -> Prediction:
        return self._predict_all(self.vocabulary.matrix([situation.ranks]), ["new"])[0]

    def _predict_all(self, ranks: Array, ids: Sequence[str]) -> list[Prediction]:
        """Predict each row of `ranks` by evaluating the definition's circuit on all rows at
        once."""
        function = Classifier(self.vocabulary, self.conclusions)
        reached = np.array(function.evaluate(function.t[:-1], ranks)).T
        return [
            Prediction.of(np.compress(row, self.vocabulary.outcomes).tolist(), id)
            for row, id in zip(reached, ids)
        ]

    def _predict_incomplete(self, cases: Casebase) -> list[Prediction]:
        """Predict `cases` that have blanks. By default they are refused."""
        cases.require_no_blanks(self.title)
        return []

    def predict(self, case: SituationLike) -> Prediction:
        """Return the prediction for a new `case`."""
        return self._predict(self.situation(case))

    def predict_all(self, cases: Casebase | Iterable[SituationLike] | Any) -> Predictions:
        """Return a prediction for each of the `cases`. They may come from `load_cases`, be a data
        frame, or be an iterable of what `predict` takes."""
        if not isinstance(cases, Casebase):
            cases = self.casebase.new_cases(cases)
        cases = cases.set_aside(self.vocabulary.aside)
        if cases.blanks is not None:
            found = self._predict_incomplete(cases)
        elif self.is_encoded:
            ranks = rerank(cases.ranks, cases.vocabulary, self.vocabulary)
            found = self._predict_all(ranks, cases.ids())
        else:
            outcomes = zip(self.predictor(())([case.situation for case in cases]), cases.ids())
            found = [Prediction.of([x] if x else [], id) for x, id in outcomes]
        return Predictions(found, cases, self.casebase)

    def _outcomes(self, situations: Sequence[Situation]) -> list[str | None]:
        found = []
        for situation in situations:
            check_time()
            found.append(self.predict(situation).outcome)
        return found

    def predictor(self, added: Sequence[AddedCase]) -> Predictor:
        """Return a function that predicts the outcomes of situations once the `added` cases have
        joined the casebase."""
        return partial(Reasoner._outcomes, self.with_cases(added))

    def explain(self, case: SituationLike) -> Decision:
        """Return the decision on a `case`, which gives its AXps, CXps and other explanations."""
        return self.classifier.explain(self.situation(case))

    @property
    def size(self) -> tuple[int, str]:
        """The size of the fitted model, as a count and its unit, such as (12, "landmarks")."""
        return len(self.casebase), "cases"

    # Verification.

    @cached_property
    def precedents(self) -> Forcing:
        """Its cases read as precedents, whichever model it is."""
        return Forcing(self.casebase)

    def defined_precedents(self) -> "Precedents":
        """Return the `Definition` of precedential constraint that matches `precedents`."""
        from cbr.definitions.built_in import precedents

        forcing = self.precedents
        return precedents(self.vocabulary, forcing.model, forcing.directions_for(self.vocabulary))

    def examined(self) -> "Reasoner":
        """Return the reasoner that verification examines. Any preparation of the cases, such as
        dropping twins, is done once and is not repeated when a case is added."""
        return self

    def world(self, selecting: bool = False, lemmas: bool = False) -> "SymbolicWorld":
        """Return its definition as a circuit, for verification.

        With `selecting`, each case has a variable that says whether it is present. With `lemmas`,
        the circuit may use known lemmas in place of encoding every case.
        """
        from cbr.reasoners.worlds import SymbolicWorld

        return SymbolicWorld(self, selecting, lemmas)

    def world_for(self, property: "Property") -> "SymbolicWorld":
        """Return the quickest circuit in which to search a large casebase for a violation of the
        `property`."""
        return self.world(lemmas=True)

    def parts(self) -> Iterator[tuple["Reasoner", list[Bound]]]:
        """Yield smaller reasoners, each with the bounds within which it predicts as this one
        does."""
        return iter(())

    def reduction(self, property: "Property") -> Reduction | None:
        """Return smaller problems that together have exactly its counterexamples to the `property`,
        or None if no such split is known."""
        return None

    def case_predictions(self, rows: Array) -> Array:
        """Return the number of the outcome predicted for each of these `rows` of its own casebase,
        or -1 where it is undecided."""
        return self.classifier.outcomes(self.casebase.ranks[rows])

    def short_proof(self, property: "Property", quick: bool = False) -> Proof | None:
        """Return a proof of the `property` that avoids encoding every case, or None if none is
        found. With `quick`, try only proofs that are cheap enough to come before any search."""
        return None

    def bearing_on(self, situation: Situation) -> list[int]:
        """Return the rows that can affect the prediction for a `situation`."""
        return list(range(len(self.casebase)))

    def nearest(self, situation: Situation) -> list[int]:
        """Return the rows of the most specific cases that a `situation` includes."""
        raise InputError(f"nearest cases belong to AA-CBR, and not to {self.title}. See --model.")
