"""Searching a given casebase for counterexamples, over all situations at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from bcl.errors import InputError, checking_types
from bcl.terms import Bound
from bcl.verdict import Verdict
from cbr.argumentation.model import AACBR
from cbr.precedent.model import Precedent
from cbr.reasoner import Reasoner
from cbr.verification.language import Property
from cbr.verification.parts import by_dimension, by_factors
from cbr.verification.properties import PROPERTIES, PropertyLike, as_property, own_cases
from cbr.verification.replay import Counterexample
from cbr.verification.shortcuts import own_case_failures, quick_proof
from cbr.verification.violation import Violation, world_of
from solvers.limits import Stopped, time_limit

PLAINLY_ENCODED = 100  # cases, up to which no shortcut is worth its lemmas


@dataclass(frozen=True, repr=False)
class Verification(Verdict):
    """`method` covered `scope`. `complete` says that no minimal counterexample is missing."""

    counterexamples: Sequence[Counterexample] = ()
    scope: str = ""
    searched: bool = True  # the answer comes from this casebase, and not from a theorem alone
    complete: bool = False
    method: str = "SAT"

    def __repr__(self) -> str:
        if self.result is None:
            return f"<Unknown: {self.stopped}>"
        proved = f"<Holds in {self.scope}, by {self.method}>"
        return proved if self.result else f"<Fails: {str(self.counterexample)[1:]}"

    @property
    def holds(self) -> bool | None:
        return self.result

    @property
    def counterexample(self) -> Counterexample | None:
        return self.counterexamples[0] if self.counterexamples else None


class _Search:
    """`method` is the one in use."""

    def __init__(self, property: Property, plainly: bool) -> None:
        self.property, self.plainly, self.method = property, plainly, "SAT"

    def counterexamples(self, reasoner: Reasoner) -> Iterator[Counterexample]:
        property, lemmas, known = self.property, not self.plainly, list[Counterexample]()
        if lemmas and property.holds is own_cases:
            self.method = "predicting each case"
            yield from own_case_failures(property, reasoner)
            return
        parts: Iterable[tuple[Reasoner, list[Bound]]] = ()
        if isinstance(reasoner, AACBR):
            parts = chain(by_factors(reasoner), by_dimension(reasoner) if lemmas else ())
        for part, bounds in chain(parts, [(reasoner, [])]):
            proof = quick_proof(property, part) if lemmas else None
            self.method = proof or "SAT"
            if proof:
                continue
            pinned = [{i: low for i, low, high in bounds if low == high}] * len(property.situations)
            violation = Violation(property, world_of(part, lemmas=lemmas), pinned, bounds)
            for found in known:
                violation.block(found)
            while violation.solve():
                replayed = violation.replayed(reasoner)
                if replayed is None and part is reasoner:
                    raise AssertionError("a counterexample did not replay on the reasoner")
                if replayed is None:
                    break  # the property looks beyond this part
                violation.block(replayed)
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


@checking_types
def verify(
    reasoner: Reasoner,
    property: PropertyLike = "cautious-monotonicity",
    limit: int | None = 1,
    timeout: float | None = None,
) -> Verification:
    """Find up to `limit` counterexamples, or prove that there is none."""
    if type(reasoner) not in (AACBR, Precedent):
        raise InputError("only the built-in reasoners are encoded, and this is another class.")
    with time_limit(timeout):
        return search(
            reasoner, as_property(property), limit, len(reasoner.casebase) <= PLAINLY_ENCODED
        )


def search(
    reasoner: Reasoner, property: Property, limit: int | None, plainly: bool
) -> Verification:
    """`plainly`, it uses no shortcut and no lemma about the casebase, as certificates require."""
    found, running = [], _Search(property, plainly)
    count = reasoner.vocabulary.count()
    cells = reasoner.vocabulary.noun
    scope = (
        f"all {count:,} {cells}"
        if count < 10**15
        else f"all {cells} over {len(reasoner.vocabulary):,} features"
    )
    scope += " that meet the constraints" * bool(reasoner.casebase.constraints)
    try:
        for counterexample in running.counterexamples(_with_room(examined(reasoner), property)):
            found.append(counterexample)
            if len(found) == limit:
                return Verification(False, "", found, scope, method=running.method)
    except Stopped as stop:
        return Verification(
            False if found else None, str(stop), found, scope, method=running.method
        )
    return Verification(not found, "", found, scope, complete=True, method=running.method)
