"""Index arithmetic for ragged data held in flat arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def spans(starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """All of range(start, start + length), one range after another."""
    offsets: NDArray[np.intp] = (starts - lengths.cumsum() + lengths).repeat(lengths)
    offsets += np.arange(len(offsets))
    return offsets


def bounds_of(lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """Where each of these pieces begins, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.intp)
    lengths.cumsum(out=bounds[1:])
    return bounds


def stretches(values: NDArray[Any]) -> NDArray[np.intp]:
    """Where each stretch of equal values begins, and where the last one ends."""
    is_bound = np.empty(len(values) + 1, bool)
    is_bound[0] = is_bound[-1] = True
    np.not_equal(values[1:], values[:-1], out=is_bound[1:-1])
    return is_bound.nonzero()[0]
