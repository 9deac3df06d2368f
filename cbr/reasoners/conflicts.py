"""Descriptions of when a reasoner's cases conflict, for code that must compute the conflicts
itself."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from cbr.reasoners.forcing import Forcing
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.definitions.algebra import Opposed
    from cbr.definitions.hierarchy import Node


class Twins(NamedTuple):
    """Cases conflict when they have the same number among the `kinds`, and different outcomes."""

    kinds: Array


class Tables(NamedTuple):
    """Cases conflict as the `opposed` tables of a definition say."""

    opposed: "Sequence[Opposed]"


class AtNodes(NamedTuple):
    """Cases conflict when they clash at one of the `nodes` of a hierarchy."""

    nodes: "Sequence[Node]"


Form = Twins | Tables | AtNodes | Forcing
