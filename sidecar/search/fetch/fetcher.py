"""The requests that the sidecar makes on one caller's behalf, under one time budget."""

import asyncio
import re
from collections.abc import Callable, Coroutine, Hashable
from http import HTTPStatus
from typing import Any

import msgspec

from sidecar.errors import BackendError, OutOfTime, TooLarge
from sidecar.search.request.search import Search
from sidecar.search.resources.budget import Budget
from sidecar.search.resources.threads import Outcome, at_native_speed, offload
from sidecar.search.wire.jsontext import UNREADABLE, Decoded, Json, decode_for_reading
from sidecar.search.wire.messages import Backend, Reply, Request, header

# A reason can quote the query or a document, so only the types of errors are ever repeated.
_ERROR_TYPE = re.compile(rb'"type" ?: ?"([a-z_]{1,60}_exception)"')


class Refused(BackendError):
    def __init__(self, subject: str, status: int, answer: bytes) -> None:
        kinds = dict.fromkeys(kind.decode() for kind in _ERROR_TYPE.findall(answer))
        named = f" ({', '.join(list(kinds)[:3])})" if kinds else ""
        super().__init__(f"The backend answered {subject} with {status}{named}.")
        self.status, self.answer = status, answer


class _Batch(msgspec.Struct):
    responses: tuple[msgspec.Raw]


class _Status(msgspec.Struct):
    status: int = 200


_BATCH, _STATUS = msgspec.json.Decoder(_Batch), msgspec.json.Decoder(_Status)


class Fetcher:
    """A context manager. On leaving it, whatever is still under way is cancelled."""

    def __init__(self, backend: Backend, budget: Budget, max_size: int) -> None:
        self.budget = budget
        self.from_elasticsearch = False
        # The backend warns once per X-Opaque-Id, and not always on the page.
        self.warnings: list[tuple[str, str]] = []
        self._backend, self.max_size = backend, max_size
        self._started: dict[Hashable, asyncio.Task[Any]] = {}
        self._tasks: list[asyncio.Task[Any]] = []

    def start(self, work: Coroutine[Any, Any, Outcome]) -> asyncio.Task[Outcome]:
        """Run `work` beside the caller. Its failure is raised only to whoever awaits it."""
        self._tasks.append(task := asyncio.create_task(work))
        return task

    def start_once(
        self, key: Hashable, work: Callable[[], Coroutine[Any, Any, Outcome]]
    ) -> asyncio.Task[Outcome]:
        """All who give the same key get one task, so each should shield it from their own cancellation."""
        if key not in self._started:
            self._started[key] = self.start(work())
        return self._started[key]

    async def with_fallback(
        self,
        work: Coroutine[Any, Any, Outcome],
        fallback: Callable[[], Coroutine[Any, Any, Outcome]],
        patience: tuple[float, float],
    ) -> Outcome:
        """The outcome of `work`, or of a cheaper `fallback` if `work` is too slow or too large.

        `patience` is two shares of the time left. After the first, the fallback starts beside the work.
        After the second, which is of what is left by then, the work is given up.
        """
        working = self.start(work)
        await asyncio.wait([working], timeout=self.budget.left * patience[0])
        standing_in = None if working.done() else self.start(fallback())
        try:
            outcome = await asyncio.wait_for(working, self.budget.left * patience[1])
        except (TimeoutError, OutOfTime, TooLarge, BackendError) as error:
            if isinstance(error, Refused) and error.status < HTTPStatus.TOO_MANY_REQUESTS:
                raise  # the request is at fault, and not the load
            return await (standing_in or fallback())
        if standing_in:
            standing_in.cancel()
        return outcome

    def prefetch(self, request: Request) -> asyncio.Task[Reply]:
        """Equal requests, such as the windows of two aggregations, are sent once."""
        return self.start_once(request, lambda: self._backend.send(request, self.max_size))

    async def fetch(self, request: Request, subject: str) -> Reply:
        """`subject` names the request in errors, as in "the window"."""
        try:
            async with self.budget.waiting_for(subject):
                reply = await asyncio.shield(self.prefetch(request))  # others may wait for it too
        except TooLarge:
            raise TooLarge(
                f"The backend's answer for {subject} is over {self.max_size:,} bytes. "
                "Lower [window_size], and name short fields in [title] and long ones in [highlight]."
            ) from None
        self.from_elasticsearch |= bool(header(reply.headers, "x-elastic-product"))
        self.warnings.extend(pair for pair in reply.headers if pair[0].lower() == "warning")
        return reply

    async def arrives_soon(self, request: Request) -> bool:
        """Wait for what topics can do without, but for no more than half of the time that is left."""
        done, _ = await asyncio.wait([self.prefetch(request)], timeout=self.budget.left / 2)
        return bool(done)

    async def search(
        self,
        search: Search,
        body: Json,
        subject: str,
        parse: Callable[[bytes], Decoded],
        *,
        ranked: bool = True,
    ) -> Decoded:
        """Send `body` to the indices of `search`, and parse the answer. Raises Refused unless it is a 200."""
        reply = await self.fetch(search.request(body, ranked=ranked), subject)
        batched = search.header_line is not None
        return await offload(_parsed, reply, batched, subject, parse, size=at_native_speed(len(reply.body)))

    async def __aenter__(self) -> "Fetcher":
        return self

    async def __aexit__(self, *_: object) -> None:
        # Emptied, so that the replies need not wait for the cycle collector.
        self._started.clear()
        while self._tasks:
            tasks, self._tasks = self._tasks, []
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


def _parsed(reply: Reply, batched: bool, subject: str, parse: Callable[[bytes], Decoded]) -> Decoded:
    status, answer = reply.status, reply.body
    try:
        if status == 200 and batched:
            answer = bytes(decode_for_reading(answer, _BATCH).responses[0])
            status = _STATUS.decode(answer).status
        if status == 200:
            return parse(answer)
    except UNREADABLE:
        raise BackendError(f"The backend's answer for {subject} could not be read.") from None
    raise Refused(subject, status, answer)
