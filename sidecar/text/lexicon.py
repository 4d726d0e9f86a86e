"""A bounded memory of analysed words, so that each is split, stemmed and embedded only once.

Row numbers depend on what the process has seen before, so they must never decide an order. Keys,
which are hashes of the text, do.
"""

import threading
from collections.abc import Callable, Hashable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sidecar.deadline import check_time
from sidecar.text.chunks import ChunkMemory
from sidecar.text.keys import keys_of
from sidecar.text.languages.detection import clues
from sidecar.text.languages.language import PARTS_PER_WORD, Grade, language
from sidecar.text.vectors import WordVectors
from sidecar.text.words import BREAK, DIVIDER, FIELD_END, split_forms, words_of

DIVIDER_ROW, FIELD_END_ROW = 1, 2
STOP_MARK = "."  # keeps a stop word from sharing a key with a word that counts, as "us" would with "US"
MAX_FORMS = 50_000
MAX_CHUNK_ENTRIES = 250_000
MAX_COLUMN_BYTES = 60_000_000  # each language that is met adds a column or two
_BATCH = 2_000  # words between two looks at the clock

# Padded to a power of two, which lets NumPy gather whole records quickly.
READING = np.dtype([("key", "u8"), ("spelling", "u4"), ("grade", "u1"), ("capital", "?"), ("_", "V2")])


class Vectors(NamedTuple):
    """The vector of the nth word that was asked for is table[places[n]] * scales[n]."""

    table: NDArray[np.float32]
    places: NDArray[np.intp]
    scales: NDArray[np.float32]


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
        self._column_bytes = 0
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        return (
            len(self.forms) > MAX_FORMS
            or len(self._chunks) > MAX_CHUNK_ENTRIES
            or self._column_bytes > MAX_COLUMN_BYTES
        )

    def rows_of(self, text: bytes) -> NDArray[np.intp]:
        """The row of each form in the UTF-8 text."""
        return self._chunks.rows(text, self._split)

    def clues(self, rows: NDArray[np.intp]) -> NDArray[np.uint16]:
        """The kind of clue to its language that each form is."""
        return self._column("clues", rows, clues().kinds_of, np.uint16).take(rows)

    def readings(self, rows: NDArray[np.intp], code: str) -> NDArray[Any]:
        """READING records, whose fields `Tokens` explains."""
        return self._column(code, rows, lambda words: _read(words, code), READING).take(rows)

    def parts(self, rows: NDArray[np.intp], code: str) -> NDArray[np.uint64]:
        """(rows, PARTS_PER_WORD) keys, padded with 0."""
        column = self._column(
            (code, "parts"), rows, lambda words: _part(words, code), np.uint64, PARTS_PER_WORD
        )
        return column.take(rows, axis=0)

    def vectors(self, rows: NDArray[np.intp], model: WordVectors) -> Vectors:
        distinct, places = _distinct(rows, len(self.forms))
        records = self._column(model, distinct, model.packed, model.record).take(distinct)
        return Vectors(records["steps"].astype(np.float32), places, records["scale"].take(places))

    def row_of(self, form: str) -> int:
        return self._add([form])[0]

    def _split(self, chunks: list[str]) -> tuple[list[int], list[int]]:
        forms = list(map(split_forms, chunks))
        return list(map(len, forms)), self._add(list(chain.from_iterable(forms)))

    def _add(self, forms: list[str]) -> list[int]:
        with self._lock:
            new = [form for form in dict.fromkeys(forms) if form not in self._rows]
            self.forms += new
            self._rows.update(zip(new, range(len(self._rows), len(self.forms)), strict=True))
        return [self._rows[form] for form in forms]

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
                self._column_bytes = sum(each.values.nbytes for each in self._columns.values())
        filled = column.filled.take(rows)
        if np.count_nonzero(filled) < len(rows):
            missing = _distinct(rows[~filled], len(self.forms))[0]
            for start in range(0, len(missing), _BATCH):
                check_time()
                batch = missing[start : start + _BATCH]
                values = work_out(words_of(self.forms, batch.tolist()))
                with self._lock:
                    column.values[batch] = values
                    column.filled[batch] = True
        return column.values


def _distinct(rows: NDArray[np.intp], row_count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """np.unique with its inverse, without the sort."""
    places, numbers = np.empty(row_count, np.int32), np.arange(len(rows), dtype=np.int32)
    places[rows] = numbers
    distinct = rows.take((places.take(rows) == numbers).nonzero()[0])
    places[distinct] = numbers[: len(distinct)]
    return distinct, places.take(rows).astype(np.intp)


def _read(words: list[str], code: str) -> NDArray[Any]:
    records = np.zeros(len(words), READING)
    records["spelling"] = keys_of([word.replace("’", "'") for word in words])
    records["capital"] = [word != word.lower() for word in words]
    for reader, places in language(code).readers(words):
        own = [words[place] for place in places]
        folded = reader.fold(own)
        grades = list(map(reader.grade, own, folded))
        stems = zip(reader.stems(folded), folded, grades, strict=True)
        records["key"][places] = keys_of(
            [stem if grade > Grade.STOP else STOP_MARK + word for stem, word, grade in stems]
        )
        records["grade"][places] = grades
    return records


def _part(words: list[str], code: str) -> NDArray[np.uint64]:
    keys = np.zeros((len(words), PARTS_PER_WORD), np.uint64)
    for reader, places in language(code).readers(words):
        parts = list(map(reader.parts, reader.fold([words[place] for place in places])))
        owners, slots = (np.arange(PARTS_PER_WORD) < np.array([[len(each)] for each in parts])).nonzero()
        # The space keeps a part's key apart from that of a whole word.
        keys[np.array(places)[owners], slots] = keys_of(f" {part}" for each in parts for part in each)
    return keys


_shared = Lexicon()


def shared_lexicon() -> Lexicon:
    """A full lexicon is dropped whole. Calls under way keep theirs until they end."""
    global _shared
    if _shared.is_full:
        _shared = Lexicon()
    return _shared
