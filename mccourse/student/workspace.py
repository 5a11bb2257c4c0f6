"""A learner's work folder: the chapters to run, and the exercises to answer."""

import json
import re
from pathlib import Path
from typing import Any
from unicodedata import normalize

from mccourse.notebook.statements import statements_of
from mccourse.questions.chapters import MATERIALS
from mclib.core.errors import InputError
from mclib.core.files import replacing

_DEFAULT = "monte-carlo-work"
_NOTEBOOKS = ("book/*.ipynb", "book/projects/*.ipynb", "exercises/*.ipynb")
_ACCENTS = {
    "'": "\N{COMBINING ACUTE ACCENT}",
    "`": "\N{COMBINING GRAVE ACCENT}",
    '"': "\N{COMBINING DIAERESIS}",
}
_WIDGET = "application/vnd.jupyter.widget-view+json"


def _authors_and_year(key: str) -> str:
    """A work as a sentence names it, from the book's bibliography.

    >>> _authors_and_year("kocsis2006"), _authors_and_year("auer2002")
    ('Kocsis and Szepesvári (2006)', 'Auer et al. (2002)')
    """
    entries = "".join(path.read_text("utf-8") for path in MATERIALS.glob("book/bib/*.bib"))
    entry = re.search(rf"(?s)\{{{key},.*?author = \{{(.*?)\}},\n.*?year = \{{(\d+)", entries)
    if entry is None:
        return key
    authors = re.sub(r"\\(['`\"])(\w)", lambda accent: accent[2] + _ACCENTS[accent[1]], entry[1])
    names = [re.sub(r"[{}]|,.*", "", each) for each in " ".join(authors.split()).split(" and ")]
    return normalize("NFC", f"{' and '.join(names) if len(names) < 3 else f'{names[0]} et al.'} ({entry[2]})")


def _without_page_links(text: str) -> str:
    """Turn into plain words the links to the glossary, the bibliography and other pages of the HTML book.

    >>> _without_page_links("Its {term}`returns <return>` vary {cite:p}`singh1996`: [see](guide/analysts.md).")
    'Its *returns* vary: *see*.'
    """
    text = re.sub(r"\[([^][]+)\]\((?!\w+:)[^()\s]+\.md(?:#[\w-]*)?\)", r"*\1*", text)
    text = re.sub(r"\{cite:t\}`([\w-]+)`", lambda cited: _authors_and_year(cited[1]), text)
    text = re.sub(r"\s*\{cite:p\}`[^`]*`", "", text)
    return re.sub(r"\{(?:term|doc)\}`([^`<]*?)\s*(?:<[^`]*>)?`", r"*\1*", text)


def for_jupyterlab(notebook: dict[str, Any]) -> dict[str, Any]:
    """A chapter without what only the book's build needs: links to its other pages, and the authors' assertions."""
    cells = []
    needed: set[str] = set()
    for cell in reversed(notebook["cells"]):
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            statements = statements_of(source, 0)
            unseen = "remove-cell" in cell["metadata"].get("tags", ())
            if unseen and not any(needed & statement.binds for statement in statements):
                continue
            needed = needed.union(*(statement.reads for statement in statements))
        else:
            source = _without_page_links(source)
        cells.append(cell | {"source": source.splitlines(keepends=True)})
    return notebook | {"cells": cells[::-1]}


def create_workspace(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks that `folder` lacks. Return those copied, and those that were there and were left alone."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to work in.")
    copied, kept = [], []
    for source in sorted(path for pattern in _NOTEBOOKS for path in MATERIALS.glob(pattern)):
        target = folder / source.relative_to(MATERIALS)
        if target.exists() and target.stat().st_size:
            kept.append(target)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(for_jupyterlab(json.loads(source.read_bytes())), indent=1, ensure_ascii=False)
        with replacing(target) as draft:
            draft.write_text(text + "\n", encoding="utf-8")
        copied.append(target)
    return copied, kept


def forget_widgets(model: dict[str, Any], **_: Any) -> None:
    """JupyterLab calls this before it saves. A widget dies with its kernel, and would reopen as an error."""
    for cell in model["content"]["cells"] if model.get("type") == "notebook" else ():
        for output in cell.get("outputs", ()):
            if output.get("data", {}).pop(_WIDGET, None):
                output["data"]["text/plain"] = "Run this cell to bring its controls back."


def default_folder() -> Path:
    """`monte-carlo-work`, which is this folder itself for a learner who has come back to it."""
    here = Path.cwd()
    return next((folder for folder in (here, here.parent) if folder.name == _DEFAULT), here / _DEFAULT)
