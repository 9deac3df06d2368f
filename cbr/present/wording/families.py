"""Which wording each family of reasoners has. A new family needs one line here."""

from cbr.present.wording.aacbr import AACBRWording
from cbr.present.wording.base import DefinedWording, Wording
from cbr.present.wording.hierarchy import HierarchyWording
from cbr.present.wording.precedent import PrecedentWording
from cbr.present.wording.scorecard import ScorecardWording
from cbr.present.wording.trained import TrainedWording, is_trained
from cbr.present.wording.within import WithinWording
from cbr.reasoners.aacbr.reasoner import AACBR
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts.twins import Twins
from cbr.reasoners.hierarchy.reasoner import Hierarchical
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.reasoners.within import Within

_WORDINGS: dict[type[Reasoner], type[Wording]] = {
    Precedent: PrecedentWording,
    AACBR: AACBRWording,
    Hierarchical: HierarchyWording,
}


def wording(reasoner: Reasoner) -> Wording:
    """Return the `Wording` of a `reasoner`'s answers. A user's subclass that may predict otherwise
    than its family gets the default one, since the family's reasons need not be its own."""
    if is_trained(reasoner):
        return TrainedWording(reasoner)
    if isinstance(reasoner, Within):
        return WithinWording(reasoner, wording)
    if reasoner.model == "scorecard" and reasoner.is_encoded:  # by name, to spare its import
        return ScorecardWording(reasoner)
    for family, words in _WORDINGS.items():
        if isinstance(reasoner, family) and reasoner.is_encoded:
            return words(reasoner)
    return Wording(reasoner) if isinstance(reasoner.conflicts, Twins) else DefinedWording(reasoner)
