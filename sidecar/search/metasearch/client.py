"""Asking one source: check the caller, find the fields, and fetch all its result pages at once."""

import asyncio
import math
import time
from dataclasses import dataclass, field, replace
from urllib.parse import quote

import msgspec

from sidecar.errors import BackendError, SidecarError
from sidecar.search.budget import Budget
from sidecar.search.config import SearchConfig
from sidecar.search.fetch.discovery import Discovery
from sidecar.search.fetch.documents import Fetched, fetch_documents, texts_at
from sidecar.search.fetch.fetcher import Fetcher, Refused
from sidecar.search.fetch.fields import Fields
from sidecar.search.fetch.hits import Hit
from sidecar.search.fetch.window import Shards
from sidecar.search.metasearch.merging import Found
from sidecar.search.metasearch.sources import Source
from sidecar.search.request.search import Search
from sidecar.search.wire.jsontext import Json
from sidecar.search.wire.messages import Backend, Headers, Reply, Request
from sidecar.search.wire.target import Target

LANGUAGE_KEY = "language"  # where documents hold their language, whatever each source calls the field

JSON_REQUEST: Headers = (("content-type", "application/json"),)

# Searching a pattern that matches nothing takes valid credentials and no particular right.
_NO_INDEX = "shoc-access-check*"
_TITLE_BOOST = 3
_MOST_PAGES = 10  # the server ranks all earlier hits again for each page


class _Accepted(msgspec.Struct):
    shards: Shards = msgspec.field(name="_shards")  # required: a front's own 200 is no acceptance


@dataclass(frozen=True)
class Outcome:
    name: str
    took: int  # milliseconds
    found: list[Found] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    denial: Reply | None = None  # the main backend's 401 or 403


class Denied(BackendError):
    """The main backend does not accept the caller."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(f"The main backend answered {reply.status} to your credentials.")
        self.reply = reply


async def check_access(fetcher: Fetcher, caller: Headers, index: str | None = None) -> int:
    """Raise unless the main backend lets the caller search `index`. Returns the shards that it searched."""
    request = Request(
        "POST", _search_path(index or _NO_INDEX), caller, b'{"size":0,"query":{"match_none":{}}}'
    )
    reply = await fetcher.fetch(request, "the main backend")
    if reply.status in (401, 403):
        raise Denied(reply)
    if reply.status != 200:
        raise Refused("an empty search", reply.status, reply.body)
    try:
        return msgspec.json.decode(reply.body, type=_Accepted).shards.total
    except msgspec.DecodeError:
        raise BackendError("The main backend's answer to an empty search is no search result.") from None


def timed_fetcher(backend: Backend, config: SearchConfig, seconds: float) -> Fetcher:
    return Fetcher(backend, Budget(seconds).start(), config.limits.window_bytes)


class SourceClient:
    def __init__(self, name: str, source: Source, main: Backend, own: Backend, config: SearchConfig) -> None:
        self._name, self._source, self._main, self._own, self._config = name, source, main, own, config
        self._discovery = Discovery()  # its own, because two clusters can have an index of one name

    async def search(self, query: str, size: int, caller: Headers) -> Outcome:
        """Whatever goes wrong with the source is in the outcome."""
        started = time.monotonic()

        def outcome() -> Outcome:
            return Outcome(self._name, round((time.monotonic() - started) * 1000))

        async with (
            timed_fetcher(self._main, self._config, self._source.timeout) as to_main,
            timed_fetcher(self._own, self._config, self._source.timeout) as to_source,
        ):
            try:
                headers = await self._admit(to_main, caller)
                found, warnings = await self._fetch(to_source, headers, query, size)
            except Denied as denied:
                return replace(outcome(), error=str(denied), denial=denied.reply)
            except SidecarError as error:
                return replace(outcome(), error=str(error))
            except msgspec.DecodeError:
                return replace(outcome(), error="The source's answer is no search result.")
        return replace(outcome(), found=found, warnings=warnings)

    async def _admit(self, to_main: Fetcher, caller: Headers) -> Headers:
        """The headers to search with. Another cluster gets none of the caller's, and no earlier request."""
        source = self._source
        if source.backend is None:
            await check_access(to_main, caller, source.index)
            return caller
        shards = await check_access(to_main, caller, source.access_index)
        # Some servers quietly drop the indices that a caller may not read.
        if source.access_index and not shards:
            raise BackendError("You cannot search the index that guards this source.")
        return JSON_REQUEST + source.credentials()

    async def _fetch(
        self, fetcher: Fetcher, headers: Headers, query: str, size: int
    ) -> tuple[list[Found], list[str]]:
        everything = Search(Target(_search_path(self._source.index)), headers, {})
        fields = await self._discovery.fields(fetcher, everything, self._source.reading_options())
        fields = replace(fields, vector_field=None)  # embeddings from different sources cannot be compared
        if not (fields.title or fields.highlight):
            return [], ["No text was found. If it has documents, set its [title] and [highlight]."]
        search = replace(everything, body={"query": _text_query(query, fields)}).pinned()
        step = max(self._source.page_size, math.ceil(size / _MOST_PAGES))
        sizes = {start: min(step, size - start) for start in range(0, size, step)}
        also = [self._source.url_field]
        pages = [
            fetcher.start(
                fetch_documents(
                    fetcher,
                    search,
                    search.top(sizes[start]) | {"from": start},
                    fields,
                    f"page {n}",
                    search.query_words,
                    also=also,
                )
            )
            for n, start in enumerate(sizes, 1)
        ]
        arrived, warnings = await _in_order(pages, list(sizes.values()))
        found = [
            self._found(hit, document, fields)
            for page in arrived
            for hit, document in zip(page.window.hits, page.documents, strict=True)
        ]
        return found, list(dict.fromkeys(warnings))

    def _found(self, hit: Hit, read: Json, fields: Fields) -> Found:
        document = {"title": read["title"], "snippet": read["snippet"]}
        if fields.language_field:
            document[LANGUAGE_KEY] = read[fields.language_field]
        url = next(iter(texts_at(hit.source, self._source.url_field)), None)
        return Found(self._name, self._source.backend, hit.identity, url, document)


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
    titles = [f"{name}{subfields}^{_TITLE_BOOST}" for name in fields.title for subfields in ("", ".*")]
    texts = [f"{name}{subfields}" for name in fields.highlight for subfields in ("", ".*")]
    return {
        "simple_query_string": {
            "query": query,
            "fields": titles + texts,
            "default_operator": "and",
            "lenient": True,
        }
    }
