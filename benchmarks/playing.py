"""What is done in each lab to time it, in the page and in a notebook's Python alike."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Page

import mclib as mc

Event = dict[str, Any]
MOST_FRAMES = 80


def press(*names: str) -> list[Event]:
    return [{"press": name} for name in names]


def choose(name: str, *values: object) -> list[Event]:
    return [{"set": name, "value": value} for value in values]


def touch(*cells: tuple[int, int]) -> list[Event]:
    return [{"at": cell} for cell in cells]


# The first event of each starts Python. Every lab is also taken to its heaviest setting.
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

# The fade that follows a control's answer is no part of the wait for it.
NO_FADES = ".mc-lab:has([aria-live=polite]) * { transition: none !important; animation: none !important; }"
COUNT_MESSAGES = """
  const post = Worker.prototype.postMessage;
  const hear = ({ data }) => { window.waiting &&= !data.result; };
  window.asked = 0;
  Worker.prototype.postMessage = function (message) {
    window.asked += 1;
    window.waiting = true;
    this.addEventListener("message", hear);
    post.call(this, message);
  };"""
PLAY = """async (lab, [event, most]) => {
  const before = asked;
  const control = lab.querySelector(`[data-press="${event.press}"], [data-set=${event.set}], [data-at="${event.at}"]`);
  if (event.set) control.value = event.value;
  control.dispatchEvent(new Event(event.set ? "input" : "click", { bubbles: true }));
  const isRunning = () => lab.querySelector("[aria-live=off]");
  let [paused, rested] = [false, 0];
  while (rested < 2) {
    await new Promise((wake) => setTimeout(() => requestAnimationFrame(wake), 100));
    rested = asked === before || waiting || isRunning() ? 0 : rested + 1;
    if (paused || asked < before + most) continue;
    lab.querySelector("[data-press=toggle]")?.click();
    paused = true;
  }
  return asked - before;
}"""


def thread_seconds(renderers: list[psutil.Process]) -> tuple[float, float]:
    """The processor time so far of the page's own thread, and of its Pythons. This needs Linux."""
    drawing = python = 0.0
    for process in renderers:
        for thread in Path(f"/proc/{process.pid}/task").iterdir():
            try:
                name, spent = (
                    (thread / "comm").read_text(),
                    int((thread / "schedstat").read_text().split()[0]),
                )
            except OSError:  # it has just ended
                continue
            drawing += spent / 1e9 * (thread.name == str(process.pid))
            python += spent / 1e9 * name.startswith("DedicatedWorker")
    return drawing, python


def in_the_page(page: Page, clock: Callable[[], tuple[float, float]]) -> list[tuple[float, int]]:
    """For each event, the seconds that each of its pictures took, and how many there were."""
    page.evaluate(f"() => {{{COUNT_MESSAGES}}}")
    page.add_style_tag(content=NO_FADES)
    lab, times = page.locator("[data-lab]"), []
    lab.scroll_into_view_if_needed()
    for event in PLAYS[str(lab.get_attribute("data-lab"))]:
        before = clock()
        count = lab.evaluate(PLAY, [event, MOST_FRAMES])
        threads = [now - then for now, then in zip(clock(), before, strict=True)]
        # In an animation, one frame is drawn while Python works on the next.
        times.append((sum(threads) if count == 1 else max(threads) / count, count))
    return times


def natively(name: str) -> list[tuple[float, int]]:
    lab, times = getattr(mc.labs, name)(), []
    for event in PLAYS[name]:
        began, count = time.process_time(), 1
        lab.handle(event)
        while lab.running:
            lab.handle(
                {"press": "toggle"} if count == MOST_FRAMES and "toggle" in lab.view() else {"tick": True}
            )
            count += 1
        times.append(((time.process_time() - began) / count, count))
    return times


def slowest(times: list[tuple[float, int]]) -> tuple[float, float]:
    """The milliseconds of the slowest control but the first, and of a frame of the slowest animation."""
    control = max(seconds for seconds, count in times[1:] if count == 1)
    return 1e3 * control, 1e3 * max((seconds for seconds, count in times if count > 1), default=0)
