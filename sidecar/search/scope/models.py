"""Fitting topics and their rules to a sample of the matches, and remembering them."""

import asyncio
import hashlib
import math
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec
import numpy as np
from cachetools import TLRUCache, TTLCache

from sidecar.clustering.documents import read_documents
from sidecar.clustering.pipeline import cluster_documents
from sidecar.clustering.result import Result
from sidecar.deadline import until
from sidecar.errors import OutOfTime
from sidecar.search.answer.job import Job
from sidecar.search.answer.report import to_report, window_gaps
from sidecar.search.clusterer import LARGE_SAMPLE
from sidecar.search.config import MEGABYTE
from sidecar.search.fetch.documents import Fetched, fetch_documents
from sidecar.search.fetch.fields import Fields
from sidecar.search.fetch.hits import Identity
from sidecar.search.options import SearchOptions
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.scope import learning
from sidecar.search.scope.background_sample import look_ahead
from sidecar.search.scope.learning import Draft, RuledTopic
from sidecar.search.scope.rules import TextField
from sidecar.search.scope.sampling import Census, entries_held, sample_body, thinned
from sidecar.search.scope.weights import Held
from sidecar.search.scope.words import Vocabulary
from sidecar.search.wire.jsontext import Json, encode
from sidecar.text.dictionaries import Dictionaries
from sidecar.text.tokens import tokenise
from sidecar.text.vectors import WordVectors

_CACHE_BYTES = 6 * MEGABYTE  # about eight default samples
_MODEL_SECONDS = 3_600  # the same text may come to be indexed with other analysers
_REMEMBERED_SEARCHES = 1_000
_REMEMBERED_SECONDS = 600
_GLANCED_HITS = 5
_SMALL_SAMPLE = 400  # matches that stand in for a sample which takes too long
_SMALL_SAMPLE_SECONDS = 60  # so that a click finds the topics that were shown, and a hiccup soon passes
_PATIENCE = (0.5, 0.75)  # see `Fetcher.with_fallback`. This leaves an eighth of the time for counting
_RESPITE_SECONDS = 20  # for which no large sample is tried on indices where one has just failed
_CANDIDATES_FOR_LIFT = 50


@dataclass(frozen=True)
class Model:
    topics: list[RuledTopic]
    # By the id of a topic, its larger subtopics with rules that stand alone. Only for `order: lift`.
    promotable: dict[str, list[RuledTopic]]
    entries: list[str]  # all that the rules were chosen from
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
        hits = sum(250 + len(hit.id) + len(hit.routing or "") for hit in self.sample)
        return 400 * len(self.entries) + cells + hits


class _Remembered(NamedTuple):
    text_key: bytes
    seconds: float
    is_small: bool = False  # the sample stands in for a larger one


class Models:
    """A model is kept under the text of its sample, so only a caller who has read that text can get it.

    To fetch the sample is most of the work of a refresh. So for each caller apart, the key of that text is
    remembered too, for as long as that caller's matches stay as they were.
    """

    def __init__(self, vectors: WordVectors | None) -> None:
        self._vectors = vectors
        self._models: TTLCache[bytes, Model] = TTLCache(
            _CACHE_BYTES, _MODEL_SECONDS, getsizeof=lambda model: model.size
        )
        self._searches: TLRUCache[bytes, _Remembered] = TLRUCache(
            _REMEMBERED_SEARCHES, lambda _, remembered, now: now + remembered.seconds
        )
        # By a hash of the names of the indices, for each caller alike.
        self._overrun: TTLCache[int, bool] = TTLCache(_REMEMBERED_SEARCHES, _RESPITE_SECONDS)
        # A dashboard's panels ask all at once, and one of them can do the work for the rest.
        self._turns: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def model(self, job: Job, matches: Search, fields: Fields, census: Census, words: str) -> Model:
        """Long documents are read around `words`."""
        options = _fitting_options(job.aggregation.options, fields, census.total)
        search_key = await _search_key(job, matches, fields, census, options, words)
        turn = self._turns.setdefault(search_key, asyncio.Lock())
        async with job.fetcher.budget.waiting_for("the same topics in another search"):
            await turn.acquire()
        try:
            remembered = self._searches.get(search_key)
            if not (remembered and (model := self._models.get(remembered.text_key))):
                model, remembered = await self._in_time(job, matches, fields, census.total, words)
                self._searches[search_key] = remembered
            return replace(model, gaps=[*model.gaps, _too_small(model)]) if remembered.is_small else model
        finally:
            turn.release()

    async def _in_time(
        self, job: Job, matches: Search, fields: Fields, total: int, words: str
    ) -> tuple[Model, _Remembered]:
        """Coarser topics from a small sample are better than none."""
        asked = job.aggregation.options
        of_sample = partial(self._of_sample, job, matches, fields, words)

        async def of_small_sample() -> tuple[Model, _Remembered]:
            # In a large index the backend's work is in the words, and subtopics have half of them.
            small = msgspec.structs.replace(asked, window_size=_SMALL_SAMPLE, depth=1)
            model, (text_key, seconds, _) = await of_sample(_fitting_options(small, fields, total))
            return model, _Remembered(text_key, min(seconds, _SMALL_SAMPLE_SECONDS), is_small=True)

        options = _fitting_options(asked, fields, total)
        if min(options.sample_size, total) <= _SMALL_SAMPLE:
            return await of_sample(options)
        indices = hash(matches.index)
        if indices in self._overrun:  # to try again and again would only add to the load
            return await of_small_sample()
        try:
            model, remembered = await job.fetcher.with_fallback(
                of_sample(options), of_small_sample, _PATIENCE
            )
        except OutOfTime:
            self._overrun[indices] = True
            raise
        if remembered.is_small:
            self._overrun[indices] = True
        return model, remembered

    async def _of_sample(
        self, job: Job, matches: Search, fields: Fields, words: str, options: SearchOptions
    ) -> tuple[Model, _Remembered]:
        with job.observer.timing("window"):
            body = sample_body(matches, options.sample_size, options.seed)
            sample = await fetch_documents(job.fetcher, matches, body, fields, "the sample", words)
        key = await offload(_text_key, sample, job.search.query_words, options, fields)
        if not (model := self._models.get(key)):
            model = await self._fit(job, sample, fields, options)
            if model.size <= _CACHE_BYTES:
                self._models[key] = model
        lacks_shards = any(sample.window.coverage.gaps("the sample"))  # the next search may reach them
        return model, _Remembered(key, 0 if lacks_shards else _REMEMBERED_SECONDS)

    async def _fit(self, job: Job, sample: Fetched, fields: Fields, options: SearchOptions) -> Model:
        started, deadline = time.monotonic(), job.fetcher.budget.deadline
        arguments = sample.documents, job.search.query_words, options, deadline
        large = len(sample.documents) > LARGE_SAMPLE
        result, drafts = await job.clusterer.compute(self._draft, *arguments, deadline=deadline, large=large)
        identities = sample.identities
        report = to_report(result, identities, fields, time.monotonic() - started)

        searched = _text_fields(fields)
        entries = learning.drafted_entries(drafts)
        job.fetcher.start(look_ahead(job, entries, searched))
        subject, started = "the words of the sample", time.monotonic()
        held = await entries_held(job.fetcher, job.search, identities, entries, searched, subject)
        seconds = time.monotonic() - started
        topics = await offload(learning.weigh, drafts, entries, held, np.arange(len(identities)))
        promotable = await offload(learning.promotable, drafts, entries, held) if options.order else {}

        if "map" in report:
            await offload(_place_on_map, report["map"]["cells"], topics, entries, held)
        gaps = list(window_gaps(sample, options.sample_size))
        if topics and len(topics) < len(drafts) and fields.unsearchable:
            name = fields.unsearchable[0]
            gaps.append(f"Some topics could not be counted, because [{name}] is not indexed as text.")
        unsearchable = bool(drafts) and not topics
        return Model(topics, promotable, entries, searched, identities, report, gaps, seconds, unsearchable)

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
    if options.order == "lift":  # what is new is often small, or a part of something old
        size_and_depth = {"size": max(options.size, _CANDIDATES_FOR_LIFT), "depth": max(options.depth, 2)}
        options = msgspec.structs.replace(options, **size_and_depth)
    return msgspec.structs.replace(
        options,
        sample_size=size,
        window_size=size,
        min_doc_count=max(in_sample, min(options.min_doc_count, 2)),
        language_field=fields.language_field,
        vector_field=fields.vector_field,
        scope="all",
        background_filter=None,
        rules=False,
    )


async def _search_key(
    job: Job, matches: Search, fields: Fields, census: Census, options: SearchOptions, words: str
) -> bytes:
    """It leaves out the query, so that a time range which moves but has the same matches is recognised."""
    # An index that was deleted and filled again may have the same census, and even the same first documents.
    share = min(4 * _GLANCED_HITS / max(census.total, 1), 1)
    body = matches.matching | {"query": thinned(matches, share, 0), "sort": "_doc", "size": _GLANCED_HITS}
    glance = await fetch_documents(job.fetcher, matches, body, fields, "the sample")
    seen = [census.state, glance.identities, glance.documents, _text_fields(fields)]
    return matches.caller_key(matches.index, job.search.query_words, options, words, seen)


def _too_small(model: Model) -> str:
    return (
        f"The topics were found in only {len(model.sample)} matches, without subtopics, because a larger "
        "sample takes too much time or memory just now. Raise [time_budget], or lower [window_size]."
    )


def _place_on_map(cells: list[Json], topics: list[RuledTopic], entries: list[str], held: Held) -> None:
    for cell, own in zip(cells, learning.memberships(topics, entries, held), strict=True):
        cell["topics"] = [membership.id for membership in own]


def _text_fields(fields: Fields) -> list[TextField]:
    nested_in = dict(fields.partly_nested)
    return [TextField(name, path, nested_in.get(path or "", ())) for name, path in fields.searchable]


def _text_key(sample: Fetched, query: str, options: SearchOptions, fields: Fields) -> bytes:
    content = [sample.identities, sample.documents, sample.gaps, query, options, _text_fields(fields)]
    return hashlib.sha256(encode(content)).digest()
