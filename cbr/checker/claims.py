"""What each kind of evidence must show, for each kind of question."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from bcl.json_objects import Json
from bcl.space.numbers import Array
from bcl.syntax.formula import COMPL, TWO_MON, Formula, conjunction
from bcl.syntax.terms import Bound
from cbr.checker import chosen, standing, subject
from cbr.checker.form import check_form, own_parts, require_keys
from cbr.checker.gates import Clause, Gates, Rejected, check_refutation, require
from cbr.checker.logic import Label, Theory, any_model, cuts, parsed, stored_model
from cbr.checker.settings import check_reasons, check_settings
from cbr.definitions import built_in as models
from cbr.definitions import settled
from cbr.definitions.algebra import FALSE, TRUE, Algebra, Point, Truth
from cbr.definitions.argumentation import Arguments
from cbr.definitions.cases import Cases, Definition
from cbr.definitions.hierarchy import RecordedFindings
from cbr.definitions.language import Property
from cbr.definitions.meaning import DefinedWorld
from cbr.definitions.monotone import MonotoneForcing, MonotoneWorld
from cbr.definitions.orders import bitset
from cbr.definitions.precedent import Precedents
from cbr.definitions.properties import BUILT_IN, CUMULATIVE, nearest_cases, own_cases
from cbr.definitions.spaces import Candidate, Frame, Space
from cbr.definitions.survey import with_room

D = TypeVar("D", bound=Definition)


@dataclass(frozen=True)
class Code:
    """The user's own `model`, the reasoner that it is set `against`, and `property`, where a
    certificate is about those. It names them, and only its reader can supply them."""

    model: Definition | None = None
    against: Definition | None = None
    property: Property | None = None


class Claim:
    """A certificate's question, answer and evidence. Each method of evidence is a generator of
    truths that must be impossible. Where `checking`, it first tests what needs no solver."""

    definition: Definition

    def __init__(self, certificate: Json, checking: bool, code: Code | None = None) -> None:
        check_form(certificate)
        self.code = code = code or Code()
        self.own = own_parts(certificate["question"])
        supplied = {role for role, given in vars(code).items() if given is not None}
        require(supplied == self.own.keys(), "it is not about the code that was named")
        self.question = question = certificate["question"]
        self.evidence, self.stored = certificate["evidence"], certificate["casebase"]
        self.kind, self.answer, self.checking = question["kind"], certificate["answer"], checking
        self.constraints: list[Formula] = []
        self.bounds: list[Bound] = []
        model, options = question["model"], question["options"]
        self.laws: list[Array] | None = None  # the rows of each court's law, if there are courts
        if checking and "courts" in certificate:
            self.laws = standing.laws(
                certificate["courts"], self.stored, model, certificate["settings"]
            )
        if model is None:
            vocabulary = models.own_vocabulary(question, conjunction(self.formulas("01")))
            self.algebra = Algebra(Gates(), vocabulary)
            return
        self.models = {"model": model}
        if self.kind == "verify-all":
            self.space = Space.of(options)
            self.space.check()
            self.models |= {"against": options["against"]} if options.get("against") else {}
            require(
                len(self.models) == 1 + bool(self.property.second),
                "it has a reasoner too many or too few",
            )
            return
        self.settings = certificate["settings"] | {"thresholds": options.get("thresholds", {})}
        self.cases = subject.stored_cases(self.stored)
        require(isinstance(self.stored["constraints"], list), "its constraints are no list")
        self.constraints = [parsed(text, "01") for text in self.stored["constraints"]]
        subject.check_constraints(self.constraints, self.cases)
        check_settings(self.settings, self.cases)
        require(self.cases.blanks is None or model in models.PRECEDENT, "its model takes no blanks")
        if "docket" in self.settings:
            docket = subject.stored_docket(self.settings["docket"], self.cases)
            self.cases = replace(self.cases, docket=docket)
        if self.own and self.kind == "verify":  # such code may tell numbers in one gap apart
            finer, self.bounds = with_room(
                self.cases.algebra.vocabulary, self.property, model, Gates()
            )
            self.cases = subject.on_finer_grid(self.cases, finer)
        self._define()
        twins = options.get("incoherent", "keep")
        if self.kind != "check" and twins != "keep":
            self.cases = subject.admitted(self.cases, self.reasoner(Arguments).order, twins)
        check_reasons(self.settings, self.cases)

    def _define(self) -> None:
        """Set the algebra, and the definition of each reasoner, for the cases and the settings."""
        self.algebra = self.cases.algebra
        self.definitions: list[Definition] = [
            getattr(self.code, role)
            or models.definition(self.algebra.vocabulary, name, self.settings)
            for role, name in self.models.items()
        ]
        self.definition = self.definitions[0]

    def _enter(self, frame: Frame, listed: Sequence[Candidate]) -> None:
        """Make the `listed` cases of a `frame` those that the claim is about."""
        self.cases, self.settings = frame.cases(Gates(), listed), frame.settings(listed)
        self._define()

    def require(self, test: Callable[[], object], failure: str) -> None:
        """Run a costly `test`, unless the certificate is only being written."""
        require(not self.checking or test(), failure)

    def reasoner(self, kind: type[D]) -> D:
        """Return the definition, for a method that is sound only for this `kind` of reasoner."""
        if not isinstance(self.definition, kind):
            raise Rejected("that method is for another model")
        return self.definition

    def formulas(self, outcomes: Sequence[str]) -> list[Formula]:
        """Return the premises, and then the formula."""
        return [parsed(t, outcomes) for t in (*self.question["premises"], self.question["formula"])]

    def admits(self, point: Point) -> Truth:
        """Return the truth of: the `point` meets the constraints, and lies within the bounds."""
        inside = (point.between(*bound) for bound in self.bounds)
        return self.algebra.all([subject.meets(self.constraints, point), *inside])

    def situation(self, stored: Json) -> Point:
        """Read a situation."""
        return self.algebra.point(subject.situation(stored, self.algebra.vocabulary).ranks)

    @cached_property
    def property(self) -> Property:
        """The property that the question is about."""
        return self.code.property or BUILT_IN[self.question["property"]]

    def world(self, cases: Cases) -> DefinedWorld:
        """Return the world in which a property is evaluated on these `cases`."""
        vocabulary, settings = self.algebra.vocabulary, self.settings
        first, *others = (
            DefinedWorld(own, cases, partial(models.precedents, vocabulary, name, settings))
            for own, name in zip(self.definitions, self.models.values())
        )
        first.second = others[0] if others else None
        return first

    def violation(self, world: DefinedWorld, *first: Point) -> Truth:
        """Return the truth of: the property fails somewhere, with the `first` situations as
        given."""
        points = [*first, *(self.algebra.unknown() for _ in self.property.situations[len(first) :])]
        outcomes = [world.any_outcome() for _ in self.property.outcomes]
        failing = world.truth(self.property.violation(world, points, outcomes))
        return self.algebra.all([failing, *map(self.admits, points)])

    def selections(self) -> Iterator[tuple[Cases, list[Point]]]:
        """Yield any casebase within the bounds, for each frame and each first situation that is
        needed, with the definitions set for that frame. Built-in reasoners and properties cannot
        tell factors apart by their names, so one of each renaming is enough for them."""
        tiered = any(map(models.has_tiers, self.models.values()))
        for frame in self.space.frames(tiered, symmetric=not self.own):
            self._enter(frame, frame.candidates)
            symmetric = all(map(models.is_symmetric, self.definitions))
            require(symmetric or not frame.symmetric, "its model tells the features apart")
            cases = chosen.any_selection(frame, self.cases, self.definitions)
            shared = len(self.algebra.assumed)
            for first in [[self.algebra.point(r)] for r in frame.first_situations()] or [[]]:
                yield cases, first
                del self.algebra.assumed[shared:]

    def by_conflict(self) -> Iterator[Truth]:
        """Check that the two cases that the evidence names conflict."""
        pair = self.cases.take(subject.numbers(self.evidence["rows"], len(self.cases.ranks)))
        require(len(pair.ranks) == 2, "a conflict is between two cases")
        self.require(
            lambda: subject.has_conflict(pair, self.definition), "its cases do not conflict"
        )
        yield from ()

    def _law(self, rows: Array) -> tuple[Cases, Definition]:
        """Return the cases in these `rows`, and the definition with the findings of those alone."""
        own = self.definition
        if isinstance(own, RecordedFindings):
            own = replace(own, record=own.record.take(rows))
        return self.cases.take(rows), own

    def by_every_pair(self) -> Iterator[Truth]:
        """Check that no two cases conflict, however their blanks are filled. With courts, those are
        two cases of one law."""
        parts = [(self.cases, self.definition)] if self.laws is None else map(self._law, self.laws)
        self.require(
            lambda: not any(subject.has_conflict(*part, possible=True) for part in parts),
            "cases conflict",
        )
        yield from ()

    def _enter_counterexample(self) -> None:
        """Make the casebase in the evidence the claim's own, if the question allows it."""
        frame, ordered = (
            chosen.stated_frame(self.space, self.evidence),
            self.own.keys() - {"property"},
        )
        listed = chosen.stated_cases(frame, self.evidence["cases"], bool(ordered))
        self._enter(frame, listed)
        self.cases = replace(self.cases, presence=[self.algebra.true] * len(listed))
        clashing = chosen.excluded(frame, self.cases, self.definitions)
        require(not clashing, "its cases conflict, which the question does not allow")

    def by_counterexample(self) -> Iterator[Truth]:
        """Check that the property fails on the situations and outcomes in the evidence."""
        evidence = self.evidence
        if self.kind == "verify-all":
            self._enter_counterexample()
        world = self.world(self.cases)
        require_keys(evidence["situations"], "counterexample", self.property.situations)
        require_keys(evidence["outcomes"], "counterexample", self.property.outcomes)
        points = [self.situation(evidence["situations"][n]) for n in self.property.situations]
        outcomes = [world.literals(evidence["outcomes"][n]) for n in self.property.outcomes]
        require(all(TRUE in t for t in outcomes), "an outcome of its counterexample is undecided")
        require(
            self.algebra.all(map(self.admits, points)).literal == TRUE, "it breaks a constraint"
        )
        self.require(
            lambda: self.property.violation(world, points, outcomes) == TRUE,
            "its counterexample does not break the property",
        )
        yield from ()

    def by_refutation(self) -> Iterator[Truth]:
        """Yield the goal that the property fails somewhere, on the casebase or on any casebase
        within the bounds."""
        if self.kind == "verify":
            yield self.violation(self.world(self.cases))
            return
        for cases, first in self.selections():
            yield self.violation(self.world(cases), *first)

    def by_shared_refutation(self) -> Iterator[Truth]:
        """Yield the goal of `by_refutation`, in far fewer clauses where long cases have most
        factors in common."""
        gates = self.algebra.circuit
        assert isinstance(gates, Gates)
        gates.sharing = True
        yield from self.by_refutation()

    def by_monotone_forcing(self) -> Iterator[Truth]:
        """Yield the goal that the property fails for some monotone way of forcing, of which the
        real precedents' is one."""
        real, consistent = self.reasoner(Precedents), self.evidence["consistent"]
        require(isinstance(consistent, bool), "it does not say whether its cases are consistent")
        require(real.within is None, "that method needs one set of directions")
        self.require(
            lambda: not (consistent and subject.has_conflict(self.cases, real)), "cases conflict"
        )
        require(self.cases.blanks is None, "that method is for cases with no blanks")
        # Each case forces its own outcome, since `check_reasons` has passed.
        vague = MonotoneForcing(real.orders, real.reasons, None, consistent)
        yield self.violation(MonotoneWorld(vague, self.cases, lambda: vague))

    def by_own_cases(self) -> Iterator[Truth]:
        """Check that each case is predicted as it was decided."""
        require(self.property.holds is own_cases, "that method proves another property")
        require(self.cases.blanks is None, "a case with blanks has no single prediction")
        if self.checking:
            t = self._compiled(anywhere := self.algebra.unknown())[1]
            predicted = enumerate(subject.on_rows(t, anywhere, self.cases.ranks))
            wrong = (bitset(self.cases.outcomes == x) & ~rows for x, rows in predicted)
            require(not any(wrong), "a case is not predicted as it was decided")
        yield from ()

    def _arguments(self, cautious: bool) -> Arguments:
        """Return the definition of AA-CBR, for a method that proves a cumulative property of only
        its `cautious` form, or only its plain one."""
        reasoner = self.reasoner(Arguments)
        fitting = self.property.holds in CUMULATIVE and reasoner.cautious == cautious
        require(fitting, "that method proves another claim")
        return reasoner

    def by_spikes(self) -> Iterator[Truth]:
        """Yield the goal that an added case attacks something other than a spike. A case that
        attacks only spikes cuts no other attack either, and changes nothing."""
        reasoner, algebra = self._arguments(False), self.algebra
        require(type(reasoner) is Arguments, "that method rests on the attacks of AA-CBR itself")
        poset, added = self.cases.once(reasoner.mined), algebra.unknown()
        predicted = reasoner.conclusions(self.cases, added)
        attacking = []
        for target, attacks in reasoner.attacks_towards_default(poset, poset.everything).items():
            between = (
                poset.included(a, added) for a, _ in attacks if not poset.equals(a) >> target & 1
            )
            reached = poset.included(target, added) & ~algebra.any(between)
            attacking.append(reached & predicted[1 - poset.outcomes[target]])
        yield algebra.any(attacking)

    def by_concise_cases(self) -> Iterator[Truth]:
        """Show that each kept case is predicted as it was decided. A predicted case is kept only if
        a kept one on its situation is mispredicted. That needs only that irrelevant cases make no
        difference, so it holds of the variants too."""

        def wrongly(cases: Cases, point: Point) -> Truth:
            return self._arguments(True).mispredicts(cases, point)

        if self.kind == "verify-all":
            for cases, first in self.selections():
                known = (self.algebra.point(r) for r in np.ndindex(*self.algebra.vocabulary.sizes))
                yield self.algebra.any(wrongly(cases, point) for point in first or known)
            return
        self._arguments(True)
        points = map(self.algebra.point, np.unique(self.cases.ranks, axis=0))
        self.require(
            lambda: all(wrongly(self.cases, point).literal == FALSE for point in points),
            "a concise case is not predicted as it was decided",
        )

    def by_nearest_attack(self) -> Iterator[Truth]:
        """Check the premise of an induction for `nearest_cases`. Let the nearest cases agree. A
        relevant case with the other outcome lies below one of them, and so has a relevant attacker.
        From the last node down, each of those falls."""
        reasoner = self.reasoner(Arguments)
        fitting = self.property.holds is nearest_cases and not reasoner.cautious
        require(fitting, "that method proves another claim")
        if self.checking:
            poset = self.cases.once(reasoner.mined)
            for target, attacks in reasoner.attacks_towards_default(poset, poset.known).items():
                rest = poset.strictly_above(target) & ~poset.with_outcome(poset.outcomes[target])
                for attacker, _ in attacks:
                    rest &= ~poset.up(attacker)
                require(not rest, "a case includes an opposite one, but none of its attackers")
        yield from ()

    def by_unsettled_cases(self) -> Iterator[Truth]:
        """Yield a goal for each combination of categories, as a case bears on no other."""
        reasoner, cases, algebra = self.reasoner(Arguments), self.cases, self.algebra
        precedents, reasons = self.world(cases).precedents, bool(cases.reasons)
        fitting = settled.applies_to(self.property, reasoner, reasons, precedents)
        require(fitting, "that method proves another claim")
        levels, against = reasoner.order.levels(cases.ranks), cases.outcomes != reasoner.default
        rows = settled.unsettled(self.property, levels, against, subject.some_above)
        categories = [i for i, f in enumerate(algebra.vocabulary) if f.kind == "category"]
        cells = np.unique(cases.ranks[:, categories], axis=0, return_inverse=True)[1].ravel()
        for cell in np.unique(cells[rows.kept]):
            kept, firm, lone = (r[cells[r] == cell] for r in (rows.kept, rows.firm, rows.lone))
            world = self.world(cases.take(kept))
            points = [algebra.unknown() for _ in self.property.situations]
            parts = [self.violation(world, *points)]
            for point in points:
                parts += [~reasoner.order.above(point, own) for own in levels[firm]]
                including = algebra.any(reasoner.order.above(point, own) for own in levels[lone])
                parts.append(~including | ~world.truth(world.outcome((), point)[reasoner.default]))
            yield algebra.all(parts)
            algebra.assumed.clear()

    def _compiled(self, point: Point) -> Label:
        """Return the label that the reasoner's definition gives a `point`."""
        conclusions = self.definition.conclusions(self.cases, point)
        return self.admits(point), self.algebra.exactly_one(conclusions)

    def _sought(self) -> Formula:
        """Return the formula whose satisfiability the question asks about."""
        *premises, formula = self.formulas(self.algebra.vocabulary.outcomes)
        parts = [*premises, ~formula if self.kind == "valid" else formula]
        if self.stored is not None or self.question["models"] == "CMprec":
            parts += [COMPL, TWO_MON, *self.constraints]
        return conjunction(parts)

    def _anchors(self) -> Cases:
        """Return the translation of the casebase: its anchors, with their outcomes."""
        reasoner = self.reasoner(Precedents)
        sided = all(feature.side is not None for feature in self.algebra.vocabulary)
        require(sided and reasoner.within is None, "its directions are unsettled")
        require(self.cases.blanks is None, "cases with blanks have no translation")
        self.require(lambda: not subject.has_conflict(self.cases, reasoner), "it has no model")
        order = reasoner.orders[None]
        levels = reasoner.anchors(self.cases, order)
        ranks = [np.argsort(own)[column] for (_, own), column in zip(order.columns, levels.T)]
        return replace(self.cases, ranks=np.reshape(ranks, levels.T.shape).T.astype(int))

    def by_instances(self) -> Iterator[Truth]:
        """Yield the goal that the formula holds at some state, given the instances and the
        precedents that the evidence cites."""
        sought, algebra = self._sought(), self.algebra
        theory = Theory(algebra, any_model(algebra, COMPL in set(sought.conjuncts())))
        theory.follow(self.evidence["steps"], here := algebra.unknown())
        if self.stored is None:
            require(self.evidence["rows"] == [], "it cites cases, and has none")
        else:
            rows = subject.numbers(self.evidence["rows"], len(self.cases.ranks))
            for case in self._anchors().take(rows):
                algebra.assumed.append(theory.label(case.situation)[1][case.outcome])
        yield theory.label(here)[0] & theory.truth(sought, here)

    def _laid_over(self, base: Theory, point: Point) -> Label:
        """Return the label in `base`, moved into the range that the precedents allow. A ceiling
        moves t(?) as if it were the lowest outcome, and a floor alone moves it to the highest. If
        they are consistent and `base` is monotone, so is this."""
        algebra, reasoner, t = self.algebra, self.reasoner(Precedents), list(base.label(point)[1])
        ceilings, floors = (
            [reasoner.bound(self.cases, point, cut + up, up) for cut in range(len(t) - 1)]
            for up in (False, True)
        )
        if len(t) > 2:  # on two outcomes, a bound leaves no choice
            undecided = ~algebra.any(t)
            t[0] |= undecided & ceilings[-1]
            t[-1] |= undecided & floors[0] & ~ceilings[-1]
        at_most, at_least = [], [algebra.true]
        for (below, above), ceiling, floor in zip(cuts(t), ceilings, floors):
            at_most.append(ceiling | (~floor & below))
            at_least.append(floor | (~ceiling & above))
        return algebra.true, list(map(Truth.__and__, at_least, [*at_most, algebra.true]))

    def by_model(self) -> Iterator[Truth]:
        """Yield the goals that the stored model is not monotone, if it must be, and that the
        formula fails at the stored state."""
        algebra, label = self.algebra, stored_model(self.algebra, self.evidence["model"])
        theory = Theory(algebra, label)
        if self.stored is not None:
            self._anchors()
            base = Theory(algebra, lambda point: (algebra.true, label(point)[1]))
            yield ~base.matrix(TWO_MON, [algebra.unknown(), algebra.unknown()])
            theory = Theory(algebra, partial(self._laid_over, base))
            algebra.assumed += [
                theory.truth(axiom, algebra.unknown()) for axiom in (COMPL, TWO_MON)
            ]
        theory.follow(self.evidence["steps"], here := self.situation(self.evidence["at"]))
        yield ~(theory.label(here)[0] & theory.truth(self._sought(), here))

    def by_model_checking(self) -> Iterator[Truth]:
        """Yield the goal that the formula has the other truth value. The evidence of a failure
        names its state, unless the question names one."""
        case, at = self.question["case"], self.evidence["at"]
        anywhere = case is None and self.answer
        require((at is None) == anywhere, "its state is not the question's")
        here = self.algebra.unknown() if anywhere else self.situation(at)
        require(anywhere or self.admits(here).literal == TRUE, "its case breaks a constraint")
        if case is not None:
            require(self.situation(case).ranks == here.ranks, "its state is not the question's")
        theory = Theory(self.algebra, self._compiled)
        theory.follow(self.evidence["steps"], here)
        truth = theory.truth(self.formulas(self.algebra.vocabulary.outcomes)[-1], here)
        yield self.admits(here) & (~truth if self.answer else truth)

    def goals(self) -> Iterator[list[Clause]]:
        """Yield the CNFs that must have no model."""
        for goal in getattr(self, f"by_{self.evidence['method']}")():
            gates = self.algebra.circuit
            assert isinstance(gates, Gates)
            if (root := self.algebra.all([goal, *self.algebra.assumed]).literal) != FALSE:
                yield gates.clauses(root)


def check(certificate: Json, code: Code | None = None) -> int:
    """Return the number of DRAT proofs in a valid `certificate`, or else raise `Rejected`. Any
    `code` of the user's that it is about must be given."""
    proofs = certificate["evidence"]["proofs"]
    goals = list(Claim(certificate, True, code).goals())
    require(len(goals) == len(proofs), "it has not one proof for each of the question's CNFs")
    for clauses, proof in zip(goals, proofs):
        check_refutation(clauses, proof)
    return len(proofs)
