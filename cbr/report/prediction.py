"""Predictions, and each reasoner's own account of them, in words."""

from collections import Counter
from collections.abc import Sequence

from bcl.errors import listing
from bcl.vocabulary import Situation
from cbr.argumentation.dispute import NEW, Dispute
from cbr.argumentation.framework import DEFAULT
from cbr.argumentation.model import AACBR
from cbr.precedent.arguments import Citation, best_precedents, minimal_reasons
from cbr.precedent.model import Precedent
from cbr.reasoner import Prediction, Reasoner
from cbr.report.model import model_name
from cbr.report.reply import Reply
from cbr.report.words import cite, cite_all, columns, count, fact, items, series

TREE_LINES = 30


def verdict(reasoner: Reasoner, situation: Situation, prediction: Prediction) -> list[str]:
    model = model_name(reasoner)
    if prediction.status == "decided":
        lines = [f"Outcome: {prediction.outcome}, in {model}."]
    elif prediction.status == "open":
        lines = [f"Open in {model}: no precedent forces either outcome."]
    else:
        lines = [f"In conflict in {model}: precedents force both outcomes."]
    if prediction.by_default:
        lines.append("No case applied, so this is only the default.")
    for x, outcome in enumerate(reasoner.vocabulary.outcomes):
        if isinstance(reasoner, Precedent) and len(rows := reasoner.forcing(situation, x)):
            lines.append(f"Forced for {outcome} by {cite_all(reasoner.casebase, rows)}.")
    return lines


def batch(reasoner: Reasoner, predictions: Sequence[Prediction]) -> Reply:
    tally = Counter(p.outcome or p.status for p in predictions)
    title = f"{count(len(predictions), 'case')} in {model_name(reasoner)}"
    title += (
        ": " * bool(tally) + ", ".join(f"{name} {n:,}" for name, n in sorted(tally.items())) + "."
    )
    rows = []
    for prediction in predictions:
        cited = [
            f"for {outcome}: {', '.join(ids[:3])}" + ", …" * (len(ids) > 3)
            for outcome, ids in (prediction.forcing or {}).items()
            if ids
        ]
        note = "only the default: no case applied" if prediction.by_default else "; ".join(cited)
        rows.append((prediction.id, prediction.outcome or f"({prediction.status})", note))
    return Reply({"predictions": [p.to_json() for p in predictions]}, [title, *columns(rows)])


def _distinction(citation: Citation) -> str:
    vocabulary, now, then = citation.anchor.vocabulary, citation.situation, citation.anchor
    parts = [f"this case lacks {series(fact(vocabulary[i]) for i in citation.missing)}"] * bool(
        citation.missing
    )
    parts += [f"this case adds {series(fact(vocabulary[i]) for i in citation.new)}"] * bool(
        citation.new
    )
    parts += [
        f"{vocabulary.names[i]} is {now.value(i)} here, against {then.value(i)}"
        for i in citation.weaker
    ]
    return "; ".join(parts)


def open_case(reasoner: Precedent, situation: Situation) -> Reply:
    """Cite, distinguish and counter-cite, for each side."""
    casebase, outcomes, names = (
        reasoner.casebase,
        reasoner.vocabulary.outcomes,
        reasoner.vocabulary.names,
    )
    best = [best_precedents(reasoner, situation, x) for x in (0, 1)]
    reply = Reply({"best_precedents": {}})
    for x in (1, 0):
        lines = [f"For {outcomes[x]}:" + " there is no precedent." * (not best[x])]
        for citation in best[x]:
            shared = series(fact(citation.anchor.vocabulary[i]) for i in citation.shared)
            lines.append(
                f"  Cite {cite(casebase, citation.row)}"
                + f", which shares {shared}" * bool(shared)
                + "."
            )
            lines.append(f"    Distinguish: {_distinction(citation)}.")
        lines += [
            f"  Counter-cite {cite(casebase, c.row)}, for {outcomes[1 - x]}."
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
            ] + ["…"] * (not found.complete)
            lines.append(f"  Minimal reasons that no precedent forbids: {'; '.join(written)}.")
        reply.add(Reply({}, lines))
    return reply


def _argument(dispute: Dispute, argument: int) -> str:
    reasoner = dispute.reasoner
    if argument == DEFAULT:
        return f"the default ({reasoner.vocabulary.outcomes[reasoner.default]})"
    row = reasoner.row(argument)
    return (
        f"{cite(reasoner.casebase, row)} {{{items(reasoner.features(argument))}}}"
        f" ({reasoner.casebase[row].outcome})"
    )


def dispute(reasoner: AACBR, situation: Situation) -> Reply:
    found = reasoner.dispute(situation)
    lines = [f"Nearest cases: {cite_all(reasoner.casebase, found.nearest)}."] * bool(found.nearest)
    if found.tree is None:
        *path, last, twin = (_argument(found, argument) for argument in found.blocking_path)
        lines.append("The default is neither accepted nor rejected, which counts against it:")
        lines += [f"  {step} has an undecided attacker," for step in path]
        lines.append(f"  {last} and its twin {twin} attack each other, and nothing settles it.")
        return Reply({"dispute": found.to_json()}, lines)
    tree = []
    for depth, node, repeated in found.tree.walk():
        if node.argument != NEW:
            fate = "stands" if node.wins else "falls"
            if found.is_irrelevant(node.argument):
                fate = (
                    "does not apply: the new case lacks"
                    f" {items(reasoner.features(node.argument, found.situation))}"
                )
            prefix = "  " * min(depth + 1, 20) + "attacked by " * bool(depth)
            tree.append(
                f"{prefix}{_argument(found, node.argument)} {fate}" + " (as above)" * repeated
            )
            if len(tree) > TREE_LINES:
                tree[-1] = (
                    f"  … {count(found.tree.size, 'node')} in all (see --json, or `cbr draw`)"
                )
                break
    excess = [f"Excess features: {listing(found.excess_features, 20)}."] * bool(
        found.excess_features
    )
    return Reply({"dispute": found.to_json()}, [*lines, "Dispute tree:", *tree, *excess])


def account(reasoner: Reasoner, situation: Situation, prediction: Prediction) -> Reply:
    """The reasoner's own explanation, beyond its verdict."""
    if isinstance(reasoner, AACBR):
        return dispute(reasoner, situation)
    assert isinstance(reasoner, Precedent)
    return open_case(reasoner, situation) if prediction.status == "open" else Reply()
