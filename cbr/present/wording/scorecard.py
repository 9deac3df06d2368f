"""The scorecard, in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress, groupby, pairwise
from typing import TYPE_CHECKING, cast

import numpy as np

from bcl.options import either
from bcl.space.vocabulary import Situation
from cbr.phrases import series
from cbr.present.text import points
from cbr.present.text.blocks import Block, Items, Meaning, Table, Weight
from cbr.present.text.details import detail, several
from cbr.present.text.points import number
from cbr.present.text.reply import Reply
from cbr.present.text.words import cite, cite_all, columns, link, named, outcome_column
from cbr.present.wording.base import Wording
from cbr.reasoners.answers import Prediction

if TYPE_CHECKING:  # what fits a card would slow the start of every small command
    from cbr.audits.held_out import HeldOut
    from cbr.reasoners.scorecard.card import Line, Ranges
    from cbr.reasoners.scorecard.citing import Balance
    from cbr.reasoners.scorecard.reasoner import Cites, Scorecard, Scored

_SUGGESTS = Meaning(
    "A scorecard adds up points that were fitted to the past cases. It suggests an outcome, and"
    " never forces one."
)
_BLANKS = (
    "A blank gets the average points of its column, unless past blanks fared clearly better or"
    " worse."
)


def _scored(prediction: Prediction) -> Scored:
    return cast("Scored", prediction)


def _spans(starts: Sequence[float], unit: float = 1) -> list[str]:
    """Word the scores from each of the `starts` up to the next, in steps of a `unit`."""
    spans = [
        number(low) if low + unit == high else f"{number(low)} to {number(high - unit)}"
        for low, high in pairwise(starts)
    ]
    return [*spans, f"{number(starts[-1])} or more"]


class ScorecardWording(Wording):
    """How the answers of a scorecard are put into words."""

    reasoner: Scorecard
    structure_title, suggests = "Scorecard", True
    audit_caveat = (
        "A scorecard is no evidence of consistency, since it never contradicts itself, whatever"
        " the cases. So the past decisions are checked as precedents, in the result model."
    )
    # Cautious monotonicity could only be tested by fitting hundreds of cards.
    reported_properties = ("a-fortiori",)

    def terms(self) -> list[Block]:
        return [_SUGGESTS]

    def why_no_trial(self) -> str:
        return ""

    def _named(self, name: str) -> str:
        vocabulary = self.reasoner.vocabulary
        return named(vocabulary[vocabulary.index(name)])

    def _protected(self) -> list[Block]:
        return points.protected(self.reasoner.protected_with_points)

    # The card.

    def _lines(self, lines: Sequence[Line]) -> list[Block]:
        firsts = [at == 0 or lines[at - 1].feature != own.feature for at, own in enumerate(lines)]
        rows = [
            (self._named(line.feature) if first else "", line.when, number(line.points))
            for line, first in zip(lines, firsts)
        ]
        return [Table(rows, ("fact", "value", "points"), whole=True)]

    def _spreads(self, lines: Sequence[Line]) -> list[Block]:
        """Sum up a card that is too long for one screen: the points that each fact can give."""
        each = {name: [n.points for n in own] for name, own in groupby(lines, lambda n: n.feature)}
        rows = [
            (self._named(name), f"{number(min(own))} to {number(max(own))}")
            for name, own in sorted(each.items(), key=lambda entry: min(entry[1]) - max(entry[1]))
        ]
        title = f"The whole card has {len(lines):,} lines. Each fact gives so many points:"
        return [f"{points.direction(self.casebase)} {title}", *columns(rows, ("fact", "points"))]

    def _outcomes(self) -> Reply:
        """Say which outcome each score gives, and how likely that outcome then is."""
        cut_offs = self.reasoner.card.cut_offs()
        rows = list(zip(_spans(list(cut_offs.values())), map(self.outcome, cut_offs)))
        blocks: list[Block] = ["The sum is the score, and gives the outcome:"]
        blocks += columns(rows, ("score", "outcome"))
        if len(cut_offs) == 1:
            blocks = [f"Whatever its points, every case gets {rows[0][1]}."]
        elif never := [x for x in self.reasoner.vocabulary.outcomes if x not in cut_offs]:
            blocks.append(f"No score makes {series(map(self.outcome, never), 'or')} the likeliest.")
        return Reply({"cut_offs": cut_offs}, blocks)

    def _amounts(self) -> Reply:
        """Say how the points give an amount, and how far its range reaches at each score."""
        card, column = self.reasoner.card, outcome_column(self.casebase)
        noise = cast("Ranges", card.noise)
        starts = card.scores(np.r_[0, noise.edges]).tolist()
        reach = [(low, high) for low, _, high in noise.errors.tolist()]
        rows = [
            (span, f"{points.signed(low)} to {points.signed(high)}")
            for span, (low, high) in zip(_spans(starts, card.unit), reach)
        ]
        floor = "" if noise.signed or card.base >= 0 else " A score below 0 counts as 0."
        blocks: list[Block] = [
            f"Add the sum to the base of {number(card.base)}. That is the score: a typical {column}"
            f" for such a case.{floor} About 80% of real ones lie this far from their score:",
            *columns(rows, ("score", "80% range")),
        ]
        ranges = [{"from": at, "low": a, "high": b} for at, (a, b) in zip(starts, reach)]
        return Reply({"cut_offs": {}, "ranges": ranges}, blocks)

    def card(self, found: HeldOut) -> Reply:
        """Print the card so that it can be added up by hand, with how it was `found` to do on
        held-out cases."""
        card, blanks, vocabulary = (
            self.reasoner.card,
            self.casebase.blanks,
            self.casebase.vocabulary,
        )
        gappy = set() if blanks is None else set(compress(vocabulary.names, map(np.any, blanks.T)))
        lines = [own for own in card.lines(True) if own.low is not None or own.feature in gappy]
        rule = self._amounts() if self.reasoner.amounts else self._outcomes()
        blocks: list[Block] = [points.record(self.casebase, found), ""]
        if lines:
            how = "Take one line for each fact, and add them up:"
            whole = [f"{points.direction(self.casebase)} {how}", *self._lines(lines)]
            blocks += detail(Weight.EXAMPLE, whole, self._spreads(lines))
        blocks += rule.blocks
        unused = [f.name for index, f in enumerate(vocabulary) if index not in card.used]
        if unused:
            shown = [*unused[:30], f"{len(unused) - 30:,} more"] if unused[30:] else unused
            blocks.append("No points for " + several(unused, whole=series(shown, "or")) + ".")
        blocks += self._protected()
        if lines:
            blocks.append(
                "Columns that rise together share their points, so points do not measure what a"
                " column causes."
            )
        listed = [{"feature": own.feature, "when": own.when, "points": own.points} for own in lines]
        data = {"lines": listed, "base": card.base, **rule.data, "no_points": unused}
        return Reply({"card": data, "held_out": found.to_json()}, blocks)

    # One case.

    def answer(self, prediction: Prediction) -> str:
        return (
            f"Suggested: {points.estimate(self.casebase, _scored(prediction))}, by {self.name()}."
        )

    def beside_real(self, real: str, prediction: Prediction) -> str:
        scored, card = _scored(prediction), "a scorecard of the other cases"
        if scored.low is not None and scored.high is not None:
            amount = self.casebase.scale[self.casebase.vocabulary.outcome(real)]
            where = "inside" if scored.low <= amount <= scored.high else "outside"
            return f", which is {where} the 80% range of {card}."
        if scored.outcome == real:
            return f", as {card} suggests."
        joined = (
            ", but a" if real in self.casebase.vocabulary.outcomes else ". A"
        )  # or it was split
        return f"{joined}{card[1:]} suggests {self.outcome(scored.outcome)}."

    def _sum(self, situation: Situation, scored: Scored, own: Mapping[str, float]) -> list[Block]:
        """Add up the points of a case, which are its `own` for each feature."""
        card, vocabulary = self.reasoner.card, situation.vocabulary
        rows = [
            (self._named(name), *points.written(situation.value(vocabulary.index(name))), number(n))
            for name, n in sorted(own.items(), key=lambda entry: -entry[1])
        ]
        if self.reasoner.amounts:
            rows.insert(0, ("base", "", number(card.base)))
        rows.append(("score", "", number(scored.score)))
        blocks: list[Block] = [Table(rows, ("fact", "value", "points"), result=True)]
        if cut_offs := card.cut_offs():
            blocks.append(f"{self._span(cut_offs, scored)} gives {self.outcome(scored.outcome)}.")
        elif scored.amount != scored.score:
            blocks.append("A score below 0 counts as 0, since no past amount is negative.")
        if situation.blank:
            differ = "could" if scored.depends_on_blanks else "could not"
            blocks.append(f"{_BLANKS} The real value {differ} change the answer.")
        return blocks

    def _cited(
        self, title: str, balance: Balance | None, score: float, weight: Weight
    ) -> list[Block]:
        """Cite the precedent of a `balance`. One screen may leave out the facts, by their `weight`,
        but always says whether the case is weaker."""
        if balance is None:
            return []
        past = cite(self.casebase, self.casebase.row(balance.id))
        whole = Items(points.compared(self.casebase, balance, score))
        brief = Items([points.standing(self.casebase, balance, score)])
        return [
            "",
            f"{title}: " + past + f", decided {self.outcome(balance.outcome)}.",
            *detail(weight, [whole], [brief]),
        ]

    def reason(self, situation: Situation) -> str:
        scored, vocabulary = _scored(self.reasoner.predict(situation)), self.casebase.vocabulary
        said: str = f"its score is {number(scored.score)}"
        if cut_offs := self.reasoner.card.cut_offs():
            said += f", and {self._span(cut_offs, scored).lower()} gives that outcome"
        if not vocabulary.graded:
            other = 1 - vocabulary.outcome(scored.outcome)
            if len(rows := self.reasoner.precedents.forcing(situation, other)):
                forced = self.outcome(vocabulary.outcomes[other])
                said += f"; as precedent, {forced} is forced by " + cite_all(self.casebase, rows, 3)
        return said

    @staticmethod
    def _span(cut_offs: Mapping[str, int], scored: Scored) -> str:
        """Word the scores that give the same outcome as one that was `scored`."""
        spans = dict(zip(cut_offs, _spans(list(cut_offs.values()))))
        return f"A score of {spans[str(scored.outcome)]}" if len(spans) > 1 else "Every score"

    def _citing(self) -> Meaning:
        """Say which cases are cited, and how to read a comparison with one."""
        agree = "lie inside their 80% range" if self.reasoner.amounts else "agree with the card"
        return Meaning(
            f"Only past cases that {agree} are cited. Beside a precedent, the points are this"
            f" case's less the precedent's. {points.direction(self.casebase)}"
        )

    def scored(
        self, situation: Situation, prediction: Prediction, cites: Cites, found: HeldOut
    ) -> list[Block]:
        """Give the grounds of a `prediction`: its points, the precedents that it `cites`, and how
        the card was `found` to do on held-out cases."""
        scored, titles = (
            _scored(prediction),
            ["The precedent to cite", "The best for the other side"],
        )
        blocks = [points.record(self.casebase, found), *self._protected(), ""]
        own = self._sum(situation, scored, self.reasoner.points(situation))
        if self.reasoner.amounts:
            ways = ("higher" if balance and balance.upward else "lower" for balance in cites)
            titles = [f"A precedent that scores no {way}" for way in ways]
            if cites.precedent and cites.against and cites.precedent.id == cites.against.id:
                cites, titles[0] = cites._replace(against=None), "A precedent with the same score"
        if cites.precedent is None:
            own += [
                "",
                "There is no precedent to cite: no past case that agrees with the card had that"
                " outcome on a score as weak as this.",
            ]
        for title, balance, weight in zip(titles, cites, (Weight.EXAMPLE, Weight.EXTRA)):
            own += self._cited(title, balance, scored.score, weight)
        if cites.against is None and not self.reasoner.amounts:
            own += ["", "The other side has no precedent that agrees with the card."]
        if any(cites):
            own += ["", self._citing()]
        return [*blocks, *own, _SUGGESTS]

    def figures(self, situation: Situation, cites: Cites, found: HeldOut) -> dict[str, object]:
        """Return the grounds that `scored` words, as JSON."""
        balances = {name: own and own.to_json() for name, own in cites._asdict().items()}
        own = {"points": self.reasoner.points(situation), "base": self.reasoner.card.base}
        return own | balances | {"held_out": found.to_json()}

    def explained(self, prediction: Prediction) -> list[Block]:
        if not self.reasoner.amounts:
            return []
        how = either("reasoner.split(amount)", "--at-least AMOUNT")
        return [
            "",
            f"What follows is about {self.outcome(prediction.outcome)}, the past amount that is"
            f" nearest to the score. To ask what reaches some amount, use {how}.",
        ]

    # Many cases.

    def listing(self, predictions: Sequence[Prediction]) -> list[Block]:
        every, rows = list(map(_scored, predictions)), []
        for own in every:
            said = [str(own.outcome), points.probability(own), number(own.score)]
            if own.low is not None and own.high is not None:
                said = [number(own.amount or 0), f"{number(own.low)} to {number(own.high)}"]
            note = "its blanks could change it" if own.depends_on_blanks else ""
            rows.append((own.id, *said, link(own.cites) if own.cites else "none", note))
        figures = ["80% range"] if self.reasoner.amounts else ["probability", "score"]
        blocks = columns(rows, ("case", outcome_column(self.casebase), *figures, "precedent", ""))
        if not self.reasoner.amounts:
            blocks.append("The probability is that of the outcome beside it.")
        if any(own.depends_on_blanks for own in every):
            blocks.append(_BLANKS)
        return [*blocks, *self._protected(), _SUGGESTS]
