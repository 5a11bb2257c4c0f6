"""A column that holds each distinct cell once. A log repeats a few cells, so each is interpreted only once."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mclib.core.labels import Bools, Ints

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Column:
    """Row i holds `cells[codes[i]]`."""

    codes: Ints
    cells: "pd.Index[Any]"

    @staticmethod
    def of(series: "pd.Series[Any]") -> "Column":
        try:
            codes, cells = series.factorize(use_na_sentinel=False)
        except (TypeError, NotImplementedError):  # lists and records, as JSON and Parquet may hold
            return Column.of(series.map(str))
        return Column(codes, cast("pd.Index[Any]", cells))

    def take(self, rows: Bools | Ints | slice) -> "Column":
        codes, used = self.codes[rows], np.zeros(len(self.cells), dtype=bool)
        used[codes] = True
        return Column((used.cumsum(dtype=codes.dtype) - 1).take(codes), self.cells[used])

    @property
    def filled(self) -> "pd.Index[Any]":
        """The cells, with "" for a missing value."""
        return self.cells.astype(object).fillna("") if self.cells.hasnans else self.cells

    @property
    def blank(self) -> Bools:
        """Which cells hold nothing."""
        if self.cells.dtype.kind in "biuf":
            return np.asarray(self.cells.isna())
        return np.asarray(self.filled.astype(str).str.strip() == "")

    def at(self, row: int) -> str:
        return str(self.filled[self.codes[row]]).strip()
