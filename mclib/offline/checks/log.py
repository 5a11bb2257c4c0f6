"""What every method needs of a log: enough of it, and true propensities."""

import numpy as np

from mclib.offline.checks import Check
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.dependence import FEWEST_CLUSTERS
from mclib.offline.prepared.steps import Steps

FEWEST_EPISODES = 10
FEWEST_CONTINUING_STEPS = 200


def check_amount(steps: Steps) -> Check:
    episodes, total, continuing = len(steps.log), len(steps.time), steps.options.continuing
    distinct = episodes if steps.copies is None else steps.copies.max() + 1
    if continuing and (total < FEWEST_CONTINUING_STEPS or steps.horizon < FEWEST_EPISODES):
        detail = (
            f"The log has {total:,} steps, and its longest run {steps.horizon:,}: too few for a long run."
        )
        cure = "Log hundreds of steps at least, in unbroken runs."
    elif not continuing and distinct < FEWEST_EPISODES:
        detail = f"The log has too few distinct episodes, {distinct}, to show how much episodes vary."
        cure = "Log dozens at least or, if these are long histories, use --continuing."
    elif not continuing and steps.beyond_horizon > min(0.01, 0.2 / episodes**0.5):
        detail = f"The longest episodes were truncated, so nothing shows what follows step {steps.horizon:,}."
        cure = "Log some to their end, use a lower gamma or --continuing, or unmark them if that is their true end."
    elif steps.clusters is not None and steps.clusters.max() + 1 < FEWEST_CLUSTERS:
        detail = f"The log has too few clusters, {steps.clusters.max() + 1}, to show how much they vary."
        cure = f"Log {FEWEST_CLUSTERS} at the very least."
    elif not steps.extremes.room.any():
        detail = "Every reward is 0, so nothing shows how large or how frequent a rare reward is."
        cure = "Log episodes until some rewards have occurred, or give their bounds."
    elif steps.extremes.tail_index.max() > 1:
        detail = "The largest rewards or losses grow so fast that their mean may be infinite."
        cure = "Give the rewards' bounds, or cap them."
    else:
        detail, cure = f"The log has {episodes:,} episodes and {total:,} steps.", ""
    return Check("Enough to go on", not cure, detail, cure)


def check_propensities(aligned: AlignedLog) -> Check:
    """Whatever came before, a step's ratio averages 1, less the target's share of actions never taken."""
    if aligned.steps.estimated_propensities:
        return Check("Propensities", True, "They were counted from the log, and cannot be checked.")
    ratio, pairs, covered = aligned.ratio, aligned.steps.pairs, 1 - aligned.missing
    count, total = len(ratio), ratio.sum()
    implied = pairs.visits @ np.maximum(aligned.mean_square_ratio - covered**2, 0)
    seen = np.square(ratio - covered[aligned.steps.log.state]).sum()
    margin = 4 * np.sqrt(max(implied, seen)) + 0.02 * count
    if pairs.visits @ covered - margin <= total <= count + margin:
        return Check("Propensities", True, "Actions occur about as often as their propensities say.")
    return Check(
        "Propensities",
        False,
        f"The ratios of target probability to propensity average {total / count:.3g}, where true propensities "
        "give 1. Either they are wrong, or rows were filtered out, or the logging policy ruled actions out "
        "for reasons that the state does not show.",
        "Log every decision, with the probability that its action had at that moment.",
    )
