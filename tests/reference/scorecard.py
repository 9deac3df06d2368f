"""A scorecard, read from its printed lines, and its citations, by looking at every precedent.

A case is a dict of values, in which None is a blank.
"""

import math
import re


def applies(when, value):
    if value is None or when == "blank":
        return value is None and when == "blank"
    if isinstance(value, bool):
        return when == ("yes" if value else "no")
    if isinstance(value, str):
        return value in when.split(", ")
    low, high = re.fullmatch(r"(?:(\S+) (?:or more|to ))?(?:below (\S+))?", when).groups()
    return float(low or "-inf") <= value < float(high or "inf")


def score(card, case):
    lines = card.lines(blanks=True)
    return card.base + sum(line.points for line in lines if applies(line.when, case[line.feature]))


def outcome(card, case):
    return [label for label, least in card.cut_offs().items() if score(card, case) >= least][-1]


def favour(feature, value, upward, best):
    """How much a value favours one side. A blank is at its `best` for that side, or its worst."""
    sign = 1 if feature.side == upward else -1
    if value is None:
        values = {"factor": [False, True], "numeric": [-math.inf, math.inf]}
        every = values.get(feature.kind, feature.values)
        return (max if best else min)(favour(feature, v, upward, best) for v in every)
    return sign * (feature.values.index(value) if isinstance(value, str) else value)


def shortfalls(card, case, precedent, upward):
    """The features in which the case may be worse than the precedent, for one side."""
    return {
        f.name
        for f in card.vocabulary
        if favour(f, case[f.name], upward, False) < favour(f, precedent[f.name], upward, True)
    }


def best(card, case, precedents, upward):
    """The ids of those `precedents` with fewest shortfalls, and then the nearest in score."""
    keys = {
        id: (len(shortfalls(card, case, own, upward)), abs(score(card, case) - score(card, own)))
        for id, own in precedents.items()
    }
    return {id for id, key in keys.items() if key == min(keys.values())}


def citations(card, cases, case):
    """The side, the ids that may be cited for the card's answer, and those against it. `cases` maps
    each id to its values and outcome."""
    scale, own = card.vocabulary.outcomes.index, score(card, case)
    in_line = {id: (v, scale(x)) for id, (v, x) in cases.items() if outcome(card, v) == x}
    grade, top = scale(outcome(card, case)), len(card.vocabulary.outcomes) - 1
    alike = {id: values for id, (values, x) in in_line.items() if x == grade}
    below = {id: v for id, v in alike.items() if score(card, v) <= own and grade > 0}
    above = {id: v for id, v in alike.items() if score(card, v) >= own and grade < top}
    upward = bool(below) or (grade > 0 and not above)
    others = {id: v for id, (v, x) in in_line.items() if (x < grade if upward else x > grade)}
    return upward, best(card, case, below or above, upward), best(card, case, others, not upward)
