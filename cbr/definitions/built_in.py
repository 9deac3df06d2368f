"""The definition of each built-in model, from all that a fitted reasoner has settled."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.space.vocabulary import Feature, Vocabulary
from bcl.syntax.formula import Formula
from cbr.definitions.argumentation import Arguments, specificity
from cbr.definitions.cases import Definition
from cbr.definitions.chosen_findings import ChosenFindings
from cbr.definitions.hierarchy import Record, RecordedFindings, nodes
from cbr.definitions.orders import Order
from cbr.definitions.precedent import Precedents, strength
from cbr.definitions.preferences import Preferences
from cbr.definitions.supports import Supports
from cbr.reading.hierarchy import parse_hierarchy

PRECEDENT = ("reason", "result")
ARGUING = {
    "aacbr": Arguments,
    "cautious": Arguments,
    "preferences": Preferences,
    "cautious-preferences": Preferences,
    "supported": Supports,
    "cautious-supported": Supports,
}


def precedents(vocabulary: Vocabulary, model: str, settings: Json) -> Precedents:
    """Return the definition of precedent. `settings` has the "directions" of each group, and what
    the groups are "within"."""
    within = None if settings.get("within") is None else vocabulary.index(settings["within"])
    groups = settings.get("directions", [[None, {}]])
    orders = {rank: strength(vocabulary, directions) for rank, directions in groups}
    return Precedents(orders, model != "result", within)


def findings(vocabulary: Vocabulary, settings: Json) -> RecordedFindings:
    """Return the definition of a hierarchy. `settings` has the "hierarchy", and as "findings" each
    case's ranks, findings and outcome. It may have "node_reasons", each as a node, a row and the
    children named, and the findings that are "asserted" for new cases."""
    own, width = nodes(parse_hierarchy(settings.get("hierarchy")), vocabulary), len(vocabulary)
    cases = np.array(settings["findings"], int).reshape(len(settings["findings"]), width + len(own))
    reasons: dict[str, dict[int, list[str]]] = {}
    for node, row, children in settings.get("node_reasons", ()):
        reasons.setdefault(node, {})[row] = children
    record = Record.of(own, vocabulary, cases[:, :width], cases[:, width:], reasons)
    asserted = settings.get("asserted", {})
    places = {node.place: int(asserted[node.name]) for node in own if node.name in asserted}
    return ChosenFindings(own, record, places)


def _tiered(
    order: Order, vocabulary: Vocabulary, tiers: Sequence[Sequence[str]]
) -> tuple[Order, tuple[range, ...]]:
    """Return the columns tier by tier, and each tier's run of them. Other features form a last
    tier."""
    place = {vocabulary.index(name): at for at, tier in enumerate(tiers) for name in tier}
    runs = [
        [column for column in order.columns if place.get(column[0], len(tiers)) == at]
        for at in range(len(tiers) + 1)
    ]
    ends = pairwise(accumulate(map(len, runs), initial=0))
    return Order(column for run in runs for column in run), tuple(range(*end) for end in ends)


def definition(vocabulary: Vocabulary, model: str, settings: Json) -> Definition:
    """Return the definition of a built-in model."""
    if model in PRECEDENT:
        return precedents(vocabulary, model, settings)
    if model == "hierarchy":
        return findings(vocabulary, settings)
    if model not in ARGUING or len(vocabulary.outcomes) != 2:
        raise InputError(f"there is no definition of {model!r} for these outcomes.")
    default = vocabulary.outcomes.index(settings["default"])
    order = specificity(vocabulary, default, settings.get("thresholds") or {})
    kind, cautious = ARGUING[model], model.startswith("cautious")
    if kind is not Preferences:
        return kind(order, default, cautious)
    order, tiers = _tiered(order, vocabulary, settings.get("tiers", ()))
    return Preferences(order, default, cautious, tiers)


def has_tiers(model: object) -> bool:
    """Return whether this is the name of a model that reads tiers."""
    return isinstance(model, str) and ARGUING.get(model) is Preferences


def is_symmetric(reasoner: Definition) -> bool:
    """Return whether renaming the factors, in the cases and in any tiers, only renames the answers
    of a `reasoner`."""
    return reasoner.symmetric or isinstance(reasoner, Preferences)


def own_vocabulary(question: Json, formula: Formula) -> Vocabulary:
    """Return the vocabulary of a `question` about no casebase: the atoms given, or else those of
    the `formula`."""
    names = formula.names() if question["atoms"] is None else question["atoms"]
    sided, numeric = Vocabulary.of_sides(question["pro"], question["con"]), formula.thresholds()
    sides = {feature.name: feature.side for feature in sided}
    features = (
        Feature(name, "numeric" if name in numeric else "factor", sides.get(name))
        for name in dict.fromkeys([*names, *sides])
    )
    return Vocabulary(features).with_values(numeric)
