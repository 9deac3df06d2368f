"""Searching a given casebase for counterexamples, over all situations at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bcl.encoding import proposition
from bcl.errors import expect
from bcl.states import State, spelling
from bcl.verdict import Verdict
from cbr.argumentation.model import AACBR
from cbr.reasoner import Reasoner
from cbr.verification.language import Property
from cbr.verification.properties import CUMULATIVE, PROPERTIES, PropertyLike, as_property
from cbr.verification.replay import Counterexample, replay
from cbr.verification.worlds import SymbolicWorld, world_of
from solvers.bitsets import members
from solvers.circuit import FALSE
from solvers.limits import Stopped, time_limit
from solvers.unsatisfiable import Unsatisfiable

MAX_CONCISE_SEARCHED = 5000
_SMALL = 150  # cases in the first part of a casebase that is searched


@dataclass(frozen=True)
class Verification(Verdict):
    """`scope` says what was covered. `complete` says that no minimal counterexample is missing."""

    counterexamples: Sequence[Counterexample] = ()
    scope: str = ""
    searched: bool = True
    complete: bool = False

    @property
    def holds(self) -> bool | None:
        return self.result

    @property
    def counterexample(self) -> Counterexample | None:
        return self.counterexamples[0] if self.counterexamples else None


class Question:
    """A property's violation in one symbolic world, with some features held at given ranks."""

    def __init__(
        self, property: Property, world: SymbolicWorld, pinned: Sequence[Mapping[int, int]]
    ) -> None:
        self.property, self.world = property, world
        circuit, vocabulary = world.circuit, world.vocabulary
        given = [
            {i: spelling(vocabulary[i], rank) for i, rank in ranks.items()} for ranks in pinned
        ]
        self.states = [State.fresh(circuit, vocabulary, bits) for bits in given]
        self.ones = [circuit.input() for _ in property.outcomes]
        constraint = world.reasoner.casebase.constraint
        possible = [
            x for state in self.states for x in (state.valid(), proposition(constraint, state))
        ]
        self.violated = circuit.all([*possible, property.violation(world, self.states, self.ones)])

    def _plainness(self) -> list[int]:
        """What makes a counterexample easy to read: few factors, known values, few differences."""
        wishes = []
        for state in self.states:
            for index, feature in enumerate(self.world.vocabulary):
                if feature.kind in ("factor", "numeric") and feature.width:
                    wishes.append(state.bits[index][0] * (-1 if feature.kind == "factor" else 1))
                if feature.kind != "factor" and state is not self.states[0]:
                    wishes.append(state.agrees(self.states[0], [index]))
        return [wish for wish in wishes if abs(wish) != abs(FALSE)]

    def solve(self, *assumed: int) -> bool:
        """Find a violation from which no factor can be dropped, and leave it in the session."""
        session, hard = self.world.session, [self.violated, *assumed]
        if self.violated == FALSE:
            return False
        wishes = self._plainness()
        broken = Unsatisfiable(session, hard, wishes).dual
        given_up = broken.some(broken.everything)
        if given_up is None:
            return False
        return session.solve([*hard, *(wishes[at] for at in members(broken.everything ^ given_up))])

    def replayed(self, reasoner: Reasoner) -> Counterexample | None:
        session, vocabulary, property = self.world.session, self.world.vocabulary, self.property
        situations = [vocabulary.at(state.read(session)) for state in self.states]
        outcomes = [vocabulary.outcomes[session.holds(one)] for one in self.ones]
        return replay(
            property,
            reasoner,
            dict(zip(property.situations, situations)),
            dict(zip(property.outcomes, outcomes)),
        )

    def block(self, found: Counterexample) -> None:
        """Rule out this counterexample, with or without further factors."""
        self.world.session.add(
            *(
                -state.between(index, rank, rank)
                for state, situation in zip(self.states, found.situations.values())
                for index, rank in enumerate(situation.ranks)
                if rank or state.vocabulary[index].kind != "factor"
            )
        )


def _parts(reasoner: Reasoner) -> Iterator[tuple[Reasoner, dict[int, int]]]:
    """Ever larger parts of a casebase, each with the ranks that keep situations inside it.

    By Lemma 9 the other cases cannot affect those situations. Where counterexamples exist, a
    small part nearly always has one.
    """
    if isinstance(reasoner, AACBR) and len(reasoner.casebase) > 2 * _SMALL:
        factors = sorted(set(reasoner.vocabulary.factors.values()))
        facts = reasoner.ranks[:, factors]
        by_use = np.argsort(-facts.sum(axis=0), kind="stable")
        needed = (facts[:, by_use] * np.arange(1, len(factors) + 1, dtype=np.int32)).max(
            axis=1, initial=0
        )
        size, used = _SMALL, -1
        while 2 * size < len(needed):
            count = int(np.partition(needed, size)[size])
            rows = np.flatnonzero(needed <= count)
            if used < count and 2 * len(rows) < len(needed):
                absent = {factors[at]: 0 for at in by_use[count:].tolist()}
                yield reasoner.on(reasoner.casebase.take(rows)), absent
            size, used = size * 8, count
    yield reasoner, {}


def _counterexamples(property: Property, reasoner: Reasoner) -> Iterator[Counterexample]:
    known: list[Counterexample] = []
    for part, absent in _parts(reasoner):
        question = Question(property, world_of(part), [absent] * len(property.situations))
        for found in known:
            question.block(found)
        while question.solve():
            replayed = question.replayed(reasoner)
            if replayed is None and part is reasoner:
                raise AssertionError("a counterexample did not replay on the reasoner")
            if replayed is None:
                break  # the property looks beyond this part
            question.block(replayed)
            known.append(replayed)
            yield replayed


def examined(reasoner: Reasoner) -> Reasoner:
    """Twins are dealt with once, before the search: an added case is always kept."""
    if isinstance(reasoner, AACBR) and reasoner.incoherent != "keep":
        kept = reasoner.casebase.take(reasoner.admitted)
        return AACBR(kept, reasoner.model == "cautious", thresholds=reasoner.thresholds)
    return reasoner


def _with_room(reasoner: Reasoner, property: Property) -> Reasoner:
    """Split the gaps between known values, so that all the situations can differ inside one.

    The built-in properties do not need that: they fail, if at all, with equal values there.
    """
    vocabulary = reasoner.vocabulary
    for _ in range(0 if property in PROPERTIES.values() else len(property.situations) // 2):
        numeric = (feature for feature in vocabulary if feature.kind == "numeric")
        vocabulary = vocabulary.knowing(
            {f.name: [float(f.value(gap)) for gap in range(0, f.size, 2)] for f in numeric}
        )
    return (
        reasoner
        if vocabulary is reasoner.vocabulary
        else reasoner.on(reasoner.casebase.over(vocabulary))
    )


def verify(
    reasoner: Reasoner,
    property: PropertyLike = "cautious-monotonicity",
    limit: int | None = 1,
    timeout: float | None = None,
) -> Verification:
    """Find up to `limit` counterexamples, or prove that there is none."""
    expect(reasoner, Reasoner, "Use cbr.fit(casebase).")
    property, found = as_property(property), []
    count = reasoner.vocabulary.count()
    cells = reasoner.vocabulary.noun
    scope = (
        f"all {count:,} {cells}"
        if count < 10**15
        else f"all {cells} over {len(reasoner.vocabulary):,} features"
    )
    scope += " that meet the constraints" * bool(reasoner.casebase.constraints)
    try:
        with time_limit(timeout):
            reasoner = _with_room(examined(reasoner), property)
            by_theorem = reasoner.model == "cautious" and property.holds in CUMULATIVE
            if (
                by_theorem
                and isinstance(reasoner, AACBR)
                and len(reasoner.concise) > MAX_CONCISE_SEARCHED
            ):
                scope = f"Theorem 23, since it has more than {MAX_CONCISE_SEARCHED:,} concise cases"
                return Verification(True, scope=scope, searched=False, complete=True)
            for counterexample in _counterexamples(property, reasoner):
                found.append(counterexample)
                if len(found) == limit:
                    return Verification(False, "", found, scope)
    except Stopped as stop:
        return Verification(False if found else None, str(stop), found, scope)
    return Verification(not found, "", found, scope, complete=True)
