"""Trying whether a user's definition means the same in a proof as in a prediction.

A proof gives it unknown situations, added cases and cases that may be absent. Python code that
looks behind those, at ranks or at how many cases there are, would have another reasoner proved.
A probe can show that it does. Passing them all is no proof that it does not.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from random import Random

import numpy as np

from bcl.errors import InputError
from bcl.space.numbers import Array
from cbr.definitions.algebra import Algebra, Truth
from cbr.definitions.cases import Cases, Definition, PastCase
from solvers.boolean.circuit import Circuit
from solvers.engines.sat import Session

_PROBED = 3  # stored cases of each outcome; a guess
_DRAWN = 8  # cases at random; likewise

_ABSENT = (
    "counts a case that is not there, so a proof about it would be wrong. Join what each case"
    " contributes with its `present`."
)
_ADDED = (
    "treats an added case otherwise than a stored one, so a proof about it would be wrong. Go"
    " through the cases with `for` or `cases.some`, and compare situations with `same`."
)
_UNKNOWN = (
    "answers otherwise when the query is not yet known, so a proof about it would be wrong. Ask"
    " about the query with [], `has`, `same` and `differences`."
)

# Where the first truth holds, the two lists of conclusions must agree; or else the fault.
Probe = tuple[Truth, Sequence[Truth], Sequence[Truth], str]


def _few(cases: Cases) -> Array:
    """Return the rows of a few cases, with several outcomes where there are several."""
    by_outcome = (np.flatnonzero(cases.outcomes == x)[:_PROBED] for x in np.unique(cases.outcomes))
    return np.sort(np.concatenate([np.zeros(0, int), *by_outcome]))[: 2 * _PROBED]


def _of_queries(own: Definition, cases: Cases) -> Iterator[Probe]:
    algebra = cases.algebra
    whole = own.conclusions(cases, query := algebra.unknown())
    ends = [0] * len(algebra.vocabulary), algebra.vocabulary.sizes - 1
    for known in map(algebra.point, (*cases.ranks[_few(cases)], *ends)):
        yield query.same(known), whole, own.conclusions(cases, known), _UNKNOWN


def _of_cases(own: Definition, cases: Cases) -> Iterator[Probe]:
    algebra, count = cases.algebra, len(cases.ranks)
    query, other, maybe = algebra.unknown(), algebra.unknown(), algebra.variable()
    whole = own.conclusions(cases, query)
    for x in range(len(algebra.vocabulary.outcomes)):
        absent = replace(cases, added=(PastCase(other, x, maybe, docket=cases.docket),))
        yield ~maybe, whole, own.conclusions(absent, query), _ABSENT
    if not count:
        return
    fewer, last = cases.take(np.arange(count - 1)), list(cases)[-1]
    doubtful = replace(cases, presence=[*[algebra.true] * (count - 1), maybe])
    yield ~maybe, own.conclusions(fewer, query), own.conclusions(doubtful, query), _ABSENT
    added = replace(fewer, added=(replace(last, situation=other, present=maybe),))
    yield maybe & other.same(last.situation), whole, own.conclusions(added, query), _ADDED


def _at_full_size(own: Definition, cases: Cases) -> Iterator[Probe]:
    """Probe absent cases among all the `cases`, since a rule may count only from some size on."""
    algebra, rows = cases.algebra, np.arange(len(cases.ranks))
    query, absent = (
        algebra.unknown(),
        PastCase(algebra.unknown(), 0, algebra.false, docket=cases.docket),
    )
    longer = own.conclusions(replace(cases, added=(absent,)), query)
    yield algebra.true, own.conclusions(cases, query), longer, _ABSENT
    for kept in (rows[:0], _few(cases), rows[::3]):
        presence = list(map(algebra.constant, np.isin(rows, kept).tolist()))
        doubtful = own.conclusions(replace(cases, presence=presence), query)
        yield algebra.true, own.conclusions(cases.take(kept), query), doubtful, _ABSENT


def _of_selections(own: Definition, cases: Cases) -> Iterator[Probe]:
    """Probe absent cases among some from all over the casebase, since the first few may share their
    court, their date or their factors."""
    algebra, rng, count = cases.algebra, Random(0), len(cases.ranks)
    drawn = cases.take(np.array(sorted(rng.sample(range(count), min(count, _DRAWN))), int))
    query, rows = algebra.unknown(), np.arange(len(drawn.ranks))
    for kept in (*rows[:, None], rows[::2], rows[1::2]):
        presence = list(map(algebra.constant, np.isin(rows, kept).tolist()))
        doubtful = own.conclusions(replace(drawn, presence=presence), query)
        yield algebra.true, own.conclusions(drawn.take(kept), query), doubtful, _ABSENT


def _require(own: Definition, algebra: Algebra, probes: Iterable[Probe]) -> None:
    assert isinstance(algebra.circuit, Circuit)
    session = Session(algebra.circuit)
    for given, first, second, fault in probes:
        differ = algebra.any(a != b for a, b in zip(first, second))
        if session.solve([truth.literal for truth in (given, differ, *algebra.assumed)]):
            raise InputError(f"{own.title} {fault}")


def probe_queries(own: Definition, cases: Cases) -> None:
    """Refuse a definition whose circuit over these `cases` is not what it predicts for a few."""
    _require(own, cases.algebra, _of_queries(own, cases))


def probe_cases(own: Definition, cases: Cases) -> None:
    """Refuse a definition that counts absent cases or, on a few of its `cases`, tells added ones
    from stored ones."""
    rows = _few(cases)
    for part in (cases.take(rows[:size]) for size in range(len(rows) + 1)):
        _require(own, cases.algebra, chain(_of_cases(own, part), _of_queries(own, part)))
    _require(own, cases.algebra, chain(_of_selections(own, cases), _at_full_size(own, cases)))
