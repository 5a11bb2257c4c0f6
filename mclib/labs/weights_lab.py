"""Lab 3: importance weights collapse as two policies part and episodes lengthen."""

import numpy as np

from mclib import exact, importance
from mclib.core import svg
from mclib.core.mdp import MDP
from mclib.core.policy import Policy
from mclib.core.simulation import simulate
from mclib.labs.lab import Lab

SIDE = 20
EPISODES = SIDE**2
DOORS = MDP.from_outcomes({"hall": {"left": [(1, "hall", 2)], "right": [(1, "hall", 6)]}}, start="hall")


class WeightsLab(Lab):
    """Drag the target, the behaviour and the horizon, and watch the weights collapse."""

    name, title = "weights", "watch the weights collapse"
    question = (
        f"The left door pays 2 and the right door 6. Each dot is one of {EPISODES} episodes, and its area is its "
        "weight. How many rounds can the game last before one episode outweighs all the rest?"
    )
    tries = (
        "Drag the rounds from 1 to 60. Toward which policy's value does the weighted estimate drift?",
        "At 30 rounds, draw new episodes several times. Which estimator is usually low, and now and then far too high?",
        "At 60 rounds, move the behaviour toward the target. How close must it be for 100 episodes to count?",
    )

    def __init__(self) -> None:
        super().__init__()
        self.target, self.behaviour, self.rounds, self.seed = 0.75, 0.5, 1, 0
        self.changed("rounds")

    def again(self) -> None:
        self.seed += 1
        self.changed("seed")

    def changed(self, name: str) -> None:
        game = DOORS.with_horizon(self.rounds)
        target, behaviour = (
            Policy(game.states, game.actions, np.tile([1 - right, right], (len(game.states), 1)))
            for right in (self.target, self.behaviour)
        )
        log = simulate(game, behaviour, EPISODES, rng=self.seed)
        self.truth = exact.start_value(game, target)
        self.weighted = importance.weighted(log, target, behaviour)
        self.curves = {
            method: importance.running(log, target, behaviour, method=method)
            for method in ("ordinary", "weighted")
        }
        self.shares = np.nan_to_num(importance.shares(self.weighted.log_weights))
        self.status = (
            f"The heaviest episode, in orange, has {self.shares.max():.1%} of all the weight. "
            f"The behaviour's own value is {svg.number(exact.start_value(game, behaviour))}."
            if self.shares.any()
            else "The target would have played none of these episodes, so every weight is 0."
        )

    def controls(self) -> list[str]:
        return [
            self.button("again", "New episodes", main=True),
            self.slider("rounds", "Rounds", 1, 60, 1),
            self.slider("target", "Target: right", 0, 1, 0.05),
            self.slider("behaviour", "Behaviour: right", 0.05, 0.95, 0.05),
        ]

    def panels(self) -> list[str]:
        heaviest, radii = self.shares.argmax(), (3.6 * np.sqrt(EPISODES * self.shares)).round(1).tolist()
        dots = [
            svg.disc(
                27 + 14 * (k % SIDE), 22 + 14 * (k // SIDE), radius, svg.ORANGE if k == heaviest else None
            )
            for k, radius in enumerate(radii)
        ]
        places = "".join(f"M27 {22 + 14 * row}h{14 * SIDE - 13}" for row in range(SIDE))
        weights = svg.stroke(places, stroke_dasharray="0 14", stroke_width=1.6, opacity=0.35)
        weights += svg.tag("g", *dots, fill=svg.BLUE, fill_opacity=0.7)
        weights = svg.tag("svg", weights, width=320, height=310, style="overflow:hidden")

        so_far, heights = np.arange(1, EPISODES + 1), (0, 9 * self.rounds)
        chart = svg.Chart((0, EPISODES), heights, "episodes", "Estimate of the target's value", height=310)
        chart.line(so_far, self.curves["ordinary"], svg.ORANGE, "ordinary", stroke_width=1.4)
        chart.line(so_far, self.curves["weighted"], svg.BLUE, "weighted", stroke_width=2.6)
        chart.exact(self.truth)
        return [
            svg.frame(320, 310, "A dot for each episode, with an area in proportion to its weight", weights),
            chart.svg("The ordinary and the weighted estimate after each episode, and the exact value"),
        ]

    def readings(self) -> dict[str, str]:
        return {
            "Effective episodes": f"{svg.number(self.weighted.ess)} of {EPISODES}",
            **{method.title(): svg.number(estimates[-1]) for method, estimates in self.curves.items()},
            "Exact": svg.number(self.truth),
        }
