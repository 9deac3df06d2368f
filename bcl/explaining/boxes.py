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
_GUESSES = 16  # at a range's end before it is only halved: about as many as halving itself takes


def is_implicant(classifier: Function, term: Term, x: int) -> bool:
    """Whether some state satisfies the `term`, and all that do have outcome `x`."""
    if classifier.find_counterexample(term.bounds, x):
        return False
    if classifier.domain == TRUE:
        return all(low <= high for _, low, high in term.bounds)
    return bool(classifier.within(term.bounds))


def spare(classifier: Function, term: Term, x: int) -> Iterator[int]:
    """The features of an implicant, each of which could be left out."""
    bounds = term.bounds
    for at, bound in enumerate(bounds):
        if not classifier.find_counterexample(bounds[:at] + bounds[at + 1 :], x):
            yield bound[0]


def is_prime(classifier: Function, term: Term, x: int) -> bool:
    """Whether it is an implicant in which no condition can be dropped or widened."""
    return (
        is_implicant(classifier, term, x)
        and next(spare(classifier, term, x), None) is None
        and stretch(term, partial(classifier.find_counterexample, x=x)) == term
    )


def stretch(term: Term, find_counterexample: Finder) -> Term:
    """The term with each range as wide as it goes, or as the finder can show before it is out of
    effort. Pre: it has no counterexample."""
    vocabulary, bounds = term.vocabulary, list(term.bounds)
    for at, (index, *ends) in enumerate(term.bounds):
        if vocabulary[index].kind in ("factor", "category"):
            continue
        for side, far in enumerate((0, vocabulary[index].size - 1)):
            good, trial, step = ends[side], far, 2 * side - 1  # most ranges are open on one side
            guesses = _GUESSES
            while good != far:
                bounds[at] = index, min(good + step, trial), max(good + step, trial)  # the new part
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
    """The term without the features that it can spare, and then stretched."""
    bounds = term.bounds
    for bound in term.bounds:
        rest = tuple(other for other in bounds if other != bound)
        with suppress(OutOfEffort):
            bounds = bounds if find_counterexample(rest) else rest
    return stretch(Term(term.vocabulary, bounds), find_counterexample)
