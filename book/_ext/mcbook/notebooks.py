"""Hand Sphinx each notebook already run, with its questions in place of the cells that ask them."""

import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient.exceptions import CellExecutionError
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from mclib import course

from .cells import mark_runnable
from .execution import executed

# What mc.ask and mc.course.exercises show while the book is being built.
PLACEHOLDER = re.compile(r'<div class="mc-(?:question|exercises)" data-(question|chapter)="([\w-]+)"')

_runs: dict[str, Future[nbformat.NotebookNode]] = {}


class NotebookFailed(SphinxError):
    category = "A notebook failed"


def is_notebook(env: BuildEnvironment, docname: str) -> bool:
    return docname in env.found_docs and str(env.doc2path(docname)).endswith(".ipynb")


def start_running(app: Sphinx) -> None:
    """Run the notebooks, the longest first, while Sphinx gets on with the rest."""
    paths = {name: Path(app.env.doc2path(name)) for name in app.env.found_docs if is_notebook(app.env, name)}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    for name in sorted(paths, key=lambda name: -paths[name].stat().st_size):
        _runs[name] = pool.submit(executed, paths[name], Path(app.doctreedir).parent / "outputs")
    app.connect("build-finished", lambda *_: pool.shutdown(cancel_futures=True))


def read_notebooks_last(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    docnames[:] = [name for name in docnames if name not in _runs] + list(_runs)


def _placeholders(cell: nbformat.NotebookNode) -> list[tuple[str, str]]:
    html = "".join(output.get("data", {}).get("text/html", "") for output in cell.get("outputs", []))
    return PLACEHOLDER.findall(html)


def _with_questions(cell: nbformat.NotebookNode, asked: list[str]) -> nbformat.NotebookNode:
    """The cell, or if it asks questions, a text cell with their directives."""
    blocks = []
    for kind, name in _placeholders(cell):
        if kind == "question":
            blocks.append(f"```{{question}} {name}\n```")
            continue
        for question in course.chapter(name).graded:
            earlier = (
                f"{{ref}}`{question.title} <question-{question.id}>`, above, is one of the exercises too."
            )
            blocks.append(earlier if question.id in asked else f"```{{question}} {question.id}\n```")
        blocks.append(f"```{{course-progress}} {name}\n```")
    return nbformat.v4.new_markdown_cell("\n\n".join(blocks), id=cell.id) if blocks else cell


def supply_outputs(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname in _runs:
        try:
            notebook = _runs[docname].result()
        except CellExecutionError as error:
            raise NotebookFailed(f"{app.env.doc2path(docname)}\n{error}") from None
        asked = [name for cell in notebook.cells for kind, name in _placeholders(cell) if kind == "question"]
        notebook.cells = [_with_questions(cell, asked) for cell in notebook.cells]
        mark_runnable(notebook)
        source[0] = nbformat.writes(notebook)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", start_running, priority=100)
    app.connect("env-before-read-docs", read_notebooks_last)
    app.connect("source-read", supply_outputs)
