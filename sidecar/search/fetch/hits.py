"""A hit, what tells it from every other, and the query that selects some hits again."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec import field

from sidecar.search.wire.jsontext import Json

_MOST_GROUPS = 300  # a group takes up to three of the 1,024 clauses that a query may have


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
