"""Which model does the log support? Each structure is fitted and tested in turn."""

import numpy as np

from mclib.offline.checks import Check, markov
from mclib.offline.checks.coverage import MOST_UNCOVERED
from mclib.offline.estimators.intervals import IntervalEstimate
from mclib.offline.estimators.model import Model
from mclib.offline.estimators.structure import structures
from mclib.offline.prepared.aligned_log import AlignedLog

FEWEST_EFFECTIVE_STEPS = 15
MOST_UNLOGGED = 0.7  # visits per episode to pairs that the logging policy happened not to try
MOST_UNLOGGED_SHARE = 0.1  # of all steps


def checked_model(aligned: AlignedLog, by_weighting: IntervalEstimate | None) -> tuple[Model, list[Check]]:
    """The first structure's model that passes its checks or, if none does, the first of all.

    If importance sampling gave a sound estimate, the model has to agree with it.
    """
    first = None
    for structure in structures(aligned):
        model = Model(aligned, structure)
        checks, pooled_too_much = _check(model, by_weighting)
        if all(check.passed for check in checks):
            return model, checks
        first = first or (model, checks)
        if not pooled_too_much:  # a later structure pools less, which mends nothing else
            break
    assert first
    return first


def _check(model: Model, by_weighting: IntervalEstimate | None) -> tuple[list[Check], bool]:
    checks = [_check_data(model)]
    if model.too_large or model.steps.horizon == 1:
        return checks, False
    surprises = markov.surprises(model)
    checks.append(markov.check_memory(model, surprises))
    if not model.steps.options.continuing:  # where a change with time is drift, and a cycle shows as memory
        checks.append(markov.check_time(model, surprises))
    pooled_too_much = not checks[-1].passed
    if by_weighting:
        checks.append(_check_agreement(model.estimate - by_weighting))
    return checks, pooled_too_much


def _check_data(model: Model) -> Check:
    name, options = "Data for a model", model.steps.options
    if model.too_large:
        detail = "There are too many states and steps to solve a model of them."
        return Check(name, False, detail, "Merge states that are alike.")
    if model.endless:
        detail = "The log never shows a way to the end from some state that the target reaches."
        return Check(name, False, detail, "Log episodes that end from there, or use a gamma below 1.")
    unlogged, estimate = model.occupancy.unlogged, model.estimate
    cure = "Log more episodes, with more exploration where the target goes, or merge states that are alike."
    if model.structure.layered and model.steps.horizon > 1 and options.clock is None:
        cure += " If a part of the state counts steps, name its column with --clock."
    often = f"About {unlogged:.2g} times {options.each}, the target meets a state and action never logged"
    most = min(MOST_UNLOGGED, MOST_UNLOGGED_SHARE * model.occupancy.visits.sum())
    if unlogged > most or (unlogged > MOST_UNCOVERED and estimate.bias_bound > 0.45 * estimate.width):
        return Check(name, False, often + ".", cure)
    effective = np.floor(estimate.leverage.sum() ** 2 / (estimate.leverage @ estimate.leverage) + 1e-9)
    detail = f"The model's estimate rests on about {effective:,.0f} logged steps."
    if effective < FEWEST_EFFECTIVE_STEPS:
        return Check(name, False, detail, cure)
    if unlogged >= MOST_UNCOVERED:
        detail += f" {often}, which the interval allows for."
    return Check(name, True, detail)


def _check_agreement(difference: IntervalEstimate) -> Check:
    low, high = difference.interval(0.995)
    finding = "agree" if low <= 0 <= high else "disagree beyond chance"
    return Check("Agreement", low <= 0 <= high, f"The model and importance sampling {finding}.")
