"""What `improve` gains from a log and how often it does harm, beside greedy planning and SPIBB."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from tqdm import tqdm

import mclib as mc
from benchmarks import Row
from mclib import offline
from mclib.core.labels import Labels
from mclib.offline.cautious import MOST_ROUNDS, action_values
from mclib.offline.prepared.steps import Steps

TITLE = "Improving a policy from a log"
METHOD = """
Each setting has 300 logs. A *gain* is the exact value of the policy handed over, less the logging policy's, as a
share of what the optimal policy would gain. When `improve` hands over nothing, its gain is 0. Each cell gives the
mean gain, the mean of the worst twentieth, and how often the policy is worse.

The rivals learn from the whole log, assume that the state is Markov, and always hand a policy over. `improve` learns
from half, and by default must show its gain on the rest without that assumption. *Greedy* plans in the fitted model.
*SPIBB* (Laroche, Trichelair and Tachet des Combes) does too, but keeps the logged probability of any pair with fewer
than N tries. It is shown at the best of N = 5, 20 and 100, chosen in hindsight. Every log of a random world comes from
a new world, with 12 states and 3 actions.
"""
LOGS = 300
THRESHOLDS = (5, 20, 100)


@dataclass(frozen=True)
class Task:
    """A world whose states end with the steps left, which the log leaves out."""

    env: mc.MDP
    behaviour: mc.Policy

    def log(self, episodes, rng):
        log = mc.simulate(self.env, self.behaviour, episodes, rng=rng)
        return log.with_columns(propensity=self.behaviour.probability_of(log)).relabel(lambda state: state[0])

    def gain(self, policy):
        """In a state that the log never met, the logging policy stays in charge."""
        seen = Labels(state[0] for state in self.env.states)
        table = policy.table_for(seen, self.env.actions)
        table = np.where(table.any(axis=1, keepdims=True), table, self.behaviour.probabilities)
        return (
            mc.exact.start_value(self.env, mc.Policy(self.env.states, self.env.actions, table)) - self.usual
        )

    @cached_property
    def usual(self):
        return mc.exact.start_value(self.env, self.behaviour)

    @cached_property
    def best_gain(self):
        """The optimum may use the steps left, which no policy learned from the log can."""
        return mc.exact.start_value(self.env, mc.exact.optimal(self.env).policy) - self.usual


def shop(rng):
    return SHOP


def random_world(rng, skill=0.0, noise=1.0, horizon=15):
    """With probability `skill`, the logging policy takes the action that is best at the start."""
    table = {s: {} for s in range(12)}
    for s, a in np.ndindex(12, 3):
        moves, mean = zip(rng.dirichlet([1] * 3), rng.choice(12, 3).tolist(), strict=True), rng.normal()
        table[s][a] = [(p / 2, to, mean + luck) for p, to in moves for luck in (-noise, noise)]
    env = mc.MDP.from_outcomes(table, dict.fromkeys(range(12), 1 / 12), horizon=horizon)
    best = mc.exact.optimal(env).policy.table_for(Labels((s, horizon) for s in range(12)), env.actions)
    usual = skill * best + (1 - skill) * (0.1 + 0.7 * rng.dirichlet([2] * 3, 12))
    return Task(env, mc.Policy(env.states, env.actions, usual[[state[0] for state in env.states]]))


_shop = mc.envs.calamari_shop(orders=(0, 5, 10))
SHOP = Task(_shop, mc.envs.historical_policy(_shop))
SETTINGS: dict[str, tuple[Callable, int]] = {
    "The shop, 2,000 seasons": (shop, 2000),
    "The shop, 200 seasons": (shop, 200),
    "Random worlds, 1,000 episodes": (random_world, 1000),
    "Noisy random worlds, 100 episodes": (lambda rng: random_world(rng, noise=6), 100),
    "A skilled logger in noisy worlds, 200 episodes": (
        lambda rng: random_world(rng, skill=0.9, noise=6),
        200,
    ),
    "A skilled logger in noisy worlds, 3,000 episodes": (
        lambda rng: random_world(rng, skill=0.9, noise=6),
        3000,
    ),
}


def spibb(log, threshold):
    steps, table = Steps(log, 1.0, offline.Options()), offline.logging_policy(log).probabilities.copy()
    pairs = steps.pairs
    logged = chances = table[pairs.state, pairs.action]
    known = pairs.count >= threshold
    for _ in range(MOST_ROUNDS):
        q, _ = action_values(steps, mc.Policy(log.states, log.actions, table))
        best = pairs.best_beside(np.where(known, q, -np.inf))
        improved = logged * ~known + np.bincount(best, logged * known, len(logged))
        if np.array_equal(improved, chances):
            break
        table[pairs.state, pairs.action] = chances = improved
    return mc.Policy(log.states, log.actions, table)


def summary(gains):
    worst = np.sort(gains)[: len(gains) // 20].mean()
    return f"{np.mean(gains):z.0%}, {worst:z.0%}, {np.mean(np.less(gains, -1e-9)):.1%}"


def measure(logs: int = LOGS) -> list[Row]:
    rows = []
    for number, (name, (make, episodes)) in enumerate(SETTINGS.items()):
        rng, gains, missed = np.random.default_rng(number), [], 0
        for _ in tqdm(range(logs), desc=name, disable=None):
            task = make(rng)
            log = task.log(episodes, rng)
            result = mc.improve(log)
            gain = task.gain(result.candidate)
            finding, coverage = result.decision.findings
            if finding.interval:
                missed += not finding.interval[0] <= gain <= finding.interval[1]
            trusting = finding.interval and finding.markov_interval[0] > 0 and coverage.status == "met"
            handed_over = [gain if result.policy else 0, gain if trusting else 0]
            rivals = [offline.cautious_policy(log, caution=0), *(spibb(log, n) for n in THRESHOLDS)]
            gains.append(np.array([*handed_over, *map(task.gain, rivals)]) / task.best_gain)
        ours, markov, greedy, *by_threshold = np.transpose(gains)
        lines = [
            f"**`improve`: {summary(ours)}**",
            f"Assuming Markov: {summary(markov)}",
            f"Greedy: {summary(greedy)}",
            f"SPIBB: {summary(max(by_threshold, key=np.mean))}",
            f"The gate's interval misses on {missed / logs:.1%} of logs",
        ]
        least = 0.7 if episodes == 2000 else -np.inf
        met = np.mean(ours < -1e-9) <= 0.05 and missed <= 0.08 * logs and ours.mean() >= least
        target = "5% worse; 8% missed" + ("; a gain of 70%" if episodes == 2000 else "")
        rows.append(Row(name, "<br>".join(lines), target, bool(met)))
    return rows
