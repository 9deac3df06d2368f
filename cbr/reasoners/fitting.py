"""Fit a reasoner from a model's name, a definition or a learner, and find its wording."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

from bcl.errors import InputError, checking_types, listing, suggestion
from bcl.space.vocabulary import Situation
from cbr.casebase import Casebase
from cbr.present.wording.base import Wording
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
    """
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


def wording(reasoner: Reasoner) -> Wording:
    """Return the `Wording` that puts this reasoner's answers into words."""
    names = {"Precedent": "precedent", "AACBR": "aacbr", "Hierarchical": "hierarchy"}
    family = next((names[c.__name__] for c in type(reasoner).__mro__ if c.__name__ in names), None)
    family = "predictor" if not reasoner.learns else family if reasoner.is_encoded else None
    if family is None:
        return Wording(reasoner)
    own: Wording = import_module(f"cbr.present.wording.{family}").Words(reasoner)
    return own


def seen_by(reasoner: Reasoner, situation: Situation) -> Situation:
    """Return a `situation` in the vocabulary of a `reasoner`, with its blanks still marked."""
    vocabulary = reasoner.vocabulary
    blank = vocabulary.indices(name for name in situation.unknown if name in vocabulary)
    return replace(vocabulary.situation(situation, blank), blank=tuple(blank))
