"""Labs, played with a mouse, a keyboard and a finger, and the front page's recording."""

import re

from playwright.sync_api import expect

import mclib as mc
from publish.chromium import visit

FIRST_MOVES = {
    "returns": ("←", "Left: the reward is −1"),
    "blackjack": ("Next line", "The dealer shows"),
    "weights": ("New episodes", "Exact 100"),
    "maze": ("One episode", "The last episode"),
    "shop": ("Order 5", "Demand was"),
    "board": ("Put it to the gate", "and is really"),
    "search": ("Let it start", "It took square"),
    "gradient": ("Run", "Episodes [1-9]"),
}


def open_labs(page, site, address, *names):
    """The front page with these labs added, so that one page and one Python serve for all."""
    labs = "".join(getattr(mc.labs, name)().html() for name in names)
    html = (site / "index.html").read_text("utf-8").replace("</h1>", f"</h1>{labs}", 1)
    page.route("**/index.html", lambda route: route.fulfill(body=html, content_type="text/html"))
    visit(page, f"{address}index.html")
    return [page.locator(f"[data-lab={name}]") for name in names]


def play_each(page):
    page.locator("[data-lab=weights]").get_by_role("slider", name="Rounds").fill("20")
    for name, (button, answer) in FIRST_MOVES.items():
        lab = page.locator(f"[data-lab={name}]")
        lab.get_by_role("button", name=button, exact=True).click()
        expect(lab).to_contain_text(re.compile(answer))


def test_every_lab_answers_in_the_pages_python(page, site, address):
    assert sorted(FIRST_MOVES) == mc.labs.__all__
    open_labs(page, site, address, *FIRST_MOVES)
    play_each(page)


def test_a_wall_is_moved_by_finger_and_by_keyboard_while_the_robot_learns(new_page, site, address):
    page = new_page(has_touch=True, viewport={"width": 360, "height": 740})
    [maze] = open_labs(page, site, address, "maze")
    maze.get_by_role("button", name="Run").tap()
    expect(maze).to_contain_text("The last episode")
    maze.get_by_role("button", name="Row 2, column 0: wall").tap()
    expect(maze).to_contain_text("Shortest route 14 steps")
    maze.get_by_role("button", name="Row 0, column 0").focus()
    for key in "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(maze).to_contain_text("Shortest route 18 steps")
    expect(maze.get_by_role("button", name="Pause")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_front_page_plays_without_python_unless_less_motion_is_asked_for(new_page, address):
    for motion, button in ("no-preference", "Pause"), ("reduce", "Play"):
        page, fetched = new_page(reduced_motion=motion), []
        page.on("request", fetched.append)
        visit(page, address)
        expect(page.locator(".mc-recording button")).to_have_text(button)
        assert not [request for request in fetched if "/python/" in request.url]
