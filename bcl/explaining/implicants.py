"""Prime implicants, and covers made of them. A term is a box of ranges, and is prime when the box
is maximal."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, combinations, islice, starmap

import numpy as np

from bcl.circuits.function import Function
from bcl.explaining.boxes import stretch
from bcl.explaining.decision import Decision
from bcl.space.states import State
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Bound, Term
from solvers.boolean import truth_table
from solvers.boolean.circuit import TRUE, Circuit
from solvers.dominance.bitsets import Array, members
from solvers.engines.sat import Session
from solvers.minimal.by_sat import Unsatisfiable
from solvers.runtime.limits import check_time

# With more factors than this, no circuit is built in the hope of a truth table; a guess.
_WIDE = 32
# This many pairs of boxes are tried for consensus before a search, in about a second.
_PAIRS = 20_000
_EXAMPLES = 2000  # This many examples are explained first, where that needs no solver; a guess.


def _widen(classifier: Function, term: Term, avoided: int) -> Term:
    """Return a maximal box around a `term` in which the literal `avoided` never holds. It must
    never hold in the term itself."""
    session, assumed = classifier.session, list(starmap(classifier.between, term.bounds))
    sets = Unsatisfiable(session, [avoided], assumed)
    needed = tuple(map(term.bounds.__getitem__, members(sets.some(sets.everything) or 0)))

    def find_counterexample(bounds: Collection[Bound]) -> Situation | None:
        found = session.solve([avoided, *starmap(classifier.between, bounds)])
        return term.vocabulary.at(classifier.state.read(session)) if found else None

    return stretch(Term(term.vocabulary, needed), find_counterexample)


def explaining(classifier: Function, ranks: Array, x: int) -> Iterator[tuple[Term, int]]:
    """Yield prime implicants that together cover the rows of `ranks` that have outcome `x`, each
    with the number of those rows that it covers."""
    ranks = ranks[classifier.outcomes(ranks) == x]
    left = np.ones(len(ranks), bool)
    while left.any():
        prime = Decision(classifier, classifier.vocabulary.at(ranks[left.argmax()])).axp()
        assert prime is not None
        index, low, high = np.array(prime.bounds, int).reshape(-1, 3).T
        met = ((low <= ranks[:, index]) & (ranks[:, index] <= high)).all(axis=1)
        left &= ~met
        yield prime, int(met.sum())


def _merged(classifier: Function, goal: int, known: Sequence[Term]) -> Iterator[Term]:
    """Yield further prime implicants of the literal `goal`, by consensus (Blake, 1937; Quine,
    1955).

    Where two boxes clash on just one factor, their other conditions together form an implicant too.
    The caller must add each result to those `known`.
    """
    vocabulary, avoided = classifier.vocabulary, classifier.circuit.and_(classifier.domain, -goal)
    boxes = [
        box
        for box in (*(classifier.forbidden or ()), *(term.bounds for term in known))
        # A term cannot give a category a range of values.
        if all(low == high or vocabulary[i].kind != "category" for i, low, high in box)
    ]
    for first, second in islice(combinations(map(set, boxes), 2), _PAIRS):
        check_time()
        clash = [
            (i, low, high)
            for i, low, high in first
            if low == high < 2 and (i, 1 - low, 1 - low) in second
        ]
        if len(clash) != 1 or vocabulary[clash[0][0]].size != 2:
            continue
        term = Term.within(vocabulary, (b for b in first | second if b[0] != clash[0][0]))
        own = {index: (low, high) for index, low, high in term.bounds}
        if any(
            all(
                i in own and low <= own[i][0] and own[i][1] <= high for i, low, high in prime.bounds
            )
            for prime in known
        ):
            continue
        if classifier.within(term.bounds):
            yield _widen(classifier, term, avoided)


def _by_solver(classifier: Function, x: int, known: Sequence[Term]) -> Iterator[Term]:
    """Yield the prime implicants of outcome `x` that are not yet `known`.

    After a cover and its consensus terms, a second solver proposes boxes that lie in no prime found
    and meet no known counterexample. Each proposal gives a new prime or a new counterexample.
    """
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

    found = list(known)
    for prime in chain(prime_cover(classifier, goal, known), _merged(classifier, goal, found)):
        yield prime
        found.append(prime)
    for prime in found:  # Only the other primes need a search.
        block(prime)
    widest = [-bit for bit in low.flat] + high.flat
    while True:
        picker.prefer(widest)
        if not picker.solve():
            return
        box = Term.within(
            vocabulary, zip(range(len(vocabulary)), low.read(picker), high.read(picker))
        )
        if failure := classifier.within(box.bounds, -goal):
            point = Term.of(failure, range(len(vocabulary)))
            bad = _widen(classifier, point, classifier.circuit.or_(goal, -domain)).bounds
            picker.add(
                *(low.at_least(index, last + 1) for index, _, last in bad),
                *(-high.at_least(index, first) for index, first, _ in bad),
            )
            continue
        block(prime := _widen(classifier, box, classifier.circuit.and_(domain, -goal)))
        if domain == TRUE or classifier.within(prime.bounds):
            yield prime


def _at_hand(classifier: Function, x: int) -> Iterator[Term] | None:
    """Return the prime implicants of `x` if the classifier's structure has them, or else None."""
    listed = classifier.structure.primes(x) if classifier.structure else None
    return None if listed is None else (Term(classifier.vocabulary, bounds) for bounds in listed)


def _by_table(classifier: Function, x: int) -> Iterator[Term] | None:
    """Return the prime implicants of `x` from a truth table over the factors that it depends on.
    Return None if there are too many of those, or other kinds of feature."""
    vocabulary, circuit = classifier.vocabulary, classifier.circuit
    if vocabulary.valued or len(vocabulary) > _WIDE:
        return None
    goal = circuit.or_(classifier.t[x], -classifier.domain)
    cone = set(circuit.cone([goal, classifier.domain]))
    used = {index: bit for index, bit in enumerate(classifier.inputs) if bit in cone}
    table, domain = (
        classifier.table(root, list(used.values()), patience=16)
        for root in (goal, classifier.domain)
    )
    if table is None or domain is None:
        return None
    bound = [(index, value, value) for index in used for value in (0, 1)]
    found = truth_table.primes(table, len(used))
    if classifier.domain != TRUE:
        found = (prime for prime in found if truth_table.meets(domain, len(used), prime))
    return (Term(vocabulary, tuple(map(bound.__getitem__, members(prime)))) for prime in found)


def primes(classifier: Function, x: int) -> Iterator[Term]:
    """Yield each prime implicant of outcome `x` once."""
    if listed := _at_hand(classifier, x) or _by_table(classifier, x):
        yield from listed
        return
    known = []
    examples = classifier.examples[: _EXAMPLES if classifier.structure else 0]
    if len(examples) and classifier.domain != TRUE:
        examples = examples[classifier.evaluate([classifier.domain], examples)[0]]
    for prime, _ in explaining(classifier, examples, x):
        known.append(prime)
        yield prime
    yield from _by_solver(classifier, x, known)


def prime_cover(
    classifier: Function,
    goal: int,
    known: Sequence[Term] = (),
    assumed: int = TRUE,
    around: Callable[[Situation], Term] | None = None,
) -> Iterator[Term]:
    """Yield prime implicants of the literal `goal` until they and those `known` cover it.

    Only the situations at which the literal `assumed` holds count. Each result covers one that no
    earlier term does. `around`, if given, finds a prime around a situation without the solver.
    """
    everything, circuit = range(len(classifier.vocabulary)), classifier.circuit
    active, avoided = circuit.input(), circuit.and_(classifier.domain, assumed, -goal)

    def block(prime: Term) -> None:
        classifier.session.add(-active, *(-classifier.between(*bound) for bound in prime.bounds))

    for prime in known:
        block(prime)
    while uncovered := classifier.find(active, assumed, goal):
        point = Term.of(uncovered, everything)
        block(prime := around(uncovered) if around else _widen(classifier, point, avoided))
        yield prime


def cover(classifier: Function, x: int) -> list[Term]:
    """Return prime implicants that cover outcome `x`, none of which can be left out."""
    if (listed := _at_hand(classifier, x)) is not None:
        return list(listed)
    terms = sorted(prime_cover(classifier, classifier.t[x]), key=len)
    kept = {t: classifier.circuit.all(starmap(classifier.between, t.bounds)) for t in terms}
    for term in reversed(terms):
        own = kept.pop(term)
        if classifier.find(own, *(-other for other in kept.values())):
            kept[term] = own
    return [term for term in terms if term in kept]
