"""How often the gate and the monitor are wrong, and how often they are of use, in worlds with known answers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

import mclib as mc
from benchmarks import Row
from mclib import offline, risk
from mclib.core.progress import with_progress
from mclib.governance import Monitor, Requirements, gate, limited_exploration
from mclib.offline.estimators.model import pooled_model
from mclib.offline.prepared.steps import Steps

TITLE = "The deployment gate and the monitor"
DECISIONS, CANDIDATES, SEASONS = 1_000, 20, 600
PROMISE, CAP, RUN, CALM = 380, 500, 5_000, 200
METHOD = f"""
Each rate is over {DECISIONS:,} independent decisions or runs. In the first two settings all {CANDIDATES} candidates
have exactly the baseline's value, which is the hardest case in which none is better, and the one with the highest
estimate on the held-out log goes to the gate. The clearly better policy reorders at 5 bags in the chain of shops,
with pallets in town, and is judged on a limited trial. It must gain 50 a season, keep to 3.5 short days, harm neither
group, and have coverage. The worst case is studied on its own.
The gate is told that the state is Markov, as it is here, which gives the narrower ranges and so the harder test.
A bound is wrong if the true value lies beyond the end of the range that approval relies on.
The monitor watches a town shop's profit. It is looked at after every season, and its false alarms are measured where
the promise is only just kept.
"""

Rng = np.random.Generator


def _repeat(times: int) -> Iterator[None]:
    with with_progress(times, "decisions") as advance:
        for _ in range(times):
            yield
            advance(1)


@dataclass(frozen=True)
class Tie:
    """A world, the policy that logs it, and candidates that are exactly as good as the baseline."""

    env: mc.MDP
    logger: mc.Policy
    baseline: mc.Policy
    candidates: list[mc.Policy]
    episodes: int
    clock: str | None = None
    """The column for the steps left, if they are a part of the state."""


def tied_ordering_policies(rng: Rng, days: int = 30) -> Tie:
    """Random habits, each mixed with just enough of a good policy to match the historical one."""
    shop = mc.envs.calamari_shop(orders=(0, 5, 10), days=days)
    history, good = mc.envs.historical_policy(shop), shop.reorder(5, 20).probabilities
    target, candidates = mc.exact.start_value(shop, history), []

    def mixed(share: float, habit: np.ndarray) -> mc.Policy:
        return mc.Policy(shop.states, shop.actions, share * good + (1 - share) * habit)

    def gain(share: float, habit: np.ndarray) -> float:
        return mc.exact.start_value(shop, mixed(share, habit)) - target

    while len(candidates) < CANDIDATES:
        habit = np.tile(rng.dirichlet([0.3] * 3, shop.terms.capacity + 1) + 1e-9, (days, 1)) * shop.allowed
        habit /= habit.sum(axis=1, keepdims=True)
        if gain(0, habit) < 0:
            candidates.append(mixed(brentq(gain, 0, 1, (habit,), xtol=1e-9), habit))
    return Tie(shop, history, history, candidates, 200, clock="left")


def tied_rare_clicks() -> Tie:
    """One step, in which every item is clicked on 2% of the time."""
    items = range(CANDIDATES + 1)
    env = mc.MDP.from_outcomes({"page": {item: [(0.02, None, 1), (0.98, None, 0)] for item in items}}, "page")
    baseline, *candidates = (mc.Policy.from_table({"page": item}) for item in items)
    return Tie(env, mc.Policy.uniform(env), baseline, candidates, 10_000)


def _estimate(log: mc.Episodes, policy: mc.Policy, clock: str | None) -> float:
    """The model-based value, without the checks and the interval that take most of its time."""
    model = pooled_model(Steps(log, 1.0, offline.Options(clock=clock)), policy)
    return float(model.start @ model.values[0][0, :-1])


def best_of_many(tie: Tie, decisions: int, rng: Rng) -> Counter[str]:
    """How often each rule deploys the candidate with the highest estimate, and how often the gate could judge it."""
    deployed: Counter[str] = Counter()
    for _ in _repeat(decisions):
        log = mc.simulate(tie.env, tie.logger, tie.episodes, rng=rng)
        log = log.with_columns(propensity=tie.logger.probability_of(log), left=log.lengths.max() - log.time)
        usual, *estimates = (_estimate(log, each, tie.clock) for each in [tie.baseline, *tie.candidates])
        winner = tie.candidates[int(np.argmax(estimates))]
        deployed["highest"] += max(estimates) > usual
        for rule, tried in {"uncounted": 1, "gate": CANDIDATES}.items():
            decision = gate(
                log,
                winner,
                tie.baseline,
                chosen_on=None,
                candidates_tried=tried,
                assume_markov=True,
                clock=tie.clock,
            )
            deployed[rule] += decision.verdict == "approve"
        deployed["judged"] += decision.findings[0].interval is not None
    return deployed


def clearly_better(decisions: int, rng: Rng) -> tuple[Counter[str], Counter[str]]:
    """The verdicts on a clearly better policy, and how often each requirement's cautious bound was wrong."""
    chain, history = mc.envs.calamari_chain()
    town = chain.shops["town"]
    even = chain.policy(town=town.reorder(5, 20), remote=town.but(orders=(0, 5, 10)).reorder(5, 20))
    trial = limited_exploration(
        history, lambda s: [15] if s[0] == "town" and s[1] <= 5 else [], lambda *_: 80, budget=120, steps=30
    )
    terms = Requirements(improvement=50, limits={"short": 3.5}, harm={"reward": 0, "short": 0.5})
    truth = {
        "Improvement": chain.exact(even) - chain.exact(history),
        "Limit on short": chain.exact(even, "short"),
    }
    for group in chain.shops:
        for name, column in {"reward": None, "short": "short"}.items():
            change = chain.exact(even, column, group) - chain.exact(history, column, group)
            truth[f"Change in {name} for {group}"] = change

    past, verdicts, wrong = chain.log(history, 100, rng=rng), Counter[str](), Counter(dict.fromkeys(truth, 0))
    for _ in _repeat(decisions):
        held_out = chain.log(trial.policy, SEASONS, rng=rng)
        decision = gate(
            held_out, even, history, terms, chosen_on=past, candidates_tried=3, assume_markov=True
        )
        verdicts[decision.verdict] += 1
        for finding in decision.findings:
            if finding.interval:
                (low, high), true = finding.interval, truth[finding.name]
                wrong[finding.name] += true < low if finding.at_least else true > high
    return verdicts, wrong


def worst_case_at_its_limit(decisions: int, rng: Rng) -> int:
    """How often a policy is approved whose worst tenth of weeks is only just what is required."""
    shop = mc.envs.calamari_shop(orders=(0, 5, 10), days=7)
    history, candidate = mc.envs.historical_policy(shop), shop.reorder(5, 10)
    truth = risk.cvar(mc.episode_returns(mc.simulate(shop, candidate, 300_000, rng=rng)), 0.1)
    terms = Requirements(improvement=-1_000, worst_case=truth, worst_share=0.1)
    policies, approved = (shop.restate(candidate), shop.restate(history)), 0
    for _ in _repeat(decisions):
        log = shop.log(history, 200, rng=rng, state="stock")
        approved += (
            gate(
                log, *policies, terms, chosen_on=None, candidates_tried=1, rng=rng, assume_markov=True
            ).verdict
            == "approve"
        )
    return approved


def capped_profits(rng: Rng, seasons: int = 50_000) -> tuple[np.ndarray, np.ndarray]:
    """A town shop's seasons with pallets, before and after the fall in demand of the held-out days."""
    before = mc.envs.calamari_shop()
    after = before.but(demand=mc.envs.observed_demand(mc.envs.calamari_days()[1].units))
    played = (mc.simulate(shop, shop.reorder(5, 20), seasons, rng=rng) for shop in (before, after))
    calm, fallen = (np.minimum(mc.episode_returns(episodes), CAP) for episodes in played)
    return calm, fallen


def false_alarms(results: np.ndarray, best: float, runs: int, length: int, rng: Rng) -> int:
    """Runs drawn from these results, with their exact mean as the promise."""
    return sum(
        Monitor(results.mean(), best).update(rng.choice(results, length)).rollback for _ in range(runs)
    )


def delays(calm: np.ndarray, fallen: np.ndarray, runs: int, rng: Rng) -> np.ndarray:
    """Seasons from the shift to the alarm, which is infinite if none comes within 500."""
    streams = (np.append(rng.choice(calm, CALM), rng.choice(fallen, 500)) for _ in range(runs))
    return np.array([(Monitor(PROMISE, CAP).update(each).alarm_at or np.inf) - CALM for each in streams])


def _rate(work: str, count: int, most: float | None = None) -> Row:
    rate = count / DECISIONS
    return Row(work, f"{rate:.1%}", f"at most {most:.0%}", rate <= most) if most else Row(work, f"{rate:.1%}")


def measure() -> list[Row]:
    rng, rows = np.random.default_rng(6), []
    ties = {"200 seasons of 30 days": tied_ordering_policies(rng), "10,000 rare clicks": tied_rare_clicks()}
    for setting, tie in ties.items():
        deployed = best_of_many(tie, DECISIONS, rng)
        rows += [
            _rate(f"None better, {setting}: the gate approves", deployed["gate"], 0.05),
            _rate("The same, with the gate told of only one candidate", deployed["uncounted"]),
            _rate("The same, deploying the highest estimate", deployed["highest"]),
        ]

    verdicts, wrong = clearly_better(DECISIONS, rng)
    power = verdicts["approve"] / DECISIONS
    work = f"Clearly better, {SEASONS:,} seasons, seven requirements: the gate approves"
    rows += [
        Row(work, f"{power:.1%}", "at least 80%", power >= 0.8),
        _rate("The same: the gate rejects", verdicts["reject"], 0.05),
        _rate("The same: the least reliable bound is wrong (1.7% is intended)", max(wrong.values())),
    ]

    borderline = worst_case_at_its_limit(DECISIONS, rng)
    rows.append(_rate("Worst case exactly at its limit, 200 weeks: the gate approves", borderline, 0.05))

    calm, fallen = capped_profits(rng)
    for kind, (results, best) in {"profit": (calm, CAP), "a 2% event": (np.arange(50) == 0, 0)}.items():
        alarms = false_alarms(results, best, DECISIONS, RUN, rng)
        rows.append(_rate(f"Monitor of {kind}: a false alarm in a run of {RUN:,} seasons", alarms, 0.05))
    median, slow = np.quantile(delays(calm, fallen, DECISIONS, rng), [0.5, 0.95], method="higher")
    rows.append(
        Row("Seasons from the fall in demand to the alarm", f"median {median:.0f}; 95% by {slow:.0f}")
    )
    return rows
