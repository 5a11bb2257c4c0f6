"""What is done in each lab to time it, in the page and in a notebook's Python alike."""

import time
from typing import Any

from playwright.sync_api import Page

import mclib as mc

Event = dict[str, Any]
Times = tuple[float, float]
"""Milliseconds until a control's answer, and for each frame of the animation that it starts, if any."""

MOST_FRAMES = 80


def press(*names: str) -> list[Event]:
    return [{"press": name} for name in names]


def choose(name: str, *values: object) -> list[Event]:
    return [{"set": name, "value": value} for value in values]


def touch(*cells: tuple[int, int]) -> list[Event]:
    return [{"at": cell} for cell in cells]


# The first event of each starts Python, and each must change the picture. Every lab goes to its heaviest setting.
PLAYS = {
    "returns": press("move left", "move left", "move up", "wander") + choose("gamma", 0.9, 0.5),
    "blackjack": press(*["step"] * 8) + touch((2, 6), (3, 6)) + press("deal 100", "deal 1000000"),
    "weights": press("again") + choose("rounds", 10, 60) + choose("target", 0.9) + press("again"),
    "maze": press("once", "once", "toggle")
    + touch((2, 0))
    + choose("speed", "Fast")
    + press("toggle", "shuffle"),
    "shop": press("order 5", "order 0", "finish", "ask")
    + choose("epsilon", 0.5)
    + choose("seasons", 500)
    + press("clerk"),
    "board": touch((3, 0), (4, 0))
    + choose("confidence", 0.8)
    + press("decide", "reset")
    + choose("seasons", 1_000)
    + press("decide"),
    "gradient": choose("bonus", 15, 20) + choose("alpha", 0.01) + press("toggle", "reset"),
    "search": choose("c", 1) + touch((0, 0)) + choose("simulations", 1_000) + press("second", "reset"),
}

PLAY = """async (lab, [event, most]) => {
  const control = lab.querySelector(`[data-press="${event.press}"], [data-set=${event.set}], [data-at="${event.at}"]`);
  const frame = () => new Promise((wake) => requestAnimationFrame(() => setTimeout(wake)));
  const isRunning = () => lab.querySelector("[aria-live=off]");
  let pictures = 0;
  const watcher = new MutationObserver(() => pictures++);
  const changes = { subtree: true, attributes: true, characterData: true, childList: true };
  watcher.observe(lab.querySelector(".mc-lab-view"), changes);

  const began = performance.now();
  if (event.set) control.value = event.value;
  control.dispatchEvent(new Event(event.set ? "input" : "click", { bubbles: true }));
  while (!pictures) await frame();
  const answered = performance.now();
  while (isRunning() && pictures < most) await frame();
  const times = [answered - began, pictures > 1 ? (performance.now() - answered) / (pictures - 1) : 0];
  if (isRunning()) lab.querySelector("[data-press=toggle]")?.click();
  while (isRunning()) await frame();
  watcher.disconnect();
  return times;
}"""


def in_the_page(page: Page) -> list[Times]:
    lab = page.locator("[data-lab]")
    lab.scroll_into_view_if_needed()
    return [lab.evaluate(PLAY, [event, MOST_FRAMES]) for event in PLAYS[str(lab.get_attribute("data-lab"))]]


def natively(name: str) -> list[Times]:
    lab, times = getattr(mc.labs, name)(), []
    for event in PLAYS[name]:
        began, frames = time.perf_counter(), 0
        lab.handle(event)
        answered = time.perf_counter()
        while lab.running and frames < MOST_FRAMES:
            lab.handle({"tick": True})
            frames += 1
        times.append((1e3 * (answered - began), frames and 1e3 * (time.perf_counter() - answered) / frames))
        lab.running = False
    return times


def slowest(times: list[Times]) -> Times:
    return max(answer for answer, _ in times[1:]), max(frame for _, frame in times)
