"""The section on a trained model, and its columns in the table of cases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cbr.present.answers import trained, trained_figures
from cbr.present.answers.groups import clearest_beside
from cbr.present.answers.trained import Examination, Examined
from cbr.present.html.columns import Column
from cbr.present.html.section import Finding, Section
from cbr.present.text.blocks import Heading, Items, Text
from cbr.present.text.scores import score
from cbr.present.wording.trained import TrainedWording

if TYPE_CHECKING:
    from cbr.model_audit import ModelAudit
    from cbr.verification.score_results import Changes

LABEL = "Trained model"  # of its findings on the first screen


def _flags(name: str, flags: Sequence[object], neither: str, description: str) -> Column:
    """Make a column of yes and no, with the word for `neither` where a flag is None."""
    codes = [3 if flag is None else 1 + bool(flag) for flag in flags]
    return Column(name, "trained", ("no", "yes", neither), np.array(codes, int), description)


def answer_columns(audit: ModelAudit) -> Iterator[Column]:
    """Yield the columns with each case's answer and score, and whether that defies a precedent."""
    held = audit.held
    outcomes, answers = held.vocabulary.outcomes, held.own_outcomes.astype(int) + 1
    yield Column("trained model's answer", "trained", outcomes, answers, "its answer")
    if held.has_scores:
        known = ~np.isnan(scores := held.scores())
        shown = [float(score(value, held.cut)) for value in scores[known].tolist()]
        values, places = np.unique(shown, return_inverse=True)
        codes = np.zeros(len(scores), int)
        codes[known] = places + 1
        yield Column("trained model's score", "trained", values.tolist(), codes, "its score")
    defies = list(audit.columns["defies"])
    yield _flags("trained model defies precedent", defies, "not tested", "it defies a precedent")
    cited = {found.id: found.precedent for found in audit.defiant}
    ids = [cited.get(id, "") for id in held.casebase.ids()]
    yield Column.of_texts("precedent that it defies", "trained", ids)


def _change_column(ids: Sequence[str], changes: Changes, names: str) -> Column:
    changed = {change.id for change in changes.cases}
    others = False if changes.complete and changes.tried == len(ids) else None
    flags = [id in changed or others for id in ids]
    meaning = f"its answer changes with {names} alone"
    return _flags(f"trained model changes with {names}", flags, "not found", meaning)


def change_columns(found: Examination) -> Iterator[Column]:
    """Yield the column that says whether each case's answer changes with a protected column, if
    that was `found` out."""
    for own in found.properties:
        if own.result.changes is not None:
            names = trained.varied(found.held, own)
            yield _change_column(found.held.casebase.ids(), own.result.changes, names)


def _finding(found: Examination, own: Examined) -> Finding:
    """Return the verdict on one property for the first screen, with how much it matters."""
    result, lines = own.result, [trained.verdict(found.held, own)]
    if own.property.name == trained.RESPECTS and found.audit is not None:
        lines.append(trained_figures.defiance(found.audit))
    else:
        lines += trained.figures(found, own)
    adverse = not result.holds or result.at_every_cut is False
    return Finding(LABEL, Text(" ").join(lines), adverse)


def section_on(section: Section, found: Examination) -> None:
    """Write what was `found` of a trained model."""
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
    section.say(trained.gaps(found)).blocks.extend(trained.cautions(found))
    if found.audit is not None and found.audit.gaps:
        line = clearest_beside(found.held.casebase, found.audit.gaps, found.spoken_for)
        leaning = any(gap.model.leans for gap in found.audit.gaps)
        section.findings += [Finding(LABEL, line, leaning)] if line else []
