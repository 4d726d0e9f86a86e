"""The window: what a lean search asks of each hit, and the documents that its hits become."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import field

from sidecar.search.jsontext import Json, decode_for_reading

# Snippets of about the length that a web search shows, which is what the engine is tuned on.
_HIGHLIGHTING = {
    "pre_tags": [""],
    "post_tags": [""],
    "require_field_match": False,
    "fragment_size": 150,
    "number_of_fragments": 2,
    "no_match_size": 300,
}
# OpenSearch takes two thirds longer to highlight with `_source: false` than with this filter.
EMPTY_SOURCE = ["_id"]
_MOST_GROUPS = 300  # a group takes up to three of the 1,024 clauses that a query may have


@dataclass(frozen=True)
class Fields:
    title: tuple[str, ...] = ()
    highlight: tuple[str, ...] = ()
    language_field: str | None = None
    vector_field: str | None = None


class Identity(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """An `_id` can repeat across indices, and within one under custom routing."""

    index: str = field(name="_index", default="")
    id: str = field(name="_id", default="")
    routing: str | None = field(name="_routing", default=None)


class Hit(Identity, frozen=True):
    source: Json = field(name="_source", default_factory=dict)
    highlight: dict[str, list[str]] = field(default_factory=dict)

    @property
    def identity(self) -> Identity:
        return Identity(self.index, self.id, self.routing)


class Shards(msgspec.Struct):
    total: int = 0
    failed: int = 0
    failures: list[Json] = field(default_factory=list)


class Coverage(msgspec.Struct):
    """How much of the data an answer stands for."""

    timed_out: bool = False
    shards: Shards = field(name="_shards", default_factory=Shards)

    def gaps(self, subject: str) -> Iterator[str]:
        if self.timed_out:
            yield f"The backend timed out on {subject}."
        if self.shards.failed:
            yield f"{self.shards.failed} of {self.shards.total} shards failed on {subject}."


class _Hits(msgspec.Struct):
    hits: list[Hit] = field(default_factory=list)


class Window(Coverage):
    found: _Hits = field(name="hits", default_factory=_Hits)

    @property
    def hits(self) -> list[Hit]:
        return self.found.hits


_WINDOW = msgspec.json.Decoder(Window, float_hook=float)  # the hook lets 1e999 through


def read_window(answer: bytes | msgspec.Raw) -> Window:
    return decode_for_reading(answer, _WINDOW)


def reading(fields: Fields) -> Json:
    """The part of a search body that fetches `fields` and nothing else."""
    whole = [*fields.title, *filter(None, (fields.language_field, fields.vector_field))]
    if not fields.highlight:
        return {"_source": whole or False}
    highlight = _HIGHLIGHTING | {"fields": {name: {} for name in fields.highlight}}
    return {"_source": whole or EMPTY_SOURCE, "highlight": highlight}


def to_document(hit: Hit, fields: Fields) -> Json:
    """Each value stays a text of its own, so that no phrase spans two."""
    titles, snippets = [], []
    for name in fields.title:
        for value in values_at(hit.source, name):
            if type(value) is str:
                titles.append(value)
    for name in sorted(hit.highlight):
        snippets += hit.highlight[name]
    document: Json = {"title": titles, "snippet": snippets}
    if fields.language_field:
        document[fields.language_field] = next(iter(values_at(hit.source, fields.language_field)), None)
    if fields.vector_field:
        document[fields.vector_field] = values_at(hit.source, fields.vector_field) or None
    return document


def values_at(value: Any, path: str) -> list[Any]:
    """Every value at a dotted path, through objects, arrays and keys that themselves hold dots."""
    found = []
    if isinstance(value, dict):
        for key, child in value.items():
            if path == key or path.startswith(f"{key}."):
                found += values_at(child, path[len(key) + 1 :])
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, (list, dict)):
                found += values_at(item, path)
            elif not path and item is not None:
                found.append(item)
    elif not path and value is not None:
        found.append(value)
    return found


def selecting(identities: Sequence[Identity]) -> Json:
    """A query clause that matches these hits and no others."""
    groups: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
    for hit in identities:
        groups[hit.index, hit.routing].append(hit.id)
    if len(groups) > _MOST_GROUPS:
        return _selecting_by_index(identities)
    return _any_of([_group(index, [routing], ids) for (index, routing), ids in groups.items()])


def _selecting_by_index(identities: Sequence[Identity]) -> Json:
    """With too many routings for a clause each, an index's ids are paired with all of its routings."""
    groups: dict[tuple[str, bool], list[Identity]] = {}
    for identity in identities:
        groups.setdefault((identity.index, identity.routing is None), []).append(identity)
    return _any_of(
        [
            _group(index, list(dict.fromkeys(hit.routing for hit in hits)), [hit.id for hit in hits])
            for (index, _), hits in groups.items()
        ]
    )


def _group(index: str, routings: list[str | None], ids: list[str]) -> Json:
    wanted: list[Json] = [{"term": {"_index": index}}, {"ids": {"values": ids}}]
    if routings == [None]:
        return {"bool": {"filter": wanted, "must_not": [{"exists": {"field": "_routing"}}]}}
    return {"bool": {"filter": [*wanted, {"terms": {"_routing": routings}}]}}


def _any_of(clauses: list[Json]) -> Json:
    if len(clauses) == 1:
        return clauses[0]
    return {"bool": {"should": clauses, "minimum_should_match": 1}} if clauses else {"match_none": {}}
