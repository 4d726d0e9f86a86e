"""Topics in the shape of a `terms` aggregation, which is all that typed clients can parse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import msgspec
from msgspec import Raw

from sidecar.clustering.result import OTHER_ID, Result, Topic
from sidecar.search.fetch.hits import Identity, selecting
from sidecar.search.request.aggregation import Aggregation
from sidecar.search.rewriting.order import in_order
from sidecar.search.wire.jsontext import Json


@dataclass(frozen=True)
class Bucket:
    id: str
    label: str
    score: float
    phrases: Sequence[str]
    doc_count: int
    filter: Json
    subtopics: list["Bucket"]
    details: Json = field(default_factory=dict)  # further keys of its `shoc` value
    error: int = 0  # how far an estimated `doc_count` may be off
    # Of the sub-aggregations, as the backend wrote them.
    results: dict[str, Raw] = field(default_factory=dict)


def to_buckets(result: Result, identities: list[Identity]) -> list[Bucket]:
    return [_bucket(topic, identities) for topic in result.with_other_topics]


def _bucket(topic: Topic, identities: list[Identity]) -> Bucket:
    hits = [identities[position] for position in topic.members.tolist()]
    subtopics = [_bucket(subtopic, identities) for subtopic in topic.subtopics]
    return Bucket(topic.id, topic.label, topic.score, topic.phrases, len(hits), selecting(hits), subtopics)


def every_bucket(buckets: list[Bucket]) -> Iterator[Bucket]:
    for bucket in buckets:
        yield bucket
        yield from every_bucket(bucket.subtopics)


def to_aggregation(
    aggregation: Aggregation, report: Json, buckets: list[Bucket], sum_other_doc_count: int, *, typed: bool
) -> Json:
    """The .NET client tells aggregations apart by the order of their keys, so that order is fixed."""
    report = report if "error" in report else {"scope": aggregation.options.scope} | report
    if aggregation.warnings:
        report = report | {"warnings": [*aggregation.warnings, *report.get("warnings", [])]}
    terms = _terms(buckets, aggregation, typed) | {"sum_other_doc_count": sum_other_doc_count}
    written = {"meta": aggregation.meta | {"shoc": report}, **terms}
    return {("sterms#" if typed else "") + aggregation.name: written}


def _terms(siblings: list[Bucket], aggregation: Aggregation, typed: bool) -> Json:
    value, subtopics = ("scripted_metric#shoc", "sterms#subtopics") if typed else ("shoc", "subtopics")
    written = [
        {
            "key": bucket.label,
            "doc_count": bucket.doc_count,
            value: {"value": _value(bucket)},
            **bucket.results,
            subtopics: _terms(bucket.subtopics, aggregation, typed),
        }
        for bucket in _ordered(siblings, aggregation, typed)
    ]
    error = max((bucket.error for bucket in siblings), default=0)
    return {"doc_count_error_upper_bound": error, "sum_other_doc_count": 0, "buckets": written}


def to_map(result: Result, identities: list[Identity]) -> Json | None:
    if result.map is None:
        return None
    memberships = result.memberships(range(len(identities)))
    cells = [
        msgspec.to_builtins(hit) | {"x": x, "y": y, "topics": [membership.id for membership in topics]}
        for hit, (x, y), topics in zip(identities, result.map.cells, memberships, strict=True)
    ]
    return {
        "width": result.map.width,
        "height": result.map.height,
        "u_matrix": result.map.u_matrix,
        "cells": cells,
    }


def _value(bucket: Bucket) -> Json:
    value = {"id": bucket.id, "score": bucket.score, "phrases": bucket.phrases}
    value |= bucket.details | {"filter": bucket.filter}
    return value | {"other": True} if bucket.id == OTHER_ID else value


def _ordered(siblings: list[Bucket], aggregation: Aggregation, typed: bool) -> list[Bucket]:
    """`Other topics` stays last."""
    topics = [bucket for bucket in siblings if bucket.id != OTHER_ID]
    facts = attrgetter("label", "doc_count", "results")
    topics = in_order(topics, aggregation.order, facts, typed=typed)
    if aggregation.options.order == "lift":
        topics.sort(key=lambda bucket: bucket.details.get("lift", 0), reverse=True)
    return topics + [bucket for bucket in siblings if bucket.id == OTHER_ID]
