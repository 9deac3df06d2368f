"""The AA-CBR paper's counterexample to cautious monotonicity."""

import cbr
from proofs.checking import EXAMPLE, require, result
from proofs.notation import reasoner

CORRECTED = "a+ c+ ab- cz-"


@result("AA-CBR Theorem 12, as printed (erratum)", "SAT over all pairs of new cases", EXAMPLE)
def as_printed() -> None:
    """The printed casebase {a:+, c:+, ab:+, cz:+} has no counterexample."""
    require(cbr.verify(reasoner("a+ c+ ab+ cz+", "abcz")), "it is cautiously monotonic")


@result("AA-CBR Theorem 12, corrected", "SAT, replayed on the reasoner", EXAMPLE)
def corrected() -> None:
    """AA-CBR is not cautiously monotonic: in {a:+, c:+, ab:-, cz:-}, adding abc or acz as
    predicted changes the outcome of abcz from - to +, and nothing else changes anything."""
    found = cbr.verify(reasoner(CORRECTED, "abcz"), limit=None)
    stories = {
        ("".join(c.added[0].facts), "".join(c.query.facts), c.before, c.after)
        for c in found.counterexamples
        if c.added and c.query
    }
    require(found.complete, "the list is complete")
    require(stories == {("abc", "abcz", "-", "+"), ("acz", "abcz", "-", "+")}, "these are the two")


@result("AA-CBR Example 17, corrected", "running cAA-CBR", EXAMPLE)
def example_17() -> None:
    """In that casebase with abc:+ added, just abc:+ is unsurprising."""
    cautious = reasoner(f"{CORRECTED} abc+", "abcz", "cautious")
    require(isinstance(cautious, cbr.AACBR) and cautious.unsurprising == ["abc+"], "it is")
    require(cautious.predict(list("abcz")).outcome == "-", "the flip is gone")
