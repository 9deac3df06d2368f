"""A picture of the conflicts of any reasoner."""

from collections import Counter

from bcl.errors import checking_types
from cbr.phrases import count, series
from cbr.present.text.drawing import LOOKS, NODES, SIDES, Drawing, dot_label, graph, standing_for
from cbr.present.text.words import case_link, grade_or_amount, outcome
from cbr.reasoners.answers import Consistency

_NO_PAIR = {
    True: "No conflict",
    False: "Inconsistent, though no single pair conflicts",
    None: "No certain conflict: blanks decide",
}


@checking_types
def conflict_graph(result: Consistency, most: int = NODES // 2) -> Drawing:
    """Draw at `most` so many of the cases with most conflicts in the `result` of a check, each with
    its worst opponents."""
    casebase, sides = result.casebase, (dict[int, None](), dict[int, None]())
    for row in result.worst_first()[: 4 * most].tolist():
        opponents = result.worst_first(result.opponents(row)).tolist()
        higher = result.oriented(row, opponents[0])[0] == row
        own, other = sides[higher], sides[not higher]
        if row in own or 2 * len(own) < most:
            other |= dict.fromkeys(opponents[: max(0, min(2, most // 2 - len(other)))])
            if not other.keys().isdisjoint(opponents):
                own[row] = None
    shown = sides[0] | sides[1]
    lines, edges, graded = [], 0, casebase.vocabulary.graded
    for row in shown:
        case = casebase[row]
        name = case.details.get("name", "")
        text = dot_label(
            case_link(case.id),
            name,
            outcome(casebase, case.outcome),
            count(int(result.counts[row]), "conflict"),
            width=36,
        )
        lines.append(
            f"c{row} [label={text} {standing_for(case.id)}"
            f" {SIDES[row in sides[1] if graded else int(casebase.outcomes[row])]}]"
        )
        others = [o for o in result.opponents(row).tolist() if o in shown]
        others = [o for o in others if result.oriented(*sorted((row, o)))[0] == row]
        lines += [f'c{row}:e -> c{other}:w [dir=none color="#66666688"]' for other in others]
        edges += len(others)
    if not shown:
        text = dot_label(_NO_PAIR[result.result])
        look = LOOKS["in" if result.result else ""]
        return graph([f"none [label={text} {look}]"], count(len(casebase), "case"))
    tally = Counter(sorted(casebase.outcomes[list(shown)].tolist()))
    each = series(
        f"{n:,} decided {outcome(casebase, casebase.vocabulary.outcomes[x])}"
        for x, n in tally.items()
    )
    each = "" if casebase.has_amounts else f" ({each})"
    left_out = (
        f"Shown: {len(shown):,} of {result.cases_in_conflict:,} cases in conflict{each}, and the"
        f" {edges:,} of {result.conflict_pairs:,} conflicts that are among them. They"
        " were picked for each side by their number of conflicts, each with an opponent."
    )
    placing = f", with the higher {grade_or_amount(casebase)} to the left" if graded else ""
    # Grades make more than two columns, so a straight line could run through a third case.
    lines.insert(0, "graph [ranksep=1]" if graded else "graph [ranksep=2.2 splines=line]")
    return graph(
        lines,
        f"A line joins two cases in conflict{placing}.",
        left_out if edges < result.conflict_pairs else "",
        direction="LR",
    )
