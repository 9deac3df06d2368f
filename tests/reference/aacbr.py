"""Definitions 3, 4, 6 and 22 of Paulino-Passos and Toni. An argument is (features, outcome)."""

NEW = "new"


def features(plain, values):
    found = {name for name in plain.factors if values[name]}
    for name in set(plain.sides) - set(plain.factors):
        scale = range(3) if name == "care" else range(-100, 140)
        scale = scale[::-1] if plain.sides[name] == plain.default else scale
        found |= {(name, v) for v in scale[1 : scale.index(plain.level(name, values[name])) + 1]}
    return frozenset(found | ({("colour", values["colour"])} if plain.category else set()))


def arguments(plain):
    return {(features(plain, values), x) for values, x, _ in plain.cases}


def attacks(cases, default):
    args = set(cases) | {(frozenset(), default)}
    return {
        (a, b)
        for a in args
        for b in args
        if a[1] != b[1]
        and a[0] >= b[0]
        and not any(a[0] > g[0] > b[0] and g[1] == a[1] for g in args)
    }


def framework(cases, default, new):
    args = set(cases) | {(frozenset(), default)}
    return args | {NEW}, attacks(cases, default) | {(NEW, b) for b in args if not new >= b[0]}


def stages(args, edges):
    """The grounded extension, with the index of the first G_i that holds each argument."""
    found, at = {}, 0
    while True:
        beaten = {b for a, b in edges if a in found}
        defended = {b for b in args if all(a in beaten for a, c in edges if c == b)}
        if defended <= found.keys():
            return found
        found = dict.fromkeys(defended, at) | found
        at += 1


def outcome(cases, default, new):
    return (
        default
        if (frozenset(), default) in stages(*framework(cases, default, new))
        else 1 - default
    )


def concise(cases, default):
    kept, left = set(), set(cases)
    while left:
        stratum = {a for a in left if not any(b[0] < a[0] for b in left)}
        kept |= {a for a in stratum if outcome(kept, default, a[0]) != a[1]}
        left -= stratum
    return kept


def nearest(cases, new):
    return {a for a in cases if a[0] <= new and not any(a[0] < b[0] <= new for b in cases)}


def predictor(plain, model):
    cases = arguments(plain)
    cases = concise(cases, plain.default) if model == "cautious" else cases
    return lambda situation: str(outcome(cases, plain.default, features(plain, situation)))
