"""A counterexample as a few named situations and what happens to them, for words and pictures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import TYPE_CHECKING

from bcl.space.differences import differing
from bcl.space.vocabulary import Situation
from cbr.phrases import series
from cbr.present.text.comparing import briefly
from cbr.present.text.drawing import Drawing, codes
from cbr.present.text.panels import stacked
from cbr.present.text.words import outcome
from cbr.present.wording.base import Wording
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner

if TYPE_CHECKING:
    from cbr.verification.edits import Edit
    from cbr.verification.replay import Counterexample


def for_reason(reason: Mapping[str, object]) -> str:
    """Return the words that give a case's `reason`."""
    named = (name if value is True else f"{name}={value}" for name, value in reason.items())
    return f"for the reason {{{', '.join(named)}}}" if reason else "for a reason that names nothing"


@dataclass(frozen=True)
class Stage:
    """One step of a counterexample: `when` a `situation` is predicted to have an `outcome`, after
    some `edits` of the casebase, and perhaps by the `second` reasoner. It is `said` in a sentence,
    and `asked` unless the property did not need the prediction."""

    when: str
    said: str
    situation: Situation
    outcome: str | None
    edits: tuple[Edit, ...] = ()
    asked: bool = True
    second: bool = False


class Stages:
    """The named situations and the stages of the counterexample that was `found`."""

    def __init__(self, found: Counterexample) -> None:
        self.found = found
        self.added = list(dict.fromkeys(case for step in found.steps for case in step.added))
        edits = [edit for step in found.steps for edit in step.edits]
        # If cases are only added, to one reasoner, the story is of before and after.
        self.plain = found.against is None and all(edit.is_plain for edit in edits)
        first = [] if found.query is None or not edits else [found.query]
        named = [*first, *(step.situation for step in found.steps), *found.situations.values()]
        # Two numbers in one gap between known values are equal as ranks, but not to a reader.
        self._places = {repr(situation): situation for situation in named}
        self.situations = list(self._places.values())
        self.stages = list(self._stages() if self.plain else self._predictions())

    def name(self, situation: Situation) -> str:
        """Return what a `situation` is called."""
        turn, at = divmod(list(self._places).index(repr(situation)), len(ascii_uppercase))
        return f"situation {ascii_uppercase[at]}{turn or ''}"

    def _stages(self) -> Iterator[Stage]:
        found, casebase = self.found, self.found.reasoner.casebase

        def predicted(situation: Situation, x: str | None) -> str:
            return (
                f"{self.name(situation)} is {'predicted' if x is not None else 'left'}"
                f" {outcome(casebase, x)}"
            )

        asked = [(step.situation, step.outcome) for step in found.steps if not step.added]
        query = self.name(found.query) if found.query and self.added else ""
        asked = [(found.query, found.before), *asked] if found.query and query else asked
        before = {self.name(situation): (situation, x) for situation, x in asked}
        added = {self.name(situation) for situation, _ in self.added} - {query}
        for name, (situation, x) in before.items():
            if name not in added:
                yield Stage("Before" if self.added else "", predicted(situation, x), situation, x)
        for situation, x in self.added:
            name, decided = (
                self.name(situation),
                f"becomes a past case, decided {outcome(casebase, x)}",
            )
            said, own = f"{name} {decided}", before[name][1] if name in before else None
            if own == x:
                said = f"{predicted(situation, x)}, and becomes a past case with that outcome"
            elif name in before and name != query:
                said = f"{predicted(situation, own)}, but {decided}"
            yield Stage("Added", said, situation, own, asked=name in before and name != query)
        for step in found.steps:
            if step.added:
                which = series(f"{self.name(s)} as {outcome(casebase, x)}" for s, x in step.added)
                when = "After" if len(self.added) == 1 else f"After adding {which}"
                said = predicted(step.situation, step.outcome)
                yield Stage(when, said, step.situation, step.outcome, step.edits)

    def _edit(self, edit: Edit) -> str:
        """Return an `edit` as words that can follow "after"."""
        name, casebase = self.name(edit.situation), self.found.reasoner.casebase
        if edit.kind == "add":
            reason = "" if edit.reason is None else f" {for_reason(dict(edit.reason))}"
            return f"adding {name} as {outcome(casebase, edit.outcome)}{reason}"
        decided = "" if edit.outcome is None else f" decided {outcome(casebase, edit.outcome)}"
        cases = f"any case on {name}{decided}"
        return f"removing {cases}" if edit.kind == "remove" else f"moving {cases} to the end"

    def _predictions(self) -> Iterator[Stage]:
        """Yield a stage for each prediction, those on the casebase as it is first."""
        found = self.found
        for step in sorted(found.steps, key=lambda step: (len(step.edits), step.second)):
            who = found.against if found.against and step.second else found.reasoner
            name, x = self.name(step.situation), outcome(who.casebase, step.outcome)
            said = f"{name} is {'left' if step.outcome is None else 'predicted'} {x}"
            said += f" by {who.title}" if found.against else ""
            when = f"After {', and then '.join(map(self._edit, step.edits))}" if step.edits else ""
            yield Stage(when, said, step.situation, step.outcome, step.edits, second=step.second)

    def title(self, stage: Stage) -> str:
        """Return a `stage` as a sentence."""
        line = f"{stage.when}: {stage.said}" if stage.when else stage.said
        return f"{line[0].upper()}{line[1:]}."

    @cached_property
    def _few(self) -> Reasoner:
        """The reasoner on the responsible cases, if those give every prediction that is shown, or
        else on all."""
        whole = self.found.reasoner
        few = whole.on(self.found.responsible)
        shown = (
            stage for stage in self.stages if stage.asked and not (stage.edits or stage.second)
        )
        return few if all(few.predict(s.situation).outcome == s.outcome for s in shown) else whole

    def words(self, stage: Stage) -> Wording:
        """Return the wording of the reasoner at a `stage`, in which each added case has its
        situation's name."""
        casebase, against = self._few.casebase, self.found.against
        for edit in stage.edits:
            casebase = edit.of(casebase, self.name(edit.situation))
        if against and stage.second:
            return wording(against.on(casebase))
        return wording(self._few.on(casebase) if stage.edits else self._few)

    def drawing(self, most: int) -> Drawing:
        """Draw a panel for each prediction, with at `most` so many nodes."""
        panels, waiting = [], ""
        for at, stage in enumerate(self.stages, 1):
            waiting += f"{at}. {self.title(stage)}\n"
            if stage.asked:
                words = self.words(stage)
                situation = words.reasoner.vocabulary.situation(stage.situation)
                panels.append((waiting, words.panel(situation, most, self.name(stage.situation))))
                waiting = ""
        situations, vocabulary = self.situations, self.found.reasoner.vocabulary
        notes = [
            f"S{self.name(situation)[1:]}: {facts}."
            for situation, facts in zip(situations, briefly(situations, described=False))
        ]
        if situations[1:]:
            notes.append(
                f"They differ in {series(vocabulary.names[i] for i in differing(situations))}."
            )
        shown = [*situations, *(case.situation for case in self._few.casebase)]
        used = {*vocabulary.valued, *(vocabulary.index(name) for s in shown for name in s.facts)}
        whole, few = len(self.found.reasoner.casebase), len(self._few.casebase)
        scope = (
            f", on the {few:,} of {whole:,} past cases that are enough to show it"
            if few < whole
            else ""
        )
        notes.append(f"A counterexample to {self.found.property.name.replace('-', ' ')}{scope}.")
        return stacked(panels, [*notes, *codes(vocabulary[index] for index in sorted(used))])
