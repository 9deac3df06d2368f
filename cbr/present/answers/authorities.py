"""The authority of the decisions that apply to a case, and the effect of new ones, in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING

from cbr.casebase import Casebase
from cbr.phrases import count, series
from cbr.present.answers.standing import TERMS, basis, fate
from cbr.present.text.blocks import Block, Heading, Items, Text
from cbr.present.text.details import as_many_as_fit, verbose
from cbr.present.text.reply import Reply, status_of
from cbr.present.text.words import case_link, cite, cite_all, link, links, outcome, rest
from cbr.reading.days import UNDATED, day_text
from cbr.reading.hierarchy import TOP

if TYPE_CHECKING:
    from cbr.audits.authorities import Applying, Authorities, Ruling, Rulings
    from cbr.reasoners.courts.standing import Standing

_CITED, _WARNED = 3, 20  # decisions of each kind, and cases of a batch; a matter of taste


def _holding(casebase: Casebase, entry: Applying) -> Text:
    """Cite a decision that applies, with the outcome or the findings that it speaks for."""
    label = casebase[entry.row].outcome
    if entry.holdings:
        values = {TOP: [outcome(casebase, own) for own in casebase.vocabulary.outcomes]}
        said = (
            f"{'the outcome' if node == TOP else node} is {values.get(node, ('false', 'true'))[x]}"
            for node, x in entry.holdings
        )
        return cite(casebase, entry.row) + f", holding that {series(said)}"
    if casebase.vocabulary.graded:
        label = f"at {'least' if entry.side else 'most'} {label}"
    return cite(casebase, entry.row) + f", for {outcome(casebase, label)}"


def _warning(found: Standing, entry: Applying) -> Text:
    return _holding(found.casebase, entry) + ", " + fate(found, entry.row) + "."


def cited(own: Authorities) -> Reply:
    """Cite what binds, then what is only persuasive, and then what is not good law."""
    found, court, blocks = own.law.standing, own.law.court, list[Block]()
    kinds = {
        f"Binding on {court}": own.binding,
        f"Only persuasive, from courts that do not bind {court}": own.persuasive,
        "Not good law": own.not_good_law,
    }
    if not own.binding:
        blocks.append(f"No decision that binds {court} applies.")
    for title, entries in kinds.items():
        lines = [
            _warning(found, e) if entries is own.not_good_law else _holding(found.casebase, e)
            for e in entries[:_CITED]
        ]
        more = rest(len(entries) - _CITED, "see --json")
        blocks += [Heading(title), Items([*lines, *filter(None, [more])])] if lines else []
    if own.misleading:
        (id,) = found.casebase.ids([own.not_good_law[0].row])
        blocks.append(
            "Warning: " + case_link(id) + " is closer to this case than any decision that binds,"
            " but it is not good law."
        )
    return Reply({}, blocks)


def warnings(found: Standing, misled: Mapping[str, Applying]) -> Reply:
    """Warn of the cases that would be `misled`, each by its id, with the decision that would."""
    lines = [f"{id}: " + _warning(found, entry) for id, entry in islice(misled.items(), _WARNED)]
    more = rest(len(misled) - len(lines), "see --json")
    title = Heading("Warning: a decision that is not good law is closer than any that binds")
    return Reply({}, [title, Items([*lines, *filter(None, [more])])] if lines else [])


def own_standing(found: Standing, row: int) -> Reply:
    """Say what has become of the decision in a `row` by the last date."""
    data = {"standing": found.status(row)}
    if found.causes[row] < 0:
        return Reply(data, [cite(found.casebase, row, True) + " is in good standing."])
    return Reply(data, [cite(found.casebase, row, True) + " " + fate(found, row) + "."])


def _ruled(found: Standing, ruling: Ruling) -> list[Block]:
    casebase, docket = found.casebase, found.docket
    row = casebase.row(ruling.id)
    effects = {
        "per incuriam": "would be per incuriam, and would never bind",
        "overrules": f"would overrule {count(len(ruling.overrules), 'decision')}",
        "follows": "would follow precedent",
        "new point": "would decide a new point: nothing that binds its court forces or forbids it",
    }
    parts: dict[str, Sequence[str]] = {
        "It goes against {}, which its court may not overrule.": ruling.against,
        "It overrules {}.": ruling.overrules,
        "It follows {}.": ruling.follows,
        "It opens a split with {}.": ruling.splits,
        "It conflicts with {}, of the same date, so both would stand.": ruling.unsettled,
        "It is overruled later by {}.": [*filter(None, [ruling.overruled_by])],
    }
    lines: list[Block] = []
    for sentence, ids in parts.items():
        start, _, end = sentence.partition("{}")
        lines += [start + cite_all(casebase, list(map(casebase.row, ids))) + end] if ids else []
    effect = effects[ruling.effect]
    if ruling.permitted is None:
        effect = "may be per incuriam: that depends on the blanks. If it is not, it " + effect
    when = "" if docket.date[row] == UNDATED else f" ({day_text(docket.date[row])})"
    how = f"{outcome(casebase, casebase[row].outcome)} by {docket.courts.names[docket.court[row]]}"
    return ["", link(ruling.id) + f", decided {how}{when}, {effect}.", Items(lines)]


def ruled(answer: Rulings, limit: int | None) -> Reply:
    """Report what up to `limit` new decisions would do. Those that are not permitted come first."""
    every = sorted(answer.decisions.values(), key=lambda ruling: ruling.permitted is True)
    refused = {ruling.id: ruling.against for ruling in every if ruling.permitted is False}
    total = count(len(every), "new decision")
    why = (
        f"{count(answer.unread, 'new row')} could not be read" if answer.unread else "blanks decide"
    )
    first = {
        True: f"Permitted: of {total}, none would be per incuriam.",
        False: f"Not permitted: of {total}, " + links(list(refused)) + " would be per incuriam.",
        None: f"Unknown whether it is permitted: {why}.",
    }
    blocks: list[Block] = [first[answer.permitted]]
    if refused and (unsure := [ruling.id for ruling in every if ruling.permitted is None]):
        blocks.append("Unknown, since blanks decide: " + links(unsure) + ".")
    each = [_ruled(answer.standing, ruling) for ruling in every[:limit]]
    blocks += as_many_as_fit(each, "decision", total=len(every))
    blocks += verbose(filter(None, [rest(len(every[limit:]) if limit else 0)]))
    decisions = list(map(asdict, answer.decisions.values()))
    data = {"permitted": answer.permitted, "forbidden_by": refused, "decisions": decisions}
    ending: list[Block] = ["", TERMS, " ".join(basis(answer.standing))]
    return Reply(data, blocks + ending, status_of(answer.permitted))
