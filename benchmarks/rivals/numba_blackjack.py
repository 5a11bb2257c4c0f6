"""Blackjack with first-visit prediction as one compiled loop: about as fast as this work can be done."""

import json

import numba
import numpy as np

from benchmarks.timing import cheapest

EPISODES = 5_000_000


@numba.njit
def card(rng):
    return min(int(rng.random() * 13) + 1, 10)


@numba.njit
def best_total(low, has_ace):
    return low + 10 if has_ace and low <= 11 else low


@numba.njit
def predict(episodes, rng):
    totals, counts = np.zeros((22, 11, 2)), np.zeros((22, 11, 2))
    visited = np.empty((22, 2), np.int64)
    earned = 0.0
    for _ in range(episodes):
        first, second, shown, hidden = card(rng), card(rng), card(rng), card(rng)
        low, ace = first + second, first == 1 or second == 1
        natural = best_total(low, ace) == 21
        steps = 0
        total = best_total(low, ace)
        while total <= 21:
            if total >= 12:
                visited[steps, 0], visited[steps, 1] = total, total != low
                steps += 1
            if total >= 20:
                break
            drawn = card(rng)
            low, ace = low + drawn, ace or drawn == 1
            total = best_total(low, ace)
        reward = -1.0
        if total <= 21:
            low, ace = shown + hidden, shown == 1 or hidden == 1
            wins_outright = natural and best_total(low, ace) != 21
            while best_total(low, ace) < 17:
                drawn = card(rng)
                low, ace = low + drawn, ace or drawn == 1
            theirs = best_total(low, ace)
            reward = 1.0 if wins_outright or theirs > 21 else np.sign(total - theirs)
        for step in range(steps):
            totals[visited[step, 0], shown, visited[step, 1]] += reward
            counts[visited[step, 0], shown, visited[step, 1]] += 1
        earned += reward
    return totals / np.maximum(counts, 1), earned / episodes


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    _, mean = predict(EPISODES, generator)
    print(json.dumps({"rate": EPISODES / cheapest(lambda: predict(EPISODES, generator)), "mean": mean}))
