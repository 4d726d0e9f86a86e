"""Replies in the backend's manner: its error envelope, warnings, formatting and compression."""

import gzip
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sidecar.errors import InvalidInput, TooLarge
from sidecar.search.wire.filter_path import filtered
from sidecar.search.wire.jsontext import Json, encode
from sidecar.search.wire.messages import Headers, Reply, Request, header, without_headers

JSON_HEADERS: Headers = (("content-type", "application/json; charset=UTF-8"),)

_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))", re.IGNORECASE)


def error_envelope(status: int, kind: str, reason: str) -> Json:
    cause = {"type": kind, "reason": reason}
    return {"error": {"root_cause": [cause], **cause}, "status": status}


def envelope_reply(envelope: Json) -> Reply:
    return Reply(envelope["status"], JSON_HEADERS, encode(envelope))


def error_reply(status: int, kind: str, reason: str) -> Reply:
    return envelope_reply(error_envelope(status, kind, reason))


def refusal(error: InvalidInput) -> Json:
    if isinstance(error, TooLarge):
        return error_envelope(413, "content_too_long_exception", str(error))
    return error_envelope(400, "illegal_argument_exception", str(error))


def warning(text: str) -> tuple[str, str]:
    """A Warning header. Whatever the text holds, it stays one short quoted string."""
    printable = re.sub(r'[^ -~]|["\\]', "?", text[:500])
    return "warning", f'299 shoc-sidecar "{printable}"'


def no_topics(reason: str) -> tuple[str, str]:
    return warning(f"No topics. {reason}")


def unchanged(page: Reply, reason: str) -> Reply:
    return replace(page, headers=(*page.headers, no_topics(reason)))


def rewritten(request: Request, page: Reply, answer: Any, warnings: Iterable[tuple[str, str]]) -> Reply:
    """`answer` under the headers of the backend's `page`, in the form that the caller asked for."""
    body = encode(filtered(answer, request.url.get("filter_path") or ""), pretty=request.url.flag("pretty"))
    headers = without_headers(page.headers, {"content-length", "etag"})
    headers += tuple(pair for pair in dict.fromkeys(warnings) if pair not in headers)
    if _ACCEPTS_GZIP.search(header(request.headers, "accept-encoding")):
        return Reply(page.status, (*headers, ("content-encoding", "gzip")), gzip.compress(body, 1, mtime=0))
    return Reply(page.status, headers, body)
