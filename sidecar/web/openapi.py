"""The OpenAPI description of the sidecar's own paths. Options come from their one declaration."""

from importlib.metadata import version
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from sidecar.clustering.options import ClusterOptions
from sidecar.search.cluster_api import MAX_DOCUMENTS
from sidecar.search.metasearch.service import FIELD_OPTIONS, MetasearchRequest
from sidecar.search.options import SearchOptions
from sidecar.search.wire.jsontext import Json

DocumentId = str | int | float

# These structs only describe. A test holds them to what the server really answers.


class Document(msgspec.Struct):
    """Other keys are ignored, but for those that `language_field` and `vector_field` name."""

    id: DocumentId | None = None
    title: str | list[str] | None = None
    snippet: str | list[str] | None = None


class ClusterRequest(ClusterOptions, frozen=True, kw_only=True):
    documents: Annotated[list[Document], Meta(max_length=MAX_DOCUMENTS, description="Best first.")]
    query: str = ""


class Cluster(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    label: str
    phrases: list[str]
    score: float
    documents: list[DocumentId]
    clusters: list["Cluster"]
    other_topics: bool = False


class Cell(msgspec.Struct, forbid_unknown_fields=True):
    id: DocumentId
    x: int
    y: int


class TopicMap(msgspec.Struct, forbid_unknown_fields=True):
    width: int
    height: int
    u_matrix: list[list[float]]
    cells: list[Cell]


class ClusterResult(msgspec.Struct, forbid_unknown_fields=True):
    clusters: list[Cluster]
    language: str
    sampled: int
    folded_in: int
    map: TopicMap | None = None
    warnings: list[str] | None = None


class Status(msgspec.Struct, forbid_unknown_fields=True):
    status: Literal["ok", "ready"]


class Cause(msgspec.Struct):
    type: str
    reason: str


class Error(msgspec.Struct, forbid_unknown_fields=True):
    error: Cause
    status: int


_REFUSALS = {
    400: "A bad body or option. The reason names it.",
    413: "Past a limit on size.",
    503: "Too busy, or the time budget ran out.",
}


def describe_api(defaults: SearchOptions) -> Json:
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "shoc-sidecar",
            "version": version("shoc-sidecar"),
            "description": "Every other path belongs to the backend. "
            "ShocAggregation describes the `shoc` aggregation of its searches.",
        },
        "servers": [{"url": ".."}],
        "paths": _paths(),
        "components": {"schemas": _schemas(defaults)},
    }


def _paths() -> Json:
    an_object = {"application/json": {"schema": {"type": "object"}}}
    refused_by_backend = dict.fromkeys((401, 403), "The main backend's own refusal of the caller.")
    unreachable = dict.fromkeys((502, 504), "The backend gave no answer.")
    return {
        "/_shoc/cluster": {
            "post": _operation(
                "Cluster the documents given.", _json(ClusterResult), _REFUSALS, ClusterRequest
            )
        },
        "/_shoc/metasearch": {
            "get": _operation("List the sources.", an_object, refused_by_backend | unreachable),
            "post": _operation(
                "Search several sources, merge their hits and cluster them.",
                an_object,
                _REFUSALS | refused_by_backend | unreachable,
                MetasearchRequest,
            ),
        },
        "/_shoc/health": {"get": _operation("Whether the sidecar runs.", _json(Status), {})},
        "/_shoc/ready": {
            "get": _operation("Whether a backend node answers.", _json(Status), {503: "None does."})
        },
        "/_shoc/metrics": {"get": _operation("Prometheus metrics of all workers.", {"text/plain": {}}, {})},
        "/_shoc/openapi.json": {"get": _operation("This description.", an_object, {})},
        "/_shoc/ui/": {"get": _operation("The explorer.", {"text/html": {}}, {})},
    }


def _operation(summary: str, content: Json, errors: dict[int, str], body: type | None = None) -> Json:
    responses = {
        str(status): {"description": text, "content": _json(Error)} for status, text in errors.items()
    }
    operation = {
        "summary": summary,
        "responses": {"200": {"description": "OK", "content": content}} | responses,
    }
    return operation | ({"requestBody": {"required": True, "content": _json(body)}} if body else {})


def _json(struct: type) -> Json:
    return {"application/json": {"schema": {"$ref": f"#/components/schemas/{struct.__name__}"}}}


def _schemas(defaults: SearchOptions) -> Json:
    _, schemas = msgspec.json.schema_components(
        [SearchOptions, ClusterRequest, MetasearchRequest, ClusterResult, Status, Error],
        ref_template="#/components/schemas/{name}",
    )
    schemas["ShocAggregation"] = schemas.pop(SearchOptions.__name__) | {"title": "ShocAggregation"}
    for option in FIELD_OPTIONS:  # the settings name each source's fields
        del schemas[MetasearchRequest.__name__]["properties"][option]
    for name in ("ShocAggregation", ClusterRequest.__name__, MetasearchRequest.__name__):
        for option, schema in schemas[name]["properties"].items():
            if hasattr(defaults, option):
                schema["default"] = getattr(defaults, option)
    return schemas
