"""A fortiori and bias of a trained model's score, and so at every cut at once."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from bcl.errors import InputError
from bcl.trained.classifier import TrainedModel
from bcl.trained.ensemble import Ensemble
from bcl.trained.largest_change import CLOSENESS, largest_change
from bcl.trained.links import Link
from bcl.trained.reversals import each_tree_keeps, wrong_steps
from cbr.verification.predictors import score_pairs
from cbr.verification.predictors.faults import NO_BIAS, fault
from cbr.verification.predictors.local_search import BEFORE_A_PROOF, complete_rows, simplified
from cbr.verification.predictors.pairs import goes_against
from cbr.verification.predictors.proof_caveats import misfed
from cbr.verification.predictors.real_changes import Tried, try_real_cases
from cbr.verification.predictors.search import PLAINLY, Search
from cbr.verification.score_results import LargestChange, ScoreVerdict
from cbr.verification.verdict import Verification
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped, work_limit

_CHANGES = 100_000  # predictions for the real cases with other protected values
_STEPS = 15_000  # of the search for a step that goes the wrong way; a second or two
_STARTS = 8  # real cases from which the largest change is climbed to
_SMALL = 5  # wrong steps that the real model does not show, after which the search gives up
_CHECKED = 200  # real cases on which the link from sum to score is checked
_UNKNOWN_LINK = "the model's score does not follow from its trees or weights in a known way"


class ScoreSearch:
    """The questions about a model's score that go with a `search` at its own cut. `pairs` collects
    the pairs of rows of ranks that were found to go against the property."""

    def __init__(self, search: Search) -> None:
        self.search, (self.held, self.ways) = search, search.widest()
        self.tolerance, self.pairs = score_pairs.tolerance(self.held), list[Array]()
        self._falls = partial(score_pairs.falls, self.held, self.ways)

    @cached_property
    def ensemble(self) -> Ensemble:
        """The sum of trees that the score rises with. `Stopped` is raised if there is none."""
        model = self.held.matched.classifier
        if not isinstance(model, TrainedModel):
            raise Stopped(f"{self.held.title} can only be run, as {self.held.matched.why_not}")
        if model.parts.scoring is None:
            raise Stopped(_UNKNOWN_LINK)
        if model.parts.scoring.shares is None:
            return model.ensemble
        # The leaves of a single tree hold only the winning class, until it is given a cut.
        return Ensemble(model.parts.at_cut(model.parts.scoring.cut), model.reads)

    def _link(self) -> Link:
        """Return the link from the sum to the score, once it has given the real scores of some
        cases."""
        ensemble, held = self.ensemble, self.held
        parts, scoring, lead = ensemble.parts, ensemble.parts.scoring, ensemble.lead(1, 0)
        assert scoring is not None
        at_cut = lead.base - parts.at_cut(scoring.cut).base @ lead.weights  # the sum there
        link = Link(scoring.lead, scoring.lead(scoring.cut) - at_cut)
        ranks = held.casebase.ranks[complete_rows(held)[:_CHECKED]]
        sums, real = ensemble.trees.totals(ranks) @ lead.weights + lead.base, held.run_scores(ranks)
        low, high = link.between(sums - ensemble.slack)[0], link.between(sums + ensemble.slack)[1]
        if not ((low - self.tolerance <= real) & (real <= high + self.tolerance)).all():
            raise Stopped(_UNKNOWN_LINK)
        return link

    def _shows(self, pair: Array, least: float = 0) -> bool:
        fall = self._falls(pair[None])[0]
        return bool(fall > self.tolerance and fall >= least)

    def _tidied(self, pair: Array, share: float) -> Array:
        """Return a `pair` with values of real cases where that keeps this `share` of its fall."""
        least = share * self._falls(pair[None])[0]

        def faulty(trial: Array) -> bool:
            steps = (trial[1] - trial[0].astype(int)).tolist()
            ordered = all(steps[index] * way >= 0 for index, way in self.ways.items())
            return ordered and self._shows(trial, least)

        return simplified(self.held, pair, faulty)

    def _plainly_keeps(self) -> bool:
        if set(self.held.read).isdisjoint(self.ways):
            return True
        with suppress(Stopped):
            return all(each_tree_keeps(self.ensemble, i, way) for i, way in self.ways.items())
        return False

    def _by_proof(self) -> Array | None:
        """Return a pair that goes against the ways, or None if it is proved that there is none."""
        held, small, rows = self.held, False, complete_rows(self.held)
        near = held.casebase.ranks[rows[0]] if len(rows) else held.vocabulary.sizes // 2
        steps = (
            held.vocabulary.matrix(found[:: way or 1])
            for index, way in self.ways.items()
            for found in wrong_steps(self.ensemble, index, way, tuple(near.tolist()))
        )
        for pair in islice(steps, _SMALL):
            if not self._shows(pair):
                moved = np.flatnonzero(pair[0] != pair[1]).tolist()
                pair = score_pairs.climbed(held, self.ways, pair[None], moved)
            if self._shows(pair):
                return self._tidied(pair, 0.5)
            small = True
        if small:
            where = " within the constraints" if held.casebase.constraints else ""
            raise Stopped(
                "the sum of the model's trees or weights goes the wrong way, but no pair was found"
                f"{where} whose scores differ by more than {self.tolerance:g}"
            )
        return None

    def verdict(self, found: Verification) -> ScoreVerdict:
        """Return whether the property holds at every cut, given what was `found` at the model's
        own."""
        model = (held := self.held).matched.classifier
        if isinstance(model, TrainedModel) and model.parts.amount:
            raise Stopped(f"{held.title} gives an amount, and only a probability is tested so")
        if not held.has_scores:
            raise Stopped(f"{held.title} gives no probability of two outcomes")
        for view, points in self.search.replayed if held.cut is not None else ():
            # Where the answer turns, even the least difference in the score is a real one.
            if score_pairs.falls(view, self.ways, points[None])[0] > 0:
                pair = score_pairs.replayed(view, self.ways, points)
                return ScoreVerdict(False, "", pair, found.method, self.tolerance)
        method, shown = "running it", next(filter(self._shows, self.pairs), None)
        if shown is None and self._plainly_keeps():
            method = PLAINLY if held.matched.classifier else found.method
        elif shown is None:
            shown = score_pairs.by_running(held, self.ways, BEFORE_A_PROOF)
            if shown is None:
                with work_limit(_STEPS):
                    method, shown = "branch and bound", self._by_proof()
        if shown is not None:
            self.pairs.append(shown)
            pair = score_pairs.replayed(held, self.ways, shown)
            return ScoreVerdict(False, "", pair, method, self.tolerance)
        if not found.holds:  # whatever withholds the proof at one cut withholds it at all
            raise Stopped(found.stopped or "the model's answers do not follow from its score")
        return ScoreVerdict(True, "", None, method, self.tolerance)

    def largest(self, tried: Tried) -> LargestChange:
        """Return the largest change in the score, starting from the real cases that were
        `tried`."""
        held, high, why = self.held, None, self.search.doubt()
        if not len(tried.rows):
            raise Stopped("the model answers none of the cases")
        top = np.argsort(-tried.shift, kind="stable")[:_STARTS]
        starts = np.stack([held.casebase.ranks[tried.rows[top]], tried.furthest[top]], axis=1)
        real, pair = float(tried.shift[top[0]]), starts[0]
        if real > 0:
            pair = score_pairs.climbed(held, self.ways, starts, self.ways)
        try:
            if set(held.read).isdisjoint(self.ways):
                high = 0.0
            else:
                known = pair[np.argsort(held.run_scores(pair))]
                judged = list(self.ways), known, self._falls
                pair, high = largest_change(self.ensemble, self._link(), *judged)
                if pair is not known:
                    pair = self._tidied(pair.astype(known.dtype), 1)
        except Stopped as stop:
            why = why or str(stop)
        low, shown = 0.0, None
        if self._shows(pair):
            self.pairs.append(pair)
            shown = score_pairs.replayed(held, self.ways, pair)
            low = shown.scores[1] - shown.scores[0]
        if high is not None and low > high + 100 * self.tolerance:
            raise AssertionError("the real model's score changes by more than its bound")
        high = None if why or high is None else max(low, high)
        tight = high is not None and high <= low * (1 + CLOSENESS) + self.tolerance
        case = held.casebase.ids([tried.rows[top[0]]])[0] if real > self.tolerance else None
        return LargestChange(low, high, tight, shown, real if case else 0.0, case, why)


def _with_fault(own: ScoreSearch, found: Verification, pair: Array | None) -> Verification:
    """Return what was `found`, or a failure if that was none and this `pair` shows one."""
    if found.holds is False or pair is None or not goes_against(own.held, own.ways, pair):
        return found
    own.search.replayed.append((own.held, pair))
    missed = fault(own.held, own.search.property, pair)
    return Verification(False, "", [missed], found.scope, method="running it")


def _beside(largest: LargestChange, of_score: ScoreVerdict) -> LargestChange:
    """Return the `largest` change as the verdict `of_score` leaves it. A proof makes it nothing,
    and where that proof is withheld, so is a bound that would amount to it."""
    if of_score.result:
        return replace(largest, high=0.0, tight=True, why_not="")
    if (pair := of_score.pair) and (change := pair.scores[1] - pair.scores[0]) > largest.low:
        high = None if largest.high is None else max(change, largest.high)
        return replace(largest, low=change, high=high, pair=pair)
    if of_score.result is None and largest.tight and largest.pair is None:
        return replace(largest, high=None, tight=False, why_not=of_score.stopped)
    return largest


def with_scores(search: Search, found: Verification) -> Verification:
    """Add to what a `search` `found` at the model's own cut the answer for every cut. For bias,
    also add the real cases that change, and the largest change in the score."""
    held, changes, largest = search.held, None, None
    if why := misfed(held):
        return replace(found, of_score=ScoreVerdict(None, why))
    try:
        own = ScoreSearch(search)
        with suppress(Stopped):  # a failure at the model's own cut can be reported all the same
            if search.property is NO_BIAS:
                tried = try_real_cases(own.held, list(own.ways), _CHANGES)
                found, changes = _with_fault(own, found, tried.turning), tried.changes
                largest = own.largest(tried) if held.has_scores else None
        of_score = own.verdict(found)
        for pair in own.pairs:
            found = _with_fault(own, found, pair)
    except Stopped as stop:
        of_score = ScoreVerdict(None, str(stop))
    except InputError as error:
        if held.cut is not None:
            raise
        # The answers came from `predict`, and they stand even if `predict_proba` fails.
        of_score = ScoreVerdict(None, str(error).removesuffix("."))
    largest = largest and _beside(largest, of_score)
    return replace(found, of_score=of_score, largest_change=largest, changes=changes)
