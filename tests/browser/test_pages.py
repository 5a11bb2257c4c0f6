"""What must hold on every page of the built site."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from publish import ROOT, reader
from publish.chromium import visit
from publish.site import pages

PHONE = {"width": 360, "height": 740}
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
UNRENDERED = re.compile(
    r"\\[a-zA-Z]{2,}|\\[()\[\]]|\$\$|\$[^\s\d$][^$\n]*\$|```|:::|\{[a-z:-]+\}`|\*\*\w|\]\("
)

PROSE = """() => {
  const main = document.querySelector("main").cloneNode(true);
  for (const each of main.querySelectorAll("pre, code, mjx-container, style, .cm-editor, dt.sig")) each.remove();
  return main.textContent;
}"""
LINKS = """() => [...document.querySelectorAll("a[href], img[src], source")].map(
  (each) => new URL(each.href ?? (each.src || each.srcset), location).href,
)"""
TOO_WIDE = """() => [...MathJax.startup.document.math].flatMap(({ math, typesetRoot }) => {
  let box = typesetRoot.parentElement;
  while (getComputedStyle(box).display === "inline") box = box.parentElement;
  const { paddingLeft, paddingRight } = getComputedStyle(box);
  const room = box.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
  const excess = typesetRoot.querySelector("mjx-math").getBoundingClientRect().width - room;
  return box.clientWidth && excess > 1 && !box.closest("table") ? [`${Math.round(excess)} px: ${math}`] : [];
})"""
FINDINGS = """async options => {
  const { violations } = await axe.run(document, { resultTypes: ["violations"], ...options });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes.slice(0, 3).map(({ html }) => html.slice(0, 200))}`);
}"""
# Axe takes a millisecond or so over each element, and half of a chapter's are the pieces of its formulas.
EMPTY_FORMULAS = """() => {
  const widths = new Map([...document.querySelectorAll("mjx-container > *")].map((each) => [each, each.offsetWidth]));
  for (const [each, width] of widths) {
    each.style.width = `${width}px`;
    each.replaceChildren();
  }
}"""
# Elements with the same ancestry have the same colours.
KEEP_ONE_OF_EACH_KIND = """() => {
  const seen = new Set();
  function isNew(element, ancestry) {
    const marks = ["class", "style", "fill", "data-status", "open", "hidden"].map((name) => element.getAttribute(name));
    const kind = `${ancestry} ${element.tagName} ${marks} ${!element.textContent.trim()}`;
    const first = seen.size < seen.add(kind).size;
    const kept = [...element.children].filter((child) => isNew(child, kind) || child.remove());
    return first || kept.length > 0;
  }
  const copy = main.cloneNode(true); // an editor would notice its own parts being taken away
  isNew(copy, "");
  main.replaceWith(copy);
}"""
FRAMES_SHOWN = """figure => [...figure.querySelectorAll("[data-labels]")].map((control) => {
  const frames = JSON.parse(control.dataset.labels).map((_, position) => {
    control.value = position;
    control.dispatchEvent(new Event("input", { bubbles: true }));
    return figure.querySelector("img:not([hidden])").src;
  });
  return new Set(frames).size;
})"""


def findings(page, **options):
    if not page.evaluate("'axe' in window"):
        page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text("utf-8") + "; 0")
    return page.evaluate(FINDINGS, options)


def poor_contrast(page):
    """In either theme. This takes most of the page away."""
    page.evaluate(KEEP_ONE_OF_EACH_KIND)
    light = findings(page, runOnly=COLOUR_RULES)
    page.emulate_media(color_scheme="dark")
    return light + findings(page, runOnly=COLOUR_RULES)


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text(encoding="utf-8")))


def broken_links(page, site, address):
    broken = []
    for link in set(page.evaluate(LINKS)):
        parts = urlsplit(link.removeprefix(address))
        target = site / unquote(parts.path)
        if parts.hostname == "localhost":  # it has left the site's own folder
            broken.append(link)
        elif not parts.scheme:
            found = target.is_file() and (not parts.fragment or unquote(parts.fragment) in anchors(target))
            broken += [] if found else [link]
    return broken


@pytest.mark.parametrize("name", [*pages(), "search"])
def test_page_is_sound_on_a_small_phone(new_page, site, address, name):
    visit(page := new_page(maths=True, viewport=PHONE), f"{address}{name}.html")
    faults = {
        "bytes over 2 MB": max(0, reader.compressed_bytes(page, site, address) - 2_000_000),
        "broken links": broken_links(page, site, address),
        "unrendered": re.findall(f".{{,30}}(?:{UNRENDERED.pattern}).{{,30}}", page.evaluate(PROSE)),
        "bad TeX": page.locator("mjx-merror, mjx-mtext[style*=red]").all_text_contents(),
        "formulas wider than their boxes": page.evaluate(TOO_WIDE),
        "sideways scroll": page.evaluate("document.documentElement.scrollWidth - innerWidth") > 0,
        "controls that change nothing": [
            figure.locator("figcaption").text_content()
            for figure in page.locator(".mc-figure:has(.mc-controls)").all()
            if 1 in figure.evaluate(FRAMES_SHOWN)
        ],
    }
    page.evaluate(EMPTY_FORMULAS)
    faults["axe"] = findings(page, rules={rule: {"enabled": False} for rule in COLOUR_RULES})
    faults["contrast"] = poor_contrast(page)
    assert {kind: found for kind, found in faults.items() if found} == {}


def test_the_columns_of_a_wide_screen_are_accessible(page, address):
    visit(page, f"{address}summary.html")
    expect(page.get_by_role("navigation", name="Contents")).to_be_visible()
    expect(page.get_by_role("navigation", name="On this page")).to_be_visible()
    assert findings(page) == []


def test_a_slider_moves_by_keyboard_even_from_disk_and_a_phone_gets_its_own_drawing(page, site):
    visit(page, (site / "01-returns.html").as_uri())
    figure = page.locator(".mc-figure:has([type=range])").first
    shown = figure.locator("img:visible")
    figure.get_by_role("slider").press("Home")
    first = shown.get_attribute("src")
    figure.get_by_role("slider").press("End")
    expect(shown).not_to_have_attribute("src", first)
    page.set_viewport_size(PHONE)
    shown.scroll_into_view_if_needed()
    is_narrow = "image => image.naturalWidth && image.currentSrc.endsWith(image.previousSibling.srcset)"
    page.wait_for_function(is_narrow, arg=shown.element_handle())


def test_a_formula_that_is_too_wide_and_faint_words_are_noticed(new_page, site):
    visit(page := new_page(maths=True, viewport=PHONE), (site / "glossary.html").as_uri())
    sum_of_40 = "+".join("x" * 40)
    html = rf'<div class="math">\[{sum_of_40}\]</div><p><span class="math">\({sum_of_40}\)</span></p>'
    html += '<p>Plain words</p><p style="color: #eee">Faint words</p>'
    page.evaluate(
        "html => { main.insertAdjacentHTML('beforeend', html); return MathJax.typesetPromise(); }", html
    )
    assert len(page.evaluate(TOO_WIDE)) == 2
    [finding] = poor_contrast(page)
    assert "Faint words" in finding


@pytest.mark.parametrize("from_disk", [False, True])
def test_search_finds_the_text_of_a_chapter(page, site, address, from_disk):
    visit(page, (site / "index.html").as_uri() if from_disk else f"{address}index.html")
    page.get_by_label("Search the book").fill("discounting")
    page.keyboard.press("Enter")
    page.locator(".mc-search a[href^='01-returns']").first.click()
    expect(page.locator(".highlighted").first).to_be_visible()


@pytest.mark.parametrize(("words", "chapter"), [("behavior policy", "03"), ("exploring starts", "04")])
def test_search_puts_the_teaching_first_and_shows_no_tex(new_page, address, words, chapter):
    visit(page := new_page(maths=True), f"{address}search.html?q={words}")
    expect(page.locator(".mc-search a").first).to_have_attribute(
        "href", re.compile(f"^({chapter}-|glossary)")
    )
    page.evaluate("MathJax.typesetPromise()")
    assert not UNRENDERED.search(page.evaluate(PROSE))


def test_figures_and_equations_are_numbered_and_a_call_leads_to_its_source(page, address):
    visit(page, f"{address}02-prediction.html")
    numbers = page.locator("figcaption .caption-number").all_text_contents()
    assert numbers == [f"Figure 2.{n + 1}." for n in range(page.locator(".mc-figure").count())]
    expect(page.locator(".eqno").first).to_contain_text("(2.1)")
    page.locator(".mc-calls").get_by_role("link", name="mc.predict", exact=True).first.click()
    expect(page.locator(":target")).to_contain_text("def predict(")


def test_the_chosen_theme_is_kept_from_page_to_page(page, address):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    visit(page, f"{address}index.html")
    light = background()
    page.get_by_role("button", name="Dark theme").click()
    visit(page, f"{address}glossary.html")
    assert background() != light
    page.get_by_role("button", name="Dark theme").click()
    assert background() == light


def test_the_contents_open_on_a_phone_by_keyboard(new_page, address):
    page = new_page(viewport=PHONE)
    visit(page, f"{address}index.html")
    expect(page.get_by_role("navigation", name="Contents")).to_be_hidden()
    for key in ("Tab", "Tab", "Enter"):  # past the skip link to the menu
        page.keyboard.press(key)
    for _ in range(25):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches(`.mc-contents [href='01-returns.html']`)"):
            break
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{address}01-returns.html")


def test_a_phone_lists_the_sections_of_the_page_in_its_contents(new_page, address):
    page = new_page(viewport=PHONE)
    visit(page, f"{address}01-returns.html")
    page.get_by_role("button", name="Contents").click()
    link = page.locator(".mc-contents .current + ul > li > a").nth(2)
    link.click()
    expect(page.locator(link.get_attribute("href")).locator("h2")).to_be_in_viewport()
    expect(link).to_be_hidden()


def test_the_review_page_links_all_23_questions_to_exercises(page, address):
    visit(page, f"{address}review.html")
    assert page.locator(".mc-review a[href*='#question-']").count() == 23


def test_feedback_and_solutions_are_legible(page, address):
    visit(page, f"{address}01-returns.html")
    page.evaluate("""() => {
      for (const radio of document.querySelectorAll("[value=B], [value=true]")) radio.click();
      for (const form of document.querySelectorAll(".mc-question:has([type=radio])")) form.requestSubmit();
      for (const solution of document.querySelectorAll(".mc-solution")) solution.open = true;
    }""")
    assert page.locator("[data-status=right]").count() and page.locator("[data-status=wrong]").count()
    assert poor_contrast(page) == []
