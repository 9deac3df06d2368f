"""The first screen: the verdict, how it compares with chance, and its chart."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cbr.phrases import count
from cbr.present.answers.standing import law_name
from cbr.present.answers.verdict import Tested, against_chance, standing
from cbr.present.html.charts import outcome_bands, percent
from cbr.present.html.section import Bar, Chart, Finding, Section, Tone
from cbr.present.html.subject import Subject
from cbr.present.wording.base import Wording
from cbr.rounding import average

if TYPE_CHECKING:
    from cbr.audits.chance import Chance


def terms(subject: Subject) -> str:
    """Say what the words in the model's name mean."""
    reasoner = subject.reasoner
    said = [subject.wording.in_brief]
    if subject.casebase.within is not None:
        said.append(f"Only cases with the same {subject.casebase.within} are compared.")
    if reasoner.learned or subject.casebase.solved:
        said.append("A direction says which outcome a column speaks for.")
    return " ".join(said).strip()


def _chance_chart(found: Chance, pairs: int, words: Wording) -> Chart:
    longest = max(pairs, found.expected_pairs) or 1
    expected = found.expected_pairs
    bars = [Bar(f"With {words.shuffled}", [0, expected / longest], average(expected, pairs))]
    luck = ": some shuffles do as well" if found.better_than_chance is False else ""
    sample = f" Chance was tested on a sample of {found.sample:,} cases." if found.sample else ""
    about = "about " if found.estimated else ""
    return Chart(
        "Pairs of decisions in conflict",
        [("", "bad"), ("", "plain")],
        [Bar("As decided", [pairs / longest, 0], f"{pairs:,}"), *bars],
        f"Out of {about}{count(found.comparable_pairs, 'pair')} {words.comparable_in_full}. The"
        f" shuffled figure is an average{luck}.{sample}",
    )


def _outcome_chart(subject: Subject) -> Chart:
    names, band = outcome_bands(subject)
    totals, opposed = (
        np.bincount(band, weights, len(names)).astype(int).tolist()
        for weights in (None, subject.result.counts > 0)
    )
    longest = max(1, *totals)
    if not any(opposed):
        bars = [Bar(name, [n / longest], f"{n:,}") for name, n in zip(names, totals)]
        return Chart("Decisions by outcome", [("", "strong")], bars)
    bars = [
        Bar(name, [n / longest, (total - n) / longest], f"{n:,} of {total:,}")
        for name, total, n in zip(names, totals, opposed)
    ]
    key = [("in a conflict", "bad"), ("in no conflict", "plain")]
    return Chart("Decisions in conflict, by outcome", key, bars)


def overview(section: Section, subject: Subject, test: Tested) -> None:
    """Write the chart of the first screen, and the `test` against chance."""
    found, result = test.chance, subject.result
    if found is None:
        text = f"Not tested against random outcomes: {test.why_not}."
        if subject.casebase.origin.table is None:
            section.meaning = text
        else:
            section.findings.append(Finding("Chance", text, True))
    else:
        counted, *follows = against_chance(subject.wording, found, result)
        better, lead = found.better_than_chance, f"{standing(test, result).capitalize()}."
        text = " ".join([lead, counted, *([] if better else follows)])
        section.findings.append(Finding("Chance", text, not better))
    if found and found.comparable_pairs:
        section.chart = _chance_chart(found, result.conflict_pairs, subject.wording)
    elif subject.casebase.in_force is None:  # courts bring a chart of their own
        section.chart = _outcome_chart(subject)


def headline(subject: Subject, findings: list[Finding]) -> tuple[str, Tone]:
    """Return the verdict and its tone. It reassures only if none of the `findings` speaks against
    it."""
    result, word, size = subject.result, subject.wording.consistent, len(subject.casebase)
    if not subject.counted:
        return f"Unknown whether the decisions are {word}: {result.stopped}.", ""
    if result.result is None:
        return f"Unknown whether the decisions are {word}: that depends on the blanks.", ""
    if result.result and (law := subject.casebase.in_force):
        whole = count(len(law.standing.casebase), "decision")
        return f"No conflict is left in {law_name(law)}, which has {size:,} of the {whole}.", ""
    if result.result:
        doubted = any(finding.adverse for finding in findings)
        text = f"{word.capitalize()}: no conflict among {count(size, 'decision')}."
        return (f"{text} But see the marked findings.", "") if doubted else (text, "yes")
    if broken := len(subject.reasoner.conflicts.breaches):
        others = f", and {result.cases_in_conflict:,} conflict with another"
        verb = "breaks" if broken == 1 else "break"
        text = f"In{word}: {broken:,} of {size:,} decisions {verb} a fixed rule"
        return f"{text}{others if result.conflict_pairs else ''}.", "no"
    if not result.conflict_pairs:
        return f"In{word}: no two decisions conflict, but some cannot all stand together.", "no"
    opposed = result.cases_in_conflict
    share = percent(opposed, size)
    return f"In{word}: {opposed:,} of {size:,} decisions ({share}) conflict with another.", "no"
