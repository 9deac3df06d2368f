"""Reasons why a proof about a trained model would show less than its reader takes it to."""

from collections.abc import Sequence

import numpy as np

from bcl.space.vocabulary import OPEN
from cbr.reasoners.trained.model import Held

_MANY = 20  # cases that all get one answer, from which that is no accident; a guess


def doubted(held: Held, protected: Sequence[str] | None, precedent: bool = False) -> str:
    """Return why a proof may not be about the user's model, or else "".

    The proof is that the `protected` features change nothing, or that the model respects
    `precedent`, or else that it is monotone.
    """
    harmless = {"nothing"} if protected is None else {"nothing", "classes"}
    # Other units keep the order of a column's values, which is all that a pair depends on.
    bounded = held.casebase.constraints or any(feature.domain for feature in held.vocabulary)
    if not precedent and not bounded:
        harmless.add("units")
    for doubt in held.doubts:
        if doubt.about not in harmless:
            return doubt.text[0].lower() + doubt.text[1:].removesuffix(".")
    for name in protected or ():
        index = held.vocabulary.index(name)
        if name in held.matched.narrower or (
            index in held.read and held.vocabulary[index].size < 2
        ):
            return (
                f"the model knows values of {name} that the casebase lacks, and these were not"
                " tried. List all the values under `categories`"
            )
    return ""


def constant(held: Held, by_form: bool) -> str:
    """Return why a proof is empty because the model gives one answer throughout, or else "".

    If all the cases were decided that way too, a proof `by_form` still says something, and so does
    any proof beside just a few cases.
    """
    answered = held.own_outcomes != OPEN
    answers, size = np.unique(held.own_outcomes[answered]).tolist(), int(answered.sum())
    if len(answers) > 1:
        return ""
    labels, at = held.vocabulary.outcomes, ""
    if held.cut is not None:
        at = f"at a cut of {held.cut:g}, "
    advice = "" if held.cut is None else ". Give the cut that is really used, with --cut"
    if answers and (
        (held.casebase.outcomes != answers[0]).any() or (size >= _MANY and not by_form)
    ):
        return (
            f"{at}the model says {labels[answers[0]]} for every one of the {size:,} cases, so a"
            f" proof would show nothing{advice}"
        )
    reached = [x for x in range(len(labels)) if x in answers or held.classifier.reach((), [x])]
    if len(reached) < 2 and not (reached and held.classifier.reach((), [OPEN])):
        return f"{at}the model gives one answer everywhere, so a proof would show nothing{advice}"
    return ""
