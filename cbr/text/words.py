"""The pieces that every answer is worded from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from bcl.space.vocabulary import Feature, Situation
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term
from cbr.casebase import Casebase
from cbr.text.blocks import Block, Cited, Table, Text, hint
from cbr.text.reply import STOPPED, Reply
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Enumeration

_RELATIONS = {"min": "at least", "above": "above", "max": "at most", "below": "below"}


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def series(parts: Iterable[str], word: str = "and") -> Text:
    *first, last = list(parts) or [""]
    return Text(Text(", ").join(first), "," * (len(first) > 1), f" {word} " * bool(first), last)


def columns(
    rows: Sequence[Sequence[object]], header: Sequence[str] = (), more: str = ""
) -> list[Block]:
    """A table, if there are `rows`."""
    cells = [[cell if isinstance(cell, str) else str(cell) for cell in row] for row in rows]
    return [Table(cells, header, more)] if rows else []


def rest(number: int, where: str = "--all lists them") -> str:
    """What to say under a list from which a `number` of entries were left out."""
    return f"and {number:,} more" + hint(f" ({where})") if number > 0 else ""


def link(id: str) -> Text:
    """A case by its bare `id`."""
    return Text(Cited(id, id))


def links(ids: Sequence[str], most: int = 8) -> Text:
    """At `most` so many cases by their bare `ids`."""
    more = f" and {len(ids) - most:,} more" * (len(ids) > most)
    return Text(", ").join(map(link, ids[:most])) + more


def cite(casebase: Casebase, row: int, opening: bool = False) -> Text:
    """A case's id, with its name or citation, or with its line if the id is only a position.
    It may be the `opening` of a sentence."""
    case = casebase[int(row)]
    known = [case.details[key] for key in ("name", "citation", "year") if key in case.details]
    known = [
        text for at, text in enumerate(known) if not any(text in other for other in known[:at])
    ]
    name = case.id
    if casebase.origin.ids is None or case.id == str(casebase.positions[row] + 1):
        name = f"{'Case' if opening else 'case'} {name}"
        known = known or [f"line {case.line}"] * bool(case.line)
    return Text(Cited(case.id, name), f" ({', '.join(known)})" * bool(known))


def cite_all(casebase: Casebase, rows: Sequence[int] | Array, most: int = 5) -> Text:
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return Text("; ").join(cite(casebase, row) for row in rows[:most]) + more


def cite_supported(casebase: Casebase, rows: Array, agree: Array, forced: Array) -> Text:
    """Precedents, each with how many of the other cases that it forces agree with it."""
    named = (
        cite(casebase, row)
        + (f" ({yes:,} of {count(n, 'case')} that it forces agree{'s' * (n == 1)})" if n else "")
        for row, yes, n in zip(rows[:3].tolist(), agree.tolist(), forced.tolist())
    )
    return Text("; ").join(named) + (f"; and {len(rows) - 3:,} more" if len(rows) > 3 else "")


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
        clauses += [f"{series(names)} {'are' if names[1:] else 'is'} {word}"] if names else []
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
        data,
        [
            f"These are the first {number:,}; there may be more"
            + hint(" (--limit N, or --all)")
            + "."
        ],
    )


def share(part: int, whole: int) -> str:
    return f"{part:,} ({float(Fraction(100 * part, whole or 1)):.4g}%)"
