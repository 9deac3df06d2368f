"""AA-CBR, in words."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from bcl.errors import listing
from bcl.options import option
from bcl.space.features import Feature
from bcl.space.vocabulary import Situation
from bcl.syntax.terms import Term
from cbr.phrases import count, series
from cbr.present.pictures import aacbr as pictures
from cbr.present.text.blocks import (
    Block,
    Forewarning,
    Heading,
    Items,
    Meaning,
    Text,
    Weight,
    hint,
)
from cbr.present.text.details import detail, verbose
from cbr.present.text.drawing import Drawing, Panel
from cbr.present.text.reply import Reply
from cbr.present.text.words import (
    case_link,
    cite,
    cite_all,
    columns,
    links,
    listed,
    outcome,
    quoted,
    sentence,
)
from cbr.present.wording.base import Wording
from cbr.reasoners.aacbr.dispute import Dispute
from cbr.reasoners.aacbr.framework import DEFAULT, NEW
from cbr.reasoners.aacbr.reasoner import AACBR
from cbr.reasoners.answers import Prediction

TREE_LINES = 30  # about a screen
_STEPS = 6  # of a dispute, that one sentence can hold
_ATTACKS = {  # whom a case can attack, in each variant
    "aacbr": "a less specific case with the other outcome, which falls if the attacker stands.",
    "preferences": (
        "a less preferred case with the other outcome, which falls if the attacker stands. The"
        " preferred case has more in the first tier where the two differ."
    ),
    "supported": (
        "a less specific case with the other outcome, which falls if the attacker stands. It also"
        " supports a less specific case with its own outcome, and joins that case's attacks."
    ),
}
_IN_BRIEF = {
    "aacbr": "a more specific past case argues against it and stands.",
    "preferences": (
        "a past case argues against it and stands. Between two cases, the tiers decide which can"
        " attack the other."
    ),
    "supported": (
        "a more specific past case argues against it and stands. A case joins the attacks of the"
        " cases that it supports."
    ),
}


def _terms(reasoner: AACBR) -> Meaning:
    return Meaning(
        "A past case applies if the new one has all its features. It can attack the default, or "
        + _ATTACKS[reasoner.variant]
    )


def _notes(reasoner: AACBR) -> list[str]:
    notes = []
    if twins := int((reasoner.conflict_counts > 0).sum()):
        fate = f"{len(reasoner.casebase) - len(reasoner.admitted):,} are left out"
        fate = (
            f"all are kept; see {option('incoherent')}" if reasoner.incoherent == "keep" else fate
        )
        notes.append(f"{twins:,} cases have a twin (the same features, the other outcome); {fate}.")
    if "tiers" in reasoner.settings():
        tiers = reasoner.casebase.stated_tiers()
        notes.append(
            f"Tiers, most preferred first: {'; '.join(map(listing, tiers))}; then the rest."
            if tiers
            else "No `tiers` are given, so no feature is preferred and this answers as AA-CBR does."
        )
    elif reasoner.casebase.tiers:
        notes.append(f"The `tiers` are used only by {option('model', 'preferences')}.")
    if reasoner.thresholds:
        used = (
            f"{name} at {listing(values)}"
            for name, values in reasoner.thresholds.items()
            if len(values)
        )
        notes.append(f"Thresholds: {'; '.join(used) or 'none'}.")
    return notes


def _name(reasoner: AACBR, argument: int) -> str:
    return "the default" if argument == DEFAULT else case_link(reasoner.name(argument))


def _features(term: Term) -> str:
    """List the conditions of a `term` in words, as the features that a case has."""
    vocabulary = term.vocabulary
    return series(
        quoted(vocabulary[b[0]])
        if vocabulary[b[0]].kind == "factor" and b[1]
        else f"“{sentence(Term(vocabulary, (b,)))}”"
        for b in term.bounds
    )


def _argument(dispute: Dispute, argument: int) -> str:
    reasoner = dispute.reasoner
    if argument == DEFAULT:
        default = reasoner.vocabulary.outcomes[reasoner.default]
        return f"the default {outcome(reasoner.casebase, default)}"
    row = reasoner.row(argument)
    return (
        cite(reasoner.casebase, row)
        + f", decided {outcome(reasoner.casebase, reasoner.casebase[row].outcome)}"
    )


def _having(reasoner: AACBR, attacker: int, target: int) -> str:
    """Say which features an `attacker` has or, if it includes its `target`, which it adds."""
    own = reasoner.features(attacker)
    if target == DEFAULT or not reasoner.framework.includes(attacker, target):
        return f"It has {_features(own) or 'no feature'}."
    shared = reasoner.features(target).bounds
    more = Term(own.vocabulary, tuple(b for b in own.bounds if b not in shared))
    return f"It adds {_features(more)}." if more else "It has the same features."


def _ground(dispute: Dispute, attacker: int, target: int) -> str:
    """Say why an `attacker` attacks its `target`, or return "" if the reason is simply that it is
    more specific."""
    if (supported := dispute.framework.through(attacker, target)) is not None:
        return "it supports " + _name(dispute.reasoner, supported)
    if not dispute.framework.includes(attacker, target):
        return "the tiers prefer it"
    twins = dispute.framework.includes(target, attacker)
    return "they have the same features" if twins else ""


def _dispute(reasoner: AACBR, situation: Situation) -> Reply:
    """Word the dispute over a `situation`: its nearest cases, and its dispute tree or the chain of
    attacks that leaves the default undecided."""
    found = reasoner.dispute(situation)
    lines: list[Block] = (
        ["The most specific cases that apply: " + cite_all(reasoner.casebase, found.nearest) + "."]
        if found.nearest
        else []
    )
    if found.tree is None:
        *path, last, twin = found.blocking_path
        lines += [Heading("The default neither stands nor falls, so the other outcome is given")]
        steps = [
            _name(reasoner, a) + " is attacked by " + _name(reasoner, b) + "."
            for a, b in zip(path, [*path[1:], last])
        ]
        steps.append(
            "But "
            + _argument(found, last)
            + ", and "
            + _argument(found, twin)
            + ", have the same features and attack each other."
        )
        lines.append(Items(steps))
        return Reply({"dispute": found.to_json()}, [*lines, _terms(reasoner)])
    lists, above, written = [list[Block]()], dict[int, int](), 0  # the open list at each depth
    for depth, node, repeated in found.tree.walk():
        above[depth] = node.argument
        if node.argument != NEW:
            line = _argument(found, node.argument) + ("," if depth else "")
            fate = "stands" if node.wins else "falls"
            if found.is_irrelevant(node.argument):
                lacked = _features(reasoner.features(node.argument, found.situation))
                line += f" does not apply. It needs {lacked}."
            elif repeated or not depth:
                line += f" {fate}{', as above' if repeated else ''}."
            else:
                target = above[depth - 1]
                line += f" {fate}. {_having(reasoner, node.argument, target)}"
                ground = _ground(found, node.argument, target)
                if ground:
                    line += " It attacks because " + ground + "."
            del lists[depth + 1 :]
            if len(lists) == depth:
                lists.append([])
                lists[-2].append(Items(lists[-1]))
            lists[-1].append(line)
            if (written := written + 1) > TREE_LINES:
                lists[-1].pop()
                size = count(found.tree.size, "node")
                lists[0].append(f"… {size} in all" + hint(" (see --json, or `cbr draw`)"))
                break
    vocabulary = reasoner.vocabulary
    excess = [vocabulary[index] for index in vocabulary.indices(found.excess_features)]
    title = Heading("Dispute tree, with each attacker under what it attacks")
    lines += detail(Weight.EXTRA, [title, Items(lists[0]), _terms(reasoner)])
    lines += verbose(
        listed("Excess features (what the attackers that do not apply would need)", excess, 20)
    )
    return Reply({"dispute": found.to_json()}, lines)


def _reason(reasoner: AACBR, situation: Situation) -> str:
    found = reasoner.dispute(situation)
    if found.tree is None:
        twins = series(_name(reasoner, argument) for argument in found.blocking_path[-2:])
        return twins + " attack each other, so the default cannot stand"
    defeats = [
        _name(reasoner, node.children[0].argument) + " defeats " + _name(reasoner, node.argument)
        for node in reversed(found.tree.nodes())
        if not node.wins and not found.is_irrelevant(node.argument)
    ]
    end = "the default stands" if found.tree.wins else defeats.pop()
    if not defeats:
        return "no case that applies attacks the default" if found.tree.wins else end
    return series((["…"] if len(defeats) > _STEPS else []) + defeats[-_STEPS:]) + ", so " + end


def _attacks(reasoner: AACBR, situation: Situation) -> dict[tuple[str, str], str]:
    """Return the attacks among the cases that apply to a `situation`. Each pair of names maps to
    the reason for the attack, as `_ground` gives it."""
    found = reasoner.dispute(situation)
    return {
        (_name(reasoner, a), _name(reasoner, b)): _ground(found, a, b)
        for b in found.relevant
        for a in reasoner.framework.attackers(b)
        if not found.is_irrelevant(a)
    }


def _framework(
    reasoner: AACBR, concise: Sequence[int], unsurprising: Sequence[str], limit: int | None
) -> Reply:
    framework = reasoner.framework
    keeper = "cAA-CBR" if reasoner.plain else "its cautious form"
    supports = any(map(framework.supporters, range(len(framework))))
    links_by = "attacks and supports" if supports else "attacks"
    figures = {
        "distinct": ("Distinct cases", len(np.unique(reasoner.full_framework.argument))),
        "attacks": (
            "Attacks (by a more specific case with the other outcome)"
            if reasoner.plain
            else "Attacks",
            framework.attack_count,
        ),
        "spikes": (
            f"Spikes (no chain of {links_by} reaches the default)",
            len(framework.spikes),
        ),
        "twins": (
            "Cases with a twin (the same features, the other outcome)",
            int(np.count_nonzero(reasoner.conflict_counts)),
        ),
        "concise": (f"Concise cases (all that {keeper} keeps)", len(concise)),
    }
    data = {key: number for key, (_, number) in figures.items()}
    ids = {"concise_cases": reasoner.casebase.ids(concise), "unsurprising": unsurprising}
    lines = columns([(name, f"{number:,}") for name, number in figures.values()])
    lines += [
        "",
        "Unsurprising (the other cases predict their outcome): "
        + (links(unsurprising, limit or len(unsurprising)) or "none")
        + ".",
    ]
    return Reply({**data, **ids}, lines)


class AACBRWording(Wording):
    """How AA-CBR's answers are put into words."""

    reasoner: AACBR
    structure_title, own_picture, draws_added_cases = "Arguments", "attacks", True

    def __init__(self, reasoner: AACBR) -> None:
        super().__init__(reasoner)
        self.in_brief = (
            f"In {reasoner.title} a case gets the default outcome, unless"
            f" {_IN_BRIEF[reasoner.variant]}"
        )

    def only_the_default(self) -> Forewarning:
        """Return the warning for a casebase in which hardly any two cases can be compared."""
        return Forewarning(
            "Hardly any case includes another, so on new cases AA-CBR will nearly always give just"
            " the default.",
            hint(" Use fewer columns, order the categories, or try --thresholds learn."),
        )

    def settings(self) -> str:
        default = self.casebase.vocabulary.outcomes[self.reasoner.default]
        return f" {'with' if self.reasoner.plain else 'and'} default {self.outcome(default)}"

    def notes(self) -> list[str]:
        return _notes(self.reasoner)

    def clash(self, higher: int, lower: int) -> list[Block]:
        same = self.casebase[higher].situation == self.casebase[lower].situation
        return (
            super().clash(higher, lower)
            if same
            else ["Their values differ, but they reach the same thresholds."]
        )

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        return (
            ["No past case applies, so this is only the default."] if prediction.by_default else []
        )

    def why_no_trial(self) -> str:
        return (
            f"In {self.reasoner.title} no single precedent forces an outcome: the cases argue"
            " against each other, and the page does not hold that argument."
        )

    def terms(self) -> list[Block]:
        return [_terms(self.reasoner)]

    def reason(self, situation: Situation) -> str:
        return _reason(self.reasoner, situation)

    def changes(self, before: Self, situation: Situation) -> list[Block]:
        old, new = (_attacks(words.reasoner, situation) for words in (before, self))
        made = [
            (
                a + " and " + b + " now attack each other"
                if (b, a) in new
                else a + " now attacks " + b
            )
            + ", as "
            + (ground or "it is more specific")
            for (a, b), ground in new.items()
            if (a, b) not in old and not ((b, a) in new and (b, a) not in old and b < a)
        ]
        made += [a + " no longer attacks " + b for a, b in old if (a, b) not in new]
        return ["Once it is added: " + Text("; ").join(made) + "."] if made else []

    def account(self, situation: Situation, prediction: Prediction) -> Reply:
        return _dispute(self.reasoner, situation)

    def arguments(
        self, concise: Sequence[int], unsurprising: Sequence[str], limit: int | None
    ) -> Reply:
        """Describe the framework, with the rows that are `concise` and the ids of the cases that
        are `unsurprising`."""
        return _framework(self.reasoner, concise, unsurprising, limit)

    def declared_directions(self) -> list[Feature]:
        """Return them without the factors, since AA-CBR ignores the side of a factor."""
        return [f for f in super().declared_directions() or () if f.kind != "factor"]

    def picture(self, situation: Situation | None, most: int) -> Drawing:
        if situation is None:
            return pictures.attack_graph(self.reasoner, most=most)
        return pictures.dispute_tree(self.reasoner.dispute(situation), most)

    def panel(self, situation: Situation, most: int, name: str) -> Panel:
        return pictures.attack_panel(self.reasoner, self.reasoner.dispute(situation), most)
