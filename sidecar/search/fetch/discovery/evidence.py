"""Gathering what the choice of fields rests on. All of it is remembered for each caller apart."""

from urllib.parse import quote

import msgspec
from cachetools import TTLCache

from sidecar.errors import BackendError, InvalidInput
from sidecar.search.fetch.discovery.capabilities import Capabilities, Declared
from sidecar.search.fetch.discovery.choice import ROLES, Evidence, choose_fields
from sidecar.search.fetch.discovery.samples import SAMPLED_DOCUMENTS, Sample, sample_hits, sample_indices
from sidecar.search.fetch.fetcher import Fetcher
from sidecar.search.fetch.fields import Fields
from sidecar.search.fetch.lookups import Lookups
from sidecar.search.options import SearchOptions, field_names
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.wire.jsontext import Json

_SAMPLE_SECONDS = 300
_REMEMBERED_FIELDS = 50_000  # of sampled documents, over all callers
_MOST_INDICES = 40  # their names must fit in a request line
_BYTES_PER_FIELD = 100
_FIELD_CAPS = "_field_caps?fields=*&include_unmapped=true"


class Discovery:
    def __init__(self) -> None:
        self.lookups = Lookups()
        self._samples: TTLCache[bytes, list[Sample]] = TTLCache(
            _REMEMBERED_FIELDS, _SAMPLE_SECONDS, getsizeof=_weight
        )

    def prefetch(self, fetcher: Fetcher, search: Search) -> None:
        """Send the first request of `fields` now, so that it does not wait for other look-ups."""
        if search.index:
            self.lookups.prefetch(fetcher, search, search.about(search.index, _FIELD_CAPS))

    async def fields(
        self, fetcher: Fetcher, search: Search, options: SearchOptions, url_field: str | None = None
    ) -> Fields:
        all_named = options.title is not None and options.highlight is not None
        indices = search.index or await _indices_with_matches(fetcher, search)
        if not indices:
            return choose_fields(search.body, options, Evidence(Capabilities(), {}, []))
        target = search.about(indices, _FIELD_CAPS)
        capabilities = await self.lookups.get(fetcher, search, target, _capabilities) or Capabilities()

        sampling = fetcher.start(self._sampled(fetcher, search, capabilities, needed=not all_named))
        if all_named:
            declarations = {}
        elif capabilities.marks:
            declarations = capabilities.marks_by_index
        else:  # a plain reader is denied this, which is why fields can be marked
            target = search.about(indices, "_mapping?filter_path=*.mappings._meta.shoc")
            declarations = await self.lookups.get(fetcher, search, target, _declarations) or {}
        evidence = Evidence(capabilities, declarations, await sampling)
        size = _BYTES_PER_FIELD * (len(capabilities.fields) + len(capabilities.indices))
        return await offload(choose_fields, search.body, options, evidence, url_field, size=size)

    async def _sampled(
        self, fetcher: Fetcher, search: Search, capabilities: Capabilities, *, needed: bool
    ) -> list[Sample]:
        """Fields that are named can do without a sample, which then only shows which of them hold lists."""
        if not capabilities.indices:
            return await sample_hits(fetcher, search) if needed else []
        # A filtered alias, a routing or a pipeline can each hide some kind of document.
        key = search.caller_key(
            capabilities.digest, search.index, search.parameter("routing"), search.pipeline
        )
        if (samples := self._samples.get(key)) is not None:
            return samples
        try:
            samples = await sample_indices(fetcher, search, capabilities)
        except BackendError:
            if needed:
                raise
            return []
        # An index with fewer documents is still filling, and may yet get other kinds.
        if sum(len(sample.profiles) for sample in samples) >= SAMPLED_DOCUMENTS:
            self._samples[key] = samples
        return samples


async def _indices_with_matches(fetcher: Fetcher, search: Search) -> str:
    """A point in time names no index, and a search of everything names far too many."""
    counting = {"aggs": {"indices": {"terms": {"field": "_index", "size": _MOST_INDICES}}}}
    body = search.top(1) | counting | {"_source": False}
    return await fetcher.search(search, body, "the search for indices", _index_names)


def _index_names(answer: bytes) -> str:
    found: Json = next(iter(msgspec.json.decode(answer, type=Json).get("aggregations", {}).values()), {})
    return quote(",".join(sorted(bucket["key"] for bucket in found.get("buckets", ()))), safe=",")


def _capabilities(answer: bytes) -> Capabilities:
    capabilities = Capabilities.parse(answer)
    # These are slow for many indices, so they are worked out here, off the event loop.
    _ = capabilities.groups, capabilities.marks_by_index
    return capabilities


def _declarations(answer: bytes) -> dict[str, Declared]:
    declarations = {}
    for index, mapping in sorted(msgspec.json.decode(answer, type=Json).items()):
        match mapping:
            case {"mappings": {"_meta": {"shoc": dict(written)}}}:
                try:
                    checked = SearchOptions().overridden({role: written.get(role) for role in ROLES})
                except InvalidInput as error:
                    raise InvalidInput(f"[_meta.shoc] in the mapping of [{index}]: {error}") from None
                named = {role: getattr(checked, role) for role in ROLES}
                named["url"] = written["url"] if isinstance(written.get("url"), str) else None
                declarations[index] = {role: field_names(n) for role, n in named.items() if n is not None}
    return declarations


def _weight(samples: list[Sample]) -> int:
    fields = sum(len(one.filled) for sample in samples for one in sample.profiles)
    return min(10 + fields, _REMEMBERED_FIELDS)
