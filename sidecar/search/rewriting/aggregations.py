"""Aggregations on topic fields, at any depth: what the backend is asked instead, and the way back."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from msgspec import Raw

from sidecar.errors import InvalidInput
from sidecar.search.rewriting.order import first_step, untyped
from sidecar.search.rewriting.queries import Queries
from sidecar.search.rewriting.terms import Terms, count_of
from sidecar.search.rewriting.topic_field import FOUND_TOPICS, is_topic_field
from sidecar.search.wire.jsontext import Json, elements, members, parts_of, starts_with

CHILDREN = ("aggs", "aggregations")

_TYPED_AS = {"terms": "sterms", "cardinality": "cardinality", "value_count": "value_count"}
_OURS = "_topic_field_"  # begins the name of each aggregation that is added, and left out of the answer


@dataclass(frozen=True)
class Change:
    """What was done to an aggregation, or below it."""

    below: "Changes"
    kind: str = ""  # of the aggregation that the caller wrote, if it was replaced
    terms: Terms | None = None
    piped: bool = False  # the backend has already chosen and ordered the buckets


Changes = Mapping[str, Change]  # by the name of the aggregation


def children_of(parent: Any) -> Json:
    """Given both spellings, the backend keeps the later."""
    found = [value for key, value in parent.items() if key in CHILDREN] if isinstance(parent, dict) else []
    return found[-1] if found and isinstance(found[-1], dict) else {}


def with_children(parent: Json, children: Json) -> Json:
    rest = {key: value for key, value in parent.items() if key not in CHILDREN}
    return rest | {"aggs": children} if children else rest


def rewrite(body: Json, queries: Queries, in_filter: Queries) -> tuple[Json, Changes]:
    """A search with no saved set left in it. `in_filter` rewrites the places that may use `_shoc` too."""
    children, changes = _Rewriter(queries, in_filter, set(_path_steps(body))).siblings(children_of(body))
    rest = {
        key: (in_filter if key == "post_filter" else queries).rewritten({key: value})[key]
        for key, value in body.items()
        if key not in CHILDREN or not children
    }
    return with_children(rest, children) if children else rest, changes


@dataclass(frozen=True)
class _Rewriter:
    queries: Queries
    in_filter: Queries
    read_by_pipelines: set[str]

    def siblings(self, definitions: Json) -> tuple[Json, Changes]:
        rewritten, changes = dict(definitions), {}
        for name, definition in definitions.items():
            if isinstance(definition, dict):
                added, change = self._one(name, definition)
                rewritten |= added
                if change.kind or change.below:
                    changes[name] = change
        return rewritten, changes

    def _one(self, name: str, definition: Json) -> tuple[Json, Change]:
        children, below = self.siblings(children_of(definition))
        own = with_children(definition, {})
        match [(kind, settings) for kind, settings in own.items() if kind != "meta"]:
            case [("terms", {"field": field})] if field == FOUND_TOPICS:
                pass  # the search finds these topics itself
            case [("missing", {"field": field})] if is_topic_field(field):
                in_none = {"bool": {"must_not": self.queries.rewritten({"exists": {"field": field}})}}
                return {name: _replaced(own, {"filter": in_none}, children)}, Change(below, "missing")
            case [(kind, {"field": field} as settings)] if kind in _TYPED_AS and is_topic_field(field):
                settings = {key: value for key, value in settings.items() if key != "precision_threshold"}
                terms = Terms.parse(settings, children, self.queries.topic_field(field), self.queries.quota)
                if kind == "terms" and self._is_piped(name, children):
                    return _piped(name, own, terms, children), Change(below, kind, terms, piped=True)
                return {name: _replaced(own, terms.to_filters(), children)}, Change(below, kind, terms)
            case [(kind, settings)] if kind != "top_hits" and (field := next(_fields_read(settings), None)):
                raise InvalidInput(f"[{kind[:100]}] cannot read [{field[:100]}]. Use a [terms] aggregation.")
        own = {
            kind: (self.in_filter if kind in ("filter", "filters") else self.queries).rewritten(settings)
            for kind, settings in own.items()
        }
        return {name: with_children(own, children) if children else definition | own}, Change(below)

    def _is_piped(self, name: str, children: Json) -> bool:
        choosing = (
            isinstance(child, dict) and ("bucket_sort" in child or "bucket_selector" in child)
            for child in children.values()
        )
        return name in self.read_by_pipelines or any(choosing)


def _replaced(own: Json, replacement: Json, children: Json) -> Json:
    return with_children(replacement | ({"meta": own["meta"]} if "meta" in own else {}), children)


def _piped(name: str, own: Json, terms: Terms, children: Json) -> Json:
    """Pipelines must see only the buckets of `terms`, so the backend drops the others before they run.

    `sum_other_doc_count` needs the dropped buckets, so a second aggregation counts them.
    """
    first = {f"{_OURS}{number}": pipeline for number, pipeline in enumerate(terms.to_pipelines())}
    added = {name: _replaced(own, terms.to_filters(), first | children)}
    if terms.size < len(terms.filters):
        sorting = _along([path for path, _ in terms.order], children)
        added[_OURS + name] = with_children(terms.to_filters(), sorting)
    return added


def _along(paths: list[str], definitions: Json) -> Json:
    """Only the aggregations that these paths pass through."""
    onwards = defaultdict(list)
    for path in paths:
        if (name := first_step(path, definitions)) and isinstance(definitions[name], dict):
            onwards[name].append(path.partition(">")[2])
    return {
        name: with_children(definitions[name], _along(rest, children_of(definitions[name])))
        for name, rest in onwards.items()
    }


def _fields_read(settings: Any) -> Iterator[str]:
    """The topic fields whose values an aggregation would read. `exists` is a query, and reads none."""
    if isinstance(settings, dict) and is_topic_field(settings.get("field")):
        yield settings["field"]
    for key, part in _entries(settings):
        if key != "exists":
            yield from _fields_read(part)


def _path_steps(node: Any) -> Iterator[str]:
    """The names that the `buckets_path` of any pipeline passes through."""
    for key, part in _entries(node):
        if key != "buckets_path":
            yield from _path_steps(part)
            continue
        for path in [part] if isinstance(part, str) else [path for _, path in _entries(part)]:
            for step in re.split(r"[>\[]", str(path)):
                yield from (step, step.rpartition(".")[0])


def _entries(node: Any) -> list[tuple[Any, Any]]:
    return list(node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ())


def restore(results: Json, changes: Changes, *, typed: bool) -> Json:
    """Sibling results as the backend would give them for keyword fields. Other values stay as they came."""
    if not changes:
        return results
    restored: Json = {}
    for key, result in results.items():
        name = untyped(key, typed)
        if (change := changes.get(name)) is None:
            if not name.startswith(_OURS):
                restored[key] = result
            continue
        parts = parts_of(result)
        if change.terms:
            every = results.get(key.removesuffix(name) + _OURS + name)
            parts = _from_filters(parts, every, change, change.terms, typed)
        else:
            parts = _inside(parts, change.below, typed)
        kind = _TYPED_AS.get(change.kind, change.kind)
        restored[f"{kind}#{name}" if typed and kind else key] = parts
    return restored


def _inside(parts: Json, changes: Changes, typed: bool) -> Json:
    """An aggregation that was not replaced, with the results under each of its buckets restored."""
    if "buckets" not in parts or "buckets" in changes:
        return restore(parts, changes, typed=typed)

    def restored(bucket: Raw) -> Json:
        results = restore(members(bucket), changes, typed=typed)
        # A found topic holds its subtopics, which have the same sub-aggregations.
        subtopics = "sterms#subtopics" if typed else "subtopics"
        if subtopics in results and "subtopics" not in changes and ("shoc" in results or typed):
            results[subtopics] = _inside(members(results[subtopics]), changes, typed)
        return results

    return parts | {"buckets": each_bucket(parts["buckets"], restored)}


def _from_filters(parts: Json, every: Raw | None, change: Change, terms: Terms, typed: bool) -> Json:
    def read(result: Json) -> dict[str, Json]:
        found = members(result["buckets"]).items()
        return {label: restore(members(bucket), change.below, typed=typed) for label, bucket in found}

    buckets, meta = read(parts), {key: parts[key] for key in parts.keys() & {"meta"}}
    if change.kind != "terms":
        counts = [count_of(bucket) for bucket in buckets.values()]
        return meta | {"value": sum(counts) if change.kind == "value_count" else sum(map(bool, counts))}
    counted = (read(parts_of(every)) if every else {}) if change.piped else buckets
    ranked = terms.ranked(counted, typed=typed)
    shown = buckets if change.piped else {label: buckets[label] for label, _, _ in ranked[: terms.size]}
    return meta | terms.written(shown, sum(count for _, count, _ in ranked[terms.size :]))


def each_bucket(buckets: Raw, change: Callable[[Raw], Json | Raw]) -> Json | list[Json | Raw]:
    """The changed buckets, as a list or by their keys, whichever way they came."""
    if starts_with(buckets, b"["):
        return [change(bucket) for bucket in elements(buckets)]
    return {key: change(bucket) for key, bucket in members(buckets).items()}
