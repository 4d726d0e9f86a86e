"""The boundary between searching and HTTP: whole requests, whole replies, and whoever carries them."""

import re
from collections.abc import AsyncIterator, Container
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from sidecar.errors import TooLarge
from sidecar.search.wire.target import Target

Headers = tuple[tuple[str, str], ...]  # in order, with repeats, and without hop-by-hop headers

# These change from one request of a caller to the next. Any other header could carry credentials or a tenant.
_INCIDENTAL = re.compile(
    r"(^|-)(trace(parent|state|id)?|span(id)?|baggage|b3|(opaque|request|correlation)-id)(-|$)"
    r"|^content-|^x-datadog-"
)


@dataclass(frozen=True)
class Request:
    method: str
    target: str  # the raw path and query string, never decoded or normalised
    headers: Headers
    body: bytes  # as on the wire: still compressed if Content-Encoding says so

    @cached_property
    def url(self) -> Target:
        return Target.parse(self.target)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Headers
    body: bytes
    rest: AsyncIterator[bytes] | None = None  # what follows `body`, only in the reply of an Overflow


class Overflow(TooLarge):
    """An answer that the worker cannot hold. Its `reply` can still be streamed to the caller as it is."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(
            "The backend's answer is larger than the sidecar can hold now. "
            "Ask for fewer hits or fields, or raise [max_memory_mb]."
        )
        self.reply = reply


class Backend(Protocol):
    async def send(self, request: Request, max_size: int | None = None) -> Reply:
        """Any status is a reply. The backend sets Host and Content-Length, and cancelling hangs up.

        Raises BackendError when no whole reply came, and TooLarge once the body passes `max_size` bytes.
        When the worker's memory is full, it raises MemoryFull, or Overflow if there is no `max_size`.
        """


def header(headers: Headers, name: str) -> str:
    for key, value in headers:
        if key.lower() == name:
            return value
    return ""


def without_headers(headers: Headers, names: Container[str]) -> Headers:
    return tuple(pair for pair in headers if pair[0].lower() not in names)


def identifying(headers: Headers) -> Headers:
    """All that may say who the caller is."""
    return tuple(pair for pair in headers if not _INCIDENTAL.search(pair[0].lower()))
