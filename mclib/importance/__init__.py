"""Chapter 3: the value of a target policy, from episodes of another (Sutton and Barto, sections 5.5 and 5.9).

Every estimator here gives an episode the weight rho = P(episode | pi) / P(episode | b). All take the episodes, the
`target`, and the `behaviour`: a policy, or `None` to read its probabilities from the "propensity" column.

Missing coverage raises `CoverageError`, unless `check` is false. `clip` is a largest weight, which lowers the
variance and brings bias. An estimate with nothing behind it is NaN, and one too large for a float is infinite.
"""

from mclib.importance.coverage import CoverageError, require_coverage
from mclib.importance.estimators import ordinary, per_decision, running, weighted
from mclib.importance.prediction import predict, predict_q
from mclib.importance.start_estimate import StartEstimate
from mclib.importance.weights import (
    effective_sample_size,
    log_ratios,
    log_weights,
    log_weights_so_far,
    shares,
)

__all__ = [
    "CoverageError",
    "StartEstimate",
    "effective_sample_size",
    "log_ratios",
    "log_weights",
    "log_weights_so_far",
    "ordinary",
    "per_decision",
    "predict",
    "predict_q",
    "require_coverage",
    "running",
    "shares",
    "weighted",
]
