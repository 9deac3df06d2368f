"""What a section of the page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from cbr.present.text.blocks import Block
from cbr.present.text.drawing import Drawing
from cbr.present.text.reply import STOPPED, Reply

Tone = Literal["yes", "no", ""]


@dataclass(frozen=True)
class Bar:
    """One bar of a chart, with a `label` and a `figure`. Its `parts` are shares of the chart's
    width. It may carry a `flag`, and it may link to the cases that have its label in a `column`."""

    label: str
    parts: Sequence[float]
    figure: str
    flag: str = ""
    column: str = ""


@dataclass(frozen=True)
class Chart:
    """A chart of `bars` under a `title`. The `key` gives each part's name and colour. A colour is
    "bad", "good", "plain", "strong", or a place from 0 to 1 on the scale of outcomes."""

    title: str
    key: Sequence[tuple[str, str | float]]
    bars: Sequence[Bar]
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    """A drawing that has been laid out as `svg`."""

    svg: str

    def points(self, side: str) -> int:
        """Return its "width" or "height" in points. Shown with fewer pixels than that, its words
        are too small to read."""
        return int(self.svg.partition(f'{side}="')[2].partition("pt")[0])


@dataclass(frozen=True)
class Pairs:
    """Pairs of `rows` that the page sets side by side. Without scripts it shows the `blocks`."""

    rows: Sequence[tuple[int, int]]
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Finding:
    """A `text` for the first screen, under a `label`. One that is `adverse` is marked."""

    label: str
    text: str
    adverse: bool = False


@dataclass
class Section:
    """One section of the page. Under its `title` come the `meaning` of its terms and then its
    `blocks`. Its `findings` go on the first screen. `cut` says that a limit stopped it."""

    title: str
    meaning: str = ""
    blocks: list[Block | Chart | Picture | Pairs] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    cut: bool = False

    def say(self, *replies: Reply) -> Self:
        """Add the blocks of these `replies`, and mark the section as cut if one was stopped."""
        for reply in replies:
            self.blocks += reply.blocks
            self.cut |= reply.status == STOPPED
        return self

    def draw(self, drawing: Drawing | None) -> None:
        """Add a `drawing`, if there is one."""
        self.blocks += [Picture(drawing.svg)] if drawing else []
