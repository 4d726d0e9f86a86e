"""Several rankings become one, in which each page appears once."""

import posixpath
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from sidecar.search.fetch.hits import Identity
from sidecar.search.wire.jsontext import Json

_DEFAULT_PORTS = {"http": 80, "https": 443}
_FOLDER_INDEX = re.compile(r"/(?:index|default)\.(?:html?|php|aspx?)$", re.IGNORECASE)
_TRACKING = re.compile(r"utm_\w+|gclid|fbclid|msclkid", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    """One hit of one source."""

    source: str
    cluster: str | None  # None for the main backend
    identity: Identity
    url: str | None
    document: Json
    date: str | None = None


class Merged(NamedTuple):
    best: Found
    sources: list[str]  # all that found it, the best first


class Address(NamedTuple):
    page: Hashable
    section: str


def normalised(url: str) -> Address | None:
    """The same for every spelling of an address. None if it has no host, as `/about` may be any site's."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        return None
    if not parts.hostname:
        return None
    scheme = "" if parts.scheme in _DEFAULT_PORTS else parts.scheme
    host = parts.hostname.rstrip(".").removeprefix("www.")
    path = _FOLDER_INDEX.sub("/", posixpath.normpath("/" + parts.path.lstrip("/"))).rstrip("/")
    # Segment by segment, because an escaped slash separates nothing.
    segments = tuple(unquote(segment, errors="surrogateescape") for segment in path.split("/"))
    pairs = parse_qsl(parts.query, keep_blank_values=True, errors="surrogateescape")
    query = tuple(sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0])))
    # In a single-page application, such a fragment names the page.
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    page = (scheme, host, None if port == _DEFAULT_PORTS.get(parts.scheme) else port, segments, query, route)
    return Address(page, "" if route else parts.fragment)


def merge(rankings: Sequence[Sequence[Found]]) -> list[Merged]:
    """Scores of different indices cannot be compared, so ranks are: every first hit, every second, ..."""
    merged: list[Merged] = []
    pages: dict[Hashable, dict[str, Merged]] = {}
    for found in filter(None, chain.from_iterable(zip_longest(*rankings))):
        page, section = normalised(found.url or "") or Address((found.cluster, found.identity), "")
        sections = pages.setdefault(page, {})
        entry = sections.get(section) or _same_page(sections, section, found.source)
        if entry is None:
            merged.append(entry := Merged(found, []))
        sections[section] = entry
        if found.source not in entry.sources:
            entry.sources.append(found.source)
    return merged


def _same_page(sections: dict[str, Merged], section: str, source: str) -> Merged | None:
    """`page#top` is another source's `page`. But a source that lists both indexes sections on their own."""
    entry = sections.get("") if section else next(iter(sections.values()), None)
    return entry if entry and source not in entry.sources else None
