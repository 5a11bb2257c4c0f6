"""From a file to a header and the rows below it: text with any separator, a workbook, Parquet and the like."""

import csv
import io
import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mclib.core.errors import InputError
from mclib.tables.column import Column
from mclib.tables.text import SEPARATORS, split_columns, split_rows, too_many_cells

if TYPE_CHECKING:
    import pandas as pd

Likeness = Callable[[list[str], list[str]], int]
"""How much a row looks like the header, given the row below it too."""

MOST_BYTES = 2**29
MOST_ROWS, MOST_CELLS = 20_000_000, 100_000_000
MOST_WORKBOOK_BYTES = 2**26
HEADER_WITHIN = 50  # rows of titles and notes that may stand above the header
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PANDAS_READERS: dict[str, tuple[str, dict[str, Any]]] = {
    ".parquet": ("read_parquet", {}),
    ".pq": ("read_parquet", {}),
    ".feather": ("read_feather", {}),
    ".arrow": ("read_feather", {}),
    ".orc": ("read_orc", {}),
    ".dta": ("read_stata", {}),
    ".sas7bdat": ("read_sas", {"encoding": "infer"}),
    ".json": ("read_json", {"dtype": False, "precise_float": True}),
    ".jsonl": ("read_json", {"dtype": False, "precise_float": True, "lines": True}),
}


@dataclass(frozen=True)
class Sheet:
    """A header and its columns. `numbers` are those by which the user knows the rows."""

    name: str
    header: list[str]
    columns: list[Column]
    numbers: np.ndarray
    likeness: int
    separator: str | None = None
    newline: str = "\r\n"
    encoding: str = "utf-8-sig"

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        cells = (map(_shown, column.filled[column.codes].tolist()) for column in self.columns)
        return zip(self.numbers.tolist(), map(list, zip(*cells, strict=True)), strict=True)

    def without_empty_rows(self) -> "Sheet":
        empty = np.ones(len(self.numbers), dtype=bool)
        for column in self.columns:
            empty &= column.blank[column.codes]
            if not empty.any():
                return self
        columns = [column.take(~empty) for column in self.columns]
        return replace(self, columns=columns, numbers=self.numbers[~empty])


def read_sheet(path: str | os.PathLike[str], likeness: Likeness) -> Sheet:
    """Read the table whose header has the greatest `likeness`, whatever stands above it."""
    import pandas as pd
    from pandas.io.common import get_handle

    name, suffixes = os.fspath(path), [suffix.lower() for suffix in Path(path).suffixes[-2:]]
    if ".pkl" in suffixes or ".pickle" in suffixes:
        raise InputError(f"{name} is a pickle, and opening one can run code. Save it as Parquet or CSV.")
    if not Path(name).is_file():
        raise InputError(f"{name}: there is no such file. Check the name and the folder.")
    with _reading(name), get_handle(Path(name).absolute(), "rb", compression="infer", is_text=False) as file:
        data = file.handle.read(MOST_BYTES + 1)
    if not data:
        raise _empty(name)
    if len(data) > MOST_BYTES:
        raise InputError(f"{name} holds more than {MOST_BYTES >> 20} MB. Export fewer columns or rows.")
    for suffix in suffixes:
        if suffix in PANDAS_READERS:
            reader, options = PANDAS_READERS[suffix]
            with _reading(name):
                frame = getattr(pd, reader)(io.BytesIO(data), **options)
            return sheet_of(frame, likeness, name)
    return (_read_workbook if data.startswith(WORKBOOK_SIGNATURES) else _read_text)(name, data, likeness)


def sheet_of(frame: "pd.DataFrame", likeness: Likeness, name: str = "the data frame") -> Sheet:
    _require_size(name, *frame.shape)
    in_index = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(in_index) if in_index else frame
    numbers = frame.index.to_numpy() if frame.index.is_unique else np.arange(len(frame))
    header, columns = [str(title) for title in frame], [Column.of(cells) for _, cells in frame.items()]
    return Sheet(name, header, columns, numbers, likeness(header, [])).without_empty_rows()


def _read_workbook(name: str, data: bytes, likeness: Likeness) -> Sheet:
    import pandas as pd

    if len(data) > MOST_WORKBOOK_BYTES:
        raise InputError(f"{name} is a workbook of more than {MOST_WORKBOOK_BYTES >> 20} MB. Save it as CSV.")
    with _reading(name):
        pages = pd.read_excel(
            io.BytesIO(data), None, header=None, engine="calamine", na_filter=False, dtype=object
        )
    tops = {
        title: [[_shown(cell) for cell in row] for row in page.head(HEADER_WITHIN).to_numpy()]
        for title, page in pages.items()
    }
    found = {title: _best_header(top, likeness) for title, top in tops.items()}
    title = max(found, key=lambda title: found[title][:2])
    best, _, row = found[title]
    if best and len(rivals := sorted(title for title in found if found[title][0] == best)) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(rivals)} all have these columns. Keep one, or join them."
        )
    if not tops[title]:
        raise _empty(name)
    below = pages[title].iloc[row + 1 :].infer_objects()
    columns = [Column.of(cells) for _, cells in below.items()]
    return Sheet(name, tops[title][row], columns, below.index.to_numpy() + 1, best).without_empty_rows()


def _read_text(name: str, data: bytes, likeness: Likeness) -> Sheet:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{name} is not a text table. Save it as CSV (UTF-8) or as .xlsx.")
    if not text or text.isspace():
        raise _empty(name)
    start = text[: csv.field_size_limit()]
    tops = {mark: list(islice(split_rows(start, mark), HEADER_WITHIN)) for mark in SEPARATORS}
    found = {mark: _best_header(top, likeness) for mark, top in tops.items()}
    separator = max(found, key=lambda mark: found[mark][:2])
    best, _, row = found[separator]
    header = tops[separator][row]
    width = max(2, len(header), statistics.mode(map(len, tops[separator][row:])))
    _require_size(name, text.count("\n"), width)

    columns = split_columns(name, text, separator, width, skipped=row + 1)
    numbers = np.arange(len(columns[0].codes)) + row + 2
    for surplus in columns[len(header) :]:
        if best and not surplus.blank.all():
            raise too_many_cells(name, numbers[surplus.blank[surplus.codes].argmin()], separator)
    newline = "\r\n" if "\r\n" in start else "\n"
    encoding = "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else str(decoded.original_encoding)
    sheet = Sheet(name, header, columns[: len(header)], numbers, best, separator, newline, encoding)
    return sheet.without_empty_rows()


def _best_header(top: list[list[str]], likeness: Likeness) -> tuple[int, int, int]:
    """The likeness, the number of titles and the position of the first row that is most like a header."""
    ranks = [
        (int(likeness(row, below)), sum(bool(cell.strip()) for cell in row), position)
        for position, (row, below) in enumerate(zip(top, [*top[1:], []], strict=False))
    ]
    return max(ranks, key=lambda rank: rank[:2], default=(0, 0, 0))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(f"{name} cannot be read ({error}). Export it again, or as CSV.") from None


def _require_size(name: str, rows: int, columns: int) -> None:
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{name} has more than {MOST_ROWS:,} rows or {MOST_CELLS:,} cells. Export fewer columns or rows."
        )


def _shown(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Export the table again, with its header and its data.")
