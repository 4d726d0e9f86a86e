"""The frozen result of clustering."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

OTHER_ID = "other"
OTHER_TOPICS = "Other topics"
JOINER = ", "  # between the two phrases of a label


class Topic(Struct, frozen=True, eq=False):
    id: str  # a hash of its label's words, after its parent's id and a dot
    label: str
    phrases: tuple[str, ...]
    score: float
    members: NDArray[np.intp]  # positions of its documents, ascending
    strengths: NDArray[np.float32]  # how firmly each belongs, up to 1
    subtopics: tuple["Topic", ...]


class Membership(NamedTuple):
    id: str
    label: str
    strength: float


@dataclass(frozen=True)
class TopicMap:
    width: int
    height: int
    u_matrix: list[list[float]]
    cells: list[tuple[int, int]]  # each document's (x, y)


class Fitted(Protocol):
    """What a result keeps of its making, to take in more documents."""

    def fold_in(self, result: "Result", documents: Iterable[Mapping[str, Any]]) -> "Result": ...

    def assign(self, documents: Iterable[Mapping[str, Any]]) -> list[list[Membership]]: ...


@dataclass(frozen=True, eq=False)
class Result:
    ids: tuple[Any, ...]
    topics: tuple[Topic, ...]
    languages: tuple[str, ...]  # the main one first
    sampled: int
    map: TopicMap | None
    _fit: Fitted = field(repr=False)

    @property
    def language(self) -> str:
        return self.languages[0]

    @property
    def folded_in(self) -> int:
        return len(self.ids) - self.sampled

    @cached_property
    def other(self) -> NDArray[np.intp]:
        """Positions of the documents in no topic."""
        left = np.ones(len(self.ids), bool)
        for topic in self.topics:
            left[topic.members] = False
        return left.nonzero()[0]

    @property
    def with_other_topics(self) -> tuple[Topic, ...]:
        """The topics, and then one that holds the documents in none, if there are any."""
        rest = Topic(OTHER_ID, OTHER_TOPICS, (), 0.0, self.other, np.zeros(len(self.other), np.float32), ())
        return (*self.topics, rest) if len(self.other) else self.topics

    def fold_in(self, documents: Iterable[Mapping[str, Any]]) -> "Result":
        """A new result with these documents too. Batches of any size give the same outcome."""
        return self._fit.fold_in(self, documents)

    def assign(self, documents: Iterable[Mapping[str, Any]]) -> list[list[Membership]]:
        """The topics that each of these documents would join. The result stays as it is."""
        return self._fit.assign(documents)

    def memberships(self, positions: Iterable[int]) -> list[list[Membership]]:
        """The topics of the documents at these positions, parents before their subtopics."""
        return memberships(self.topics, np.fromiter(positions, np.intp))

    def to_dict(self) -> dict[str, Any]:
        clusters = [self._describe(topic) for topic in self.with_other_topics]
        if len(self.other):
            clusters[-1]["other_topics"] = True
        described = {
            "clusters": clusters,
            "language": self.language,
            "sampled": self.sampled,
            "folded_in": self.folded_in,
        }
        if self.map:
            described["map"] = {
                "width": self.map.width,
                "height": self.map.height,
                "u_matrix": [list(row) for row in self.map.u_matrix],
                "cells": [
                    {"id": id_, "x": x, "y": y} for id_, (x, y) in zip(self.ids, self.map.cells, strict=True)
                ],
            }
        return described

    def _describe(self, topic: Topic) -> dict[str, Any]:
        return {
            "id": topic.id,
            "label": topic.label,
            "phrases": list(topic.phrases),
            "score": topic.score,
            "documents": list(map(self.ids.__getitem__, topic.members.tolist())),
            "clusters": [self._describe(subtopic) for subtopic in topic.subtopics],
        }


def memberships(topics: Sequence[Topic], positions: NDArray[np.intp]) -> list[list[Membership]]:
    found: list[list[Membership]] = [[] for _ in positions]
    for topic in _walk(topics):
        if len(topic.members):
            places = topic.members.searchsorted(positions)
            for index in (topic.members.take(places, mode="clip") == positions).nonzero()[0].tolist():
                strength = max(round(float(topic.strengths[places[index]]), 2), 0.01)
                found[index].append(Membership(topic.id, topic.label, strength))
    return found


def _walk(topics: Sequence[Topic]) -> Iterator[Topic]:
    for topic in topics:
        yield topic
        yield from _walk(topic.subtopics)
