"""One query to several sources in parallel, merged into one ranking and clustered as a whole."""

import asyncio
import reprlib
import time
from collections.abc import Callable, Mapping
from typing import Annotated

from msgspec import Meta

from sidecar.clustering.options import MAX_QUERY_LENGTH, ClusterOptions, parse_options
from sidecar.errors import BackendError, InvalidInput
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import SearchConfig
from sidecar.search.fetch.excerpts import QueryWords, preview
from sidecar.search.metasearch.client import (
    JSON_REQUEST,
    LANGUAGE_KEY,
    Denied,
    Outcome,
    SourceClient,
    check_access,
    timed_fetcher,
)
from sidecar.search.metasearch.merging import Merged, merge
from sidecar.search.metasearch.sources import Source
from sidecar.search.options import DEFAULT_WINDOW_SIZE, MAX_WINDOW_SIZE
from sidecar.search.request.query_hint import query_words
from sidecar.search.threads import offload
from sidecar.search.wire.bodies import headers_for_backend
from sidecar.search.wire.jsontext import Json, decode_request, encode, with_floats
from sidecar.search.wire.messages import Backend, Headers, Reply, Request, without_headers
from sidecar.search.wire.replies import JSON_HEADERS, warning
from sidecar.text.cleaning.markup import plain_text

FIELD_OPTIONS = ("language_field", "vector_field")
_DEFAULTED = [
    name for name in (*ClusterOptions.__struct_fields__, "window_size") if name not in FIELD_OPTIONS
]


class MetasearchRequest(ClusterOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    query: Annotated[
        Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)],
        Meta(description="Words in the syntax of `simple_query_string`. Without any, everything matches."),
    ] = ""
    sources: Annotated[
        Annotated[tuple[str, ...], Meta(max_length=1_000)],
        Meta(description="Names from the settings; earlier ones win ties in rank. All of them when unset."),
    ] = ()
    window_size: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_WINDOW_SIZE)] | None,
        Meta(description=f"Hits read from each source. When unset, {DEFAULT_WINDOW_SIZE}."),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in FIELD_OPTIONS:
            if getattr(self, name):
                raise InvalidInput(
                    f"Option [{name}] has no use here: the settings name each source's fields."
                )


class Metasearch:
    def __init__(
        self,
        backend: Backend,
        sources: Mapping[str, Source],
        connect: Callable[[Source], Backend],
        config: SearchConfig,
        clusterer: Clusterer,
    ) -> None:
        self._backend, self._config, self._clusterer = backend, config, clusterer
        self._clients = {
            name: SourceClient(name, source, backend, connect(source) if source.backend else backend, config)
            for name, source in sources.items()
        }

    async def list_sources(self, request: Request) -> Reply:
        if self._clients:
            async with timed_fetcher(self._backend, self._config, self._config.time_budget) as fetcher:
                try:
                    await check_access(fetcher, _caller(request))
                except Denied as denied:
                    return denied.reply
        return Reply(200, JSON_HEADERS, encode({"sources": list(self._clients)}))

    async def answer(self, request: Request) -> Reply:
        started = time.monotonic()
        given = await offload(lambda: with_floats(decode_request(request.body)), size=len(request.body))
        asked = parse_options(MetasearchRequest, self._config.defaults.beneath(given, _DEFAULTED))
        outcomes = await self._search(asked, _caller(request))
        if denial := _denial(outcomes):
            return denial
        if all(outcome.error for outcome in outcomes):
            raise BackendError("No source answered. " + " ".join(f"[{o.name}]: {o.error}" for o in outcomes))
        merged = (await offload(merge, [outcome.found for outcome in outcomes]))[:MAX_WINDOW_SIZE]
        topics = await self._topics(merged, asked)
        answer = {
            "took": round((time.monotonic() - started) * 1000),
            "sources": [_report(outcome) for outcome in outcomes],
            **topics,
            "documents": await offload(
                lambda: [_shown(*entry, QueryWords(asked.query)) for entry in enumerate(merged)]
            ),
        }
        troubles = [f"Source [{o.name}]: {o.error}" for o in outcomes if o.error] + [topics.get("error", "")]
        return Reply(200, (*JSON_HEADERS, *map(warning, filter(None, troubles))), encode(answer))

    async def _search(self, asked: MetasearchRequest, caller: Headers) -> list[Outcome]:
        if not self._clients:
            raise InvalidInput("This sidecar has no sources. Name some under [sources] in its settings.")
        names = list(dict.fromkeys(asked.sources or self._clients))
        if unknown := [name for name in names if name not in self._clients]:
            raise InvalidInput(
                f"There is no source {reprlib.repr(unknown[0])}. Use names from GET /_shoc/metasearch."
            )
        size = asked.window_size or DEFAULT_WINDOW_SIZE
        return await asyncio.gather(
            *(self._clients[name].search(asked.query, size, caller) for name in names)
        )

    async def _topics(self, merged: list[Merged], asked: MetasearchRequest) -> Json:
        documents = [entry.best.document for entry in merged]
        values = {name: getattr(asked, name) for name in ClusterOptions.__struct_fields__}
        if any(LANGUAGE_KEY in document for document in documents):
            values["language_field"] = LANGUAGE_KEY
        words = query_words({"simple_query_string": {"query": asked.query}})
        try:
            result = await self._clusterer.cluster_within_budget(documents, words, ClusterOptions(**values))
            return result.to_dict()
        except Exception as error:  # as in a search, the hits outlive their clustering
            return {"clusters": [], "error": self._clusterer.report(error)}


def _caller(request: Request) -> Headers:
    """All that may identify the caller, around a body and an answer in plain JSON."""
    return without_headers(headers_for_backend(request), {"accept", "content-type"}) + JSON_REQUEST


def _denial(outcomes: list[Outcome]) -> Reply | None:
    """A 401 goes back as it came, so that a browser asks for a password; so does a 403 from all."""
    denials = [outcome.denial for outcome in outcomes if outcome.denial]
    unknown_caller = next((denial for denial in denials if denial.status == 401), None)
    return unknown_caller or (denials[0] if len(denials) == len(outcomes) else None)


def _report(outcome: Outcome) -> Json:
    report: Json = {"name": outcome.name, "hits": len(outcome.found), "took": outcome.took}
    if outcome.error:
        report["error"] = outcome.error
    if outcome.warnings:
        report["warnings"] = outcome.warnings
    return report


def _shown(position: int, entry: Merged, words: QueryWords) -> Json:
    found = entry.best
    return {
        "id": position,
        "title": " · ".join(map(plain_text, found.document["title"])),
        "snippet": preview(found.document["snippet"], words),
        "url": found.url,
        "sources": entry.sources,
        "_index": found.identity.index,
        "_id": found.identity.id,
    }
