"""Search templates. The backend renders them, and those that ask for topics go on as plain searches."""

import re
from dataclasses import dataclass, replace

from sidecar.errors import InvalidInput
from sidecar.search.config import Limits, SearchConfig
from sidecar.search.request.recognition import Endpoint, Recognised, mentions_shoc, recognise
from sidecar.search.request.search import join_batch, split_batch
from sidecar.search.request.splitting import PLACEHOLDER, asked_in_url
from sidecar.search.resources.threads import offload
from sidecar.search.wire.bodies import check_rewritable, headers_for_backend, opening
from sidecar.search.wire.jsontext import Json, decode_request, encode
from sidecar.search.wire.messages import Backend, Reply, Request, header
from sidecar.search.wire.replies import error_envelope

# What a backend says to each spelling of the aggregation: it refuses one, and finds no terms for the other.
_UNKNOWN_AGGREGATION = b"aggregation type [shoc]"
_NO_BUCKETS = re.compile(rb'"buckets" ?: ?\[ ?\]')


@dataclass(frozen=True)
class Rendered:
    searches: Recognised  # as if they had been sent to _search or _msearch
    failures: dict[int, Json]  # the error envelopes of the templates that did not render, by position


class _Unauthorised(Exception):
    """Nothing more is sent with these credentials, since each try would count as a failed login."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


async def resolve(backend: Backend, templates: Recognised, config: SearchConfig) -> Reply | Rendered:
    """A stored template is first run as it is, so that an ordinary one costs no further request."""
    request, [(_, body)], limits = templates.request, templates.lines, config.limits
    target = request.url
    as_written = replace(request, target=str(target.without({"shoc"})))
    if in_url := asked_in_url(target):
        check_rewritable(request)
    reply = None
    # A filter could hide the signs in an answer, and a query on a saved topic set leaves none.
    if not (in_url or mentions_shoc(body) or target.get("filter_path") or config.topic_fields):
        reply = await backend.send(as_written)
        if reply.status == 401 or not await offload(_could_lack_topics, reply, limits, size=len(reply.body)):
            return reply
    try:
        items = split_batch(body) if templates.endpoint.batched else [(b"", body)]
        searches, failures = await _render_all(backend, request, [template for _, template in items], limits)
    except _Unauthorised as refused:
        return refused.reply
    except InvalidInput:  # the backend's to refuse
        return reply or await backend.send(as_written)
    if len(failures) < len(items):
        lines = [(header_line, search) for (header_line, _), search in zip(items, searches, strict=True)]
        endpoint = Endpoint.MULTI_SEARCH if templates.endpoint.batched else Endpoint.SEARCH
        plain = _as_search(request if in_url else as_written, lines, endpoint.batched)
        if recognised := await offload(recognise, endpoint, plain, limits, size=len(plain.body)):
            return Rendered(recognised, failures)
    reply = reply or await backend.send(as_written)
    if any(failure["status"] == 403 for failure in failures.values()):
        _check_nothing_is_lost(reply, in_url or b"_shoc" in body, limits)
    return reply


async def _render_all(
    backend: Backend, request: Request, templates: list[bytes], limits: Limits
) -> tuple[list[bytes], dict[int, Json]]:
    searches, failures = [], {}
    for position, text in enumerate(templates):
        template = decode_request(text)
        asking = Request("POST", "/_render/template", headers_for_backend(request), encode(template))
        reply = await backend.send(asking, limits.body_size)
        if reply.status == 401:
            raise _Unauthorised(reply)
        answer = decode_request(reply.body) if reply.body.startswith(b"{") else {}
        if reply.status == 200 and isinstance(search := answer.get("template_output"), dict):
            flags = {name: template[name] for name in ("explain", "profile") if name in template}
            searches.append(encode(search | flags))
        else:
            searches.append(PLACEHOLDER)
            unexplained = error_envelope(reply.status, "render_exception", "The template was not rendered.")
            failures[position] = unexplained | answer
    return searches, failures


def _as_search(request: Request, lines: list[tuple[bytes, bytes]], batched: bool) -> Request:
    target = request.url.at("_msearch" if batched else "_search")
    headers = (*headers_for_backend(request), ("accept-encoding", header(request.headers, "accept-encoding")))
    return Request(request.method, str(target), headers, join_batch(lines) if batched else lines[0][1])


def _check_nothing_is_lost(reply: Reply, asked: bool, limits: Limits) -> None:
    if (asked and reply.status == 200) or _UNKNOWN_AGGREGATION in _text(reply, limits):
        raise InvalidInput(
            "A template with topics is rendered first, and this caller may not use [_render/template]. "
            "Grant that, or send the search to [_search]."
        )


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
