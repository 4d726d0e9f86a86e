"""Query clauses on a topic field, replaced by the queries of the topics that they name."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sidecar.errors import InvalidInput
from sidecar.search.rewriting import query_string
from sidecar.search.rewriting.topic_field import (
    FOUND_TOPICS,
    Quota,
    TopicField,
    is_topic_field,
    matching_regexp,
    matching_wildcard,
)
from sidecar.search.wire.clauses import any_of
from sidecar.search.wire.jsontext import Json, encode

_EXACT = ("term", "terms", "match", "match_phrase")
_BY_PATTERN = ("prefix", "wildcard", "regexp", "range")
_UNSUPPORTED = ("fuzzy", "match_phrase_prefix", "match_bool_prefix", "terms_set", "span_term", "intervals")
_OVER_FIELDS = ("query_string", "simple_query_string", "multi_match", "combined_fields", "more_like_this")
_BOUNDS: dict[str, Callable[[str, str], bool]] = {
    "gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le,
}  # fmt: skip


def topic_fields_in(node: Any) -> Iterator[str]:
    """The topic field of each clause and aggregation, anywhere in `node`."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending.extend(node)
        elif isinstance(node, dict):
            yield from filter(is_topic_field, [node.get("field")])
            for kind, settings in node.items():
                yield from _fields_of(kind, settings)
            pending.extend(node.values())


def _fields_of(kind: str, settings: Any) -> list[str]:
    """The topic fields that a clause of this kind searches."""
    if not isinstance(settings, dict):
        return []
    if kind == "query_string" and (named := query_string.fields_named(settings)):
        return named
    names: Any = ()
    if kind in _OVER_FIELDS and isinstance(settings.get("fields"), list):
        names = [str(name).partition("^")[0] for name in settings["fields"]]
    elif kind == "exists":
        names = [settings.get("field")]
    elif kind in (*_EXACT, *_BY_PATTERN, *_UNSUPPORTED):
        names = settings
    return list(filter(is_topic_field, names))


@dataclass(frozen=True)
class Queries:
    """Rewrites the queries of one search. Nothing that it is given is changed in place."""

    fields: Mapping[str, TopicField]  # by name. `_shoc` is among them only where a search may use it
    quota: Quota
    # The fields that were used so far, each with the labels that were asked for but are no topic of it.
    used: dict[str, list[str]] = field(default_factory=dict)

    def rewritten(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.rewritten(item) for item in node]
        if not isinstance(node, dict):
            return node
        result: Json = {}
        for kind, settings in node.items():
            if kind == "background_filter" and query_string.fields_named({"query": settings}):
                # The option takes a bare query string too.
                result[kind] = self.rewritten({"query_string": {"query": settings}})
                continue
            names = _fields_of(kind, settings)
            result |= self._clause(kind, settings, names[0]) if names else {kind: self.rewritten(settings)}
        return result

    def topic_field(self, name: str) -> TopicField:
        if name in self.fields:
            self.used.setdefault(name, [])
            return self.fields[name]
        if name == FOUND_TOPICS:
            raise InvalidInput(
                f"[{FOUND_TOPICS}] holds the topics that this search finds, so a query can use it only in "
                "[post_filter] or a [filter] aggregation. For topics that any query can use, save a topic "
                f"set with `shoc topics fit` and search its field, [{FOUND_TOPICS}.NAME]."
            )
        raise InvalidInput(
            f"No topic set is served as [{name[:100]}]. Check the name and the setting [topic_sets]."
        )

    def _clause(self, kind: str, settings: Json, name: str) -> Json:
        if kind == "query_string" and query_string.fields_named(settings):
            parts = query_string.to_bool(settings, self.quota)
            return self.rewritten(parts) if parts else {kind: settings}
        topics = self.topic_field(name)
        if kind in (*_UNSUPPORTED, *_OVER_FIELDS):
            raise InvalidInput(f"[{kind}] cannot search [{name}]. Use term, terms, match_phrase or exists.")
        if kind == "exists":
            options, labels = settings, list(topics.topics)
        elif kind == "terms":
            options, labels = settings, self._exact(topics, settings[name])
        else:
            if len(settings) > 1:
                raise InvalidInput(f"[{kind}] takes one field, but has more than [{name}].")
            options = settings[name] if isinstance(settings[name], dict) else {"value": settings[name]}
            labels = self._labels(kind, topics, options)
        kept = {key: options[key] for key in ("boost", "_name") if key in options}
        return {"constant_score": {"filter": any_of(self.quota.take(topics, labels).values()), **kept}}

    def _labels(self, kind: str, topics: TopicField, options: Json) -> list[str]:
        if kind == "range":
            return _in_range(topics, options)
        value = as_label(
            next((options[key] for key in ("value", "query", "wildcard") if key in options), None)
        )
        any_case = options.get("case_insensitive") in (True, "true")
        if kind == "regexp":
            return matching_regexp(topics.topics, value, any_case=any_case)
        if kind == "wildcard":
            return matching_wildcard(topics.topics, value, any_case=any_case)
        if kind == "prefix" or any_case:
            literal = "".join(f"\\{sign}" if sign in "*?\\" else sign for sign in value)
            return matching_wildcard(topics.topics, literal + "*" * (kind == "prefix"), any_case=any_case)
        return self._exact(topics, [value])

    def _exact(self, topics: TopicField, values: Any) -> list[str]:
        if not isinstance(values, list):
            raise InvalidInput(f"[terms] on [{topics.name}] takes a list of labels.")
        labels = list(dict.fromkeys(map(as_label, values)))
        self.used[topics.name].extend(label for label in labels if label not in topics)
        return [label for label in labels if label in topics]


def as_label(value: Any) -> str:
    """A keyword field reads a number or a truth value as its text."""
    if value is None or isinstance(value, dict | list):
        raise InvalidInput("A topic is named by its label, which is text.")
    return value if isinstance(value, str) else encode(value).decode()


def _in_range(topics: TopicField, options: Json) -> list[str]:
    if not options.keys().isdisjoint(("from", "to")):
        raise InvalidInput(f"[range] on [{topics.name}] takes gt, gte, lt and lte.")
    bounds = [
        (holds, as_label(options[key])) for key, holds in _BOUNDS.items() if options.get(key) is not None
    ]
    return [label for label in topics.topics if all(holds(label, bound) for holds, bound in bounds)]
