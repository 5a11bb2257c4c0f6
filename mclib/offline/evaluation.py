"""The default evaluation: an estimate by a method that the log supports, or the reasons why there is none."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from mclib import importance
from mclib.core.episodes import Episodes
from mclib.core.policy import Policy
from mclib.offline.checks import Check, sensitivity, windows
from mclib.offline.checks.drift import recent_estimates
from mclib.offline.estimators.carry_over import with_carry_over
from mclib.offline.estimators.intervals import Envelope, IntervalEstimate, check_level
from mclib.offline.methods import Methods
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.options import Options
from mclib.offline.prepared.steps import Steps
from mclib.offline.reports import text

WORTH_ASSUMING = 0.85  # the model assumes more, so its interval must be narrower by this factor to be chosen


def evaluate(
    log: Episodes,
    policy: Policy,
    gamma: float = 1.0,
    *,
    level: float = 0.95,
    reward: str | ArrayLike | None = None,
    baseline: Policy | None = None,
    **options: Any,
) -> "Evaluation":
    """Estimate a policy's expected return from logged episodes, or say why the log cannot tell.

    `reward` is a column of the log, or a number for each step, to use as the reward. Given a `baseline`, the
    value is the policy's less the baseline's, estimated on the same episodes. The `Options` are `assume_markov`,
    `assume_no_confounding`, `continuing`, `cluster`, `clock` and `reward_bounds`.

    >>> from mclib.offline import read_log, read_policy, sample
    >>> log, policy = read_log(sample("shop-log.csv")), read_policy(sample("shop-policy.csv"))
    >>> [round(end) for end in evaluate(log, policy, assume_markov=True).interval]
    [356, 389]
    >>> evaluate(log[:3], policy).verdict
    'insufficient_evidence'
    """
    check_level(level)
    steps = Steps(log, gamma, Options(**options), reward)
    policies = [policy] if baseline is None else [policy, baseline]
    return Evaluation([Methods(AlignedLog(steps, each)) for each in policies], level)


class Evaluation:
    """What a log says of a policy. Print it for a summary.

    `value`, `interval` and `standard_error` are None unless the `verdict` is "estimate". `model` is the one
    fitted for the policy, if it passed its checks.
    """

    def __init__(self, sides: list[Methods], level: float) -> None:
        self.sides, self.level, self.compared = sides, level, len(sides) > 1
        self.steps, self.coverage = sides[0].steps, sides[0].coverage
        self.options, self.episodes = self.steps.options, len(self.steps.log)
        self.gamma = 1.0 if self.options.continuing else self.steps.gamma
        self.model = sides[0].model if "model_based" in sides[0].supported else None
        self.plain = {
            method: self._difference([side.supported[method] for side in sides])
            for method in sides[0].supported
            if method in sides[-1].supported
        }
        self.method, self.estimate = self.chosen(self.options.assume_markov)
        self.verdict = "estimate" if self.estimate else "insufficient_evidence"
        self.value = self.estimate.value if self.estimate else None
        self.standard_error = self.estimate.standard_error if self.estimate else None
        self.interval = self.interval_at(level)

    def _difference(self, figures: list[Any]) -> Any:
        return figures[0] - figures[1] if self.compared else figures[0]

    def chosen(self, assume_markov: bool) -> tuple[str | None, Envelope | None]:
        """The supported method with the narrower interval, and its estimate."""

        def cost(method: str) -> float:
            low, high = Envelope(self._with_carry_over(method, assume_markov)).interval()
            return (high - low) / (WORTH_ASSUMING if self.relies_on_state(method) else 1)

        method = min(self.plain, key=cost, default=None)
        return method, self.estimate_by(method, assume_markov) if method else None

    def estimate_by(self, method: str, assume_markov: bool) -> Envelope:
        """A supported method's estimate, with the alternatives that carry-over, drift and windows leave open."""
        estimates = [*self._with_carry_over(method, assume_markov), *self.recent.values()]
        if self.long_run:
            estimates.insert(0 if self.follow_on else 1, self.long_run)
        return Envelope(estimates)

    def relies_on_state(self, method: str | None) -> bool:
        """Whether a method can be wrong if the state is not Markov."""
        return method == "model_based" and self.steps.horizon > 1

    def _with_carry_over(self, method: str, assume_markov: bool) -> list[IntervalEstimate]:
        needed = self.relies_on_state(method) and not assume_markov
        return [self.plain[method], self._corrected] if needed else [self.plain[method]]

    @cached_property
    def _corrected(self) -> IntervalEstimate:
        return self._difference([with_carry_over(side.model) for side in self.sides])

    @cached_property
    def recent(self) -> dict[str, IntervalEstimate]:
        """Estimates for the end of the log, if it has drifted, by the most precise method."""
        sharpest = min(self.plain.values(), key=lambda each: each.standard_error, default=None)
        return recent_estimates(sharpest, self.steps) if sharpest else {}

    @cached_property
    def follow_on(self) -> bool:
        """Whether the episodes evidently continue one another."""
        return any(windows.follow_on(side.model) for side in self.sides)

    @cached_property
    def long_run(self) -> IntervalEstimate | None:
        """What an episode is worth in the long run, if the episodes seem to be windows and that matters."""
        usual = self.plain.get("model_based") or self.plain.get("weighted_per_decision")
        if usual is None or not windows.may_be_windows(self.sides[0].model):
            return None
        if not (self.follow_on or windows.start_as_they_go_on(self.steps.log)):
            return None
        found = self._difference(windows.in_the_long_run([side.aligned for side in self.sides]))
        matters = abs(found.value - usual.value) > (0.5 if self.follow_on else 3) * usual.standard_error
        return found if matters else None

    def interval_at(self, level: float, assume_markov: bool | None = None) -> tuple[float, float] | None:
        """The interval at another level and, if that is given, with or without the Markov assumption."""
        estimate = self.estimate if assume_markov is None else self.chosen(assume_markov)[1]
        return estimate.interval(level) if estimate else None

    @cached_property
    def markov_interval(self) -> tuple[float, float] | None:
        """The interval if the state is complete."""
        return self.interval_at(self.level, assume_markov=True)

    @cached_property
    def cautious_interval(self) -> tuple[float, float] | None:
        """The interval that allows for effects which the state leaves out. It is the default."""
        return self.interval_at(self.level, assume_markov=False)

    @cached_property
    def supported(self) -> dict[str, Envelope]:
        """The estimate of each method that passed its checks."""
        return {method: self.estimate_by(method, self.options.assume_markov) for method in self.plain}

    @property
    def estimates(self) -> dict[str, Any]:
        """Every estimator's result for the policy, whether or not the log supports it."""
        return self.sides[0].every_estimate

    @cached_property
    def estimators(self) -> dict[str, float | None]:
        """Their values alone, less the baseline's if there is one, and None where undefined."""
        values: dict[str, float | None] = dict.fromkeys(text.NAMES)
        for name in self.estimates.keys() & self.sides[-1].every_estimate.keys():
            values[name] = _finite(self._difference([side.every_estimate[name].value for side in self.sides]))
        return values

    @property
    def logged(self) -> float:
        """The logging policy's own value."""
        return self.steps.mean_return

    @cached_property
    def ess(self) -> float:
        """The effective sample size of the whole episodes' weights."""
        return importance.effective_sample_size(
            importance.log_weights(self.steps.log, self.sides[0].aligned.on_log)
        )

    @cached_property
    def hidden_bias(self) -> float | None:
        """With counted propensities, the bias that each unit of a hidden influence's strength could cause."""
        if not self.steps.estimated_propensities or self.estimate is None:
            return None
        if any(side.model.too_large for side in self.sides):
            weighted = (
                self.estimate.estimates[0].leverage * self.steps.extremes.room.max() * self.steps.horizon
            )
        else:
            weighted = self._difference(
                [side.model.estimate.leverage * side.model.td_error for side in self.sides]
            )
        return sensitivity.bias_per_strength(weighted, self.steps.propensity)

    @property
    def sensitivity(self) -> float | None:
        """The strength at which that bias could bring the interval to the baseline, or else to the logged mean."""
        return sensitivity.strength_to_overturn(
            self.interval, 0 if self.compared else self.logged, self.hidden_bias
        )

    @cached_property
    def checks(self) -> list[Check]:
        """Every check on the policy, then any that the baseline alone failed."""
        passed = {check.name: check.passed for check in self.sides[0].checks}
        others = [
            check for check in self.sides[-1].checks if not check.passed and passed.get(check.name, True)
        ]
        return self.sides[0].checks + [self._named(self.sides[-1], check) for check in others]

    @cached_property
    def obstacles(self) -> list[Check]:
        """The failed checks that stand in the way of an estimate, the most telling first."""
        if self.estimate:
            return []
        found: dict[str, Check] = {}
        if self.steps.copies is not None:  # which mislead every check
            found["Copies"] = Check("Copies", False, self.warnings[0])
        for side in [side for side in self.sides if not side.supported] or self.sides:
            for check in side.obstacles:
                found.setdefault(check.name, self._named(side, check))
        # The weights fail on most long episodes, so any other reason says more.
        return [
            found[name] for name in sorted(found, key=lambda name: name == self.sides[0].weights_check.name)
        ]

    @property
    def coverage_gaps(self) -> list[Check]:
        """The coverage checks that failed, with the pairs named."""
        return [
            self._named(side, side.coverage_check) for side in self.sides if not side.coverage_check.passed
        ]

    def _named(self, side: Methods, check: Check) -> Check:
        if side is self.sides[0]:
            return check
        return replace(check, name=f"{check.name} (baseline)", detail=f"For the baseline: {check.detail}")

    @property
    def reasons(self) -> list[str]:
        """Why there is no estimate, and what data would help."""
        return [check.reason for check in self.obstacles]

    why = property(text.why)
    assumptions = property(text.assumptions)
    warnings = property(text.warnings)
    __repr__ = text.summary

    def figure(self, number: float | None) -> str:
        """A number, to the precision that the interval warrants."""
        if number is None:
            return "undefined"
        narrow = self.markov_interval
        return text.rounded(number, (narrow[1] - narrow[0]) / 2 if narrow else abs(number) / 20)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `mclib evaluate --json` prints it."""
        return {
            "verdict": self.verdict,
            "value": self.value,
            "interval": self.interval and list(self.interval),
            "cautious_interval": self.cautious_interval and list(self.cautious_interval),
            "markov_interval": self.markov_interval and list(self.markov_interval),
            "level": self.level,
            "standard_error": self.standard_error,
            "method": self.method or "none",
            "why": self.why,
            "reasons": self.reasons,
            "assumptions": self.assumptions,
            "warnings": self.warnings,
            "sensitivity": self.sensitivity,
            **vars(self.options),
            "episodes": self.episodes,
            "steps": len(self.steps.time),
            "gamma": self.gamma,
            "ess": _finite(self.ess),
            "estimators": self.estimators,
            "checks": [{"name": c.name, "passed": bool(c.passed), "detail": c.detail} for c in self.checks],
        }


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
