"""What the search page looks through: each section's visible text, each glossary entry, and each name in the API."""

import json
import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

_CAPTION = re.compile(r"<figcaption[^>]*>(?:<span.*?</span>)?(.*?)</figcaption>", re.DOTALL)
_UNSEEN = (nodes.math_block, nodes.Invisible)
_UNSEEN_CLASSES = {"cell_input", "stream", "text_plain", "hide", "mc-screen-only", "viewcode-link"}
# Whoever searches for a term wants the section that teaches it before the function that is named after it.
_WEIGHTS = {"api": 0.15, "bibliography": 0.3, "performance": 0.4, "review": 0.3, "glossary": 0.6}
_entries: list[dict[str, Any]] = []


def _is_section(node: nodes.Node) -> bool:
    """The body of a theorem is a section too, to Sphinx, but has no title."""
    return isinstance(node, nodes.section) and isinstance(node.next_node(), nodes.title)


def _text(node: nodes.Node) -> str:
    if not isinstance(node, nodes.Element):
        return node.astext()
    if isinstance(node, _UNSEEN) or _UNSEEN_CLASSES.intersection(node["classes"]):
        return ""
    if _is_section(node) or isinstance(node, addnodes.desc | addnodes.glossary):  # each is a part of its own
        return ""
    if isinstance(node, nodes.math):
        return rf"\({node.astext()}\)"
    if isinstance(node, nodes.raw):
        return unescape(" ".join(_CAPTION.findall(node.astext())))
    return ("" if isinstance(node, nodes.TextElement) else " ").join(map(_text, node.children))


def _parts(doctree: nodes.document) -> Iterator[tuple[str, str, list[nodes.Node]]]:
    """The anchor, title and content of each part."""
    for section in filter(_is_section, doctree.findall(nodes.section)):
        yield section["ids"][0], _text(section[0]), section.children[1:]
    for glossary in doctree.findall(addnodes.glossary):
        for term in glossary.findall(nodes.term):
            yield term["ids"][0], _text(term), term.parent.children[-1:]
    for signature in doctree.findall(addnodes.desc_signature):
        for name in signature["ids"][:1]:
            yield name, name.replace("mclib", "mc"), signature.parent.children[-1:]


def collect(app: Sphinx, page: str, template: str, context: dict, doctree: nodes.document | None) -> None:
    if doctree is None:
        return
    common = {
        "page": app.env.titles[page].astext(),
        "weight": _WEIGHTS.get(page, 1 if page[0].isdigit() else 0.7),
    }
    for anchor, title, content in _parts(doctree):
        text = " ".join(" ".join(map(_text, content)).split())
        _entries.append(common | {"id": f"{page}.html#{anchor}", "title": title, "text": text})


def write_index(app: Sphinx, error: Exception | None) -> None:
    if not error:
        (Path(app.outdir) / "_static/book/sections.js").write_text(
            f"window.mcSections = {json.dumps(_entries)};\n"
        )


def replace_sphinx_search(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", replace_sphinx_search)
    app.connect("html-page-context", collect)
    app.connect("html-collect-pages", lambda app: [("search", {"title": "Search"}, "search.html")])
    app.connect("build-finished", write_index)
