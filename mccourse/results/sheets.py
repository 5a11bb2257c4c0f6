"""Spreadsheets that go out to a person or a platform and come back."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mclib import tables
from mclib.core.errors import InputError

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?")


@dataclass(frozen=True)
class Style:
    """How a CSV file is saved. Excel needs the signature to see UTF-8."""

    separator: str = ","
    newline: str = "\r\n"
    encoding: str = "utf-8-sig"
    quote_all: bool = False


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[tuple[int, list[str]]]
    """Each with its number in a spreadsheet, and exactly as long as the header."""
    style: Style


def read_sheet(path: Path, is_header: Callable[[list[str], list[str]], bool], what: str) -> Sheet:
    """Read the table whose header `is_header(row, next_row)` accepts. Its style is the nearest that platforms take."""
    if not path.is_file():
        raise InputError(f"{path} does not exist. It should be {what}.")
    sheet = tables.read_sheet(path, is_header)
    if not sheet.likeness:
        raise InputError(f"{path} does not have the header of {what}.")
    separator = ";" if sheet.separator == ";" else ","
    style = Style(separator, sheet.newline, "utf-8" if sheet.encoding == "utf-8" else "utf-8-sig")
    return Sheet(sheet.header, list(sheet.rows()), style)


def csv_bytes(rows: Iterable[Sequence[str]], style: Style) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(
        text,
        delimiter=style.separator,
        lineterminator=style.newline,
        quoting=csv.QUOTE_ALL if style.quote_all else csv.QUOTE_MINIMAL,
    ).writerows(rows)
    return text.getvalue().encode(style.encoding, errors="replace")


def number(cell: str) -> float | None:
    """A mark, with a decimal point or a decimal comma."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell.strip()) else None


def figure(score: float | None) -> str:
    """A mark as people write it: 3, 2.5, 0.67. No mark is an empty cell."""
    return "" if score is None else f"{round(score, 2) + 0:.10g}"


def plain(text: str) -> str:
    """A heading or a name without its case, spaces and punctuation, and with accents spelt one way."""
    letters = unicodedata.normalize("NFKC", text).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LMN")


def same_but_for_a_spreadsheet(cell: str, name: str) -> bool:
    """Whether a cell could be this name once a spreadsheet has saved it, as 7 could be 007."""
    return cell == name or (number(cell) is not None and number(cell) == number(name))
