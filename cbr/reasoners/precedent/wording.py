"""Precedent, in words."""

from fractions import Fraction

import numpy as np

from bcl.circuits.sampling import Shares
from bcl.explaining.decision import Decision
from bcl.space.vocabulary import OPEN, Situation
from bcl.syntax.terms import Term
from cbr.reasoners.answers import Prediction
from cbr.reasoners.precedent.arguments import Citation, backing, best_precedents, minimal_reasons
from cbr.reasoners.precedent.figures import landmark_reach, measure_situations
from cbr.reasoners.precedent.model import Precedent
from cbr.reasoners.wording import Wording
from cbr.text.blocks import Block, Items, Text
from cbr.text.estimates import estimated
from cbr.text.reply import Reply, attempt_counting
from cbr.text.words import (
    cite,
    cite_supported,
    columns,
    count,
    fact,
    link,
    series,
    share,
)

_WAYS = ("a lower outcome", "a higher outcome")
_COUNTED = 20  # grades, beyond which the situations of each are not counted


def _clash(reasoner: Precedent, one: int, zero: int) -> list[Block]:
    first, second, lines = reasoner.casebase[one], reasoner.casebase[zero], list[Block]()
    vocabulary = reasoner.anchor(one).vocabulary
    anchors = reasoner.anchor(one, 1), reasoner.anchor(zero, 0)
    graded = vocabulary.graded
    if blank := [
        link(c.id) + f" has none for {series(c.situation.unknown)}"
        for c in (first, second)
        if c.situation.blank
    ]:
        lines.append("No value for the blanks would change that (" + Text("; ").join(blank) + ").")
    for x, anchor, case, other in ((1, anchors[0], first, second), (0, anchors[1], second, first)):
        own = [
            (f, rank)
            for f, rank in zip(vocabulary, anchor.ranks)
            if f.kind == "factor" and f.side == x
        ]
        if reason := [fact(feature) for feature, rank in own if rank]:
            stated = reasoner.model == "reason" and case.reason is not None
            what = (
                "The reason of "
                if stated
                else f"All that favours {_WAYS[x] if graded else case.outcome} in "
            )
            lines.append(
                what + link(case.id) + " is present in " + link(other.id) + f": {series(reason)}."
            )
        elif own:
            lines.append(link(case.id) + f" went to {case.outcome} on no factor in its favour.")
    if vocabulary.valued:
        pairs = (
            (vocabulary.names[i], anchors[1].value(i), anchors[0].value(i))
            for i in vocabulary.valued
            if i not in (*first.situation.blank, *second.situation.blank)
        )
        compared = [f"{name} {now} against {then}" for name, now, then in pairs if now != then]
        others = "the rest are equal" if len(compared) < len(vocabulary.valued) else ""
        detail = (
            "; ".join(filter(None, [", ".join(compared), others])) if compared else "all are equal"
        )
        lines.append(
            "On each dimension, case " + link(second.id) + " is at least as strong for"
            f" {_WAYS[1] if graded else first.outcome}:"
            f" {detail}."
        )
    return lines


def _distinction(citation: Citation) -> str:
    vocabulary, now, then = citation.anchor.vocabulary, citation.situation, citation.anchor
    parts = (
        [f"this case lacks {series(fact(vocabulary[i]) for i in citation.missing)}"]
        if citation.missing
        else []
    )
    parts += (
        [f"this case adds {series(fact(vocabulary[i]) for i in citation.new)}"]
        if citation.new
        else []
    )
    parts += [
        f"{vocabulary.names[i]} is {now.value(i)} here, against {then.value(i)}"
        for i in citation.weaker
    ]
    return "; ".join(parts)


def _open_case(reasoner: Precedent, situation: Situation) -> Reply:
    """Cite, distinguish and counter-cite, for each side."""
    casebase, outcomes, names = (
        reasoner.casebase,
        reasoner.vocabulary.outcomes,
        reasoner.vocabulary.names,
    )
    best = [best_precedents(reasoner, situation, x) for x in (0, 1)]
    reply = Reply({"best_precedents": {}})
    for x in (1, 0):
        title = f"For {outcomes[x]}:" + (" there is no precedent." if not best[x] else "")
        lines: list[Block] = []
        for citation in best[x]:
            shared = series(fact(citation.anchor.vocabulary[i]) for i in citation.shared)
            lines.append(
                "Cite "
                + cite(casebase, citation.row)
                + (f", which shares {shared}" if shared else "")
                + "."
            )
            lines.append(Items([f"Distinguish: {_distinction(citation)}."]))
        lines += [
            "Counter-cite " + cite(casebase, c.row) + f", for {outcomes[1 - x]}."
            for c in best[1 - x][:1]
            if best[x]
        ]
        reply.data["best_precedents"][outcomes[x]] = [
            {"id": casebase[c.row].id}
            | {
                key: [names[i] for i in getattr(c, key)]
                for key in ("shared", "missing", "new", "weaker")
            }
            for c in best[x]
        ]
        if reasoner.model == "reason" and casebase.within is None and reasoner.vocabulary.factors:
            found = minimal_reasons(reasoner, situation, outcomes[x], 10)
            reasons = list(found)
            reply.data.setdefault("reasons", {})[outcomes[x]] = {
                "minimal": reasons,
                "complete": found.complete,
            }
            written = [
                "{" + ", ".join(reason) + "}" if reason else "even the empty one"
                for reason in reasons
            ] + (["…"] if not found.complete else [])
            lines.append(f"Minimal reasons that no precedent forbids: {'; '.join(written)}.")
        reply.add(Reply({}, [title, Items(lines)]))
    return reply


def _landmarks(reasoner: Precedent, limit: int | None) -> Reply:
    casebase = reasoner.casebase
    reply = Reply({"landmarks": {}, "landmark_cases": {}})
    for x, outcome in enumerate(
        _WAYS if reasoner.vocabulary.graded else reasoner.vocabulary.outcomes
    ):
        reach = landmark_reach(reasoner, x)
        reply.data["landmarks"][outcome] = len(reach)
        reply.data["landmark_cases"][outcome] = {casebase[row].id: n for row, n in reach[:limit]}
        rows = [(cite(casebase, row), f"forces {count(n, 'case')}") for row, n in reach[:limit]]
        title = f"{count(len(reach), 'landmark')} for {outcome}" + (
            f"; the widest {len(rows)}" if len(rows) < len(reach) else ""
        )
        reply.add(Reply({}, [title + (":" if rows else "."), *columns(rows)]))
    return reply


def _estimated(reasoner: Precedent, shares: Shares[int | str], what: str) -> Reply:
    parts, outcomes = shares.parts, reasoner.vocabulary.outcomes
    rows = [(f"decided for {outcome}", parts[x]) for x, outcome in enumerate(outcomes)]
    rows += [("open", parts["open"]), ("in conflict", parts["conflict"])]
    data = shares.to_json() | {
        "decided": {outcome: parts[x].to_json() for x, outcome in enumerate(outcomes)},
        "open": parts["open"].to_json(),
        "conflict": parts["conflict"].to_json(),
        "share_decided": shares.overall.to_json(),
    }
    blocks = estimated(what, rows, shares.overall.samples)
    return Reply({"situations": None, "situations_estimate": data}, blocks)


def _situations(reasoner: Precedent) -> Reply:
    unknown = {"situations": None, "situations_estimate": None}
    if len(reasoner.vocabulary.outcomes) > _COUNTED:
        return Reply(unknown)
    counts = attempt_counting(lambda: measure_situations(reasoner))
    if counts is None:
        why = "they could be neither counted nor sampled within the limits"
        return Reply(unknown, [f"The share of situations decided is unknown: {why}."])
    what = reasoner.vocabulary.noun
    what += " that meet the constraints" * bool(reasoner.casebase.constraints)
    if isinstance(counts, Shares):
        return _estimated(reasoner, counts, what)
    total = counts["total"]
    rows = [(f"decided for {outcome}", share(n, total)) for outcome, n in counts["decided"].items()]
    rows += [
        ("open", share(counts["open"], total)),
        ("in conflict", share(counts["conflict"], total)),
    ]
    counts["share_decided"] = float(Fraction(sum(counts["decided"].values()), total))
    return Reply(unknown | {"situations": counts}, [f"Of all {total:,} {what}:", *columns(rows)])


class Words(Wording):
    reasoner: Precedent
    consistent, no_conflict = "consistent", "no conflict"
    conflict = "Two cases conflict when the one at least as strong for an outcome did not get it."
    open, torn = "no precedent forces either outcome", "precedents force both outcomes"
    structure_title = "Landmarks"
    structure_meaning = (
        "A landmark is a decision that no other decision for the same outcome forces."
    )

    def settings(self) -> str:
        return f", within {self.casebase.within}" if self.casebase.within else ""

    def notes(self) -> list[str]:
        names = [name for name in self.casebase.marked if name not in self.casebase.protected]
        note = (
            f"No direction is learned for {series(names)}, as a protected column. To compare it,"
            ' declare it in a schema, or add --protected "".'
        )
        return [note] if names else []

    def clash(self, higher: int, lower: int) -> list[Block]:
        return _clash(self.reasoner, higher, lower)

    def grounds(self, situation: Situation, prediction: Prediction) -> list[Block]:
        sides = list(self.casebase.vocabulary.outcomes)
        if prediction.at_least is not None:
            sides = [f"at most {prediction.at_most}", f"at least {prediction.at_least}"]
        cited = (self.reasoner.best_first(self.reasoner.forcing(situation, x), x) for x in (0, 1))
        lines: list[Block] = [
            f"Forced {'to' if prediction.at_least else 'for'} {side} by "
            + cite_supported(self.casebase, *best)
            + "."
            for side, best in zip(sides, cited)
            if len(best[0])
        ]
        return lines[:: -1 if prediction.at_least else 1]

    def account(self, situation: Situation, prediction: Prediction) -> Reply:
        argued = prediction.status == "open" and not self.casebase.vocabulary.graded
        return _open_case(self.reasoner, situation) if argued else Reply()

    def backing(self, decision: Decision, axp: Term) -> list[int] | None:
        if decision.x == OPEN or self.casebase.vocabulary.graded:
            return None
        rows = np.array(backing(self.reasoner, decision.situation, axp, decision.x), int)
        return list(self.reasoner.best_first(rows, decision.x)[0].tolist())

    def structure(self, limit: int | None) -> Reply:
        return _landmarks(self.reasoner, limit)

    def coverage(self) -> Reply:
        return _situations(self.reasoner)

    def triviality(self) -> str:
        where = "in a consistent casebase"
        where = where if self.casebase.blanks is None else "where no conflict is certain"
        why = f"{where}, a case added with a permitted outcome undoes no forcing"
        return "" if self.reasoner.conflict_counts.any() else why
