"""Whether a request asks for topics. Every search passes here, so an ordinary one costs two byte scans."""

import re

from sidecar.errors import InvalidInput
from sidecar.search.aggregation import holds_shoc
from sidecar.search.bodies import opening, plain_body
from sidecar.search.exchange import Request
from sidecar.search.jsontext import decode_request
from sidecar.search.request import split_batch
from sidecar.search.routes import Endpoint
from sidecar.search.target import Target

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


def asks_for_topics(endpoint: Endpoint, request: Request, body_size: int) -> bool:
    if _is_ours_by_target(endpoint, request.target):
        return True
    if not request.body and "source=" not in request.target:
        return False
    try:
        body = plain_body(request, body_size)
    except InvalidInput:
        return is_unmistakable(endpoint, request, body_size)
    if endpoint in (Endpoint.TEMPLATE, Endpoint.MULTI_TEMPLATE):
        return mentions_shoc(body) or bool(_STORED.search(body))
    if not mentions_shoc(body):
        return False
    if endpoint is not Endpoint.MULTI_SEARCH:
        return search_asks(body)
    return body.endswith(b"\n") and any(search_asks(search) for _, search in split_batch(body))


def search_asks(body: bytes) -> bool:
    """What cannot be parsed is the backend's to refuse, unless it would quietly answer with no topics."""
    if not mentions_shoc(body):
        return False
    try:
        return holds_shoc(decode_request(body))
    except InvalidInput:
        return bool(_UNMISTAKABLE.search(body))


def is_unmistakable(endpoint: Endpoint, request: Request, body_size: int) -> bool:
    """Whether a request asks for topics, going by no more than the opening of its oversized body."""
    if _is_ours_by_target(endpoint, request.target):
        return True
    try:
        start = opening(request.headers, request.body, body_size)
    except InvalidInput:
        return False
    return b"shoc" in start and bool(_UNMISTAKABLE.search(start))


def _is_ours_by_target(endpoint: Endpoint, target: str) -> bool:
    if endpoint in (Endpoint.CARROT2, Endpoint.ALGORITHMS):
        return True
    return "shoc" in target and Target.parse(target).get("shoc") is not None


def mentions_shoc(body: bytes) -> bool:
    return bool(_WORD.search(body) or (b"\\u00" in body and _ESCAPED_LETTER.search(body)))
