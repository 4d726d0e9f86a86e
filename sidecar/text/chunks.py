"""Remember the forms of each chunk of text between spaces, and recall them without a Python loop.

Splitting a text and looking each piece up in a dictionary would take a third of the time of a
fold-in. Here NumPy finds and hashes the chunks in the text's bytes, and Python sees only rare ones.
"""

import threading
from collections.abc import Callable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from sidecar.text.spans import spans

_SPACE = ord(" ")
_GROUP = 8  # bytes hashed at a time
_MASKS = np.array([(1 << 8 * count) - 1 for count in range(_GROUP + 1)], np.uint64)
_SLOT_BITS = 19
_NUMBER_BITS = 23
# These are secret, so nobody can write a chunk that passes for another. No outcome depends on them.
_SALTS = np.random.default_rng().integers(2**64, size=1 << 14, dtype=np.uint64) | np.uint64(1)


class ChunkMemory:
    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # of all chunks, by hash
        # A hash's high bits choose a slot. The first chunk to claim it leaves its low bits and its
        # number there, and the commonest chunks come early.
        self._slots = np.zeros(1 << _SLOT_BITS, np.int64)
        self._starts = np.zeros(1, np.int32)  # of each chunk's rows
        self._rows = np.zeros(0, np.int32)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._starts) + len(self._rows)

    def rows(self, text: str, split: Callable[[str], list[int]]) -> NDArray[np.intp]:
        """The rows of all the text's chunks. `split` gives those of a new one."""
        encoded = text.encode(errors="replace")
        is_space = np.frombuffer(encoded, np.uint8) == _SPACE
        edges = np.concatenate(([0], (is_space[:-1] > is_space[1:]).nonzero()[0] + 1, [len(encoded)]))
        hashes = _hashes(encoded, edges[:-1], edges[1:] - edges[:-1])
        numbers = self._slots.take(_slots(hashes)) ^ hashes << _NUMBER_BITS
        missed = (numbers >> _NUMBER_BITS != 0).nonzero()[0]
        wanted = hashes[missed].tolist()
        if not all(map(self._numbers.__contains__, wanted)):
            bounds = zip(wanted, edges[missed].tolist(), edges[missed + 1].tolist(), strict=True)
            new = {key: encoded[begin:end] for key, begin, end in bounds if key not in self._numbers}
            self._learn(list(new), [split(chunk.decode()) for chunk in new.values()])
        numbers[missed] = list(map(self._numbers.__getitem__, wanted))
        starts = self._starts.take(numbers).astype(np.intp)
        return self._rows.take(spans(starts, self._starts.take(numbers + 1) - starts)).astype(np.intp)

    def _learn(self, keys: list[int], rows: list[list[int]]) -> None:
        hashes = np.array(keys, np.int64)
        with self._lock:
            numbers = np.arange(len(rows)) + len(self._starts) - 1
            ends = np.cumsum(list(map(len, rows)), dtype=np.int32) + len(self._rows)
            # Readers take no lock, so a chunk's rows must be there before its number can be found.
            self._rows = np.concatenate((self._rows, np.fromiter(chain.from_iterable(rows), np.int32)))
            self._starts = np.concatenate((self._starts, ends), dtype=np.int32)
            self._numbers.update(zip(keys, numbers.tolist(), strict=True))
            free = self._slots[_slots(hashes)] == 0
            self._slots[_slots(hashes[free])] = hashes[free] << _NUMBER_BITS | numbers[free]


def _hashes(encoded: bytes, begins: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.int64]:
    """The sum of each chunk's groups of bytes, each scrambled with the salt for its place."""
    counts = (lengths + (_GROUP - 1)) >> 3
    chunks = np.arange(len(counts)).repeat(counts)
    firsts = counts.cumsum() - counts
    places = np.arange(len(chunks)) - firsts.take(chunks)
    # In this view every byte begins an integer.
    integers = np.ndarray(len(encoded), "<u8", encoded + bytes(_GROUP), strides=(1,))
    groups = integers[begins.take(chunks) + _GROUP * places]
    groups &= _MASKS.take(lengths.take(chunks) - _GROUP * places, mode="clip")
    salts = _SALTS.take(places, mode="wrap")
    groups += salts
    for _ in range(2):
        groups ^= groups >> np.uint64(32)
        groups *= salts
    sums: NDArray[np.uint64] = groups.cumsum()[firsts + counts - 1]
    sums[1:] -= sums[:-1].copy()
    return sums.view(np.int64)


def _slots(hashes: NDArray[np.int64]) -> NDArray[np.int64]:
    return hashes >> (64 - _SLOT_BITS) & ((1 << _SLOT_BITS) - 1)
