"""What is in a casebase, in words."""

from fractions import Fraction

import numpy as np

from bcl.errors import listing
from cbr.argumentation.model import AACBR
from cbr.precedent.audit import landmark_reach, situation_counts
from cbr.precedent.model import Precedent
from cbr.precedent.repair import repair
from cbr.reasoner import Reasoner
from cbr.report.model import model_name
from cbr.report.reply import Reply, attempt
from cbr.report.words import cite, columns, count
from solvers.limits import seconds_left

COUNTING_SECONDS = 10  # unless the user sets a time limit


def share(part: int, whole: int) -> str:
    return f"{part:,} ({float(Fraction(100 * part, whole or 1)):.4g}%)"


def _conflicts(reasoner: Precedent) -> Reply:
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
        columns(rows) + ["", "Cases that cause most conflicts:", *columns(offenders)] * bool(worst),
    )


def landmarks(reasoner: Precedent, limit: int | None) -> Reply:
    casebase = reasoner.casebase
    reply = Reply({"landmarks": {}, "landmark_cases": {}})
    for x, outcome in enumerate(reasoner.vocabulary.outcomes):
        reach = landmark_reach(reasoner, x)
        reply.data["landmarks"][outcome] = len(reach)
        reply.data["landmark_cases"][outcome] = {casebase[row].id: n for row, n in reach[:limit]}
        rows = [(cite(casebase, row), f"forces {count(n, 'case')}") for row, n in reach[:limit]]
        title = f"{count(len(reach), 'landmark')} for {outcome}" + f"; the widest {len(rows)}" * (
            len(rows) < len(reach)
        )
        reply.add(Reply({}, [title + (":" if rows else "."), *columns(rows)]))
    return reply


def _situations(reasoner: Precedent) -> Reply:
    counts = attempt(
        lambda: situation_counts(reasoner),
        COUNTING_SECONDS if seconds_left() == float("inf") else None,
    )
    if counts is None:
        return Reply(
            {"situations": None},
            ["The share of situations decided is unknown: counting hit its time or memory limit."],
        )
    total = counts["total"]
    what = reasoner.vocabulary.noun
    rows = [(f"decided for {outcome}", share(n, total)) for outcome, n in counts["decided"].items()]
    rows += [
        ("open", share(counts["open"], total)),
        ("in conflict", share(counts["conflict"], total)),
    ]
    counts["share_decided"] = float(Fraction(sum(counts["decided"].values()), total))
    return Reply({"situations": counts}, [f"Of all {total:,} {what}:", *columns(rows)])


def _framework(reasoner: AACBR, limit: int | None) -> Reply:
    framework, unsurprising = reasoner.framework, reasoner.unsurprising
    figures = {
        "distinct": ("Distinct cases", len(np.unique(reasoner.full_framework.argument))),
        "attacks": ("Attacks", framework.attack_count),
        "spikes": (
            "Spikes (no path of attacks to the default)",
            len(framework) - len(framework.connected),
        ),
        "twins": ("Cases with a twin", int(np.count_nonzero(reasoner.conflict_counts))),
        "concise": ("Concise cases (all that cAA-CBR keeps)", len(reasoner.concise)),
    }
    data = {key: number for key, (_, number) in figures.items()}
    ids = {"concise_cases": reasoner.casebase.ids(reasoner.concise), "unsurprising": unsurprising}
    lines = columns([(name, f"{number:,}") for name, number in figures.values()])
    lines += ["", f"Unsurprising: {listing(unsurprising, limit or len(unsurprising)) or 'none'}."]
    return Reply({**data, **ids}, lines)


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
    if isinstance(reasoner, AACBR):
        return reply.add(_framework(reasoner, limit))
    assert isinstance(reasoner, Precedent)
    return (
        reply.add(_conflicts(reasoner)).add(landmarks(reasoner, limit)).add(_situations(reasoner))
    )
