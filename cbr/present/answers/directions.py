"""Which reasoner answered, under which directions, and what to know before trusting it."""

from collections import defaultdict
from collections.abc import Sequence

from cbr.casebase import Casebase
from cbr.present.text.blocks import Block, Table, Text, Weight, hint
from cbr.present.text.details import detail, several
from cbr.present.text.reply import Reply
from cbr.present.text.words import (
    outcome,
    rest,
)
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.reasoners.directions import Direction, direction_text


def model_name(reasoner: Reasoner) -> str:
    """Return the `reasoner`'s name as it reads within a sentence."""
    return wording(reasoner).name()


def in_brief(found: Sequence[Direction]) -> list[Block]:
    """Say that directions were `found` from the data, and name those that are in doubt."""
    line = "Which outcome each column favours was found from the data, and decides the result."
    doubted: dict[str, dict[str, None]] = defaultdict(dict)
    for direction in found:
        doubted[direction.warning][direction.feature.name] = None
    doubts = [
        several(list(names)) + f" ({warning.removeprefix(', ')})"
        for warning, names in doubted.items()
        if warning
    ]
    return [line + " In doubt: " + Text("; ").join(doubts) + "." if doubts else line]


def directions(found: Sequence[Direction], casebase: Casebase, title: str) -> Reply:
    """Return a table of which outcome each column favours, and on what evidence."""
    outcomes, rows = casebase.vocabulary.outcomes, []
    worded = tuple(outcome(casebase, label) for label in outcomes)
    for direction in found:
        r, source, group = direction.correlation, direction.source, direction.group
        support = (
            "constant column"
            if r is None
            else f"correlation {r:.2f}"
            if source == "correlation"
            else f"from the {source}"
        )
        name = direction.feature.name + (f" ({group})" if group else "")
        rows.append(
            (
                name,
                "-" if r is None else direction_text(direction.feature, worded),
                support + direction.warning,
            )
        )
    data = [direction.to_json(outcomes) for direction in found]
    more = rest(len(rows) - 60, "see --json")
    table: list[Block] = [title, Table(rows[:60], (), more, whole=True)]
    blocks = detail(Weight.EXTRA, table, in_brief(found))
    return Reply({"directions": data}, blocks) if found else Reply()


def learned_directions(reasoner: Reasoner) -> Reply:
    """Report the directions that the `reasoner` learned from the data."""
    title: str = (
        "Directions (which outcome each column favours), learned from the data. They"
        " decide the result" + hint("; `cbr init` writes them out to edit") + "."
    )
    if reasoner.casebase.origin.schema_path and any(
        f.learned_from for f in reasoner.given.vocabulary
    ):
        title = (
            "Directions learned from the data. To confirm one, delete its `learned` in the schema."
        )
    return directions(reasoner.learned, reasoner.casebase, title)
