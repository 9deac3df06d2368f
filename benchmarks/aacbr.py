"""Fitting and predicting, from plain Python sets."""

from importlib.util import find_spec

import cbr
from benchmarks.cases import feature_sets, unsided
from benchmarks.timing import HEADER, best, faster, isolated, memory

PEER = "CLArg-group/AACBR"


def fit(cases, features, model="aacbr"):
    reasoner = cbr.fit(unsided(cases, features), model)
    return reasoner, reasoner.framework.attack_count


def python_integer_fit(cases):
    """One bitset a feature, over the whole casebase; the attackers are peeled off one by one."""
    arguments = sorted({(frozenset(), 0), *cases}, key=lambda case: len(case[0]))
    having, sides = {}, [0, 0]
    for at, (facts, x) in enumerate(arguments):
        sides[x] |= 1 << at
        for fact in facts:
            having[fact] = having.get(fact, 0) | 1 << at
    above = []
    for facts, _ in arguments:
        found = sides[0] | sides[1]
        for fact in facts:
            found &= having[fact]
        above.append(found)
    attackers = []
    for (_, x), found in zip(arguments, above):
        rest, own = found & sides[1 - x], []
        while rest:
            own.append((rest & -rest).bit_length() - 1)
            rest &= ~above[own[-1]]
        attackers.append(own)
    return sum(map(len, attackers))


def peer(cases, queries):
    """(fit, cautious fit, one prediction), after checking that we predict the same."""
    if not find_spec("aacbr"):
        return None, None, None
    from aacbr.aacbr import Aacbr

    fitted, (X, y) = {}, map(list, zip(*dict(cases).items()))
    taken = [
        best(lambda c=c: fitted.update({c: Aacbr(0, 1, cautious=c).fit(X, y)}), most=1)
        for c in (False, True)
    ]
    taken.append(
        best(lambda: fitted.update(said=fitted[False].predict(queries)), most=1) / len(queries)
    )
    assert list(map(str, fitted["said"])) == [
        p.outcome for p in fit(cases, 50)[0].predict_all(queries)
    ]
    return taken


def rows():
    yield HEADER
    cases, queries = feature_sets(3000, 50), [facts for facts, _ in feature_sets(3000, 50, 1)]
    their_fit, their_cautious, their_query = peer(cases, queries[:200])
    yield faster(
        "AA-CBR fit, 3,000 cases × 50", best(lambda: fit(cases, 50)), PEER, their_fit, 1000
    )
    yield faster(
        "cAA-CBR fit, the same", best(lambda: fit(cases, 50, "cautious")), PEER, their_cautious, 300
    )
    batch = best(lambda r, _: r.predict_all(queries), lambda: fit(cases, 50)) / len(queries)
    yield faster(
        "a prediction in a batch of 3,000, with compilation", batch, PEER, their_query, 1000
    )
    large = fit(feature_sets(10_000, 50), 50)[0]
    loop = best(lambda: [large.predict(query) for query in queries]) / len(queries)
    yield faster("a prediction in a loop, 10,000 cases", loop, f"{PEER} at 3,000", their_query, 100)
    cases, counts = feature_sets(100_000, 64), set()
    ours = best(lambda: counts.add(fit(cases, 64)[1]))
    theirs = best(lambda: counts.add(python_integer_fit(cases)))
    assert len(counts) == 1
    yield faster("AA-CBR fit, 100,000 cases × 64", ours, "Python integers", theirs, 2)
    setup = "cases = feature_sets(100_000, 64)"
    yield memory(
        "the same", isolated(setup, "cbr.fit(unsided(cases, 64)).framework.attack_count"), 1000
    )
