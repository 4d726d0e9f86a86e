"""The Carrot2 plugin's endpoints: the hits of one search are clustered, and answered in its format."""

import itertools
import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import field

from sidecar.clustering.result import Result, Topic
from sidecar.deadline import check_time
from sidecar.errors import InvalidInput
from sidecar.search.answer.page import NOT_PLAIN_JSON, Page
from sidecar.search.carrot2.request import ALGORITHMS, LANGUAGE_KEY, ClusteringRequest, FieldMapping, parse
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import SearchConfig
from sidecar.search.fetch.excerpts import QueryWords, excerpt
from sidecar.search.fetch.hits import Hit
from sidecar.search.resources.threads import at_native_speed, offload
from sidecar.search.wire.dotted_paths import values_at
from sidecar.search.wire.jsontext import UNREADABLE, Json, decode_for_reading
from sidecar.search.wire.messages import Backend, Reply, Request
from sidecar.search.wire.replies import JSON_HEADERS, no_topics, rewritten, unchanged, warning
from sidecar.text.languages.codes import LANGUAGE_NAMES, language_code

_UNGROUPED = "Ungrouped documents"


class _Hit(Hit, frozen=True):
    fields: dict[str, list[Any]] = field(default_factory=dict)


_HIT = msgspec.json.Decoder(_Hit, float_hook=float)


def list_algorithms(request: Request) -> Reply:
    if request.body:
        raise InvalidInput("[_algorithms] takes no body.")
    return rewritten(request, Reply(200, JSON_HEADERS, b""), {"algorithms": ALGORITHMS}, ())


async def answer(backend: Backend, config: SearchConfig, clusterer: Clusterer, request: Request) -> Reply:
    started = time.monotonic()
    asked = await offload(parse, request, config)
    reply = await backend.send(asked.search)
    if reply.status != 200:
        return reply
    searched = time.monotonic()
    config.observer.stage("page", searched - started)
    try:
        page = await offload(Page, reply.body, size=at_native_speed(len(reply.body)))
    except UNREADABLE:
        return unchanged(reply, clusterer.report(InvalidInput(NOT_PLAIN_JSON)))
    warnings = (
        [warning(f"These attributes have no effect: {', '.join(asked.ignored)}.")] if asked.ignored else []
    )
    try:
        clusters, outcome = await _cluster(clusterer, page, asked)
    except Exception as error:
        reason = clusterer.report(error)
        clusters, outcome = [], {"languages": "", "error": reason}
        warnings.append(no_topics(reason))
    finished = time.monotonic()
    info = {
        "algorithm": f"SHOC ({asked.options.method})",
        "search-millis": _millis(searched - started),
        "clustering-millis": _millis(finished - searched),
        "total-millis": _millis(finished - started),
        "max-hits": "" if asked.max_hits is None else str(asked.max_hits),
    }
    added = {
        "hits": page.found | {"hits": page.hits[: asked.max_hits]},
        "clusters": clusters,
        "info": info | outcome,
    }
    return await offload(rewritten, request, reply, page.parts | added, warnings)


async def _cluster(clusterer: Clusterer, page: Page, asked: ClusteringRequest) -> tuple[list[Json], Json]:
    ids, documents = await offload(_read, page, asked)
    result = await clusterer.cluster_within_budget(documents, "", asked.options)
    stated = filter(None, (language_code(document[LANGUAGE_KEY]) for document in documents))
    codes = dict.fromkeys([*result.languages, *stated]) if ids else {}
    languages = ", ".join(LANGUAGE_NAMES.get(code, code) for code in codes)
    return _clusters(result, ids, asked.create_ungrouped), {"languages": languages}


def _read(page: Page, asked: ClusteringRequest) -> tuple[list[str], list[Json]]:
    hits = [decode_for_reading(hit, _HIT) for hit in page.hits]
    words = QueryWords(asked.options.query_hint or "")
    return [hit.id for hit in hits], [_document(hit, asked.mapping, words) for hit in hits]


def _document(hit: _Hit, mapping: FieldMapping, words: QueryWords) -> Json:
    def texts(specs: list[str]) -> list[str]:
        return [value for spec in specs for value in _values(hit, spec) if isinstance(value, str)]

    language = next(reversed(texts(mapping.language)), None)
    check_time()
    titles = texts(mapping.title)
    content = [text for spec in mapping.content for text in excerpt(texts([spec]), words, titles).texts]
    return {"title": titles, "snippet": content, LANGUAGE_KEY: language}


def _values(hit: _Hit, spec: str) -> Sequence[Any]:
    place, _, name = spec.partition(".")
    if place == "fields":
        return hit.fields.get(name, [])[:1]
    return hit.highlight.get(name, []) if place == "highlight" else values_at(hit.source, name)


def _clusters(result: Result, ids: list[str], create_ungrouped: bool) -> list[Json]:
    numbers = itertools.count(1)
    clusters = [_written(topic, ids, numbers) for topic in result.topics]
    if create_ungrouped:
        others = [ids[position] for position in result.other]
        last = {"id": next(numbers), "score": 0.0, "label": _UNGROUPED, "phrases": [_UNGROUPED]}
        clusters.append(last | {"other_topics": True} | ({"documents": others} if others else {}))
    return clusters


def _written(topic: Topic, ids: list[str], numbers: Iterator[int]) -> Json:
    cluster = {
        "id": next(numbers),
        "score": topic.score,
        "label": topic.label,
        "phrases": topic.phrases,
        "documents": [ids[position] for position in topic.members.tolist()],
    }
    children = [_written(subtopic, ids, numbers) for subtopic in topic.subtopics]
    return cluster | {"clusters": children} if children else cluster


def _millis(seconds: float) -> str:
    return str(round(seconds * 1000))
