"""A model's settings may add to what its casebase declares, and must contradict none of it."""

from collections.abc import Mapping, Sequence

import numpy as np

from bcl.json_objects import Json
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.checker.form import are_names, is_count
from cbr.checker.gates import require
from cbr.checker.subject import is_known
from cbr.definitions.cases import Cases
from cbr.reading.hierarchy import NodeReason, parse_hierarchy


def check_tiers(tiers: Sequence[Sequence[str]], vocabulary: Vocabulary) -> None:
    """Reject `tiers` unless they list features, each at most once."""
    names = [name for tier in tiers for name in tier]
    listed = all(map(are_names, [*tiers, names])) and all(tiers)
    require(listed and set(names) <= set(vocabulary.names), "its tiers are malformed")


def _check_thresholds(thresholds: Mapping[str, object], vocabulary: Vocabulary) -> None:
    for name, values in thresholds.items():
        require(name in vocabulary.names, "a threshold is on no feature")
        feature = vocabulary[vocabulary.index(name)]
        known = (
            isinstance(values, list)
            and feature.kind != "category"
            and all(is_known(feature, value) for value in values)
        )
        require(known, "a threshold is no value of an ordered feature")


def _fits(direction: object, feature: Feature) -> bool:
    """Return whether this is a side or, for a category, an order of its values."""
    if feature.kind != "category":
        return direction in (0, 1)
    return direction is None or (are_names(direction) and set(direction) == set(feature.values))


def _check_directions(settings: Json, cases: Cases) -> None:
    vocabulary, within = cases.algebra.vocabulary, settings["within"]
    groups = [None] if within is None else np.unique(cases.ranks[:, vocabulary.index(within)])
    listed = [rank for rank, _ in settings["directions"]]
    require(listed == list(groups), "it has not one set of directions for each group of cases")
    unsided = {feature.name: feature for feature in vocabulary if feature.side is None}
    for _, directions in settings["directions"]:
        for name, direction in directions.items():
            require(name in unsided, "a direction is for a feature that has its own, or for none")
            require(_fits(direction, unsided[name]), "a direction does not fit its feature")


def _check_node_reasons(settings: Json, cases: Cases) -> None:
    """Reject a reason at a node that no casebase file could give."""
    hierarchy, vocabulary = parse_hierarchy(settings["hierarchy"]), cases.algebra.vocabulary
    seen = set()
    for node, row, children in settings["node_reasons"]:
        placed = node in hierarchy.links and is_count(row) and row < len(cases.ranks)
        new = placed and (node, row) not in seen
        require(new and are_names(children), "a reason at a node is malformed")
        seen.add((node, row))
        values = dict(zip(hierarchy.links, settings["findings"][row][len(vocabulary) :]))
        true = {*vocabulary.at(cases.ranks[row]).facts, *filter(values.get, values)}
        hierarchy.check_reason(node, NodeReason(values[node], tuple(children)), true, vocabulary)


def check_settings(settings: Json, cases: Cases) -> None:
    """Reject `settings` that contradict the stored `cases`, or that a definition would misread."""
    vocabulary = cases.algebra.vocabulary
    _check_thresholds(settings["thresholds"], vocabulary)
    check_tiers(settings.get("tiers", []), vocabulary)
    if "directions" in settings:
        _check_directions(settings, cases)
    if "findings" in settings:
        recorded = [[*row[: len(vocabulary)], row[-1]] for row in settings["findings"]]
        same = recorded == np.c_[cases.ranks, cases.outcomes].tolist()
        truths = (x in (0, 1) for row in settings["findings"] for x in row[len(vocabulary) :])
        require(same and all(truths), "its findings are not those of its cases")
    if "node_reasons" in settings:
        _check_node_reasons(settings, cases)


def check_reasons(settings: Json, cases: Cases) -> None:
    """Reject a reason that favours the loser, or that is stronger than its case's own facts."""
    vocabulary, within = cases.algebra.vocabulary, settings.get("within")
    directions = dict(settings.get("directions", [[None, {}]]))
    for row, reason in cases.reasons.items():
        group = None if within is None else int(cases.ranks[row, vocabulary.index(within)])
        for index, rank in reason.items():
            feature, own, x = vocabulary[index], cases.ranks[row, index], cases.outcomes[row]
            side = directions[group].get(feature.name, feature.side)
            if feature.kind == "factor":
                fitting = rank == own == 1 and side in (None, x)
            else:
                fitting = rank == own or side is None or (rank < own) == (side == x)
            require(fitting, "a reason does not favour its outcome, or is stronger than its case")
