"""Options that commands share, and the function that declares a command."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

import click

from cbr.cli.arguments import Names, record
from cbr.cli.code import file_of
from cbr.cli.running import TYPED, run
from cbr.reasoners import registry

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
MODELS = list(registry.MODELS)
PATH = click.Path(dir_okay=False)
_OTHER, _READING = "Other options", "Reading tables"
# A command's help begins with these options, those of its example, and any that it requires.
_COMMON = (
    "--case --id --cases --add --why-not --property --against --schema --outcome-column --protected"
    " --by --features --model --predictor --output --verbose --json"
)


class _Option(click.Option):
    def __init__(self, *args: Any, section: str = _OTHER, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[TYPED] = list(args)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Common options": [], _OTHER: []}
        common = {*_COMMON.split(), *(self.epilog or "").split()}
        for parameter in self.get_params(ctx):
            if (record := parameter.get_help_record(ctx)) and record[1]:
                title = getattr(parameter, "section", _OTHER)
                if parameter.required or common.intersection(parameter.opts):
                    title = "Common options"
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _once(_: click.Context, parameter: click.Parameter, given: tuple[object, ...]) -> object:
    """Return the value of an option that may be given only once, or None if it was not given."""
    if len(set(given)) > 1:
        raise click.UsageError(f"{parameter.opts[-1]} is given twice, and takes one value.")
    return given[0] if given else None


def option(flags: str, help: str, **settings: Any) -> Decorator:
    """Declare an option. Unless it is a flag or takes several values, giving it two different
    values is an error, where Click would silently keep the last."""
    if not settings.get("multiple") and not settings.get("is_flag"):
        default = [settings["default"]] if "default" in settings else None
        settings |= {"multiple": True, "callback": _once} | (
            {"default": default} if default else {}
        )
    return click.option(*flags.split(), help=help, cls=_Option, **settings)


def flag(flags: str, help: str, **settings: Any) -> Decorator:
    """Declare an option that takes no value."""
    return option(flags, help, is_flag=True, **settings)


def choice(flags: str, values: str | list[str], help: str, **settings: Any) -> Decorator:
    """Declare an option that takes one of these `values`, in upper or lower case."""
    choices = click.Choice(
        values.split() if isinstance(values, str) else values, case_sensitive=False
    )
    return option(flags, help, type=choices, **settings)


class _Model(click.Choice[str]):
    """The name of a built-in model, or FILE.py:NAME."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if str(value).lower().endswith(".py"):
            self.fail(f"say which reasoner in that file, as in {value}:NAME.", param, ctx)
        return value if file_of(value) else super().convert(value, param, ctx)


def model(flags: str, help: str, others: Sequence[str] = (), **settings: Any) -> Decorator:
    """Declare an option that names a built-in model, one of some `others`, or the user's own."""
    kind = _Model([*MODELS, *others], case_sensitive=False)
    help = f"{help} One of {', '.join(kind.choices)}. FILE.py:NAME runs your own."
    return option(flags, help, type=kind, metavar="NAME", **settings)


def names(flags: str, help: str, metavar: str = "A,B", **settings: Any) -> Decorator:
    """Declare an option that takes a list, given with commas or by repeating the option."""

    def split(_: click.Context, __: click.Parameter, given: Names) -> Names | None:
        return tuple(name for text in given for name in record(text)) if given else None

    return option(flags, help, multiple=True, callback=split, metavar=metavar, **settings)


def pairs(
    flags: str, help: str, metavar: str, alone: Container[str] = (), **settings: Any
) -> Decorator:
    """Declare an option that takes NAME=VALUE entries. A value in `alone` may be given without a
    name, and then applies to every name, under the key "*"."""

    def split(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
        entries = [
            (f"*={entry}" if entry in alone else entry).rpartition("=")
            for text in given
            for entry in record(text)
        ]
        if not all(name for name, _, _ in entries):
            raise click.BadParameter(f"write it as {metavar}.")
        found: dict[str, str] = {}
        for name, _sign, value in entries:
            if found.setdefault(name.strip(), value.strip()) != value.strip():
                raise click.BadParameter(f"{name.strip()!r} is given twice. Keep one.")
        return found

    return option(flags, help, multiple=True, callback=split, metavar=metavar, **settings)


file = click.argument("file", type=PATH)
engine = choice("--engine", "sat smt", "PySAT (the default) or Z3.", default="sat")
certificate = option("--certificate", "Write the evidence here.", type=PATH, metavar="FILE")
PREDICTOR = "A trained model: XGBoost's .json or .ubj, or LightGBM's text."
deployed = [
    names("--classes", "The outcome of each of its classes, in its order.", section="Reasoner"),
    option(
        "--cut",
        "The probability from which it gives the higher outcome (default: 0.5).",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="P",
        section="Reasoner",
    ),
    option(
        "--predictions",
        "The column with its real answers or scores, which ours must equal.",
        metavar="COLUMN",
        section="Reasoner",
    ),
]
predictor = [
    option("--predictor", PREDICTOR, type=PATH, metavar="FILE", section="Reasoner"),
    *deployed,
]
limits = [
    option("--limit", "List at most N.", type=click.IntRange(1), metavar="N"),
    flag("--all everything", "List them all."),
]
case = [
    option("--case", "A new case, as in deceived,damages=900.", metavar="FACTS"),
    option("--cases", "A file of new cases.", type=PATH, metavar="FILE"),
    option("--id case_id", "A case of the casebase, judged by all the others.", metavar="ID"),
]
reading = [
    option(
        "--schema", "What the table's columns mean.", type=PATH, metavar="FILE", section=_READING
    ),
    option("--outcome-column", "The column of outcomes.", metavar="NAME", section=_READING),
    option("--id-column", "The column of ids.", metavar="NAME", section=_READING),
    names("--ignore", "Columns to leave out.", section=_READING),
    choice(
        "--missing",
        "unknown error drop",
        "Cases with blanks are kept by default.",
        section=_READING,
    ),
    pairs(
        "--fill",
        "A value for a column's blanks, or median, or mode.",
        "COLUMN=VALUE",
        ("median", "mode"),
        section=_READING,
    ),
    names("--outcomes", "The outcomes or grades, lowest first.", "A,B,C", section=_READING),
    names(
        "--positive", "The outcomes that count as 1, or a cut-off like '>=0.7'.", section=_READING
    ),
    names(
        "--protected",
        'Columns that are no merits, to audit by group; "" for none.',
        section=_READING,
    ),
    names("--by", "Columns to group by, such as judges or offices.", "COLUMN", section=_READING),
    option("--count", "Each row stands for so many cases.", metavar="COLUMN", section=_READING),
    option(
        "--cluster",
        "Rows that share this value are not independent.",
        metavar="COLUMN",
        section=_READING,
    ),
    option(
        "--tolerance",
        "Amounts that differ by no more than this do not conflict.",
        metavar="X",
        section=_READING,
    ),
    option("--sheet", "The workbook's sheet.", metavar="NAME", section=_READING),
    choice("--decimal", ". ,", "The decimal mark, where it is ambiguous.", section=_READING),
    option("--encoding", "The file's, such as cp1250.", metavar="NAME", section=_READING),
    flag("--no-header", "The table has none; its columns are c1, c2, …", section=_READING),
    option(
        "--header-row",
        "The line that the header is on.",
        type=click.IntRange(1),
        metavar="N",
        section=_READING,
    ),
    names("--blank-values", "Codes for a blank, as in 9999 or age=-1.", section=_READING),
    option(
        "--court",
        "Use the law for this court (default: the top one).",
        metavar="NAME",
        section="Reasoner",
    ),
    option(
        "--as-of",
        "Use the law at the end of this day or year (default: the last).",
        metavar="DATE",
        section="Reasoner",
    ),
    option("--default", "AA-CBR's default outcome.", metavar="OUTCOME", section="Reasoner"),
    option(
        "--within",
        "Compare only cases that agree on this column.",
        metavar="COLUMN",
        section="Reasoner",
    ),
]
arguing = [
    choice(
        "--incoherent",
        "keep majority drop",
        "What AA-CBR does with twins (default: keep; majority in evaluate).",
        section="Reasoner",
    ),
    names(
        "--thresholds",
        "For AA-CBR: learn, a number of tree leaves, or age=25,age=45.",
        metavar="SPEC",
        section="Reasoner",
    ),
]
reasoning = [
    *reading,
    model(
        "--model",
        "The reasoner (default: the one that the file calls for).",
        section="Reasoner",
    ),
    flag(
        "--cautious",
        "Keep only the cases that surprise it (AA-CBR, its variants, or your own).",
        section="Reasoner",
    ),
    choice(
        "--directions",
        "learn solve",
        "For undeclared sides: correlation, or SAT.",
        section="Reasoner",
    ),
    option(
        "--at-least",
        "Ask only whether the outcome is at least this.",
        metavar="GRADE",
        section="Reasoner",
    ),
    *arguing,
]


def output(help: str, **settings: Any) -> Decorator:
    """Declare the option `-o FILE`."""
    return option("-o --output", help, type=PATH, metavar="FILE", **settings)


def command(
    handler: str,
    help: str,
    *parameters: Decorator | list[Decorator],
    example: str,
    unknown: Mapping[str, object] | None = None,
    light: bool = False,
) -> click.Command:
    """Declare a command with these `parameters`, and a `help` text that ends in an `example`.

    The `handler` is "module:function" in `cbr.cli.handlers`, and the command has the function's
    name. `unknown` holds the JSON keys to print if a limit stops the command. The handler of a
    `light` command gets `Arguments` instead of `Inputs`, so it does not wait for the reasoners.
    """

    def callback(**given: object) -> None:
        run(handler, given, unknown or {}, light)

    decorated: Callable[..., None] = callback
    shared = [
        flag("--verbose", "Print the whole answer, not just one screen.", envvar="CBR_VERBOSE"),
        flag("--json", "Print one JSON document."),
        option("--timeout", "Stop after this long.", type=click.FloatRange(0), metavar="SECONDS"),
    ]
    for entry in reversed([*parameters, shared]):
        for decorate in reversed(entry if isinstance(entry, list) else [entry]):
            decorated = decorate(decorated)
    name, epilog = handler.partition(":")[2], f"\b\nExample:\n  cbr {example}"
    return click.command(name, _Command, help=help, epilog=epilog)(decorated)
