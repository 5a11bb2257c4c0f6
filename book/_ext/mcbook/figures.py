"""The figures that a notebook draws: their numbers and their files."""

import base64
import hashlib
import re
from pathlib import Path

import nbformat
from sphinx.application import Sphinx
from sphinx.util import logging

from .notebooks import is_notebook

logger = logging.getLogger(__name__)

_CAPTIONED = re.compile(r'(<figure class="mc-figure")(.*?<figcaption[^>]*>)', re.DOTALL)
_EMBEDDED = re.compile(r"data:image/webp;base64,([\w+/=]+)")
_REFERENCE = re.compile(r"\[[^\]]*\]\(#(fig-[\w-]+)\)")


def number_figures(app: Sphinx, docname: str, source: list[str]) -> None:
    """A cell's tag `fig-name` names its figure, and the text of a link to `#fig-name` becomes the figure's number."""
    if not is_notebook(app.env, docname):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    chapter = f"{int(docname[:2])}." if docname[:2].isdigit() else ""
    links: dict[str, str] = {}
    count = 0
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", ())
        for data in (output.get("data", {}) for output in cell.get("outputs", ())):
            if "remove-cell" not in tags and _CAPTIONED.search(data.get("text/html", "")):
                count += 1
                label, anchor = f"Figure {chapter}{count}", f"figure-{count}"
                numbered = rf'\1 id="{anchor}"\2<span class="caption-number">{label}.</span> '
                data["text/html"] = _CAPTIONED.sub(numbered, data["text/html"], count=1)
                for tag in tags:
                    links.setdefault(tag, f'<a class="reference internal" href="#{anchor}">{label}</a>')

    def link(match: re.Match[str]) -> str:
        if match[1] not in links:
            logger.warning("No cell that draws a figure has the tag %s.", match[1], location=docname)
        return links.get(match[1], "the figure")

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _REFERENCE.sub(link, cell.source)
    source[0] = nbformat.writes(notebook)


def store_pictures(app: Sphinx, docname: str, source: list[str]) -> None:
    """Put each picture in a file, so that a page fetches only those that its reader comes to, in one width."""

    def stored(match: re.Match[str]) -> str:
        content = base64.b64decode(match[1])
        path = Path(app.outdir) / f"_images/{hashlib.sha256(content).hexdigest()[:16]}.webp"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return f"{'../' * docname.count('/')}_images/{path.name}"

    if is_notebook(app.env, docname):
        source[0] = _EMBEDDED.sub(stored, source[0]).replace("<img src=", "<img loading=lazy src=")


def setup(app: Sphinx) -> None:
    # Both come after the notebook has its outputs.
    app.connect("source-read", store_pictures, priority=600)
    app.connect("source-read", number_figures, priority=700)
