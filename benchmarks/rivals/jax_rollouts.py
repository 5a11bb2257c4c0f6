"""Rollouts alone, with no prediction, under `jit` and `vmap`. Compiling is not timed, and the best batch counts.

Each lane starts a new episode as soon as one ends, so no step is wasted on padding.
"""

import json
import sys

import gymnax
import jax
import jax.numpy as jnp
from gymnasium.envs.tabular.blackjack import BlackjackFunctional

from benchmarks.timing import cheapest

STEPS = 128


def blackjack():
    env = BlackjackFunctional()

    def step(state, key):
        draw, deal = jax.random.split(key)
        seen = env.observation(state, draw)
        action = (seen[0] < 20).astype(jnp.int32)
        following = env.transition(state, action, draw)
        reward, ended = env.reward(state, action, following, draw), following.done > 0
        following = jax.tree.map(lambda new, old: jnp.where(ended, new, old), env.initial(deal), following)
        return following, (seen, action, reward, ended)

    return env.initial, step


def frozen_lake():
    env, params = gymnax.make("FrozenLake-misc")

    def step(state, key):
        choose, move = jax.random.split(key)
        action = jax.random.randint(choose, (), 0, 4)
        seen, following, reward, ended, *_ = env.step(move, state, action, params)
        return following, (seen, action, reward, ended)

    return lambda key: env.reset(key, params)[1], step


def measure(reset, step, lanes):
    def lane(key):
        return jax.lax.scan(step, reset(key), jax.random.split(key, STEPS))[1]

    rollouts, keys = jax.jit(jax.vmap(lane, out_axes=1)), jax.random.split(jax.random.key(0), lanes)
    *_, reward, ended = rollouts(keys)
    seconds = cheapest(lambda: jax.block_until_ready(rollouts(keys)))
    return {"rate": int(ended.sum()) / seconds, "mean": float(reward.sum() / ended.sum())}


if __name__ == "__main__":
    world = {"blackjack": blackjack, "frozen_lake": frozen_lake}[sys.argv[1]]()
    results = [measure(*world, lanes) for lanes in (8_192, 32_768, 131_072)]
    print(json.dumps(max(results, key=lambda result: result["rate"])))
