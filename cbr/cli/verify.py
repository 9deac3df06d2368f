"""Commands that ask where a reasoner misbehaves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from cbr.cli import options as o
from cbr.cli import trained
from cbr.reasoners.registry import MODELS, VERIFIED, able

if TYPE_CHECKING:
    from cbr.cli.inputs import Inputs
    from cbr.present.text.reply import Reply

PROPERTY = o.option(
    "--property property_name",
    "cautious-monotonicity (the default), cut, cumulativity, rational-monotonicity, monotonicity, "
    "nearest-cases, own-cases, a-fortiori or respects-precedent. With --predictor: the"
    " last two, or bias; by default, all three.",
    metavar="NAME",
)


@o.command(
    click.argument("file", type=o.PATH, required=False),
    PROPERTY,
    o.option(
        "--features", "Search all casebases over N features.", type=click.IntRange(0), metavar="N"
    ),
    o.option(
        "--max-cases",
        "Of those, only ones with at most K cases.",
        type=click.IntRange(0),
        metavar="K",
    ),
    o.flag("--allow-incoherent", "Of those, also ones with twins or conflicts."),
    o.flag("--allow-empty", "Of those, also ones with a case that has no features."),
    o.output("Write the counterexample's cases as a casebase."),
    o.certificate,
    o.predictor,
    o.names("--vary", "With --predictor: the features to test for a-fortiori or bias."),
    o.limits,
    o.reasoning,
    example="verify examples/crimes.yaml",
    unknown={"holds": None, "counterexample": None},
)
def verify(given: Inputs) -> Reply:
    """Find a counterexample to a property, or prove that there is none."""
    from bcl.errors import InputError
    from cbr.definitions.properties import as_property
    from cbr.present.answers import verification
    from cbr.present.answers.directions import model_name
    from cbr.present.text.reply import attempt

    if given.predictor:
        return trained.verified(given)
    if given.vary:
        raise InputError("--vary goes with --predictor.")
    property = as_property(given.question)
    model = given.model or VERIFIED
    bounds: dict[str, Any] = {
        "max_cases": given.max_cases,
        "incoherent": given.allow_incoherent,
        "empty_case": given.allow_empty,
    }
    if bool(given.file) != (given.features is None):
        raise InputError("give either a casebase file or --features N.")
    if not given.file:
        from cbr.verification.synthesis import verify_all

        if given.arguing or given.default:
            raise InputError(
                "with --features the default is -, and twins are admitted by --allow-incoherent."
            )
        if reading := sorted(given.source().keys() - {"path"}):
            raise InputError(f"--{reading[0].replace('_', '-')} is for a file, not for --features.")
        given.facts["model"], bounds["features"] = model, given.features
        result = verify_all(model=model, property=property, **bounds)
        reply = verification.verification(result, property, MODELS[model].title)
        reply.add(
            given.certify(
                result.holds, "verify-all", model=model, property=property.name, options=bounds
            )
        )
    else:
        from cbr.verification.search import verify

        if given.max_cases is not None or any(bounds.values()):
            raise InputError(
                "--max-cases, --allow-incoherent and --allow-empty go with --features N."
            )
        reasoner = given.verified
        result = verify(reasoner, property, given.most(1))
        trivial = (
            attempt(lambda: verification.triviality(reasoner, property)) if result.holds else ""
        )
        name = model_name(reasoner)
        if verification.learns_sides(reasoner, property):
            name += ", with sides learned from the data"
        reply = verification.verification(result, property, name, trivial or "")
        reply.add(given.certify(result.holds, "verify", property=property.name))
    if given.output and (found := result.counterexample):
        from cbr.files.save import save

        cases = found.reasoner.casebase if found.synthesised else found.responsible
        if cases.within:
            given.notes.append(
                f"{given.output} does not hold each group's learned directions, so it may not show"
                " the failure by itself."
            )
        cases = cases.with_vocabulary(found.sides) if found.sides and not cases.within else cases
        save(cases, given.output, given.input_files, declared=True)
        reply.add(given.written())
        if found.reasoner.model != VERIFIED:
            given.notes.append(
                f"To see the failure in {given.output}, add --model {found.reasoner.model}."
            )
    return reply


@o.command(
    o.file,
    click.argument("file2", type=o.PATH, required=False),
    o.choice("--against", o.MODELS, "The second reasoner."),
    o.predictor,
    o.limits,
    o.reasoning,
    example="compare examples/trade-secrets.yaml --model reason --against result",
    unknown={"equivalent": None, "differences": []},
)
def compare(given: Inputs) -> Reply:
    """Where do two reasoners, or two versions of a casebase, differ?"""
    from cbr.present.answers.comparison import comparison
    from cbr.present.answers.directions import model_name
    from cbr.verification.compare import compare

    first, second = given.pair()
    given.facts["against"] = second.model
    names = (
        model_name(r) + (f" on {path}" if given.file2 else "")
        for r, path in ((first, given.file), (second, given.file2))
    )
    return comparison(
        compare(first, second), (next(names), next(names)), given.most(), first.casebase
    )


@o.command(
    o.file,
    o.choice(
        "--model",
        [*o.MODELS, "tree", "logistic", "majority"],
        "Only these models; repeat it for several.",
        multiple=True,
    ),
    o.option(
        "--folds",
        "The number of folds (default: 5).",
        type=click.IntRange(2),
        default=5,
        metavar="K",
    ),
    o.option("--seed", "For the split into folds.", type=click.IntRange(0), default=0, metavar="N"),
    o.reading,
    o.arguing,
    example="evaluate examples/loans.csv --schema examples/loans.schema.yaml --folds 3",
    unknown={"scores": None},
)
def evaluate(given: Inputs) -> Reply:
    """Cross-validate the models side by side.

    Here AA-CBR keeps the majority of twins and tunes its thresholds inside each fold. For the
    plain definition, give --thresholds none --incoherent keep.
    """
    from dataclasses import asdict
    from importlib.util import find_spec

    from bcl.errors import InputError
    from cbr.evaluation import evaluate
    from cbr.present.text.reply import Reply
    from cbr.present.text.words import columns

    options = given.arguing
    if options and given.model and not set(given.model) & set(able(min(options))):
        raise InputError(f"--{min(options)} is for AA-CBR, which is not among the models.")
    if options.get("thresholds") == "none":
        options["thresholds"] = None
    scores = evaluate(given.casebase, given.model or (), given.folds, given.seed, **options)
    rows = [
        (
            s.model,
            f"{s.accuracy:.1%}",
            f"{s.balanced_accuracy:.1%}",
            f"{s.decided:.1%}",
            "-" if s.accuracy_when_decided is None else f"{s.accuracy_when_decided:.1%}",
            f"{s.size:,.1f} {s.unit}",
        )
        for s in scores
    ]
    title = (
        f"{given.folds}-fold cross-validation on {len(given.casebase):,} cases. An undecided case"
        " counts as wrong."
    )
    if "thresholds" not in options and any(s.model in able("thresholds") for s in scores):
        given.notes.append(
            "Here AA-CBR may learn thresholds, inside each fold. Other commands learn them only"
            " with --thresholds learn --incoherent majority. For the plain definition, give"
            " --thresholds none --incoherent keep."
            if find_spec("sklearn")
            else "AA-CBR usually does better with learned thresholds: pip install scikit-learn"
        )
    header = ("model", "accuracy", "balanced", "decided", "right when decided", "size")
    key = ["Balanced accuracy gives each outcome the same weight."]
    if any(s.model == "majority" for s in scores):
        key.append("The majority model always gives the commonest outcome.")
    table = columns(rows, header)
    return Reply({"scores": list(map(asdict, scores))}, [title, *table, " ".join(key)])
