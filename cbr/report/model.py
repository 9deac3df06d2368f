"""Which reasoner answered, under which directions, and what to know before trusting it."""

from collections.abc import Sequence

from bcl.errors import listing
from cbr.argumentation.model import AACBR
from cbr.precedent.directions import Direction, direction_text
from cbr.precedent.model import Precedent
from cbr.reasoner import MODELS, Reasoner
from cbr.report.reply import Reply
from cbr.report.words import columns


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
