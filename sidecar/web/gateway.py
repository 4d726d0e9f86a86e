"""Sends each request its way: to the relay, to the search service, or to the sidecar's own paths."""

import logging
import time
from collections.abc import AsyncIterator
from dataclasses import replace

from a2wsgi import WSGIMiddleware
from flask import Flask

from sidecar.search.config import MEGABYTE
from sidecar.search.request.recognition import Endpoint, classify
from sidecar.search.request.scanning import Scanner
from sidecar.search.resources.memory import Account, Memory, MemoryFull, drop_locals
from sidecar.search.resources.threads import offload
from sidecar.search.service import SearchService
from sidecar.search.wire.bodies import too_large
from sidecar.search.wire.messages import Overflow
from sidecar.search.wire.replies import unchanged
from sidecar.settings import Settings
from sidecar.web import metrics
from sidecar.web.backend.upstream import Upstream
from sidecar.web.caller import Caller, HungUp, Message, Receive, Send
from sidecar.web.failures import failure_reply
from sidecar.web.logs import log
from sidecar.web.relay import relay
from sidecar.web.sniffing import answer_sniffing, is_sniffing

# A request that Flask serves holds a thread, which mostly waits for the event loop.
FLASK_THREADS = 256
_QUICK_THREADS = 16


class Gateway:
    """The ASGI application."""

    def __init__(self, upstream: Upstream, service: SearchService, flask: Flask, settings: Settings) -> None:
        self._upstream, self._service, self._settings = upstream, service, settings
        self._body_limit = settings.max_body_mb * MEGABYTE
        self._memory = Memory(settings.memory_bytes())
        self._flask_for_changes = WSGIMiddleware(flask, FLASK_THREADS)  # type: ignore[arg-type]
        # Apart, so that health checks never queue behind clustering.
        self._flask_for_reads = WSGIMiddleware(flask, _QUICK_THREADS)  # type: ignore[arg-type]

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        caller = Caller(scope, receive, send, self._settings.stall_timeout)
        try:
            await self._dispatch(caller)
        except HungUp:
            caller.status = HungUp.STATUS
        except Exception as error:
            reply = failure_reply(error, caller.opaque_id)
            drop_locals(error)
            if caller.status:  # left unfinished, the answer ends in a closed connection and cannot look whole
                caller.status = reply.status
            else:
                await caller.reply(reply)
        _record(caller, time.perf_counter() - started)

    async def _dispatch(self, caller: Caller) -> None:
        if caller.target.startswith(b"/_shoc/"):
            with Account(self._memory):
                await self._own_path(caller)
        elif endpoint := classify(caller.method, caller.target.decode("latin-1")):
            with Account(self._memory):
                await self._search(caller, endpoint)
        else:
            await caller.read_start()
            if is_sniffing(caller):
                await caller.reply(
                    await answer_sniffing(caller, self._upstream, self._settings.publish_address)
                )
            else:
                await relay(caller, caller.as_outgoing(), self._upstream)

    async def _own_path(self, caller: Caller) -> None:
        caller.route = "own"
        await caller.read(self._body_limit)
        if not caller.whole:
            raise self._why_unread(len(caller.body))
        only_reads = caller.method in ("GET", "HEAD")
        await caller.hand_over(self._flask_for_reads if only_reads else self._flask_for_changes)

    async def _search(self, caller: Caller, endpoint: Endpoint) -> None:
        await caller.read(self._body_limit)
        caller.route = endpoint.value
        if not caller.whole:
            await self._relay_unless_it_asks(caller, endpoint)
        elif recognised := await self._service.recognise(endpoint, caller.as_request()):
            try:
                with caller.while_connected():
                    reply = await self._service.answer(recognised)
            except Overflow as overflow:
                if endpoint not in (Endpoint.TEMPLATE, Endpoint.MULTI_TEMPLATE, Endpoint.CARROT2):
                    raise
                reply = unchanged(overflow.reply, str(overflow))
            await caller.reply(reply)
        else:
            caller.route = "relay"
            await relay(caller, caller.as_outgoing(), self._upstream)

    async def _relay_unless_it_asks(self, caller: Caller, endpoint: Endpoint) -> None:
        """For a body that cannot be held. At a sign of topics it is cut off, so the backend never runs it."""
        request = caller.as_request()
        scanner, size = Scanner(request.headers), len(request.body)
        asks = await offload(scanner.finds_topics, request.body)
        if asks or await self._service.recognise(endpoint, replace(request, body=b"")):
            raise self._why_unread(size)

        async def scanned() -> AsyncIterator[bytes]:
            nonlocal size
            async for data in caller.remainder():
                size += len(data)
                if await offload(scanner.finds_topics, data):
                    caller.route = endpoint.value
                    raise self._why_unread(size)
                yield data

        caller.route = "relay"
        await relay(caller, replace(caller.as_outgoing(), rest=scanned()), self._upstream)

    def _why_unread(self, size: int) -> Exception:
        return too_large(self._body_limit) if size > self._body_limit else MemoryFull()


def _record(caller: Caller, seconds: float) -> None:
    metrics.time_request(caller.route, caller.status, seconds)
    routine = caller.route == "relay" or (caller.route == "own" and caller.method != "POST")
    level = logging.DEBUG if routine else logging.INFO
    if log.isEnabledFor(level):
        # No path: it holds document ids, and the query string holds queries.
        fields = {
            "route": caller.route,
            "method": caller.method,
            "status": caller.status,
            "warned": caller.warned,
            "ms": round(seconds * 1000, 1),
            "opaque_id": caller.opaque_id,
        }
        log.log(level, "request", extra=fields)
