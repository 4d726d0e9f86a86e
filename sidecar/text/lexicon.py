"""A bounded memory of hits and words, so that a hit is split and a word is analysed only once.

The lexicon numbers its words. The numbers depend on what the process has seen before, so they must
never decide an order. Keys, which are hashes of the text, do.
"""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidecar.deadline import check_time
from sidecar.text.chunks import ChunkCache
from sidecar.text.cleaning.fields import clean
from sidecar.text.columns import Column
from sidecar.text.words import BREAK, DIVIDER, FIELD_END

DIVIDER_NUMBER, FIELD_END_NUMBER = 1, 2
MAX_WORDS = 100_000
MAX_HIT_BYTES = 10_000_000  # about 9,000 openings of 1,500 characters
MAX_COLUMN_BYTES = 9_000_000  # mostly vectors, which few words of a long text need

_BREAKS = [BREAK, DIVIDER, FIELD_END]
_HITS_KEPT_AT_ONCE = 50
_BYTES_FOR_AN_ENTRY = 200
_BATCH = 1_000  # words between two looks at the clock, and few enough that their vectors take little room

Analysis = Callable[[list[str]], NDArray[Any]]


class Lexicon:
    def __init__(self) -> None:
        self.words: list[str] = []
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._chunks = ChunkCache()
        self._columns: dict[Hashable, Column] = {}
        # The words of each hit, by Python's salted hash of its text. The one read last comes last.
        self._hits: OrderedDict[int, bytes] = OrderedDict()
        self._hit_bytes = 0
        self._lock = threading.Lock()
        self.numbers_of(_BREAKS)

    def read(self, hits: Sequence[tuple[str, str]]) -> NDArray[np.intp]:
        """The words of each title and snippet after cleaning, with FIELD_END after each."""
        hashes = list(map(hash, hits))
        found = {key: words for key in hashes if (words := self._hits.get(key))}
        if new := {key: hit for key, hit in zip(hashes, hits, strict=True) if key not in found}:
            found |= zip(new, self._packed(new.values()), strict=True)
        self._remember(found)
        return _unpack(map(found.__getitem__, hashes))

    def split(self, texts: list[str]) -> NDArray[np.intp]:
        """The words of each text as it stands, with FIELD_END after each."""
        return self._chunks.words(texts, self.numbers_of).astype(np.intp)

    def numbers_of(self, words: list[str]) -> NDArray[np.intp]:
        """A new word gets the next one."""
        with self._lock:
            numbers = np.fromiter(map(self._numbers.__getitem__, words), np.intp, len(words))
            newest_first = list(islice(reversed(self._numbers), len(self._numbers) - len(self.words)))
            self.words += reversed(newest_first)
        return numbers

    def distinct(self, words: NDArray[np.intp]) -> NDArray[np.intp]:
        """The same as `np.unique`, without a sort."""
        is_used = np.zeros(len(self.words), bool)
        is_used[words] = True
        return is_used.nonzero()[0]

    def column(self, name: Hashable, words: NDArray[np.intp], analyse: Analysis) -> NDArray[Any]:
        """A fact about each of these words. `analyse` works it out for new ones."""
        column = self._columns.get(name)
        if column is None or len(column.rows) < len(self.words):
            column = self._grown(name, analyse)
        rows = column.rows.take(words)
        if not rows.all():
            missing = self.distinct(words.compress(rows == 0))
            for start in range(0, len(missing), _BATCH):
                check_time()
                batch = missing[start : start + _BATCH]
                values = analyse([self.words[number] for number in batch.tolist()])
                with self._lock:
                    column.add(batch, values)
            rows = column.rows.take(words)
        return column.values.take(rows, axis=0)

    def with_room(self) -> "Lexicon":
        """Facts are quick to work out again, so the largest go first. Only too many words cost it hits."""
        with self._lock:
            is_full = len(self.words) > MAX_WORDS
            sizes = {name: column.size(len(self.words)) for name, column in self._columns.items()}
            # For a while, a full lexicon and its newer half each hold the columns.
            while sum(sizes.values()) > MAX_COLUMN_BYTES // (2 if is_full else 1):
                largest = max(sizes, key=sizes.__getitem__)
                del sizes[largest], self._columns[largest]
        return self._newer_half() if is_full else self

    def _newer_half(self) -> "Lexicon":
        """A lexicon of the hits that were read last, and all that is known of their words."""
        with self._lock:
            hits, columns = list(self._hits.items()), dict(self._columns)
            # Calls under way keep this lexicon, and can do without these.
            self._hits, self._hit_bytes, self._chunks = OrderedDict(), 0, ChunkCache()
        is_kept, first = np.arange(len(self.words)) < len(_BREAKS), len(hits)
        while first > 0:
            batch = hits[max(first - _HITS_KEPT_AT_ONCE, 0) : first]
            words = _unpack(words for _, words in batch)
            kept_count = np.count_nonzero(is_kept) + len(self.distinct(words[~is_kept[words]]))
            if 2 * kept_count > MAX_WORDS:
                break
            is_kept[words], first = True, first - len(batch)

        newer, kept, renumbered = Lexicon(), is_kept.nonzero()[0], (is_kept.cumsum() - 1).astype(np.intc)
        newer.numbers_of([self.words[number] for number in kept.tolist()])
        newer._remember({key: renumbered[_unpack([words])].tobytes() for key, words in hits[first:]})
        newer._columns = {name: column.renumbered(kept, newer._capacity) for name, column in columns.items()}
        return newer

    @property
    def _capacity(self) -> int:
        return max(len(self.words), MAX_WORDS) * 5 // 4

    def _grown(self, name: Hashable, analyse: Analysis) -> Column:
        with self._lock:
            if old := self._columns.get(name):
                self._columns[name] = old.renumbered(np.arange(len(self.words)), self._capacity)
            else:
                self._columns[name] = Column(analyse([]), self._capacity, len(_BREAKS))
            return self._columns[name]

    def _packed(self, hits: Iterable[tuple[str, str]]) -> list[bytes]:
        """Each hit's words after cleaning, at four bytes a word."""
        words = self._chunks.words([field for hit in hits for field in clean(*hit)], self.numbers_of)
        ends = (words == FIELD_END_NUMBER).nonzero()[0][1::2] + 1
        return [words[start:end].tobytes() for start, end in pairwise([0, *ends.tolist()])]

    def _remember(self, hits: dict[int, bytes]) -> None:
        """These become the newest hits, and the oldest ones make room."""
        with self._lock:
            for key, words in hits.items():
                if key in self._hits:
                    self._hits.move_to_end(key)
                else:
                    self._hits[key] = words
                    self._hit_bytes += len(words) + _BYTES_FOR_AN_ENTRY
            while self._hit_bytes > MAX_HIT_BYTES:
                self._hit_bytes -= len(self._hits.popitem(last=False)[1]) + _BYTES_FOR_AN_ENTRY


def _unpack(packed: Iterable[bytes]) -> NDArray[np.intp]:
    return np.frombuffer(b"".join(packed), np.intc).astype(np.intp)


_shared = Lexicon()
_renewal = threading.Lock()


def shared_lexicon() -> Lexicon:
    """A full lexicon gives way to its newer half. Calls under way keep theirs until they end."""
    global _shared
    with _renewal:
        _shared = _shared.with_room()
        return _shared
