"""The value of the start, by chapter 3's estimators. A weight rho may be too large for a float, so its log is held."""

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Floats
from mclib.core.policy import Policy
from mclib.importance.coverage import Gaps
from mclib.importance.prediction import Method, check_method
from mclib.importance.start_estimate import StartEstimate
from mclib.importance.weights import in_blocks, joined, log_of, log_weights, shares, sum_so_far, weigh
from mclib.prediction import running_mean
from mclib.returns import check_gamma, episode_returns


def ordinary(
    episodes: Episodes,
    target: Policy,
    behaviour: Policy | None = None,
    *,
    gamma: float = 1.0,
    clip: float | None = None,
    check: bool = True,
) -> StartEstimate:
    """sum(rho G) / n (equation 5.5). It is unbiased, and its variance can be infinite.

    >>> log = Episodes.from_steps([[("s", "left", 2)], [("s", "left", 2)]]).with_columns(propensity=0.5)
    >>> target = Policy.from_table({"s": {"left": 0.25, "right": 0.75}})
    >>> ordinary(log, target).value, weighted(log, target).value
    (1.0, 2.0)
    """
    log_rho = _log_rho(episodes, target, behaviour, clip, check)
    G = episode_returns(episodes, gamma)
    return StartEstimate.mean_of(weigh(log_rho, G), log_rho)  # weigh gives rho * G


def weighted(
    episodes: Episodes,
    target: Policy,
    behaviour: Policy | None = None,
    *,
    gamma: float = 1.0,
    clip: float | None = None,
    check: bool = True,
) -> StartEstimate:
    """sum(rho G) / sum(rho) (equation 5.6). It is biased but consistent, and stays among the returns seen."""
    log_rho = _log_rho(episodes, target, behaviour, clip, check)
    G = episode_returns(episodes, gamma)
    share, used = shares(log_rho), int(np.count_nonzero(log_rho > -np.inf))  # share = rho / sum(rho)
    heaviest = G[log_rho.argmax()] if used else np.nan
    value = float(heaviest + (share * (G - heaviest)).sum())  # so that equal returns give exactly that return
    return StartEstimate(value, used, share * (G - value), log_rho)


def per_decision(
    episodes: Episodes,
    target: Policy,
    behaviour: Policy | None = None,
    *,
    gamma: float = 1.0,
    clip: float | None = None,
    check: bool = True,
) -> StartEstimate:
    """The mean of sum_t gamma^t rho_{0:t} R_{t+1} (equation 5.15), which is unbiased.

    A reward is weighted only for the actions that came before it.
    """
    return StartEstimate.mean_of(*_per_decision_returns(episodes, target, behaviour, gamma, clip, check))


def running(
    episodes: Episodes,
    target: Policy,
    behaviour: Policy | None = None,
    *,
    gamma: float = 1.0,
    method: Method = "weighted",
    clip: float | None = None,
) -> Floats:
    """The estimate of the start's value after each episode, for a learning curve.

    >>> log = Episodes.from_steps([[("s", "left", 2)], [("s", "right", 6)]]).with_columns(propensity=0.5)
    >>> running(log, Policy.from_table({"s": "right"}))
    array([nan,  6.])
    """
    check_method(method)
    if method == "per_decision":
        return running_mean(_per_decision_returns(episodes, target, behaviour, gamma, clip, True)[0])
    log_rho = _log_rho(episodes, target, behaviour, clip, True)
    G = episode_returns(episodes, gamma)
    if method == "ordinary":
        return running_mean(weigh(log_rho, G))
    used = log_rho > -np.inf
    logs, returns = log_rho[used], G[used]
    least = returns.min(initial=np.inf)  # measured from the least, returns have logarithms too
    with np.errstate(divide="ignore"):
        excess = np.logaddexp.accumulate(logs + np.log(returns - least)) - np.logaddexp.accumulate(logs)
    return np.append(np.nan, least + np.exp(excess))[used.cumsum()]


def _log_rho(
    episodes: Episodes, target: Policy, behaviour: Policy | None, clip: float | None, check: bool
) -> Floats:
    """log rho_{0:T-1} = the sum over t of log pi(A_t | S_t) / b(A_t | S_t), for each episode."""
    log_rho = log_weights(episodes, target, behaviour)
    if check:
        Gaps(episodes, target, behaviour).require_none_within_reach()
    return np.minimum(log_rho, _log_clip(clip))


def _per_decision_returns(
    episodes: Episodes,
    target: Policy,
    behaviour: Policy | None,
    gamma: float,
    clip: float | None,
    check: bool,
) -> tuple[Floats, Floats]:
    """sum_t gamma^t rho_{0:t} R_{t+1} for each episode, and its log rho_{0:T-1}."""
    check_gamma(gamma)
    returns, log_rho, log_clip = [], [], _log_clip(clip)
    for block, log_ratios in in_blocks(episodes, target, behaviour):
        starts = block.offsets[:-1]
        log_rho.append(np.add.reduceat(log_ratios, starts))
        # The discount is one more factor at every step but the first, so one running sum gives gamma^t rho_{0:t}.
        factors = log_ratios + (np.log(gamma) if gamma else -np.inf)
        factors[starts] = log_ratios[starts]
        log_weight = sum_so_far(factors, block.offsets)
        if clip is not None:
            log_weight = np.minimum(log_weight, log_clip + block.time * log_of(gamma))
        with np.errstate(invalid="ignore", over="ignore"):
            returns.append(np.add.reduceat(weigh(log_weight, block.reward), starts))
    episodes.require_ended()
    if check:
        Gaps(episodes, target, behaviour).require_none_within_reach()
    return joined(returns), np.minimum(joined(log_rho), log_clip)


def _log_clip(clip: float | None) -> float:
    if clip is not None and not clip > 0:
        raise InputError(f"clip is the largest weight allowed, a number above 0, not {clip!r}.")
    return np.log(clip or np.inf)
