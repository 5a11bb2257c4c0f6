"""The two ways to a policy's value, each with the checks that it has to pass."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from mclib import importance
from mclib.offline.checks import Check
from mclib.offline.checks.coverage import Coverage, check_coverage, tolerated
from mclib.offline.checks.log import check_amount, check_propensities
from mclib.offline.checks.model import checked_model
from mclib.offline.checks.weights import check_weights
from mclib.offline.estimators.doubly_robust import doubly_robust
from mclib.offline.estimators.intervals import IntervalEstimate
from mclib.offline.estimators.weighting import RecentWeights, Weights, visits_to
from mclib.offline.prepared.aligned_log import AlignedLog


class Methods:
    """What one log says of one policy. `supported` holds the estimates whose assumptions it does not contradict."""

    def __init__(self, aligned: AlignedLog) -> None:
        self.aligned, self.steps, self.coverage = aligned, aligned.steps, Coverage(aligned)
        self.weights = RecentWeights(aligned) if self.steps.options.continuing else Weights(aligned)
        self.weights_check = check_weights(self.weights)
        weights_are_even = self.weights_check.passed
        if weights_are_even and visits_to(self.weights, aligned.unweighable) > tolerated(self.steps):
            detail = "The target takes actions too rare in the log for any weight to stand for them."
            self.weights_check = Check("Weights", False, detail, "Log episodes that try them more often.")

        by_weighting = self.weights.estimate if self.weights_check.passed else None
        self.model, model_checks = checked_model(aligned, by_weighting)
        model_is_sound = all(check.passed for check in model_checks)

        # A model can follow the target to where the weights cannot, so it counts the uncovered visits if it may.
        if model_is_sound or not (weights_are_even or self.model.too_large):
            self.coverage_check = check_coverage(self.coverage, self.model.occupancy.uncovered)
        else:
            self.coverage_check = check_coverage(self.coverage, visits_to(self.weights, aligned.has_gap))

        self.data_check, *tests = model_checks
        if not self.data_check.passed and self.coverage_check.passed:
            self.data_check = replace(
                self.data_check, detail=self.data_check.detail + self.coverage.in_words()
            )
        needed_by_both = [check_amount(self.steps), check_propensities(aligned), self.coverage_check]
        self.checks = [*needed_by_both, self.weights_check, self.data_check, *tests]
        self.supported: dict[str, IntervalEstimate] = {}
        if all(check.passed for check in needed_by_both):
            if by_weighting:
                self.supported["weighted_per_decision"] = by_weighting
            if model_is_sound:
                self.supported["model_based"] = self.model.estimate

    @property
    def obstacles(self) -> list[Check]:
        """The failed checks, but for those that a lack of coverage is bound to fail."""
        starved = [] if self.coverage_check.passed else [self.weights_check, self.data_check]
        return [check for check in self.checks if not check.passed and check not in starved]

    @cached_property
    def every_estimate(self) -> dict[str, Any]:
        """The result of each estimator that is defined for this log, whether or not the log supports it."""
        log, model, weights = self.steps.log, self.model, self.weights
        solvable = not model.too_large and not model.endless and self.coverage_check.passed
        found: dict[str, Any] = {"weighted_per_decision": weights.estimate}
        if solvable:
            found["model_based"] = model.estimate
        if isinstance(weights, Weights) and log.ended.all():  # the rest need whole returns
            for estimator in (importance.ordinary, importance.weighted, importance.per_decision):
                found[estimator.__name__] = estimator(
                    log, self.aligned.on_log, gamma=self.steps.gamma, check=False
                )
            if solvable:
                found["doubly_robust"] = doubly_robust(weights, model)
        return found
