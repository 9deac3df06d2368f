"""Derived rules of inference, and derivations written out as text.

Every step goes through `bcl.kernel`, so nothing here needs to be trusted.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from bcl import kernel
from bcl.kernel import Theorem
from bcl.space.vocabulary import Situation
from bcl.syntax.formula import TWO_MON, Formula, atom, build, diamond, t
from bcl.syntax.observations import description
from bcl.syntax.operators import Op
from bcl.syntax.printing import latex_text


def propositional(
    conclusion: Formula, *premises: Theorem, opaque: Iterable[Formula] = ()
) -> Theorem:
    """Return the theorem `conclusion`, which must follow from the `premises` by propositional
    logic. The subformulas in `opaque` are treated as atoms."""
    chain = conclusion
    for premise in reversed(premises):
        chain = premise.formula >> chain
    theorem = kernel.tautology(chain, opaque)
    for premise in premises:
        theorem = kernel.modus_ponens(theorem, premise)
    return theorem


def box_monotone(implication: Theorem) -> Theorem:
    """Return the theorem [∅]φ → [∅]ψ, given the theorem φ → ψ as `implication`."""
    return kernel.modus_ponens(
        kernel.axiom_k(*implication.formula.args), kernel.necessitation(implication)
    )


def contradiction(
    for_one: Situation, for_zero: Situation, *, grades: Sequence[int] | None = None
) -> Theorem:
    """Return the theorem ¬(tr(c₁) ∧ tr(c₀) ∧ 2Mon) for two precedents c₁ and c₀ in conflict.

    `for_one` is the anchor of c₁, which has the higher outcome, and is no stronger than the anchor
    `for_zero` of c₀. With over two outcomes, `grades` must give their two outcomes in that order.
    """
    count = len(for_one.vocabulary.outcomes)
    if grades is None and count > 2:
        raise ValueError("on more than two outcomes, a contradiction needs the two grades")
    high, low = (1, 0) if grades is None else map(int, grades)
    instance = kernel.two_mon_instance(for_one, for_zero, 1, high)
    apart = kernel.at_most(range(high, count), low)
    here, floor = description(for_zero), apart.formula.args[0]
    decided = here & t(low)
    excluded = propositional((here >> floor) >> ~decided, apart, opaque=[here, floor])
    first, second = diamond((), description(for_one) & t(high)), diamond((), decided)
    return propositional(
        ~(first & second & TWO_MON), instance, box_monotone(excluded), kernel.dual((), decided)
    )


def _steps(theorem: Theorem) -> dict[Theorem, tuple[str, list[Theorem]]]:
    """Return the lines of a `theorem`'s derivation in order, each with its rule and its premises. A
    tautology and the uses of modus ponens on it are merged into one line."""
    steps: dict[Theorem, tuple[str, list[Theorem]]] = {}

    def visit(node: Theorem) -> None:
        root, used = node, list[Theorem]()
        while root.rule == "modus ponens":
            root, minor = root.premises
            used.insert(0, minor)
        merged = bool(used) and root.rule == "tautology"
        premises = used if merged else list(node.premises)
        for premise in premises:
            if premise not in steps:
                visit(premise)
        steps[node] = "propositional logic" if merged else node.rule, premises

    visit(theorem)
    return steps


def write(theorem: Theorem, names: Mapping[str, Formula] | None = None, latex: bool = False) -> str:
    """Return the derivation of a `theorem` as numbered lines of text or, with `latex`, as a table.
    `names` maps abbreviations to the long subformulas that they stand for."""
    short = {formula: atom(name) for name, formula in (names or {}).items()}

    @cache
    def abridged(node: Formula) -> Formula:
        if node in short:
            return short[node]
        # A name may stand for the start of a conjunction, and a disjunction may be a long scale.
        parts = node.args if node.op is Op.OR else node.operands
        return build(node.op, node.data, map(abridged, parts))

    steps = _steps(theorem)
    number = {step: at for at, step in enumerate(steps, 1)}
    rows = [
        ("let", atom(name).iff(formula), "abbreviation") for name, formula in (names or {}).items()
    ]
    for step, (rule, premises) in steps.items():
        cited = ", ".join([rule, *(str(number[premise]) for premise in premises)])
        rows.append((f"{number[step]}.", abridged(step.formula), cited))
    if not latex:
        return "\n".join(
            f"{label:>4} {formula.unicode()}    [{why}]" for label, formula, why in rows
        )
    lines = [
        rf"{label} & ${formula.latex()}$ & {latex_text(why.replace('⟨X⟩', 'the diamond'))} \\"
        for label, formula, why in rows
    ]
    head = r"\noindent\begin{tabular}{rp{0.58\linewidth}p{0.24\linewidth}}"
    return "\n".join([head, *lines, r"\end{tabular}"])
