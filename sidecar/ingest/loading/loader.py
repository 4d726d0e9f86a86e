"""Load records into an index: without duplicates, and without harm to what it holds."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from opensearchpy import OpenSearch, helpers

from sidecar.ingest.client import ENCODER, error_reason
from sidecar.ingest.columns import Columns, leaves, texts_at
from sidecar.ingest.loading.templates import index_body
from sidecar.ingest.loading.values import field_type
from sidecar.ingest.records import Record, Rejection

ORIGIN_FIELD = "loaded_from"
_BATCH_SIZE = 2_000
_BATCH_BYTES = 5 * 2**20
_MAX_ID_BYTES = 512
_MAPPABLE = re.compile(r"[^.\s][^.]*(?:\.[^.\s][^.]*){0,15}")
# Exports carry these, and the backend refuses them inside a document.
_RESERVED = {"_id", "_index", "_type", "_score", "_routing", "_version", "_seq_no", "_primary_term"}


class Entry(NamedTuple):
    place: str
    id: str
    source: dict[str, Any]


def to_entries(records: Sequence[Record], id_column: str | None) -> Iterator[Entry | Rejection]:
    """Each record under an id that is the same on every run: its own, or else a digest of its content."""
    places: dict[str, str] = {}
    copies: Counter[str] = Counter()
    for place, fields in records:
        source = {name: value for name, value in fields.items() if name not in _RESERVED}
        identifier = "".join(texts_at(fields, id_column)[:1]) if id_column else ""
        try:
            digest = hashlib.sha256(ENCODER.encode(dict(sorted(source.items())))).hexdigest()[:24]
            too_long = len(identifier.encode()) > _MAX_ID_BYTES
        except (UnicodeError, RecursionError):
            yield Rejection(place, "It holds half a Unicode character, or is nested too deeply.")
            continue
        if not identifier:
            copies[digest] += 1  # equal rows are still several rows
            identifier = f"{digest}-{copies[digest]}"
        if too_long:
            yield Rejection(place, f"Its id is longer than {_MAX_ID_BYTES} bytes.")
        elif identifier in places:
            remedy = "Name another column with --id, or none with --id ''."
            yield Rejection(place, f"Its id {identifier!r} is that of {places[identifier]}. {remedy}")
        else:
            places[identifier] = place
            yield Entry(place, identifier, source)


def new_index_body(entries: Sequence[Entry], columns: Columns, template: str) -> dict[str, Any]:
    """The template, fitted to the file's own columns. Types are judged on every row, not on the first."""
    body = index_body(template)
    mappings = body["mappings"]
    values: dict[str, list[Any]] = defaultdict(list)
    for entry in entries:
        for name, value in leaves(entry.source):
            values[name].append(value)
    properties = {name: {"type": kind} for name in values if (kind := field_type(values[name]))}
    properties |= dict.fromkeys(columns.title, mappings["properties"]["title"])
    properties |= dict.fromkeys(columns.text, mappings["properties"]["body"])
    # An odd name, or one that is an object in other rows, would fail the index. Unmapped, it fails its row.
    objects = {name[:end] for name in values for end, letter in enumerate(name) if letter == "."}
    properties = {
        name: kind for name, kind in properties.items() if _MAPPABLE.fullmatch(name) and name not in objects
    }
    mappings["properties"] = properties | {ORIGIN_FIELD: {"type": "keyword"}}
    stated = mappings["_meta"]["shoc"] | {"title": list(columns.title), "highlight": list(columns.text)}
    if stated.get("language_field") not in values:
        stated.pop("language_field", None)
    mappings["_meta"]["shoc"] = stated | ({"url": columns.url} if columns.url else {})
    return body


def keeps_origins(client: OpenSearch, index: str) -> bool:
    """Whether the index has the field for them. Adding it to someone else's index would remap that."""
    answer = client.indices.get_field_mapping(index=index, fields=ORIGIN_FIELD, ignore=403)
    return "error" not in answer and all(each["mappings"] for each in answer.values())


@dataclass(frozen=True)
class Loader:
    client: OpenSearch
    index: str
    origin: str | None  # names the file in each document, which that file may then update
    replace: bool  # also overwrite documents that came from elsewhere

    def load(self, entries: Sequence[Entry]) -> Iterator[list[str | Rejection]]:
        """Batch by batch, for each entry "created", "updated", "unchanged", or why it was not stored."""
        for start in range(0, len(entries), _BATCH_SIZE):
            yield list(self._load_batch(entries[start : start + _BATCH_SIZE]))

    def _load_batch(self, batch: Sequence[Entry]) -> Iterator[str | Rejection]:
        stored = self._stored(batch)
        actions, places = [], {}
        for place, identifier, source in batch:
            old = stored.get(identifier)
            old_origin = old.pop(ORIGIN_FIELD, None) if old else None
            if old == {name: value for name, value in source.items() if name != ORIGIN_FIELD}:
                yield "unchanged"
            elif old is None or (self.origin and old_origin == self.origin):
                marked = source | {ORIGIN_FIELD: self.origin} if self.origin else source
                verb = "create" if old is None and not self.replace else "index"
                actions.append(({verb: {"_id": identifier}}, marked))
                places[identifier] = place
            else:
                remedy = "Overwrite it with --replace, or keep both with --id ''."
                yield Rejection(
                    place, f"A different document, from elsewhere, has the id {identifier!r}. {remedy}"
                )
        yield from self._write(actions, places)

    def _stored(self, batch: Sequence[Entry]) -> dict[str, dict[str, Any]]:
        if self.replace:
            return {}
        documents = self.client.mget(index=self.index, body={"ids": [entry.id for entry in batch]})["docs"]
        return {each["_id"]: each.get("_source", {}) for each in documents if each.get("found")}

    def _write(self, actions: list[tuple[Any, Any]], places: dict[str, str]) -> Iterator[str | Rejection]:
        for stored, answer in helpers.streaming_bulk(
            self.client,
            actions,
            expand_action_callback=lambda action: action,
            index=self.index,
            chunk_size=_BATCH_SIZE,
            max_chunk_bytes=_BATCH_BYTES,
            max_retries=5,  # only what the backend turned away as too busy
            raise_on_error=False,
        ):
            [item] = answer.values()
            yield item["result"] if stored else Rejection(places[item["_id"]], error_reason(item))
