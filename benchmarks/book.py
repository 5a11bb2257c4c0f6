"""What a learner waits for: start-up, sliders, self-checks, chapters and the build."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks import Row
from benchmarks.timing import ROOT, duration, fastest

TITLE = "Waiting times"
METHOD = """
A chapter is timed from starting a fresh kernel to its last cell. In that kernel every control is then moved to its
first, middle and last positions, and timed until the new picture is ready to send. A self-check is `mclib check` on a
whole solution notebook, from the command line. The build starts with no outputs kept from an earlier one, and with the
packages already installed.
"""

KEEP_CONTROLS = """
import mclib.figures.display as shown
_controls, _display = [], shown.display
shown.display = lambda output: (_controls.extend(getattr(output, "children", ())[:-1]), _display(output))[1]
"""
MOVE_CONTROLS = """
import json, time
_began, _moves = time.perf_counter(), [(0, "")]
for _control in _controls:
    for _position in (0, len(_control.options) // 2, len(_control.options) - 1):
        _before = time.perf_counter()
        _control.index = _position
        _moves.append((time.perf_counter() - _before, _control.description))
print(json.dumps([time.perf_counter() - _began, *max(_moves)]))
"""


def command(*arguments: str | Path, repeats: int = 3) -> float:
    return fastest(
        lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), repeats
    )


def chapter_and_slowest_move(path: Path) -> tuple[float, float, str]:
    notebook = nbformat.read(path, as_version=4)
    before, after = (nbformat.v4.new_code_cell(source) for source in (KEEP_CONTROLS, MOVE_CONTROLS))
    notebook.cells = [before, *notebook.cells, after]
    seconds = fastest(lambda: NotebookClient(notebook).execute(cwd=path.parent), 1)
    moving, slowest, control = json.loads(after.outputs[-1].text)
    return seconds - moving, slowest, control


def cold_build() -> float:
    with tempfile.TemporaryDirectory() as folder:
        program = f"from publish import site; site.build_pages(site.pages(), site.Path({folder!r}))"
        return command("-c", program, repeats=1)


def limited(work: str, seconds: float, limit: float) -> Row:
    return Row(work, duration(seconds), duration(limit), seconds <= limit)


def measure() -> list[Row]:
    numpy = command("-c", "import numpy", repeats=9)
    rows = []
    for work, arguments in {
        "`import mclib`": ["-c", "import mclib"],
        "`import mclib`, with the simulator and prediction": ["-c", "from mclib import simulate, predict"],
        "`mclib --help`": ["-m", "mclib", "--help"],
    }.items():
        seconds = command(*arguments, repeats=9)
        measured = f"{duration(seconds)}; NumPy takes {duration(numpy)}"
        rows.append(Row(work, measured, "100 ms more than NumPy", seconds < numpy + 0.1))
    for path in sorted(ROOT.glob("book/0*.ipynb")):
        seconds, slowest, control = chapter_and_slowest_move(path)
        rows.append(limited(f"`{path.stem}`: the whole notebook", seconds, 20))
        if control:
            rows.append(limited(f"`{path.stem}`: the slowest move of a control", slowest, 0.3))
    checks = {
        path.stem: command("-m", "mclib", "check", path, repeats=1) for path in ROOT.glob("solutions/*.ipynb")
    }
    slowest_check = max(checks, key=checks.__getitem__)
    rows.append(limited(f"The slowest self-check (`{slowest_check}`)", checks[slowest_check], 1))
    return [*rows, limited("The cold build of the book", cold_build(), 180)]
