"""How often right methods fail one run of each exercise on agents, and how often known mistakes pass one."""

import pickle
import time
from collections import defaultdict
from functools import partial

import numpy as np
from scipy.stats import beta

from benchmarks import Row
from mccourse.runner.execution import arguments, namespace
from mccourse.runner.serialization import plain
from mclib.course import CHAPTERS, Agent

RUNS, WRONG_RUNS = 150, 20
TITLE = "Exercises on agents"
METHOD = """
Each method plays single runs of an exercise, from fresh seeds and worlds. The right ones are the published solution,
a second answer such as Q-learning, and the chapter's algorithms with several settings. A mark is lost if every one
of the exercise's tries fails, and the tries are independent, so the chance is that of one failure to the power of the
tries. The bound takes the upper end of a one-sided 95% Clopper-Pearson interval for the method that failed most, and
adds up an exercise's two parts, where it has a second game for prizes. The time is the processor time of one run of
the published solution.

Five exercises stop early, with no further try, after a result far below their bar. For the three that judge an error
or a value, the table gives the distance of that point from the nearest right method's mean, in standard deviations; a
normal tail is under one in a million from 4.8. For Blackjack's rules, Chernoff's bound puts the chance under 3e-07.
The choice from a log stops at three wrong choices of eight, and a normal approximation gives each a chance under 0.002.
"""


def on_policy(world, rng, *, epsilon, step_size=0.0, longest=np.inf, exploring_starts=False):
    """First-visit control as a student might write it from chapter 4. `epsilon` is a function of the episode."""
    Q, N, k = defaultdict(float), defaultdict(int), 0
    while world.steps_left > 0:
        state, done, episode = (world.start_anywhere if exploring_starts else world.reset)(rng), False, []
        k += 1
        while not done and len(episode) < longest:
            actions = world.actions_at(state)
            if rng.random() >= epsilon(k) and (episode or not exploring_starts):
                best = max(Q[state, action] for action in actions)
                actions = [action for action in actions if Q[state, action] == best]
            action = actions[int(rng.random() * len(actions))]
            following, reward, done = world.step(state, action, rng)
            episode.append((state, action, reward))
            state = following
        G, first = 0.0, {}
        for state, action, reward in reversed(episode):
            first[state, action] = G = reward + G
        for pair, G in first.items():
            N[pair] += 1
            Q[pair] += max(step_size, 1 / N[pair]) * (G - Q[pair])
    return {s: max(world.actions_at(s), key=lambda a: Q[s, a] if (s, a) in N else -np.inf) for s, _ in N}


def easing(k):
    return max(0.1, 1 / (1 + k / 200))


def fitted_model(log, candidates):
    """Choose by dynamic programming on the outcomes that the log shows for each state and order."""
    outcomes = defaultdict(list)
    for season in log:
        following = [step[0] for step in season[1:]] + [None]
        for (state, order, reward, _), after in zip(season, following, strict=True):
            outcomes[state, order].append((reward, after))

    def start_value(policy):
        V = defaultdict(float)
        for state, order in sorted(outcomes, key=lambda pair: pair[0][1]):  # the last day first
            Q = np.mean([reward + V[after] for reward, after in outcomes[state, order]])
            V[state] += policy(state).get(order, 0) * Q
        return V[log[0][0][0]]

    return int(np.argmax([start_value(policy) for policy in candidates]))


BOX = partial(on_policy, epsilon=lambda k: 0.1)
STARTS = partial(on_policy, epsilon=lambda k: 0, exploring_starts=True)
REPAIRED = partial(on_policy, epsilon=easing, step_size=0.05, longest=200)
STEADY = partial(on_policy, epsilon=lambda k: 0.3, step_size=0.05, longest=200)
CHAPTER = partial(on_policy, epsilon=lambda k: 300 / (300 + k), step_size=0.05, longest=200)
DECAYING = partial(on_policy, epsilon=lambda k: 300 / (300 + k))
WITH_LOOPS, WITHOUT_LOOPS = [REPAIRED, STEADY, CHAPTER], [BOX, STARTS]
OTHER_METHODS = {
    "control-agent-blackjack": [*WITHOUT_LOOPS, DECAYING],
    "control-agent-maze": WITH_LOOPS,
    "control-agent-racetrack": WITH_LOOPS,
    "inventory-agent-shop": WITHOUT_LOOPS,
    "inventory-agent-choose": [fitted_model],
}


def findings(trial, method, runs):
    rng, found = np.random.default_rng(2), []
    for _ in range(runs):
        case = arguments(pickle.dumps(trial.cases(rng)), namespace())
        found.append(trial.judge(plain(trial.driver(method, *case)), *case))
    return found


def rows_of(asked):
    start = time.process_time()
    right = [[findings(trial, asked.solution, RUNS)] for trial in asked.trials]
    seconds = (time.process_time() - start) / RUNS
    bound, counts = 0.0, []
    for trial, results in zip(asked.trials, right, strict=True):
        methods = [asked.alternative, *OTHER_METHODS.get(asked.id, [])]
        results += [findings(trial, method, RUNS) for method in methods]
        failures = [sum(not finding.passed for finding in each) for each in results]
        bound += beta.ppf(0.95, max(failures) + 1, RUNS - max(failures)) ** asked.tries
        counts.append(", ".join(map(str, failures)))
    measured = (
        f"fail {', and for prizes '.join(counts)} of {RUNS} runs; all {asked.tries} tries under {bound:.0e}"
    )
    badness = np.array([[finding.badness for finding in each] for each in right[0]])
    margin = np.min((1 - badness.mean(axis=1)) / badness.std(axis=1)) if badness.all() else np.inf
    if badness.all():
        measured += f"; early stop {margin:.1f} deviations away"
    met = bool(bound < 1e-6 and margin > 4.8 and badness.max() < 1)
    yield Row(f"{asked.title} ({seconds:.2f} s): {len(badness)} right methods", measured, "under 1e-06", met)

    passes, named = [], 0
    for known in asked.mistakes:
        runs = zip(*(findings(trial, known, WRONG_RUNS) for trial in asked.trials), strict=True)
        first_failures = [next((each for each in run if not each.passed), None) for run in runs]
        passes.append(first_failures.count(None))
        named += sum(finding.suspect is known for finding in first_failures if finding)
    yield Row(
        f"Its {len(passes)} known mistakes",
        f"pass {', '.join(map(str, passes))} of {WRONG_RUNS} runs; named in {named} of {WRONG_RUNS * len(passes)}",
    )


def measure():
    agents = [asked for chapter in CHAPTERS for asked in chapter.graded if isinstance(asked, Agent)]
    return [row for asked in agents for row in rows_of(asked)]
