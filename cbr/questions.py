"""Yes/no questions as plain data, so that a certificate can say exactly what was asked."""

from dataclasses import dataclass, field
from typing import Any, Literal

from bcl.classifier import Holds
from bcl.decide import Answer, Engine, Models, entails, satisfiable
from bcl.formula import Formula, as_formula, conjunction
from bcl.vocabulary import Feature, Vocabulary
from cbr.casebase import Casebase
from cbr.precedent.logic import follows, formula_for, possible
from cbr.precedent.model import Precedent
from cbr.reasoner import Reasoner, fit


@dataclass(frozen=True)
class Question:
    kind: Literal["check", "verify", "verify-all", "sat", "valid", "holds"]
    model: str | None = None
    options: dict[str, Any] = field(default_factory=dict)  # of the reasoner, or of `verify_all`
    property: str | None = None
    formula: str | None = None
    premises: tuple[str, ...] = ()
    case: dict[str, Any] | None = None
    atoms: tuple[str, ...] | None = None
    pro: tuple[str, ...] = ()
    con: tuple[str, ...] = ()
    models: Models = "CM"

    def reasoner(self, casebase: Casebase) -> Reasoner:
        return fit(casebase, self.model, **self.options)

    def vocabulary(self, formula: Formula) -> Vocabulary:
        """For a question about no casebase: the atoms given, or else the formula's own."""
        names = formula.names() if self.atoms is None else self.atoms
        sided = Vocabulary.of_sides(self.pro, self.con)
        numeric = formula.thresholds()
        return Vocabulary(
            Feature(
                name,
                "numeric" if name in numeric else "factor",
                sided[sided.index(name)].side if name in sided else None,
            )
            for name in dict.fromkeys([*names, *sided.names])
        )

    def formulas(self, casebase: Casebase | None) -> tuple[Formula, Formula]:
        """(the premises, the formula)."""
        *premises, formula = (
            as_formula(text) if casebase is None else formula_for(casebase, text)
            for text in (*self.premises, self.formula or "")
        )
        return conjunction(premises), formula

    def decide(self, reasoner: Reasoner | None, engine: Engine = "sat") -> Answer:
        premises, formula = self.formulas(reasoner.casebase if reasoner else None)
        if reasoner is not None:
            assert isinstance(reasoner, Precedent)
            if self.kind == "sat":
                return possible(reasoner, premises & formula, engine)
            return follows(reasoner, premises >> formula, engine)
        vocabulary = self.vocabulary(premises & formula)
        if self.kind == "sat":
            return satisfiable(premises & formula, vocabulary, models=self.models, engine=engine)
        return entails([premises], formula, vocabulary, models=self.models, engine=engine)

    def holds(self, reasoner: Reasoner) -> Holds:
        return reasoner.classifier.holds(self.formulas(reasoner.casebase)[1], self.case)
