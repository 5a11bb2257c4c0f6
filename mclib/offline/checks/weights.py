"""Has the log shown the heavy weights that importance sampling rests on?"""

import numpy as np

from mclib.offline.checks import Check
from mclib.offline.estimators.weighting import FEWEST_EFFECTIVE, RecentWeights, Weights


def check_weights(weights: Weights | RecentWeights) -> Check:
    if isinstance(weights, RecentWeights):
        memory = weights.steps.memory
        detail = f"The weights over {memory} steps amount to {weights.effective:,.0f} equally weighted steps."
        # Neighbouring steps share most of their ratios, so uneven weights count once for each stretch.
        sound = bool(weights.effective >= min(FEWEST_EFFECTIVE * memory, weights.settled.sum() / 2))
        return Check("Weights", sound, detail, "" if sound else "Log a policy closer to the target.")

    trusted, horizon, estimate = weights.trusted, weights.steps.horizon, weights.estimate
    # With discounting, late steps may have unsound weights and yet count for too little to matter.
    rest_is_slight = np.isfinite(estimate.value) and estimate.bias_bound <= estimate.standard_error
    if trusted == horizon or (trusted and rest_is_slight):
        detail = f"The weights amount to {weights.effective[trusted - 1]:,.0f} equally weighted episodes."
        return Check("Weights", True, detail)
    lasts = f" The weights can be trusted for {trusted:,} of {horizon:,} steps." if horizon > 1 else ""
    seen, implied = weights.effective[-1], weights.expected_effective[-1]
    return Check("Weights", False, _fault(seen, implied) + lasts, _cure(len(weights.steps.log), implied))


def _fault(seen: float, implied: float) -> str:
    """From the effective sample size that the log shows, and the one that the two policies imply."""
    if min(seen, implied) >= FEWEST_EFFECTIVE:
        return "The weights do not average 1, so the log lacks episodes that the target would produce."
    if seen >= FEWEST_EFFECTIVE:
        return (
            f"The weights look like {seen:,.0f} equally weighted episodes, but the two policies imply far "
            "heavier weights that the log has not shown."
        )
    if not seen:
        return "No logged episode does as the target would to the end, so every weight falls to 0."
    amount = np.floor(10 * seen) / 10
    return f"The weights amount to {amount:g} equally weighted episodes, and {FEWEST_EFFECTIVE} are needed."


def _cure(episodes: int, implied: float) -> str:
    needed = episodes * FEWEST_EFFECTIVE / max(implied, 1e-100)
    if needed >= 1e7:
        return "Log episodes under a policy closer to the target."
    more = f"about {float(f'{2 * needed:.1g}'):,.0f}" if needed > episodes else "more"
    return f"Log {more} episodes, or log some under a policy closer to the target."
