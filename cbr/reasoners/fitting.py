"""Fit a reasoner from a model's name, a definition or a learner."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bcl.errors import InputError, checking_types, listing, suggestion
from bcl.space.vocabulary import Situation
from cbr.casebase import Casebase
from cbr.reasoners.base import Reasoner
from cbr.reasoners.custom import own_reasoner
from cbr.reasoners.registry import MODELS, cautious_form
from cbr.reasoners.within import Within


@checking_types
def fit(casebase: Casebase, model: object = None, **options: object) -> Reasoner:
    """Fit a `model` to a `casebase`, and return the reasoner.

    The model is a name, such as "reason", "result", "aacbr" or "cautious", and by default the one
    that the casebase calls for. It may also be a `Definition`, a function of (cases, query), or an
    unfitted scikit-learn estimator. `options` are a named model's own, as for `AACBR`; with
    `cautious=True`, "aacbr", "preferences" and "supported" give their cautious forms.

    With courts, it is fitted to the law of the top court at the last date. See `Casebase.law`.
    """
    casebase = casebase.as_law(model)
    model = casebase.model if model is None else model
    if isinstance(model, str):
        if model not in MODELS:
            raise InputError(f"{model!r} is not a model. {suggestion(model, MODELS)}")
        if MODELS[cautious_form(model)].cautious and options.pop("cautious", False):
            model = cautious_form(model)
        entry = MODELS[model]
        if unknown := options.keys() - {*entry.options, "like"}:
            raise InputError(f"{min(unknown)!r} is not an option of {entry.title}.")
        kind = entry.kind
        constructor: Callable[..., Reasoner] = kind
        make = partial(constructor, **entry.arguments, **options)
    elif options:
        raise InputError(f"{listing(options)} is an option of the built-in models only.")
    else:
        kind = model if isinstance(model, type) and issubclass(model, Reasoner) else Reasoner
        make = partial(own_reasoner, model=model)
    if casebase.within is None or kind.takes.within:
        return make(casebase)
    return Within(casebase, make(Within.ungrouped(casebase)))


def seen_by(reasoner: Reasoner, situation: Situation) -> Situation:
    """Return a `situation` in the vocabulary of a `reasoner`, with its blanks still marked."""
    vocabulary = reasoner.vocabulary
    blank = vocabulary.indices(name for name in situation.unknown if name in vocabulary)
    return replace(vocabulary.situation(situation, blank), blank=tuple(blank))
