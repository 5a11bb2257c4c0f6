"""What the page can ask of Python. `host` is the worker's side, in worker.js."""

import json
import pkgutil
from functools import cache
from typing import Any

import host


def call(name: str, *given: Any) -> str:
    """Call a function of this file, or "module:function". Files come as bytes, and all else as JSON."""
    function = pkgutil.resolve_name(name) if ":" in name else globals()[name]
    arguments = [json.loads(each) if isinstance(each, str) else each.to_bytes() for each in given]
    return json.dumps(function(*arguments), allow_nan=False)


def emit(event: dict[str, Any]) -> None:
    host.emit(json.dumps(event))


def check(notebook: str, question_id: str) -> dict[str, Any]:
    from mccourse.runner.local import Here
    from mccourse.student import browser

    return browser.check(notebook, question_id, Here(host.alarm))


def check_paper(notebook: str, question_id: str | None) -> str:
    from mccourse.runner.local import Here
    from mccourse.student import browser

    return browser.check_paper(notebook, question_id, Here(host.alarm))


def load(notebook: bytes, name: str) -> dict[str, Any]:
    from mccourse.runner.local import Here
    from mccourse.student import browser

    return browser.load(notebook, name, Here(host.alarm))


def run_answer(others: list[str], source: str) -> None:
    import mclib
    from mccourse.student import cells

    mclib.check = lambda *_: None  # a loaded notebook may have left one in the editor
    cells.run_answer(others, source, emit, host.alarm)


@cache
def _cells() -> Any:
    from mccourse.student.cells import Cells

    return Cells(emit)


def run_cells(sources: list[str]) -> None:
    _cells().run(sources)
