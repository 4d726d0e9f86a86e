"""The leading singular vectors of the similarities, rotated until each one stands for one group."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import sgeqrf, sgesdd, sorgqr, ssyevd

_SPARE_AXES = 4
_POWER_ROUNDS = 3
_ROTATION_ROUNDS = 5


def leading_axes(matrix: NDArray[np.float32], count: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The largest positive eigenvalues of a symmetric matrix, descending, and their vectors as columns.

    Subspace iteration from a fixed start is close enough here, and far cheaper than a full solver.
    """
    basis = _start(len(matrix), min(count + _SPARE_AXES, len(matrix)))
    # The shift keeps strong negative eigenvalues from crowding out weak positive ones.
    shift = matrix.max() / 2
    for _ in range(_POWER_ROUNDS):
        for _ in range(2):
            basis = matrix @ basis + shift * basis
        basis = sorgqr(*sgeqrf(basis)[:2])[0]
    values, vectors, _ = ssyevd(basis.T @ (matrix @ basis))
    kept = (values > 1e-6).nonzero()[0][::-1][:count]
    return values[kept], basis @ vectors[:, kept]


@lru_cache(maxsize=16)
def _start(rows: int, columns: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal((rows, columns), np.float32)


def varimax(axes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Another orthonormal basis of the same space, in which each hit loads on few axes, and positively."""
    if not axes.size:
        return axes
    rotated = axes
    for _ in range(_ROTATION_ROUNDS):
        # The columns have length 1, so the mean of their squares is 1 / hits.
        left, _, right, _ = sgesdd(axes.T @ (rotated * (rotated * rotated - 1 / len(axes))))
        rotated = axes @ (left @ right)
    signed: NDArray[np.float32] = rotated * np.sign((rotated * rotated * rotated).sum(axis=0))
    return signed
