"""Yes/no questions as plain data, so that a certificate can say exactly what was asked."""

from dataclasses import dataclass, field
from typing import Literal

from bcl.classifiers.classifier import Holds
from bcl.deciding.problem import Answer, Engine, Models, entails, require_model, satisfiable
from bcl.errors import InputError
from bcl.json_objects import Json
from bcl.options import option
from bcl.space.vocabulary import Vocabulary
from bcl.syntax.formula import FALSE, Formula, conjunction
from bcl.syntax.text import as_formula
from cbr.casebase import Casebase
from cbr.definitions.built_in import own_vocabulary
from cbr.definitions.properties import PropertyLike
from cbr.reasoners.base import Reasoner, require
from cbr.reasoners.fitting import fit
from cbr.reasoners.precedent.logic import follows, formula_for, possible
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.reasoners.within import Within


@dataclass(frozen=True)
class Question:
    """A yes/no question as plain data, for `certify`.

    Its `kind` is "check", "verify", "verify-all", "sat", "valid" or "holds". It may name a
    `model` with its `options` (for "verify-all", the bounds), a `property`, a `formula` with
    `premises`, and a `case`. About no casebase, a formula has `atoms`, sides `pro` and `con`,
    and a class of `models`. The model may be a `cbr.definition`, and the property a function.
    """

    kind: Literal["check", "verify", "verify-all", "sat", "valid", "holds"]
    model: object = None
    options: Json = field(default_factory=dict)  # of the reasoner, or of `verify_all`
    property: PropertyLike | None = None
    formula: str | None = None
    premises: tuple[str, ...] = ()
    case: Json | None = None
    atoms: tuple[str, ...] | None = None
    pro: tuple[str, ...] = ()
    con: tuple[str, ...] = ()
    models: Models = "CM"

    def reasoner(self, casebase: Casebase) -> Reasoner:
        """Return the question's model, fitted to a `casebase`."""
        reasoner = fit(casebase, self.model, **self.options)
        if isinstance(reasoner, Within):
            raise InputError(
                f"the checker keeps groups apart only for precedent, and not for {reasoner.title}."
                f" Leave out {option('within')}, and certify each group by itself."
            )
        if reasoner.definition.fitted:
            raise InputError(
                f"the checker cannot repeat the fit of {reasoner.title}, so it could not tell that"
                f" the model is that of these cases. To certify the cases, use"
                f" {option('model', 'result')}."
            )
        return reasoner

    def vocabulary(self, formula: Formula) -> Vocabulary:
        """Return the vocabulary of a question about no casebase: the atoms given, or else those of
        the `formula`."""
        return own_vocabulary(vars(self), formula)

    def formulas(self, casebase: Casebase | None) -> tuple[Formula, Formula]:
        """Return the conjunction of the premises, and the formula, in the terms of any
        `casebase`."""
        *premises, formula = (
            as_formula(text) if casebase is None else formula_for(casebase, text)
            for text in (*self.premises, self.formula or "")
        )
        return conjunction(premises), formula

    def decide(self, reasoner: Reasoner | None, engine: Engine = "sat") -> Answer:
        """Return the answer to "sat" or "valid", over the models of a `reasoner` if there is one,
        by an `engine`."""
        premises, formula = self.formulas(reasoner.casebase if reasoner else None)
        if reasoner is not None:
            precedent = require(reasoner, Precedent, "a question over all models")
            if self.kind == "sat":
                return possible(precedent, premises & formula, engine)
            answer = follows(precedent, premises >> formula, engine)
            if answer.result and self.premises and formula is not FALSE:
                # The formula's numbers are cuts of the grid, so it stays in the question.
                require_model(bool(possible(precedent, premises & (formula | ~formula), engine)))
            return answer
        vocabulary = self.vocabulary(premises & formula)
        if self.kind == "sat":
            return satisfiable(premises & formula, vocabulary, models=self.models, engine=engine)
        return entails([premises], formula, vocabulary, models=self.models, engine=engine)

    def holds(self, reasoner: Reasoner) -> Holds:
        """Return the answer to "holds", for a `reasoner`."""
        if self.premises:
            raise InputError('"holds" takes no premises. Write them in its formula, with ->.')
        return reasoner.classifier.holds(self.formulas(reasoner.casebase)[1], self.case)
