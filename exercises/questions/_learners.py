"""Agents that learn in any world, the mistakes that are made in writing them, and the judge of their policies."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

import mclib as mc
from mclib.course import Code, Finding, Trial, mistake

from ._agents import BUDGET, any_seed, budget_finding, follow, policy_picture, read_policy, watch

RULES = f"""\
{BUDGET} Return a dictionary from state to action. A state that you leave out is played at random.

Any method will do that you write yourself. Your policy is judged by its exact value."""
PRIZES = """\
The check then calls your function again, on a short game with the same states and actions but other rules. So it must \
explore and learn from returns, and not give a fixed answer."""
HORIZON = 100
NO_PRIZES = 0.5  # a policy that earns less has found the way to none of them
PRIZE_STEPS, PRIZE_STATES = 3_500, 16


def soft_episode(world, Q, epsilon, rng, longest):
    """Play epsilon-greedily until the episode ends, or for `longest` steps."""
    state, done, episode = world.reset(rng), False, []
    while not done and len(episode) < longest:
        if state not in Q:
            Q[state] = dict.fromkeys(world.actions_at(state), 0.0)
        q = Q[state]
        action = list(q)[int(rng.random() * len(q))] if rng.random() < epsilon else max(q, key=q.get)
        following, reward, done = world.step(state, action, rng)
        episode.append((state, action, reward))
        state = following
    return episode


def first_visit_returns(episode):
    returns, G = {}, 0.0
    for state, action, reward in reversed(episode):
        G += reward
        returns[state, action] = G  # an earlier visit overwrites a later one
    return returns


def monte_carlo_control(world, rng, first_epsilon, last_epsilon, least_step_size=0.0, longest=1000):
    """On-policy control, with an epsilon that falls in a straight line as the budget is spent."""
    Q, N, budget = {}, defaultdict(int), world.steps_left
    while world.steps_left > 0:
        epsilon = last_epsilon + (first_epsilon - last_epsilon) * world.steps_left / budget
        episode = soft_episode(world, Q, epsilon, rng, longest)
        for (state, action), G in first_visit_returns(episode).items():
            N[state, action] += 1
            Q[state][action] += max(1 / N[state, action], least_step_size) * (G - Q[state][action])
    return {state: max(q, key=q.get) for state, q in Q.items()}


def q_learning(world, rng):
    """Not Monte Carlo at all, but any method that learns must pass."""
    Q, N = {}, defaultdict(int)
    while world.steps_left > 0:
        state, done = world.reset(rng), False
        while not done and world.steps_left > 0:
            q = Q.setdefault(state, dict.fromkeys(world.actions_at(state), 0.0))
            action = list(q)[int(rng.random() * len(q))] if rng.random() < 0.4 else max(q, key=q.get)
            following, reward, done = world.step(state, action, rng)
            target = reward + (max(Q[following].values()) if not done and following in Q else 0.0)
            N[state, action] += 1
            q[action] += (target - q[action]) / N[state, action] ** 0.7
            state = following
    return {state: max(q, key=q.get) for state, q in Q.items()}


@mistake(
    "Late in the run your agent took only one action in nearly every state that it often met. "
    "How can it find out that another action is better?"
)
def never_explores(world, rng):
    Q, N = {}, defaultdict(int)
    while world.steps_left > 0:
        for (state, action), G in first_visit_returns(soft_episode(world, Q, 0.0, rng, 1000)).items():
            N[state, action] += 1
            Q[state][action] += (G - Q[state][action]) / N[state, action]
    return {state: max(q, key=q.get) for state, q in Q.items()}


@mistake(
    "Your agent explores, but its policy is wrong even in states that it met many times. "
    "Does each estimate average many returns, or does the latest return replace the others?"
)
def last_return_only(world, rng):
    return monte_carlo_control(world, rng, 0.2, 0.2, least_step_size=1.0)


@mistake(
    "Your policy mostly takes the action with the best next reward. "
    "An action is worth the sum of its own reward and all those that come after it."
)
def next_reward_only(world, rng):
    Q, N = {}, defaultdict(int)
    while world.steps_left > 0:
        for state, action, reward in soft_episode(world, Q, 0.5, rng, 1000):
            N[state, action] += 1
            Q[state][action] += (reward - Q[state][action]) / N[state, action]
    return {state: max(q, key=q.get) for state, q in Q.items()}


@mistake(
    "A policy can go round in a circle, and an agent that learns only when an episode ends then never learns again. "
    "Keep exploring, or set a limit to the length of an episode."
)
def endless_episode(world, rng):
    Q = {}
    while world.steps_left > 0:
        for (state, action), G in first_visit_returns(soft_episode(world, Q, 0.0, rng, np.inf)).items():
            Q[state][action] = G
    return {state: max(q, key=q.get) for state, q in Q.items()}


@mistake(
    "Your policy goes round in a circle. Check that an action is credited with the whole return that follows it. "
    "If so, explore more, and give recent returns more weight: the early ones come from a very poor policy."
)
def walks_in_circles(world, rng):
    return next_reward_only(world, rng)


def judge_policy(env, report, allowance, suspects, hopeless=np.inf):
    """Pass a policy whose exact value is within `allowance(best value)` of the best.

    No luck takes a right method as far below the best as `hopeless`.
    """
    if finding := budget_finding(report, endless_episode):
        return finding
    try:
        chances = read_policy(env, report["answer"])
    except ValueError as error:
        return Finding(False, str(error), badness=1)
    best = mc.exact.optimal(env)
    needed = best.start_value - allowance(best.start_value)
    visits, value, unfinished = follow(env, chances, HORIZON)
    loss = visits * (best.values.array - np.nansum(chances * best.action_values.array, axis=1))
    costly = [env.states[s] for s in np.argsort(-loss)[:5] if loss[s] > 1e-9]
    figure = partial(policy_picture, env, chances, best, report, costly)
    loops = unfinished > 0.5
    summary = f"Your policy has the exact value {value:.3f}."
    if loops:
        summary = f"Your policy mostly fails to reach the end in {HORIZON} steps."
    summary += f" The best possible value is {best.start_value:.3f}, and {needed:.3f} is enough."
    summary = summary.replace("-", "\N{MINUS SIGN}")
    badness = (best.start_value - value) / hopeless
    if value >= needed - 1e-9:
        return Finding(True, summary, None, figure, badness)

    summary += f" It loses most in the state `{costly[0]}`."
    signs = {
        never_explores: report["hardly explores"],
        next_reward_only: is_myopic(env, chances),
        walks_in_circles: unfinished > 0.05,
        last_return_only: True,
    }
    suspect = next((each for each in signs if each in suspects and signs[each]), None)
    return Finding(False, summary, suspect, figure, badness)


def is_myopic(env, chances):
    """Whether, where a random player goes, the policy gives up far less of the next reward than that player."""
    rewards, uniform = env.expectation(env.reward), mc.Policy.uniform(env).probabilities
    given_up = np.max(rewards, axis=1, where=env.allowed, initial=rewards.min(), keepdims=True) - rewards
    visits = follow(env, uniform, HORIZON)[0]
    return visits @ (chances * given_up).sum(axis=1) < 0.05 * visits @ (uniform * given_up).sum(axis=1)


def prize_world(env, seed):
    """The same states and actions. One action in each state leads to a prize, of 10 on average, a step later.

    The others pay 0.1 at once and end the episode. So an agent that never explores keeps the first action that it
    tries, and one that overlooks later rewards prefers the 0.1.
    """
    rng, choices = np.random.default_rng(seed), env.allowed.sum(axis=1)
    # The prize is in a state from which the real world ends soonest, so that time still runs forward.
    ending = (env.expectation(env.successor < 0) * mc.Policy.uniform(env).probabilities).sum(axis=1)
    prize_state, is_earlier = ending.argmax(), ending < ending.max() - 1e-9
    fewest_choices = np.argsort(
        np.where(is_earlier & (choices > 1), choices + rng.random(len(choices)), np.inf)
    )
    start = np.zeros(len(choices))
    start[fewest_choices[:PRIZE_STATES]] = 1 / PRIZE_STATES

    state, action = np.repeat(np.nonzero(env.allowed), 2, axis=1)
    lucky, at_prize = np.arange(len(state)) % 2 == 0, state == prize_state
    winners = (env.allowed * rng.random(env.shape)).argmax(axis=1)
    goes_on = (action == winners[state]) & ~at_prize
    following = np.where(goes_on, prize_state, env.next_state[env.successor < 0][0])
    reward = np.select([at_prize, goes_on], [12.5 * lucky, 0.0], 0.1)
    return mc.MDP.from_rows(
        env.states, env.actions, state, action, np.where(lucky, 0.8, 0.2), following, reward, start
    )


def play_for_prizes(agent, env, seed):
    prizes = prize_world(env, seed)
    world = mc.Simulator(
        prizes.reset, prizes.step, prizes.actions, allowed=prizes.actions_at, start_anywhere=prizes.reset
    )
    return watch(agent, world, PRIZE_STEPS, seed)


def judge_prizes(report, env, seed, suspect):
    prizes = prize_world(env, seed)
    if finding := budget_finding(report):
        return replace(finding, summary=f"{PRIZES} {finding.summary}")
    try:
        value = follow(prizes, read_policy(prizes, report["answer"]), 2)[1]
    except ValueError as error:
        return Finding(False, str(error), badness=1)
    by_chance = follow(prizes, mc.Policy.uniform(prizes).probabilities, 2)[1]
    summary = (
        "Your policy was good enough, but your agent then failed to learn where prizes are. In each of "
        f"{PRIZE_STATES} states one action led to a prize of 10 on average, a step later, and the others "
        f"paid 0.1 at once. After {PRIZE_STEPS:,} steps its policy earns {value:.1f}, and a random one {by_chance:.1f}."
    )
    passed = value > by_chance + 0.7 * (10 - by_chance)
    if report["hardly explores"]:
        suspect = never_explores
    elif value < NO_PRIZES:
        suspect = next_reward_only
    return Finding(passed, summary, suspect)


def prize_trial(draw_world, suspect=None):
    """`draw_world(rng)` gives an expression for a world. `suspect` is blamed if an agent explores and yet fails."""
    judge = partial(judge_prizes, suspect=suspect)
    return Trial(lambda rng: (Code(draw_world(rng)), any_seed(rng)), play_for_prizes, judge)
