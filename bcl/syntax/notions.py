"""The definitions of the abbreviations cn, Bias, and the notions of explanation."""

from bcl.space.vocabulary import Vocabulary
from bcl.syntax.formula import Formula, atom, box, conjunction, diamond, t
from bcl.syntax.operators import Op


def _notion(name: str, term: Formula, x: int, vocabulary: Vocabulary) -> Formula:
    """Return the definition of the notion with this `name`, said of a `term` and the outcome
    `x`."""
    inside = [vocabulary.names[i] for i in sorted(set(vocabulary.indices(term.names())))]
    if name.endswith("CXp"):
        outside = set(vocabulary.names).difference(inside)
        weak = term & t(x) & diamond(outside, ~t(x))
        tight = [box({*outside, p}, t(x)) for p in inside] if name == "CXp" else []
        return conjunction([weak, *tight])
    needed = [diamond(set(inside) - {p}, ~t(x)) for p in inside] if name in ("PImp", "AXp") else []
    implicant = box((), term >> conjunction([t(x), *needed]))
    return implicant if name.endswith("Imp") else term & implicant


def unfold_notion(formula: Formula, vocabulary: Vocabulary) -> Formula:
    """Return the definition of cn, Bias or a notion of explanation at the root of a `formula`. Any
    other formula is returned as it is."""
    match formula.op:
        case Op.CN:
            present, among = formula.data
            if among is None:
                among = [feature.name for feature in vocabulary if feature.kind == "factor"]
            true = {vocabulary.factor(name) for name in present}
            indices = sorted(true.union(vocabulary.factor(name) for name in among))
            atoms = ((index, atom(vocabulary.names[index])) for index in indices)
            return conjunction(p if index in true else ~p for index, p in atoms)
        case Op.NOTION:
            return _notion(formula.data[0], formula.args[0], formula.data[1], vocabulary)
        case Op.BIAS:
            protected, x = set(vocabulary.indices(formula.data[0])), formula.data[1]
            others = [name for i, name in enumerate(vocabulary.names) if i not in protected]
            return t(x) & diamond(others, ~t(x))
    return formula
