"""Explanations and rules, in words."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from bcl.classifiers.classifier import Classifier
from bcl.errors import InputError, listing
from bcl.explaining.decision import Choice, Decision, Kind
from bcl.explaining.sensitivity import Completions, Unknown
from bcl.space.vocabulary import Situation
from bcl.syntax.formula import Formula
from bcl.syntax.terms import Term
from cbr.present.answers import absences
from cbr.present.answers.directions import model_name
from cbr.present.answers.prediction import allowed_range
from cbr.present.text.blocks import Block, Heading, Items, Meaning, hint
from cbr.present.text.comparing import briefly
from cbr.rounding import percents, roundings
from cbr.present.text.reply import STOPPED, Reply, attempt, status_of
from cbr.present.text.words import (
    cite_all,
    columns,
    conditions,
    differences,
    ending,
    listed,
    named,
    outcome,
    sentence,
    series,
    stated,
)
from cbr.reasoners.base import Reasoner
from cbr.reasoners.fitting import wording
from cbr.reasoners.precedent.goals import MET, End
from cbr.reasoners.precedent.reasoner import Precedent
from solvers.runtime.limits import Enumeration, Stopped

WORDED = 20  # explanations given as sentences; any further ones are only listed; a matter of taste


_KINDS = {
    "axp": Meaning(
        "An AXp is a set of facts that guarantees the outcome, whatever the other facts"
        " are, and has none to spare."
    ),
    "cxp": Meaning(
        "A CXp is a set of facts whose change can alter the outcome, and has none to spare."
    ),
}


def _rounder(decision: Decision, other: Situation) -> Situation:
    """Round each changed number further away from the case, as long as the outcome stays."""
    classifier, vocabulary, case = decision.classifier, decision.vocabulary, decision.situation
    wanted = classifier.predict(other)
    for index in vocabulary.valued:
        old, new, feature = case.value(index), other.value(index), vocabulary[index]
        if isinstance(old, str) or isinstance(new, str) or old == new:
            continue
        for value in list(roundings(new, new > old))[:-1]:
            with suppress(InputError):  # the value is outside its domain, or breaks a constraint
                values = other.values | {feature.name: value}
                near = classifier.situation(dict.fromkeys(other.facts, True) | values)
                if feature.advisable()[near.ranks[index]] and classifier.predict(near) == wanted:
                    other = near
                    break
    return other


def _result(reasoner: Reasoner, other: Situation) -> tuple[dict[str, str | None], str]:
    """Return what `cbr predict` says of a changed case, as JSON and as a clause."""
    if not (reasoner.vocabulary.graded and reasoner.can("precedents")):
        label = reasoner.classifier.predict(other)
        return {"outcome": label}, f"the outcome is {outcome(reasoner.casebase, label)}"
    found = reasoner.predict(other)
    data = {key: getattr(found, key) for key in ("outcome", "status", "at_least", "at_most")}
    ends = allowed_range(reasoner.casebase, found)
    if found.status == "conflict":
        return data, f"the case is in conflict, for precedents force {ends}"
    said = ends if found.outcome is None else outcome(reasoner.casebase, found.outcome)
    return data, f"the outcome is {said}"


def _instead(reasoner: Reasoner, case: Situation, other: Situation) -> str:
    changes = differences(other.vocabulary.situation(case), other)
    return f"If instead {sentence(changes)}, {_result(reasoner, other)[1]}."


def _weakly(reasoner: Reasoner, changed: Iterable[str]) -> list[Block]:
    weak = {direction.feature.name for direction in reasoner.learned if direction.weak}
    names = [name for name in changed if name in weak]
    line = (
        f"That rests on the direction learned for {series(names)}, which is no better than chance."
    )
    return [line] if names else []


def _counterfactual(reasoner: Reasoner, decision: Decision, cxp: Term, end: End | None) -> Reply:
    """Suggest a change to the features of a `cxp`. For an `end` of a range of grades, only a
    change that leaves the case out of conflict is suggested."""
    vocabulary, other = decision.vocabulary, decision.counterfactual(cxp)
    if other is not None and end is not None:
        reasoner, decision = end.whole, end.lifted.explain(decision.situation)
        other = decision.vocabulary.situation(other)
        if end.lifted.predict(other) != MET:
            other = decision.why_not(MET, set(vocabulary.names) - set(cxp.features))
        if other is None:
            return Reply({}, ["No change is suggested, for it would leave the case in conflict."])
    if other is not None:
        data = other.to_json() | _result(reasoner, other)[0]
        advice = _instead(reasoner, decision.situation, _rounder(decision, other))
        meaning = [] if end else wording(reasoner).undecided(data["outcome"])
        return Reply(data, [advice, *_weakly(reasoner, cxp.features), *meaning])
    if protected := [name for name in cxp.features if vocabulary[vocabulary.index(name)].protected]:
        return Reply({}, [f"No change is suggested, for {series(protected)} is protected."])
    return Reply({}, ["No change within the values seen does it."])


def explanations(
    reasoner: Reasoner,
    decision: Decision,
    kind: Kind,
    choice: Choice,
    many: bool,
    limit: int | None,
    end: End | None = None,
) -> Reply:
    """Word the explanations of one `kind` for a `decision`, which may be an `end` of a range."""
    name = "AXp" if kind == "axp" else "CXp"
    if many:
        every = decision.explanations(kind, limit, **choice)
        terms = list(every)
        closing = ending(every, len(terms), name)
    else:
        term = decision.explanation(kind, **choice)
        terms = [] if term is None else [term]
        only = term is None or attempt(
            partial(decision.is_only, kind, term, choice.get("avoid", ()))
        )
        closing = Reply(
            {"complete": bool(only)},
            [
                f"It is the only {name}."
                if only
                else f"This is one {name}" + hint("; --all lists them") + "."
            ],
        )
    data: dict[str, Any] = {"kind": kind, "explanations": [term.to_json() for term in terms]}
    words, lines = wording(reasoner), list[Block]()
    result = words.outcome(decision.outcome)
    for at, term in enumerate(terms):
        # In a list, two AXps may differ only in what is absent, so none is left out there.
        symbols = absences.in_symbols(term, many) if kind == "axp" else str(term)
        title = f"Why it is {result}" if kind == "axp" else "What could change it"
        title = f"{name} {at + 1}" if many else f"{title} ({'an' if kind == 'axp' else 'a'} {name})"
        details: list[Block] = []
        if at < WORDED and kind == "axp":
            details += absences.in_lists(term, decision.situation) or [
                "It is so whatever the facts."
            ]
            if kept_out := attempt(partial(absences.kept_out, reasoner, decision, term)):
                data.setdefault("kept_out", [None] * len(terms))[at] = kept_out.data["cases"]
                details += kept_out.blocks
        elif at < WORDED and (
            advice := attempt(partial(_counterfactual, reasoner, decision, term, end))
        ):
            data.setdefault("counterfactuals", []).append(advice.data or None)
            details += [*conditions(term), *advice.blocks]
        if kind == "axp" and (rows := words.backing(decision, term)) is not None:
            data.setdefault("backing", []).append(reasoner.casebase.ids(rows))
            details.append("Backed by " + cite_all(reasoner.casebase, rows, 3) + ".")
        if at < WORDED:
            lines += [
                Heading(title),
                Items([*details, *(["In symbols: " + symbols] if term else [])]),
            ]
        else:
            lines += [f"{title}: " + symbols, Items(details)]
    if not terms and closing.data["complete"]:
        why = (
            "without the features to avoid"
            if choice.get("avoid")
            else "at all: nothing changes the outcome"
        )
        closing.blocks = [f"There is no {name} {why}."]
    meanings = [_KINDS[kind], *words.undecided(decision.outcome)]
    lines = [*meanings, *lines] if many or not terms else [*lines, *meanings]
    return Reply(data | closing.data, lines + closing.blocks, closing.status)


def features(decision: Decision) -> Reply:
    """Report which features are necessary, relevant and irrelevant to a `decision`."""
    found = {
        "necessary": decision.necessary(),
        "relevant": decision.relevant(),
        "irrelevant": decision.irrelevant(),
    }
    meanings = ("in every AXp", "in some AXp", "in no AXp")
    vocabulary, lines = decision.vocabulary, list[Block]()
    for (kind, names), meaning in zip(found.items(), meanings):
        title, own = (
            f"{kind.capitalize()} ({meaning})",
            [vocabulary[i] for i in vocabulary.indices(names)],
        )
        lines += listed(title, own, 40) or [f"{title}: none"]
    return Reply(dict(found), [*lines, _KINDS["axp"]])


def shares(decision: Decision) -> Reply:
    """Report the share of a `decision`'s AXps that each feature is in."""
    found = attempt(decision.shares)
    if found is None:
        return Reply(
            {"shares": None},
            ["The shares are unknown: the time limit stopped the list of AXps."],
            STOPPED,
        )
    vocabulary = decision.vocabulary
    parts = {name: part for name, part in sorted(found.items(), key=lambda e: -e[1]) if part}
    names = (named(vocabulary[index]) for index in vocabulary.indices(parts))
    rows = list(zip(percents(list(parts.values())), names))
    return Reply(
        {"shares": {n: float(part) for n, part in found.items()}},
        [Heading("The share of the AXps that each fact is in"), *columns(rows), _KINDS["axp"]],
    )


def why_not(
    reasoner: Reasoner,
    decision: Decision,
    sought: str | None,
    ways: Enumeration[Situation],
    held: str,
) -> Reply:
    """Word the `ways` from a `decision` to the outcome or the grades `sought`, each with what the
    `reasoner` then predicts. `held` says in words what may not change."""
    found, vocabulary = list(ways), decision.vocabulary
    result = outcome(reasoner.casebase, sought)
    if not found and ways.stopped:
        raise Stopped
    if not found:
        seen = any(feature.seen for feature in vocabulary)
        what = "No change within the values seen" if seen else "No case"
        data: dict[str, Any] = {"sought": sought, "why_not": None, "alternatives": []}
        return Reply(data, [f"{what} gets {result}{held}."])
    changes = [differences(decision.situation, other) for other in found]
    first, *others = (
        other.to_json() | {"changes": own.to_json()} | _result(reasoner, other)[0]
        for other, own in zip(found, changes)
    )
    reply = Reply({"sought": sought, "why_not": first, "alternatives": others})
    if not len(changes[0]):
        return reply.add(Reply({}, [f"The outcome is {result} already."]))
    reply.blocks = [Heading(f"The nearest way to {result}")]
    for at, (other, own) in enumerate(zip(found, changes)):
        weakly = _weakly(reasoner, own.features)
        if at == 1:
            reply.blocks.append(Heading("Other ways"))
        advice = _instead(reasoner, decision.situation, _rounder(decision, other))
        reply.blocks.append(Items([advice, *([Items(weakly)] if weakly else [])]))
    return reply


def term_test(
    reasoner: Reasoner, decision: Decision, term: Formula, kind: Kind, end: End | None = None
) -> Reply:
    """Say whether the user's own `term` explains a `decision`, which may be an `end` of a range."""
    test = decision.test(term)
    keys = (
        "true_of_case",
        "weak_axp",
        "axp",
        "spare",
        "weak_cxp",
        "cxp",
        "spare_changes",
        "flip_changes_outcome",
    )
    data = {key: getattr(test, key) for key in keys}
    data["counterexample"] = test.counterexample and test.counterexample.to_json()
    written, good = term.unicode(), test.axp if kind == "axp" else test.cxp
    if not test.true_of_case:
        lines: list[Block] = [f"{written} is not true of the case, so it explains nothing."]
    elif kind == "cxp":
        weak = (
            "a weak CXp: changing it can alter the outcome, but any one of"
            f" {listing(test.spare_changes)} could stay"
        )
        verdict = (
            "a CXp"
            if good
            else weak
            if test.weak_cxp
            else "no CXp: the outcome stays, however it is changed"
        )
        lines = [f"{written} is {verdict}."]
        if test.flip_changes_outcome is not None:
            lines.append(
                "Flipping all of it"
                f" {'changes' if test.flip_changes_outcome else 'does not change'} the outcome."
            )
    elif test.counterexample is not None:
        other = _instead(end.whole if end else reasoner, decision.situation, test.counterexample)
        lines = [f"{written} is not sufficient, for it also holds of this change:", Items([other])]
        if end is None:
            lines += wording(reasoner).undecided(decision.classifier.predict(test.counterexample))
    else:
        spare = f"sufficient, but not minimal: any one of {listing(test.spare)} could be left out"
        lines = [f"{written} is {'an AXp: sufficient and minimal' if good else spare}."]
    return Reply(
        {"test": data},
        [*lines, *([_KINDS[kind]] if f"{kind[0].upper()}Xp" in str(lines[0]) else [])],
        status_of(good),
    )


def incomplete(reasoner: Reasoner, found: Completions) -> Reply:
    """Report the outcomes that a case with unknown values can still get."""
    outcomes, words = list(found.possible), wording(reasoner)
    data = {
        "stable": found.stable,
        "outcome": outcomes[0] if found.stable else None,
        "possible": outcomes,
        "matters": list(found.matters),
        "completions": [s.to_json() | {"outcome": x} for x, s in found.possible.items()],
        "to_establish": [
            {"outcome": x, "any_of": [t.to_json() for t in terms], "complete": x not in found.cut}
            for x, terms in found.to_establish.items()
        ],
    }
    if found.stable:
        return Reply(
            data,
            [
                f"Stable in {model_name(reasoner)}: the outcome is"
                f" {words.outcome(outcomes[0])}, whatever"
                " the unknown facts.",
                *words.undecided(*outcomes),
            ],
        )
    ways: list[Block] = []
    for x, terms in found.to_establish.items():
        for at, term in enumerate(terms):
            ways += stated(f"{words.outcome(x)}, also if" if at else f"{words.outcome(x)} if", term)
        if x in found.cut:
            ways.append(f"{words.outcome(x)} in other ways too")
    vocabulary, lead = reasoner.vocabulary, "Unknown facts that still matter"
    matters = listed(lead, [vocabulary[i] for i in vocabulary.indices(found.matters)], 40)
    tied = f"{lead}: none by itself, as the constraints tie them together."
    title = f"Not yet stable in {model_name(reasoner)}: the outcome depends on unknown facts."
    return Reply(data, [title, Items(ways), *(matters or [tied]), *words.undecided(*outcomes)])


def incomplete_range(reasoner: Precedent, situation: Situation, unknown: Unknown) -> Reply:
    """Report the lowest and the highest grade that precedent can still allow for a `situation` with
    `unknown` values, and whether it can end in conflict."""
    either = reasoner.vocabulary.with_outcomes(["apart", "torn"])
    torn = Classifier(
        either, lambda s: (-reasoner.torn(s), reasoner.torn(s)), reasoner.casebase.constraint
    )
    found = torn.completions(situation, unknown)
    reply = Reply({"stable": True, "conflict_possible": "torn" in found.possible})
    if "torn" in found.possible:
        when = (
            "Whatever the unknown facts,"
            if found.stable
            else f"With {briefly([found.possible['torn']])[0]},"
        )
        reply.blocks.append(
            f"{when} the case is in conflict: precedents set the lowest grade above the highest."
        )
    for x, key, title in ((1, "at_least", "lowest"), (0, "at_most", "highest")):
        own = incomplete(reasoner, reasoner.bound(x).completions(situation, unknown))
        data = {key: own.data, "stable": reply.data["stable"] and own.data["stable"]}
        reply.add(Reply(data, [Heading(f"The {title} grade that precedent allows"), *own.blocks]))
    return reply


def rules(
    reasoner: Reasoner, label: str | None, found: Enumeration[Term], cover: bool = False
) -> Reply:
    """List the rules that were `found` for an outcome: its prime implicants, or a `cover` of it."""
    terms, words = list(found), wording(reasoner)
    what = "enough of them to cover it, with no rule to spare" if cover else "its prime implicants"
    title = (
        f"Rules that guarantee {words.outcome(label)} with no needless condition ({what}), in"
        f" {words.name()}:"
    )
    closing = ending(found, len(terms), "rule")
    data = {"outcome": label, "implicants": [term.to_json() for term in terms]}
    worded = [block for at, term in enumerate(terms, 1) for block in stated(f"Rule {at}", term)]
    return Reply(
        data | closing.data,
        [title, Items(worded), *closing.blocks, *words.undecided(label)],
        closing.status,
    )
