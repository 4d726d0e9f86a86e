"""Which fields to read when the caller names none: the mapping's, the highlighted ones, or the hits' own."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

import msgspec
from cachetools import TTLCache

from sidecar.errors import BackendError, InvalidInput, TooLarge
from sidecar.search.fetch.fetcher import Fetcher
from sidecar.search.fetch.fields import Fields
from sidecar.search.fetch.hits import Hit
from sidecar.search.fetch.text_fields import prose_fields, title_fields
from sidecar.search.fetch.window import fetch_window
from sidecar.search.options import MAX_FIELDS, SearchOptions, field_names
from sidecar.search.request.search import Search
from sidecar.search.threads import offload
from sidecar.search.wire.jsontext import UNREADABLE, Json, encode
from sidecar.search.wire.messages import Request, without_headers

MAPPING_SECONDS = 10

Declarations = dict[str, SearchOptions]  # each index's `_meta.shoc`

_PROBED_HITS = 10
_REMEMBERED = 1_000
_DECLARABLE = ("title", "highlight", "language_field", "vector_field")
# Any other header could carry an identity or a tenant, so all the others are part of the cache's key.
_TRACING_HEADERS = {"x-opaque-id", "x-request-id", "traceparent", "tracestate", "x-amzn-trace-id"}


class Discovery:
    """What it remembers, it remembers for each caller apart."""

    def __init__(self) -> None:
        self._declared: TTLCache[bytes, Declarations] = TTLCache(_REMEMBERED, ttl=MAPPING_SECONDS)

    async def fields(self, fetcher: Fetcher, search: Search, options: SearchOptions) -> Fields:
        if _is_complete(options):
            return _choose(search, options, {}, [])
        declared, hits = await self._evidence(fetcher, search)
        if not hits:
            return _choose(search, options, declared, hits)
        return await offload(_choose, search, options, declared, hits)

    async def _evidence(self, fetcher: Fetcher, search: Search) -> tuple[Declarations, list[Hit]]:
        declared = self._declared.get(_key(search, search.index))
        if declared and _settles(declared, search):
            return declared, []
        body = search.ranking | {"size": _PROBED_HITS, "_source": True}
        probe = fetcher.start(fetch_window(fetcher, search, body, "the search for text fields"))
        if not search.index:
            hits = (await probe).hits
            indices = quote(",".join(sorted({hit.index for hit in hits})), safe=",")
            return await self._declarations(fetcher, search, indices) if hits else {}, hits
        declared = await self._declarations(fetcher, search, search.index)
        return declared, [] if _settles(declared, search) else (await probe).hits

    async def _declarations(self, fetcher: Fetcher, search: Search, index: str) -> Declarations:
        if (known := self._declared.get(_key(search, index))) is not None:
            return known
        target = f"/{index}/_mapping?filter_path=*.mappings._meta.shoc&ignore_unavailable=true"
        request = Request("GET", target, search.headers, b"")
        # Mappings come from the cluster manager, and searches go on without one.
        if not await fetcher.arrives_soon(request):
            return {}
        try:
            reply = await fetcher.fetch(request, "the mapping")
            declared = dict(_read_mappings(reply.body)) if reply.status == 200 else {}
        except (BackendError, TooLarge, *UNREADABLE):
            return {}
        if reply.status in (200, 403):
            self._declared[_key(search, index)] = declared
        return declared


def _key(search: Search, *about: Any) -> bytes:
    return hashlib.blake2b(encode([about, without_headers(search.headers, _TRACING_HEADERS)])).digest()


def _read_mappings(answer: bytes) -> Iterator[tuple[str, SearchOptions]]:
    for index, mapping in sorted(msgspec.json.decode(answer, type=Json).items()):
        match mapping:
            case {"mappings": {"_meta": {"shoc": dict(declared)}}}:
                try:
                    yield index, SearchOptions().overridden({key: declared.get(key) for key in _DECLARABLE})
                except InvalidInput as error:
                    raise InvalidInput(f"[_meta.shoc] in the mapping of [{index}]: {error}") from None


def _is_complete(declared: SearchOptions) -> bool:
    return declared.title is not None and declared.highlight is not None


def _settles(declared: Declarations, search: Search) -> bool:
    """An alias or a pattern may also cover indices that declare nothing, and only hits would show them."""
    return list(declared) == [search.index] and _is_complete(declared[search.index])


def _choose(search: Search, options: SearchOptions, declarations: Declarations, hits: list[Hit]) -> Fields:
    """Indices behind one alias may differ, so hits whose index declares nothing add their own fields."""
    declared = list(declarations.values())
    unset = SearchOptions()
    title, highlight = field_names(options.title), field_names(options.highlight)
    if options.title is None:
        guessed = title_fields(h.source for h in hits if declarations.get(h.index, unset).title is None)
        title = _distinct(*(field_names(one.title) for one in declared), guessed)
    if options.highlight is None:
        sources = [h.source for h in hits if declarations.get(h.index, unset).highlight is None]
        guessed = (_highlighted(search.body, title) or prose_fields(sources, title)) if sources else ()
        highlight = _distinct(*(field_names(one.highlight) for one in declared), guessed)
    return Fields(
        title,
        highlight,
        next(filter(None, (one.language_field for one in (options, *declared))), None),
        next(filter(None, (one.vector_field for one in (options, *declared))), None),
        searchable=tuple((name, None) for name in (*title, *highlight)),
    )


def _distinct(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))[:MAX_FIELDS]


def _highlighted(body: Json, title: tuple[str, ...]) -> tuple[str, ...]:
    """The fields that the search itself highlights, but for titles, and for patterns such as `*`."""
    match body:
        case {"highlight": {"fields": dict(fields)}}:
            names = list(fields)
        case {"highlight": {"fields": list(entries)}}:
            names = [name for entry in entries if isinstance(entry, dict) for name in entry]
        case _:
            return ()
    # `body.english` is another analysis of `body`, and would give the same text twice.
    read = {*title, *names}
    return tuple(n for n in names if "*" not in n and n not in title and n.rpartition(".")[0] not in read)
