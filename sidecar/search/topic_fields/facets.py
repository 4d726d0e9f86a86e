"""Found topics as a facet.

A facet's values must stay while the user chooses among them and among other facets. So the query alone
decides the topics. A `filter` aggregation around them only narrows their counts, as it does for any field.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Raw

from sidecar.errors import InvalidInput
from sidecar.search.request.aggregation import is_shoc
from sidecar.search.rewriting.aggregations import children_of, parts_of, with_children
from sidecar.search.rewriting.order import KEY_PATHS
from sidecar.search.rewriting.queries import topic_fields_in
from sidecar.search.rewriting.topic_field import FOUND_TOPICS, TopicField
from sidecar.search.wire.jsontext import Json, encode

_INSIDE = "in_filter"  # the sub-aggregation that counts a topic's documents within the surrounding filters
_BUCKETS = msgspec.json.Decoder(list[dict[str, Raw]])


@dataclass(frozen=True)
class Facet:
    """A `shoc` aggregation that was moved from under `filter` aggregations to the top level."""

    path: tuple[str, ...]  # the names of those aggregations, and then its own
    name: str  # at the top level
    narrowed: bool  # false if the filters select everything


def to_top_level(body: Json, most: int) -> tuple[Json, list[Facet]]:
    facets: list[Facet] = []
    moved: Json = {}

    def without_facets(definition: Any, path: tuple[str, ...], filters: list[Json]) -> Any:
        if not isinstance(definition, dict) or "filter" not in definition or not children_of(definition):
            return definition
        if definition["filter"] != {"match_all": {}}:
            filters = [*filters, definition["filter"]]
        kept = {}
        for name, child in children_of(definition).items():
            if not is_shoc(child):
                kept[name] = without_facets(child, (*path, name), filters)
                continue
            if len(facets) == most:
                raise InvalidInput(f"A request may hold at most {most} [shoc] aggregations. Send several.")
            free = name not in children_of(body) and name not in moved
            facets.append(Facet((*path, name), name if free else "/".join([*path, name]), bool(filters)))
            moved[facets[-1].name] = _counted_within(child, filters) if filters else child
        return with_children(definition, kept)

    siblings = {name: without_facets(child, (name,), []) for name, child in children_of(body).items()}
    return (with_children(body, siblings | moved) if facets else body), facets


def _counted_within(definition: Json, filters: list[Json]) -> Json:
    inside = with_children({"filter": {"bool": {"filter": filters}}}, children_of(definition))
    if isinstance(terms := definition.get("terms"), dict) and "order" in terms:
        criteria = terms["order"] if isinstance(terms["order"], list) else [terms["order"]]
        order = [
            {_path_inside(path): way for path, way in criterion.items()}
            if isinstance(criterion, dict)
            else criterion
            for criterion in criteria
        ]
        definition = definition | {"terms": terms | {"order": order}}
    return with_children(definition, {_INSIDE: inside})


def _path_inside(path: str) -> str:
    return path if path in KEY_PATHS else f"{_INSIDE}>{path}".removesuffix(">_count")


def put_back(results: Json, facet: Facet, *, typed: bool) -> Json:
    """The top-level results, with the facet's moved back to where the caller put it."""
    terms, wrapper = ("sterms#", "filter#") if typed else ("", "")
    results = dict(results)
    if (found := results.pop(terms + facet.name, None)) is None or wrapper + facet.path[0] not in results:
        return results
    parent = results
    for name in facet.path[:-1]:
        parent[wrapper + name] = parts_of(parent[wrapper + name])
        parent = parent[wrapper + name]
    if facet.narrowed:
        found = _narrowed(parts_of(found), typed)
        counted = sum(_number(bucket["doc_count"]) for bucket in found["buckets"])
        not_looked_at = min(_number(found["sum_other_doc_count"]), _number(parent["doc_count"]) - counted)
        found["sum_other_doc_count"] = max(not_looked_at, 0)
    parent[terms + facet.path[-1]] = found
    return results


def _narrowed(result: Json, typed: bool) -> Json:
    inside, subtopics = (f"filter#{_INSIDE}", "sterms#subtopics") if typed else (_INSIDE, "subtopics")
    buckets = []
    for bucket in _BUCKETS.decode(result["buckets"]):
        below, counted = parts_of(bucket.pop(subtopics)), parts_of(bucket.pop(inside))
        if _number(counted["doc_count"]):
            buckets.append(bucket | counted | {subtopics: _narrowed(below, typed)})
    return result | {"buckets": buckets}


def _number(value: Raw) -> int:
    return int(bytes(value))


def unchosen(query: Any) -> Any:
    """A `post_filter` without its conditions on found topics, or None if nothing else is left."""
    if FOUND_TOPICS not in topic_fields_in(query):
        return query
    conditions = list(_other_conditions(query))
    return {"bool": {"filter": conditions}} if len(conditions) > 1 else next(iter(conditions), None)


def _other_conditions(query: Any) -> Iterator[Any]:
    if FOUND_TOPICS not in topic_fields_in(query):
        yield query
    elif isinstance(query, dict) and isinstance(parts := query.get("bool"), dict):
        required = [*_listed(parts.get("must")), *_listed(parts.get("filter"))]
        for clause in required:
            yield from _other_conditions(clause)
        others: list[Json] = [{"must_not": clause} for clause in _listed(parts.get("must_not"))]
        if parts.get("should") and (least := parts.get("minimum_should_match", 0 if required else 1)):
            others.append({"should": parts["should"], "minimum_should_match": least})
        yield from ({"bool": other} for other in others if FOUND_TOPICS not in topic_fields_in(other))


def _listed(clauses: Any) -> list[Any]:
    return clauses if isinstance(clauses, list) else [clauses] if clauses else []


def found_field(results: Json) -> TopicField:
    """The topics in the results of `shoc` aggregations, which must have been written without typed keys."""
    topics: dict[str, Json] = {}
    further: dict[str, Json] = {}
    level = [
        bucket for result in msgspec.json.decode(encode(results)).values() for bucket in result["buckets"]
    ]
    into = topics
    while level:
        for bucket in level:
            value = bucket["shoc"]["value"]
            (further if value.get("other") else into).setdefault(bucket["key"], value["filter"])
        level, into = [inner for bucket in level for inner in bucket["subtopics"]["buckets"]], further
    return TopicField.of(FOUND_TOPICS, topics, further)
