"""What a page fetches besides itself: the questions, Python's packages, and the chapters as notebooks."""

import hashlib
import json
import sys
import zipfile
from pathlib import Path

import nbformat
from hatchling.builders.wheel import WheelBuilder
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

import mclib
from mccourse.questions.chapters import CHAPTERS, fingerprint, question_files
from mccourse.runner.wasm.packing import needed_files, zipped
from mccourse.student.workspace import for_jupyterlab

from .assets import ROOT
from .bank import exported
from .bytecode import PYODIDE, beside_source, instead_of_source
from .execution import library_files, library_fingerprint
from .notebooks import is_notebook
from .strip_solutions import sealed_questions

WHEEL = f"monte_carlo_book-{mclib.__version__}-py3-none-any.whl"
INSTALL = f"""\
# Install the book's library, mclib, if it is missing. To do that offline, save
# the package from the top of the chapter's web page and put its path here.
import importlib.util

if importlib.util.find_spec("mclib") is None:
    %pip install {WHEEL}"""
INSTALLED_BY_COURSE = (
    "This notebook needs the book's library, `mclib`. Your course's instructions say how to install it."
)


def write_questions(app: Sphinx) -> None:
    solutions = app.config.mc_solutions
    digest = hashlib.sha256("".join([library_fingerprint(), *map(fingerprint, CHAPTERS)]).encode())
    data = {"edition": f"{digest.hexdigest()[:12]}-{solutions:d}", "chapters": exported(solutions)}
    # A script, because a page that was opened from disk cannot fetch JSON.
    (Path(app.outdir) / "_static/book/course.js").write_text(f"window.mcCourse = {json.dumps(data)};\n")
    app.add_js_file("book/course.js", priority=400, loading_method="defer")


def write_packages(app: Sphinx) -> None:
    folder = Path(app.outdir) / "_static/book/python"
    version = (ROOT / "mccourse/runner/wasm/numpy.txt").read_text().split("numpy==")[1].split()[0]
    numpy = next(Path(sys.prefix).glob(f"browser-wheels/numpy-{version}-*.whl"), None)
    if numpy is None:
        raise ExtensionError("NumPy for the browser is missing. Run `python tasks.py setup`.")
    for name, archive in {"numpy.zip": numpy, "python_stdlib.zip": PYODIDE / "python_stdlib.zip"}.items():
        _write_zip(folder / name, instead_of_source(needed_files(archive.read_bytes())))

    files = beside_source({path.relative_to(ROOT).as_posix(): path.read_bytes() for path in library_files()})
    questions = {name: path.read_bytes() for name, path in question_files().items()}
    _write_zip(folder / "mclib.zip", files | (questions if app.config.mc_solutions else sealed_questions()))


def _write_zip(path: Path, files: dict[str, bytes]) -> None:
    path.write_bytes(zipped(files, zipfile.ZIP_DEFLATED))


def write_notebooks(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    folder = Path(app.outdir) / "notebooks"
    folder.mkdir(exist_ok=True)
    if app.config.mc_solutions:  # the wheel holds the bank's source
        next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))
        preface = nbformat.v4.new_code_cell(INSTALL, id="install")
    else:
        preface = nbformat.v4.new_markdown_cell(INSTALLED_BY_COURSE, id="install")
    for name in app.env.found_docs:
        if is_notebook(app.env, name):
            notebook = for_jupyterlab(json.loads(Path(app.env.doc2path(name)).read_bytes()))
            notebook["cells"].insert(0, preface)
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / f"{name}.ipynb").write_text(json.dumps(notebook, indent=1))
            (folder / f"{name}.js").write_text(f"window.mcNotebook = {json.dumps(notebook)};\n")


def offer_downloads(app: Sphinx, page: str, template: str, context: dict, doctree: object) -> None:
    if is_notebook(app.env, page):
        context["downloads"] = [("This chapter as a notebook", f"notebooks/{page}.ipynb")]
        if app.config.mc_solutions:
            context["downloads"].append(("The package that it needs, for pip", f"notebooks/{WHEEL}"))


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_questions)
    app.connect("builder-inited", write_packages)
    app.connect("html-page-context", offer_downloads)
    app.connect("build-finished", write_notebooks)
