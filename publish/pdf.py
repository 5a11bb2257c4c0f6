"""Print the site as one document, so that its links work and its pages are numbered throughout."""

import io
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

from bs4 import BeautifulSoup, Tag
from playwright.sync_api import Browser
from pypdf import PdfReader

from . import chromium
from .server import serving

FRONT_MATTER = Path(__file__).with_name("front-matter.html")
SCREEN_ONLY = (
    ".headerlink, .mc-screen-only, img[hidden], source, details.hide, #your-progress, #what-you-have-mastered"
)
SECTION_LINKS = "a[href^='#']:has(> .std-ref), .mc-review a[href^='#']"
NUMBER_PAGES = """numbers => {
  for (const place of document.querySelectorAll("[data-page-of]")) place.textContent = numbers[place.dataset.pageOf];
}"""


def write(browser: Browser, site: Path, pages: list[str], target: Path) -> Path:
    """Write a PDF of the named pages of the site that was built in the folder `site`."""
    key = ["key.html"] if (site / "key.html").exists() else []  # a site without solutions has none
    document = str(_joined(site, [f"{name}.html" for name in pages] + key))
    with serving(site) as address, chromium.offline_context(browser) as context:
        page = context.new_page()
        page.set_default_timeout(0)
        page.route(address, lambda route: route.fulfill(body=document, content_type="text/html"))
        chromium.visit(page, address)
        # Only a first printing can tell on which page each heading falls. It can do without pictures.
        blanks = page.add_style_tag(content="img, svg, mjx-container { visibility: hidden }")
        draft = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True)))
        blanks.evaluate("style => style.remove()")
        numbers = {
            f"#{name.lstrip('/')}": (draft.get_destination_page_number(place) or 0) + 1
            for name, place in draft.named_destinations.items()
        }
        page.evaluate(NUMBER_PAGES, numbers)
        page.pdf(path=target, prefer_css_page_size=True, outline=True, tagged=True)
    return target


def _joined(site: Path, names: list[str]) -> BeautifulSoup:
    document = _parsed(site / "index.html")
    for script in document.select(
        "script[src*='book.js'], script[src*='course.js'], script[src*='copybutton']"
    ):
        script.decompose()
    body = document.select("main .body")[0]
    body.clear()
    body.append(_parsed(FRONT_MATTER))
    for name in names:
        sheet = _sheet(site, name, names)
        body.append(sheet)
        # The guides' own sections would swamp the list.
        for heading in sheet.select("h1, h2" if sheet.select("h1 .section-number") else "h1"):
            body.select(".mc-listing")[0].append(_entry(document, heading))
    for link in body.select(SECTION_LINKS):
        link.append(BeautifulSoup('<span class="mc-see-page"> (p. <span>0</span>)</span>', "html.parser"))
        link.select("span > span")[-1]["data-page-of"] = link["href"]
    return document


def _sheet(site: Path, name: str, names: list[str]) -> Tag:
    """One page's text, with its anchors made unique and its links turned into links within the document."""
    sheet = _parsed(site / name).select("main .body")[0]
    for unwanted in sheet.select(SCREEN_ONLY):
        unwanted.extract()
    for folded in sheet.select("details"):
        folded["open"] = ""
    for element in sheet.select("[id]"):
        element["id"] = _anchor(name, str(element["id"]))
    for image in sheet.select("img[src]"):
        image.attrs.update(src=urljoin(name, str(image["src"])), loading="eager")
    for link in sheet.select("a[href]"):
        path, fragment = urldefrag(urljoin(name, str(link["href"])))
        if path in names:
            link["href"] = f"#{_anchor(path, fragment)}"
        elif not urlsplit(path).scheme:
            link.unwrap()
    sheet.attrs = {"class": "mc-sheet", "id": _anchor(name, "")}
    return sheet


def _anchor(name: str, fragment: str) -> str:
    return f"{name.removesuffix('.html').replace('/', '-')}--{fragment}"


def _entry(document: BeautifulSoup, heading: Tag) -> Tag:
    section = heading.find_parents(id=True)[0]
    link = document.new_tag("a", attrs={"href": f"#{section['id']}", "class": f"mc-{heading.name}"})
    link.append(document.new_tag("span", string=heading.get_text()))
    link.append(
        document.new_tag("span", attrs={"class": "mc-page-number", "data-page-of": str(link["href"])})
    )
    return link


def _parsed(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
