"""The built-in abbreviations, unfolded to their literal definitions."""

from functools import cache
from itertools import product

from bcl.errors import InputError
from bcl.space.order import Order
from bcl.space.vocabulary import Vocabulary
from bcl.syntax.formula import Formula, bounded, box, build, conjunction, diamond
from bcl.syntax.notions import unfold_notion
from bcl.syntax.observations import description
from bcl.syntax.operators import Op
from solvers.dominance import order
from solvers.runtime.limits import check_time

# 2Mon has 2 · 3^n conjuncts for each cut of the scale,
# so only small vocabularies can be written out.
MAX_EXPANDED_STATES = 4096

ABBREVIATIONS = frozenset([Op.COMPL, Op.TWO_MON, Op.CN, Op.NOTION, Op.BIAS, Op.OBSERVED])


def _states(vocabulary: Vocabulary) -> list[tuple[int, ...]]:
    """Return the ranks of every situation of a `vocabulary`, or refuse if there are too many."""
    if vocabulary.count() > MAX_EXPANDED_STATES:
        raise InputError(
            f"Compl and 2Mon are written out for at most {MAX_EXPANDED_STATES:,} situations "
            "(12 factors). Leave them symbolic."
        )
    return list(product(*(range(feature.size) for feature in vocabulary)))


def _two_mon(vocabulary: Vocabulary) -> Formula:
    """Return 2Mon written out: a bound on the outcome at one state holds at every state that is at
    least as favourable to it."""
    states = _states(vocabulary)
    names = [description(vocabulary.at(state)) for state in states]
    levels = Order.of_strength(vocabulary).levels(vocabulary.matrix(states))
    parts, count = [], len(vocabulary.outcomes)
    for x, toward in ((0, -levels), (1, levels)):
        stronger: list[list[int]] = [[] for _ in states]
        for state, other in zip(
            *(side.tolist() for side in order.set_bits(order.above(toward, toward)))
        ):
            stronger[state].append(other)
        for grade in range(x, count - 1 + x):
            bound = bounded(grade, x == 1, count)
            kept = [box((), name >> bound) for name in names]
            for name, others in zip(names, stronger):
                check_time()
                parts.append(diamond((), name & bound) >> conjunction(kept[o] for o in others))
    return conjunction(parts)


def unfold(formula: Formula, vocabulary: Vocabulary) -> Formula:
    """Return the definition of the abbreviation at the root of a `formula`. The definition may
    itself contain abbreviations."""
    match formula.op:
        case Op.COMPL:
            states = _states(vocabulary)
            return conjunction(diamond((), description(vocabulary.at(s))) for s in states)
        case Op.TWO_MON:
            return _two_mon(vocabulary)
        case Op.OBSERVED:
            return conjunction(formula.data.conjuncts())
    return unfold_notion(formula, vocabulary)


def expand(formula: Formula, vocabulary: Vocabulary) -> Formula:
    """Return a `formula` with every abbreviation replaced by its definition over a `vocabulary`.
    Compl and 2Mon grow exponentially with the number of features."""

    @cache
    def literal(node: Formula) -> Formula:
        if node.op in ABBREVIATIONS:
            return literal(unfold(node, vocabulary))
        return build(node.op, node.data, [literal(arg) for arg in node.args])

    return literal(formula)
