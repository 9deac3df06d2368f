"""The pieces that every answer is worded from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from bcl.space.vocabulary import GRID, Feature, Situation
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term
from cbr.casebase import Casebase
from cbr.text.blocks import Block, Cited, Items, Meaning, Table, Text, hint
from cbr.text.numbers import apart, exact, inward, percent
from cbr.text.reply import STOPPED, Reply
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Enumeration, Stopped

_RELATIONS = {"min": "at least", "above": "above", "max": "at most", "below": "below"}
_NAMED = 5  # values of a scale, or absent factors of a case, that still read well as a list


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 case" or "1,200 cases"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def series(parts: Iterable[str], word: str = "and") -> Text:
    """Such as "a and b" or "a, b, and c"."""
    *first, last = list(parts) or [""]
    return Text(Text(", ").join(first), "," * (len(first) > 1), f" {word} " if first else "", last)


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


def case_link(id: str) -> Text:
    """A case in a sentence, where a bare number would not read as one."""
    return Text(Cited(id, "case " * id.isdigit() + id))


def links(ids: Sequence[str], most: int = 8) -> Text:
    """At `most` so many cases by their bare `ids`."""
    more = f" and {len(ids) - most:,} more" if len(ids) > most else ""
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
    if name.isdigit():
        name = f"{'Case' if opening else 'case'} {name}"
    if case.id == str(casebase.positions[row] + 1):
        known = known or ([f"line {case.line}"] if case.line else [])
    return Text(Cited(case.id, name), f" ({', '.join(known)})" if known else "")


def cite_all(casebase: Casebase, rows: Sequence[int] | Array, most: int = 5) -> Text:
    """The first `most` of these cases, and how many more there are."""
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return Text("; ").join(cite(casebase, row) for row in rows[:most]) + more


def supported(
    lead: str, casebase: Casebase, rows: Array, agree: Array, forced: Array
) -> list[Block]:
    """The precedents after a `lead`, each with how many of the other cases that it forces agree
    with it."""
    cited = [
        cite(casebase, row)
        + (
            f", which forces {count(n, 'other case')}; {yes:,} of them agree{'s' * (yes == 1)}"
            if n > 0
            else ""
        )
        for row, yes, n in zip(rows[:3].tolist(), agree.tolist(), forced.tolist())
    ]
    if len(rows) <= 1 or not forced[:3].any():
        only = cited[0] if len(rows) == 1 else cite_all(casebase, rows, 3) or "no precedent"
        return [Text(lead, " by ", only, ".")]
    more = [rest(len(rows) - 3, "see --json")] if len(rows) > 3 else []
    return [f"{lead} by {count(len(rows), 'precedent')}:", Items([*cited, *more])]


def outcome_column(casebase: Casebase) -> str:
    """What its outcomes are called."""
    schema = casebase.origin.schema
    return (schema and schema.outcome_column) or "outcome"


def grade_or_amount(casebase: Casebase) -> str:
    """Return the word for one of many ordered outcomes."""
    return "amount" if casebase.has_amounts else "grade"


def outcome(casebase: Casebase, label: str | None) -> str:
    """An outcome with its column, as in “deny: yes”, unless that is only called "outcome"."""
    if label is None:
        return "undecided"
    column = outcome_column(casebase)
    return f"“{label}”" if column.casefold() == "outcome" else f"“{column}: {label}”"


def named(feature: Feature) -> str:
    """A feature as an entry of a list or a table: its description, if it has one."""
    return feature.description or feature.name


def quoted(feature: Feature) -> str:
    """A feature as a noun in a sentence."""
    return f"“{feature.description}”" if feature.description else feature.name


def listed(title: str, features: Sequence[Feature], most: int | None = None) -> list[Block]:
    """At `most` so many `features`, if there are any. Descriptions get a line each."""
    names, more = (
        list(map(named, features[:most])),
        rest(len(features[most:]) * bool(most), "see --json"),
    )
    if len(names) > 1 and any(feature.description for feature in features):
        return [title + ":", Items([*names, *([more] if more else [])])]
    return [title + f": {', '.join(names)}" + " " * bool(more) + more] if names else []


def _range(feature: Feature, condition: Any, inside: Any) -> str:
    if not isinstance(condition, Mapping):
        return str(condition)
    if feature.kind == "ordered":  # "at least med" misleads on a scale that runs from high to low
        scale = list(feature.values)
        low, high = (
            scale.index(condition.get(k, scale[at])) for k, at in (("min", 0), ("max", -1))
        )
        if high - low < _NAMED:
            return series(scale[low : high + 1], "or") or "none of its values"
        return f"from {scale[low]} to {scale[high]} on its scale"
    if condition.get("min", ()) == condition.get("max"):
        return exact(condition["min"])
    return " and ".join(
        f"{_RELATIONS[key]} {exact(value if inside is None else inward(value, inside))}"
        for key, value in condition.items()
    )


def _parts(term: Term, case: Situation | None) -> tuple[list[Feature], list[Feature], list[str]]:
    """The factors present, those absent, and a clause for each other feature."""
    present, absent, clauses = list[Feature](), list[Feature](), []
    for (index, _, _), condition in zip(term.bounds, term.to_json().values()):
        feature = term.vocabulary[index]
        if isinstance(condition, bool):
            (present if condition else absent).append(feature)
        else:
            inside = None if case is None else case.value(index)
            clauses.append(f"{named(feature)} is {_range(feature, condition, inside)}")
    return present, absent, clauses


def conditions(term: Term, case: Situation | None = None) -> list[Block]:
    """A `term` as lists: what is present, what is absent, and the values. Its thresholds are
    exact, unless they may be rounded towards a `case` that meets them."""
    present, absent, clauses = _parts(term, case)
    return [*listed("Present", present), *listed("Absent", absent), *clauses]


def sentence(term: Term) -> str:
    """The same as one clause, with exact thresholds."""
    present, absent, clauses = _parts(term, None)
    lists = [
        f"{series(map(quoted, features))} {'are' if features[1:] else 'is'} {word}"
        for word, features in (("present", present), ("absent", absent))
        if features
    ]
    parts = [*lists, *clauses]
    nested = any(" and " in part or " or " in part for part in parts)
    return "; ".join(parts) if nested else series(parts)


def is_described(term: Term) -> bool:
    """Has it too many descriptions for one sentence?"""
    return sum(bool(term.vocabulary[index].description) for index, _, _ in term.bounds) > 1


def stated(title: str, term: Term) -> list[Block]:
    """A `term` after a `title`: on the same line, unless its descriptions need lists."""
    if is_described(term):
        return [f"{title}:", Items(conditions(term))]
    return [f"{title}: {sentence(term) or 'always'}"]


def facts(situation: Situation, among: Iterable[int] | None = None) -> list[Block]:
    """The facts of a `situation`, or those `among` some features, as lists."""
    vocabulary, lists = (
        situation.vocabulary,
        dict[Any, list[Feature]]({True: [], False: [], "?": []}),
    )
    values = []
    for index in range(len(vocabulary)) if among is None else among:
        feature, value = vocabulary[index], situation.value(index)
        if feature.kind == "factor" or index in situation.blank:
            lists[value].append(feature)
        else:
            values.append(
                f"{named(feature)} {value if isinstance(value, str) else apart([value])[0]}"
            )
    many = len(lists[False]) > _NAMED
    return [
        *listed("Present", lists[True]),
        *(
            [f"Absent: the other {len(lists[False]):,} factors"]
            if many
            else listed("Absent", lists[False])
        ),
        *([f"Values: {'; '.join(values)}"] if values else []),
        *listed("Unknown", lists["?"]),
    ]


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
    """An `outcome`'s name, or "undecided"."""
    return "undecided" if outcome is None else outcome


def ending(listed: Enumeration[Any], number: int, noun: str) -> Reply:
    """What to say of a list once it has been read."""
    data = {"complete": listed.complete}
    if listed.complete:
        return Reply(data, [f"That is all: {count(number, noun)}."])
    if listed.stopped:
        why = "by the time limit" if listed.reason == str(Stopped()) else f"({listed.reason})"
        return Reply(
            data,
            [f"Stopped {why} after {count(number, noun)}; there may be more."],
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
    """Such as "3 (25%)"."""
    return f"{part:,} ({percent(Fraction(part, whole or 1))})"


def plainly(scope: str) -> tuple[str, list[Block]]:
    """A `scope` that counts situations, as JSON gives it, in plain words; and what those mean."""
    if GRID not in scope:
        return scope, []
    meaning = Meaning(
        "Situations are of one kind if no known value tells their numbers apart. A kind may cover a"
        " single value or a wide range."
    )
    return scope.replace(GRID, "kinds of situation"), [meaning]
