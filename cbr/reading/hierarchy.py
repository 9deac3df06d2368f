"""The `hierarchy:` key: which features and findings count for and against which."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from bcl.errors import InputError, at, suggestion
from bcl.space.vocabulary import Vocabulary
from cbr.reading.schema import mapping, text, texts

TOP = "outcome"
_SIGNS = {"for": 1, "against": 0}


class Implied(dict[str, dict[str, list[str]]]):
    """The value of a `hierarchy:` key that was made from another tool's issue tree."""


@dataclass(frozen=True)
class Hierarchy:
    """An acyclic graph with the outcome at its top, features as leaves and findings between.

    `links` gives each node's children: 1 if a present or higher child counts for it, and 0 if
    against. Children come before their parents, and the top last. One that is `implied` came from
    an issue tree, so it is not its file's default model and is not saved.
    """

    links: Mapping[str, Mapping[str, int]]
    implied: bool = False

    @property
    def findings(self) -> tuple[str, ...]:
        """Return the nodes other than the top."""
        return tuple(self.links)[:-1]

    def to_json(self) -> dict[str, dict[str, list[str]]]:
        """Return the value of a file's `hierarchy:` key, which keeps the findings' order."""
        return {
            node: {
                word: [child for child in children if children[child] == sign]
                for word, sign in _SIGNS.items()
                if sign in children.values()
            }
            for node, children in reversed(list(self.links.items()))
        }

    def ways(self) -> dict[str, set[int]]:
        """Return, for each node and leaf, the signs of its paths to the top: 1 for a path along
        which it counts for the outcome, and 0 for one along which it counts against."""
        ways = {TOP: {1}}
        for node, children in reversed(list(self.links.items())):
            for child, sign in children.items():
                ways.setdefault(child, set()).update(int(way == sign) for way in ways[node])
        return ways

    def sides(self) -> dict[str, int]:
        """Return the side of each leaf that counts only one way towards the top."""
        ways = self.ways().items()
        return {name: min(way) for name, way in ways if name not in self.links and len(way) == 1}

    def check(self, vocabulary: Vocabulary) -> None:
        """Refuse names that do not suit the features of a `vocabulary`."""
        kinds = {feature.name: feature.kind for feature in vocabulary}
        for node, children in self.links.items():
            if node != TOP and node in kinds:
                raise InputError(f"{node!r} is both a finding and a feature. Rename one.")
            for leaf in (child for child in children if child not in self.links):
                if leaf not in kinds:
                    raise InputError(
                        f"{leaf!r}, under {node!r}, is neither a feature nor a finding"
                        f" with children of its own. {suggestion(leaf, [*kinds, *self.findings])}"
                    )
                if kinds[leaf] == "category":
                    raise InputError(
                        f"{leaf!r} is a category, so it cannot count for or against"
                        f" {node!r}. Give its values an order, under dimensions."
                    )


def _children(entry: object) -> dict[str, int]:
    given, children = mapping(entry, "a node", _SIGNS), {}
    for word, sign in _SIGNS.items():
        for child in texts(given.get(word), repr(word)):
            if child in children:
                raise InputError(f"{child!r} is listed twice. Keep one.")
            children[child] = sign
    if not children:
        raise InputError("it has no children. List some, as in {for: [a], against: [b]}.")
    return children


def _in_order(links: Mapping[str, Mapping[str, int]]) -> list[str]:
    """Return the nodes lowest first and then by name, whatever their order in the file."""
    heights: dict[str, int] = {}
    try:
        for name in TopologicalSorter(links).static_order():
            heights[name] = 1 + max((heights[child] for child in links.get(name, ())), default=0)
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise InputError(f"there is a cycle: {cycle}. Remove one of its links.") from None
    return sorted(links, key=lambda node: (heights[node], node))


def parse_hierarchy(given: object) -> Hierarchy:
    """Check and read what is `given` under `hierarchy:`."""
    links, entries = {}, mapping(given, "hierarchy")
    with at("hierarchy"):
        for key, entry in entries.items():
            node = text(key, "a node's name")
            if node in links:
                raise InputError(f"{node!r} is given twice. Keep one.")
            with at(repr(node)):
                links[node] = _children(entry)
        if TOP not in links:
            raise InputError(f"it has no top. Add one, as in {TOP}: {{for: [a], against: [b]}}.")
        order = _in_order(links)
        linked = {child for children in links.values() for child in children}
        for node in order:
            if node != TOP and node not in linked:
                raise InputError(
                    f"{node!r} does not lead to {TOP!r}. List it under another node, or remove it."
                )
    return Hierarchy({node: links[node] for node in order}, isinstance(given, Implied))
