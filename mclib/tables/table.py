"""A table's named columns as labels, numbers, flags or dates, with errors that name the row."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mclib.core.errors import InputError
from mclib.core.labels import Bools, Floats, Ints
from mclib.tables.column import Column
from mclib.tables.dates import COMPACT_DATE, AmbiguousDatesError, parse_dates
from mclib.tables.sheet import read_sheet, sheet_of
from mclib.tables.values import FLAGS, NUMBER, decimal_mark, from_text, parse_number, tidy_label

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

PROBABILITIES = ("propensity", "probability")


class MissingColumnsError(InputError):
    def __init__(self, name: str, missing: list[str], header: list[str]) -> None:
        seen = ", ".join(header)[:200]
        super().__init__(f"{name}: the header has no column named {', '.join(missing)} (it has: {seen!r}).")
        self.missing, self.header = missing, header


@dataclass(frozen=True)
class Table:
    """Named columns. The `amounts` among them hold numbers, and so can show each other's decimal mark."""

    name: str
    columns: dict[str, Column]
    row_numbers: np.ndarray
    separator: str | None
    amounts: Sequence[str]

    def __contains__(self, title: str) -> bool:
        return title in self.columns

    def row(self, position: int) -> str:
        return f"row {self.row_numbers[position]}"

    def error(self, where: int | Bools, problem: str) -> InputError:
        """An error about the row at this position, or about the first of the rows that are marked."""
        position = int(np.argmax(where) if isinstance(where, np.ndarray) else where)
        return InputError(f"{self.name}, {self.row(position)}: {problem}")

    def labels(self, title: str, blank: str | None = None) -> tuple[Ints, np.ndarray]:
        """Each row's index into the column's distinct labels, and those labels: numbers, then text."""
        column = self.columns[title]
        if (whole := self._whole_numbers(column)) is not None:
            labels, rank = np.unique(whole, return_inverse=True)
            return rank[column.codes], labels
        if blank is None and column.blank.any():
            raise self.error(column.blank[column.codes], f"the {title} is empty. Fill it in on every row.")
        tidy, untidy = column.filled.to_numpy(dtype=object, copy=True), ~_is_plain_text(column.filled)
        tidy[untidy] = [tidy_label(from_text(cell) if type(cell) is str else cell) for cell in tidy[untidy]]
        tidy[column.blank] = blank
        rank, labels = _in_order(tidy)
        return rank[column.codes], labels

    def _whole_numbers(self, column: Column) -> Ints | None:
        """The cells, if each is a whole number in its one plain spelling. They are much faster than text."""
        cells = column.cells
        if self.separator is None:
            return cells.to_numpy() if cells.dtype == np.int64 else None
        if not column.at(0).lstrip("-").isdigit():  # Arrow is slow to refuse a million ids
            return None
        with suppress(ValueError):
            whole = cells.astype("int64[pyarrow]")
            if (whole.astype(cells.dtype) == cells).all():
                return whole.to_numpy(dtype=np.int64)
        return None

    def numbers(self, title: str) -> Floats:
        """The column as finite floats."""
        column = self.columns[title]
        if column.cells.dtype.kind in "biuf":
            values = column.cells.to_numpy(dtype=float, na_value=np.nan)
        else:
            values = self._parsed(column, self._decimal_mark(title))
        if not np.isfinite(values).all():
            row = int(np.isfinite(values)[column.codes].argmin())
            problem = (
                f"is {column.at(row)[:40]!r}, which is not a finite number" if column.at(row) else "is empty"
            )
            raise self.error(row, f"the {title} {problem}. Give a plain number on every row.")
        return values[column.codes]

    def _parsed(self, column: Column, mark: str) -> Floats:
        if self.separator:
            with suppress(ValueError):  # much faster, when every cell is a plain number
                cells = (
                    column.cells if mark == "." else column.cells.str.replace(".", "?").str.replace(",", ".")
                )
                return cells.astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan)
        spelt = column.filled.tolist()
        return np.array([parse_number(str(cell), mark if type(cell) is str else ".") for cell in spelt])

    def _marked(self, title: str, marks: str = ".,") -> Iterator[str]:
        """The column's cells of text that hold one of these marks."""
        cells = self.columns[title].filled
        if cells.dtype.kind in "OU":
            yield from (
                cell for cell in cells[cells.astype(str).str.contains(f"[{marks}]")] if type(cell) is str
            )

    def _decimal_mark(self, title: str) -> str:
        """The mark that this column shows, or else another. With none, 1.200 is safe only between commas."""
        for each in (title, *self.amounts):
            if mark := decimal_mark(self._marked(each), thousands=each not in PROBABILITIES):
                return mark
        if doubtful := next(self._marked(title, "," if self.separator in (",", None) else ".,"), None):
            column = self.columns[title]
            raise self.error(
                np.asarray(column.filled == doubtful)[column.codes],
                f"the {'comma' if ',' in doubtful else 'point'} in the {title} {doubtful!r} could mark "
                "thousands or decimals. Save the file as .xlsx, or with commas between the cells, "
                "a decimal point and no thousands separator.",
            )
        return "."

    def flags(self, title: str) -> Bools:
        """The column as true or false. An empty cell is false."""
        codes, labels = self.labels(title, blank="no")
        flags = [FLAGS.get(str(label).lower()) for label in labels]
        if None in flags:
            odd = flags.index(None)
            raise self.error(
                codes == odd, f"{title} is {str(labels[odd])!r}. Write true or false, or 1 or 0."
            )
        return np.array(flags)[codes]

    def holds_dates(self, title: str) -> bool:
        """Whether most of the column's first cells are not numbers, or are numbers such as 20260331."""
        first = [str(tidy_label(self.columns[title].at(row))) for row in range(min(len(self.row_numbers), 9))]
        is_date = [math.isnan(parse_number(cell, ".")) or COMPACT_DATE.fullmatch(cell) for cell in first]
        return sum(map(bool, is_date)) > len(first) / 2

    def times(self, title: str, date_format: str | None = None) -> np.ndarray:
        """The column as NumPy's dates if it holds dates, and otherwise as numbers."""
        if not self.holds_dates(title):
            return self.numbers(title)
        column = self.columns[title]
        try:
            dates = parse_dates([str(tidy_label(cell)) for cell in column.filled.tolist()], date_format)
        except AmbiguousDatesError as error:
            raise self.error(column.codes == error.position, f"the {title} {error}") from None
        if np.isnat(dates).any():
            row = int(np.isnat(dates)[column.codes].argmax())
            wanted = f"in the format {date_format}" if date_format else "such as 2026-03-31"
            raise self.error(row, f"the {title} is {column.at(row)!r}. Give a date {wanted} on every row.")
        return dates[column.codes]

    def as_found(self, title: str) -> np.ndarray:
        """A column that nobody asked for: numbers or flags if all its cells plainly are, and otherwise as it is."""
        column = self.columns[title]
        if self.separator is None:
            return column.cells.to_numpy()[column.codes]
        if (whole := self._whole_numbers(column)) is not None:
            return whole[column.codes]
        texts = column.cells.str.strip()
        if texts.str.lower().isin(["true", "false"]).all():
            return self.flags(title)
        if texts.str.fullmatch(f"({NUMBER.pattern})?").all():
            return self._parsed(column, ".")[column.codes]
        return texts.to_numpy(dtype=object)[column.codes]


def read_table(
    source: Source, required: Sequence[str], optional: Sequence[str] = (), amounts: Sequence[str] = ()
) -> Table:
    """Find the `required` columns, whatever their letter case. Empty rows and a last row of totals are dropped."""
    import pandas as pd

    known = {*required, *optional}

    def likeness(row: list[str], _: list[str]) -> int:
        return len(known.intersection(map(column_name, row)))

    sheet = sheet_of(source, likeness) if isinstance(source, pd.DataFrame) else read_sheet(source, likeness)
    titles = [column_name(title) if column_name(title) in known else title.strip() for title in sheet.header]
    columns: dict[str, Column] = {}
    for title, column in zip(titles, sheet.columns, strict=True):
        if title in known and title in columns:
            raise InputError(f"{sheet.name}: the header names {title} twice. Rename or remove one of them.")
        if title and not title.startswith("Unnamed: "):
            columns.setdefault(title, column)
    if missing := [title for title in dict.fromkeys(required) if title not in columns]:
        raise MissingColumnsError(
            sheet.name, missing, [title.strip() for title in sheet.header if title.strip()]
        )
    if not len(sheet.numbers):
        raise InputError(f"{sheet.name} has a header but no rows. Export the table again, with its data.")
    table = Table(
        sheet.name, columns, sheet.numbers, sheet.separator, [each for each in amounts if each in columns]
    )
    if not _ends_with_totals(table, required):
        return table
    above = {title: column.take(slice(-1)) for title, column in columns.items()}
    return replace(table, columns=above, row_numbers=sheet.numbers[:-1])


def column_name(title: str) -> str:
    return " ".join(title.split()).lower()


def _is_plain_text(cells: "pd.Index[Any]") -> Bools:
    """Which cells `tidy_label` would leave as they are. A million ids are passed in one call."""
    if cells.inferred_type != "string":
        return np.zeros(len(cells), dtype=bool)
    is_value = cells.str.fullmatch(f"(?:{NUMBER.pattern}|true|false)", case=False)
    return np.asarray(cells.str.fullmatch("[0-9A-Za-z][ -~]*[!-~]") & ~is_value, dtype=bool)


def _in_order(labels: np.ndarray) -> tuple[Ints, np.ndarray]:
    """Each label's rank, and the distinct ones. If all the texts end in a digit, week-2 is before week-10."""
    import pandas as pd

    is_text, rank = np.array([type(label) is str for label in labels]), np.empty(len(labels), dtype=np.intp)
    numbers, rank[~is_text] = np.unique(labels[~is_text], return_inverse=True)
    place, texts = pd.Index(labels[is_text], dtype="string[pyarrow]").factorize(sort=True)
    order = (
        np.argsort(texts.str.len(), kind="stable")
        if texts.str[-1:].str.isdigit().all()
        else np.arange(len(texts))
    )
    rank[is_text] = len(numbers) + np.argsort(order)[place]
    return rank, np.append(numbers, texts[order].to_numpy(dtype=object))


def _ends_with_totals(table: Table, required: Sequence[str]) -> bool:
    """Whether the last row is too empty to be data, and holds the sum of the amounts above it."""
    if len(table.row_numbers) < 3 or all(table.columns[title].at(-1) for title in required):
        return False
    for title in table.amounts:
        with suppress(InputError):
            values = table.numbers(title)
            if values[-1] and np.isclose(values[:-1].sum(), values[-1], rtol=1e-3):
                return True
    return False
