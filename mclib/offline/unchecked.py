"""Each estimator on its own, for study. Unlike `evaluate`, these answer whether or not the log supports them.

They refuse only what would be wrong for certain: a target that takes actions which the logging policy never does.
"""

from typing import Any

from mclib.core.episodes import Episodes
from mclib.core.policy import Policy
from mclib.importance.coverage import CoverageError
from mclib.offline.estimators.doubly_robust import doubly_robust as corrected
from mclib.offline.estimators.intervals import IntervalEstimate
from mclib.offline.estimators.model import Model
from mclib.offline.estimators.weighting import Weights
from mclib.offline.methods import Methods
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.options import Options
from mclib.offline.prepared.steps import Steps


def fit_model(log: Episodes, policy: Policy, gamma: float = 1.0, **options: Any) -> Model:
    """The model that `evaluate` would fit with these options, whether or not it passes its checks."""
    model = Methods(AlignedLog(Steps(log, gamma, Options(**options)), policy)).model
    model.require_size()
    return model


def model_based(log: Episodes, policy: Policy, gamma: float = 1.0, **options: Any) -> IntervalEstimate:
    """The policy's value in the MDP that the log suggests. It assumes a Markov state.

    >>> from mclib.offline import read_log, read_policy, sample
    >>> model_based(read_log(sample("shop-log.csv")), read_policy(sample("shop-policy.csv")))
    372.324 ± 8.2
    """
    return _solvable(fit_model(log, policy, gamma, **options)).estimate


def doubly_robust(
    log: Episodes, policy: Policy, gamma: float = 1.0, clock: str | None = None
) -> IntervalEstimate:
    """The model's estimate, corrected by importance sampling of its errors. It assumes true propensities."""
    model = _solvable(fit_model(log, policy, gamma, clock=clock))
    log.require_ended()
    return corrected(Weights(model.aligned), model)


def weighted_per_decision(log: Episodes, policy: Policy, gamma: float = 1.0) -> IntervalEstimate:
    """The sum over t of gamma^t times the mean of R_{t+1}, weighted by rho_{0:t}. It assumes true propensities."""
    aligned = AlignedLog(Steps(log, gamma, Options()), policy)
    log.require_ended()
    if aligned.uncovered:
        raise CoverageError(aligned.uncovered)
    return Weights(aligned).estimate


def _solvable(model: Model) -> Model:
    if model.occupancy.uncovered > 0:
        raise CoverageError(model.aligned.uncovered)
    model.require_ending()
    return model
