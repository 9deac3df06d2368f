"""The Z3 engine: BCL translated to first-order logic, as an SMT-LIB script.

It shares the parser and the abbreviations with the PySAT engine, and nothing of its search.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from bcl.classifiers.classifier import Classifier
from bcl.deciding.models import Candidate
from bcl.space.order import Order
from bcl.space.states import State
from bcl.space.vocabulary import OPEN, Ranks, Vocabulary
from bcl.syntax.definitions import unfold
from bcl.syntax.formula import COMPL, TWO_MON, Formula
from bcl.syntax.observations import Observations
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term, rank_bounds
from solvers.engines import smt
from solvers.runtime.limits import OutOfEffort, check_time

Names = Sequence[Sequence[str]]  # the bits of each feature of a state
_EFFORT = 500_000  # Z3's resource units, so that runs repeat exactly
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
    """A state is a tuple of Booleans; `state`, `decided` and `one` are unknown functions of it.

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
        self._unknown = [
            (x, self._bits(f"w{x}_{at}_")) for x in (0, 1) for at in range(landmarks or 0)
        ]
        self._closed = landmarks is not None
        self._defined: dict[Formula, str] = {}
        sorts = " ".join("Bool" for bits in self.s for _ in bits)
        constants = [self.here, *(state for _, state in self._unknown)]
        self.lines = [
            "(set-logic UF)",
            *(f"; s{i}_*: {json.dumps(name)}" for i, name in enumerate(vocabulary.names)),
            *(f"(declare-fun {name} ({sorts}) Bool)" for name in ("state", "decided", "one")),
            *(
                f"(declare-const {bit} Bool)"
                for state in constants
                for bits in state
                for bit in bits
            ),
            *(f"(declare-const used{at} Bool)" for at in range(len(self._unknown))),
        ]
        self._define(
            "situation",
            _all([self._between(i, 0, vocabulary[i].size - 1) for i in vocabulary.valued]),
        )
        present = [] if complete else [_call("state", self.s)]
        self._define("in_S", _all([_call("situation", self.s), *present]))
        self.lines += [f"(assert {_call('in_S', state)})" for state in constants]
        self._define_outcomes()

    def _forced(self, x: int) -> str:
        parts = [
            f"(and used{at} {self.weaker(*(state, self.s)[:: 1 if x else -1])})"
            for at, (side, state) in enumerate(self._unknown)
            if side == x
        ]
        if self.observed is not None:
            low, high = self.observed.strength.boxes(
                self.observed.ranks[self.observed.landmarks(x)], x == 1
            )
            for row in zip(low.tolist(), high.tolist()):
                check_time()
                term = Term.within(self.vocabulary, zip(range(len(self.vocabulary)), *row))
                parts.append(_all([self._between(*bound) for bound in term.bounds]))
        return f"(or false {' '.join(parts)})" if parts else "false"

    def _define_outcomes(self) -> None:
        zero, one = (self._define(f"forced{x}", self._forced(x)) for x in (0, 1))
        free = (
            "false"
            if self._closed
            else f"(and (not {zero}) (not {one}) {_call('decided', self.s)})"
        )
        zero = self._define("t0", f"(or {zero} (and {free} (not {_call('one', self.s)})))")
        one = self._define("t1", f"(or {one} (and {free} {_call('one', self.s)}))")
        self._define(f"t{OPEN}", f"(not (or {zero} {one}))")
        for at, (x, state) in enumerate(self._unknown):
            self.lines.append(f"(assert (not (and used{at} {_call(f'forced{1 - x}', state)})))")

    def _bits(self, letter: str) -> Names:
        return [[f"{letter}{i}_{j}" for j in range(f.width)] for i, f in enumerate(self.vocabulary)]

    def _define(self, name: str, body: str) -> str:
        self.lines.append(f"(define-fun {name} ({_declared(self.s)}) Bool {body})")
        return _call(name, self.s)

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
            body = "true" if self._closed else _bound("forall", self.two_mon(s, self.u), s, self.u)
        else:
            body = self.text(unfold(formula, vocabulary))
        self._defined[formula] = self._define(f"f{len(self.lines)}", body)
        return self._defined[formula]

    def require(self, goals: Iterable[tuple[Formula, bool]]) -> None:
        for formula, positive in goals:
            body = self.text(formula)
            self._define(name := f"goal{len(self.lines)}", body if positive else f"(not {body})")
            self.lines.append(f"(assert {_call(name, self.here)})")

    def require_clash(self, observed: Observations, rows: tuple[int, int]) -> None:
        """Two observations, and the instance of 2Mon between them."""
        states = [self.ground(observed.ranks[row]) for row in rows]
        for row, state in zip(rows, states):
            self.lines.append(f"(assert {_call(f't{observed.outcomes[row]}', state)})")
        self.lines.append(f"(assert {self.two_mon(*states)})")

    def __str__(self) -> str:
        return "\n".join(self.lines) + "\n"

    def solve(self, effort: int = 0) -> tuple[Classifier | Candidate, Ranks] | None:
        """Z3's model and its state, or None if there is none."""
        model = smt.solve(str(self), effort)
        if model is None:
            return None

        def read(state: Names) -> Ranks:
            return tuple(
                sum(model.truth(bit) << at for at, bit in enumerate(bits)) for bits in state
            )

        table = {read(s): x for at, (x, s) in enumerate(self._unknown) if model.truth(f"used{at}")}
        closure = Candidate(
            self.vocabulary,
            table,
            (OPEN,),
            self._closed or self.observed is not None,
            self.observed,
        )
        if self._closed:
            return closure, read(self.here)

        def outcomes(state: State) -> tuple[int, int]:
            circuit, forced = state.circuit, closure.classifier.outcomes_at(state)
            decided, one = (model.function(f, circuit, state.flat) for f in ("decided", "one"))
            free = circuit.and_(decided, -circuit.any(forced))
            return circuit.or_(forced[0], circuit.and_(free, -one)), circuit.or_(
                forced[1], circuit.and_(free, one)
            )

        def exists(state: State) -> int:
            return model.function("state", state.circuit, state.flat)

        return Classifier(self.vocabulary, outcomes, None if self.complete else exists), read(
            self.here
        )


def full_script(
    vocabulary: Vocabulary, goals: Sequence[tuple[Formula, bool]], observed: Observations | None
) -> Script:
    """A script that is satisfiable exactly when the goals and the observations are."""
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
