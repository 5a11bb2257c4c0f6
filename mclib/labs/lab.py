"""What every lab shares: its frame, its controls, and how it answers the reader.

A lab holds all the state, and describes what is to be seen as HTML and SVG. `lab.js` puts that on the screen and
sends back what the reader does. The first view is also the still picture, for where no Python is running.
"""

import sys
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from mclib.core.progress import building_page
from mclib.core.svg import tag

HERE = Path(__file__).parent


class Lab:
    """A button named `x` calls `self.x()`, and one named `x 5` calls `self.x("5")`.

    A slider or menu named `x` sets `self.x`, and then calls `changed`. While `running` is true, `tick` is called for
    each frame. A cell of a picture calls `touch`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    question: ClassVar[str]
    tries: ClassVar[tuple[str, ...]]

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.running, self.status = False, ""

    def controls(self) -> list[str]:
        raise NotImplementedError

    def panels(self) -> list[str]:
        raise NotImplementedError

    def readings(self) -> Mapping[str, str]:
        """The numbers that stand under the pictures. The last is the exact answer."""
        raise NotImplementedError

    def changed(self, name: str) -> None:
        pass

    def touch(self, row: int, column: int, dragged: bool) -> None:
        pass

    def tick(self) -> None:
        pass

    def toggle(self) -> None:
        self.running = not self.running

    def handle(self, event: Mapping[str, Any]) -> dict[str, Any]:
        if "press" in event:
            method, *arguments = event["press"].split()
            getattr(self, method)(*arguments)
        elif "set" in event:
            setattr(self, event["set"], event["value"])
            self.changed(event["set"])
        elif "at" in event:
            row, column = event["at"]
            self.touch(row, column, event.get("dragged", False))
        elif "tick" in event and self.running:
            self.tick()
        return {"html": self.view(), "running": self.running}

    def button(
        self, name: str, label: str, *, main: bool = False, off: bool = False, key: str | None = None
    ) -> str:
        """`key` is an arrow key, such as "left", that presses it too, while the focus is in the lab."""
        state = {"class_": main and "mc-lab-main", "aria_disabled": off and "true"}
        return tag("button", escape(label), type="button", data_press=name, data_key=key, **state)

    def run_button(self) -> str:
        return self.button("toggle", "Pause" if self.running else "Run", main=True)

    def slider(self, name: str, label: str, low: float, high: float, step: float) -> str:
        value = getattr(self, name)
        shown = tag("span", escape(label), " ", tag("b", f"{value:g}", aria_hidden="true"))
        scale = {"min": low, "max": high, "step": step, "value": value}
        return tag("label", shown, tag("input", type="range", data_set=name, autocomplete="off", **scale))

    def menu(self, name: str, label: str, options: Iterable[str]) -> str:
        listed = [tag("option", escape(each), selected=each == getattr(self, name)) for each in options]
        field = tag("select", *listed, data_set=name, autocomplete="off")
        return tag("label", tag("span", escape(label)), field)

    def view(self) -> str:
        controls, readings = self.controls(), self.readings().items()
        buttons = [control for control in controls if control.startswith("<button")]
        parts = {
            "buttons": buttons,
            "panels": [tag("div", panel) for panel in self.panels()],
            "readings": [tag("div", tag("span", escape(k)), " ", tag("b", escape(v))) for k, v in readings],
            "settings": [control for control in controls if control not in buttons],
        }
        shown = [tag("div", *children, class_=f"mc-lab-{name}") for name, children in parts.items()]
        quiet = "off" if self.running else "polite"
        shown.insert(2, tag("p", escape(self.status), class_="mc-lab-status", aria_live=quiet))
        return "".join(shown)

    def html(self) -> str:
        question = tag("b", f"Lab: {escape(self.title)}. ") + escape(self.question)
        tries = tag("ul", *(tag("li", escape(each)) for each in self.tries))
        return tag(
            "section",
            tag("p", question, class_="mc-lab-question"),
            tag("p", class_="mc-lab-notice", role="status"),
            tag("div", self.view(), class_="mc-lab-view"),
            tag("div", tag("b", "Things to try"), tries, class_="mc-lab-tries"),
            class_="mc-lab",
            data_lab=self.name,
            aria_label=f"Lab: {self.title}",
        )

    def _repr_mimebundle_(self, **options: Any) -> Any:
        still = {"text/html": self.html(), "text/plain": f"Lab: {self.title}"}
        if building_page() or "ipykernel" not in sys.modules:
            return still
        from mclib.labs.widget import LabWidget

        bundle: Any = LabWidget(self)._repr_mimebundle_(**options)
        still["text/html"] = tag("style", (HERE / "lab.css").read_text("utf-8")) + still["text/html"]
        return {**bundle[0], **still}
