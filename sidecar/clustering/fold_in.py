"""Place the hits past the sample in its topics, with no new decomposition, and choose the topics to show."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents, check_ids, read_documents
from sidecar.clustering.late_topics import Claims, Fit, LateTopics, Leftovers
from sidecar.clustering.methods.grouping import Placement
from sidecar.clustering.model import Model, NamedGroup
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.result import JOINER, Membership, Result, Topic, TopicMap, memberships
from sidecar.clustering.som import SelfOrganisingMap, train_map
from sidecar.deadline import check_time

LOOSE = 0.4  # the strength up to which a late topic may claim a hit

Parts = tuple[NDArray[np.float32], ...]  # (hits, the model's columns) for one batch after another


class FoldIn(Struct, frozen=True, dict=True):
    """All hits so far. The state depends on their order alone, never on the batches that they came in."""

    options: ClusterOptions
    model: Model
    sampled: int
    strengths: Parts
    late: LateTopics
    som: SelfOrganisingMap | None
    cells: list[tuple[int, int]]

    @staticmethod
    def of_sample(
        options: ClusterOptions, model: Model, sample: Documents, places: NDArray[np.intp], fit_leftovers: Fit
    ) -> "FoldIn":
        som = train_map(model.sample.coordinates) if options.map else None
        cells = som.cells(model.sample.coordinates[places]) if som else []
        late = LateTopics.after(sample, places, fit_leftovers)
        return FoldIn(options, model, len(sample), (model.sample.strengths[places],), late, som, cells)

    def extended(self, documents: Documents) -> "FoldIn":
        strengths, cells, late = list(self.strengths), list(self.cells), self.late
        offset = sum(map(len, strengths))
        for batch in documents.batches():
            check_time()
            placed, leftovers = self._place(batch)
            strengths.append(placed.strengths)
            cells += self.som.cells(placed.coordinates) if self.som else []
            late = late.extended(leftovers, offset, self.model)
            offset += len(batch)
        return replace(self, strengths=tuple(strengths), late=late, cells=cells)

    def result(self, ids: tuple[Any, ...]) -> Result:
        topics, som = self._topics(self.strengths, self.late.claims), self.som
        topic_map = TopicMap(som.width, som.height, som.u_matrix(), self.cells) if som else None
        return Result(ids, topics, self.model.reading.languages, self.sampled, topic_map, self)

    def fold_in(self, result: Result, documents: Iterable[Mapping[str, Any]]) -> Result:
        more_ids, content = read_documents(documents, self.options, len(result.ids))
        ids = (*result.ids, *more_ids)
        check_ids(ids)
        return self.extended(content).result(ids)

    def assign(self, documents: Iterable[Mapping[str, Any]]) -> list[list[Membership]]:
        found = []
        for batch in read_documents(documents, self.options)[1].batches():
            placed, leftovers = self._place(batch)
            topics = self._topics((placed.strengths,), self.late.claims_on(leftovers))
            found += memberships(topics, np.arange(len(batch)))
        return found

    def _place(self, batch: Documents) -> tuple[Placement, Leftovers]:
        raw = self.model.reading.read(batch)
        placed, is_copy = self.model.fold_in(raw)
        firmest = placed.strengths[:, [root.column for root in self.model.roots]].max(axis=1, initial=0)
        return placed, Leftovers(batch, raw, ((firmest <= LOOSE) & ~is_copy).nonzero()[0])

    def _topics(self, strengths: Parts, claims: Claims | None) -> tuple[Topic, ...]:
        return _filled(self._shown, self._joined(strengths, claims))

    def _joined(self, strengths: Parts, claims: Claims | None) -> NDArray[np.float32]:
        """(the columns of both models, hits). A loosely held hit leaves for the late topic that claims it."""
        late, count = self.late.model, self.model.column_count
        joined = np.zeros((count + (late.column_count if late else 0), sum(map(len, strengths))), np.float32)
        np.concatenate([part.T for part in strengths], axis=1, out=joined[:count])
        if late and claims:
            is_claimed = claims.strengths[:, [root.column for root in late.roots]].any(axis=1)
            joined[:count, claims.positions[is_claimed]] = 0
            joined[count:, claims.positions] = claims.strengths.T
        return joined

    @cached_property
    def _shown(self) -> tuple[NamedGroup, ...]:
        """The largest topics over all hits, fitted and late ones alike."""
        late_roots = _shifted(self.late.model.roots, self.model.column_count) if self.late.model else ()
        sizes = np.count_nonzero(self._joined(self.strengths, self.late.claims), axis=1).tolist()
        return _largest(self.model.roots + late_roots, sizes, self.options)


def _shifted(groups: tuple[NamedGroup, ...], by: int) -> tuple[NamedGroup, ...]:
    return tuple(NamedGroup(column + by, label, _shifted(children, by)) for column, label, children in groups)


def _largest(
    groups: tuple[NamedGroup, ...], sizes: list[int], options: ClusterOptions
) -> tuple[NamedGroup, ...]:
    ranked = sorted(groups, key=lambda group: (-sizes[group.column], group.label.phrases))[: options.size]
    return tuple(
        NamedGroup(column, label, _largest(children, sizes, options))
        for column, label, children in ranked
        if sizes[column] >= options.min_doc_count
    )


def _filled(
    groups: tuple[NamedGroup, ...], strengths: NDArray[np.float32], prefix: str = ""
) -> tuple[Topic, ...]:
    """Give groups their members. `strengths` is (columns, hits)."""
    topics = []
    for column, label, children in groups:
        id_, members = prefix + label.id, strengths[column].nonzero()[0]
        score = max(round((len(members) / strengths.shape[1]) ** 0.5, 3), 0.001)
        subtopics = _filled(children, strengths, f"{id_}.")
        topics.append(
            Topic(
                id_,
                JOINER.join(label.phrases),
                label.phrases,
                score,
                members,
                strengths[column, members],
                subtopics,
            )
        )
    return tuple(topics)
