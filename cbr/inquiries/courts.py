"""The standing of decisions, what is left of each court's law, and what binds a case."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.audits.authorities import authorities
from cbr.audits.court_laws import Laws
from cbr.casebase import Casebase
from cbr.inquiries import accounts
from cbr.inquiries.audit import caveat, first_conflicts
from cbr.present.answers import authorities as citing
from cbr.present.answers import consistency, standing
from cbr.present.answers.directions import model_name
from cbr.present.text.blocks import Heading, Items
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.reasoners.courts.standing import Standing
from cbr.reasoners.precedent.reasoner import CITED

_SPLITS = 1000  # in JSON, unless the user sets a limit
_EXPLAINED = 3  # conflicts that are left, unless the user sets a limit


def _history(found: Standing, limit: int | None, splits: Sequence[tuple[int, int]]) -> Reply:
    """Report up to `limit` decisions with their standing, and as many of the `splits`."""
    reply = Reply({}, standing.cases(found, limit))
    return reply.add(Reply({}, standing.splits(found, splits[:limit])))


def _in_a_hierarchy(reasoner: Reasoner, result: Laws, limit: int | None) -> Reply:
    """Give the hierarchy's own account of the first law that is inconsistent in a `result`, and
    name up to `limit` other decisions that break a fixed node."""
    found, failing = result.standing, [name for name, own in result.courts.items() if own is False]
    reply, shown = Reply(), np.zeros(len(found.casebase), bool)
    if failing and reasoner.findings:
        shown, casebase = found.binding(failing[0]), reasoner.casebase
        own = reasoner.on(casebase.take(np.flatnonzero(shown[found.rows_of(casebase)])))
        reply = Reply({}, [Heading(f"In the law for {failing[0]}")])
        reply.add(accounts.check(wording(own), own.check()))
    return reply.add(standing.breaches(found, shown, limit))


def check(reasoner: Reasoner, result: Laws, limit: int | None, chosen: bool, text: bool) -> Reply:
    """Report the standing of the cases, and the `result` of checking the laws that a `reasoner` was
    fitted to. `chosen` says that the user set the `limit`. Without `text` nothing is explained."""
    found, source = result.standing, reasoner.casebase.in_force
    assert source is not None
    pairs = first_conflicts(result, limit)[0]
    splits = list(islice(found.split_rows(), limit if chosen or text else _SPLITS))
    reply = consistency.figures(result, pairs).add(standing.figures(found, splits))
    reply.add(standing.verdict(result, model_name(reasoner.audited), source.court))
    reply.blocks[1:1] = caveat(reasoner).blocks
    reply.add(_history(found, limit, splits)).add(standing.courts(result, limit))
    shown = pairs[: None if chosen else _EXPLAINED] if text else []
    for at, pair in enumerate(shown):
        clash = consistency.clash(reasoner.audited, *pair)
        clash.append(Items([standing.why_left(result, pair)]))
        reply.add(Reply({}, consistency.as_example(clash, at, result.conflict_pairs)))
    if found.hierarchy is not None:
        reply.add(_in_a_hierarchy(reasoner, result, limit))
    if result.result is False:
        reply.add(Reply({}, standing.how_to_repair(result, len(shown))))
    return reply.add(Reply({}, [standing.TERMS, " ".join(standing.basis(found))]))


def cited(law: Casebase, judge: Reasoner, case: Situation) -> Reply:
    """Report the authority of the decisions that apply to a `case` before a `judge`, and the
    standing of any case that the `law` is for judging. The reply is empty without courts."""
    if (source := law.in_force) is None:
        return Reply()
    own = authorities(law, case, judge.asserted)
    reply = Reply(own.to_json()).add(citing.cited(own))
    if source.judging is None:
        return reply
    return reply.add(citing.own_standing(source.standing.at_last(), source.judging))


def with_authorities(
    reply: Reply, law: Casebase, judge: Reasoner, cases: Situation | Casebase
) -> Reply:
    """Add to a `reply` with a `judge`'s prediction for each of the `cases` what applies to it under
    a court's `law`. A whole casebase of them is only warned about."""
    assert law.in_force is not None
    entries = reply.data["predictions"]
    assert isinstance(entries, list)
    if isinstance(cases, Situation):
        own = cited(law, judge, cases)
        entries[0] |= own.data
        return reply.add(Reply({}, own.blocks))
    misled = {}
    for entry, case in zip(entries, cases):
        asserts = judge.findings and case.outcome is None
        found = authorities(law, case.situation, case.findings if asserts else None)
        entry |= {kind: ids[:CITED] for kind, ids in found.to_json().items()}
        if found.misleading:
            misled[case.id] = found.not_good_law[0]
    return reply.add(citing.warnings(law.in_force.standing, misled))
