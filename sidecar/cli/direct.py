"""Topics from a cluster that has no sidecar in front of it: the command does the sidecar's work itself."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any
from urllib.parse import quote

import opensearchpy
import urllib3

from sidecar.errors import BackendError
from sidecar.ingest.client import ENCODER, TIMEOUT_SECONDS, error_reason
from sidecar.search.exchange import Reply, Request


def search_with_topics(client: opensearchpy.OpenSearch, index: str, body: dict[str, Any]) -> Any:
    try:
        return client.search(index=index, body=body)
    except opensearchpy.RequestError as error:
        if "Unknown aggregation type [shoc]" not in error_reason(error.info):
            raise

    from sidecar.search.config import SearchConfig
    from sidecar.search.service import SearchService

    with ThreadPoolExecutor() as threads:
        backend = ClientBackend(client.transport.get_connection(), threads)
        service = SearchService(backend, SearchConfig(time_budget=TIMEOUT_SECONDS))
        target = f"/{quote(index, safe=',*')}/_search"
        plan = service.plan(
            Request("POST", target, (("content-type", "application/json"),), ENCODER.encode(body))
        )
        assert plan is not None
        reply = service.answer(plan)
    answer = client.transport.serializer.loads(reply.body.decode())
    if reply.status != 200:
        raise opensearchpy.TransportError(reply.status, "", answer)
    return answer


class ClientBackend:
    """Carries the service's requests over the client's connections, with its credentials."""

    def __init__(self, connection: Any, threads: ThreadPoolExecutor) -> None:
        self._connection = connection
        self._threads = threads

    def send(
        self, request: Request, timeout: float | None = None, max_size: int | None = None
    ) -> Future[Reply]:
        """`max_size` guards a server that callers share. Here the only caller owns the memory."""
        return self._threads.submit(self._exchange, request, timeout or TIMEOUT_SECONDS)

    def _exchange(self, request: Request, timeout: float) -> Reply:
        try:
            response = self._connection.pool.urlopen(
                request.method,
                self._connection.url_prefix + request.target,
                body=request.body or None,
                headers=self._connection.headers | dict(request.headers),
                timeout=timeout,
                retries=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise BackendError(f"No answer from {self._connection.host}: {error}") from None
        return Reply(
            response.status, tuple((k.lower(), v) for k, v in response.headers.items()), response.data
        )
