"""What is declared about a log."""

from dataclasses import dataclass

import numpy as np

from mclib.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the analyst knows and the log cannot show. `evaluate` and `gate` take each of these by name."""

    assume_markov: bool = False
    """The state holds everything that matters for what follows, so a model needs no allowance for carry-over."""
    assume_no_confounding: bool = False
    """The state holds all that the logged decisions depended on, so missing propensities can be counted."""
    continuing: bool = False
    """The episodes are stretches of runs that never end. The value is the long-run mean reward of a step."""
    cluster: str | None = None
    """A column, such as the shop. Episodes with the same value in it share their luck."""
    clock: str | None = None
    """A column that counts steps and is one part of the state. A model then pools the steps."""
    reward_bounds: tuple[float, float] | None = None
    """The least and the most that one step can earn. The interval allows for either, even if it never occurred."""

    def __post_init__(self) -> None:
        if self.reward_bounds is not None:
            bounds = np.asarray(self.reward_bounds)
            numbers = bounds.shape == (2,) and bounds.dtype.kind in "iuf" and (abs(bounds) <= 1e30).all()
            if not numbers or bounds[0] >= bounds[1]:
                raise InputError(
                    f"The reward's bounds are two finite numbers, the lower first, not {self.reward_bounds!r}."
                )
            object.__setattr__(self, "reward_bounds", (float(bounds[0]), float(bounds[1])))

    @property
    def each(self) -> str:
        """What a value is the value of."""
        return "a step" if self.continuing else "an episode"

    @property
    def label_columns(self) -> list[str]:
        """The columns that these options name."""
        return [name for name in (self.cluster, self.clock) if name]
