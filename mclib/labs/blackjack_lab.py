"""Lab 2: Monte Carlo prediction in Blackjack, line by line and then by the million."""

from collections.abc import Iterator

import numpy as np

from mclib import exact
from mclib.core import svg
from mclib.core.episodes import Episodes
from mclib.core.labels import Label
from mclib.core.policy import Policy
from mclib.core.simulation import simulate
from mclib.envs.cards import blackjack
from mclib.envs.pictures import Hands
from mclib.labs.lab import Lab
from mclib.prediction import Predictor
from mclib.returns import step_returns

BOX = [
    "Play a hand to the end",
    "G ← 0",
    "For t = T − 1 down to 0, with s = Sₜ:",
    "      G ← Rₜ₊₁ + γ G",
    "      If s came earlier, go on to the next t",
    "      N(s) ← N(s) + 1",
    "      Add (G − V(s)) / N(s) to V(s)",
]
TABLES = {"No usable ace": False, "Usable ace": True}
DEALS = {100: "Deal 100", 10_000: "10,000", 1_000_000: "A million"}
ERRORS = 0.003, 2
MOST_HANDS_PER_FRAME = 10_000


class BlackjackLab(Lab):
    """Step through the box on one hand, then deal a million, under a policy that you paint."""

    name, title = "blackjack", "predict Blackjack"
    question = "The policy sticks (S) on 20 or 21, and otherwise hits (H). How many hands until your map looks exact?"
    tries = (
        "Step through a hand that hits twice. Why do all of its states move toward the same number?",
        "Deal 100 hands, then 10,000, then a million. By how much does the error fall each time?",
        "Switch to a usable ace. Why is that map rougher? Then paint a policy that loses less than 0.1 a hand.",
    )

    def __init__(self) -> None:
        super().__init__()
        self.world, self.shown, self._paint = blackjack(), "No usable ace", "stick"
        self._lines: Iterator[tuple[int, str]]
        self.rule = {state: "stick" if state[0] >= 20 else "hit" for state in self.world.states}
        self.reset()

    def reset(self) -> None:
        self.policy = Policy.from_rule(self.world, self.rule.__getitem__)
        self.truth = exact.values(self.world, self.policy)
        self.predictor = Predictor().update(Episodes.none(self.world.states, self.world.actions))
        self.hands, self.owed, self.running = 0, 0, False
        self.errors: list[tuple[int, float]] = []
        self._put_hand_away()
        self.status = "Step through one hand, or deal many. Click or drag on your map to change the policy."

    def step(self) -> None:
        self.running, self.owed = False, 0
        if (line := next(self._lines, None)) is None:
            self._lines = self._one_hand()
            line = next(self._lines)
        self.line, self.status = line

    def deal(self, hands: str) -> None:
        for _ in self._lines:  # a hand that is half counted is finished first
            pass
        self._put_hand_away()
        self.owed, self.running = self.owed + int(hands), True
        self.status = "Blue states win on average, and orange ones lose. Grey ones are even, or unseen."

    def tick(self) -> None:
        size = min(self.owed, max(self.hands // 6, 5), MOST_HANDS_PER_FRAME)
        self.predictor.update(simulate(self.world, self.policy, size, rng=self.rng))
        self._count(size)
        self.owed -= size
        self.running = self.owed > 0

    def touch(self, row: int, column: int, dragged: bool) -> None:
        state = (21 - row, column + 1, TABLES[self.shown])
        if not dragged:
            self._paint = "hit" if self.rule[state] == "stick" else "stick"
        self.rule[state] = self._paint
        self.reset()
        self.status = "A new policy has new values, so the old hands are thrown away."

    def controls(self) -> list[str]:
        return [
            self.button("step", "Next line", main=True),
            *(self.button(f"deal {hands}", label) for hands, label in DEALS.items()),
            self.button("reset", "Reset"),
            self.menu("shown", "Hands shown", TABLES),
        ]

    def panels(self) -> list[str]:
        hands, ace = self.world.states, TABLES[self.shown]
        assert isinstance(hands, Hands)
        choices = {state: {action: 1.0} for state, action in self.rule.items()}
        estimate, title = self.predictor.estimate, f"Your V: {self.shown.lower()}"
        yours = hands.table(ace, estimate, choices, self.ringed, title=title, touch=True)
        true = hands.table(ace, self.truth, {}, self.ringed, title="The exact values")
        lines = [svg.tag("div", line, aria_current=k == self.line and "step") for k, line in enumerate(BOX)]
        dealt_range = 1, max(1_000, self.hands)
        chart = svg.Chart(dealt_range, ERRORS, "hands", "Error of V", log_x=True, log_y=True, height=190)
        dealt, errors = np.reshape(self.errors, (-1, 2)).T
        chart.line(dealt, errors, svg.BLUE, "root mean square, over the states seen")
        return [
            svg.frame(228, 258, "Your estimate, and the policy", yours, role="group"),
            svg.frame(228, 258, "The exact values: blue wins, and orange loses", true),
            svg.tag("div", *lines, class_="mc-lab-box"),
            chart.svg("The error of the estimate against the number of hands"),
        ]

    def readings(self) -> dict[str, str]:
        return {
            "Hands": f"{self.hands:,}",
            "Error of V": svg.number(self.errors[-1][1] if self.errors else np.nan, 2),
            "Exact value of a hand": svg.number(float(self.world.start @ self.truth.array)),
        }

    def _put_hand_away(self) -> None:
        self._lines = iter(())
        self.line = -1
        self.ringed: list[Label] = []

    def _count(self, hands: int) -> None:
        self.hands += hands
        error = np.sqrt(np.nanmean((self.predictor.estimate.array - self.truth.array) ** 2))
        self.errors.append((self.hands, max(float(error), 1e-9)))

    def _one_hand(self) -> Iterator[tuple[int, str]]:
        """Each line of the box in turn, and what it did. No hand of Blackjack repeats a state."""
        played = simulate(self.world, self.policy, 1, rng=self.rng)
        hand, returns = played[0], step_returns(played)
        self.ringed = [state for state, _, _ in hand]
        story = ", then ".join(
            f"{action} on {'soft ' if ace else ''}{total}" for (total, _, ace), action, _ in hand
        )
        dealer, result = hand[0][0][1], {1: "win", 0: "draw", -1: "lose"}[int(returns[0])]
        yield 0, f"The dealer shows {dealer if dealer > 1 else 'an ace'}. You {story}, and {result}."
        yield 1, "Nothing follows the last step, so G starts at 0."
        for t, (state, action, reward) in reversed(list(enumerate(hand))):
            G, before = float(returns[t]), self.predictor.estimate
            self.ringed, self.shown = [state], "Usable ace" if state[2] else "No usable ace"
            yield 2, f"t = {t}, and s = {state}."
            yield 3, f"The reward was {svg.number(reward)}, so G = {svg.number(G)}."
            yield 4, "This is the hand's first visit to s, so it counts."
            N, V = before.counts[state] + 1, float(np.nan_to_num(before[state]))
            yield 5, f"N(s) is now {N:,}."
            after = self.predictor.update(Episodes.from_steps([[(state, action, G)]])).estimate[state]
            if t == 0:
                self._count(1)
            old, goal, new, true = map(svg.number, (V, G, after, self.truth[state]))
            yield (
                6,
                f"V(s) moves 1/{N:,} of the way from {old} to {goal}: to {new}. Its exact value is {true}.",
            )
