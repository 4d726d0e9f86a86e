"""Cut a text into chunks, and look up the words of each in a cache.

A search reads some 50,000 chunks, and nine in ten have been seen before. As arrays, those never become
Python objects, which would take three times as long.
"""

import threading
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sidecar.deadline import check_time
from sidecar.text.spans import bounds_of, spans, stretches
from sidecar.text.words import FIELD_END, split_chunk

SLOT_BITS = 17
_WIDTH = 40  # bytes; a longer chunk seldom comes again
_MOST_WORDS = 5  # and nor does one with more words
_BLOCK = 100_000  # characters, few enough that their arrays stay in the processor's cache
_SLOT = np.dtype([("key", "u8"), ("count", "i4"), ("words", "i4", _MOST_WORDS)])
_TEXT_END = 0xFF  # a byte that no UTF-8 text holds
_SPACES = bytes.maketrans(b"\t\n\v\f\r", b"     ")
_MASKS = (np.tri(_WIDTH + 1, _WIDTH, -1, np.uint8) * np.uint8(0xFF)).view(np.uint32)  # by a chunk's length
# Chosen anew in each process, so that nobody can write a chunk that passes for another.
_FACTORS = np.random.default_rng().integers(0, 2**64, _WIDTH // 4 + 1, np.uint64)

Numbering = Callable[[list[str]], NDArray[np.intp]]


class ChunkCache:
    """A direct-mapped cache: a chunk's key gives it one slot, which it takes from any chunk before it."""

    def __init__(self) -> None:
        self._slots = np.zeros(1 << SLOT_BITS, _SLOT)
        self._lock = threading.Lock()

    def words(self, texts: list[str], numbers_of: Numbering) -> NDArray[np.intc]:
        """The numbers of each text's words, with that of FIELD_END after each."""
        blocks = stretches(np.fromiter(map(len, texts), np.intp).cumsum() // _BLOCK).tolist()
        found = [self._words_in(texts[first:last], numbers_of) for first, last in pairwise(blocks)]
        return np.concatenate([np.zeros(0, np.intc), *found])

    def _words_in(self, texts: list[str], numbers_of: Numbering) -> NDArray[np.intc]:
        check_time()
        text, chunks = _cut(texts)
        keys = _keys(text, chunks)
        with self._lock:
            slots = self._slots.take(_slot_numbers(keys))
        missed = np.flatnonzero(slots["key"] != keys)
        new_keys, firsts, copies = np.unique(keys[missed], return_index=True, return_inverse=True)
        new_chunks = chunks[missed[firsts]]
        new_words, new_counts = _split(text, new_chunks, numbers_of)
        new_starts = bounds_of(new_counts)[:-1]
        kept = np.flatnonzero((np.diff(new_chunks).ravel() <= _WIDTH) & (new_counts <= _MOST_WORDS))
        self._store(new_keys[kept], new_words[spans(new_starts[kept], new_counts[kept])], new_counts[kept])

        # Each chunk's words are a span of the slots' words, or of the new ones that follow those.
        words = np.concatenate((slots["words"].ravel(), new_words), dtype=np.intc)
        starts, counts = np.arange(len(slots)) * _MOST_WORDS, slots["count"].astype(np.intp)
        starts[missed], counts[missed] = len(slots) * _MOST_WORDS + new_starts[copies], new_counts[copies]
        return words.take(spans(starts, counts))

    def _store(self, keys: NDArray[np.uint64], words: NDArray[np.intp], counts: NDArray[np.intp]) -> None:
        slots = np.zeros(len(keys), _SLOT)
        slots["key"], slots["count"] = keys, counts
        slots["words"][np.arange(_MOST_WORDS) < counts[:, None]] = words
        with self._lock:
            self._slots.put(_slot_numbers(keys), slots)


def _cut(texts: list[str]) -> tuple[bytes, NDArray[np.intp]]:
    """The texts as one, and a row for each chunk with its start and its end."""
    encoded = [text.encode(errors="replace") for text in texts]
    # The spaces at the end give the last chunk its full width.
    text = b" " + (b" %c " % _TEXT_END).join([*encoded, b" " * _WIDTH]).translate(_SPACES)
    return text, stretches(np.frombuffer(text, np.uint8) == ord(" "))[1:-1].reshape(-1, 2)


def _split(
    text: bytes, chunks: NDArray[np.intp], numbers_of: Numbering
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The words of these chunks, and how many each has."""
    words: list[str] = []
    bounds = [0]
    for start, end in zip(*chunks.T.tolist(), strict=True):
        words += [FIELD_END] if text[start] == _TEXT_END else split_chunk(text[start:end].decode())
        bounds.append(len(words))
    return numbers_of(words), np.diff(bounds)


def _keys(text: bytes, chunks: NDArray[np.intp]) -> NDArray[np.uint64]:
    """A multilinear hash of each chunk's bytes and length. A chunk too long to be cached gets its start."""
    starts, lengths = chunks[:, 0], chunks[:, 1] - chunks[:, 0]
    windows = np.ndarray(len(text) - _WIDTH, f"V{_WIDTH}", text, strides=(1,))
    numbers = windows[starts].view(np.uint32).reshape(-1, _WIDTH // 4)
    numbers &= _MASKS.take(lengths, axis=0, mode="clip")
    hashes = numbers @ _FACTORS[1:] + lengths.view(np.uint64) * _FACTORS[0]
    return np.where(lengths <= _WIDTH, hashes, starts.view(np.uint64))


def _slot_numbers(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    return (keys >> np.uint64(64 - SLOT_BITS)).view(np.intp)
