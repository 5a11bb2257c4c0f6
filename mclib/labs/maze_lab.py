"""Lab 4: control in a maze that the reader redraws while the agent learns."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from mclib import control, exact
from mclib.control.agent import Agent
from mclib.core import svg
from mclib.core.episodes import Episodes
from mclib.core.errors import NeverEndsError
from mclib.core.labels import Label
from mclib.core.mdp import MDP
from mclib.core.reachability import reachable
from mclib.core.simulator import Simulator
from mclib.core.step_player import StepPlayer
from mclib.envs.grid import MAZE, maze, random_layout
from mclib.envs.pictures import Cells
from mclib.labs.lab import Lab

ALGORITHMS: dict[str, Callable[..., control.Learned]] = {
    "Epsilon-greedy": control.epsilon_greedy,
    "Exploring starts": control.exploring_starts,
    "Off-policy": control.off_policy,
}
MEMORIES = {"Plain average": 0.0, "Favour recent": 3.0}
SPEEDS = {"Slow": 0.2, "Medium": 1, "Fast": 12}  # episodes in a frame
LONGEST_EPISODE = 1_000
STEPS_PER_FRAME = 600
MOST_POINTS = 300
ALL_PAID = 25  # every step pays -1 but the last, which pays 24, so a route's return is this less its length


class MazeLab(Lab):
    """Draw a maze, choose an algorithm, and watch it learn."""

    name, title = "maze", "learn a maze"
    question = "The robot knows nothing, and will move at random. Which end of the route will it learn first?"
    tries = (
        "Once it has settled on a route, put a wall across it. Then do the same, favouring recent returns.",
        "Take away the wall two cells below G. Does it find the short cut? Which ε helps?",
        "Reset, and run off-policy control with ε at 0.1 and then at 0.8. Watch how far back the colour reaches.",
    )

    def __init__(self) -> None:
        super().__init__()
        self.algorithm, self.epsilon, self.memory = "Epsilon-greedy", 0.3, "Plain average"
        self.speed, self._building = "Slow", True
        self.rebuild(MAZE)
        self.reset()

    def reset(self) -> None:
        # The agent plays in a simulator that looks up the maze at each step, so it is never told of a change.
        world = Simulator(
            lambda rng: self.world.reset(rng),
            lambda cell, move, rng: self.world.step(cell, move, rng),
            self.world.actions,
            start_anywhere=lambda rng: self._open_cells[rng.integers(len(self._open_cells))],
        )
        anywhere = self.algorithm == "Exploring starts"
        player = StepPlayer(world.starting_anywhere() if anywhere else world, self.rng, anywhere)
        self.agent = Agent(player, must_end=True)
        self.trail: list[Label] = []
        self.history: list[tuple[int, float]] = []
        self.running, self._owed = False, 0.0
        self._take_stock()
        self.status = "Press Run. Click or drag in the maze to build and remove walls, at any time."

    def once(self) -> None:
        self.running = False
        self.learn(1)

    def shuffle(self) -> None:
        self.rebuild(random_layout(8, 8, rng=self.rng))
        self.reset()

    def tick(self) -> None:
        episodes, self._owed = divmod(self._owed + SPEEDS[self.speed], 1)
        if episodes:
            self.learn(int(episodes))

    def changed(self, name: str) -> None:
        if name == "algorithm":
            self.reset()

    def touch(self, row: int, column: int, dragged: bool) -> None:
        grid = self.cells.grid.copy()
        if grid[row, column] in "SG":
            return
        self._building = self._building if dragged else grid[row, column] == "."
        grid[row, column] = "#" if self._building else "."
        try:
            self.rebuild("\n".join(map("".join, grid)))
        except NeverEndsError:
            self.status = "That wall would leave no way to the goal."
            return
        self.trail = []
        self._take_stock()
        self.status = f"The shortest route is now {self.shortest:.0f} steps. Nobody has told the robot."

    def controls(self) -> list[str]:
        return [
            self.run_button(),
            self.button("once", "One episode"),
            self.button("reset", "Reset"),
            self.button("shuffle", "New maze"),
            self.menu("algorithm", "Algorithm", ALGORITHMS),
            self.slider("epsilon", "Exploration ε", 0, 1, 0.05),
            self.menu("memory", "Returns", MEMORIES),
            self.menu("speed", "Speed", SPEEDS),
        ]

    def panels(self) -> list[str]:
        return [self.picture(touch=True), self.chart()]

    def picture(self, *, touch: bool = False) -> str:
        over = ""
        if self.trail:
            drift = np.linspace(0.22, -0.22, len(self.trail))[:, None]  # so that retraced steps stay visible
            walked = np.array(self.trail) + drift
            if self.running and self.speed == "Slow":  # the frames between two episodes retrace the last
                walked = walked[: math.ceil(len(walked) * (self._owed + SPEEDS["Slow"]))]
            drawn = {} if self.running else {"class_": "mc-lab-trail", "data_run": self.agent.episodes}
            path, faint = svg.through(*self.cells.centre(*walked.T)), 0.9 if len(self.trail) < 80 else 0.45
            over = svg.stroke(path, svg.PURPLE, stroke_width=2.5, opacity=faint, pathLength=1, **drawn)
            over += self.cells.robot(*walked[-1]) if self.running else ""
        return self.cells.draw(self.highest, self.choices, limit=ALL_PAID, over=over, touch=touch) or ""

    def chart(self) -> str:
        ranges = (1, max(100, 1.3 * self.agent.episodes)), (8, 2_000)
        chart = svg.Chart(*ranges, "episodes", "Steps from S to G", log_x=True, log_y=True, height=310)
        episodes, needed = np.reshape(self.history, (-1, 2)).T
        chart.line(episodes, needed, svg.BLUE, "its greedy policy", stroke_width=2.5)
        chart.exact(self.shortest, "shortest route")
        return chart.svg("The mean steps of the greedy policy against episodes, and the shortest route")

    def readings(self) -> dict[str, str]:
        needed = "never arrives" if np.isinf(self.needed) else f"{svg.number(self.needed)} steps"
        return {
            "Episodes": f"{self.agent.episodes:,}",
            "Greedy policy": needed,
            "Shortest route": f"{self.shortest:.0f} steps",
        }

    def rebuild(self, layout: str) -> None:
        world: MDP = maze(layout)
        self.shortest = ALL_PAID - exact.optimal(world).start_value
        assert isinstance(world.states, Cells)
        self.world, self.cells = world, world.states
        self._open_cells = [world.states[s] for s in np.flatnonzero(reachable(world, world.allowed))]

    def learn(self, episodes: int) -> None:
        played: list[Episodes] = []
        began = self.agent.steps
        options: dict[str, Any] = {"batch_size": 1, "recency": MEMORIES[self.memory], "watch": played.append}
        if self.algorithm != "Exploring starts":
            options["epsilon"] = self.epsilon
        with warnings.catch_warnings(action="ignore"):  # the first episodes may well be cut off
            while len(played) < episodes and self.agent.steps - began <= STEPS_PER_FRAME:
                ALGORITHMS[self.algorithm](self.agent, 1, max_steps=LONGEST_EPISODE, **options)
        [episode] = played[-1]
        self.trail = [cell for cell, _, _ in episode]
        steps, last_move = len(episode), episode[-1][1]
        self.trail.append(self.world.step(self.trail[-1], last_move, self.rng)[0])
        self._take_stock()
        self.history.append((self.agent.episodes, self.needed))
        if len(self.history) > MOST_POINTS:
            del self.history[MOST_POINTS // 3 :: 2]
        self.status = (
            f"The last episode, in purple, took {steps:,} steps. Arrows show the greedy policy, and colour "
            "its highest Q: blue is high and orange low."
        )

    def _take_stock(self) -> None:
        """Read the agent's tables, and work out exactly how good its greedy policy is in the present maze."""
        learned, floor = self.agent.learned(self.epsilon), set(self._open_cells)
        policy, highest = learned.policy, np.fmax.reduce(learned.q.array, axis=1).tolist()
        self.highest = {
            c: v for c, v in zip(policy.states, highest, strict=True) if c in floor and not np.isnan(v)
        }
        self.choices = {cell: policy[cell] for cell in self.highest}
        try:
            self.needed = ALL_PAID - exact.start_value(self.world, policy)
        except NeverEndsError:
            self.needed = np.inf
