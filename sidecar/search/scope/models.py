"""Fitting topics and their rules to a sample of the matches, and remembering them."""

import asyncio
import hashlib
import math
import time
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

import msgspec
import numpy as np
from cachetools import LRUCache, TTLCache

from sidecar.clustering.documents import read_documents
from sidecar.clustering.pipeline import cluster_documents
from sidecar.clustering.result import Result
from sidecar.deadline import until
from sidecar.search.answer.job import Job
from sidecar.search.answer.report import to_report, window_gaps
from sidecar.search.config import MEGABYTE
from sidecar.search.fetch.documents import Fetched, fetch_documents
from sidecar.search.fetch.fields import Fields
from sidecar.search.fetch.hits import Identity
from sidecar.search.options import SearchOptions
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.scope import learning
from sidecar.search.scope.learning import Draft, RuledTopic
from sidecar.search.scope.rules import TextField
from sidecar.search.scope.sampling import Census, entries_held, sample_body
from sidecar.search.scope.weights import Held
from sidecar.search.scope.words import Vocabulary
from sidecar.search.wire.jsontext import Json, encode
from sidecar.text.dictionaries import Dictionaries
from sidecar.text.tokens import tokenise
from sidecar.text.vectors import WordVectors

_CACHE_BYTES = 8 * MEGABYTE  # about a dozen default samples
_REMEMBERED_SEARCHES = 1_000
_REMEMBERED_SECONDS = 600
_GLANCED_HITS = 3
_CANDIDATES_FOR_LIFT = 50


@dataclass(frozen=True)
class Model:
    topics: list[RuledTopic]
    fields: list[TextField]  # those that the rules search
    sample: list[Identity]
    report: Json  # for `meta.shoc`
    gaps: list[str]
    lookup_seconds: float  # how long the backend took to find the words in the sample
    unsearchable: bool  # the sample has topics, and yet the index finds none of them by its words

    @property
    def size(self) -> int:
        """Roughly the memory that it holds."""
        cells = 500 * len(self.sample) * ("map" in self.report)
        return 150_000 + cells + sum(250 + len(hit.id) + len(hit.routing or "") for hit in self.sample)


class Models:
    """A model is kept under the text of its sample, so only a caller who has read that text can get it.

    To fetch the sample is most of the work of a refresh. So for each caller apart, the key is remembered
    too, for as long as that caller's matches stay as they were.
    """

    def __init__(self, vectors: WordVectors | None) -> None:
        self._vectors = vectors
        self._models: LRUCache[bytes, Model] = LRUCache(_CACHE_BYTES, getsizeof=lambda model: model.size)
        self._read: TTLCache[bytes, bytes] = TTLCache(_REMEMBERED_SEARCHES, ttl=_REMEMBERED_SECONDS)
        # A dashboard's panels ask all at once, and one of them can do the work for the rest.
        self._turns: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def model(self, job: Job, matches: Search, fields: Fields, census: Census, words: str) -> Model:
        """Long documents are read around `words`."""
        options = _fitting_options(job.aggregation.options, fields, census.total)
        search_key = await _search_key(job, matches, fields, census, [options, words])
        turn = self._turns.setdefault(search_key, asyncio.Lock())
        async with job.fetcher.budget.waiting_for("the same topics in another search"):
            await turn.acquire()
        try:
            if known := self._models.get(self._read.get(search_key, b"")):
                return known
            with job.observer.timing("window"):
                body = sample_body(matches, options.sample_size, options.seed)
                sample = await fetch_documents(job.fetcher, matches, body, fields, "the sample", words)
            key = await offload(_text_key, sample, job.search.query_words, options, fields)
            model = self._models.get(key) or await self._fit(job, sample, fields, options)
            if model.size <= _CACHE_BYTES:
                self._models[key] = model
            if not any(sample.window.coverage.gaps("the sample")):  # the next search may find the rest
                self._read[search_key] = key
            return model
        finally:
            turn.release()

    async def _fit(self, job: Job, sample: Fetched, fields: Fields, options: SearchOptions) -> Model:
        started, deadline = time.monotonic(), job.fetcher.budget.deadline
        arguments = sample.documents, job.search.query_words, options, deadline
        result, drafts = await job.clusterer.compute(self._draft, *arguments, deadline=deadline, large=True)
        identities = sample.identities
        report = to_report(result, identities, fields, time.monotonic() - started)

        searched = _text_fields(fields)
        entries = learning.drafted_entries(drafts)
        subject, started = "the words of the sample", time.monotonic()
        held = await entries_held(job.fetcher, job.search, identities, entries, searched, subject)
        seconds = time.monotonic() - started
        topics = await offload(learning.weigh, drafts, entries, held, np.arange(len(identities)))

        if "map" in report:
            await offload(_place_on_map, report["map"]["cells"], topics, entries, held)
        gaps = list(window_gaps(replace(job, aggregation=replace(job.aggregation, options=options)), sample))
        return Model(
            topics, searched, identities, report, gaps, seconds, unsearchable=bool(drafts) and not topics
        )

    def _draft(
        self, documents: list[Json], query: str, options: SearchOptions, deadline: float
    ) -> tuple[Result, list[Draft]]:
        result = cluster_documents(documents, query, options, vectors=self._vectors, deadline=deadline)
        with until(deadline):
            content = read_documents(documents, options)[1]
            tokens = tokenise(content.texts, result.languages, content.languages)
            dictionaries = Dictionaries.of(options.stop_words, options.synonyms, result.language)
            vocabulary = Vocabulary(dictionaries.apply(tokens))
            whole = vocabulary.frequencies(np.arange(len(documents)))
            return result, learning.draft(result.topics, vocabulary, whole)


def _fitting_options(options: SearchOptions, fields: Fields, total: int) -> SearchOptions:
    """Without what changes only the counting, so that such searches share a model."""
    size = options.matches_to_sample
    in_sample = math.ceil(options.min_doc_count * min(size / max(total, 1), 1))
    return msgspec.structs.replace(
        options,
        size=max(options.size, _CANDIDATES_FOR_LIFT) if options.order == "lift" else options.size,
        sample_size=size,
        window_size=size,
        min_doc_count=max(in_sample, min(options.min_doc_count, 2)),
        language_field=fields.language_field,
        vector_field=fields.vector_field,
        scope="all",
        background_filter=None,
        order=None,
        rules=False,
    )


async def _search_key(job: Job, matches: Search, fields: Fields, census: Census, about: object) -> bytes:
    """It leaves out the query, so that a time range which moves but has the same matches is recognised."""
    # An index that was deleted and filled again may have the same census, but not the same first hits.
    body = matches.matching | {"sort": "_doc", "size": _GLANCED_HITS}
    glance = await fetch_documents(job.fetcher, matches, body, fields, "the sample")
    seen = [census.state, glance.identities, glance.documents, _text_fields(fields)]
    return matches.caller_key(matches.index, job.search.query_words, about, seen)


def _place_on_map(cells: list[Json], topics: list[RuledTopic], entries: list[str], held: Held) -> None:
    for cell, own in zip(cells, learning.memberships(topics, entries, held), strict=True):
        cell["topics"] = [membership.id for membership in own]


def _text_fields(fields: Fields) -> list[TextField]:
    nested_in = dict(fields.partly_nested)
    return [TextField(name, path, nested_in.get(path or "", ())) for name, path in fields.searchable]


def _text_key(sample: Fetched, query: str, options: SearchOptions, fields: Fields) -> bytes:
    content = [sample.identities, sample.documents, sample.gaps, query, options, _text_fields(fields)]
    return hashlib.sha256(encode(content)).digest()
