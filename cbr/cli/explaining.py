"""The questions that `cbr explain` asks of one case."""

from typing import cast

from bcl.errors import InputError
from bcl.explaining.decision import Choice, Decision
from bcl.space.vocabulary import OPEN, Situation
from bcl.syntax.text import as_formula
from cbr.cli.inputs import Inputs
from cbr.present.answers import explanation, prediction
from cbr.present.answers.bias import bias
from cbr.present.text.blocks import Heading
from cbr.present.text.reply import Reply, attempt
from cbr.present.text.words import cite, outcome, series
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import wording
from cbr.reasoners.precedent.goals import MET, End, goal
from cbr.reasoners.precedent.reasoner import Precedent

ALTERNATIVES = 3  # explanations shown unless told; a matter of taste
_FOR_A_WHOLE_CASE = ["why_not", "test", "protected", "features", "shares", "everything", "limit"]
_FOR_A_WHOLE_CASE += ["smallest", "cost", "prefer", "avoid"]


def really(given: Inputs, predicted: Prediction | None = None) -> Reply:
    """Report the real outcome of the case that --id names, beside what was `predicted` from the
    other cases. Without --id the reply is empty."""
    if (name := given.case_id) is None:
        return Reply()
    real = {"real_outcome": given.casebase[name].outcome}
    if given.predictor:  # A trained model does not judge a case by the other cases.
        casebase = given.casebase
        decided = outcome(casebase, casebase[name].outcome)
        return Reply(real, [cite(casebase, casebase.row(name), True) + f" was decided {decided}."])
    return Reply(real, prediction.really(given.casebase, name, predicted))


def _advice(
    given: Inputs, reasoner: Reasoner, decision: Decision, wanted: str, sought: str | None
) -> Reply:
    """Find the nearest ways to make a `decision` end as `wanted`, which users know as `sought`."""
    protected = [f.name for f in reasoner.vocabulary if f.protected]
    listed = decision.alternatives(
        wanted,
        given.fixed,
        given.cost,
        given.most(ALTERNATIVES),
        increase_only=given.increase_only,
        decrease_only=given.decrease_only,
    )
    kept = list(dict.fromkeys([*given.fixed, *protected]))
    ways = (
        (kept, "stays as in this case", "stay as in this case"),
        (given.increase_only, "only rises", "only rise"),
        (given.decrease_only, "only falls", "only fall"),
    )
    held = [
        f"{series(names)} {one if len(names) == 1 else many}" for names, one, many in ways if names
    ]
    return explanation.why_not(
        reasoner, decision, sought, listed, f" while {series(held)}" if held else ""
    )


def _advice_to_outcome(given: Inputs, reasoner: Reasoner, situation: Situation) -> Reply:
    label = reasoner.vocabulary.label(reasoner.vocabulary.outcome(given.why_not))
    return _advice(given, reasoner, reasoner.explain(situation), given.why_not, label)


def _advice_to_grade(
    given: Inputs, reasoner: Precedent, situation: Situation, wanted: int, raising: bool
) -> Reply:
    """Advise on reaching the grade that --why-not names. If none is named, or no change forces
    exactly that one, advise on reaching at least the `wanted` grade if `raising`, or else at most
    that grade."""
    scale, reply = reasoner.vocabulary.outcomes, Reply()
    every = range(len(scale))

    def advice(lowest: range, highest: range, sought: str) -> Reply:
        decision = goal(reasoner, lowest, highest).explain(situation)
        return _advice(given, reasoner, decision, MET, sought)

    beyond = every[wanted:] if raising else every[: wanted + 1]
    if given.why_not or len(beyond) == 1:
        reply = advice(every[wanted : wanted + 1], every[wanted : wanted + 1], scale[wanted])
        if reply.data["why_not"] is not None or len(beyond) == 1:
            return reply
    if raising:
        return reply.add(advice(beyond, every, f"at least {scale[wanted]}"))
    return reply.add(advice(every, beyond, f"at most {scale[wanted]}"))


def _queries(
    given: Inputs, reasoner: Reasoner, situation: Situation, end: End | None = None
) -> Reply:
    """Give the explanations that the options ask for, of a decision or an `end` of a range."""
    reply, decision = Reply(), reasoner.explain(situation)
    if given.test is not None:
        reply.add(
            explanation.term_test(reasoner, decision, as_formula(given.test), given.kind, end)
        )
    many = bool(given.everything or given.limit)
    if many or not ((given.why_not and not end) or given.test is not None or given.protected):
        choice: Choice = {
            "smallest": given.smallest,
            "costs": given.cost,
            "prefer": given.prefer,
            "avoid": given.avoid,
        }
        reply.add(
            explanation.explanations(
                reasoner, decision, given.kind, choice, many, given.most(), end
            )
        )
        if not end:
            own = attempt(lambda: wording(reasoner).account(situation, reasoner.predict(situation)))
            reply.add(own or Reply())
    if given.features:
        reply.add(explanation.features(decision))
    return reply.add(explanation.shares(decision)) if given.shares else reply


def _graded(
    given: Inputs, reasoner: Precedent, situation: Situation, predicted: Prediction
) -> Reply:
    """Explain each end of the range as a decision between two outcomes, and give advice."""
    scale, reply, said = reasoner.vocabulary.outcomes, Reply(), wording(reasoner).outcome
    low, high = map(reasoner.vocabulary.outcome, (predicted.at_least, predicted.at_most))
    questions = {
        "why_at_least": (low, "The lowest grade that precedent allows"),
        "why_at_most": (high + 1, "The highest grade that precedent allows"),
    }
    wanted = reasoner.vocabulary.outcome(given.why_not) if given.why_not else low + 1
    if wanted == OPEN:
        return _advice_to_outcome(given, reasoner, situation)
    for x, key, excludes in ((1, "why_at_least", wanted < low), (0, "why_at_most", wanted > high)):
        cut, title = questions[key]
        if 0 < cut < len(scale) and (excludes or not given.why_not):
            end = End(reasoner, x, cut)
            own = _queries(given, end.reasoner, situation, end)
            reply.data = own.data | reply.data | {key: own.data}
            reply.add(Reply({}, [Heading(title), *own.blocks] if own.blocks else [], own.status))
    if given.why_not and low <= wanted <= high:
        how = "forces it already" if low == high else "allows it, but does not force it"
        reply.add(Reply({}, [f"Why not {said(scale[wanted])}? Precedent {how}."]))
    asked = given.why_not or not (given.protected or given.test is not None or low > high)
    if asked and wanted < len(scale) and not low == wanted == high:
        reply.add(_advice_to_grade(given, reasoner, situation, wanted, wanted > low))
    return reply


def explained(given: Inputs, reasoner: Reasoner, situation: Situation) -> Reply:
    """Return the answer of `cbr explain` for one `situation`."""
    unknown = dict.fromkeys(situation.unknown) | given.ranges
    if unknown and any(getattr(given, option) for option in _FOR_A_WHOLE_CASE):
        raise InputError(
            f"the case has no value for {series(unknown)}, so only what can still happen is"
            " answered. Give every value, or leave out the options that need a whole case."
        )
    if unknown:
        if reasoner.vocabulary.graded and reasoner.can("precedents"):
            precedent = cast(Precedent, reasoner)
            return really(given).add(explanation.incomplete_range(precedent, situation, unknown))
        found = reasoner.classifier.completions(situation, unknown)
        return really(given).add(explanation.incomplete(reasoner, found))
    predicted = reasoner.predict(situation)
    data = predicted.to_json() | {
        "case": situation.to_json(),
        "explanations": [],
        "complete": False,
    }
    reply = really(given, predicted).add(
        Reply(data, prediction.verdict(reasoner, situation, predicted))
    )
    if given.protected:
        found_bias = bias(
            given.reasoner.casebase, reasoner, given.protected, situation, given.case_id
        )
        reply = found_bias.add(reply) if given.case_id else reply.add(found_bias)
    if predicted.at_least is not None and reasoner.can("precedents"):
        return reply.add(_graded(given, cast(Precedent, reasoner), situation, predicted))
    if given.why_not:
        reply.add(_advice_to_outcome(given, reasoner, situation))
    try:
        _ = reasoner.classifier
    except InputError as refusal:  # it may still give its own account
        account = wording(reasoner).account(situation, predicted)
        if not account.blocks or given.test is not None or given.features or given.shares:
            raise
        return reply.add(account).add(
            Reply({}, [f"Which facts guarantee or could change it is not known: {refusal}"])
        )
    return reply.add(_queries(given, reasoner, situation))
