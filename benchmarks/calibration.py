"""How often the default evaluation answers, and how often its interval misses an exactly known value."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

import mclib as mc
from benchmarks import Row, worlds
from benchmarks.worlds import World
from mclib.envs import poisson_demand

TITLE = "Can an evaluation of a log be trusted?"
METHOD = """
`mc.evaluate` on 200 simulated logs for each setting and size. A cell reads *episodes: share of logs answered / share
of all logs whose interval missed the exact value / width*. Misses and width are given by default and then, in
brackets, with `assume_markov`. Width is the mean half-width over 1.96 times the root mean squared error, so 1 is what
the error warrants, and the default's is the price of not knowing that the state is complete. The shop has capacity 20,
orders of 0, 5 or 10 and Poisson demand of mean 4, and the state is the stock alone. Its log orders up to 10, at random
on 3 days in 10. The near target does the same at random on 1 day in 10, and the far one orders up to 16. The Markov
interval was tuned on other seeds and, but for two adjustments on the far 7-day shop, on other costs, policies and
random MDPs.
"""
WHY_NOT_A_FIFTH = """
The far target keeps a stock that the log seldom reaches, so the model has only a few steps for the pairs that matter
most. Its interval allows for that.
"""
LOGS = 200
WEEK = [3.0, 3.0, 3.0, 4.0, 5.0, 8.0, 2.0]


@dataclass(frozen=True)
class Record:
    """What happened on many logs of one size. Width and error are NaN if hardly any log was answered."""

    answered: float
    missed: float
    width: float
    error: float

    @staticmethod
    def of(answers: list, truth: float, logs: int) -> "Record":
        """Each answer is a value and the ends of its interval."""
        value, low, high = np.reshape(answers, (-1, 3)).T - truth
        error = np.sqrt(np.mean(value**2)) if len(answers) >= 10 else np.nan
        width = np.sum(high - low) / max(len(answers), 1) / (2 * 1.96 * error)
        return Record(len(answers) / logs, np.count_nonzero((low > 0) | (high < 0)) / logs, width, error)


def study(world: World, episodes: int, logs: int, seed: int) -> tuple[Record, Record]:
    """The record by default, and with the Markov assumption."""
    rng, default, markov = np.random.default_rng([seed, episodes]), [], []
    for _ in range(logs):
        result = mc.evaluate(world.draw(episodes, rng), world.target, world.gamma, **world.options)
        if result.interval:
            default.append((result.value, *result.interval))
            markov.append((result.chosen(assume_markov=True)[1].value, *result.markov_interval))
    return Record.of(default, world.truth, logs), Record.of(markov, world.truth, logs)


def cell(default: Record, markov: Record) -> str:
    width = "–" if np.isnan(default.width) else f"{default.width:.1f} ({markov.width:.2f})"
    return f"{default.answered:.0%} / {default.missed:.1%} ({markov.missed:.1%}) / {width}"


def shop(days: int, target: str, demand=4.0, days_left: bool = False, gamma: float = 1.0) -> World:
    demand = demand if np.ndim(demand) else poisson_demand(demand)
    env = mc.envs.inventory(demand, orders=(0, 5, 10), holding_cost=0.4, shortage_penalty=2, days=days)
    policy = env.order_up_to(10, 0.1) if target == "near" else env.order_up_to(16, 0.05)
    return worlds.seasons(env, env.order_up_to(10, 0.3), policy, days_left, gamma)


def calamari() -> World:
    env = mc.envs.calamari_shop(orders=(0, 5, 10))
    return worlds.seasons(env, mc.envs.historical_policy(env), env.reorder(5, 20, 0.05))


def settings() -> Iterator[tuple[str, World, tuple[int, ...], bool]]:
    """Each setting's name, its world, the sizes of its logs, and whether an answer is owed."""
    sizes = (50, 200, 2000)
    for target in ("near", "far"):
        for days in (7, 30, 90):
            yield f"Shop, {target}, {days} days", shop(days, target), sizes if days == 7 else sizes[:2], True
    for target, days in (("near", 7), ("far", 7), ("far", 30)):
        hidden = worlds.mixture(shop(days, target, 1.0), shop(days, target, 8.0))
        yield f"Hidden demand of 1 or 8, {target}, {days} days", hidden, sizes[:2], False
        weekly = shop(days, target, worlds.weekly_demand(WEEK))
        yield f"Weekday left out, {target}, {days} days", weekly, sizes[:2], False
    subtle = worlds.mixture(shop(14, "far", 3.5), shop(14, "far", 4.5))
    yield "Hidden demand of 3.5 or 4.5, far, 14 days", subtle, sizes[:2], False
    shifted = worlds.mixture(*(shop(14, "far", worlds.weekly_demand(WEEK, day)) for day in range(7)))
    yield "Weekday left out, any first day, far, 14 days", shifted, sizes[:2], False
    yield "Orders on their way left out, 14 days", worlds.late_orders(14, 2.5), sizes[:2], False
    yield "Chapter 5's shop, far, 30 days", calamari(), sizes[:2], True
    yield "Days left in the state, far, 30 days", shop(30, "far", days_left=True), sizes[:2], True
    yield "Discount 0.9, far, 30 days", shop(30, "far", gamma=0.9), sizes[:2], True

    process = worlds.random_process
    yield "Random MDP, random endings, negative rewards", process(11, ending=0.08, offset=-2), sizes[:2], True
    yield (
        "Random MDP, endings and a time limit",
        process(12, ending=0.04, horizon=25, distance=1),
        sizes[:2],
        True,
    )
    yield "Random MDP, 1,000 steps", process(13, states=6, horizon=1000), (20,), True
    sparse = process(14, states=2000, ending=0.2, distance=0.25, offset=1)
    yield "Random MDP, 2,000 states, random endings", sparse, (200,), False
    cards = mc.envs.blackjack()
    sticking = mc.Policy.from_rule(cards, lambda state: "stick" if state[0] >= 18 else "hit")
    yield (
        "Blackjack, logged at random",
        worlds.logged(cards, mc.Policy.uniform(cards), sticking),
        sizes[1:],
        True,
    )
    yield "The logging policy sees more than the state", worlds.confounded(3), sizes[:2], True
    for name, options in {
        "Rare clicks, uniform log, greedy target": {"skew": 0, "greedy": True},
        "Rare clicks, skewed log, uniform target": {"skew": 1.2, "greedy": False},
        "Rare losses, skewed log, greedy target": {"skew": 0.8, "greedy": True, "reward": -50},
    }.items():
        yield name, worlds.clicks(15, rate=0.004, items=40, **options), (2000, 10_000), False
    env = mc.envs.inventory(poisson_demand(4), orders=(0, 5, 10), days=14)
    env = replace(env, reward=env.reward - 500 * (env.columns["demand"] >= 11))
    costly = worlds.seasons(env, env.order_up_to(10, 0.3), env.order_up_to(13))
    yield "Shop with a rare large loss, 14 days", costly, sizes[:2], False


def acceptable(default: Record, markov: Record, episodes: int, owed: bool) -> bool:
    timid = owed and episodes >= 200 and not (markov.answered >= 0.8 and markov.width <= 1.5)
    return default.missed <= 0.08 and not timid


def weighted_error(world: World, episodes: int, logs: int, seed: int) -> float:
    """Weighted importance sampling's root mean squared error, on the logs that `study` draws."""
    rng = np.random.default_rng([seed, episodes])
    values = [
        mc.importance.weighted(world.draw(episodes, rng), world.target, check=False).value
        for _ in range(logs)
    ]
    return float(np.sqrt(np.nanmean(np.subtract(values, world.truth) ** 2)))


def measure() -> list[Row]:
    rows, everything, against_weighted = [], [], []
    for name, world, sizes, owed in tqdm(list(settings()), unit="setting"):
        seed = zlib.crc32(name.lower().encode())
        records = {size: study(world, size, LOGS, seed) for size in sizes}
        everything += [default for default, _ in records.values()]
        cells = "<br>".join(f"{size:,}: {cell(*both)}" for size, both in records.items())
        met = all(acceptable(*both, size, owed) for size, both in records.items())
        rows.append(Row(name, cells, "right and not timid" if owed else "right or silent", met))
        if name.lower().endswith("shop, far, 30 days"):
            ours, theirs = records[200][0].error, weighted_error(world, 200, LOGS, seed)
            found = f"{ours:.1f} against {theirs:.1f}, a ratio of {ours / theirs:.2f}"
            work = f"{name}, 200 seasons: RMSE against weighted importance sampling's"
            against_weighted.append(Row(work, found, "at most 0.2", ours <= theirs / 5, WHY_NOT_A_FIFTH))
    missed, answered = (
        np.mean([getattr(record, key) for record in everything]) for key in ("missed", "answered")
    )
    worst = max(record.missed for record in everything)
    overall = (
        f"{missed:.1%} of {LOGS * len(everything):,} logs, and {missed / answered:.1%} of those answered"
    )
    return [
        Row("Default intervals that miss, over all", overall, "at most 6%", bool(missed <= 0.06)),
        Row("Default intervals that miss, in the worst setting", f"{worst:.1%}", "at most 8%", worst <= 0.08),
        *against_weighted,
        *rows,
    ]
