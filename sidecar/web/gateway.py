"""Sends each request its way: to the relay, to the search service, or to the sidecar's own paths."""

import logging
import time

from a2wsgi import WSGIMiddleware
from flask import Flask

from sidecar.search.request.recognition import Endpoint, classify
from sidecar.search.service import SearchService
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

    def __init__(
        self, upstream: Upstream, service: SearchService, flask: Flask, body_limit: int, address: str | None
    ) -> None:
        self._upstream = upstream
        self._service = service
        self._body_limit = body_limit
        self._publish_address = address
        self._flask_for_changes = WSGIMiddleware(flask, FLASK_THREADS)  # type: ignore[arg-type]
        # Apart, so that health checks never queue behind clustering.
        self._flask_for_reads = WSGIMiddleware(flask, _QUICK_THREADS)  # type: ignore[arg-type]

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        caller = Caller(scope, receive, send)
        try:
            await self._dispatch(caller)
        except HungUp:
            caller.status = HungUp.STATUS
        except Exception as error:
            reply = failure_reply(error, caller.opaque_id)
            if caller.status:
                caller.break_off()  # a cut body must not look whole
                caller.status = reply.status
            else:
                await caller.reply(reply)
        _record(caller, time.perf_counter() - started)

    async def _dispatch(self, caller: Caller) -> None:
        if caller.target.startswith(b"/_shoc/"):
            caller.route = "own"
            await caller.read(self._body_limit)
            only_reads = caller.method in ("GET", "HEAD")
            await caller.hand_over(self._flask_for_reads if only_reads else self._flask_for_changes)
        elif endpoint := classify(caller.method, caller.target.decode("latin-1")):
            await caller.read(self._body_limit)
            await self._search(caller, endpoint)
        else:
            await caller.read(0)
            if is_sniffing(caller):
                await caller.reply(await answer_sniffing(caller, self._upstream, self._publish_address))
            else:
                await relay(caller, self._upstream)

    async def _search(self, caller: Caller, endpoint: Endpoint) -> None:
        caller.route = endpoint.value
        recognised = await self._service.recognise(endpoint, caller.as_request())
        if recognised is None:
            caller.route = "relay"
            await relay(caller, self._upstream)
            return
        with caller.while_connected():
            reply = await self._service.answer(recognised)
        await caller.reply(reply)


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
