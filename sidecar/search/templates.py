"""Search templates. The backend renders them, and those that ask for topics go on as plain searches."""

import re
from dataclasses import dataclass, replace

from sidecar.errors import InvalidInput
from sidecar.search.bodies import headers_for_backend, opening, plain_body
from sidecar.search.config import Limits
from sidecar.search.detection import mentions_shoc, search_asks
from sidecar.search.exchange import Backend, Reply, Request
from sidecar.search.jsontext import Json, decode_request, encode
from sidecar.search.request import join_batch, split_batch
from sidecar.search.splitting import PLACEHOLDER, asked_in_url
from sidecar.search.target import Target

# What a backend says to each spelling of the aggregation: it refuses one, and finds no terms for the other.
_UNKNOWN_AGGREGATION = b"aggregation type [shoc]"
_NO_BUCKETS = re.compile(rb'"buckets" ?: ?\[ ?\]')


@dataclass(frozen=True)
class Rendered:
    request: Request  # for _search or _msearch
    failures: dict[int, Json]  # the error envelopes of the templates that did not render, by position


def resolve(backend: Backend, request: Request, limits: Limits, *, batched: bool) -> Reply | Rendered:
    """A stored template is first run as it is, so that an ordinary one costs no further request."""
    target, body = Target.parse(request.target), plain_body(request, limits.body_size)
    as_written = replace(request, target=str(target.without({"shoc"})))
    reply = None
    if not (asked_in_url(target) or mentions_shoc(body) or target.get("filter_path")):
        reply = backend.send(as_written).result()
        if not _could_lack_topics(reply, limits):
            return reply
    try:
        items = split_batch(body) if batched else [(b"", body)]
        searches, failures = _render_all(backend, request, [template for _, template in items], limits)
    except InvalidInput:
        return reply or backend.send(as_written).result()
    if len(failures) < len(items) and (asked_in_url(target) or any(map(search_asks, searches))):
        lines = [(header_line, search) for (header_line, _), search in zip(items, searches, strict=True)]
        plain = Request(
            request.method,
            str(target.at("_msearch" if batched else "_search")),
            headers_for_backend(request) + _accepted_encodings(request),
            join_batch(lines) if batched else searches[0],
        )
        return Rendered(plain, failures)
    reply = reply or backend.send(as_written).result()
    forbidden = any(failure["status"] == 403 for failure in failures.values())
    if forbidden and (
        asked_in_url(target) or b"_shoc" in body or _UNKNOWN_AGGREGATION in _text(reply, limits)
    ):
        raise InvalidInput(
            "A template with topics is rendered first, and this caller may not use [_render/template]. "
            "Grant that, or send the search to [_search]."
        )
    return reply


def _render_all(
    backend: Backend, request: Request, templates: list[bytes], limits: Limits
) -> tuple[list[bytes], dict[int, Json]]:
    searches, failures = [], {}
    for position, text in enumerate(templates):
        template = decode_request(text)
        asking = Request("POST", "/_render/template", headers_for_backend(request), encode(template))
        reply = backend.send(asking, None, limits.body_size).result()
        answer = decode_request(reply.body) if reply.body.startswith(b"{") else {}
        if reply.status == 200 and isinstance(search := answer.get("template_output"), dict):
            searches.append(
                encode(search | {k: template[k] for k in ("explain", "profile") if k in template})
            )
        else:
            searches.append(PLACEHOLDER)
            failures[position] = {"error": answer.get("error", "render failed"), "status": reply.status}
    return searches, failures


def _could_lack_topics(reply: Reply, limits: Limits) -> bool:
    text = _text(reply, limits)
    return (
        not text
        or len(text) == limits.window_bytes
        or _UNKNOWN_AGGREGATION in text
        or bool(_NO_BUCKETS.search(text))
    )


def _text(reply: Reply, limits: Limits) -> bytes:
    try:
        return opening(reply.headers, reply.body, limits.window_bytes)
    except InvalidInput:  # an encoding that the caller knows and the sidecar does not
        return b""


def _accepted_encodings(request: Request) -> tuple[tuple[str, str], ...]:
    return tuple(pair for pair in request.headers if pair[0].lower() == "accept-encoding")
