"""Builds the application from the settings."""

import ssl
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sidecar.clustering.warming import warm_up
from sidecar.search.config import MEGABYTE, Limits, Observer, SearchConfig
from sidecar.search.metasearch.service import Metasearch
from sidecar.search.metasearch.sources import Source
from sidecar.search.service import SearchService
from sidecar.sets.files import load_fields
from sidecar.settings import Settings
from sidecar.text.vectors import WordVectors
from sidecar.web import metrics
from sidecar.web.app import create_app
from sidecar.web.backend import tls
from sidecar.web.backend.node import Timeouts
from sidecar.web.backend.upstream import Upstream
from sidecar.web.gateway import Gateway
from sidecar.web.logs import log

_READY_SECONDS = 2


class MetricsObserver(Observer):
    def stage(self, name: str, seconds: float) -> None:
        metrics.time_stage(name, seconds)

    def degraded(self, cause: str) -> None:
        metrics.count_degraded(cause)


def prepare(settings: Settings) -> Callable[[], Gateway]:
    """Do once, in the master, all that is slow or can fail. Each worker calls what is returned."""
    backend_tls = tls.towards_backend(settings)
    source_tls = {
        source.ca_bundle: tls.trusting(source.ca_bundle, f"sources.{name}.ca_bundle")
        for name, source in settings.sources.items()
    }
    topic_fields = load_fields(Path(settings.topic_sets)) if settings.topic_sets else {}
    vectors = None
    if settings.word_vectors:
        vectors = WordVectors.load(settings.word_vectors, settings.word_vector_languages)
    warm_up(vectors)
    config = SearchConfig(
        defaults=settings.default_options(),
        limits=Limits(body_size=settings.max_body_mb * MEGABYTE),
        time_budget=settings.time_budget,
        max_in_flight=settings.max_in_flight,
        vectors=vectors,
        topic_fields=topic_fields,
        observer=MetricsObserver(),
    )
    return partial(_create_gateway, settings, config, backend_tls, source_tls)


def _create_gateway(
    settings: Settings,
    config: SearchConfig,
    backend_tls: ssl.SSLContext,
    source_tls: dict[str | None, ssl.SSLContext],
) -> Gateway:
    timeouts = Timeouts(settings.connect_timeout, settings.stall_timeout, settings.search_timeout)

    def connect(source: Source) -> Upstream:
        assert source.backend is not None
        return Upstream([source.backend], source_tls[source.ca_bundle], timeouts)

    upstream = Upstream(settings.backend, backend_tls, timeouts)
    service = SearchService(upstream, config)
    metasearch = Metasearch(upstream, settings.sources, connect, config, service.clusterer)
    flask = create_app(service, metasearch, config, partial(upstream.reachable, _READY_SECONDS))
    warm_up(config.vectors)  # again, or the first request would wait while the pages it writes are copied
    log.info("worker_ready")
    return Gateway(upstream, service, flask, settings)
