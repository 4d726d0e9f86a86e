"""Whether a request asks for topics. Every search passes here, so an ordinary one costs two byte scans."""

import re
from dataclasses import dataclass, field
from enum import Enum

from sidecar.errors import InvalidInput
from sidecar.search.config import Limits
from sidecar.search.request.aggregation import holds_shoc
from sidecar.search.request.scanning import Scanner, hold_parsed, is_unmistakable
from sidecar.search.request.search import split_batch
from sidecar.search.resources.memory import MemoryFull
from sidecar.search.rewriting import query_string
from sidecar.search.rewriting.queries import topic_fields_in
from sidecar.search.rewriting.topic_field import FOUND_TOPICS
from sidecar.search.wire.bodies import check_rewritable, plain_body
from sidecar.search.wire.jsontext import Json, decode_request
from sidecar.search.wire.messages import Request, header

_ESCAPED_LETTER = re.compile(rb"\\u00(?:73|68|6[fF]|63)")  # a key may spell `shoc` in escapes
_WORD = re.compile(rb"shoc(?![a-z])")
_STORED = re.compile(rb'"id"\s*:')


class Endpoint(Enum):
    SEARCH = "search"
    MULTI_SEARCH = "msearch"
    TEMPLATE = "template"
    MULTI_TEMPLATE = "msearch_template"
    ASYNC_SEARCH = "async_search"
    CARROT2 = "search_with_clusters"
    ALGORITHMS = "algorithms"
    QUERY = "query"  # any other request that holds one
    FIELD_CAPS = "field_caps"
    MAPPING = "mapping"

    @property
    def batched(self) -> bool:
        return self in (Endpoint.MULTI_SEARCH, Endpoint.MULTI_TEMPLATE)

    @property
    def finds_topics(self) -> bool:
        """Whether it takes the `shoc` aggregation."""
        return self not in (Endpoint.CARROT2, Endpoint.QUERY, Endpoint.FIELD_CAPS, Endpoint.MAPPING)


_UNDER_AN_INDEX = {
    "_search": Endpoint.SEARCH,
    "_msearch": Endpoint.MULTI_SEARCH,
    "_search/template": Endpoint.TEMPLATE,
    "_msearch/template": Endpoint.MULTI_TEMPLATE,
    "_async_search": Endpoint.ASYNC_SEARCH,
    "_plugins/_asynchronous_search": Endpoint.ASYNC_SEARCH,
    "_opendistro/_asynchronous_search": Endpoint.ASYNC_SEARCH,
    "_search_with_clusters": Endpoint.CARROT2,
    "_count": Endpoint.QUERY,
    "_validate/query": Endpoint.QUERY,
    "_rank_eval": Endpoint.QUERY,
    "_update_by_query": Endpoint.QUERY,
    "_delete_by_query": Endpoint.QUERY,
    "_field_caps": Endpoint.FIELD_CAPS,
    "_mapping": Endpoint.MAPPING,
}
_AT_THE_ROOT = _UNDER_AN_INDEX | {"_algorithms": Endpoint.ALGORITHMS, "_reindex": Endpoint.QUERY}


@dataclass(frozen=True)
class Recognised:
    """A request that the sidecar answers, with all that was parsed to learn so."""

    endpoint: Endpoint
    request: Request
    # Each search's header line and body, decompressed. Outside a batch there is one, without a header line.
    lines: list[tuple[bytes, bytes]] = field(default_factory=list)
    # The bodies that ask for topics, by position, or why one could not be parsed.
    asking: dict[int, Json | InvalidInput] = field(default_factory=dict)


def classify(method: str, raw_target: str) -> Endpoint | None:
    """Going by the raw path alone. None means that the request is relayed without a look at its body."""
    if method not in ("GET", "POST") or not raw_target.startswith("/"):
        return None
    # Segments are compared undecoded, as the backend does: `%5Fsearch` is no endpoint.
    path = raw_target[1:].partition("?")[0].removesuffix("/")
    if path in _AT_THE_ROOT:
        return _AT_THE_ROOT[path]
    index, _, rest = path.partition("/")
    if not index or (index.startswith("_") and not index.startswith("_all")):
        return None
    mapping_type, _, last = rest.partition("/")
    if last == "_search_with_clusters" and (mapping_type == "_doc" or mapping_type[:1] not in ("", "_")):
        return Endpoint.CARROT2
    return Endpoint.QUERY if mapping_type == "_explain" else _UNDER_AN_INDEX.get(rest)


def recognise(endpoint: Endpoint, request: Request, limits: Limits) -> Recognised | None:
    """None means that the same bytes are relayed.

    What cannot be read is the backend's to refuse, unless it would quietly answer without topics.
    """
    if endpoint is Endpoint.ALGORITHMS:
        return Recognised(endpoint, request)
    if endpoint in (Endpoint.FIELD_CAPS, Endpoint.MAPPING) and not _fills_a_field_picker(endpoint, request):
        return None
    recognised = _by_what_it_asks(endpoint, request, limits)
    always = endpoint in (Endpoint.CARROT2, Endpoint.FIELD_CAPS, Endpoint.MAPPING)
    return recognised or (Recognised(endpoint, request) if always else None)


def _fills_a_field_picker(endpoint: Endpoint, request: Request) -> bool:
    try:
        check_rewritable(request)
    except InvalidInput:
        return False
    if endpoint is Endpoint.MAPPING:
        # Only for Grafana: other programs copy mappings, and would create these fields in earnest.
        return request.method == "GET" and "grafana" in header(request.headers, "user-agent").lower()
    fields = request.url.get("fields")
    return fields is None or "*" in fields or FOUND_TOPICS in fields


def _by_what_it_asks(endpoint: Endpoint, request: Request, limits: Limits) -> Recognised | None:
    mentioned = "shoc" in request.target  # or the URL need not be parsed
    by_flag = mentioned and endpoint.finds_topics and request.url.get("shoc") is not None
    by_query = mentioned and not endpoint.batched and query_string.names_topic_field(request.url)
    in_url = by_flag or by_query
    if not (in_url or request.body or "source=" in request.target):
        return None
    templated = endpoint in (Endpoint.TEMPLATE, Endpoint.MULTI_TEMPLATE)
    try:
        body = plain_body(request, limits.body_size)
        if not (in_url or mentions_shoc(body) or (templated and _STORED.search(body))):
            return None
        hold_parsed(body, limits, lines=endpoint.batched)
    except (InvalidInput, MemoryFull):
        if in_url or Scanner(request.headers).finds_topics(request.body):
            raise
        return None
    if templated:
        return Recognised(endpoint, request, [(b"", body)])
    if endpoint.batched and not (in_url or body.endswith(b"\n")):
        return None
    lines = split_batch(body) if endpoint.batched else [(b"", body or b"{}")]
    every = by_query or (by_flag and request.url.flag("shoc"))
    parsed = ((position, _asking(text, every)) for position, (_, text) in enumerate(lines))
    asking = {position: search for position, search in parsed if search is not None}
    return Recognised(endpoint, request, lines, asking) if in_url or asking else None


def mentions_shoc(body: bytes) -> bool:
    return bool(_WORD.search(body) or (b"\\u00" in body and _ESCAPED_LETTER.search(body)))


def _asking(text: bytes, in_url: bool) -> Json | InvalidInput | None:
    if not (in_url or mentions_shoc(text)):
        return None
    try:
        body = decode_request(text)
    except InvalidInput as error:
        return error if in_url or is_unmistakable(text) else None
    return body if in_url or holds_shoc(body) or any(topic_fields_in(body)) else None
