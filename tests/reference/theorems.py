"""Properties and reasoners read literally, on casebases that are listed one by one.

A situation is a tuple of numbers. Its first features are factors, and the others have three values.
"""

from collections import namedtuple
from dataclasses import dataclass, replace
from inspect import signature
from itertools import combinations, product

from tests.reference import aacbr

Case = namedtuple("Case", "facts outcome reason court year", defaults=(None, "trial", 9999))
NAMES = "abcd"


@dataclass(frozen=True)
class Frame:
    sides: tuple
    factors: int

    def situations(self):
        sizes = [2 if at < self.factors else 3 for at in range(len(self.sides))]
        return list(product(*map(range, sizes)))

    def at_least(self, first, second, x, at):
        return first[at] >= second[at] if self.sides[at] == x else first[at] <= second[at]

    def stronger(self, first, second, x):
        return all(self.at_least(first, second, x, at) for at in range(len(first)))

    def reasons(self, facts, x):
        """Every reason, as a value or None for each feature."""
        options = []
        for at, own in enumerate(facts):
            if at < self.factors:
                options.append([None, 1] if own and self.sides[at] == x else [None])
            else:
                options.append([None, *(v for v in range(3) if (v <= own if x else v >= own))])
        return list(product(*options))

    def anchor(self, case):
        if case.reason is None:
            return case.facts
        dropped = [at < self.factors and side == case.outcome for at, side in enumerate(self.sides)]
        return tuple(
            named if named is not None else 0 if gone else own
            for own, named, gone in zip(case.facts, case.reason, dropped)
        )

    def conflict(self, one, other):
        anchors = self.anchor(other), self.anchor(one)
        return one.outcome != other.outcome and self.stronger(*anchors, one.outcome)

    def features(self, facts):
        return frozenset((at, v) for at, own in enumerate(facts) for v in range(own))


def only(outcomes):
    outcomes = set(outcomes)
    return outcomes.pop() if len(outcomes) == 1 else None


def reason(frame, cases, query):
    return only(c.outcome for c in cases if frame.stronger(query, frame.anchor(c), c.outcome))


def result(frame, cases, query):
    return reason(frame, [c._replace(reason=None) for c in cases], query)


def arguing(frame, cases, query):
    return aacbr.outcome(
        {(frame.features(c.facts), c.outcome) for c in cases}, 0, frame.features(query)
    )


def cautious(model):
    def predict(frame, cases, query):
        kept, left = [], list(cases)
        while left:
            sets = [frame.features(c.facts) for c in left]
            stratum = [c for c, own in zip(left, sets) if not any(s < own for s in sets)]
            kept += [c for c in stratum if model(frame, kept, c.facts) != c.outcome]
            left = [c for c in left if c not in stratum]
        return model(frame, kept, query)

    return predict


def neighbours(k):
    def predict(frame, cases, query):
        far = [sum(a != b for a, b in zip(c.facts, query)) for c in cases]
        votes = [c.outcome for c, own in zip(cases, far) if sum(d < own for d in far) < k]
        return None if 2 * sum(votes) == len(votes) else int(2 * sum(votes) > len(votes))

    return predict


def hypo(frame, cases, query):
    shared = [
        ({at for at in range(frame.factors) if c.facts[at] and query[at]}, c.outcome) for c in cases
    ]
    citable = [(own, x) for own, x in shared if any(frame.sides[at] == x for at in own)]
    return only(x for own, x in citable if not any(own < other for other, _ in citable))


def cited_only(frame, cases, query):
    def forces(case):
        cited = (
            at
            for at in range(len(query))
            if at < frame.factors or case.reason is None or case.reason[at] is not None
        )
        return all(frame.at_least(query, frame.anchor(case), case.outcome, at) for at in cited)

    return only(c.outcome for c in cases if forces(c))


class Yes:
    def __init__(self, value):
        self.value = bool(value)

    def __and__(self, other):
        return Yes(self.value and other.value)

    def __or__(self, other):
        return Yes(self.value or other.value)

    def __invert__(self):
        return Yes(not self.value)

    def implies(self, other):
        return ~self | other


class Value:
    """A situation or an outcome."""

    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return Yes(self.value == (other.value if isinstance(other, Value) else "-+".index(other)))

    def __ne__(self, other):
        return ~(self == other)

    def __le__(self, other):
        return Yes(all(a <= b for a, b in zip(self.value, other.value)))

    def __getitem__(self, name):
        return Yes(self.value[NAMES.index(name)])

    @property
    def decided(self):
        return Yes(self.value is not None)

    @property
    def opposite(self):
        return Value(None if self.value is None else 1 - self.value)


@dataclass(frozen=True)
class Literal:
    """A reasoner in a property."""

    model: object
    frame: Frame
    cases: tuple

    def __call__(self, query):
        return Value(self.model(self.frame, self.cases, query.value))

    def add(self, case, outcome, reason=None):
        x, facts, named = outcome.value, case.value, None
        if x is None:
            return self
        if reason is not None:
            named = tuple(
                (1 if own and given and self.frame.sides[at] == x else None)
                if at < self.frame.factors
                else (min if x else max)(own, given)
                for at, (own, given) in enumerate(zip(facts, reason.value))
            )
        return replace(self, cases=(*self.cases, Case(facts, x, named)))

    def _on(self, case, outcome):
        on = [c for c in self.cases if c.facts == case.value]
        return [c for c in on if outcome is None or c.outcome == outcome.value]

    def without(self, case, outcome=None):
        return replace(self, cases=tuple(c for c in self.cases if c not in self._on(case, outcome)))

    def last(self, case, outcome=None):
        return replace(self, cases=(*self.without(case, outcome).cases, *self._on(case, outcome)))

    def contains(self, case, outcome):
        return Yes(self._on(case, outcome))

    def stronger(self, upper, lower):
        return Yes(self.frame.stronger(upper.value, lower.value, 1))


def fails(property, models, frame, cases):
    reasoners = [Literal(model, frame, tuple(cases)) for model in models]
    others = list(signature(property).parameters.values())[len(models) :]
    ranges = ((0, 1) if "Outcome" in str(p.annotation) else frame.situations() for p in others)
    return any(not property(*reasoners, *map(Value, own)).value for own in product(*ranges))


def twins(frame, one, other):
    return one.facts == other.facts and one.outcome != other.outcome


def casebases(
    features, most, conflict, dimensions=0, sides=False, reasons=False, choose=combinations
):
    """Every frame and casebase with no case on the least situation, the smallest first."""
    factors = features - dimensions
    each = product((1, 0) if sides else (1,), repeat=factors)
    frames = [Frame((*own, *[1] * dimensions), factors) for own in each]
    for size, frame in product(range(most + 1), frames):
        possible = [
            Case(facts, x, named)
            for facts, x in product(frame.situations()[1:], (0, 1))
            for named in (frame.reasons(facts, x) if reasons else [None])
        ]
        for cases in choose(possible, size):
            if not any(conflict(frame, a, b) for a, b in combinations(cases, 2)):
                yield frame, cases


def fewest_cases(property, models, listed):
    return next(
        (len(cases) for frame, cases in listed if fails(property, models, frame, cases)), None
    )
