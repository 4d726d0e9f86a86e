"""Keys are 64-bit hashes of text, the same in every process. They stand for stems in all later stages."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest


def keys_of(texts: Iterable[str]) -> NDArray[np.uint64]:
    """They are odd, which leaves 0 to mean no word. No text may hold a line break."""
    encoded = "\n".join([*texts, ""]).encode(errors="replace").split(b"\n")[:-1]
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64) | np.uint64(1)
