"""The client's side of one request. Only this module speaks ASGI."""

import asyncio
import string
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, unquote

from sidecar.errors import SidecarError
from sidecar.search.resources.memory import MemoryFull, Use, hold
from sidecar.search.wire.messages import Reply, Request
from sidecar.web.backend.headers import RawHeaders, as_bytes, as_text, find, request_headers
from sidecar.web.backend.upstream import Outgoing

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]

SLOWEST_UPLOAD = 16 * 1024  # bytes a second; without it, a byte now and then would hold memory for good
_UNWATCHED_SECONDS = 0.02
_PIECE = 256 * 1024


class HungUp(Exception):
    """The client left before it had its answer."""

    STATUS = 499  # nginx's code for it


class Stalled(SidecarError):
    """The client stopped sending a body that the worker holds."""


class Caller:
    def __init__(self, scope: Message, receive: Receive, send: Send, stall_timeout: float) -> None:
        self.method: str = scope["method"]
        self.target: bytes = scope["headers"][0][1]  # where `protocol` puts it, exactly as it came
        self.headers: RawHeaders = scope["headers"][1:]
        self.scheme: str = scope["scheme"]
        self.body = b""  # as much as has been read
        self.whole = False  # whether that is all of it
        self.status = 0  # until the answer begins
        self.route = "relay"  # its label in logs and metrics
        self.warned = False  # whether the answer says that topics are missing or incomplete
        self._stall_timeout = stall_timeout
        self._wait_left = stall_timeout  # seconds that the rest of the body may still keep us waiting
        self._scope, self._receive, self._send = scope, receive, send

    @property
    def opaque_id(self) -> str | None:
        value = find(self.headers, b"x-opaque-id")
        return None if value is None else value.decode("latin-1")

    async def read_start(self) -> None:
        """Read the first of the body, which is all of a small one."""
        while not (self.whole or self.body):
            self.body = await self._next_chunk()

    async def read(self, limit: int) -> None:
        """Read the body until it ends, passes `limit`, or would fill the worker's memory."""
        chunks, size = [], 0
        with suppress(MemoryFull):
            while not self.whole and size <= limit:
                chunks.append(await self._next_chunk_in_time())
                size += len(chunks[-1])
                hold(2 * len(chunks[-1]), Use.UPLOAD)  # the chunks, and then the whole
        self.body = b"".join(chunks)

    async def remainder(self) -> AsyncIterator[bytes]:
        """What `read` has left. The worker still holds what that read, so this may not stall either."""
        while not self.whole:
            yield await self._next_chunk_in_time()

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
        if self.method != "HEAD" and reply.rest is None:
            headers = [header for header in headers if header[0] != b"content-length"]
            headers.append((b"content-length", b"%d" % len(reply.body)))
        self.warned = any(name == b"warning" and b" shoc-sidecar " in text for name, text in headers)
        await self.start(reply.status, headers)
        await self._write_held(reply.body, more=reply.rest is not None)
        if reply.rest:
            with self.while_connected():
                async for data in reply.rest:
                    await self._write_held(data, more=True)
            await self.write(b"", more=False)

    async def hand_over(self, application: Application) -> None:
        """Let another ASGI application answer, once the body has been read. Its scope has this `caller`."""
        path, _, query = self.target.partition(b"?")
        scope = self._scope | {"caller": self, "headers": self.headers}
        scope |= {"path": unquote(path), "query_string": quote(query, safe=string.punctuation).encode()}
        messages: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": self.body, "more_body": False}

        async def collect(message: Message) -> None:
            messages.append(message)

        # The answer is collected first, so that a slow client holds none of the application's threads.
        await application(scope, receive, collect)
        head, *parts = messages
        await self.reply(
            Reply(head["status"], as_text(head["headers"]), b"".join(part["body"] for part in parts))
        )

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

        # Most answers come so soon that a task to watch them would be a tenth of the relay's work.
        watchers: list[asyncio.Task[None]] = []
        timer = task.get_loop().call_later(
            _UNWATCHED_SECONDS, lambda: watchers.append(asyncio.create_task(watch()))
        )
        try:
            yield
        except asyncio.CancelledError:
            if any(watcher.done() for watcher in watchers):
                raise HungUp from None
            raise
        finally:
            timer.cancel()
            for watcher in watchers:
                watcher.cancel()

    async def _write_held(self, data: bytes, *, more: bool) -> None:
        """In pieces, so that the request and its account last until the client has taken nearly all."""
        if len(data) <= _PIECE and not more:
            await self.write(data, more=False)
            return
        for start in range(0, len(data), _PIECE):
            try:
                async with asyncio.timeout(self._stall_timeout):
                    await self.write(data[start : start + _PIECE], more=True)
            except TimeoutError:
                raise HungUp from None
        if not more:
            await self.write(b"", more=False)

    async def _next_chunk_in_time(self) -> bytes:
        """Each byte that comes earns the client a little more time."""
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._wait_left):
                data = await self._next_chunk()
        except TimeoutError:
            raise Stalled("The body of the request stalled, or came too slowly. Send it again.") from None
        earned = len(data) / SLOWEST_UPLOAD - (time.monotonic() - started)
        self._wait_left = min(self._wait_left + earned, self._stall_timeout)
        return data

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
