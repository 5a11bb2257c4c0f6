"""Lab 5: the reader runs the shop for a season, and then asks what a log of that can tell."""

from collections import Counter

import numpy as np

import mclib as mc
from mclib.core import svg
from mclib.core.episodes import Episodes, Step
from mclib.core.policy import Policy
from mclib.labs.lab import Lab

DAYS = 30
COLOURS = {"you": svg.BLUE, "old program": svg.ORANGE, "optimum": svg.GREEN}


class ShopLab(Lab):
    """Run the shop against the old program and the optimum, on the same demand. Then question your own log."""

    name, title = "shop", "run the shop"
    question = (
        "A bag costs 4 and sells for 9. A delivery costs 12, each bag in stock at opening 0.25, and a lost sale 2. "
        "The freezer holds 20. Can you beat the old program over 30 days of the same demand?"
    )
    tries = (
        "After a season, ask your log to value the rule “at 6 or fewer, fill up”. Why can it not?",
        "Let a clerk copy you for 500 seasons, with no exploration. Does more of the same help?",
        "Let the clerk explore. How narrow can you make each range?",
    )

    def __init__(self) -> None:
        super().__init__()
        self.shop, self.seasons, self.epsilon = mc.envs.calamari_shop(), 100, 0.0
        self.rivals = {
            "old program": mc.envs.historical_policy(self.shop),
            "optimum": mc.exact.optimal(self.shop).policy,
        }
        self.expected = mc.exact.start_value(self.shop, self.rivals["optimum"])
        self.rule = self.shop.restate(self.shop.reorder(6, 20), "stock")
        self.truth = mc.exact.start_value(self.shop, self.shop.reorder(6, 20))
        self.reset()

    def reset(self) -> None:
        self.demand = self.rng.choice(len(self.shop.terms.demand), DAYS, p=self.shop.terms.demand)
        self.theirs = {
            name: self.shop.replay(policy, self.demand, rng=self.rng).reward
            for name, policy in self.rivals.items()
        }
        self.stock: int = self.shop.terms.stock
        self.steps: list[Step] = []
        self.asked: tuple[Episodes, mc.offline.Evaluation] | None = None
        self.status = f"Day 1. There are {self.stock} bags in the freezer. How many will you order?"

    def order(self, units: str) -> None:
        day = len(self.steps)
        profit, facts = self.shop.terms.trade(
            *map(np.array, (self.stock, DAYS - day, int(units), self.demand[day]))
        )
        self.steps.append((self.stock, int(units), float(profit)))
        self.stock = int(facts["left"])
        lost = f", and you were {facts['lost']} short" if facts["lost"] else ""
        self.status = f"Demand was {self.demand[day]}{lost}. The profit was {svg.number(float(profit))}. "
        self.status += "The season is over. Ask your log." if self._over else f"You have {self.stock} left."

    def finish(self) -> None:
        habit = self._habit()
        while not self._over:
            [units] = habit[self.stock, DAYS]
            self.order(str(units))

    def ask(self) -> None:
        self._evaluate(Episodes.from_steps([self.steps]))

    def clerk(self) -> None:
        copy = self._habit().soften(self.shop, self.epsilon)
        self._evaluate(self.shop.log(copy, self.seasons, rng=self.rng, state="stock"))

    def controls(self) -> list[str]:
        if self._over:
            return [
                self.button("ask", "Ask my log", main=True),
                self.button("clerk", "Ask the clerk's log", main=True),
                self.button("reset", "New season"),
                self.slider("seasons", "Clerk's seasons", 20, 500, 20),
                self.slider("epsilon", "Clerk explores", 0, 1, 0.05),
            ]
        fits = self.shop.actions_at((self.stock, DAYS - len(self.steps)))
        return [
            *(
                self.button(f"order {n}", f"Order {n}", main=True, off=n not in fits)
                for n in self.shop.actions
            ),
            self.button("finish", "Go on like this", off=not self.steps),
            self.button("reset", "New season"),
        ]

    def panels(self) -> list[str]:
        if self.asked:
            return [self._coverage(self.asked[0]), self._ranges(self.asked[1])]
        days = np.arange(1, len(self.steps) + 1)
        stock, ordered = np.reshape([step[:2] for step in self.steps], (-1, 2)).T
        shelf = svg.Chart((0, DAYS + 1), (0, 26), "day", "Your freezer each morning")
        today = [] if self._over else [self.stock]
        shelf.bars(np.arange(len(days) + len(today)) + 1, 0, [*stock, *today], svg.BLUE, "kept")
        shelf.bars(days, stock, stock + ordered, svg.PURPLE, "ordered")
        shelf.dots(days, self.demand[days - 1], svg.INK, "demand")

        race = svg.Chart((0, DAYS), (-100, 700), "day", "Profit so far")
        for name, profits in self._profits().items():
            race.line([0, *days], np.cumsum([0, *profits]), COLOURS[name], name)
        return [
            shelf.svg("Your stock, orders and demand, by day"),
            race.svg("Profit by day: yours and your rivals'"),
        ]

    def readings(self) -> dict[str, str]:
        if self.asked:
            log, result = self.asked
            estimate = "cannot tell" if result.value is None else svg.number(result.value)
            return {
                "Seasons logged": f"{len(log):,}",
                "The log says": estimate,
                "The rule's exact value": svg.number(self.truth),
            }
        totals = {name.capitalize(): f"{sum(profits):.0f}" for name, profits in self._profits().items()}
        return totals | {"Optimum's mean": svg.number(self.expected)}

    def _profits(self) -> dict[str, list[float]]:
        theirs = {name: list(rewards[: len(self.steps)]) for name, rewards in self.theirs.items()}
        return {"you": [reward for _, _, reward in self.steps], **theirs}

    @property
    def _over(self) -> bool:
        return len(self.steps) == DAYS

    def _habit(self) -> Policy:
        """At each stock, what the reader last ordered at the nearest stock that they have had."""
        latest = {stock: order for stock, order, _ in self.steps}
        return self.shop.follow(lambda stock, _: latest[min(latest, key=lambda had: abs(had - stock))])

    def _evaluate(self, log: Episodes) -> None:
        result = mc.evaluate(log, self.rule, assume_no_confounding="propensity" not in log.columns)
        self.asked = log, result
        self.status = "The rule: at 6 or fewer, fill up. "
        self.status += " ".join(reason.split(". ")[0].rstrip(".") + "." for reason in result.reasons) or (
            "The log can value a rule that it never followed, because it has tried what the rule does."
        )

    def _coverage(self, log: Episodes) -> str:
        stocks, orders = np.array(log.states)[log.state], np.array(log.actions)[log.action]
        counts = Counter(zip(stocks.tolist(), orders.tolist(), strict=True))
        chart = svg.Chart((-1, 21), (-2, 17), "stock", "Orders logged (discs), and the rule's (rings)")
        for (stock, order), count in counts.items():
            chart.dots(stock, order, svg.BLUE, size=4 + 7 * (count / max(counts.values())) ** 0.5)
        for stock in self.rule.states:
            [order] = self.rule[stock]
            colour = svg.INK if counts[stock, order] else svg.ORANGE
            chart.parts.append(svg.disc(chart.x(stock), chart.y(order), 5.8, "none", stroke=colour))
        return chart.svg("The orders logged at each stock. An orange ring is one that only the rule makes")

    def _ranges(self, result: "mc.offline.Evaluation") -> str:
        chart = svg.Chart((0, 2), (0, 800), "95% range", "The rule's value")
        chart.x_ticks = {0.5: "by default", 1.5: "if Markov"}
        for place, interval in (0.5, result.cautious_interval), (1.5, result.markov_interval):
            if interval:
                chart.bars(place, interval[0], interval[1], svg.BLUE, width=30)
            else:
                chart.parts.append(svg.text(chart.x(place), chart.y(500), "cannot tell"))
        chart.exact(self.truth)
        return chart.svg("The two ranges that the log gives for the rule's value, and the exact value")
