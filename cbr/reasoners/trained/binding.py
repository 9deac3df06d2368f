"""Which feature of a casebase each column of a model is, and which outcome each class."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from bcl.errors import InputError, listing, suggestion
from bcl.space.features import YES_NO
from bcl.space.vocabulary import Feature, Vocabulary
from bcl.trained.columns import Column
from cbr.casebase import Casebase, Row

Codes = Mapping[str, Mapping[Any, float]]


def _plain(name: str) -> str:
    """LightGBM writes a space in a name as an underscore."""
    return "_".join(name.replace("_", " ").split()).casefold()


def own_columns(casebase: Casebase) -> list[str]:
    """Its features and its protected columns, in the order of its table."""
    names = dict.fromkeys(
        [*casebase.vocabulary.names, *casebase.protected, *casebase.by, *casebase.marked]
    )
    table = casebase.origin.table
    places = {name: at for at, name in enumerate(table.frame.columns if table else ())}
    return sorted(names, key=lambda name: places.get(name, len(places)))


def _source(name: str, known: Mapping[str, str]) -> tuple[str, str | None] | None:
    """The column that a name means and, if it is like race_Asian or race=Asian, its value."""
    if (whole := _plain(name)) in known:
        return known[whole], None
    for at in range(len(whole) - 1, 0, -1):
        if whole[at] in "_=" and whole[:at] in known:
            return known[whole[:at]], whole[at + 1 :]
    return None


def sources(names: Sequence[str], casebase: Casebase) -> list[tuple[str, str | None]]:
    """For each of a model's `names`, its column and any one value that it stands for."""
    table, schema = casebase.origin.table, casebase.origin.schema
    others = [
        name
        for name in (table.frame.columns if table else ())
        if schema and name != schema.outcome_column
    ]
    known = {_plain(name): name for name in [*others, *own_columns(casebase)]}
    found = []
    for name in names:
        if (
            source := (name, None) if name in casebase.vocabulary else _source(name, known)
        ) is None:
            hint = suggestion(name, known.values())
            raise InputError(f"the model reads {name!r}, which the casebase does not have. {hint}")
        found.append(source)
    return found


def with_columns(merits: Casebase, whole: Casebase, names: Sequence[str]) -> Casebase:
    """The `merits`, and after them these other columns of the `whole` casebase, with no side."""
    guarded = {*whole.protected, *whole.by, *whole.marked}
    features, ranks = list(merits.vocabulary), [merits.ranks]
    blanks = [np.zeros(merits.ranks.shape, bool) if merits.blanks is None else merits.blanks]
    for name in dict.fromkeys(name for name in names if name not in merits.vocabulary):
        read = whole
        if name not in whole.vocabulary:
            cells = Row({name: whole.column(name), f"{name} outcome": whole.outcomes.tolist()})
            grades = list(map(str, range(len(whole.vocabulary.outcomes))))
            read = Casebase.from_table(
                cells, outcome_column=f"{name} outcome", outcomes=grades, protected=[]
            )
        if name not in read.vocabulary:
            raise InputError(f"the model reads {name!r}, which is no number, category or factor.")
        index = read.vocabulary.index(name)
        features.append(replace(read.vocabulary[index], side=None, protected=name in guarded))
        ranks.append(read.ranks[:, [index]])
        blanks.append(
            np.zeros((len(read), 1), bool) if read.blanks is None else read.blanks[:, [index]]
        )
    vocabulary = Vocabulary(
        features, merits.vocabulary.outcomes, merits.vocabulary.aside - set(names)
    )
    schema = merits.origin.schema
    schema = schema and replace(schema, ignore=tuple(n for n in schema.ignore if n not in names))
    return replace(
        merits,
        vocabulary=vocabulary,
        ranks=np.hstack(ranks).astype(vocabulary.dtype),
        blanks=np.hstack(blanks),
        origin=replace(merits.origin, schema=schema),
        protected=(),
        by=(),
        marked=(),
    )


def _is_value(feature: Feature, rank: int, text: str) -> bool:
    value = feature.value(rank)
    return YES_NO.get(text) is value if feature.kind == "factor" else _plain(str(value)) == text


def column(feature: Feature, value: str | None, codes: Codes) -> Column:
    """How the model is given a feature, or whether it has one `value`."""
    name, ranks = feature.name, range(feature.size)
    if feature.kind == "numeric":
        if value is not None:
            raise InputError(
                f"the model has a column for each value of {name!r}, which is read as a number."
                " Declare it under `categories`."
            )
        return Column(name)
    if value is not None:
        return Column(name, [float(_is_value(feature, rank, value)) for rank in ranks])
    if name in codes:
        given = {feature.rank(label): float(code) for label, code in codes[name].items()}
        if lacking := [str(feature.value(rank)) for rank in ranks if rank not in given]:
            raise InputError(f"the codes of {name!r} lack {listing(lacking)}.")
        return Column(name, [given[rank] for rank in ranks])
    with suppress(ValueError):
        return Column(name, [float(feature.value(rank)) for rank in ranks])
    example = f"{name}_{feature.value(0)}"
    raise InputError(
        f"the model takes a number for {name!r}, and the casebase has text, such as"
        f" {feature.value(0)!r}. Give the table with the numbers that the model was trained on, or"
        f" train it on a column for each value, named like {example}. In Python, give `codes`."
    )


def outcome_numbers(classes: Sequence[str], vocabulary: Vocabulary) -> list[int]:
    """The outcome that each class is: by its name, or else by its place if they are numbered."""
    with suppress(InputError):
        found = list(map(vocabulary.outcome, classes))
        if len(set(found)) == len(found) and min(found) >= 0:
            return found
    places = [YES_NO.get(label.casefold(), label) for label in classes]
    if len(places) == len(vocabulary.outcomes) == 2 and set(places) == {False, True}:
        return list(map(int, places))
    if list(classes) == list(map(str, range(len(vocabulary.outcomes)))):
        return list(range(len(classes)))
    raise InputError(
        f"the model's classes are {listing(classes)}, and the casebase's outcomes"
        f" {listing(vocabulary.outcomes)}. Give them the same names."
    )
