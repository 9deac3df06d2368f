"""Several states of one graph, one above the other, with each node in the same place."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cbr.present.text.drawing import Drawing, Panel, flush_left, graph

# In points, for the 11-point font of the drawings.
_LINE, _GAP, _NARROWEST, _SWATCH = 14, 12, 460, 30
_LETTER = 6.2  # A little over the mean width of a letter.
_INCH = 72
_PLAIN = 'style="" margin="0.12,0.1" fixedsize=true'


def _laid_out(lines: Iterable[str]) -> Any:
    from cbr.present.text.graphviz import render

    return json.loads(render(graph(['graph [label=""]', *lines]).dot, "json0"))


def _moved(points: str, right: float, up: float) -> str:
    """Return a Graphviz list of `points`, shifted `right` and `up`."""
    return re.sub(
        r"(-?[\d.]+(?:e[-+]?\d+)?),(-?[\d.]+(?:e[-+]?\d+)?)",
        lambda point: f"{float(point[1]) + right:.1f},{float(point[2]) + up:.1f}",
        points,
    )


def _box(left: float, top: float, width: float, height: float) -> str:
    middle = f"{left + width / 2:.1f},{top - height / 2:.1f}"
    return f'pos="{middle}" width={width / _INCH:.3f} height={height / _INCH:.3f}'


def _text(paragraph: str, width: float) -> tuple[str, float]:
    """Return the attributes of a label that is aligned left within a `width`, and its height."""
    label = flush_left(*paragraph.split("\n"), width=int((width - 2 * _GAP) / _LETTER))
    return f"label={label} {_PLAIN}", _LINE * label.count("\\l")


def _sizes(panels: Sequence[Panel]) -> dict[str, str]:
    """Return, for each node, the attributes of a box large enough for its label in any panel."""
    looks = [entry for panel in panels for entry in panel.nodes.items()]
    measured = _laid_out(f"n{at} [{look}]" for at, (_, look) in enumerate(looks))
    sizes: dict[str, list[float]] = {}
    for (name, _), node in zip(looks, measured.get("objects", ())):
        own = float(node["width"]), float(node["height"])
        sizes[name] = list(map(max, own, sizes.get(name, own)))
    return {name: f"width={w} height={h} fixedsize=true" for name, (w, h) in sizes.items()}


def _key(panels: Sequence[Panel], notes: Sequence[str], top: float, width: float) -> Iterator[str]:
    boxes = {look: text for panel in panels for look, text in panel.boxes.items()}
    arrows = {look: text for panel in panels for look, text in panel.arrows.items()}
    entries = [*boxes.items(), *arrows.items(), *((None, note) for note in notes)]
    for at, (look, text) in enumerate(entries):
        left = 0 if look is None else _SWATCH + _GAP
        label, height = _text(text, width - left)
        yield f"key{at} [{label} shape=plaintext {_box(left, top, width - left, height)}]"
        if at < len(boxes):
            yield f'look{at} [label="" {look} fixedsize=true {_box(_GAP, top, _SWATCH, _GAP)}]'
        elif look is not None:
            for end, x in (("head", _GAP), ("tail", left)):
                yield f"{end}{at} [shape=point style=invis {_box(x, top - _LINE / 2, 1, 1)}]"
            yield f'tail{at} -> head{at} [{look} label=""]'
        top -= height + _GAP / 2


def stacked(panels: Sequence[tuple[str, Panel]], notes: Sequence[str]) -> Drawing:
    """Draw the `panels` one above the other under their titles, followed by a key and the `notes`.
    They are laid out together, once, so a node has the same place in each."""
    drawn = [panel for _, panel in panels]
    sizes = _sizes(drawn)
    edges = {edge: look for panel in drawn for edge, look in panel.edges.items()}
    whole = _laid_out(Panel({n: f'label="" {size}' for n, size in sizes.items()}, edges).lines())
    nodes = whole.get("objects", [])
    places = {node["name"]: node["pos"] for node in nodes}
    routes = {
        (nodes[e["tail"]]["name"], nodes[e["head"]]["name"]): e for e in whole.get("edges", ())
    }
    inner, height = map(float, whole["bb"].split(",")[2:])
    width = max(_NARROWEST, inner + 2 * _GAP)
    lines, top = ['graph [layout=nop2 label=""]'], 0.0
    for at, (title, panel) in enumerate(panels):
        label, above = _text(f"{title}\n{panel.left_out}", width)
        label, above = label.replace('"', '" \\l', 1), above + _LINE  # a fixed size has no margin
        frame = _box(0, top, width, above + height + 2 * _GAP)
        lines.append(f'frame{at} [{label} labelloc=t color="#bbbbbb" {frame}]')
        top -= above + height + 2 * _GAP
        for name, look in panel.nodes.items():
            place = _moved(places[name], _GAP, top + _GAP)
            lines.append(f'p{at}_{name} [{look} {sizes[name]} pos="{place}"]')
        for (tail, head), look in panel.edges.items():
            route = routes[tail, head]
            pinned = (
                f'{k}="{_moved(route[k], _GAP, top + _GAP)}"' for k in ("pos", "lp") if k in route
            )
            lines.append(f"p{at}_{tail} -> p{at}_{head} [{look} {' '.join(pinned)}]")
        top -= _GAP
    return graph([*lines, *_key(drawn, notes, top, width)])
