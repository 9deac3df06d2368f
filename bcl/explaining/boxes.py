"""Whether a term guarantees an outcome, and how far its ranges can be widened."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial

from bcl.circuits.function import Function
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Bound, Term
from solvers.boolean.circuit import TRUE
from solvers.runtime.limits import OutOfEffort

Finder = Callable[[Collection[Bound]], Situation | None]  # finds an unwanted situation in a box
# The end of a range is guessed from counterexamples this often before plain bisection takes over,
# which needs about as many steps.
_GUESSES = 16


def is_implicant(classifier: Function, term: Term, x: int) -> bool:
    """Return whether some situation satisfies a `term`, and all that do have outcome `x`."""
    if classifier.find_counterexample(term.bounds, x):
        return False
    if classifier.domain == TRUE:
        return all(low <= high for _, low, high in term.bounds)
    return bool(classifier.within(term.bounds))


def spare(classifier: Function, term: Term, x: int) -> Iterator[int]:
    """Yield the index of each feature that could be left out of a `term` that guarantees outcome
    `x`."""
    bounds = term.bounds
    for at, bound in enumerate(bounds):
        if not classifier.find_counterexample(bounds[:at] + bounds[at + 1 :], x):
            yield bound[0]


def is_prime(classifier: Function, term: Term, x: int) -> bool:
    """Return whether a `term` is an implicant of `x` with no condition to drop or to widen."""
    return (
        is_implicant(classifier, term, x)
        and next(spare(classifier, term, x), None) is None
        and stretch(term, partial(classifier.find_counterexample, x=x)) == term
    )


def stretch(term: Term, find_counterexample: Finder, only: int | None = None) -> Term:
    """Return a `term` that has no counterexample, with each of its ranges widened as far as it
    goes, or `only` that of the feature with this index.

    Each end is found by bisection, guided by the counterexamples. Where `find_counterexample` runs
    out of effort, the range stays as narrow as if it had found one.
    """
    vocabulary, bounds = term.vocabulary, list(term.bounds)
    for at, (index, *ends) in enumerate(term.bounds):
        if vocabulary[index].kind in ("factor", "category") or only not in (None, index):
            continue
        for side, far in enumerate((0, vocabulary[index].size - 1)):
            good, trial, step = ends[side], far, 2 * side - 1  # most ranges are open on one side
            guesses = _GUESSES
            while good != far:
                # Only the part that would be added needs a test.
                bounds[at] = index, min(good + step, trial), max(good + step, trial)
                try:
                    found = find_counterexample(bounds)
                    barred = found.ranks[index] if found else None
                except OutOfEffort:
                    barred = trial
                good, far = (trial, far) if barred is None else (good, barred - step)
                # A counterexample short of the trial's end may well be the nearest of all.
                near = barred not in (None, trial) and (guesses := guesses - 1) > 0
                trial = far if near else good + (far - good + side) // 2
            ends[side] = good
        bounds[at] = index, ends[0], ends[1]
    return Term.within(vocabulary, bounds)


def widest(term: Term, find_counterexample: Finder) -> Term:
    """Return a `term` without the features that it can spare, and with the other ranges widened."""
    bounds = term.bounds
    for bound in term.bounds:
        rest = tuple(other for other in bounds if other != bound)
        with suppress(OutOfEffort):
            bounds = bounds if find_counterexample(rest) else rest
    return stretch(Term(term.vocabulary, bounds), find_counterexample)
