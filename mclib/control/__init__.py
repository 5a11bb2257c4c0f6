"""Chapter 4: find a good policy from episodes alone (Sutton and Barto, sections 5.3, 5.4 and 5.7).

All three algorithms play some episodes, average their returns into Q, and make the policy greedy for Q. They take
an `MDP`, a `Simulator` or a Gymnasium environment, a number of `episodes`, and these options:

`gamma`
    The discount factor, 1 by default.
`steps`
    A budget of steps, in place of the number of episodes or as well.
`batch_size`
    Episodes between one improvement and the next. With 1 the algorithm is the textbook's. By default a batch is
    a twentieth of the episodes played so far, so that the policy changes often while there is much to learn. Once
    that is many thousands of steps, the share shrinks to an eightieth, unless episodes are shorter than two steps.
`recency`
    Returns from episode k count in proportion to k ** recency, so that those of early, poor policies fade. It is 3
    by default, and 0 (the textbook's plain average) when `batch_size` is 1.
`max_steps`
    Where to cut an episode off.
`snapshots`
    Numbers of episodes after which to keep what has been learned, for a learning curve.
`watch`
    A function that is shown the episodes as they are played, with each step's `"propensity"`.

**Loops.** A greedy policy can go round a loop for ever. Without discounting such a policy has no value, so a state
keeps its old choice until the moves seen so far show a way from the greedy one to the end. With discounting a loop
may be best, so it is played, and cut off after 1,000 steps, or when gamma ** steps is below 0.001 if that is later.

**Time limits.** An episode that is cut off has not ended, and the rest of its return is not 0. The present Q of
its last step stands in for it. If the deadline is part of the task, put the time left in the state.
"""

from mclib.control.algorithms import easing_off, epsilon_greedy, exploring_starts, off_policy
from mclib.control.learned import Learned

__all__ = ["Learned", "easing_off", "epsilon_greedy", "exploring_starts", "off_policy"]
