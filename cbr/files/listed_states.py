"""An explicit classifier model, written as a list of its states."""

from dataclasses import replace
from pathlib import Path

from bcl.classifiers.classifier import Classifier
from bcl.errors import at
from bcl.space.vocabulary import Vocabulary
from cbr.files.write import FilePath
from cbr.reading.outcomes import outcome_named
from cbr.reading.schema import Schema, items, mapping, text, texts
from cbr.reading.yaml_json import read_markup


def _state(entry: object) -> tuple[list[str], str]:
    state = mapping(entry, "a state", ("facts", "outcome"))
    return texts(state.get("facts"), "facts"), text(state.get("outcome"), "a state's outcome")


def load_model(path: FilePath) -> Classifier:
    """Read a classifier from the file at `path`, which lists `states`, each with its `facts` and an
    `outcome` of 0, 1 or ?.

    It may declare `factors` as a casebase does; otherwise they are those that the states use.
    """
    with at(str(path)):
        given = mapping(read_markup(Path(path)), "a model", ("factors", "states"))
        states = list(map(_state, items(given.get("states"), "states")))
        used = sorted({fact for facts, _ in states for fact in facts})
        schema = Schema.parse({"factors": given.get("factors", used)})
        sides = {name: outcome_named(side, "01") for name, side in schema.favours.items()}
        factors = (replace(f, side=sides.get(name)) for name, f in schema.features.items())
        return Classifier.from_states(Vocabulary(factors), states)
