"""The Z3 engine: BCL translated to first-order logic, as an SMT-LIB script.

It shares the parser and the abbreviations with the PySAT engine, and nothing of its search.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from bcl.classifiers.classifier import Classifier
from bcl.deciding.models import Candidate, under_observations
from bcl.space.order import Order
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Ranks, Vocabulary
from bcl.syntax.definitions import unfold
from bcl.syntax.formula import COMPL, TWO_MON, Formula
from bcl.syntax.observations import Observations
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term, rank_bounds
from solvers.boolean.arithmetic import at_least
from solvers.boolean.circuit import FALSE
from solvers.engines import smt
from solvers.runtime.limits import OutOfEffort, check_time

Names = Sequence[Sequence[str]]  # the bits of each feature of a state
Bounds = Mapping[int, Sequence[str]]  # for a grade, the conditions under which it bounds state s
_EFFORT = 500_000  # Z3's resource units, so that runs repeat exactly; the amount is a guess
_CONNECTIVES = {Op.NOT: "not", Op.AND: "and", Op.OR: "or", Op.IMPLIES: "=>", Op.IFF: "="}


def _flat(*states: Names) -> list[str]:
    return [bit for state in states for feature in state for bit in feature]


def _call(function: str, *states: Names) -> str:
    bits = _flat(*states)
    return f"({function} {' '.join(bits)})" if bits else function


def _all(parts: Sequence[str]) -> str:
    return f"(and true {' '.join(parts)})" if parts else "true"


def _any(parts: Sequence[str]) -> str:
    return f"(or false {' '.join(parts)})" if parts else "false"


def _declared(*states: Names) -> str:
    return " ".join(f"({bit} Bool)" for bit in _flat(*states))


def _bound(quantifier: str, body: str, *states: Names) -> str:
    return f"({quantifier} ({declared}) {body})" if (declared := _declared(*states)) else body


def _spelt(number: int, width: int) -> list[str]:
    return ["true" if number >> place & 1 else "false" for place in range(width)]


def _at_most(left: Sequence[str], right: Sequence[str]) -> str:
    """Return the text that says that the number with the bits `left` is at most that with the bits
    `right`."""
    text = "true"
    for a, b in zip(left, right):
        text = f"(=> {a} {b})" if text == "true" else f"(ite (= {a} {b}) {text} {b})"
    return text


class Script:
    """A state is a tuple of Booleans; `state`, `decided` and the bits of `grade` are unknown
    functions of it.

    With `landmarks`, the outcomes are instead what the observations and that many unknown states
    for each outcome force. That covers only some models of 2Mon, but Z3 finds them far sooner.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        complete: bool,
        observed: Observations | None = None,
        landmarks: int | None = None,
    ) -> None:
        self.vocabulary, self.complete, self.observed = vocabulary, complete, observed
        self.s, self.u, self.here = (self._bits(letter) for letter in "suh")
        self.top = len(vocabulary.outcomes) - 1
        self._unknown = [
            (x, self._bits(f"w{x}_{at}_"))
            for at in range(landmarks or 0)
            for x in range(self.top + 1)
        ]
        # The names of the functions for "it is decided" and for each bit of its outcome.
        self._free = ["decided", *(f"grade{j}" for j in range(self.top.bit_length()))]
        self._label = self._free
        self._closed = landmarks is not None
        self._defined: dict[Formula, str] = {}
        sorts = " ".join("Bool" for bits in self.s for _ in bits)
        constants = [self.here, *(state for _, state in self._unknown)]
        self.lines = [
            "(set-logic UF)",
            *(f"; s{i}_*: {json.dumps(name)}" for i, name in enumerate(vocabulary.names)),
            *(f"(declare-fun {name} ({sorts}) Bool)" for name in ("state", *self._free)),
            *(f"(declare-const {bit} Bool)" for bit in _flat(*constants)),
            *(f"(declare-const used{at} Bool)" for at in range(len(self._unknown))),
        ]
        self._define(
            "situation",
            _all([self._between(i, 0, vocabulary[i].size - 1) for i in vocabulary.valued]),
        )
        present = [] if complete else [_call("state", self.s)]
        self._define("in_S", _all([_call("situation", self.s), *present]))
        self.lines += [f"(assert {_call('in_S', state)})" for state in constants]
        if self._closed:
            self._label = [self._named("false") for _ in self._free]
            self._lay_over(self._set_by_unknown(0), self._set_by_unknown(1))
        self._lay_over(self._set_by_observed(0), self._set_by_observed(1))

    def _set_by_unknown(self, x: int) -> Bounds:
        """Return the floors (`x` is 1) or the ceilings (`x` is 0) that the unknown landmarks
        set."""
        bounds = defaultdict(list)
        for at, (grade, state) in enumerate(self._unknown):
            if grade != (0 if x else self.top):
                reached = self.weaker(*(state, self.s)[:: 1 if x else -1])
                bounds[grade].append(f"(and used{at} {reached})")
        return bounds

    def _set_by_observed(self, x: int) -> Bounds:
        """Return the floors (`x` is 1) or the ceilings (`x` is 0) that the observations set."""
        bounds = defaultdict(list)
        if self.observed is not None:
            rows = self.observed.landmarks(x)
            low, high = self.observed.strength.boxes(self.observed.ranks[rows], x == 1)
            for grade, *row in zip(
                self.observed.outcomes[rows].tolist(), low.tolist(), high.tolist()
            ):
                check_time()
                term = Term.within(self.vocabulary, zip(range(len(self.vocabulary)), *row))
                bounds[grade].append(_all([self._between(*bound) for bound in term.bounds]))
        return bounds

    def _grade(self, x: int) -> list[str]:
        return _spelt(x, self.top.bit_length())

    def _defined_as(self, bodies: Iterable[str]) -> list[str]:
        return [_call(self._named(body), self.s) for body in bodies]

    def _tightest(self, bounds: Bounds, floor: bool) -> tuple[str, list[str]]:
        """Return the text that says that one of the `bounds` applies, and the bits of the tightest
        that does. If none does, the bits are those of the end of the scale."""
        grades = sorted(bounds, reverse=floor)
        applies = self._defined_as(_any(bounds[grade]) for grade in grades)
        spelt = zip(*map(self._grade, [*grades, 0 if floor else self.top]))
        return _any(applies), self._defined_as(
            "".join(map("(ite {} {} ".format, applies, bits)) + bits[-1] + ")" * len(grades)
            for bits in spelt
        )

    def _lay_over(self, ceilings: Bounds, floors: Bounds) -> None:
        """Move the outcome between the bounds, and so onto the scale, as a `Candidate` does."""
        decided, *bits = (_call(name, self.s) for name in self._label)
        (capped, high) = self._tightest(ceilings, False)
        (raised, low) = self._tightest(floors, True)
        wanted = self._defined_as(f"(ite {decided} {bit} (not {capped}))" for bit in bits)
        under, over = self._defined_as([_at_most(wanted, low), _at_most(high, wanted)])
        moved = (f"(ite {under} {a} (ite {over} {b} {c}))" for a, b, c in zip(low, high, wanted))
        self._label = list(map(self._named, [_any([decided, capped, raised]), *moved]))
        for at, (x, state) in enumerate(self._unknown):
            self.lines.append(f"(assert (=> used{at} {self.t(x, state)}))")

    def t(self, x: int, state: Names) -> str:
        """Return the text that says that a `state` has the outcome `x`."""
        decided, *bits = (_call(name, state) for name in self._label)
        if x == OPEN:
            return f"(not {decided})"
        return _all([decided, *map("(= {} {})".format, bits, self._grade(x))])

    def _bits(self, letter: str) -> Names:
        return [[f"{letter}{i}_{j}" for j in range(f.width)] for i, f in enumerate(self.vocabulary)]

    def _define(self, name: str, body: str) -> str:
        self.lines.append(f"(define-fun {name} ({_declared(self.s)}) Bool {body})")
        return _call(name, self.s)

    def _named(self, body: str) -> str:
        self._define(name := f"g{len(self.lines)}", body)
        return name

    def _between(self, index: int, low: int, high: int) -> str:
        bits = self.s[index]
        if low > high:
            return "false"
        if low == high and len(bits) == 1:
            return bits[0] if low else f"(not {bits[0]})"
        return _all(
            [_at_most(_spelt(low, len(bits)), bits), _at_most(bits, _spelt(high, len(bits)))]
        )

    def ground(self, ranks: Sequence[int]) -> Names:
        """Return the constants for known `ranks`."""
        return [_spelt(int(rank), feature.width) for rank, feature in zip(ranks, self.vocabulary)]

    def weaker(self, lower: Names, upper: Names) -> str:
        """Return the text that says that `lower` is at most as strong as `upper`."""
        signs = list(zip(Order.of_strength(self.vocabulary).signs.tolist(), lower, upper))
        ups = [_at_most(a, b) for sign, a, b in signs if sign >= 0]
        return _all(ups + [_at_most(b, a) for sign, a, b in signs if sign <= 0])

    def two_mon(self, lower: Names, upper: Names) -> str:
        """Return the text of 2Mon's instance for two states."""
        applies = _all([_call("in_S", lower), _call("in_S", upper), self.weaker(lower, upper)])
        (known, *low), (settled, *high) = (
            [_call(name, state) for name in self._label] for state in (lower, upper)
        )
        # Only the lowest outcome sets no floor, and only the highest no ceiling.
        floor = f"(and {known} (not {self.t(0, lower)}))"
        ceiling = f"(and {settled} (not {self.t(self.top, upper)}))"
        ordered = _all([known, settled, _at_most(low, high)])
        return f"(=> {applies} (=> (or {floor} {ceiling}) {ordered}))"

    def text(self, formula: Formula) -> str:
        """Return the text of the `formula` at state s."""
        if formula in self._defined:
            return self._defined[formula]
        check_time()
        op, vocabulary, s = formula.op, self.vocabulary, self.s
        if op in (Op.TRUE, Op.FALSE):
            return op.name.lower()
        if op is Op.ATOM:
            return s[vocabulary.factor(formula.data)][0]
        if op is Op.OUTCOME:
            return self.t(formula.data, s)
        if op is Op.COMPARE:
            index = vocabulary.index(formula.data[0])
            return self._between(index, *rank_bounds(vocabulary[index], *formula.data[1:]))
        if op in _CONNECTIVES:
            body = f"({_CONNECTIVES[op]} {' '.join([self.text(arg) for arg in formula.args])})"
        elif op in (Op.BOX, Op.DIAMOND):
            fixed = set(vocabulary.indices(formula.data))
            quantifier, join = ("forall", "=>") if op is Op.BOX else ("exists", "and")
            inner = f"({join} {_call('in_S', s)} {self.text(formula.args[0])})"
            body = _bound(quantifier, inner, [bits for i, bits in enumerate(s) if i not in fixed])
        elif op is Op.COMPL:
            inner = f"(=> {_call('situation', s)} {_call('in_S', s)})"
            body = "true" if self.complete else _bound("forall", inner, s)
        elif op is Op.TWO_MON:
            body = "true" if self._closed else _bound("forall", self.two_mon(s, self.u), s, self.u)
        else:
            body = self.text(unfold(formula, vocabulary))
        self._defined[formula] = self._define(f"f{len(self.lines)}", body)
        return self._defined[formula]

    def require(self, goals: Iterable[tuple[Formula, bool]]) -> None:
        """Assert each goal, or its negation, at the state in question."""
        for formula, positive in goals:
            body = self.text(formula)
            self._define(name := f"goal{len(self.lines)}", body if positive else f"(not {body})")
            self.lines.append(f"(assert {_call(name, self.here)})")

    def require_clash(self, observed: Observations, rows: tuple[int, int]) -> None:
        """Assert two observations, and the instance of 2Mon between them."""
        states = [self.ground(observed.ranks[row]) for row in rows]
        for row, state in zip(rows, states):
            self.lines.append(f"(assert {self.t(int(observed.outcomes[row]), state)})")
        self.lines.append(f"(assert {self.two_mon(*states)})")

    def __str__(self) -> str:
        return "\n".join(self.lines) + "\n"

    def solve(self, effort: int = 0) -> tuple[Classifier | Candidate, Ranks] | None:
        """Return Z3's model and its state, or None if there is none."""
        model = smt.solve(str(self), effort)
        if model is None:
            return None

        def read(state: Names) -> Ranks:
            return tuple(
                sum(model.truth(bit) << at for at, bit in enumerate(bits)) for bits in state
            )

        table = {read(s): x for at, (x, s) in enumerate(self._unknown) if model.truth(f"used{at}")}
        if self._closed:
            return Candidate(self.vocabulary, table, (OPEN,), True, self.observed), read(self.here)

        def outcomes(state: State) -> Sequence[int]:
            circuit = state.circuit
            decided, *bits = (model.function(name, circuit, state.flat) for name in self._free)
            reached = [*(at_least(circuit, tuple(bits), x) for x in range(self.top + 1)), FALSE]
            labels = [circuit.and_(decided, this, -higher) for this, higher in pairwise(reached)]
            return under_observations(state, labels, self.observed)

        def exists(state: State) -> int:
            return model.function("state", state.circuit, state.flat)

        domain = None if self.complete else exists
        return Classifier(self.vocabulary, outcomes, domain), read(self.here)


def full_script(
    vocabulary: Vocabulary, goals: Sequence[tuple[Formula, bool]], observed: Observations | None
) -> Script:
    """Return a script that is satisfiable exactly when the goals and the observations are."""
    clash = observed and observed.clash()
    script = Script(vocabulary, (COMPL, True) in goals, None if clash else observed)
    if observed and clash:
        script.require_clash(observed, clash)
    else:
        script.require(goals)
    return script


def solve(
    vocabulary: Vocabulary, goals: Sequence[tuple[Formula, bool]], observed: Observations | None
) -> tuple[Classifier | Candidate, Ranks] | None:
    """Return a model and a state at which the `goals` hold, by Z3; None if there is none."""
    monotone = {(COMPL, True), (TWO_MON, True)}
    if not monotone <= set(goals) or (observed and observed.clash()):
        return full_script(vocabulary, goals, observed).solve()
    effort, landmarks = _EFFORT, 0
    while True:
        # Finding a model and finding a refutation take turns, each with a growing budget.
        with suppress(OutOfEffort):
            script = Script(vocabulary, True, observed, landmarks)
            script.require(goals)
            if found := script.solve(effort):
                return found
        with suppress(OutOfEffort):
            return full_script(vocabulary, goals, observed).solve(effort)
        effort, landmarks = 2 * effort, min(2 * landmarks + 1, 64)
