"""Graphs, as DOT and SVG."""

import html
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from bcl.space.features import Feature

NODES = 30  # drawn unless the caller asks for more; a matter of taste
FONT = 'fontname="Helvetica,Arial,sans-serif"'
# Each label has its own border and word as well as its own colour.
LOOKS = {
    "in": 'fillcolor="#cdebd3" penwidth=2.4',
    "out": 'fillcolor="#f4f4f4" style="rounded,filled,dashed" color="#777777"',
    "undecided": 'fillcolor="#fdeec2" peripheries=2',
    "apart": 'fillcolor="white" style="rounded,filled,dotted" color="#777777" fontcolor="#555555"',
    "": 'fillcolor="white"',
}
SIDES = ('fillcolor="#fde3c8" style=filled', 'fillcolor="#d3e5f7"')

_CAPTION = 78  # characters in a line: about as wide as three boxes
# Graphviz measures text in a narrower font than ours, and would cut a caption off. A blank first
# line holds the width: a space is about half a letter.
_OPENING = '"' + " " * (2 * _CAPTION) + "\\l"
_CODES = 20  # A caption spells out at most this many feature names; more would outgrow the picture.


@dataclass(frozen=True)
class Drawing:
    """A graph in the `dot` language. It displays in notebooks."""

    dot: str

    @cached_property
    def svg(self) -> str:
        """The drawing as SVG, laid out by Graphviz."""
        from cbr.present.text.graphviz import render

        text = render(self.dot, "svg")
        return text[text.index("<svg") :]

    def captioned(self, line: str) -> "Drawing":
        """Return this drawing with a `line` added at the start of its caption."""
        start = f"label={_OPENING}"
        return Drawing(self.dot.replace(start, start + flush_left(line)[1:-1], 1))

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass
class Panel:
    """The `nodes` and `edges` of a graph, each with its DOT attributes. `boxes` and `arrows` say
    what each look means, and `left_out` what was not drawn."""

    nodes: dict[str, str] = field(default_factory=dict)
    edges: dict[tuple[str, str], str] = field(default_factory=dict)
    boxes: dict[str, str] = field(default_factory=dict)
    arrows: dict[str, str] = field(default_factory=dict)
    left_out: str = ""

    def lines(self) -> list[str]:
        """Return the nodes and edges as DOT statements."""
        return [f"{name} [{look}]" for name, look in self.nodes.items()] + [
            f"{tail} -> {head} [{look}]" for (tail, head), look in self.edges.items()
        ]


def dot_label(*paragraphs: str, width: int = 26, most: int = 7) -> str:
    """Return the `paragraphs` as a quoted DOT label, with special characters escaped. Each is
    wrapped to a `width`, in at `most` so many lines."""
    lines = []
    for paragraph in filter(None, paragraphs):
        printable = "".join(c if c.isprintable() else " " for c in paragraph)
        lines += textwrap.wrap(
            printable, width, max_lines=most, placeholder=" …", break_on_hyphens=False
        )
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'


def standing_for(id: str) -> str:
    """Return the DOT attribute that marks a node as the case with this `id`, for `with_links`."""
    return "class=case" + id.encode(errors="surrogatepass").hex()


def with_links(svg: str, address: Callable[[str], str | None]) -> str:
    """Return the `svg` with each case's node linked to the `address` of its id, if it has one."""

    def linked(node: re.Match[str]) -> str:
        target = address(bytes.fromhex(node[1]).decode(errors="surrogatepass"))
        return f'<a href="{html.escape(target)}">{node[0]}</a>' if target else node[0]

    return re.sub(r'(?s)<g id="\w+" class="node case([0-9a-f]+)">.*?</g>', linked, svg)


def flush_left(*paragraphs: str, width: int = _CAPTION) -> str:
    """Return a label as `dot_label` does, but with each line aligned to the left."""
    pieces = re.findall(r"\\.|[^\\]+", dot_label(*paragraphs, width=width)[1:-1] + "\\n")
    return '"' + "".join("\\l" if piece == "\\n" else piece for piece in pieces) + '"'


def graph(body: Iterable[str], *caption: str, direction: str = "RL") -> Drawing:
    """Return a drawing of the DOT statements in `body`, with a `caption`."""
    label = _OPENING + flush_left(*caption)[1:]
    head = [
        f"graph [{FONT} fontsize=11 rankdir={direction} nodesep=0.2 ranksep=0.5 pad=0.25]",
        f"graph [label={label} labeljust=l]",
        f'node [{FONT} fontsize=11 shape=box style="rounded,filled" margin="0.26,0.07"]',
        'edge [color="#444444" arrowsize=0.8]',
    ]
    return Drawing("digraph cases {\n" + "".join(f"  {line}\n" for line in (*head, *body)) + "}\n")


def codes(features: Iterable[Feature]) -> list[str]:
    """Return caption lines that give the description behind the name of each of these
    `features`."""
    lines = [f"{f.name}: {f.description}" for f in dict.fromkeys(features) if f.description]
    more = [f"The casebase describes {len(lines) - _CODES:,} more."] if len(lines) > _CODES else []
    return lines[:_CODES] + more
