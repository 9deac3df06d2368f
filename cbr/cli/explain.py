"""Commands that ask what follows for a case, and why."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cbr.cli import options as o

if TYPE_CHECKING:
    from cbr.cli.inputs import Inputs
    from cbr.present.text.reply import Reply


@o.command(
    o.file,
    o.case,
    o.predictor,
    o.reasoning,
    example="predict examples/trade-secrets.yaml --case deceived,disclosed",
    unknown={"predictions": None},
)
def predict(given: Inputs) -> Reply:
    """What follows for a new case?"""
    from dataclasses import replace

    from cbr.cli.explaining import really
    from cbr.present.answers import prediction
    from cbr.present.text.reply import Reply
    from cbr.reasoners.fitting import wording

    if given.has_case and given.cases:
        from cbr.reasoners.precedent.reasoner import Precedent

        citing = given.reasoner
        citing = citing.best_supported() if isinstance(citing, Precedent) else citing
        return prediction.batch(given.reasoner, citing.predict_all(given.new_cases(given.cases)))
    ((name, reasoner, situation),) = given.judged()
    if situation.blank:
        own = (every := given.reasoner.casebase).take([every.row(name)])
        reply = prediction.batch(reasoner, reasoner.predict_all(own))
        return really(given).add(reply)
    predicted = replace(reasoner.predict(situation), id=name)
    if reasoner.can("precedents"):
        predicted = prediction.best_first(reasoner, predicted)
    verdict = prediction.verdict(reasoner, situation, predicted)
    (data,) = prediction.as_json(reasoner, [predicted])
    if reasoner.can("trained"):
        data |= wording(reasoner).account(situation, predicted).data
    return really(given, predicted).add(Reply({"predictions": [data]}, verdict))


@o.command(
    o.file,
    o.case,
    o.choice(
        "--kind",
        "axp cxp",
        "What guarantees the outcome (axp), or what could change it (cxp).",
        default="axp",
    ),
    o.limits,
    o.flag("--smallest", "The smallest one; with --all, smallest first."),
    o.pairs("--cost", "The cheapest one; features cost 1 unless named.", "FEATURE=COST"),
    o.names("--prefer", "Features that you would rather see, most wanted first."),
    o.names("--avoid", "Features that may not appear."),
    o.option("--why-not", "The nearest case that gets this outcome.", metavar="OUTCOME"),
    o.names("--fixed", "Features that --why-not may not change."),
    o.names("--increase-only", "Features that it may only raise."),
    o.names("--decrease-only", "Features that it may only lower."),
    o.option("--test", "Is this term, such as 'a & ~b', an explanation?", metavar="TERM"),
    o.flag("--features", "The necessary, relevant and irrelevant features."),
    o.flag("--shares", "Each feature's share of the AXps."),
    o.names("--unknown", "Features not known yet, each with any range, as in income=10..40."),
    o.predictor,
    o.reasoning,
    example="explain examples/trade-secrets.yaml --case deceived,disclosed --kind cxp --all",
    unknown={"outcome": None, "status": None, "explanations": [], "complete": False},
)
def explain(given: Inputs) -> Reply:
    """Why this outcome, and what would change it?"""
    from bcl.errors import InputError
    from cbr.cli.explaining import explained
    from cbr.present.answers.bias import bias
    from cbr.present.text.reply import Reply

    given.asks_bias = True
    advising = given.why_not or given.reasoner.vocabulary.graded
    if (given.fixed or given.increase_only or given.decrease_only) and not advising:
        raise InputError(
            "--fixed, --increase-only and --decrease-only go with --why-not. To keep features out"
            " of a CXp, use --avoid."
        )
    if given.protected and not given.has_case:
        reasoner = given.reasoner
        return bias(reasoner.casebase, reasoner, given.protected, None, None)
    replies = {
        name: explained(given, reasoner, situation) for name, reasoner, situation in given.judged()
    }
    for name, reply in replies.items():
        reply.data["id"] = name
    if len(replies) == 1:
        return next(iter(replies.values()))
    whole = Reply({"cases": [reply.data for reply in replies.values()]})
    for name, reply in replies.items():
        whole.add(Reply({}, [f"== Case {name} ==", *reply.blocks], reply.status))
    return whole


@o.command(
    o.file,
    o.option("--outcome", "The outcome, or ? for undecided.", required=True, metavar="OUTCOME"),
    o.flag("--cover", "Only enough rules to cover the outcome, none of them spare."),
    o.flag("--sympy", "That cover as a SymPy expression."),
    o.limits,
    o.predictor,
    o.reasoning,
    example="implicants examples/crimes.yaml --outcome guilty",
    unknown={"implicants": [], "complete": False},
)
def implicants(given: Inputs) -> Reply:
    """Which rules does the reasoner amount to?"""
    from cbr.present.answers import explanation
    from cbr.present.text.reply import Reply
    from solvers.runtime.limits import Enumeration

    classifier = given.reasoner.classifier
    outcome = classifier.vocabulary.label(classifier.vocabulary.outcome(given.outcome))
    if given.sympy:
        from bcl.syntax.sympy_forms import sympy_text

        return Reply({"text": sympy_text(classifier.to_sympy(outcome)) + "\n"})
    listed = (
        Enumeration(classifier.cover(outcome), given.most())
        if given.cover
        else classifier.implicants(outcome, given.most())
    )
    return explanation.rules(given.reasoner, outcome, listed, given.cover)


@o.command(
    o.file,
    o.names("--reason", "Factors for one outcome."),
    o.names("--over", "Factors for the other."),
    o.pairs("--values", "The values of the dimensions, if there are any.", "NAME=VALUE"),
    o.reasoning,
    example="prefer examples/trade-secrets.yaml --reason deceived --over disclosed",
    unknown={"preferred": None},
)
def prefer(given: Inputs) -> Reply:
    """Do the precedents prefer one reason to another?"""
    from cbr.present.answers.directions import model_name
    from cbr.present.text.reply import Reply, status_of
    from cbr.present.text.words import cite_all
    from cbr.reasoners.precedent.arguments import preferring

    precedent = given.able("precedents", "a preference")
    ids, casebase = (
        preferring(precedent, given.reason, given.over, given.values),
        precedent.casebase,
    )
    stronger, weaker = ("{" + ", ".join(names) + "}" for names in (given.reason, given.over))
    by = f", by {cite_all(casebase, list(map(casebase.row, ids)))}" if ids else ""
    line = (
        f"{stronger} is {'' if ids else 'not '}preferred to {weaker} in"
        f" {model_name(precedent)}{by}."
    )
    return Reply({"preferred": bool(ids), "precedents": ids}, [line], status_of(bool(ids)))
