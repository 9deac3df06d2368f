"""The pieces that every answer is worded from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from bcl.space.features import Feature
from bcl.space.vocabulary import GRID, Situation
from bcl.syntax.operators import Op
from bcl.syntax.terms import Term
from cbr.casebase import Casebase
from cbr.phrases import count, series
from cbr.present.text.blocks import Block, Cited, Items, Meaning, Rest, Table, Text, Weight, hint
from cbr.present.text.details import as_many_as_fit, detail, several, verbose
from cbr.present.text.reply import STOPPED, Listed, Reply
from cbr.rounding import apart, exact, inward, percent
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped

_RELATIONS = {"min": "at least", "above": "above", "max": "at most", "below": "below"}
_NAMED = 5  # This many values of a scale, or absent factors of a case, still read well as a list.


def columns(
    rows: Sequence[Sequence[object]], header: Sequence[str] = (), more: str = ""
) -> list[Block]:
    """Return a list that holds one table of these `rows`, or an empty list if there are none."""
    cells = [[cell if isinstance(cell, str) else str(cell) for cell in row] for row in rows]
    return [Table(cells, header, more)] if rows else []


def rest(number: int, where: str = "--all lists them") -> str:
    """Return "and N more", with a hint on `where` to find them, for a list from which a `number` of
    entries were left out. Return "" if none was."""
    if number <= 0:
        return ""
    words = Rest(f"and {number:,} more", hint(f" ({where})"))
    words.number = number
    return words


def link(id: str) -> Text:
    """Return a link to a case, written as its bare `id`."""
    return Text(Cited(id, id))


def case_link(id: str) -> Text:
    """Return a link to a case for use in a sentence. An `id` that is a number is written "case
    7"."""
    return Text(Cited(id, f"case {id}" if id.isdigit() else id))


def links(ids: Sequence[str], most: int = 8) -> Text:
    """Return links to the first `most` of these `ids`, and say how many more there are."""
    more = f" and {len(ids) - most:,} more" if len(ids) > most else ""
    return Text(", ").join(map(link, ids[:most])) + more


def cite(casebase: Casebase, row: int, opening: bool = False) -> Text:
    """Return a link to the case in a `row`, followed by its name, citation and year if they are
    known, or else by its line if its id is only a position. It is capitalised for the `opening` of
    a sentence."""
    case = casebase[int(row)]
    keys = ("name", "citation", "court", "date", "year")
    known = [case.details[key] for key in keys if key in case.details]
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
    """Cite the first `most` of these `rows`, and say how many more there are."""
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return Text("; ").join(cite(casebase, row) for row in rows[:most]) + more


def supported(
    lead: str, casebase: Casebase, rows: Array, agree: Array, forced: Array
) -> list[Block]:
    """List the precedents in `rows` after the words `lead`. For each, say how many other cases it
    has `forced`, and how many of those `agree` with it."""
    cited = [
        cite(casebase, row)
        + (
            f", which forces {count(n, 'other case')}; {yes:,} of them"
            f" {'agrees' if yes == 1 else 'agree'}"
            if n > 0
            else ""
        )
        for row, yes, n in zip(rows[:3].tolist(), agree.tolist(), forced.tolist())
    ]
    if len(rows) <= 1 or not forced[:3].any():
        only = cited[0] if len(rows) == 1 else cite_all(casebase, rows, 3) or "no precedent"
        return [Text(lead, " by ", only, ".")]
    more = [rest(len(rows) - 3, "see --json")] if len(rows) > 3 else []
    lead += f" by {count(len(rows), 'precedent')}"
    return verbose([f"{lead}:", Items([*cited, *more])], [f"{lead}, such as " + cited[0] + "."])


def outcome_column(casebase: Casebase) -> str:
    """Return the name of the column of outcomes, or "outcome" if there is none."""
    schema = casebase.origin.schema
    return (schema and schema.outcome_column) or "outcome"


def grade_or_amount(casebase: Casebase) -> str:
    """Return the word for one of many ordered outcomes."""
    return "amount" if casebase.has_amounts else "grade"


def outcome(casebase: Casebase, label: str | None) -> str:
    """Return an outcome in quotes, with its column as in “deny: yes”, unless that column is just
    called "outcome". A `label` of None is "undecided"."""
    if label is None:
        return "undecided"
    column = outcome_column(casebase)
    return f"“{label}”" if column.casefold() == "outcome" else f"“{column}: {label}”"


def named(feature: Feature) -> str:
    """Return a feature as an entry of a list or a table: its description, or else its name."""
    return feature.description or feature.name


def quoted(feature: Feature) -> str:
    """Return a feature as a noun in a sentence: its description in quotes, or else its name."""
    return f"“{feature.description}”" if feature.description else feature.name


def listed(title: str, features: Sequence[Feature], most: int | None = None) -> list[Block]:
    """List at `most` so many `features` under a `title`, or return nothing if there are none. If
    they have descriptions, each gets its own line."""
    every = list(map(named, features))
    names = every[:most]
    more = rest(len(features[most:]), "see --json") if most else ""
    if len(names) > 1 and any(feature.description for feature in features):
        lines: list[Block] = [title + ":", Items([*names, *([more] if more else [])])]
        return detail(Weight.LIST, lines, [title + ": " + several(every, "; ")])
    if more:
        line = title + f": {', '.join(names)} " + more
        return detail(Weight.LIST, [line], [title + ": " + several(every)])
    return [title + ": " + several(names)] if names else []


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
    """Split a `term` into the factors present, the factors absent, and a clause for each other
    feature."""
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
    """Return a `term` as lists: what is present, what is absent, and the values. Its thresholds are
    exact, unless a `case` that meets them is given; then they may be rounded towards it."""
    present, absent, clauses = _parts(term, case)
    values = as_many_as_fit([[clause] for clause in clauses], "condition", Weight.LIST, 2)
    return [*listed("Present", present), *listed("Absent", absent), *values]


def sentence(term: Term) -> str:
    """Return a `term` as one clause, with exact thresholds."""
    present, absent, clauses = _parts(term, None)
    factors = ("present", present), ("absent", absent)
    lists = [
        f"{series(map(quoted, features))} {'are' if features[1:] else 'is'} {word}"
        for word, features in factors
        if features
    ]
    parts = [*lists, *clauses]
    nested = any(" and " in part or " or " in part for part in parts)
    each = [f"{quoted(feature)} is {word}" for word, features in factors for feature in features]
    return several([*each, *clauses], "; ", "; ".join(parts) if nested else series(parts))


def is_described(term: Term) -> bool:
    """Return whether more than one feature of a `term` has a description, which makes it too long
    for one sentence."""
    return sum(bool(term.vocabulary[index].description) for index, _, _ in term.bounds) > 1


def stated(title: str, term: Term) -> list[Block]:
    """Word a `term` after a `title`: on the same line, or as lists if it has several
    descriptions."""
    if is_described(term):
        return [f"{title}:", Items(conditions(term))]
    return [f"{title}: " + (sentence(term) or "always")]


def facts(situation: Situation, among: Iterable[int] | None = None) -> list[Block]:
    """Return, as lists, the facts of a `situation`, or only those `among` some features."""
    vocabulary = situation.vocabulary
    lists: dict[object, list[Feature]] = {True: [], False: [], "?": []}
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
        *(["Values: " + several(values, "; ")] if values else []),
        *listed("Unknown", lists["?"]),
    ]


def items(term: Term) -> str:
    """Return the conditions of a `term`, separated by commas."""
    return ", ".join(
        part.data if part.op is Op.ATOM else part.unicode() for part in term.formula().conjuncts()
    )


def differences(before: Situation, after: Situation) -> Term:
    """Return a term with the values of `after` on the features where it differs from `before`."""
    changed = (i for i, rank in enumerate(after.ranks) if rank != before.ranks[i])
    numbers = {i: v for i in after.vocabulary.valued if not isinstance(v := after.value(i), str)}
    return replace(Term.of(after, changed), exact=numbers)


def label(outcome: str | None) -> str:
    """Return an `outcome`'s name, or "undecided" for None."""
    return "undecided" if outcome is None else outcome


def ending(listed: Listed[object], noun: str) -> Reply:
    """Return the closing line for the entries that were `listed`. It says
    whether the list is complete, was stopped by a limit, or may go on."""
    data, number = {"complete": listed.complete}, len(listed.entries)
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
    """Return a count with its percentage of the `whole`, such as "3 (25%)"."""
    return f"{part:,} ({percent(Fraction(part, whole or 1))})"


def plainly(scope: str) -> tuple[str, list[Block]]:
    """Return a `scope` with the technical name for cells of the grid replaced by "kinds of
    situation", and a note that explains those words if they were used."""
    if GRID not in scope:
        return scope, []
    meaning = Meaning(
        "Situations are of one kind if no known value tells their numbers apart. A kind may cover a"
        " single value or a wide range."
    )
    return scope.replace(GRID, "kinds of situation"), [meaning]
