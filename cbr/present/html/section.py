"""What a section of the page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from math import ceil
from typing import Literal, Self

from cbr.present.text.blocks import Block
from cbr.present.text.drawing import Drawing
from cbr.present.text.reply import STOPPED, Reply

Tone = Literal["yes", "no", ""]
Filter = tuple[str, str]  # a column of the table of cases, and the value that is wanted in it

# In a picture's own points, of which its words have 11. A sheet of A4 or Letter has room for
# 520 by 660 points, so at this scale they print at over 7.
_SCALE, _SHEET, _OVERLAP = 0.65, (800, 1015), (300, 120)


@dataclass(frozen=True)
class Bar:
    """One bar of a chart, with a `label` and a `figure`. Its `parts` are shares of the chart's
    width. It may link to some `cases`."""

    label: str
    parts: Sequence[float]
    figure: str
    cases: Filter | None = None


@dataclass(frozen=True)
class Chart:
    """A chart of `bars` under a `title`. The `key` gives each part's name and colour. A colour is
    "bad", "good", "plain", "strong", or a place from 0 to 1 on the scale of outcomes."""

    title: str
    key: Sequence[tuple[str, str | float]]
    bars: Sequence[Bar]
    caption: str = ""


@dataclass(frozen=True)
class Interval:
    """One line of a chart of gaps, with a `label` that links to some `cases`. Its `places` are the
    low end, the estimate and the high end, as shares of the chart's width, and `figure` has them in
    words. There are no places if there is no estimate. The gap may be `clear`."""

    label: str
    places: Sequence[float]
    figure: str
    clear: bool
    cases: Filter


@dataclass(frozen=True)
class Intervals:
    """A chart of gaps under a `title`, with zero in the middle. Its `lines` show some `measure`,
    and its `sides` say what left and right of zero mean."""

    title: str
    measure: str
    sides: tuple[str, str]
    lines: Sequence[Interval]
    caption: str


@dataclass(frozen=True)
class Picture:
    """A drawing that has been laid out as `svg`."""

    svg: str
    scale = _SCALE  # the least at which it is printed

    @property
    def size(self) -> list[int]:
        """Its width and height in points. With fewer pixels than that, its words are too small."""
        return [
            int(self.svg.split(f'{side}="', 1)[1].split("pt")[0]) for side in ("width", "height")
        ]

    @property
    def sheets(self) -> list[tuple[int, int, int, int]]:
        """The left, top, width and height of each part that is printed on a sheet of its own. The
        parts overlap, so that a box which is cut on one sheet is whole on the next."""
        spans = []
        for length, room, overlap in zip(self.size, _SHEET, _OVERLAP):
            further = max(0, ceil((length - room) / (room - overlap)))
            starts = [at * (length - room) // max(1, further) for at in range(further + 1)]
            spans.append([(start, min(length, room)) for start in starts])
        return [(x, y, width, height) for (y, height), (x, width) in product(spans[1], spans[0])]


@dataclass(frozen=True)
class Cards:
    """Some `cards`, each a list of blocks, that stand side by side where there is room."""

    cards: Sequence[Sequence[Block]]


@dataclass(frozen=True)
class Pairs:
    """Pairs of `rows` that the page sets side by side. Without scripts it shows the `blocks`."""

    rows: Sequence[tuple[int, int]]
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Finding:
    """A `text` for the first screen, under a `label`. One that is `adverse` is marked. It may end
    with a link to the `cases` that it is about."""

    label: str
    text: str
    adverse: bool = False
    cases: Filter | None = None


@dataclass
class Section:
    """One section of the page. Under its `title` come the `meaning` of its terms and then its
    `blocks`. Its `findings` go on the first screen, and so does any `chart`. `cut` says that a
    limit stopped it. A `technical` section is listed apart."""

    title: str
    meaning: str = ""
    blocks: list[Block | Chart | Intervals | Picture | Cards | Pairs] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    chart: Chart | Intervals | None = None
    cut: bool = False
    technical: bool = False

    def say(self, *replies: Reply) -> Self:
        """Add the blocks of these `replies`, and mark the section as cut if one was stopped."""
        for reply in replies:
            self.blocks += reply.blocks
            self.cut |= reply.status == STOPPED
        return self

    def draw(self, drawing: Drawing | None) -> None:
        """Add a `drawing`, if there is one."""
        self.blocks += [Picture(drawing.svg)] if drawing else []
