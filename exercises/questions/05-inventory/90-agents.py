"""Learn to run a shop by running it, and choose a policy for one from its log."""

import random
from functools import cache
from math import comb, prod

import numpy as np

import mclib as mc
from mclib.course import Agent, Code, Finding, mistake

from .._agents import LIBRARY, Budget, any_seed, practice, quoted, watch
from .._learners import (
    PRIZES,
    RULES,
    judge_policy,
    last_return_only,
    monte_carlo_control,
    never_explores,
    next_reward_only,
    prize_trial,
    q_learning,
)

SHOP_STEPS = 15_000
SHOP_SHARE = 0.8
PRACTICE_SHOP = "mc.envs.inventory([0.25, 0.5, 0.25], capacity=8, orders=[0, 2, 4, 6], days=5)"
SEASONS, DAYS = 600, 2
EXPLORING = 0.5
PRACTICE_LOG = (
    f"shop_log({PRACTICE_SHOP.replace('days=5', 'days=2')}, 0, {SEASONS}, np.random.default_rng(0))"
)
# Each has a shop's terms, the stock that its old policy tops up to, and four candidates for `mixture`. The first
# candidate leads each other by over 3 standard errors of the noisiest sound estimator, and each known mistake
# prefers another in at least four shops.
SHOPS = [
    ((0.69, 8, 0.5), 2, [(2, 6, 0.6), (0, 2, 0.2), (0, 6, 0.8), (0, 2, 0.4)]),
    ((0.87, 6, 2.2), 6, [(2, 6, 0.4), (0, 2, 0.8), (0, 6, 0.8), (0, 0, 1)]),
    ((0.83, 6, 1.3), 2, [(2, 4, 0.6), (2, 2, 1), (0, 6, 0.6), (0, 2, 0.8)]),
    ((0.33, 2, 1.3), 2, [(0, 0, 1), (2, 6, 0.6), (0, 6, 0.4), (2, 6, 0.2)]),
    ((0.76, 2, 1.8), 6, [(4, 6, 0.2), (6, 6, 1), (0, 6, 0.6), (0, 2, 0.6)]),
    ((0.22, 2, 2.2), 2, [(0, 6, 0.8), (4, 6, 0.8), (2, 6, 0.6), (0, 6, 0.2)]),
    ((0.43, 2, 1.3), 4, [(0, 4, 0.2), (0, 4, 0.6), (4, 6, 0.6), (0, 0, 1)]),
    ((0.18, 2, 1.7), 4, [(2, 4, 0.8), (2, 6, 0.6), (4, 4, 1), (0, 6, 0.4)]),
]
LOGS = len(SHOPS)


def small_shop(busy, fixed_cost, holding_cost, days):
    """Each of four customers comes with the probability `busy`."""
    demand = [comb(4, k) * busy**k * (1 - busy) ** (4 - k) for k in range(5)]
    costs = {"fixed_cost": fixed_cost, "holding_cost": holding_cost}
    return mc.envs.inventory(demand, capacity=8, orders=[0, 2, 4, 6], days=days, **costs)


def learn_shop(world, rng):
    """Run the shop within the budget, and return {(stock, days left): order}."""
    return monte_carlo_control(world, rng, first_epsilon=0.8, last_epsilon=0.1, least_step_size=0.005)


def random_shop(rng):
    return (float(rng.uniform(0.4, 0.6)), float(rng.uniform(7, 9)), 0.25, 5), any_seed(rng)


def run_shop(agent, terms, seed):
    return watch(agent, small_shop(*terms), SHOP_STEPS, seed)


def judge_shop(report, terms, seed):
    suspects = [never_explores, next_reward_only, last_return_only]
    return judge_policy(small_shop(*terms), report, lambda best: (1 - SHOP_SHARE) * best, suspects)


def choose_policy(log, candidates):
    """Return the position in `candidates` of the policy that would earn most."""

    def per_decision(policy):
        total = 0.0
        for season in log:
            rho = 1.0
            for state, order, reward, propensity in season:
                rho *= policy(state).get(order, 0.0) / propensity
                total += rho * reward
        return total / len(log)

    return int(np.argmax([per_decision(policy) for policy in candidates]))


def choose_by_weighted_sampling(log, candidates):
    returns = np.array([sum(step[2] for step in season) for season in log])
    estimates = []
    for policy in candidates:
        rho = np.array([prod(policy(s).get(a, 0) / b for s, a, _, b in season) for season in log])
        estimates.append(rho @ returns / max(rho.sum(), 1e-9))
    return estimates.index(max(estimates))


@mistake(
    "You choose the candidate that is most like the old policy. It matches the most seasons, so its rewards add up "
    "to most. Divide by the propensities."
)
def no_propensities(log, candidates):
    return choose_policy([[(s, a, r, 1.0) for s, a, r, _ in season] for season in log], candidates)


@mistake(
    "Your weights seem to leave out the propensities. Dividing by the sum of the weights does not make up for that: "
    "the orders that the old policy favoured still count too often. Each step's factor is the candidate's "
    "probability divided by the propensity."
)
def weighted_without_propensities(log, candidates):
    unweighted = [[(s, a, r, 1.0) for s, a, r, _ in season] for season in log]
    return choose_by_weighted_sampling(unweighted, candidates)


@mistake("You choose the candidate that earns most on the first day. An order also pays on the day after it.")
def first_day_only(log, candidates):
    return choose_policy([season[:1] for season in log], candidates)


def top_up(state, level):
    """The order, in pairs, that brings the stock nearest to `level` without passing it."""
    return max(0, level - state[0]) // 2 * 2


def mixture(low, high, share):
    """A candidate that tops up to `low` with the probability `share`, and otherwise to `high`."""

    @cache
    def policy(state):
        small, large = top_up(state, low), top_up(state, high)
        return {small: 1.0} if small == large else {small: share, large: 1 - share}

    return policy


def shop_log(shop, usual, seasons, rng):
    """Seasons under an old policy that tops up to `usual`, but on half of the days places any order at random."""
    log = []
    rng = random.Random(rng.random())  # quicker than NumPy's generator, for one number at a time
    for _ in range(seasons):
        state, done, season = shop.reset(rng), False, []
        while not done:
            allowed, habit = shop.actions_at(state), top_up(state, usual)
            order = allowed[int(rng.random() * len(allowed))] if rng.random() < EXPLORING else habit
            following, reward, done = shop.step(state, order, rng)
            propensity = EXPLORING / len(allowed) + (1 - EXPLORING) * (order == habit)
            season.append((state, order, reward, propensity))
            state = following
        log.append(season)
    return log


@cache
def exact_value(terms, candidate):
    shop = small_shop(*terms, DAYS)
    return mc.exact.start_value(shop, mc.Policy.from_rule(shop, mixture(*candidate)))


def random_logs(rng):
    shops = [SHOPS[k] for k in rng.permutation(LOGS)]
    return (
        [
            (terms, [four[k] for k in rng.permutation(4)], usual, any_seed(rng))
            for terms, usual, four in shops
        ],
    )


def log_and_candidates(terms, mixtures, usual, seed):
    log = shop_log(small_shop(*terms, DAYS), usual, SEASONS, np.random.default_rng(seed))
    return log, [mixture(*each) for each in mixtures]


def ask_for_choices(choose, logs):
    return [choose(*log_and_candidates(*each)) for each in logs]


def suspect_behind(choices, logs):
    """The known mistake that makes the same choices on the same logs."""
    suspects = [no_propensities, weighted_without_propensities, first_day_only]
    for choice, each in zip(choices, logs, strict=True):
        if suspects:
            given = log_and_candidates(*each)
            suspects = [known for known in suspects if known(*given) == choice]
    return suspects[0] if suspects else None


def judge_choices(choices, logs):
    for choice in choices:
        if type(choice) is not int or not 0 <= choice < 4:
            return Finding(
                False,
                f"Return a position in `candidates`, from 0 to 3. Yours is {quoted(choice)}.",
                badness=1,
            )
    rows, best = [], 0
    for choice, (terms, mixtures, _, _) in zip(choices, logs, strict=True):
        values = np.array([exact_value(terms, each) for each in mixtures])
        best += choice == values.argmax()
        rows.append(f"{len(rows) + 1:4}{values[choice]:14.1f}{values.max():12.1f}")
    table = "\n".join(["shop   your choice    the best", *rows])
    summary = (
        f"You chose the best policy for {best} of {LOGS} shops, and {LOGS - 1} are enough. "
        f"These are the exact values.\n\n```text\n{table}\n```"
    )
    if best >= LOGS - 1:
        return Finding(True, summary)
    return Finding(False, summary, suspect_behind(choices, logs), badness=float(best < LOGS - 2))


QUESTIONS = [
    Agent(
        "inventory-agent-shop",
        f"Write an agent that learns to run a small shop for a season of 5 days, in {SHOP_STEPS:,} days of practice. "
        f"It is told neither the demand nor the costs, and one of chapter 4's methods will do. "
        f"{RULES} That must be at least {SHOP_SHARE:.0%} of the best. "
        f"{PRIZES}\n\n"
        f"To try it, make `shop = {PRACTICE_SHOP}`, and call "
        f"`learn_shop(Budget(shop, {SHOP_STEPS:_}), np.random.default_rng(0))`.",
        title="Your agent runs the shop",
        section="inventory-control",
        points=4,
        solution=learn_shop,
        alternative=q_learning,
        mistakes=[never_explores, next_reward_only, last_return_only],
        supplied=[Budget],
        forbidden=LIBRARY,
        examples=practice(PRACTICE_SHOP, SHOP_STEPS),
        cases=random_shop,
        further_trials=[prize_trial(lambda rng: PRACTICE_SHOP, last_return_only)],
        tries=5,
        driver=run_shop,
        judge=judge_shop,
        explanation="A large order loses money on the day that it is placed, and pays on the days after. "
        "Only the whole return shows that.",
    ),
    Agent(
        "inventory-agent-choose",
        f"This time you may not run the shop. `log` holds {SEASONS:,} seasons of {DAYS} days under an old policy, "
        f"each a list "
        "of `(state, order, reward, propensity)`. Each of the four `candidates` is a function from a state to "
        "`{order: probability}`, which leaves out the orders that it never places. A state is `(stock, days left)`.\n\n"
        f"Write `choose_policy`, with any sound estimator. It is tried on the logs of {LOGS} different shops, and must "
        f"choose the best candidate for at least {LOGS - 1}.\n\n"
        "To try it, make a practice log and two candidates:\n\n"
        "```python\n"
        "shop = mc.envs.inventory([0.1, 0.2, 0.4, 0.3], capacity=8, orders=[0, 2, 4, 6], days=2)\n"
        f"log = shop_log(shop, usual=0, seasons={SEASONS:_}, rng=np.random.default_rng(0))\n"
        "candidates = [mixture(0, 6, 0.5), mixture(2, 4, 0.5)]\n"
        "```\n\n"
        "`mc.exact.start_value(shop, mc.Policy.from_rule(shop, candidates[0]))` is the true value of the first.",
        title="Choose a policy from a log",
        section="inventory-estimators",
        points=4,
        solution=choose_policy,
        alternative=choose_by_weighted_sampling,
        mistakes=[no_propensities, weighted_without_propensities, first_day_only],
        supplied=[shop_log, mixture],
        forbidden=LIBRARY,
        examples=[(Code(PRACTICE_LOG), Code("[mixture(0, 6, 0.5), mixture(2, 4, 0.5)]"))],
        cases=random_logs,
        driver=ask_for_choices,
        judge=judge_choices,
        explanation="Two days are few enough for importance sampling. The old policy explored a great deal, so "
        "its log holds every order that a candidate might place. The propensities undo its taste for some of them.",
    ),
]
