"""A keyword field that no index holds: each of its values is a topic's label, and stands for a query."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeGuard

import re2
from msgspec import Raw

from sidecar.deadline import check_time
from sidecar.errors import InvalidInput, TooLarge
from sidecar.search.resources.memory import hold
from sidecar.search.wire.jsontext import Json, encode

FOUND_TOPICS = "_shoc"  # the topics that a search finds. The saved set `support` is `_shoc.support`

MAX_USES = 2_048  # of topic fields in one request
MAX_PATTERN = 1_000  # characters, as the backend's `index.max_regex_length`
_REGEXP_TOKEN = re.compile(r'\\(.)|"([^"]*)"|\[(?:\\.|[^\]\\])*+\]|.', re.DOTALL)
_WILDCARD_TOKEN = re.compile(r"\\(.)|.", re.DOTALL)


def is_topic_field(name: Any) -> TypeGuard[str]:
    return isinstance(name, str) and name.partition(".")[0] == FOUND_TOPICS


@dataclass(frozen=True)
class TopicField:
    """The queries are encoded once, because they are long and every request repeats them."""

    name: str
    topics: Mapping[str, Raw]  # by label
    # A query may name these, but they get no bucket.
    subtopics: Mapping[str, Raw] = field(default_factory=dict)
    indices: tuple[str, ...] = ()  # for which the field is listed

    @staticmethod
    def of(
        name: str, topics: Mapping[str, Json], subtopics: Mapping[str, Json], indices: tuple[str, ...] = ()
    ) -> "TopicField":
        def encoded(queries: Mapping[str, Json]) -> dict[str, Raw]:
            return {label: Raw(encode(query)) for label, query in queries.items()}

        return TopicField(name, encoded(topics), encoded(subtopics), indices)

    def __contains__(self, label: str) -> bool:
        return label in self.topics or label in self.subtopics

    def __getitem__(self, label: str) -> Raw:
        return self.topics[label] if label in self.topics else self.subtopics[label]


class Quota:
    """A short request can name long queries many times, so what they may add to it is limited."""

    def __init__(self, size: int) -> None:
        self._limit, self._size, self._uses = size, 0, 0

    def take(self, topic_field: TopicField, labels: Iterable[str]) -> dict[str, Raw]:
        queries = {label: topic_field[label] for label in labels}
        self._uses += 1
        self.spend(sum(map(len, queries.values())))
        return queries

    def spend(self, size: int) -> None:
        self._size += size
        if self._size > self._limit or self._uses > MAX_USES:
            raise TooLarge(
                f"A request may use topic fields {MAX_USES:,} times, and their queries may take "
                f"{self._limit:,} bytes. Send several requests."
            )
        hold(2 * size)
        check_time()


def matching_regexp(labels: Iterable[str], regexp: str, *, any_case: bool = False) -> list[str]:
    """`regexp` is in Lucene's syntax, where `^` and `$` are ordinary and quotes enclose plain text."""

    def translated(token: re.Match[str]) -> str:
        if token[0] in "#&~<":
            raise InvalidInput(f"A pattern for topic labels cannot use [{token[0]}]. Escape it with \\.")
        if token[1] and token[1] not in "dDsSwW":
            return str(re2.escape(token[1]))
        if token[2] is not None:
            return f"(?:{re2.escape(token[2])})"
        return {"@": ".*", "^": r"\^", "$": r"\$"}.get(token[0], token[0])

    return _matching(labels, _REGEXP_TOKEN.sub(translated, _short_enough(regexp)), any_case)


def matching_wildcard(labels: Iterable[str], wildcard: str, *, any_case: bool = False) -> list[str]:
    def translated(token: re.Match[str]) -> str:
        return {"*": ".*", "?": "."}.get(token[0]) or str(re2.escape(token[1] or token[0]))

    return _matching(labels, _WILDCARD_TOKEN.sub(translated, _short_enough(wildcard)), any_case)


def _short_enough(pattern: str) -> str:
    if len(pattern) > MAX_PATTERN:
        raise InvalidInput(f"A pattern for topic labels may have {MAX_PATTERN:,} characters. Shorten it.")
    return pattern


def _matching(labels: Iterable[str], pattern: str, any_case: bool) -> list[str]:
    options = re2.Options()
    options.case_sensitive, options.dot_nl, options.log_errors = not any_case, True, False
    options.max_mem = 256 * 1024
    try:
        compiled = re2.compile(pattern, options)
    except re2.error:
        raise InvalidInput("A pattern for topic labels is not valid, or too complex. Simplify it.") from None
    return [label for label in labels if compiled.fullmatch(label)]
