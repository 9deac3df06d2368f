"""Every command, with its options and its help. What a command does is in `cbr.cli.handlers`."""

import click

from cbr.cli import options as o

_PROPERTY = o.option(
    "--property property_name",
    "cautious-monotonicity (the default), cut, cumulativity, rational-monotonicity, monotonicity, "
    "nearest-cases, own-cases, order-independence, a-fortiori or respects-precedent. With"
    " --predictor: the last two, or bias; by default, all three. With --against: agrees or extends."
    " FILE.py:NAME runs your own.",
    metavar="NAME",
)


_FORMULA = click.argument("formula")


_DECIDING = [
    _FORMULA,
    o.option(
        "--casebase file",
        "Ask over the CMprec models of this casebase.",
        type=o.PATH,
        metavar="FILE",
    ),
    o.option("--atoms", "The vocabulary (default: the formula's atoms).", metavar="A,B"),
    o.names("--pro", "Factors that favour 1."),
    o.names("--con", "Factors that favour 0."),
    o.choice(
        "--models", "CM CMprec", "All classifier models, or those of Compl and 2Mon.", default="CM"
    ),
    o.option(
        "--given premises", "A premise; repeat it for several.", multiple=True, metavar="FORMULA"
    ),
    o.engine,
    o.certificate,
    *o.reasoning,
]


check = o.command(
    "audit:check",
    "Is the casebase consistent (for AA-CBR: coherent)?",
    o.file,
    o.engine,
    o.option("--add", "May the precedents in this file be added?", type=o.PATH, metavar="FILE"),
    o.option(
        "--order-by", "Judge each decision by earlier ones, such as by year.", metavar="COLUMN"
    ),
    o.choice("--derivation", "text latex", "Derive the contradiction from the axioms."),
    o.output("Write a row of findings for each case (.csv, .tsv or .xlsx)."),
    o.certificate,
    o.limits,
    o.reasoning,
    example="check examples/loans.csv --schema examples/loans.schema.yaml",
    unknown={"consistent": None, "cases": None, "cases_in_conflict": None, "conflicts": []},
)

repair = o.command(
    "audit:repair",
    "Which fewest cases must go?",
    o.file,
    o.flag("--relabel", "Change outcomes instead of removing cases (result model)."),
    o.flag("--steps", "With --relabel: the fewest grade steps, not the fewest cases."),
    o.option("--weights", "The column with each case's weight.", metavar="COLUMN"),
    o.names("--keep", "The ids of cases that must stay."),
    o.output("Write the repaired casebase."),
    o.limits,
    o.reasoning,
    example="repair examples/loans.csv --schema examples/loans.schema.yaml -o repaired.csv",
    unknown={"removed": None},
)

review = o.command(
    "review:review",
    "Which decisions should be looked at first?",
    o.file,
    o.output("Write the list as a sheet to work from (.csv, .tsv or .xlsx)."),
    o.limits,
    o.reasoning,
    example="review examples/applications.csv --schema examples/applications.schema.yaml --limit 5",
    unknown={"review": None},
)

summary = o.command(
    "audit:summary",
    "What is in the casebase?",
    o.file,
    o.limits,
    o.reasoning,
    example="summary examples/trade-secrets.yaml",
    unknown={"cases": None},
)

init = o.command(
    "audit:init",
    "Write a table's schema, with learned directions, to edit.",
    o.file,
    o.output("Write the schema here."),
    o.choice("--directions", "learn solve", "For undeclared sides: correlation, or SAT."),
    o.reading,
    example="init examples/loans.csv -o my.schema.yaml",
)

predict = o.command(
    "predict:predict",
    "What follows for a new case?",
    o.file,
    o.case,
    o.option(
        "--main-reasons",
        "With --predictor or --model scorecard: the N features that hold each case back most."
        " Without a case, for all past cases.",
        type=click.IntRange(1),
        metavar="N",
    ),
    o.option("--why-not", "Only the reasons for not getting this outcome.", metavar="OUTCOME"),
    o.output("Write the main reasons as a sheet (.csv, .tsv or .xlsx)."),
    o.limits,
    o.predictor,
    o.reasoning,
    example="predict examples/trade-secrets.yaml --case deceived,disclosed",
    unknown={"predictions": None},
)

explain = o.command(
    "explain:explain",
    "Why this outcome, and what would change it?",
    o.file,
    o.case,
    o.choice(
        "--kind",
        "axp cxp",
        "What guarantees the outcome (axp), or what could change it (cxp).",
        default="axp",
    ),
    o.limits,
    o.flag("--smallest", "The smallest one; with --all, smallest first."),
    o.flag("--minimal", "With --predictor: prove the AXp minimal, however long that takes."),
    o.pairs("--cost", "The cheapest one; features cost 1 unless named.", "FEATURE=COST"),
    o.names("--prefer", "Features that you would rather see, most wanted first."),
    o.names("--avoid", "Features that may not appear."),
    o.option("--why-not", "The nearest case that gets this outcome.", metavar="OUTCOME"),
    o.names("--fixed", "Features that --why-not may not change."),
    o.names("--increase-only", "Features that it may only raise."),
    o.names("--decrease-only", "Features that it may only lower."),
    o.option("--test", "Is this term, such as 'a & ~b', an explanation?", metavar="TERM"),
    o.flag("--features", "The necessary, relevant and irrelevant features."),
    o.flag("--shares", "Each feature's share of the AXps."),
    o.names("--unknown", "Features not known yet, each with any range, as in income=10..40."),
    o.predictor,
    o.reasoning,
    example="explain examples/trade-secrets.yaml --case deceived,disclosed --kind cxp --all",
    unknown={"outcome": None, "status": None, "explanations": [], "complete": False},
)

implicants = o.command(
    "predict:implicants",
    "Which rules does the reasoner amount to?",
    o.file,
    o.option("--outcome", "The outcome, or ? for undecided.", required=True, metavar="OUTCOME"),
    o.flag("--cover", "Only enough rules to cover the outcome, none of them spare."),
    o.flag("--sympy", "That cover as a SymPy expression."),
    o.limits,
    o.predictor,
    o.reasoning,
    example="implicants examples/crimes.yaml --outcome guilty",
    unknown={"implicants": [], "complete": False},
)

prefer = o.command(
    "predict:prefer",
    "Do the precedents prefer one reason to another?",
    o.file,
    o.names("--reason", "Factors for one outcome."),
    o.names("--over", "Factors for the other."),
    o.pairs("--values", "The values of the dimensions, if there are any.", "NAME=VALUE"),
    o.reasoning,
    example="prefer examples/trade-secrets.yaml --reason deceived --over disclosed",
    unknown={"preferred": None},
)

_ALL = "All casebases"


def _count(flags: str, help: str, metavar: str = "K") -> o.Decorator:
    return o.option(flags, help, type=click.IntRange(0), metavar=metavar, section=_ALL)


_ALL_CASEBASES = [
    _count("--features feature_count", "Search all casebases over N features.", "N"),
    o.option(
        "--hierarchy",
        "Or all those in this file's hierarchy.",
        type=o.PATH,
        metavar="FILE",
        section=_ALL,
    ),
    _count("--max-cases", "Of those, only ones with at most K cases."),
    o.flag("--allow-incoherent", "Also ones with twins or conflicts.", section=_ALL),
    o.flag("--allow-empty", "Also ones with a case that has no features.", section=_ALL),
    _count("--dimensions dimension_count", "So many of the features are dimensions of 3 values."),
    _count("--courts court_count", "Cases come from K courts (default: 2, if those are read)."),
    _count("--dates date_count", "Cases have K dates (default: 2, if those are read)."),
    o.flag(
        "--any-order", "With --max-cases: cases come in any order, and may repeat.", section=_ALL
    ),
    o.flag("--no-reasons", "Only ones in which no case gives a reason.", section=_ALL),
]

verify = o.command(
    "verify:verify",
    "Find a counterexample to a property, or prove that there is none.",
    click.argument("file", type=o.PATH, required=False),
    _PROPERTY,
    _ALL_CASEBASES,
    o.model("--against", "The second reasoner, for a property of two."),
    o.output("Write the counterexample's cases as a casebase."),
    o.certificate,
    o.predictor,
    o.names("--vary", "With --predictor: the features to test for a-fortiori or bias."),
    o.limits,
    o.reasoning,
    example="verify examples/crimes.yaml",
    unknown={"holds": None, "counterexample": None},
)

compare = o.command(
    "compare:compare",
    "Where do two reasoners, or two versions of a casebase, differ?",
    click.argument("file", type=o.PATH, required=False),
    click.argument("file2", type=o.PATH, required=False),
    o.model("--against", "The second reasoner."),
    _ALL_CASEBASES,
    o.output("With --features: write the casebase on which they differ."),
    o.option("--against-court", "The court of the second law.", metavar="NAME"),
    o.option("--against-as-of", "The date of the second law.", metavar="DATE"),
    o.predictor,
    o.limits,
    o.reasoning,
    example="compare examples/trade-secrets.yaml --model reason --against result",
    unknown={"equivalent": None, "differences": []},
)

evaluate = o.command(
    "evaluate:evaluate",
    """Cross-validate the models side by side.

    Here AA-CBR keeps the majority of twins and tunes its thresholds inside each fold. For the
    plain definition, give --thresholds none --incoherent keep.
    """,
    o.file,
    o.model(
        "--model tried",
        "Only these models; repeat it for several.",
        ["tree", "logistic", "majority"],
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

reproduce = o.command(
    "evaluate:reproduce",
    "Fit a casebase to a trained model's predictions.",
    o.file,
    o.option("--predictor", o.PREDICTOR, type=o.PATH, metavar="FILE", required=True),
    o.deployed,
    o.choice("--model tried", o.MODELS, "Try only these reasoners.", multiple=True),
    o.output("Write the cases, with the model's predictions as their outcomes."),
    o.reading,
    example=(
        "reproduce examples/applications.csv --schema examples/applications.schema.yaml"
        " --predictor examples/applications.json"
    ),
    unknown={"fidelity": None},
)

sat = o.command(
    "logic:sat",
    "Is the formula true at some state of some model?",
    _DECIDING,
    example="logic sat 't(1) & <p>~t(1)' --atoms p,q",
    unknown={"result": None, "model": None},
)

valid = o.command(
    "logic:valid",
    "Is the formula true at every state of every model?",
    _DECIDING,
    example=(
        "logic valid 'Imp(deceived & ~reversible, plaintiff)' --casebase"
        " examples/trade-secrets.yaml"
    ),
    unknown={"result": None, "model": None},
)

holds = o.command(
    "logic:holds",
    "Is the formula true in the compiled classifier, at one case or at all?",
    _FORMULA,
    o.option("--casebase file", "The casebase to compile.", type=o.PATH, metavar="FILE"),
    o.option(
        "--states",
        "Or an explicit model: a file that lists its states.",
        type=o.PATH,
        metavar="FILE",
    ),
    o.case,
    o.certificate,
    o.reasoning,
    example="logic holds 'homicide -> t(guilty)' --casebase examples/crimes.yaml",
    unknown={"result": None, "witness": None},
)

translate = o.command(
    "logic:translate",
    "A formula that is satisfiable exactly when the cases are consistent.",
    o.file,
    o.choice("--to", "bcl latex dimacs smtlib", "The format (default: bcl).", default="bcl"),
    o.output("Write it here."),
    o.reasoning,
    example="translate examples/trade-secrets.yaml --to dimacs",
)

certificate = o.command(
    "certificate:certificate",
    "Check a certificate, without a solver.",
    o.file,
    o.option(
        "--casebase original", "The file that it should be about.", type=o.PATH, metavar="FILE"
    ),
    o.model("--model", "The reasoner that it should be about."),
    o.flag("--cautious", "The cautious form of that reasoner."),
    o.model("--against", "The second one."),
    o.option("--property property_name", "The property, such as FILE.py:NAME.", metavar="NAME"),
    example="certificate proof.json",
    unknown={"valid": None},
    light=True,
)

draw = o.command(
    "draw:draw",
    "Draw attacks, a dispute, conflicts, a counterexample or regions.",
    o.file,
    o.choice(
        "--kind picture",
        "attacks tree conflicts counterexample regions hierarchy timeline",
        "What to draw (default: attacks, conflicts, hierarchy or timeline, by the casebase).",
    ),
    o.choice(
        "--format", "svg dot apx iccma", "The format (default: by the name after -o, or svg)."
    ),
    o.output("Write it here."),
    o.case,
    o.names("--dimensions", "The two axes of the regions."),
    _PROPERTY,
    o.option(
        "--limit",
        "Draw at most N nodes (default: 30, or 15 cases in conflict).",
        type=click.IntRange(2, 1000),
        metavar="N",
    ),
    o.reasoning,
    example="draw examples/crimes.yaml --case homicide,self_defence -o attacks.svg",
)

report = o.command(
    "report:report",
    "Write the whole audit as one HTML page.",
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

examples = o.command(
    "examples:examples",
    "Copy the example casebases into a folder.",
    click.argument("folder", type=click.Path(file_okay=False), default="examples"),
    example="examples",
    light=True,
)

logic = click.Group(
    "logic",
    [sat, valid, holds],
    help="Ask any question in the modal logic BCL.",
    epilog="\b\nExample:\n  cbr logic valid '[]p -> p'",
)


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
