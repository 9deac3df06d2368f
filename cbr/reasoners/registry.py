"""The list of the built-in reasoners. Importing it imports none of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Model(NamedTuple):
    """The registry's entry for one built-in model.

    `title` is its name in a sentence. `reasoner` is the path of its class under `cbr.reasoners`.
    That class is called with `arguments`, and with any of the `options` that the user gives.
    `abilities` names what it can do that not every reasoner can.
    """

    title: str
    reasoner: str
    arguments: Mapping[str, Any]
    options: tuple[str, ...] = ()
    abilities: frozenset[str] = frozenset()


_PRECEDENT, _AACBR = "precedent.reasoner.Precedent", "aacbr.reasoner.AACBR"
_BINDING = frozenset(["precedents", "repair", "sides", "within", "blanks", "grades", "merits"])
_ARGUING = ("incoherent", "thresholds"), frozenset(["attacks"])
_CAUTIOUS = _ARGUING[0], _ARGUING[1] | {"cautious"}
_TIERS, _SUPPORTS = "aacbr.variants.WithPreferences", "aacbr.variants.WithSupports"

MODELS = {
    "reason": Model(
        "the reason model", _PRECEDENT, {"model": "reason"}, (), _BINDING | {"reasons"}
    ),
    "result": Model("the result model", _PRECEDENT, {"model": "result"}, (), _BINDING),
    "aacbr": Model("AA-CBR", _AACBR, {}, *_ARGUING),
    "cautious": Model("cAA-CBR", _AACBR, {"cautious": True}, *_CAUTIOUS),
    "preferences": Model("AA-CBR with preferences", _TIERS, {}, *_ARGUING),
    "cautious-preferences": Model(
        "cautious AA-CBR with preferences", _TIERS, {"cautious": True}, *_CAUTIOUS
    ),
    "supported": Model("AA-CBR with supports", _SUPPORTS, {}, *_ARGUING),
    "cautious-supported": Model(
        "cautious AA-CBR with supports", _SUPPORTS, {"cautious": True}, *_CAUTIOUS
    ),
    "hierarchy": Model(
        "the hierarchical model",
        "hierarchy.reasoner.Hierarchical",
        {},
        (),
        frozenset(["repair", "merits", "findings"]),
    ),
}
VERIFIED = "aacbr"  # the model that is verified unless another is named


def cautious_form(name: str) -> str:
    """Return the name of a model's cautious form, or `name` itself if it has no other."""
    form = "cautious" if name == "aacbr" else f"cautious-{name}"
    return form if form in MODELS else name


def able(ability: str) -> list[str]:
    """Return the names of the models that have this ability or option."""
    return [name for name, model in MODELS.items() if ability in (*model.abilities, *model.options)]
