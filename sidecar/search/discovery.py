"""Which fields to read when the caller names none: the mapping's, the highlighted ones, or the hits' own."""

import hashlib
import threading
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from typing import Any
from urllib.parse import quote

import msgspec
import regex
from cachetools import TTLCache

from sidecar.errors import BackendError, InvalidInput, TooLarge
from sidecar.search.bodies import without_headers
from sidecar.search.courier import Courier
from sidecar.search.exchange import Reply, Request
from sidecar.search.fetching import Fetch
from sidecar.search.jsontext import UNREADABLE, Json, encode
from sidecar.search.options import MAX_FIELDS, SearchOptions, field_names
from sidecar.search.request import Search
from sidecar.search.window import Fields, Hit

MAPPING_SECONDS = 10

Declarations = dict[str, SearchOptions]  # each index's `_meta.shoc`

_PROBED_HITS = 10
_TITLES = ("title", "name", "subject", "headline")
_DECLARABLE = ("title", "highlight", "language_field", "vector_field")
_SNIPPET_LENGTH = 300
_MOST_TEXT_FIELDS = 3
# Two words, or a run of a script that needs no spaces.
_PROSE = regex.compile(
    r"[\p{L}\p{M}]{2}\W? +\W?\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{2}"
)
# Any other header could carry an identity or a tenant, so all the others are part of the cache's key.
_TRACING_HEADERS = {"x-opaque-id", "x-request-id", "traceparent", "tracestate", "x-amzn-trace-id"}


class Discovery:
    """Remembers briefly what mappings declare, for each caller apart."""

    def __init__(self) -> None:
        self._declared: TTLCache[bytes, Declarations] = TTLCache(maxsize=1_000, ttl=MAPPING_SECONDS)
        self._lock = threading.Lock()

    def fields(
        self, courier: Courier, search: Search, options: SearchOptions
    ) -> Generator[None, None, Fields]:
        """Yields whenever it has sent requests and would have to wait."""
        if options.title is not None and options.highlight is not None:
            return _choose(search, options, {}, [])
        known = self._remembered(search, search.index)
        if known and list(known) == [search.index] and _is_complete(known[search.index]):
            return _choose(search, options, known, [])
        body = search.ranking | {"size": _PROBED_HITS, "_source": True}
        probe = Fetch(courier, search, body, "the search for text fields")
        if known is None and search.index:
            _ask_mappings(courier, search, search.index)
        yield
        hits = probe.window().hits
        index = search.index or quote(",".join(sorted({hit.index for hit in hits})), safe=",")
        return _choose(search, options, self._declarations(courier, search, index) if index else {}, hits)

    def _remembered(self, search: Search, index: str) -> Declarations | None:
        with self._lock:
            return self._declared.get(_key(search, index))

    def _declarations(self, courier: Courier, search: Search, index: str) -> Declarations:
        if (known := self._remembered(search, index)) is not None:
            return known
        asked = _ask_mappings(courier, search, index)
        # Mappings come from the cluster manager, and searches go on without one.
        if not courier.arrives_soon(asked):
            return {}
        try:
            reply = courier.receive(asked, "the mapping")
            declared = dict(_read_mappings(reply.body)) if reply.status == 200 else {}
        except (BackendError, TooLarge, *UNREADABLE):
            return {}
        if reply.status in (200, 403):
            with self._lock:
                self._declared[_key(search, index)] = declared
        return declared


def _key(search: Search, index: str) -> bytes:
    return hashlib.blake2b(encode([index, without_headers(search.headers, _TRACING_HEADERS)])).digest()


def _ask_mappings(courier: Courier, search: Search, index: str) -> Future[Reply]:
    target = f"/{index}/_mapping?filter_path=*.mappings._meta.shoc&ignore_unavailable=true"
    return courier.send(Request("GET", target, search.headers, b""))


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


def _choose(search: Search, options: SearchOptions, declarations: Declarations, hits: list[Hit]) -> Fields:
    """Indices behind one alias may differ, so hits whose index declares nothing add their own fields."""
    declared = list(declarations.values())
    unset = SearchOptions()
    title, highlight = field_names(options.title), field_names(options.highlight)
    if options.title is None:
        guessed, _ = text_fields(h.source for h in hits if declarations.get(h.index, unset).title is None)
        title = _distinct(*(field_names(one.title) for one in declared), guessed)
    if options.highlight is None:
        sources = [h.source for h in hits if declarations.get(h.index, unset).highlight is None]
        guessed = (_highlighted(search.body, title) or _prose_fields(sources, title)) if sources else ()
        highlight = _distinct(*(field_names(one.highlight) for one in declared), guessed)
    return Fields(
        title,
        highlight,
        next(filter(None, (one.language_field for one in (options, *declared))), None),
        next(filter(None, (one.vector_field for one in (options, *declared))), None),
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


def text_fields(sources: Iterable[Json]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The title fields and the other prose fields of some hits' sources."""
    sources = list(sources)
    title = tuple(sorted({name for source in sources if (name := _title_field(source))}))
    return title, _prose_fields(sources, title)


def _title_field(source: Json) -> str | None:
    paths = {path.lower(): path for path, _ in _texts(source)}
    # Deeper down, a `name` is more often an author's than the document's.
    deeper = (path for lower, path in paths.items() if lower.endswith((".title", ".subject", ".headline")))
    return next((paths[name] for name in _TITLES if name in paths), next(deeper, None))


def _prose_fields(sources: list[Json], title: tuple[str, ...]) -> tuple[str, ...]:
    """Fields far shorter than the hit's longest are authors, paths and categories rather than its text."""
    lengths: Counter[str] = Counter()
    for source in sources:
        own: Counter[str] = Counter()
        for path, text in _texts(source):
            if _PROSE.search(text, 0, _SNIPPET_LENGTH):
                own[path] = min(own[path] + len(text), _SNIPPET_LENGTH)
        longest = max(own.values(), default=0)
        lengths.update({path: n for path, n in own.items() if n >= longest / 3 and path not in title})
    most = max(lengths.values(), default=0)
    return tuple(sorted(path for path, n in lengths.most_common(_MOST_TEXT_FIELDS) if n >= most / 10))


def _texts(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _texts(child, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value and not isinstance(value[0], float):  # not through embeddings
        for item in value:
            yield from _texts(item, path)
