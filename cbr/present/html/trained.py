"""The section on a trained model, and its columns in the table of cases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bcl.space.vocabulary import OPEN
from cbr.present.answers import trained, trained_figures
from cbr.present.answers.groups import clearest_beside
from cbr.present.answers.trained import Examination, Examined
from cbr.present.html import gap_charts
from cbr.present.html.columns import Column
from cbr.present.html.section import Bar, Chart, Finding, Section
from cbr.present.text.blocks import Heading, Items, Text
from cbr.present.text.scores import score
from cbr.present.wording.trained import TrainedWording
from cbr.rounding import percent

if TYPE_CHECKING:
    from cbr.model_audit import ModelAudit
    from cbr.verification.score_results import Changes

LABEL = "Trained model"  # of its findings on the first screen
_MATCHES, _DEFIES = "trained model matches the decision", "trained model defies precedent"
_CHANGES = "trained model changes with "


def _flags(name: str, flags: Sequence[object], neither: str, description: str) -> Column:
    """Make a column of yes and no, with the word for `neither` where a flag is None."""
    codes = [3 if flag is None else 1 + bool(flag) for flag in flags]
    return Column(name, "trained", ("no", "yes", neither), np.array(codes, int), description)


def answer_columns(audit: ModelAudit) -> Iterator[Column]:
    """Yield the columns with each case's answer and score, and whether that defies a precedent."""
    held = audit.held
    outcomes, answers = held.vocabulary.outcomes, held.own_outcomes.astype(int) + 1
    yield Column("trained model's answer", "trained", outcomes, answers, "its answer")
    pairs = zip(held.own_outcomes.tolist(), held.casebase.outcomes.tolist())
    same = [None if answer == OPEN else answer == real for answer, real in pairs]
    yield _flags(_MATCHES, same, "no answer", "its answer is the real decision")
    if held.has_scores:
        known = ~np.isnan(scores := held.scores())
        shown = [float(score(value, held.cut)) for value in scores[known].tolist()]
        values, places = np.unique(shown, return_inverse=True)
        codes = np.zeros(len(scores), int)
        codes[known] = places + 1
        yield Column("trained model's score", "trained", values.tolist(), codes, "its score")
    defies = list(audit.columns["defies"])
    yield _flags(_DEFIES, defies, "not tested", "it defies a precedent")
    cited = {found.id: found.precedent for found in audit.defiant}
    ids = [cited.get(id, "") for id in held.casebase.ids()]
    yield Column.of_texts("precedent that it defies", "trained", ids)


def _change_column(ids: Sequence[str], changes: Changes, names: str) -> Column:
    changed = {change.id for change in changes.cases}
    others = False if changes.complete and changes.tried == len(ids) else None
    flags = [id in changed or others for id in ids]
    meaning = f"its answer changes with {names} alone"
    return _flags(_CHANGES + names, flags, "not found", meaning)


def change_columns(found: Examination) -> Iterator[Column]:
    """Yield the column that says whether each case's answer changes with a protected column, if
    that was `found` out."""
    for own in found.properties:
        if own.result.changes is not None:
            names = trained.varied(found.held, own)
            yield _change_column(found.held.casebase.ids(), own.result.changes, names)


def _finding(found: Examination, own: Examined) -> Finding:
    """Return the verdict on one property for the first screen, with how much it matters."""
    result, lines, cases = own.result, [trained.verdict(found.held, own)], None
    if own.property.name == trained.RESPECTS and found.audit is not None:
        lines.append(trained_figures.defiance(found.audit))
        cases = (_DEFIES, "yes") if found.audit.defiant else None
    else:
        lines += trained.figures(found, own)
        if result.changes is not None and result.changes.cases:
            cases = _CHANGES + trained.varied(found.held, own), "yes"
    adverse = not result.holds or result.at_every_cut is False
    return Finding(LABEL, Text(" ").join(lines), adverse, cases)


def _chart(columns: Sequence[Column]) -> Chart | None:
    """Chart the cases that a trained model's `columns` mark, each bar with a link to them."""
    bars = []
    for column in columns:
        if column.name == _MATCHES:
            label, value = "its answer is not the real decision", "no"
        elif column.name == _DEFIES or column.name.startswith(_CHANGES):
            label, value = column.description, "yes"
        else:
            continue
        size = len(column.codes)
        if column.name == _DEFIES:
            size -= int((column.codes == column.values.index("not tested") + 1).sum())
        marked = int((column.codes == column.values.index(value) + 1).sum())
        figure = f"{marked:,} of {size:,} ({percent(marked / (size or 1))})"
        parts = [marked / (size or 1), 1 - marked / (size or 1)]
        bars.append(Bar(label[0].upper() + label[1:], parts, figure, (column.name, value)))
    title, key = "Past cases to check in the trained model", [("", "bad"), ("", "plain")]
    return Chart(title, key, bars, "Only what was tested and found is counted.") if bars else None


def section_on(section: Section, found: Examination, columns: Sequence[Column]) -> None:
    """Write what was `found` of a trained model, which has these `columns` in the table of
    cases."""
    words = TrainedWording(found.held)
    section.meaning = (
        "In this section, “the model” is the one that was trained elsewhere. Every other section is"
        " about the past decisions, and what follows from them as precedents."
    )
    section.blocks += [trained.agreement(found), *words.score_meaning(), Items(words.notes())]
    section.findings += [Finding(LABEL, doubt.text, True) for doubt in found.held.doubts]
    for own in found.properties:
        section.blocks += [Heading(trained.QUESTIONS[own.property.name])]
        section.blocks += trained.finding(found, own).blocks
        section.findings.append(_finding(found, own))
    section.chart = _chart(columns)
    if found.audit is not None:
        section.blocks += gap_charts.beside_decisions(found.held.casebase, found.audit.gaps)
    section.say(trained.gaps(found)).blocks.extend(trained.cautions(found))
    if found.audit is not None and found.audit.gaps:
        line = clearest_beside(found.held.casebase, found.audit.gaps, found.spoken_for)
        leaning = any(gap.model.leans for gap in found.audit.gaps)
        section.findings += [Finding(LABEL, line, leaning)] if line else []
