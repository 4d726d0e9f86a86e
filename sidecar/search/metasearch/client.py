"""Asking one source: check the caller, find the fields, and fetch all its result pages at once."""

import asyncio
import math
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import quote

import msgspec

from sidecar.errors import BackendError, SidecarError
from sidecar.search.config import SearchConfig
from sidecar.search.fetch.discovery import Discovery
from sidecar.search.fetch.documents import Fetched, fetch_documents, texts_at
from sidecar.search.fetch.fetcher import Fetcher, Refused
from sidecar.search.fetch.fields import Fields, at_path
from sidecar.search.fetch.hits import Hit
from sidecar.search.fetch.isolation import index_settings, on_same_copies
from sidecar.search.fetch.window import Shards
from sidecar.search.metasearch.merging import Found
from sidecar.search.metasearch.sources import Source
from sidecar.search.request.search import Search
from sidecar.search.resources.budget import Budget
from sidecar.search.wire.jsontext import Json
from sidecar.search.wire.messages import Backend, Headers, Reply, Request
from sidecar.search.wire.replies import error_reply
from sidecar.search.wire.target import Target

LANGUAGE_KEY = "language"  # where documents hold their language, whatever each source calls the field

JSON_REQUEST: Headers = (("content-type", "application/json"),)

# Searching a pattern that matches nothing takes valid credentials and no particular right.
_NO_INDEX = "shoc-access-check*"
_TITLE_BOOST = 3
_QUERY_OPTIONS = {"default_operator": "and", "lenient": True, "analyze_wildcard": True}
_MOST_PAGES = 10  # the server ranks all earlier hits again for each page


class _Accepted(msgspec.Struct):
    shards: Shards = msgspec.field(name="_shards")  # required: a front's own 200 is no acceptance


@dataclass(frozen=True)
class Outcome:
    name: str
    took: int = 0  # milliseconds
    found: list[Found] = field(default_factory=list)
    total: int = 0  # the source's matches, read or not
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    denial: Reply | None = None  # why the main backend does not let the caller use the source


class Denied(BackendError):
    """The main backend does not accept the caller."""

    def __init__(self, reply: Reply) -> None:
        super().__init__("You may not search this source.")
        self.reply = reply


class SourceClient:
    def __init__(self, name: str, source: Source, main: Backend, own: Backend, config: SearchConfig) -> None:
        self._name, self._source, self._main, self._own, self._config = name, source, main, own, config
        self._discovery = Discovery()  # its own, because two clusters can have an index of one name

    async def check_access(self, caller: Headers) -> None:
        """Raise unless the main backend lets the caller search the index that stands for this source."""
        source = self._source
        index = (source.access_index or _NO_INDEX) if source.backend else source.index
        request = Request("POST", _search_path(index), caller, b'{"size":0,"query":{"match_none":{}}}')
        async with self._fetcher(self._main, Budget(source.timeout).start()) as fetcher:
            reply = await fetcher.fetch(request, "the main backend")
        if reply.status in (401, 403):
            raise Denied(reply)
        if reply.status != 200:
            raise Refused("an empty search", reply.status, reply.body)
        try:
            shards = msgspec.json.decode(reply.body, type=_Accepted).shards.total
        except msgspec.DecodeError:
            raise BackendError("The main backend's answer to an empty search is no search result.") from None
        # Some servers quietly drop the indices that a caller may not read.
        if source.access_index and not shards:
            reason = "You cannot search the index that guards this source."
            raise Denied(error_reply(403, "security_exception", reason))

    async def search(self, query: str, size: int, caller: Headers) -> Outcome:
        """Whatever goes wrong with the source is in the outcome."""
        source, started = self._source, time.monotonic()
        # Another cluster gets none of the caller's headers, and no request before the caller is accepted.
        headers = JSON_REQUEST + source.credentials() if source.backend else caller
        try:
            async with self._fetcher(self._own, Budget(source.timeout).start()) as fetcher:
                await self.check_access(caller)
                everything = Search(Target(_search_path(source.index)), headers, {})
                outcome = await self._fetch(fetcher, everything, query, size)
        except Denied as denied:
            outcome = Outcome(self._name, error=str(denied), denial=denied.reply)
        except SidecarError as error:
            outcome = Outcome(self._name, error=str(error))
        return replace(outcome, took=round((time.monotonic() - started) * 1000))

    def _fetcher(self, backend: Backend, budget: Budget) -> Fetcher:
        return Fetcher(backend, budget, self._config.limits.window_bytes)

    async def _fetch(self, fetcher: Fetcher, everything: Search, query: str, size: int) -> Outcome:
        lookups = self._discovery.lookups
        settings = fetcher.start(index_settings(fetcher, lookups, everything))
        fields = await self._fields(fetcher, everything)
        if not (fields.title or fields.highlight):
            warning = "No text was found. If it has documents, set its [title] and [highlight]."
            return Outcome(self._name, warnings=[warning])
        search = replace(everything, body={"query": _text_query(query, fields)})
        search = on_same_copies(search, await settings, elasticsearch=lookups.from_elasticsearch)
        step = max(self._source.page_size, math.ceil(size / _MOST_PAGES))
        bodies = [
            search.top(min(step, size - start)) | {"from": start, "track_total_hits": not start}
            for start in range(0, size, step)
        ]
        # The pages share the bytes that one window may take.
        fetch = partial(fetch_documents, also=(*fields.url_fields, *fields.date_fields), hits_in_all=size)
        pages = [
            fetcher.start(fetch(fetcher, search, body, fields, f"page {number}", search.query_words))
            for number, body in enumerate(bodies, 1)
        ]
        arrived, warnings = await _in_order(pages, [body["size"] for body in bodies])
        found = [
            self._found(hit, document, fields)
            for page in arrived
            for hit, document in zip(page.window.hits, page.documents, strict=True)
        ]
        return Outcome(
            self._name, found=found, total=arrived[0].total, warnings=list(dict.fromkeys(warnings))
        )

    async def _fields(self, fetcher: Fetcher, everything: Search) -> Fields:
        options = self._source.reading_options()
        fields = await self._discovery.fields(fetcher, everything, options, self._source.url_field)
        return replace(fields, vector_field=None)  # embeddings from different sources cannot be compared

    def _found(self, hit: Hit, read: Json, fields: Fields) -> Found:
        document = {"title": read["title"], "snippet": read["snippet"]}
        if fields.language_field:
            document[LANGUAGE_KEY] = read[fields.language_field]
        url, date = (
            next((text for name in names for text in texts_at(hit.source, name)), None)
            for names in (fields.url_fields, fields.date_fields)
        )
        return Found(self._name, self._source.backend, hit.identity, url, document, date)


async def _in_order(pages: list[asyncio.Task[Fetched]], sizes: list[int]) -> tuple[list[Fetched], list[str]]:
    """A later page that fails shortens the ranking, and a warning says so."""
    arrived: list[Fetched] = []
    warnings: list[str] = []
    for arriving, size in zip(pages, sizes, strict=True):
        try:
            arrived.append(page := await arriving)
        except SidecarError as error:
            if not arrived:
                raise
            return arrived, [*warnings, str(error)]
        warnings += page.gaps
        read = len(page.documents)
        if read == page.window.size < size:
            warnings.append(f"[index.max_result_window] allows only {read} hits.")
        if read < size:
            break
    return arrived, warnings


def _search_path(index: str) -> str:
    return f"/{quote(index, safe=',*')}/_search"


def _text_query(query: str, fields: Fields) -> Json:
    """Only fields that are shown are searched, so a query cannot probe what else a source holds."""
    if not query.strip():
        return {"match_all": {}}
    boosts = dict.fromkeys(fields.highlight, 1) | dict.fromkeys(fields.title, _TITLE_BOOST)
    nested_paths = dict(fields.searchable)
    by_path: defaultdict[str | None, list[str]] = defaultdict(list)
    for name, boost in boosts.items():
        by_path[nested_paths.get(name)] += [f"{name}^{boost}", f"{name}.*^{boost}"]
    words = {"query": query} | _QUERY_OPTIONS
    clauses = [
        at_path(path, {"simple_query_string": words | {"fields": names}}, fields.partly_nested)
        for path, names in by_path.items()
    ]
    return {"bool": {"should": clauses}}
