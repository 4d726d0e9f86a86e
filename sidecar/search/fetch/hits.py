"""A hit, what tells it from every other, and the query that selects some hits again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import field

from sidecar.search.wire.clauses import any_of
from sidecar.search.wire.jsontext import Json

_MOST_GROUPS = 300  # a group takes up to three of the 1,024 clauses that a query may have
_BASE = 4  # of the digits by which routings are told apart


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
        return _selecting_in_layers(groups)
    return any_of([_group(index, routing, ids) for (index, routing), ids in groups.items()])


def _group(index: str, routing: str | None, ids: list[str]) -> Json:
    wanted: list[Json] = [{"term": {"_index": index}}, {"ids": {"values": ids}}]
    if routing is None:
        return {"bool": {"filter": wanted, "must_not": [{"exists": {"field": "_routing"}}]}}
    return {"bool": {"filter": [*wanted, {"terms": {"_routing": [routing]}}]}}


def _selecting_in_layers(groups: Mapping[tuple[str, str | None], list[str]]) -> Json:
    """For too many routings to have a clause each. Within one layer of an index, each id has one routing."""
    unrouted = []
    layers: defaultdict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    seen: Counter[tuple[str, str]] = Counter()
    for (index, routing), ids in groups.items():
        if routing is None:
            unrouted.append(_group(index, None, ids))
            continue
        for id_ in ids:
            layers[index, seen[index, id_]][id_] = routing
            seen[index, id_] += 1
    routed = [
        {"bool": {"filter": [{"term": {"_index": index}}, *_pairing(routings)]}}
        for (index, _), routings in layers.items()
    ]
    return any_of(unrouted + routed)


def _pairing(routings: Mapping[str, str]) -> Iterator[Json]:
    """Clauses that together match each id under its own routing only.

    The routings are numbered, and each id takes the number of its own. A document is one of the hits if its
    id and its routing agree in every digit, which takes only a few clauses for each digit.
    """
    numbers = {routing: number for number, routing in enumerate(dict.fromkeys(routings.values()))}
    place = 1
    while place < max(len(numbers), 2):
        by_digit: defaultdict[int, dict[str, str]] = defaultdict(dict)
        for id_, routing in routings.items():
            by_digit[numbers[routing] // place % _BASE][id_] = routing
        yield any_of([_paired(some) for some in by_digit.values()])
        place *= _BASE


def _paired(routings: Mapping[str, str]) -> Json:
    among = {"terms": {"_routing": list(dict.fromkeys(routings.values()))}}
    return {"bool": {"filter": [{"ids": {"values": list(routings)}}, among]}}
