"""Mark the sections that a reader may skip."""

from docutils import nodes
from sphinx.application import Sphinx


def mark_optional(app: Sphinx, doctree: nodes.document) -> None:
    for section in doctree.findall(nodes.section):
        if section[0].astext().startswith("Optional:"):
            section["classes"].append("mc-optional")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", mark_optional)
