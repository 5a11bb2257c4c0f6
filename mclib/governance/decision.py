"""The deployment gate: approve, reject, or say that the evidence cannot tell.

Each requirement is a quantity and a threshold. It is *met* when the cautious end of the quantity's interval
clears the threshold, *failed* when even the generous end does not, and otherwise *unknown*. With
alpha = 1 - confidence:

- The cautious end is wrong with probability alpha / candidates_tried. Approval needs every requirement met, so a
  candidate that breaks any one is approved at most that often, and no correction for their number is needed. Over
  all the candidates, the chance of a wrong approval is then at most alpha.
- Any one failure rejects, so the generous end is wrong with probability alpha / the number of requirements.

These chances are as good as the intervals of `evaluate`, which are approximate and rest on its checks.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from mclib import offline
from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Ints, Label, Labels, Seed
from mclib.core.policy import Policy
from mclib.core.simulation import check_count
from mclib.governance import subgroups
from mclib.governance.findings import Criterion, Finding, Measure
from mclib.governance.requirements import REWARD, Requirements
from mclib.governance.reuse import require_unseen
from mclib.governance.worst_case import worst_case
from mclib.offline.checks import sensitivity
from mclib.offline.files.policies import as_policy
from mclib.offline.prepared.steps import column as column_of
from mclib.offline.reports.text import wrap
from mclib.tables import tidy_label

Verdict = Literal["approve", "reject", "insufficient_evidence"]


@dataclass(frozen=True, eq=False, repr=False)
class Decision:
    """A verdict, a finding for each requirement, the limits of the evidence, and all that went into them."""

    findings: list[Finding]
    caveats: list[str]
    method: str
    held_out: Episodes
    chosen_on: Episodes | None
    candidate: Policy
    baseline: Policy
    requirements: Requirements
    candidates_tried: int
    gamma: float
    seed: int
    options: dict[str, Any]
    """What was declared: `assume_markov` and the other `offline.Options`."""

    @property
    def verdict(self) -> Verdict:
        statuses = {finding.status for finding in self.findings}
        if "failed" in statuses:
            return "reject"
        return "approve" if statuses == {"met"} else "insufficient_evidence"

    @property
    def sensitivity(self) -> float | None:
        """With counted propensities, how strong a hidden influence could undo the verdict, as a factor in odds."""
        if self.verdict == "reject":
            return max(
                (f.sensitivity for f in self.findings if f.sensitivity and f.status == "failed"), default=None
            )
        strengths = [finding.sensitivity for finding in self.findings if finding.sensitivity]
        return min(strengths, default=None) if self.verdict == "approve" else None

    @property
    def notes(self) -> str:
        """The caveats, for printing."""
        return "\n".join(wrap("Note: ", caveat) for caveat in self.caveats)

    def __repr__(self) -> str:
        lines = (wrap(f"{each.status:<9}", f"{each.name}: {each.reason}") for each in self.findings)
        return "\n".join([self.verdict.replace("_", " ").upper(), *lines])


def gate(
    held_out: Episodes,
    candidate: Policy,
    baseline: Policy,
    requirements: Requirements | None = None,
    *,
    chosen_on: Episodes | None,
    candidates_tried: int,
    gamma: float = 1.0,
    rng: Seed = 0,
    **options: Any,
) -> Decision:
    """Decide whether the held-out episodes show that `candidate` should replace `baseline`.

    `chosen_on` holds every logged episode that was used to design, fit or tune the candidate, or is None if there
    were none. Held-out episodes that are among them are refused. `candidates_tried` counts every candidate that
    has been or will be scored on the held-out episodes, from a list that was fixed before any of them was.
    The `options` are those of `evaluate`, such as `assume_markov=True`.

    >>> log = offline.read_log(offline.sample("shop-log.csv"))
    >>> policy = offline.read_policy(offline.sample("shop-policy.csv"))
    >>> gate(log[100:], policy, policy, chosen_on=log[:100], candidates_tried=1).verdict
    'reject'
    """
    tried, declared = (
        check_count("The number of candidates tried", candidates_tried),
        offline.Options(**options),
    )
    if not all(isinstance(log, Episodes) for log in (held_out, held_out if chosen_on is None else chosen_on)):
        raise InputError("`held_out` and `chosen_on` are episodes, as from mc.read_log(...).")
    if not len(held_out):
        raise InputError("There are no held-out episodes.")
    terms = _complete(requirements or Requirements(), held_out, chosen_on)
    if declared.continuing and terms.worst_case is not None:
        raise InputError("The worst case is of whole episodes' returns, and a continuing log has none.")
    candidate, baseline = as_policy(candidate, held_out), as_policy(baseline, held_out)
    look_alikes = 0 if chosen_on is None else require_unseen(held_out, chosen_on)
    seed = int(rng) if isinstance(rng, int | np.integer) else int(np.random.default_rng(rng).integers(2**31))
    if seed < 0:
        raise InputError(f"A seed is 0 or more, not {seed}.")

    log = _in_standard_form(held_out, terms.columns, declared)
    parts = subgroups.split(log) if terms.harm and "group" in log.columns else {}
    changes = {
        (group, column): _evaluate(part, candidate, baseline, gamma, column, declared)
        for group, part in parts.items()
        for column in terms.harm or {}
    }
    whole, (new, old) = log, [candidate, baseline]
    if parts:
        whole, (new, old) = subgroups.with_group_in_state(log, new, old)

    gain = _evaluate(whole, new, old, gamma, REWARD, declared)
    totals = {column: _evaluate(whole, new, None, gamma, column, declared) for column in terms.limits}
    criteria = [Criterion("Improvement", Measure.of(gain), terms.improvement, "more than")]
    for column, limit in terms.limits.items():
        criteria.append(Criterion(f"Limit on {column}", Measure.of(totals[column]), limit, "at most"))
    if terms.worst_case is not None:
        alone = _evaluate(whole, new, None, gamma, REWARD, declared)
        tail = worst_case(alone, terms.worst_share, np.random.default_rng(seed))
        criteria.append(
            Criterion(f"Mean of the worst {100 * terms.worst_share:g}%", tail, terms.worst_case, "at least")
        )
    criteria += _no_harm(changes, terms)

    alpha = 1 - terms.confidence
    findings = [each.judge(alpha / tried, alpha / len(criteria), gain.steps) for each in criteria]
    findings.append(_coverage([gain, *changes.values()]))
    caveats = _caveats(gain, [*totals.values(), *changes.values()], terms, chosen_on, look_alikes)
    inputs = held_out, chosen_on, candidate, baseline, terms, tried, float(gamma), seed, vars(declared)
    decision = Decision(findings, caveats, gain.why, *inputs)
    if decision.sensitivity:
        caveats.append(sensitivity.in_words(decision.sensitivity, "whether to deploy the policy"))
    return decision


def _complete(terms: Requirements, held_out: Episodes, chosen_on: Episodes | None) -> Requirements:
    """Name every group that is known to exist, and guard their reward unless told otherwise."""
    grouped = [log for log in (held_out, chosen_on) if log is not None and "group" in log.columns]
    groups = {tidy_label(name) for name in terms.groups}.union(
        *(subgroups.groups_of(log)[0] for log in grouped)
    )
    harm = terms.harm if terms.harm is not None else {REWARD: 0.0} if groups else {}
    return replace(terms, groups=sorted(groups, key=str), harm=harm)


def _in_standard_form(log: Episodes, costs: list[str], options: offline.Options) -> Episodes:
    """Number the labels as they first occur, and type the costs, so that no figure depends on how a log was saved."""
    states, state = _as_they_occur(log.states, log.state)
    actions, action = _as_they_occur(log.actions, log.action)
    kept = ("episode", "propensity", "group", "date")
    columns = {name: log.columns[name] for name in kept if name in log.columns}
    columns |= {name: column_of(log, name) for name in options.label_columns}
    for name in costs:
        cells = column_of(log, name)
        columns[name] = cells.astype(bool) if np.isin(cells, (0, 1)).all() else cells
    return replace(log, states=states, actions=actions, state=state, action=action, columns=columns)


def _as_they_occur(labels: Labels, codes: Ints) -> tuple[Labels, Ints]:
    first = np.full(len(labels), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    order = np.argsort(first, kind="stable")
    return Labels(labels[k] for k in order), np.argsort(order)[codes]


def _evaluate(
    log: Episodes, new: Policy, old: Policy | None, gamma: float, column: str, options: offline.Options
) -> offline.Evaluation:
    if column == REWARD:
        return offline.evaluate(log, new, gamma, baseline=old, **vars(options))
    unbounded = replace(options, reward_bounds=None)  # the bounds are the reward's, and not a cost's
    return offline.evaluate(log, new, baseline=old, reward=column, **vars(unbounded))


def _no_harm(changes: dict[tuple[Label, str], offline.Evaluation], terms: Requirements) -> list[Criterion]:
    """Each group must be shown to be unharmed. Finding no harm in it is not enough."""
    if terms.harm and not terms.groups:
        return [
            Criterion("No group harmed", Measure(why_not='The log has no column "group".'), 0, "at least")
        ]
    absent = Measure(why_not="No held-out episode is known to be from this group. Log some.")
    return [
        Criterion(
            f"Change in {column} for {group}",
            Measure.of(changes[group, column]) if (group, column) in changes else absent,
            -margin if column == REWARD else margin,
            "at least" if column == REWARD else "at most",
        )
        for group in terms.groups
        for column, margin in (terms.harm or {}).items()
    ]


def _coverage(results: list[offline.Evaluation]) -> Finding:
    """An action that was never tried is not thereby a bad one, so coverage is never failed, only unknown."""
    if gaps := [gap for result in results for gap in result.coverage_gaps]:
        return Finding("Coverage", "unknown", gaps[0].reason)
    return Finding(
        "Coverage", "met", "Nothing shows that the logging policy rules out either policy's actions."
    )


def _caveats(
    gain: offline.Evaluation,
    others: list[offline.Evaluation],
    terms: Requirements,
    chosen_on: Episodes | None,
    look_alikes: int,
) -> list[str]:
    options = gain.options
    independent = (
        f"independence between values of {options.cluster}" if options.cluster else "independent episodes"
    )
    if options.continuing:
        independent = "luck that lasts much less than an eighth of a run"
    caveats = [
        f"The ranges allow for the luck of the sample. They assume {independent}, true propensities, and "
        "a future like the logged past.",
        *dict.fromkeys(gain.assumptions + [said for result in others for said in result.assumptions]),
        *gain.warnings,
        "Only the listed groups were checked, each on average. Members of a group may still be harmed."
        if terms.harm
        else "No subgroup was checked.",
    ]
    if chosen_on is None:
        caveats.append(
            "It was declared, and could not be checked, that no logged episode shaped the candidate."
        )
    elif look_alikes:
        caveats.append(
            f"{look_alikes:,} held-out episodes look like ones that the candidate was chosen on. Chance would "
            "explain that, but copies under new labels cannot be ruled out."
        )
    return caveats
