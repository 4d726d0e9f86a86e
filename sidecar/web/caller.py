"""The client's side of one request. Only this module speaks ASGI."""

import asyncio
import string
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

from sidecar.search.wire.messages import Reply, Request
from sidecar.web.backend.headers import RawHeaders, as_bytes, as_text, find, request_headers
from sidecar.web.backend.upstream import Outgoing

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]


class HungUp(Exception):
    """The client left before it had its answer."""

    STATUS = 499  # nginx's code for it


class Caller:
    def __init__(self, scope: Message, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.target: bytes = scope["target"]
        self.headers: RawHeaders = scope["headers"]
        self.scheme: str = scope["scheme"]
        self.body = b""  # as much as has been read
        self.whole = False  # whether that is all of it
        self.status = 0  # until the answer begins
        self.route = "relay"  # its label in logs and metrics
        self.warned = False  # whether the answer says that topics are missing or incomplete
        self.break_off: Callable[[], None] = scope["break_off"]
        self._scope, self._receive, self._send = scope, receive, send

    @property
    def opaque_id(self) -> str | None:
        value = find(self.headers, b"x-opaque-id")
        return None if value is None else value.decode("latin-1")

    async def read(self, limit: int) -> None:
        """Read the body until it ends or passes `limit`."""
        chunks, size = [], 0
        while not self.whole and size <= limit:
            chunks.append(await self._next_chunk())
            size += len(chunks[-1])
        self.body = b"".join(chunks)

    def as_request(self) -> Request:
        headers = as_text(request_headers(self.headers))
        return Request(self.method, self.target.decode("latin-1"), headers, self.body)

    def as_outgoing(self) -> Outgoing:
        rest = None if self.whole else self._rest()
        return Outgoing(self.method, self.target, self.headers, self.body, rest)

    async def start(self, status: int, headers: RawHeaders) -> None:
        self.status = status
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, data: bytes, *, more: bool) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": more})

    async def reply(self, reply: Reply) -> None:
        headers = as_bytes(reply.headers)
        if self.method != "HEAD":
            headers = [header for header in headers if header[0] != b"content-length"]
            headers.append((b"content-length", b"%d" % len(reply.body)))
        self.warned = _warns(headers)
        await self.start(reply.status, headers)
        await self.write(reply.body, more=False)

    async def hand_over(self, application: Application) -> None:
        """Let another ASGI application answer, once the body has been read. Its scope has this `caller`."""
        path, _, query = self.target.partition(b"?")
        scope = self._scope | {"caller": self, "path": unquote(path), "query_string": _ascii(query)}

        async def receive() -> Message:
            return {"type": "http.request", "body": self.body, "more_body": False}

        async def send(message: Message) -> None:
            if message["type"] == "http.response.start":
                self.status, self.warned = message["status"], _warns(message["headers"])
            await self._send(message)

        await application(scope, receive, send)

    @contextmanager
    def while_connected(self) -> Iterator[None]:
        """Interrupt the block with HungUp when the client leaves."""
        if not self.whole:  # then reading the body notices
            yield
            return
        task = asyncio.current_task()
        assert task is not None

        async def watch() -> None:
            await self._receive()
            task.cancel()

        watcher = asyncio.create_task(watch())
        try:
            yield
        except asyncio.CancelledError:
            if watcher.done():
                raise HungUp from None
            raise
        finally:
            watcher.cancel()

    async def _rest(self) -> AsyncIterator[bytes]:
        while not self.whole:
            yield await self._next_chunk()

    async def _next_chunk(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise HungUp
        self.whole = not message["more_body"]
        data: bytes = message["body"]
        return data


def _ascii(query: bytes) -> bytes:
    return quote(query, safe=string.punctuation).encode()


def _warns(headers: RawHeaders) -> bool:
    return any(name == b"warning" and b" shoc-sidecar " in text for name, text in headers)
