"""A smallest repair, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cbr.phrases import count
from cbr.present.answers.directions import model_name
from cbr.present.text.blocks import Meaning
from cbr.present.text.reply import Reply
from cbr.present.text.words import cite, columns, outcome_column, rest
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner

if TYPE_CHECKING:
    from cbr.audits.repair import Repair


def repaired(reasoner: Reasoner, fix: Repair, unsure: int, limit: int | None) -> Reply:
    """Report which cases a repair removes or relabels. So many `unsure` conflicts depend on
    blanks, and are not repaired."""
    casebase, verb = reasoner.casebase, "relabel" if fix.relabel else "remove"
    membership = {kind: fix.ids_in(kind) for kind in ("every", "some")}
    data = {
        "removed": fix.removed,
        "method": verb,
        "cost": fix.cost,
        "cases": len(casebase),
        "in_every": membership["every"],
        "in_some": membership["some"],
        "in_none": int((fix.membership == "no").sum()),
    }
    labels = casebase.vocabulary.outcomes
    new = {} if fix.grades is None else dict(zip(fix.rows.tolist(), fix.grades.tolist()))
    if casebase.vocabulary.graded:
        data["in_some_or_every"] = fix.ids_in("some or every")
    if new:
        data["relabelled"] = dict(zip(fix.removed, map(labels.__getitem__, new.values())))
    blanks = (
        [f"Only certain conflicts are repaired; {unsure:,} more depend on blanks."]
        if unsure
        else []
    )
    if not len(fix.rows):
        state = "has no certain conflict" if unsure else f"is {wording(reasoner).consistent}"
        return Reply(
            data, [f"Nothing to repair: the casebase {state} in {model_name(reasoner)}.", *blanks]
        )
    weight = f", of total weight {fix.cost:,}" if fix.cost != len(fix.rows) else ""
    if new and (moved := int(abs(fix.grades - casebase.outcomes[fix.rows]).sum())):
        weight = f", by {count(moved, 'step')} in all" + (weight if fix.cost != moved else "")
    order = fix.rows[np.argsort(-reasoner.conflict_counts[fix.rows], kind="stable")][
        :limit
    ].tolist()
    rows = [
        (
            cite(casebase, r),
            f"{casebase[r].outcome} → {labels[new[r]]}" if new else casebase[r].outcome,
            f"{reasoner.conflict_counts[r]:,}",
            str(fix.membership[r]),
        )
        for r in order
    ]
    header = "case", outcome_column(casebase), "conflicts", "in which smallest repairs"
    table = columns(rows, header, rest(len(fix.rows) - len(rows)))
    every, some = (len(ids) for ids in membership.values())
    either = len(casebase) - every - some - int((fix.membership == "no").sum())
    caveat = (
        "This is one of several smallest repairs, not a list of the guilty. In every one:"
        f" {count(every, 'case')}. In some: {some:,}. In none: {data['in_none']:,}."
    ) + (f" In some, or perhaps in every one: {either:,}." if either else "")
    title = (
        f"Smallest repair in {model_name(reasoner)}: {verb} {len(fix.rows):,} of"
        f" {count(len(casebase), 'case')}{weight}."
    )
    meaning = Meaning("A repair leaves no conflict. ", wording(reasoner).conflict)
    if breaches := reasoner.conflicts.breaches:
        broken = count(len(breaches), "case breaks", "cases break")
        table.append(
            f"Of these, {broken} a fixed rule, and would have to go even with no conflict."
        )
    only = "Every smallest repair changes these cases." if new else "No other repair is as small."
    return Reply(data, [title, *table, "", meaning, caveat if some or either else only, *blanks])
