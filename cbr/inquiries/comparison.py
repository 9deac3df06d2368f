"""Where two reasoners differ."""

from bcl.options import default_limit
from cbr.inquiries.attempts import attempt
from cbr.present.answers.comparison import Disagreement, comparison, departures
from cbr.present.text.reply import Listed, Reply
from cbr.present.wording.families import wording
from cbr.reasoners.base import Reasoner
from cbr.verification.compare import compare


def _departures(
    suggesting: Reasoner, other: Reasoner, limit: int | None, shown: int | None
) -> Reply:
    """Find the past cases of a reasoner to which a `suggesting` one gives another outcome than they
    had, with what the `other` reasoner says of each."""
    casebase = other.casebase
    ours = suggesting.predict_all(casebase)
    labels = map(casebase.vocabulary.label, casebase.outcomes.tolist())
    rows = [row for row, real in enumerate(labels) if ours[row].outcome != real]
    theirs = other.predict_all(casebase.take(rows))
    found = sorted(zip(rows, theirs), key=lambda entry: entry[1].status != "decided")
    pairs = [(ours[row], own) for row, own in found]
    titles, bound = (suggesting.title, other.title), wording(other).bound_by_precedents
    return departures(casebase, titles, pairs, limit, shown, bound)


def compared(
    first: Reasoner,
    second: Reasoner,
    names: tuple[str, str],
    limit: int | None,
    shown: int | None,
    seconds: float,
) -> Reply:
    """Compare two reasoners with these `names`. Up to `limit` rules and examples are found, and so
    many examples are `shown` in words. The search stops after so many processor `seconds`.

    One that only suggests decides every case. Against one that does not, the rules are for where
    both decide, and the past cases on which it departs come first.
    """
    found, differences = compare(first, second), None
    suggesting = [side for side in (first, second) if wording(side).suggests]
    other = second if suggesting == [first] else first
    departs = len(suggesting) == 1 and other.learns
    with default_limit(seconds):
        if not found.equivalent:
            examples = Listed.of(found.differences(limit, decided=departs))
            measured = attempt(found.measure, 0.5)
            rules = Listed.of(found.rules(limit, decided=departs))
            differences = Disagreement(examples, rules, measured, departs)
    reply = comparison(found, differences, names, shown, first.casebase)
    for side, name in zip((first, second), names):
        # With no fit, a hierarchy may decide nothing, and so agree with any other that has none.
        if side.findings and side.check().result is False:
            reply.blocks.append(f"Take care: no findings fit all the cases in {name}.")
    if departs and other.casebase.origin.path == suggesting[0].casebase.origin.path:
        real = _departures(suggesting[0], other, limit, shown)
        reply.data |= real.data
        reply.blocks[1:1] = ["", *real.blocks, ""]
    return reply
