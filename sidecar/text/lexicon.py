"""A bounded memory of analysed words, so that each is split, stemmed and embedded only once.

Row numbers depend on what the process has seen before, so they must never decide an order. Keys,
which are hashes of the text, do.
"""

import threading
from collections.abc import Callable, Hashable
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sidecar.text.chunks import ChunkMemory
from sidecar.text.deadline import check_time
from sidecar.text.detection import clues
from sidecar.text.languages import PARTS_PER_WORD, Grade, language
from sidecar.text.spans import sum_rows
from sidecar.text.vectors import WordVectors
from sidecar.text.words import BREAK, DIVIDER, FIELD_END, split_forms, word_of

DIVIDER_ROW, FIELD_END_ROW = 1, 2
STOP_MARK = "."  # keeps a stop word from sharing a key with a word that counts, as "us" would with "US"
MAX_FORMS = 50_000
MAX_CHUNK_ENTRIES = 250_000
MAX_COLUMN_BYTES = 60_000_000  # each language that is met adds a column or two

# Fields are padded to a power of two, which lets NumPy gather whole records quickly.
SPELLING = np.dtype([("key", "u4"), ("clue", "u2"), ("capital", "?"), ("_", "?")])
MEANING = np.dtype([("key", "u8"), ("grade", "u1"), ("_", "V7")])


def keys_of(texts: list[str]) -> NDArray[np.uint64]:
    """Odd 64-bit hashes, the same in every process. That leaves 0 to mean no word."""
    digests = b"".join([blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts])
    return np.asarray(np.frombuffer(digests, "<u8") | np.uint64(1))


class _Column:
    """One fact about each form, worked out when first asked for."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self.values = np.zeros((0, *width), dtype)
        self.filled = np.zeros(0, bool)

    def grow(self, rows: int) -> None:
        # Untouched zeros take no memory, so one large step is cheaper than many copies.
        capacity = max(rows, MAX_FORMS) * 5 // 4
        values = np.zeros((capacity, *self.values.shape[1:]), self.values.dtype)
        filled = np.zeros(capacity, bool)
        values[: len(self.values)], filled[: len(self.filled)] = self.values, self.filled
        filled[: FIELD_END_ROW + 1] = True
        self.values, self.filled = values, filled


class Lexicon:
    def __init__(self) -> None:
        self.forms = [BREAK, DIVIDER, FIELD_END]
        self._rows = {form: row for row, form in enumerate(self.forms)}
        self._chunks = ChunkMemory()
        self._columns: dict[Hashable, _Column] = {}
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        return (
            len(self.forms) > MAX_FORMS
            or len(self._chunks) > MAX_CHUNK_ENTRIES
            or sum(column.values.nbytes for column in list(self._columns.values())) > MAX_COLUMN_BYTES
        )

    def rows_of(self, text: str) -> NDArray[np.intp]:
        """The row of each form in the text."""
        return self._chunks.rows(text, self._split)

    def spellings(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        """SPELLING records, which hold in any language."""
        return self._column("spelling", rows, _spell, SPELLING).take(rows)

    def meanings(self, rows: NDArray[np.intp], code: str) -> NDArray[Any]:
        """MEANING records: the stem's key and the word's grade."""
        return self._column(code, rows, lambda words: _read(words, code), MEANING).take(rows)

    def parts(self, rows: NDArray[np.intp], code: str) -> NDArray[np.uint64]:
        """(rows, PARTS_PER_WORD) keys, padded with 0."""
        column = self._column(
            (code, "parts"), rows, lambda words: _part(words, code), np.uint64, PARTS_PER_WORD
        )
        return column.take(rows, axis=0)

    def vector_sums(
        self,
        rows: NDArray[np.intp],
        starts: NDArray[np.intp],
        model: WordVectors,
        weights: NDArray[np.float32] | float = 1.0,
    ) -> NDArray[np.float32]:
        """The weighted sum of the vectors of rows[start:end], for each two neighbouring `starts`."""
        distinct, places = _distinct(rows, len(self.forms))
        record = np.dtype([("scale", "f4"), ("steps", "i1", model.dimensions)])
        column = self._column(model, distinct, lambda words: _embed(words, model, record), record)
        vectors = column.take(distinct)
        scaled = vectors["scale"].take(places) * weights
        return sum_rows(vectors["steps"].astype(np.float32), places, starts, scaled)

    def row_of(self, form: str) -> int:
        if form not in self._rows:
            with self._lock:
                if form not in self._rows:
                    self.forms.append(form)
                    self._rows[form] = len(self.forms) - 1
        return self._rows[form]

    def _split(self, chunk: str) -> list[int]:
        check_time()
        return [self.row_of(form) for part in chunk.split() for form in split_forms(part)]

    def _column(
        self,
        name: Hashable,
        rows: NDArray[np.intp],
        work_out: Callable[[list[str]], NDArray[Any]],
        dtype: DTypeLike,
        *width: int,
    ) -> NDArray[Any]:
        with self._lock:
            column = self._columns.get(name) or self._columns.setdefault(name, _Column(dtype, *width))
            if len(column.filled) < len(self.forms):
                column.grow(len(self.forms))
        filled = column.filled[rows]
        if not filled.all():
            missing = np.unique(rows[~filled])
            for batch in np.array_split(missing, len(missing) // 2_000 + 1):
                check_time()
                values = work_out([word_of(self.forms[row]) for row in batch.tolist()])
                with self._lock:
                    column.values[batch] = values
                    column.filled[batch] = True
        return column.values


def _distinct(rows: NDArray[np.intp], row_count: int) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """np.unique with its inverse, without the sort."""
    is_used = np.zeros(row_count, bool)
    is_used[rows] = True
    distinct = is_used.nonzero()[0]
    places = np.empty(row_count, np.int32)
    places[distinct] = np.arange(len(distinct))
    return distinct, places.take(rows)


def _embed(words: list[str], model: WordVectors, record: np.dtype[Any]) -> NDArray[Any]:
    """A byte for each dimension is precise enough, and keeps a full lexicon small."""
    vectors, records = model.embed(words), np.zeros(len(words), record)
    records["scale"] = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    records["steps"] = np.rint(vectors / records["scale"][:, None])
    return records


def _spell(words: list[str]) -> NDArray[Any]:
    records = np.zeros(len(words), SPELLING)
    records["key"] = keys_of(words).astype(np.uint32)
    records["clue"] = list(map(clues().kind_of, words))
    records["capital"] = [word != word.lower() for word in words]
    return records


def _read(words: list[str], code: str) -> NDArray[Any]:
    stems: list[str] = []
    grades: list[int] = []
    reader_of = language(code).reader_of
    for word in words:
        reader = reader_of(word)
        folded = reader.fold(word)
        grade = reader.grade(word, folded)
        grades.append(grade)
        stems.append(reader.stem(folded) if grade > Grade.STOP else STOP_MARK + folded)
    records = np.zeros(len(words), MEANING)
    records["key"], records["grade"] = keys_of(stems), grades
    return records


def _part(words: list[str], code: str) -> NDArray[np.uint64]:
    readers = map(language(code).reader_of, words)
    parts = [reader.parts(reader.fold(word)) for reader, word in zip(readers, words, strict=True)]
    keys = np.zeros((len(words), PARTS_PER_WORD), np.uint64)
    # The space keeps a part's key apart from that of a whole word.
    keys[np.arange(PARTS_PER_WORD) < np.array([[len(p)] for p in parts])] = keys_of(
        [f" {part}" for word in parts for part in word]
    )
    return keys


_shared = Lexicon()


def shared_lexicon() -> Lexicon:
    """A full lexicon is dropped whole. Calls under way keep theirs until they end."""
    global _shared
    if _shared.is_full:
        _shared = Lexicon()
    return _shared
