"""Does the model fit the log? Tests of the two things that the model-based estimate assumes.

A step's *surprise* is what happened, less the average for its state and action. If the state is Markov and the
world does not change with time, nothing that is known before a step can predict its surprise. A hidden level of
demand breaks that, since one busy day then foretells another; so do a weekday that the state leaves out, an
order that arrives late, and a sale on the last day.

Each test sums surprises times something known beforehand. The sum is a martingale, so it is near normal with a
variance that the log supplies, whatever the rewards' distribution. A test that finds nothing has not shown that
there is nothing: `carry_over` measures what is left open.
"""

import numpy as np

from mclib.core.distributions import chi_square_tail, normal_tail
from mclib.core.labels import Floats, Ints
from mclib.offline.checks import Check
from mclib.offline.estimators.model import Model
from mclib.offline.estimators.structure import WEEK
from mclib.offline.prepared.pairs import number_distinct

FALSE_ALARMS = 0.008  # for each of the two checks
LAGS = (1, 2, 3, 4, 5, 6, 7, 12, 14, 24)
MOST_STEPS = 120_000  # in the test of memory. It then finds faults far too small to move an estimate


def surprises(model: Model) -> Floats:
    """A row for the surprise in reward, and for each other that occurs (in next state or ending), of variance 1."""
    reward, value = model.steps.log.reward, model.values[0][0]
    kinds = [
        (reward - model.fit.reward[model.pairs.of_step], abs(reward).max()),
        (model.move_surprise(value), abs(value).max()),
        (model.move_surprise(_places(model)), 1.0),
        (model.ending_surprise, 1.0),
    ]
    rows = []
    for surprise, scale in kinds:
        spread = np.sqrt(surprise @ surprise / len(surprise))
        if spread > 1e-9 * scale:  # anything less is rounding
            rows.append(surprise * (model.weight / spread))
        elif not rows:
            rows.append(np.zeros(len(reward)))
    return np.array(rows)


def _places(model: Model) -> Floats:
    """Lay the states on a line, by averaging each with its neighbours again and again.

    Labels have no order, but this finds one: in a shop it follows the stock. If episodes are of hidden kinds
    that keep to different states, it sets those apart. A state's value often does neither.
    """
    pairs, size = model.pairs, model.end + 1
    origin, destination = pairs.state[model.edge_pair], model.edge_state
    traffic = np.bincount(model.edge, model.shows_move) * (destination != model.end)
    here, there = np.append(origin, destination), np.append(destination, origin)
    traffic = np.tile(traffic, 2)
    degree = np.bincount(here, traffic, size)
    place = np.append(pairs.by_state(pairs.count * model.fit.reward) / np.maximum(pairs.visits, 1), 0)
    place += model.values[0][0]
    for _ in range(min(20, 1 + 5_000_000 // len(here))):
        place -= degree @ place / max(degree.sum(), 1)
        place = np.bincount(here, traffic * place[there], size) / (degree + 5)  # rare states stay central
        place /= abs(place).max() or 1
    return place


def check_memory(model: Model, surprise: Floats) -> Check:
    """Whether earlier surprises and earlier actions predict a step's surprise."""
    steps, pairs = model.steps, model.pairs
    every = min(-(-len(steps.time) // MOST_STEPS), len(steps.log))
    chosen = np.arange(len(steps.log)) % every == 0
    kept = np.flatnonzero(np.repeat(chosen, steps.lengths))
    surprise, pair, time = surprise.take(kept, axis=1), pairs.of_step[kept], steps.time[kept]
    state, reward, count = model.structure.state[kept], steps.log.reward[kept], np.bincount(pair)

    agreement = np.minimum(model.aligned.ratio[kept], 2)
    agreement -= (np.bincount(state, agreement) / np.maximum(np.bincount(state), 1))[state]
    past = np.vstack([surprise, agreement])
    so_far = np.vstack([past, reward - reward.mean()])
    first, fade = np.arange(len(time)) - time, 1 / np.sqrt(time + 1)
    for series in so_far:
        before = series.cumsum() - series
        series[:] = (before - before[first]) * fade
        # Much of the past shows in the state. Only the rest can be news, and the test is sharper without it.
        series -= (np.bincount(pair, series) / np.maximum(count, 1))[pair]

    # The variance of a surprise is its pair's. Where rewards are rare, one coincidence would then be a huge
    # score, so half the step's own square is a floor.
    squares = surprise**2
    usual = [(np.bincount(pair, row) / np.maximum(count - 1, 1))[pair] for row in squares]
    variance = np.vstack([*usual, squares / 2])
    lags = [lag for lag in LAGS if lag < min(steps.horizon, len(time))] or [1]
    overall = _scores(surprise, variance, so_far, time, [0])
    lagged = _scores(surprise, variance, past, time, lags)
    if steps.options.continuing:  # spells of good rewards that touch nothing else cause no bias
        overall[:], lagged[:, 0, 0] = 0, 0
    chance = _smallest([_normal(overall), _normal(lagged)])
    if chance >= FALSE_ALARMS:
        return Check(
            "Markov state",
            True,
            "Earlier steps were not found to predict what follows a state and an action.",
        )
    if abs(overall).max() >= abs(lagged).max():
        sign = "the episode so far predicts what follows, as when episodes differ in a hidden level"
    else:
        lag = lags[abs(lagged).max(axis=(1, 2)).argmax()]
        sign = f"what happened {lag} step{'s' * (lag > 1)} earlier predicts what follows"
    return Check(
        "Markov state",
        False,
        f"The state leaves something out: {sign} ({_odds(chance)}).",
        "Add what is missing to the state, such as the site, the weekday or orders on their way.",
    )


def check_time(model: Model, surprise: Floats) -> Check:
    """Whether the step's number predicts its surprise; and, if the clock ends episodes, whether the pair does."""
    steps, pairs, horizon = model.steps, model.pairs, model.steps.horizon
    cell, keys = number_distinct(pairs.of_step.astype(np.int64) * horizon + steps.time)
    (pair, time), count = np.divmod(keys, horizon), np.bincount(cell)
    t = np.arange(horizon)
    periods = t, t % WEEK, t * 4 // horizon, np.minimum(t, 1), t // (horizon - 1)
    # A change may raise one pair and lower another, so each period is also split by pair.
    splits = [number_distinct(pair * horizon + period[time])[0] for period in (t, t % WEEK, periods[2])]
    # What the target does more often than the log matters most, so those steps get a test of their own.
    favour = np.minimum(np.bincount(cell, model.aligned.ratio / model.weight) / count, 5) - 1
    chances = []
    for row in surprise:
        sums, squares = _sums(cell, row), _sums(cell, row**2)
        variance = np.bincount(pair, squares) / np.maximum(pairs.count - 1, 1)
        usual, varying = count * variance[pair], int(np.count_nonzero(variance > 1e-9))
        chances += [_chi_square(split, sums, squares / 2, usual, varying) for split in splits]
        for weight in (1, favour):
            total, seen, expected = (
                _sums(time, part) for part in (sums * weight, squares * weight**2, usual * weight**2)
            )
            chances += [_chi_square(period, total, seen, expected) for period in periods]
    carry_on, ending = model.structure.carry_on, model.ending_surprise
    if carry_on is not None and not model.structure.ends_by_state and ending.any():
        usual = pairs.total((carry_on * (1 - carry_on))[steps.time])
        chances.append(_chi_square(np.arange(len(pairs)), pairs.total(ending), pairs.total(ending**2), usual))
    chance = _smallest(chances)
    if chance >= FALSE_ALARMS:
        return Check("Steady in time", True, "Effects were not found to change in the course of an episode.")
    return Check(
        "Steady in time",
        False,
        f"The effects of a state and an action change in the course of an episode ({_odds(chance)}).",
        "Add what changes to the state, such as the weekday or the steps left, and log more episodes.",
    )


def _sums(group: Ints, terms: Floats) -> Floats:
    return np.asarray(np.bincount(group, terms), dtype=float)


def _scores(surprise: Floats, variances: Floats, known: Floats, time: Ints, lags: list[int]) -> Floats:
    """A z-score for each lag, each kind of surprise and each thing known. `variances` holds two guesses."""
    squares = known**2
    sums: list[Floats] = []
    spreads: list[Floats] = []
    for lag in lags:
        # One product over all the steps is fast. Those that would reach into the episode before are then taken out.
        outside = lag + np.flatnonzero(time[lag:] < lag)
        for found, later, earlier in ((sums, surprise, known), (spreads, variances, squares)):
            whole = later[:, lag:] @ earlier[:, : len(time) - lag].T
            found.append(whole - later.take(outside, axis=1) @ earlier.take(outside - lag, axis=1).T)
    scale = squares.sum(axis=1)  # if the two series never vary together, their sum is rounding
    spread = np.maximum(*np.split(np.array(spreads), 2, axis=1)) + 1e-9 * scale
    return np.array(sums) / np.sqrt(np.where(spread > 1e-15, spread, np.inf))


def _normal(scores: Floats) -> float:
    return 2 * normal_tail(abs(scores).max()) * scores.size


def _chi_square(group: Ints, sums: Floats, squares: Floats, usual: Floats, fitted: int = 1) -> float:
    """The chance of sums so far from 0, after `fitted` means were taken out. The larger variance counts."""
    variance = np.maximum(np.bincount(group, squares), np.bincount(group, usual))
    scores = np.bincount(group, sums) ** 2 / (variance + 1e-9)
    return chi_square_tail(scores.sum(), max(int(np.count_nonzero(variance > 1e-9)) - fitted, 1))


def _smallest(chances: list[float]) -> float:
    """Bonferroni's bound on the chance of so small a p-value among so many."""
    return min(chances) * len(chances) if chances else 1.0


def _odds(chance: float) -> str:
    return f"p = {chance:.1g}" if chance >= 1e-6 else "p < 0.000001"
