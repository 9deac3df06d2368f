"""The definition of each built-in model, from all that a fitted reasoner has settled."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bcl.errors import InputError
from bcl.space.vocabulary import Feature, Vocabulary
from bcl.syntax.formula import Formula
from cbr.definitions.algebra import Definition
from cbr.definitions.argumentation import Arguments, specificity
from cbr.definitions.hierarchy import RecordedFindings, nodes
from cbr.definitions.precedent import Precedents, strength
from cbr.reading.hierarchy import parse_hierarchy

Json = Mapping[str, Any]


def precedents(vocabulary: Vocabulary, model: str, settings: Json) -> Precedents:
    """`settings` has the "directions" of each group, and what the groups are "within"."""
    within = None if settings.get("within") is None else vocabulary.index(settings["within"])
    groups = settings.get("directions", [[None, {}]])
    orders = {rank: strength(vocabulary, directions) for rank, directions in groups}
    return Precedents(orders, model != "result", within)


def findings(vocabulary: Vocabulary, settings: Json) -> RecordedFindings:
    """`settings` has the "hierarchy", and as "findings" each case's ranks, findings and outcome."""
    own, width = nodes(parse_hierarchy(settings.get("hierarchy")), vocabulary), len(vocabulary)
    cases = np.array(settings["findings"], int).reshape(len(settings["findings"]), width + len(own))
    return RecordedFindings(own, cases[:, :width], cases[:, width:])


def definition(vocabulary: Vocabulary, model: str, settings: Json) -> Definition:
    """The definition of a built-in model."""
    if model in ("reason", "result"):
        return precedents(vocabulary, model, settings)
    if model == "hierarchy":
        return findings(vocabulary, settings)
    if model not in ("aacbr", "cautious") or len(vocabulary.outcomes) != 2:
        raise InputError(f"there is no definition of {model!r} for these outcomes.")
    default = vocabulary.outcomes.index(settings["default"])
    order = specificity(vocabulary, default, settings.get("thresholds") or {})
    return Arguments(order, default, model == "cautious")


def own_vocabulary(question: Json, formula: Formula) -> Vocabulary:
    """For a question about no casebase: the atoms given, or else the formula's own."""
    names = formula.names() if question["atoms"] is None else question["atoms"]
    sided, numeric = Vocabulary.of_sides(question["pro"], question["con"]), formula.thresholds()
    sides = {feature.name: feature.side for feature in sided}
    kinds = {name: "numeric" if name in numeric else "factor" for name in [*names, *sides]}
    features = (Feature(name, kind, sides.get(name)) for name, kind in kinds.items())  # type: ignore[arg-type]
    return Vocabulary(features).with_values(numeric)
