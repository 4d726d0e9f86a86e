"""Found topics as a facet.

A facet's values must stay while the user chooses among them and among other facets. So the query alone
decides the topics. A `filter` aggregation around them only narrows their counts, as it does for any field.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from sidecar.errors import InvalidInput
from sidecar.search.request.aggregation import is_shoc, source_of
from sidecar.search.rewriting.aggregations import children_of, with_children
from sidecar.search.rewriting.order import KEY_PATHS, first_step, untyped
from sidecar.search.rewriting.queries import topic_fields_in
from sidecar.search.rewriting.terms import count_of
from sidecar.search.rewriting.topic_field import FOUND_TOPICS, TopicField
from sidecar.search.wire.clauses import all_of
from sidecar.search.wire.jsontext import Json, elements, encode, members, parts_of

_INSIDE = "in_filter"  # the sub-aggregation that counts a topic's documents within the surrounding filters
_BUCKET_PIPELINES = {"bucket_script", "bucket_selector", "bucket_sort"}


@dataclass(frozen=True)
class Facet:
    """A `shoc` aggregation that was moved from under `filter` aggregations to the top level."""

    path: tuple[str, ...]  # the names of those aggregations, and then its own
    name: str  # at the top level
    narrowed: bool  # false if the filters select everything
    pipelines: tuple[str, ...]  # the siblings that read it, and so moved with it

    def moved_name(self, pipeline: str) -> str:
        return f"{self.name}/{pipeline}"


def to_top_level(body: Json, most: int) -> tuple[Json, list[Facet]]:
    facets: list[Facet] = []
    moved: Json = {}

    def move(siblings: Json, path: tuple[str, ...], filters: list[Json]) -> Facet:
        if len(facets) == most:
            raise InvalidInput(f"A request may hold at most {most} [shoc] aggregations. Send several.")
        own = path[-1]
        name = "/".join(path) if own in children_of(body) or own in moved else own
        pipelines = tuple(each for each in siblings if source_of(siblings[each], [own]))
        facets.append(facet := Facet(path, name, bool(filters), pipelines))
        moved[name] = _counted_within(siblings[own], filters) if filters else siblings[own]

        def moved_path(old: str) -> str:
            onwards = old.removeprefix(own).partition(">")
            rest = _path_inside(onwards[2], children_of(moved[name])) if filters else onwards[2]
            return f"{name}{onwards[0]}>{rest}"

        moved.update({facet.moved_name(each): _with_paths(siblings[each], moved_path) for each in pipelines})
        return facet

    def without_facets(definition: Any, path: tuple[str, ...], filters: list[Json]) -> Any:
        if not isinstance(definition, dict) or "filter" not in definition or not children_of(definition):
            return definition
        if definition["filter"] != {"match_all": {}}:
            filters = [*filters, definition["filter"]]
        children = children_of(definition)
        own = [move(children, (*path, name), filters) for name in children if is_shoc(children[name])]
        gone = {name for facet in own for name in (facet.path[-1], *facet.pipelines)}
        kept = {n: without_facets(each, (*path, n), filters) for n, each in children.items() if n not in gone}
        return with_children(definition, kept)

    siblings = {name: without_facets(child, (name,), []) for name, child in children_of(body).items()}
    return (with_children(body, siblings | moved) if facets else body), facets


def _counted_within(definition: Json, filters: list[Json]) -> Json:
    """Each topic gets the filters as a sub-aggregation, and the caller's own go under that."""
    match definition:
        case {"shoc": {"background_filter": _}} | {"meta": {"shoc": {"background_filter": _}}}:
            raise InvalidInput(
                "[background_filter] compares the matches of the query, so its aggregation cannot stand "
                "under a [filter]. Move that filter into the query."
            )
    children = children_of(definition)
    # These act on a list of buckets, which a `filter` does not have.
    pipelines = {
        name: child
        for name, child in children.items()
        if isinstance(child, dict) and not _BUCKET_PIPELINES.isdisjoint(child)
    }
    inward = partial(_path_inside, beside=pipelines)
    if isinstance(terms := definition.get("terms"), dict):
        order = terms.get("order", [] if pipelines else {"_count": "desc"})
        definition = definition | {"terms": terms | {"order": _with_sort_paths(order, inward)}}
    others = {name: child for name, child in children.items() if name not in pipelines}
    inside = with_children({"filter": all_of(filters)}, others)
    beside = {name: _with_paths(pipeline, inward) for name, pipeline in pipelines.items()}
    return with_children(definition, {_INSIDE: inside} | beside)


def _path_inside(path: str, beside: Container[str]) -> str:
    """`beside` are the aggregations that stay outside the filters."""
    return path if path in KEY_PATHS or first_step(path, beside) else f"{_INSIDE}>{path}"


def _with_paths(pipeline: Json, changed: Callable[[str], str]) -> Json:
    def paths(written: Any) -> Any:
        if isinstance(written, dict):
            return {variable: paths(path) for variable, path in written.items()}
        if isinstance(written, list):
            return list(map(paths, written))
        return changed(written) if isinstance(written, str) else written

    def setting(key: str, written: Any) -> Any:
        if key == "sort":
            return _with_sort_paths(written, changed)
        return paths(written) if key == "buckets_path" else written

    return pipeline | {
        kind: {key: setting(key, written) for key, written in settings.items()}
        for kind, settings in pipeline.items()
        if kind != "meta" and isinstance(settings, dict)
    }


def _with_sort_paths(order: Any, changed: Callable[[str], str]) -> Any:
    if isinstance(order, list):
        return [_with_sort_paths(criterion, changed) for criterion in order]
    if isinstance(order, dict):
        return {changed(path): direction for path, direction in order.items()}
    return changed(order) if isinstance(order, str) else order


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
        uncounted = count_of(parent) - sum(map(count_of, found["buckets"]))
        found["sum_other_doc_count"] = max(min(int(bytes(found["sum_other_doc_count"])), uncounted), 0)
    parent[terms + facet.path[-1]] = found
    pipelines = {facet.moved_name(name): name for name in facet.pipelines}
    for key in list(results):
        if (moved := untyped(key, typed)) in pipelines:
            parent[key.removesuffix(moved) + pipelines[moved]] = results.pop(key)
    return results


def _narrowed(result: Json, typed: bool) -> Json:
    inside, subtopics = (f"filter#{_INSIDE}", "sterms#subtopics") if typed else (_INSIDE, "subtopics")
    buckets = []
    for bucket in map(members, elements(result["buckets"])):
        below, counted = parts_of(bucket.pop(subtopics)), parts_of(bucket.pop(inside))
        if count_of(counted):
            buckets.append(bucket | counted | {subtopics: _narrowed(below, typed)})
    return result | {"buckets": buckets}


def without_found_topics(query: Any) -> Any:
    """A `post_filter` without its conditions on found topics, or None if nothing else is left."""
    if FOUND_TOPICS not in topic_fields_in(query):
        return query
    conditions = list(_other_conditions(query))
    return all_of(conditions) if len(conditions) > 1 else next(iter(conditions), None)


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
