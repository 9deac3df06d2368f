"""A line of cases over time, with a lane for each court."""

from itertools import chain, islice, pairwise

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
    plain = 'shape=plaintext style="" margin="0.05,0.02"'
    # Invisible edges hold the nodes in a grid, whose first line has the courts' names.
    grid, lines = [["corner", *(f"court{lane}" for lane in lanes)]], ["graph [ranksep=0.12]"]
    lines.append(f'corner [label="" {plain} group=dates]')
    for lane in lanes:
        name = docket.courts.names[lane]
        label = dot_label(name, "(strict)" if name in docket.courts.strict else "")
        lines.append(f"court{lane} [label={label} {plain} fontsize=13 group=g{lane}]")
    for row in rows:
        case, status, own = casebase[row], standing.status(row), int(docket.court[row])
        grid.append([f"d{row}", *(f"c{row}" if n == own else f"e{row}_{n}" for n in lanes)])
        lines.append(f'd{row} [label="{day_text(docket.date[row])}" {plain} group=dates]')
        lines += [f"e{row}_{n} [shape=point style=invis group=g{n}]" for n in lanes if n != own]
        said = outcome(casebase, case.outcome) + ("" if status == GOOD else f", {status}")
        label = dot_label(case_link(case.id), case.details.get("name", ""), said)
        look = f"{standing_for(case.id)} {_LOOKS[status]} group=g{own}"
        lines.append(f"c{row} [label={label} {look}]")
    for line in grid if rows else ():
        lines.append(f"{{rank=same; {' -> '.join(line)} [style=invis]}}")
    for upper, lower in pairwise(grid):
        lines += [f"{a} -> {b} [style=invis weight=100]" for a, b in zip(upper, lower)]
    edges = [(int(standing.causes[row]), row, standing.status(row)) for row in rows]
    for tail, head, kind in [*edges, *((*pair, "split") for pair in splits)]:
        if tail in rows and head in rows:
            lines.append(f"c{tail} -> c{head} [constraint=false {_ARROWS[kind]}]")
    total, caption = int(among.sum()), [_CAPTION]
    if standing.when:
        caption.append(f"This is the standing {standing.when}.")
    if len(rows) < total:
        caption.append(
            f"Shown: {len(rows):,} of {count(total, 'decision')}, beginning with the latest that"
            " are not good law and their causes. Some lines between them may be left out."
        )
    return graph(lines, *caption, direction="TB")
