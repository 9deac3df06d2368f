"""The list of the built-in models. Importing it imports none of them, so `cbr --help` is quick."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cbr.reasoners.base import Reasoner


class Model(NamedTuple):
    """The registry's entry for one built-in model.

    `title` is its name in a sentence, and `path` that of its class under `cbr.reasoners`. The class
    is called with `arguments`, and with any of the `options` that the user gives.
    """

    title: str
    path: str
    arguments: Mapping[str, object] = {}
    options: tuple[str, ...] = ()

    @property
    def kind(self) -> "type[Reasoner]":
        """The model's class."""
        kind: type[Reasoner] = resolve_name(f"cbr.reasoners.{self.path}")
        return kind

    @property
    def cautious(self) -> bool:
        """Whether it is the cautious form of another model."""
        return "cautious" in self.arguments


_PRECEDENT, _AACBR = "precedent.reasoner:Precedent", "aacbr.reasoner:AACBR"
_TIERS, _SUPPORTS = "aacbr.variants:WithPreferences", "aacbr.variants:WithSupports"
_ARGUING, _CAUTIOUS = ("incoherent", "thresholds"), {"cautious": True}
MODELS = {
    "reason": Model("the reason model", _PRECEDENT, {"model": "reason"}),
    "result": Model("the result model", _PRECEDENT, {"model": "result"}),
    "aacbr": Model("AA-CBR", _AACBR, {}, _ARGUING),
    "cautious": Model("cAA-CBR", _AACBR, _CAUTIOUS, _ARGUING),
    "preferences": Model("AA-CBR with preferences", _TIERS, {}, _ARGUING),
    "cautious-preferences": Model("cautious AA-CBR with preferences", _TIERS, _CAUTIOUS, _ARGUING),
    "supported": Model("AA-CBR with supports", _SUPPORTS, {}, _ARGUING),
    "cautious-supported": Model("cautious AA-CBR with supports", _SUPPORTS, _CAUTIOUS, _ARGUING),
    "hierarchy": Model("the hierarchical model", "hierarchy.reasoner:Hierarchical"),
    "scorecard": Model("the scorecard", "scorecard.reasoner:Scorecard", {}, ("weights", "amounts")),
}
OWN = Model("a reasoner of your own", "base:Reasoner")
VERIFIED = "aacbr"  # the model that is verified unless another is named


def cautious_form(name: str) -> str:
    """Return the name of a model's cautious form, or `name` itself if it has no other."""
    form = "cautious" if name == "aacbr" else f"cautious-{name}"
    return form if form in MODELS else name


def taking(option: str) -> list[str]:
    """Return the names of the models that take this `option`, such as "thresholds"."""
    return [name for name, model in MODELS.items() if option in model.options]
