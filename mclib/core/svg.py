"""Pictures as SVG text, which needs no Matplotlib. They take the page's own ink, so they suit both of its themes."""

import math
from collections.abc import Mapping
from functools import lru_cache
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

INK, GREY, SKY = "currentColor", "#8a929c", "#2b8cc959"
BLUE, ORANGE, GREEN, PURPLE = "#2b8cc9", "#e0813c", "#12a37a", "#c56fa1"
DASHED: dict[str, Any] = {"stroke_dasharray": "5 4", "stroke_width": 1.3}
_VOID = {"img", "input", "source"}


def tag(name: str, /, *children: str, **attributes: Any) -> str:
    """An element. An attribute of None or False is left out. Children are markup, so text must be escaped first.

    >>> tag("rect", x=1 / 3, stroke_width=2, fill=None)
    '<rect x="0.33333" stroke-width="2"></rect>'
    """
    opening = f"<{name}{''.join(map(_attribute, attributes, attributes.values()))}>"
    return opening if name in _VOID else f"{opening}{''.join(children)}</{name}>"


def text(x: float, y: float, words: object, anchor: str = "middle", **style: Any) -> str:
    """Words centred on the height `y`."""
    return tag("text", escape(str(words)), x=x, y=y, dy="0.35em", text_anchor=anchor, **style)


def heading(words: str, x: float = 0) -> str:
    return text(x, 8, words, "start", font_weight=600)


def disc(x: float, y: float, radius: float, colour: str | None = None, **style: Any) -> str:
    return tag("circle", cx=x, cy=y, r=radius, fill=colour, **style)


def stroke(path: str, colour: str = INK, **style: Any) -> str:
    rounded = {"stroke_width": 2, "stroke_linejoin": "round", "stroke_linecap": "round"}
    return tag("path", d=path, fill="none", stroke=colour, **(rounded | style))


def through(xs: ArrayLike, ys: ArrayLike) -> str:
    """A path through points, which has a gap wherever one is not finite."""
    path, pen = [], "M"
    for x, y in zip(np.ravel(xs).tolist(), np.ravel(ys).tolist(), strict=True):
        if math.isfinite(x + y):
            path.append(f"{pen}{x:.1f} {y:.1f}")
        pen = "L" if math.isfinite(x + y) else "M"
    return "".join(path)


def frame(width: float, height: float, alt: str, *parts: str, role: str = "img") -> str:
    style = f"width:100%;max-width:{width * 1.25:g}px;font:12px var(--sans,system-ui),sans-serif;fill:{INK}"
    box = f"0 0 {width:g} {height:g}"
    return tag(
        "svg", *parts, xmlns="http://www.w3.org/2000/svg", viewBox=box, role=role, aria_label=alt, style=style
    )


def pressable(row: int, column: int, name: str) -> dict[str, Any]:
    """The attributes of a cell that a lab's reader can press. Tab reaches the first, and the arrow keys the rest."""
    return {
        "data_at": f"{row},{column}",
        "role": "button",
        "aria_label": name,
        "tabindex": -1 if row or column else 0,
    }


def shade(value: float, limit: float) -> dict[str, Any]:
    """Blue above 0 and orange below it, at full strength from `limit` on. NaN has no colour."""
    strength = 0.0 if math.isnan(value) else min(abs(value) / (limit or 1), 1)
    return {"fill": ORANGE if value < 0 else BLUE, "fill_opacity": 0.72 * strength}


def number(value: float, digits: int = 3) -> str:
    """A number as a person would write it.

    >>> number(-0.12345), number(12345.6), number(float("nan"))
    ('−0.123', '12,346', '–')
    """
    if math.isnan(value):
        return "–"
    whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return (f"{value:,.0f}" if whole else f"{value + 0.0:.{digits}g}").replace("-", "−")


class Chart:
    """Axes to draw on. Each range is `(low, high)`, and what lies above or below the frame is drawn at its edge."""

    WIDTH, LEFT, RIGHT = 320, 42, 306

    def __init__(
        self,
        xs: tuple[float, float],
        ys: tuple[float, float],
        x_label: str,
        y_label: str,
        *,
        log_x: bool = False,
        log_y: bool = False,
        height: int = 280,
    ) -> None:
        self.xs, self.ys = ((low, high) if high > low else (low, low + 1) for low, high in (xs, ys))
        self.x_label, self.y_label = x_label, y_label
        self.log_x, self.log_y, self.height = log_x, log_y, height
        self.top, self.bottom = 46, height - 36
        self.x_ticks = {tick: number(tick) for tick in _ticks(*self.xs, log_x)}
        self.parts: list[str] = []
        self._key: list[tuple[str, str, dict[str, Any]]] = []

    def x(self, value: ArrayLike) -> Any:
        return self.LEFT + (self.RIGHT - self.LEFT) * _share(value, *self.xs, self.log_x)

    def y(self, value: ArrayLike) -> Any:
        return self.bottom - (self.bottom - self.top) * _share(value, *self.ys, self.log_y).clip(0, 1)

    def line(self, xs: ArrayLike, ys: ArrayLike, colour: str = BLUE, label: str = "", **style: Any) -> None:
        self.parts.append(stroke(through(self.x(xs), self.y(ys)), colour, **style))
        if label:
            self._key.append((label, colour, style))

    def exact(self, value: float, label: str = "exact") -> None:
        """The exact answer, which is a dashed line throughout the book."""
        self.line(self.xs, [value, value], INK, label, **DASHED)

    def bars(
        self, xs: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, label: str = "", width: float = 6
    ) -> None:
        self._uprights(xs, low, high, colour, label, stroke_width=width, stroke_linecap="butt")

    def dots(self, xs: ArrayLike, ys: ArrayLike, colour: str, label: str = "", size: float = 5) -> None:
        self._uprights(xs, ys, ys, colour, label, stroke_width=size)

    def _uprights(
        self, xs: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, label: str, **style: Any
    ) -> None:
        ends = np.broadcast_arrays(self.x(xs), self.y(low), self.y(high), np.nan)
        path = through(np.stack([ends[0]] * 3, -1), np.stack(ends[1:], -1))
        self.parts.append(stroke(path, colour, **style))
        if label:
            self._key.append((label, colour, {"stroke_width": 6}))

    def svg(self, alt: str) -> str:
        axes = [heading(self.y_label)]
        for tick in _ticks(*self.ys, self.log_y):
            y = self.y(tick)
            axes.append(stroke(f"M{self.LEFT} {y:.1f}H{self.RIGHT}", stroke_width=1, opacity=0.12))
            axes.append(text(self.LEFT - 6, y, number(tick), "end", opacity=0.75))
        axes += [
            text(self.x(tick), self.bottom + 11, name, opacity=0.75) for tick, name in self.x_ticks.items()
        ]
        axes.append(text((self.LEFT + self.RIGHT) / 2, self.height - 8, self.x_label))
        left = 3.0
        for label, colour, style in self._key:
            axes += [stroke(f"M{left} 27h14", colour, **style), text(left + 19, 27, label, "start")]
            left += 28 + 6.1 * len(label)
        return frame(self.WIDTH, self.height, alt, tag("g", *axes), tag("g", *self.parts))


def curve(
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    exact: float | None = None,
    x: str = "",
    y: str = "",
    log: bool = False,
) -> str:
    """Named curves, each `(xs, ys)`, with the exact answer. `log` makes the horizontal scale logarithmic."""
    xs, ys = (np.concatenate([np.ravel(line[side]) for line in lines.values()]) for side in (0, 1))
    chart = Chart(span(xs), span(ys if exact is None else np.append(ys, exact), 0.05), x, y, log_x=log)
    for place, (name, line) in enumerate(lines.items()):
        chart.line(*line, (BLUE, ORANGE, GREEN, PURPLE)[place % 4], name)
    if exact is not None:
        chart.exact(exact)
    return chart.svg(f"{y} against {x}, for {', '.join(lines)}")


def captioned(picture: str | None, caption: object) -> str | None:
    """HTML for a notebook: a picture, with the text that would otherwise be shown."""
    return picture and tag("div", picture, tag("pre", escape(repr(caption)), style="white-space:pre-wrap"))


def span(values: ArrayLike, margin: float = 0.0) -> tuple[float, float]:
    """The range of the finite values, with this share of it to spare on each side."""
    known = np.asarray(values, dtype=float)
    known = known[np.isfinite(known)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return low - margin * (high - low), high + margin * (high - low)


@lru_cache(maxsize=8_192, typed=True)  # one frame of a lab has nearly all the attributes of the last
def _attribute(key: str, value: object) -> str:
    if value is None or value is False:
        return ""
    written = f"{value:.5g}" if isinstance(value, float) else "" if value is True else escape(str(value))
    return f' {key.rstrip("_").replace("_", "-")}="{written}"'


def _share(value: ArrayLike, low: float, high: float, log: bool) -> Any:
    scale: Any = np.log if log else np.asarray
    return np.asarray((scale(np.asarray(value, dtype=float)) - scale(low)) / (scale(high) - scale(low)))[()]


def _ticks(low: float, high: float, log: bool) -> list[float]:
    if log:
        powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high) + 1e-9) + 1)
        return [10.0**power for power in powers[:: math.ceil(len(powers) / 5) or 1]]
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 6)
    return [step * k for k in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
