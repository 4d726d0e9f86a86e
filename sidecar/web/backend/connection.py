"""One HTTP/1.1 connection to a search server, with back-pressure in both directions."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import cast

import httptools

from sidecar.errors import BackendError
from sidecar.web.backend.headers import RawHeaders, find

_READ_AHEAD = 256 * 1024
# A server that could not read a request may close without notice, under the next caller's write.
_UNREAD_REQUEST = frozenset({400, 408, 413, 414, 417, 431})


class Connection(asyncio.Protocol):
    """Carries one exchange at a time: `begin`, `read_head`, then `read` until `finished`."""

    _transport: asyncio.Transport

    def __init__(self) -> None:
        self.status = 0  # until the whole head has come
        self.headers: RawHeaders = []
        self.answering = False  # some of the answer has come
        self.waiting_since: float | None = None  # set while it is the server's turn
        self.failure: Exception | None = None
        self.keep_alive = True
        self._complete = True
        self._head_only = False
        self._chunks: list[bytes] = []
        self._unread = 0
        self._writable = asyncio.Event()
        self._writable.set()
        self._upload: asyncio.Task[None] | None = None
        self._waiter: asyncio.Future[None] | None = None

    def begin(self, data: bytes, rest: AsyncIterator[bytes] | None = None, *, head_only: bool) -> None:
        """Send `data` and then `rest`. The server may answer, with a refusal say, before it has them all."""
        self.status, self.headers, self.answering = 0, [], False
        self._complete, self._head_only = False, head_only
        # A parser that has read the answer to HEAD would go on waiting for its body.
        self._parser = httptools.HttpResponseParser(self)
        self._write(data)
        self._upload = asyncio.create_task(self._write_all(rest)) if rest else None

    async def read_head(self) -> None:
        while not self.status:
            await self._wait()

    async def read(self) -> bytes:
        """The part of the body that has come since the last call."""
        while not (self._chunks or self._complete):
            await self._wait()
        data = b"".join(self._chunks)
        if self._unread > _READ_AHEAD and not self.closed:
            self._transport.resume_reading()
        self._chunks, self._unread = [], 0
        return data

    @property
    def finished(self) -> bool:
        return self._complete and not self._chunks

    @property
    def closed(self) -> bool:
        return self._transport.is_closing()

    @property
    def reusable(self) -> bool:
        return self.finished and self.keep_alive and (self._upload is None or self._upload.done())

    def close(self, failure: Exception | None = None) -> None:
        self.failure = self.failure or failure
        self._transport.abort()
        if self._upload:
            self._upload.cancel()

    def _write(self, data: bytes) -> None:
        if not self.closed:
            self._transport.write(data)

    async def _write_all(self, chunks: AsyncIterator[bytes]) -> None:
        try:
            async for data in chunks:
                await self._writable.wait()
                self._write(data)
        except Exception as failure:  # so that the server never takes part of a body for all of it
            self.close(failure)

    async def _wait(self) -> None:
        if self.failure:
            raise self.failure
        self._waiter = asyncio.get_running_loop().create_future()
        self.waiting_since = time.monotonic()
        try:
            await self._waiter
        finally:
            self.waiting_since = None

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    # Called by the event loop.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._complete:  # bytes that nobody asked for must not become the next caller's answer
            self.close()
            return
        self.answering = True
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.close(BackendError("The backend's answer is not valid HTTP."))
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        if self.status and exc is None and self.failure is None and self._ends_at_close():
            self._complete = True
        how = "in the middle of its answer" if self.answering else "without answering"
        self.failure = self.failure or BackendError(f"The backend closed the connection {how}.")
        self._wake()

    def _ends_at_close(self) -> bool:
        return not (find(self.headers, b"content-length") or find(self.headers, b"transfer-encoding"))

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    # Called by the parser.

    def on_message_begin(self) -> None:
        if self._complete:
            raise BackendError("A second answer to one request.")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # later ones are trailers
            self.headers.append((name.lower(), value))

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status < 200:  # an interim answer: the real one follows
            self.headers = []
            return
        self.status = status
        self.keep_alive &= self._parser.should_keep_alive() and status not in _UNREAD_REQUEST
        self._complete = self._head_only

    def on_body(self, body: bytes) -> None:
        if self._complete:
            raise BackendError("A body in the answer to HEAD.")
        self._chunks.append(body)
        self._unread += len(body)
        if self._unread > _READ_AHEAD:
            self._transport.pause_reading()

    def on_message_complete(self) -> None:
        self._complete = self.status != 0
