"""The cautious form of any reasoner whose prediction depends only on the relevant cases.

Add a case on N. The cases kept on situations that do not include N stay as they were. If those
kept on N stay too, then by induction up the order so do all the others, and no prediction changes.
So everything rests on one step, in which the cases kept strictly below N are fixed, and the
reasoner is just some function from the outcomes kept on N to its prediction for N.
"""

from collections.abc import Callable
from typing import Any

import z3
from z3 import And, If, Implies, IsMember, Or

import cbr
from proofs.checking import EXAMPLE, UNBOUNDED, prove, require, result

Answer = z3.DeclareSort("Answer")  # any number of outcomes, and "undecided"
UNDECIDED, ONE, OTHER = z3.Consts("undecided one other", Answer)
NONE, GIVEN = z3.EmptySet(Answer), z3.Const("given", z3.SetSort(Answer))  # outcomes on N
predict = z3.Function("predict", z3.SetSort(Answer), Answer)


def _kept(given: Any) -> Any:
    return z3.SetDel(given, predict(NONE))


PREDICTED = predict(_kept(GIVEN))
UNCHANGED = _kept(If(PREDICTED == UNDECIDED, GIVEN, z3.SetAdd(GIVEN, PREDICTED))) == _kept(GIVEN)
_METHOD = "Z3 for the step at the added case; the induction is in docs/variants.md, and not checked"


@result("The cautious form of any reasoner, with two outcomes", _METHOD, UNBOUNDED)
def two_outcomes() -> None:
    """If a reasoner depends only on the relevant cases, and always predicts one of two outcomes,
    then adding a predicted case does not change which cases its cautious form keeps."""
    two = z3.SetAdd(z3.SetAdd(NONE, ONE), OTHER)
    hypotheses = [z3.Distinct(ONE, OTHER, UNDECIDED), z3.IsSubset(GIVEN, two)]
    prove([*hypotheses, IsMember(PREDICTED, two)], UNCHANGED, needs=IsMember(predict(NONE), two))


@result("The cautious form of any reasoner, with any outcomes", _METHOD, UNBOUNDED)
def any_outcomes() -> None:
    """With any outcomes, the kept cases stay the same exactly when the prediction for the added
    situation is undecided, or the outcome of a case kept on it, or what is predicted without those
    cases. So it is enough that a reasoner with cases on a situation follows one or abstains."""
    followed = Or(PREDICTED == UNDECIDED, IsMember(PREDICTED, _kept(GIVEN)))
    harmless = Or(followed, predict(NONE) == PREDICTED)
    enough = Implies(Implies(_kept(GIVEN) != NONE, followed), UNCHANGED)
    prove([], And(harmless == UNCHANGED, enough), false_variant=UNCHANGED)


Case = tuple[frozenset[Any], str]
Learner = Callable[[list[Case], frozenset[Any]], str | None]


def cautious(learner: Learner) -> Learner:
    """Return the cautious form of a `learner`. It shows the learner only the relevant cases that
    are surprising."""

    def form(cases: list[Case], query: frozenset[Any]) -> str | None:
        kept: list[Case] = []
        for facts, x in sorted(set(cases), key=lambda case: len(case[0])):
            if facts <= query and learner([c for c in kept if c[0] < facts], facts) != x:
                kept.append((facts, x))
        return learner(kept, query)

    return form


def _fails(answers: list[str | None], outcomes: str) -> bool:
    """Return whether cautious monotonicity fails for the learner that gives these `answers` when it
    has no, one and two relevant cases. An unknown answer raises `Stopped`."""
    casebase = cbr.Casebase.from_cases([({"a"}, "1")], outcomes=list(outcomes))
    form = cautious(lambda cases, _: answers[len(cases)])
    return not cbr.verify(cbr.fit(casebase, form))


@result("The cautious form beyond two decided outcomes", "running it", EXAMPLE)
def it_can_fail() -> None:
    """The cautious form need not be cautiously monotonic if the reasoner may be undecided, or has
    three outcomes. With {a}:1 alone let it predict 0, and with {a}:0 as well, 1."""
    require(_fails([None, "0", "1"], "01"), "it fails if, with no cases, it is undecided")
    require(_fails(["2", "0", "1"], "012"), "it fails if, with no cases, it predicts 2")
    require(not _fails(["0", "0", "1"], "01"), "it holds if, with no cases, it predicts 0")
