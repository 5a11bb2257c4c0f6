"""The three boxes of chapter 4. Each repeats four steps: play, return, update, improve.

They play a batch of episodes between improvements, so `G`, `W` and `t` are arrays over the steps of many episodes,
and `pair` numbers each step's state and action.
"""

import warnings
from collections.abc import Iterable

from mclib.control.learned import Learned
from mclib.control.training import Epsilon, Training, Watcher
from mclib.core.kernels import first_visits, product_after
from mclib.core.labels import Seed, name_some
from mclib.core.policy import first_choices
from mclib.core.simulation import World

DEPARTURES = 1
HEAVIEST = 1e100  # a weight this large outweighs all that a pair will ever see, and more could overflow


def easing_off(episode: int) -> float:
    """The default epsilon: generous while a poor route could still become a habit, and 0.1 from then on.

    >>> easing_off(0), easing_off(1_500), easing_off(12_000)
    (0.5, 0.25, 0.1)
    """
    return max(0.1, 0.5 / (1 + episode / 500) ** 0.5)


def exploring_starts(
    env: World,
    episodes: int | None = None,
    rng: Seed = None,
    *,
    gamma: float = 1.0,
    steps: int | None = None,
    batch_size: int | None = None,
    recency: float | None = None,
    max_steps: int | None = None,
    snapshots: Iterable[int] = (),
    watch: Watcher | None = None,
) -> Learned:
    """Begin each episode with a state and an action chosen at random, and act greedily from there.

    At the first visit to a pair in each episode, Q <- Q + (G - Q) / N, where old returns fade from N unless
    `recency` is 0. It needs an MDP, or a `Simulator` with `start_anywhere`.

    >>> import mclib as mc
    >>> exploring_starts(mc.envs.blackjack(), 100_000, rng=0).policy[20, 10, False]
    {'stick': 1.0}
    """
    run = Training(env, episodes, rng, gamma, steps, batch_size, recency, max_steps, watch, anywhere=True)
    agent = run.agent
    for batch in run.batches(0.0, snapshots):
        for played in batch:  # play
            G = agent.returns(played, gamma)  # return
            t = played.complete(first_visits(played.pair, played.offsets))
            agent.average_in(played.pair[t], G[t])  # update
        agent.improve()  # improve
    return run.result()


def epsilon_greedy(
    env: World,
    episodes: int | None = None,
    rng: Seed = None,
    *,
    epsilon: Epsilon = easing_off,
    gamma: float = 1.0,
    steps: int | None = None,
    batch_size: int | None = None,
    recency: float | None = None,
    max_steps: int | None = None,
    snapshots: Iterable[int] = (),
    watch: Watcher | None = None,
) -> Learned:
    """Act at random with probability epsilon, and learn the action values of the policy that does so.

    At the first visit to a pair in each episode, Q <- Q + (G - Q) / N, where old returns fade from N unless
    `recency` is 0.

    `epsilon` is a number, or a function of the episode's number k = 1, 2, ..., asked at the start of each batch.
    The result's `policy` has stopped exploring; `policy.soften(env, epsilon)` is the one that Q describes.

    >>> import mclib as mc
    >>> maze = mc.envs.maze()
    >>> round(mc.exact.start_value(maze, epsilon_greedy(maze, 10_000, rng=0).policy))
    7
    """
    run = Training(env, episodes, rng, gamma, steps, batch_size, recency, max_steps, watch)
    agent = run.agent
    for batch in run.batches(epsilon, snapshots):
        for played in batch:  # play
            G = agent.returns(played, gamma)  # return
            t = played.complete(first_visits(played.pair, played.offsets))
            agent.average_in(played.pair[t], G[t])  # update
        agent.improve()  # improve
    return run.result()


def off_policy(
    env: World,
    episodes: int | None = None,
    rng: Seed = None,
    *,
    epsilon: Epsilon | None = None,
    gamma: float = 1.0,
    steps: int | None = None,
    batch_size: int | None = None,
    recency: float | None = None,
    max_steps: int | None = None,
    snapshots: Iterable[int] = (),
    watch: Watcher | None = None,
) -> Learned:
    """Behave epsilon-greedily, and learn the greedy policy's action values by weighted importance sampling.

    At every visit, C <- C + W and Q <- Q + (W / C) (G - Q), where W is the product of pi / b over the later steps.

    W is 0 before the last departure from the target, so it learns from the ends of episodes, and even with
    discounting finds only policies that end. Unless you set `batch_size`, two things make those ends longer. The
    target shares ties, and the default epsilon, `easing_off`, is lowered until a long episode has about one departure.

    >>> import mclib as mc
    >>> round(off_policy(mc.envs.maze(), 10_000, rng=0).q[(7, 7), "left"])
    7
    """
    run = Training(env, episodes, rng, gamma, steps, batch_size, recency, max_steps, watch, must_end=True)
    agent = run.agent
    departures = DEPARTURES if epsilon is None and batch_size is None else None
    for batch in run.batches(easing_off if epsilon is None else epsilon, snapshots, departures):
        for played in batch:  # play
            pair, b = played.pair, agent.propensities(played.pair, run.epsilon)
            G = agent.returns(played, gamma)  # return
            if batch_size == 1:  # the box: the target follows Q during the backward pass
                weight = 1.0
                for step, taken in reversed(list(enumerate(pair.tolist()))):
                    if step < len(pair) - len(played.cuts):
                        agent.average_in_one(taken, G[step], weight)  # update
                    if taken != agent.best_beside(taken)[0]:
                        break
                    weight = min(weight / b[step], HEAVIEST)
            else:  # the target holds still, since the last steps of many episodes would mislead on their own
                pi = agent.policy if batch_size is None else first_choices(agent.policy)
                W = product_after(pi.take(pair) / b, played.offsets)
                t = played.complete((W > 0).nonzero()[0])
                agent.average_in(pair[t], G[t], W[t])  # update
        agent.improve()  # improve
    learned = run.result()
    if gamma < 1 and learned.held_back:
        warnings.warn(
            f"Never ending the episode looks best from {name_some(learned.held_back)}, but off-policy control "
            "can only learn a policy that ends. If a loop may really be best, use epsilon_greedy.",
            stacklevel=2,
        )
    return learned
