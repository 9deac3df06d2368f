"""Which feature of a casebase each column of a model is, and which outcome each class."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bcl.errors import InputError, listing, suggestion
from bcl.options import option
from bcl.space.features import YES_NO
from bcl.space.vocabulary import Feature, Vocabulary
from bcl.trained.columns import Column
from cbr.casebase import Casebase, Row
from cbr.predictors.table_cells import as_number, blank_cells
from solvers.dominance.bitsets import Array

Codes = Mapping[str, Mapping[str, float] | Mapping[float, float] | Mapping[bool, float]]
Source = tuple[str, str | None]  # a column, and any one value that stands for it
_BLANK = ("nan", "none", "<na>", "null")  # as encoders name the column for blanks


def plain(name: str) -> str:
    """Return a name without the differences that libraries add: LightGBM writes a space as an
    underscore, and pandas may write 1 as 1.0."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", "_".join(name.replace("_", " ").split()).casefold())


def _meant(name: str, options: Sequence[str]) -> int | None:
    """Return the place of the one option that is this name, or another spelling of it."""
    if name in options:
        return options.index(name)
    wanted = plain(name)
    found = [at for at, option in enumerate(options) if plain(option) == wanted]
    if len(found) > 1:
        raise InputError(
            f"the model's {name!r} may be any of {listing(options[at] for at in found)}. Spell it"
            " as the casebase does."
        )
    return found[0] if found else None


def own_columns(casebase: Casebase) -> list[str]:
    """Return the casebase's features and protected columns, in the order of its table."""
    names = dict.fromkeys(
        [*casebase.vocabulary.names, *casebase.protected, *casebase.by, *casebase.marked]
    )
    table = casebase.origin.table
    places = {name: at for at, name in enumerate(table.frame.columns if table else ())}
    return sorted(names, key=lambda name: places.get(name, len(places)))


def _source(name: str, columns: Sequence[str]) -> Source | None:
    """Return the column that a name means and, for one like race_Asian, the value."""
    for at in [len(name), *(at for at in range(len(name) - 1, 0, -1) if name[at] in "_=")]:
        if (found := _meant(name[:at], columns)) is not None:
            return columns[found], name[at + 1 :] if at < len(name) else None
    return None


def sources(names: Sequence[str], casebase: Casebase) -> list[Source]:
    """Return, for each of a model's `names`, its column and any one value that it stands for."""
    table, schema = casebase.origin.table, casebase.origin.schema
    others = [
        name
        for name in (table.frame.columns if table else ())
        if schema and name != schema.outcome_column
    ]
    known, found = list(dict.fromkeys([*own_columns(casebase), *others])), []
    for name in names:
        source = (name, None) if name in casebase.vocabulary else _source(name, known)
        if source is None:
            hint = suggestion(name, known)
            raise InputError(f"the model reads {name!r}, which the casebase does not have. {hint}")
        found.append(source)
    return found


def _alone(whole: Casebase, name: str, category: bool) -> Casebase:
    """Read a column of the table that is no feature, as a casebase of its own."""
    cells = Row({name: whole.column(name), f"{name} outcome": whole.outcomes.tolist()})
    grades = list(map(str, range(len(whole.vocabulary.outcomes))))
    with suppress(InputError):
        read = Casebase.from_table(
            cells,
            outcome_column=f"{name} outcome",
            outcomes=grades,
            protected=[],
            categories=[name] if category else [],
        )
        if name in read.vocabulary and (read.blanks is None or not read.blanks.all()):
            return read
    raise InputError(
        f"the model reads {name!r}, but the cases have no numbers, categories or factors there."
    )


def with_columns(merits: Casebase, whole: Casebase, read_from: Sequence[Source]) -> Casebase:
    """Return the `merits`, and after them these other columns of the `whole` casebase, with no
    side."""
    names = [name for name, _ in read_from]
    by_value = {name for name, value in read_from if value is not None}
    guarded = {*whole.protected, *whole.by, *whole.marked}
    features, ranks = list(merits.vocabulary), [merits.ranks]
    blanks = [np.zeros(merits.ranks.shape, bool) if merits.blanks is None else merits.blanks]
    for name in dict.fromkeys(name for name in names if name not in merits.vocabulary):
        read = whole if name in whole.vocabulary else _alone(whole, name, name in by_value)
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


def taking_also(casebase: Casebase, names: set[str]) -> Casebase:
    """Return the `casebase` in which a case may also give these `names`, to no effect."""
    own = casebase.vocabulary
    if not (extra := names.difference(own.names)):
        return casebase
    return replace(casebase, vocabulary=Vocabulary(own.features, own.outcomes, own.aside | extra))


def _rank_of(feature: Feature, text: str) -> int | None:
    if feature.kind == "factor":
        return None if (truth := YES_NO.get(plain(text))) is None else int(truth)
    return _meant(text, list(feature.values))


def _means_blank(value: str, casebase: Casebase, name: str) -> bool:
    """Say whether a dummy's `value` is an encoder's word for a blank, or the table's own."""
    return plain(value) in (*_BLANK, *(plain(str(cell)) for cell in blank_cells(casebase, name)))


def unknown_values(casebase: Casebase, read_from: Sequence[Source]) -> dict[str, list[str]]:
    """Return the values that the model has a column for, and the casebase lacks. If the casebase
    also has one that the model lacks, the two may be the same, so the model is refused."""
    found, vocabulary = {}, casebase.vocabulary
    for name in dict.fromkeys(name for name, value in read_from if value is not None):
        feature = vocabulary[vocabulary.index(name)]
        ranks = {v: _rank_of(feature, v) for n, v in read_from if n == name and v is not None}
        blank = [v for v, rank in ranks.items() if rank is None and _means_blank(v, casebase, name)]
        unknown = [v for v, rank in ranks.items() if rank is None and v not in blank]
        spare = [str(feature.value(r)) for r in range(feature.size) if r not in ranks.values()]
        twins = [v for v, r in ranks.items() if r is not None and [*ranks.values()].count(r) > 1]
        if twins := twins or (blank if len(blank) > 1 else []):
            raise InputError(
                f"the model tells {listing(twins)} apart, and the casebase reads them as one value"
                f" of {name!r}. Spell that in one way, and train the model again."
            )
        if unknown and spare:
            raise InputError(
                f"the model has a column for {name} being {unknown[0]!r}, which is no value in the"
                f" casebase, and none for {listing(spare)}. Give them the same names, or list all"
                " the values under `categories`."
            )
        if unknown:
            found[name] = unknown
    return found


def column(casebase: Casebase, name: str, value: str | None, codes: Codes) -> Column:
    """Return the column that gives the model a feature, or says whether that has one `value`."""
    feature = casebase.vocabulary[casebase.vocabulary.index(name)]
    ranks = range(feature.size)
    if feature.kind == "numeric":
        if value is not None:
            raise InputError(
                f"the model has a column for each value of {name!r}, which is read as a number."
                " Declare it under `categories`."
            )
        return Column(name)
    if value is not None:
        own = _rank_of(feature, value)
        blank = own is None and _means_blank(value, casebase, name)
        return Column(name, [float(rank == own) for rank in ranks], blank=float(blank))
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


def grades(
    vocabulary: Vocabulary, order: Sequence[str] | None, cut: float | None
) -> tuple[list[str], Array]:
    """Return the outcomes in the order of a regressor's amounts, and the amount at which each but
    the first starts. That is the `cut`, or else midway from the one before. Outcomes that are no
    numbers, or whose `order` is given, stand for 0, 1, 2 and so on."""
    labels = list(order or vocabulary.outcomes)
    amounts = np.array(list(map(as_number, labels)))
    if order or not np.isfinite(amounts).all():
        amounts = np.arange(len(labels))
    labels, amounts = [labels[at] for at in np.argsort(amounts)], np.sort(amounts)
    if cut is not None and len(labels) != 2:
        raise InputError("a cut needs a casebase with two outcomes. Leave the cut out.")
    return labels, (amounts[:-1] + amounts[1:]) / 2 if cut is None else np.array([cut])


def outcome_numbers(
    classes: Sequence[str], vocabulary: Vocabulary, some: bool = False
) -> list[int]:
    """Return the outcome that each class is: by its name, by its meaning yes or no, or else by its
    place. If they are only `some` of the classes, each is read as it would be among any others."""
    outcomes, names = vocabulary.outcomes, list(map(plain, classes))
    named = [_meant(label, outcomes) for label in classes]
    readings: list[Sequence[int | None]] = [named]
    if len(outcomes) == 2:
        meanings = [YES_NO.get(plain(outcome)) for outcome in outcomes]
        meanings = meanings if set(meanings) == {False, True} else [False, True]
        words = {word: truth for word, truth in YES_NO.items() if word.isalpha()}
        readings.append([meanings.index(words[n]) if n in words else None for n in names])
    # A lone 1 could also mean an outcome that is named by a number, or a "yes" that comes first.
    unclear = any(plain(x).isdigit() for x in outcomes) or YES_NO.get(plain(outcomes[0]))
    if not unclear if some else len(classes) == len(outcomes):
        readings.append([{str(x): x for x in range(len(outcomes))}.get(name) for name in names])
    for reading in readings:
        found = [x for x in reading if x is not None]
        if len(found if some else set(found)) == len(classes):
            return found
    raise InputError(
        f"the model's classes are {listing(classes)}, and the casebase's outcomes"
        f" {listing(vocabulary.outcomes)}. Give them the same names, or name the outcome of each"
        f" class with {option('classes')}."
    )
