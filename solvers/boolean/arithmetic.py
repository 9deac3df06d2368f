"""Comparisons and counting on circuits. A number is a sequence of bits, least significant first."""

from collections.abc import Sequence

from solvers.boolean.circuit import FALSE, TRUE, Circuit

Bits = Sequence[int]


def literals(bits: Bits, number: int) -> list[int]:
    """Return the literals that all hold just when the `bits` spell `number`."""
    return [bit if number >> place & 1 else -bit for place, bit in enumerate(bits)]


def at_least(circuit: Circuit, bits: tuple[int, ...], number: int) -> int:
    """Return a literal that holds when the `bits` spell `number` or more."""
    if number <= 0:
        return TRUE
    if number >> len(bits):
        return FALSE
    result = circuit.comparisons.get((bits, number))
    if result is None:
        half = 1 << len(bits) - 1
        lower = at_least(circuit, bits[:-1], number % half)
        join = circuit.and_ if number >= half else circuit.or_
        result = circuit.comparisons[bits, number] = join(bits[-1], lower)
    return result


def at_most_as(circuit: Circuit, left: Bits, right: Bits) -> int:
    """Return a literal that holds when the number `left` is at most the number `right`."""
    result = TRUE
    for a, b in zip(left, right):
        result = circuit.and_(circuit.or_(-a, b), circuit.or_(circuit.and_(-a, b), result))
    return result


def equal(circuit: Circuit, left: Bits, right: Bits) -> int:
    """Return a literal that holds when `left` and `right` spell the same number."""
    return circuit.all(circuit.same(a, b) for a, b in zip(left, right) if a != b)


def more_than(circuit: Circuit, counted: Sequence[int], bound: int) -> int:
    """Return a literal that holds when more than `bound` of the `counted` literals do.

    This is the sequential counter of Sinz (2005).
    """
    reached = [TRUE] + [FALSE] * (bound + 1)
    for literal in counted:
        for count in range(bound + 1, 0, -1):
            reached[count] = circuit.or_(reached[count], circuit.and_(literal, reached[count - 1]))
    return reached[-1]
