"""The product of a sparse and a dense matrix, which does most of the engine's arithmetic."""

import numpy as np
from numpy.typing import NDArray

# This is the kernel behind `coo_array @ ndarray`. Building that array takes longer than most of our
# products do, so we call the kernel itself, and pyproject.toml admits only releases known to have it.
from scipy.sparse._sparsetools import coo_matmat_dense


def sum_rows(
    table: NDArray[np.float32],
    rows: NDArray[np.integer],
    weights: NDArray[np.float32],
    targets: NDArray[np.integer],
    count: int,
) -> NDArray[np.float32]:
    """`count` sums: each table[row] times its weight goes to its target. No index is checked.

    The additions are made in the order given, so unlike in BLAS no sum depends on the size of the table.
    """
    sums = np.zeros((count, table.shape[1]), np.float32)
    coo_matmat_dense(len(rows), table.shape[1], targets, rows, weights, table, sums)
    return sums
