"""What each kind of evidence must show, for each kind of question."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bcl.syntax.formula import COMPL, TWO_MON, Formula, conjunction
from cbr.checker import subject
from cbr.checker.gates import Clause, Gates, check_refutation, require
from cbr.checker.logic import Label, Theory, any_model, cuts, parsed, stored_model
from cbr.checker.subject import Json
from cbr.definitions import models, settled
from cbr.definitions.algebra import FALSE, TRUE, Algebra, Cases, Point, Truth
from cbr.definitions.argumentation import Arguments
from cbr.definitions.language import Property
from cbr.definitions.meaning import DefinedWorld
from cbr.definitions.monotone import MonotoneForcing, MonotoneWorld
from cbr.definitions.orders import bitset
from cbr.definitions.precedent import Precedents
from cbr.definitions.properties import CUMULATIVE, PROPERTIES, nearest_cases, own_cases


def unread_part(question: Json) -> str | None:
    """A part of the `question` that its kind does not read. A reader would take it as shown too."""
    own = ("atoms", "pro", "con") if question["model"] is None else ()
    read = {
        "check": (),
        "holds": ("formula", "case"),
        **dict.fromkeys(("verify", "verify-all"), ("property",)),
        **dict.fromkeys(("sat", "valid"), ("formula", "premises", *own)),
    }
    known = ("kind", "model", "options", "models", *read.get(question["kind"], question))
    given = (key for key, value in question.items() if value or value == {})
    return next((key for key in given if key not in known), None)


class Claim:
    """A certificate's question, answer and evidence. Each method of evidence is a generator of
    truths that must be impossible. Where `checking`, it first tests what needs no solver."""

    def __init__(self, certificate: Json, checking: bool) -> None:
        self.question = question = certificate["question"]
        self.evidence = certificate["evidence"]
        self.kind, self.answer, self.checking = question["kind"], certificate["answer"], checking
        self.stored, thresholds = certificate["casebase"], question["options"].get("thresholds")
        self.settings = certificate["settings"] | {"thresholds": thresholds}
        about_casebase = question["model"] is not None and self.kind != "verify-all"
        require(isinstance(self.answer, bool), "it has no answer")
        require(about_casebase == (self.stored is not None), "it is malformed")
        self.constraints = self.stored["constraints"] if about_casebase else []
        require("cautious" not in question["options"], "a cautious form is a model, not an option")
        require(not (part := unread_part(question)), f"its question takes no {part}")
        if self.kind == "verify-all":
            self.bounds = question["options"]
            self.settings = {"default": "-", "tiers": self.evidence.get("tiers", [])}
            self.cases = subject.all_cases(self.bounds["features"], self.bounds.get("empty_case"))
        elif about_casebase:
            self.cases = subject.stored_cases(self.stored)
        else:
            self.algebra = Algebra(
                Gates(), models.own_vocabulary(question, conjunction(self.formulas("01")))
            )
            return
        self.algebra, model = self.cases.algebra, question["model"]
        self.definition = models.definition(self.algebra.vocabulary, model, self.settings)
        if self.kind != "check" and about_casebase:
            incoherent = question["options"].get("incoherent", "keep")
            self.cases = subject.admitted(self.cases, self.definition, incoherent)

    def require(self, test: Callable[[], object], failure: str) -> None:
        require(not self.checking or test(), failure)

    def formulas(self, outcomes: Any) -> list[Formula]:
        """The premises, then the formula."""
        return [parsed(t, outcomes) for t in (*self.question["premises"], self.question["formula"])]

    def admits(self, point: Point) -> Truth:
        """It meets the constraints."""
        theory = Theory(self.algebra, lambda _: (self.algebra.true, ()))
        return self.algebra.all(theory.truth(parsed(c, "01"), point) for c in self.constraints)

    def situation(self, stored: Json) -> Point:
        return self.algebra.point(self.algebra.vocabulary.situation(stored).ranks)

    @cached_property
    def property(self) -> Property:
        return PROPERTIES[self.question["property"]]

    def world(self, cases: Cases) -> DefinedWorld:
        about = self.algebra.vocabulary, self.question["model"], self.settings
        return DefinedWorld(self.definition, cases, lambda: models.precedents(*about))

    def violation(self, world: DefinedWorld, *first: Point) -> Truth:
        """The property fails somewhere, with the `first` situations as given."""
        points = [*first, *(self.algebra.unknown() for _ in self.property.situations[len(first) :])]
        outcomes = [world.any_outcome() for _ in self.property.outcomes]
        failing = world.truth(self.property.violation(world, points, outcomes))
        return self.algebra.all([failing, *map(self.admits, points)])

    def selections(self) -> Iterator[tuple[Cases, Point]]:
        """Any casebase within the bounds, with `definition` set for each way to put it in tiers.
        Factors of one tier are interchangeable, so a first situation may as well be a prefix."""
        algebra, most = self.algebra, self.bounds.get("max_cases")
        presence = [algebra.variable() for _ in self.cases.outcomes]
        if most is not None and most < len(presence):
            algebra.assumed.append(~algebra.counts(presence)[most + 1])
        for rows, lower, others, upper in self.definition.opposed(self.cases):
            for a, b in (
                ()
                if self.bounds.get("incoherent")
                else np.argwhere((lower[:, None] <= upper).all(axis=2))
            ):
                algebra.assumed.append(~(presence[rows[a]] & presence[others[b]]))
        cases, size, shared = (
            replace(self.cases, presence=presence),
            len(algebra.vocabulary),
            len(algebra.assumed),
        )
        model, vocabulary = self.question["model"], algebra.vocabulary
        for tiers in models.tierings(model, vocabulary.names):
            self.definition = models.definition(vocabulary, model, self.settings | {"tiers": tiers})
            firsts = models.first_situations(self.definition, size)
            require(firsts, "its model tells the features apart")
            for ranks in firsts:
                yield cases, algebra.point(ranks)
                del algebra.assumed[shared:]

    def by_conflict(self) -> Iterator[Truth]:
        pair = self.cases.take(np.array(self.evidence["rows"], int))
        self.require(
            lambda: subject.has_conflict(pair, self.definition), "its cases do not conflict"
        )
        yield from ()

    def by_every_pair(self) -> Iterator[Truth]:
        self.require(
            lambda: not subject.has_conflict(self.cases, self.definition, possible=True),
            "cases conflict",
        )
        yield from ()

    def by_counterexample(self) -> Iterator[Truth]:
        cases, evidence = self.cases, self.evidence
        if self.kind == "verify-all":
            rows = {
                (*r, x): at for at, (r, x) in enumerate(zip(cases.ranks.tolist(), cases.outcomes))
            }
            outcome, most = self.algebra.vocabulary.outcomes.index, self.bounds.get("max_cases")
            listed = ((*self.situation(s).ranks, outcome(x)) for s, x in evidence["cases"])
            cases = cases.take(np.array([rows[case] for case in listed], int))
            require(most is None or len(cases.ranks) <= most, "it has more cases than were allowed")
            allowed = self.bounds.get("incoherent") or not subject.has_conflict(
                cases, self.definition
            )
            require(allowed, "its cases conflict, which the question does not allow")
        world = self.world(cases)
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
        if self.kind == "verify":
            yield self.violation(self.world(self.cases))
            return
        for cases, first in self.selections():
            yield self.violation(self.world(cases), first)

    def by_shared_refutation(self) -> Iterator[Truth]:
        """The same goal, in far fewer clauses where long cases have most factors in common."""
        gates = self.algebra.circuit
        assert isinstance(gates, Gates)
        gates.sharing = True
        yield from self.by_refutation()

    def by_monotone_forcing(self) -> Iterator[Truth]:
        real, consistent = self.definition, self.evidence["consistent"] is True
        assert isinstance(real, Precedents) and real.within is None
        self.require(
            lambda: not (consistent and subject.has_conflict(self.cases, real)), "cases conflict"
        )
        cases, order = self.cases, real.orders[None]
        require(cases.blanks is None, "that method is for cases with no blanks")
        gain = order.levels(cases.ranks).astype(int) - real.anchors(cases, order)
        # A middle grade is both a floor and a ceiling, so its anchor must be its situation.
        floors, ceilings = (
            cases.outcomes > 0,
            cases.outcomes < len(self.algebra.vocabulary.outcomes) - 1,
        )
        weaker = (gain[floors] >= 0).all() and (gain[ceilings] <= 0).all()
        require(weaker, "a reason is stronger than its case")
        vague = MonotoneForcing(real.orders, real.reasons, None, consistent)
        yield self.violation(MonotoneWorld(vague, self.cases, lambda: vague))

    def by_own_cases(self) -> Iterator[Truth]:
        require(self.property.holds is own_cases, "that method proves another property")
        require(self.cases.blanks is None, "a case with blanks has no single prediction")
        if self.checking:
            t = self._compiled(anywhere := self.algebra.unknown())[1]
            predicted = enumerate(subject.on_rows(t, anywhere, self.cases.ranks))
            wrong = (bitset(self.cases.outcomes == x) & ~rows for x, rows in predicted)
            require(not any(wrong), "a case is not predicted as it was decided")
        yield from ()

    def _arguments(self, cautious: bool) -> Arguments:
        reasoner = self.definition
        assert isinstance(reasoner, Arguments)
        fitting = self.property.holds in CUMULATIVE and reasoner.cautious == cautious
        require(fitting, "that method proves another claim")
        return reasoner

    def by_spikes(self) -> Iterator[Truth]:
        """A case that attacks only spikes cuts no other attack either, and changes nothing."""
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
        """A predicted case is kept only if a kept one on its situation is mispredicted. That
        needs only that irrelevant cases make no difference, so it holds of the variants too."""
        self._arguments(True)

        def wrongly(cases: Cases, point: Point) -> Truth:
            return self._arguments(True).mispredicts(cases, point)

        if self.kind == "verify-all":
            yield from (wrongly(cases, first) for cases, first in self.selections())
            return
        points = map(self.algebra.point, np.unique(self.cases.ranks, axis=0))
        self.require(
            lambda: all(wrongly(self.cases, point).literal == FALSE for point in points),
            "a concise case is not predicted as it was decided",
        )

    def by_nearest_attack(self) -> Iterator[Truth]:
        """Let the nearest cases agree. A relevant case with the other outcome lies below one of
        them, and so has a relevant attacker. From the last node down, each of those falls."""
        reasoner = self.definition
        assert isinstance(reasoner, Arguments)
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
        """A goal for each combination of categories, as a case bears on no other."""
        reasoner, cases, algebra = self.definition, self.cases, self.algebra
        assert isinstance(reasoner, Arguments)
        require(cases.blanks is None, "that method is for cases with no blanks")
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
        conclusions = self.definition.conclusions(self.cases, point)
        return self.admits(point), self.algebra.exactly_one(conclusions)

    def _sought(self) -> Formula:
        """The formula whose satisfiability the question asks about."""
        *premises, formula = self.formulas(self.algebra.vocabulary.outcomes)
        parts = [*premises, ~formula if self.kind == "valid" else formula]
        require(self.question["models"] in ("CM", "CMprec"), "its class of models is unknown")
        if self.stored is not None or self.question["models"] == "CMprec":
            parts += [COMPL, TWO_MON, *(parsed(text, "01") for text in self.constraints)]
        return conjunction(parts)

    def _anchors(self) -> Cases:
        """The translation of the casebase: its anchors, with their outcomes."""
        reasoner = self.definition
        assert isinstance(reasoner, Precedents) and reasoner.within is None
        require(self.cases.blanks is None, "cases with blanks have no translation")
        self.require(lambda: not subject.has_conflict(self.cases, reasoner), "it has no model")
        order = reasoner.orders[None]
        require(all(not d for _, d in self.settings["directions"]), "its directions are unsettled")
        levels = reasoner.anchors(self.cases, order)
        ranks = [np.argsort(own)[column] for (_, own), column in zip(order.columns, levels.T)]
        return replace(self.cases, ranks=np.reshape(ranks, levels.T.shape).T.astype(int))

    def by_instances(self) -> Iterator[Truth]:
        sought, algebra = self._sought(), self.algebra
        theory = Theory(algebra, any_model(algebra, COMPL in set(sought.conjuncts())))
        theory.follow(self.evidence["steps"], here := algebra.unknown())
        if self.stored is not None:
            for case in self._anchors().take(np.array(self.evidence["rows"], int)):
                algebra.assumed.append(theory.label(case.situation)[1][case.outcome])
        yield theory.label(here)[0] & theory.truth(sought, here)

    def _laid_over(self, base: Theory, point: Point) -> Label:
        """The label in `base`, moved into the range that the precedents allow. A ceiling moves t(?)
        as if it were the lowest outcome, and a floor alone moves it to the highest. If they are
        consistent and `base` is monotone, so is this."""
        algebra, reasoner, t = self.algebra, self.definition, list(base.label(point)[1])
        assert isinstance(reasoner, Precedents)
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
        """A failure has a state of its own, unless the question names one."""
        at = self.question["case"]
        at = self.evidence["at"] if at is None and not self.answer else at
        here = self.algebra.unknown() if at is None else self.situation(at)
        require(at is None or self.admits(here).literal == TRUE, "its case breaks a constraint")
        theory = Theory(self.algebra, self._compiled)
        theory.follow(self.evidence["steps"], here)
        truth = theory.truth(self.formulas(self.algebra.vocabulary.outcomes)[-1], here)
        yield self.admits(here) & (~truth if self.answer else truth)

    def goals(self) -> Iterator[list[Clause]]:
        """The CNFs that must have no model."""
        method, gates = self.evidence["method"], self.algebra.circuit
        require(method in METHODS[self.kind, self.answer], "its evidence is for another answer")
        assert isinstance(gates, Gates)
        for goal in getattr(self, f"by_{method}")():
            if (root := self.algebra.all([goal, *self.algebra.assumed]).literal) != FALSE:
                yield gates.clauses(root)


METHODS = {
    ("check", True): {"every_pair"},
    ("check", False): {"conflict"},
    ("verify", True): {
        "refutation",
        "monotone_forcing",
        "own_cases",
        "spikes",
        "concise_cases",
        "nearest_attack",
        "shared_refutation",
        "unsettled_cases",
    },
    ("verify", False): {"counterexample"},
    ("verify-all", True): {"refutation", "concise_cases"},
    ("verify-all", False): {"counterexample"},
    ("sat", True): {"model"},
    ("sat", False): {"instances"},
    ("valid", True): {"instances"},
    ("valid", False): {"model"},
    ("holds", True): {"model_checking"},
    ("holds", False): {"model_checking"},
}


def check(certificate: Json) -> int:
    """The number of DRAT proofs that it rests on. Raises `Rejected` unless it is valid."""
    proofs = certificate["evidence"]["proofs"]
    goals = list(Claim(certificate, checking=True).goals())
    require(len(goals) == len(proofs), "it has not one proof for each of the question's CNFs")
    for clauses, proof in zip(goals, proofs):
        check_refutation(clauses, proof)
    return len(proofs)
