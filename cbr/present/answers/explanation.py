"""Explanations and rules, in words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from bcl.errors import listing
from bcl.space.vocabulary import Situation, Vocabulary
from bcl.syntax.formula import Formula
from bcl.syntax.terms import Term
from cbr.casebase import Casebase
from cbr.phrases import series
from cbr.present.answers import absences
from cbr.present.answers.directions import model_name
from cbr.present.answers.prediction import allowed_range
from cbr.present.text.blocks import Block, Heading, Items, Meaning, Weight, hint
from cbr.present.text.comparing import briefly
from cbr.present.text.details import as_many_as_fit, detail, several, verbose
from cbr.present.text.reply import STOPPED, Listed, Reply, status_of
from cbr.present.text.words import (
    cite_all,
    columns,
    conditions,
    differences,
    ending,
    grade_or_amount,
    listed,
    named,
    outcome,
    quoted,
    sentence,
    stated,
)
from cbr.present.wording.families import wording
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner
from cbr.rounding import percents

if TYPE_CHECKING:
    from bcl.explaining.decision import Decision, Kind, TermTest
    from bcl.explaining.sensitivity import Completions
    from bcl.explaining.sufficient import Sufficient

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


@dataclass(frozen=True)
class Changed:
    """A changed `situation` with its `outcome`, and its `range` if precedent gives it grades."""

    situation: Situation
    outcome: str | None
    range: Prediction | None = None

    def predicted(self) -> dict[str, object]:
        """Return what is predicted for it, as JSON."""
        if self.range is None:
            return {"outcome": self.outcome}
        return {k: getattr(self.range, k) for k in ("outcome", "status", "at_least", "at_most")}


@dataclass(frozen=True)
class Way:
    """A way to another outcome: the `exact` change, and one with `rounded` numbers for reading."""

    exact: Changed
    rounded: Changed


@dataclass(frozen=True)
class Counterfactual:
    """The `way` to change the features of a CXp. If there is none, that may be because every such
    change is `conflicting`."""

    way: Way | None
    conflicting: bool = False


@dataclass(frozen=True)
class Details:
    """What else was found on one explanation. An AXp may have rows `backing` it, and cases that its
    absent factors have `kept_out`. A CXp may have a `counterfactual`."""

    backing: Sequence[int] | None = None
    kept_out: Sequence[tuple[int, Term]] = ()
    counterfactual: Counterfactual | None = None


def _instead(casebase: Casebase, case: Situation, other: Changed) -> str:
    """Say how a `case` is changed into an `other`, and what is then predicted."""
    changes = differences(other.situation.vocabulary.situation(case), other.situation)
    result = f"the outcome is {outcome(casebase, other.outcome)}"
    if other.range is not None and other.outcome is None:
        ends, torn = allowed_range(casebase, other.range), other.range.status == "conflict"
        lead = "the case is in conflict, for precedents force" if torn else "the outcome is"
        result = f"{lead} {ends}"
    return "If instead " + sentence(changes) + f", {result}."


def _weakly(reasoner: Reasoner, changed: Iterable[str]) -> list[Block]:
    weak = {direction.feature.name for direction in reasoner.learned if direction.weak}
    names = [name for name in changed if name in weak]
    line = (
        f"That rests on the direction learned for {series(names)}, which is no better than chance."
    )
    return [line] if names else []


def _counterfactual(
    reasoner: Reasoner, decision: Decision, cxp: Term, found: Counterfactual, whole: Reasoner | None
) -> Reply:
    """Word the change that was `found` to the features of a `cxp`."""
    if found.conflicting:
        return Reply({}, ["No change is suggested, for it would leave the case in conflict."])
    if found.way is not None:
        exact, judge = found.way.exact, whole or reasoner
        advice = _instead(judge.casebase, decision.situation, found.way.rounded)
        meaning = [] if whole else wording(reasoner).undecided(exact.outcome)
        data = exact.situation.to_json() | exact.predicted()
        return Reply(data, [advice, *_weakly(judge, cxp.features), *meaning])
    vocabulary = decision.vocabulary
    if protected := [name for name in cxp.features if vocabulary[vocabulary.index(name)].protected]:
        return Reply({}, [f"No change is suggested, for {series(protected)} is protected."])
    return Reply({}, ["No change within the values seen does it."])


def _closing(name: str, found: Listed[Term], many: bool, avoiding: bool) -> Reply:
    """Say whether there are more explanations of this `name` than were `found`."""
    if found.complete and not found.entries:
        why = "without the features to avoid" if avoiding else "at all: nothing changes the outcome"
        return Reply({"complete": True}, [f"There is no {name} {why}."])
    if many:
        return ending(found, name)
    whole, plain = (
        f"It is the only {noun}."
        if found.complete
        else f"This is one {noun}" + hint("; --all lists them") + "."
        for noun in (name, "such explanation")
    )
    return Reply({"complete": found.complete}, verbose([whole], [plain]))


def explanations(
    reasoner: Reasoner,
    decision: Decision,
    kind: Kind,
    found: Listed[Term],
    details: Sequence[Details],
    many: bool,
    avoiding: bool,
    whole: Reasoner | None,
) -> Reply:
    """Word the explanations of one `kind` that were `found` for a `decision`, with their `details`.

    The user may have asked for `many`, and be `avoiding` some features. If the decision is one end
    of a range of grades, `whole` is the reasoner with all the grades.
    """
    name, words, casebase = "AXp" if kind == "axp" else "CXp", wording(reasoner), reasoner.casebase
    terms, lines, result = found.entries, list[Block](), words.outcome(decision.outcome)
    extra: dict[str, list[object]] = {}
    for at, (term, own) in enumerate(zip(terms, details)):
        # In a list, two AXps may differ only in what is absent, so none is left out there.
        symbols = absences.in_symbols(term, many) if kind == "axp" else str(term)
        title = f"Why it is {result} (an AXp)" if kind == "axp" else "What could change it (a CXp)"
        plain = f"Why it is {result}, whatever the other facts are"
        plain = plain if kind == "axp" else "What could change it"
        title, said = f"{name} {at + 1}" if many else title, list[Block]()
        if at < WORDED and kind == "axp":
            said += absences.in_lists(term, decision.situation) or ["It is so whatever the facts."]
        if own.kept_out:
            kept_out = absences.kept_out(casebase, own.kept_out)
            extra.setdefault("kept_out", [None] * len(terms))[at] = kept_out.data["cases"]
            said += detail(Weight.EXTRA, kept_out.blocks)
        if own.counterfactual is not None:
            advice = _counterfactual(reasoner, decision, term, own.counterfactual, whole)
            extra.setdefault("counterfactuals", []).append(advice.data or None)
            said += [*conditions(term), *advice.blocks]
        if own.backing is not None:
            extra.setdefault("backing", []).append(casebase.ids(own.backing))
            said.append("Backed by " + cite_all(casebase, own.backing, 3) + ".")
        if at < WORDED:
            said += verbose(["In symbols: " + symbols] if term else [])
            lines += [*verbose([Heading(title)], [Heading(plain)]), Items(said)]
        else:
            lines += [f"{title}: " + symbols, Items(said)]
    closing = _closing(name, found, many, avoiding)
    meanings: list[Block] = [_KINDS[kind]]
    meanings = verbose(meanings) if terms else meanings
    meanings += words.undecided(decision.outcome)
    lines = [*meanings, *lines] if many or not terms else [*lines, *meanings]
    data = {"kind": kind, "explanations": [term.to_json() for term in terms], **extra}
    return Reply(data | closing.data, lines + closing.blocks, closing.status)


def sufficient(reasoner: Reasoner, decision: Decision, found: Sufficient) -> Reply:
    """Word the facts that were `found` to guarantee a `decision`, of which some may be spare."""
    term, vocabulary = Term(found.vocabulary, found.bounds, found.exact), found.vocabulary
    doubted = [quoted(vocabulary[index]) for index in vocabulary.indices(found.unsettled)]
    said = absences.in_lists(term, decision.situation)
    result = wording(reasoner).outcome(decision.outcome)
    lines: list[Block] = [
        Heading(f"Why it is {result} (sufficient, perhaps not minimal)"),
        Items([*said, *verbose(["In symbols: " + absences.in_symbols(term, False)])]),
        "These facts are proved to guarantee the outcome, whatever the other facts are.",
        "The budget of work ran out before it was settled whether it needs "
        + several(doubted, whole=series(doubted))
        + hint("; --minimal lifts the budget")
        + ".",
    ]
    data = {"kind": "sufficient", "explanations": [found.to_json()], "complete": False}
    return Reply(data, lines)


def not_the_best(other: Reply, reason: str) -> Reply:
    """Offer an `other` explanation, where a limit stopped the search for the best one for this
    `reason`. In the JSON it has a key of its own, so that it cannot pass for the best."""
    line = f"The best explanation is unknown: {reason}. The one below may not be the best."
    data = {"explanations": [], "complete": False, "stopped": reason, "instead": other.data}
    return Reply(data, [line, "", *other.blocks], STOPPED)


def features(vocabulary: Vocabulary, found: Mapping[str, Sequence[str]]) -> Reply:
    """List the features that were `found` to be necessary, relevant and irrelevant."""
    meanings = ("in every AXp", "in some AXp", "in no AXp")
    lines = list[Block]()
    for (kind, names), meaning in zip(found.items(), meanings):
        title, own = (
            f"{kind.capitalize()} ({meaning})",
            [vocabulary[i] for i in vocabulary.indices(names)],
        )
        lines += listed(title, own, 40) or [f"{title}: none"]
    return Reply(found, [*lines, _KINDS["axp"]])


def shares(vocabulary: Vocabulary, found: Mapping[str, Fraction] | None) -> Reply:
    """Report the share of the AXps that each feature is in, or that a limit stopped the count."""
    if found is None:
        return Reply(
            {"shares": None},
            ["The shares are unknown: the time limit stopped the list of AXps."],
            STOPPED,
        )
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
    found: Sequence[Way],
    held: str,
) -> Reply:
    """Word the ways that were `found` from a `decision` to the outcome or the grades `sought`, each
    with what the `reasoner` then predicts. `held` says in words what may not change."""
    result = outcome(reasoner.casebase, sought)
    if not found:
        seen = any(feature.seen for feature in decision.vocabulary)
        what = "No change within the values seen" if seen else "No case"
        data: dict[str, object] = {"sought": sought, "why_not": None, "alternatives": []}
        return Reply(data, [f"{what} gets {result}{held}."])
    changes = [differences(decision.situation, way.exact.situation) for way in found]
    first, *others = (
        way.exact.situation.to_json() | {"changes": own.to_json()} | way.exact.predicted()
        for way, own in zip(found, changes)
    )
    reply = Reply({"sought": sought, "why_not": first, "alternatives": others})
    if not len(changes[0]):
        return reply.add(Reply({}, [f"The outcome is {result} already."]))
    reply.blocks = [Heading(f"The nearest way to {result}")]
    for at, (way, own) in enumerate(zip(found, changes)):
        weakly = _weakly(reasoner, own.features)
        if at == 1:
            reply.blocks.append(Heading("Other ways"))
        advice = _instead(reasoner.casebase, decision.situation, way.rounded)
        reply.blocks.append(Items([advice, *([Items(weakly)] if weakly else [])]))
    return reply


def term_test(
    reasoner: Reasoner,
    case: Situation,
    term: Formula,
    kind: Kind,
    test: TermTest,
    other: Changed | None,
) -> Reply:
    """Say whether the user's own `term` passed the `test` as an explanation of a `case`. If it is
    not sufficient, `other` is a changed case that shows it."""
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
    elif other is not None:
        change = _instead(reasoner.casebase, case, other)
        lines = [f"{written} is not sufficient, for it also holds of this change:", Items([change])]
        if other.range is None:
            lines += wording(reasoner).undecided(other.outcome)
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
        each = [
            stated(f"{words.outcome(x)}, also if" if at else f"{words.outcome(x)} if", term)
            for at, term in enumerate(terms)
        ]
        ways += as_many_as_fit(each, "way")
        if x in found.cut:
            ways.append(f"{words.outcome(x)} in other ways too")
    vocabulary, lead = reasoner.vocabulary, "Unknown facts that still matter"
    matters = listed(lead, [vocabulary[i] for i in vocabulary.indices(found.matters)], 40)
    tied = f"{lead}: none by itself, as the constraints tie them together."
    title = f"Not yet stable in {model_name(reasoner)}: the outcome depends on unknown facts."
    return Reply(data, [title, Items(ways), *(matters or [tied]), *words.undecided(*outcomes)])


def incomplete_range(reasoner: Reasoner, torn: Completions, ends: Sequence[Completions]) -> Reply:
    """Report the lowest and the highest grade that precedent can still allow for a case with
    unknown values, given these two `ends`, and whether it can end up `torn` by a conflict."""
    stable, noun = all(end.stable for end in ends), grade_or_amount(reasoner.casebase)
    reply = Reply({"stable": stable, "conflict_possible": "torn" in torn.possible})
    if "torn" in torn.possible:
        (facts,) = briefly([torn.possible["torn"]])
        when = "Whatever the unknown facts," if torn.stable else f"With {facts},"
        reply.blocks.append(
            f"{when} the case is in conflict: precedents set the lowest {noun} above the highest."
        )
    for end, key, title in zip(ends, ("at_least", "at_most"), ("lowest", "highest")):
        own, heading = incomplete(reasoner, end), f"The {title} {noun} that precedent allows"
        reply.add(Reply({key: own.data}, [Heading(heading), *own.blocks]))
    return reply


def rules(reasoner: Reasoner, label: str | None, found: Listed[Term], cover: bool = False) -> Reply:
    """List the rules that were `found` for an outcome: its prime implicants, or a `cover` of it."""
    terms, words = found.entries, wording(reasoner)
    what = "enough of them to cover it, with no rule to spare" if cover else "its prime implicants"
    title = (
        f"Rules that guarantee {words.outcome(label)} with no needless condition ({what}), in"
        f" {words.name()}:"
    )
    closing = ending(found, "rule")
    data = {"outcome": label, "implicants": [term.to_json() for term in terms]}
    worded = as_many_as_fit([stated(f"Rule {at}", t) for at, t in enumerate(terms, 1)], "rule")
    return Reply(
        data | closing.data,
        [title, Items(worded), *closing.blocks, *words.undecided(label)],
        closing.status,
    )
