"""An export's own names for the parts of a log, and how its columns join into one state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mclib.core.errors import InputError
from mclib.core.labels import Floats, Ints
from mclib.offline.prepared.pairs import number_distinct
from mclib.tables import Table, column_name, tidy_label

Bins = float | Sequence[float]


@dataclass
class Columns:
    """Which column holds what. Several columns may make up the episode, the state or the action.

    `bins` gives a numeric column of the state or the action a width, or a list of lower edges. A value is then
    replaced by the lower edge of its bin. `date_format`, such as "%d/%m/%Y", is for dates that read two ways.
    """

    episode: Sequence[str] = "episode"
    step: str = "step"
    state: Sequence[str] = "state"
    action: Sequence[str] = "action"
    reward: str = "reward"
    propensity: str = "propensity"
    group: str = "group"
    bins: Mapping[str, Bins] = field(default_factory=dict)
    date_format: str | None = None

    def __post_init__(self) -> None:
        self.episode, self.state, self.action = map(_names, (self.episode, self.state, self.action))
        self.step, self.reward = column_name(self.step), column_name(self.reward)
        self.propensity, self.group = column_name(self.propensity), column_name(self.group)
        self.bins = {column_name(column): bins for column, bins in self.bins.items()}
        for column, bins in self.bins.items():
            if column not in (*self.state, *self.action):
                raise InputError(f"There are bins for {column!r}, which is not in the state or the action.")
            widths = np.diff(bins) if np.ndim(bins) else np.array([bins])
            if not np.size(bins) or not (np.isfinite(bins).all() and (widths > 0).all()):
                raise InputError(f"The bins of {column!r} need a width above 0, or edges that rise.")

    def labels(self, table: Table, columns: Sequence[str]) -> tuple[Ints, np.ndarray]:
        """Each row's index into the distinct labels that these columns make together, and those labels."""
        parts = [self._binned(table, each) if each in self.bins else table.labels(each) for each in columns]
        codes, labels = parts[0]
        if len(parts) == 1:
            return codes, labels
        for more, names in parts[1:]:
            codes, _ = number_distinct(codes * np.int64(len(names)) + more)
        example = np.empty(codes.max() + 1, dtype=np.intp)
        example[codes] = np.arange(len(codes))
        joined = zip(*(names[own[example]].tolist() for own, names in parts), strict=True)
        return codes, np.fromiter(joined, dtype=object)

    def _binned(self, table: Table, column: str) -> tuple[Ints, np.ndarray]:
        values, bins = table.numbers(column), np.asarray(self.bins[column], dtype=float)
        lower: Floats
        if bins.ndim == 0:
            lower = (np.floor((values / bins).round(9)) * bins).round(9)  # 0.3 / 0.1 is just under 3
        elif (values < bins[0]).any():
            problem = f"the {column} is below its lowest bin, which starts at {bins[0]:g}. Add a lower edge."
            raise table.error(values < bins[0], problem)
        else:
            lower = bins[bins.searchsorted(values, side="right") - 1]
        edges, codes = np.unique(lower, return_inverse=True)
        return codes, np.array([tidy_label(edge) for edge in edges], dtype=object)


def _names(columns: Sequence[str]) -> list[str]:
    return [column_name(name) for name in ([columns] if isinstance(columns, str) else columns)]
