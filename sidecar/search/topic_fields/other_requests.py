"""Requests beside searches that concern topic fields: those that hold a query, and those that list fields."""

from dataclasses import replace

from sidecar.errors import InvalidInput
from sidecar.search.config import SearchConfig
from sidecar.search.request.recognition import Endpoint, Recognised
from sidecar.search.resources.threads import offload
from sidecar.search.rewriting import query_string
from sidecar.search.rewriting.queries import Queries
from sidecar.search.rewriting.topic_field import Quota
from sidecar.search.topic_fields import listing
from sidecar.search.wire.bodies import check_rewritable, headers_for_backend
from sidecar.search.wire.jsontext import UNREADABLE, Json, check_depth, encode
from sidecar.search.wire.messages import Backend, Overflow, Reply, Request, header, without_headers
from sidecar.search.wire.replies import rewritten


async def pass_on(backend: Backend, request: Request) -> Reply:
    """For an answer that needs no change, and so may be streamed if it is too large to hold."""
    try:
        return await backend.send(request)
    except Overflow as overflow:
        return overflow.reply


def with_body(request: Request, body: bytes) -> Request:
    """The caller's request around another body. The backend still filters and compresses the answer."""
    headers = headers_for_backend(request)
    if encodings := header(request.headers, "accept-encoding"):
        headers = (*headers, ("accept-encoding", encodings))
    target = request.url.without({"shoc", "source", "source_content_type"})
    return Request(request.method, str(target), headers, body)


def for_reading(request: Request) -> Request:
    """The request for an answer that the sidecar changes, and only then filters, indents and compresses."""
    target = request.url.without({"filter_path", "pretty"})
    return replace(request, target=str(target), headers=without_headers(request.headers, {"accept-encoding"}))


def with_query_in_body(request: Request, body: Json) -> tuple[Request, Json]:
    """A `q` parameter that names a topic field must move there, to be rewritten."""
    if not query_string.names_topic_field(request.url):
        return request, body
    moved = {"query": {"query_string": query_string.settings_in(request.url)}}
    return replace(request, target=str(request.url.without(query_string.URL_KEYS))), body | moved


async def with_plain_queries(recognised: Recognised, config: SearchConfig) -> Request:
    """The request with each saved set replaced by its queries."""
    body = recognised.asking.get(0)
    if isinstance(body, InvalidInput):
        raise body
    return recognised.request if body is None else await offload(_plain, recognised.request, body, config)


def _plain(request: Request, body: Json, config: SearchConfig) -> Request:
    check_rewritable(request)
    check_depth(body, config.limits.json_depth)
    request, body = with_query_in_body(request, body)
    queries = Queries(config.topic_fields, Quota(config.limits.body_size))
    return with_body(request, encode(queries.rewritten(body)))


async def list_fields(backend: Backend, recognised: Recognised, config: SearchConfig) -> Reply:
    """The backend answers first, so a caller sees topic fields only beside fields that they may see."""
    request = await with_plain_queries(recognised, config)
    reply = await pass_on(backend, for_reading(request))
    if reply.status != 200 or reply.rest:
        return reply
    try:
        return await offload(_listed, recognised, reply, config, size=len(reply.body))
    except UNREADABLE:
        return reply


def _listed(recognised: Recognised, reply: Reply, config: SearchConfig) -> Reply:
    target, body = recognised.request.url, recognised.asking.get(0)
    if recognised.endpoint is Endpoint.MAPPING:
        answer = listing.with_mappings(reply.body, target, config.topic_fields)
    else:
        written = body if isinstance(body, dict) else {}
        answer = listing.with_capabilities(reply.body, target, written, config.topic_fields)
    return rewritten(recognised.request, reply, answer, [])
