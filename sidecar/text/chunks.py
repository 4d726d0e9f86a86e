"""Remember the words of each chunk of text between spaces, and recall them without a Python loop.

Splitting new text and looking each piece up in a dictionary takes three times as long, which adds
a seventh to a search. Here NumPy finds and hashes the chunks in the text's bytes, and Python sees
only rare ones.
"""

import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sidecar.text.spans import bounds_of, spans

_SPACE = ord(" ")
_LONGEST = 16  # bytes of a chunk that NumPy can recall
# By a chunk's length, the bytes that are its own. All longer chunks have none, and so share a hash.
_MASKS = (np.tri(_LONGEST + 2, _LONGEST, -1, np.uint8) * 255).view(np.uint64)
_MASKS[-1] = 0
_SLOT_BITS = 19
_ADDRESS_BITS = 22
# These are secret, so nobody can write a chunk that passes for another. No outcome depends on them.
_SALTS = np.random.default_rng().integers(2**64, size=4, dtype=np.uint64) | np.uint64(1)

# From chunks to the count of words in each, and the numbers of all those words.
Split = Callable[[list[str]], tuple[list[int], list[int]]]


class ChunkMemory:
    def __init__(self) -> None:
        # Chunk after chunk, the count of its words and then their numbers. Its address is where that begins.
        self._entries, self._length = np.zeros(0, np.int32), 0
        self._addresses: dict[int, int] = {}  # of all chunks, by Python's hash of their bytes
        # A hash's high bits choose a slot, or else the next one. The first chunk to claim it leaves
        # its low bits and its address there, and the commonest chunks come early.
        self._slots = np.zeros((1 << _SLOT_BITS) + 1, np.uint64)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._length

    def words(self, text: bytes, split: Split) -> NDArray[np.int32]:
        """The words of all the UTF-8 text's chunks. `split` gives those of new ones."""
        padded = b"".join((b" ", text, bytes(_LONGEST + 1)))
        is_space = np.frombuffer(padded, np.uint8) <= _SPACE  # and every other control character
        edges = (is_space[:-1] != is_space[1:]).nonzero()[0] + 1
        begins, ends = edges[::2], edges[1::2]
        hashes = _hashes(padded, begins, ends - begins)
        addresses, missed = self._recall(hashes, 0)
        addresses[missed], missed_again = self._recall(hashes[missed], 1)
        missed = missed[missed_again]

        rare = [padded[b:e] for b, e in zip(begins[missed].tolist(), ends[missed].tolist(), strict=True)]
        keys = list(map(hash, rare))
        if new := {rare[place]: place for place, key in enumerate(keys) if key not in self._addresses}:
            self._learn(list(new), hashes[missed[list(new.values())]], split)
        addresses[missed] = list(map(self._addresses.__getitem__, keys))
        counts = self._entries.take(addresses).astype(np.intp)
        return self._entries[1:].take(spans(addresses, counts))

    def _recall(self, hashes: NDArray[np.uint64], choice: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The addresses in these hashes' slots, and which of the slots hold another chunk or none."""
        found = self._slots[choice:].take(_slots(hashes)) ^ hashes << _ADDRESS_BITS
        return found.view(np.intp), (found >= 1 << _ADDRESS_BITS).nonzero()[0]

    def _learn(self, chunks: list[bytes], hashes: NDArray[np.uint64], split: Split) -> None:
        counts, words = split(b" ".join(chunks).decode(errors="surrogateescape").split(" "))
        firsts = bounds_of(np.array(counts))[:-1]
        with self._lock:
            start, self._length = self._length, self._length + len(counts) + len(words)
            if self._length > len(self._entries):
                self._entries = np.pad(self._entries, (0, self._length))
            # Readers take no lock, so a chunk's words must be there before its address can be found.
            self._entries[start : self._length] = np.insert(np.array(words, np.int32), firsts, counts)
            addresses = start + firsts + np.arange(len(counts))
            self._addresses.update(zip(map(hash, chunks), addresses.tolist(), strict=True))
            waiting = (hashes != _SALTS[-1]) & (addresses < 1 << _ADDRESS_BITS)
            slots, claims = _slots(hashes), hashes << _ADDRESS_BITS | addresses.view(np.uint64)
            for choice in slots, slots + 1:
                is_free = waiting & (self._slots[choice] == 0)
                self._slots[choice[is_free]] = claims[is_free]
                waiting &= self._slots[choice] != claims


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
