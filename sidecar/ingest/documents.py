"""Records as the documents that the clustering engine takes."""

from collections.abc import Sequence
from typing import Any

from sidecar.clustering.options import ClusterOptions
from sidecar.errors import InvalidInput
from sidecar.ingest.columns import Columns, texts_at
from sidecar.ingest.records import Contents, Record


def to_documents(contents: Contents, columns: Columns, options: ClusterOptions) -> list[dict[str, Any]]:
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


def _texts(record: Record, names: Sequence[str]) -> str | list[str]:
    texts = [text for name in names for text in texts_at(record.fields, name)]
    return texts if len(texts) > 1 else "".join(texts)


def _ids(contents: Contents, column: str | None) -> Sequence[Any]:
    """The file's own ids if they tell all rows apart, or else positions."""
    if column:
        ids: list[Any] = [record.fields.get(column) for record in contents.records]
        if all(isinstance(each, str | int) for each in ids):
            if len(set(ids)) < len(ids):  # the same _id in two indices is two hits
                ids = [
                    f"{record.fields.get('_index')}/{record.fields[column]}" for record in contents.records
                ]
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
