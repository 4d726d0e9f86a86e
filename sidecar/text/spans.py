"""Index arithmetic for ragged data held in flat arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_HIT_BITS = 16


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


def count_hits(keys: NDArray[np.int64], hits: NDArray[np.intp]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The distinct keys in rising order, and the number of different hits that each occurs in.

    Keys lie below 2**47 and hits below 2**16, so that one sort orders both. `short_keys` makes a hash fit.
    """
    uses = keys << _HIT_BITS | hits
    uses.sort()
    keys = uses[stretches(uses)[:-1]] >> _HIT_BITS
    bounds = stretches(keys)
    return keys[bounds[:-1]], bounds[1:] - bounds[:-1]


def short_keys(keys: NDArray[np.uint64]) -> NDArray[np.int64]:
    return (keys >> np.uint64(_HIT_BITS + 1)).view(np.int64)
