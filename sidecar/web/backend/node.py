"""One backend node: its pool of connections, and the watch that tells a long call from a stalled one."""

import asyncio
import os
import socket
import ssl
import time
from contextlib import closing
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from sidecar.errors import BackendError, BackendTimeout
from sidecar.web import metrics
from sidecar.web.backend.connection import Connection
from sidecar.web.backend.headers import RawHeaders
from sidecar.web.logs import log

# Shorter than load balancers keep an idle connection, so that a write does not meet one as it closes.
_IDLE_SECONDS = 30
_NOT_IMPLEMENTED = 501

Health = Literal["up", "down", "stalled"]


@dataclass(frozen=True)
class Timeouts:
    connect: float
    stall: float
    search: float | None


class Node:
    def __init__(self, url: str, tls: ssl.SSLContext, timeouts: Timeouts) -> None:
        parts = urlsplit(url)
        self._url = url
        self.prefix = parts.path.rstrip("/").encode()
        self.up = True
        self._tls = tls if parts.scheme == "https" else None
        self._address = (parts.hostname or "", parts.port or (443 if self._tls else 80))
        self._host = parts.netloc.encode("idna")
        self._timeouts = timeouts
        self._probed = 0.0
        self._idle: dict[Connection, float] = {}  # to the time of last use, oldest first
        self._busy: set[Connection] = set()
        self._watch = asyncio.create_task(self._keep_watch())

    def head(self, method: str, target: bytes, headers: RawHeaders) -> bytes:
        lines = [b"%s %s%s HTTP/1.1\r\nhost: %s" % (method.encode(), self.prefix, target, self._host)]
        lines += map(b": ".join, headers)
        return b"\r\n".join(lines) + b"\r\n\r\n"

    async def acquire(self, *, fresh: bool) -> Connection:
        try:
            connection = (None if fresh else self._take_idle()) or await self._connect()
        except BackendError as failure:
            metrics.count_backend_error(failure)
            raise
        self._busy.add(connection)
        return connection

    def release(self, connection: Connection) -> None:
        self._busy.discard(connection)
        if connection.reusable:
            self._idle[connection] = time.monotonic()
            return
        if isinstance(connection.failure, BackendError) and not connection.finished:
            metrics.count_backend_error(connection.failure)
        connection.close()

    async def probe(self, timeout: float) -> Health:
        """Neither product authenticates OPTIONS, so no probe counts as a failed login.

        A proxy in front may refuse it, and any answer below 500 shows a live server.
        """
        try:
            async with asyncio.timeout(timeout):
                with closing(await self._connect()) as connection:
                    connection.begin(self.head("OPTIONS", b"/", []), head_only=False)
                    await connection.read_head()
            health: Health = (
                "up" if connection.status < 500 or connection.status == _NOT_IMPLEMENTED else "down"
            )
        except (BackendTimeout, TimeoutError):
            health = "stalled"
        except BackendError:
            health = "down"
        self._probed = time.monotonic()
        self._mark(up=health == "up")
        return health

    def _mark(self, *, up: bool) -> None:
        if up != self.up:
            self.up = up
            log.warning("node_up" if up else "node_down", extra={"node": self._url})

    def _take_idle(self) -> Connection | None:
        while self._idle:
            connection, _ = self._idle.popitem()
            if not connection.closed:
                return connection
        return None

    async def _connect(self) -> Connection:
        try:
            async with asyncio.timeout(self._timeouts.connect):
                transport, connection = await asyncio.get_running_loop().create_connection(
                    Connection, *self._address, ssl=self._tls
                )
        except OSError as error:
            self._mark(up=False)
            raise _connect_failure(error) from None
        if not connection.closed:
            _enable_keepalive(transport.get_extra_info("socket"))
        return connection

    async def _keep_watch(self) -> None:
        stall = self._timeouts.stall
        while True:
            await asyncio.sleep(min(1, stall / 10))
            self._close_idle()
            # A server starts to answer only when its work is done, so silence after that is a fault.
            self._give_up([each for each in self._silent_for(stall) if each.answering])
            # Silence before it may be a reindex at work. If so, the node will answer a probe.
            in_doubt = self._silent_for(stall / 2) and time.monotonic() > self._probed + stall / 2
            if (in_doubt or not self.up) and await self.probe(stall / 2) == "stalled":
                self._give_up(self._silent_for(stall))

    def _silent_for(self, seconds: float) -> list[Connection]:
        since = time.monotonic() - seconds
        return [each for each in self._busy if each.waiting_since and each.waiting_since <= since]

    def _give_up(self, stalled: list[Connection]) -> None:
        for connection in stalled:
            connection.close(
                BackendTimeout(f"The backend stalled: it was silent for {self._timeouts.stall:g} s.")
            )

    def _close_idle(self) -> None:
        oldest = time.monotonic() - _IDLE_SECONDS
        for connection in [each for each, used in self._idle.items() if used < oldest]:
            del self._idle[connection]
            connection.close()


def _connect_failure(error: OSError) -> BackendError:
    """The cause without the node's address, which callers need not learn."""
    match error:
        case TimeoutError():
            return BackendTimeout("The backend did not accept a connection in time.")
        case ssl.SSLCertVerificationError():
            cause = f"its certificate was not accepted ({error.verify_message})"
        case ssl.SSLError():
            cause = f"TLS failed ({error.reason})"
        case socket.gaierror():
            cause = "its name was not found"
        case _:
            cause = os.strerror(error.errno).lower() if error.errno else "the connection failed"
    return BackendError(f"The sidecar cannot reach the backend: {cause}.")


def _enable_keepalive(sock: socket.socket) -> None:
    """Let TCP hold a long, silent call open through firewalls, and notice a peer that has vanished."""
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if hasattr(socket, "TCP_KEEPIDLE"):  # not on macOS
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 10)
