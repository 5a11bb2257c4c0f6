"""Estimate the values of one Blackjack policy from the hands of another."""

import random
from collections import defaultdict

import numpy as np

import mclib as mc
from mclib.course import Agent, Code, mistake

from .._agents import LIBRARY, STICK_ON_20, any_seed, follow, judge_values, sticking_from

HANDS = 20_000
LONGEST_HAND = 20
ERROR = 0.2


# The chances differ, since with equal ones a weighted estimate that leaves them out is nearly right.
def random_player(state):
    return {"hit": 0.0, "stick": 1.0} if state[2] == "natural" else {"hit": 0.7, "stick": 0.3}


def random_hands(count, rng):
    """Hands of a player who chooses at random, as lists of (state, action, reward, propensity)."""
    world, hands = mc.envs.blackjack(), []
    rng = random.Random(rng.random())  # quicker than NumPy's generator, for one number at a time
    for _ in range(count):
        state, done, hand = world.reset(rng), False, []
        while not done:
            chances = random_player(state)
            action = "hit" if rng.random() < chances["hit"] else "stick"
            following, reward, done = world.step(state, action, rng)
            hand.append((state, action, reward, chances[action]))
            state = following
        hands.append(hand)
    return hands


def values_from_hands(hands, target):
    """Return {state: estimated value under the target policy}."""
    V, C = defaultdict(float), defaultdict(float)
    for hand in hands:
        G, W = 0.0, 1.0
        for state, action, reward, propensity in reversed(hand):
            G += reward
            W *= target(state).get(action, 0.0) / propensity
            if W == 0:
                break
            C[state] += W
            V[state] += W / C[state] * (G - V[state])
    return V


def values_by_ordinary_sampling(hands, target):
    samples = defaultdict(list)
    for hand in hands:
        rho = 1.0
        for state, action, _, propensity in hand[::-1]:
            rho *= target(state).get(action, 0) / propensity
            samples[state].append(rho * hand[-1][2])
    return {state: sum(each) / len(each) for state, each in samples.items()}


@mistake("These are the values of the random player who made the log. Weight each return by its ratio.")
def no_ratios(hands, target):
    return values_from_hands(hands, random_player)


@mistake(
    "Your estimates are pulled toward 0. A hand that the target would have played must also stand for the others."
)
def propensity_forgotten(hands, target):
    return values_by_ordinary_sampling([[(s, a, r, 1.0) for s, a, r, _ in hand] for hand in hands], target)


@mistake(
    "Hands that the logging player seldom plays count for too little. What must each weight be divided by?"
)
def weights_not_divided(hands, target):
    return values_from_hands([[(s, a, r, 1.0) for s, a, r, _ in hand] for hand in hands], target)


@mistake(
    "You leave out the ratio of the action taken in the state itself. That suits an action's value, but not a state's."
)
def own_ratio_left_out(hands, target):
    V, C = defaultdict(float), defaultdict(float)
    for hand in hands:
        W = 1.0
        for state, action, _, propensity in reversed(hand):
            C[state] += W
            V[state] += W / C[state] * (hand[-1][2] - V[state])
            W *= target(state).get(action, 0.0) / propensity
            if W == 0:
                break
    return V


def hand_over_log(estimate, limits, seed):
    return estimate(random_hands(HANDS, np.random.default_rng(seed)), sticking_from(limits))


def weighted_outcome(env, weights, outcome):
    """From each state, the sum over hands of the last step's `outcome`, times each step's weight and chance."""
    total = np.zeros(len(env.states))
    for _ in range(LONGEST_HAND):
        total = (weights * env.expectation(np.where(env.successor < 0, outcome, total[env.successor]))).sum(
            axis=1
        )
    return total


def judge_estimates(answer, limits, seed):
    env = mc.envs.blackjack()
    target, behaviour = (
        mc.Policy.from_rule(env, sticking_from(limits)),
        mc.Policy.from_rule(env, random_player),
    )
    exact = mc.exact.values(env, target).array
    undivided = target.probabilities * behaviour.probabilities
    returns, weights = (weighted_outcome(env, undivided, outcome) for outcome in (env.reward, 1.0))
    tendencies = {
        no_ratios: mc.exact.values(env, behaviour).array,
        propensity_forgotten: returns,
        weights_not_divided: returns / weights,
        own_ratio_left_out: np.nansum(
            behaviour.probabilities * mc.exact.action_values(env, target).array, axis=1
        ),
    }
    return judge_values(
        env, answer, exact, follow(env, behaviour.probabilities, LONGEST_HAND)[0], ERROR, tendencies
    )


QUESTIONS = [
    Agent(
        "importance-agent-values",
        f"Someone has played {HANDS:,} hands of Blackjack at random, and you may not play any. From those "
        f"hands, estimate "
        "the state values of another policy, with $\\gamma = 1$. `target(state)` gives `{action: probability}`, and "
        "leaves out an action that it never takes. Each hand is a list of `(state, action, reward, propensity)`.\n\n"
        "Return a dictionary from state to value. Any method will do that you write yourself. Its root mean squared "
        f"error against the exact values must be at most {ERROR}, with more weight on the states that are "
        "more common in the log.\n\n"
        f"To try it, use `random_hands({HANDS:_}, np.random.default_rng(0))` "
        "and a copy of the chapter's `stick_on_17`.",
        title="Blackjack from someone else's hands",
        section="importance-tables",
        points=4,
        solution=values_from_hands,
        alternative=values_by_ordinary_sampling,
        mistakes=[no_ratios, propensity_forgotten, weights_not_divided, own_ratio_left_out],
        supplied=[random_player, random_hands],
        forbidden=[*LIBRARY, mc.importance.predict],
        examples=[(Code(f"random_hands({HANDS}, np.random.default_rng(0))"), Code(STICK_ON_20))],
        cases=lambda rng: (rng.integers(15, 21, size=10).tolist(), any_seed(rng)),
        tries=5,
        driver=hand_over_log,
        judge=judge_estimates,
        explanation="Both estimators pass. Try each: their errors are alike on hands this short, but only the weighted "
        "estimates always stay between $-1$ and 1.",
    ),
]
