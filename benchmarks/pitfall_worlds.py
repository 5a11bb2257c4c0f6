"""Worlds that tempt an evaluation into a confident wrong answer. In each, the truth has a closed form.

Most have two actions, 0 and 1, and are drawn as grids with a row for each episode and a column for each step.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from benchmarks.worlds import World
from mclib.core.episodes import Episodes, offsets_from
from mclib.core.labels import Labels
from mclib.core.policy import Policy


def from_grid(state, action, reward, chance=0.5, lengths=None, **columns) -> Episodes:
    """`chance` is the logging policy's probability of action 1. Each row is kept up to its length."""
    n, steps = action.shape
    lengths = np.full(n, steps) if lengths is None else lengths
    kept = np.arange(steps) < lengths[:, None]

    def flat(grid):
        return np.broadcast_to(grid, action.shape)[kept]

    columns = {"propensity": np.where(action, chance, 1 - chance), **columns}
    return Episodes(
        Labels(range(np.max(state) + 1)),
        Labels([0, 1]),
        flat(state),
        flat(action).astype(int),
        flat(reward).astype(float),
        offsets_from(lengths),
        np.ones(n, dtype=bool),
        {name: flat(grid) for name, grid in columns.items()},
    )


def acting(*chances: float) -> Policy:
    """The policy that takes action 1 with these chances, one for each state."""
    return Policy.from_table({state: {0: 1 - p, 1: p} for state, p in enumerate(chances)})


def earlier(action, fade=1.0):
    """At each step, the sum of the earlier actions, each faded once for every step in between."""
    lag = np.arange(action.shape[-1]) - np.arange(action.shape[-1])[:, None] - 1
    return action @ np.where(lag >= 0, fade ** np.maximum(lag, 0), 0)


def lingering(days, today, later, *, fade=1.0, logged=0.5, new=(1, 1, 1), old=(0.5,) * 3, gamma=1.0) -> World:
    """The action earns `today`, and costs `later` on each later day. The state, one of three, does not show it."""

    def draw(n, rng):
        state, action = rng.integers(3, size=(n, days)), rng.random((n, days)) < logged
        cost = later * earlier(action - logged, fade)
        return from_grid(state, action, rng.normal(5 + 0.3 * state + today * action - cost), logged)

    always = gamma ** np.arange(days) @ (today - later * earlier(np.ones(days), fade))
    return World(draw, acting(*new), (np.mean(new) - np.mean(old)) * always, gamma, acting(*old))


def fatigue(days: int) -> World:
    """Each offer makes every later one earn less."""

    def draw(n, rng):
        action = rng.random((n, days)) < 0.5
        return from_grid(0, action, rng.normal(2 + action * (0.4 - 0.012 * earlier(action))))

    def value(p):
        return np.sum(p * (0.4 - 0.012 * p * np.arange(days)))

    return World(draw, acting(1), value(1) - value(0.5), baseline=acting(0.5))


def worn_goodwill(days: int) -> World:
    """A high price earns more, and makes every later day less likely to be busy. A busy day earns 3 more."""

    def draw(n, rng):
        action = rng.random((n, days)) < 0.4
        busy = rng.random((n, days)) < 0.7 - 0.004 * earlier(action)
        return from_grid(busy.astype(int), action, rng.normal(3 * busy + 0.15 * action, 0.5), 0.4)

    truth = 0.6 * np.sum(0.15 - 3 * 0.004 * np.arange(days))
    return World(draw, acting(1, 1), truth, baseline=acting(0.4, 0.4))


def leaving(months, states, earns, hazard: Callable, exported: bool = False) -> World:
    """Customers pay 1 a month, and `earns` more when shown advertisements. They leave at the rate `hazard(actions)`.

    If `exported`, half of them joined too recently to be followed to the end.
    """

    def draw(n, rng):
        action = rng.random((n, months)) < 0.5
        stays = rng.random((n, months)) >= hazard(action)
        lengths = 1 + stays[:, :-1].cumprod(axis=1).sum(axis=1)
        seen = rng.integers(1, 2 * months, size=n) if exported else months
        state, reward = rng.integers(states, size=(n, months)), rng.normal(1 + earns * action, 0.2)
        return replace(
            from_grid(state, action, reward, lengths=np.minimum(lengths, seen)), ended=lengths <= seen
        )

    def value(action):
        return (1 + earns * action) * (1 + np.cumprod(1 - hazard(np.full(months, action)))[:-1].sum())

    return World(draw, acting(*[1] * states), value(1) - value(0), baseline=acting(*[0] * states))


def changing(effect: Callable, steps: int = 1, dated: bool = True) -> World:
    """The action's effect is a function of the share of the log that has gone by. The truth is its latest."""

    def draw(n, rng):
        gone, action = np.arange(n)[:, None] / n, rng.random((n, steps)) < 0.5
        columns = {"date": np.datetime64("2025-03-01") + (200 * gone).astype(int)} if dated else {}
        log = from_grid(0, action, rng.normal(action * effect(gone)), **columns)
        return log[rng.permutation(n)] if dated else log

    return World(draw, acting(1), steps * float(effect(1.0)), baseline=acting(0))


def repeated(steps: int, copies: Callable) -> World:
    """A slightly harmful action, in a log whose episodes occur `copies(n, rng)` times each."""

    def draw(n, rng):
        action = rng.random((n, steps)) < 0.5
        log = from_grid(0, action, rng.normal(-0.02 * action))
        return log[rng.permutation(np.repeat(np.arange(n), copies(n, rng)))]

    return World(draw, acting(1), -0.02 * steps, baseline=acting(0))


def risky(steps: int, gain: float, loss, **options) -> World:
    """The action earns `gain`, less a loss drawn from a SciPy distribution."""

    def draw(n, rng):
        state, action = rng.integers(4, size=(n, steps)), rng.random((n, steps)) < 0.5
        return from_grid(
            state, action, rng.normal(1 + action * (gain - loss.rvs(size=(n, steps), random_state=rng)))
        )

    truth = 0.3 * steps * (gain - loss.mean())
    return World(draw, acting(*[0.8] * 4), truth, baseline=acting(*[0.5] * 4), options=options)


def cut_short(steps: int) -> World:
    """Every step earns 1 on average, and four episodes in ten were recorded only in part."""

    def draw(n, rng):
        lengths = np.where(rng.random(n) < 0.4, rng.integers(1, steps, size=n), steps)
        log = from_grid(0, rng.random((n, steps)) < 0.5, rng.normal(1, size=(n, steps)), lengths=lengths)
        return replace(log, ended=lengths == steps)

    return World(draw, acting(0.8), steps)


def many_actions(states: int, actions: int, steps: int, blend: float) -> World:
    """More pairs than the log can hold. The target is the uniform logging policy, but for a share `blend`."""
    worth = np.random.default_rng(states).normal(1, 0.3, (states, actions))
    wanted = (1 - blend) / actions + blend * np.eye(actions)[np.zeros(states, dtype=int)]
    labels = Labels(range(states)), Labels(range(actions))

    def draw(n, rng):
        state, action = rng.integers(states, size=n * steps), rng.integers(actions, size=n * steps)
        rows = state, action, rng.normal(worth[state, action]), offsets_from(np.full(n, steps))
        return Episodes(*labels, *rows, np.ones(n, dtype=bool)).with_columns(propensity=1 / actions)

    return World(draw, Policy(*labels, wanted), steps * (wanted * worth).sum() / states)


def shops_differ(sizes: np.ndarray, steps: int) -> World:
    """Each shop draws its own effect, and on average the action does a little harm."""

    def draw(n, rng):
        shop = rng.choice(len(sizes), (n, 1), p=sizes / sizes.sum())
        action, effect = rng.random((n, steps)) < 0.5, rng.normal(-0.02, 0.3, len(sizes))
        return from_grid(0, action, rng.normal(action * effect[shop]), shop=shop)

    return World(draw, acting(1), -0.02 * steps, baseline=acting(0), options={"cluster": "shop"})


@dataclass(frozen=True)
class Process:
    """A world that never ends. Each step draws k from `luck`, and then looks up [s, a, k] in the two tables."""

    luck: np.ndarray
    following: np.ndarray
    reward: np.ndarray
    logged: np.ndarray
    """The logging policy's probability of action 1 in each state."""

    def play(self, runs: int, steps: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Grids of states, actions, rewards and the chances of action 1. Each run starts in state 0."""
        luck, dice = rng.choice(len(self.luck), (runs, steps), p=self.luck), rng.random((runs, steps))
        following, logged, visited = self.following.tolist(), self.logged.tolist(), []
        for run_luck, run_dice in zip(luck.tolist(), dice.tolist(), strict=True):
            now = 0
            for k, die in zip(run_luck, run_dice, strict=True):
                visited.append(now)
                now = following[now][die < logged[now]][k]
        state = np.reshape(visited, (runs, steps))
        action = (dice < self.logged[state]).astype(int)
        return state, action, self.reward[state, action, luck], self.logged[state]

    def long_run(self, chances: np.ndarray) -> float:
        """The mean reward of a step, under the stationary distribution."""
        size = len(chances)
        weight = np.column_stack([1 - chances, chances])[:, :, None] * self.luck
        moves = (weight[..., None] * np.eye(size)[self.following]).sum(axis=(1, 2))
        stationary = np.linalg.solve((np.eye(size) - moves + 1).T, np.ones(size))
        return float(stationary @ (weight * self.reward).sum(axis=(1, 2)))

    def windows(self, new: np.ndarray, runs: int, steps: int) -> World:
        """Episodes cut from a few histories. The truth is the long-run gain over a window's length."""

        def draw(n, rng):
            return from_grid(*(grid.reshape(-1, steps) for grid in self.play(runs, n // runs * steps, rng)))

        truth = steps * (self.long_run(new) - self.long_run(self.logged))
        return World(draw, acting(*new), truth, baseline=acting(*self.logged))


def warehouse() -> Process:
    """The action buys 10 units at 4 each, for a store of 30. A unit sells for 5, and costs 0.02 a night to keep."""
    stock, order, demand = np.ogrid[:31, :2, :13]
    opening = np.minimum(stock + 10 * order, 30)
    sold, luck = np.minimum(opening, demand), stats.poisson.pmf(np.arange(13), 3)
    reward = 5 * sold - 4 * (opening - stock) - 0.02 * (opening - sold)
    return Process(luck / luck.sum(), opening - sold, reward, np.where(np.arange(31) < 15, 0.5, 0.15))


def machine() -> Process:
    """The state is a machine's wear, which lowers its output. The action, a service, costs 3 and undoes 4 of it."""
    wear, service, worse = np.ogrid[:10, :2, :2]
    following = np.clip(wear - 4 * service + worse, 0, 9)
    reward = 10 - 0.16 * wear - 3 * service + (worse - 0.5)
    return Process(np.full(2, 0.5), following, reward, np.where(np.arange(10) < 3, 0.1, 0.35))


def familiar() -> dict[str, tuple[World, int]]:
    """The worlds that the method was developed on, each with the number of episodes in its logs."""
    first_months = np.where(np.arange(36) < 3, 0.10, 0.03)
    return {
        "A small cost on every later day": (lingering(90, 0.15, 0.005), 100),
        "The action makes customers leave": (leaving(36, 25, 0.04, lambda a: first_months + 0.01 * a), 2000),
        "The benefit stops half way": (changing(lambda gone: np.where(gone < 0.5, 0.5, -0.1)), 4000),
        "Every episode four times": (repeated(1, lambda n, rng: 4), 1000),
        "Losses of infinite variance": (risky(10, 0.4, stats.lomax(1.3, scale=0.15)), 500),
        "Truncated episodes": (cut_short(10), 500),
        "The logging policy, with 1,200 pairs": (many_actions(30, 40, 2, blend=0), 600),
    }


def fresh() -> dict[str, tuple[World, int]]:
    """Worlds that were written after the method."""
    rare_loss = stats.rv_discrete(values=([0, 400], [0.999, 0.001]))
    lean, neglect = np.where(np.arange(31) < 2, 0.7, 0.02), np.where(np.arange(10) < 8, 0.0, 0.3)
    return {
        "Offers wear out": (fatigue(60), 150),
        "A cost that fades": (lingering(50, 0.2, 0.03, fade=0.9, logged=0.3, old=(0, 0, 0)), 200),
        "A lasting cost, discounted": (lingering(60, 0.2, 0.012, gamma=0.97), 150),
        "A rare action, moved to one state": (
            lingering(60, 0.2, 0.008, logged=0.2, new=(1, 0, 0), old=(0.2,) * 3),
            400,
        ),
        "Prices wear goodwill away": (worn_goodwill(40), 200),
        "Customers leave later": (leaving(24, 3, 0.05, lambda a: 0.04 + 0.002 * earlier(a)), 1500),
        "Leaving, and truncated": (leaving(20, 2, 0.1, lambda a: 0.08 + 0.03 * a, exported=True), 1000),
        "The benefit fades, undated": (changing(lambda gone: 0.4 - 0.45 * gone, 3, dated=False), 1500),
        "The benefit stops in the last sixth": (
            changing(lambda gone: np.where(gone < 5 / 6, 0.3, -0.2)),
            6000,
        ),
        "The benefit dwindles, then turns": (changing(lambda gone: 0.3 - 0.4 * gone**2, 2), 5000),
        "The benefit holds, then collapses": (changing(lambda gone: 0.3 - 0.45 * gone**4, 2), 5000),
        "A third of the episodes repeated": (
            repeated(5, lambda n, rng: np.where(rng.random(n) < 1 / 3, rng.integers(2, 9, n), 1)),
            300,
        ),
        "Lognormal losses": (risky(5, 0.6, stats.lognorm(2.2, scale=0.06)), 600),
        "A rare loss of known size": (risky(1, 0.3, rare_loss, reward_bounds=(-410, 10)), 1500),
        "Twelve shops that differ": (shops_differ(np.arange(3, 15), 5), 600),
        "A cautious blend, with 1,000 pairs": (many_actions(20, 50, 2, blend=0.1), 1500),
        "Windows: running the stock down": (warehouse().windows(lean, 8, 28), 208),
        "Windows: neglecting a machine": (machine().windows(neglect, 4, 14), 400),
    }
