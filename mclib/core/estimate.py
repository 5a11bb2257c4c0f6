"""Values by label, estimates with their uncertainty, and the running sums that estimates come from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
from numpy.typing import ArrayLike

from mclib.core import svg
from mclib.core.distributions import student_quantile
from mclib.core.errors import InputError
from mclib.core.kernels import run_starts
from mclib.core.labels import Floats, Ints, Label, Labels


@dataclass(frozen=True, eq=False, repr=False)
class Values(Mapping[Label, float]):
    """A number for each state, `v[state]`, or for each state and action, `q[state, action]`.

    `array` holds them all, in the order of `states` and `actions`.
    """

    states: Labels
    actions: Labels | None
    array: Floats

    def __getitem__(self, key: Label) -> float:
        if self.actions is None:
            return self.array[self.states.index(key)].item()
        if not isinstance(key, tuple) or len(key) < 2:
            raise InputError(f"Ask for a state and an action, as in q[state, action], not for {key!r}.")
        state = key[0] if len(key) == 2 else key[:-1]
        return self.array[self.states.index(state), self.actions.index(key[-1])].item()

    def __contains__(self, key: Label) -> bool:
        try:
            Values.__getitem__(self, key)
        except InputError:
            return False
        return True

    def __iter__(self) -> Iterator[Label]:
        return iter(self.states) if self.actions is None else product(self.states, self.actions)

    def __len__(self) -> int:
        return self.array.size

    def __repr__(self) -> str:
        shown = [f"{key!r}: {self._describe(key)}" for key in islice(self, 8)]
        if len(self) > 8:
            shown.append(f"... {len(self) - 8:,} more")
        return "{" + ", ".join(shown) + "}"

    def svg(self) -> str | None:
        """A picture: on the world's own map, or as a curve if the states are numbers or letters. Otherwise None.

        Action values are shown as the highest in each state, with the actions that have it.
        """
        array = self.array.astype(float)
        choices: dict[Label, dict[Label, float]] = {}
        if self.actions is not None:
            array = np.fmax.reduce(array, axis=1)
            for s, a in np.argwhere(self.array == array[:, None]).tolist():
                choices.setdefault(self.states[s], {})[self.actions[a]] = 1.0
        return self.states.draw(dict(zip(self.states, array.tolist(), strict=True)), choices) or self._curve(
            array
        )

    def _repr_html_(self) -> str | None:
        return svg.captioned(self.svg(), self)

    def _curve(self, array: Floats) -> str | None:
        numbers = all(type(state) in (int, float) for state in self.states)
        letters = all(isinstance(state, str) and len(state) == 1 for state in self.states)
        if not (5 <= len(array) <= 2_000 and (numbers or letters) and np.isfinite(array).any()):
            return None
        order = np.argsort(list(self.states))
        x, y = np.array(self.states)[order] if numbers else np.arange(len(array)), array[order]
        margin = self._margin()[order] if self.actions is None else np.zeros(len(array))
        heights = svg.span([y, y - margin, y + margin], 0.08)
        chart = svg.Chart(svg.span(x, 0.04), heights, "state", "Value", height=220)
        if letters:
            chart.x_ticks = dict(enumerate(sorted(self.states)))
        if margin.any():
            chart.bars(x, y - margin, y + margin, svg.SKY, "two standard errors", min(7, 150 / len(x)))
        chart.line(x, y)
        return chart.svg("The value of each state")

    def _margin(self) -> Floats:
        return np.zeros(self.array.shape)

    def _describe(self, key: Label) -> str:
        return f"{self[key]:.4g}"


@dataclass(frozen=True, eq=False, repr=False)
class Sampled(Values):
    """Values worked out from episodes, which give `unseen` for a label that the episodes never mention."""

    unseen: float

    def __getitem__(self, key: Label) -> float:
        try:
            return super().__getitem__(key)
        except KeyError:
            return self.unseen


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Sampled):
    """Estimated values, which are NaN where there is nothing to estimate from.

    `counts` is the number of returns behind each value, `episodes` the number of episodes that they came from,
    and `standard_error` is NaN until there are two such episodes. All three are looked up as the values are.
    """

    counts: Values
    episodes: Values
    standard_error: Values

    def interval(self, confidence: float = 0.95) -> tuple[Values, Values]:
        """The lower and the upper ends of Student's t interval for each value.

        It treats the estimate as normally distributed, which takes more episodes the more skewed the returns are.
        """
        margin = student_margin(self.standard_error.array, self.episodes.array, confidence)
        low, high = (
            Sampled(self.states, self.actions, self.array + side, np.nan) for side in (-margin, margin)
        )
        return low, high

    def _margin(self) -> Floats:
        return 2 * self.standard_error.array

    def _describe(self, key: Label) -> str:
        return f"{self[key]:.4g} ± {self.standard_error[key]:.2g}"


@dataclass(frozen=True)
class RunningStats:
    """All that needs remembering of any number of episodes, to give a mean and its standard error per key.

    Episode i contributes a total Y_i of N_i returns, and the mean is sum(Y) / sum(N). Returns within an episode
    share their rewards, so the independent units are the episodes, and the variance of that ratio is

        n / (n - 1) * sum((Y_i - mean * N_i)^2) / sum(N)^2.

    With one return per episode this is the familiar s^2 / n. Residuals are kept about the mean, not about zero,
    so that large returns with a small spread lose no precision.
    """

    episodes: Floats
    count: Floats
    count_squared: Floats
    mean: Floats
    residual_by_count: Floats
    residual_squared: Floats

    @staticmethod
    def of(size: int, key: Ints, total: Floats, count: Floats) -> "RunningStats":
        """Take in one entry for each episode and key in it. The entries come in order of key."""
        first = run_starts(key)
        present, entries = key[first], np.diff(first, append=len(key))

        def by_key(column: Floats) -> Floats:
            sums = np.zeros(size)
            sums[present] = np.add.reduceat(column, first)
            return sums

        episodes = np.zeros(size)
        episodes[present] = entries
        counts = by_key(count)
        mean = by_key(total) / np.where(counts > 0, counts, 1)
        residual = total - np.repeat(mean[present], entries) * count
        return RunningStats(
            episodes, counts, by_key(count**2), mean, by_key(residual * count), by_key(residual**2)
        )

    def __add__(self, other: "RunningStats") -> "RunningStats":
        count = self.count + other.count
        mean = self.mean + other.count / np.where(count > 0, count, 1) * (other.mean - self.mean)
        by_count, squared = np.zeros((2, len(mean)))
        for part in (self, other):
            shift = part.mean - mean
            by_count += part.residual_by_count + shift * part.count_squared
            squared += part.residual_squared + shift * (
                2 * part.residual_by_count + shift * part.count_squared
            )
        episodes, count_squared = self.episodes + other.episodes, self.count_squared + other.count_squared
        return RunningStats(episodes, count, count_squared, mean, by_count, squared)

    def placed(self, size: int, places: Ints) -> "RunningStats":
        """The same sums with their keys moved to these places, among `size` keys."""
        columns = np.zeros((6, size))
        columns[:, places] = list(vars(self).values())
        return RunningStats(*columns)

    def estimate(self, states: Labels, actions: Labels | None = None) -> Estimate:
        shape = (len(states),) if actions is None else (len(states), len(actions))
        count = np.where(self.count > 0, self.count, np.nan)
        freedom = np.where(self.episodes > 1, self.episodes - 1, np.nan)
        error = np.sqrt(self.episodes / freedom * np.maximum(self.residual_squared, 0)) / count
        return Estimate(
            states,
            actions,
            np.where(self.count > 0, self.mean, np.nan).reshape(shape),
            unseen=np.nan,
            counts=Sampled(states, actions, self.count.astype(np.int64).reshape(shape), 0),  # type: ignore[arg-type]
            episodes=Sampled(states, actions, self.episodes.astype(np.int64).reshape(shape), 0),  # type: ignore[arg-type]
            standard_error=Sampled(states, actions, error.reshape(shape), np.nan),
        )


def student_margin(standard_error: ArrayLike, episodes: ArrayLike, confidence: float) -> Floats:
    """Half the width of Student's t interval for an estimate from this many independent episodes."""
    if not 0 < confidence < 1:
        raise InputError(f"A confidence lies between 0 and 1, such as 0.95, not {confidence!r}.")
    return student_quantile((1 + confidence) / 2, np.subtract(episodes, 1)) * np.asarray(standard_error)
