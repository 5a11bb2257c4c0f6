"""Holding one quantity against its threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mclib import offline
from mclib.offline.checks.sensitivity import strength_to_overturn
from mclib.offline.prepared.steps import Steps
from mclib.offline.reports.text import rounded

Status = Literal["met", "failed", "unknown"]


@dataclass(frozen=True)
class Finding:
    """One requirement, whether it was shown to hold or to fail, and why."""

    name: str
    status: Status
    reason: str
    estimate: float | None = None
    interval: tuple[float, float] | None = None
    threshold: float | None = None
    at_least: bool = True
    """Whether the requirement is to be above the threshold, or below it."""
    markov_interval: tuple[float, float] | None = None
    cautious_interval: tuple[float, float] | None = None
    """The range with the assumption that the state is Markov, and without. `interval` is one of the two."""
    sensitivity: float | None = None
    """With counted propensities, how strong a hidden influence could leave this finding unknown."""


@dataclass(frozen=True)
class Measure:
    """A quantity and its two-sided `interval_at(level, assume_markov)`; or why the log cannot tell."""

    value: float = np.nan
    interval_at: Callable[[float, bool], Any] | None = None
    hidden_bias: float | None = None
    more_data_helps: bool = True
    why_not: str = ""

    @staticmethod
    def of(result: offline.Evaluation) -> "Measure":
        if result.value is not None:
            return Measure(result.value, result.interval_at, result.hidden_bias, not result.warnings)
        return Measure(
            why_not="The log cannot tell without coverage." if result.coverage_gaps else result.reasons[0]
        )


@dataclass(frozen=True)
class Criterion:
    name: str
    measure: Measure
    threshold: float
    needs: Literal["more than", "at least", "at most"]

    def judge(self, wrong_pass: float, wrong_fail: float, steps: Steps) -> Finding:
        """The range's end that would pass the policy may be wrong with the one chance, and its other with the other."""
        measure, threshold, at_least = self.measure, float(self.threshold), self.needs != "at most"
        if measure.interval_at is None:
            return Finding(self.name, "unknown", measure.why_not, threshold=threshold, at_least=at_least)
        chances = (wrong_pass, wrong_fail) if at_least else (wrong_fail, wrong_pass)
        markov, cautious = (
            (
                measure.interval_at(1 - 2 * chances[0], each)[0],
                measure.interval_at(1 - 2 * chances[1], each)[1],
            )
            for each in (True, False)
        )
        interval, other = (markov, cautious) if steps.options.assume_markov else (cautious, markov)
        worst, best = interval if at_least else interval[::-1]
        status: Status = "met" if self._clears(worst) else "unknown" if self._clears(best) else "failed"

        value, *shown = (rounded(x, markov[1] - markov[0]) for x in (measure.value, *interval, *other))
        ranges = f"range {shown[0]} to {shown[1]}"
        if other != interval:
            ranges += f"; {shown[2]} to {shown[3]} if {'not assumed ' if other is cautious else ''}Markov"
        reason = f"{value} ({ranges}); needs {self.needs} {threshold:zg}."
        promising = (
            self._clears((worst + best) / 2) and self._clears(measure.value) and measure.value != threshold
        )
        if status == "unknown" and promising and measure.more_data_helps:
            size, unit = (
                (len(steps.time), "steps") if steps.options.continuing else (len(steps.log), "episodes")
            )
            enough = 2 * size * ((best - worst) / 2 / (measure.value - threshold)) ** 2
            reason += f" If that estimate is right, about {float(f'{enough:.1g}'):,.0f} {unit} may show it."
        strength = strength_to_overturn(interval, threshold, measure.hidden_bias)
        return Finding(
            self.name,
            status,
            reason,
            measure.value,
            interval,
            threshold,
            at_least,
            markov,
            cautious,
            strength,
        )

    def _clears(self, amount: float) -> bool:
        if amount == self.threshold:
            return self.needs != "more than"
        return (amount < self.threshold) == (self.needs == "at most")
