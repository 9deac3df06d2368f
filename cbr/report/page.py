"""The audit as one self-contained page."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np

import cbr
from bcl.errors import InputError, checking_types
from bcl.explaining.decision import Kind
from bcl.explaining.implicants import explaining
from bcl.space.vocabulary import Situation, SituationLike, Value
from cbr.audits.findings import audit
from cbr.audits.groups import protected_columns
from cbr.audits.repair import repair
from cbr.definitions.properties import PROPERTIES
from cbr.reasoners.answers import Consistency
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.directions import direction_text
from cbr.reasoners.fitting import wording
from cbr.report import audit as audits
from cbr.report import consistency, explanation, graphs, prediction, verification
from cbr.report.model import learned_directions, model_name
from cbr.report.verdict import verdict
from cbr.text import words
from cbr.text.blocks import terminal
from cbr.text.reply import STOPPED, Reply, attempt
from cbr.text.templates import render
from cbr.verification.search import verify
from solvers.runtime.limits import Enumeration, Stopped, seconds_left, time_limit

BUDGET = 10  # seconds for each section
_RULES = 8  # for each outcome
_HINT = re.compile(
    r" \((see )?--[^)]*\)|; --all lists them|; `cbr [^.]*"
)  # for terminal users only


@dataclass
class Section:
    title: str
    meaning: str = ""
    blocks: list[str | list[list[str]]] = field(default_factory=list)  # paragraphs and tables
    pairs: list[dict[str, Any]] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    cut: bool = False

    def say(self, reply: Reply) -> None:
        """Indented lines become a table's rows."""
        self.cut |= reply.status == STOPPED
        for line in (_HINT.sub("", line) for line in terminal(reply.blocks)):
            if not line.startswith("  "):
                self.blocks += [line] if line else []
                continue
            if not self.blocks or isinstance(self.blocks[-1], str):
                self.blocks.append([])
            table = self.blocks[-1]
            assert isinstance(table, list)
            depth = (len(line) - len(line.lstrip())) // 2 - 1
            table.append(re.split(r"  +", "· " * depth + line.strip()))


def _cell(value: Value) -> Value:
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _side_by_side(reasoner: Reasoner, rows: tuple[int, int]) -> dict[str, Any]:
    cases = [reasoner.casebase[row] for row in rows]
    table = [["outcome", *(case.outcome for case in cases)]]
    for index, feature in enumerate(reasoner.vocabulary):
        values = [case.situation.value(index) for case in cases]
        if any(value is not False for value in values):
            marks = ((" (reason)" if feature.name in (case.reason or ()) else "") for case in cases)
            table.append(
                [
                    feature.description or feature.name,
                    *(f"{_cell(v)}{m}" for v, m in zip(values, marks)),
                ]
            )
    titles = [words.cite(reasoner.casebase, row) for row in rows]
    return {
        "lines": list(terminal(consistency.clash(reasoner, *rows))),
        "titles": titles,
        "rows": table,
    }


def _conflicts(section: Section, reasoner: Reasoner, result: Consistency) -> None:
    section.meaning = wording(reasoner).conflict
    pairs = consistency.telling_pairs(result, 5)
    section.blocks.append(
        f"Shown: {len(pairs)} of {words.count(result.conflict_pairs, 'pair')}, worst offenders"
        " first."
    )
    section.pairs += [_side_by_side(reasoner, pair) for pair in pairs]
    if result.conflict_pairs > 1:
        section.pictures.append(graphs.conflict_graph(result, 12).svg)


def _repair(section: Section, reasoner: Reasoner) -> None:
    section.meaning = "The fewest cases without which the rest are consistent."
    section.say(consistency.repair(reasoner, repair(reasoner), 15))


def _structure(section: Section, reasoner: Reasoner) -> None:
    words = wording(reasoner)
    section.meaning = words.structure_meaning
    section.say(words.structure(8))
    section.pictures += [picture.svg for picture in [words.picture(None, 16)] if picture]


def _rules_of_cases(reasoner: Reasoner, x: int) -> Iterator[list[str]]:
    """Of many prime implicants, those that explain real cases are the ones worth reading."""
    for term, covered in explaining(reasoner.classifier, reasoner.casebase.ranks, x):
        yield [words.sentence(term), f"covers {words.count(covered, 'case')}"]


def _rules(section: Section, reasoner: Reasoner) -> None:
    section.meaning = "Each rule guarantees the outcome, and has no needless condition."
    for x in reversed(range(len(reasoner.vocabulary.outcomes))[:_RULES]):
        outcome, share = reasoner.vocabulary.outcomes[x], seconds_left() / (2 * x + 2)
        every = reasoner.classifier.implicants(outcome, _RULES, share)
        rows, title = [[words.sentence(term) or "always"] for term in every], "exactly when"
        if not every.complete:
            some = Enumeration(_rules_of_cases(reasoner, x), _RULES, share)
            rows, title = list(some) or rows, "when, for example,"
            section.cut |= some.stopped
        section.blocks += (
            [f"The outcome is {outcome} {title} one of these holds:", rows] if rows else []
        )
        section.blocks += [f"No situation gets {outcome}."] if every.complete and not rows else []


def _verification(section: Section, reasoner: Reasoner) -> None:
    section.meaning = "Each property is checked on every possible new case, not on a sample."
    for name in ("own-cases", "cautious-monotonicity"):
        result, property = verify(reasoner, name, timeout=seconds_left() / 2), PROPERTIES[name]
        trivial = verification.triviality(reasoner, property)
        section.say(verification.verification(result, property, model_name(reasoner), trivial))
        if result.counterexample and result.counterexample.added and reasoner.can("attacks"):
            section.pictures.append(graphs.counterexample_graph(result.counterexample).svg)


def _case(section: Section, reasoner: Reasoner, situation: Situation) -> None:
    predicted, decision = reasoner.predict(situation), reasoner.explain(situation)
    section.say(
        Reply({}, [f"The facts: {situation}.", *prediction.verdict(reasoner, situation, predicted)])
    )
    for kind in get_args(Kind):
        reply = explanation.explanations(reasoner, decision, kind, {}, False, None)
        section.blocks += [
            line.strip() for line in terminal(reply.blocks) if line.startswith(("  ", "There"))
        ]
    section.say(wording(reasoner).account(situation, predicted))
    section.pictures += [p.svg for p in [wording(reasoner).picture(situation, 16)] if p]


def _directions(section: Section, reasoner: Reasoner) -> None:
    names = {direction.feature.name for direction in reasoner.learned}
    declared = [f for f in reasoner.vocabulary if f.side is not None and f.name not in names]
    rows = [
        [f.name, direction_text(f, reasoner.vocabulary.outcomes), f.description] for f in declared
    ]
    source = "Found by search:" if reasoner.casebase.solved else "Declared in the input:"
    section.blocks += [source, rows] if rows else []
    section.say(learned_directions(reasoner))
    section.blocks = section.blocks or ["This model uses no directions."]


def _table(reasoner: Reasoner, result: Consistency, budget: float) -> dict[str, Any]:
    casebase, vocabulary = reasoner.casebase, reasoner.vocabulary
    columns: dict[str, list[Any]] = {
        "id": casebase.ids(),
        "outcome": [vocabulary.outcomes[x] for x in casebase.outcomes.tolist()],
    }
    columns |= {"conflicts": result.counts.tolist()} if result.result is not None else {}
    if reasoner.can("repair"):
        columns = attempt(lambda: audit(reasoner), budget) or columns
    header, cells = [name.replace("_", " ") for name in columns], list(columns.values())
    details = [casebase.origin.details.get(at, {}) for at in casebase.positions.tolist()]
    for key in ("name", "citation", "year", "note"):
        if any(key in entry for entry in details):
            header.append(key)
            cells.append([entry.get(key, "") for entry in details])
    factors = sorted(set(vocabulary.factors.values()))
    separate = range(len(vocabulary)) if len(factors) <= 8 else vocabulary.valued
    for index in separate:
        blank = False if casebase.blanks is None else casebase.blanks[:, index]
        ranks, kind = np.unique(np.where(blank, -1, casebase.ranks[:, index]), return_inverse=True)
        values = [_cell(vocabulary[index].value(r)) if r >= 0 else "" for r in ranks.tolist()]
        header.append(vocabulary.names[index])
        cells.append(list(map(values.__getitem__, kind.tolist())))
    if len(factors) > 8:
        names = np.array(vocabulary.names, object)[factors]
        header.append("facts")
        cells.append([", ".join(names[row > 0]) for row in casebase.ranks[:, factors]])
        if casebase.blanks is not None:
            header.append("unknown facts")
            cells.append([", ".join(names[row]) for row in casebase.blanks[:, factors]])
    return {"header": header, "rows": list(zip(*cells))}


def _record(reasoner: Reasoner) -> Iterator[list[str]]:
    casebase = reasoner.casebase
    if casebase.origin.path is not None:
        yield ["Input", casebase.origin.path.name]
        yield ["SHA-256", casebase.origin.digest]
    yield ["Model", model_name(reasoner)]
    yield [
        "Size",
        f"{words.count(len(casebase), 'case')}, {words.count(len(reasoner.vocabulary), 'feature')}",
    ]
    yield from (["Constraint", constraint.unicode()] for constraint in casebase.constraints)
    yield from (["Protected", name] for name in protected_columns(casebase))
    yield ["Made by", f"bcl-cbr {cbr.__version__}"]


@checking_types
def report(
    reasoner: Reasoner,
    cases: Mapping[str, SituationLike] | None = None,
    ids: Sequence[str] = (),
    budget: float = BUDGET,
) -> str:
    """The audit of a `reasoner`, as one HTML page, with a `budget` of seconds for each section.
    It explains the named new `cases`, and the cases with these `ids`."""
    result, sections = reasoner.check(), []

    def add(title: str, write: Callable[..., None], *arguments: Any) -> None:
        sections.append(section := Section(title))
        try:
            with time_limit(budget):
                write(section, *arguments)
        except Stopped:
            section.cut = True
        except InputError as refusal:
            section.blocks.append(str(refusal))

    counted = result.result is not None or result.possible is not None
    by_groups, leaning = audits.by_groups(reasoner, 50)
    for title, reply in (
        ("Groups", by_groups),
        ("Findings", wording(reasoner).check(result) if counted else Reply()),
    ):
        if reply.blocks:
            add(title, Section.say, reply)
    if reasoner.casebase.blanks is not None:
        add("Blanks", lambda section: section.say(audits.blanks(reasoner, 15)))
    if result.result is False:
        if result.conflict_pairs:
            add("Conflicts", _conflicts, reasoner, result)
        if reasoner.can("repair"):
            add("Repair", _repair, reasoner)
    add(wording(reasoner).structure_title, _structure, reasoner)
    add("Rules", _rules, reasoner)
    if reasoner.casebase.within is None:
        add("Verification", _verification, reasoner)
    for name, case in (cases or {}).items():
        add(
            "The new case" if name == "new" else f"Case {name}",
            _case,
            reasoner,
            reasoner.classifier.situation(case),
        )
    for name in ids:
        add(
            f"Case {name}, judged by the others",
            _case,
            reasoner.without(name),
            reasoner.casebase[name].situation,
        )
    add("Directions", _directions, reasoner)
    found = verdict(reasoner, result) if counted else Reply()
    unknown = f"Unknown whether the casebase is consistent: {result.stopped}."
    first, *more = [*found.blocks, *leaning] if counted else [unknown]
    reassuring = found.data.get("better_than_chance", True) and not leaning
    path = reasoner.casebase.origin.path
    return render(
        "report.html",
        name=path.name if path else "a casebase",
        verdict=first,
        tone={True: "yes" if reassuring else "", False: "no", None: ""}[result.result],
        notes=[
            *more,
            *reasoner.casebase.notes,
            *(attempt(wording(reasoner).notes) or ()),
        ],
        sections=sections,
        budget=f"{budget:g}",
        table=_table(reasoner, result, budget),
        record=list(_record(reasoner)),
    )
