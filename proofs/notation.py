"""Casebases in the paper's notation: "a+ ab-" is {({a}, +), ({a,b}, -)}, and "+" a case on ∅."""

from collections.abc import Iterable
from itertools import combinations

import cbr

Case = tuple[frozenset[str], str]
DEFAULT: Case = (frozenset(), "-")


def cases(text: str) -> set[Case]:
    """Parse cases that are written in the paper's notation."""
    return {(frozenset(word[:-1]), word[-1]) for word in text.split()}


def subsets(features: str) -> list[frozenset[str]]:
    """Return every subset of the `features`, smallest first."""
    return [frozenset(c) for size in range(len(features) + 1) for c in combinations(features, size)]


def reasoner(text: str, features: str, model: str = "aacbr") -> cbr.Reasoner:
    """Fit a `model` to cases in the paper's notation, over these `features`."""
    entries = [{"id": word, "facts": list(word[:-1]), "outcome": word[-1]} for word in text.split()]
    return cbr.fit(
        cbr.Casebase.from_cases(entries, outcomes=["-", "+"], factors=list(features)), model
    )


def mined(dataset: Iterable[Case]) -> cbr.GeneralAACBR[frozenset[str], str]:
    """Return the framework that Definitions 3 and 4 mine from a `dataset`."""
    return cbr.GeneralAACBR(dataset, DEFAULT, outcomes="-+")
