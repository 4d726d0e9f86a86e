"""The backend's answer to the caller's own search, added to without rewriting any of its values."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec
from msgspec import Raw

from sidecar.clustering.result import Membership
from sidecar.search.fetch.hits import Identity
from sidecar.search.fetch.window import Total
from sidecar.search.resources.threads import at_native_speed, offload
from sidecar.search.wire.jsontext import Json, elements, members

Assignments = dict[Identity, list[Membership]]

NOT_PLAIN_JSON = "The hits are not plain JSON, so they go unchanged. Is there a comment in a document?"


@dataclass(frozen=True)
class Topics:
    """What one aggregation adds to a page."""

    aggregations: Json  # itself and the pipelines that read it, each under its key in the answer
    assignments: Assignments
    uncounted: frozenset[Identity] = frozenset()  # hits that resemble a topic, but that its filter omits


_IDENTITY, _TOTAL = msgspec.json.Decoder(Identity), msgspec.json.Decoder(Total | int | None)


class Page:
    def __init__(self, answer: bytes | Raw) -> None:
        self.parts = members(answer)
        self.found = members(self.parts.get("hits", b"{}"))
        self.hits = elements(self.found.get("hits", b"[]"))
        # `stored_fields: _none_` leaves a hit without one.
        self.identities = [named if named.id else None for named in map(_IDENTITY.decode, self.hits)]

    @property
    def failed(self) -> bool:
        """An item of an `_msearch` fails by itself, under a status of 200."""
        return "error" in self.parts

    @property
    def total(self) -> int:
        """At least this many documents match."""
        total = _TOTAL.decode(self.found.get("total", b"null"))
        return total.value if isinstance(total, Total) else total or 0

    def with_topics(self, topics: Mapping[str, Topics]) -> Json:
        hits = [
            hit if identity is None else _annotated(hit, identity, topics)
            for hit, identity in zip(self.hits, self.identities, strict=True)
        ]
        aggregations = members(self.parts.get("aggregations", b"{}"))
        for added in topics.values():
            aggregations |= added.aggregations
        return self.parts | {"hits": self.found | {"hits": hits}, "aggregations": aggregations}


class Pages:
    """The backend's answer to the caller's own request: one page, or one for each search of a batch."""

    def __init__(self, positions: Iterable[int], *, batched: bool) -> None:
        self._positions, self._batched = positions, batched
        self._parts: dict[str, Raw] = {}  # of a batch
        self._answers: list[Raw] = []
        self._pages: dict[int, Page] = {}
        self._arrived = asyncio.Event()

    async def read(self, body: bytes) -> None:
        """Raises one of UNREADABLE if the answer is not plain JSON."""
        await offload(self._parse, body, size=at_native_speed(len(body)))
        self._arrived.set()

    async def at(self, position: int) -> Page:
        await self._arrived.wait()
        return self._pages[position]

    def succeeded(self, position: int) -> bool:
        return not self._pages[position].failed

    def merged(self, topics: Mapping[int, Mapping[str, Topics]], refusals: Mapping[int, Json]) -> Json | Raw:
        """The whole answer, with topics added to some pages, and error envelopes in place of others."""
        changed = {position: self._pages[position].with_topics(added) for position, added in topics.items()}
        changed |= refusals
        answers: list[Json | Raw] = [
            changed.get(position, answer) for position, answer in enumerate(self._answers)
        ]
        return self._parts | {"responses": answers} if self._batched else answers[0]

    def _parse(self, body: bytes) -> None:
        self._parts = members(body) if self._batched else {}
        self._answers = elements(self._parts["responses"]) if self._batched else [Raw(body)]
        self._pages = {position: Page(self._answers[position]) for position in self._positions}


def _annotated(hit: Raw, identity: Identity, topics: Mapping[str, Topics]) -> Raw:
    annotation = {
        name: [
            {"id": topic.id, "key": topic.label, "strength": topic.strength}
            | ({"counted": False} if identity in added.uncounted else {})
            for topic in added.assignments.get(identity, ())
        ]
        for name, added in topics.items()
    }
    return Raw(b'%b,"_shoc":%b}' % (bytes(hit)[:-1], msgspec.json.encode(annotation)))
