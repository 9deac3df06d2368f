"""AA-CBR with preferences and with supports, read literally. An argument is (features, outcome)."""

from tests.reference import aacbr


def _tier(features, names):
    return {f for f in features if (f if isinstance(f, str) else f[0]) in names}


def preferences(tiers):
    """The attacks among some arguments. `tiers` must name every feature."""

    def potentially(a, b):
        pairs = ((_tier(a[0], names), _tier(b[0], names)) for names in tiers)
        return a[1] != b[1] and next((x > y for x, y in pairs if x != y), False)

    def attacks(args):
        return {
            (a, b)
            for a in args
            for b in args
            if (a[0] == b[0] and a[1] != b[1])
            or (potentially(a, b) and not any(a[0] > g[0] and potentially(g, b) for g in args))
        }

    return attacks


def supports(args):
    return {
        (a, b)
        for a in args
        for b in args
        if a[1] == b[1] and a[0] > b[0] and not any(a[0] > g[0] > b[0] for g in args)
    }


def supported(default):
    def attacks(args):
        found, links = aacbr.attacks(args, default), supports(args)
        while more := {(a, c) for a, b in links for g, c in found if g == b} - found:
            found |= more
        return found

    return attacks


def outcome(attacks, cases, default, new):
    args = set(cases) | {(frozenset(), default)}
    edges = attacks(args) | {(aacbr.NEW, b) for b in args if not new >= b[0]}
    stands = (frozenset(), default) in aacbr.stages(args | {aacbr.NEW}, edges)
    return default if stands else 1 - default


def concise(attacks, cases, default):
    kept, left = set(), set(cases)
    while left:
        stratum = {a for a in left if not any(b[0] < a[0] for b in left)}
        kept |= {a for a in stratum if outcome(attacks, kept, default, a[0]) != a[1]}
        left -= stratum
    return kept


def random_tiers(rng, names):
    """Each of the names in one of up to three tiers."""
    place = {name: rng.randrange(3) for name in names}
    return [tier for at in range(3) if (tier := [name for name in names if place[name] == at])]
