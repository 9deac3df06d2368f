"""The main reasons for a model's answers, in words and as a sheet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bcl.space.vocabulary import Value
from cbr.casebase import Casebase
from cbr.phrases import count
from cbr.present.text.blocks import Block, Heading, Items, Text
from cbr.present.text.reply import Reply
from cbr.present.text.scores import score
from cbr.present.text.words import named, outcome, rest
from cbr.rounding import exact, roughly

if TYPE_CHECKING:
    from cbr.gains.results import CaseReasons, MainReason, MainReasons

_UNITS = {
    "probability": "probability",
    "points": "points on the scorecard",
    "score": "the model's score",
    "lead": "the wanted outcome's lead over the best other one, in the model's raw scores",
    "outcomes": "steps of the outcome, since the model gives no score",
}


def _value(value: Value | None) -> str:
    if value is None:
        return "blank"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else exact(value)


def _reason(casebase: Casebase, reason: MainReason) -> str:
    feature = casebase.vocabulary[casebase.vocabulary.index(reason.feature)]
    line = (
        f"{named(feature)}: {_value(reason.value)}. If it were {_value(reason.best)}, the gain"
        f" would be {roughly(reason.gain)}"
    )
    if reason.enough:
        line += f", which is enough alone for {outcome(casebase, reason.outcome)}"
    return line + (". This is a protected column." if reason.protected else ".")


def _of_case(casebase: Casebase, case: CaseReasons) -> Items:
    lines = [f"{at}. {_reason(casebase, own)}" for at, own in enumerate(case.main_reasons, 1)]
    none = "No change to one feature " + ("helps." if case.exact else "was found to help.")
    return Items(lines or [none])


def _answer(casebase: Casebase, case: CaseReasons) -> str:
    return f"{outcome(casebase, case.outcome)} and not {outcome(casebase, case.wanted)}"


def _meaning(found: MainReasons) -> list[Block]:
    """Say what a gain is, and what a protected reason means if there is one."""
    lines: list[Block] = [
        "A gain is the most by which changing that feature alone moves the score towards the other"
        f" outcome. It is measured in {_UNITS[found.unit]}."
    ]
    if any(reason.protected for case in found for reason in case.main_reasons):
        lines.append(
            "A protected column among the reasons is a finding about the model, not advice."
        )
    return lines


def single(casebase: Casebase, found: MainReasons) -> Reply:
    """Word the main reasons that were `found` for one case."""
    (case,) = found
    if case.wanted is None:
        why = "it has that outcome already" if case.outcome else "the model gives it no answer"
        return Reply({}, [f"There are no main reasons: {why}."])
    title = Heading(f"The main reasons why it is {_answer(casebase, case)}")
    return Reply({}, [title, _of_case(casebase, case), *_meaning(found)])


def _tally(cases: Sequence[CaseReasons]) -> list[Block]:
    """Count the `cases` that have a reason that is enough alone, or that is protected."""
    enough = sum(any(own.enough for own in case.main_reasons) for case in cases)
    marked = sum(any(own.protected for own in case.main_reasons) for case in cases)
    lines: list[Block] = [f"In {enough:,} of them, a listed reason is enough alone."]
    return [*lines, *([f"In {marked:,}, a protected column is a main reason."] if marked else [])]


def batch(
    casebase: Casebase,
    model: str,
    found: MainReasons,
    scores: Sequence[float | None],
    cut: float | None,
    limit: int | None,
) -> Reply:
    """Word the main reasons that were `found` in a `model` for many cases, and list up to `limit`
    of those. Each case may have one of the `scores`, which are decided at a `cut`."""
    asked = [(case, own) for case, own in zip(found, scores) if case.wanted is not None]
    some = f"{len(asked):,} of " if len(asked) < len(found) else ""
    lines: list[Block] = [f"Main reasons for {some}{count(len(found), 'case')}, in {model}."]
    lines += _tally([case for case, _ in asked]) if asked else []
    unanswered = sum(case.outcome is None for case in found)
    if content := len(found) - len(asked) - unanswered:
        lines.append(f"{count(content, 'case has', 'cases have')} the wanted outcome already.")
    if unanswered:
        lines.append(f"{count(unanswered, 'case gets', 'cases get')} no answer from the model.")
    for case, own in asked[:limit]:
        scored = "" if own is None else f", with a score of {score(own, cut)}"
        title = Text(f"Case {case.id} gets {_answer(casebase, case)}{scored}")
        lines += ["", Heading(title), _of_case(casebase, case)]
    if more := rest(len(asked) - len(asked[:limit]), "--all lists them, and -o writes a sheet"):
        lines += ["", more]
    return Reply({}, [*lines, "", *_meaning(found)] if asked else lines)


def sheet(
    casebase: Casebase, found: MainReasons, scores: Sequence[float | None]
) -> dict[str, Sequence[object]]:
    """Return the columns of a sheet with a row for each case, its entry in `scores` and the main
    reasons that were `found`."""
    columns: dict[str, Sequence[object]] = {
        "id": [case.id for case in found],
        "predicted": [case.outcome or "" for case in found],
        "score": ["" if own is None else own for own in scores],
        "wanted": [case.wanted or "" for case in found],
        "exact": [_value(case.exact) for case in found],
    }
    for at in range(max((len(case.main_reasons) for case in found), default=0)):
        reasons = [case.main_reasons[at] if case.main_reasons[at:] else None for case in found]
        own: dict[str, Sequence[object]] = {
            "feature": [r.feature if r else "" for r in reasons],
            "gain": [float(f"{r.gain:.6g}") if r else "" for r in reasons],
            "enough": [_value(r.enough) if r else "" for r in reasons],
            "protected": [_value(r.protected) if r else "" for r in reasons],
            "reason": [_reason(casebase, r) if r else "" for r in reasons],
        }
        columns |= {f"{name}_{at + 1}": cells for name, cells in own.items()}
    return columns
