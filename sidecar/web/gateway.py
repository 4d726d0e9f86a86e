"""Sends each request its way: to the relay, to the search service, or to the sidecar's own paths."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

from flask import Flask

from sidecar.search.exchange import Reply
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

Outcome = TypeVar("Outcome")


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
        if caller.target.startswith(b"/_shoc/"):
            caller.route = "own"
            await caller.read(self._body_limit)
            await caller.reply(await self._ask_flask(caller, None))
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
        outcome: Plan | Reply | None
        if len(caller.body) > self._body_limit:
            outcome = await _run(self._quick_threads, self._service.refuse_oversized, request)
        elif len(caller.body) > _PLANNED_ON_THE_LOOP or find(caller.headers, b"content-encoding"):
            outcome = await _run(self._quick_threads, self._service.plan, request)
        else:
            outcome = self._service.plan(request)

        if outcome is None:
            await relay(caller, self._upstream)
            return
        caller.route = endpoint
        await caller.reply(outcome if isinstance(outcome, Reply) else await self._ask_flask(caller, outcome))

    async def _ask_flask(self, caller: Caller, plan: Plan | None) -> Reply:
        clusters = plan is not None or caller.method == "POST"
        threads = self._search_threads if clusters else self._quick_threads
        with caller.while_connected():
            reply = await _run(threads, call_flask, self._flask, caller, plan)
        caller.warned = any(name == "warning" and " shoc-sidecar " in text for name, text in reply.headers)
        return reply


def _run(threads: Executor, work: Callable[..., Outcome], *arguments: object) -> Awaitable[Outcome]:
    return asyncio.get_running_loop().run_in_executor(threads, work, *arguments)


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
