"""Write entries to an index: without duplicates, and without harm to what it holds."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import msgspec
from opensearchpy import OpenSearch, TransportError, helpers

from sidecar.ingest.client import error_reason
from sidecar.ingest.loading.entries import Entry
from sidecar.ingest.loading.mappings import Definitions, additions
from sidecar.ingest.records import Rejection
from sidecar.search.fetch.fields import ORIGIN_FIELD

_BATCH_SIZE = 2_000
_BATCH_BYTES = 5 * 2**20
_BATCHES_AT_ONCE = 2  # one is prepared while the backend writes the other
# As text, 1.10 differs from 1.1 and true from 1, which Python takes for equal.
_CANONICAL = msgspec.json.Encoder(decimal_format="number", order="sorted")

Outcome = str | Rejection  # "created", "updated", "unchanged" or "deleted", or why it was not done
Action = tuple[dict[str, Any], dict[str, Any] | None]  # the two lines of a bulk request


def existing_fields(client: OpenSearch, index: str) -> Definitions:
    """Empty for an account that may only write. Of an alias, the fields that all of its indices have."""
    answer = client.indices.get_field_mapping(index=index, fields="*", ignore=403)
    indices = [] if "error" in answer else [answer[name]["mappings"] for name in sorted(answer)]
    return {
        name: definition
        for name, each in (indices[-1] if indices else {}).items()
        for definition in each["mapping"].values()
        if not name.startswith("_") and all(name in fields for fields in indices)
    }


def extend_mapping(client: OpenSearch, index: str, existing: Definitions, wanted: Definitions) -> Definitions:
    """Add to an index that we created, unless someone has since closed it to new fields. Returns the new."""
    match list(client.indices.get_mapping(index=index, ignore=403).values()):
        case [{"mappings": {"_meta": {"shoc": dict(stated)}} as mappings}]:
            added = additions(existing, {} if "dynamic" in mappings else wanted, stated)
            # If it is refused, the index maps the fields by itself.
            if added and "error" not in client.indices.put_mapping(
                index=index, body={"properties": added}, ignore=(400, 403)
            ):
                return {name: each for name, each in added.items() if name not in existing}
    return {}


@dataclass(frozen=True)
class Loader:
    client: OpenSearch
    index: str
    origin: str | None  # names the file in each document, which that file may then update
    replace: bool = False  # also overwrite documents that came from elsewhere
    is_empty: bool = False  # so nothing needs to be compared
    _own_ids: set[str] = field(default_factory=set)  # of the documents of this origin that were met

    def load(self, entries: Sequence[Entry]) -> Iterator[list[Outcome]]:
        """The outcome of each entry, batch by batch."""
        with ThreadPoolExecutor(_BATCHES_AT_ONCE) as threads:
            running: deque[Future[list[Outcome]]] = deque()
            for batch in _batches(entries):
                running.append(threads.submit(self._load_batch, batch))
                if len(running) == _BATCHES_AT_ONCE:
                    yield running.popleft().result()
            yield from (each.result() for each in running)

    def leftovers(self, entries: Sequence[Entry], unread_paths: Collection[str]) -> list[str] | None:
        """The ids of documents that came from this file and are no longer in it, if that can be told."""
        if not self.origin:
            return None
        current = {entry.id for entry in entries} | self._own_ids
        query = {"query": {"term": {ORIGIN_FIELD: self.origin}}}
        try:
            if self.client.count(index=self.index, body=query)["count"] == len(self._own_ids):
                return []
            wanted = query | {"_source": ["path"] if unread_paths else False}
            hits = helpers.scan(self.client, wanted, index=self.index, size=5_000, scroll="1m")
            gone = [hit for hit in hits if hit["_id"] not in current]
        except (TransportError, helpers.ScanError):  # as for an account that may write but not search
            return None
        unread = tuple(f"{path}/" for path in unread_paths)
        return [hit["_id"] for hit in gone if not f"{hit.get('_source', {}).get('path')}/".startswith(unread)]

    def delete(self, ids: Iterable[str]) -> list[Outcome]:
        places = {each: f"the deletion of {each!r}" for each in ids}
        return list(self._write([({"delete": {"_id": each}}, None) for each in places], places))

    def refresh(self) -> None:
        """An account that may write but not refresh sees its changes a second later."""
        self.client.indices.refresh(index=self.index, ignore=403)

    def _load_batch(self, batch: Sequence[Entry]) -> list[Outcome]:
        stored = self._stored(batch)
        outcomes: list[Outcome] = []
        actions, places = [], {}
        for place, identifier, source, _, former_id in batch:
            if former_id and former_id in stored and identifier not in stored:
                identifier = former_id
            old = None if self.replace else stored.get(identifier)
            old_origin = old.pop(ORIGIN_FIELD, None) if old else None
            if old_origin == self.origin:
                self._own_ids.add(identifier)
            if old is not None and _CANONICAL.encode(old) == _CANONICAL.encode(source):
                outcomes.append("unchanged")
            elif old is None or self._may_update(old_origin):
                verb = "create" if old is None and not self.replace else "index"
                origin = {ORIGIN_FIELD: self.origin} if self.origin else {}
                actions.append(({verb: {"_id": identifier}}, source | origin))
                places[identifier] = place
                self._own_ids.add(identifier)
            else:
                reason = f"A different document, from elsewhere, has the id {identifier!r}."
                remedy = "Overwrite it with --replace, or keep both with --id ''."
                outcomes.append(Rejection(place, f"{reason} {remedy}"))
        return [*outcomes, *self._write(actions, places)]

    def _may_update(self, origin: Any) -> bool:
        """The origin of a sheet begins with that of its workbook."""
        return bool(self.origin and origin and f"{self.origin} ".startswith(f"{origin} "))

    def _stored(self, batch: Sequence[Entry]) -> dict[str, dict[str, Any]]:
        # To replace needs no permission to read.
        wanted = [entry for entry in batch if entry.former_id or not self.replace]
        if self.is_empty or not wanted:
            return {}
        ids = [each for entry in wanted for each in (entry.id, entry.former_id) if each]
        answer = self.client.mget(index=self.index, body={"ids": ids}, ignore=403 if self.replace else ())
        return {each["_id"]: each.get("_source", {}) for each in answer.get("docs", ()) if each.get("found")}

    def _write(self, actions: Sequence[Action], places: dict[str, str]) -> Iterator[Outcome]:
        for done, answer in helpers.streaming_bulk(
            self.client,
            actions,
            expand_action_callback=lambda action: action,
            index=self.index,
            chunk_size=_BATCH_SIZE,
            max_chunk_bytes=2 * _BATCH_BYTES,
            max_retries=5,  # only what the backend turned away as too busy
            raise_on_error=False,
            filter_path="items.*._id,items.*.status,items.*.result,items.*.error",
        ):
            [item] = answer.values()
            yield item["result"] if done else Rejection(places[item["_id"]], error_reason(item))


def _batches(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    start = size = 0
    for end, entry in enumerate(entries, start=1):
        size += entry.size
        if size >= _BATCH_BYTES or end - start == _BATCH_SIZE or end == len(entries):
            yield entries[start:end]
            start, size = end, 0
