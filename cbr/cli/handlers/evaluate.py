"""The commands `evaluate` and `reproduce`, which both cross-validate reasoners."""

from collections.abc import Iterable
from importlib.util import find_spec
from math import inf
from shlex import quote

from bcl.errors import InputError
from bcl.options import default_limit
from cbr import evaluation, reproduction
from cbr.cli.code import named
from cbr.cli.inputs import Inputs
from cbr.files.save import save
from cbr.inquiries import accounts
from cbr.present.answers import scores, trained
from cbr.present.text.blocks import hint
from cbr.present.text.reply import Listed, Reply
from cbr.present.wording.families import wording
from cbr.reasoners.fitting import fit
from cbr.reasoners.registry import taking
from solvers.runtime.limits import Enumeration


def _argue(models: Iterable[str]) -> bool:
    """Return whether any of these `models` is AA-CBR or a variant of it."""
    return not set(taking("thresholds")).isdisjoint(models)


def evaluate(given: Inputs) -> Reply:
    """Cross-validate the models side by side."""

    options = given.arguing
    if options and given.tried and not _argue(given.tried):
        raise InputError(f"--{min(options)} is for AA-CBR, which is not among the models.")
    if options.get("thresholds") == "none":
        options["thresholds"] = None
    models = list(map(named, given.tried))
    rounds = evaluation.fold_by_fold(given.casebase, models, given.folds, given.seed, **options)
    with default_limit(given.search_seconds):
        with default_limit(inf):  # one fold is the least that can be shown
            first = next(rounds)
        later = Listed.of(Enumeration(rounds))
    found = [first, *later.entries][-1]
    if "thresholds" not in options and _argue(score.model for score in found):
        given.notes.append(
            "Here AA-CBR may learn thresholds, inside each fold. Other commands learn them only"
            " with --thresholds learn --incoherent majority. For the plain definition, give"
            " --thresholds none --incoherent keep."
            if find_spec("sklearn")
            else "AA-CBR usually does better with learned thresholds: pip install scikit-learn"
        )
    if given.casebase.blanks is not None and not given.tried:
        given.notes.append(
            "Some cells are blank, so the models that need every value are left out, such as the"
            " tree and the regression. To have them, add --missing drop."
        )
    if given.casebase.in_force:
        given.notes.append(
            "The law leaves out decisions that lost a conflict, which flatters a model."
        )
    reply = scores.table(found, given.folds, len(given.casebase))
    if (done := 1 + len(later.entries)) < given.folds:
        reply = scores.unfinished(reply, done, given.folds, str(later.reason))
    if given.casebase.has_amounts:
        reply.blocks.append("Only the exact amount counts as right here, which says little.")
        if any(score.model == "scorecard" for score in found):
            reply.add(accounts.record(wording(fit(given.casebase, "scorecard"))))
    return reply


def reproduce(given: Inputs) -> Reply:
    """Fit a casebase to a trained model's predictions."""

    found = reproduction.reproduce(given.held, None, given.tried)
    reply = trained.reproduction(found)
    if given.output:
        save(found.casebase, given.output, given.input_files)
        flags = {
            "predictor": given.predictor,
            "schema": given.schema,
            "model": found.reasoner.model,
        }
        flags |= {"classes": ",".join(given.classes), "predictions": given.predictions}
        flags["cut"] = "" if given.cut is None else str(given.cut)
        words = [
            f"--{key} {quote(str(value))}"
            for key, value in (flags | found.options).items()
            if value
        ]
        command = f"cbr compare {quote(given.output)} {' '.join(words)}"
        reply.add(given.written()).blocks.append(hint(f"To see where they differ: {command}"))
    return reply
