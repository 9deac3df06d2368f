"""The `hierarchy:` key: which features and findings count for and against which."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from bcl.errors import InputError, at, suggestion
from bcl.space.vocabulary import Vocabulary
from cbr.reading.schema import mapping, text, texts

TOP = "outcome"
BOTH = 2  # the link to a child that is listed both for and against its parent
RULES = ("all", "any")
_SIGNS = {"for": 1, "against": 0}

Entry = dict[str, list[str] | str]  # a node, as a file has it


class Implied(dict[str, Entry]):
    """The value of a `hierarchy:` key that was made from another tool's issue tree."""


class NodeReason(NamedTuple):
    """The `children` that a case gives as its reason for a `value` at a node. The reason lapses if
    the case is given another value."""

    value: int
    children: tuple[str, ...]


def signs(link: int) -> tuple[int, ...]:
    """Return the ways in which a child with this `link` counts: 1 for, and 0 against."""
    return (1, 0) if link == BOTH else (link,)


@dataclass(frozen=True)
class Hierarchy:
    """An acyclic graph with the outcome at its top, features as leaves and findings between.

    `links` gives each node's children: 1 if a present or higher child counts for it, 0 if
    against, and BOTH if both. Children come before their parents, and the top last. One that is
    `implied` came from an issue tree, so it is not its file's default model and is not saved.
    `rules` has "all" or "any" for each node that is fixed, and not left to precedent.
    """

    links: Mapping[str, Mapping[str, int]]
    implied: bool = False
    rules: Mapping[str, str] = field(default_factory=dict)

    @property
    def findings(self) -> tuple[str, ...]:
        """Return the nodes other than the top."""
        return tuple(self.links)[:-1]

    def to_json(self) -> dict[str, Entry]:
        """Return the value of a file's `hierarchy:` key, which keeps the findings' order."""
        entries: dict[str, Entry] = {node: {} for node in reversed(list(self.links))}
        for node, entry in entries.items():
            for word, sign in _SIGNS.items():
                if listed := self.counting(node, sign):
                    entry[word] = listed
            if node in self.rules:
                entry["rule"] = self.rules[node]
        return entries

    def counting(self, node: str, sign: int) -> list[str]:
        """Return the children that count for a `node` if the `sign` is 1, or else against it."""
        return [child for child, link in self.links[node].items() if sign in signs(link)]

    def ways(self) -> dict[str, set[int]]:
        """Return, for each node and leaf, the signs of its paths to the top: 1 for a path along
        which it counts for the outcome, and 0 for one along which it counts against."""
        ways = {TOP: {1}}
        for node, children in reversed(list(self.links.items())):
            for child, link in children.items():
                own = (int(way == sign) for way in ways[node] for sign in signs(link))
                ways.setdefault(child, set()).update(own)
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
                many = kinds[leaf] == "numeric" or vocabulary[vocabulary.index(leaf)].size != 2
                if node in self.rules and many:
                    raise InputError(
                        f"{leaf!r} is not a yes or a no, so `rule: {self.rules[node]}` at {node!r}"
                        " cannot tell whether it holds. Put it under a finding of its own, where"
                        " precedents set the threshold."
                    )
                if children[leaf] == BOTH and kinds[leaf] == "numeric":
                    raise InputError(
                        f"{leaf!r} is a number, and if it counted both ways at {node!r} no two"
                        " values could be compared. List it once, or cut it into bands."
                    )

    def check_reason(
        self, node: str, reason: NodeReason, true: Collection[str], vocabulary: Vocabulary
    ) -> None:
        """Refuse a `reason` at a `node`, unless a case whose `true` findings and present factors
        are these can give it. Its dimensions are those of a `vocabulary`."""
        if node in self.rules:
            raise InputError(
                f"it is fixed by `rule: {self.rules[node]}`, so no reason can change what it takes."
                " Remove the reason, or the rule."
            )
        children = self.links[node]
        for child in reason.children:
            if child not in children:
                raise InputError(
                    f"{child!r} is not one of its children. {suggestion(child, children)}"
                )
            if children[child] == BOTH:
                raise InputError(f"{child!r} counts both ways, so it favours no side. Remove it.")
            if child in vocabulary and vocabulary[vocabulary.index(child)].kind != "factor":
                continue
            if child not in true:
                state = "recorded as true" if child in self.links else "among the case's facts"
                raise InputError(
                    f"{child!r} is not {state}, and a reason names only what holds. Add or"
                    " remove it."
                )
            if children[child] != reason.value:
                raise InputError(f"{child!r} counts against the value that it got. Remove it.")


def _children(given: Mapping[str, object]) -> dict[str, int]:
    children: dict[str, int] = {}
    for word, sign in _SIGNS.items():
        for child in texts(given.get(word), repr(word)):
            if child in children and sign in signs(children[child]):
                raise InputError(f"{child!r} is listed twice. Keep one.")
            children[child] = BOTH if child in children else sign
    if not children:
        raise InputError("it has no children. List some, as in {for: [a], against: [b]}.")
    return children


def _rule(given: object, children: Mapping[str, int]) -> str:
    rule = text(given, "its rule").casefold()
    if rule not in RULES:
        raise InputError(
            f"{rule!r} is not a rule. Write all or any, or leave it out for precedents to decide."
        )
    for child, link in children.items():
        if link == BOTH:
            raise InputError(
                f"{child!r} counts both for and against it, so by `rule: {rule}` it would"
                f" {'never' if rule == 'all' else 'always'} hold. List it once, or remove the rule."
            )
    return rule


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
    links, rules, entries = {}, {}, mapping(given, "hierarchy")
    with at("hierarchy"):
        for key, entry in entries.items():
            node = text(key, "a node's name")
            if node in links:
                raise InputError(f"{node!r} is given twice. Keep one.")
            with at(repr(node)):
                keys = mapping(entry, "a node", [*_SIGNS, "rule"])
                links[node] = _children(keys)
                if keys.get("rule") is not None:
                    rules[node] = _rule(keys["rule"], links[node])
        if TOP not in links:
            raise InputError(f"it has no top. Add one, as in {TOP}: {{for: [a], against: [b]}}.")
        order = _in_order(links)
        linked = {child for children in links.values() for child in children}
        for node in order:
            if node != TOP and node not in linked:
                raise InputError(
                    f"{node!r} does not lead to {TOP!r}. List it under another node, or remove it."
                )
    return Hierarchy({node: links[node] for node in order}, isinstance(given, Implied), rules)
