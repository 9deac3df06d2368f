"""Implicants. On dimensions a term is a box of ranges, and it is prime when the box is maximal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from bcl.states import State
from bcl.terms import Term
from bcl.vocabulary import OPEN
from solvers import truth_table
from solvers.bitsets import members
from solvers.circuit import TRUE, Circuit
from solvers.minimal import Unsatisfiable
from solvers.sat import Session

if TYPE_CHECKING:
    from bcl.classifier import Classifier


def literals(classifier: "Classifier", term: Term) -> list[int]:
    return [classifier.state.between(*bound) for bound in term.bounds]


def is_implicant(classifier: "Classifier", term: Term, x: int) -> bool:
    inside = literals(classifier, term)
    return not classifier.find(*inside, -classifier.t[x]) and bool(classifier.find(*inside))


def widen(classifier: "Classifier", term: Term, *avoided: int, drop: bool = True) -> Term:
    """A maximal box around `term` in which the `avoided` literals never hold together.

    Pre: they do not in `term`. Without `drop`, no feature of `term` may be spare.
    """
    session, between, vocabulary = classifier.session, classifier.state.between, term.vocabulary
    bounds = {bound[0]: bound for bound in term.bounds}
    assumed = dict(zip(bounds, literals(classifier, term)))
    if drop:
        sets, indices = Unsatisfiable(session, avoided, list(assumed.values())), list(assumed)
        assumed = {
            indices[at]: assumed[indices[at]] for at in members(sets.one(sets.everything) or 0)
        }
    for index in list(assumed):
        if vocabulary[index].kind in ("factor", "category"):
            continue
        ends = list(bounds[index][1:])
        for side, far in enumerate((0, vocabulary[index].size - 1)):
            good, trial = ends[side], far  # most ranges are open on one side
            while good != far:
                ends[side] = trial
                assumed[index] = between(index, *ends)
                if session.solve([*avoided, *assumed.values()]):
                    # The counterexample lies in the new part, and bounds the search.
                    far = session.number(classifier.state.bits[index]) + (-1 if side else 1)
                else:
                    good = trial
                trial = good + (far - good + side) // 2
            ends[side] = good
        bounds[index] = index, ends[0], ends[1]
        assumed[index] = between(index, *ends)
    return Term.within(vocabulary, map(bounds.__getitem__, assumed))


def _of_cones(classifier: "Classifier", x: int) -> Iterator[Term]:
    assert classifier.cones is not None
    low, high = classifier.cones[x]
    binding = (low > 0) | (high < classifier.vocabulary.sizes - 1)
    order = np.argsort(binding.sum(axis=1), kind="stable")
    for start in range(0, len(order), 256):
        rows = order[start : start + 256]
        at = np.nonzero(binding[rows])
        bounds = list(zip(at[1].tolist(), low[rows][at].tolist(), high[rows][at].tolist()))
        ends = binding[rows].sum(axis=1).cumsum().tolist()
        for first, end in zip([0, *ends], ends):
            yield Term(classifier.vocabulary, tuple(bounds[first:end]))


def _by_solver(classifier: "Classifier", x: int) -> Iterator[Term]:
    """A second solver proposes boxes that lie in no prime found, and meet no known failure."""
    vocabulary, domain, goal = classifier.vocabulary, classifier.domain, classifier.t[x]
    circuit = Circuit()
    picker = Session(circuit)
    low, high = State.fresh(circuit, vocabulary), State.fresh(circuit, vocabulary)
    picker.add(high.valid())
    for index, feature in enumerate(vocabulary):
        picker.add(low.at_most(high, index))
        if feature.kind == "category":
            free = low.between(index, 0, 0), high.at_least(index, feature.size - 1)
            picker.add(low.agrees(high, [index]), circuit.all(free))

    def block(prime: Term) -> None:
        picker.add(
            *(-low.at_least(index, first) for index, first, _ in prime.bounds),
            *(high.at_least(index, last + 1) for index, _, last in prime.bounds),
        )

    for prime in prime_cover(classifier, goal):  # these come at once; only the rest need a search
        yield prime
        block(prime)
    widest = [-bit for bit in low.flat] + high.flat
    while True:
        picker.prefer(widest)
        if not picker.solve():
            return
        box = Term.within(
            vocabulary, zip(range(len(vocabulary)), low.read(picker), high.read(picker))
        )
        if failure := classifier.find(*literals(classifier, box), -goal):
            point = Term.of(failure, range(len(vocabulary)))
            bad = widen(classifier, point, classifier.circuit.or_(goal, -domain)).bounds
            picker.add(
                *(low.at_least(index, last + 1) for index, _, last in bad),
                *(-high.at_least(index, first) for index, first, _ in bad),
            )
            continue
        block(prime := widen(classifier, box, domain, -goal))
        if domain == TRUE or classifier.find(*literals(classifier, prime)):
            yield prime


def primes(classifier: "Classifier", x: int) -> Iterator[Term]:
    vocabulary = classifier.vocabulary
    if classifier.cones is not None and x != OPEN:
        yield from _of_cones(classifier, x)
        return
    plain = not vocabulary.valued and classifier.domain == TRUE
    table = classifier.table(classifier.t[x], patience=16) if plain else None
    if table is None:
        yield from _by_solver(classifier, x)
        return
    bound = [(index, value, value) for index in range(len(vocabulary)) for value in (0, 1)]
    for prime in truth_table.primes(table, len(vocabulary)):
        yield Term(vocabulary, tuple(map(bound.__getitem__, members(prime))))


def prime_cover(classifier: "Classifier", goal: int) -> Iterator[Term]:
    """Prime implicants of a literal, each with a situation that no earlier one has."""
    everything = range(len(classifier.vocabulary))
    active = classifier.circuit.input()
    while uncovered := classifier.find(active, goal):
        prime = widen(classifier, Term.of(uncovered, everything), classifier.domain, -goal)
        classifier.session.add(-active, *(-literal for literal in literals(classifier, prime)))
        yield prime


def cover(classifier: "Classifier", x: int) -> list[Term]:
    if classifier.cones is not None and x != OPEN:
        return list(_of_cones(classifier, x))
    terms = sorted(prime_cover(classifier, classifier.t[x]), key=len)
    kept = {term: classifier.circuit.all(literals(classifier, term)) for term in terms}
    for term in reversed(terms):
        own = kept.pop(term)
        if classifier.find(own, *(-other for other in kept.values())):
            kept[term] = own
    return [term for term in terms if term in kept]
