"""Where two reasoners differ."""

from cbr.inquiries.attempts import attempt
from cbr.present.answers.comparison import Disagreement, comparison
from cbr.present.text.reply import Listed, Reply
from cbr.reasoners.base import Reasoner
from cbr.verification.compare import compare


def compared(
    first: Reasoner, second: Reasoner, names: tuple[str, str], limit: int | None, shown: int | None
) -> Reply:
    """Compare two reasoners with these `names`. Up to `limit` rules and examples are found, and so
    many examples are `shown` in words."""
    found, differences = compare(first, second), None
    if not found.equivalent:
        examples, measured = Listed.of(found.differences(limit)), attempt(found.measure, 0.5)
        differences = Disagreement(examples, Listed.of(found.rules(limit)), measured)
    return comparison(found, differences, names, shown, first.casebase)
