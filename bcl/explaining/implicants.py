"""Implicants. On dimensions a term is a box of ranges, and it is prime when the box is maximal."""

from collections.abc import Collection, Iterator, Sequence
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

_WIDE = 32  # factors, beyond which no circuit is built in the hope of a truth table; a guess
_PAIRS = 20_000  # of boxes that are merged before a search, in about a second
_EXAMPLES = 2000  # that are explained first, where that needs no solver; a guess


def _widen(classifier: Function, term: Term, avoided: int) -> Term:
    """A maximal box around `term` in which `avoided` never holds. Pre: it does not in `term`."""
    session, assumed = classifier.session, list(starmap(classifier.between, term.bounds))
    sets = Unsatisfiable(session, [avoided], assumed)
    needed = tuple(map(term.bounds.__getitem__, members(sets.some(sets.everything) or 0)))

    def find_counterexample(bounds: Collection[Bound]) -> Situation | None:
        found = session.solve([avoided, *starmap(classifier.between, bounds)])
        return term.vocabulary.at(classifier.state.read(session)) if found else None

    return stretch(Term(term.vocabulary, needed), find_counterexample)


def explaining(classifier: Function, ranks: Array, x: int) -> Iterator[tuple[Term, int]]:
    """Primes that together cover the rows with outcome x, and how many each one covers."""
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
    """More primes by consensus (Blake, Quine): where two boxes clash on just one factor, the rest
    of both is an implicant too. The caller adds each one to those `known`."""
    vocabulary, avoided = classifier.vocabulary, classifier.circuit.and_(classifier.domain, -goal)
    boxes = [
        box
        for box in (*(classifier.forbidden or ()), *(term.bounds for term in known))
        if all(low == high or vocabulary[i].kind != "category" for i, low, high in box)  # a term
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

    found = list(known)
    for prime in chain(prime_cover(classifier, goal, known), _merged(classifier, goal, found)):
        yield prime
        found.append(prime)
    for prime in found:  # only the rest need a search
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
    listed = classifier.structure.primes(x) if classifier.structure else None
    return None if listed is None else (Term(classifier.vocabulary, bounds) for bounds in listed)


def _by_table(classifier: Function, x: int) -> Iterator[Term] | None:
    """Over the factors that the outcome mentions, if they are few."""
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
    """The prime implicants of outcome `x`, each once."""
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
    classifier: Function, goal: int, known: Sequence[Term] = (), assumed: int = TRUE
) -> Iterator[Term]:
    """Prime implicants of a literal where another is `assumed`, each with a situation that no
    earlier or known one has."""
    everything, circuit = range(len(classifier.vocabulary)), classifier.circuit
    active, avoided = circuit.input(), circuit.and_(classifier.domain, assumed, -goal)

    def block(prime: Term) -> None:
        classifier.session.add(-active, *(-classifier.between(*bound) for bound in prime.bounds))

    for prime in known:
        block(prime)
    while uncovered := classifier.find(active, assumed, goal):
        block(prime := _widen(classifier, Term.of(uncovered, everything), avoided))
        yield prime


def cover(classifier: Function, x: int) -> list[Term]:
    """Prime implicants that cover outcome `x`, with none to spare."""
    if (listed := _at_hand(classifier, x)) is not None:
        return list(listed)
    terms = sorted(prime_cover(classifier, classifier.t[x]), key=len)
    kept = {t: classifier.circuit.all(starmap(classifier.between, t.bounds)) for t in terms}
    for term in reversed(terms):
        own = kept.pop(term)
        if classifier.find(own, *(-other for other in kept.values())):
            kept[term] = own
    return [term for term in terms if term in kept]
