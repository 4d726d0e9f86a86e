"""The mapping of an index: a template of `mappings/`, fitted to the columns of a file."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any

from sidecar.ingest.columns import Columns
from sidecar.ingest.loading.dates import is_iso_date
from sidecar.ingest.loading.templates import index_body
from sidecar.search.fetch.fields import ORIGIN_FIELD
from sidecar.search.wire.dotted_paths import leaves

Definitions = dict[str, dict[str, Any]]  # what a mapping says of each field, by its dotted name

_MAPPABLE = re.compile(r"[^.\s][^.]*(?:\.[^.\s][^.]*){0,15}")
_KEYWORD = {"type": "keyword", "ignore_above": 256}
_FACET = _KEYWORD | {"fields": {"text": {"type": "text"}}}  # counted whole, and found by any of its words
_AS_THE_BACKEND_MAPS_TEXT = {"type": "text", "fields": {"keyword": _KEYWORD}}
# The fields that the readers of prose fill, beside the title and the body.
_PROSE_FIELDS: Definitions = {
    **dict.fromkeys(("author", "to", "tags", "folder", "journal", "attachments"), _FACET),
    **dict.fromkeys(("type", "message_id", "doi"), _KEYWORD),
    "date": {"type": "date"},
}


def new_index_body(template: str, definitions: Definitions, columns: Columns) -> dict[str, Any]:
    body = index_body(template)
    stated = {"title": list(columns.title), "highlight": list(columns.text)}
    marks = {each["meta"]["shoc"]: name for name, each in definitions.items() if "meta" in each}
    body["mappings"] |= {
        "properties": definitions | {ORIGIN_FIELD: {"type": "keyword"}},
        "_meta": {"shoc": marks | stated},
    }
    return body


def field_definitions(
    sources: Iterable[dict[str, Any]], columns: Columns, template: str, *, prose: bool
) -> Definitions:
    """Types are judged on every row, not on the first. Other text is left to the backend."""
    values: dict[str, list[Any]] = defaultdict(list)
    for source in sources:
        for name, value in leaves(source):
            values[name].append(value)
    stock = index_body(template)["mappings"]["properties"]
    definitions = {name: typed for name in values if (typed := definition_for(values[name]))}
    if prose:
        definitions |= {name: each for name, each in _PROSE_FIELDS.items() if name in values}
    if "language" in stock and "language" in values:
        definitions["language"] = _marked(_AS_THE_BACKEND_MAPS_TEXT, "language_field")
    if columns.url:
        definitions[columns.url] = _marked(_AS_THE_BACKEND_MAPS_TEXT, "url")
    definitions |= dict.fromkeys(columns.title, stock["title"]) | dict.fromkeys(columns.text, stock["body"])
    # An odd name, or one that is an object in other rows, would fail the index. Unmapped, it fails its row.
    objects = _objects(values)
    return {
        name: each for name, each in definitions.items() if _MAPPABLE.fullmatch(name) and name not in objects
    }


def definition_for(values: Collection[Any]) -> dict[str, Any] | None:
    """The type that holds all of these without loss, or None for text."""
    kinds = set(map(type, values))
    if kinds == {bool}:
        return {"type": "boolean"}
    if kinds <= {int, Decimal}:
        # A long cannot take the fractions of a later file, so it is only for what a double would round.
        return {"type": "long" if kinds == {int} and 2**53 < max(map(abs, values)) < 2**63 else "double"}
    if kinds != {str}:
        return {"type": "keyword"}
    if all(map(is_iso_date, values)):
        return {"type": "date"}
    if all(len(value) == 19 and is_iso_date(value.replace(" ", "T")) for value in values):  # as SQL writes
        return {"type": "date", "format": "strict_date_optional_time||yyyy-MM-dd HH:mm:ss||epoch_millis"}
    return None


def additions(existing: Definitions, wanted: Definitions, stated: Mapping[str, Any]) -> Definitions:
    """What an index of ours lacks: a file's new fields, and the marks for what `_meta.shoc` states."""
    objects = _objects(existing)
    added = {
        name: each
        for name, each in wanted.items()
        if name not in existing and name not in objects and not _objects([name]) & existing.keys()
    }
    if any("shoc" in each.get("meta", ()) for each in existing.values()):
        return added
    for role in ("title", "highlight", "url", "language_field", "vector_field"):
        names = stated.get(role) or []
        for name in [names] if isinstance(names, str) else names:
            if name in existing:
                added[name] = _marked(existing[name], role)
    return added


def _marked(definition: dict[str, Any], role: str) -> dict[str, Any]:
    """Unlike `_meta`, a field's own `meta` is shown to accounts that may only read."""
    return definition | {"meta": definition.get("meta", {}) | {"shoc": role}}


def _objects(names: Iterable[str]) -> set[str]:
    return {name[:end] for name in names for end, letter in enumerate(name) if letter == "."}
