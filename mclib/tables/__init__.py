"""Tables as people save them. Logs, policies, results and gradebooks are all read here.

`sheet` and `text` turn a file into columns of cells, `table` finds named ones among them, and `values` and `dates`
say what a cell means. A cell of a text file stays text until it is asked for as a label, a number or a date.
"""

from mclib.tables.sheet import Sheet, read_sheet
from mclib.tables.table import MissingColumnsError, Source, Table, column_name, read_table
from mclib.tables.values import as_text, from_text, match_labels, tidy_label

__all__ = [
    "MissingColumnsError",
    "Sheet",
    "Source",
    "Table",
    "as_text",
    "column_name",
    "from_text",
    "match_labels",
    "read_sheet",
    "read_table",
    "tidy_label",
]
