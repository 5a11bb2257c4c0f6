"""Episodes that may be windows cut from one long history.

A window starts with what the logging policy left, and is not charged for what it leaves to the next. So a policy that
runs the stock down looks better in every window than it is in the long run.
"""

import numpy as np

from mclib.core.episodes import Episodes
from mclib.offline.estimators.intervals import IntervalEstimate
from mclib.offline.estimators.model import Model, pooled_model
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.options import Options
from mclib.offline.prepared.steps import Steps

LONGEST_CYCLE = 24  # steps
MOST_HISTORIES = 50  # whose windows take turns in the log


def may_be_windows(model: Model) -> bool:
    """Windows have one length, but for a history's last. A clock in the state, or a steep discount, makes an end."""
    steps = model.steps
    if steps.options.continuing or steps.options.clock or model.structure.layered or model.too_large:
        return False
    return bool(np.median(steps.lengths) >= 0.8 * steps.horizon and steps.gamma**steps.horizon >= 0.5)


def follow_on(model: Model) -> bool:
    """Whether an episode's last step foretells how a later one starts: the next, or the next of the same shop.

    Episodes of one shop resemble each other in any case, but that would foretell the earlier ones just as well.
    """
    if not may_be_windows(model):
        return False
    steps, value = model.steps, model.values[0][0]
    start = value[model.structure.state[steps.first]]
    end = model.expected(model.fit, value)[model.pairs.of_step[steps.last]]
    if min(np.ptp(start), np.ptp(end)) <= 1e-9 * abs(value).max():
        return False
    for lag in range(1, min(len(start) // 4, MOST_HISTORIES) + 1):
        terms = (end - end.mean())[lag:-lag] * (start[2 * lag :] - start[: -2 * lag])
        if terms.sum() > 4.5 * np.sqrt(terms @ terms):
            return True
    return False


def start_as_they_go_on(log: Episodes) -> bool:
    """Whether episodes start in the same mix of states as they go on in, as windows cut from one history do.

    Real episodes have a beginning, such as an empty shelf. The test lets a few do so: each history's first window.
    If the state holds a cycle, such as the weekday, only the steps at the same point of it resemble the starts.
    """
    time, size, usual = log.time, len(log.states), int(np.quantile(log.lengths, 0.5, method="lower"))
    starts = np.bincount(log.state[log.offsets[:-1]], minlength=size)
    moments = np.arange(log.lengths.max())
    for cycle in (each for each in range(1, min(usual // 2, LONGEST_CYCLE) + 1) if usual % each == 0):
        later = log.state[((moments % cycle == 0) & (moments > 0)).take(time)]
        expected = np.bincount(later, minlength=size) * len(log) / len(later)
        if np.maximum(starts - expected - 2 * np.sqrt(expected) - 1, 0).sum() <= 0.15 * len(log):
            return True
    return False


def in_the_long_run(sides: list[AlignedLog]) -> list[IntervalEstimate]:
    """What a window's worth of steps earns in the long run, under each policy."""
    steps = sides[0].steps
    length = (steps.gamma**steps.time).sum() / len(steps.log)
    endless = Steps(steps.log, 1.0, Options(continuing=True), length * steps.log.reward)
    endless.groupings = endless.groupings[1:] or endless.groupings  # windows are not in step with each other
    return [pooled_model(endless, side.policy).estimate for side in sides]
