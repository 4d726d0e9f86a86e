"""`meta.shoc`: what the topics were made of, and what they lack."""

from collections.abc import Iterator

from sidecar.clustering.result import Result
from sidecar.search.answer.buckets import to_map
from sidecar.search.fetch.documents import Fetched
from sidecar.search.fetch.fields import Fields
from sidecar.search.fetch.hits import Identity
from sidecar.search.wire.jsontext import Json


def to_report(result: Result, identities: list[Identity], fields: Fields, seconds: float) -> Json:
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


def with_gaps(report: Json, gaps: list[str]) -> Json:
    return report | {"partial": True, "warnings": gaps} if gaps else report


def window_gaps(fetched: Fetched, wanted: int, *, collapsed: bool = False) -> Iterator[str]:
    yield from fetched.gaps
    window, documents = fetched.window, fetched.documents
    read = len(window.hits)
    if read == window.size < wanted:
        yield f"The window holds {read} hits rather than {wanted}, because of [index.max_result_window]."
    # Under `collapse` the total counts documents, and the window their groups.
    elif read < min(wanted, window.total) and not collapsed:
        yield f"The window holds {read} hits rather than {wanted}, although more documents match."
    if documents and not any(document["title"] or document["snippet"] for document in documents):
        yield "No text was found in the hits. Name text fields in [title] and [highlight]."
