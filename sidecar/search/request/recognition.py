"""Whether a request asks for topics. Every search passes here, so an ordinary one costs two byte scans."""

import re
from dataclasses import dataclass, field
from enum import Enum

from sidecar.errors import InvalidInput
from sidecar.search.config import Limits
from sidecar.search.request.aggregation import holds_shoc
from sidecar.search.request.search import split_batch
from sidecar.search.wire.bodies import opening, plain_body
from sidecar.search.wire.jsontext import Json, decode_request
from sidecar.search.wire.messages import Request
from sidecar.search.wire.target import Target

_ESCAPED_LETTER = re.compile(rb"\\u00(?:73|68|6[fF]|63)")  # a key may spell `shoc` in escapes
_WORD = re.compile(rb"shoc(?![a-z])")
_STORED = re.compile(rb'"id"\s*:')
# For bodies that cannot be parsed. Neither shape occurs in an ordinary search, nor inside a JSON string.
_UNMISTAKABLE = re.compile(
    rb"""
    agg(?:regation)?s"?\s*+:[\s{]++"?[^\s:"]{1,100}+"?\s*+:[\s{]++"?shoc"?\s*+:  # JSON and YAML
    | field"?\s*+:\s*+["']?_shoc\b
    | agg(?:regation)?s[\x80-\xff].[^\x80-\xff]{1,60}+[\x80-\xff].shoc[\x80-\xff]  # CBOR and SMILE
    | field[eD]_shoc
    """,
    re.VERBOSE | re.DOTALL,
)


class Endpoint(Enum):
    SEARCH = "search"
    MULTI_SEARCH = "msearch"
    TEMPLATE = "template"
    MULTI_TEMPLATE = "msearch_template"
    ASYNC_SEARCH = "async_search"
    CARROT2 = "search_with_clusters"
    ALGORITHMS = "algorithms"

    @property
    def batched(self) -> bool:
        return self in (Endpoint.MULTI_SEARCH, Endpoint.MULTI_TEMPLATE)


_UNDER_AN_INDEX = {
    "_search": Endpoint.SEARCH,
    "_msearch": Endpoint.MULTI_SEARCH,
    "_search/template": Endpoint.TEMPLATE,
    "_msearch/template": Endpoint.MULTI_TEMPLATE,
    "_async_search": Endpoint.ASYNC_SEARCH,
    "_search_with_clusters": Endpoint.CARROT2,
}
_AT_THE_ROOT = _UNDER_AN_INDEX | {
    "_plugins/_asynchronous_search": Endpoint.ASYNC_SEARCH,
    "_opendistro/_asynchronous_search": Endpoint.ASYNC_SEARCH,
    "_algorithms": Endpoint.ALGORITHMS,
}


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
    return _UNDER_AN_INDEX.get(rest)


def recognise(endpoint: Endpoint, request: Request, limits: Limits) -> Recognised | None:
    """None means that the same bytes are relayed. An oversized body need only hold its opening.

    What cannot be read is the backend's to refuse, unless it would quietly answer without topics.
    """
    if endpoint in (Endpoint.CARROT2, Endpoint.ALGORITHMS):
        return Recognised(endpoint, request)
    in_url = "shoc" in request.target and Target.parse(request.target).get("shoc") is not None
    if not (in_url or request.body or "source=" in request.target):
        return None
    try:
        body = plain_body(request, limits.body_size)
    except InvalidInput:
        if in_url or _opens_unmistakably(request, limits):
            raise
        return None
    if endpoint in (Endpoint.TEMPLATE, Endpoint.MULTI_TEMPLATE):
        suspect = in_url or mentions_shoc(body) or _STORED.search(body)
        return Recognised(endpoint, request, [(b"", body)]) if suspect else None
    if not in_url and (not mentions_shoc(body) or (endpoint.batched and not body.endswith(b"\n"))):
        return None
    lines = split_batch(body) if endpoint.batched else [(b"", body or b"{}")]
    every = in_url and Target.parse(request.target).flag("shoc")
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
        return error if in_url or _UNMISTAKABLE.search(text) else None
    return body if in_url or holds_shoc(body) else None


def _opens_unmistakably(request: Request, limits: Limits) -> bool:
    try:
        start = opening(request.headers, request.body, limits.body_size)
    except InvalidInput:
        return False
    return b"shoc" in start and bool(_UNMISTAKABLE.search(start))
