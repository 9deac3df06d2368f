"""k nearest neighbours, as a plain function and as a definition that a solver can read.

cbr verify --features 3 --model examples/nearest_neighbours.py:nearest --property own-cases
cbr verify --features 3 --model examples/nearest_neighbours.py:three_nearest --property own-cases
"""

from collections import Counter

import cbr


def neighbours(k):
    """Return the reasoner in which a case votes unless k others are strictly nearer.

    The distance is the number of features that differ. A tied vote decides nothing.
    """

    def vote(cases, query):
        algebra = cases.algebra
        distances = [case.situation.differences(query) for case in cases]
        votes = [[], []]
        for case, own in zip(cases, distances):
            nearer = [c.present & algebra.fewer(d, own) for c, d in zip(cases, distances)]
            votes[case.outcome].append(case.present & ~algebra.counts(nearer, k)[k])
        return algebra.fewer(votes[1], votes[0]), algebra.fewer(votes[0], votes[1])

    vote.__name__ = f"{k}-nearest-neighbours"
    return cbr.definition(vote)


nearest, three_nearest = neighbours(1), neighbours(3)


def three_nearest_by_running(cases, query):
    """The same reasoner on factors, in ordinary Python. It can be run, but has no certificates."""
    distances = sorted(len(facts ^ query) for facts, _ in cases)[:3]
    votes = Counter(outcome for facts, outcome in cases if len(facts ^ query) in distances)
    low, high = cases.outcomes
    return None if votes[low] == votes[high] else max((low, high), key=votes.__getitem__)
