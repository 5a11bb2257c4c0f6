"""What a model's checks cannot rule out, measured so that the interval can allow for it.

Whatever the world, the model's error is the expected sum, over the target's own episodes, of the TD errors

    delta_t = R_{t+1} + gamma V(S_{t+1}) - Q(S_t, A_t).

If the state is Markov, each has mean 0 however the episode got there. If not, earlier actions may shift it. The
doubly robust estimate measures that exactly, by weighting delta_t with the product of all the earlier ratios, and
its variance grows exponentially. Here the product is replaced by its first-order part, the *exposure*

    X_t = sum over k < t of w(S_k) (rho_k - 1):

how much more often than its propensities implied the episode has happened to do as the target would. Each state
counts by w, the target's visits to it over the log's. The sum of leverage_t X_t delta_t is then the *carry-over*.
It is right if the effects of earlier actions add up, whether they last or fade, and its standard error grows only
in proportion to the horizon.
"""

from dataclasses import replace

import numpy as np

from mclib.offline.estimators.intervals import IntervalEstimate
from mclib.offline.estimators.model import Model


def with_carry_over(model: Model) -> IntervalEstimate:
    """The model's estimate, plus the effects of actions that bypass the state: on later steps, and on the end."""
    steps, pairs, pair = model.steps, model.pairs, model.pairs.of_step
    discount = np.maximum((1.0 if steps.options.continuing else steps.gamma) ** steps.time, 1e-100)
    share = model.share(model.weight * discount)
    leverage = model.occupancy.visits[pair] * share
    units = len(pair) if steps.options.continuing else len(steps.log)
    logged_visits = pairs.by_state(pairs.total(discount)) / units
    w = pairs.by_state(model.occupancy.visits) / np.maximum(logged_visits, 1e-100)
    expected_ratio = 1 - model.aligned.missing[steps.log.state]
    exposure = steps.sum_before(w[model.structure.state] * (model.aligned.ratio - expected_ratio))

    # The fit has already credited each pair with its mean exposure, and has shrunk the errors of thin pairs.
    exposure -= pairs.total(share * exposure)[pair]
    exposure *= (pairs.count / np.maximum(pairs.count - 1, 1))[pair]
    terms = leverage * exposure * model.td_error

    if model.structure.ends_by_chance:  # then the model gave every pair the same chance of ending an episode
        favour = leverage - (steps.by_time(leverage) / steps.running)[steps.time]
        to_come = model.step_values[1] - model.fit.reward[pair]
        if_it_goes_on = to_come / np.maximum(steps.going_on / steps.running, 1e-12)[steps.time]
        terms -= favour * model.ending_surprise * if_it_goes_on

    estimate, by_unit = model.estimate, steps.by_unit(terms)
    return replace(
        estimate,
        value=estimate.value + float(by_unit.sum()),
        influence=estimate.influence + by_unit - by_unit.mean(),
    )
