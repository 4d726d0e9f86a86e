"""Index arithmetic for ragged data held in flat arrays."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


def spans(starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """All of range(start, start + length), one range after another."""
    offsets: NDArray[np.intp] = (starts - lengths.cumsum() + lengths).repeat(lengths)
    offsets += np.arange(len(offsets))
    return offsets


def sum_rows(
    table: NDArray[np.float32],
    rows: NDArray[np.integer],
    starts: NDArray[np.intp],
    weights: NDArray[np.float32] | None = None,
) -> NDArray[np.float32]:
    """The sum of table[rows[start:end]] for each two neighbouring `starts`, with no copy of those rows."""
    weights = np.ones(len(rows), np.float32) if weights is None else weights
    sums: NDArray[np.float32] = sparse_rows(weights, rows, starts, len(table)) @ table
    return sums


def sparse_rows(
    values: NDArray[np.float32], columns: NDArray[np.integer], starts: NDArray[np.integer], width: int
) -> csr_array:
    indices = columns.astype(np.int32, copy=False), starts.astype(np.int32, copy=False)
    return csr_array((values, *indices), shape=(len(starts) - 1, width))


def is_among(values: NDArray[np.uint64], ordered: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """np.isin for hashes and a sorted list of them, without its sorting of `values`."""
    likely = np.zeros(1 << 14, bool)
    likely[ordered >> np.uint64(50)] = True
    found = likely.take((values >> np.uint64(50)).view(np.intp))
    candidates = values[found]
    found[found] = ordered.take(ordered.searchsorted(candidates), mode="clip") == candidates
    return found
