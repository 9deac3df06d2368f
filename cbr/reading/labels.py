"""Outcomes as the user's own frame holds them, so that results can give them back unchanged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


class OutcomeColumn(list[object]):
    """A column of outcomes for a frame of results, and the `dtype` that it should have there."""

    dtype: object = None


@dataclass(frozen=True, eq=False)
class OwnLabels:
    """For each outcome's label, the value that stands for it in the user's frame, and the pandas or
    Polars `dtype` of that column. Cases that came from no frame have neither."""

    values: Mapping[str, object] = field(default_factory=dict)
    dtype: object = None

    def column(self, labels: Iterable[str | None]) -> OutcomeColumn:
        """Return the `labels` as the user's own values. If one has none, they all stay text."""
        listed = list(labels)
        if not self.values.keys() >= set(filter(None, listed)):
            return OutcomeColumn(listed)
        column = OutcomeColumn(label and self.values[label] for label in listed)
        column.dtype = self.dtype
        return column
