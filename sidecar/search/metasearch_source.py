"""Asking one source: check the caller, find the fields, and fetch all its result pages at once."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from urllib.parse import quote

import msgspec

from sidecar.errors import BackendError, SidecarError
from sidecar.search.config import Observer, SearchConfig
from sidecar.search.courier import Courier, Refused
from sidecar.search.discovery import Discovery
from sidecar.search.exchange import Backend, Headers, Reply, Request
from sidecar.search.fetching import Fetch
from sidecar.search.jsontext import Json
from sidecar.search.metasearch_merging import Found
from sidecar.search.request import Search
from sidecar.search.sources import Source
from sidecar.search.target import Target
from sidecar.search.window import Fields, Hit, Shards, reading, to_document, values_at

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


def check_access(courier: Courier, caller: Headers, index: str | None = None) -> int:
    """Raise unless the main backend lets the caller search `index`. Returns the shards that it searched."""
    request = Request(
        "POST", _search_path(index or _NO_INDEX), caller, b'{"size":0,"query":{"match_none":{}}}'
    )
    reply = courier.receive(courier.send(request), "the main backend")
    if reply.status in (401, 403):
        raise Denied(reply)
    if reply.status != 200:
        raise Refused("an empty search", reply.status, reply.body)
    try:
        return msgspec.json.decode(reply.body, type=_Accepted).shards.total
    except msgspec.DecodeError:
        raise BackendError("The main backend's answer to an empty search is no search result.") from None


def timed_courier(backend: Backend, config: SearchConfig, seconds: float) -> Courier:
    """A courier whose time runs from now, as there is no page of the caller's to wait for."""
    no_page: Future[Reply] = Future()
    no_page.set_result(Reply(200, (), b""))
    return Courier(backend, replace(config, time_budget=seconds, observer=Observer()), no_page)


class SourceClient:
    def __init__(self, name: str, source: Source, main: Backend, own: Backend, config: SearchConfig) -> None:
        self._name, self._source, self._main, self._own, self._config = name, source, main, own, config
        self._discovery = Discovery()  # its own, because two clusters can have an index of one name

    def search(self, query: str, size: int, caller: Headers) -> Outcome:
        """Whatever goes wrong with the source is in the outcome."""
        started = time.monotonic()

        def outcome() -> Outcome:
            return Outcome(self._name, round((time.monotonic() - started) * 1000))

        with (
            timed_courier(self._main, self._config, self._source.timeout) as to_main,
            timed_courier(self._own, self._config, self._source.timeout) as to_source,
        ):
            try:
                found, warnings = self._fetch(to_source, self._admit(to_main, caller), query, size)
            except Denied as denied:
                return replace(outcome(), error=str(denied), denial=denied.reply)
            except SidecarError as error:
                return replace(outcome(), error=str(error))
            except msgspec.DecodeError:
                return replace(outcome(), error="The source's answer is no search result.")
        return replace(outcome(), found=found, warnings=warnings)

    def _admit(self, to_main: Courier, caller: Headers) -> Headers:
        """The headers to search with. Another cluster gets none of the caller's, and no earlier request."""
        source = self._source
        if source.backend is None:
            check_access(to_main, caller, source.index)
            return caller
        shards = check_access(to_main, caller, source.access_index)
        # Some servers quietly drop the indices that a caller may not read.
        if source.access_index and not shards:
            raise BackendError("You cannot search the index that guards this source.")
        return JSON_REQUEST + source.credentials()

    def _fetch(
        self, courier: Courier, headers: Headers, query: str, size: int
    ) -> tuple[list[Found], list[str]]:
        everything = Search(Target(_search_path(self._source.index)), headers, {})
        fields = self._discover(courier, everything)
        if not (fields.title or fields.highlight):
            return [], ["No text was found. If it has documents, set its [title] and [highlight]."]
        search = replace(everything, body={"query": _text_query(query, fields)}).pinned()
        body = search.ranking | reading(fields)
        body["_source"] = [*(body["_source"] or ()), self._source.url_field]
        step = max(self._source.page_size, math.ceil(size / _MOST_PAGES))
        pages = [
            Fetch(courier, search, body | {"from": start, "size": min(step, size - start)}, f"page {number}")
            for number, start in enumerate(range(0, size, step), 1)
        ]
        warnings: list[str] = []
        found = [self._found(hit, fields) for hit in _hits_of(pages, warnings)]
        return found, list(dict.fromkeys(warnings))

    def _discover(self, courier: Courier, search: Search) -> Fields:
        steps = self._discovery.fields(courier, search, self._source.reading_options())
        try:
            while True:
                next(steps)
        except StopIteration as finished:
            # Embeddings from different sources cannot be compared.
            fields: Fields = replace(finished.value, vector_field=None)
            return fields

    def _found(self, hit: Hit, fields: Fields) -> Found:
        read = to_document(hit, fields)
        document = {"title": read["title"], "snippet": read["snippet"]}
        if fields.language_field:
            document[LANGUAGE_KEY] = read[fields.language_field]
        urls = (url for url in values_at(hit.source, self._source.url_field) if isinstance(url, str))
        return Found(self._name, self._source.backend, hit.identity, next(urls, None), document)


def _hits_of(pages: list[Fetch], warnings: list[str]) -> Iterator[Hit]:
    """A later page that fails shortens the ranking, and says so in `warnings`."""
    for page in pages:
        wanted = page.body["size"]
        try:
            window = page.window()
        except SidecarError as error:
            if page is pages[0]:
                raise
            warnings.append(str(error))
            return
        warnings.extend(window.gaps("the search"))
        yield from window.hits
        if len(window.hits) == page.body["size"] < wanted:
            warnings.append(f"[index.max_result_window] allows only {len(window.hits)} hits.")
        if len(window.hits) < wanted:
            return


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
