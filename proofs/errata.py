"""Tempting readings of the definitions, each with a counterexample that runs."""

from typing import Any

import bcl
import cbr
from proofs.checking import EXAMPLE, require, result
from proofs.notation import DEFAULT, cases, mined, reasoner

METHOD = "running the reasoner"


def precedents(*listed: Any, **keys: Any) -> cbr.Precedent:
    """Return the reason model of the `listed` cases, in which p and q favour 1, and d and e favour
    0."""
    sides = {"p": 1, "q": 1, "d": 0, "e": 0}
    return cbr.Precedent(
        cbr.Casebase.from_cases(listed, **{"outcomes": [0, 1], "factors": sides} | keys)
    )


@result("AA-CBR Theorem 7 needs a nearest case (erratum)", METHOD, EXAMPLE)
def no_nearest_case() -> None:
    """In the empty casebase all nearest cases agree on +, vacuously, yet the outcome is -."""
    require(reasoner("", "a").predict(["a"]).outcome == "-", "it is -")


@result("AA-CBR, a smaller counterexample with a case on ∅", METHOD, EXAMPLE)
def two_cases_suffice() -> None:
    """In {∅:+, a:-}, adding b as predicted changes the outcome of ab."""
    before, after = reasoner("+ a-", "ab"), reasoner("+ a- b+", "ab")
    require(before.predict(["b"]).outcome == "+", "b is predicted +")
    require([r.predict(["a", "b"]).outcome for r in (before, after)] == ["-", "+"], "ab changes")


@result("AA-CBR on twins", METHOD, EXAMPLE)
def twins() -> None:
    """Twins leave the default undecided, which gives the other outcome, although one two-valued
    labelling accepts it. cAA-CBR keeps just the surprising twin."""
    both = reasoner("a+ a-", "a")
    require(
        isinstance(both, cbr.AACBR) and both.dispute(["a"]).labelling["default"] == "undecided",
        "it is undecided",
    )
    require(both.predict(["a"]).outcome == "+", "the outcome is +")
    require(set(mined(cases("a+ a-")).concise) == cases("a+"), "the surprising twin is kept")


@result("AA-CBR, spikes matter once a case is added", METHOD, EXAMPLE)
def spikes() -> None:
    """The spike ab:- changes no prediction until a:+ is added."""
    require(cbr.compare(reasoner("ab-", "ab"), reasoner("", "ab")), "it changes nothing")
    require(not cbr.compare(reasoner("ab- a+", "ab"), reasoner("a+", "ab")), "then it does")


@result("AA-CBR, concise subsets without regularity", METHOD, EXAMPLE)
def irregular() -> None:
    """If no case is ever irrelevant, {a:+} and {b:+} are both concise in {a:+, b:+}."""
    dataset = cases("a+ b+")
    for kept in (cases("a+"), cases("b+")):
        judges = {
            c: cbr.GeneralAACBR(kept - {c}, DEFAULT, irrelevant=lambda *_: False, outcomes="-+")
            for c in dataset
        }
        require(
            {c for c, judge in judges.items() if judge.predict(c[0]) != c[1]} == kept,
            "it is concise",
        )


@result("BCL, the flip test is not the weak CXp (erratum)", METHOD, EXAMPLE)
def flip_test() -> None:
    """For a xor b, some change to a ∧ b changes the outcome, but flipping both does not."""
    test = bcl.classifier_from_formula("~(a <-> b)").explain(["a", "b"]).test("a & b")
    require(test.weak_cxp and test.flip_changes_outcome is False, "they differ")


@result("BCL, proposition 3 in its simpler reading (erratum)", METHOD, EXAMPLE)
def simpler_reading() -> None:
    """With ({d}, ∅, 1) and ({e}, ∅, 1), ¬e is a weak CXp at the first, yet {e} < ∅."""
    both = precedents((["d"], 1, []), (["e"], 1, []))
    require(both.explain(["d"]).is_weak_cxp("~e") and cbr.preferring(both, [], ["e"]), "both hold")


@result("BCL, a reason need not be part of an AXp", METHOD, EXAMPLE)
def reason_not_minimal() -> None:
    """Beside a precedent with the reason {p}, the reason {p, q} has a spare factor."""
    decision = precedents((["p", "q"], 1), (["p"], 1)).explain(["p", "q"])
    require("q" in decision.irrelevant(), "q is in no AXp")


@result("Precedent, atoms of the form ≥ v are not enough", METHOD, EXAMPLE)
def strict_cuts() -> None:
    """With 3 decided for 0 and 5 for 1, 4 reaches the same such atoms as 3, yet it is open."""
    line = precedents(({"n": 3}, 0), ({"n": 5}, 1), factors=[], dimensions={"n": "ascending"})
    require([line.predict({"n": n}).outcome for n in (3, 4)] == ["0", None], "they differ")


@result("Precedent, an anchor need not meet the constraints", METHOD, EXAMPLE)
def impossible_anchor() -> None:
    """Where d implies p, the precedent ({p, d}, ∅, 1) has the impossible anchor {d}."""
    one = precedents((["p", "d"], 1, []), constraints=["d -> p"])
    require(not one.classifier.admits(one.anchor(0)) and one.check(), "it has, and is consistent")


@result("Precedent, relabelling does not repair the reason model", METHOD, EXAMPLE)
def relabelling() -> None:
    """With (∅, ∅, 0) twice, ({p}, ∅, 1) and ({p}, {p}, 1), one removal is enough, but no one
    relabelling is."""
    four = precedents(([], 0), ([], 0), (["p"], 1, []), (["p"], 1, ["p"]))
    require(len(cbr.repair(four).removed) == 1, "one removal is enough")
    require(
        not any(four.on(four.casebase.relabel([row])).check() for row in range(4)),
        "no relabelling is",
    )
