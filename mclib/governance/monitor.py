"""Watching a deployed policy, by betting against what was promised of it.

Rescale each result x so that the best possible is 0 and the promise is 1:

    shortfall = (best - x) / (best - promise).

A gambler who stakes a fraction of their wealth on each shortfall multiplies it by 1 + stake * (shortfall - 1),
which is never negative. While the promise holds, the expected factor is at most 1, and then by Ville's
inequality a wealth of 1 ever reaches 1 / alpha with probability at most alpha. "Ever" is why one may look at it
as often as one likes.

Nobody knows how large a shift will be or when it will come, so the wealth is shared among several stakes, and
some is kept in reserve and brought to the table a little at a time (Shin, Ramdas and Rinaldo, "E-detectors").
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mclib.core.errors import InputError
from mclib.core.labels import Bools, Floats
from mclib.offline import Columns
from mclib.tables import Source, column_name, read_table

STAKES = np.array([0.03, 0.1, 0.25, 0.5, 0.75, 0.95])
HALF_THE_RESERVE = 100  # after t results, the reserve is 100 / (100 + t)


class Monitor:
    """Calls for a rollback once the results, in the order that they came, are worse on average than `promise`.

    `best` is a value that no result can beat. It is above the promise for a profit, and below it for a cost such
    as days out of stock. The closer it is, the sooner a shift is seen. With `cap`, a better result counts
    as `best` and is not an error, and the promise is about the mean of results so capped.

    The chance of a false alarm in the whole of a run, however long, is at most `false_alarm`, provided that each
    result's expectation, given all the earlier ones, keeps the promise. Results that share their luck, such as
    shops in the same week, break that condition, so `update` can average them into one result.

    >>> monitor = Monitor(promise=1.0, best=0.0)
    >>> monitor.update([0, 1, 2, 0, 1] * 20).rollback
    False
    >>> monitor.update([3, 2, 4] * 10).alarm_at
    110
    """

    def __init__(self, promise: float, best: float, false_alarm: float = 0.05, *, cap: bool = False) -> None:
        if not np.isfinite([promise, best]).all() or promise == best:
            raise InputError(
                f"The promise and the best possible result must be two different numbers, not {promise!r} "
                f"and {best!r}."
            )
        if not 0 < false_alarm < 1:
            raise InputError(f"The chance of a false alarm lies between 0 and 1, not {false_alarm!r}.")
        self.promise, self.best, self.false_alarm = float(promise), float(best), float(false_alarm)
        self.cap, self.seen = cap, 0
        self.alarm_at: int | None = None
        """How many results had been seen when the alarm was raised. Later results never withdraw it."""
        self._log_at_table = np.full(len(STAKES), -np.inf)
        self._log_wealth = [np.empty(0)]

    @property
    def rollback(self) -> bool:
        return self.alarm_at is not None

    @property
    def wealth(self) -> Floats:
        """The gambler's wealth after each result. The alarm is raised when it reaches 1 / `false_alarm`."""
        return np.exp(np.minimum(np.concatenate(self._log_wealth), 700))

    def update(self, results: ArrayLike, periods: ArrayLike | None = None) -> "Monitor":
        """Take in one result or several. Given each one's period, take in the periods' averages, in their order."""
        shortfall = self._shortfalls(results)
        if periods is not None:
            if np.shape(periods) != shortfall.shape:
                raise InputError(f"Give a period for each of the {len(shortfall):,} results.")
            _, period, counts = np.unique(periods, return_inverse=True, return_counts=True)
            shortfall = np.bincount(period, shortfall) / counts
        if not len(shortfall):
            return self
        reserve = HALF_THE_RESERVE / (HALF_THE_RESERVE + self.seen + np.arange(len(shortfall) + 1.0))

        # at_table = (at_table + brought) * factor for each result in turn, solved at once in logarithms.
        log_factor = np.log1p(STAKES * (shortfall[:, None] - 1))
        growth = log_factor.cumsum(axis=0)
        brought = np.log(-np.diff(reserve))[:, None] - (growth - log_factor)
        at_table = growth + np.logaddexp(self._log_at_table, np.logaddexp.accumulate(brought))
        mean_at_table = np.logaddexp.reduce(at_table, axis=1) - np.log(len(STAKES))
        log_wealth = np.logaddexp(mean_at_table, np.log(reserve[1:]))

        alarms = np.flatnonzero(log_wealth >= -np.log(self.false_alarm))
        if len(alarms) and self.alarm_at is None:
            self.alarm_at = self.seen + int(alarms[0]) + 1
        self.seen += len(shortfall)
        self._log_at_table = at_table[-1]
        self._log_wealth.append(log_wealth)
        return self

    def beaten_by(self, results: Floats) -> Bools:
        """Which results are better than was said to be possible."""
        return ((self.best - results) / (self.best - self.promise) < -1e-9) & (not self.cap)

    def _shortfalls(self, results: ArrayLike) -> Floats:
        values = np.atleast_1d(np.asarray(results, dtype=float))
        if values.ndim > 1:
            raise InputError(
                f"Give the results as one list, in order of time, not with shape {values.shape}."
            )
        shortfall = (self.best - values) / (self.best - self.promise)
        if not np.isfinite(shortfall).all():
            bad = np.isfinite(shortfall).argmin()
            raise InputError(
                f"Result {self.seen + bad + 1} is {values[bad]}. Every result must be a finite number."
            )
        if (beaten := self.beaten_by(values)).any():
            raise InputError(
                f"Result {self.seen + beaten.argmax() + 1} is {values[beaten][0]:g}, but the best possible was "
                f"given as {self.best:g}. Start again with a bound that no result can beat, or with a cap."
            )
        return np.maximum(shortfall, 0)

    def __repr__(self) -> str:
        promise = f"{'at least' if self.best > self.promise else 'at most'} {self.promise:g} on average"
        if self.rollback:
            return f"Roll back: by result {self.alarm_at:,}, the promise of {promise} was shown to be broken."
        return f"No alarm: {self.seen:,} results have not disproved the promise of {promise}."


def read_results(
    source: Source,
    column: str = "reward",
    period: str = "episode",
    monitor: Monitor | None = None,
    **names: Any,
) -> tuple[Floats, Floats]:
    """Each episode's total of a column, and the period in which it ended. A row is a step, or a whole episode.

    The periods must be numbers or dates, because nothing else says which came first: rows may be in any order.
    A total that `monitor` would refuse is refused here, where its row is known. `names` are as for `read_log`.
    """
    own, column, period = Columns(**names), column_name(column), column_name(period)
    table = read_table(source, [*own.episode, column, period], optional=[own.step], amounts=[column])
    episode, labels = own.labels(table, own.episode)
    try:
        when = table.times(period, own.date_format)
    except InputError as error:
        cure = "Or name, with --period, a column of numbers or of dates such as 2026-03-31."
        raise InputError(f"{error} {cure}") from None
    moment = np.unique(when, return_inverse=True)[1]
    step = table.labels(own.step)[0] if own.step in table else moment
    repeated = np.ones(len(episode), dtype=bool)
    repeated[np.unique(step * np.int64(len(labels)) + episode, return_index=True)[1]] = False
    if repeated.any():
        cure = "Remove it, or number the rows in a column step."
        raise table.error(repeated, f"this repeats an earlier row's episode. {cure}")
    periods = np.full(len(labels), -np.inf)
    np.maximum.at(periods, episode, moment + 1.0 if when.dtype.kind == "M" else when)
    totals = np.bincount(episode, table.numbers(column)).astype(float)
    if monitor and (beaten := monitor.beaten_by(totals)[episode]).any():
        raise table.error(
            beaten,
            f"this episode's {column} totals {totals[episode[beaten][0]]:g}, but the best possible was given as "
            f"{monitor.best:g}. Give a --best that no episode can beat, or a --cap.",
        )
    return totals, periods
