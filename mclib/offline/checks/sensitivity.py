"""How strong would a hidden influence on the logged decisions have to be, to overturn a conclusion?

Counted propensities are true only if nothing outside the state swayed the decisions. Suppose that something did,
and multiplied the odds of an action by up to Gamma, one way or the other (the marginal sensitivity model). The
steps that did not take an action, a share 1 - b of its state's, may then differ from those that did: their mean
surprise is a mean of the logged surprises with weights between 1 / Gamma and Gamma. So each pair's mean is off by
at most (1 - b) (Gamma - 1 / Gamma) E|surprise| / 2. Summing over pairs bounds the value's bias, to first order, for
an influence that is drawn afresh at each step.
"""

import numpy as np

from mclib.core.labels import Floats

STRONGEST = 100.0


def bias_per_strength(weighted_surprise: Floats, propensity: Floats) -> float:
    """The most bias for each unit of Gamma - 1 / Gamma, given each step's leverage times its surprise."""
    return float(abs(weighted_surprise) @ (1 - propensity) / 2)


def strength_to_overturn(
    interval: tuple[float, float] | None, rival: float, bias: float | None
) -> float | None:
    """The Gamma at which the bias could bring an interval to a rival value. It is 1 if the interval holds that.

    >>> strength_to_overturn((3.0, 9.0), 0.0, bias=2.0)
    2.0
    """
    if interval is None or bias is None:
        return None
    margin = max(interval[0] - rival, rival - interval[1])
    if margin <= 0:
        return 1.0
    half = margin / max(2 * bias, margin / STRONGEST)
    return min(float(half + np.hypot(half, 1)), STRONGEST)


def in_words(strength: float, conclusion: str) -> str:
    if strength == 1:
        return f"Even with no hidden influence, the log does not settle {conclusion}."
    return (
        f"A hidden influence that changed the odds of an action by a factor of {strength:.3g} could overturn "
        f"the finding on {conclusion}."
    )
