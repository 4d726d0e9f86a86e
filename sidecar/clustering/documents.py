"""Check the caller's documents and hold what the engine reads of them."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.options import ClusterOptions
from sidecar.errors import InvalidInput
from sidecar.text.languages.codes import language_code

MAX_TEXT_LENGTH = 10_000  # characters read of one document
MAX_SAMPLE_TEXT = 3_200_000  # and of a whole sample, shared evenly
MAX_TITLE_SHARE = 0.5
MAX_DIMENSIONS = 4_096
_BETWEEN_VALUES = " . "
_BATCH_HITS = 2_000
_BATCH_TEXT = 500_000


class Documents(Struct, frozen=True):
    titles: list[str]
    snippets: list[str]
    languages: list[str | None]  # empty without a `language_field`
    vectors: list[NDArray[np.float32] | None]  # empty without a `vector_field`

    def __len__(self) -> int:
        return len(self.titles)

    def __getitem__(self, part: slice) -> "Documents":
        return Documents(self.titles[part], self.snippets[part], self.languages[part], self.vectors[part])

    def __add__(self, other: "Documents") -> "Documents":
        return Documents(
            self.titles + other.titles,
            self.snippets + other.snippets,
            self.languages + other.languages,
            self.vectors + other.vectors,
        )

    def picked(self, positions: Sequence[int]) -> "Documents":
        return Documents(
            [self.titles[position] for position in positions],
            [self.snippets[position] for position in positions],
            [self.languages[position] for position in positions if self.languages],
            [self.vectors[position] for position in positions if self.vectors],
        )

    @property
    def texts(self) -> list[tuple[str, str]]:
        return list(zip(self.titles, self.snippets, strict=True))

    def batches(self) -> Iterator["Documents"]:
        """Parts small enough that memory stays flat and a deadline is noticed."""
        characters = sum(map(len, self.titles)) + sum(map(len, self.snippets))
        step = max(1, min(_BATCH_HITS, _BATCH_TEXT * len(self) // max(characters, 1)))
        return (self[start : start + step] for start in range(0, len(self), step))


def read_documents(
    documents: Iterable[Mapping[str, Any]], options: ClusterOptions, first_position: int = 0
) -> tuple[list[Any], Documents]:
    """The documents' ids, and their content."""
    if isinstance(documents, str | bytes | Mapping) or not isinstance(documents, Iterable):
        raise InvalidInput("[documents] must be a list of objects, each with a title or a snippet.")
    records = list(documents)
    if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        position, record = next(item for item in enumerate(records) if not isinstance(item[1], Mapping))
        raise InvalidInput(
            f"Document {position} is {reprlib.repr(record)}. Use an object with a title or a snippet."
        )
    ids = [record.get("id") for record in records]
    if None in ids:
        ids = [position if id_ is None else id_ for position, id_ in enumerate(ids, first_position)]
    titles, snippets = _texts(records, "title"), _texts(records, "snippet")
    limit = min(MAX_TEXT_LENGTH, MAX_SAMPLE_TEXT // options.sample_size)
    if max(map(len, titles), default=0) + max(map(len, snippets), default=0) > limit:
        titles = [
            _cut(title, max(limit - len(snippet), int(limit * MAX_TITLE_SHARE)))
            for title, snippet in zip(titles, snippets, strict=True)
        ]
        snippets = [
            _cut(snippet, limit - len(title)) for title, snippet in zip(titles, snippets, strict=True)
        ]
    language_field, vector_field = options.language_field, options.vector_field
    return ids, Documents(
        titles,
        snippets,
        [_language(record.get(language_field)) for record in records] if language_field else [],
        [_vector(record.get(vector_field), vector_field) for record in records] if vector_field else [],
    )


def check_ids(ids: Sequence[Hashable]) -> None:
    try:
        repeats = len(ids) - len(set(ids))
    except TypeError:
        raise InvalidInput("A document's [id] is a list or an object. Use text or a number.") from None
    if repeats:
        repeated = Counter(ids).most_common(1)[0][0]
        raise InvalidInput(f"Several documents have the [id] {reprlib.repr(repeated)}. Give each its own.")


def _texts(records: list[Mapping[str, Any]], name: str) -> list[str]:
    values = [record.get(name, "") for record in records]
    return values if set(map(type, values)) == {str} else [_text(value, name) for value in values]


def _text(value: object, name: str) -> str:
    values = value if isinstance(value, (list, tuple)) else [value]
    return _BETWEEN_VALUES.join([item if type(item) is str else _scalar(item, name) for item in values])


def _scalar(value: object, name: str) -> str:
    if value is not None and not isinstance(value, (str, int, float)):
        raise InvalidInput(f"A document's [{name}] is a {type(value).__name__}. Use text or a list of texts.")
    # A table's empty cell arrives as NaN, which alone differs from itself.
    return "" if value is None or value != value else str(value)


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    last_space = text.rfind(" ", max(limit - 40, 0), limit + 1)
    return text[: limit if last_space < 0 else last_space]


def _language(value: object) -> str | None:
    return language_code(value[0] if isinstance(value, list) and value else value)


def _vector(value: Any, name: str) -> NDArray[np.float32] | None:
    if value is None:
        return None
    try:
        with np.errstate(over="ignore"):
            vector = np.asarray(value, np.float32)
    except (TypeError, ValueError, OverflowError):
        vector = np.zeros((), np.float32)
    if vector.ndim != 1 or len(vector) > MAX_DIMENSIONS or not np.isfinite(vector).all():
        raise InvalidInput(
            f"Option [vector_field]: a document's [{name}] is no list of up to {MAX_DIMENSIONS:,} numbers."
        )
    return vector if len(vector) else None
