"""What a certificate is about: its casebase, and the reasoner with all that it learned."""

from base64 import b64decode
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bcl.json_objects import Json
from bcl.space.numbers import Array
from bcl.space.vocabulary import Feature, Situation, Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.operators import Op
from cbr.checker.form import are_names, is_count, require_keys
from cbr.checker.gates import Gates, require
from cbr.checker.logic import Theory
from cbr.definitions.algebra import FALSE, TRUE, Algebra, Point, Truth
from cbr.definitions.aspects import Docket
from cbr.definitions.cases import Cases, Definition
from cbr.definitions.orders import Order, bitset
from solvers.runtime.limits import check_time

Packed = str | dict[str, str] | Sequence[float] | Array  # numbers, as `_unpacked` reads them
_NOT_OF_FEATURES = (Op.OUTCOME, Op.BOX, Op.DIAMOND, Op.COMPL, Op.TWO_MON, Op.NOTION, Op.BIAS)


def _unpacked(stored: Packed, kind: str) -> Array:
    """Read a list of numbers, a string of digits, or {"base64": the numbers' bytes}."""
    if isinstance(stored, str):
        return np.asarray(np.frombuffer(stored.encode(), "u1").astype(kind) - 48)
    if isinstance(stored, dict):
        require_keys(stored, "list of numbers", ("base64",))
        return np.frombuffer(b64decode(stored["base64"], validate=True), kind)
    found = np.array(stored, kind)
    require(found.ndim == 1 and found.tolist() == list(stored), "a list of numbers is malformed")
    return found


def numbers(stored: Packed, below: int) -> Array:
    """Read whole numbers from 0 that are `below` a bound, such as ranks or rows."""
    found = _unpacked(stored, "<i4")
    require(((found >= 0) & (found < below)).all(), "a rank or a row is out of range")
    return found


def is_known(feature: Feature, value: object) -> bool:
    """Return whether a `value` has a rank of its own. A number in a gap shares it with others."""
    return feature.kind != "numeric" or feature.cell_of(feature.number(value)) % 2 == 1


def _feature(stored: Json) -> Feature:
    domain = ("integer", "minimum", "maximum") if stored["kind"] == "numeric" else ()
    require_keys(stored, "feature", ("name", "kind", "side", "values"), ("alias", *domain))
    feature = Feature(**stored)
    require(feature.kind in ("factor", "numeric", "ordered", "category"), "a kind is unknown")
    sides = (None,) if feature.kind == "category" else (None, 0, 1)
    require(isinstance(feature.name, str) and feature.side in sides, "a feature is malformed")
    if feature.kind != "numeric":
        listed = are_names(feature.values) and not (feature.kind == "factor" and feature.values)
        require(listed, "a feature's values are malformed")
        return replace(feature, values=tuple(feature.values))
    values = _unpacked(feature.values, "<f8")
    rising = np.isfinite(values).all() and (np.diff(values) > 0).all()
    require(rising, "a dimension's values are not in order")
    ends = (end for end in (feature.minimum, feature.maximum) if end is not None)
    require(all(end in values for end in ends), "a range's end is unknown")
    feature = replace(feature, values=values)
    require(isinstance(feature.integer, bool) and feature.size, "a range is empty or malformed")
    return feature


def _reasons(stored: Sequence[tuple[int, Json]], cases: Cases) -> dict[int, dict[int, int]]:
    """Read the reasons: for each row that has one, a rank for each feature that it names."""
    vocabulary, reasons = cases.algebra.vocabulary, dict[int, dict[int, int]]()
    for row, reason in stored:
        new = is_count(row) and row < len(cases.ranks) and row not in reasons
        require(new and not vocabulary.graded, "a reason is for no case that can take it")
        reasons[row] = {}
        for name, value in reason.items():
            feature = vocabulary[index := vocabulary.names.index(name)]
            blank = cases.blanks is not None and cases.blanks[row, index]
            fitting = feature.kind != "category" and not blank and is_known(feature, value)
            require(fitting, "a reason names no known value of an ordered feature")
            reasons[row][index] = feature.rank(value)
    return reasons


def stored_cases(stored: Json) -> Cases:
    """Read a certificate's "casebase", and reject what no casebase file could hold."""
    keys = ("outcomes", "features", "constraints", "ids", "decided", "ranks", "reasons")
    require_keys(stored, "casebase", keys, ("blanks",))
    labels = stored["outcomes"]
    require(are_names(labels) and len(labels) > 1, "its outcomes are malformed")
    vocabulary = Vocabulary(map(_feature, stored["features"]), labels)
    outcomes = numbers(stored["decided"], len(labels)).astype(int)
    ids = stored["ids"]
    require(not ids or (are_names(ids) and len(ids) == len(outcomes)), "its ids are malformed")
    ranks = np.zeros((len(outcomes), len(vocabulary)), vocabulary.dtype)
    blanks = np.zeros(ranks.shape, bool)
    for name, rows in stored.get("blanks", {}).items():
        blanks[numbers(rows, len(ranks)), vocabulary.index(name)] = True
    for index, (feature, column) in enumerate(zip(vocabulary, stored["ranks"], strict=True)):
        ranks[:, index] = numbers(column, feature.size).reshape(len(outcomes))
        if feature.kind == "numeric":
            cells = feature.cells[ranks[~blanks[:, index], index]]
            require((cells % 2).all(), "a case's number is not among the known values")
    algebra = Algebra(Gates(), vocabulary)
    cases = Cases(algebra, ranks, outcomes, {}, blanks if blanks.any() else None)
    return replace(cases, reasons=_reasons(stored["reasons"], cases))


def situation(stored: Json, vocabulary: Vocabulary) -> Situation:
    """Read a situation. It may give a feature only one value, under its name or its alias."""
    found, names = vocabulary.situation(stored), list(stored)
    if isinstance(stored, dict) and not any(name in vocabulary for name in stored):
        names = [*stored.get("facts", ()), *stored.get("values", ())]
    require(len(set(vocabulary.indices(names))) == len(names), "a feature is given twice")
    return found


def meets(constraints: Sequence[Formula], point: Point) -> Truth:
    """Return the truth of: the `point` meets the `constraints`."""
    theory = Theory(point.algebra, lambda _: (point.algebra.true, ()))
    return point.algebra.all(theory.truth(constraint, point) for constraint in constraints)


def _can_meet(constraints: Sequence[Formula], point: Point, unknown: Sequence[int]) -> bool:
    """Return whether some ranks of the `unknown` features make the `point` meet them."""
    check_time()
    if (literal := meets(constraints, point).literal) in (TRUE, FALSE):
        return literal == TRUE
    index, ranks = unknown[0], point.ranks
    for rank in range(point.algebra.vocabulary[index].size):
        tried = replace(point, ranks=(*ranks[:index], rank, *ranks[index + 1 :]))
        if _can_meet(constraints, tried, unknown[1:]):
            return True
    return False


def check_constraints(constraints: Sequence[Formula], cases: Cases) -> None:
    """Reject `constraints` that a case breaks, or that leave no situation for a claim to be of."""
    vocabulary = cases.algebra.vocabulary
    point = Algebra(Gates(), vocabulary).unknown()  # the claim's own gates must keep their numbers
    whole = (
        ~cases.blanks.any(axis=1) if cases.blanks is not None else np.ones(len(cases.ranks), bool)
    )
    for constraint in constraints:
        plain = not any(node.op in _NOT_OF_FEATURES for node in constraint.nodes())
        require(plain, "a constraint is not about the features alone")
    if not constraints:
        return
    (broken,) = on_rows([~meets(constraints, point)], point, cases.ranks[whole])
    require(not broken, "a case breaks a constraint")
    named = [vocabulary.index(name) for formula in constraints for name in formula.names()]
    unknown = list(dict.fromkeys([*named, *range(len(vocabulary))]))
    require(whole.any() or _can_meet(constraints, point, unknown), "its constraints cannot be met")


def on_finer_grid(cases: Cases, vocabulary: Vocabulary) -> Cases:
    """Return the same `cases` in a `vocabulary` that knows more numbers."""
    ranks, moves = cases.ranks.astype(int), []
    for index, (old, new) in enumerate(zip(cases.algebra.vocabulary, vocabulary)):
        moves.append([new.rank(old.value(rank)) for rank in range(old.size)])
        ranks[:, index] = np.array(moves[-1])[ranks[:, index]]
    reasons = {
        row: {index: moves[index][rank] for index, rank in named.items()}
        for row, named in cases.reasons.items()
    }
    return replace(cases, algebra=Algebra(Gates(), vocabulary), ranks=ranks, reasons=reasons)


def stored_docket(stored: Json, cases: Cases) -> Docket:
    """Read the court and the date of each of the `cases`."""
    require_keys(stored, "docket", ("details", "above", "own"))
    require(len(stored["details"]) == len(cases.ranks), "its docket is not that of its cases")
    return Docket(dict(enumerate(stored["details"])), stored["above"], stored["own"])


def admitted(cases: Cases, order: Order, incoherent: str) -> Cases:
    """Return the cases that are left if only the "majority" of twins is kept, or all "drop"."""
    keys = list(zip(map(bytes, order.levels(cases.ranks)), cases.outcomes.tolist()))
    count = Counter(keys)
    bars = (count[key] if incoherent == "majority" else 1 for key in keys)
    return cases.take(np.flatnonzero([count[k, 1 - x] < bar for (k, x), bar in zip(keys, bars)]))


def some_above(rows: Array, queries: Array) -> Array:
    """Flag each of the `queries` that some row is at or above, by comparing every pair."""
    found = np.zeros(len(queries), bool)
    for start in range(0, len(rows), 1024):
        block = rows[start : start + 1024]
        above = np.packbits(np.ones((1, len(block)), bool), axis=1).repeat(len(queries), axis=0)
        for column, asked in zip(block.T, queries.T):
            values = np.unique(column)
            table = np.packbits(column >= np.r_[values, np.inf][:, None], axis=1)
            above &= table[np.searchsorted(values, asked)]
        found |= above.any(axis=1)
    return found


def has_conflict(cases: Cases, reasoner: Definition, possible: bool = False) -> bool:
    """Return whether two `cases` conflict for every filling of their blanks or, if `possible`, for
    some. It compares every pair."""
    for _, lower, _, upper in (reasoner.possibly_opposed if possible else reasoner.opposed)(cases):
        lower = lower[(lower <= upper.max(axis=0)).all(axis=1)] if len(upper) else lower[:0]
        upper = upper[(upper >= lower.min(axis=0)).all(axis=1)] if len(lower) else upper[:0]
        if some_above(upper, lower).any():
            return True
    return False


def on_rows(truths: Sequence[Truth], point: Point, ranks: Array) -> list[int]:
    """Return, for each truth about an unknown `point`, the bitset of the rows at which it holds."""
    gates, inputs = point.algebra.circuit, dict[int, int]()
    assert isinstance(gates, Gates)
    for column, bits in zip(ranks.T, point.ranks):
        assert isinstance(bits, tuple)
        inputs |= {bit: bitset(column >> place & 1) for place, bit in enumerate(bits)}
    return gates.values([truth.literal for truth in truths], inputs, (1 << len(ranks)) - 1)
