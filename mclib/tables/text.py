"""Splitting separated text into cells, all left as text: 007 is not 7, and 1.200 may be twelve hundred."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np

from mclib.core.errors import InputError
from mclib.tables.column import Column

SEPARATORS = ",;\t|"
END_OF_FILE = "\0"


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def split_columns(name: str, text: str, separator: str, width: int, skipped: int) -> list[Column]:
    """The rows after the first `skipped`. Shorter ones gain empty cells."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.csv

    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    if re.match(f'[^\n]*{re.escape(separator)} +"', text):  # Arrow sees a quote only where a cell starts
        text = re.sub('("[^"]*")| +(?=")', lambda found: found[1] or "", text)
    types = dict.fromkeys(map(str, range(width)), pa.dictionary(pa.int32(), pa.string()))
    # An open quote swallows the rest of the file, and with it this last row.
    last_row = ("" if text.endswith("\n") else "\n") + END_OF_FILE + separator * (width - 1)
    unclosed = InputError(f"{name} has a quote that is left open. Find it, and close every quote.")
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer((text + last_row).encode()),
            pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=2**23),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=types),
        )
        rows = {place: next(split_rows(row, separator), []) for place, row in uneven.items()}
    except (pa.ArrowInvalid, csv.Error):
        raise unclosed from None
    if not len(table) or table[0][-1].as_py() != END_OF_FILE:
        raise unclosed

    for place, row in rows.items():
        if place >= skipped and "".join(row[width:]).strip():
            raise too_many_cells(name, place + 1, separator)
    evened = [dict(zip(types, row + [""] * width, strict=False)) for row in rows.values()]
    places = np.append(np.delete(np.arange(len(table) + len(rows)), list(rows)), list(rows))
    order = np.argsort(places, kind="stable")[skipped:-1]
    table = pa.concat_tables([table, pa.Table.from_pylist(evened, table.schema)])
    arrays = [column.combine_chunks() for column in table.columns]
    del table
    pa.default_memory_pool().release_unused()  # Arrow would keep it, and NumPy could not use it
    return [
        Column(each.indices.to_numpy(), pd.Index(pd.arrays.ArrowExtensionArray(each.dictionary))).take(order)
        for each in arrays
    ]


def too_many_cells(name: str, row: int, separator: str) -> InputError:
    return InputError(
        f"{name}, row {row} has more cells than the header. Put quotes around any cell that holds {separator!r}."
    )
