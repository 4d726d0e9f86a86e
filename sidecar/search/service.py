"""The way in: which requests are the sidecar's, and who answers each."""

from sidecar.search.carrot2 import answer as carrot2
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import SearchConfig
from sidecar.search.pipeline import Pipeline
from sidecar.search.request import asynchronous, templates
from sidecar.search.request.recognition import Endpoint, Recognised, recognise
from sidecar.search.request.scanning import plain_size
from sidecar.search.resources.threads import offload
from sidecar.search.topic_fields.other_requests import list_fields, pass_on, with_plain_queries
from sidecar.search.topic_fields.searches import Searches
from sidecar.search.wire.messages import Backend, Reply, Request


class SearchService:
    def __init__(self, backend: Backend, config: SearchConfig) -> None:
        self._backend, self._config = backend, config
        self.clusterer = Clusterer(config)
        self._searches = Searches(backend, config, Pipeline(backend, config, self.clusterer))

    async def recognise(self, endpoint: Endpoint, request: Request) -> Recognised | None:
        """None means that the same bytes are relayed. Raises InvalidInput if the body cannot be read."""
        limits = self._config.limits
        return await offload(recognise, endpoint, request, limits, size=plain_size(request, limits))

    async def answer(self, recognised: Recognised) -> Reply:
        """Raises InvalidInput for a bad request, and BackendError if the caller's own search fails."""
        match recognised.endpoint:
            case Endpoint.SEARCH | Endpoint.MULTI_SEARCH:
                return await self._searches.answer(recognised)
            case Endpoint.TEMPLATE | Endpoint.MULTI_TEMPLATE:
                rendered = await templates.resolve(self._backend, recognised, self._config)
                if isinstance(rendered, Reply):
                    return rendered
                return await self._searches.answer(rendered.searches, failures=rendered.failures)
            case Endpoint.ASYNC_SEARCH:
                search, as_finished = asynchronous.to_search(recognised)
                return await self._searches.answer(search, envelope=as_finished)
            case Endpoint.QUERY:
                return await pass_on(self._backend, await with_plain_queries(recognised, self._config))
            case Endpoint.FIELD_CAPS | Endpoint.MAPPING:
                return await list_fields(self._backend, recognised, self._config)
            case Endpoint.CARROT2:
                request = await with_plain_queries(recognised, self._config)
                return await carrot2.answer(self._backend, self._config, self.clusterer, request)
            case Endpoint.ALGORITHMS:
                return carrot2.list_algorithms(recognised.request)
