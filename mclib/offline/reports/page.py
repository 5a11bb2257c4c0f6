"""An evaluation as one self-contained HTML page, for a reader who will not run any code."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from mclib import __version__, importance
from mclib.core import svg
from mclib.offline.checks.coverage import Coverage
from mclib.offline.estimators.weighting import FEWEST_EFFECTIVE, Weights
from mclib.offline.evaluation import Evaluation
from mclib.offline.reports import text

TEMPLATES = Path(__file__).parent / "templates"
MOST_STATES, MOST_ACTIONS, MOST_POINTS = 24, 12, 300


def render(template: Path, **values: Any) -> str:
    """Fill in a template, which may extend this folder's page.html. Whatever is filled in stays text."""
    from mclib.core.pages import environment

    pages = environment(template.parent, TEMPLATES)
    pages.filters |= {"thousands": "{:,}".format, "label": _label}
    return pages.get_template(template.name).render(version=__version__, scale=_scale, **values)


def report(
    result: Evaluation,
    *,
    log: str = "the log",
    policy: str = "the policy",
    baseline: str = "the baseline",
    measure: str = "reward",
) -> str:
    """The page's HTML. The other arguments are what to call those things on it."""
    weights = result.sides[0].weights
    intervals = {name: estimate.interval(result.level) for name, estimate in result.supported.items()}
    return render(
        TEMPLATES / "evaluation.html",
        result=result,
        log=log,
        policy=policy,
        baseline=baseline,
        measure=measure,
        names=text.NAMES,
        hidden_influence=text.hidden_influence(result),
        intervals=intervals,
        weights_plot=_weights_plot(weights) if isinstance(weights, Weights) else None,
        map=_coverage_map(result.coverage),
    )


def _weights_plot(weights: Weights) -> str:
    horizon, episodes = weights.steps.horizon, len(weights.steps.log)
    if horizon > 1:
        steps = np.unique(np.geomspace(1, horizon, MOST_POINTS).round().astype(int))
        top = max(episodes, FEWEST_EFFECTIVE)
        chart = svg.Chart((0, horizon), (0, top), "Steps into the episode", "Effective episodes", height=220)
        chart.line(steps, weights.effective[steps - 1])
        chart.exact(FEWEST_EFFECTIVE, "the least that importance sampling needs")
        return chart.svg("The effective sample size after each step")
    shares = np.sort(np.nan_to_num(importance.shares(weights.log_weight)))[::-1].cumsum()
    counts = np.unique(np.geomspace(1, episodes, MOST_POINTS).round().astype(int))
    chart = svg.Chart((0, 1), (0, 1), "Share of episodes, heaviest first", "Share of the weight", height=220)
    chart.line(np.append(0, counts / episodes), np.append(0, shares[counts - 1]))
    chart.line([0, 1], [0, 1], svg.INK, "equal weights", **svg.DASHED)
    return chart.svg("The share of the weight that the heaviest episodes hold")


def _coverage_map(coverage: Coverage) -> dict[str, Any]:
    """The counts of the states and actions with gaps, and then of the busiest."""
    counts, taken = coverage.counts, coverage.target > 0
    visited = counts.sum(axis=1) > 0
    gaps = taken & (counts == 0) & visited[:, None]
    states = np.sort(np.lexsort((-counts.sum(axis=1), ~gaps.any(axis=1)))[: min(MOST_STATES, visited.sum())])
    actions = np.sort(np.lexsort((-counts.sum(axis=0), ~gaps[states].any(axis=0)))[:MOST_ACTIONS])
    return {
        "actions": [coverage.actions[a] for a in actions],
        "rows": [
            (coverage.states[s], zip(counts[s, actions], taken[s, actions], strict=True)) for s in states
        ],
        "partial": len(states) < visited.sum() or len(actions) < len(coverage.actions),
    }


def _scale(numbers: Iterable[float | None], margin: float) -> Callable[[float], float]:
    """From a number to its place between 0 and 100, on a scale that holds all these with a margin on each side."""
    low, high = svg.span(np.array(list(numbers), dtype=float))
    return lambda x: round(margin + (100 - 2 * margin) * (x - low) / (high - low), 1) if high > low else 50


def _label(label: Any) -> str:
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)
