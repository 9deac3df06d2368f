"""A term that guarantees an outcome, but was not shown to be minimal."""

from dataclasses import dataclass, field

from bcl.syntax.formula import Formula
from bcl.syntax.terms import Term, term_formula


@dataclass(frozen=True, repr=False)
class Sufficient(Term):
    """A term that is proved to guarantee an outcome, and is perhaps not minimal. `Decision.axp`
    gives one when its budget runs out.

    `unsettled` names the features that were not shown to be needed. Each of the others is. The
    `vocabulary`, `bounds` and `exact` are as in any `Term`.
    """

    unsettled: tuple[str, ...] = field(default=(), compare=False)

    def to_json(self) -> dict[str, object]:  # type: ignore[override]
        """Return the conditions under the key "sufficient", so that they cannot pass for an AXp.
        "minimal" is None, for unknown, and "unsettled" lists the features in doubt."""
        return {"sufficient": super().to_json(), "minimal": None, "unsettled": list(self.unsettled)}

    def formula(self) -> Formula:
        return term_formula(super().to_json())

    def __repr__(self) -> str:
        return f"{super().__repr__()} (sufficient, but perhaps not minimal)"
