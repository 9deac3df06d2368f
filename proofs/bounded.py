"""Bounded checks. None of them proves the general claim; each says how far it goes."""

from itertools import combinations
from typing import Any

import z3
from z3 import And, Implies, Not, Or

import cbr
from proofs.checking import prove, require, result

FEATURES, CASES = 4, 7


class Chain:
    """A symbolic casebase of the default (0) and `size` cases, under any partial order that their
    numbering extends.

    Every coherent casebase of at most that size with no case on ∅ is an instance, whatever its
    features.
    """

    def __init__(self, size: int) -> None:
        self.cases = range(size + 1)
        self.present = [z3.Bool(f"present{a}") for a in self.cases]
        self.against = [z3.Bool(f"against{a}") for a in self.cases]
        self.less = {pair: z3.Bool(f"less{pair}") for pair in combinations(self.cases, 2)}
        self.axioms = [
            self.present[0],
            Not(self.against[0]),
            *(self.less[0, a] for a in self.cases[1:]),
        ]
        self.axioms += [
            Implies(And(self.less[a, b], self.less[b, c]), self.less[a, c])
            for a, b, c in combinations(self.cases, 3)
        ]

    def attacks(self, present: list[Any], a: int, b: int) -> Any:
        """Return the formula for "case `a` attacks case `b`" among the `present` cases."""
        less, against = self.less, self.against
        between = (
            And(present[g], against[g] == against[a], less[b, g], less[g, a])
            for g in range(b + 1, a)
        )
        return And(
            present[a], present[b], against[a] != against[b], less[b, a], Not(Or(*between, False))
        )

    def below(self, top: int) -> list[Any]:
        """Return, for each case, the formula for "it lies at or below the case `top`"."""
        return [self.less[a, top] if a < top else z3.BoolVal(a == top) for a in self.cases]

    def predicts_against(self, present: list[Any], relevant: list[Any]) -> Any:
        """Return the formula for "the default falls", given which cases are `present` and which are
        `relevant` to the new case."""
        accepted: dict[int, Any] = {}
        for b in reversed(self.cases):
            beaten = Or(*(And(accepted[a], self.attacks(present, a, b)) for a in accepted), False)
            accepted[b] = And(present[b], relevant[b], Not(beaten))
        return Not(accepted[0])

    def without(self, case: int) -> list[Any]:
        """Return the formulas for each case's presence, with this `case` made absent."""
        return [z3.BoolVal(False) if a == case else self.present[a] for a in self.cases]


def _cautious(size: int) -> tuple[list[Any], Any]:
    """Return hypotheses and a claim: adding any one of `size + 1` cases, as the others predict it,
    changes no prediction."""
    chain = Chain(size + 1)
    query = [z3.BoolVal(True), *(z3.Bool(f"relevant{a}") for a in chain.cases[1:])]
    closed = [Implies(And(less, query[b]), query[a]) for (a, b), less in chain.less.items()]
    claims = []
    for added in chain.cases[1:]:
        others = chain.without(added)
        predicted = chain.against[added] == chain.predicts_against(others, chain.below(added))
        claims.append(
            Implies(
                predicted,
                chain.predicts_against(others, query)
                == chain.predicts_against(chain.present, query),
            )
        )
    return [*chain.axioms, *closed], And(*claims)


@result(
    "AA-CBR, the fewest cases in a counterexample",
    "Z3 over every partial order on the cases; an added case that is stored already is predicted as"
    " stored (Theorem 7) and adds nothing",
    "complete for this claim: any number of features",
)
def three_cases_never_suffice() -> None:
    """No coherent casebase of at most 3 cases, none on ∅, breaks cautious monotonicity."""
    (hypotheses, claim), (more, with_four) = _cautious(3), _cautious(4)
    prove(hypotheses, claim, false_variant=Implies(And(*more), with_four))


@result(
    "AA-CBR, the fewest features in a counterexample",
    "SAT over all casebases",
    "complete for this claim: any number of cases",
)
def three_features_never_suffice() -> None:
    """No coherent casebase over 3 features, with no case on ∅, breaks cautious monotonicity. One
    with 4 cases over 4 features does."""
    require(cbr.verify_all(3), "3 features admit none")
    found = cbr.verify_all(4).counterexample
    require(found and len(found.reasoner.casebase) == 4, "4 features admit one of 4 cases")


@result(
    "AA-CBR Theorem 7",
    "SAT over all casebases",
    f"bounded: {FEATURES} features, a case on ∅ allowed",
)
def theorem_7() -> None:
    """In a coherent casebase, if there are nearest cases and they agree, that is the outcome."""
    require(cbr.verify_all(FEATURES, property="nearest-cases", empty_case=True), "it holds")
    variant = cbr.verify_all(2, property=lambda r, new: r.nearest(new, "-").implies(r(new) == "-"))
    require(not variant, "one nearest case is not enough")


@result(
    "AA-CBR Lemma 8",
    "Z3 over every partial order on the cases",
    f"bounded: {CASES} cases, none on ∅, any features",
)
def lemma_8() -> None:
    """An added case attacks exactly the cases of the other outcome that it defends as a new case:
    those below it whose attackers are all irrelevant to it."""
    chain, claims, variants = Chain(CASES + 1), [], []
    for b, added in combinations(chain.cases, 2):
        others, relevant = chain.without(added), chain.below(added)
        rivals = (And(relevant[a], chain.attacks(others, a, b)) for a in chain.cases[b + 1 :])
        opposite = And(
            chain.present[added], others[b], relevant[b], chain.against[b] != chain.against[added]
        )
        claims.append(
            chain.attacks(chain.present, added, b) == And(opposite, Not(Or(*rivals, False)))
        )
        variants.append(chain.attacks(chain.present, added, b) == opposite)
    prove(chain.axioms, And(*claims), false_variant=And(*variants))


@result(
    "AA-CBR Theorem 23, on whole casebases",
    "SAT over all casebases",
    f"bounded: {FEATURES} features, twins and a case on ∅ allowed",
)
def theorem_23() -> None:
    """cAA-CBR satisfies cautious monotonicity, cut, cumulativity and rational monotonicity."""
    for name in ("cautious-monotonicity", "cut", "cumulativity", "rational-monotonicity"):
        require(cbr.verify_all(FEATURES, "cautious", name, incoherent=True, empty_case=True), name)
    require(not cbr.verify_all(2, "cautious", "monotonicity"), "plain monotonicity fails")
