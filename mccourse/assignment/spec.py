"""The assignment file, in TOML: which questions, for how many points, and by when."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, NoReturn

from mccourse.submissions.lateness import LatePolicy
from mclib.core.errors import InputError

MODES = ("assessed", "practice")
MOST_QUESTIONS, MOST_POINTS = 200, 1000


@dataclass(frozen=True)
class Spec:
    title: str
    mode: str
    include: list[str]
    points: dict[str, float]
    prose: dict[str, float]
    late: LatePolicy | None

    @property
    def name(self) -> str:
        """The title, as it stands in file names and in grades.csv."""
        return (
            "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", self.title).lower()))[:60]
            or "assignment"
        )

    @property
    def is_assessed(self) -> bool:
        return self.mode == "assessed"


def parse_spec(text: str, file: str) -> Spec:
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{file} is not valid TOML: {error}. Text needs quotes, and a key stands once."
        ) from None
    _require_known(table, ["title", "mode", "include", "due", "late", "questions", "prose"], file)
    title, mode, include = table.get("title"), table.get("mode", "assessed"), table.get("include", [])
    if not isinstance(title, str) or not title.strip():
        _refuse(file, "title", 'some text, such as "Week 1"')
    if mode not in MODES:
        _refuse(file, "mode", '"assessed" or "practice"')
    include = [include] if isinstance(include, str) else include
    if not isinstance(include, list) or not all(isinstance(each, str) for each in include):
        _refuse(file, "include", 'a list of files, such as ["my_questions.py"]')
    points, prose = _points(table, "questions", file), _points(table, "prose", file)
    if not 0 < len(points) <= MOST_QUESTIONS or not any([*points.values(), *prose.values()]):
        _refuse(file, "[questions]", f"a table of 1 to {MOST_QUESTIONS} lines, such as returns-by-hand = 2")
    if strays := [question for question in prose if question not in points]:
        raise InputError(f"{file}: {strays[0]} is under [prose] and not under [questions]. Add it there too.")
    return Spec(" ".join(title.split()), mode, include, points, prose, _late_policy(table, file))


def suggestion(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word, known, n=1)
    return f" Did you mean {close[0]}?" if close else ""


def _refuse(file: str, key: str, wanted: str) -> NoReturn:
    raise InputError(f"{file}: {key} should be {wanted}.")


def _require_known(table: Mapping[str, Any], keys: list[str], file: str) -> None:
    if unknown := [key for key in table if key not in keys]:
        raise InputError(
            f"{file}: there is no setting {unknown[0]}.{suggestion(unknown[0], keys)} Here they are {', '.join(keys)}."
        )


def _is_between(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def _points(table: Mapping[str, Any], key: str, file: str) -> dict[str, float]:
    points = table.get(key, {})
    if not isinstance(points, dict):
        _refuse(file, key, f"a table: a line [{key}], and below it lines such as returns-by-hand = 2")
    for question, value in points.items():
        if question in ("title", "mode", "include", "due"):
            raise InputError(
                f"{file}: {question} is below [{key}], which makes it a question. Move it to the top."
            )
        if not _is_between(value, 0, MOST_POINTS) or round(value, 2) != value:
            _refuse(
                file,
                f"the points of {question}",
                f"a number from 0 to {MOST_POINTS}, with at most two decimals",
            )
    return points


def _late_policy(table: Mapping[str, Any], file: str) -> LatePolicy | None:
    due, late = table.get("due"), table.get("late", {})
    if due is None and not late:
        return None
    if not isinstance(due, date):
        _refuse(file, "due", "a date or a time without quotes, such as 2027-01-15 17:00:00")
    if not isinstance(due, datetime):
        due = datetime.combine(due, time(23, 59, 59))
    if due.tzinfo:
        due = due.astimezone().replace(tzinfo=None)
    if not isinstance(late, dict):
        _refuse(file, "late", "a table: a line [late], and below it percent_per_day = 10")
    _require_known(late, ["percent_per_day", "last_day"], file)
    percent, last_day = late.get("percent_per_day", 0), late.get("last_day")
    if not _is_between(percent, 0, 100):
        _refuse(file, "percent_per_day", "a number from 0 to 100")
    if last_day is not None and not _is_between(last_day, 0, 365):
        _refuse(file, "last_day", "the number of days after which late work earns nothing")
    return LatePolicy(due, percent, last_day)
