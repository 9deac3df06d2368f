"""AA-CBR, in words."""

import numpy as np

from bcl.errors import listing
from bcl.space.vocabulary import Situation
from cbr.reasoners.answers import Prediction
from cbr.reasoners.argumentation import pictures
from cbr.reasoners.argumentation.dispute import Dispute
from cbr.reasoners.argumentation.framework import DEFAULT, NEW
from cbr.reasoners.argumentation.model import AACBR
from cbr.reasoners.wording import Wording
from cbr.text.blocks import Block, Forewarning, Heading, Items, hint
from cbr.text.drawing import Drawing
from cbr.text.reply import Reply
from cbr.text.words import cite, cite_all, columns, count, items, links

TREE_LINES = 30


def _notes(reasoner: AACBR) -> list[str]:
    notes = []
    if twins := int((reasoner.conflict_counts > 0).sum()):
        fate = f"{len(reasoner.casebase) - len(reasoner.admitted):,} are left out"
        fate = "all are kept; see --incoherent" if reasoner.incoherent == "keep" else fate
        notes.append(f"{twins:,} cases have a twin (the same features, the other outcome); {fate}.")
    tiers = reasoner.settings().get("tiers")
    if tiers is not None:
        notes.append(
            f"Tiers, most preferred first: {'; '.join(map(listing, tiers))}; then the rest."
            if tiers
            else "No `tiers` are given, so no feature is preferred and this answers as AA-CBR does."
        )
    elif reasoner.casebase.tiers:
        notes.append("The `tiers` are used only by --model preferences.")
    if reasoner.thresholds:
        used = (
            f"{name} at {listing(values)}"
            for name, values in reasoner.thresholds.items()
            if len(values)
        )
        notes.append(f"Thresholds: {'; '.join(used) or 'none'}.")
    categories = len(reasoner.vocabulary) and all(f.kind == "category" for f in reasoner.vocabulary)
    if categories or (len(reasoner.casebase) >= 10 and reasoner.comparable_share() < 0.05):
        notes.append(
            Forewarning(
                "Hardly any case includes another, so on new cases AA-CBR will nearly"
                " always give just "
                "the default.",
                hint(" Use fewer columns, order the categories, or try --thresholds learn."),
            )
        )
    return notes


def _argument(dispute: Dispute, argument: int) -> str:
    reasoner = dispute.reasoner
    if argument == DEFAULT:
        return f"the default ({reasoner.vocabulary.outcomes[reasoner.default]})"
    row = reasoner.row(argument)
    return (
        cite(reasoner.casebase, row) + f" {{{items(reasoner.features(argument))}}}"
        f" ({reasoner.casebase[row].outcome})"
    )


def _ground(dispute: Dispute, attacker: int, target: int) -> str:
    """Why it attacks, where it is not the nearest more specific case."""
    if (supported := dispute.framework.through(attacker, target)) is not None:
        return (
            ", which supports "
            + cite(dispute.reasoner.casebase, dispute.reasoner.row(supported))
            + ","
        )
    return "" if dispute.framework.includes(attacker, target) else ", which the tiers prefer,"


def _dispute(reasoner: AACBR, situation: Situation) -> Reply:
    found = reasoner.dispute(situation)
    lines: list[Block] = (
        ["Nearest cases: " + cite_all(reasoner.casebase, found.nearest) + "."]
        if found.nearest
        else []
    )
    if found.tree is None:
        *path, last, twin = (_argument(found, argument) for argument in found.blocking_path)
        lines.append("The default is neither accepted nor rejected, which counts against it:")
        steps = [step + " has an undecided attacker," for step in path]
        steps.append(last + " and its twin " + twin + " attack each other, and nothing settles it.")
        lines.append(Items(steps))
        return Reply({"dispute": found.to_json()}, lines)
    lists, above, written = [list[Block]()], dict[int, int](), 0  # the open list at each depth
    for depth, node, repeated in found.tree.walk():
        above[depth] = node.argument
        if node.argument != NEW:
            fate = "stands" if node.wins else "falls"
            if found.is_irrelevant(node.argument):
                fate = (
                    "does not apply: the new case lacks"
                    f" {items(reasoner.features(node.argument, found.situation))}"
                )
            ground = _ground(found, node.argument, above[depth - 1]) if depth else ""
            line = "attacked by " * bool(depth) + _argument(found, node.argument) + ground
            del lists[depth + 1 :]
            if len(lists) == depth:
                lists.append([])
                lists[-2].append(Items(lists[-1]))
            lists[-1].append(line + f" {fate}" + " (as above)" * repeated)
            if (written := written + 1) > TREE_LINES:
                lists[-1].pop()
                size = count(found.tree.size, "node")
                lists[0].append(f"… {size} in all" + hint(" (see --json, or `cbr draw`)"))
                break
    excess = (
        [f"Excess features: {listing(found.excess_features, 20)}."] if found.excess_features else []
    )
    return Reply(
        {"dispute": found.to_json()}, [*lines, Heading("Dispute tree"), Items(lists[0]), *excess]
    )


def _framework(reasoner: AACBR, limit: int | None) -> Reply:
    framework, unsurprising = reasoner.framework, reasoner.unsurprising
    keeper = "cAA-CBR" if reasoner.plain else "its cautious form"
    figures = {
        "distinct": ("Distinct cases", len(np.unique(reasoner.full_framework.argument))),
        "attacks": ("Attacks", framework.attack_count),
        "spikes": (
            "Spikes (no path of attacks to the default)",
            len(framework) - len(framework.connected),
        ),
        "twins": ("Cases with a twin", int(np.count_nonzero(reasoner.conflict_counts))),
        "concise": (f"Concise cases (all that {keeper} keeps)", len(reasoner.concise)),
    }
    data = {key: number for key, (_, number) in figures.items()}
    ids = {"concise_cases": reasoner.casebase.ids(reasoner.concise), "unsurprising": unsurprising}
    lines = columns([(name, f"{number:,}") for name, number in figures.values()])
    lines += [
        "",
        "Unsurprising: " + (links(unsurprising, limit or len(unsurprising)) or "none") + ".",
    ]
    return Reply({**data, **ids}, lines)


class Words(Wording):
    reasoner: AACBR
    structure_title = "Arguments"

    def settings(self) -> str:
        default = self.casebase.vocabulary.outcomes[self.reasoner.default]
        return f" {'with' if self.reasoner.plain else 'and'} default {default}"

    def notes(self) -> list[str]:
        return _notes(self.reasoner)

    def clash(self, higher: int, lower: int) -> list[Block]:
        same = self.casebase[higher].situation == self.casebase[lower].situation
        return super().clash(higher, lower) if same else ["They reach the same thresholds."]

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        return ["No case applied, so this is only the default."] if prediction.by_default else []

    def account(self, situation: Situation, prediction: Prediction) -> Reply:
        return _dispute(self.reasoner, situation)

    def structure(self, limit: int | None) -> Reply:
        return _framework(self.reasoner, limit)

    def triviality(self) -> str:
        if not self.reasoner.plain:
            return ""
        framework = self.reasoner.full_framework
        plain = not any(framework.strict_attackers[1:]) and not framework.twin
        return "no case is more specific than one with the opposite outcome" if plain else ""

    def picture(self, situation: Situation | None, most: int) -> Drawing:
        if situation is None:
            return pictures.attack_graph(self.reasoner, most=most)
        return pictures.dispute_tree(self.reasoner.dispute(situation), most)

    def panel(self, situation: Situation, most: int, prefix: str) -> list[str]:
        return pictures.attack_lines(self.reasoner, self.reasoner.dispute(situation), most, prefix)[
            0
        ]
