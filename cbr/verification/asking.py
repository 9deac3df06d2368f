"""`cbr.verify`, which asks whether a property holds of a reasoner or of a trained model."""

from collections.abc import Iterable
from dataclasses import replace

from bcl.errors import InputError, checking_types
from cbr.casebase import Casebase
from cbr.definitions.properties import PropertyLike
from cbr.predictors.held import as_held
from cbr.reasoners.base import Reasoner
from cbr.verification.predictors.every_cut import with_scores
from cbr.verification.predictors.proof_caveats import doubted, left_out, misfed
from cbr.verification.predictors.search import QUESTIONS, RESPECTS_PRECEDENT, Search, as_question
from cbr.verification.search import search_casebase
from cbr.verification.verdict import Verification, collected
from solvers.runtime.limits import time_limit


@checking_types
def verify(
    reasoner: object,
    property: PropertyLike = "cautious-monotonicity",
    limit: int | None = 1,
    timeout: float | None = None,
    casebase: Casebase | None = None,
    features: Iterable[str] | None = None,
) -> Verification:
    """Find up to `limit` counterexamples to a `property` of a `reasoner`, or prove there is none.

    The property is a built-in one's name, or a function. A reasoner that can only be run is tried
    everywhere if that is little work; otherwise it fails or stays unknown. So does any after
    `timeout` seconds.

    With a `casebase`, the reasoner is a trained model, as for `hold`. Its properties are
    "respects-precedent"; "a-fortiori", in all merits or in some `features`; and "no-bias", in the
    protected columns or in those features. The last two are also answered for every cut at once.
    """
    if isinstance(reasoner, Reasoner) and reasoner.learns and casebase is None:
        if features is not None:
            raise InputError("features are named for a trained model only.")
        return search_casebase(reasoner, property, limit, timeout)

    held, asked = as_held(reasoner, casebase), as_question(property)
    if asked not in QUESTIONS:
        found = search_casebase(held, asked, limit, timeout)
        if why := doubted(held) if found.holds else misfed(held):
            found = Verification(None, why, (), found.scope, method=found.method)
        scope = ", ".join(dict.fromkeys([*found.scope.split(", "), *left_out(held)]))
        return replace(found, scope=scope, cut=held.cut, notes=held.notes)
    own = Search(held, asked, features)
    with time_limit(timeout):
        found = collected(own.counterexamples(), lambda: own.method, own.scope, limit, None)
        if asked is not RESPECTS_PRECEDENT:
            found = with_scores(own, found)
    # It gives one fault of each kind, and not all.
    return replace(found, complete=bool(found.result), cut=held.cut, notes=held.notes)
