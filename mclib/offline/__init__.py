"""Chapter 5: what a log of past decisions can say about a new policy.

`evaluate` tries importance sampling and a fitted model, tests what each assumes, and reports the better of those
that pass. If neither does, it says so, and says what data would help.

A log takes one way through this package: `files -> prepared -> estimators -> checks -> evaluation -> reports`.
"""

from mclib.offline.cautious import cautious_policy
from mclib.offline.checks import Check
from mclib.offline.checks.coverage import Coverage, coverage
from mclib.offline.estimators.intervals import IntervalEstimate
from mclib.offline.estimators.model import Model
from mclib.offline.evaluation import Evaluation, evaluate
from mclib.offline.files.columns import Columns
from mclib.offline.files.logs import (
    episode_labels,
    log_frame,
    read_log,
    write_log,
)
from mclib.offline.files.policies import policy_frame, read_policy, write_policy
from mclib.offline.files.samples import open_bandit, sample
from mclib.offline.prepared.aligned_log import UnmentionedStateError
from mclib.offline.prepared.options import Options
from mclib.offline.prepared.steps import logging_policy
from mclib.offline.reports.page import report
from mclib.offline.unchecked import doubly_robust, fit_model, model_based, weighted_per_decision

__all__ = [
    "Check",
    "Columns",
    "Coverage",
    "Evaluation",
    "IntervalEstimate",
    "Model",
    "Options",
    "UnmentionedStateError",
    "cautious_policy",
    "coverage",
    "doubly_robust",
    "episode_labels",
    "evaluate",
    "fit_model",
    "log_frame",
    "logging_policy",
    "model_based",
    "open_bandit",
    "policy_frame",
    "read_log",
    "read_policy",
    "report",
    "sample",
    "weighted_per_decision",
    "write_log",
    "write_policy",
]
