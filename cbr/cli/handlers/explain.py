"""The command `explain`."""

from bcl.errors import InputError
from bcl.explaining.decision import Choice, Decision
from bcl.space.vocabulary import OPEN, Situation
from bcl.syntax.text import as_formula
from cbr.cli.inputs import Inputs
from cbr.inquiries import accounts, explanations, predictions
from cbr.inquiries.attempts import attempt
from cbr.inquiries.bias import bias
from cbr.phrases import series
from cbr.present.text.blocks import Block, Heading, Weight
from cbr.present.text.details import detail
from cbr.present.text.reply import Reply
from cbr.present.text.words import grade_or_amount
from cbr.present.wording.families import wording
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner
from cbr.reasoners.precedent.goals import MET, End, goal
from cbr.reasoners.precedent.reasoner import Precedent

ALTERNATIVES = 3  # explanations shown unless told; a matter of taste
_FOR_A_WHOLE_CASE = ["why_not", "test", "protected", "features", "shares", "everything", "limit"]
_FOR_A_WHOLE_CASE += ["smallest", "cost", "prefer", "avoid"]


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
    return explanations.why_not(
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
            explanations.term_test(reasoner, decision, as_formula(given.test), given.kind, end)
        )
    many = bool(given.everything or given.limit)
    if many or not ((given.why_not and not end) or given.test is not None or given.protected):
        choice: Choice = {
            "smallest": given.smallest,
            "costs": given.cost,
            "prefer": given.prefer,
            "avoid": given.avoid,
        }
        options = choice, many, given.most(), end, given.minimal, given.search_seconds
        reply.add(explanations.explain(reasoner, decision, given.kind, *options))
        if not end:
            own = attempt(
                lambda: accounts.account(wording(reasoner), situation, reasoner.predict(situation))
            )
            reply.add(own or Reply())
    if given.features:
        reply.add(explanations.features(decision))
    return reply.add(explanations.shares(decision)) if given.shares else reply


def _graded(
    given: Inputs, reasoner: Precedent, situation: Situation, predicted: Prediction
) -> Reply:
    """Explain each end of the range as a decision between two outcomes, and give advice."""
    scale, reply, said = reasoner.vocabulary.outcomes, Reply(), wording(reasoner).outcome
    low, high = map(reasoner.vocabulary.outcome, (predicted.at_least, predicted.at_most))
    noun = grade_or_amount(reasoner.casebase)
    questions = {
        "why_at_least": (low, f"The lowest {noun} that precedent allows"),
        "why_at_most": (high + 1, f"The highest {noun} that precedent allows"),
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
            blocks: list[Block] = [Heading(title), *own.blocks] if own.blocks else []
            if reply.blocks and not own.status:  # one screen may have room for only one end
                blocks = detail(Weight.GROUNDS, blocks, [f"{title} is not explained here."])
            reply.add(Reply({}, blocks, own.status))
    if given.why_not and low <= wanted <= high:
        how = "forces it already" if low == high else "allows it, but does not force it"
        reply.add(Reply({}, [f"Why not {said(scale[wanted])}? Precedent {how}."]))
    asked = given.why_not or not (given.protected or given.test is not None or low > high)
    if asked and wanted < len(scale) and not low == wanted == high:
        reply.add(_advice_to_grade(given, reasoner, situation, wanted, wanted > low))
    return reply


def _explained(given: Inputs, reasoner: Reasoner, situation: Situation) -> Reply:
    """Return the answer of `cbr explain` for one `situation`."""
    unknown = dict.fromkeys(situation.unknown) | given.ranges
    if unknown and any(getattr(given, option) for option in _FOR_A_WHOLE_CASE):
        raise InputError(
            f"the case has no value for {series(unknown)}, so only what can still happen is"
            " answered. Give every value, or leave out the options that need a whole case."
        )
    if unknown:
        possible = explanations.incomplete(reasoner, situation, unknown)
        if given.ranges:
            return given.real_decision(reasoner).add(possible)
        found, said = predictions.with_blanks(reasoner, situation)
        parts = [said, possible] if said.data.get("contested") is not False else [possible, said]
        return given.real_decision(reasoner, found).add(parts[0]).add(parts[1])
    predicted = reasoner.predict(situation)
    reply = given.real_decision(reasoner, predicted)
    reply.add(predictions.verdict(reasoner, situation, predicted))
    reply.data |= {"case": situation.to_json(), "explanations": [], "complete": False}
    reply.blocks += wording(reasoner).explained(predicted)
    if given.protected:
        found_bias = bias(
            given.reasoner.casebase, reasoner, given.protected, situation, given.case_id
        )
        reply = found_bias.add(reply) if given.case_id else reply.add(found_bias)
    if predicted.at_least is not None and isinstance(reasoner, Precedent):
        return reply.add(_graded(given, reasoner, situation, predicted))
    if given.why_not:
        reply.add(_advice_to_outcome(given, reasoner, situation))
    try:
        _ = reasoner.classifier
    except InputError as refusal:  # it may still give its own account
        account = accounts.account(wording(reasoner), situation, predicted)
        if not account.blocks or given.test is not None or given.features or given.shares:
            raise
        return reply.add(account).add(
            Reply({}, [f"Which facts guarantee or could change it is not known: {refusal}"])
        )
    return reply.add(_queries(given, reasoner, situation))


def explain(given: Inputs) -> Reply:
    """Explain the outcome of each case that was given, and what would change it."""

    given.asks_bias = True
    if given.minimal and not given.predictor:
        raise InputError("--minimal goes with --predictor. A reasoner's AXps are always minimal.")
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
        name: _explained(given, reasoner, situation).add(given.cited(reasoner, situation))
        for name, reasoner, situation in given.judged()
    }
    for name, reply in replies.items():
        reply.data["id"] = name
    if len(replies) == 1:
        return next(iter(replies.values()))
    whole = Reply({"cases": [reply.data for reply in replies.values()]})
    for name, reply in replies.items():
        whole.add(Reply({}, [f"== Case {name} ==", *reply.blocks], reply.status))
    return whole
