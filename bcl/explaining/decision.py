"""Explanations of one decision, for any classifier."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import starmap
from typing import Literal, TypedDict, Unpack

from bcl.circuits.function import Function
from bcl.errors import InputError
from bcl.explaining.advice import Limits
from bcl.explaining.boxes import Finder, spare, stretch
from bcl.space.numbers import whole_weights
from bcl.space.vocabulary import OPEN, Situation
from bcl.syntax.terms import Bound, Term, TermLike
from solvers.boolean import truth_table
from solvers.dominance.bitsets import bitset, members
from solvers.minimal.by_sat import Unsatisfiable
from solvers.minimal.listed import Listed
from solvers.minimal.sets import MinimalSets
from solvers.runtime.limits import Enumeration, OutOfEffort, Stopped, check_time
from solvers.runtime.locks import exclusive, exclusive_property

Kind = Literal["axp", "cxp"]
BUDGET = 100_000  # The steps of work for one AXp of a trained model, which take some seconds.


class Choice(TypedDict, total=False):
    """The keywords that choose among explanations."""

    smallest: bool  # fewest features first
    costs: Mapping[str, float] | None  # cheapest first; a feature not named costs 1
    prefer: Sequence[str]  # most wanted first; a feature not named is wanted least
    avoid: Iterable[str]  # features that may not appear
    ranges: bool  # widen an AXp's values to ranges (the default)


class Ways(TypedDict, total=False):
    """The keywords that say which changes advice may make."""

    increase_only: Iterable[str]
    decrease_only: Iterable[str]
    anywhere: bool


@dataclass(frozen=True)
class TermTest:
    """The result of testing whether a proposed term explains a decision.

    `true_of_case` says whether the case satisfies the term. A `counterexample` is a situation that
    satisfies it and has another outcome. If there is none, `spare` lists the features of which any
    one could be left out. `changeable` says whether changing the term's features can change the
    outcome, and `spare_changes` lists those of which any one could then stay as it is.
    `flip_changes_outcome` says whether flipping all of them does, and is None if they are not all
    factors or the result breaks the constraints.
    """

    true_of_case: bool
    counterexample: Situation | None  # the term holds there, and the outcome differs
    spare: list[str]  # features of a sufficient term, each of which could be left out
    changeable: bool  # some change to the term's features changes the outcome
    spare_changes: list[str]  # features, each of which that change could do without
    flip_changes_outcome: bool | None  # flipping all of them; None if that is no situation

    @property
    def weak_axp(self) -> bool:
        """Whether the term is true of the case, and guarantees its outcome."""
        return self.true_of_case and self.counterexample is None

    @property
    def axp(self) -> bool:
        """Whether the term is a weak AXp from which no feature can be left out."""
        return self.weak_axp and not self.spare

    @property
    def weak_cxp(self) -> bool:
        """Whether the term is true of the case, and changing its features can change the
        outcome."""
        return self.true_of_case and self.changeable

    @property
    def cxp(self) -> bool:
        """Whether the term is a weak CXp from which no feature can be left out."""
        return self.weak_cxp and not self.spare_changes


class Decision:
    """The outcome that a `classifier` gives a `situation`, with its explanations.

    An abductive explanation (AXp) is a minimal set of features whose values guarantee the outcome.
    A contrastive one (CXp) is a minimal set whose change can alter it. Each kind are the minimal
    hitting sets of the other (Ignatiev, Narodytska, Asher and Marques-Silva, 2020).

    These keywords choose among explanations: `smallest` for the fewest features, `costs` for the
    cheapest, `prefer` for features in order of preference, `avoid` for features that may not
    appear, and `ranges=False` to keep an AXp's exact values rather than widen them.
    """

    def __init__(self, classifier: Function, situation: Situation) -> None:
        self.classifier, self.situation = classifier, situation
        self.vocabulary, self.lock = classifier.vocabulary, classifier.lock

    def __reduce__(self) -> tuple[object, ...]:
        return Decision, (self.classifier, self.situation)

    def __repr__(self) -> str:
        return f"<Decision: {self.outcome or 'undecided'} for {self.situation}, by {self.axp()}>"

    @exclusive_property
    def _structured(self) -> tuple[int, MinimalSets] | None:
        """The outcome and the sufficient sets from the classifier's structure, if it has one."""
        structure = self.classifier.structure
        return structure.axps(self.situation.ranks, self._by_solver) if structure else None

    @exclusive_property
    def x(self) -> int:
        """The number of the outcome, or OPEN if the case is undecided."""
        return self._structured[0] if self._structured else self.classifier.outcome(self.situation)

    @property
    def outcome(self) -> str | None:
        """The name of the outcome, or None if the case is undecided."""
        return self.vocabulary.label(self.x)

    @exclusive_property
    def _bounds(self) -> list[Bound]:
        """For each feature, the bound that holds it at its rank in the case."""
        ranks = self.situation.ranks
        return list(zip(range(len(ranks)), ranks, ranks))

    @exclusive_property
    def _own(self) -> list[int]:
        """For each feature, the literal that says that it has its rank in the case."""
        return list(starmap(self.classifier.between, self._bounds))

    def _find_counterexample(self, bounds: Collection[Bound]) -> Situation | None:
        return self.classifier.find_counterexample(bounds, self.x, self.situation.ranks)

    @exclusive_property
    def _solved(self) -> MinimalSets:
        """The sets of features that guarantee the outcome. The minimal ones are the AXps."""
        return self._structured[1] if self._structured else self._by_solver()

    def _by_solver(self) -> MinimalSets:
        """Return the sets of features that guarantee the outcome, as a predicate that SAT
        decides."""
        classifier, own = self.classifier, self._own
        hard = [classifier.domain, -classifier.t[self.x]]
        false = classifier.false_inputs(self.situation)

        def flips(index: int) -> bool:
            if self.vocabulary[index].width != 1:
                return False
            check_time()
            changed = false ^ {own[index], -own[index]}
            return all(classifier.circuit.value(literal, changed) for literal in hard)

        return Unsatisfiable(classifier.session, hard, own, flips)

    @exclusive_property
    def _listed(self) -> MinimalSets:
        """The same sets as `_solved`, but listed in full from a truth table where that is quick.
        This pays for queries that need many explanations."""
        if self._structured:
            return self._solved
        classifier, widths = self.classifier, [feature.width for feature in self.vocabulary]
        other = classifier.circuit.and_(
            -classifier.t[self.x], classifier.domain, classifier.state.valid()
        )
        table = classifier.table(other, classifier.inputs) if all(widths) else None
        if table is None:
            return self._solved
        signs = classifier.state.literals(self.situation.ranks)
        point = bitset(at for at, literal in enumerate(signs) if literal > 0)
        changes = truth_table.changes(table, point, widths)
        cxps, axps = truth_table.minimal_and_dual(changes, len(widths))
        return Listed(len(widths), axps, cxps)

    def _mask(self, names: Iterable[str]) -> int:
        return bitset(self.vocabulary.indices(names))

    def _names(self, mask: int) -> list[str]:
        return [self.vocabulary.names[index] for index in members(mask)]

    def _costs(self, given: Mapping[str, float] | None) -> list[int]:
        """Return a whole-number cost for each feature, in proportion to those `given` by name."""
        if not given:
            return [1] * len(self.vocabulary)
        costs: list[float] = [1] * len(self.vocabulary)
        for name, cost in given.items():
            costs[self.vocabulary.index(name)] = cost
        return whole_weights(costs, lambda i: f"the cost of {self.vocabulary.names[i]!r}")[0]

    def _sets(self, kind: Kind, many: bool, choice: Choice) -> Iterator[int]:
        """Check a `choice` at once, and return an iterator over the bitsets of features of one
        explanation of this `kind`, or of `many`."""
        if kind not in ("axp", "cxp"):
            raise InputError(f"{kind!r} is not a kind of explanation. Choose 'axp' or 'cxp'.")
        if unknown := choice.keys() - Choice.__optional_keys__:
            raise TypeError(f"unknown option {min(unknown)!r}")
        ranked = choice.get("smallest") or choice.get("costs")
        preferred = self.vocabulary.indices(choice["prefer"]) if "prefer" in choice else []
        if preferred and (many or ranked):
            raise InputError(
                "an order of preference picks one explanation, whatever its size or cost."
            )
        avoided = self._mask(choice["avoid"]) if "avoid" in choice else 0
        costs = self._costs(choice.get("costs")) if ranked else []

        def search() -> Iterator[int]:
            sets = self._listed if many or (ranked and kind == "axp") else self._solved
            sets = sets if kind == "axp" else sets.dual
            allowed = sets.everything & ~avoided
            if many or ranked:
                yield from sets.cheapest_first(allowed, costs) if ranked else sets.all(allowed)
                return
            order = preferred and [*members(allowed & ~bitset(preferred)), *reversed(preferred)]
            found = sets.first(allowed, order) if order else sets.some(allowed)
            if found is not None:
                yield found

        return search()

    def _terms(self, kind: Kind, sets: Iterator[int], choice: Choice) -> Iterator[Term]:
        """Yield the term for each of the `sets` of features, with an AXp's ranges widened if
        wanted."""
        ordered = (i for i in self.vocabulary.valued if self.vocabulary[i].kind != "category")
        ranged = bitset(ordered) if kind == "axp" and choice.get("ranges", True) else 0
        ranks, exact = self.situation.ranks, self.situation.exact
        for found in sets:
            term = Term(
                self.vocabulary, tuple([(i, ranks[i], ranks[i]) for i in members(found)]), exact
            )
            yield stretch(term, self._find_counterexample) if found & ranged else term

    @exclusive
    def explanation(self, kind: Kind, **choice: Unpack[Choice]) -> Term | None:
        """Return one explanation of this `kind`, "axp" or "cxp", or None if none fits the
        `choice`."""
        return next(self._terms(kind, self._sets(kind, False, choice), choice), None)

    def explanations(
        self,
        kind: Kind,
        limit: int | None = None,
        timeout: float | None = None,
        **choice: Unpack[Choice],
    ) -> Enumeration[Term]:
        """List up to `limit` explanations of this `kind` that fit the `choice`, in `timeout`
        seconds."""
        return Enumeration(
            self._terms(kind, self._sets(kind, True, choice), choice), limit, timeout, self.lock
        )

    def axp(self, *, budget: float | None = BUDGET, **choice: Unpack[Choice]) -> Term | None:
        """Return a minimal part of the case that guarantees the outcome, or None if none fits the
        `choice`.

        For a trained model, the search ends after a `budget` of steps, or never if that is None.
        The result is then a `Sufficient`, which guarantees the outcome but may not be minimal. The
        budget does not apply with `smallest`, `costs` or `prefer`, nor to other classifiers.
        """
        return self.explanation("axp", **choice)

    def cxp(self, **choice: Unpack[Choice]) -> Term | None:
        """Return a minimal part of the case whose change can change the outcome, or None if none
        fits the `choice`."""
        return self.explanation("cxp", **choice)

    def axps(
        self, limit: int | None = None, timeout: float | None = None, **choice: Unpack[Choice]
    ) -> Enumeration[Term]:
        """List up to `limit` AXps that fit the `choice`, within `timeout` seconds."""
        return self.explanations("axp", limit, timeout, **choice)

    def cxps(
        self, limit: int | None = None, timeout: float | None = None, **choice: Unpack[Choice]
    ) -> Enumeration[Term]:
        """List up to `limit` CXps that fit the `choice`, within `timeout` seconds."""
        return self.explanations("cxp", limit, timeout, **choice)

    @exclusive
    def is_only(self, kind: Kind, term: Term, avoid: Iterable[str] = ()) -> bool:
        """Return whether the explanation `term` is the only one of its `kind` that has none of the
        features to `avoid`."""
        sets = self._solved if kind == "axp" else self._solved.dual
        return sets.is_only(self._mask(term.features), sets.everything & ~self._mask(avoid))

    def _nearest(self, changed: int, reach: Finder) -> Situation:
        """Return a situation that `reach` finds by changing the minimal set of features `changed`.
        Each of these in turn is moved as little as it can be, by bisection."""
        fixed = [bound for bound in self._bounds if not changed >> bound[0] & 1]
        found = reach(fixed)
        assert found is not None
        for index in members(changed):
            feature, own, near = self.vocabulary[index], self.situation.ranks[index], 1
            while feature.kind != "category" and near < (far := abs(found.ranks[index] - own)):
                step = (near + far) // 2
                close = index, max(0, own - step), min(own + step, feature.size - 1)
                closer = reach([*fixed, close])
                found, near = (closer, near) if closer else (found, step + 1)
            rank = found.ranks[index]
            if (
                feature.kind == "numeric"
                and not feature.cell(rank) % 2
                and 0 < rank < feature.size - 1
            ):
                # A known value reads better than one made up for a gap.
                known = rank + (1 if rank > own else -1)
                found = reach([*fixed, (index, known, known)]) or found
            fixed.append((index, found.ranks[index], found.ranks[index]))
        return self.situation.changed(found.ranks)

    @property
    def _others(self) -> list[int]:
        """The numbers of all the outcomes but this one."""
        return [x for x in range(len(self.vocabulary.outcomes)) if x != self.x]

    def _changes(self, wanted: Sequence[int], limits: Limits | None) -> tuple[MinimalSets, Finder]:
        """Return the sets of features whose change within any `limits` can reach a `wanted`
        outcome, and a function that finds such a situation within given bounds."""
        classifier = self.classifier
        goal = classifier.circuit.any(classifier.t[x] for x in wanted)
        goal = classifier.circuit.and_(goal, limits.literal(classifier)) if limits else goal
        sets = Unsatisfiable(classifier.session, [classifier.domain, goal], self._own).dual
        return sets, partial(classifier.within, goal=goal)

    def _structured_changes(self, wanted: int, limits: Limits) -> tuple[MinimalSets, Finder] | None:
        """Return what `_changes` does for one `wanted` outcome, from the classifier's structure,
        or None if that cannot tell. The changes may overstep the `limits`, so the caller must check
        them, and searching them may raise `OutOfEffort`."""
        structure, ranks = self.classifier.structure, self.situation.ranks
        if structure and structure.total and [wanted] == self._others:
            return self._solved.dual, self._find_counterexample
        changes = structure.changes_to(wanted, ranks, limits.by_feature()) if structure else None
        if changes is None:
            return None
        sets, find = changes

        def reach(bounds: Collection[Bound]) -> Situation | None:
            found = find(bounds)
            return None if found is None else self.vocabulary.at(found)

        return sets, reach

    @exclusive
    def counterfactual(self, cxp: Term, anywhere: bool = False) -> Situation | None:
        """Return the case with the features of a `cxp` changed so that the outcome changes.

        Return None if that takes a protected feature, or a value unlike those seen. With
        `anywhere`, such changes are allowed.
        """
        changed, limits = self._mask(cxp.features), Limits(self.situation, anywhere=anywhere)
        if limits.admit(found := self._nearest(changed, self._find_counterexample)):
            return found
        sets, reach = self._changes(self._others + ([OPEN] if self.x != OPEN else []), limits)
        return self._nearest(changed, reach) if sets.holds(changed) else None

    def alternatives(
        self,
        outcome: object,
        fixed: Iterable[str] = (),
        costs: Mapping[str, float] | None = None,
        limit: int | None = None,
        **ways: Unpack[Ways],
    ) -> Enumeration[Situation]:
        """List up to `limit` cases that get an `outcome`, each by a different minimal set of
        changes.

        The fewest changes come first, or the cheapest by the `costs`. Features that are `fixed` or
        protected keep their values. Numbers stay within the range seen or declared, and whole if
        all were. Among the `ways`, `anywhere` lifts those limits on protected features and numbers,
        and `increase_only` and `decrease_only` name features that may move only one way.
        """
        wanted = self.vocabulary.outcome(outcome)
        held, priced, limits = self._mask(fixed), self._costs(costs), Limits(self.situation, **ways)

        def search() -> Iterator[Situation]:
            if wanted == self.x:
                yield self.situation
                return
            given = set()
            if without_solver := self._structured_changes(wanted, limits):
                changes, reach = without_solver
                with suppress(OutOfEffort):
                    for changed in changes.cheapest_first(changes.everything & ~held, priced):
                        if not limits.admit(found := self._nearest(changed, reach)):
                            break  # Only the solver keeps to the limits exactly.
                        given.add(changed)
                        yield found
                    else:
                        return
            changes, reach = self._changes([wanted], limits)
            for changed in changes.cheapest_first(changes.everything & ~held, priced):
                if changed not in given:
                    yield self._nearest(changed, reach)

        return Enumeration(search(), limit, None, self.lock)

    def why_not(
        self,
        outcome: object,
        fixed: Iterable[str] = (),
        costs: Mapping[str, float] | None = None,
        **ways: Unpack[Ways],
    ) -> Situation | None:
        """Return the nearest case that gets an `outcome`, or None if there is none. It is the first
        of the `alternatives`, with the same `fixed`, `costs` and `ways`."""
        listed = self.alternatives(outcome, fixed, costs, 1, **ways)
        found = next(iter(listed), None)
        if found is None and listed.stopped:
            raise Stopped(listed.reason)
        return found

    @exclusive
    def bias(self, protected: Iterable[str], decided: bool = False) -> Situation | None:
        """Return a case that differs only in `protected` features and gets another outcome, or None
        if there is none. If both must be `decided`, becoming undecided does not count."""
        reach: Finder
        sets, reach = self._solved.dual, self._find_counterexample
        if decided:
            sets, reach = self._changes(self._others, None)
        changed = None if decided and self.x == OPEN else sets.some(self._mask(protected))
        return None if changed is None else self._nearest(changed, reach)

    @exclusive
    def necessary(self) -> list[str]:
        """Return the names of the features that are in every AXp."""
        return self._names(self._solved.necessary())

    @exclusive_property
    def _relevant(self) -> int:
        classifier, sets = self.classifier, self._listed
        if self._structured:
            return sets.relevant(sets.everything)
        used = set(classifier.circuit.cone([classifier.t[self.x], classifier.domain]))
        bits = enumerate(classifier.state.bits)
        return sets.relevant(bitset(index for index, own in bits if not used.isdisjoint(own)))

    def relevant(self) -> list[str]:
        """Return the names of the features that are in some AXp."""
        return self._names(self._relevant)

    @exclusive
    def irrelevant(self) -> list[str]:
        """Return the names of the features that are in no AXp."""
        return self._names(self._solved.everything ^ self._relevant)

    @exclusive
    def shares(self) -> dict[str, Fraction]:
        """Return the share of the AXps that each feature is in. It lists them all, which may be
        slow."""
        axps = list(self._sets("axp", True, {}))
        counts = Counter(index for axp in axps for index in members(axp))
        return {
            name: Fraction(counts[i], len(axps)) for i, name in enumerate(self.vocabulary.names)
        }

    @exclusive
    def test(self, proposed: TermLike) -> TermTest:
        """Test whether a `proposed` term is a (weak) AXp or CXp of this decision, and if not, why
        not."""
        classifier, term = self.classifier.with_term(proposed)
        if classifier is not self.classifier:
            return Decision(classifier, classifier.situation(self.situation)).test(term)
        failure = self._find_counterexample(term.bounds)
        names = term.features
        changes = self._solved.dual
        mask, true_of_case = self._mask(names), term.true_of(self.situation)
        if failure and true_of_case and (near := changes.some(changes.everything ^ mask)):
            failure = self._nearest(near, self._find_counterexample)
        flipped = self.situation.changed(
            [r ^ mask >> i & 1 for i, r in enumerate(self.situation.ranks)]
        )
        flippable = all(name in self.vocabulary.factors for name in names) and classifier.admits(
            flipped
        )
        return TermTest(
            true_of_case=true_of_case,
            counterexample=failure and self.situation.changed(failure.ranks),
            spare=[] if failure else self._names(bitset(spare(classifier, term, self.x))),
            changeable=changes.holds(mask),
            spare_changes=[name for name in names if changes.holds(mask ^ self._mask([name]))],
            flip_changes_outcome=classifier.outcome(flipped) != self.x if flippable else None,
        )

    def is_weak_axp(self, term: TermLike) -> bool:
        """Return whether a `term` is true of the case, and guarantees its outcome."""
        return self.test(term).weak_axp

    def is_axp(self, term: TermLike) -> bool:
        """Return whether a `term` is a weak AXp with no feature to spare."""
        return self.test(term).axp

    def is_weak_cxp(self, term: TermLike) -> bool:
        """Return whether a `term` is true of the case, and a change to it can change the
        outcome."""
        return self.test(term).weak_cxp

    def is_cxp(self, term: TermLike) -> bool:
        """Return whether a `term` is a weak CXp with no feature to spare."""
        return self.test(term).cxp
