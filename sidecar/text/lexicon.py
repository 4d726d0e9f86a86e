"""A bounded memory of hits and words, so that a hit is split and a word is analysed only once.

The lexicon numbers its words. The numbers depend on what the process has seen before, so they must
never decide an order. Keys, which are hashes of the text, do.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidecar.deadline import check_time
from sidecar.text.chunks import ChunkMemory
from sidecar.text.cleaning.fields import clean_snippet, clean_title
from sidecar.text.words import BREAK, DIVIDER, FIELD_END, split_chunk

DIVIDER_NUMBER, FIELD_END_NUMBER = 1, 2
MAX_WORDS = 80_000
MAX_TOKENS = 3_000_000
MAX_CHUNK_ENTRIES = 500_000
MAX_COLUMN_BYTES = 60_000_000  # each language that is met adds a column or two

_BREAKS = [BREAK, DIVIDER, FIELD_END]
_FIELD_END = f" {FIELD_END} ".encode(errors="surrogateescape")
_TOKEN = np.dtype(np.int32)
_TOKENS_FOR_A_HIT = 50  # take as much memory as its entry does
_BATCH = 2_000  # words between two looks at the clock

Analysis = Callable[[list[str]], NDArray[Any]]


class _Column:
    """One fact about each word, worked out when first asked for. It is zero for a break."""

    def __init__(self, values: NDArray[Any], filled: NDArray[np.bool_], words: int) -> None:
        # Untouched zeros take no memory, so one large step is cheaper than many copies.
        capacity = max(words, MAX_WORDS) * 5 // 4
        self.values = np.zeros((capacity, *values.shape[1:]), values.dtype)
        self.filled = np.zeros(capacity, bool)
        self.values[: len(values)], self.filled[: len(filled)] = values, filled
        self.filled[: len(_BREAKS)] = True


class Lexicon:
    def __init__(self) -> None:
        self.words = list(_BREAKS)
        self._numbers = {word: number for number, word in enumerate(self.words)}
        self._chunks = ChunkMemory()
        self._columns: dict[Hashable, _Column] = {}
        # The bytes of each hit's word numbers, by Python's salted hash of its text. The oldest is first.
        self._hits: OrderedDict[int, bytes] = OrderedDict()
        self._tokens = self._column_bytes = 0
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        return (
            len(self.words) > MAX_WORDS
            or self._tokens > MAX_TOKENS
            or len(self._chunks) > MAX_CHUNK_ENTRIES
            or self._column_bytes > MAX_COLUMN_BYTES
        )

    def read(self, hits: Sequence[tuple[str, str]]) -> NDArray[np.intp]:
        """The words of each title and snippet after cleaning, with FIELD_END after each."""
        hashes = list(map(hash, hits))
        new = {key: hit for key, hit in zip(hashes, hits, strict=True) if key not in self._hits}
        learnt = self._read_anew(list(new.values())) if new else []
        with self._lock:
            self._remember(list(new), learnt)
            for key in hashes:
                self._hits.move_to_end(key)
        return np.frombuffer(b"".join(map(self._hits.__getitem__, hashes)), _TOKEN).astype(np.intp)

    def split(self, fields: list[str]) -> NDArray[np.int32]:
        """The words of each field as it stands, with FIELD_END after each."""
        text = _FIELD_END.join([*(field.encode(errors="replace") for field in fields), b""])
        return self._chunks.words(text, self._split_chunks)

    def numbers_of(self, words: list[str]) -> list[int]:
        with self._lock:
            new = [word for word in dict.fromkeys(words) if word not in self._numbers]
            self.words += new
            self._numbers.update(zip(new, range(len(self._numbers), len(self.words)), strict=True))
        return list(map(self._numbers.__getitem__, words))

    def column(self, name: Hashable, words: NDArray[np.intp], analyse: Analysis) -> NDArray[Any]:
        """A fact about each of these words. `analyse` works it out for new ones."""
        column = self._columns.get(name)
        if column is None or len(column.filled) < len(self.words):
            column = self._grown(name, analyse)
        filled = column.filled.take(words)
        if not filled.all():
            missing = np.unique(words[~filled])
            for start in range(0, len(missing), _BATCH):
                check_time()
                batch = missing[start : start + _BATCH]
                values = analyse([self.words[number] for number in batch.tolist()])
                with self._lock:
                    column.values[batch], column.filled[batch] = values, True
        return column.values.take(words, axis=0)

    def newer_half(self) -> "Lexicon":
        """A lexicon of the hits that were read last, and all that is known of their words."""
        with self._lock:
            hashes, hits = list(reversed(self._hits)), list(reversed(self._hits.values()))
            columns = dict(self._columns) if self._column_bytes <= MAX_COLUMN_BYTES else {}
        is_kept, kept_hits, tokens = np.zeros(len(self.words), bool), 0, 0
        is_kept[: len(_BREAKS)] = True
        while kept_hits < len(hits):
            batch = hits[kept_hits : kept_hits + 50]
            words = np.frombuffer(b"".join(batch), _TOKEN)
            tokens += len(words) + _TOKENS_FOR_A_HIT * len(batch)
            count = np.count_nonzero(is_kept) + len(np.unique(words[~is_kept[words]]))
            if 2 * tokens > MAX_TOKENS or 2 * count > MAX_WORDS:
                break
            is_kept[words], kept_hits = True, kept_hits + len(batch)
        return self._copy(is_kept, hashes[:kept_hits][::-1], hits[:kept_hits][::-1], columns)

    def _copy(
        self,
        is_kept: NDArray[np.bool_],
        hashes: list[int],
        hits: list[bytes],
        columns: dict[Hashable, _Column],
    ) -> "Lexicon":
        copy, kept, renumbered = Lexicon(), is_kept.nonzero()[0], (is_kept.cumsum() - 1).astype(_TOKEN)
        copy.numbers_of([self.words[number] for number in kept.tolist()])
        copy._remember(hashes, [renumbered.take(np.frombuffer(hit, _TOKEN)).tobytes() for hit in hits])
        for name, column in columns.items():
            known = kept[kept < len(column.filled)]
            # Another thread may be filling the column, and it writes the values first.
            filled = column.filled[known]
            copy._add_column(name, _Column(column.values[known], filled, len(kept)))
        return copy

    def _read_anew(self, hits: list[tuple[str, str]]) -> list[bytes]:
        fields = []
        for title, snippet in hits:
            check_time()
            fields += [clean_title(title), clean_snippet(snippet)]
        words = self.split(fields)
        ends = ((words == FIELD_END_NUMBER).nonzero()[0][1::2] + 1) * _TOKEN.itemsize
        packed = words.tobytes()
        return [packed[start:end] for start, end in pairwise([0, *ends.tolist()])]

    def _remember(self, hashes: list[int], hits: list[bytes]) -> None:
        self._hits.update(zip(hashes, hits, strict=True))
        self._tokens += sum(map(len, hits)) // _TOKEN.itemsize + _TOKENS_FOR_A_HIT * len(hits)

    def _split_chunks(self, chunks: list[str]) -> tuple[list[int], list[int]]:
        words = list(map(split_chunk, chunks))
        return list(map(len, words)), self.numbers_of(list(chain.from_iterable(words)))

    def _grown(self, name: Hashable, analyse: Analysis) -> _Column:
        with self._lock:
            old = self._columns.get(name)
            values, filled = (old.values, old.filled) if old else (analyse([]), np.zeros(0, bool))
            return self._add_column(name, _Column(values, filled, max(len(self.words), len(filled))))

    def _add_column(self, name: Hashable, column: _Column) -> _Column:
        self._columns[name] = column
        self._column_bytes = sum(each.values.nbytes for each in self._columns.values())
        return column


_shared = Lexicon()
_renewal = threading.Lock()


def shared_lexicon() -> Lexicon:
    """A full lexicon gives way to its newer half. Calls under way keep theirs until they end."""
    global _shared
    with _renewal:
        if _shared.is_full:
            _shared = _shared.newer_half()
        return _shared
