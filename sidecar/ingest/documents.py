"""Records as the documents that the clustering engine takes, and the sample to find their topics in."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import xxhash

from sidecar.clustering.options import ClusterOptions
from sidecar.errors import InvalidInput
from sidecar.ingest.columns import Columns, first_text_at, texts_at
from sidecar.ingest.records import Contents, Record
from sidecar.search.fetch.excerpts import OPENING, QueryWords, excerpt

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
            document["url"] = first_text_at(record.fields, columns.url)
        if name := options.language_field:
            document[name] = first_text_at(record.fields, name) or None
        if name := options.vector_field:
            document[name] = _vector(record, name)
        documents.append(document)
    return documents


def sample_first(documents: list[Document], size: int) -> list[Document]:
    """The engine finds its topics in the first documents, so a random sample moves there.

    The sample is the documents whose text has the smallest hashes, so it changes little when a file is
    sorted or gains rows.
    """
    copies: Counter[int] = Counter()
    hashes = []
    for document in documents:
        text = f"{document['title']}\n{document['snippet'][:200]}".encode(errors="replace")
        # Each further copy of a text is hashed with another seed, to have a chance of its own.
        first = xxhash.xxh3_64_intdigest(text)
        hashes.append(xxhash.xxh3_64_intdigest(text, seed=copies[first]))
        copies[first] += 1
    rows = sorted(range(len(documents)), key=hashes.__getitem__)
    return [documents[row] for row in sorted(rows[:size]) + rows[size:]]


def with_excerpts(documents: list[Document], query: str) -> list[Document]:
    """Long texts are cut as a search cuts its hits: to their opening, or to passages around the query."""
    words = QueryWords(query)
    cut = []
    for document in documents:
        titles, values = (_listed(document[name]) for name in ("title", "snippet"))
        is_long = sum(map(len, values)) > OPENING
        cut.append(document | {"snippet": excerpt(values, words, titles).texts} if is_long else document)
    return cut


def _listed(text: str | list[str]) -> list[str]:
    return [text] if isinstance(text, str) else text


def _texts(record: Record, names: Sequence[str]) -> str | list[str]:
    texts = [text for name in names for text in texts_at(record.fields, name)]
    return texts if len(texts) > 1 else "".join(texts)


def _ids(contents: Contents, column: str | None) -> Sequence[Any]:
    """The file's own ids if they tell all rows apart, or else positions."""
    if column:
        records = contents.records
        ids = [_own_id(record, column) for record in records]
        if None not in ids:
            if len(set(ids)) < len(ids):  # the same _id in two indices is two hits
                ids = [f"{record.index_name}/{own}" for record, own in zip(records, ids, strict=True)]
            if len(set(ids)) == len(ids):
                return ids
        contents.notes.append(
            f"[{column}] does not tell all rows apart, so ids are positions, counted from 0."
        )
    return range(len(contents.records))


def _own_id(record: Record, column: str) -> str | int | None:
    value = record.fields.get(column)
    return value if isinstance(value, str | int) else first_text_at(record.fields, column) or None


def _vector(record: Record, name: str) -> list[float] | None:
    """From a JSON list, or from a cell that spells one."""
    numbers = " ".join(texts_at(record.fields, name)).strip("[]").replace(",", " ").split()
    try:
        return [float(number) for number in numbers] or None
    except ValueError:
        raise InvalidInput(f"{record.place}: [{name}] is not a list of numbers.") from None
