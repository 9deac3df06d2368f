"""How much a trained model departs from precedent and from fairness, in words and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from cbr.phrases import count
from cbr.present.text.blocks import Text
from cbr.present.text.details import verbose
from cbr.present.text.scores import at_least, at_most, scores
from cbr.present.text.words import case_link, links, share
from cbr.rounding import percents, roughly

if TYPE_CHECKING:
    from cbr.audits.defiance import Excess
    from cbr.model_audit import ModelAudit
    from cbr.verification.score_results import Changes, LargestChange, ScorePair
    from cbr.verification.verdict import Verification

NAMED = 3  # cases that a sentence names


def _compared(excess: Excess, doubt: str) -> str:
    """Say what the comparison of the model with the past decisions shows."""
    if doubt:
        return "The two are not compared, for there is doubt that the model is run as you run it"
    if excess.low is None:
        return "There are too few cases to compare the two"
    if excess.defies is None:
        return "The difference could be chance"
    return f"The model defies {excess.defies}, and chance does not explain that"


def defiance(audit: ModelAudit) -> str:
    """Say on how many real cases the model defies a precedent, beside the past decisions."""
    if not audit.tested:
        why = "the other cases that bind it disagree" if audit.forced else "no other case binds it"
        return f"No past case can be tested against the others: for each, {why}" + (
            ", or there are none." if 0 < audit.forced < audit.answered else "."
        )
    own = round((audit.unanimous.decisions or 0) * audit.tested)
    return (
        f"Of {count(audit.tested, 'past case')} that can be tested, the model defies a precedent in"
        f" {share(len(audit.defiant), audit.tested)}, and the past decisions themselves in"
        f" {share(own, audit.tested)}. {_compared(audit.unanimous, audit.doubt)}."
    )


def defiance_in_full(audit: ModelAudit, only_own: int) -> list[str]:
    """Give the figures of `defiance`, the cases, and what could not be tested. In so many cases the
    model goes against `only_own` decision, and against no other case."""
    lines, total = [defiance(audit)], len(audit.held.casebase)
    if audit.defiant:
        ids = [found.id for found in audit.defiant]
        lines += verbose(["The cases in which the model does: " + links(ids, NAMED) + "."])
    untested = {
        "bound by no other case": audit.answered - audit.forced,
        "bound by cases that disagree": audit.forced - audit.tested,
        "not answered by the model": total - audit.answered,
    }
    if audit.tested and (parts := [f"{n:,} {why}" for why, n in untested.items() if n]):
        lines.append(f"Not tested: {'; '.join(parts)}.")
    if only_own:
        others = count(only_own, "other case")
        lines += verbose([f"In {others} the model goes against only that case's own decision."])
    weighed = audit.weighed
    if audit.forced > audit.tested and weighed.model is not None and weighed.decisions is not None:
        model, decisions = percents([weighed.model, weighed.decisions])
        line = (
            f"Over all {count(audit.forced, 'bound case')}, the model defies on average {model} of"
            f" a case's precedents, and the past decisions {decisions}."
            f" {_compared(weighed, audit.doubt)}."
        )
        lines += verbose([line]) if audit.tested and not weighed.defies else [line]
    return lines


def defiance_data(audit: ModelAudit | None) -> dict[str, object]:
    """Return the figures on defiance as JSON. They are None without an `audit`."""
    if audit is None:
        return dict.fromkeys(["cases_tested", "defiant", "defiance", "weighed_defiance"])
    return {
        "cases_tested": audit.tested,
        "defiant": list(map(asdict, audit.defiant)),
        "defiance": asdict(audit.unanimous),
        "weighed_defiance": asdict(audit.weighed),
    }


def changed(changes: Changes, names: str) -> str:
    """Say how many real cases get another answer when only the columns with these `names`
    change."""
    tried, ids = count(changes.tried, "past case"), [change.id for change in changes.cases]
    partly = "" if changes.complete else " Not every value was tried, so more may change."
    if not ids:
        verb = "gets" if changes.complete else "was found to get"
        return f"None of the {tried} {verb} another answer when only {names} changes.{partly}"
    verb = "gets" if len(ids) == 1 else "get"
    lead = f"Of {tried}, {share(len(ids), changes.tried)} {verb} another answer when only {names}"
    return f"{lead} changes. The cases: " + links(ids, NAMED) + f".{partly}"


def largest(found: LargestChange) -> str:
    """Say how far the protected columns alone can move the score."""
    lead = "The largest possible change in the score is"
    if found.high == 0:
        return "It is proved that the score does not move at all."
    if found.high is None and not found.low:
        return f"No change in the score was found, but none is ruled out: {found.why_not}."
    if found.high is None:
        line = f"{lead} at least {at_least(found.low)}. No limit is proved: {found.why_not}."
    elif not found.low:
        line = f"{lead} proved to be at most {at_most(found.high)}."
    elif found.tight:
        line = f"{lead} {roughly(found.low)} (proved)."
    else:
        line = f"{lead} proved to lie between {at_least(found.low)} and {at_most(found.high)}."
    if found.real_case is None:
        return line
    real = f" The largest found in a past case is {roughly(found.real)}, in "
    return Text(line, real, case_link(found.real_case), ".")


def telling_pair(result: Verification) -> ScorePair | None:
    """Return the pair of situations whose scores go furthest against the property."""
    if result.largest_change is not None and result.largest_change.pair is not None:
        return result.largest_change.pair
    return None if result.of_score is None else result.of_score.pair


def every_cut(result: Verification) -> Sequence[str]:
    """Say whether a property holds at every cut. A failure at the model's own cut says it all."""
    if result.holds is False or result.of_score is None:
        return []
    if result.at_every_cut:
        return ["It holds at every cut, for it is proved of the score itself."]
    if (pair := telling_pair(result)) is not None and result.at_every_cut is False:
        low, high = scores(sorted(pair.scores))
        return [f"But it does not hold at every cut: it fails at a cut between {low} and {high}."]
    if result.of_score.stopped == result.stopped:
        return ["Whether it holds at every cut is unknown too."]
    return [f"Unknown whether it holds at every cut: {result.of_score.stopped}."]


def _pair_data(pair: ScorePair | None) -> dict[str, object] | None:
    if pair is None:
        return None
    return {
        "situations": [situation.to_json() for situation in pair.situations],
        "scores": list(pair.scores),
        "changed": list(pair.changed),
        "cut": pair.cut,
        "nearest_case": pair.near,
    }


def score_data(result: Verification, of_bias: bool) -> dict[str, object]:
    """Return as JSON what a `result` says of the score and, if it is `of_bias`, of the real
    cases."""
    own, top, changes = result.of_score, result.largest_change, result.changes
    data: dict[str, object] = {
        "at_every_cut": result.at_every_cut,
        "score_counterexample": _pair_data(None if own is None else own.pair),
    }
    if not of_bias:
        return data
    bounds = top and vars(top) | {"pair": _pair_data(top.pair), "why_not": top.why_not or None}
    return data | {
        "cases_changed": result.cases_changed,
        "cases_changed_complete": changes is not None and changes.complete,
        "largest_change": top and top.low,
        "largest_change_bounds": bounds,
    }
