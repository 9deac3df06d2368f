"""A hierarchy as a graph, with what is settled for a case or where cases clash."""

from collections import Counter
from collections.abc import Callable

from bcl.errors import listing
from bcl.space.vocabulary import Situation
from cbr.definitions.hierarchy import Node
from cbr.phrases import count
from cbr.present.text.comparing import cells
from cbr.present.text.drawing import LOOKS, Drawing, dot_label, graph
from cbr.present.text.words import named, outcome
from cbr.reading.hierarchy import TOP, signs
from cbr.reasoners.hierarchy.reasoner import Hierarchical, Step

Look = tuple[list[str], str]  # what is written under a name, and a key of LOOKS


def said(reasoner: Hierarchical, node: Node, value: int) -> str:
    """Return the word for a `value` at a `node`: an outcome at the top, and otherwise "true" or
    "false"."""
    return (reasoner.vocabulary.outcomes if node.name == TOP else ("false", "true"))[value]


def worded(reasoner: Hierarchical, node: Node, value: int) -> str:
    """Return a `value` at a `node` as it reads in a sentence, where an outcome may carry its
    column's name."""
    word = said(reasoner, node, value)
    return outcome(reasoner.casebase, word) if node.name == TOP else word


def settled_by(reasoner: Hierarchical, step: Step, cite: Callable[[list[int]], str]) -> str:
    """Say what settles a `step`, with a function that can `cite` some rows."""
    if step.node.name in reasoner.asserted:
        return "as asserted"
    if not step.node.rule:
        return "by " + cite(step.rows)
    rule = f"by its rule ({step.node.rule})"
    # After a search, the steps below need not show all that this one rests on.
    return rule + " and " + cite(step.rows) if reasoner.why_searched and step.rows else rule


def _settled(reasoner: Hierarchical, situation: Situation) -> dict[str, Look]:
    looks: dict[str, Look] = {}
    steps, casebase = reasoner.steps(situation), reasoner.casebase
    most = None if reasoner.why_searched else 1
    for node in reasoner.nodes:
        own = [step for step in steps if step.node is node]
        lines = [
            f"{worded(reasoner, node, step.value)}, "
            + settled_by(reasoner, step, lambda rows: listing(casebase.ids(rows[:most]), 3))
            for step in own
        ]
        look = ("out", "in")[own[0].value] if len(own) == 1 else "undecided"
        looks[node.name] = lines or ["open"], look
    for leaf in reasoner.hierarchy.ways().keys() - looks.keys():
        word = cells([situation], reasoner.vocabulary.index(leaf))[0]
        looks[leaf] = [word], {"present": "in", "absent": "out"}.get(word, "")
    return looks


def drawn(reasoner: Hierarchical, situation: Situation | None) -> Drawing:
    """Draw the hierarchy of a `reasoner`. With a `situation`, show what settles each finding;
    without one, show where cases conflict."""
    hierarchy, top = reasoner.hierarchy, reasoner.nodes[-1]
    lower, higher = (worded(reasoner, top, value) for value in (0, 1))
    caption = [
        "A solid arrow counts for, and a dashed one against. At the outcome, a solid arrow counts"
        f" for {higher}, and a dashed one for {lower}."
    ]
    if situation is None:
        looks: dict[str, Look] = {
            node.name: ([f"{count(int(flags.sum()), 'case')} conflict here"], "undecided")
            for node, flags in reasoner.conflicts.involved.items()
        }
        broken = Counter(name for own in reasoner.conflicts.breaches.values() for name in own)
        for name, cases in broken.items():
            looks[name] = [f"broken by {count(cases, 'case')}"], "undecided"
    else:
        looks = _settled(reasoner, situation)
        caption.append("Under each finding is what settles it, or “open” if nothing does.")
    if hierarchy.rules:
        caption.append("A node that is marked (all) or (any) is fixed by that rule.")
    if reasoner.conflicts.fitting is None:
        caption.append("The casebase is inconsistent.")
    places, lines = {name: at for at, name in enumerate(hierarchy.ways())}, []
    for name, at in places.items():
        words, look = looks.get(name, ([], ""))
        leaf = name not in hierarchy.links
        title = named(reasoner.vocabulary[reasoner.vocabulary.index(name)]) if leaf else name
        if name in hierarchy.rules:
            title += f" ({hierarchy.rules[name]})"
        if name == TOP:
            title += f": {higher} or {lower}"
        lines.append(f"n{at} [label={dot_label(title, *words, width=32)} {LOOKS[look]}]")
        lines += [
            f"n{places[child]} -> n{at}" + (" [style=dashed arrowhead=tee]" if not sign else "")
            for child, link in hierarchy.links.get(name, {}).items()
            for sign in signs(link)
        ]
    return graph(lines, *caption, direction="LR")
