"""The command `draw`."""

from pathlib import Path

from bcl.errors import InputError, at
from bcl.space.vocabulary import Situation
from cbr.cli.inputs import Inputs
from cbr.inquiries.counterexamples import counterexample_graph
from cbr.present.answers.prediction import really
from cbr.present.pictures import graphs
from cbr.present.pictures.aacbr import attack_graph, dispute_tree
from cbr.present.pictures.hierarchy import drawn
from cbr.present.pictures.regions import regions
from cbr.present.pictures.timeline import timeline
from cbr.present.text.drawing import NODES, Drawing
from cbr.present.text.reply import Reply
from cbr.present.wording.families import wording
from cbr.reasoners.aacbr.export import export_framework
from cbr.reasoners.aacbr.reasoner import AACBR
from cbr.reasoners.base import Reasoner
from cbr.reasoners.courts.standing import standing
from cbr.reasoners.hierarchy.reasoner import Hierarchical
from cbr.reasoners.precedent.reasoner import Precedent
from cbr.reasoners.within import Within
from cbr.verification.search import search_casebase

_FORMATS = {
    ".svg": "svg",
    ".dot": "dot",
    ".gv": "dot",
    ".apx": "apx",
    ".af": "iccma",
    ".i23": "iccma",
}


def _really(given: Inputs) -> str:
    """Describe the real decision on the case that --id names, or return "" without --id."""

    return "" if given.case_id is None else really(given.casebase, given.case_id)


def _judged(given: Inputs) -> tuple[Reasoner, Situation | None]:
    """Return any case that was given, with the reasoner that decides it: under --within, that of
    its own group."""
    reasoner, case = given.one_case()
    return (reasoner.part(case) if case and isinstance(reasoner, Within) else reasoner), case


def _picture(given: Inputs, kind: str) -> Drawing:
    """Draw a graph of this `kind`."""

    most = given.limit or NODES
    if kind == "timeline":
        with at(given.file):
            found = standing(given.filed, given.as_of, given.model)
            return timeline(found, most, given.court)
    if kind == "counterexample":
        result = search_casebase(given.verified, given.asked)
        if result or result.counterexample is None:
            raise InputError(
                f"{given.file}: the property holds, so there is no counterexample to draw."
            )
        return counterexample_graph(result.counterexample, most)
    if kind == "conflicts":
        consistency = given.reasoner.check()
        consistency.require_counts()
        return graphs.conflict_graph(consistency, given.limit or most // 2)
    reasoner, case = _judged(given)
    if kind == "hierarchy":
        return drawn(given.require(Hierarchical, "this picture", reasoner), case)

    arguing = given.require(AACBR, "this picture", reasoner)
    if kind == "attacks":
        return attack_graph(arguing, case, most)
    if case is None:
        raise InputError("a dispute tree is about one case. Add --case FACTS or --id ID.")
    return dispute_tree(arguing.dispute(case), most)


def draw(given: Inputs) -> Reply:
    """Draw the attacks, a dispute tree, conflicts, a counterexample or forced regions."""

    format = given.format or _FORMATS.get(Path(given.output or "a.svg").suffix.lower())
    if format is None:
        raise InputError(
            f"{given.output}: end its name in {', '.join(_FORMATS)}, or give --format."
        )
    if format in ("apx", "iccma"):
        reasoner, case = _judged(given)
        return given.write(
            export_framework(given.require(AACBR, "a framework", reasoner), format, case)
        )
    kind = given.picture or ("regions" if given.dimensions else "")
    if not kind and not given.has_case and given.filed.courts:
        kind = "timeline"
    if not kind:
        own = given.reasoner
        kind = wording(own.whole if given.has_case and isinstance(own, Within) else own).own_picture
    if kind == "regions":
        if format == "dot":
            raise InputError("regions are no graph, so they have no DOT form. Write them as SVG.")
        reasoner, case = _judged(given)
        judge = given.require(Precedent, "a picture of regions", reasoner)
        return given.write(regions(judge, given.dimensions, case, _really(given)).svg)
    picture = _picture(given, kind)
    if given.case_id is not None and kind in ("attacks", "tree", "hierarchy"):
        picture = picture.captioned(_really(given))
    return given.write(picture.dot if format == "dot" else picture.svg)
