"""Blackjack prediction as a tight loop of plain Python. Most of Gymnasium's time goes to drawing cards."""

import json
from collections import defaultdict
from random import Random

from benchmarks.timing import cheapest

EPISODES = 200_000
CARDS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10)


def predict():
    """Stick on 20. No state recurs in a hand, so every visit is a first visit. Returns the mean return."""
    random, totals, counts, won = Random(0).random, defaultdict(float), defaultdict(int), 0
    for _ in range(EPISODES):
        first, second, shown, hidden = (CARDS[int(13 * random())] for _ in range(4))
        total, ace, states = first + second, first == 1 or second == 1, []
        natural = ace and total == 11
        while total <= 21:
            worth = total + 10 if ace and total <= 11 else total
            states.append((worth, shown, worth != total))
            if worth >= 20:
                break
            card = CARDS[int(13 * random())]
            total, ace = total + card, ace or card == 1
        dealer, dealers_ace = shown + hidden, shown == 1 or hidden == 1
        if total > 21:
            reward = -1
        elif natural:
            reward = 0 if dealers_ace and dealer == 11 else 1
        else:
            while (theirs := dealer + 10 if dealers_ace and dealer <= 11 else dealer) < 17:
                card = CARDS[int(13 * random())]
                dealer, dealers_ace = dealer + card, dealers_ace or card == 1
            reward = 1 if theirs > 21 else (worth > theirs) - (worth < theirs)
        for state in states:
            totals[state] += reward
            counts[state] += 1
        won += reward
    return won / EPISODES


if __name__ == "__main__":
    print(json.dumps({"rate": EPISODES / cheapest(predict), "mean": predict()}))
