"""Terms: conjunctions that bound some features' ranks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from bcl.errors import InputError
from bcl.space.numbers import number
from bcl.space.vocabulary import Feature, Situation, Value, Vocabulary
from bcl.syntax.formula import Formula, atom, compare, conjunction
from bcl.syntax.operators import Op
from bcl.syntax.text import as_formula

Bound = tuple[int, int, int]  # a feature, its lowest rank and its highest
_BOUNDS = {"min": ">=", "above": ">", "max": "<=", "below": "<"}
_OPPOSITE = {">=": "<", ">": "<=", "<=": ">", "<": ">="}


def rank_bounds(feature: Feature, relation: str, value: object) -> tuple[int, int]:
    """Return the lowest and the highest rank at which a `feature` stands in a `relation` to a
    `value`. If there is none, the lowest is above the highest."""
    low, high = (feature.nearest(value, upward) for upward in (True, False))
    last = feature.size - 1
    if feature.kind == "category" and relation != "=":
        raise InputError(f"{feature.name!r} has no order, so compare it with = or != only.")
    if feature.kind == "numeric" and not feature.cell_of(feature.number(value)) % 2:
        raise InputError(f"{value} is not among the known values of {feature.name!r}.")
    return {
        "=": (low, high),
        ">=": (low, last),
        ">": (high + 1, last),
        "<=": (0, high),
        "<": (0, low - 1),
    }[relation]


def literal_bounds(vocabulary: Vocabulary, formula: Formula, positive: bool = True) -> Bound | None:
    """Return the bound that a literal `formula` sets, or that its negation sets if not `positive`.
    Return None if it is no literal, or allows no single range of ranks."""
    while formula.op is Op.NOT:
        formula, positive = formula.args[0], not positive
    if formula.op is Op.ATOM:
        return vocabulary.factor(formula.data), int(positive), int(positive)
    if formula.op is not Op.COMPARE:
        return None
    name, relation, value = formula.data
    if not positive:
        if relation == "=":
            return None
        relation = _OPPOSITE[relation]
    index = vocabulary.index(name)
    return index, *rank_bounds(vocabulary[index], relation, value)


@dataclass(frozen=True)
class Term:
    """A conjunction of `bounds` on the ranks of some features, in the order of its `vocabulary`.
    `exact` has, by index, the true value of any feature whose rank is a gap between known
    values."""

    vocabulary: Vocabulary = field(compare=False)
    bounds: tuple[Bound, ...]
    exact: Mapping[int, float] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, situation: Situation, features: Iterable[int]) -> "Term":
        """Return the term that gives these `features`, by index, their values in a `situation`."""
        ranks = situation.ranks
        bounds = tuple([(index, ranks[index], ranks[index]) for index in features])
        return cls(situation.vocabulary, bounds, situation.exact)

    @classmethod
    def within(cls, vocabulary: Vocabulary, bounds: Iterable[Bound]) -> "Term":
        """Return the term for the intersection of some `bounds`, less those that exclude
        nothing."""
        merged: dict[int, tuple[int, int]] = {}
        for index, low, high in bounds:
            if low > 0 or high < vocabulary[index].size - 1:
                before = merged.get(index, (low, high))
                merged[index] = max(low, before[0]), min(high, before[1])
        return cls(vocabulary, tuple([(index, *merged[index]) for index in sorted(merged)]))

    @classmethod
    def from_formula(cls, vocabulary: Vocabulary, formula: Formula) -> "Term":
        """Return the term for a `formula` that is a conjunction of literals over a `vocabulary`."""
        bounds = [literal_bounds(vocabulary, part) for part in formula.conjuncts()]
        if None in bounds:
            raise InputError(f"{formula} is not a term. Join literals with &, as in a & ~b.")
        return cls.within(vocabulary, filter(None, bounds))

    @property
    def features(self) -> list[str]:
        """The names of the features that the term bounds."""
        return [self.vocabulary.names[index] for index, _, _ in self.bounds]

    def __len__(self) -> int:
        return len(self.bounds)

    def true_of(self, situation: Situation) -> bool:
        """Return whether the term holds of a `situation`."""
        return all(low <= situation.ranks[index] <= high for index, low, high in self.bounds)

    def _condition(self, index: int, low: int, high: int) -> Value | dict[str, Value]:
        """Return one bound as in JSON output: a value, or a mapping from min, max, above or
        below."""
        feature = self.vocabulary[index]
        if feature.kind in ("factor", "category"):
            return feature.value(low)
        if low == high and index in self.exact:
            return {"min": self.exact[index], "max": self.exact[index]}
        if low > high and feature.domain:  # No number of its domain fits.
            return {"above": number(feature.values[0]), "below": number(feature.values[0])}
        condition: dict[str, Value] = {}
        ends = (low, 0, "min", "above", -1), (high, feature.size - 1, "max", "below", 0)
        for rank, end, closed, strict, neighbour in ends:
            gap = feature.kind == "numeric" and not feature.cell(rank) % 2
            if rank != end and gap:
                condition[strict] = number(feature.values[feature.cell(rank) // 2 + neighbour])
            elif rank != end or (low == high and not gap):
                condition[closed] = feature.value(rank)
        return condition

    def to_json(self) -> dict[str, Value | dict[str, Value]]:
        """Return the term as the command prints it in JSON, with a condition for each feature."""
        return {self.vocabulary.names[bound[0]]: self._condition(*bound) for bound in self.bounds}

    def formula(self) -> Formula:
        """Return the term as a conjunction of literals."""
        return term_formula(self.to_json())

    def __repr__(self) -> str:
        return self.formula().unicode()


def term_formula(conditions: Mapping[str, object]) -> Formula:
    """Return the conjunction for a term whose `conditions` are written as in JSON output."""
    parts = []
    for name, condition in conditions.items():
        if isinstance(condition, bool):
            parts.append(atom(name) if condition else ~atom(name))
        elif not isinstance(condition, Mapping):
            parts.append(compare(name, "=", condition))
        elif not condition.keys() <= _BOUNDS.keys():
            raise InputError(f"the bounds of {name!r} must be among min, max, above and below.")
        elif len(condition) == 2 and condition.get("min", ()) == condition.get("max"):
            parts.append(compare(name, "=", condition["min"]))
        else:
            parts += [compare(name, _BOUNDS[key], value) for key, value in condition.items()]
    return conjunction(parts)


TermLike = Term | Formula | str | Mapping[str, object] | Iterable[str]


def as_term_formula(term: TermLike) -> Formula:
    """Return the formula of a `term`. That may be a `Term`, a formula, its text, a mapping of
    conditions, or the names of the factors that are present."""
    if isinstance(term, Term):
        return term.formula()
    if isinstance(term, Formula | str):
        return as_formula(term)
    return term_formula(term if isinstance(term, Mapping) else dict.fromkeys(sorted(term), True))
