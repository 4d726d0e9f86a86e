"""One fact about the words of a lexicon, such as their vectors. Only the words that have it take room."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_UNKNOWN, _ZERO = 0, 1  # the first two rows


class Column:
    """Writers take turns. Readers need no lock, since a value is in place before a row points to it."""

    def __init__(self, like: NDArray[Any], capacity: int, breaks: int) -> None:
        """The first numbers are those of the `breaks`, whose fact is zero."""
        # Untouched zeros take no memory, so one large step is cheaper than many copies.
        self.rows = np.zeros(capacity, np.int32)  # each word's row of `values`, or 0 while it has none
        self.values = np.zeros((capacity, *like.shape[1:]), like.dtype)
        self.rows[:breaks], self._breaks, self._used = _ZERO, breaks, _ZERO + 1

    def size(self, word_count: int) -> int:
        return int(self.rows[:word_count].nbytes + self.values[: self._used].nbytes)

    def add(self, words: NDArray[np.intp], values: NDArray[Any]) -> None:
        """Those that another thread has added meanwhile are left as they are."""
        new = np.flatnonzero(self.rows[words] == _UNKNOWN)
        self._append(words[new], values, new)

    def renumbered(self, kept: NDArray[np.intp], capacity: int) -> "Column":
        """A column in which the `kept` words are numbered from 0."""
        column, rows = Column(self.values, capacity, self._breaks), self.rows[kept[kept < len(self.rows)]]
        known = np.flatnonzero(rows > _ZERO)
        column._append(known, self.values, rows[known])
        return column

    def _append(self, words: NDArray[np.intp], source: NDArray[Any], rows: NDArray[Any]) -> None:
        first, self._used = self._used, self._used + len(words)
        source.take(rows, axis=0, out=self.values[first : self._used], mode="clip")  # which spares a buffer
        self.rows[words] = np.arange(first, self._used)
