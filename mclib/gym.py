"""To and from Gymnasium: collect episodes from its environments, and offer any MDP as one of them.

`simulate` and control take an environment as it is. To solve one of its toy-text environments exactly, or to
learn in it fast, read it with `MDP.from_gymnasium`.
"""

from typing import Any, cast

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Seed
from mclib.core.mdp import MDP
from mclib.core.policy import AnyPolicy
from mclib.core.simulation import as_world, check_count, simulate

try:
    import gymnasium
    from gymnasium import spaces
    from gymnasium.envs.registration import EnvSpec
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("mclib.gym needs Gymnasium. Install it with: pip install gymnasium") from error


def collect(
    environment: gymnasium.Env[Any, Any],
    policy: AnyPolicy | None,
    episodes: int,
    *,
    rng: Seed = None,
    max_steps: int | None = None,
) -> Episodes:
    """`simulate` in a Gymnasium environment. A `policy` of None chooses uniformly.

    A state is a number or a tuple of them. An episode that the environment truncates is marked as cut off.

    >>> collect(gymnasium.make("FrozenLake-v1"), lambda state: 3, 2, rng=0)  # always up, until time runs out
    Episodes(2 episodes, 200 steps, 2 cut off)
    """
    world = as_world(environment)
    uniform = dict.fromkeys(world.actions, 1 / len(world.actions))
    return simulate(world, policy or (lambda _: uniform), episodes, rng=rng, max_steps=max_steps)


class Environment(gymnasium.Env[int, int]):
    """An MDP as a Gymnasium environment. Observations and actions are positions in `mdp.states` and `mdp.actions`.

    Gymnasium lets an agent send any action, so a forbidden one is replaced by the nearest that is allowed. `info`
    holds the `"action_mask"` of the allowed ones, and after a step the `"action"` that was really taken.

    >>> import mclib as mc
    >>> environment = Environment(mc.envs.maze("G.S"))
    >>> environment.reset(seed=0)[0], environment.step(environment.mdp.actions.index("left"))[:4]
    (2, (1, -1.0, False, False))
    """

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp
        self.observation_space = cast("spaces.Space[int]", spaces.Discrete(len(mdp.states)))
        self.action_space = cast("spaces.Space[int]", spaces.Discrete(len(mdp.actions)))
        self._state: int | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = self.mdp.states.index(self.mdp.reset(self.np_random))
        return self._state, self._info(self._state)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        mdp, state = self.mdp, self._state
        if state is None:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset first.")
        if action not in range(len(mdp.actions)):
            raise InputError(f"An action is a position from 0 to {len(mdp.actions) - 1}, not {action!r}.")
        if not mdp.allowed[state, action]:
            allowed = np.flatnonzero(mdp.allowed[state])
            action = allowed[abs(allowed - action).argmin()]
        following, reward, terminated = mdp.step(mdp.states[state], mdp.actions[action], self.np_random)
        observation = state if following is None else mdp.states.index(following)
        self._state = None if terminated else observation
        info = {**self._info(observation), "action": int(action)}
        return observation, reward, terminated, False, info

    def _info(self, state: int) -> dict[str, Any]:
        return {"action_mask": self.mdp.allowed[state].astype(np.int8)}


def wrap(mdp: MDP, *, max_steps: int | None = None) -> gymnasium.Env[int, int]:
    """The MDP as `gymnasium.make` would give it, truncating episodes at `max_steps`. See `Environment`."""
    limit = None if max_steps is None else check_count("max_steps", max_steps)
    spec = EnvSpec("mclib/MDP-v0", entry_point=lambda **_: Environment(mdp), max_episode_steps=limit)
    return gymnasium.make(spec)
