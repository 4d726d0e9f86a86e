"""One query to several sources in parallel, merged into one ranking and clustered as a whole."""

import asyncio
import reprlib
import time
from collections.abc import Callable, Mapping
from typing import Annotated

from msgspec import Meta

from sidecar.clustering.options import MAX_QUERY_LENGTH, ClusterOptions, option_warnings, parse_options
from sidecar.errors import BackendError, InvalidInput, SidecarError
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import SearchConfig
from sidecar.search.fetch.excerpts import QueryWords, preview
from sidecar.search.metasearch.client import (
    JSON_REQUEST,
    LANGUAGE_KEY,
    Denied,
    Outcome,
    SourceClient,
)
from sidecar.search.metasearch.merging import Merged, merge
from sidecar.search.metasearch.sources import Source
from sidecar.search.options import DEFAULT_WINDOW_SIZE, MAX_WINDOW_SIZE
from sidecar.search.request.query_hint import query_words
from sidecar.search.request.scanning import hold_parsed, plain_size
from sidecar.search.resources.logins import Logins
from sidecar.search.resources.threads import SMALL_INPUT, offload
from sidecar.search.wire.bodies import headers_for_backend, plain_body
from sidecar.search.wire.jsontext import Json, decode_request, encode, with_floats
from sidecar.search.wire.messages import Backend, Headers, Reply, Request, without_headers
from sidecar.search.wire.replies import JSON_HEADERS, warning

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
        self._config, self._clusterer, self._logins = config, clusterer, Logins()
        self._clients = {
            name: SourceClient(name, source, backend, connect(source) if source.backend else backend, config)
            for name, source in sources.items()
        }

    async def list_sources(self, request: Request) -> Reply:
        """Those that the caller may use. One whose check fails is listed, and its search will say why."""
        caller, clients = _caller(request), list(self._clients.values())
        if clients and (refusal := await self._unknown_caller(clients[0], caller)):
            return refusal
        failures = await asyncio.gather(*(_access_failure(client, caller) for client in clients))
        if failures and (first := failures[0]) and all(failures):
            if isinstance(first, Denied):
                return first.reply
            raise first
        names = [name for name, f in zip(self._clients, failures, strict=True) if not isinstance(f, Denied)]
        return Reply(200, JSON_HEADERS, encode({"sources": names}))

    async def answer(self, request: Request) -> Reply:
        started = time.monotonic()
        # Never small, since even a short pattern can be slow to compile.
        size = SMALL_INPUT + plain_size(request, self._config.limits)
        asked, unused = await offload(self._parse, request, size=size)
        caller, clients = _caller(request), self._chosen(asked.sources)
        if refusal := await self._unknown_caller(clients[0], caller):
            return refusal
        hits = asked.window_size or DEFAULT_WINDOW_SIZE
        outcomes = await asyncio.gather(*(client.search(asked.query, hits, caller) for client in clients))
        if denial := _denial(outcomes):
            self._logins.note(caller, denial.status)
            return denial
        if all(outcome.error for outcome in outcomes):
            raise BackendError("No source answered. " + " ".join(f"[{o.name}]: {o.error}" for o in outcomes))
        merged = await offload(merge, [outcome.found for outcome in outcomes])
        total = len(merged) + sum(max(outcome.total - len(outcome.found), 0) for outcome in outcomes)
        merged, words = merged[:MAX_WINDOW_SIZE], query_words({"simple_query_string": {"query": asked.query}})
        topics = await self._topics(merged, words, asked)
        answer = {
            "took": round((time.monotonic() - started) * 1000),
            "total": total,
            "sources": [_report(outcome) for outcome in outcomes],
            **topics,
            **({"warnings": unused} if unused else {}),
            "documents": await offload(_shown, merged, QueryWords(words)),
        }
        troubles = [f"Source [{o.name}]: {o.error}" for o in outcomes if o.error and not o.denial]
        warnings = map(warning, filter(None, [*troubles, topics.get("error")]))
        return Reply(200, (*JSON_HEADERS, *warnings), encode(answer))

    def _parse(self, request: Request) -> tuple[MetasearchRequest, list[str]]:
        """The request, and the warnings about its options."""
        body = plain_body(request, self._config.limits.body_size)
        hold_parsed(body, self._config.limits)
        given = with_floats(decode_request(body))
        asked = parse_options(MetasearchRequest, self._config.defaults.as_defaults_for(given, _DEFAULTED))
        return asked, option_warnings(asked, given)

    def _chosen(self, names: tuple[str, ...]) -> list[SourceClient]:
        if not self._clients:
            raise InvalidInput("This sidecar has no sources. Name some under [sources] in its settings.")
        if unknown := [name for name in names if name not in self._clients]:
            raise InvalidInput(
                f"There is no source {reprlib.repr(unknown[0])}. Use names from GET /_shoc/metasearch."
            )
        return [self._clients[name] for name in dict.fromkeys(names or self._clients)]

    async def _unknown_caller(self, client: SourceClient, caller: Headers) -> Reply | None:
        """New credentials are tried on one source first, so that a wrong password is one failed login."""
        if self._logins.accepted(caller):
            return None
        failure = await _access_failure(client, caller)
        if isinstance(failure, Denied) and failure.reply.status == 401:
            return failure.reply
        if failure is None or isinstance(failure, Denied):
            self._logins.note(caller, 200)
        return None

    async def _topics(self, merged: list[Merged], words: str, asked: MetasearchRequest) -> Json:
        documents = [entry.best.document for entry in merged]
        values = {name: getattr(asked, name) for name in ClusterOptions.__struct_fields__}
        if any(LANGUAGE_KEY in document for document in documents):
            values["language_field"] = LANGUAGE_KEY
        try:
            result = await self._clusterer.cluster_within_budget(documents, words, ClusterOptions(**values))
            return result.to_dict()
        except Exception as error:  # as in a search, the hits outlive their clustering
            return {"clusters": [], "error": self._clusterer.report(error)}


def _caller(request: Request) -> Headers:
    """All that may identify the caller, around a body and an answer in plain JSON."""
    return without_headers(headers_for_backend(request), {"accept", "content-type"}) + JSON_REQUEST


async def _access_failure(client: SourceClient, caller: Headers) -> SidecarError | None:
    try:
        await client.check_access(caller)
    except SidecarError as error:
        return error
    return None


def _denial(outcomes: list[Outcome]) -> Reply | None:
    """A 401 goes back as it came, so that a browser asks for a password; so does a 403 from all."""
    denials = [outcome.denial for outcome in outcomes if outcome.denial]
    unknown_caller = next((denial for denial in denials if denial.status == 401), None)
    return unknown_caller or (denials[0] if len(denials) == len(outcomes) else None)


def _report(outcome: Outcome) -> Json:
    report: Json = {
        "name": outcome.name,
        "hits": len(outcome.found),
        "total": outcome.total,
        "took": outcome.took,
    }
    if outcome.denial:
        report["forbidden"] = True
    if outcome.error:
        report["error"] = outcome.error
    if outcome.warnings:
        report["warnings"] = outcome.warnings
    return report


def _shown(merged: list[Merged], words: QueryWords) -> list[Json]:
    return [
        {
            "id": position,
            "title": " · ".join(found.document["title"]),
            "snippet": preview(found.document["snippet"], words),
            "url": found.url,
            **({"date": found.date} if found.date else {}),
            "sources": sources,
            "_index": found.identity.index,
            "_id": found.identity.id,
        }
        for position, (found, sources) in enumerate(merged)
    ]
