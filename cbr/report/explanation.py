"""Explanations and rules, in words."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from bcl.classifiers.classifier import Classifier
from bcl.errors import listing
from bcl.explaining.decision import Choice, Decision, Kind
from bcl.explaining.sensitivity import Completions, Unknown
from bcl.space.vocabulary import Situation
from bcl.syntax.formula import Formula
from bcl.syntax.terms import Term
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import wording
from cbr.report import absences
from cbr.report.model import model_name
from cbr.text.blocks import Block, Heading, Items, hint
from cbr.text.reply import STOPPED, Reply, attempt, status_of
from cbr.text.words import cite_all, columns, differences, ending, label, sentence, series
from solvers.runtime.limits import Enumeration, Stopped

WORDED = 20  # explanations given as sentences; any further ones are only listed


def _instead(decision: Decision, other: Situation) -> str:
    outcome = label(decision.classifier.predict(other))
    return (
        f"If instead {sentence(differences(decision.situation, other))}, the outcome is {outcome}."
    )


def _weakly(reasoner: Reasoner, changed: Iterable[str]) -> list[Block]:
    weak = {direction.feature.name for direction in reasoner.learned if direction.weak}
    names = [name for name in changed if name in weak]
    line = (
        f"That rests on the direction learned for {series(names)}, which is no better than chance."
    )
    return [line] if names else []


def _counterfactual(reasoner: Reasoner, decision: Decision, cxp: Term) -> Reply:
    vocabulary = decision.vocabulary
    if (other := decision.counterfactual(cxp)) is not None:
        data = other.to_json() | {"outcome": decision.classifier.predict(other)}
        return Reply(data, [_instead(decision, other), *_weakly(reasoner, cxp.features)])
    if protected := [name for name in cxp.features if vocabulary[vocabulary.index(name)].protected]:
        return Reply({}, [f"No change is suggested, for {series(protected)} is protected."])
    return Reply({}, ["No change within the values seen does it."])


def _because(decision: Decision, axp: Term) -> str:
    facts = absences.in_words(axp)
    because = f"because {facts}, whatever the other facts" if len(axp) else "whatever the facts"
    return f"The outcome is {label(decision.outcome)} {because}."


def explanations(
    reasoner: Reasoner,
    decision: Decision,
    kind: Kind,
    choice: Choice,
    many: bool,
    limit: int | None,
) -> Reply:
    name = "AXp" if kind == "axp" else "CXp"
    if many:
        listed = decision.explanations(kind, limit, **choice)
        terms = list(listed)
        closing = ending(listed, len(terms), name)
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
    lines: list[Block] = []
    for at, term in enumerate(terms):
        details: list[Block] = []
        # In a list, two AXps may differ only in what is absent, so none is left out there.
        lines.append(
            f"{name}: " + (absences.in_symbols(term, many) if kind == "axp" else str(term))
        )
        if at < WORDED and kind == "axp":
            details.append(_because(decision, term))
            if kept_out := attempt(partial(absences.kept_out, reasoner, decision, term)):
                data.setdefault("kept_out", [None] * len(terms))[at] = kept_out.data["cases"]
                details += kept_out.blocks
        elif at < WORDED and (
            advice := attempt(partial(_counterfactual, reasoner, decision, term))
        ):
            data.setdefault("counterfactuals", []).append(advice.data or None)
            details += advice.blocks
        if kind == "axp" and (rows := wording(reasoner).backing(decision, term)) is not None:
            data.setdefault("backing", []).append(reasoner.casebase.ids(rows))
            details.append("Backed by " + cite_all(reasoner.casebase, rows) + ".")
        lines += [Items(details)] * bool(details)
    if not terms and closing.data["complete"]:
        why = (
            "without the features to avoid"
            if choice.get("avoid")
            else "at all: nothing changes the outcome"
        )
        closing.blocks = [f"There is no {name} {why}."]
    return Reply(data | closing.data, lines + closing.blocks, closing.status)


def features(decision: Decision) -> Reply:
    found = {
        "necessary": decision.necessary(),
        "relevant": decision.relevant(),
        "irrelevant": decision.irrelevant(),
    }
    meanings = ("in every AXp", "in some AXp", "in no AXp")
    rows = [
        (f"{kind.capitalize()} ({meaning}):", listing(names, 40) or "none")
        for (kind, names), meaning in zip(found.items(), meanings)
    ]
    return Reply(dict(found), [" ".join(row) for row in rows])


def shares(decision: Decision) -> Reply:
    found = attempt(decision.shares)
    if found is None:
        return Reply(
            {"shares": None},
            ["The shares are unknown: the time limit stopped the list of AXps."],
            STOPPED,
        )
    rows = [
        (name, f"{float(part):.1%}")
        for name, part in sorted(found.items(), key=lambda e: -e[1])
        if part
    ]
    return Reply(
        {"shares": {n: float(part) for n, part in found.items()}},
        [Heading("Share of the AXps"), *columns(rows)],
    )


def why_not(
    reasoner: Reasoner, decision: Decision, outcome: str, listed: Enumeration[Situation], held: str
) -> Reply:
    """`held` says in words what may not change."""
    found, vocabulary = list(listed), decision.vocabulary
    if not found and listed.stopped:
        raise Stopped
    if not found:
        seen = any(feature.seen for feature in vocabulary)
        what = "No change within the values seen" if seen else "No case"
        return Reply({"why_not": None, "alternatives": []}, [f"{what} gets {outcome}{held}."])
    changes = [differences(decision.situation, other) for other in found]
    data = [other.to_json() | {"changes": own.to_json()} for other, own in zip(found, changes)]
    reply = Reply({"why_not": data[0], "alternatives": data[1:]})
    if not len(changes[0]):
        return reply.add(Reply({}, [f"The outcome is {outcome} already."]))
    reply.blocks = [f"The nearest case that gets {outcome} is {found[0]}."]
    for at, (other, own) in enumerate(zip(found, changes)):
        weakly = _weakly(reasoner, own.features)
        reply.blocks += ["Other ways:"] * (at == 1)
        reply.blocks.append(Items([_instead(decision, other), *[Items(weakly)] * bool(weakly)]))
    return reply


def term_test(decision: Decision, term: Formula, kind: Kind) -> Reply:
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
        lines = [f"{written} is not true of the case, so it explains nothing."]
    elif kind == "cxp":
        weak = f"a weak CXp, but not minimal: any one of {listing(test.spare_changes)} could stay"
        verdict = (
            "a CXp"
            if good
            else weak
            if test.weak_cxp
            else "no CXp: no change to it changes the outcome"
        )
        lines = [f"{written} is {verdict}."]
        if test.flip_changes_outcome is not None:
            lines.append(
                "Flipping all of it"
                f" {'changes' if test.flip_changes_outcome else 'does not change'} the outcome."
            )
    elif test.counterexample is not None:
        outcome = label(decision.classifier.predict(test.counterexample))
        lines = [
            f"{written} is not sufficient: it holds of {test.counterexample}, where the outcome is"
            f" {outcome}."
        ]
    else:
        spare = f"sufficient, but not minimal: any one of {listing(test.spare)} could be left out"
        lines = [f"{written} is {'an AXp: sufficient and minimal' if good else spare}."]
    return Reply({"test": data}, lines, status_of(good))


def incomplete(reasoner: Reasoner, found: Completions) -> Reply:
    outcomes = list(found.possible)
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
                f"Stable in {model_name(reasoner)}: the outcome is {label(outcomes[0])}, whatever"
                " the unknown facts."
            ],
        )
    rows = [
        (
            label(x),
            "if it is established that "
            + "; or that ".join(map(sentence, terms))
            + "; or in other ways" * (x in found.cut),
        )
        for x, terms in found.to_establish.items()
    ]
    matters = listing(found.matters, 40) or "none by itself, as the constraints tie them together"
    title = f"Not yet stable in {model_name(reasoner)}. Still possible:"
    return Reply(data, [title, *columns(rows), f"Unknown facts that still matter: {matters}."])


def incomplete_range(reasoner: Any, situation: Situation, unknown: Unknown) -> Reply:
    """The same for each end of the range that precedent allows."""
    either = reasoner.vocabulary.with_outcomes(["apart", "torn"])
    torn = Classifier(
        either, lambda s: (-reasoner.torn(s), reasoner.torn(s)), reasoner.casebase.constraint
    )
    found = torn.completions(situation, unknown)
    reply = Reply({"stable": True, "conflict_possible": "torn" in found.possible})
    if "torn" in found.possible:
        when = "Whatever the unknown facts," if found.stable else f"For {found.possible['torn']},"
        reply.blocks.append(
            f"{when} the case is in conflict: precedents set the lowest grade above the highest."
        )
    for x, key, title in ((1, "at_least", "lowest"), (0, "at_most", "highest")):
        own = incomplete(reasoner, reasoner.bound(x).completions(situation, unknown))
        data = {key: own.data, "stable": reply.data["stable"] and own.data["stable"]}
        reply.add(Reply(data, [f"The {title} grade that precedent allows:", *own.blocks]))
    return reply


def rules(
    reasoner: Reasoner, outcome: str | None, listed: Enumeration[Term], cover: bool = False
) -> Reply:
    terms = list(listed)
    what = "An irredundant cover" if cover else "Prime implicants"
    title = f"{what} for {label(outcome)}, in {model_name(reasoner)}:"
    closing = ending(listed, len(terms), "rule")
    data = {"outcome": outcome, "implicants": [term.to_json() for term in terms]}
    return Reply(
        data | closing.data,
        [title, Items(list(map(str, terms))), *closing.blocks],
        closing.status,
    )
