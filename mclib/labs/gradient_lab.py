"""Lab 7: REINFORCE with and without a baseline, side by side."""

import numpy as np

from mclib import exact, gradient
from mclib.core import svg
from mclib.envs.shop import inventory
from mclib.labs.lab import Lab

RUNS = 4
EPISODES = 1_600
EPISODES_PER_FRAME = 8
KINDS = {"no baseline": (0.0, svg.ORANGE), "baseline": (0.2, svg.BLUE)}


class GradientLab(Lab):
    """Train a policy by gradient, with and without a baseline."""

    name, title = "gradient", "climb the gradient"
    question = (
        "Eight learners run the three-day shop, four of them with a baseline. A daily bonus is paid whatever "
        "they order, so it cannot change the best policy. Can it change what they learn?"
    )
    tries = (
        "Run with no bonus, and then with a bonus of 20. Which learners notice?",
        "With a large bonus, watch an orange learner's first order. Why does it settle so fast, and not come back?",
        "Find a step size at which the orange learners are safe. What does that cost?",
    )

    def __init__(self) -> None:
        super().__init__()
        self.shop, self.bonus, self.alpha = inventory([0.25, 0.5, 0.25], capacity=3, days=3), 10, 0.02
        self.best = exact.optimal(self.shop)
        self.reset()

    def reset(self) -> None:
        self.world = self.shop.with_reward(self.shop.reward + self.bonus)
        self.learners = [(kind, gradient.Agent()) for kind in KINDS for _ in range(RUNS)]
        self.values = [[self._value(agent)] for _, agent in self.learners]
        self.episodes = [[0] for _ in self.learners]
        self.played, self.running = 0, False
        self.status = "Values are exact, and leave the bonus out. The outlined order is the best one."

    def toggle(self) -> None:
        if self.played >= EPISODES:
            self.reset()
        super().toggle()

    def changed(self, name: str) -> None:
        running = self.running
        self.reset()
        self.running = running

    def tick(self) -> None:
        self.played += EPISODES_PER_FRAME
        self.running = self.played < EPISODES
        for place, (kind, agent) in enumerate(self.learners):
            gradient.reinforce(
                self.world, EPISODES_PER_FRAME, self.rng, alpha=self.alpha, beta=KINDS[kind][0], agent=agent
            )
            # An exact value costs more than the episodes do, so the learners take turns.
            if place % RUNS == self.played // EPISODES_PER_FRAME % RUNS or not self.running:
                self.episodes[place].append(self.played)
                self.values[place].append(self._value(agent))

    def controls(self) -> list[str]:
        return [
            self.run_button(),
            self.button("reset", "Reset"),
            self.slider("bonus", "Daily bonus", 0, 20, 1),
            self.slider("alpha", "Step size α", 0.002, 0.05, 0.002),
        ]

    def panels(self) -> list[str]:
        chart = svg.Chart((0, EPISODES), (-3, 5), "episodes", "Exact value of each policy", height=310)
        for place, (kind, _) in enumerate(self.learners):
            chart.line(self.episodes[place], self.values[place], KINDS[kind][1], "" if place % RUNS else kind)
        chart.exact(self.best.start_value, "optimum")
        return [
            chart.svg("The exact value of eight learners' policies against episodes"),
            self._first_orders(),
        ]

    def readings(self) -> dict[str, str]:
        means = np.reshape([values[-1] for values in self.values], (len(KINDS), RUNS)).mean(axis=1)
        return {
            "Episodes": f"{self.played:,}",
            **{f"Mean, {kind}": svg.number(mean) for kind, mean in zip(KINDS, means, strict=True)},
            "Optimum": svg.number(self.best.start_value),
        }

    def _value(self, agent: gradient.Agent) -> float:
        return exact.start_value(self.shop, agent.policy(self.shop))

    def _first_orders(self) -> str:
        first = self.shop.reset(self.rng)
        orders, [best] = self.shop.actions_at(first), self.best.policy[first]
        parts = [svg.heading("Each learner's chance of each first order")]
        parts += [svg.text(110 + 58 * order, 30, f"order {order}") for order in orders]
        parts += [svg.text(0, 105 + 132 * place, kind, "start") for place, kind in enumerate(KINDS)]
        parts.append(svg.stroke(f"M{83 + 58 * best} 20h54v286h-54z", **svg.DASHED))
        for place, (kind, agent) in enumerate(self.learners):
            y = 58 + 31 * place + 8 * (place // RUNS)
            for order, chance in gradient.softmax(agent.theta, first, orders).items():
                parts.append(svg.disc(110 + 58 * order, y, max(14 * chance**0.5, 0.8), KINDS[kind][1]))
        return svg.frame(320, 310, "A disc for each learner and order, whose area is its probability", *parts)
