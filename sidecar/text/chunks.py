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
_LONGEST = 16  # bytes of a chunk that NumPy can recall, with the spaces after it
# By a chunk's length, the bytes that are its own. All longer chunks have none, and so share a hash.
_MASKS = (np.tri(_LONGEST + 2, _LONGEST, -1, np.uint8) * 255).view(np.uint64)
_MASKS[-1] = 0
_SLOT_BITS = 19
_NUMBER_BITS = 23
# These are secret, so nobody can write a chunk that passes for another. No outcome depends on them.
_SALTS = np.random.default_rng().integers(2**64, size=4, dtype=np.uint64) | np.uint64(1)

Split = Callable[[list[str]], list[list[int]]]


class ChunkMemory:
    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # of all chunks, by Python's hash of their bytes
        # A hash's high bits choose a slot, or else the next one. The first chunk to claim it leaves
        # its low bits and its number there, and the commonest chunks come early.
        self._slots = np.zeros((1 << _SLOT_BITS) + 1, np.uint64)
        self._bounds = _Pile()  # of each chunk's rows
        self._bounds.extend(np.zeros(1, np.intp))
        self._rows = _Pile()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._bounds.count + self._rows.count

    def rows(self, text: str, split: Split) -> NDArray[np.intp]:
        """The rows of all the text's chunks. `split` gives those of new ones."""
        padded = b" %b %b" % (text.encode(errors="replace"), bytes(_LONGEST))
        is_space = np.frombuffer(padded, np.uint8) == _SPACE
        edges = (is_space[:-1] > is_space[1:]).nonzero()[0] + 1
        begins, ends = edges[:-1], edges[1:]
        hashes = _hashes(padded, begins, ends - begins)
        numbers, missed = self._recall(hashes, 0)
        numbers[missed], missed_again = self._recall(hashes[missed], 1)
        missed = missed[missed_again]

        rare = [padded[b:e] for b, e in zip(begins[missed].tolist(), ends[missed].tolist(), strict=True)]
        keys = list(map(hash, rare))
        if new := {rare[place]: place for place, key in enumerate(keys) if key not in self._numbers}:
            self._learn(list(new), hashes[missed[list(new.values())]], split)
        numbers[missed] = list(map(self._numbers.__getitem__, keys))
        bounds = self._bounds.values
        starts = bounds.take(numbers).astype(np.intp)
        return self._rows.values.take(spans(starts, bounds[1:].take(numbers) - starts)).astype(np.intp)

    def _recall(self, hashes: NDArray[np.uint64], choice: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The numbers in these hashes' slots, and which of the slots hold another chunk or none."""
        found = self._slots[choice:].take(_slots(hashes)) ^ hashes << _NUMBER_BITS
        return found.view(np.intp), (found >= 1 << _NUMBER_BITS).nonzero()[0]

    def _learn(self, chunks: list[bytes], hashes: NDArray[np.uint64], split: Split) -> None:
        rows = split(list(map(bytes.decode, chunks)))
        with self._lock:
            numbers = np.arange(len(rows), dtype=np.uint64) + np.uint64(self._bounds.count - 1)
            ends = np.fromiter(map(len, rows), np.intp).cumsum() + self._rows.count
            # Readers take no lock, so a chunk's rows must be there before its number can be found.
            self._rows.extend(np.fromiter(chain.from_iterable(rows), np.intp))
            self._bounds.extend(ends)
            self._numbers.update(zip(map(hash, chunks), numbers.tolist(), strict=True))
            is_short = hashes != _SALTS[-1]
            slots, entries = _slots(hashes[is_short]), (hashes << _NUMBER_BITS | numbers)[is_short]
            slots += self._slots[slots] > 0
            is_free = self._slots[slots] == 0
            self._slots[slots[is_free]] = entries[is_free]


class _Pile:
    """An array that grows at its end."""

    def __init__(self) -> None:
        self.values, self.count = np.zeros(0, np.int32), 0

    def extend(self, more: NDArray[np.intp]) -> None:
        end = self.count + len(more)
        if end > len(self.values):
            self.values = np.pad(self.values, (0, end))
        self.values[self.count : end], self.count = more, end


def _hashes(padded: bytes, begins: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.uint64]:
    # In this view every byte begins an item.
    items = np.ndarray(len(padded) - _LONGEST, f"V{_LONGEST}", padded, strides=(1,))
    halves = items[begins].view(np.uint64)
    halves &= _MASKS.take(lengths, axis=0, mode="clip").ravel()
    halves *= _SALTS[0]
    halves ^= halves >> np.uint64(32)
    hashes: NDArray[np.uint64] = halves[::2] * _SALTS[1] + halves[1::2] * _SALTS[2] + _SALTS[-1]
    return hashes


def _slots(hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.intp)
