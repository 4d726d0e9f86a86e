"""Records as the documents that the clustering engine takes, and the sample to find their topics in."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

import xxhash

from sidecar.clustering.options import ClusterOptions
from sidecar.errors import InvalidInput
from sidecar.ingest.columns import Columns, texts_at
from sidecar.ingest.records import Contents, Record

PASSAGE_LENGTH = 1_500

_BEFORE_MATCH = 400
_MATCHES_COMPARED = 200
_ENDING = 2  # letters of a long word that may differ, so that "printers" finds "printer" and "printed"

Document = dict[str, Any]


def to_documents(contents: Contents, columns: Columns, options: ClusterOptions) -> list[Document]:
    documents = []
    for record, identifier in zip(contents.records, _ids(contents, columns.id), strict=True):
        document = {
            "id": identifier,
            "title": _texts(record, columns.title),
            "snippet": _texts(record, columns.text),
        }
        if columns.url:
            document["url"] = "".join(texts_at(record.fields, columns.url)[:1])
        if name := options.language_field:
            document[name] = next(iter(texts_at(record.fields, name)), None)
        if name := options.vector_field:
            document[name] = _vector(record, name)
        documents.append(document)
    return documents


def sample_first(documents: list[Document], size: int) -> list[Document]:
    """The engine finds its topics in the first documents, so a random sample moves there.

    A hash of its text draws a document. Sorting a file, or adding rows, then keeps most of the sample.
    """
    copies: Counter[int] = Counter()
    lots = []
    for document in documents:
        text = f"{document['title']}\n{document['snippet'][:200]}".encode(errors="replace")
        lot = xxhash.xxh3_64_intdigest(text)
        lots.append(
            xxhash.xxh3_64_intdigest(text, copies[lot]) if lot in copies else lot
        )  # each has a chance
        copies[lot] += 1
    rows = sorted(range(len(documents)), key=lots.__getitem__)
    return [documents[row] for row in sorted(rows[:size]) + rows[size:]]


def with_passages(documents: list[Document], query: str) -> list[Document]:
    """Each long text is cut to its opening or, if it holds words of the query, to a passage around them."""
    words = sorted(set(re.findall(r"\w+", query.lower())), key=lambda word: (-len(word), word))[:20]
    stems = [word[: max(5, len(word) - _ENDING)] for word in words if len(word) > 2 or len(words[0]) <= 2]
    # Scripts without spaces show no start of a word.
    pattern = re.compile("|".join(rf"\b{stem}" if stem < "\u0e00" else stem for stem in stems), re.IGNORECASE)
    cut = []
    for document in documents:
        values = document["snippet"]
        if len(text := values if isinstance(values, str) else "\n\n".join(values)) > PASSAGE_LENGTH:
            document = document | {"snippet": _passage(text, _best_match(text, pattern) if stems else 0)}
        cut.append(document)
    return cut


def _best_match(text: str, pattern: re.Pattern[str]) -> int:
    """The first of those that the most different words of the query follow closely."""
    found = [(each.start(), each[0].lower()) for each in islice(pattern.finditer(text), _MATCHES_COMPARED)]
    near = {at: {word for other, word in found if 0 <= other - at < _BEFORE_MATCH} for at, _ in found}
    return max(near, key=lambda at: len(near[at]), default=0)


def _passage(text: str, match: int) -> str:
    start = match - _BEFORE_MATCH
    if start <= 0:
        start = 0
    else:  # at a line if one is near, since a line's first mark shows a quote, or else at a word
        start = next((at + 1 for mark in "\n " if (at := text.find(mark, start, match)) >= 0), start)
    end = start + PASSAGE_LENGTH
    last_space = text.rfind(" ", end - 40, end + 1)
    return text[start : last_space if last_space > 0 and end < len(text) else end]


def _texts(record: Record, names: Sequence[str]) -> str | list[str]:
    texts = [text for name in names for text in texts_at(record.fields, name)]
    return texts if len(texts) > 1 else "".join(texts)


def _ids(contents: Contents, column: str | None) -> Sequence[Any]:
    """The file's own ids if they tell all rows apart, or else positions."""
    if column:
        records = contents.records
        ids: list[Any] = [
            each.fields.get(column, "".join(texts_at(each.fields, column)) or None) for each in records
        ]
        if all(isinstance(each, str | int) for each in ids):
            if len(set(ids)) < len(ids):  # the same _id in two indices is two hits
                ids = [f"{record.index_name}/{own}" for record, own in zip(records, ids, strict=True)]
            if len(set(ids)) == len(ids):
                return ids
        contents.notes.append(
            f"[{column}] does not tell all rows apart, so ids are positions, counted from 0."
        )
    return range(len(contents.records))


def _vector(record: Record, name: str) -> list[float] | None:
    """From a JSON list, or from a cell that spells one."""
    numbers = " ".join(texts_at(record.fields, name)).strip("[]").replace(",", " ").split()
    try:
        return [float(number) for number in numbers] or None
    except ValueError:
        raise InvalidInput(f"{record.place}: [{name}] is not a list of numbers.") from None
