"""Words for what a proof leaves out, which a verdict and its certificate share."""

from cbr.definitions.language import Property
from cbr.definitions.properties import a_fortiori, nearest_cases, own_cases, respects_precedent

# What every casebase in a search of all casebases is like.
SEARCHED = "no blanks, two outcomes, the default -, and only factors that favour +"


def added_cases(property: Property, model: str, learned: bool) -> str:
    """Say what the cases that a `property` adds to a `model` leave out, if they leave out anything.
    `learned` says that the model may have learned directions or thresholds."""
    if property.holds in (nearest_cases, own_cases, a_fortiori, respects_precedent):
        return ""
    lacking = {"reason": "gives no reason", "hierarchy": "records no findings", "own": "comes last"}
    parts = [lacking[model]] if model in lacking else []
    if learned:
        parts.append("changes no direction or threshold")
    return f"an added case {' and '.join(parts)}" if parts else ""
