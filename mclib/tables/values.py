"""What a cell of a table means: a label, a flag, or a number as a spreadsheet displays it."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from mclib.core.labels import Ints, Label

NUMBER = re.compile(r"[+-]?((0|[1-9]\d{0,99})(\.\d*)?|\.\d+)([eE][+-]\d{1,2})?", re.ASCII)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
FLAGS = dict.fromkeys(["true", "yes", "y", "t", "1"], True) | dict.fromkeys(
    ["false", "no", "n", "f", "0"], False
)


def tidy_label(cell: Any) -> Label:
    """One spelling for each label, so that a log and a policy agree. Codes keep their leading zeros.

    >>> [tidy_label(cell) for cell in (3, 3.0, " 3", "3.0", "2.50", "007", " low ", "TRUE")]
    [3, 3, 3, 3, 2.5, '007', 'low', 'True']
    """
    if type(cell) is not str:
        cell = cell.item() if isinstance(cell, np.generic) else cell
        if isinstance(cell, tuple):
            cell = tuple(part.item() if isinstance(part, np.generic) else part for part in cell)
        cell = cell if type(cell) in (int, float) else str(cell)
    if type(cell) is str:
        text = (cell if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\xa0", " ")).strip()
        if not NUMBER.fullmatch(text):
            return text.title() if len(text) < 6 and text.lower() in ("true", "false") else text
        cell = int(text) if text.lstrip("+-").isdigit() else float(text)
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def parse_number(text: str, mark: str) -> float:
    """Read 0,25, 25%, $1,200.50 or (3.5), as a spreadsheet displays them; NaN for anything else."""
    text = re.sub(r"[$€£¥]", "", unicodedata.normalize("NFKC", text)).strip().replace("−", "-")
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    if text.endswith("-"):
        text = "-" + text[:-1]
    scale = 100 if text.endswith("%") else 1
    grouping = "," if mark == "." else "."
    text = re.sub(rf"(?<=\d)[{grouping}\s'](?=\d{{3}}(?!\d))", "", text.removesuffix("%").strip())
    try:
        return math.nan if grouping in text else float(text.replace(mark, ".")) / scale
    except ValueError:
        return math.nan


def decimal_mark(cells: Iterable[str], thousands: bool = True) -> str | None:
    """Decide between 1,234.5 and 1.234,5 from a cell that can be read in one way only, if there is one.

    >>> decimal_mark(["1,234", "0,5"]), decimal_mark(["1,234", "0.5"]), decimal_mark(["1.234", "5"])
    (',', '.', None)
    """
    for cell in cells:
        if not re.search(r"[.,]\d", cell):
            continue
        text = re.sub(r"[^\d.,]", "", cell)
        last = "," if text.rfind(",") > text.rfind(".") else "."
        if text.count(last) > 1:
            return "." if last == "," else ","
        if not thousands or not THOUSANDS.fullmatch(text):
            return last
    return None


def match_labels(names: Sequence[Label], among: Sequence[Label]) -> Ints:
    """The position of each name `among` others that were saved elsewhere, or -1.

    A label with a decimal comma matches the same number with a point, unless that could confuse two labels.

    >>> match_labels(["3", "9,99", "4,1", "4,10"], [9.99, 3, 4.1]).tolist()
    [1, 0, -1, -1]
    """
    own, other = [tidy_label(name) for name in names], [tidy_label(name) for name in among]
    positions = {label: position for position, label in enumerate(other)}
    found = np.array([positions.get(label, -1) for label in own], dtype=np.intp)
    if (found < 0).any():
        theirs = _by_number(other)
        for number, position in _by_number(own).items():
            if found[position] < 0:
                found[position] = theirs.get(number, -1)
    return found


def _by_number(labels: list[Hashable]) -> dict[Hashable, int]:
    """The position of each label that is the only spelling of its number."""
    spellings: dict[Hashable, list[int]] = {}
    for position, label in enumerate(labels):
        spellings.setdefault(tidy_label(str(label).replace(",", ".")), []).append(position)
    return {number: places[0] for number, places in spellings.items() if len(places) == 1}


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking someone's words for a formula.

    >>> as_text("=1+1"), as_text("-0.5"), as_text("fine")
    ("'=1+1", '-0.5', 'fine')
    """
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and cell != "-"
    return f"'{cell}" if is_formula and not NUMBER.fullmatch(cell.strip().replace(",", ".")) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell
