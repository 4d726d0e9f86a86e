"""The search service: which requests are the sidecar's, and who answers each."""

from dataclasses import dataclass, replace

from sidecar.errors import InvalidInput
from sidecar.search import carrot2, templates
from sidecar.search.bodies import too_large
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import SearchConfig
from sidecar.search.detection import asks_for_topics, is_unmistakable
from sidecar.search.exchange import Backend, Reply, Request
from sidecar.search.replies import refusal_reply
from sidecar.search.routes import Endpoint, classify
from sidecar.search.searcher import Searcher
from sidecar.search.splitting import split_request


@dataclass(frozen=True)
class Plan:
    endpoint: Endpoint
    request: Request


class SearchService:
    def __init__(self, backend: Backend, config: SearchConfig) -> None:
        self._backend, self._config = backend, config
        self.clusterer = Clusterer(config)
        self._searcher = Searcher(backend, config, self.clusterer)

    def plan(self, request: Request) -> Plan | None:
        """None means that the same bytes are relayed. No I/O happens here."""
        endpoint = classify(request.method, request.target)
        if endpoint and asks_for_topics(endpoint, request, self._config.limits.body_size):
            return Plan(endpoint, request)
        return None

    def refuse_oversized(self, request: Request) -> Reply | None:
        """For a request that holds only the opening of its body. None means that it is relayed."""
        limit = self._config.limits.body_size
        endpoint = classify(request.method, request.target)
        if endpoint and is_unmistakable(endpoint, request, limit):
            return refusal_reply(too_large(limit))
        return None

    def answer(self, plan: Plan, *, shed: bool = False) -> Reply:
        """Blocks. Raises BackendError only when the caller's own search got no answer."""
        try:
            return self._route(plan.endpoint, plan.request, shed)
        except InvalidInput as error:
            return refusal_reply(error)

    def _route(self, endpoint: Endpoint, request: Request, shed: bool) -> Reply:
        batched = endpoint in (Endpoint.MULTI_SEARCH, Endpoint.MULTI_TEMPLATE)
        match endpoint:
            case Endpoint.SEARCH | Endpoint.MULTI_SEARCH:
                return self._searcher.answer(split_request(request, self._config, batched=batched), shed=shed)
            case Endpoint.TEMPLATE | Endpoint.MULTI_TEMPLATE:
                rendered = templates.resolve(self._backend, request, self._config.limits, batched=batched)
                if isinstance(rendered, Reply):
                    return rendered
                split = split_request(rendered.request, self._config, batched=batched)
                return self._searcher.answer(
                    replace(split, refusals=split.refusals | rendered.failures), shed=shed
                )
            case Endpoint.CARROT2:
                return carrot2.answer(self._backend, self._config, self.clusterer, request, shed=shed)
            case Endpoint.ALGORITHMS:
                return carrot2.list_algorithms(request)
            case Endpoint.ASYNC_SEARCH:
                raise InvalidInput(
                    "Topics are not served by asynchronous search, whose answer is collected later from the "
                    "backend alone. Send this search to [_search]."
                )
