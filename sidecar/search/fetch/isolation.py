"""The search that ours are derived from: the caller's, less all that must happen only once.

A search's `ext` and its pipeline's response processors can call a model, write a conversation's memory or log
the query. But the same pipeline may also filter the matches, which topics must never see past.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import msgspec

from sidecar.errors import InvalidInput
from sidecar.search.fetch.fetcher import Fetcher, Refused
from sidecar.search.fetch.lookups import Lookups
from sidecar.search.fetch.window import fetch_window
from sidecar.search.request.search import Search, processor_kind
from sidecar.search.wire.jsontext import Json, decode_request

# These serve the caller's page alone. A processor that is not listed could be one that hides documents.
_FOR_THE_PAGE = {
    "request_processors": {"oversample", "question_rewrite"},
    "response_processors": {
        "retrieval_augmented_generation", "rerank", "ml_inference", "personalized_search_ranking",
        "kendra_ranking", "agentic_context", "semantic-highlighter", "hybrid_score_explanation",
        "truncate_hits", "collapse", "sort", "split", "rename_field",
    },
}  # fmt: skip
_STAGES = (*_FOR_THE_PAGE, "phase_results_processors")
# The sections of `ext` that speak to a processor, which then fails without them.
_PROCESSOR_SECTIONS = {
    "generative_qa_parameters", "rerank", "ml_inference", "personalize_request_parameters",
    "search_configuration",
}  # fmt: skip
_NORMALISATION: Json = {"phase_results_processors": [{"normalization-processor": {}}]}
_DEFAULT_PIPELINE = "index.search.default_pipeline"
# With any of these, the backend picks the copies of a shard by itself, but only if there is no `preference`.
_ROUTING_SETTINGS = ("index.number_of_search_replicas", "index.store.type", "index.warm")
_SETTINGS = f"_settings/{','.join((_DEFAULT_PIPELINE, *_ROUTING_SETTINGS, 'index.number_of_replicas'))}"


async def isolated(
    fetcher: Fetcher, lookups: Lookups, search: Search, page_total: Callable[[], Awaitable[int]]
) -> Search:
    """`page_total` waits for the caller's own page, and gives its count of matches."""
    if "agentic" in search.query_keys:
        raise InvalidInput(
            "A model plans an [agentic] query anew for each search, so its matches cannot be fetched again. "
            "Ask for topics with the query that it planned."
        )
    ext = _ext(search)
    calls_processor = not _PROCESSOR_SECTIONS.isdisjoint(ext)
    settings = await index_settings(fetcher, lookups, search, needed=calls_processor)
    repeatable = on_same_copies(_without_ext(search), settings, elasticsearch=lookups.from_elasticsearch)

    named = search.pipeline if search.pipeline is not None else _default_pipeline(settings)
    if named == "_none" or (named is None and not calls_processor):
        return repeatable
    definition = await _definition(fetcher, lookups, search, named) if isinstance(named, str) else named
    if isinstance(definition, dict):
        return _with_needed_processors(repeatable, definition, ext)
    if "hybrid" in search.query_keys and not calls_processor:
        return repeatable  # only its own pipeline knows the weights of its parts

    # The pipeline cannot be read. If the search finds as many matches without it, then it hides none.
    bare = _without_pipeline(repeatable)
    if await _count(fetcher, bare) == await page_total():
        return bare
    if calls_processor:
        raise InvalidInput(
            "The search pipeline must run only once, and may hide some matches. Let this caller read it with "
            "[cluster:admin/search/pipeline/get], or if it hides none, set [track_total_hits] to true."
        )
    return repeatable


def without_side_effects(search: Search) -> Search:
    """For a search that asks for no hits, and so gives a pipeline nothing to do unless `ext` calls on it."""
    repeatable = _without_ext(search)
    return repeatable if _PROCESSOR_SECTIONS.isdisjoint(_ext(search)) else _without_pipeline(repeatable)


def _ext(search: Search) -> Json:
    ext = search.body.get("ext")
    return ext if isinstance(ext, dict) else {}


def _without_ext(search: Search) -> Search:
    return replace(search, body={key: value for key, value in search.body.items() if key != "ext"})


def _without_pipeline(search: Search) -> Search:
    return search.with_pipeline(_NORMALISATION if "hybrid" in search.query_keys else {})


def on_same_copies(search: Search, settings: list[Json], *, elasticsearch: bool) -> Search:
    """Copies of a shard can order ties differently, so ours read the same copies where that does no harm."""
    if elasticsearch:
        return search.pinned()
    routed = any(
        int(one.get("index.number_of_search_replicas", 0))
        or one.get("index.store.type") == "remote_snapshot"
        or one.get("index.warm") == "true"
        for one in settings
    )
    has_copies = any(one.get("index.number_of_replicas", "0") != "0" for one in settings)
    return search.pinned() if has_copies and not routed else search


async def index_settings(
    fetcher: Fetcher, lookups: Lookups, search: Search, *, needed: bool = False
) -> list[Json]:
    """Of each index. A plain reader is denied them, so a caller with credentials asks only if `needed`."""
    if not search.index or lookups.from_elasticsearch or not (needed or search.is_anonymous):
        return []
    target = search.about(search.index, f"{_SETTINGS}?flat_settings=true")
    return await lookups.get(fetcher, search, target, _read_settings) or []


def _read_settings(answer: bytes) -> list[Json]:
    indices = msgspec.json.decode(answer, type=dict[str, dict[str, Json]])
    return [index["settings"] for index in indices.values()]


def _default_pipeline(settings: list[Json]) -> str | None:
    """Where indices differ, the backend's choice depends on their order, so it is left to the backend."""
    names = {one[_DEFAULT_PIPELINE] for one in settings if _DEFAULT_PIPELINE in one}
    return names.pop() if len(names) == 1 else None


async def _definition(fetcher: Fetcher, lookups: Lookups, search: Search, name: str) -> Any:
    found = await lookups.get(fetcher, search, f"/_search/pipeline/{quote(name, safe='')}", _read_pipelines)
    return found.get(name) if found else None


def _read_pipelines(answer: bytes) -> Json | None:
    try:
        return decode_request(answer)  # which leaves the numbers as they were written
    except InvalidInput:
        return None


def _with_needed_processors(search: Search, definition: Json, ext: Json) -> Search:
    needed = {
        stage: [one for one in processors if processor_kind(one) not in _FOR_THE_PAGE.get(stage, ())]
        for stage in _STAGES
        if isinstance(processors := definition.get(stage), list)
    }
    inline = search.with_pipeline(needed)
    if inline.is_rewritten and "ml_inference" in ext:  # the model's input, from which it writes the query
        return replace(inline, body=inline.body | {"ext": {"ml_inference": ext["ml_inference"]}})
    unchanged = all(needed[stage] == definition[stage] for stage in needed)
    return search if unchanged and not inline.is_rewritten else inline


async def _count(fetcher: Fetcher, search: Search) -> int | None:
    size = search.body.get("size")  # the matches of a hybrid query depend on it
    body = search.top(size if isinstance(size, int) else 10) | {"_source": False}
    try:
        return (await fetch_window(fetcher, search, body, "the count of matches")).total
    except Refused:
        return None
