"""Topics in the shape of a `terms` aggregation, which is all that typed clients can parse."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Raw

from sidecar.clustering.result import OTHER_ID, OTHER_TOPICS, Result, Topic
from sidecar.search.aggregation import Aggregation
from sidecar.search.jsontext import Json
from sidecar.search.window import Identity, selecting


@dataclass(frozen=True)
class Bucket:
    id: str
    label: str
    score: float
    phrases: Sequence[str]
    doc_count: int
    filter: Json
    subtopics: list["Bucket"]
    results: dict[str, Raw] = field(
        default_factory=dict
    )  # of the sub-aggregations, as the backend wrote them


def to_buckets(result: Result, identities: list[Identity]) -> list[Bucket]:
    def bucket(topic: Topic) -> Bucket:
        hits = [identities[position] for position in topic.members.tolist()]
        subtopics = [bucket(subtopic) for subtopic in topic.subtopics]
        return Bucket(
            topic.id, topic.label, topic.score, topic.phrases, len(hits), selecting(hits), subtopics
        )

    buckets = [bucket(topic) for topic in result.topics]
    if others := [identities[position] for position in result.other]:
        buckets.append(Bucket(OTHER_ID, OTHER_TOPICS, 0.0, (), len(others), selecting(others), []))
    return buckets


def to_aggregation(aggregation: Aggregation, report: Json, buckets: list[Bucket], *, typed: bool) -> Json:
    """The .NET client tells aggregations apart by the order of their keys, so that order is fixed."""
    terms_prefix, value_prefix = ("sterms#", "scripted_metric#") if typed else ("", "")

    def terms(siblings: list[Bucket]) -> Json:
        written = [
            {
                "key": bucket.label,
                "doc_count": bucket.doc_count,
                f"{value_prefix}shoc": {"value": _value(bucket)},
                **bucket.results,
                f"{terms_prefix}subtopics": terms(bucket.subtopics),
            }
            for bucket in _ordered(siblings, aggregation.order, typed)
        ]
        return {"doc_count_error_upper_bound": 0, "sum_other_doc_count": 0, "buckets": written}

    return {terms_prefix + aggregation.name: {"meta": aggregation.meta | {"shoc": report}, **terms(buckets)}}


def to_map(result: Result, identities: list[Identity]) -> Json | None:
    if result.map is None:
        return None
    memberships = result.memberships(range(len(identities)))
    cells = [
        {"_index": index, "_id": hit_id}
        | ({} if routing is None else {"_routing": routing})
        | {"x": x, "y": y, "topics": [membership.id for membership in topics]}
        for (index, hit_id, routing), (x, y), topics in zip(
            identities, result.map.cells, memberships, strict=True
        )
    ]
    return {
        "width": result.map.width,
        "height": result.map.height,
        "u_matrix": result.map.u_matrix,
        "cells": cells,
    }


def _value(bucket: Bucket) -> Json:
    value = {"id": bucket.id, "score": bucket.score, "phrases": bucket.phrases, "filter": bucket.filter}
    return value | {"other": True} if bucket.id == OTHER_ID else value


def _ordered(siblings: list[Bucket], order: tuple[tuple[str, bool], ...], typed: bool) -> list[Bucket]:
    """`Other topics` stays last, and so does a topic that lacks the metric."""
    for path, descending in reversed(order):
        values = {bucket.id: _sort_value(bucket, path, typed) for bucket in siblings}
        ranked = [bucket for bucket in siblings if values[bucket.id] is not None and bucket.id != OTHER_ID]
        rest = [bucket for bucket in siblings if values[bucket.id] is None or bucket.id == OTHER_ID]
        siblings = sorted(ranked, key=lambda bucket: values[bucket.id], reverse=descending) + rest
    return siblings


def _sort_value(bucket: Bucket, path: str, typed: bool) -> Any:
    if path == "_count":
        return bucket.doc_count
    if path in ("_key", "_term"):
        return bucket.label
    # A path is names joined by `>`, and then perhaps one of several values: `recent>price.avg`, `took[95.0]`.
    node: Any = msgspec.json.decode(msgspec.json.encode(bucket.results))
    metric = ""
    for step in path.split(">"):
        children = {key.partition("#")[2] if typed else key: child for key, child in node.items()}
        name, *metrics = [step] if step in children else re.split(r"[.\[]", step.rstrip("]"), maxsplit=1)
        node, metric = children.get(name), "".join(metrics)
        if not isinstance(node, dict):
            return None
    values = node["values"] if isinstance(node.get("values"), dict) else node
    found = (values.get(key) for key in ((metric, f"{metric}.0") if metric else ("value", "doc_count")))
    return next((value for value in found if isinstance(value, int | float) and not math.isnan(value)), None)
