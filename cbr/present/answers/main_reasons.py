"""The main reasons for a model's answers, in words and as a sheet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bcl.space.vocabulary import Value
from cbr.casebase import Casebase
from cbr.phrases import count
from cbr.present.text.blocks import Block, Heading, Items
from cbr.present.text.details import as_many_as_fit, verbose
from cbr.present.text.reply import Reply
from cbr.present.text.scores import score
from cbr.present.text.words import named, outcome, rest
from cbr.rounding import exact, roughly

if TYPE_CHECKING:
    from cbr.gains.results import CaseReasons, MainReason, MainReasons
    from cbr.gains.scorers import Unit


def _value(value: Value | None) -> str:
    if value is None:
        return "blank"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else exact(value)


def _effect(casebase: Casebase, case: CaseReasons, gain: float, unit: Unit) -> str:
    """Say what a `gain` in this `unit` does for a `case`."""
    wanted = outcome(casebase, case.wanted)
    if unit == "probability":
        return f"the probability of {wanted} would rise by {roughly(gain)}"
    if unit == "outcomes":
        return f"the answer would move by {count(round(gain), 'step')}"
    points = f" point{'' if gain == 1 else 's'}" if unit == "points" else ""
    return f"the score would move {roughly(gain)}{points} towards {wanted}"


def _reason(casebase: Casebase, case: CaseReasons, reason: MainReason, unit: Unit) -> str:
    feature = casebase.vocabulary[casebase.vocabulary.index(reason.feature)]
    parts = [
        f"{named(feature)}: {_value(reason.value)}.",
        f"If it were {_value(reason.best)}, {_effect(casebase, case, reason.gain, unit)}.",
    ]
    if reason.enough:
        other = (
            "" if reason.outcome == case.wanted else f", for {outcome(casebase, reason.outcome)}"
        )
        parts.append(f"That is enough alone{other}.")
    if reason.protected:
        parts.append("This is a protected column.")
    return " ".join(parts)


def _of_case(casebase: Casebase, case: CaseReasons, unit: Unit) -> Items:
    lines = [
        f"{at}. {_reason(casebase, case, own, unit)}" for at, own in enumerate(case.main_reasons, 1)
    ]
    none = "No change to one feature " + ("helps." if case.exact else "was found to help.")
    return Items(lines or [none])


def _answer(casebase: Casebase, case: CaseReasons) -> str:
    return f"{outcome(casebase, case.outcome)} and not {outcome(casebase, case.wanted)}"


def _meaning(found: MainReasons) -> list[Block]:
    """Say what a reason is, and what a protected reason means if there is one."""
    lines: list[Block] = [
        "Each reason is a change to one feature, to its most helpful value, with all else kept. One"
        " that is enough alone changes the answer."
    ]
    if found.unit == "lead":
        lines.append("The score here is the wanted outcome's lead over the best other one.")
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
    return Reply({}, [title, _of_case(casebase, case, found.unit), *_meaning(found)])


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
) -> list[Block]:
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
    if limit == 0:
        return lines
    each: list[list[Block]] = []
    for case, own in asked[:limit]:
        scored = "" if own is None else f", with a score of {score(own, cut)}"
        title = f"Case {case.id} gets {_answer(casebase, case)}{scored}"
        each.append(["", Heading(title), _of_case(casebase, case, found.unit)])
    lines += as_many_as_fit(each, "case", total=len(asked))
    if more := rest(len(asked) - len(asked[:limit]), "--all lists them, and -o writes a sheet"):
        lines += verbose(["", more])
    return [*lines, "", *_meaning(found)] if asked else lines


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
            "reason": [
                _reason(casebase, case, r, found.unit) if r else ""
                for case, r in zip(found, reasons)
            ],
        }
        columns |= {f"{name}_{at + 1}": cells for name, cells in own.items()}
    return columns
