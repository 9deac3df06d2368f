"""What is in a casebase, in words."""

import numpy as np

from cbr.audits.repair import repair
from cbr.present.answers import conflict_details as audit
from cbr.present.answers import groups
from cbr.present.answers.directions import model_name
from cbr.present.answers.verdict import verdict
from cbr.present.text.blocks import Heading
from cbr.rounding import exact
from cbr.present.text.reply import Reply
from cbr.present.text.words import (
    cite,
    columns,
    count,
    outcome,
    outcome_column,
    share,
)
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import wording


def _conflicts(reasoner: Reasoner, repaired: int | None) -> Reply:
    casebase, counts = reasoner.casebase, reasoner.conflict_counts
    pairs, clean = int(counts.sum()) // 2, int((counts == 0).sum())
    left = len(casebase) - (len(repair(reasoner).rows) if repaired is None else repaired)
    worst = np.argsort(-counts, kind="stable")[: min(5, len(casebase) - clean)].tolist()
    data = {
        "conflict_pairs": pairs,
        "cases_in_conflict": len(casebase) - clean,
        "cases_in_no_conflict": clean,
        "cases_left_after_repair": left,
        "worst_offenders": dict(zip(casebase.ids(worst), counts[worst].tolist())),
    }
    rows = [
        ("Conflicting pairs", f"{pairs:,}"),
        (
            "Cases in no conflicting pair" if left < clean else "Cases in no conflict",
            share(clean, len(casebase)),
        ),
        ("Cases left once the fewest are removed to end all conflict", share(left, len(casebase))),
    ]
    offenders = [
        (cite(casebase, r), casebase[r].outcome, share(int(counts[r]), pairs)) for r in worst
    ]
    return Reply(
        data,
        columns(rows)
        + (
            [
                "",
                Heading("The cases with most conflicts"),
                *columns(offenders, ("case", outcome_column(casebase), "conflicts")),
            ]
            if worst
            else []
        ),
    )


def summary(reasoner: Reasoner, limit: int | None) -> Reply:
    """Summarise a casebase: its cases, outcomes and features, its conflicts, and what the reasoner
    has made of it."""
    most = limit and max(limit, 20)
    casebase, outcomes = reasoner.casebase, reasoner.vocabulary.outcomes
    tally = dict(zip(outcomes, np.bincount(casebase.outcomes, minlength=len(outcomes)).tolist()))
    split = ", ".join(f"{number:,} {outcome(casebase, label)}" for label, number in tally.items())
    if casebase.has_amounts:
        low, high = map(exact, casebase.scale[[0, -1]].tolist())
        split = f"{outcome_column(casebase)} from {low} to {high}"
    elif len(outcomes) > 12:
        split = f"in {len(outcomes):,} grades"
    title = (
        f"{count(len(casebase), 'case')} ({split}) and"
        f" {count(len(reasoner.vocabulary), 'feature')}, in {model_name(reasoner)}."
    )
    reply = Reply(
        {"cases": len(casebase), "features": len(reasoner.vocabulary), "outcomes": tally}, [title]
    )
    if reasoner.can("repair"):
        (by_groups, leaning), result = groups.by_groups(reasoner, most), reasoner.check()
        result.require_counts()
        found = verdict(reasoner, result)
        reply.add(Reply(found.data | {"consistent": result.result}, found.blocks + leaning))
        reply.add(_conflicts(reasoner, found.data.get("smallest_repair"))).add(by_groups)
        repaired = len(casebase) - reply.data["cases_left_after_repair"]
        reply.add(audit.gaps(reasoner, found.data.get("comparable_pairs"), repaired))
        reply.add(audit.deciding_columns(reasoner, most)).add(audit.blanks(reasoner, limit))
    else:
        by_groups, leaning = groups.by_groups(reasoner, most)
        reply.add(Reply({}, leaning)).add(by_groups)
    words = wording(reasoner)
    structure = words.structure(limit)
    if structure.blocks:
        structure.blocks += [*filter(None, [words.structure_meaning]), *words.terms()]
    return reply.add(structure).add(words.coverage())
