"""The boundary between searching and HTTP: whole requests, whole replies, and whoever carries them."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Protocol

Headers = tuple[tuple[str, str], ...]  # in order, with repeats, and without hop-by-hop headers


@dataclass(frozen=True)
class Request:
    method: str
    target: str  # the raw path and query string, never decoded or normalised
    headers: Headers
    body: bytes  # as on the wire: still compressed if Content-Encoding says so


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Headers
    body: bytes


class Backend(Protocol):
    async def send(self, request: Request, max_size: int | None = None) -> Reply:
        """Any status is a reply. The backend sets Host and Content-Length, and cancelling hangs up.

        Raises BackendError when no whole reply came, and TooLarge once the body passes `max_size` bytes.
        """


def header(headers: Headers, name: str) -> str:
    for key, value in headers:
        if key.lower() == name:
            return value
    return ""


def without_headers(headers: Headers, names: Container[str]) -> Headers:
    return tuple(pair for pair in headers if pair[0].lower() not in names)
