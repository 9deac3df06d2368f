"""Commands that make pictures and files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cbr.cli import options as o
from cbr.cli.verify import PROPERTY

if TYPE_CHECKING:
    from cbr.cli.inputs import Inputs
    from cbr.present.text.reply import Reply

_FORMATS = {
    ".svg": "svg",
    ".dot": "dot",
    ".gv": "dot",
    ".apx": "apx",
    ".af": "iccma",
    ".i23": "iccma",
}
_OWN_PICTURES = {"attacks": "attacks", "hierarchy": "findings"}  # and the ability that each needs


def _really(given: Inputs) -> str:
    """Describe the real decision on the case that --id names, or return "" without --id."""
    from cbr.present.answers.prediction import really

    return "" if given.case_id is None else str(really(given.casebase, given.case_id)[0])


def _picture(given: Inputs, kind: str) -> Any:
    from bcl.errors import InputError
    from cbr.present.pictures import graphs
    from cbr.present.text.drawing import NODES

    most = given.limit or NODES
    if kind == "counterexample":
        from cbr.verification.search import verify

        result = verify(given.verified, given.question)
        if result or result.counterexample is None:
            raise InputError(
                f"{given.file}: the property holds, so there is no counterexample to draw."
            )
        return graphs.counterexample_graph(result.counterexample, most)
    if kind == "conflicts":
        consistency = given.reasoner.check()
        consistency.require_counts()
        return graphs.conflict_graph(consistency, given.limit or most // 2)
    reasoner, case = given.one_case()
    if kind == "regions":
        from cbr.present.pictures.regions import regions

        judge = given.able("precedents", "a picture of regions", reasoner)
        return regions(judge, given.dimensions, case, _really(given))
    if kind == "hierarchy":
        from cbr.reasoners.fitting import wording

        return wording(given.able("findings", "this picture", reasoner)).picture(case, most)
    from cbr.reasoners.aacbr.export import attack_graph, dispute_tree

    arguing = given.able("attacks", "this picture", reasoner)
    if kind == "attacks":
        return attack_graph(arguing, case, most)
    if case is None:
        raise InputError("a dispute tree is about one case. Add --case FACTS or --id ID.")
    return dispute_tree(arguing.dispute(case), most)


@o.command(
    o.file,
    o.choice(
        "--kind",
        "attacks tree conflicts counterexample regions hierarchy",
        "What to draw (default: attacks, conflicts or the hierarchy, by the model).",
    ),
    o.choice(
        "--format", "svg dot apx iccma", "The format (default: by the name after -o, or svg)."
    ),
    o.output("Write it here."),
    o.case,
    o.names("--dimensions", "The two axes of the regions."),
    PROPERTY,
    o.option(
        "--limit",
        "Draw at most N nodes (default: 30, or 15 cases in conflict).",
        type=click.IntRange(2, 1000),
        metavar="N",
    ),
    o.reasoning,
    example="draw examples/crimes.yaml --case homicide,self_defence -o attacks.svg",
)
def draw(given: Inputs) -> Reply:
    """Draw the attacks, a dispute tree, conflicts, a counterexample or forced regions."""
    from bcl.errors import InputError

    format = given.format or _FORMATS.get(Path(given.output or "a.svg").suffix.lower())
    if format is None:
        raise InputError(
            f"{given.output}: end its name in {', '.join(_FORMATS)}, or give --format."
        )
    if format in ("apx", "iccma"):
        from cbr.reasoners.aacbr.export import export_framework

        reasoner, case = given.one_case()
        return given.write(
            export_framework(given.able("attacks", "a framework", reasoner), format, case)
        )
    kind = given.kind or ("regions" if given.dimensions else None)
    own = (kind for kind, ability in _OWN_PICTURES.items() if given.reasoner.can(ability))
    kind = kind or next(own, "conflicts")
    if kind == "regions" and format == "dot":
        raise InputError("regions are no graph, so they have no DOT form. Write them as SVG.")
    picture = _picture(given, kind)
    if given.case_id is not None and kind in ("attacks", "tree", "hierarchy"):
        picture = picture.captioned(_really(given))
    return given.write(getattr(picture, format))


@o.command(
    o.file,
    o.output("Write the page here (.html).", required=True),
    o.case,
    o.option("--order-by", "Show conflicts over time, such as by year.", metavar="COLUMN"),
    o.option(
        "--budget",
        "Seconds for each section (default: it skips work that is too large).",
        type=click.FloatRange(0),
        metavar="SECONDS",
    ),
    o.predictor,
    o.reasoning,
    example="report examples/loans.csv --schema examples/loans.schema.yaml -o audit.html",
)
def report(given: Inputs) -> Reply:
    """Write the whole audit as one HTML page."""
    from bcl.errors import InputError, at
    from cbr.present.html.asked import Asked
    from cbr.present.html.building import page
    from cbr.present.html.subject import Subject

    target = Path(given.output)
    if target.suffix.lower() not in (".html", ".htm") and (target.is_file() or not target.exists()):
        raise InputError(f"{given.output}: the report is a web page. End its name in .html.")
    given.beside = True
    judged, reasoner = given.judged() if given.has_case else (), given.reasoner
    asked = [Asked(*case, own=given.case_id is not None) for case in judged]
    with at(given.file):
        subject = Subject(reasoner, given.budget, given.order_by or None)
    return given.write(page(subject, asked, given.held if given.predictor else None))


@o.command(
    click.argument("folder", type=click.Path(file_okay=False), default="examples"),
    example="examples",
)
def examples(given: Inputs) -> Reply:
    """Copy the example casebases into a folder."""
    from bcl.errors import InputError
    from cbr.files.write import write_file
    from cbr.present.text.reply import Reply

    package, folder = Path(__file__).parents[1], Path(given.folder)
    # A wheel carries them inside the package; a checkout keeps them beside it.
    source = next(
        place for place in (package / "examples", package.parent / "examples") if place.is_dir()
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot make it ({error.strerror}). Choose another folder."
        ) from None
    lines, files = [], sorted(path for path in source.iterdir() if path.is_file())
    for path in files:
        if not (kept := (folder / path.name).exists()):
            write_file(folder / path.name, path.read_bytes())
        lines.append(f"{'Kept the existing' if kept else 'Wrote'} {folder / path.name}")
    return Reply({"files": [str(folder / path.name) for path in files]}, lines)


@click.command(epilog='\b\nExample:\n  eval "$(cbr completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script for tab completion."""
    from click.shell_completion import get_completion_class

    complete = get_completion_class(shell)
    assert complete is not None
    click.echo(
        complete(
            click.get_current_context().find_root().command, {}, "cbr", "_CBR_COMPLETE"
        ).source()
    )
