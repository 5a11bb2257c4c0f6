"""Chapter 7: improve a policy by climbing the gradient of its value (Sutton and Barto, sections 13.3 and 13.4).

The policy is a softmax of preferences, `theta[state, action]`, which are 0 until they are changed. With J(theta)
for its value from the start, and any baseline b that depends on the state alone,

    grad J = E[ sum over t of gamma^t (G_t - b(S_t)) grad log pi(A_t | S_t) ].

REINFORCE takes a step along one episode's sample of that sum. `exact_gradient` works out the expectation.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mclib import exact
from mclib.core.episodes import Step
from mclib.core.errors import InputError, NeverEndsError
from mclib.core.estimate import Values
from mclib.core.labels import Label, Seed
from mclib.core.mdp import END, MDP
from mclib.core.policy import Policy, draw_action
from mclib.core.reachability import reachable
from mclib.core.simulation import check_count
from mclib.core.simulator import Simulator
from mclib.core.step_player import check_result
from mclib.returns import check_gamma

MOST_STEPS = 100_000

World = MDP | Simulator
Table = dict[Label, float]


@dataclass
class Agent:
    """What REINFORCE has learned: the preferences, each state's baseline, and the return of each episode so far."""

    theta: Table = field(default_factory=dict)
    baseline: Table = field(default_factory=dict)
    returns: list[float] = field(default_factory=list, repr=False)

    def policy(self, env: MDP) -> Policy:
        return softmax_policy(env, self.theta)


def softmax(theta: Mapping[Label, float], state: Label, actions: Sequence[Label]) -> Table:
    """pi(a | s), in proportion to exp(theta[s, a]).

    >>> softmax({("s", "left"): math.log(4)}, "s", ["left", "right"])
    {'left': 0.8, 'right': 0.2}
    """
    preferences = [theta.get((state, action), 0.0) for action in actions]
    highest = max(preferences)  # taking it from all of them changes nothing, and keeps exp from overflowing
    powers = [math.exp(preference - highest) for preference in preferences]
    total = sum(powers)
    return {action: power / total for action, power in zip(actions, powers, strict=True)}


def softmax_policy(env: MDP, theta: Mapping[Label, float]) -> Policy:
    """The whole policy that these preferences give."""
    return Policy.from_rule(env, lambda state: softmax(theta, state, env.actions_at(state)))


def reinforce(
    world: World,
    episodes: int,
    rng: Seed = None,
    *,
    alpha: float = 0.01,
    beta: float = 0.1,
    gamma: float = 1.0,
    agent: Agent | None = None,
) -> Agent:
    """REINFORCE with a baseline. Given an `agent`, it goes on from there and changes it.

    `alpha` is the step size of the preferences: the larger the returns, the smaller it must be. `beta` is that of
    the baseline, and with 0 there is none.

    >>> import mclib as mc
    >>> walk = mc.envs.random_walk()
    >>> mc.exact.start_value(walk, reinforce(walk, 500, rng=0, alpha=0.2).policy(walk)) > 0.95
    True
    """
    check_gamma(gamma)
    if not isinstance(world, World):
        raise InputError(f"REINFORCE plays in an MDP or a Simulator, not in a {type(world).__name__}.")
    if not (0 <= alpha < math.inf and 0 <= beta <= 1):
        raise InputError(f"alpha is 0 or more, and beta lies between 0 and 1, not {alpha!r} and {beta!r}.")
    rng, agent = np.random.default_rng(rng), agent or Agent()
    theta, baseline = agent.theta, agent.baseline
    for _ in range(check_count("The number of episodes", episodes)):
        episode = _play(world, theta, rng)
        for pair, slope in episode_gradient(world, episode, theta, baseline, gamma).items():
            theta[pair] = theta.get(pair, 0.0) + alpha * slope
        # The baseline learns last: one that had seen this episode's returns would bias the gradient.
        G = 0.0
        for state, _, reward in reversed(episode):
            G = reward + gamma * G
            old = baseline.get(state, 0.0)
            baseline[state] = old + beta * (G - old)
        agent.returns.append(G)
    return agent


def episode_gradient(
    world: World,
    episode: Sequence[Step],
    theta: Mapping[Label, float],
    baseline: Mapping[Label, float],
    gamma: float = 1.0,
) -> Table:
    """One episode's unbiased estimate of the gradient. A pair that is left out has the estimate 0."""
    gradient: Table = defaultdict(float)
    G = 0.0
    for t, (state, taken, reward) in reversed(list(enumerate(episode))):
        G = reward + gamma * G
        advantage = G - baseline.get(state, 0.0)
        for action, chance in softmax(theta, state, world.actions_at(state)).items():
            gradient[state, action] += gamma**t * advantage * ((action == taken) - chance)
    return dict(gradient)


def exact_gradient(env: MDP, theta: Mapping[Label, float], gamma: float = 1.0) -> Values:
    """The slope of the start's value in each preference: visits(s) pi(a | s) (q(s, a) - v(s)).

    >>> import mclib as mc
    >>> exact_gradient(mc.envs.random_walk(1), {})
    {('A', 'left'): -0.25, ('A', 'right'): 0.25}
    """
    policy = softmax_policy(env, theta)
    pi = policy.probabilities
    advantage = (
        exact.action_values(env, policy, gamma).array - exact.values(env, policy, gamma).array[:, None]
    )
    advantage = np.nan_to_num(advantage)  # NaN marks a pair that is forbidden, or that no episode can reach

    # The expected discounted visits obey the Bellman equations with every arrow reversed.
    chance = pi.take(env.pair) * env.probability
    onward = (env.successor != END) & reachable(env, pi)[env.state]
    visits = exact.solve_bellman(env.successor[onward], env.state[onward], gamma * chance[onward], env.start)
    return Values(env.states, env.actions, visits[:, None] * pi * advantage)


def _play(world: World, theta: Mapping[Label, float], rng: np.random.Generator) -> list[Step]:
    episode, state = [], world.reset(rng)
    for _ in range(MOST_STEPS):
        action = draw_action(softmax(theta, state, world.actions_at(state)), rng.random())
        check_result(result := world.step(state, action, rng))
        following, reward, done = result
        if not math.isfinite(reward):
            raise InputError(f"Action {action!r} in state {state!r} gave the reward {reward}.")
        episode.append((state, action, reward))
        if done:
            return episode
        state = following
    raise NeverEndsError(
        f"An episode was still going after {MOST_STEPS:,} steps. A large step can lock the policy into a loop: "
        "lower alpha, or give the world a deadline."
    )
