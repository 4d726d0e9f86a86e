"""Keys are 64-bit hashes of text, the same in every process. They stand for words in all later stages."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

_SPARE_BITS = 6  # so that one slot in 64 or fewer is taken


def keys_of(texts: Iterable[str]) -> NDArray[np.uint64]:
    """They are odd, which leaves 0 to mean no word."""
    encoded = map(str.encode, texts, repeat("utf-8"), repeat("replace"))
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64) | np.uint64(1)


class KeyIndex:
    """Finds a few keys among many. A table of their high bits spares nearly all the binary searches."""

    def __init__(self, keys: NDArray[np.uint64]) -> None:
        bits = max(len(keys), 15).bit_length() + _SPARE_BITS
        self.keys, self._order, self._shift = keys, keys.argsort(), np.uint64(64 - bits)
        self._slots = np.zeros(1 << bits, np.int32)
        self._slots[self._slots_of(keys)] = np.arange(1, len(keys) + 1)

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, wanted: NDArray[np.uint64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions in `wanted` of those that are here, ascending, and their positions in `keys`."""
        if not len(self.keys):
            return self._order, self._order
        guesses = self._slots.take(self._slots_of(wanted))
        likely = (guesses > 0).nonzero()[0]
        places, wanted = guesses.take(likely) - np.intp(1), wanted.take(likely)
        wrong = (self.keys.take(places) != wanted).nonzero()[0]
        if not len(wrong):
            return likely, places
        places[wrong] = self._order.take(
            self.keys.searchsorted(wanted[wrong], sorter=self._order), mode="clip"
        )
        is_found = self.keys.take(places) == wanted
        return likely[is_found], places[is_found]

    def _slots_of(self, keys: NDArray[np.uint64]) -> NDArray[np.intp]:
        return (keys >> self._shift).view(np.intp)


NO_KEYS = KeyIndex(keys_of(()))
