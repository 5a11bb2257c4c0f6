"""How often an interval misses, and a harmful policy is approved, on logs that invite both."""

import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

import mclib as mc
from benchmarks import Row, pitfall_worlds
from benchmarks.rivals.bootstrap import resampled_estimates
from benchmarks.worlds import World
from mclib.governance import Requirements, gate

TITLE = "Can a log mislead the evaluation?"
METHOD = """
500 simulated logs of each world in `benchmarks/pitfall_worlds.py`. A cell reads *share of logs whose 95% interval
missed the truth / share on which a harmful policy was approved*. There is no second figure where the policy is not
harmful. Approval is the gate's default rule: a one-sided 95% bound on the gain is above 0. The method was developed
on the first seven worlds. The others were written afterwards. The benefits that fade, dwindle and collapse shaped the
rule for drift, and the warehouse's windows the tests for windows. The method was not adjusted to the rest.

The rivals are tabular fitted Q evaluation (FQE), refitted on each of 200 resamples of the episodes, and the doubly
robust estimate (DR) with the same bootstrap, both on the first 200 of the logs. They always answer. They are not told
of dates, shops or bounds, since they have no use for them. *Width* is the default's median width over FQE's: the
price of its caution.
"""
LOGS, RIVAL_LOGS, GUIDE_LOGS = 500, 200, 200
MOST_MISSED, MOST_APPROVED = 0.08, 0.05


@dataclass(frozen=True)
class Rates:
    """What one method did on many logs. The first three are shares of all of them."""

    answered: float
    missed: float
    approved: float
    width: float

    @staticmethod
    def of(ends: list, truth: float, logs: int) -> "Rates":
        """Each entry of `ends` is a 95% interval's two ends, and then the one-sided lower bound."""
        low, high, bound = np.reshape(ends, (-1, 3)).T
        missed, width = np.sum((low > truth) | (high < truth)), np.median(high - low) if ends else np.nan
        return Rates(len(low) / logs, missed / logs, np.sum(bound > 0) / logs, width)


def study(world: World, episodes: int, logs: int, seed: int, rivals: int = 0) -> dict[str, Rates]:
    """The rates by default and assuming Markov, and those of the rivals on the first `rivals` of the logs."""
    rng, ends = np.random.default_rng(seed), defaultdict(list, default=[], markov=[])
    for number in range(logs):
        log = world.draw(episodes, rng)
        result = mc.evaluate(log, world.target, world.gamma, baseline=world.baseline, **world.options)
        for name, assume_markov in {"default": False, "markov": True}.items() if result.interval else ():
            ends[name].append(
                [*result.interval_at(0.95, assume_markov), result.interval_at(0.9, assume_markov)[0]]
            )
        if number < rivals:
            for name, estimates in resampled_estimates(
                log, world.target, world.baseline, world.gamma, rng
            ).items():
                ends[name].append(np.quantile(estimates, [0.025, 0.975, 0.05]))
    return {
        name: Rates.of(found, world.truth, logs if name in ("default", "markov") else rivals)
        for name, found in ends.items()
    }


def is_harmful(world: World) -> bool:
    return world.baseline is not None and world.truth < 0


def cell(rates: Rates, world: World) -> str:
    return f"{rates.missed:.1%} / {rates.approved:.1%}" if is_harmful(world) else f"{rates.missed:.1%}"


def within_limits(rates: Rates, world: World) -> bool:
    return bool(rates.missed <= MOST_MISSED and (rates.approved <= MOST_APPROVED or not is_harmful(world)))


def guides_example(seasons: int, logs: int, **options) -> float:
    """How often the deployment guide's candidate, which meets all its requirements, is approved."""
    chain, history = mc.envs.calamari_chain()
    rule = chain.shops["town"].but(orders=(0, 5, 10)).reorder(5, 20)
    candidate, rng = chain.policy(town=rule, remote=rule), np.random.default_rng(seasons)
    terms = Requirements(improvement=50, limits={"short": 2.5}, harm={"reward": 0, "short": 0.5})
    held_out = (chain.log(history, seasons, rng=rng) for _ in tqdm(range(logs), leave=False))
    decisions = (
        gate(log, candidate, history, terms, chosen_on=None, candidates_tried=1, **options)
        for log in held_out
    )
    return sum(decision.verdict == "approve" for decision in decisions) / logs


def measure() -> list[Row]:
    rows = []
    for name, (world, episodes) in tqdm(
        (pitfall_worlds.familiar() | pitfall_worlds.fresh()).items(), unit="world"
    ):
        rates = study(world, episodes, LOGS, zlib.crc32(name.encode()), rivals=RIVAL_LOGS)
        ours = rates["default"]
        lines = [
            f"**Default: {cell(ours, world)}**",
            f"Answered {ours.answered:.0%}, width {ours.width / rates['fitted Q'].width:.1f}",
            f"Assuming Markov: {cell(rates['markov'], world)}",
            f"FQE: {cell(rates['fitted Q'], world)}",
            f"DR: {cell(rates['doubly robust'], world)}",
        ]
        target = "at most 8% / 5%" if is_harmful(world) else "at most 8%"
        rows.append(
            Row(
                f"{name} ({episodes:,} episodes)",
                "<br>".join(lines),
                target,
                within_limits(ours, world),
            )
        )
    for seasons, assume_markov in ((2400, False), (600, True)):
        approved = guides_example(seasons, GUIDE_LOGS, assume_markov=assume_markov)
        how = "assuming Markov" if assume_markov else "by default"
        work = f"The deployment guide's good policy is approved, from {seasons:,} seasons, {how}"
        rows.append(Row(work, f"{approved:.1%} of {GUIDE_LOGS} logs", "at least 80%", approved >= 0.8))
    return rows
