import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from publish import SITE, chromium, server
from publish import site as building

PATIENCE = 90_000  # milliseconds
expect.set_options(timeout=PATIENCE)


def cannot_run(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def site():
    if not building.is_current():
        cannot_run("The site is not built, or is out of date. Run `make html`.")
    return SITE


@pytest.fixture(scope="session")
def address(site):
    """The site's address, which is below the server's root as it is on GitHub Pages."""
    with server.serving(site.parent) as root:
        yield f"{root}{site.name}/"


@pytest.fixture(scope="package")
def browser():
    if chromium.find() is None:
        cannot_run(chromium.MISSING)
    with chromium.launched() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    """Makes a page in a profile of its own. An error in it, or a request to another host, fails the test.

    Typesetting is half the time that a chapter takes to open, so it is left out unless `maths` asks for it.
    """
    faults = []

    def make(maths=False, **options):
        context = stack.enter_context(chromium.offline_context(browser, **options))
        context.set_default_timeout(PATIENCE)
        if not maths:
            context.route(
                "**/mathjax/*", lambda route: route.fulfill(body="", content_type="text/javascript")
            )
        context.on(
            "request", lambda request: chromium.REMOTE.match(request.url) and faults.append(request.url)
        )
        context.on(
            "console", lambda line: line.type == "error" and faults.append(f"{line.text} {line.location}")
        )
        context.on("weberror", lambda error: faults.append(str(error.error)))
        return context.new_page()

    make.faults = faults
    with ExitStack() as stack:
        yield make
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
