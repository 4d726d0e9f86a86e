"""Topic fields in the answers from which dashboards fill their field pickers."""

from collections.abc import Iterable, Mapping
from urllib.parse import unquote

import msgspec

from sidecar.search.rewriting.topic_field import FOUND_TOPICS, TopicField
from sidecar.search.wire.dotted_paths import fits
from sidecar.search.wire.jsontext import Json, members
from sidecar.search.wire.target import Target

_CAPABILITIES = {"keyword": {"type": "keyword", "searchable": True, "aggregatable": True}}


def with_capabilities(answer: bytes, target: Target, body: Json, served: Mapping[str, TopicField]) -> Json:
    """An answer of `_field_caps`. Elasticsearch also takes `fields` in the body, and a list of `types`."""
    parts: Json = members(answer)
    indices = msgspec.json.decode(parts.get("indices", b"[]"))
    if not indices or "keyword" not in (target.get("types") or "keyword").split(","):
        return parts
    in_body = body.get("fields", [])
    wanted = (target.get("fields") or "").split(",") + (in_body if isinstance(in_body, list) else [in_body])
    names = [name for name in _names(indices, target, served) if _any_fits([name], map(str, wanted))]
    return parts | {"fields": members(parts["fields"]) | dict.fromkeys(names, _CAPABILITIES)}


def with_mappings(answer: bytes, target: Target, served: Mapping[str, TopicField]) -> Json:
    """An answer of `_mapping`."""
    indices: Json = members(answer)
    for index, written in indices.items():
        parts = members(written)
        mappings = members(parts["mappings"])
        added = {name: {"type": "keyword"} for name in _names([index], target, served)}
        properties = members(mappings.get("properties", b"{}")) | added
        indices[index] = parts | {"mappings": mappings | {"properties": properties}}
    return indices


def _names(indices: list[str], target: Target, served: Mapping[str, TopicField]) -> list[str]:
    """A set may name an alias, which the backend's answer does not, so the request's own names count too."""
    names = [*indices, *unquote(target.index).split(",")]
    return [FOUND_TOPICS, *(name for name, field in served.items() if _any_fits(names, field.indices))]


def _any_fits(names: list[str], patterns: Iterable[str]) -> bool:
    return any(fits(name, pattern.split("*")) for pattern in patterns for name in names)
