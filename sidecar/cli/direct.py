"""Topics from a cluster that has no sidecar in front of it: the command does the sidecar's work itself."""

import asyncio
from typing import Any
from urllib.parse import quote

import opensearchpy
import urllib3

from sidecar.errors import BackendError
from sidecar.ingest.client import ENCODER, TIMEOUT_SECONDS, error_reason
from sidecar.search.wire.messages import Reply, Request


def search_with_topics(client: opensearchpy.OpenSearch, index: str, body: dict[str, Any]) -> Any:
    try:
        return client.search(index=index, body=body)
    except opensearchpy.RequestError as error:
        if "Unknown aggregation type [shoc]" not in error_reason(error.info):
            raise

    target = f"/{quote(index, safe=',*')}/_search"
    request = Request("POST", target, (("content-type", "application/json"),), ENCODER.encode(body))
    reply = asyncio.run(_answer(ClientBackend(client.transport.get_connection()), request))
    answer = client.transport.serializer.loads(reply.body.decode())
    if reply.status != 200:
        raise opensearchpy.TransportError(reply.status, "", answer)
    return answer


async def _answer(backend: "ClientBackend", request: Request) -> Reply:
    from sidecar.search.config import SearchConfig
    from sidecar.search.request.recognition import Endpoint
    from sidecar.search.service import SearchService

    service = SearchService(backend, SearchConfig(time_budget=TIMEOUT_SECONDS))
    recognised = await service.recognise(Endpoint.SEARCH, request)
    assert recognised is not None
    return await service.answer(recognised)


class ClientBackend:
    """Carries the service's requests over the client's connections, with its credentials."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def send(self, request: Request, max_size: int | None = None) -> Reply:
        """`max_size` guards a server that callers share. Here the only caller owns the memory."""
        return await asyncio.to_thread(self._exchange, request)

    def _exchange(self, request: Request) -> Reply:
        try:
            response = self._connection.pool.urlopen(
                request.method,
                self._connection.url_prefix + request.target,
                body=request.body or None,
                headers=self._connection.headers | dict(request.headers),
                timeout=TIMEOUT_SECONDS,
                retries=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise BackendError(f"No answer from {self._connection.host}: {error}") from None
        return Reply(
            response.status, tuple((k.lower(), v) for k, v in response.headers.items()), response.data
        )
