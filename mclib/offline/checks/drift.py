"""Has the value changed in the course of the log?

An estimate is the mean of its units' contributions, so the latest units give an estimate of their own. The latest
half, quarter and so on are each compared with all that came before, and the whole log is tested for a trend. A part
that differs may itself still be changing, so a straight line through it is followed to the log's end, and the
interval has to span that. A false alarm costs only width, so the tests are keen.
"""

from dataclasses import replace

import numpy as np

from mclib.core.distributions import student_quantile
from mclib.core.labels import Bools, Floats, Ints
from mclib.offline.estimators.intervals import IntervalEstimate, standard_errors
from mclib.offline.prepared.steps import Steps

# For each latest share of the log. A small share has a wide interval, so a false alarm there costs more.
FALSE_ALARMS = {1 / 2: 0.01, 1 / 4: 0.005, 1 / 8: 0.002, 1 / 16: 0.001, 1 / 32: 0.0003}
FALSE_TRENDS = 0.02
FEWEST_EPISODES = 20
FEWEST_PERIODS = 8


def recent_estimates(estimate: IntervalEstimate, steps: Steps) -> dict[str, IntervalEstimate]:
    """For each part of the log that shows a change, its description and where its trend ends."""
    when, changed, tested = steps.when, {}, False
    edges = np.quantile(when, 1 - np.array(list(FALSE_ALARMS)), method="lower")
    for edge, alpha in zip(edges, FALSE_ALARMS.values(), strict=True):
        late = when > edge
        if steps.options.continuing:
            enough = when.max() - edge >= FEWEST_PERIODS
        else:
            enough = np.count_nonzero(late) >= FEWEST_EPISODES
        tested |= enough
        if enough and _differs(estimate, late / late.mean(), alpha):
            changed[f"the latest {late.mean():.0%} of the log"] = late
    everything = np.ones(len(when), dtype=bool)
    if changed or (tested and _differs(estimate, _trend(when, everything), FALSE_TRENDS)):
        changed = {"the whole log": everything, **changed}
    return {name: _reweighted(estimate, _trend(when, part), steps) for name, part in changed.items()}


def _trend(when: Ints, part: Bools) -> Floats:
    """The weights by which a least-squares line through this part of the units predicts the last of them."""
    offset = when - when[part].mean()
    return part / part.mean() * (1 + offset * offset.max() / (offset[part].var() or 1))


def _differs(estimate: IntervalEstimate, weight: Floats, alpha: float) -> bool:
    contrast = weight - 1
    change, squares = contrast @ estimate.influence, contrast @ contrast
    residual = estimate.influence - contrast * change / squares
    # A small part may hold none of the rare outcomes, so the spread of the whole log is a floor.
    errors = standard_errors(contrast * residual, estimate.groupings)
    errors += [(float(np.sqrt(squares * residual.var())), len(weight) - 2)]
    margin = max(error * student_quantile(1 - alpha / 2, df) for error, df in errors)
    return bool(abs(change) > margin + 1e-9 * estimate.extremes.room.max())


def _reweighted(estimate: IntervalEstimate, weight: Floats, steps: Steps) -> IntervalEstimate:
    """The estimate if each unit counted `weight` times."""
    contrast, used = weight - 1, weight != 0
    change = float(contrast @ estimate.influence)
    residual = estimate.influence - contrast * change / (contrast @ contrast)
    return replace(
        estimate,
        value=estimate.value + change,
        influence=(weight * residual)[used],
        leverage=estimate.leverage * weight[steps.unit],
        groupings=tuple(cluster[used] for cluster in estimate.groupings),
    )
