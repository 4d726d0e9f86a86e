"""Sends each request one of three ways: to the relay, to the search service, or to the sidecar's own paths."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

from flask import Flask

from sidecar.search.routes import classify
from sidecar.search.service import Plan, SearchService
from sidecar.web import metrics
from sidecar.web.caller import Caller, HungUp, Message, Receive, Send
from sidecar.web.failures import failure_reply
from sidecar.web.headers import find
from sidecar.web.logs import log
from sidecar.web.relay import relay
from sidecar.web.sniffing import answer_sniffing, is_sniffing
from sidecar.web.upstream import Upstream
from sidecar.web.wsgi import call_flask

# These threads mostly wait for the backend: the service itself bounds how many of them cluster.
SEARCH_THREADS = 256
_QUICK_THREADS = 16
_PLANNED_ON_THE_LOOP = 16 * 1024  # bytes of body; more, or compressed ones, would hold up the relay


class Gateway:
    """The ASGI application."""

    def __init__(
        self, upstream: Upstream, service: SearchService, flask: Flask, body_limit: int, address: str | None
    ) -> None:
        self._upstream = upstream
        self._service = service
        self._flask = flask
        self._body_limit = body_limit
        self._publish_address = address
        self._search_threads = ThreadPoolExecutor(SEARCH_THREADS, "search")
        # Apart, so that health checks and ordinary searches never queue behind clustering.
        self._quick_threads = ThreadPoolExecutor(_QUICK_THREADS, "quick")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        caller = Caller(scope, receive, send)
        try:
            await self._dispatch(caller)
        except HungUp:
            caller.status = 499  # nginx's code for it
        except Exception as error:
            reply = failure_reply(error, caller.opaque_id)
            if caller.status:
                caller.break_off()  # a cut body must not look whole
                caller.status = reply.status
            else:
                await caller.reply(reply)
        _record(caller, time.perf_counter() - started)

    async def _dispatch(self, caller: Caller) -> None:
        if caller.target.startswith(b"/_shoc") and caller.target[6:7] in b"/?":
            caller.route = "own"
            await caller.read(self._body_limit)
            await self._answer_in_flask(caller, None)
        elif endpoint := classify(caller.method, caller.target.decode("latin-1")):
            await caller.read(self._body_limit)
            await self._search(caller, endpoint.value)
        else:
            await caller.read(0)
            if is_sniffing(caller):
                await caller.reply(await answer_sniffing(caller, self._upstream, self._publish_address))
            else:
                await relay(caller, self._upstream)

    async def _search(self, caller: Caller, endpoint: str) -> None:
        request = caller.as_request()
        plan = None
        if len(caller.body) > self._body_limit:
            if refusal := await asyncio.wrap_future(
                self._quick_threads.submit(self._service.refuse_oversized, request)
            ):
                caller.route = endpoint
                await caller.reply(refusal)
                return
        elif len(caller.body) > _PLANNED_ON_THE_LOOP or find(caller.headers, b"content-encoding"):
            plan = await asyncio.wrap_future(self._quick_threads.submit(self._service.plan, request))
        else:
            plan = self._service.plan(request)

        if plan is None:
            await relay(caller, self._upstream)
        else:
            caller.route = endpoint
            await self._answer_in_flask(caller, plan)

    async def _answer_in_flask(self, caller: Caller, plan: Plan | None) -> None:
        clusters = plan is not None or caller.method == "POST"
        threads = self._search_threads if clusters else self._quick_threads
        await caller.reply(await asyncio.wrap_future(threads.submit(call_flask, self._flask, caller, plan)))


def _record(caller: Caller, seconds: float) -> None:
    metrics.time_request(caller.route, caller.status, seconds)
    routine = caller.route == "relay" or (caller.route == "own" and caller.method != "POST")
    level = logging.DEBUG if routine else logging.INFO
    if log.isEnabledFor(level):
        # No path: it holds document ids, and the query string holds queries.
        fields = {"route": caller.route, "method": caller.method, "status": caller.status}
        log.log(
            level, "request", extra=fields | {"ms": round(seconds * 1000, 1), "opaque_id": caller.opaque_id}
        )
