"""The one sparse solve: v = reward + W v, where W is the sum of the entries W[origin, destination] = weight."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from mclib.core.labels import Floats, Ints

TOLERANCE = 1e-13
CHEAP_ELIMINATION = 3e7
MOST_STATES_DENSE = 1_500
MOST_ITERATIONS = 120
MANY_ENTRIES = 200_000


def solve_bellman(
    origin: Ints, destination: Ints, weight: Floats, reward: Floats, guess: Floats | None = None
) -> Floats:
    """Solve v = reward + W v, for the W of a policy that ends or is discounted.

    Elimination suits a small or narrow world, and iteration one that ends or mixes fast. Only a large world that
    is neither needs SciPy's factorisation, which would fill the memory if it mixed fast.

    >>> solve_bellman(np.array([0, 1]), np.array([1, 1]), np.array([1.0, 0.5]), np.array([1.0, 2.0]))
    array([5., 4.])
    """
    size = len(reward)
    if not len(weight):
        return reward.astype(float)
    width = max(int(abs(origin - destination).max()), 32)
    if size * width**2 <= CHEAP_ELIMINATION:
        return _eliminate(origin, destination, weight, reward, width)

    times = sparse_matrix(origin, destination, weight, (size, size)).__matmul__
    v = reward if guess is None else guess
    for _ in range(MOST_ITERATIONS):
        v, old = reward + times(v), v
        if _negligible(v - old, v):
            return v
    with np.errstate(all="ignore"):
        v = _bicgstab(lambda x: x - times(x), reward, v)
        if _negligible(reward + times(v) - v, v):
            return v
    if size <= MOST_STATES_DENSE:
        return _eliminate(origin, destination, weight, reward, width)

    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    moves = sparse.csc_array((weight, (origin, destination)), (size, size))
    return spsolve(sparse.eye_array(size, format="csc") - moves, reward)


class Sparse:
    """A matrix given by its entries, with the two operations of SciPy's that are needed here."""

    def __init__(self, row: Ints, column: Ints, weight: Floats, height: int) -> None:
        self.row, self.column, self.weight, self.height = row.astype(np.intp), column, weight, height

    def __matmul__(self, x: Floats) -> Floats:
        return np.bincount(self.row, self.weight * x.take(self.column), self.height).astype(float, copy=False)

    def __getitem__(self, rows: Ints) -> "Sparse":
        """The matrix of these distinct rows."""
        place = np.full(self.height, -1)
        place[rows] = np.arange(len(rows))
        kept = (place.take(self.row) >= 0).nonzero()[0]
        return Sparse(place.take(self.row[kept]), self.column[kept], self.weight[kept], len(rows))


def sparse_matrix(row: Ints, column: Ints, weight: Floats, shape: tuple[int, int]) -> Sparse:
    """On a large matrix SciPy's arithmetic is several times faster, but a browser has no SciPy."""
    if len(weight) >= MANY_ENTRIES and find_spec("scipy"):
        from scipy import sparse

        return sparse.csr_array((weight, (row.astype(np.int32), column.astype(np.int32))), shape)
    return Sparse(row, column, weight, shape[0])


def _eliminate(origin: Ints, destination: Ints, weight: Floats, reward: Floats, width: int) -> Floats:
    """Gaussian elimination on blocks of `width` states, of which each leads only to itself and its neighbours."""
    size = len(reward)
    width = size if 2 * width >= size else width
    blocks = -(-size // width)
    place = origin.astype(np.intp) * 3 * width + destination - (origin // width - 1) * width
    bands = np.bincount(place, weight, blocks * 3 * width**2).reshape(blocks, width, 3, width)
    rewards = np.append(reward, np.zeros(blocks * width - size)).reshape(blocks, width)
    if blocks == 1:
        return np.linalg.solve(np.eye(size) - bands[0, :, 1], reward).astype(float, copy=False)

    # Forward, write each block's values as solved @ [the next block's values, 1]. Backward, fill them in.
    solved = [np.zeros((width, width + 1))]
    for (before, within, after), paid in zip(bands.transpose(0, 2, 1, 3), rewards, strict=True):
        back = before @ solved[-1]
        right = np.column_stack([after, paid + back[:, -1]])
        solved.append(np.linalg.solve(np.eye(width) - within - back[:, :-1], right))
    values = [np.zeros(width)]
    for block in solved[:0:-1]:
        values.append(block[:, :-1] @ values[-1] + block[:, -1])
    return np.concatenate(values[::-1])[:size]


def _bicgstab(times: Callable[[Floats], Floats], target: Floats, x: Floats) -> Floats:
    """Van der Vorst's stabilised biconjugate gradients, for times(x) = target."""
    residual = direction = target - times(x)
    shadow = np.random.default_rng(0).random(len(x))  # the usual choice breaks down when few states pay
    rho = shadow @ residual
    for _ in range(MOST_ITERATIONS):
        moved = times(direction)
        alpha = rho / (shadow @ moved)
        x, residual = x + alpha * direction, residual - alpha * moved
        if _negligible(10 * residual, x):
            break
        turned = times(residual)
        omega = (turned @ residual) / (turned @ turned)
        x, residual = x + omega * residual, residual - omega * turned
        rho, old_rho = shadow @ residual, rho
        direction = residual + rho / old_rho * alpha / omega * (direction - omega * moved)
    return x


def _negligible(residual: Floats, v: Floats) -> bool:
    return bool(abs(residual).max() <= TOLERANCE * abs(v).max() < np.inf)
