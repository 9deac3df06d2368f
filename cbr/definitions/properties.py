"""The built-in properties."""

from collections.abc import Callable
from dataclasses import replace

from bcl.errors import InputError, suggestion
from bcl.space.vocabulary import Vocabulary
from cbr.definitions.algebra import Circuit, Truth
from cbr.definitions.language import Chosen, Outcome, Property, Subject
from cbr.definitions.survey import survey


def cautious_monotonicity(r: Subject, added: Chosen, query: Chosen) -> Truth:
    """Adding a case with its predicted outcome takes no conclusion away."""
    after = r.add(added, r(added))
    return r(query).decided.implies(after(query) == r(query))


def cut(r: Subject, added: Chosen, query: Chosen) -> Truth:
    """Adding a case with its predicted outcome gives no new conclusion."""
    after = r.add(added, r(added))
    return after(query).decided.implies(r(query) == after(query))


def cumulativity(r: Subject, added: Chosen, query: Chosen) -> Truth:
    """Adding a case with its predicted outcome changes no prediction."""
    return cautious_monotonicity(r, added, query) & cut(r, added, query)


def monotonicity(r: Subject, added: Chosen, query: Chosen, outcome: Outcome) -> Truth:
    """Adding any case takes no conclusion away."""
    return r(query).decided.implies(r.add(added, outcome)(query) == r(query))


def rational_monotonicity(r: Subject, added: Chosen, query: Chosen, outcome: Outcome) -> Truth:
    """Adding a case whose outcome is not ruled out takes no conclusion away."""
    possible = r(added).decided.implies(r(added) == outcome)
    return possible.implies(monotonicity(r, added, query, outcome))


def nearest_cases(r: Subject, query: Chosen, outcome: Outcome) -> Truth:
    """When all the nearest cases have one outcome, that is the prediction."""
    agree = r.nearest(query, outcome) & ~r.nearest(query, outcome.opposite)
    return agree.implies(r(query) == outcome)


def own_cases(r: Subject, query: Chosen, outcome: Outcome) -> Truth:
    """Each case of the casebase is predicted as it was decided."""
    return r.contains(query, outcome).implies(r(query) == outcome)


def a_fortiori(r: Subject, weaker: Chosen, stronger: Chosen) -> Truth:
    """A case at least as favourable to a predicted outcome gets that outcome too (2Mon)."""
    zero, *_, one = r.world.vocabulary.outcomes
    up = (r(weaker) == one).implies(r(stronger) == one)
    down = (r(stronger) == zero).implies(r(weaker) == zero)
    return r.stronger(stronger, weaker).implies(up & down & ~(r(weaker) > r(stronger)))


def respects_precedent(r: Subject, query: Chosen, outcome: Outcome) -> Truth:
    """What the cases force as precedents, and force one way only, is the prediction."""
    decided = r.forced(query, outcome) & ~r.forced(query, outcome.opposite)
    return decided.implies(r(query) == outcome)


def order_independence(r: Subject, moved: Chosen, query: Chosen, outcome: Outcome) -> Truth:
    """Moving a case to the end of the casebase changes no prediction."""
    return r.last(moved, outcome)(query) == r(query)


def agrees(r: Subject, second: Subject, query: Chosen) -> Truth:
    """The two reasoners give the same answer, and leave the same situations undecided."""
    return r(query) == second(query)


def extends(r: Subject, second: Subject, query: Chosen) -> Truth:
    """The first reasoner decides all that the second does, and in the same way."""
    return second(query).decided.implies(r(query) == second(query))


_ALL: list[Callable[..., Truth]] = [
    cautious_monotonicity,
    cut,
    cumulativity,
    rational_monotonicity,
    monotonicity,
    nearest_cases,
    own_cases,
    a_fortiori,
    respects_precedent,
    order_independence,
]
PROPERTIES = {p.name: p for p in map(Property, _ALL)}
# With those that speak of two reasoners.
BUILT_IN = PROPERTIES | {p.name: p for p in map(Property, (agrees, extends))}
# Where every case is decided, each says that adding a predicted case changes nothing (Theorem 11).
CUMULATIVE = {cautious_monotonicity, cut, cumulativity, rational_monotonicity}
SIDED = ("a-fortiori", "respects-precedent")  # these need each feature's direction

PropertyLike = str | Property | Callable[..., Truth]


def premise_denied(property: Property, vocabulary: Vocabulary, circuit: Circuit) -> Property | None:
    """Return the claim that the premise of a user's `property` is never met, if it has a premise.
    It is run once over a `vocabulary`, in a `circuit` that is of no further use."""
    if property in BUILT_IN.values() or property.denying:
        return None
    denied = replace(property, denying=True)
    return None if survey(denied, vocabulary, circuit).always_fails else denied


def for_survey(property: Property, vocabulary: Vocabulary) -> Vocabulary:
    """Return a `vocabulary` with no more outcomes than a survey of the `property` needs. A built-in
    one names none, and comparing thousands of amounts takes time with their square."""
    built_in = property in BUILT_IN.values()
    return vocabulary.with_outcomes(vocabulary.outcomes[:3]) if built_in else vocabulary


def as_property(given: PropertyLike) -> Property:
    """Return the property that is `given` by name or as a function."""
    if not isinstance(given, str):
        return given if isinstance(given, Property) else Property(given)
    name = given.lower().replace("_", "-").replace(" ", "-")
    if name not in BUILT_IN:
        raise InputError(f"{given!r} is not a property. {suggestion(name, BUILT_IN)}")
    return BUILT_IN[name]
