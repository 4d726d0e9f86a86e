"""The leading singular vectors of the similarities, rotated until each one stands for one group."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import sgeqp3, sgeqrf, sgesdd, sorgqr, ssyevd

from sidecar.clustering.terms.embeddings import unit_rows

_SEED = 0
_SPARE_AXES = 2
_POWERS = 4  # more would need the basis made orthogonal in between, and find no better topics


def leading_axes(
    matrix: NDArray[np.float32], scales: NDArray[np.float32], count: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The largest positive eigenvalues, descending, and their vectors as columns.

    They are those of the symmetric `matrix` with its rows and columns multiplied by `scales`.
    Subspace iteration from a fixed start is close enough here, and far cheaper than a full solver.
    """
    basis = _start(len(matrix), min(count + _SPARE_AXES, len(matrix)))
    # The shift keeps strong negative eigenvalues from crowding out weak positive ones.
    shift = (matrix.max(axis=0) * scales * scales).max() / 2
    scales = scales[:, None].repeat(basis.shape[1], axis=1)
    for _ in range(_POWERS):
        basis = matrix.dot(basis * scales) * scales + shift * basis
    basis = sorgqr(*sgeqrf(basis)[:2])[0]
    scaled = basis * scales
    values, vectors, _ = ssyevd(scaled.T @ (matrix @ scaled))
    kept = (values > 1e-6).nonzero()[0][::-1][:count]
    return values[kept], basis @ vectors[:, kept]


@lru_cache(maxsize=16)
def _start(rows: int, columns: int) -> NDArray[np.float32]:
    return np.random.default_rng(_SEED).standard_normal((rows, columns), np.float32)


def varimax(axes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Another orthonormal basis of the same space, in which each hit loads on few axes, and positively."""
    if not axes.size:
        return axes
    # Start by pointing the axes at hits as unlike each other as can be found (Damle, Minden and Ying).
    pivots = sgeqp3(axes.T)[1][: axes.shape[1]] - 1
    pointed = axes.dot(unit_rows(axes[pivots]).T)
    # From there one step of varimax is enough. A column has length 1, so its squares average 1 / hits.
    left, _, right, _ = sgesdd(axes.T.dot(pointed * (pointed * pointed - 1 / len(axes))))
    rotated = axes.dot(left.dot(right))
    signed: NDArray[np.float32] = rotated * np.sign(np.add.reduce(rotated * rotated * rotated))
    return signed
