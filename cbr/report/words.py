"""The pieces that every answer is worded from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from bcl.errors import listing
from bcl.formula import Op
from bcl.terms import Term
from bcl.vocabulary import Feature, Situation
from cbr.argumentation.model import AACBR
from cbr.casebase import Casebase
from cbr.precedent.directions import Direction, direction_text
from cbr.precedent.model import Precedent
from cbr.reasoner import MODELS, Reasoner
from solvers.bitsets import Array
from solvers.limits import Enumeration, Stopped, time_limit

T = TypeVar("T")
YES, NO, STOPPED = 0, 1, 3
_RELATIONS = {"min": "at least", "above": "above", "max": "at most", "below": "below"}


@dataclass
class Reply:
    """One answer, as JSON and as text, with its exit status. The first line is the verdict."""

    data: dict[str, Any] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    status: int = YES

    def add(self, other: "Reply") -> "Reply":
        self.data |= other.data
        self.lines += ["", *other.lines] if self.lines and other.lines else other.lines
        self.status = max(self.status, other.status)
        return self


def status_of(result: bool | None) -> int:
    return STOPPED if result is None else YES if result else NO


def attempt(work: Callable[[], T], seconds: float | None = None) -> T | None:
    """For a part that an answer can do without: None if it does not finish in time."""
    try:
        with time_limit(seconds):
            return work()
    except Stopped:
        return None


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def series(parts: Iterable[str], word: str = "and") -> str:
    *first, last = list(parts) or [""]
    return f"{', '.join(first)}{',' * (len(first) > 1)} {word} {last}" if first else last


def columns(rows: Sequence[Sequence[object]], indent: str = "  ") -> list[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows)]
    return [
        (indent + "  ".join(f"{c!s:{w}}" for c, w in zip(row, widths))).rstrip() for row in rows
    ]


def cite(casebase: Casebase, row: int) -> str:
    """A case's id, with its name or citation, or with its line if the id is only a position."""
    case = casebase[int(row)]
    known = [case.details[key] for key in ("name", "citation", "year") if key in case.details]
    known = [
        text for at, text in enumerate(known) if not any(text in other for other in known[:at])
    ]
    if casebase.origin.ids is None or case.id == str(casebase.positions[row] + 1):
        return f"case {case.id}" + (
            f" ({', '.join(known)})" if known else f" (line {case.line})" * bool(case.line)
        )
    return case.id + f" ({', '.join(known)})" * bool(known)


def cite_all(casebase: Casebase, rows: Sequence[int] | Array, most: int = 5) -> str:
    more = f" and {len(rows) - most:,} more" * (len(rows) > most)
    return "; ".join(cite(casebase, row) for row in rows[:most]) + more


def fact(feature: Feature) -> str:
    """A factor as a noun phrase."""
    return f"“{feature.description}” ({feature.name})" if feature.description else feature.name


def clause(feature: Feature, condition: Any) -> str:
    if isinstance(condition, bool):
        return (
            feature.description if condition else f"it is not the case that {feature.description}"
        )
    subject = feature.description or feature.name
    if not isinstance(condition, Mapping):
        return f"{subject} is {condition}"
    if condition.get("min", ()) == condition.get("max"):
        return f"{subject} is {condition['min']}"
    return f"{subject} is " + " and ".join(f"{_RELATIONS[key]} {v}" for key, v in condition.items())


def sentence(term: Term) -> str:
    """What is so comes first. Factors with no description, and many absent ones, are grouped."""
    vocabulary, clauses = term.vocabulary, list[str]()
    conditions = [(vocabulary[vocabulary.index(name)], c) for name, c in term.to_json().items()]
    absent = [feature for feature, condition in conditions if condition is False]
    grouped = {
        "present": [f for f, condition in conditions if condition is True and not f.description],
        "absent": [f for f in absent if len(absent) > 3 or not f.description],
    }
    together = {feature for features in grouped.values() for feature in features}
    for word, features in grouped.items():
        alone = (
            (f, c)
            for f, c in conditions
            if f not in together and (c is False) == (word == "absent")
        )
        clauses += [clause(*entry) for entry in alone]
        names = [f"{f.alias} ({f.name})" if f.alias else f.name for f in features]
        clauses += [f"{series(names)} {'are' if names[1:] else 'is'} {word}"] * bool(names)
    return (
        "; ".join(clauses)
        if any(len(features) > 1 for features in grouped.values())
        else series(clauses)
    )


def items(term: Term) -> str:
    """A term as a list of features."""
    return ", ".join(
        part.data if part.op is Op.ATOM else part.unicode() for part in term.formula().conjuncts()
    )


def differences(before: Situation, after: Situation) -> Term:
    """The values of `after` where it differs."""
    changed = (i for i, rank in enumerate(after.ranks) if rank != before.ranks[i])
    numbers = {i: v for i in after.vocabulary.valued if not isinstance(v := after.value(i), str)}
    return replace(Term.of(after, changed), exact=numbers)


def label(outcome: str | None) -> str:
    return "undecided" if outcome is None else outcome


def ending(listed: Enumeration[Any], number: int, noun: str) -> Reply:
    """What to say of a list once it has been read."""
    data = {"complete": listed.complete}
    if listed.complete:
        return Reply(data, [f"That is all: {count(number, noun)}."])
    if listed.stopped:
        return Reply(
            data,
            [f"Stopped by the time limit after {count(number, noun)}; there may be more."],
            STOPPED,
        )
    return Reply(
        data, [f"These are the first {number:,}; there may be more (--limit N, or --all)."]
    )


def learned(reasoner: Reasoner) -> list[tuple[str | None, Direction]]:
    """Each learned direction, with the group that it is for."""
    if isinstance(reasoner, AACBR):
        return [(None, direction) for direction in reasoner.learned]
    assert isinstance(reasoner, Precedent)
    within = reasoner.casebase.within
    return [
        (within and f"{within}={reasoner.group_value(group.rank)}", direction)
        for group in reasoner.groups
        for direction in group.learned
        if direction.feature.name != within
    ]


def model_name(reasoner: Reasoner) -> str:
    name = MODELS[reasoner.model]
    if isinstance(reasoner, AACBR):
        name += f" with default {reasoner.vocabulary.outcomes[reasoner.default]}"
    if reasoner.casebase.within:
        name += f", within {reasoner.casebase.within}"
    found = learned(reasoner) or reasoner.casebase.solved
    return name + ", under directions learned from the data" * bool(found)


def directions(
    found: Sequence[tuple[str | None, Direction]], outcomes: tuple[str, ...], title: str
) -> Reply:
    rows = []
    for group, direction in found:
        r, source = direction.correlation, direction.source
        support = (
            "constant column"
            if r is None
            else f"r = {r:.2f}"
            if source == "correlation"
            else f"from the {source}"
        )
        name = direction.feature.name + f" ({group})" * bool(group)
        rows.append(
            (
                name,
                "-" if r is None else direction_text(direction.feature, outcomes),
                support + ", WEAK: may be chance" * direction.weak,
            )
        )
    data = [d.to_json(outcomes) | ({"group": group} if group else {}) for group, d in found]
    more = [f"  and {len(rows) - 60:,} more (see --json)"] * (len(rows) > 60)
    return Reply({"directions": data}, [title, *columns(rows[:60]), *more]) if found else Reply()


def learned_directions(reasoner: Reasoner) -> Reply:
    title = (
        "Directions learned from the data. They decide the result; `cbr init` writes them out to"
        " edit."
    )
    return directions(learned(reasoner), reasoner.vocabulary.outcomes, title)


def model_notes(reasoner: Reasoner) -> list[str]:
    """What a user of AA-CBR should know before trusting it on this casebase."""
    if not isinstance(reasoner, AACBR):
        return []
    notes = []
    if twins := int((reasoner.conflict_counts > 0).sum()):
        fate = f"{len(reasoner.casebase) - len(reasoner.admitted):,} are left out"
        fate = "all are kept; see --incoherent" if reasoner.incoherent == "keep" else fate
        notes.append(f"{twins:,} cases have a twin (the same features, the other outcome); {fate}.")
    if reasoner.thresholds:
        used = (
            f"{name} at {listing(values)}"
            for name, values in reasoner.thresholds.items()
            if len(values)
        )
        notes.append(f"Thresholds: {'; '.join(used) or 'none'}.")
    categories = len(reasoner.vocabulary) and all(f.kind == "category" for f in reasoner.vocabulary)
    if categories or (len(reasoner.casebase) >= 10 and reasoner.comparable_share() < 0.05):
        notes.append(
            "Hardly any case includes another, so on new cases AA-CBR will nearly always give just "
            "the default. Use fewer columns, order the categories, or try --thresholds learn."
        )
    return notes
