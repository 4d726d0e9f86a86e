"""Keys are 64-bit hashes of text, the same in every process. They stand for stems in all later stages."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

_SPARE_BITS = 6  # so that one slot in 64 or fewer is taken


def keys_of(texts: Iterable[str]) -> NDArray[np.uint64]:
    """They are odd, which leaves 0 to mean no word."""
    encoded = map(str.encode, texts, repeat("utf-8"), repeat("replace"))
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64) | np.uint64(1)


class KeyIndex:
    """Finds a few keys among many. A table of their middle bits spares nearly all the binary searches."""

    def __init__(self, keys: NDArray[Any]) -> None:
        self.keys, self._order = keys, keys.argsort()
        self._slots = np.zeros(1 << max(len(keys), 15).bit_length() + _SPARE_BITS, np.int32)
        self._slots[self._slots_of(keys)] = np.arange(1, len(keys) + 1)

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, wanted: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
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

    def _slots_of(self, keys: NDArray[Any]) -> NDArray[np.intp]:
        return keys.view(np.intp) >> 16 & len(self._slots) - 1


NO_KEYS = KeyIndex(keys_of(()))
