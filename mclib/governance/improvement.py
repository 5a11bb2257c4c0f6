"""From a log to a better policy: learn cautiously on one half, and put the result through the gate on the other."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from mclib import offline
from mclib.core.episodes import Episodes, offsets_from
from mclib.core.errors import InputError
from mclib.core.labels import Bools, Seed
from mclib.core.policy import Policy
from mclib.governance.decision import Decision, gate
from mclib.governance.requirements import Requirements
from mclib.offline.prepared.fingerprints import episode_prints, step_prints
from mclib.offline.prepared.steps import Steps
from mclib.offline.reports.text import rounded, wrap

CONFIDENCE = 0.975  # for each end of the gain's interval, which makes it a 95% interval


@dataclass(frozen=True, eq=False, repr=False)
class Improvement:
    """The `candidate` that was learned, and the gate's `decision` on it against the logging policy.

    `policy`, and the `value` and `interval` of its gain, are None unless the gate approved.
    """

    decision: Decision
    learned_from: Episodes

    @property
    def verdict(self) -> Literal["improved", "no_improvement_shown"]:
        return "improved" if self.decision.verdict == "approve" else "no_improvement_shown"

    @property
    def candidate(self) -> Policy:
        return self.decision.candidate

    @property
    def logging_policy(self) -> Policy:
        return self.decision.baseline

    @property
    def policy(self) -> Policy | None:
        return self.candidate if self.verdict == "improved" else None

    @property
    def value(self) -> float | None:
        return self.decision.findings[0].estimate if self.verdict == "improved" else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.decision.findings[0].interval if self.verdict == "improved" else None

    @property
    def moved(self) -> np.ndarray:
        """In each state, the probability that has moved to another action."""
        return abs(self.candidate.probabilities - self.logging_policy.probabilities).sum(axis=1) / 2

    @property
    def states_changed(self) -> int:
        return int(np.count_nonzero(self.moved))

    @property
    def reasons(self) -> list[str]:
        if not self.moved.any():
            return [
                "In no state does the log show one action to be better than another that it tried. Log more "
                "exploration or, if each state is seldom met, group a numeric column with --bin."
            ]
        return [f"{each.name}: {each.reason}" for each in self.decision.findings if each.status != "met"]

    @property
    def headline(self) -> str:
        if self.value is None or self.interval is None:
            return "No improvement shown."
        (low, high), each = self.interval, offline.Options(**self.decision.options).each
        gain, *ends = (rounded(x, high - low) for x in (self.value, low, high))
        return (
            f"Improved: a gain of {gain} {each} over the logging policy (95% interval {' to '.join(ends)})."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "value": self.value,
            "interval": self.interval,
            "reasons": self.reasons,
            "states_changed": self.states_changed,
            "findings": [asdict(finding) for finding in self.decision.findings],
            "method": self.decision.method,
            "caveats": self.decision.caveats,
            "options": self.decision.options,
            "sensitivity": self.decision.sensitivity,
        }

    def __repr__(self) -> str:
        changed = f"The candidate differs in {self.states_changed:,} of {len(self.moved):,} states."
        return "\n".join([self.headline, changed, *(wrap("", reason) for reason in self.reasons)])


def improve(log: Episodes, gamma: float = 1.0, *, rng: Seed = 0, **options: Any) -> Improvement:
    """Learn `offline.cautious_policy` on half of the log, and keep it only if the gate approves it on the rest.

    The `options` are those of `evaluate`. Episodes are split at random, and a continuing history at its middle.
    Do not try seeds until one passes: the gate allows for one candidate.

    >>> improve(offline.read_log(offline.sample("shop-log.csv")), assume_markov=True).verdict
    'improved'
    """
    steps = Steps(log, gamma, offline.Options(**options))
    if steps.options.continuing:
        early = log.time < np.repeat(log.lengths // 2, log.lengths)
        learned_from, held_out = _steps(log, early), _steps(log, ~early)
    else:
        chosen = _random_half(steps, np.random.default_rng(rng))
        learned_from, held_out = log[chosen], log[~chosen]
    if not len(learned_from):
        raise InputError(
            "The log cannot be split in two. If it is one long history, declare it with --continuing "
            "(in Python, continuing=True)."
        )
    baseline = offline.logging_policy(log)
    candidate = offline.cautious_policy(learned_from, gamma, baseline=baseline, **options)
    terms = Requirements(confidence=CONFIDENCE)
    settings = {"chosen_on": learned_from, "candidates_tried": 1, "gamma": gamma, **options}
    return Improvement(gate(held_out, candidate, baseline, terms, **settings), learned_from)


def _random_half(steps: Steps, rng: np.random.Generator) -> Bools:
    """Half of the episodes, with each cluster or set of copies on one side. Their labels and order play no part."""
    log = steps.as_given
    unit = steps.groupings[0] if steps.groupings else np.arange(len(log))
    contents = np.zeros(unit.max() + 1, dtype=np.uint64)
    np.add.at(contents, unit, episode_prints(log, step_prints(log, rewards=True)))
    return np.isin(unit, rng.permutation(np.argsort(contents, kind="stable"))[: len(contents) // 2])


def _steps(log: Episodes, kept: Bools) -> Episodes:
    lengths = np.bincount(log.episode[kept], minlength=len(log))
    return replace(
        log,
        state=log.state[kept],
        action=log.action[kept],
        reward=log.reward[kept],
        offsets=offsets_from(lengths[lengths > 0]),
        ended=log.ended[lengths > 0],
        columns={name: column[kept] for name, column in log.columns.items()},
    )
