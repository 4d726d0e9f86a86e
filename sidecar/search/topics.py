"""The recipe for one aggregation: discover the fields, fetch the window, cluster, and fill the buckets."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import msgspec

from sidecar.clustering.result import Result
from sidecar.errors import BackendError
from sidecar.search import sub_aggregations
from sidecar.search.aggregation import Aggregation
from sidecar.search.buckets import Bucket, to_aggregation, to_buckets, to_map
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import Observer
from sidecar.search.courier import Courier
from sidecar.search.discovery import Discovery
from sidecar.search.fetching import Fetch
from sidecar.search.jsontext import Json
from sidecar.search.page import Assignments, Page, Topics
from sidecar.search.request import Search
from sidecar.search.window import Fields, Identity, Window, reading, selecting, to_document


@dataclass(frozen=True)
class Recipe:
    search: Search
    aggregation: Aggregation
    page: Callable[[], Page]  # waits for the caller's own hits
    courier: Courier
    discovery: Discovery
    clusterer: Clusterer
    observer: Observer

    def steps(self) -> Generator[None, None, Topics]:
        """Yields after sending requests, so that those of other aggregations leave before any is awaited."""
        if likely := self.discovery.likely_fields(self.search, self.aggregation.options):
            self._fetch_window(likely)  # if discovery agrees, the window is then under way already
        with self._timed("discovery"):
            fields = yield from self.discovery.fields(self.courier, self.search, self.aggregation.options)
        with self._timed("window"):
            fetch = self._fetch_window(fields)
            yield
            window = fetch.window()

        started = time.monotonic()
        documents = [to_document(hit, fields) for hit in window.hits]
        identities = [hit.identity for hit in window.hits]
        result = self._cluster(documents, fields)
        report = _report(result, identities, fields, time.monotonic() - started)
        gaps = list(self._gaps(window, fetch.body["size"]))
        if documents and not any(document["title"] or document["snippet"] for document in documents):
            gaps.append("No text was found in the hits. Name text fields in [title] and [highlight].")

        positions = {identity: position for position, identity in enumerate(identities)}
        on_page = [identity for identity in self.page().identities if identity]
        inside = [identity for identity in on_page if identity in positions]
        assignments = dict(zip(inside, result.memberships([positions[hit] for hit in inside]), strict=True))
        beyond = self._fetch_beyond([hit for hit in on_page if hit not in positions], fields, result)
        computed = yield from self._compute(to_buckets(result, identities), identities)
        if beyond:
            assignments |= _assign(beyond, fields, result, gaps)

        if gaps := [*gaps, *computed.gaps]:
            report |= {"partial": True, "warnings": gaps}
        return Topics(self._written(report, computed.buckets) | computed.pipelines, assignments)

    def without_topics(self, reason: str) -> Topics:
        return Topics(self._written({"error": reason}, []), {})

    def _fetch_window(self, fields: Fields) -> Fetch:
        body = self.search.ranking | reading(fields) | {"size": self.aggregation.options.hits_to_read}
        return Fetch(self.courier, self.search, body, "the window")

    def _cluster(self, documents: list[Json], fields: Fields) -> Result:
        options = msgspec.structs.replace(
            self.aggregation.options, language_field=fields.language_field, vector_field=fields.vector_field
        )
        return self.clusterer.cluster(documents, self.search.query_words, options, self.courier.deadline)

    def _gaps(self, window: Window, allowed: int) -> Iterator[str]:
        yield from window.gaps("the window")
        wanted, read = self.aggregation.options.hits_to_read, len(window.hits)
        if read == allowed < wanted:
            yield f"The window holds {read} hits rather than {wanted}, because of [index.max_result_window]."
        # Under `collapse` the total counts documents, and the window their groups.
        elif read < min(wanted, self.page().total) and "collapse" not in self.search.body:
            yield f"The window holds {read} hits rather than {wanted}, although more documents match."

    def _fetch_beyond(self, hits: list[Identity], fields: Fields, result: Result) -> Fetch | None:
        """The text of the page's hits that lie outside the window, highlighted by the same query."""
        if not hits or not result.topics:
            return None
        body = self.search.matching | reading(fields) | {"post_filter": selecting(hits), "size": len(hits)}
        return Fetch(self.courier, self.search, body, "the hits beyond the window", ranked=False)

    def _compute(
        self, buckets: list[Bucket], identities: list[Identity]
    ) -> Generator[None, None, sub_aggregations.Computed]:
        if not (self.aggregation.pipelines or (self.aggregation.children and buckets)):
            yield
            return sub_aggregations.Computed(buckets)
        with self._timed("sub_aggregations"):
            ids = [identity.id for identity in identities]
            body = sub_aggregations.request_body(self.search, self.aggregation, buckets, ids)
            pending = self.courier.ask(self.search, body, "the sub-aggregations", ranked=False)
            yield
            return pending.read(
                lambda answer: sub_aggregations.read_answer(
                    answer, self.aggregation, buckets, typed=self._typed
                )
            )

    def _written(self, report: Json, buckets: list[Bucket]) -> Json:
        return to_aggregation(self.aggregation, report, buckets, typed=self._typed)

    @property
    def _typed(self) -> bool:
        return self.search.target.flag("typed_keys")

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.observer.stage(stage, time.monotonic() - started)


def _report(result: Result, identities: list[Identity], fields: Fields, seconds: float) -> Json:
    report = {
        "sampled": result.sampled,
        "folded_in": result.folded_in,
        "took": round(seconds * 1000),
        "language": result.language,
        "title": fields.title,
        "highlight": fields.highlight,
    }
    topic_map = to_map(result, identities)
    return report | {"map": topic_map} if topic_map else report


def _assign(beyond: Fetch, fields: Fields, result: Result, gaps: list[str]) -> Assignments:
    """The topics stand without these hits, so a failure here only adds to the `gaps`."""
    try:
        hits = beyond.window().hits
    except BackendError as error:
        gaps.append(str(error))
        return {}
    memberships = result.assign([to_document(hit, fields) for hit in hits])
    return {hit.identity: topics for hit, topics in zip(hits, memberships, strict=True)}
