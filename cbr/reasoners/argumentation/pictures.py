"""Attack graphs and dispute trees."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from bcl.space.vocabulary import SituationLike
from cbr.reasoners.argumentation.framework import DEFAULT, NEW
from cbr.text.drawing import FONT, LOOKS, NODES, Drawing, dot_label, graph
from cbr.text.words import items

if TYPE_CHECKING:
    from cbr.reasoners.argumentation.dispute import Dispute
    from cbr.reasoners.argumentation.model import AACBR

_LONG = 60  # characters
_SUPPORT = f'[label="supports" {FONT} fontsize=10 arrowhead=empty]'


def _width(features: str) -> int:
    return 26 if len(features) < _LONG else 48


def _node(
    name: str, reasoner: AACBR, argument: int, mark: str, word: str = "", target: int = DEFAULT
) -> str:
    """A long list of features is given as what it adds to those of the attack's `target`."""
    x = reasoner.default ^ int(reasoner.framework.against[argument])
    term = reasoner.features(argument)
    features = f"{{{items(term)}}}" if len(term) else "∅"
    if (
        len(features) >= _LONG
        and target != DEFAULT
        and reasoner.framework.includes(argument, target)
    ):
        shared = reasoner.features(target).bounds
        more = items(replace(term, bounds=tuple(b for b in term.bounds if b not in shared)))
        features = f"as {reasoner.name(target)}" + (f", plus {more}" if more else "")
    title = f"{reasoner.name(argument)}: {reasoner.vocabulary.outcomes[x]}"
    text = dot_label(title, features, (word or mark).upper(), width=_width(features))
    return f"{name} [label={text} {LOOKS[mark]}]"


def _new_case(name: str, dispute: Dispute, word: str) -> str:
    features = repr(dispute.situation)
    text = dot_label("new case: ?", features, word, width=_width(features))
    return f"{name} [label={text} {LOOKS['in']} style=filled]"


def _attack(reasoner: AACBR, attacker: int, target: int) -> str:
    """The look of its arrow."""
    if attacker == NEW:
        return " [style=dotted]"
    if (supported := reasoner.framework.through(attacker, target)) is None:
        return ""
    label = dot_label(f"as it supports {reasoner.name(supported)}")
    return f" [label={label} {FONT} fontsize=10 style=dashed]"


def _legend(lines: list[str]) -> str:
    """What the arrows in these lines mean."""
    supports = any(line.endswith(_SUPPORT) for line in lines)
    return "An arrow is an attack" + ", or a support if its head is hollow" * supports + "."


def _nearest_default(reasoner: AACBR, most: int, allowed: Callable[[int], bool]) -> list[int]:
    """Breadth first, but each argument's attackers take turns, so that depth shows too."""
    attackers, found = reasoner.framework.attackers, {DEFAULT: None}
    queue = deque([filter(allowed, attackers(DEFAULT))])
    while queue and len(found) < most:
        rest = queue.popleft()
        if (argument := next((a for a in rest if a not in found), None)) is not None:
            found[argument] = None
            queue += [filter(allowed, attackers(argument)), rest]
    return list(found)


def attack_lines(
    reasoner: AACBR, dispute: Dispute | None, most: int, prefix: str = "a"
) -> tuple[list[str], str]:
    """The lines of the graph, and what was left out of it."""
    framework, left_out = reasoner.framework, ""
    shown = list(range(len(framework)))
    if len(shown) > most:
        shown = _nearest_default(
            reasoner, most, lambda a: dispute is None or not dispute.is_irrelevant(a)
        )
        kept = (
            "nearest the default"
            if dispute is None
            else "that apply to the new case and bear on the default"
        )
        left_out = f"Shown: {len(shown)} of {len(framework):,} arguments, those {kept}."
    included = set(shown)
    edges = [(a, b) for b in sorted(shown) for a in framework.attackers(b) if a in included]
    target = {a: b for a, b in edges if b < a}
    marks = {a: dispute.label(a) if dispute else "" for a in shown}
    lines = [
        _node(f"{prefix}{a}", reasoner, a, marks[a], "", target.get(a, DEFAULT)) for a in shown
    ]
    lines += [f"{prefix}{a} -> {prefix}{b}{_attack(reasoner, a, b)}" for a, b in edges]
    supports = ((a, b) for b in shown for a in framework.supporters(b) if a in included)
    lines += [f"{prefix}{a} -> {prefix}{b} {_SUPPORT}" for a, b in supports]
    if dispute is not None:
        lines.append(_new_case(f"{prefix}new", dispute, "IN"))
        lines += [
            f"{prefix}new -> {prefix}{a} [style=dotted]" for a in shown if dispute.is_irrelevant(a)
        ]
    return lines, left_out


def attack_graph(reasoner: AACBR, case: SituationLike | None = None, most: int = NODES) -> Drawing:
    """With a new case, the arguments carry their grounded labels."""
    dispute = None if case is None else reasoner.dispute(case)
    lines, left_out = attack_lines(reasoner, dispute, most)
    outcome = "" if dispute is None else f"Outcome: {dispute.outcome}. "
    dotted = " A dotted one shows a case that is irrelevant to the new case." * any(
        "dotted" in x for x in lines
    )
    return graph(lines, f"{outcome}{_legend(lines)}{dotted}", left_out)


def dispute_tree(dispute: Dispute, most: int = NODES) -> Drawing:
    reasoner, tree = dispute.reasoner, dispute.tree
    if tree is None:
        path = dispute.blocking_path
        lines = [_node(f"a{a}", reasoner, a, "undecided") for a in path]
        lines += [f"a{a} -> a{b}" for b, a in (*pairwise(path), path[:-3:-1])]
        return graph(
            lines,
            f"Outcome: {dispute.outcome}. Twins attack each other and leave the default undecided.",
        )
    shown, queue = {tree: 0}, deque([tree])
    while queue:  # cases that apply come first: they are the real dispute
        children = sorted(
            queue.popleft().children, key=lambda child: dispute.is_irrelevant(child.argument)
        )
        for child in children:
            if child not in shown and (len(shown) < most or child.argument == NEW):
                shown[child] = len(shown)
                queue.insert(len(queue) if dispute.is_irrelevant(child.argument) else 0, child)
    lines, parent = [], {child: node.argument for node in shown for child in node.children}
    for node, at in shown.items():
        look = ("in", "wins") if node.wins else ("out", "loses")
        lines.append(
            _new_case(f"n{at}", dispute, "WINS")
            if node.argument == NEW
            else _node(f"n{at}", reasoner, node.argument, *look, parent.get(node, DEFAULT))
        )
        lines += [
            f"n{shown[c]} -> n{at}{_attack(reasoner, c.argument, node.argument)}"
            for c in node.children
            if c in shown
        ]
    total = len(tree.nodes())
    left_out = f"Shown: {len(shown)} of {total:,} distinct nodes." if len(shown) < total else ""
    return graph(
        lines,
        f"Outcome: {dispute.outcome}. {_legend(lines)} A repeated subtree is drawn once.",
        left_out,
    )
