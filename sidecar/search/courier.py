"""The requests that the sidecar makes on one caller's behalf, under one time budget."""

import math
import re
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

import msgspec

from sidecar.errors import BackendError, OutOfTime, TooLarge
from sidecar.search.bodies import header
from sidecar.search.config import SearchConfig
from sidecar.search.exchange import Backend, Reply, Request
from sidecar.search.jsontext import UNREADABLE, Decoded, Json, decode_for_reading
from sidecar.search.request import Search

# A reason can quote the query or a document, so only the types of errors are ever repeated.
_ERROR_TYPE = re.compile(rb'"type" ?: ?"([a-z_]{1,60}_exception)"')


class Refused(BackendError):
    def __init__(self, subject: str, status: int, answer: bytes) -> None:
        kinds = dict.fromkeys(kind.decode() for kind in _ERROR_TYPE.findall(answer))
        named = f" ({', '.join(list(kinds)[:3])})" if kinds else ""
        super().__init__(f"The backend answered {subject} with {status}{named}.")
        self.answer = answer


class _Batch(msgspec.Struct):
    responses: tuple[msgspec.Raw]


class _Status(msgspec.Struct):
    status: int = 200


_BATCH, _STATUS = msgspec.json.Decoder(_Batch), msgspec.json.Decoder(_Status)


class _Budget:
    """It runs from the arrival of the caller's own page, so it bounds what topics add."""

    def __init__(self, config: SearchConfig) -> None:
        self._config, self._started, self._end = config, time.monotonic(), math.inf

    def page_arrived(self, page: Future[Reply]) -> None:
        now = time.monotonic()
        succeeded = not page.cancelled() and page.exception() is None and page.result().status == 200
        self._end = now + self._config.time_budget if succeeded else now
        self._config.observer.stage("page", now - self._started)

    @property
    def deadline(self) -> float:
        return min(self._end, time.monotonic() + self._config.time_budget)


class Courier:
    def __init__(
        self, backend: Backend, config: SearchConfig, page: Future[Reply], aggregations: int = 1
    ) -> None:
        self._backend, self._config, self._page = backend, config, page
        self._max_size = config.limits.window_bytes // max(aggregations, 1)
        self._sent: dict[Request, Future[Reply]] = {}
        self._budget = _Budget(config)
        self.from_elasticsearch = False
        # The backend warns once per X-Opaque-Id, and not always on the page.
        self.warnings: list[tuple[str, str]] = []
        page.add_done_callback(self._budget.page_arrived)

    @property
    def deadline(self) -> float:
        return self._budget.deadline

    def send(self, request: Request) -> Future[Reply]:
        """Equal requests, such as the windows of two aggregations, are sent once."""
        if request not in self._sent:
            self._sent[request] = self._backend.send(request, None, self._max_size)
        return self._sent[request]

    def ask(self, search: Search, body: Json, subject: str, *, ranked: bool = True) -> "Pending":
        future = self.send(search.request(body, ranked=ranked))
        return Pending(lambda: self.receive(future, subject), subject, search.header_line is not None)

    def receive(self, future: Future[Reply], subject: str) -> Reply:
        wait((future, self._page), return_when=FIRST_COMPLETED)
        try:
            reply = future.result(timeout=self.deadline - time.monotonic())
        except TimeoutError:
            budget = self._config.time_budget
            raise OutOfTime(f"The time budget of {budget:g} s ran out while waiting for {subject}.") from None
        except TooLarge:
            raise TooLarge(
                f"The backend's answer for {subject} is over {self._max_size:,} bytes. "
                "Lower [window_size], and name short fields in [title] and long ones in [highlight]."
            ) from None
        self.from_elasticsearch |= bool(header(reply.headers, "x-elastic-product"))
        self.warnings.extend(pair for pair in reply.headers if pair[0].lower() == "warning")
        return reply

    def arrives_soon(self, future: Future[Reply]) -> bool:
        """Wait for what topics can do without, but for no more than half of the time that is left."""
        return bool(wait([future], timeout=(self.deadline - time.monotonic()) / 2).done)

    def __enter__(self) -> "Courier":
        return self

    def __exit__(self, *_: Any) -> None:
        while self._sent:  # emptied, so that the windows need not wait for the cycle collector
            self._sent.popitem()[1].cancel()


@dataclass(frozen=True)
class Pending:
    """A search under way."""

    receive: Callable[[], Reply]
    subject: str
    in_batch: bool

    def read(self, parse: Callable[[bytes], Decoded]) -> Decoded:
        reply = self.receive()
        status, answer = reply.status, reply.body
        try:
            if status == 200 and self.in_batch:
                answer = bytes(decode_for_reading(answer, _BATCH).responses[0])
                status = _STATUS.decode(answer).status
            if status == 200:
                return parse(answer)
        except UNREADABLE:
            raise BackendError(f"The backend's answer for {self.subject} could not be read.") from None
        raise Refused(self.subject, status, answer)
