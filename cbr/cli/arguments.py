"""The values of the options on the command line, before any file is read."""

import csv
from collections.abc import Mapping
from math import inf
from typing import Literal

import click

from cbr.cli.code import file_of

SEARCH_SECONDS = 9  # of processor time, for a search that may be very long; a stated limit
LISTED = 20  # entries of a list: about a screen
Names = tuple[str, ...]


def record(text: str) -> list[str]:
    """Split `text` as one CSV record, and return its cells that are not empty."""
    try:
        cells = next(csv.reader([text], skipinitialspace=True, strict=True), [])
    except csv.Error:
        raise click.UsageError(
            f"cannot read {text!r}. Separate entries by commas, and close each quote."
        ) from None
    return [cell.strip() for cell in cells if cell.strip()]


class Arguments:
    """The options of every command, as attributes. An option that the running command does not have
    keeps the default given here."""

    file = file2 = schema = cases = add = states = original = output = certificate = folder = ""
    model = against = directions = missing = incoherent = default = within = order_by = ""
    weights = derivation = format = to = outcome = why_not = at_least = formula = property_name = ""
    predictor = predictions = picture = outcome_column = ""
    court: str | None = None
    as_of: str | None = None
    against_court: str | None = None
    against_as_of: str | None = None
    every_court = False  # Without --court the command is about every law, not the top court's.
    law_by_id = True  # --id chooses the command's law.
    cut: float | None = None
    case: str | None = None
    case_id: str | None = None
    test: str | None = None
    atoms: str | None = None
    engine: Literal["sat", "smt"] = "sat"
    kind: Literal["axp", "cxp"] = "axp"
    models: Literal["CM", "CMprec"] = "CM"
    feature_count: int | None = None
    dimension_count: int | None = None
    court_count: int | None = None
    date_count: int | None = None
    hierarchy = ""
    any_order = no_reasons = False
    timeout: float | None = None
    json = everything = relabel = steps = smallest = shares = cover = sympy = False
    allow_incoherent = allow_empty = cautious = features = minimal = verbose = False
    limit: int | None = None
    max_cases: int | None = None
    folds = seed = main_reasons = 0
    budget: float | None = None
    keep: Names = ()
    prefer: Names = ()
    avoid: Names = ()
    fixed: Names = ()
    protected: Names = ()
    increase_only: Names = ()
    decrease_only: Names = ()
    unknown: Names = ()
    reason: Names = ()
    over: Names = ()
    dimensions: Names = ()
    pro: Names = ()
    con: Names = ()
    premises: Names = ()
    thresholds: Names = ()
    vary: Names = ()
    classes: Names = ()
    tried: Names = ()
    ignore: Names = ()
    cost: Mapping[str, float] | None = None  # still as text, which the library reads and checks
    values: Mapping[str, str] | None = None

    def __init__(self, given: Mapping[str, object]) -> None:
        vars(self).update({key: value for key, value in given.items() if value is not None})
        self.given = given
        self.notes: list[str] = []
        self.facts: dict[str, object] = {}  # keys for the JSON of every answer

    @property
    def question(self) -> str:
        """The property to verify of a reasoner."""
        return self.property_name or "cautious-monotonicity"

    @property
    def law_options(self) -> set[str]:
        """The names of the options that were given to choose a court's law."""
        return {name for name in ("court", "as_of") if getattr(self, name) is not None}

    @property
    def wants_all(self) -> bool:
        """Whether the user asked for the whole answer or for a listing, and not for one screen."""
        return any((self.verbose, self.everything, self.limit, self.cases, self.derivation))

    def most(self, default: int | None = LISTED) -> int | None:
        """Return how many entries to list: --limit if it is given, None for --all, and otherwise
        the `default`."""
        return self.limit or (None if self.everything else default)

    @property
    def search_seconds(self) -> float:
        """The processor time allowed to a search that may be very long. There is no such limit if
        the user has set one, or has asked for a whole answer."""
        lifted = self.timeout is not None or self.everything or self.minimal
        return inf if lifted else SEARCH_SECONDS

    @property
    def input_files(self) -> list[str]:
        """The files that the command reads, which no output may overwrite."""
        files = self.file, self.file2, self.schema, self.cases, self.add, self.states, self.original
        return list(filter(None, [*files, self.predictor, self.hierarchy, *self.code_files]))

    @property
    def code_files(self) -> list[str]:
        """The Python files that the options name."""
        names = self.model, self.against, self.property_name, *self.tried
        return list(filter(None, map(file_of, names)))
