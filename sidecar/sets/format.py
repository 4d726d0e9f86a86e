"""What a topic set holds, and the query that selects each topic's documents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct

from sidecar.search.rewriting.topic_field import FOUND_TOPICS, TopicField
from sidecar.search.scope.rules import MAX_ENTRIES, Entry, Rule, TextField, Weight
from sidecar.search.wire.clauses import all_of, any_of
from sidecar.search.wire.jsontext import Json

FORMAT = 1
MAX_SIBLINGS = 500

Name = Annotated[str, Meta(min_length=1, max_length=1_000)]
Clause = Annotated[dict[str, dict[str, Any]], Meta(min_length=1, max_length=1)]
Words = (
    Annotated[dict[Entry, Weight], Meta(min_length=1, max_length=MAX_ENTRIES)]
    | Annotated[list[Entry], Meta(min_length=1, max_length=MAX_ENTRIES)]
)


class SavedTopic(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Defined by `words`, by `query`, or by neither, when it is its subtopics taken together."""

    id: Name | None = None
    label: Name
    note: str | None = None
    threshold: Annotated[int, Meta(ge=1, le=100)] | None = None
    words: Words | None = None
    query: Clause | None = None
    subtopics: Annotated[list["SavedTopic"], Meta(max_length=MAX_SIBLINGS)] = []

    @property
    def rule(self) -> Rule | None:
        if self.words is None:
            return None
        weights = self.words if isinstance(self.words, dict) else dict.fromkeys(self.words, 1)
        return Rule(weights, self.threshold or 1)


class TopicSet(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    format: int
    note: str | None = None
    indices: Annotated[list[Name], Meta(min_length=1)]
    fields: list[Name | TextField] = []
    within: Clause | None = None
    options: dict[str, Any] = {}  # of the aggregation, with which further topics are found
    topics: Annotated[list[SavedTopic], Meta(max_length=MAX_SIBLINGS)]
    # Each top-level topic as it was found. One whose id is no longer among `topics` was deleted.
    found: list[SavedTopic] = []

    @property
    def text_fields(self) -> list[TextField]:
        return [TextField(field) if isinstance(field, str) else field for field in self.fields]

    @property
    def deleted(self) -> list[SavedTopic]:
        kept = {topic.id for topic in every_topic(self.topics)} - {None}
        return [topic for topic in self.found if topic.id not in kept]

    def query_of(self, topic: SavedTopic) -> Json:
        """By its own definition alone, without its parent's and without `within`."""
        if rule := topic.rule:
            return rule.to_query(self.text_fields)
        return topic.query or any_of([self.query_of(subtopic) for subtopic in topic.subtopics])

    def placed(self, topics: list[SavedTopic], outer: Json | None) -> Iterator["Placed"]:
        """Each of `topics` with the whole query of its documents, which all match `outer`."""
        for topic in topics:
            query = all_of([outer, self.query_of(topic)]) if outer else self.query_of(topic)
            # A topic without a definition of its own puts no further condition on its subtopics.
            inner = query if topic.words or topic.query else outer
            yield Placed(topic.label, query, list(self.placed(topic.subtopics, inner)))

    def tree(self) -> list["Placed"]:
        return merged(self.placed(self.topics, self.within))

    def to_fields(self, name: str) -> list[TopicField]:
        """The keyword fields that the set is served as."""
        tree, indices = self.tree(), tuple(self.indices)
        topics, subtopics = by_label(tree), by_label(below(tree))
        field = f"{FOUND_TOPICS}.{name}"
        served = [TopicField.of(field, topics, subtopics, indices)]
        return [*served, TopicField.of(f"{field}.subtopics", subtopics, {}, indices)] if subtopics else served


class Placed(Struct, frozen=True):
    """A topic in its place in the tree."""

    label: str
    query: Json
    subtopics: list["Placed"]


def merged(siblings: Iterable[Placed]) -> list[Placed]:
    """Topics with the same label are one topic."""
    alike = defaultdict(list)
    for topic in siblings:
        alike[topic.label].append(topic)
    return [
        Placed(
            label,
            any_of([part.query for part in parts]),
            merged(subtopic for part in parts for subtopic in part.subtopics),
        )
        for label, parts in alike.items()
    ]


def by_label(topics: Iterable[Placed]) -> dict[str, Json]:
    return {topic.label: topic.query for topic in merged(topics)}


def every_topic(topics: list[SavedTopic]) -> Iterator[SavedTopic]:
    for topic in topics:
        yield topic
        yield from every_topic(topic.subtopics)


def below(topics: list[Placed]) -> Iterator[Placed]:
    for topic in topics:
        yield from topic.subtopics
        yield from below(topic.subtopics)
