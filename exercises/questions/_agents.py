"""What the exercises on agents share: a world with a budget, and the means to judge what was learned in it."""

import math
import random
import re
import reprlib
from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np

import mclib as mc
from mclib.core import svg
from mclib.course import Code, Finding

# The learner writes the method, so neither the library's methods nor its exact answers may do the work.
LIBRARY = [
    mc.predict,
    mc.exact.values,
    mc.exact.optimal,
    mc.control.exploring_starts,
    mc.control.epsilon_greedy,
    mc.control.off_policy,
]
BUDGET = """\
The world has `reset(rng)`, `step(state, action, rng)` and `actions_at(state)`, as in chapter 1, and counts down
`world.steps_left`. Start episodes for as long as that is above 0: the last one may finish."""
STICK_ON_20 = 'lambda state: {"stick" if state[0] >= 20 else "hit": 1.0}'
CURVE_POINTS = 15
LATE_STEPS = 6_000
PANEL = 320


class Budget:
    """A world that can be reset and stepped, until `steps_left` runs out."""

    def __init__(self, world, steps):
        self.steps_left, self._spare = steps, steps // 10
        self._reset, self._step = world.reset, world.step
        self.actions_at, self.start_anywhere = world.actions_at, world.start_anywhere

    def reset(self, rng):
        return self._reset(rng)

    def step(self, state, action, rng):
        self.steps_left -= 1
        if self.steps_left < -self._spare:
            raise TimeoutError("the budget of steps is used up")
        return self._step(state, action, rng)


class Watched(Budget):
    """It also notes what the agent does, so that the feedback can say why it did not learn."""

    def __init__(self, world, steps, seed):
        super().__init__(world, steps)
        # The world's luck is its own, so no agent can rig it. Python's generator is also the quicker for one number.
        self._luck = random.Random(seed)
        self._steps, self._total, self._began = steps, 0.0, steps
        self._late_from, self._late = min(steps // 2, LATE_STEPS), []
        self._ends = [(steps, 0.0)]  # the steps left and the total reward, after each episode

    def reset(self, rng):
        if self._began != self.steps_left:
            self._end_episode()
        return self._reset(self._luck)

    def step(self, state, action, rng):
        self.steps_left = left = self.steps_left - 1
        if left < self._late_from:
            if left < -self._spare:
                raise TimeoutError("the budget of steps is used up")
            self._late.append((state, action))
        result = _, reward, done = self._step(state, action, self._luck)
        self._total += reward
        if done:
            self._end_episode()
        return result

    def _end_episode(self):
        self._began = self.steps_left
        self._ends.append((self._began, self._total))

    def _hardly_explores(self):
        """Whether, late in its run, the agent took one action only in most of the states that it often met."""
        taken = {}
        for (state, _), count in Counter(self._late).items():
            if len(self.actions_at(state)) > 1:
                taken.setdefault(state, []).append(count)
        often = [counts for counts in taken.values() if sum(counts) >= 50]
        return sum(len(counts) == 1 for counts in often) > 0.7 * len(often)

    def record(self):
        if (unfinished := self._began - self.steps_left) or len(self._ends) == 1:
            self._end_episode()
        episodes = max(1, len(self._ends) // CURVE_POINTS)
        left, total = np.transpose(self._ends[::episodes])
        return {
            "steps": self._steps,
            "used": self._steps - self.steps_left,
            "unfinished": unfinished,
            "hardly explores": self._hardly_explores(),
            "curve": (self._steps - left[1:], np.diff(total) / episodes),
        }


def watch(agent, world, steps, seed, *given):
    """Call `agent(world, *given, rng)` within a budget, and return its answer with a record of what it did."""
    watched = Watched(world, steps, seed)
    try:
        report = {"answer": agent(watched, *given, np.random.default_rng(seed))}
    except TimeoutError:
        report = {}
    return report | watched.record()


def practice(world, steps, *given):
    """The example on which an assessed paper's check runs an agent. `world` is an expression."""
    return [(Code(f"Budget({world}, {steps})"), *given, Code("np.random.default_rng(0)"))]


def any_seed(rng):
    return int(rng.integers(2**31))


def sticking_from(limits):
    """The Blackjack policy that sticks from a total that depends on the dealer's card."""
    return lambda state: {"stick" if state[0] >= limits[state[1] - 1] else "hit": 1.0}


def quoted(value):
    return "`" + reprlib.repr(value).replace("`", "'") + "`"


def budget_finding(report, looping=None):
    """What went wrong with the budget, if anything did. `looping` is the mistake of an episode without end."""
    steps = report["steps"]
    if "answer" not in report and report["unfinished"] > steps // 10:
        return Finding(
            False, f"Your last episode had not ended after {report['unfinished']:,} steps.", looping
        )
    if "answer" not in report:
        advice = "Start a new episode only while `world.steps_left > 0`."
        return Finding(False, f"Your agent went on after its {steps:,} steps were used up. {advice}")
    if report["used"] < steps // 20:
        summary = (
            f"Your agent took only {report['used']:,} of its {steps:,} steps. It has to learn by playing."
        )
        return Finding(False, summary, badness=1)
    return None


def unknown_states(env, answer, wanted):
    """Why an answer is not a dictionary whose keys are this world's states, or an empty string."""
    if not isinstance(answer, Mapping) or not answer:
        return f"Return a dictionary from each state to {wanted}. Yours is {quoted(answer)}."
    known = set(env.states)
    for state in answer:
        if state not in known:
            return f"Each key should be a state, such as {quoted(env.states[0])}. One of yours is {quoted(state)}."
    return ""


def is_number(value):
    return isinstance(value, int | float) and math.isfinite(value)


def judge_values(env, answer, exact, weights, allowed, limits):
    """Judge estimates by their root mean square error, in which a state counts by its weight.

    `limits` maps each known mistake to the values that it tends to. The nearest is suspected, if it is near.
    """
    if problem := unknown_states(env, answer, "its estimated value"):
        return Finding(False, problem, badness=1)
    for value in answer.values():
        if not isinstance(value, int | float):
            return Finding(
                False, f"Each value should be one number. One of yours is {quoted(value)}.", badness=1
            )
    given = [answer.get(state) for state in env.states]
    estimates = np.clip([value if is_number(value) else 0.0 for value in given], -1e9, 1e9)

    def distance(values):
        return math.sqrt(np.average((estimates - values) ** 2, weights=weights))

    error = distance(exact)
    summary = (
        f"Your estimates have a root mean squared error of {error:.3f}, and at most {allowed} is allowed."
    )
    figure = partial(values_picture, env, estimates, exact)
    badness = error / (1.2 * allowed)  # a mean over 200 states varies little from run to run
    if error <= allowed:
        return Finding(True, summary, None, figure, badness)
    worst = int(np.argmax(weights * (estimates - exact) ** 2))
    state = env.states[worst]
    summary += f" For `{state}` you have {estimates[worst]:.2f}, where the value is {exact[worst]:.2f}."
    nearest = min(limits, key=lambda known: distance(limits[known]))
    suspect = nearest if distance(limits[nearest]) < 0.8 * error else None
    return Finding(False, summary, suspect, figure, badness)


def follow(env, chances, horizon):
    """Over `horizon` steps: the expected visits to each state, the expected return, and the chance of no end."""
    chance = chances[env.state, env.action] * env.probability
    going = (chance > 0) & (env.successor >= 0)
    origin, destination, size = env.state[going], env.successor[going], len(env.states)
    here, visits = env.start, np.zeros(size)
    for _ in range(horizon):
        if not here.any():
            break
        visits = visits + here
        here = np.bincount(destination, here[origin] * chance[going], size)
    return visits, float(visits[env.state] @ (chance * env.reward)), float(here.sum())


def read_policy(env, answer):
    """The table of probabilities that an answer gives. A state that it leaves out is played at random."""
    if problem := unknown_states(env, answer, "the action to take there"):
        raise ValueError(problem)
    chances = mc.Policy.uniform(env).probabilities.copy()
    for state, action in answer.items():
        if not (allowed := env.actions_at(state)):
            continue
        if action not in allowed:
            raise ValueError(
                f"In {quoted(state)} your policy has {quoted(action)}, and not one of {quoted(allowed)}."
            )
        chances[env.states.index(state)] = [each == action for each in env.actions]
    return chances


def side_by_side(panels):
    """One picture of several, each under its title, two to a row. A panel of None is left out."""
    shown = [(title, picture) for title, picture in panels.items() if picture]
    parts, top = [], 4
    for row in (shown[:2], shown[2:]):
        tallest = 0
        for place, (title, picture) in enumerate(row):
            width, height = map(float, re.search(r'viewBox="0 0 (\S+) (\S+)"', picture).groups())
            left, height = (
                8 + (PANEL + 16) * (place if len(row) > 1 else 0.5),
                min(PANEL, height * PANEL / width),
            )
            box = f'<svg x="{left}" y="{top + 28}" width="{PANEL}" height="{height:.0f}"'
            parts.append(svg.text(left + PANEL / 2, top + 12, title, font_weight=600, font_size=15))
            parts.append(re.sub(r"(max-)?width:[^;]*;", "", picture.replace("<svg", box, 1)))
            tallest = max(tallest, height + 40)
        top += tallest
    return svg.frame(2 * PANEL + 32, top, "; ".join(title for title, _ in shown), *parts)


def values_picture(env, estimates, exact):
    tables = {"Your estimates": estimates, "The exact values": exact}
    return side_by_side({title: mc.Values(env.states, None, table).svg() for title, table in tables.items()})


def policy_picture(env, chances, best, report, costly):
    steps, returns = np.array(report["curve"])
    curve = svg.curve(
        {"yours": (steps / 1000, returns)}, exact=best.start_value, x="thousands of steps", y="mean return"
    )
    yours = mc.Policy(env.states, env.actions, chances).svg(ring=costly)
    return side_by_side(
        {
            "Your policy" + (" (worst choices ringed)" if costly else ""): yours,
            "An optimal policy": best.policy.svg(),
            "While it learned, exploration included": curve,
        }
    )
