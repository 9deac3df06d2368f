"""What is in a casebase, in words."""

import numpy as np

from cbr.audits.repair import repair
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import wording
from cbr.report.model import model_name
from cbr.text.reply import Reply
from cbr.text.words import cite, columns, count, share


def _conflicts(reasoner: Reasoner) -> Reply:
    casebase, counts = reasoner.casebase, reasoner.conflict_counts
    pairs, clean = int(counts.sum()) // 2, int((counts == 0).sum())
    left = len(casebase) - len(repair(reasoner).rows)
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
        ("Cases in no conflict", share(clean, len(casebase))),
        ("Cases left after repair", share(left, len(casebase))),
    ]
    offenders = [
        (cite(casebase, r), casebase[r].outcome, f"in {share(int(counts[r]), pairs)} of the pairs")
        for r in worst
    ]
    return Reply(
        data,
        columns(rows)
        + (["", "Cases that cause most conflicts:", *columns(offenders)] if worst else []),
    )


def summary(reasoner: Reasoner, limit: int | None) -> Reply:
    casebase, outcomes = reasoner.casebase, reasoner.vocabulary.outcomes
    tally = dict(zip(outcomes, np.bincount(casebase.outcomes, minlength=2).tolist()))
    split = ", ".join(f"{number:,} for {outcome}" for outcome, number in tally.items())
    title = (
        f"{count(len(casebase), 'case')} ({split}) and"
        f" {count(len(reasoner.vocabulary), 'feature')}, in {model_name(reasoner)}."
    )
    reply = Reply(
        {"cases": len(casebase), "features": len(reasoner.vocabulary), "outcomes": tally}, [title]
    )
    if reasoner.can("repair"):
        reply.add(_conflicts(reasoner))
    return reply.add(wording(reasoner).structure(limit)).add(wording(reasoner).coverage())
