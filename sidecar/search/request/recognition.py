"""Whether a request asks for topics. Every search passes here, so an ordinary one costs two byte scans."""

import re
from dataclasses import dataclass, field
from enum import Enum

from sidecar.errors import InvalidInput
from sidecar.search.config import Limits
from sidecar.search.memory import MemoryFull
from sidecar.search.request.aggregation import holds_shoc
from sidecar.search.request.scanning import Scanner, hold_parsed, is_unmistakable
from sidecar.search.request.search import split_batch
from sidecar.search.wire.bodies import plain_body
from sidecar.search.wire.jsontext import Json, decode_request
from sidecar.search.wire.messages import Request
from sidecar.search.wire.target import Target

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
    """None means that the same bytes are relayed.

    What cannot be read is the backend's to refuse, unless it would quietly answer without topics.
    """
    if endpoint in (Endpoint.CARROT2, Endpoint.ALGORITHMS):
        return Recognised(endpoint, request)
    in_url = "shoc" in request.target and Target.parse(request.target).get("shoc") is not None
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
        return error if in_url or is_unmistakable(text) else None
    return body if in_url or holds_shoc(body) else None
