"""A counterexample as a story, and as a picture."""

from bcl.errors import checking_types
from cbr.inquiries.attempts import attempt
from cbr.present.answers import counterexample
from cbr.present.text.blocks import Block, Weight, terminal
from cbr.present.text.details import detail
from cbr.present.text.drawing import NODES, Drawing
from cbr.present.wording.stages import Stages
from cbr.verification.replay import Counterexample


def story(found: Counterexample) -> list[Block]:
    """Tell the story of a counterexample, with its reasons if the limits leave room for them."""
    stages = Stages(found)
    reasons = attempt(lambda: counterexample.why(stages)) or []
    return counterexample.story(stages, detail(Weight.EXTRA, reasons))


def counterexample_text(found: Counterexample) -> str:
    """Return the story of the counterexample that was `found`, as a terminal shows it."""
    return "\n".join(terminal(story(found)))


@checking_types
def counterexample_graph(found: Counterexample, most: int = NODES) -> Drawing:
    """Draw the cases responsible for the counterexample that was `found`, with a panel for each
    prediction: before and after, if a case is added. Each panel has at `most` so many nodes."""
    return Stages(found).drawing(most)
