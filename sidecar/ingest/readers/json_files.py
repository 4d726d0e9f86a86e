"""JSON, JSON Lines, saved search responses and bulk files."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from sidecar.errors import InvalidInput
from sidecar.ingest.records import Contents, Record, Rejection

# Decimal keeps a number's digits. NaN, which Python and pandas write for a missing value, becomes null.
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda _: None, strict=False)
_LIST_NAMES = ("documents", "hits", "results", "items", "records", "rows", "data", "docs")
_BULK_VERBS = ("index", "create", "update", "delete")
_BULK_PARAMETERS = {
    *("_id", "_index", "_type", "_routing", "_version", "_source", "_parent", "_retry_on_conflict"),
    *("routing", "version", "version_type", "if_seq_no", "if_primary_term", "retry_on_conflict", "pipeline"),
    *("require_alias", "require_data_stream", "dynamic_templates", "list_executed_pipelines", "op_type"),
}
_SPACE = re.compile(r"\s*")

Placed = tuple[str, Any]  # a value and where it stands


def read_json(text: str, *, by_line: bool) -> Contents:
    contents = Contents("json")
    if by_line or _begins_with_a_whole_line(text):
        values = list(_lines(text, contents.rejections))
    else:
        values = list(_values(text))
    items = [item for place, value in values for item in _items(place, value, len(values) == 1, contents)]
    for place, item in _without_bulk_actions(items, contents.rejections):
        match item:
            case {"_source": dict()} | {"_index": _, "fields": dict()} | {"_index": _, "highlight": dict()}:
                contents.records.append(Record(place, _hit_fields(item), str(item.get("_index", ""))))
            case dict():
                contents.records.append(Record(place, item))
            case str():
                contents.records.append(Record(place, {"text": item}))
            case _:
                contents.rejections.append(Rejection(place, 'It is not an object such as {"title": "..."}.'))
    return contents


def _without_bulk_actions(items: list[Placed], rejections: list[Rejection]) -> Iterator[Placed]:
    """The documents of a bulk file, each with the id of the action before it. Other items pass through."""
    actions = [_action(item) for _, item in items]
    for (place, item), before, action, after in zip(
        items, [None, *actions], actions, [*actions[1:], ("end", {})], strict=False
    ):
        if action and action[0] in ("update", "delete"):
            rejections.append(Rejection(place, f"A bulk {action[0]} is no document. Send it to _bulk."))
        elif action:
            if after:
                rejections.append(Rejection(place, f"No document follows this bulk {action[0]}."))
        elif not before or before[0] == "delete":
            yield place, item
        elif before[0] != "update":
            has_id = isinstance(item, dict) and "_id" in before[1]
            yield place, {"_id": before[1]["_id"]} | item if has_id else item


def _action(item: Any) -> tuple[str, dict[str, Any]] | None:
    if isinstance(item, dict) and len(item) == 1:
        [(verb, about)] = item.items()
        if verb in _BULK_VERBS and isinstance(about, dict) and set(about) <= _BULK_PARAMETERS:
            return verb, about
    return None


def _begins_with_a_whole_line(text: str) -> bool:
    first, _, rest = text.strip().partition("\n")
    return (
        bool(rest) and first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip()[0] not in ",}"
    )


def _lines(text: str, rejections: list[Rejection]) -> Iterator[Placed]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        try:
            if line.strip():
                yield f"line {number}", _DECODER.decode(line.lstrip("\ufeff"))
        except (ValueError, ArithmeticError, RecursionError) as error:
            rejections.append(Rejection(f"line {number}", _fault(error, "column {0.colno}")))


def _values(text: str) -> Iterator[Placed]:
    """One value, or several in a row, as jq prints them."""
    position, count = 0, 0
    while space := _SPACE.match(text, position):
        if space.end() == len(text):
            return
        try:
            value, position = _DECODER.raw_decode(text, space.end())
        except (ValueError, ArithmeticError, RecursionError) as error:
            raise InvalidInput(_fault(error, "line {0.lineno}, column {0.colno}")) from None
        count += 1
        yield f"value {count}", value


def _fault(error: Exception, where: str) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"Not valid JSON at {where.format(error)}: {error.msg.removesuffix(' at')}."
    return "The JSON is nested too deeply." if isinstance(error, RecursionError) else "A number is too long."


def _items(place: str, value: Any, alone: bool, contents: Contents) -> Iterator[Placed]:
    """The documents in a value: its hits, its list, or itself."""
    match value:
        case {"hits": {"hits": list(items)}}:
            contents.ranked = True
        case {"responses": list(responses)} if alone:
            for number, response in enumerate(responses, start=1):
                yield from _items(f"response {number}", response, False, contents)
            return
        case {"error": {"root_cause": _, "reason": reason}}:
            contents.rejections.append(Rejection(place, f"The saved search had failed: {reason}"))
            return
        case list() if alone or all(isinstance(item, dict) for item in value):
            items = value
        case dict() if alone and (name := _wrapped_list(value)):
            contents.notes.append(f"The documents are the list {name!r}.")
            items = value[name]
        case _:
            yield place, value
            return
    prefix = "" if alone else f"{place}, "
    yield from ((f"{prefix}item {number}", item) for number, item in enumerate(items, start=1))


def _wrapped_list(value: dict[str, Any]) -> str | None:
    """The key of the list of objects in an API's answer, such as {"total": 2, "items": [...]}."""
    lists = [
        name for name, each in value.items() if isinstance(each, list) and each and isinstance(each[0], dict)
    ]
    usual = [name for name in _LIST_NAMES if name in lists or value.get(name) == []]
    if usual or not lists or value.keys() & {"title", "text", "body"}:
        return next(iter(usual), None)
    if len(lists) > 1:
        raise InvalidInput(f"Several lists could be the documents: {', '.join(lists)}. Save one by itself.")
    return lists[0]


def _hit_fields(hit: dict[str, Any]) -> dict[str, Any]:
    """A field's stored value wins over its highlighted fragments."""
    fields: dict[str, Any] = {"_id": hit["_id"]} if "_id" in hit else {}
    for part in ("highlight", "fields", "_source"):
        if isinstance(hit.get(part), dict):
            fields |= hit[part]
    return fields
