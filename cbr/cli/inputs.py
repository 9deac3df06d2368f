"""Turn a command's options into the library's objects."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from bcl.errors import InputError, at
from bcl.space.features import Feature
from bcl.space.vocabulary import Situation, Vocabulary
from cbr.casebase import Casebase
from cbr.cli.arguments import Arguments, record
from cbr.cli.code import file_of, named
from cbr.definitions.language import Property
from cbr.definitions.properties import PropertyLike, as_property
from cbr.files.load import load, load_cases
from cbr.files.write import check_outputs, write_file
from cbr.inquiries import accounts, predictions
from cbr.present.answers import prediction
from cbr.present.answers.consistency import sides
from cbr.present.answers.directions import learned_directions
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.present.wording.trained import is_trained
from cbr.reasoners.aacbr.reasoner import AACBR
from cbr.reasoners.answers import Prediction
from cbr.reasoners.base import Reasoner, require
from cbr.reasoners.cautious import cautious
from cbr.reasoners.fitting import fit, seen_by
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.reasoners.precedent.sides import solve_sides
from cbr.reasoners.registry import MODELS, OWN, VERIFIED, cautious_form
from cbr.reasoners.within import Within

if TYPE_CHECKING:
    from cbr.predictors.held import Held


Family = TypeVar("Family", bound=Reasoner)
_READING = (
    "schema",
    "outcome_column",
    "id_column",
    "ignore",
    "missing",
    "fill",
    "positive",
    "sheet",
    "decimal",
    "encoding",
    "no_header",
    "header_row",
    "blank_values",
    "default",
    "within",
    "outcomes",
    "by",
    "count",
    "cluster",
    "tolerance",
)


def parse_case(
    text: str, vocabulary: Vocabulary, findings: Sequence[str] = ()
) -> dict[str, object]:
    """Parse the `text` of `--case` into a mapping from features, and any of these `findings`, to
    values."""
    if findings:
        vocabulary = vocabulary.with_features([*vocabulary, *map(Feature, findings)])
    case: dict[str, object] = {}
    alike = Counter(map(str.casefold, vocabulary.names))
    spelt = {name.casefold(): name for name in vocabulary.names if alike[name.casefold()] == 1}
    for entry in record(text):
        if case and entry.isdecimal() and entry not in vocabulary:
            raise InputError(
                f"a comma ends an entry, so {entry!r} stands alone. Write numbers like 1500.5."
            )
        name, equals, value = (
            (entry, "", "") if entry in vocabulary else map(str.strip, entry.partition("="))
        )
        if name.casefold() in map(str.casefold, vocabulary.aside):
            continue
        name = name if name in vocabulary else spelt.get(name.casefold(), name)
        if not equals:
            vocabulary.factor(name)
        name = vocabulary.names[vocabulary.index(name)]
        if case.setdefault(name, value if equals else True) != (value if equals else True):
            raise InputError(f"{name!r} is given twice. Keep one.")
    return case


def _as_in_table(value: object, feature: Feature, casebase: Casebase) -> object:
    """Return a `value` such as 5%, (1200) or 3 years 6 months as the number that it would be in
    the table of the `casebase`. Any other value is returned as it is."""
    if feature.kind != "numeric" or not isinstance(value, str) or re.fullmatch(r"[-\d.,]*", value):
        return value
    import polars as pl

    from cbr.reading.numbers import lengths, numbers  # which needs Polars

    cell, schema = pl.Series([value]), casebase.origin.schema
    (length,), unit = lengths(cell)
    if length is not None and schema and schema.units.get(feature.name) == unit:
        return length
    (amount,) = numbers(cell, ".")
    unclear = schema and schema.european and re.search("[.,]", value)
    return value if amount is None or unclear else amount


def protecting(casebase: Casebase, names: Iterable[str]) -> tuple[Casebase, tuple[str, ...]]:
    """Return the `casebase` with the columns in `names` marked as protected, and the exact names of
    those columns. A column that the schema declares as a feature is still compared."""
    table, vocabulary, schema = casebase.origin.table, casebase.vocabulary, casebase.origin.schema
    exact = tuple(
        table.named(n) if table and n not in vocabulary else vocabulary.names[vocabulary.index(n)]
        for n in names
    )
    marked = [n for n in exact if table and schema and n not in schema.features]
    features = (replace(f, protected=True) if f.name in exact else f for f in vocabulary)
    casebase = casebase.with_vocabulary(vocabulary.with_features(features))
    return replace(casebase, marked=tuple(dict.fromkeys([*casebase.marked, *marked]))), exact


class Inputs(Arguments):
    """The options, with the casebases, reasoners and cases that they name."""

    def __init__(self, given: Mapping[str, object]) -> None:
        super().__init__(given)
        self.sides, self.asks_bias = Reply(), False
        self.beside = False  # a --predictor stands beside the reasoner, and not in its place
        check_outputs(list(filter(None, [self.output, self.certificate])), self.input_files)
        for option in ("classes", "cut", "predictions"):
            if getattr(self, option) and not self.predictor:
                raise InputError(f"--{option} goes with --predictor.")
        if self.cautious and (self.model or not self.file) and not file_of(self.model):
            self.model = self._cautious(self.model or VERIFIED)

    def _cautious(self, model: str) -> str:
        if not issubclass(MODELS[model].kind, AACBR):
            raise InputError(
                f"--cautious is for AA-CBR and its variants, but this is {MODELS[model].title}."
                " See --model."
            )
        return cautious_form(model)

    def resolved(self, model: str) -> object:
        """Return what `fit` takes for the name of a `model`. For FILE.py:NAME that is the user's
        code, in its cautious form if it is the first reasoner and --cautious is given."""
        if not file_of(model):
            return model
        own = named(model)
        return cautious(own) if self.cautious and model is self.model else own

    @cached_property
    def asked(self) -> Property:
        """The property to verify."""
        return as_property(cast(PropertyLike, named(self.question)))

    def _unnamed(self, casebase: Casebase, arguing: bool) -> str:
        """Return the model to use when --model names none. `arguing` asks for one of AA-CBR's
        family."""
        own = issubclass(MODELS[casebase.model].kind, AACBR) or not (arguing or self.cautious)
        model = casebase.model if own else VERIFIED
        return self._cautious(model) if self.cautious else model

    def source(self, path: str | None = None) -> dict[str, Any]:
        """Return the keyword arguments with which `load` reads `path`, or else the command's
        file."""
        aside = [name for name in (self.order_by, self.weights) if name]
        options = {key: self.given.get(key) for key in _READING} | {"aside": aside}
        if self.predictions and self.predictions != self.outcome_column:
            options["ignore"] = (*self.ignore, self.predictions)
        options = {key: value for key, value in options.items() if value}
        if self.given.get("protected") is not None and not (self.asks_bias and self.protected):
            options["protected"] = self.protected
        return {"path": path or self.file} | options

    def read(self, path: str) -> Casebase:
        """Load the casebase at `path` with the command's options, and keep its notes."""
        casebase = load(**self.source(path))
        if self.asks_bias and self.protected:  # a declared feature stays, to be asked about
            with at(path):
                casebase, self.protected = protecting(casebase, self.protected)
        self.notes += casebase.notes
        return casebase

    @cached_property
    def filed(self) -> Casebase:
        """All the cases in the command's file."""
        return self.read(self.file)

    @cached_property
    def casebase(self) -> Casebase:
        """The cases that the command reasons from: those of its file or, with courts, one law."""
        return self.law(self.filed, self.court, self.as_of, self.model)

    def law(self, filed: Casebase, court: str | None, as_of: str | None, model: str) -> Casebase:
        """Return the law for a `court` `as_of` a date, and note which it is. Cases that were
        `filed` without courts are returned as they are."""
        if filed.courts is None and court is None and as_of is None:
            return filed

        # What courts need would slow the start of every small command.
        from cbr.cli.law import chosen_law

        return chosen_law(self, filed, court, as_of, model)

    def cited(self, judge: Reasoner, case: Situation) -> Reply:
        """Report which decisions bind a `judge` on a `case`. The reply is empty without courts."""
        if self.casebase.in_force is None:
            return Reply()
        from cbr.inquiries.courts import cited  # as in `law`

        blank = {*case.blank, *case.vocabulary.indices(self.ranges)}
        return cited(self.casebase, judge, replace(case, blank=tuple(sorted(blank))))

    def with_authorities(self, reply: Reply, judge: Reasoner, cases: Situation | Casebase) -> Reply:
        """Add which decisions bind the `cases` to a `reply` with a `judge`'s predictions."""
        if self.casebase.in_force is None:
            return reply
        from cbr.inquiries.courts import with_authorities  # as in `law`

        return with_authorities(reply, self.casebase, judge, cases)

    @property
    def arguing(self) -> dict[str, Any]:
        """The options for AA-CBR, as keyword arguments for `fit`."""
        spec, options = self.thresholds, dict[str, Any](incoherent=self.incoherent)
        if spec and all("=" in entry for entry in spec):
            options["thresholds"] = {}
            for name, _, value in (entry.rpartition("=") for entry in spec):
                options["thresholds"].setdefault(name.strip(), []).append(value.strip())
        elif len(set(spec or ())) > 1:
            raise InputError("--thresholds takes learn, a number, or entries like age=25.")
        elif spec:
            options["thresholds"] = int(spec[0]) if spec[0].isdecimal() else spec[0]
        return {key: value for key, value in options.items() if value}

    def fitted(self, casebase: Casebase, model: str | None, shared: bool = False) -> Reasoner:
        """Fit a `model` to a `casebase` with the command's options. An option that the model does
        not take is an error, unless the options are `shared` with another of the command's
        models."""
        model = model or self._unnamed(casebase, bool(self.arguing) and not shared)
        entry, solving = MODELS.get(model, OWN), self.directions == "solve"
        options = {key: value for key, value in self.arguing.items() if key in entry.options}
        refused = [f"--{key} is for AA-CBR" for key in self.arguing if key not in options]
        with at(str(casebase.origin.path or "")):
            if solving and not issubclass(entry.kind, Precedent):
                solving = False
                refused.append("--directions solve is for the reason model")
            if refused and not shared:
                raise InputError(
                    f"{refused[0]} and the like, but this is {entry.title}. See --model."
                )
            if solving:
                found = solve_sides(casebase, model)
                casebase, self.sides = found.casebase, sides(found)
            reasoner = fit(casebase, self.resolved(model), **options)
        if self.case_id is None:  # otherwise the notes are those of its judge
            self.notes += [
                note for note in accounts.notes(wording(reasoner)) if note not in self.notes
            ]
        self.facts.setdefault("model", model)
        self.facts["directions_learned"] = bool(reasoner.learned or casebase.solved)
        return reasoner

    @cached_property
    def reasoner(self) -> Reasoner:
        """The reasoner that answers the command, after any split by --at-least."""
        return self.split(self.whole)

    @cached_property
    def whole(self) -> Reasoner:
        """The reasoner with all its grades, before any split by --at-least."""
        if self.predictor and not self.beside:
            return self.whole_model
        return self.fitted(self.casebase, self.model)

    @cached_property
    def held(self) -> Held:
        """The trained model that --predictor names, matched to the casebase."""

        # What reads trained models would slow the start of every small command.
        from cbr.predictors.held import Held

        stated = self.classes or None, self.cut, self.predictions or None
        held = Held(self.casebase, self.predictor, None, *stated)
        self.notes += wording(held).notes()
        self.facts |= {"predictor": self.predictor, "cut": held.cut}
        return held

    @property
    def whole_model(self) -> Held:
        """The trained model, for use in place of a reasoner. Options that only a reasoner takes are
        refused."""
        for option in ("model", "cautious", "directions", "at_least", "incoherent", "thresholds"):
            if self.given.get(option):
                raise InputError(
                    f"--{option.replace('_', '-')} is for a reasoner, not for --predictor."
                )
        self.facts |= {"model": self.held.model, "directions_learned": bool(self.held.learned)}
        return self.held

    def split(self, reasoner: Reasoner) -> Reasoner:
        """Return the `reasoner` split into two outcomes at the grade that --at-least names, or
        unchanged without that option."""
        if not self.at_least:
            return reasoner

        # What fits a card would slow the start of every small command.
        from cbr.reasoners.scorecard.reasoner import Scorecard

        with at("--at-least"):
            if isinstance(reasoner, Scorecard | Within) and wording(reasoner).suggests:
                return reasoner.split(self.at_least)
            return require(reasoner, Precedent, "it").split(self.at_least)

    @cached_property
    def verified(self) -> Reasoner:
        """The reasoner whose properties are asked about: AA-CBR, unless it cannot take the
        cases."""
        casebase = self.casebase
        own = casebase.vocabulary.graded or casebase.blanks is not None
        return self.split(self.fitted(casebase, self.model or self._unnamed(casebase, not own)))

    @cached_property
    def ranges(self) -> dict[str, tuple[str | None, str | None] | None]:
        """The features that --unknown names, each with any range, as in income=10..40."""
        found: dict[str, tuple[str | None, str | None] | None] = {}
        for entry in self.unknown:
            name, _, span = (
                (entry, "", "") if entry in self.whole.vocabulary else entry.partition("=")
            )
            low, dots, high = (part.strip() or None for part in span.partition(".."))
            if span and not dots:
                raise InputError(
                    f"--unknown: write a range as {name}=LOW..HIGH; an end may be left out."
                )
            found[name.strip()] = (low, high) if span else None
        return found

    def require(self, family: type[Family], purpose: str, other: Reasoner | None = None) -> Family:
        """Return the command's reasoner, or an `other` one, if it is of this `family`. Otherwise
        raise `InputError`, naming the `purpose`."""
        reasoner = other or self.reasoner
        with at(self.file):
            return require(reasoner, family, purpose)

    def real_decision(self, judge: Reasoner, predicted: Prediction | None = None) -> Reply:
        """Report the real outcome of the case that --id names, beside what a `judge` has
        `predicted` from the other cases. Without --id the reply is empty."""
        if (name := self.case_id) is None:
            return Reply()
        if self.predictor:  # A trained model does not judge a case by the other cases.
            line = prediction.was_decided(self.casebase, name) + "."
        else:
            line = predictions.really(self.casebase, name, judge, predicted)
        return Reply({"real_outcome": self.casebase[name].outcome}, [line])

    def directions_used(self) -> Reply:
        """Return the note on the directions that were solved for, or else learned."""
        return self.sides if self.sides.blocks else learned_directions(self.reasoner)

    @property
    def has_case(self) -> bool:
        """Whether a case was given. Giving it in two ways is an error."""
        given = [self.case is not None, bool(self.cases), self.case_id is not None]
        if sum(given) > 1:
            raise InputError("give only one of --case, --cases and --id.")
        return any(given)

    def new_cases(self, path: str) -> Casebase:
        """Load the new cases at `path` in the casebase's vocabulary, and keep their notes."""
        cases = load_cases(path, self.whole.casebase, self.whole.takes.unseen and not self.add)
        self.notes += [f"{path}: {note}" for note in cases.notes]
        if self.add:
            return cases
        self.notes += [f"{path}: {note}" for note in prediction.on_findings(self.whole, cases)]
        if cases.courts and any("court" in c.details for c in cases):
            self.notes.append(f"{path}: every case is judged by that one law, whatever its court.")
        return cases

    def judged(self) -> Iterator[tuple[str, Reasoner, Situation]]:
        """Yield each case that was asked about, as its name, the reasoner that judges it, and its
        facts."""
        if not self.has_case:
            raise InputError("say which case: --case FACTS, --cases FILE or --id ID.")
        reasoner, vocabulary = self.reasoner, self.reasoner.vocabulary
        if self.cases:
            for case in self.new_cases(self.cases):
                asserts = reasoner.findings and case.outcome is None
                judge = reasoner.asserting(case.findings) if asserts else reasoner
                yield case.id, *self._taken(judge, seen_by(reasoner, case.situation))
            return
        with at(f"{self.file}: {'--id' if self.case is None else '--case'}"):
            if self.case is None:
                judge = self.split(self.whole.without(name := str(self.case_id)))
                self.notes += [n for n in accounts.notes(wording(judge)) if n not in self.notes]
                situation = seen_by(judge, reasoner.casebase[name].situation)
            else:
                unknown = vocabulary.indices(self.ranges or self.dimensions)
                values, blank = parse_case(self.case, vocabulary, reasoner.findings), list[int]()
                asserted = {name: values.pop(name) for name in reasoner.findings if name in values}
                name, judge = "new", reasoner.asserting(asserted)
                if is_trained(reasoner):  # it takes debt=missing, as its advice writes a blank
                    for gone in reasoner.named_blanks(values):
                        blank.append(vocabulary.index(gone))
                        del values[gone]
                elif wording(reasoner).suggests:  # a scorecard takes debt= as a blank
                    blank = [vocabulary.index(key) for key, value in values.items() if value == ""]
                    values = {key: value for key, value in values.items() if value != ""}
                for key, value in values.items():
                    values[key] = _as_in_table(
                        value, vocabulary[vocabulary.index(key)], reasoner.casebase
                    )
                situation = vocabulary.situation(values, [*unknown, *blank])
                situation = replace(situation, blank=tuple(blank))
                if not unknown and not blank and reasoner.casebase.constraints:
                    reasoner.situation(situation)
        yield name, *self._taken(judge, situation)

    def _taken(self, judge: Reasoner, situation: Situation) -> tuple[Reasoner, Situation]:
        """Let a trained model take a blank by its own branch, where a reasoner calls it unknown."""
        if situation.blank and is_trained(judge):
            return judge.taking(situation, self.ranges)
        return judge, situation

    def one_case(self) -> tuple[Reasoner, Situation | None]:
        """Return the judging reasoner and the situation, for a command that takes at most one case.
        The situation is None if no case was given."""
        cases = list(self.judged()) if self.has_case else [("", self.reasoner, None)]
        if len(cases) != 1:
            raise InputError(
                f"{self.cases}: this needs exactly one case, and the file has {len(cases)}."
            )
        return cases[0][1], cases[0][2]

    def pair(self) -> tuple[Reasoner, Reasoner]:
        """Return the two reasoners that `cbr compare` compares."""
        first = second = self.casebase
        other_law = self.against_court is not None or self.against_as_of is not None
        if self.predictor:
            if self.file2 or self.against or self.at_least or other_law:
                raise InputError(
                    "--predictor is compared with one reasoner on one file, in all its grades."
                )
            return self.fitted(first, self.model), self.held
        if self.file2 or self.against or other_law:
            filed = self.read(self.file2) if self.file2 else self.filed
            court, as_of = self.against_court or self.court, self.against_as_of or self.as_of
            second = self.law(filed, court, as_of, self.against or self.model)
            if second.in_force:
                self.facts |= {"against_court": second.in_force.court, "against_as_of": as_of}
        else:
            raise InputError(
                "say what to compare it with: a second file, --against MODEL, or --predictor FILE."
                + (" Or give --against-court or --against-as-of." if first.courts else "")
            )
        sides = (first, self.model), (second, self.against or self.model)
        one, other = (self.split(self.fitted(*side, True)) for side in sides)
        return one, other

    def write(self, text: str) -> Reply:
        """Write `text` to the file named by -o or, without that, return it for standard output."""
        if not self.output:
            return Reply({"text": text})
        write_file(self.output, text, self.input_files)
        return self.written()

    def written(self) -> Reply:
        """Return the note that the output file was written."""
        return Reply({"output": self.output}, [f"Wrote {self.output}."])
