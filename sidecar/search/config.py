"""What an operator decides about searches with topics."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sidecar.search.options import SearchOptions

if TYPE_CHECKING:
    from sidecar.search.rewriting.topic_field import TopicField
    from sidecar.text.vectors import WordVectors

MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    """These bind only requests that ask for topics."""

    body_size: int = 10 * MEGABYTE  # both on the wire and decompressed
    json_depth: int = 100
    json_values: int = 250_000  # in a search's body; an empty object takes 25 times its size once parsed
    aggregations: int = 32  # `shoc` aggregations in one request, over all the items of an _msearch
    window_bytes: int = 32 * MEGABYTE  # of each answer to a request of the sidecar's own


class Observer:
    """Hears what the service does. Both arguments come from short fixed lists."""

    def stage(self, name: str, seconds: float) -> None:
        """`name` is page, discovery, window, cluster, sub_aggregations or merge."""

    def degraded(self, cause: str) -> None:
        """`cause` is overload, time_budget, backend, limit, input or engine."""

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.stage(stage, time.monotonic() - started)


@dataclass(frozen=True)
class SearchConfig:
    defaults: SearchOptions = field(default_factory=SearchOptions)
    limits: Limits = field(default_factory=Limits)
    time_budget: float = 2.0  # seconds that topics may add once the caller's own hits have arrived
    max_in_flight: int = 32  # requests for topics under way at once; further ones get their hits alone
    vectors: WordVectors | None = None
    topic_fields: Mapping[str, TopicField] = field(default_factory=dict)  # of the saved sets, by name
    observer: Observer = field(default_factory=Observer)
