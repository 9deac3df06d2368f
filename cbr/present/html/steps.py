"""A case in a hierarchy, from its facts through the findings to the outcome."""

from bcl.space.vocabulary import Situation
from cbr.present.pictures.hierarchy import settled_by, worded
from cbr.present.text.blocks import Block, Heading, Items, Text
from cbr.present.text.comparing import cells
from cbr.present.text.words import cite_all, named
from cbr.reading.hierarchy import TOP, signs
from cbr.reasoners.hierarchy.reasoner import Hierarchical


def steps(reasoner: Hierarchical, situation: Situation) -> list[Block]:
    """List each finding and then the outcome, with what follows there for a `situation`, by which
    precedent, and what bears on it. Open steps are listed too."""
    found, vocabulary = reasoner.steps(situation), reasoner.vocabulary
    settled, lines = dict[str, str](), list[Block]()

    def part(name: str) -> str:
        if name in settled:
            return f"{name} ({settled[name]})"
        index = vocabulary.index(name)
        return f"{named(vocabulary[index])} ({cells([situation], index)[0]})"

    def cited(rows: list[int]) -> str:
        if reasoner.why_searched:
            return cite_all(reasoner.casebase, rows) + (", together" if rows[1:] else "")
        return cite_all(reasoner.casebase, rows, 1)

    for node in reasoner.nodes:
        own = [step for step in found if step.node is node]
        values = [worded(reasoner, node, step.value) for step in own]
        settled[node.name] = " and ".join(values) or "open"
        links = reasoner.hierarchy.links[node.name].items()
        grounds = Text("; ").join(
            (f"{value} " if own[1:] else "") + settled_by(reasoner, step, cited)
            for value, step in zip(values, own)
        )
        name, sides = node.name, ["Against it", "For it"]
        if name == TOP:
            name, sides = "The outcome", [f"For {worded(reasoner, node, x)}" for x in (0, 1)]
        parts = {
            sides[side]: ", ".join(part(child) for child, link in links if side in signs(link))
            for side in (1, 0)
        }
        lines += [
            f"{name}: {settled[node.name]}, " + (grounds or "since no precedent settles it") + ".",
            Items([f"{title}: {listed}" for title, listed in parts.items() if listed]),
        ]
    return [Heading("From the facts, through the findings, to the outcome"), Items(lines)]
