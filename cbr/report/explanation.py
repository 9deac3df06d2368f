"""Explanations and rules, in words."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from bcl.classifiers.classifier import Classifier
from bcl.errors import listing
from bcl.explaining.decision import Choice, Decision, Kind
from bcl.explaining.sensitivity import Completions
from bcl.space.vocabulary import Situation
from bcl.syntax.formula import Formula
from bcl.syntax.terms import Term
from cbr.reasoners.contract import Reasoner
from cbr.reasoners.fitting import wording
from cbr.report.model import model_name
from cbr.text.reply import STOPPED, Reply, attempt, status_of
from cbr.text.words import cite_all, columns, differences, ending, label, sentence, series
from solvers.runtime.limits import Enumeration

WORDED = 20  # explanations given as sentences; any further ones are only listed


def _instead(decision: Decision, other: Situation) -> str:
    outcome = label(decision.classifier.predict(other))
    return (
        f"If instead {sentence(differences(decision.situation, other))}, the outcome is {outcome}."
    )


def _because(decision: Decision, axp: Term) -> str:
    because = (
        f"because {sentence(axp)}, whatever the other facts" if len(axp) else "whatever the facts"
    )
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
            [f"It is the only {name}." if only else f"This is one {name}; --all lists them."],
        )
    data: dict[str, Any] = {"kind": kind, "explanations": [term.to_json() for term in terms]}
    lines = []
    for at, term in enumerate(terms):
        lines.append(f"{name}: {term}")
        if at < WORDED and kind == "axp":
            lines.append(f"  {_because(decision, term)}")
        elif at < WORDED and (other := attempt(partial(decision.counterfactual, term))):
            outcome = decision.classifier.predict(other)
            data.setdefault("counterfactuals", []).append(other.to_json() | {"outcome": outcome})
            lines.append(f"  {_instead(decision, other)}")
        if kind == "axp" and (rows := wording(reasoner).backing(decision, term)) is not None:
            data.setdefault("backing", []).append(reasoner.casebase.ids(rows))
            lines.append(f"  Backed by {cite_all(reasoner.casebase, rows)}.")
    if not terms and closing.data["complete"]:
        why = (
            "without the features to avoid"
            if choice.get("avoid")
            else "at all: nothing changes the outcome"
        )
        closing.lines = [f"There is no {name} {why}."]
    return Reply(data | closing.data, lines + closing.lines, closing.status)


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
    return Reply(dict(found), columns(rows, ""))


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
        ["Share of the AXps:", *columns(rows)],
    )


def why_not(
    decision: Decision, outcome: str, nearest: Situation | None, fixed: Sequence[str]
) -> Reply:
    if nearest is None:
        held = (
            f" while {series(fixed)} stay{'s' * (len(fixed) == 1)} as in this case" if fixed else ""
        )
        return Reply({"why_not": None}, [f"No case gets {outcome}{held}."])
    changes = differences(decision.situation, nearest)
    data = {"why_not": nearest.to_json() | {"changes": changes.to_json()}}
    if not len(changes):
        return Reply(data, [f"The outcome is {outcome} already."])
    return Reply(
        data,
        [f"The nearest case that gets {outcome} is {nearest}.", f"  {_instead(decision, nearest)}"],
    )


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


def bias(
    classifier: Classifier,
    protected: Sequence[str],
    pair: tuple[Situation, Situation] | None,
    scope: str,
) -> Reply:
    if pair is None:
        data = {"bias": {"biased": False, "pair": None}}
        return Reply(data, [f"No change to {series(protected)} alone can change {scope}."])
    outcomes = [classifier.predict(situation) for situation in pair]
    written = [s.to_json() | {"outcome": outcome} for s, outcome in zip(pair, outcomes)]
    rows = [(repr(s), label(outcome)) for s, outcome in zip(pair, outcomes)]
    return Reply(
        {"bias": {"biased": True, "pair": written}},
        [f"A change to {series(protected)} alone can change {scope}:", *columns(rows)],
    )


def incomplete(reasoner: Reasoner, found: Completions) -> Reply:
    outcomes = list(found.possible)
    data = {
        "stable": found.stable,
        "outcome": outcomes[0] if found.stable else None,
        "possible": outcomes,
        "matters": list(found.matters),
        "completions": [s.to_json() | {"outcome": x} for x, s in found.possible.items()],
    }
    if found.stable:
        return Reply(
            data,
            [
                f"Stable in {model_name(reasoner)}: the outcome is {label(outcomes[0])}, whatever"
                " the unknown facts."
            ],
        )
    rows = [(label(x), f"as in {s}") for x, s in found.possible.items()]
    matters = listing(found.matters, 40) or "none by itself, as the constraints tie them together"
    title = f"Not yet stable in {model_name(reasoner)}. Still possible:"
    return Reply(data, [title, *columns(rows), f"Unknown facts that still matter: {matters}."])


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
        [title, *(f"  {term}" for term in terms), *closing.lines],
        closing.status,
    )
