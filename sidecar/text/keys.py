"""Keys are 64-bit hashes of text, the same in every process. They stand for stems in all later stages."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest


def keys_of(texts: Iterable[str]) -> NDArray[np.uint64]:
    """They are odd, which leaves 0 to mean no word."""
    encoded = map(str.encode, texts, repeat("utf-8"), repeat("replace"))
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64) | np.uint64(1)
