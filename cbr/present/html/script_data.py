"""What the page's scripts need in order to find a case's opponents, and to try a case."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from bcl.space.features import Feature
from bcl.space.merging import rerank
from bcl.space.vocabulary import Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.operators import Op
from bcl.syntax.terms import literal_bounds
from cbr.definitions.cases import Opposed
from cbr.present.html.columns import feature_codes, packed
from cbr.present.text import points
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts.base import Conflicts
from cbr.reasoners.conflicts.precedents import PrecedentConflicts
from cbr.reasoners.conflicts.twins import Twins
from cbr.reasoners.forcing import Forcing, Group
from cbr.reasoners.hierarchy.conflicts import Clashes
from cbr.reasoners.scorecard.card import Odds, Steps
from cbr.reasoners.scorecard.reasoner import Scorecard
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.audits.held_out import HeldOut

_CONNECTIVES = Op.TRUE, Op.FALSE, Op.NOT, Op.AND, Op.OR, Op.IMPLIES, Op.IFF


def _feature(feature: Feature) -> dict[str, object]:
    return {"kind": feature.kind, **feature.domain}


def _group(forcing: Forcing, group: Group) -> dict[str, object]:
    """Describe a group for the scripts: its value, its directions, and the order that it has
    learned for each category."""
    whole, own = forcing.vocabulary, group.anchors.vocabulary
    orders = {
        index: own[index].ranks_of(feature).tolist()
        for index, feature in enumerate(whole)
        if feature.kind == "category" and len(feature.values)
    }
    value, within = forcing.group_value(group.rank), forcing.casebase.within
    if (
        within is not None
        and group.rank is not None
        and whole[whole.index(within)].kind != "numeric"
    ):
        value = group.rank + 1
    return {"value": value, "signs": group.anchors.strength.signs.tolist(), "orders": orders}


def _anchors(forcing: Forcing) -> Iterator[tuple[int, object]]:
    """Yield the index and the packed codes of each feature on which some precedent's anchor differs
    from its facts, because of its reason."""
    casebase = forcing.casebase
    if not casebase.origin.reasons:
        return
    ranks, blanks = casebase.ranks.copy(order="F"), casebase.blanks
    unknown = None if blanks is None else np.zeros_like(blanks)
    for group in forcing.groups:
        anchors = group.anchors
        ranks[group.rows] = rerank(anchors.ranks, anchors.vocabulary, casebase.vocabulary)
        if unknown is not None and anchors.blanks is not None:
            unknown[group.rows] = anchors.blanks
    for index, feature in enumerate(casebase.vocabulary):
        facts, anchor = (
            feature_codes(feature, own[:, index], None if flags is None else flags[:, index])
            for own, flags in ((casebase.ranks, blanks), (ranks, unknown))
        )
        if (facts != anchor).any():
            yield index, packed(anchor)


def _precedent(forcing: Forcing) -> dict[str, object]:
    within = forcing.casebase.within
    return {
        "kind": "precedent",
        "within": None if within is None else forcing.vocabulary.index(within),
        "groups": [_group(forcing, group) for group in forcing.groups],
        "anchors": dict(_anchors(forcing)),
        "tolerated": packed(forcing.casebase.tolerated()) if forcing.casebase.tolerance else None,
    }


def _hierarchy(clashes: Clashes) -> dict[str, object]:
    """Describe each node for the scripts, with what the cases' reasons drop there. If some nodes
    are fixed, the values that they imply are given too."""
    nodes, implying = [], any(node.rule for node in clashes.nodes)
    for node in clashes.nodes:
        entry: dict[str, object] = {
            "leaves": [[i, -1 if levels[0] else 1] for i, levels in node.leaves.columns],
            "findings": node.findings,
        }
        if implying:
            entry |= {"rule": node.rule, "values": packed(clashes.values[:, node.place] + 1)}
        if dropped := clashes.record.dropped.get(node):
            entry["dropped"] = {
                row: [np.flatnonzero(flags[row]).tolist() for flags in dropped]
                for row in clashes.reasons[node.name]
            }
        nodes.append(entry)
    return {"kind": "hierarchy", "nodes": nodes}


def _table(opposed: Opposed, counts: Array) -> dict[str, object]:
    """Pack one table of `opposed` for the scripts, keeping only the cases that are in conflict."""
    rows, lower, others, upper = opposed
    least = min(int(levels.min(initial=0)) for levels in (lower, upper))
    sides = [
        (own[counts[own] > 0], at[counts[own] > 0]) for own, at in ((rows, lower), (others, upper))
    ]
    return {
        "rows": [packed(own) for own, _ in sides],
        "levels": [[packed(c.astype(int) - least) for c in levels.T] for _, levels in sides],
    }


def conflict_rule(conflicts: Conflicts) -> dict[str, object]:
    """Return a compact description of some `conflicts`, which opponents.js reads."""
    match conflicts:
        case PrecedentConflicts():
            return _precedent(conflicts.forcing)
        case Clashes():
            return _hierarchy(conflicts)
        case Twins():
            return {"kind": "twins", "kinds": packed(conflicts.kinds)}
    return {"kind": "tables", "tables": [_table(t, conflicts.counts) for t in conflicts.tables]}


def _condition(formula: Formula, vocabulary: Vocabulary) -> list[object]:
    """Convert a constraint to the nested lists that trial.js evaluates. A part that is neither a
    connective nor a bound on one feature becomes "UNKNOWN"."""
    if formula.op in _CONNECTIVES:
        return [formula.op.name, *(_condition(part, vocabulary) for part in formula.args)]
    if (bound := literal_bounds(vocabulary, formula)) is None:
        return ["UNKNOWN"]
    index, low, high = map(int, bound)
    if vocabulary[index].kind == "numeric":
        return ["COMPARE", index, *formula.data[1:]]
    return ["BETWEEN", index, low + 1, high + 1]


def situations(reasoner: Reasoner) -> dict[str, object]:
    """Describe for the scripts which values each feature may take, and the constraints on their
    combinations."""
    vocabulary = reasoner.vocabulary
    constraints = [
        {"text": formula.unicode(), "condition": _condition(formula, vocabulary)}
        for formula in reasoner.casebase.constraints
    ]
    return {"features": list(map(_feature, vocabulary)), "constraints": constraints}


def _steps(own: Feature, shown: Feature, steps: Steps) -> dict[str, object]:
    """Describe the `steps` of a card's `own` feature, which the page has as `shown`: the points
    from each threshold of a number, or else those of each value."""
    if own.kind == "numeric":
        starts = [float(own.value(rank)) for rank in steps.starts[1:].tolist()]
        return {"starts": starts, "points": steps.points.tolist(), "blank": steps.blank}
    ranks = np.arange(2) if own.kind == "factor" else own.ranks_of(shown)
    return {"points": steps.at(ranks).tolist(), "blank": steps.blank}


def card(
    reasoner: Scorecard, shown: Vocabulary, trust: HeldOut, answers: bool
) -> dict[str, object]:
    """Describe a `reasoner`'s card for scorecard.js, over the features that the page has `shown`,
    with how far to `trust` it. It `answers` every case, or else only suggests for some."""
    own, noise = reasoner.card, reasoner.card.noise
    places = {i: shown.index(own.vocabulary.names[i]) for i in own.used}
    data: dict[str, object] = {
        "steps": {
            at: _steps(own.vocabulary[i], shown[at], own.steps[i]) for i, at in places.items()
        },
        "cuts": own.cuts.tolist(),
        "unit": own.unit,
        "base": own.base,
        "answers": answers,
        "inLine": packed(reasoner.citing.in_line.astype(int)) if answers else None,
        "better": trust.better,
        "record": points.record(reasoner.casebase, trust),
        "direction": points.direction(reasoner.casebase),
    }
    if isinstance(noise, Odds):
        return data | {"perPoint": noise.per_point, "even": noise.even.tolist()}
    return data | {
        "scale": reasoner.casebase.scale.tolist(),
        "edges": noise.edges.tolist(),
        "errors": noise.errors[:, ::2].tolist(),
        "signed": bool(noise.signed),
    }
