"""Formulas that may be given as text."""

from bcl.space.vocabulary import Vocabulary
from bcl.syntax.formula import Formula


def as_formula(given: Formula | str, vocabulary: object = None) -> Formula:
    """Return the `given` formula, parsed if it is text. If `vocabulary` is a `Vocabulary`, the text
    may name its outcomes."""
    if isinstance(given, Formula):
        return given
    from bcl.syntax.parser import parse  # its library is slow to load

    return parse(given, vocabulary.outcomes) if isinstance(vocabulary, Vocabulary) else parse(given)
