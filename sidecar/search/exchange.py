"""The boundary between searching and HTTP: whole requests, whole replies, and whoever carries them."""

from concurrent.futures import Future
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
    def send(
        self, request: Request, timeout: float | None = None, max_size: int | None = None
    ) -> Future[Reply]:
        """Start a request that only reads, and return at once. The carrier sets Host and Content-Length.

        Any status is a reply. The future fails with BackendError when no whole reply came, with
        BackendTimeout after `timeout` seconds, or with TooLarge once the body passes `max_size` bytes.
        Cancelling it abandons the request.
        """
