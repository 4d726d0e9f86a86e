"""Fetching the text of some hits, as the documents that the engine reads.

The backend spends its time on loading a hit and on finding matches in it, and very little on sending more
of it. So it is asked for a long opening and no matches, and the passages are chosen here.
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sidecar.deadline import check_time
from sidecar.errors import SidecarError, TooLarge
from sidecar.search.fetch.excerpts import OPENING, QueryWords, excerpt
from sidecar.search.fetch.fetcher import Fetcher
from sidecar.search.fetch.fields import Fields
from sidecar.search.fetch.hits import Hit, Identity, selecting
from sidecar.search.fetch.window import EMPTY_SOURCE, Window, fetch_window
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.wire.dotted_paths import values_at
from sidecar.search.wire.jsontext import Json
from sidecar.text.cleaning.markup import strip_markup

_LONGEST_FETCHED = 24_000  # characters of one field of one hit
_BYTES_PER_CHARACTER = 6  # three in UTF-8 at the worst, and as much again for all else in the answer
_PASSAGES = {"pre_tags": [""], "post_tags": [""], "fragment_size": 800, "number_of_fragments": 2}


@dataclass(frozen=True)
class Fetched:
    window: Window
    documents: list[Json]  # one for each hit of the window
    gaps: list[str]

    @cached_property
    def identities(self) -> list[Identity]:
        return [hit.identity for hit in self.window.hits]

    @property
    def total(self) -> int:
        return self.window.total


async def fetch_documents(
    fetcher: Fetcher,
    search: Search,
    body: Json,
    fields: Fields,
    subject: str,
    words: str = "",
    *,
    also: Sequence[str] = (),
    hits_in_all: int = 0,
) -> Fetched:
    """`body` chooses the hits, and a long text is read around `words`.

    `also` names more of the `_source`, and `hits_in_all` includes the hits of searches sent beside this.
    """
    texts = max(hits_in_all, body["size"], 1) * max(len(fields.highlight), 1)
    share = max(fetcher.max_size // (_BYTES_PER_CHARACTER * texts), OPENING // 3)
    length = min(share, _LONGEST_FETCHED if words or fields.has_markup else OPENING)
    try:
        window = await fetch_window(fetcher, search, body | _reading(fields, length, also), subject)
        gaps = []
    except TooLarge:
        if not fields.from_source:
            raise
        gaps = [
            f"Only the first value of [{name}] was read, for its size." for name in sorted(fields.from_source)
        ]
        fields = replace(fields, from_source=frozenset())
        window = await fetch_window(fetcher, search, body | _reading(fields, length, also), subject)

    query_words = QueryWords(words)
    size = window.bytes_read // 4  # much of it is passed over, as the names of fields or as text that is cut
    documents, unread = await offload(_read, window.hits, fields, query_words, length, size=size)
    gaps += [*window.coverage.gaps(subject), *_unknown_fields(fields, window.hits)]
    if unread:
        try:
            await _read_further(fetcher, search, unread, fields.shortened, str(query_words))
        except (SidecarError, TimeoutError):
            gaps.append(f"{len(unread)} long hits gave no passages, so their openings were read.")
    return Fetched(window, documents, gaps)


def chosen_hits(search: Search, identities: Sequence[Identity]) -> Json:
    """The body that finds these hits again through `search.lookup`."""
    return search.lookup.ranking | {"query": selecting(identities), "size": len(identities)}


def openings(names: Sequence[str], length: int) -> Json:
    """The part of a search body that asks for the start of each field, which the backend need not analyse."""
    options = {"type": "unified", "highlight_query": {"match_none": {}}, "no_match_size": length}
    return {"highlight": options | {"fields": {name: {} for name in names}}} if names else {}


def texts_at(source: Json, name: str) -> list[str]:
    return [value for value in values_at(source, name) if type(value) is str]


def _reading(fields: Fields, length: int, also: Sequence[str]) -> Json:
    whole = [*fields.title, *sorted(fields.from_source), fields.language_field, fields.vector_field, *also]
    return openings(fields.shortened, length) | {"_source": list(filter(None, whole)) or EMPTY_SOURCE}


def _unknown_fields(fields: Fields, hits: list[Hit]) -> Iterator[str]:
    for name, warning in fields.unknown.items():
        if not any(name in hit.highlight or values_at(hit.source, name) for hit in hits):
            yield warning


def _read(
    hits: list[Hit], fields: Fields, words: QueryWords, length: int
) -> tuple[list[Json], dict[Identity, Json]]:
    """The documents, and among them those whose match must lie beyond the `length` that was fetched."""
    documents, unread = [], {}
    for hit in hits:
        check_time()
        # Each value stays a text of its own, so that no phrase spans two.
        titles = [text for name in fields.title for text in texts_at(hit.source, name)]
        document: Json = {"title": titles, "snippet": []}
        lacks_match = False
        for name in fields.highlight:
            values = hit.highlight.get(name) or texts_at(hit.source, name)
            texts, lacks_words = excerpt(values, words, titles)
            document["snippet"] += texts
            # The backend trims the spaces around what it cuts.
            lacks_match |= lacks_words and name in hit.highlight and len(values[0]) >= 0.9 * length
        if lacks_match and words.first_in(" ".join(titles + document["snippet"])) is None:
            unread[hit.identity] = document
        if fields.language_field:
            document[fields.language_field] = next(iter(values_at(hit.source, fields.language_field)), None)
        if fields.vector_field:
            document[fields.vector_field] = values_at(hit.source, fields.vector_field) or None
        documents.append(document)
    return documents, unread


async def _read_further(
    fetcher: Fetcher, search: Search, unread: dict[Identity, Json], names: list[str], words: str
) -> None:
    """Only the backend can find a match deep in a very long text. It may take half of the time left."""
    matching = {"multi_match": {"query": words, "fields": names, "lenient": True}}
    highlight = _PASSAGES | {"highlight_query": matching, "fields": {name: {} for name in names}}
    body = chosen_hits(search, list(unread)) | {"_source": EMPTY_SOURCE, "highlight": highlight}
    async with asyncio.timeout(fetcher.budget.left / 2):
        window = await fetch_window(fetcher, search.lookup, body, "the passages of long hits")
    for hit in window.hits:
        passages = [text for name in names for text in hit.highlight.get(name, ())]
        if passages and hit.identity in unread:
            unread[hit.identity]["snippet"] = list(map(strip_markup, passages))
