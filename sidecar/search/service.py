"""The way in: which requests are the sidecar's, and who answers each."""

from dataclasses import replace

from sidecar.errors import InvalidInput
from sidecar.search.carrot2 import answer as carrot2
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import Limits, SearchConfig
from sidecar.search.pipeline import Pipeline
from sidecar.search.request import templates
from sidecar.search.request.recognition import Endpoint, Recognised, recognise
from sidecar.search.request.splitting import Split, split_request
from sidecar.search.threads import SMALL_INPUT, offload
from sidecar.search.wire.bodies import opening
from sidecar.search.wire.messages import Backend, Reply, Request, header


class SearchService:
    def __init__(self, backend: Backend, config: SearchConfig) -> None:
        self._backend, self._config = backend, config
        self.clusterer = Clusterer(config)
        self._pipeline = Pipeline(backend, config, self.clusterer)

    async def recognise(self, endpoint: Endpoint, request: Request) -> Recognised | None:
        """None means that the same bytes are relayed. Raises InvalidInput if the body cannot be read."""
        limits = self._config.limits
        return await offload(recognise, endpoint, request, limits, size=_plain_size(request, limits))

    async def answer(self, recognised: Recognised) -> Reply:
        """Raises InvalidInput for a bad request, and BackendError if the caller's own search fails."""
        match recognised.endpoint:
            case Endpoint.SEARCH | Endpoint.MULTI_SEARCH:
                return await self._pipeline.answer(await self._split(recognised))
            case Endpoint.TEMPLATE | Endpoint.MULTI_TEMPLATE:
                rendered = await templates.resolve(self._backend, recognised, self._config.limits)
                if isinstance(rendered, Reply):
                    return rendered
                split = await self._split(rendered.searches)
                return await self._pipeline.answer(
                    replace(split, refusals=split.refusals | rendered.failures)
                )
            case Endpoint.CARROT2:
                return await carrot2.answer(self._backend, self._config, self.clusterer, recognised.request)
            case Endpoint.ALGORITHMS:
                return carrot2.list_algorithms(recognised.request)
            case Endpoint.ASYNC_SEARCH:
                raise InvalidInput(
                    "Topics are not served by asynchronous search, whose answer is collected later from the "
                    "backend alone. Send this search to [_search]."
                )

    async def _split(self, recognised: Recognised) -> Split:
        size = sum(len(header_line) + len(body) for header_line, body in recognised.lines)
        return await offload(split_request, recognised, self._config, size=size)


def _plain_size(request: Request, limits: Limits) -> int:
    """The size of the body, decompressed. One that inflates beyond a small size may reach the limit."""
    if not header(request.headers, "content-encoding"):
        return len(request.body) + len(request.target)
    try:
        size = len(opening(request.headers, request.body[:SMALL_INPUT], SMALL_INPUT + 1))
    except InvalidInput:
        return len(request.body)
    return size if max(size, len(request.body)) <= SMALL_INPUT else limits.body_size
