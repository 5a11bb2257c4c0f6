"""The book's own Sphinx extension. Each module does one job and connects itself in `setup`."""

from sphinx.application import Sphinx

from . import (
    assets,
    cells,
    citations,
    downloads,
    figures,
    launch,
    library_source,
    notebooks,
    opening,
    optional,
    questions,
    search,
    variants,
)


def setup(app: Sphinx) -> dict:
    app.add_config_value("mc_solutions", True, "env")
    for module in (
        assets,
        cells,
        notebooks,
        questions,
        downloads,
        launch,
        variants,
        figures,
        optional,
        library_source,
        search,
        citations,
        opening,
    ):
        module.setup(app)
    return {"parallel_read_safe": False, "parallel_write_safe": False}
