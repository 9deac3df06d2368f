"""Words that have an order of their own, such as "disagree", "neutral" and "agree"."""

import re
from collections.abc import Sequence
from functools import cache

from cbr.reading.schema import words
from cbr.reading.words import SCALES


@cache
def _scales() -> list[dict[str, int]]:
    levels = (enumerate(scale.split(" < ")) for scale in SCALES)
    return [{word: at for at, level in own for word in level.split("|")} for own in levels]


def on_a_scale(texts: Sequence[str]) -> list[str]:
    """Return the most `texts` that have distinct places on one known scale, from least to most.

    A number in front, as in "1 - Agree", and a word that all end in, as in "low risk", may be there.
    """
    plain = [re.sub(r"^\d+ | \d+$", "", words(text.casefold())) for text in texts]
    if len({phrase.rpartition(" ")[2] for phrase in plain}) == 1:
        plain = [phrase.rpartition(" ")[0] for phrase in plain]
    found = ({own[p]: text for p, text in zip(plain, texts) if p in own} for own in _scales())
    return [text for _, text in sorted(max(found, key=len).items())]
