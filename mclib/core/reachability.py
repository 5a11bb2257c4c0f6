"""Where a policy can go, and whether it is sure to end: questions about paths, not probabilities.

A graph is given as its moves, each from an `origin` to a `destination`. A destination of END ends the episode.
"""

from importlib.util import find_spec

import numpy as np

from mclib.core.errors import NeverEndsError
from mclib.core.kernels import run_starts
from mclib.core.labels import Bools, Floats, Ints, name_some
from mclib.core.linear import MANY_ENTRIES, sparse_matrix
from mclib.core.mdp import END, MDP

MOST_SWEEPS = 40
FEW_MOVES = 500


def distances(size: int, origin: Ints, destination: Ints, sources: Ints) -> Ints:
    """The fewest moves from a source to each node, or -1 where there is no path, by breadth-first search.

    >>> distances(4, np.array([0, 1, 3]), np.array([1, 2, 0]), sources=np.array([0]))
    array([ 0,  1,  2, -1])
    """
    if len(origin) >= MANY_ENTRIES and find_spec("scipy"):
        from scipy.sparse.csgraph import dijkstra

        graph = sparse_matrix(origin, destination, np.ones(len(origin)), (size, size))
        found = dijkstra(graph, indices=sources, unweighted=True, min_only=True)
        return np.where(np.isfinite(found), found, -1).astype(np.intp)
    moves = np.sort(origin.astype(np.int64) << 32 | destination)
    moves = moves[run_starts(moves)]
    bounds = moves.searchsorted(np.arange(size + 1, dtype=np.int64) << 32).tolist()
    neighbours = (moves & 0xFFFFFFFF).tolist()
    distance = [-1] * size
    queue = sources.tolist()
    for node in queue:
        distance[node] = 0
    for node in queue:
        for neighbour in neighbours[bounds[node] : bounds[node + 1]]:
            if distance[neighbour] < 0:
                distance[neighbour] = distance[node] + 1
                queue.append(neighbour)
    return np.array(distance)


def distances_to_end(size: int, origin: Ints, destination: Ints) -> Ints:
    """The fewest moves from each node to END, or -1 where there is no path."""
    return distances(size + 1, np.where(destination == END, size, destination), origin, np.array([size]))[:-1]


def traps(size: int, origin: Ints, destination: Ints, time: Ints | None = None) -> Bools:
    """The nodes from which no path leads to END. It saves work to give a `time` for each, that moves tend to raise.

    >>> traps(3, np.array([0, 1, 2]), np.array([END, 2, 1]))
    array([False,  True,  True])
    """
    # Control asks after every batch, so two quick ways come before the search. If every node that is met has a
    # move to a later node or to the end, as in any world with a clock, then none of them is trapped.
    trapped = np.ones(size + 1, dtype=bool)
    later = destination > origin if time is None else time[destination] > time[origin]
    trapped[END] = trapped[origin[later | (destination == END)]] = False
    if not (trapped[origin] | trapped[destination]).any():
        return trapped[:-1]
    trapped[:-1] = True  # and where the end is near, a few sweeps find every node that leads to it
    for _ in range(MOST_SWEEPS if len(origin) > FEW_MOVES else 0):
        trapped[origin[~trapped.take(destination)]] = False
        left = trapped.take(origin).nonzero()[0]
        if len(left) in (0, len(origin)):
            return trapped[:-1]
        if len(left) > max(0.99 * len(origin), 10_000):
            break
        origin, destination = origin.take(left), destination.take(left)
    destination = np.where(trapped[destination], destination, END)
    return trapped[:-1] & (distances_to_end(size, origin, destination) < 0)


def reachable(env: MDP, taken: Bools | Floats, sources: Ints | None = None) -> Bools:
    """The states in which the agent may come to act, from the start, using the pairs where `taken` is not 0."""
    rows = (taken.take(env.pair) > 0) & (env.successor != END)
    sources = np.flatnonzero(env.start) if sources is None else sources
    return distances(len(env.states), env.state[rows], env.successor[rows], sources) >= 0


def require_ending(env: MDP, taken: Bools | Floats, cure: str) -> Bools:
    """Refuse a policy whose episodes may never end. Returns the states, all out of its reach, from which they would."""
    rows = taken.take(env.pair) > 0
    origin, destination = env.state[rows], env.successor[rows]
    trapped = traps(len(env.states), origin, destination) & ~env.terminal
    if not trapped.any():
        return trapped
    onward = destination != END
    endless = distances(len(env.states), destination[onward], origin[onward], np.flatnonzero(trapped)) >= 0
    if env.start[endless].any():
        named = name_some([env.states[s] for s in np.flatnonzero(trapped & reachable(env, taken))])
        raise NeverEndsError(
            f"This policy may never end an episode: it cannot get to the end from {named}. {cure}"
        )
    return endless
