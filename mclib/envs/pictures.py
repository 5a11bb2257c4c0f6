"""The states of a maze, of Blackjack and of a racetrack know how to draw the values and policies that are theirs."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from mclib.core.labels import Label, Labels
from mclib.core.svg import (
    BLUE,
    GREEN,
    INK,
    PURPLE,
    disc,
    frame,
    heading,
    number,
    pressable,
    shade,
    stroke,
    tag,
    text,
)

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
SIDE = 320
MOST_CELLS = 2_500
RING = {"stroke": "#d55e00", "stroke_width": 2.5}

Numbers = Mapping[Label, float]
Choices = Mapping[Label, Mapping[Label, float]]


class Cells(Labels):
    """A maze's states, with its map."""

    def __init__(self, names: Iterable[Label], grid: Any) -> None:
        super().__init__(names)
        self.grid, self.size = grid, min(SIDE / max(grid.shape), 48.0)

    def centre(self, row: Any, column: Any) -> tuple[Any, Any]:
        return (column + 0.5) * self.size, (row + 0.5) * self.size

    def robot(self, row: float, column: float) -> str:
        return disc(*self.centre(row, column), 0.27 * self.size, PURPLE, stroke=INK, stroke_width=1.5)

    def draw(
        self,
        values: Numbers,
        choices: Choices,
        ring: Collection[Label] = (),
        *,
        limit: float = 0,
        over: str = "",
        touch: bool = False,
    ) -> str | None:
        """Shaded cells, with arrows for the likeliest moves or else numbers. A lab draws `over` them."""
        if self.grid.size > MOST_CELLS:
            return None
        limit, size, cells = limit or _largest(values), self.size, []
        for cell, mark in np.ndenumerate(self.grid):
            x, y = self.centre(*cell)
            value = values.get(cell, math.nan)
            fill = {"#": {"fill": INK, "fill_opacity": 0.62}, "G": {"fill": GREEN, "fill_opacity": 0.55}}.get(
                mark
            )
            arrows = "".join(_arrow(x, y, *MOVES[move], size) for move in _likeliest(choices.get(cell, {})))
            written = "" if arrows or math.isnan(value) or size < 26 else number(round(value, 1))
            if (mark in "SG" and not (arrows or written)) or mark == "G":
                written = mark
            parts = (
                _square(x, y, size, fill or _floor(value, limit), cell in ring),
                stroke(arrows, stroke_width=size / 24),
                text(x, y, written, font_size=size * (0.45 if written == mark else 0.31)),
                text(x - 0.33 * size, y - 0.3 * size, "S", font_size=size * 0.27)
                if mark == "S" != written
                else "",
            )
            name = f"Row {cell[0]}, column {cell[1]}: {'wall' if mark == '#' else 'floor'}"
            cells.append(tag("g", *parts, **(pressable(cell[0], cell[1], name) if touch else {})))
        height, width = np.multiply(self.grid.shape, size)
        alt = "A maze, blue where the value is high and orange where it is low, with arrows for a policy's moves"
        return frame(
            width,
            height,
            alt,
            *cells,
            tag("g", over, pointer_events="none"),
            role="group" if touch else "img",
        )


class Cars(Cells):
    """A racetrack's states. Each cell shows the mean over its speeds: of the value, and of the change of speed."""

    def draw(self, values: Numbers, choices: Choices, ring: Collection[Label] = (), **_: Any) -> str | None:
        if self.grid.size > MOST_CELLS:
            return None
        worth, push = defaultdict(list), defaultdict(list)
        for car in self:
            if not math.isnan(values.get(car, math.nan)):
                worth[car[:2]].append(values[car])
            if choices.get(car):
                push[car[:2]].append(np.dot(list(choices[car].values()), list(choices[car])))
        means = {cell: float(np.mean(found)) for cell, found in worth.items()}
        limit, ringed, cells = _largest(means), {car[:2] for car in ring}, []
        for cell, mark in np.ndenumerate(self.grid):
            x, y = self.centre(*cell)
            if mark != "#":
                line = {
                    "G": {"fill": GREEN, "fill_opacity": 0.7},
                    "S": {"fill": BLUE, "fill_opacity": 0.5},
                }.get(mark)
                cells.append(
                    _square(x, y, self.size, line or _floor(means.get(cell, math.nan), limit), cell in ringed)
                )
            if cell in push:
                up, right = np.mean(push[cell], axis=0)
                cells.append(stroke(_arrow(x, y, -up, right, 1.3 * self.size), stroke_width=0.9))
        height, width = np.multiply(self.grid.shape, self.size)
        alt = (
            "A racetrack, shaded by the mean value in each cell, with arrows for a policy's mean acceleration"
        )
        return frame(width, height, alt, *cells)


class Hands(Labels):
    """Blackjack's states."""

    def draw(self, values: Numbers, choices: Choices, ring: Collection[Label] = ()) -> str:
        tables = [self.table(ace, values, choices, ring) for ace in (False, True)]
        alt = "Blackjack by total and dealer's card: blue where the value is high, S to stick, H to hit"
        return frame(460, 258, alt, tables[0], tag("g", tables[1], transform="translate(232)"))

    def table(
        self,
        ace: bool,
        values: Numbers,
        choices: Choices,
        ring: Collection[Label] = (),
        *,
        title: str = "",
        touch: bool = False,
    ) -> str:
        """The hundred states with, or without, a usable ace, in 228 by 258 units."""
        parts = [heading(title or ("Usable ace" if ace else "No usable ace"), 24)]
        for row, column in np.ndindex(10, 10):
            state, x, y = (21 - row, column + 1, ace), 34 + 20 * column, 30 + 20 * row
            moves = _likeliest(choices.get(state, {}))
            letters = "".join(move[0].upper() for move in moves)
            fill = (
                _floor(values.get(state, math.nan), 1)
                if values
                else _floor({"S": 0.6, "H": -0.6}.get(letters, 0), 1)
            )
            letter = text(x, y, letters, font_size=10, font_weight=700 if letters == "S" else 400)
            name = f"{state[0]} against {state[1]}: {' or '.join(moves)}"
            button = pressable(row, column, name) if touch else {}
            parts.append(tag("g", _square(x, y, 20, fill, state in ring), letter, **button))
        for k in range(10):
            parts += [
                text(20, 30 + 20 * k, 21 - k, "end", font_size=11),
                text(34 + 20 * k, 230, k + 1 if k else "A", font_size=11),
            ]
        return "".join([*parts, text(124, 248, "dealer shows", opacity=0.75)])


def _square(x: float, y: float, size: float, fill: Mapping[str, Any], ringed: bool) -> str:
    side = size * 0.94
    return tag(
        "rect",
        x=x - side / 2,
        y=y - side / 2,
        width=side,
        height=side,
        rx=size / 9,
        **fill,
        **(RING if ringed else {}),
    )


def _floor(value: float, limit: float) -> dict[str, Any]:
    return shade(value, limit) if abs(value) > 0.06 * limit else {"fill": INK, "fill_opacity": 0.05}


def _arrow(x: float, y: float, down: float, right: float, size: float) -> str:
    dx, dy = 0.3 * size * right, 0.3 * size * down
    along, across = 0.35 * (dx + dy), 0.35 * (dy - dx)
    head = f"m{across:.1f} {-along:.1f}L{x + dx:.1f} {y + dy:.1f}l{-along:.1f} {-across:.1f}"
    return f"M{x - 0.4 * dx:.1f} {y - 0.4 * dy:.1f}L{x + dx:.1f} {y + dy:.1f}{head}"


def _likeliest(chances: Mapping[Label, float]) -> list[Label]:
    most = max(chances.values(), default=0)
    return [action for action, chance in chances.items() if chance > most - 1e-9]


def _largest(values: Numbers) -> float:
    """The size that gets the full colour. A few wild estimates must not wash out the rest."""
    sizes = [abs(value) for value in values.values() if math.isfinite(value)]
    return float(np.quantile(sizes, 0.9)) if sizes else 1.0
