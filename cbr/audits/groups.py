"""The audit of each group: its gap given the merits, and its conflicts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from bcl.errors import InputError, checking_types
from cbr.audits.grouped_cases import MODELLED, GroupedCases
from cbr.audits.grouping import group_columns
from cbr.audits.matching import matched_pairs
from cbr.audits.regression.controls import NoEstimate
from cbr.audits.regression.effects import DETERMINED
from cbr.audits.regression.intervals import Estimate, ends
from cbr.frames import Entries
from cbr.reasoners.base import Reasoner
from cbr.reasoners.conflicts.base import members
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import progress

LEVEL = 0.05  # the chance that any group of a fair table is said to lean
_NAMED = 50  # groups of a column, beyond which only those that lean are told what overlaps them
_ALL_MODELLED = 3  # groups of any column, up to which each has a model of its own
SAMPLED_FROM = 1_000_000  # cases × groups with models of their own, which take some seconds


@dataclass(frozen=True)
class Contrast:
    """A group's `gap` to the one that has this `value`, with its 95% interval from `low` to `high`.
    It is `shown` if it is clear after allowing for the number of groups."""

    value: str
    gap: float
    low: float
    high: float
    shown: bool


@dataclass(frozen=True)
class GroupAudit:
    """The `rows` that have a `value` in a `column`, with the number of each of their `outcomes`.

    Its `gap` is how much more it gets than other cases with the same merits and the same values in
    the other group columns: a share of the higher outcome, grades, or an amount. `low` and `high`
    are the ends of its 95% interval, and `raw_gap` takes no account of other columns. If there is
    no gap to estimate, `why_not` gives the reason. Group columns that nearly settle who is in it
    are `not_held` equal. Among three or more protected groups, it is set `against` the largest.

    A group `leans` to an outcome, or to that end of the scale, if its interval excludes zero when
    widened for all the groups that were tested. `p` allows for them too. None means "not shown",
    never "fair": only a gap as large as `detectable` would show four times in five. `examples` has
    the ids of a few matched pairs, with the case of a leaning group first.

    `conflict_pairs` lie within the group, and `inside` counts them for each row. In `lost_pairs`
    its case conflicts with one of another group that got a higher outcome, and `won_pairs` are the
    reverse. Those counts show no bias, and can point the other way than the gap.
    """

    column: str
    value: str
    outcomes: Mapping[str, int]
    conflict_pairs: int
    lost_pairs: int
    won_pairs: int
    rows: Array = field(repr=False, compare=False)
    inside: Array = field(repr=False, compare=False)
    leans: str | None = None
    p: float = 1.0
    gap: float | None = None
    low: float | None = None
    high: float | None = None
    raw_gap: float | None = None
    detectable: float | None = None
    why_not: str | None = None
    examples: Sequence[tuple[str, str]] = ()
    not_held: Sequence[str] = ()
    against: Contrast | None = field(default=None, repr=False)

    @property
    def cases(self) -> int:
        """The number of cases in the group."""
        return len(self.rows)

    def to_json(self) -> dict[str, object]:
        """Return its figures as the command prints them."""
        shown = {key: value for key, value in vars(self).items() if key not in ("rows", "inside")}
        return shown | {"cases": self.cases, "against": self.against and asdict(self.against)}


def _estimates(cases: GroupedCases, column: str, level: float) -> list[Estimate | str]:
    """Return the gap of each group of a `column`, or the reason why it has none.

    Many groups are first screened all at once, and only those that come near to leaning at this
    `level` get a model of their own. If those are many, each is fitted on a sample.
    """

    def modelled(code: int, sampled: bool = False) -> Estimate | str:
        progress("estimating gaps", code / count)
        try:
            return cases.effect(column, code, sampled).overall()
        except NoEstimate as reason:
            return str(reason)

    codes, count = cases.codes(column), len(cases.groups[column][0])
    if count == 2:  # the second gap is the first again
        own = modelled(first := int(codes[0]))
        return [own if code == first or isinstance(own, str) else own.negated() for code in (0, 1)]
    if count <= (_ALL_MODELLED if column in cases.casebase.by else MODELLED):
        return list(map(modelled, range(count)))
    try:
        screened = cases.adjusted(column).screened(codes, count)
    except NoEstimate as reason:
        return [str(reason)] * count
    doubtful = [e == DETERMINED if isinstance(e, str) else e.p() < 2 * level for e in screened]
    sampled = count > MODELLED and sum(doubtful) * len(codes) > SAMPLED_FROM
    return [modelled(code, sampled) if own else screened[code] for code, own in enumerate(doubtful)]


def _contrasts(
    cases: GroupedCases, column: str, estimates: Sequence[Estimate | str], tests: int
) -> dict[int, Contrast]:
    """Set each protected group that has a gap against the largest. Against all the others together,
    two groups that are both treated worse would hide each other."""
    largest, *others = cases.by_size(column)
    others = [code for code in others if not isinstance(estimates[code], str)]
    if column in cases.casebase.by or len(estimates) > MODELLED or len(others) < 2:
        return {}
    effects, found = {code: cases.effect(column, code) for code in others}, {}
    for code, effect in effects.items():
        with suppress(NoEstimate):
            own = effect.beside([effects[other] for other in others if other != code])
            name = cases.groups[column][0][largest]
            found[code] = Contrast(
                name, own.value, *ends(own, cases.widest), own.p() * tests < LEVEL
            )
    return found


def _gaps(cases: GroupedCases, column: str, tests: int) -> Iterator[dict[str, Any]]:
    """Yield the fields of each group that concern its gap, as one of so many `tests`."""
    casebase, (values, codes) = cases.casebase, cases.groups[column]
    outcome, size = casebase.scale[casebase.outcomes], len(casebase)
    sizes, sums = (np.bincount(codes, weights).tolist() for weights in (None, outcome))
    if len(values) == 1:
        yield {"why_not": "all cases are in this group"}
        return
    estimates, total = _estimates(cases, column, LEVEL / tests), sum(sums)
    contrasts = _contrasts(cases, column, estimates, tests)
    # Examples take a search, so of many groups that lean only the clearest get them.
    clearest = np.argsort([1 if isinstance(e, str) else e.p() for e in estimates])[:_ALL_MODELLED]
    for code, estimate in enumerate(estimates):
        raw = {"raw_gap": sums[code] / sizes[code] - (total - sums[code]) / (size - sizes[code])}
        if isinstance(estimate, str):
            yield raw | {"why_not": estimate}
            continue
        gap, p = estimate.value, min(1.0, estimate.p() * tests)
        low, high = ends(estimate, cases.widest)
        shown = p < LEVEL and code in clearest
        pairs = matched_pairs(cases, column, code, 1 if gap > 0 else -1) if shown else []
        yield raw | {
            "gap": gap,
            "low": low,
            "high": high,
            "p": p,
            "leans": casebase.vocabulary.outcomes[-1 if gap > 0 else 0] if p < LEVEL else None,
            "detectable": estimate.detectable(LEVEL / tests),
            "examples": [tuple(casebase.ids(pair)) for pair in pairs],
            "not_held": cases.overlapping(column, code)
            if len(values) <= _NAMED or p < LEVEL
            else (),
            "against": contrasts.get(code),
        }


def compared(
    reasoner: Reasoner, columns: Sequence[str] | None = None, order_by: str | None = None
) -> GroupedCases:
    """Prepare the cases of a `reasoner` for a comparison across these group `columns`, or else
    across all that it has. The time in a column to `order_by` is held equal."""
    casebase = reasoner.audited.casebase
    columns = group_columns(casebase) if columns is None else columns
    if merits := [c for c in columns if c in casebase.vocabulary and c != casebase.within]:
        raise InputError(f"{merits[0]!r} is compared as a merit. Load it with `by` or `protected`.")
    return GroupedCases(casebase, columns, order_by)


def audited(reasoner: Reasoner, cases: GroupedCases) -> list[GroupAudit]:
    """Audit every group among the `cases` of a `reasoner`."""
    casebase, found = reasoner.casebase, []
    scale = casebase.vocabulary.outcomes
    varying = sum(len(values) > 1 for values, _ in cases.groups.values())
    for column, (values, codes) in cases.groups.items():
        # The level is shared among the columns, and then among each column's groups.
        gaps = _gaps(cases, column, varying * (len(values) if len(values) > 2 else 1))
        counts, inside = reasoner.conflicts.overall, reasoner.conflicts.tally(codes)
        for value, rows, gap in zip(values, members(codes, len(values)), gaps):
            grades, tally = np.unique(casebase.outcomes[rows], return_counts=True)
            outcomes = dict.fromkeys(scale if len(scale) <= 20 else (), 0)
            outcomes |= zip(map(scale.__getitem__, grades.tolist()), tally.tolist())
            lost, won, _ = (counts[:, rows] - inside[:, rows]).sum(axis=1).tolist()
            own = inside[:, rows].sum(axis=0)
            pairs = int(own.sum()) // 2, lost, won
            found.append(GroupAudit(column, value, outcomes, *pairs, rows, own, **gap))
    return found


@checking_types
def groups(
    precedent: Reasoner, columns: Sequence[str] | None = None, *, order_by: str | None = None
) -> Entries[GroupAudit]:
    """Audit the groups that these `columns` make of the cases of a `precedent`, or of any other
    reasoner. By default the columns are its `protected` and its `by`. The time in a column to
    `order_by` is held equal, as the merits are."""
    precedent = precedent.audited
    columns = group_columns(precedent.casebase) if columns is None else columns
    columns = [columns] if isinstance(columns, str) else columns
    found = audited(precedent, compared(precedent, columns, order_by)) if columns else []
    return Entries(precedent.casebase, found, kind=GroupAudit, outcomes=["leans"])
