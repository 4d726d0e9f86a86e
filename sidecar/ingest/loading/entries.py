"""Records as the documents of an index, each under an id that is the same on every run."""

import hashlib
from collections import Counter
from typing import Any, NamedTuple

from sidecar.ingest.client import ENCODER
from sidecar.ingest.columns import first_text_at, texts_at
from sidecar.ingest.records import Contents, Rejection
from sidecar.search.fetch.fields import ORIGIN_FIELD

_MAX_ID_BYTES = 512
# Exports carry these, and backends refuse them inside a document.
_RESERVED = {"_id", "_index", "_type", "_score", "_routing", "_version", "_seq_no", "_primary_term"}
_RENAMED = {*_RESERVED, "_source", "_ignored", ORIGIN_FIELD}


class Entry(NamedTuple):
    place: str
    id: str
    source: dict[str, Any]
    size: int  # in bytes, roughly
    former_id: str | None  # under which version 0.1 stored it, if that differs


def to_entries(contents: Contents, id_column: str | None) -> list[Entry]:
    """An entry's id is its own, or else a digest of its content. Rejections and notes join `contents`."""
    entries: dict[str, Entry] = {}
    copies: Counter[str] = Counter()
    renamed: dict[str, str] = {}
    for place, fields, _ in contents.records:
        own_id = first_text_at(fields, id_column) if id_column else ""
        try:
            content = ENCODER.encode({name: fields[name] for name in sorted(fields.keys() - _RESERVED)})
            fault = _id_fault(own_id, entries)
        except (UnicodeError, RecursionError):
            fault = "It holds half a Unicode character, or is nested too deeply."
        if fault:
            contents.rejections.append(Rejection(place, fault))
            continue
        content_id = None
        if not own_id or id_column == "_id.$oid":
            digest = hashlib.sha256(content).hexdigest()[:24]
            copies[digest] += 1  # equal rows are still several rows
            content_id = f"{digest}-{copies[digest]}"
        source = _source(fields, id_column, renamed)
        identifier = own_id or str(content_id)
        entries[identifier] = Entry(place, identifier, source, len(content), content_id if own_id else None)
    contents.notes += [
        f"[{name}] is stored as [{new}], as its name is reserved." for name, new in renamed.items()
    ]
    return list(entries.values())


def _id_fault(identifier: str, entries: dict[str, Entry]) -> str | None:
    if len(identifier.encode()) > _MAX_ID_BYTES:
        return f"Its id is longer than {_MAX_ID_BYTES} bytes."
    if identifier in entries:
        remedy = "Name another column with --id, or none with --id ''."
        return f"Its id {identifier!r} is that of {entries[identifier].place}. {remedy}"
    return None


def _source(fields: dict[str, Any], id_column: str | None, renamed: dict[str, str]) -> dict[str, Any]:
    source = dict(fields)
    if id_column in ("_id", "_id.$oid") and texts_at(fields, id_column):
        source.pop("_id", None)
    for name in sorted(_RENAMED & source.keys()):
        new = f"original_{name.lstrip('_')}"
        while new in source:
            new += "_"
        source[new], renamed[name] = source.pop(name), new
    return source
