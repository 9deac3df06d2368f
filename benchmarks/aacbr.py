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
    return arguments, attackers


def python_integer_predict(arguments, attackers, queries, block=1 << 14):
    """One bitset a feature, over a block of queries. Spikes are left out, and an argument that
    stands somewhere marks its targets there. The block is the quickest power of two."""
    targets, outcomes = {0: []}, []
    for at, own in enumerate(attackers):
        for attacker in own if at in targets else ():
            targets.setdefault(attacker, []).append(at)
    backwards = [(at, arguments[at][0], targets[at]) for at in sorted(targets, reverse=True)]
    for start in range(0, len(queries), block):
        batch, having, fallen = queries[start : start + block], {}, [0] * len(arguments)
        for at, facts in enumerate(batch):
            bit = 1 << at
            for fact in facts:
                having[fact] = having.get(fact, 0) | bit
        everywhere = (1 << len(batch)) - 1
        for at, facts, own in backwards:
            stands = everywhere ^ fallen[at] if fallen[at] else everywhere
            for fact in facts:
                if not (stands := stands & having.get(fact, 0)):
                    break
            for target in own if stands else ():
                fallen[target] |= stands
        outcomes += reversed(f"{fallen[0]:0{len(batch)}b}")
    return outcomes


def _large():
    cases, queries = feature_sets(100_000, 64), [facts for facts, _ in feature_sets(100_000, 64, 1)]
    answers = set()

    def ours():
        reasoner, attacks = fit(cases, 64)
        answers.add((attacks, "".join(p.outcome for p in reasoner.predict_all(queries))))

    def theirs():
        arguments, attackers = python_integer_fit(cases)
        outcomes = python_integer_predict(arguments, attackers, queries)
        answers.add((sum(map(len, attackers)), "".join(outcomes)))

    job = "AA-CBR, 100,000 cases × 64, fit and as many predictions"
    yield faster(job, best(ours, budget=3), "Python integers", best(theirs), 6)
    assert len(answers) == 1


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
    yield from _large()
    setup = "cases = feature_sets(100_000, 64)"
    yield memory(
        "the fit alone", isolated(setup, "cbr.fit(unsided(cases, 64)).framework.attack_count"), 1000
    )
