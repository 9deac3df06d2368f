"""The first screen: the verdict, how it compares with chance, and its chart."""

import numpy as np

from cbr.audits.chance import Chance, chance
from cbr.present.answers.verdict import against_chance, doubt, no_rule
from cbr.present.html.charts import outcome_bands, percent
from cbr.present.html.section import Bar, Chart, Finding, Section, Tone
from cbr.present.html.subject import Subject
from cbr.present.text.numbers import average
from cbr.present.text.words import count
from cbr.reasoners.conflicts.twins import Twins

_MODELS = {  # by the first of these abilities that a model has
    "reasons": "In the reason model a decision binds later cases as far as its stated reason goes,"
    " or by all its facts if it states none.",
    "precedents": "In the result model a decision binds later cases by all its facts.",
    "findings": "In a hierarchy facts lead to findings, and findings to the outcome. A decision"
    " binds later cases at each step.",
    "attacks": "In AA-CBR a case gets the default outcome, unless a more specific past case argues"
    " against it and stands.",
}


def terms(subject: Subject) -> str:
    """What the words in the model's name mean."""
    reasoner = subject.reasoner
    said = [text for ability, text in _MODELS.items() if reasoner.can(ability)][:1]
    if subject.casebase.within is not None:
        said.append(f"Only cases with the same {subject.casebase.within} are compared.")
    if reasoner.learned or subject.casebase.solved:
        said.append("A direction says which outcome a column speaks for.")
    return " ".join(said)


def _chance_chart(found: Chance, pairs: int, twins: bool) -> Chart:
    ordered = "in which one case is at least as strong as the other in every respect"
    which = "with the same features" if twins else ordered
    longest = max(pairs, found.expected_pairs) or 1
    expected = found.expected_pairs
    bars = [Bar("With the outcomes shuffled", [0, expected / longest], average(expected, pairs))]
    luck = ": some shuffles do as well" if found.better_than_chance is False else ""
    sample = f" Chance was tested on a sample of {found.sample:,} cases." if found.sample else ""
    return Chart(
        "Pairs of decisions in conflict",
        [("", "bad"), ("", "plain")],
        [Bar("As decided", [pairs / longest, 0], f"{pairs:,}"), *bars],
        f"Out of {'about ' * found.estimated}{count(found.comparable_pairs, 'pair')} {which}. The"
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


def _chance_finding(found: Chance, subject: Subject) -> Finding:
    pairs, precedent = subject.result.conflict_pairs, subject.reasoner.can("precedents")
    if found.better_than_chance is None:
        fitted = "directions found by search" if precedent else "thresholds chosen by the outcomes"
        return Finding("Chance", f"Not tested, since {fitted} can fit random outcomes too.", True)
    if found.better_than_chance:
        text = (
            f"Better than chance: {count(pairs, 'pair')} conflict{'s' * (pairs == 1)}, where"
            f" outcomes dealt at random would give about {average(found.expected_pairs, pairs)}."
        )
        return Finding("Chance", text)
    text = f"{doubt(found, pairs, len(subject.casebase)).capitalize()}. {no_rule(found)}"
    return Finding("Chance", text, True)


def overview(section: Section, subject: Subject) -> None:
    """The chart of the first screen, and the comparison with chance."""
    reasoner, table = subject.reasoner, subject.casebase.origin.table is not None
    if not subject.counted:
        return
    section.blocks = [_outcome_chart(subject)]
    section.findings = [Finding("Chance", "Not tested: a limit stopped the test.", True)]
    twins = table and isinstance(reasoner.conflicts, Twins)
    found = chance(reasoner) if twins else against_chance(reasoner)
    if found is None:
        why = f"{reasoner.title} has no such test" if table else "that is for tables of decisions"
        section.findings = [Finding("Chance", f"Not tested against random outcomes: {why}.", table)]
        return
    subject.comparable = found.comparable_pairs
    section.findings = [_chance_finding(found, subject)]
    if found.comparable_pairs:
        section.blocks = [_chance_chart(found, subject.result.conflict_pairs, twins)]


def headline(subject: Subject, findings: list[Finding]) -> tuple[str, Tone]:
    """The verdict. It reassures only if none of the `findings` speaks against it."""
    result, word, size = subject.result, subject.wording.consistent, len(subject.casebase)
    if not subject.counted:
        return f"Unknown whether the decisions are {word}: {result.stopped}.", ""
    if result.result is None:
        return f"Unknown whether the decisions are {word}: that depends on the blanks.", ""
    if result.result:
        doubted = any(finding.adverse for finding in findings)
        text = f"{word.capitalize()}: no conflict among {count(size, 'decision')}."
        return text + " But see the marked findings." * doubted, "" if doubted else "yes"
    if not result.conflict_pairs:
        return f"In{word}: no two decisions conflict, but some cannot all stand together.", "no"
    opposed = result.cases_in_conflict
    share = percent(opposed, size)
    return f"In{word}: {opposed:,} of {size:,} decisions ({share}) conflict with another.", "no"
