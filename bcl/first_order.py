"""The Z3 engine: BCL translated to first-order logic, as an SMT-LIB script.

It shares the parser and the abbreviations with the PySAT engine, and nothing of its search.
"""

import json
from collections.abc import Sequence

from bcl.classifier import Classifier
from bcl.definitions import unfold
from bcl.formula import Formula, Op
from bcl.observations import Observations
from bcl.states import Order, State
from bcl.terms import rank_bounds
from bcl.vocabulary import OPEN, Vocabulary
from solvers import smt
from solvers.limits import check_time

Names = Sequence[Sequence[str]]  # the bits of each feature of a state
_CONNECTIVES = {Op.NOT: "not", Op.AND: "and", Op.OR: "or", Op.IMPLIES: "=>", Op.IFF: "="}


def _call(function: str, *states: Names) -> str:
    bits = [bit for state in states for feature in state for bit in feature]
    return f"({function} {' '.join(bits)})" if bits else function


def _all(parts: Sequence[str]) -> str:
    return f"(and true {' '.join(parts)})" if parts else "true"


def _declared(*states: Names) -> str:
    return " ".join(f"({bit} Bool)" for state in states for feature in state for bit in feature)


def _bound(quantifier: str, body: str, *states: Names) -> str:
    return f"({quantifier} ({declared}) {body})" if (declared := _declared(*states)) else body


def _spelt(number: int, width: int) -> list[str]:
    return ["true" if number >> place & 1 else "false" for place in range(width)]


def _at_most(left: Sequence[str], right: Sequence[str]) -> str:
    text = "true"
    for a, b in zip(left, right):
        text = f"(=> {a} {b})" if text == "true" else f"(ite (= {a} {b}) {text} {b})"
    return text


class Script:
    """A state is a tuple of Booleans; `state`, `decided` and `one` are unknown functions of it."""

    def __init__(self, vocabulary: Vocabulary, complete: bool) -> None:
        self.vocabulary, self.complete = vocabulary, complete
        self.s, self.u, self.here = (self._bits(letter) for letter in "suh")
        self._defined: dict[Formula, str] = {}
        sorts = " ".join("Bool" for bits in self.s for _ in bits)
        ranked = [self._between(i, 0, vocabulary[i].size - 1) for i in vocabulary.valued]
        self.lines = [
            "(set-logic UF)",
            *(f"; s{i}_*: {json.dumps(name)}" for i, name in enumerate(vocabulary.names)),
            *(f"(declare-fun {name} ({sorts}) Bool)" for name in ("state", "decided", "one")),
            *(f"(declare-const {bit} Bool)" for bits in self.here for bit in bits),
        ]
        self._define("situation", _all(ranked))
        present = [] if complete else [_call("state", self.s)]
        self._define("in_S", _all([_call("situation", self.s), *present]))
        decided, one = _call("decided", self.s), _call("one", self.s)
        self._define("t0", f"(and {decided} (not {one}))")
        self._define("t1", f"(and {decided} {one})")
        self._define(f"t{OPEN}", f"(not {decided})")
        self.lines.append(f"(assert {_call('in_S', self.here)})")

    def _bits(self, letter: str) -> Names:
        return [[f"{letter}{i}_{j}" for j in range(f.width)] for i, f in enumerate(self.vocabulary)]

    def _define(self, name: str, body: str) -> str:
        self.lines.append(f"(define-fun {name} ({_declared(self.s)}) Bool {body})")
        return _call(name, self.s)

    def _between(self, index: int, low: int, high: int) -> str:
        bits = self.s[index]
        if low > high:
            return "false"
        return _all([_at_most(_spelt(low, len(bits)), bits), _at_most(bits, _spelt(high, len(bits)))])

    def ground(self, ranks: Sequence[int]) -> Names:
        return [_spelt(int(rank), feature.width) for rank, feature in zip(ranks, self.vocabulary)]

    def weaker(self, lower: Names, upper: Names) -> str:
        signs = list(zip(Order.of_strength(self.vocabulary).signs.tolist(), lower, upper))
        ups = [_at_most(a, b) for sign, a, b in signs if sign >= 0]
        return _all(ups + [_at_most(b, a) for sign, a, b in signs if sign <= 0])

    def two_mon(self, lower: Names, upper: Names) -> str:
        applies = _all([_call("in_S", lower), _call("in_S", upper), self.weaker(lower, upper)])
        up = f"(=> {_call('t1', lower)} {_call('t1', upper)})"
        return f"(=> {applies} (and {up} (=> {_call('t0', upper)} {_call('t0', lower)})))"

    def text(self, formula: Formula) -> str:
        """The formula at state s."""
        if formula in self._defined:
            return self._defined[formula]
        check_time()
        op, vocabulary, s = formula.op, self.vocabulary, self.s
        if op in (Op.TRUE, Op.FALSE):
            return op.name.lower()
        if op is Op.ATOM:
            return s[vocabulary.factor(formula.data)][0]
        if op is Op.OUTCOME:
            return _call(f"t{formula.data}", s)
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
            body = _bound("forall", self.two_mon(s, self.u), s, self.u)
        else:
            body = self.text(unfold(formula, vocabulary))
        self._defined[formula] = self._define(f"f{len(self.lines)}", body)
        return self._defined[formula]

    def require(self, formula: Formula, positive: bool) -> None:
        name = f"goal{len(self.lines)}"
        body = self.text(formula)
        self._define(name, body if positive else f"(not {body})")
        self.lines.append(f"(assert {_call(name, self.here)})")

    def observe(self, observed: Observations, rows: Sequence[int]) -> list[Names]:
        states = [self.ground(observed.ranks[row]) for row in rows]
        for row, state in zip(rows, states):
            self.lines.append(f"(assert {_call(f't{observed.outcomes[row]}', state)})")
        return states

    def require_all(self, goals: Sequence[tuple[Formula, bool]], observed: Observations | None) -> bool:
        """Assert the goals. False if 2Mon, the only goal, needed no quantifier."""
        if observed is not None:
            if clash := observed.clash():
                self.lines.append(f"(assert {self.two_mon(*self.observe(observed, clash))})")
            if all(formula.op in (Op.COMPL, Op.TWO_MON) and wanted for formula, wanted in goals):
                return False
            self.observe(observed, [*observed.landmarks(0), *observed.landmarks(1)])
        for goal in goals:
            self.require(*goal)
        return True

    def __str__(self) -> str:
        return "\n".join(self.lines) + "\n"

    def solve(self) -> tuple[Classifier, tuple[int, ...]] | None:
        """Z3's model and its state, or None if there is none."""
        model = smt.solve(str(self))
        if model is None:
            return None

        def outcomes(state: State) -> tuple[int, int]:
            circuit = state.circuit
            decided, one = (model.function(f, circuit, state.flat) for f in ("decided", "one"))
            return circuit.and_(decided, -one), circuit.and_(decided, one)

        def exists(state: State) -> int:
            return model.function("state", state.circuit, state.flat)

        here = [sum(model.truth(bit) << at for at, bit in enumerate(bits)) for bits in self.here]
        return Classifier(self.vocabulary, outcomes, None if self.complete else exists), tuple(here)
