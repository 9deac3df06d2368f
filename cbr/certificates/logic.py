"""Evidence for answers in BCL: the instances that a search ends with, and models as circuits."""

from collections.abc import Sequence

from bcl.circuits.expansion import Checker, Step
from bcl.circuits.function import Function
from bcl.deciding.refinement import Search
from bcl.json_objects import Json
from bcl.space.states import Bits, State
from bcl.space.vocabulary import Ranks
from bcl.syntax.formula import COMPL, TWO_MON, Formula, conjunction
from cbr.certificates.questions import Question
from cbr.reasoners.base import Reasoner
from solvers.boolean.circuit import TRUE, Circuit

Answered = tuple[bool, Json]


def _written(steps: Sequence[Step]) -> list[list[object]]:
    """Return the `steps` as JSON. Each feature of a state is written as a rank, or as the witness
    that it comes from."""
    source: dict[Bits, int] = {}
    witnesses, written = 0, list[list[object]]()

    def terms(state: State) -> list[int]:
        ranks = (sum(1 << at for at, bit in enumerate(bits) if bit == TRUE) for bits in state.bits)
        return [source.get(bits, rank) for bits, rank in zip(state.bits, ranks)]

    for kind, formula, states in steps:
        new = {"here": states, "witness": states[1:]}.get(kind, [])
        if kind != "here":
            known = map(terms, states[: len(states) - len(new)])
            written.append([kind, formula is not None and repr(formula), *known])
        for state in new:
            witnesses += 1
            unknown = (bits for bits in state.bits if any(abs(bit) != TRUE for bit in bits))
            source |= {bits: -witnesses for bits in unknown if bits not in source}
    return written


def _refuted(
    model: Function, formula: Formula, truth: bool, at: Ranks | None
) -> list[list[object]]:
    """Return the steps which show that the `formula` does not have this `truth` value `at` a state
    or, if that is None, anywhere."""
    steps: list[Step] = []
    if Checker(model, steps=steps).find(formula, truth, at) is not None:
        raise AssertionError("the model check contradicts its own answer")
    return _written(steps)


def _circuit(model: Function) -> Json:
    """Return a `model` as the gates and roots that a certificate stores."""
    circuit = Circuit()
    state = State.fresh(circuit, model.vocabulary)
    roots = [model.exists_at(state), *model.outcomes_at(state)]
    return {"gates": list(map(list, circuit.gates[2 + len(state.flat) :])), "roots": roots}


def _sought(question: Question, reasoner: Reasoner | None) -> Formula:
    """Return the formula whose satisfiability the `question` asks about."""
    premises, formula = question.formulas(reasoner.casebase if reasoner else None)
    parts = [premises, ~formula if question.kind == "valid" else formula]
    parts += [COMPL, TWO_MON] if reasoner or question.models == "CMprec" else []
    return conjunction([*parts, *(reasoner.casebase.constraints if reasoner else ())])


def decided(question: Question, reasoner: Reasoner | None) -> Answered:
    """Answer a `question` of the kind "sat" or "valid", with its evidence."""
    answer, sought = question.decide(reasoner), _sought(question, reasoner)
    if bool(answer) == (question.kind == "sat"):
        assert answer.model is not None
        model, at = answer.model.classifier, answer.model.at
        if reasoner:  # the checker lays the precedents over it, and proves the two axioms itself
            sought = conjunction(
                part for part in sought.conjuncts() if part not in (COMPL, TWO_MON)
            )
        steps = _refuted(model, sought, False, at.ranks)
        base = answer.model.base if reasoner and answer.model.base else model
        evidence = {"method": "model", "model": _circuit(base), "at": at.to_json(), "steps": steps}
        return bool(answer), evidence
    return bool(answer), instances(question, reasoner)


def instances(question: Question, reasoner: Reasoner | None) -> Json:
    """Return the evidence that what the `question` seeks has no model."""
    sought = _sought(question, reasoner)
    goals = [(part, True) for part in dict.fromkeys(sought.conjuncts())]
    if reasoner is None:
        vocabulary = question.vocabulary(conjunction(question.formulas(None)))
    else:
        vocabulary = reasoner.vocabulary
    observed = reasoner.precedents.whole.anchors if reasoner else None
    search = Search(vocabulary, (COMPL, True) in goals, observed, found := list[Step]())
    if search.run(goals) is not None:
        raise AssertionError("the search contradicts its own answer")
    return {"method": "instances", "steps": _written(found), "rows": search.rows_used}


def model_checked(question: Question, reasoner: Reasoner) -> Answered:
    """Answer a `question` of the kind "holds", with its evidence."""
    answer, model = question.holds(reasoner), reasoner.classifier
    at = answer.witness if question.case is None else model.situation(question.case)
    formula = question.formulas(reasoner.casebase)[1]
    steps = _refuted(model, formula, not answer, at.ranks if at else None)
    return bool(answer), {"method": "model_checking", "at": at and at.to_json(), "steps": steps}
