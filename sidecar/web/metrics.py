"""Prometheus metrics. Workers count in files of one folder, which `server.run` names before this import."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from sidecar.errors import BackendError, BackendTimeout

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

_REQUESTS = Histogram(
    "shoc_request_seconds", "Time to answer a request.", ["route", "status"], buckets=_SECONDS, registry=None
)
_STAGES = Histogram(
    "shoc_stage_seconds", "Time in each stage of clustering.", ["stage"], buckets=_SECONDS, registry=None
)
_DEGRADED = Counter("shoc_degraded", "Searches answered with hits but no topics.", ["reason"], registry=None)
_BACKEND_ERRORS = Counter(
    "shoc_backend_errors", "Attempts that got no whole answer from a backend.", ["kind"], registry=None
)


def time_request(route: str, status: int, seconds: float) -> None:
    _request_series(route, status).observe(seconds)


@cache
def _request_series(route: str, status: int) -> Histogram:
    return _REQUESTS.labels(route, status)


def time_stage(stage: str, seconds: float) -> None:
    _STAGES.labels(stage).observe(seconds)


def count_degraded(reason: str) -> None:
    _DEGRADED.labels(reason).inc()


def count_backend_error(failure: BackendError) -> None:
    _BACKEND_ERRORS.labels("timeout" if isinstance(failure, BackendTimeout) else "connection").inc()


def exposition() -> bytes:
    """The sum over all workers, dead ones included, so that no counter ever falls."""
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
