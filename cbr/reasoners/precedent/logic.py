"""BCL questions over the CMprec models of a casebase."""

from bcl.deciding.problem import Answer, Engine, entails, satisfiable
from bcl.errors import InputError, checking_types
from bcl.options import either, option
from bcl.syntax.formula import Formula
from bcl.syntax.text import as_formula
from cbr.casebase import Casebase
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.dominance import pairwise


def formula_for(casebase: Casebase, formula: Formula | str) -> Formula:
    """Parse a `formula` about a `casebase`. It may use t(0) and t(1) only if the outcomes are
    ordered."""
    if isinstance(formula, str) and not casebase.ordered:
        from bcl.syntax.parser import parse

        return parse(formula, casebase.vocabulary.outcomes, ordered=False)
    return as_formula(formula, casebase.vocabulary)


def require_exact(casebase: Casebase) -> None:
    """Refuse to translate a `casebase` that has blanks or a tolerance."""
    if casebase.tolerance:
        raise InputError(f"the logic compares outcomes exactly. Leave out {option('tolerance')}.")
    if casebase.blanks is not None:
        raise InputError(
            "the casebase has blanks, and a case with a blank is no single state, so there is no"
            f" translation into the logic. Leave those cases out with {option('missing', 'drop')},"
            f" or give the blanks a value with {option('fill')}."
        )


def premises(precedent: Precedent) -> Formula:
    """Return the translation, and the constraints on the state where a question is evaluated."""
    require_exact(precedent.casebase)
    forcing = precedent.without_index() if pairwise.required() else precedent
    if clash := forcing.whole.anchors.clash():
        first, second = precedent.casebase.ids(clash)
        raise InputError(
            f"the casebase is inconsistent ({first} conflicts with {second}), so it has no model "
            "and everything would be vacuously valid. See "
            + either("`check` and `cbr.repair`.", "`cbr check` and `cbr repair`.")
        )
    return forcing.translation & precedent.casebase.constraint


@checking_types
def possible(
    precedent: Precedent,
    formula: Formula | str,
    engine: Engine = "sat",
    timeout: float | None = None,
) -> Answer:
    """Return whether the `formula` is true at some state of some model of a `precedent`. The
    `engine` is "sat" or "smt", and after `timeout` seconds the answer is unknown."""
    with pairwise.instead_of_index(engine == "smt"):
        question = premises(precedent) & formula_for(precedent.casebase, formula)
        return satisfiable(question, models="CMprec", engine=engine, timeout=timeout)


@checking_types
def follows(
    precedent: Precedent,
    formula: Formula | str,
    engine: Engine = "sat",
    timeout: float | None = None,
) -> Answer:
    """Return whether the `formula` is true at every state of every model of a `precedent`. The
    `engine` is "sat" or "smt", and after `timeout` seconds the answer is unknown."""
    question = formula_for(precedent.casebase, formula)
    with pairwise.instead_of_index(engine == "smt"):
        given = [premises(precedent)]
        return entails(given, question, models="CMprec", engine=engine, timeout=timeout)
