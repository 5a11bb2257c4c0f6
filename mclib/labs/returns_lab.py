"""Lab 1: the reader steers the robot, and the returns fill in backward."""

import numpy as np

from mclib import exact
from mclib.core import svg
from mclib.core.episodes import Episodes, Step
from mclib.envs.grid import maze
from mclib.envs.pictures import Cells
from mclib.labs.lab import Lab
from mclib.returns import step_returns

ARROWS = {"left": "←", "up": "↑", "down": "↓", "right": "→"}
FRAMES_TO_FILL = 70


class ReturnsLab(Lab):
    """Steer the robot, watch the returns fill in backward, and drag the discount."""

    name, title = "returns", "steer the robot"
    question = (
        "Each step pays −1, but the step into G pays 24. What is the highest return that you can earn from S?"
    )
    tries = (
        "Take a detour near the start. Which returns does it change? Then take one near the goal.",
        "After a walk, drag γ down to 0.5. How far from the goal can the robot still see its reward?",
        "Let the robot finish a few walks at random. How much does the return from S vary?",
    )

    def __init__(self) -> None:
        super().__init__()
        self.world, self.gamma = maze(), 1.0
        self.changed("gamma")
        self.reset()

    def reset(self) -> None:
        self.cell, self.done, self.running = self.world.reset(self.rng), False, False
        self.steps: list[Step] = []
        self.filled = 0.0
        self.status = "Steer with the arrow buttons or the arrow keys, or tap a cell to move toward it."

    def move(self, direction: str) -> None:
        if self.done:
            return
        following, reward, self.done = self.world.step(self.cell, direction, self.rng)
        self.steps.append((self.cell, direction, reward))
        bump = ", into a wall" if following == self.cell else ""
        self.status = f"{direction.title()}{bump}: the reward is {svg.number(reward)}. "
        if self.done:
            self.status += "Now work backward: each return is the next reward, plus γ times the next return."
        else:
            self.status += "No return is known until the episode ends."
        self.cell, self.running = following, self.done

    def wander(self) -> None:
        while not self.done:
            self.move(self.world.actions[self.rng.integers(4)])

    def touch(self, row: int, column: int, dragged: bool) -> None:
        down, right = row - self.cell[0], column - self.cell[1]
        if abs(down) > abs(right):
            self.move("down" if down > 0 else "up")
        elif right:
            self.move("right" if right > 0 else "left")

    def changed(self, name: str) -> None:
        self.best = exact.optimal(self.world, self.gamma)

    def tick(self) -> None:
        self.filled = min(self.filled + len(self.steps) / FRAMES_TO_FILL, len(self.steps))
        self.running = self.filled < len(self.steps)

    def controls(self) -> list[str]:
        return [
            *(self.button(f"move {way}", ARROWS[way], off=self.done, key=way) for way in ARROWS),
            self.button("wander", "Finish at random", off=self.done),
            self.button("reset", "New walk", main=self.done),
            self.slider("gamma", "Discount γ", 0, 1, 0.01),
        ]

    def panels(self) -> list[str]:
        cells, G = self.world.states, self._returns()
        assert isinstance(cells, Cells)
        visited = [cell for cell, _, _ in self.steps]
        drift = np.linspace(0.28, -0.28, len(visited) + 1)[:, None] if len(visited) > 60 else 0
        trail = svg.through(*cells.centre(*(np.array([*visited, self.cell]) + drift).T))
        over = svg.stroke(trail, svg.PURPLE, stroke_width=3, opacity=0.3 if self.done else 0.8)
        over += cells.robot(*self.cell)
        earliest = {cell: G[t] for t, cell in reversed(list(enumerate(visited))) if not np.isnan(G[t])}

        t, best = np.arange(len(visited)), [self.best.values[cell] for cell in visited]
        across, heights = max(len(t), 20), svg.span([*G, -10, 24], 0.04)
        chart = svg.Chart((-1, across), heights, "time t", "The return after each step", height=310)
        width = max(190 / across, 0.6)
        chart.bars(t, 0, np.where(G >= 0, G, np.nan), svg.BLUE, "your return", width)
        chart.bars(t, 0, np.where(G < 0, G, np.nan), svg.ORANGE, width=width)
        chart.line(t, best, svg.INK, "best from that cell", **svg.DASHED)
        return [
            cells.draw(earliest, {}, limit=24, over=over, touch=True) or "",
            chart.svg("Your return after each step, beside the best possible from the same cell"),
        ]

    def readings(self) -> dict[str, str]:
        return {
            "Steps": f"{len(self.steps):,}",
            "Your return from S": svg.number(self._returns()[0] if self.steps else np.nan),
            "Best possible": svg.number(self.best.start_value),
        }

    def _returns(self) -> np.ndarray:
        """G_t for every step, or NaN where the backward pass has not yet come."""
        if not self.done:
            return np.full(len(self.steps), np.nan)
        G = step_returns(Episodes.from_steps([self.steps]), self.gamma)
        G[: len(G) - int(self.filled)] = np.nan
        return G
