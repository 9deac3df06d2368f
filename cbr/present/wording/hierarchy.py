"""Hierarchies, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress, islice
from typing import TYPE_CHECKING

import numpy as np

from bcl.errors import listing
from bcl.space.vocabulary import Situation
from cbr.definitions.hierarchy import Node, known
from cbr.phrases import count, series
from cbr.present.pictures.hierarchy import drawn, said, settled_by, worded
from cbr.present.text.blocks import Block, Items, Meaning, Text, Weight, hint
from cbr.present.text.comparing import cells
from cbr.present.text.details import detail
from cbr.present.text.drawing import Drawing
from cbr.present.text.reply import Reply
from cbr.present.text.words import case_link, cite, cite_all, columns, link, quoted, rest
from cbr.present.wording.base import Wording
from cbr.reading.hierarchy import TOP
from cbr.reasoners.answers import Consistency, Prediction
from cbr.reasoners.hierarchy.reasoner import Hierarchical, Step
from solvers.dominance.bitsets import Array

if TYPE_CHECKING:
    from cbr.reasoners.hierarchy.downplaying import Distinction

_SHOWN = 20  # cases, or pairs of them; about a screen
_PARTS = 3  # children of a node that are named although they all agree; about a line


def _named(node: str) -> str:
    return "the outcome" if node == TOP else node


class HierarchyWording(Wording):
    """How a hierarchy's answers are put into words."""

    reasoner: Hierarchical
    consistent, no_conflict = "consistent", "no conflict"
    conflict = (
        "Two cases conflict when one is at least as strong for a finding or an outcome, yet only"
        " the other got it."
    )
    open, torn = "the precedents allow either outcome", "the precedents allow neither outcome"
    structure_title, own_picture, bound_by_precedents = "Hierarchy", "hierarchy", True
    in_brief = (
        "In a hierarchy facts lead to findings, and findings to the outcome. A decision binds later"
        " cases at each step."
    )
    comparable = "that can be compared"
    comparable_in_full = "that can be compared at a finding or at the outcome"
    shuffled = "the outcomes shuffled and the findings kept"
    unsettled = "given its findings, no earlier case settled it"
    forced = "given its findings, the other outcome would conflict with an earlier case"
    binding = (
        "A decision is forced if, given its own findings, the other outcome would conflict with an"
        " earlier case. It is forbidden if it conflicts with an earlier case at a finding or at the"
        " outcome, and otherwise it is open."
    )
    structure_meaning = "Features count for and against findings, and those decide the outcome."

    def _is(self, node: Node, value: int) -> str:
        return f"{_named(node.name)} is {worded(self.reasoner, node, value)}"

    def _child(self, name: str) -> str:
        vocabulary = self.reasoner.vocabulary
        leaf = name not in self.reasoner.hierarchy.links
        return quoted(vocabulary[vocabulary.index(name)]) if leaf else name

    def terms(self) -> list[Block]:
        meaning = (
            "A finding is a step between the facts and the outcome. A precedent settles it, or the"
            " outcome, for any case that is at least as strong on what bears on it."
        )
        if self.reasoner.hierarchy.rules:
            meaning += " A fixed node follows its rule instead: it takes all of its parts, or any."
        return [Meaning(meaning)]

    def notes(self) -> list[str]:
        reasoner, vocabulary = self.reasoner, self.reasoner.vocabulary
        linked = set(vocabulary.indices(self.compared()))
        sides = {vocabulary.index(name): way for name, way in reasoner.hierarchy.sides().items()}
        entries = {
            "Not in the hierarchy, and so not used": set(range(len(vocabulary))) - linked,
            "The hierarchy overrules the declared direction of": {
                index for index, way in sides.items() if vocabulary[index].side == 1 - way
            },
        }
        notes = [
            f"{what}: {listing(vocabulary.names[index] for index in sorted(indices))}."
            for what, indices in entries.items()
            if indices
        ]
        if rows := [row for row, _ in self.casebase.reasons()]:
            notes.append(
                "The hierarchical model does not use the reason given in"
                f" {listing(self.casebase.ids(rows))}, since `reason` does not say which finding it"
                " is for. Give a reason for each node under `reasons`."
            )
        return notes

    def clash(self, higher: int, lower: int) -> list[Block]:
        reasoner, lines = self.reasoner, list[Block]()
        for node in reasoner.conflicts.between(higher, lower):
            one, zero = (higher, lower) if reasoner.values[higher, node.place] else (lower, higher)
            children = series(map(self._child, reasoner.hierarchy.links[node.name]))
            given = reasoner.conflicts.reasons.get(node.name, {})
            reasons = {row: given[row] for row in (one, zero) if row in given}
            first, second = map(case_link, self.casebase.ids([one, zero]))
            lines.append(
                f"They conflict at {_named(node.name)}: it is"
                f" {worded(reasoner, node, 1)} in "
                + first
                + f" but {worded(reasoner, node, 0)} in "
                + second
                + f", which is at least as strong in {children}"
                + (", once their reasons are applied." if reasons else ".")
            )
            lines += [
                "The reason there in "
                + case_link(self.casebase[row].id)
                + f" is {series(map(self._child, named)) or 'empty'}."
                for row, named in reasons.items()
            ]
            lines += [
                case_link(self.casebase[row].id)
                + f" does not record {node.name}, but its value follows from the fixed nodes."
                for row in (one, zero)
                if node.name != TOP and node.name not in self.casebase[row].findings
            ]
        return lines

    def _breach(self, row: int, node: Node) -> str:
        """Say how the case in a `row` breaks the rule of a `node`."""
        reasoner, case = self.reasoner, self.casebase[row]
        value, ranks = int(reasoner.values[row, node.place]), self.casebase.ranks[[row]]
        children = [
            f"{quoted(reasoner.vocabulary[index])} is {cells([case.situation], index)[0]}"
            for index, _ in node.leaves.columns
        ]
        for place, truth in node.helping(1 - value):
            below = reasoner.nodes[place]
            implied = "" if below.name in case.findings else " by the rules"
            children.append(self._is(below, truth) + implied)
        against = node.speaking(1 - value, ranks, known(reasoner.values[[row]]))[0]
        implied = "" if node.name in (TOP, *case.findings) else " by the rules"
        why = series(compress(children, against))
        if against.all() and len(children) > _PARTS:
            why = f"all {len(children):,} of its parts say otherwise"
        return f"{self._is(node, value)}{implied}, although {why}"

    def _breaches(self) -> Reply:
        """Name the cases that break a fixed node."""
        casebase, breaches = self.casebase, self.reasoner.conflicts.breaches
        data = {"breaches": dict(zip(casebase.ids(list(breaches)), breaches.values()))}
        if not breaches:
            return Reply(data if self.reasoner.hierarchy.rules else {})
        nodes = {node.name: node for node in self.reasoner.nodes}
        rows = [
            (cite(casebase, row), str(nodes[name].rule), self._breach(row, nodes[name]))
            for row, names in islice(breaches.items(), _SHOWN)
            for name in names
        ]
        tally = Counter(name for names in breaches.values() for name in names)
        where = series(f"{_named(name)} ({count(n, 'case')})" for name, n in tally.most_common())
        title = f"Whatever the other cases say, the rule is broken at {where}:"
        more = rest(len(breaches) - _SHOWN, "see --json")
        return Reply(data, [title, *columns(rows, ("case", "rule", "how it is broken"), more)])

    def _missing(self) -> Array:
        """Flag, by row and node, the values that the cases do not record."""
        missing: Array = np.c_[self.casebase.findings, self.casebase.outcomes] < 0
        return missing

    def _supplied(self, fitting: Array) -> Reply:
        """Report the findings that the search supplied for the cases that lack them."""
        reasoner, missing = self.reasoner, self._missing()
        if not (rows := np.flatnonzero(missing.any(axis=1)).tolist()):
            return Reply()
        supplied = [
            {n.name: bool(fitting[row, n.place]) for n in reasoner.nodes if missing[row, n.place]}
            for row in rows
        ]
        table = [
            (
                link(self.casebase[row].id),
                *(", ".join(n for n, v in found.items() if v is t) or "-" for t in (True, False)),
            )
            for row, found in zip(rows[:_SHOWN], supplied)
        ]
        more = rest(len(rows) - _SHOWN, "see --json")
        how = "These fit, and others may too"
        if reasoner.conflicts.complete:
            how = "These follow from the fixed nodes"
        title = f"Findings are missing in {count(len(rows), 'case')}. {how}:"
        data = {"supplied_findings": dict(zip(self.casebase.ids(rows), supplied))}
        return Reply(data, [title, *columns(table, ("case", "true", "false"), more)])

    def check(self, result: Consistency) -> Reply:
        conflicts, reply = self.reasoner.conflicts, self._breaches()
        if conflicts.fitting is not None:
            return reply.add(self._supplied(conflicts.fitting))
        if result.conflict_pairs:
            return reply.add(self._clashes(result))
        if not conflicts.breaches:
            return reply.add(self._obstacle())
        if not conflicts.complete:
            reply.blocks.append("Findings are missing, so the other cases may not fit either.")
        return reply

    def _obstacle(self) -> Reply:
        """Name a minimal set of cases that no findings fit."""
        casebase, obstacle = self.casebase, self.reasoner.obstacle
        rows = [(cite(casebase, row), self.outcome(casebase[row].outcome)) for row in obstacle]
        title = (
            f"No findings fit these {len(rows):,} cases together, though some do if any one of them"
            " is left out:"
        )
        if len(rows) == 1:
            title = "No findings fit this case, whatever the other cases say:"
        return Reply({"minimal_set": casebase.ids(obstacle)}, [title, *columns(rows)])

    def _clashes(self, result: Consistency) -> Reply:
        """Say at which nodes the pairs in the `result` of a check conflict."""
        reasoner, casebase = self.reasoner, self.casebase
        at = {node.name: int(flags.sum()) for node, flags in reasoner.conflicts.involved.items()}
        pairs = [
            {"cases": casebase.ids(pair), "at": [n.name for n in reasoner.conflicts.between(*pair)]}
            for pair in map(sorted, islice(result.pairs(), _SHOWN))
        ]
        where = series(f"{_named(name)} ({n:,} cases)" for name, n in at.items())
        hidden = "Only conflicts on recorded findings are counted. The missing ones may hide more."
        lines = [
            f"Cases conflict at {where}.",
            *([hidden] if not reasoner.conflicts.complete else []),
        ]
        return Reply({"cases_clashing_at": at, "clashes": pairs}, lines)

    def chain(self, steps: Sequence[Step]) -> list[Step]:
        """Return the steps that the outcome rests on, each with one precedent. If the outcome is
        open, or the findings were searched for, every step is returned."""
        reasoner = self.reasoner
        needed = {(s.node.place, s.value) for s in steps if s.node.name == TOP}
        if reasoner.why_searched:
            return list(steps)
        chain, decided = [], bool(needed)
        for step in reversed(steps):
            node, value, rows = step
            if node.name in reasoner.asserted:
                chain.append(step)
            elif decided and (node.place, value) not in needed:
                continue
            elif node.rule:
                chain.append(step)
                needed.update(node.helping(value))
            else:
                chain.append(step._replace(rows=rows[:1]))
                had = reasoner.conflicts.record.anchors(node)[1][rows[0]]
                needed |= {(at, v) for at, v in node.helping(value) if had[at] == v}
        return chain[::-1]

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        reasoner, casebase = self.reasoner, self.casebase
        if reasoner.why_searched and reasoner.conflicts.fitting is None:
            which = "these cases together" if len(reasoner.obstacle) > 1 else "this past case"
            return [f"No findings fit {which}: " + cite_all(casebase, reasoner.obstacle) + "."]
        chain = self.chain(reasoner.steps(situation))

        def cited(rows: list[int]) -> str:
            return cite_all(casebase, rows) + (", together" if len(rows) > 1 else "")

        rows = [(self._is(s.node, s.value), settled_by(reasoner, s, cited)) for s in chain]
        title = "Settled, whichever findings fit:" if reasoner.why_searched else "Step by step:"
        lines = [title, *columns(rows), *self.terms()] if rows else []
        if reasoner.asserted:
            lines.append("The whole answer takes what is asserted as given, whatever the facts.")
        if reasoner.conflicts.fitting is None:
            fault = "the precedents conflict with each other"
            if not reasoner.conflicts.involved:
                fault = "some precedents break a fixed rule"
            lines.append(f"Take care: {fault}." + hint(" See `cbr check`."))
        return lines

    def reason(self, situation: Situation) -> str:
        if self.reasoner.why_searched and self.reasoner.conflicts.fitting is None:
            return "no findings fit all the cases together"

        def cited(rows: list[int]) -> str:
            return series(map(case_link, self.casebase.ids(rows)))

        steps = [
            f"{self._is(step.node, step.value)} " + settled_by(self.reasoner, step, cited)
            for step in self.chain(self.reasoner.steps(situation))
        ]
        return Text("; ").join(steps) or "no precedent settles anything"

    def _cited(self, situation: Situation, row: int, found: Sequence[Distinction]) -> Reply:
        """Cite the precedent in this `row`, with the distinctions that were `found` and how each
        can be downplayed."""
        case, names = self.casebase[row], situation.vocabulary.names
        title, lines = (
            f"To argue for {self.outcome(case.outcome)}, cite " + cite(self.casebase, row) + ".",
            list[Block](),
        )
        vocabulary = situation.vocabulary
        for each in found:
            here, there = cells([situation, case.situation], each.feature)
            lines.append(
                f"The other side can distinguish it: {quoted(vocabulary[each.feature])} is {here}"
                f" here, but {there} there."
            )
            for parent, features in each.answers.items():
                instead = series(
                    f"{quoted(vocabulary[i])} is {cells([situation, case.situation], i)[0]}"
                    for i in features
                )
                lines.append(
                    Items([f"Downplay that: here {instead}, which also bears on {_named(parent)}."])
                )
        entries = {
            names[d.feature]: {parent: [names[i] for i in by] for parent, by in d.answers.items()}
            for d in found
        }
        return Reply(
            {str(case.outcome): {"id": case.id, "distinctions": entries}}, [title, Items(lines)]
        )

    def argued(
        self,
        situation: Situation,
        chain: Sequence[Step],
        cited: Mapping[int, Sequence[Distinction]],
    ) -> Reply:
        """Give the `chain` of steps for a `situation`, and the rows to be `cited` for it, each with
        its distinctions."""
        reasoner, casebase, arguments = self.reasoner, self.casebase, Reply()
        for row, found in cited.items():
            arguments.add(self._cited(situation, row, found))
        steps = [
            {"node": n.name, "value": said(reasoner, n, x), "precedents": casebase.ids(rows)}
            | ({"rule": n.rule} if n.rule and n.name not in reasoner.asserted else {})
            for n, x, rows in chain
        ]
        asserted = {"asserted": reasoner.asserted} if reasoner.asserted else {}
        blocks = detail(Weight.EXTRA, arguments.blocks)
        return Reply({"chain": steps, "citations": arguments.data, **asserted}, blocks)

    def declared_directions(self) -> None:
        return None

    def why_no_trial(self) -> str:
        if why := self.reasoner.why_searched:
            return f"Here {why}, so each prediction takes a search by a solver."
        return "The page does not apply fixed rules." if self.reasoner.hierarchy.rules else ""

    def compared(self) -> Sequence[str]:
        linked = {index for node in self.reasoner.nodes for index, _ in node.leaves.columns}
        names = enumerate(self.casebase.vocabulary.names)
        return [name for index, name in names if index in linked or name == self.grouped_by]

    def findings(self) -> Sequence[str]:
        return self.reasoner.hierarchy.findings

    def structure(self, limit: int | None) -> Reply:
        reasoner, links = self.reasoner, self.reasoner.hierarchy.to_json()
        recorded = dict(zip(reasoner.hierarchy.links, (~self._missing()).sum(axis=0).tolist()))
        rows = [
            (
                name,
                f"recorded in {count(recorded[name], 'case')}",
                "; ".join(
                    f"{key}: {own if isinstance(own, str) else listing(own)}"
                    for key, own in entry.items()
                ),
            )
            for name, entry in links.items()
        ]
        title = f"The outcome rests on {count(len(links) - 1, 'finding')}:"
        return Reply({"hierarchy": links, "recorded": recorded}, [title, *columns(rows)])

    def picture(self, situation: Situation | None, most: int) -> Drawing | None:
        """Draw the whole hierarchy, ignoring `most`, because a part of it would mislead."""
        return drawn(self.reasoner, situation)
