"""Courts and time, read literally: the dates are gone through in order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Docket:
    above: dict  # each court, with those directly below it
    strict: set
    courts: list  # of each case
    years: list
    named: set  # (later, earlier)

    def binds(self, higher, lower):
        return higher == lower or any(self.binds(next, lower) for next in self.above[higher])

    def may_overrule(self, case, other):
        own, theirs = self.courts[case], self.courts[other]
        return self.binds(own, theirs) and not (own == theirs and own in self.strict)

    def declared(self):
        return {c: {"above": lower, "strict": c in self.strict} for c, lower in self.above.items()}

    def keys(self, case):
        named = [str(other + 1) for later, other in sorted(self.named) if later == case]
        return {"court": self.courts[case], "year": self.years[case], "overrules": named}


def random_docket(rng, size, tree, distinct):
    names = list("pqrst"[: rng.randint(1, 5)])
    above = {name: [] for name in rng.sample(names, len(names))}
    for at, name in enumerate(names):
        for higher in rng.sample(names[:at], min(at, rng.choice([0, 1, 1, 1 if tree else 2, 1]))):
            above[higher].append(name)
    span = range(1900, 1900 + (size if distinct else 1 + size // 3))
    years = rng.sample(span, size) if distinct else rng.choices(span, k=size)
    strict = {name for name in names if rng.random() < 0.4}
    docket = Docket(above, strict, rng.choices(names, k=size), years, set())
    for _ in range(size // 2):
        later, earlier = rng.randrange(size), rng.randrange(size)
        if years[earlier] < years[later] and docket.may_overrule(later, earlier):
            docket.named.add((later, earlier))
    return docket


def standing(docket, conflict, until):
    """The cases in good standing; and the overruled and the per incuriam, each with its causes."""
    good, overruled, per_incuriam = set(), {}, {}
    for year in sorted(year for year in set(docket.years) if year <= until):
        earlier = set(good)
        for case in (case for case, own in enumerate(docket.years) if own == year):
            own = docket.courts[case]
            binding = {
                other
                for other in earlier
                if conflict(case, other)
                and docket.binds(docket.courts[other], own)
                and (docket.courts[other] != own or own in docket.strict)
            }
            if binding:
                per_incuriam[case] = binding
                continue
            good.add(case)
            for other in earlier:
                against = conflict(case, other) or (case, other) in docket.named
                if against and docket.may_overrule(case, other):
                    overruled.setdefault(other, set()).add(case)
                    good.discard(other)
    return good, overruled, per_incuriam


def law(docket, good, court):
    return sorted(case for case in good if docket.binds(docket.courts[case], court))


def splits(docket, good, conflict):
    def apart(first, second):
        return not docket.binds(first, second) and not docket.binds(second, first)

    pairs = ((a, b) for a in good for b in good if a < b and conflict(a, b))
    return {(a, b) for a, b in pairs if apart(docket.courts[a], docket.courts[b])}
