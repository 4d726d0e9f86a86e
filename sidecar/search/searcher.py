"""A search with topics, from start to end. Whatever befalls the topics, the caller gets the page."""

import time
from collections.abc import Generator, Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw

from sidecar.errors import InvalidInput
from sidecar.search.clusterer import Clusterer, Overloaded
from sidecar.search.config import SearchConfig
from sidecar.search.courier import Courier
from sidecar.search.discovery import Discovery
from sidecar.search.exchange import Backend, Reply
from sidecar.search.jsontext import UNREADABLE, Json, encode, members
from sidecar.search.page import NOT_PLAIN_JSON, Page, Topics
from sidecar.search.replies import JSON_HEADERS, no_topics, rewritten, unchanged
from sidecar.search.splitting import Split
from sidecar.search.topics import Recipe

Place = tuple[int, str]  # the position of a search in its batch, and the name of an aggregation
Outcomes = Mapping[Place, Topics | Exception]

_RESPONSES = msgspec.json.Decoder(list[Raw])


class _Pages:
    """The answers to the caller's own searches, each parsed once, when it is first needed."""

    def __init__(self, sent: Future[Reply], batched: bool) -> None:
        self._sent, self._batched = sent, batched
        self._answers: list[Raw] = []
        self._pages: dict[int, Page] = {}

    def answers(self) -> list[Raw]:
        if not self._answers:
            body = self._sent.result().body
            self._answers = _RESPONSES.decode(members(body)["responses"]) if self._batched else [Raw(body)]
        return self._answers

    def at(self, position: int) -> Page:
        if position not in self._pages:
            self._pages[position] = Page(self.answers()[position])
        return self._pages[position]

    def around(self, answers: list[Any]) -> Json:
        """The whole answer, with these in place of the backend's."""
        whole: Json = (
            members(self._sent.result().body) | {"responses": answers} if self._batched else answers[0]
        )
        return whole


class Searcher:
    def __init__(self, backend: Backend, config: SearchConfig, clusterer: Clusterer) -> None:
        self._backend, self._config, self._clusterer = backend, config, clusterer
        self._discovery = Discovery()

    def answer(self, split: Split, *, shed: bool) -> Reply:
        sent = self._backend.send(split.page)
        pages = _Pages(sent, split.batched)
        courier = Courier(self._backend, self._config, sent, split.aggregations)
        with self._clusterer.admission() as admitted, courier:
            recipes = self._recipes(split, courier, pages)
            if admitted and not shed:
                outcomes = _run_together({place: recipe.steps() for place, recipe in recipes.items()})
            else:
                outcomes = dict.fromkeys(recipes, Overloaded())
        reply = sent.result()
        if reply.status != 200:
            return reply
        started = time.monotonic()
        try:
            answer, warnings = self._merge(split, pages, recipes, outcomes)
        except UNREADABLE:
            return self._unmerged(split, reply)
        reply = rewritten(split.request, reply, answer, [*courier.warnings, *warnings])
        self._config.observer.stage("merge", time.monotonic() - started)
        return reply

    def _recipes(self, split: Split, courier: Courier, pages: _Pages) -> dict[Place, Recipe]:
        return {
            (position, aggregation.name): Recipe(
                search=item.search,
                aggregation=aggregation,
                page=partial(pages.at, position),
                courier=courier,
                discovery=self._discovery,
                clusterer=self._clusterer,
                observer=self._config.observer,
            )
            for position, item in split.items.items()
            for aggregation in item.aggregations
        }

    def _merge(
        self, split: Split, pages: _Pages, recipes: dict[Place, Recipe], outcomes: Outcomes
    ) -> tuple[Json, list[tuple[str, str]]]:
        answers: list[Any] = list(pages.answers())
        warnings = []
        for position, item in split.items.items():
            if not item.aggregations or pages.at(position).failed:
                continue
            topics = {}
            for aggregation in item.aggregations:
                place = position, aggregation.name
                if isinstance(outcome := outcomes[place], Exception):
                    reason = self._clusterer.report(outcome)
                    warnings.append(no_topics(reason))
                    outcome = recipes[place].without_topics(reason)
                topics[aggregation.name] = outcome
            answers[position] = pages.at(position).with_topics(topics)
        for position, envelope in split.refusals.items():
            answers[position] = envelope
        return pages.around(answers), warnings

    def _unmerged(self, split: Split, reply: Reply) -> Reply:
        if split.refusals:  # their placeholders would pass for searches that found nothing
            envelope = next(iter(split.refusals.values()))
            return Reply(envelope["status"], JSON_HEADERS, encode(envelope))
        return unchanged(reply, self._clusterer.report(InvalidInput(NOT_PLAIN_JSON)))


def _run_together(running: dict[Place, Generator[None, None, Topics]]) -> Outcomes:
    """Each recipe takes one step in turn, so that their requests are at the backend at the same time."""
    outcomes: dict[Place, Topics | Exception] = {}
    while running:
        for place, steps in list(running.items()):
            try:
                next(steps)
                continue
            except StopIteration as finished:
                outcomes[place] = finished.value
            except Exception as error:
                outcomes[place] = error
            del running[place]
    return outcomes
