"""Declarations: the keys of a casebase file other than its cases, and a table's options."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from unicodedata import normalize

import numpy as np

from bcl.errors import InputError, at, suggestion
from bcl.space.features import YES_NO
from bcl.space.numbers import number
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.reading.known_words import OUTCOME_NAMES

FORMAT_VERSION = "1"
EVERY_COLUMN = "*"
_WORD_KEYS = ["default", "within", "missing", "count", "cluster", "sheet", "decimal"]
_WORD_KEYS += ["outcome_column", "id_column", "facts_column", "reason_column", "encoding"]
_LIST_KEYS = ("constraints", "ignore", "positive", "blank_values", "by")
_KEYS = ["version", "outcomes", "factors", "dimensions", "categories", *_WORD_KEYS, *_LIST_KEYS]
_KEYS += ["fill", "no_header", "header_row", "protected", "hierarchy", "tiers", "courts"]


def text(value: object, what: str) -> str:
    """Return a name or label as text. Numbers and booleans from JSON or Python are text too."""
    if isinstance(value, str):
        if stripped := value.strip():
            return normalize("NFC", stripped)
    elif isinstance(value, bool | np.bool_):
        return str(value).lower()
    elif isinstance(value, int | float | np.number) and value == value:
        whole = isinstance(value, float | np.floating) and value % 1 == 0
        return str(int(value) if whole else value)
    found = "missing" if value is None or isinstance(value, str | float) else f"a {_shape(value)}"
    raise InputError(f"{what} is {found}. Give a word or a number.")


def folded(name: str) -> str:
    """Return the form in which headers match, whatever their letter case and spacing."""
    return " ".join(name.split()).casefold()


def words(name: str) -> str:
    """Return the words of a name in lower case and without accents, as "is female" for isFemale."""
    bare = re.sub("[\u0300-\u036f]", "", normalize("NFKD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])", " ", bare)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _shape(value: object) -> str:
    return "mapping" if isinstance(value, Mapping) else type(value).__name__


def items(value: object, what: str) -> list[object]:
    """Return a `value` as a list. A lone word is a list of one, and YAML's {a, b} of two."""
    if isinstance(value, Mapping) and any(entry is not None for entry in value.values()):
        raise InputError(f"{what} must be a list, such as [a, b], and not a mapping.")
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]


def texts(value: object, what: str) -> list[str]:
    """Return the `value` as a list of texts; `what` names it in an error."""
    return [text(entry, f"an entry of {what}") for entry in items(value, what)]


def mapping(value: object, what: str, keys: Collection[str] = ()) -> Mapping[str, object]:
    """Return the `value` as a mapping. If `keys` are given, it may have no others. `what` names the
    value in an error."""
    if not isinstance(value, Mapping):
        if value is None:
            return {}
        raise InputError(f"{what} must be a mapping of keys to values, and not a {_shape(value)}.")
    for key in value if keys else ():
        if key not in keys:
            raise InputError(f"{key!r} is not a key of {what}. {suggestion(str(key), keys)}")
    return value


def _named(value: object, what: str) -> list[tuple[str, object]]:
    if isinstance(value, Mapping):
        return [(text(name, f"a name in {what}"), entry) for name, entry in value.items()]
    return [(name, None) for name in texts(value, what)]


def _levels(value: object, what: str) -> tuple[str, ...]:
    levels = tuple(texts(value, what))
    if len(set(levels)) < len(levels) or not levels:
        raise InputError(f"{what} must list each value once, as in [none, some, strict].")
    return levels


def _tiers(value: object) -> tuple[tuple[str, ...], ...]:
    tiers = tuple(tuple(texts(tier, "a tier")) for tier in items(value, "tiers"))
    names = [name for tier in tiers for name in tier]
    if len(set(names)) < len(names) or not all(tiers):
        raise InputError(
            "tiers must list features, most preferred first and each once, as in [[a], [b, c]]."
        )
    return tiers


def _domain(feature: Feature, entry: Mapping[str, object]) -> Feature:
    low, high = (None if entry.get(key) is None else number(entry[key]) for key in ("min", "max"))
    whole, ends = flag(entry.get("integer"), "integer"), [v for v in (low, high) if v is not None]
    if feature.kind != "numeric" and (whole or ends):
        raise InputError("integer, min and max are for numbers, and not for a list of values.")
    if ends != sorted(ends) or (whole and any(end % 1 for end in ends)):
        raise InputError("min must not exceed max, and with integer both must be whole.")
    feature = replace(feature, integer=whole, minimum=low, maximum=high)
    return feature.with_values(ends) if ends else feature


def _dimension(name: str, entry: object) -> Feature:
    if isinstance(entry, Mapping):
        keys = ("order", "values", "description", "integer", "min", "max", "learned")
        feature = _dimension(name, mapping(entry, "a dimension", keys).get("order"))
        feature = replace(feature, description=str(entry.get("description") or ""))
        if entry.get("values") is not None:  # from least to most, whichever way they count
            feature = replace(feature, kind="ordered", values=_levels(entry["values"], "values"))
        feature = _domain(feature, entry)
        if not flag(entry.get("learned"), "learned") or feature.side is None:
            return feature
        if feature.kind == "ordered" and entry.get("values") is None:  # its order was learned
            values = tuple(sorted(feature.values, key=str.casefold))
            before = replace(feature, kind="category", side=None, values=values)
            return before.directed(1, list(feature.values))
        return replace(feature, side=None).directed(feature.side)
    if isinstance(entry, list | tuple):
        return Feature(name, "ordered", 1, _levels(entry, "its order"))
    directions = {None: None, "descending": 0, "ascending": 1}
    direction = None if entry is None else text(entry, "its direction").lower()
    if direction not in directions:
        hint = suggestion(str(direction), ["ascending", "descending"])
        raise InputError(f"{entry!r} is not a direction or a list of values. {hint}")
    return Feature(name, "numeric", directions[direction])


def flag(value: object, what: str) -> bool:
    """Return a `value` such as yes or false as a boolean. None is false."""
    truth = YES_NO.get(text(value, what).casefold()) if value is not None else False
    if truth is None:
        raise InputError(f"{what} must be true or false.")
    return truth


def fills(value: object) -> Mapping[str, object]:
    """Return the fill for each column's blanks. A lone "median" or "mode" is for EVERY_COLUMN."""
    return {EVERY_COLUMN: value} if value in ("median", "mode") else mapping(value, "fill")


def _header_row(keys: Mapping[str, object]) -> int | None:
    if keys.get("header_row") is None:
        return None
    line, headless = text(keys["header_row"], "header_row"), keys.get("no_header")
    if not line.isdecimal() or not 0 < int(line) < 10**7 or flag(headless, "no_header"):
        raise InputError("header_row must be a line's number, from 1, and not with no_header.")
    return int(line)


def _check_encoding(name: object) -> None:
    try:
        b"    ".decode(str(name or "utf-8"), "replace")
    except (LookupError, ValueError):
        remedy = "Give one like utf-8 or windows-1250."
        raise InputError(f"{name!r} is not an encoding. {remedy}") from None


@dataclass(frozen=True, eq=False)
class Schema:
    """What a file, a schema and the options declare."""

    outcomes: tuple[str, ...] = ()
    default: str | None = None
    features: Mapping[str, Feature] = field(default_factory=dict)
    favours: Mapping[str, str] = field(default_factory=dict)  # a factor's side, as a label
    lists_factors: bool = False  # then a fact that is not listed is an error
    lists_values: bool = False
    constraints: tuple[str, ...] = ()
    within: str | None = None
    outcome_column: str | None = None
    id_column: str | None = None
    facts_column: str | None = None
    reason_column: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    ignore: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    missing: str | None = None
    fill: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    no_header: bool = False
    header_row: int | None = None
    blank_values: tuple[str, ...] = ()  # each for all columns, or as COLUMN=CODE for one
    protected: tuple[str, ...] | None = None  # with none listed, not even names protect
    by: tuple[str, ...] = ()
    learned: frozenset[str] = frozenset()  # factors whose side the user has not confirmed
    hierarchy: object = None  # as it was written
    tiers: tuple[tuple[str, ...], ...] = ()
    courts: object = None  # as they were written
    count: str | None = None  # the column that says how many cases each row stands for
    cluster: str | None = None  # the column whose equal values mark rows that are not independent
    tolerance: float = 0  # amounts that differ by no more than this do not conflict
    aside: tuple[str, ...] = ()  # what a new case may give, to no effect
    units: Mapping[str, str] = field(default_factory=dict)  # of the table's columns of lengths
    european: bool = False  # the casebase's table suggests decimal commas
    reference: Vocabulary | None = None  # set when reading new cases for a known casebase
    open_category: str | None = None  # a category to which new cases may bring new values
    unseen_as_blank: bool = False  # a value that no past case has in a category is a blank

    @property
    def outcome_names(self) -> set[str]:
        """Return the names that the outcome column may have, as `folded` spells them."""
        return set(map(folded, [self.outcome_column] if self.outcome_column else OUTCOME_NAMES))

    def blank_codes(self, column: str) -> list[str]:
        """Return the values that `blank_values` declares blank in this `column`."""
        entries = (entry.rpartition("=") for entry in self.blank_values)
        return [c.strip() for own, _, c in entries if folded(own or column) == folded(column)]

    @classmethod
    def parse(cls, given: object) -> "Schema":
        """Check and read the declarations of a casebase or a schema file."""
        keys = mapping(given, "a casebase or schema", (*_KEYS, "tolerance", "cases"))
        if text(keys.get("version", FORMAT_VERSION), "version") != FORMAT_VERSION:
            raise InputError(
                f"this program reads format version {FORMAT_VERSION}, and not {keys['version']}."
                " Upgrade it, or correct `version`."
            )
        features, favours, learned = [], {}, set()
        for name, entry in _named(keys.get("factors"), "factors"):
            with at(f"factor {name!r}"):
                entry = entry if isinstance(entry, Mapping) else {"favours": entry}
                mapping(entry, "a factor", ("favours", "description", "alias", "learned"))
                if flag(entry.get("learned"), "learned"):
                    learned.add(name)
                if entry.get("favours") is not None:
                    favours[name] = text(entry["favours"], "its side")
                description, alias = (str(entry.get(key) or "") for key in ("description", "alias"))
                features.append(Feature(name, description=description, alias=alias))
        for name, entry in _named(keys.get("dimensions"), "dimensions"):
            with at(f"dimension {name!r}"):
                features.append(_dimension(name, entry))
        for name, entry in _named(keys.get("categories"), "categories"):
            values = () if entry is None else _levels(entry, f"category {name!r}")
            features.append(Feature(name, "category", None, values))
        outcomes = tuple(texts(keys.get("outcomes"), "outcomes"))
        if outcomes and len(set(map(str.casefold, outcomes))) < max(2, len(outcomes)):
            raise InputError(
                "outcomes must name two or more different outcomes, lowest first, as in"
                " [defendant, plaintiff]."
            )
        own: Any = {key: text(keys[key], key) for key in _WORD_KEYS if keys.get(key) is not None}
        for key, choices in (("missing", ("unknown", "error", "drop")), ("decimal", (".", ","))):
            if own.get(key, choices[0]) not in choices:
                raise InputError(f"{key} must be {' or '.join(map(repr, choices))}.")
        own |= {key: tuple(texts(keys.get(key), key)) for key in _LIST_KEYS}
        _check_encoding(keys.get("encoding"))
        if (protected := keys.get("protected")) is not None:
            own["protected"] = tuple(texts([] if protected == "" else protected, "protected"))
        if keys.get("tolerance") is not None:
            with at("tolerance"):
                own["tolerance"] = number(text(keys["tolerance"], "it"))
            if own["tolerance"] < 0:
                raise InputError("tolerance must be 0 or more.")
        fill = fills(keys.get("fill")).items()
        own["fill"] = {text(k, "a column to fill"): text(v, f"the fill for {k}") for k, v in fill}
        return cls(
            no_header=flag(keys.get("no_header"), "no_header"),
            header_row=_header_row(keys),
            learned=frozenset(learned),
            hierarchy=keys.get("hierarchy"),
            courts=keys.get("courts"),
            tiers=_tiers(keys.get("tiers")),
            outcomes=outcomes,
            features={feature.name: feature for feature in Vocabulary(features)},
            favours=favours,
            lists_factors="factors" in keys,
            lists_values="dimensions" in keys or "categories" in keys,
            **own,
        )
