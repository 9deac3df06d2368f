from itertools import combinations


def subsets(items):
    items = list(items)
    return [frozenset(c) for size in range(len(items) + 1) for c in combinations(items, size)]


def reason_of(plain, case, model):
    values, x, reason = case
    if model == "result" or reason is None:
        return {f for f in plain.factors if values[f] and plain.sides[f] == x}
    return set(reason) & set(plain.factors)


def forces(plain, case, situation, model):
    values, x, reason = case
    if not all(situation[f] for f in reason_of(plain, case, model)):
        return False
    if any(situation[f] and not values[f] for f in plain.factors if plain.sides[f] != x):
        return False
    for name in set(plain.sides) - set(plain.factors):
        bar = (reason or {}).get(name, values[name]) if model == "reason" else values[name]
        then, now = plain.level(name, bar), plain.level(name, situation[name])
        if now < then if plain.sides[name] == x else now > then:
            return False
    return True


def forced(plain, situation, model):
    return {case[1] for case in plain.cases if forces(plain, case, situation, model)}


def predict(plain, situation, model):
    outcomes = forced(plain, situation, model)
    return str(outcomes.pop()) if len(outcomes) == 1 else None


def conflicts(plain, model):
    """Pairs of rows that force opposite outcomes on some situation."""
    situations = plain.situations(constrained=False)
    reach = [
        {i for i, s in enumerate(situations) if forces(plain, c, s, model)} for c in plain.cases
    ]
    rows = range(len(plain.cases))
    return {
        (i, j)
        for i in rows
        for j in rows
        if plain.cases[i][1] > plain.cases[j][1] and reach[i] & reach[j]
    }


def preferred(plain, weaker, stronger, x, model):
    """weaker < stronger, where the second favours x. Factors only."""
    return any(
        case[1] == x
        and all(case[0][f] for f in weaker)
        and reason_of(plain, case, model) <= stronger
        for case in plain.cases
    )


def consistent_by_preference(plain, model):
    pro, con = (subsets(f for f in plain.factors if plain.sides[f] == x) for x in (1, 0))
    return not any(
        preferred(plain, y, z, 1, model) and preferred(plain, z, y, 0, model)
        for y in con
        for z in pro
    )
