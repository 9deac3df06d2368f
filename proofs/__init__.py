"""The results of both papers, as programs that a solver or the kernel checks."""

from importlib import import_module

from proofs.checking import RESULTS, Result

_FAMILIES = (
    "theorem_12",
    "inference",
    "induction",
    "bounded",
    "cautious_form",
    "algorithms",
    "soundness",
    "representation",
    "scales",
    "agreement",
    "courts",
    "errata",
)


def results() -> list[Result]:
    """Import every module of proofs, and return all the results that they register."""
    for family in _FAMILIES:
        import_module(f"proofs.{family}")
    return RESULTS
