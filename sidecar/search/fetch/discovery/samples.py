"""A few documents of each kind of index, to see what their fields hold. The query has no say in them."""

import asyncio
from dataclasses import dataclass

from sidecar.errors import TooLarge
from sidecar.search.fetch.discovery.capabilities import Capabilities, Group
from sidecar.search.fetch.discovery.text_fields import Profile, profile
from sidecar.search.fetch.documents import openings
from sidecar.search.fetch.fetcher import Fetcher, Refused
from sidecar.search.fetch.fields import at_path
from sidecar.search.fetch.window import EMPTY_SOURCE, fetch_window
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.wire.jsontext import Json

SAMPLED_DOCUMENTS = 10
_LONG_DOCUMENTS = 3
_MOST_ROUNDS = 3
_MOST_FIELDS = 200
_LONG_VALUE = 5_000  # characters
_SUBJECT = "the search for text fields"


@dataclass(frozen=True)
class Sample:
    indices: tuple[str, ...]  # those that it stands for
    profiles: list[Profile]


async def sample_indices(fetcher: Fetcher, search: Search, capabilities: Capabilities) -> list[Sample]:
    tasks = [fetcher.start(_sample_group(fetcher, search, capabilities, g)) for g in capabilities.groups]
    return [sample for samples in await asyncio.gather(*tasks) for sample in samples]


async def sample_hits(fetcher: Fetcher, search: Search) -> list[Sample]:
    """For a caller who may not even list the fields, the search's own top hits must do."""
    body = search.top(SAMPLED_DOCUMENTS) | {"_source": True, "track_total_hits": False}
    hits = (await fetch_window(fetcher, search, body, _SUBJECT)).hits
    profiles = await offload(_profiles, [hit.source for hit in hits])
    return [
        Sample((index,), [one for one, hit in zip(profiles, hits, strict=True) if hit.index == index])
        for index in sorted({hit.index for hit in hits})
    ]


async def _sample_group(
    fetcher: Fetcher, search: Search, capabilities: Capabilities, group: Group
) -> list[Sample]:
    """An index may hold several kinds of document, so each round looks for fields that none has had yet."""
    samples: list[Sample] = []
    within = [{"terms": {"_index": group.indices}}] if len(capabilities.groups) > 1 else []
    unseen = names = group.text_fields[:_MOST_FIELDS]
    wanted: list[Json] = []
    for _ in range(_MOST_ROUNDS):
        body = search.lookup.ranking | {"query": {"bool": {"filter": within + wanted}}}
        sources = await _sources(fetcher, search.lookup, body, names, capabilities.bulky)
        samples.append(Sample(group.indices, profiles := await offload(_profiles, sources)))
        still_unseen = tuple(name for name in unseen if all(name not in one.filled for one in profiles))
        if not (still_unseen and sources) or (wanted and still_unseen == unseen):
            break
        unseen = still_unseen
        wanted = [{"bool": {"should": [_having(name, capabilities) for name in unseen]}}]
    return samples


async def _sources(
    fetcher: Fetcher, search: Search, body: Json, text_fields: tuple[str, ...], bulky: list[str]
) -> list[Json]:
    """Only the `_source` shows lists and unmapped fields. Openings first show what is too long to ask for."""
    body = body | {"size": SAMPLED_DOCUMENTS}
    lean = body | openings(text_fields, _LONG_VALUE) | {"_source": EMPTY_SOURCE}
    opened = (await fetch_window(fetcher, search, lean, _SUBJECT)).hits
    if not opened:
        return []
    long = {name for hit in opened for name, texts in hit.highlight.items() if len(texts[0]) >= _LONG_VALUE}
    try:
        rest = body | {"_source": {"excludes": [*sorted(long), *bulky]}}
        if long:  # the backend must still load these documents whole
            rest["size"] = _LONG_DOCUMENTS
        sources = {
            hit.identity: hit.source for hit in (await fetch_window(fetcher, search, rest, _SUBJECT)).hits
        }
    except (Refused, TooLarge):  # an index may keep no `_source`, or a vast unmapped field in it
        sources = {}
    return [
        sources[hit.identity] | {name: hit.highlight[name] for name in long & hit.highlight.keys()}
        if hit.identity in sources
        else hit.highlight
        for hit in opened
    ]


def _profiles(sources: list[Json]) -> list[Profile]:
    return [profile(source) for source in sources]


def _having(name: str, capabilities: Capabilities) -> Json:
    return at_path(capabilities.nested_path(name), {"exists": {"field": name}}, capabilities.partly_nested)
