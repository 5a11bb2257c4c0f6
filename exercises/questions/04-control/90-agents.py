"""Learn Blackjack, a maze and a racetrack, in worlds that can only be stepped."""

import numpy as np

import mclib as mc
from mclib.course import Agent

from .._agents import LIBRARY, Budget, any_seed, practice, watch
from .._learners import (
    PRIZES,
    RULES,
    endless_episode,
    judge_policy,
    last_return_only,
    monte_carlo_control,
    never_explores,
    next_reward_only,
    prize_trial,
    q_learning,
    walks_in_circles,
)

BLACKJACK_STEPS = 30_000
MAZE_STEPS = 10_000
TRACK_STEPS = 10_000
BLACKJACK_LOSS = 0.05
PRACTICE_TRACK = r'mc.envs.racetrack("....G\n" * 2 + "..###\n" * 3 + "SS###")'


def learn_blackjack(world, rng):
    """Play within the budget, and return {state: action}."""
    return monte_carlo_control(world, rng, first_epsilon=0.5, last_epsilon=0.05)


def play_blackjack(agent, seed):
    return watch(agent, mc.envs.blackjack(), BLACKJACK_STEPS, seed)


def judge_blackjack(report, seed):
    suspects = [never_explores, last_return_only]
    return judge_policy(mc.envs.blackjack(), report, lambda best: BLACKJACK_LOSS, suspects, hopeless=0.07)


def learn_maze(world, rng):
    """Walk within the budget, and return {state: action}."""
    return monte_carlo_control(
        world, rng, first_epsilon=0.9, last_epsilon=0.1, least_step_size=0.02, longest=300
    )


def random_maze(rng):
    """Five cells by five, with a shortest walk of at least 8 steps."""
    while True:
        grid = np.where(rng.random((5, 5)) < 0.24, "#", ".")
        grid[0, 0], grid[-1, -1] = "G", "S"
        reached = grid == "G"
        for _ in range(grid.size):
            around = np.pad(reached, 1)
            reached |= (around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:]) & (
                grid != "#"
            )
        if np.count_nonzero(~reached) == np.count_nonzero(grid == "#") == 6:
            return "\n".join(map("".join, np.rot90(grid, rng.integers(4)))), any_seed(rng)


def play_maze(agent, layout, seed):
    return watch(agent, mc.envs.maze(layout), MAZE_STEPS, seed)


def judge_maze(report, layout, seed):
    return judge_policy(mc.envs.maze(layout), report, lambda best: 2, [never_explores, walks_in_circles])


def learn_racetrack(world, rng):
    """Drive within the budget, and return {state: action}."""
    return monte_carlo_control(
        world, rng, first_epsilon=0.6, last_epsilon=0.05, least_step_size=0.02, longest=300
    )


def random_track(rng):
    """One right-hand bend, with straights of different lengths."""
    up, along = rng.integers(2, 4, size=2)
    rows = ["." * (along + 1) + "G"] * 2 + [".." + "#" * along] * up + ["SS" + "#" * along]
    return "\n".join(rows), any_seed(rng)


def play_track(agent, layout, seed):
    return watch(agent, mc.envs.racetrack(layout), TRACK_STEPS, seed)


def judge_track(report, layout, seed):
    return judge_policy(
        mc.envs.racetrack(layout), report, lambda best: -1.5 * best, [never_explores, walks_in_circles]
    )


QUESTIONS = [
    Agent(
        "control-agent-blackjack",
        f"Write an agent that learns Blackjack in {BLACKJACK_STEPS:,} steps. {RULES} That must be within "
        f"{BLACKJACK_LOSS} of the best, which is $-0.043$ a hand. {PRIZES}\n\n"
        f"To try it, call `learn_blackjack(Budget(mc.envs.blackjack(), {BLACKJACK_STEPS:_}), "
        f"np.random.default_rng(0))`.",
        title="Your agent learns Blackjack",
        section="control-recipe",
        points=4,
        solution=learn_blackjack,
        alternative=q_learning,
        mistakes=[never_explores, next_reward_only, last_return_only],
        supplied=[Budget],
        forbidden=LIBRARY,
        examples=practice("mc.envs.blackjack()", BLACKJACK_STEPS),
        cases=lambda rng: (any_seed(rng),),
        further_trials=[prize_trial(lambda rng: "mc.envs.blackjack()", last_return_only)],
        tries=5,
        driver=play_blackjack,
        judge=judge_blackjack,
        explanation="Most hands are short, so each state is met a hundred times or so and a plain average does well. "
        "The states that stay wrong are those in which both actions are worth nearly the same, and they cost little.",
    ),
    Agent(
        "control-agent-maze",
        f"Write an agent that learns a maze of 5 by 5 cells, which it has never seen, in {MAZE_STEPS:,} steps. {RULES} "
        f"Its walk may be at most 2 steps longer than the shortest. {PRIZES}\n\n"
        "To try it, make a maze with `mc.envs.maze(mc.envs.random_layout(5, 5))`, and put it in a `Budget`.",
        title="Your agent learns a maze",
        section="control-recipe",
        points=4,
        solution=learn_maze,
        alternative=q_learning,
        mistakes=[endless_episode, walks_in_circles],
        supplied=[Budget],
        forbidden=LIBRARY,
        examples=practice('mc.envs.maze("G....\\n.#.#.\\n.....\\n.#.#.\\n....S")', MAZE_STEPS),
        cases=random_maze,
        further_trials=[prize_trial(lambda rng: f"mc.envs.maze({random_maze(rng)[0]!r})")],
        tries=5,  # with a constant step size, a right method is now and then caught in a loop just as it stops
        driver=play_maze,
        judge=judge_maze,
        explanation="A maze has loops, and the first returns come from a very poor policy. So explore much at first, "
        "limit the length of an episode, and keep the step size from shrinking to nothing. A maze this small "
        "forgives an agent that lacks one of these repairs. The chapter's larger maze does not.",
    ),
    Agent(
        "control-agent-racetrack",
        f"Write an agent that learns to drive round one bend of a small racetrack, in {TRACK_STEPS:,} steps. Not every "
        f"action is allowed in every state. {RULES} A lap may take at most 2.5 times as long as the fastest, on "
        f"average. {PRIZES}\n\n"
        f"To try it, put `{PRACTICE_TRACK}` in a `Budget`.",
        title="Your agent learns to race",
        section="control-racetrack",
        points=4,
        solution=learn_racetrack,
        alternative=q_learning,
        mistakes=[endless_episode, walks_in_circles],
        supplied=[Budget],
        forbidden=LIBRARY,
        examples=practice(PRACTICE_TRACK, TRACK_STEPS),
        cases=random_track,
        further_trials=[prize_trial(lambda rng: f"mc.envs.racetrack({random_track(rng)[0]!r})")],
        tries=5,
        driver=play_track,
        judge=judge_track,
        explanation="The same agent that learned the maze learns to drive. It never needed to know what a state "
        "or an action means.",
    ),
]
