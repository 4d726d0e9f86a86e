"""From the topics of a sample to rules that stand for them in a whole index.

The sidecar reads only the opening of a document, and in its own way. A query meets the whole document,
through the index's analysers. So the sidecar proposes entries, the backend says which documents of the
sample hold each, and the weights are fitted to that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.result import Membership, Topic
from sidecar.deadline import check_time
from sidecar.search.scope.rules import Rule
from sidecar.search.scope.weights import Held, chance, fit_rule, margins
from sidecar.search.scope.words import Frequencies, Vocabulary

# Each word costs the backend a look-up in every segment and a pass over its documents.
_TOPIC_WORDS, _SUBTOPIC_WORDS = 40, 10
_LEVEL_WORDS = 1_000  # for all the topics of a level, if they are many
_TOPIC_RIVALS, _SUBTOPIC_RIVALS = 6, 2
_LEAST_AGREEMENT = 0.3  # the F1 between a topic and its rule, below which the label would mislead
_LEAST_PROMOTED = 10  # documents. The rule of a smaller subtopic fits little but its own documents


@dataclass(frozen=True)
class Draft:
    topic: Topic
    entries: list[str]
    subtopics: list["Draft"]


@dataclass(frozen=True)
class RuledTopic:
    id: str
    label: str
    phrases: tuple[str, ...]
    score: float
    rule: Rule  # a subtopic's applies only within its parent
    members: NDArray[np.intp]  # the documents of the sample that it selects
    subtopics: list["RuledTopic"]


def draft(
    topics: Sequence[Topic], vocabulary: Vocabulary, among: Frequencies, most_words: int = _TOPIC_WORDS
) -> list[Draft]:
    drafts, most_words = [], min(most_words, _LEVEL_WORDS // max(len(topics), 1))
    for topic in topics:
        check_time()
        # A phrase may tell more than its words, as "top up" does.
        phrases = [phrase for phrase in topic.phrases if "," not in phrase]
        frequencies = vocabulary.frequencies(topic.members)
        entries = vocabulary.entries(frequencies, among, most_words)
        known = {word.lower() for entry in entries for word in entry.split(", ")}
        entries += [phrase for phrase in phrases if phrase.lower() not in known]
        subtopics = draft(topic.subtopics, vocabulary, frequencies, _SUBTOPIC_WORDS)
        drafts.append(Draft(topic, entries, subtopics))
    return drafts


def drafted_entries(drafts: Sequence[Draft]) -> list[str]:
    found = (entry for each in drafts for entry in (*each.entries, *drafted_entries(each.subtopics)))
    return list(dict.fromkeys(found))


def weigh(
    drafts: Sequence[Draft],
    entries: list[str],
    held: Held,
    among: NDArray[np.intp],
    rivals: int = _TOPIC_RIVALS,
) -> list[RuledTopic]:
    """Give each draft its rule. A topic that words cannot tell from the documents `among` is left out."""
    columns = {entry: column for column, entry in enumerate(entries)}
    level = list(dict.fromkeys(entry for each in drafts for entry in each.entries))
    level_held = held[among][:, [columns[entry] for entry in level]]
    ruled = []
    for each in drafts:
        check_time()
        topic, belongs = each.topic, np.bincount(each.topic.members, minlength=len(held))[among] > 0
        rule = fit_rule(level, level_held, [level.index(entry) for entry in each.entries], belongs, rivals)
        selected = margins(rule, level, level_held) >= 0
        if 2 * np.sum(selected & belongs) > _LEAST_AGREEMENT * (selected.sum() + len(topic.members)):
            members = among[selected]
            subtopics = weigh(each.subtopics, entries, held, members, _SUBTOPIC_RIVALS)
            ruled.append(
                RuledTopic(topic.id, topic.label, topic.phrases, topic.score, rule, members, subtopics)
            )
    return ruled


def promotable(drafts: Sequence[Draft], entries: list[str], held: Held) -> dict[str, list[RuledTopic]]:
    """By the id of each topic, its larger subtopics with rules that tell them from the whole sample."""
    parents = {sub.topic.id: each.topic.id for each in drafts for sub in each.subtopics}
    alone = [
        Draft(sub.topic, list(dict.fromkeys([*sub.entries, *each.entries])), [])
        for each in drafts
        for sub in each.subtopics
        if len(sub.topic.members) >= _LEAST_PROMOTED
    ]
    found: dict[str, list[RuledTopic]] = {}
    for topic in weigh(alone, entries, held, np.arange(len(held))):
        found.setdefault(parents[topic.id], []).append(topic)
    return found


def ruled_entries(topics: Sequence[RuledTopic]) -> list[str]:
    found = (entry for topic in topics for entry in (*topic.rule.words, *ruled_entries(topic.subtopics)))
    return list(dict.fromkeys(found))


def memberships(topics: Sequence[RuledTopic], entries: list[str], held: Held) -> list[list[Membership]]:
    """The topics whose queries select each document, parents before their subtopics."""
    found: list[list[Membership]] = [[] for _ in held]
    for topic, selected, above in selections(topics, entries, held):
        for document, margin in zip(selected.tolist(), above.tolist(), strict=True):
            found[document].append(Membership(topic.id, topic.label, chance(margin)))
    return found


def selections(
    topics: Sequence[RuledTopic], entries: list[str], held: Held, in_parent: NDArray[np.bool_] | bool = True
) -> Iterator[tuple[RuledTopic, NDArray[np.intp], NDArray[np.intp]]]:
    """Each topic before its subtopics, with the documents that its query selects, and their margins."""
    for topic in topics:
        above = margins(topic.rule, entries, held)
        selected = in_parent & (above >= 0)
        yield topic, selected.nonzero()[0], above[selected]
        yield from selections(topic.subtopics, entries, held, selected)
