"""Write Blackjack's rules as a step function, and estimate its values by playing."""

import math
from collections import Counter, defaultdict

import numpy as np

import mclib as mc
from mclib.course import Agent, Code, Finding, mistake

from .._agents import (
    BUDGET,
    LIBRARY,
    STICK_ON_20,
    Budget,
    any_seed,
    budget_finding,
    follow,
    judge_values,
    practice,
    quoted,
    sticking_from,
    watch,
)

CALLS = 1_000
STEPS = 15_000
ERROR = 0.125
UNLIKELY, IMPOSSIBLE = 9, 20  # as `surprise` measures them


def random_card(rng):
    """From an endless deck. An ace is 1, and a jack, queen or king is 10."""
    return min(int(rng.random() * 13) + 1, 10)


def with_card(total, usable, card):
    low = total - 10 * usable + card  # with every ace as 1
    usable = (usable or card == 1) and low <= 11
    return low + 10 * usable, usable


def blackjack_step(state, action, rng):
    """Return (next_state, reward, done). When the hand is over, next_state is None."""
    total, dealer, usable = state
    if action == "hit":
        total, usable = with_card(total, usable, random_card(rng))
        return (None, -1, True) if total > 21 else ((total, dealer, usable), 0, False)
    theirs, their_ace = with_card(0, False, dealer)
    while theirs < 17:
        theirs, their_ace = with_card(theirs, their_ace, random_card(rng))
    return None, 1 if theirs > 21 or total > theirs else 0 if total == theirs else -1, True


def step_with_lists(state, action, rng):
    def worth(cards):
        return sum(cards) + 10 * (1 in cards and sum(cards) <= 11)

    total, dealer, usable = state
    if action == "stick":
        cards = [dealer]
        while worth(cards) <= 16:
            cards.append(random_card(rng))
        return state, float(np.sign(total - worth(cards) * (worth(cards) <= 21))), True
    cards = [*([1, total - 11] if usable else [total]), random_card(rng)]
    bust = worth(cards) > 21
    return (worth(cards), dealer, worth(cards) > sum(cards)), -float(bust), bust


@mistake("A hand with a usable ace cannot go bust on one card. What becomes of the ace?")
def ace_stays_eleven(state, action, rng):
    if action == "stick" or not state[2]:
        return blackjack_step(state, action, rng)
    total = state[0] + random_card(rng)
    return (None, -1, True) if total > 21 else ((total, *state[1:]), 0, False)


@mistake("Your hands are never drawn. What does it pay when the two totals are equal?")
def draws_lose(state, action, rng):
    following, reward, done = blackjack_step(state, action, rng)
    return following, -1 if done and reward == 0 else reward, done


@mistake("On a total below 17 you never win. The dealer can go bust too.")
def dealer_never_bust(state, action, rng):
    return (None, -1, True) if action == "stick" and state[0] < 17 else blackjack_step(state, action, rng)


@mistake(
    "Your odds are off when the dealer shows an ace. The dealer's ace counts as 11 too, for as long as it can."
)
def dealer_ace_is_one(state, action, rng):
    if action == "hit":
        return blackjack_step(state, action, rng)
    theirs = state[1]
    while theirs < 17:
        theirs += random_card(rng)
    return None, 1 if theirs > 21 or state[0] > theirs else 0 if state[0] == theirs else -1, True


def situations(rng):
    """Each rule decides the outcome of at least one of the first. The rest are there so that no list will do."""
    chosen = [
        ((17, 7, False), "stick"),
        ((13, 6, False), "stick"),
        ((19, 9, True), "stick"),
        ((21, 1, False), "stick"),
    ]
    chosen += [((18, 1, False), "stick"), ((17, 1, False), "stick"), ((17, 6, False), "stick")]
    chosen += [
        ((12, 5, False), "hit"),
        ((20, 3, False), "hit"),
        ((16, 2, True), "hit"),
        ((21, 10, True), "hit"),
    ]
    for action in ("hit", "stick") * 2:
        chosen.append(((int(rng.integers(12, 22)), int(rng.integers(2, 11)), bool(rng.integers(2))), action))
    return chosen, any_seed(rng)


def count_outcomes(step, chosen, seed):
    rng, counts = np.random.default_rng(seed), []
    for state, action in chosen:
        counts.append(Counter())
        for _ in range(CALLS):
            match result := step(state, action, rng):
                case (_, reward, done) if done:
                    counts[-1][None, reward] += 1
                case (tuple(following), reward, _):
                    counts[-1][following, reward] += 1
                case _:
                    return {"result": result}
    return counts


def surprise(share, chance):
    """By Chernoff's bound, a share of the calls this far from its chance has a probability under exp(-surprise)."""
    pairs = [(share, chance), (1 - share, 1 - chance)]
    return CALLS * sum(seen * math.log(seen / max(due, 1e-12)) for seen, due in pairs if seen > 0)


def judge_step(counts, chosen, seed):
    if isinstance(counts, dict):
        form = "`(next_state, reward, done)`, in which a state is a tuple"
        return Finding(False, f"Return {form}. You returned {quoted(counts['result'])}.", badness=1)
    faults = []
    for (state, action), seen in zip(chosen, counts, strict=True):
        exact = Counter()
        for chance, following, reward in mc.envs.blackjack().outcomes(state, action):
            exact[following, reward] += chance
        for outcome in [*seen, *exact]:
            share, chance = seen.get(outcome, 0) / CALLS, exact[outcome]
            if (size := surprise(share, chance)) > UNLIKELY:
                following, reward = outcome
                what = f"goes on to {quoted(following)}" if following else "ends"
                summary = (
                    f"After `{action!r}` in `{state}`, your hand {what} with the reward {quoted(reward)} in "
                    f"{share:.1%} of {CALLS:,} calls. By the rules, the chance of that is {chance:.1%}."
                )
                suspect = broken_rule(state, action, seen)
                faults.append((size, Finding(False, summary, suspect, badness=size / IMPOSSIBLE)))
    if faults:
        return max(faults, key=lambda fault: fault[0])[1]
    return Finding(
        True, f"In {len(chosen)} situations, each outcome came as often as the rules say, to within chance."
    )


def broken_rule(state, action, seen):
    if action == "hit":
        return ace_stays_eleven if state[2] and (None, -1) in seen else None
    if state[0] < 17:
        return dealer_never_bust if (None, 1) not in seen else None
    if (None, 0) not in seen:
        return draws_lose
    return dealer_ace_is_one if state[1] == 1 else None


def hand_under(world, policy, rng):
    state, done, hand = world.reset(rng), False, []
    while not done:
        [action] = policy(state)
        following, reward, done = world.step(state, action, rng)
        hand.append((state, reward))
        state = following
    return hand


def estimate_values(world, policy, rng):
    """Play within the budget, and return {state: estimated value}."""
    V, N = defaultdict(float), defaultdict(int)
    while world.steps_left > 0:
        G = 0.0
        for state, reward in reversed(hand_under(world, policy, rng)):
            G += reward
            N[state] += 1
            V[state] += (G - V[state]) / N[state]
    return V


def values_by_temporal_difference(world, policy, rng):
    V, N, done = Counter(), Counter(), True
    while world.steps_left > 0:
        if done:
            state = world.reset(rng)
        following, reward, done = world.step(state, next(iter(policy(state))), rng)
        N[state] += 1
        V[state] += (reward + (0 if done else V[following]) - V[state]) / N[state]
        state = following
    return V


@mistake(
    "Each of your estimates is a single return: 1, 0 or -1. Average all the returns that follow a state."
)
def one_return(world, policy, rng):
    V = {}
    while world.steps_left > 0:
        hand = hand_under(world, policy, rng)
        V.update({state: hand[-1][1] for state, _ in hand})
    return V


@mistake(
    "Your estimates are those of the next reward alone. A state is worth the whole return that follows it."
)
def reward_for_return(world, policy, rng):
    rewards = defaultdict(list)
    while world.steps_left > 0:
        for state, reward in hand_under(world, policy, rng):
            rewards[state].append(reward)
    return {state: np.mean(each) for state, each in rewards.items()}


@mistake(
    "Your estimates are all close to 0. Divide by the number of visits to each state, not by the number of hands."
)
def divided_by_hands(world, policy, rng):
    totals, hands = defaultdict(float), 0
    while world.steps_left > 0:
        hand, hands = hand_under(world, policy, rng), hands + 1
        for state, _ in hand:
            totals[state] += hand[-1][1]
    return {state: total / hands for state, total in totals.items()}


def play_hands(estimate, limits, seed):
    return watch(estimate, mc.envs.blackjack(), STEPS, seed, sticking_from(limits))


def judge_estimates(report, limits, seed):
    if finding := budget_finding(report):
        return finding
    env = mc.envs.blackjack()
    policy = mc.Policy.from_rule(env, sticking_from(limits))
    chances, answer = policy.probabilities, report["answer"]
    given = [answer.get(state) if isinstance(answer, dict) else None for state in env.states]
    tendencies = {
        one_return: np.array([value if value in (-1, 1) else 0 for value in given]),
        reward_for_return: np.nansum(chances * env.expectation(env.reward), axis=1),
    }
    if not any(value in (-1, 1) for value in given[:100]):
        tendencies = {
            divided_by_hands: np.zeros(len(given)),
            reward_for_return: tendencies[reward_for_return],
        }
    return judge_values(
        env, answer, mc.exact.values(env, policy).array, follow(env, chances, 20)[0], ERROR, tendencies
    )


QUESTIONS = [
    Agent(
        "prediction-agent-step",
        """
        Write the rules of Blackjack as a world's `step`. A state is `(total, dealer's card, usable ace)`, with a total
        from 12 to 21. An ace counts as 11 for as long as that keeps the hand at 21 or below, and is then *usable*.

        - After `"hit"` you take one card. If that takes you above 21, a usable ace now counts as 1. If you are still
          above 21 you lose, with the reward $-1$. Otherwise the hand goes on, with the reward 0.
        - After `"stick"` the dealer, who holds only the card shown, takes cards until the total is at least 17,
          counting aces as you do. A dealer above 21 loses. Otherwise the higher total wins. The reward is 1 for
          a win, 0 for equal totals and $-1$ for a loss.

        Your function is called thousands of times, and how often each outcome comes is compared with its exact chance.
        """,
        title="Write the rules of Blackjack",
        section="prediction-sample-mean",
        points=3,
        solution=blackjack_step,
        alternative=step_with_lists,
        mistakes=[ace_stays_eleven, draws_lose, dealer_never_bust, dealer_ace_is_one],
        supplied=[random_card],
        forbidden=[mc.MDP.step, mc.MDP.outcomes],
        examples=[((18, 6, False), "stick", Code("np.random.default_rng(0)"))],
        cases=situations,
        driver=count_outcomes,
        judge=judge_step,
        explanation="You needed no probability but that of one card. The chance of winning on 18 against a 6 "
        "takes pages to "
        "work out, and Monte Carlo never asks for it.",
    ),
    Agent(
        "prediction-agent-values",
        f"Estimate the values of a Blackjack policy by playing for {STEPS:,} steps, with $\\gamma = 1$. "
        f"`policy(state)` gives "
        f'either `{{"hit": 1.0}}` or `{{"stick": 1.0}}`. {BUDGET}\n\n'
        "Return a dictionary from state to value. Any method will do that you write yourself. Its root mean "
        "squared error "
        f"against the exact values must be at most {ERROR}, with more weight on the states that come up more often.\n\n"
        f"To try it, use the world `Budget(mc.envs.blackjack(), {STEPS:_})`, a copy of the chapter's "
        "`stick_on_20`, and `np.random.default_rng(0)`.",
        title="Your estimates of Blackjack",
        section="prediction-blackjack",
        points=3,
        solution=estimate_values,
        alternative=values_by_temporal_difference,
        mistakes=[one_return, reward_for_return, divided_by_hands],
        supplied=[Budget],
        forbidden=LIBRARY,
        examples=practice("mc.envs.blackjack()", STEPS, Code(STICK_ON_20)),
        cases=lambda rng: (rng.integers(19, 22, size=10).tolist(), any_seed(rng)),
        driver=play_hands,
        judge=judge_estimates,
        explanation="About 200 states share the steps, so each has some 75 returns. With a standard deviation of "
        r"about 0.8, the error is near $0.8 / \sqrt{75} \approx 0.09$.",
    ),
]
