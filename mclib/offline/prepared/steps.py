"""A log as arrays: all that an evaluation needs to know of it before any policy is named."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Floats, Ints, name_some
from mclib.core.policy import Policy, is_propensity
from mclib.offline.prepared import dependence
from mclib.offline.prepared.extremes import Extremes
from mclib.offline.prepared.options import Options
from mclib.offline.prepared.pairs import Pairs
from mclib.returns import check_gamma

PERIODS = 16  # into which a continuing log is cut. Errors are summed over two at a time, to outlast a spell
LEAST_MEMORY = 50  # steps


class Steps:
    """The log's steps, with `reward` in place of its own if that is given: a column, or a number for each step.

    Errors are summed by *unit*. A unit is an episode or, in a continuing log, one period of one run.
    """

    def __init__(
        self, log: Episodes, gamma: float, options: Options, reward: str | ArrayLike | None = None
    ) -> None:
        if not isinstance(log, Episodes):
            raise InputError(
                "Pass a log and then a policy, as from mc.read_log(...) and mc.read_policy(...)."
            )
        if not len(log):
            raise InputError("The log has no episodes.")
        check_gamma(gamma)
        if options.continuing and gamma != 1:
            raise InputError(
                "The long-run mean reward is not discounted. Leave out either gamma or continuing."
            )
        self.options, self.as_given = options, log
        self.estimated_propensities = "propensity" not in log.columns
        if self.estimated_propensities:
            log = _with_counted_propensities(log, options)
        amounts = log.reward if reward is None else _amounts(log, reward)
        self.log = replace(log, reward=amounts.astype(float, copy=False))
        self.extremes = Extremes.of(amounts, options.reward_bounds)
        self.propensity = np.maximum(_propensities(log), 1e-50)  # so that a ratio can be cubed
        self.pairs = Pairs(log.state, len(log.states), log.action, len(log.actions), self.propensity)

        self.time, self.episode, self.lengths = log.time, log.episode.astype(np.intp), log.lengths
        self.first, self.last = log.offsets[:-1], log.offsets[1:] - 1
        self.horizon = int(self.lengths.max())
        self.running = np.bincount(self.time)
        """How many episodes have a step at each time."""
        self.truncated = ~log.ended & (self.lengths < self.horizon) | options.continuing
        """The episodes that went on unrecorded. What lies past the horizon is `beyond_horizon`."""

        # The long-run mean is the limit of (1 - gamma) times the discounted value, as gamma nears 1.
        self.gamma = 1 - 1 / np.clip(len(self.time), 1e3, 1e6) if options.continuing else float(gamma)
        self.scale = 1 - self.gamma if options.continuing else 1.0
        self.memory = min(max(LEAST_MEMORY, round(self.horizon**0.5)), self.horizon // 2 + 1)
        """In a continuing log, for how many steps an action is followed up."""
        self.unit = self.episode
        if options.continuing:
            period = self.time * min(PERIODS, self.horizon) // self.horizon
            self.unit = np.append(0, (np.diff(self.episode * PERIODS + period) != 0).cumsum())

    def by_unit(self, per_step: Floats) -> Floats:
        return np.bincount(self.unit, per_step)  # type: ignore[return-value]

    def by_time(self, per_step: np.ndarray) -> Floats:
        return np.bincount(self.time, per_step)  # type: ignore[return-value]

    def sum_before(self, per_step: Floats) -> Floats:
        """The sum over each step's predecessors in its episode or, in a continuing log, over the last `memory`."""
        before = per_step.cumsum() - per_step
        back = np.minimum(self.time, self.memory) if self.options.continuing else self.time
        return before - before[np.arange(len(before)) - back]

    @cached_property
    def balance(self) -> Floats:
        """Each step's inverse propensity, over its pair's. It is 1 unless the pair's propensity varies."""
        return self.pairs.propensity[self.pairs.of_step] / self.propensity

    @cached_property
    def going_on(self) -> Ints:
        """How many episodes are known to go on after each time, whether or not they were recorded further."""
        cut = np.bincount(self.lengths[self.truncated] - 1, minlength=self.horizon)
        return np.append(self.running[1:], 0) + cut

    @cached_property
    def stand_in(self) -> Floats:
        """After each time, how many episodes that go on each recorded one stands for (Kaplan and Meier's weight)."""
        if self.options.continuing:
            return np.ones(self.horizon)
        return np.append(self.going_on[:-1] / self.running[1:], 1)

    @cached_property
    def mean_return(self) -> float:
        """The logging policy's own value."""
        if self.options.continuing:
            return float(self.log.reward.mean())
        weight = np.append(1, (self.gamma * self.stand_in[:-1]).cumprod())
        return float(weight @ self.by_time(self.log.reward) / len(self.log))

    @cached_property
    def beyond_horizon(self) -> float:
        """The discounted share of episodes that outlast the longest record."""
        cut = np.count_nonzero(~self.log.ended & (self.lengths == self.horizon))
        return float(cut * self.stand_in.prod() / len(self.log) * self.gamma**self.horizon)

    @cached_property
    def copies(self) -> Ints | None:
        return dependence.copies(self.as_given)

    @cached_property
    def clusters(self) -> Ints | None:
        """For each episode, the number of the cluster that the analyst named."""
        if self.options.cluster is None:
            return None
        return dependence.clusters(self.log, column(self.log, self.options.cluster), self.options.cluster)[1]

    @cached_property
    def groupings(self) -> tuple[Ints, ...]:
        """Each way in which units may share their luck, as a cluster for each unit."""
        shared = [each for each in (self.clusters, self.copies) if each is not None]
        if not self.options.continuing:
            return tuple(shared)
        starts = self._unit_starts
        if len(self.log) >= dependence.FEWEST_CLUSTERS:
            shared.append(np.arange(len(self.log)))
        return self.when // 2, *(each[self.episode[starts]] for each in shared)

    @cached_property
    def when(self) -> NDArray[Any]:
        """For each unit, a number that puts it in order of time: its period, its date, or its place in the log."""
        if self.options.continuing:
            return self.time[self._unit_starts] * min(PERIODS, self.horizon) // self.horizon
        if "date" not in self.log.columns:
            return np.arange(len(self.log))
        return dependence.in_order_of_date(self.log.columns["date"][self.first])

    @property
    def _unit_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.unit, prepend=-1))


def column(log: Episodes, name: str) -> NDArray[Any]:
    if name not in log.columns:
        raise InputError(f"The log has no column {name!r}. Its own are {name_some(list(log.columns), 12)}.")
    return log.columns[name]


def logging_policy(log: Episodes) -> Policy:
    """The policy that made a log, as far as it shows: from the propensities, or else from the actions' counts.

    >>> logging_policy(Episodes.from_steps([[("s", action, 0)] for action in "aaab"]))["s"]
    {'a': 0.75, 'b': 0.25}
    """
    propensity = _propensities(log) if "propensity" in log.columns else np.ones(len(log.state))
    pairs = Pairs(log.state, len(log.states), log.action, len(log.actions), propensity)
    table = np.zeros((len(log.states), len(log.actions)))
    table[pairs.state, pairs.action] = pairs.propensity if "propensity" in log.columns else pairs.count
    return Policy(log.states, log.actions, table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300))


def _propensities(log: Episodes) -> Floats:
    propensity = np.asarray(log.columns["propensity"], dtype=float)
    if (odd := ~is_propensity(propensity)).any():
        step = odd.argmax()
        raise InputError(
            f"Step {log.time[step]} of episode {log.episode[step]} has the propensity {propensity[step]:g}. "
            "A propensity is above 0 and at most 1."
        )
    return propensity


def _with_counted_propensities(log: Episodes, options: Options) -> Episodes:
    if not options.assume_no_confounding:
        raise InputError(
            "The log has no propensities: the probability that each logged action had when it was chosen. If a "
            "column holds them, name it with --propensity. They can also be estimated by counting, but only if the "
            "state holds all that the decisions depended on. If someone ordered more on days that they knew would be "
            "busy, ordering would get the credit, and nothing in the log would show it. If you know that the state "
            "is that complete, declare it with --assume-no-confounding (in Python, assume_no_confounding=True)."
        )
    return log.with_columns(propensity=logging_policy(log).probability_of(log))


def _amounts(log: Episodes, reward: str | ArrayLike) -> NDArray[Any]:
    cells = np.asarray(column(log, reward) if isinstance(reward, str) else reward)
    if cells.dtype.kind not in "biuf" or cells.shape != log.reward.shape or not np.isfinite(cells).all():
        what = f"The column {reward!r}" if isinstance(reward, str) else "The reward"
        raise InputError(f"{what} must hold a finite number for each of the {len(log.reward):,} steps.")
    return cells
