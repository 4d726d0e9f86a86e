"""Comparing each topic's share of the matches with its share of a background."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sidecar.clustering.result import OTHER_ID
from sidecar.errors import OutOfTime
from sidecar.search.answer.buckets import every_bucket
from sidecar.search.answer.job import Job
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.scope import counting
from sidecar.search.scope.background_sample import (
    SUBJECT,
    background_of,
    held_in_sample,
    shortlists_by_sample,
)
from sidecar.search.scope.learning import RuledTopic, selections
from sidecar.search.scope.models import Model
from sidecar.search.scope.weights import Held

# The background is counted at the same time as the matches, and the cluster has to do both.
_EFFORT = 0.5


@dataclass(frozen=True)
class Background:
    total: int
    counted: int  # the documents that were looked at
    counts: dict[str, int]  # by the id of a topic, and scaled up to the total
    gaps: tuple[str, ...]

    def lift(self, topic_id: str, share: float) -> float:
        """A topic that the background lacks counts as half a counted document, so that its lift is finite."""
        total = max(self.total, 1)
        least = 0.5 * total / max(self.counted, 1)
        return float(f"{share * total / max(self.counts[topic_id], least):.5g}")


async def compare(job: Job, model: Model, *, roughly: bool = False) -> tuple[Background | None, list[str]]:
    """The topics stand without their lift, so a background that takes too long is only a gap to report."""
    if job.aggregation.options.background_filter is None:
        return None, []
    try:
        search, total = await background_of(job)
        if not total:
            return None, ["The topics have no lift, because no document matches [background_filter]."]
        in_backend, in_sample = (partial(way, job, model, search, total) for way in (_in_backend, _in_sample))
        if roughly and shortlists_by_sample(job, total):
            background = await in_sample()
        else:
            background = await counting.in_time(job, model, total, in_backend, in_sample, _EFFORT)
    except OutOfTime as error:
        return None, [f"The topics have no lift. {error} Narrow [background_filter]."]
    return background, list(background.gaps)


async def _in_backend(job: Job, model: Model, search: Search, total: int) -> Background:
    counts_only = replace(job, aggregation=replace(job.aggregation, children={}, pipelines={}))
    computed = await counting.count_in_backend(counts_only, model, search, total, _EFFORT)
    counts = {bucket.id: bucket.doc_count for bucket in every_bucket(computed.buckets)}
    return Background(computed.total, computed.counted, counts, computed.gaps)


async def _in_sample(job: Job, model: Model, search: Search, total: int) -> Background:
    """It asks for all of the model's entries, so the shortlist and the counts after it share one answer."""
    sample, held = await held_in_sample(job, search, model.entries, model.fields)
    counts = await offload(_selected_counts, model, held)
    scaled = {id_: round(count * total / max(len(held), 1)) for id_, count in counts.items()}
    return Background(total, len(held), scaled, tuple(sample.coverage.gaps(SUBJECT)))


def _selected_counts(model: Model, held: Held) -> dict[str, int]:
    counts, is_other = {}, np.ones(len(held), bool)
    for topic, selected, _ in selections(model.topics, model.entries, held):
        counts[topic.id], is_other[selected] = len(selected), False
    return counts | {OTHER_ID: int(is_other.sum())}


async def shortlisted(job: Job, model: Model) -> Model:
    """Under `order: lift` a model has more topics than `size`. Those that most surely rose are kept."""
    options, topics = job.aggregation.options, model.topics
    candidates = [*topics, *(each for some in model.promotable.values() for each in some)]
    if len(candidates) > len(topics) or len(topics) > options.size:
        # Buckets are told apart by their labels, which subtopics of different topics may share.
        flat = replace(model, topics=[replace(each, label=each.id, subtopics=[]) for each in candidates])
        if background := (await compare(job, flat, roughly=True))[0]:
            topics = _most_risen(model, background)
    kept = [each if options.depth > 1 else replace(each, subtopics=[]) for each in topics[: options.size]]
    return replace(model, topics=kept)


def _most_risen(model: Model, background: Background) -> list[RuledTopic]:
    """A subtopic that surely rose more than its parent becomes a topic of its own."""

    def lift(topic: RuledTopic) -> float:
        return background.lift(topic.id, len(topic.members) / len(model.sample))

    def least_lift(topic: RuledTopic) -> float:
        """Two standard errors lower, for a count that follows Poisson's law."""
        return lift(topic) * (1 - 1 / math.sqrt(len(topic.members))) ** 2

    topics, labels = [], {topic.label for topic in model.topics}
    for parent in model.topics:
        risen = {
            each.id: each
            for each in model.promotable.get(parent.id, [])
            if each.label not in labels and least_lift(each) > max(lift(parent), 1)
        }
        labels.update(each.label for each in risen.values())
        staying = [each for each in parent.subtopics if each.id not in risen]
        topics += [replace(parent, subtopics=staying), *risen.values()]
    return sorted(topics, key=least_lift, reverse=True)
