"""Attack graphs and dispute trees."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

from bcl.errors import checking_types
from bcl.space.vocabulary import SituationLike
from cbr.present.text.comparing import briefly
from cbr.present.text.drawing import (
    FONT,
    LOOKS,
    NODES,
    Drawing,
    Panel,
    codes,
    dot_label,
    graph,
    standing_for,
)
from cbr.present.text.words import case_link, items, outcome
from cbr.reasoners.aacbr.dispute import Dispute
from cbr.reasoners.aacbr.framework import DEFAULT, NEW
from cbr.reasoners.aacbr.reasoner import AACBR

_LONG = 60  # characters; a matter of taste
_SUPPORT = f'label="supports" {FONT} fontsize=11 arrowhead=empty'
_STATES = {
    "in": ("STANDS", "all its attackers fall, or do not apply"),
    "out": ("FALLS", "an attacker stands"),
    "undecided": ("UNDECIDED", "it rests on cases that attack each other"),
    "apart": ("DOES NOT APPLY", "it has a feature that the situation lacks"),
}
_ATTACK = "An arrow is an attack by a past case on the default, or on one with the other outcome."


def _width(features: str) -> int:
    return 26 if len(features) < _LONG else 48


def _name(reasoner: AACBR, argument: int) -> str:
    return str(case_link(reasoner.name(argument)))


def _node(reasoner: AACBR, argument: int, mark: str, target: int = DEFAULT) -> str:
    """Return the Graphviz attributes of an argument's node. A long list of features is shortened to
    what it adds to the features of the `target` that it attacks."""
    x = reasoner.default ^ int(reasoner.framework.against[argument])
    term = reasoner.features(argument)
    features = items(term) if len(term) else ("no feature" if argument != DEFAULT else "")
    if (
        len(features) >= _LONG
        and target != DEFAULT
        and reasoner.framework.includes(argument, target)
    ):
        shared = reasoner.features(target).bounds
        more = items(replace(term, bounds=tuple(b for b in term.bounds if b not in shared)))
        features = f"as {_name(reasoner, target)}" + (f", plus {more}" if more else "")
    decided = outcome(reasoner.casebase, reasoner.vocabulary.outcomes[x])
    title = f"{_name(reasoner, argument)}: {decided}"
    text = dot_label(
        title,
        features,
        _STATES[mark][0] if mark else "",
        width=max(_width(features), min(len(title), _LONG)),
    )
    case = "" if argument == DEFAULT else f" {standing_for(reasoner.name(argument))}"
    return f"label={text}{case} {LOOKS[mark]}"


def _mark(dispute: Dispute | None, argument: int) -> str:
    if dispute is None:
        return ""
    return "apart" if dispute.is_irrelevant(argument) else dispute.label(argument)


def _attack(reasoner: AACBR, attacker: int, target: int) -> str:
    """Return the Graphviz attributes of an attack's arrow."""
    if (supported := reasoner.framework.through(attacker, target)) is not None:
        label = dot_label(f"as it supports {reasoner.name(supported)}")
        return f"label={label} {FONT} fontsize=11 style=dashed"
    if reasoner.plain or target == DEFAULT or reasoner.framework.includes(attacker, target):
        return ""
    return f'label="preferred" {FONT} fontsize=11'


def _keyed(panel: Panel, marks: Iterable[str]) -> Panel:
    """Add to a `panel` the key to its arrows and to these `marks`, and return it."""
    used = set(marks)
    panel.boxes = {LOOKS[m]: "{}: {}.".format(*_STATES[m]) for m in _STATES if m in used}
    panel.arrows = {"": _ATTACK} if panel.edges else {}
    if _SUPPORT in panel.edges.values():
        panel.arrows[_SUPPORT] = (
            "One with a hollow head is a support, by a case with the same outcome."
        )
    return panel


def _captioned(
    panel: Panel, reasoner: AACBR, dispute: Dispute | None, shown: Iterable[int], note: str = ""
) -> Drawing:
    indices = {bound[0] for argument in shown for bound in reasoner.features(argument).bounds}
    first = []
    if dispute is not None:
        predicted = outcome(reasoner.casebase, dispute.outcome)
        (facts,) = briefly([dispute.situation], described=False)
        first = [f"The situation: {facts}.", f"Predicted: {predicted}.", note]
        indices |= set(reasoner.vocabulary.indices(dispute.situation.facts))
    key = [*panel.arrows.values(), *panel.boxes.values()]
    names = codes(reasoner.vocabulary[index] for index in sorted(indices))
    return graph(panel.lines(), *first, *key, panel.left_out, *names)


def _nearest_default(reasoner: AACBR, most: int, allowed: Callable[[int], bool]) -> list[int]:
    """Return up to `most` `allowed` arguments near the default. The search is breadth first, but
    takes one attacker of each argument in turn, so that long chains show too."""
    attackers, found = reasoner.framework.attackers, {DEFAULT: None}
    queue = deque([filter(allowed, attackers(DEFAULT))])
    while queue and len(found) < most:
        rest = queue.popleft()
        if (argument := next((a for a in rest if a not in found), None)) is not None:
            found[argument] = None
            queue += [filter(allowed, attackers(argument)), rest]
    return list(found)


def _shown(reasoner: AACBR, dispute: Dispute | None, most: int) -> list[int]:
    if len(reasoner.framework) <= most:
        return list(range(len(reasoner.framework)))
    return _nearest_default(
        reasoner, most, lambda a: dispute is None or not dispute.is_irrelevant(a)
    )


def attack_panel(reasoner: AACBR, dispute: Dispute | None, most: int) -> Panel:
    """Return a panel of the attacks among at `most` so many arguments. Each case's node is named
    after its row."""
    framework, shown = reasoner.framework, _shown(reasoner, dispute, most)
    names = {a: "default" if a == DEFAULT else f"c{reasoner.row(a)}" for a in shown}
    edges = [(a, b) for b in sorted(shown) for a in framework.attackers(b) if a in names]
    target, marks = {a: b for a, b in edges if b < a}, {a: _mark(dispute, a) for a in shown}
    supports = ((a, b) for b in shown for a in framework.supporters(b) if a in names)
    panel = Panel(
        {names[a]: _node(reasoner, a, marks[a], target.get(a, DEFAULT)) for a in shown},
        {(names[a], names[b]): _attack(reasoner, a, b) for a, b in edges}
        | {(names[a], names[b]): _SUPPORT for a, b in supports},
    )
    if len(shown) < len(framework):
        which = "that " if dispute is None else "that apply and "
        panel.left_out = (
            f"Shown: {len(shown) - 1:,} of {len(framework) - 1:,} distinct cases, chosen from"
            f" those {which}lead to the default."
        )
    return _keyed(panel, marks.values())


@checking_types
def attack_graph(reasoner: AACBR, case: SituationLike | None = None, most: int = NODES) -> Drawing:
    """Draw the framework of a `reasoner`, with at `most` so many arguments. With a new `case`, the
    arguments carry their grounded labels."""
    dispute = None if case is None else reasoner.dispute(case)
    panel = attack_panel(reasoner, dispute, most)
    return _captioned(panel, reasoner, dispute, _shown(reasoner, dispute, most))


@checking_types
def dispute_tree(dispute: Dispute, most: int = NODES) -> Drawing:
    """Draw the smallest tree of a `dispute`, with at `most` so many nodes. If the default is
    undecided, draw the chain of attacks that leaves it so."""
    reasoner, tree = dispute.reasoner, dispute.tree
    if tree is None:
        path = dispute.blocking_path
        panel = Panel(
            {f"a{a}": _node(reasoner, a, "undecided") for a in path},
            {(f"a{a}", f"a{b}"): "" for b, a in (*pairwise(path), path[:-3:-1])},
        )
        note = "Shown: one chain of attacks that leaves the default undecided."
        return _captioned(_keyed(panel, ["undecided"]), reasoner, dispute, path, note)
    shown, queue = {tree: 0}, deque([tree])
    while queue:  # cases that apply come first: they are the real dispute
        children = sorted(
            queue.popleft().children, key=lambda child: dispute.is_irrelevant(child.argument)
        )
        for child in children:
            if child not in shown and len(shown) < most and child.argument != NEW:
                shown[child] = len(shown)
                queue.insert(len(queue) if dispute.is_irrelevant(child.argument) else 0, child)
    panel, parent = Panel(), {child: node.argument for node in shown for child in node.children}
    marks = {node: _mark(dispute, node.argument) for node in shown}
    for node, at in shown.items():
        panel.nodes[f"n{at}"] = _node(
            reasoner, node.argument, marks[node], parent.get(node, DEFAULT)
        )
        panel.edges |= {
            (f"n{shown[c]}", f"n{at}"): _attack(reasoner, c.argument, node.argument)
            for c in node.children
            if c in shown
        }
    if len(shown) < (total := sum(node.argument != NEW for node in tree.nodes())):
        panel.left_out = f"Shown: {len(shown):,} of the {total:,} boxes of the tree."
    note = "Only the attacks that settle the outcome are drawn."
    arguments = [node.argument for node in shown]
    return _captioned(_keyed(panel, marks.values()), reasoner, dispute, arguments, note)
