"""A line of cases over time, with a lane for each court."""

from itertools import chain, islice

import numpy as np

from bcl.errors import checking_types
from cbr.phrases import count
from cbr.present.text.drawing import LOOKS, NODES, Drawing, dot_label, graph, standing_for
from cbr.present.text.words import case_link, outcome
from cbr.reading.days import day_text
from cbr.reasoners.courts.standing import GOOD, OVERRULED, PER_INCURIAM, Standing
from solvers.dominance.bitsets import Array

_LOOKS = {GOOD: LOOKS["in"], OVERRULED: LOOKS["out"], PER_INCURIAM: LOOKS["undecided"]}
_ARROWS = {
    OVERRULED: 'color="#b3261e" penwidth=1.6',
    PER_INCURIAM: 'color="#8a6100" style=dashed arrowhead=tee penwidth=1.3',
    "split": 'color="#1d5fa8" style=dotted dir=none penwidth=2',
}
_LANE, _STEP = 2, 1  # inches from one court to the next, and from one decision to the next
_CAPTION = (
    "Time runs down, and each court has a lane. A solid arrow points to the decision that is"
    " overruled. A dashed line runs from a binding decision to one that is per incuriam against it."
    " A dotted line joins the two sides of a split."
)


def _chosen(found: Standing, among: Array, splits: list[tuple[int, int]], most: int) -> list[int]:
    """Return at `most` so many of the rows flagged `among`, in order of time. Those that changed
    the law, or went against it, are preferred, and of those the latest."""
    dates = found.docket.date
    latest = np.flatnonzero(among)
    latest = latest[np.argsort(-dates[latest], kind="stable")]
    lost = latest[found.causes[latest] >= 0][:most].tolist()
    shown: set[int] = set()
    events = ((row, int(found.causes[row])) for row in lost)
    for rows in chain(events, splits, zip(latest[:most].tolist())):
        if len(shown.union(rows)) <= most and among[list(rows)].all():
            shown.update(rows)
    return sorted(shown, key=lambda row: (dates[row], row))


@checking_types
def timeline(standing: Standing, most: int = NODES, court: str | None = None) -> Drawing:
    """Draw at `most` so many decisions over time, with the `standing` of each and its cause. With a
    `court`, only the courts that bind it are drawn."""
    casebase, docket = standing.casebase, standing.docket
    splits = list(islice(standing.split_rows(), 10 * most))
    among = standing.decided
    if court is not None:
        among = among & docket.courts.binds[docket.court, docket.courts.number(court)]
    rows = _chosen(standing, among, splits, most)
    lanes = np.unique(docket.court[rows]).tolist()
    # Each node is pinned, so that Graphviz only routes the lines.
    lines = ['graph [layout=neato splines=true sep="+10"]']
    plain, across = (
        'shape=plaintext style=""',
        {lane: _LANE * (at + 0.75) for at, lane in enumerate(lanes)},
    )
    for lane in lanes:
        name = docket.courts.names[lane]
        label = dot_label(
            name, "(strict)" if name in docket.courts.strict else "", width=20, most=2
        )
        lines.append(f'court{lane} [label={label} {plain} fontsize=13 pos="{across[lane]},0!"]')
    for at, row in enumerate(rows, 1):
        case, status, down = casebase[row], standing.status(row), -_STEP * at
        lines.append(f'd{row} [label="{day_text(docket.date[row])}" {plain} pos="0,{down}!"]')
        said = outcome(casebase, case.outcome), "" if status == GOOD else status
        label = dot_label(case_link(case.id), case.details.get("name", ""), *said, width=20, most=1)
        place = f'pos="{across[int(docket.court[row])]},{down}!"'
        lines.append(f"c{row} [label={label} {standing_for(case.id)} {_LOOKS[status]} {place}]")
    edges = [(int(standing.causes[row]), row, standing.status(row)) for row in rows]
    for tail, head, kind in [*edges, *((*pair, "split") for pair in splits)]:
        if tail in rows and head in rows:
            lines.append(f"c{tail} -> c{head} [{_ARROWS[kind]}]")
    total, caption = int(among.sum()), [_CAPTION]
    if standing.when:
        caption.append(f"This is the standing {standing.when}.")
    if len(rows) < total:
        caption.append(
            f"Shown: {len(rows):,} of {count(total, 'decision')}, beginning with the latest that"
            " are not good law and their causes. Some lines between them may be left out."
        )
    return graph(lines, *caption)
