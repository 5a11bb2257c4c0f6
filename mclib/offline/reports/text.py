"""An evaluation in words."""

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np

from mclib.offline.checks import sensitivity

if TYPE_CHECKING:
    from mclib.offline.evaluation import Evaluation

NAMES = {
    "ordinary": "Ordinary importance sampling",
    "weighted": "Weighted importance sampling",
    "per_decision": "Per-decision importance sampling",
    "weighted_per_decision": "Weighted per-decision importance sampling",
    "doubly_robust": "Doubly robust",
    "model_based": "Model-based",
}


def rounded(number: float, precision: float) -> str:
    """A number, with as many decimals as show two digits of `precision`.

    >>> rounded(101.234, 26), rounded(101.234, 2.6)
    ('101', '101.2')
    """
    if not 1e-7 < precision < 1e12 or abs(number) > 1e12:
        return f"{number:z.4g}"
    return f"{number:z,.{max(0, 1 - math.floor(math.log10(precision)))}f}"


def why(result: "Evaluation") -> str:
    """Why this method was chosen."""
    if result.method is None:
        return "The log supports neither importance sampling nor a model."
    both = len(result.supported) > 1
    if result.method == "weighted_per_decision":
        rival = "A model would gain little." if both else "A model did not pass its checks."
        return f"The weights are sound, and weighting assumes nothing about the state. {rival}"
    rival = "Importance sampling agrees, less precisely." if both else "Importance sampling failed its check."
    if result.steps.horizon == 1:
        return f"The averages for each state and action passed their checks. {rival}"
    structure = "" if result.options.continuing else f" {result.sides[0].model.structure}"
    allowance = (
        "" if result.options.assume_markov else " The interval allows for slow effects that it misses."
    )
    return f"A fitted model (the direct method) passed its checks.{structure}{allowance} {rival}"


def assumptions(result: "Evaluation") -> list[str]:
    """What the interval takes on trust."""
    steps, options, said = result.steps, result.options, []
    by_model = result.relies_on_state(result.method)
    if options.assume_markov:
        said.append(
            "It was assumed, not shown, that the state is Markov: that it holds all that matters later."
        )
    elif by_model:
        said.append(
            "The state was not assumed to be Markov. The range allows for effects of earlier actions that add up, "
            "but not for one that appears only after a longer run of the new policy's actions than any logged."
        )
    if options.continuing and result.method and not (options.assume_markov and by_model):
        said.append(f"An action's effects outside the state are taken to fade within {steps.memory} steps.")
    if steps.estimated_propensities:
        said.append(
            "The propensities were estimated by counting. It was assumed, not shown, that there is no confounding: "
            "that the state holds all that the logged decisions depended on."
        )
    if not options.continuing and steps.truncated.any():
        said.append("Truncated episodes are taken to have gone on as the others did.")
    return said


def warnings(result: "Evaluation") -> list[str]:
    """What was found in the log that has widened the interval."""
    steps, said = result.steps, []
    if steps.copies is not None:
        said.append(
            f"Episodes repeat more than chance explains: {steps.copies.max() + 1:,} of {result.episodes:,} are "
            "distinct. Copies count as one piece of evidence. Look for a join that repeated rows."
        )
    if result.estimate is None:
        return said
    if result.recent:
        part, estimate = next(iter(result.recent.items()))
        order = "date" if "date" in steps.log.columns else "the order of the log"
        said.append(
            f"Going by {order}, the figure has drifted: the trend over {part} ends at "
            f"{result.figure(estimate.value)}. The range allows for that. If something has changed, "
            "evaluate the log since then."
        )
    if result.long_run:
        sign = "continue one another" if result.follow_on else "start as they go on"
        alone, in_a_row = (
            result.figure(each.value) for each in (result.plain[result.method or ""], result.long_run)
        )
        said.append(
            f"The episodes {sign}, like windows cut from one history. Alone, a window gives {alone}, but it gets what "
            f"came before for free. In the long run it gives {in_a_row}. The range spans both. Give the whole "
            "histories, with --continuing."
        )
    if np.any(steps.extremes.unseen):
        said.append(
            "The rewards have a heavy tail. The range allows for larger ones than were logged, but roughly: give "
            "their bounds if you know them."
        )
    return said


def hidden_influence(result: "Evaluation") -> str:
    rival = "the baseline" if result.compared else "the logging policy"
    strength = result.sensitivity
    return sensitivity.in_words(strength, f"whether the policy beats {rival}") if strength else ""


def summary(result: "Evaluation") -> str:
    def span(interval: tuple[float, float] | None) -> str:
        return " to ".join(map(result.figure, interval or ()))

    if result.method:
        what = "Gain over the baseline" if result.compared else "Value"
        what += ", per step in the long run" if result.options.continuing else ""
        lines = [
            f"{what}: {result.figure(result.value)} ({100 * result.level:g}% interval {span(result.interval)})"
        ]
        if result.markov_interval != result.cautious_interval:
            if result.options.assume_markov:
                lines += [f"Without assuming that the state is Markov: {span(result.cautious_interval)}"]
            else:
                lines += [f"If the state is Markov (--assume-markov): {span(result.markov_interval)}"]
        if not result.compared:
            lines += [f"The logging policy earned {result.figure(result.logged)}."]
        lines += [wrap("Warning: ", warning) for warning in result.warnings]
        lines += ["", wrap("", f"Method: {NAMES[result.method].lower()}. {result.why}")]
        lines += [wrap("", assumption) for assumption in result.assumptions]
        if result.sensitivity:
            lines += [wrap("", hidden_influence(result))]
    else:
        lines = ["Insufficient evidence.", *(wrap("  - ", reason) for reason in result.reasons)]
    lines += ["", "Checks"]
    for check in result.checks:
        detail = "see above" if check in result.obstacles else check.detail
        lines += [wrap(f"  {'pass' if check.passed else 'FAIL'}  {check.name:<16}  ", detail)]
    size = f" (effective sample size {result.ess:,.1f} of {result.episodes:,} episodes)"
    lines += ["", "Raw estimates" if result.options.continuing else f"Raw estimates{size}"]
    for name, value in result.estimators.items():
        if result.options.continuing and name not in result.estimates:
            continue
        used = "  <- used" if name == result.method else ""
        lines += [f"  {NAMES[name]:<42}{result.figure(value):>12}{used}"]
    return "\n".join(lines)


def wrap(lead: str, text: str) -> str:
    """Lines of a terminal's width, each indented as far as the `lead` of the first."""
    return textwrap.fill(
        text, 80, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False
    )
