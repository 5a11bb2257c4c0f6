"""Other ways into a chapter: as slides, and on Colab or Binder if the book's repository is known.

Set BOOK_REPOSITORY to its address on GitHub when you build, and BOOK_BRANCH if that is not "main".
"""

import os
import re
from urllib.parse import quote

from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

from mccourse.questions.chapters import CHAPTERS

from .notebooks import is_notebook


def launch_links(repository: str, branch: str, page: str) -> list[tuple[str, str]]:
    found = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?", repository)
    if not found:
        raise ExtensionError(f"BOOK_REPOSITORY is {repository!r}. Give it as https://github.com/OWNER/NAME.")
    path = f"book/{page}.ipynb"
    return [
        ("Open in Colab", f"https://colab.research.google.com/github/{found[1]}/blob/{quote(branch)}/{path}"),
        ("Open in Binder", f"https://mybinder.org/v2/gh/{found[1]}/{quote(branch, safe='')}?labpath={path}"),
    ]


def offer_launchers(app: Sphinx, page: str, template: str, context: dict, doctree: object) -> None:
    links = [("Slides for a lecture", "?slides")] if page in (each.name for each in CHAPTERS) else []
    repository, branch = os.environ.get("BOOK_REPOSITORY"), os.environ.get("BOOK_BRANCH", "main")
    if repository and is_notebook(app.env, page):
        links += launch_links(repository, branch, page)
        context["install_command"] = f"%pip install git+{repository}@{branch}"
    context["launchers"] = links


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", offer_launchers)
