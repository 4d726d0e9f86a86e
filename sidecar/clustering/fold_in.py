"""The window: the sample, and the hits that have been folded into its topics so far."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents, check_ids, read_documents
from sidecar.clustering.job import Job
from sidecar.clustering.late_topics import LateTopics
from sidecar.clustering.model import Model, Node
from sidecar.clustering.result import Membership, Result, Topic, TopicMap, memberships, topics_of
from sidecar.clustering.som import SelfOrganisingMap, train_map
from sidecar.text.deadline import check_time


@dataclass(frozen=True)
class Window:
    """Its state depends on the order of the hits alone, never on the batches that they came in."""

    job: Job
    model: Model
    sampled: int
    strengths: NDArray[np.float32]  # (hits, the model's columns)
    late: LateTopics
    som: SelfOrganisingMap | None
    cells: list[tuple[int, int]]

    @staticmethod
    def of_sample(job: Job, model: Model, sample: Documents, places: NDArray[np.intp]) -> "Window":
        som = train_map(model.sample.coordinates) if job.options.map else None
        cells = som.cells(model.sample.coordinates[places]) if som else []
        return Window(
            job,
            model,
            len(places),
            model.sample.strengths[places],
            LateTopics.after(sample, places),
            som,
            cells,
        )

    def extended(self, documents: Documents) -> "Window":
        strengths, cells, late, offset = [self.strengths], list(self.cells), self.late, len(self.strengths)
        for batch in documents.batches():
            check_time()
            hits = self.model.reading.read(batch)
            placed, leftovers = self.model.fold_in(hits)
            strengths.append(placed.strengths)
            cells += self.som.cells(placed.coordinates) if self.som else []
            late = late.extended(batch, hits, leftovers, offset, self.model, self.job)
            offset += len(batch)
        return replace(self, strengths=np.concatenate(strengths), late=late, cells=cells)

    def result(self, ids: tuple[Any, ...]) -> Result:
        late = self.late
        topics = self._topics(
            self.strengths,
            (np.concatenate(late.positions), np.concatenate(late.strengths)) if late.model else None,
        )
        som = self.som
        topic_map = TopicMap(som.width, som.height, som.u_matrix(), self.cells) if som else None
        return Result(ids, topics, self.model.reading.languages, self.sampled, topic_map, self)

    def fold_in(self, result: Result, documents: Iterable[Mapping[str, Any]]) -> Result:
        more_ids, content = read_documents(documents, self.job.options, len(result.ids))
        ids = (*result.ids, *more_ids)
        check_ids(ids)
        return self.extended(content).result(ids)

    def assign(self, documents: Iterable[Mapping[str, Any]]) -> list[list[Membership]]:
        found = []
        for batch in read_documents(documents, self.job.options)[1].batches():
            hits = self.model.reading.read(batch)
            placed, leftovers = self.model.fold_in(hits)
            model = self.late.model
            late = (leftovers, model.fold_in(hits)[0].strengths[leftovers]) if model else None
            found += memberships(self._topics(placed.strengths, late), np.arange(len(batch)))
        return found

    def _topics(
        self, strengths: NDArray[np.float32], late: tuple[NDArray[np.intp], NDArray[np.float32]] | None
    ) -> tuple[Topic, ...]:
        roots, late_roots = self._shown
        if late and late_roots:
            # A hit that a fitted topic held only loosely moves to the late topic that claims it.
            strengths = strengths.copy()
            strengths[late[0][late[1][:, [root.column for root in late_roots]].any(axis=1)]] = 0
        topics = topics_of(roots, np.arange(len(strengths)), strengths)
        return topics + topics_of(late_roots, *late, first_number=len(topics) + 1) if late else topics

    @cached_property
    def _shown(self) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
        """The fitted and the late topics that hold `min_doc_count` of the window's hits."""
        least, late = self.job.options.min_doc_count, self.late
        return (
            _large_enough(self.model.roots, _sizes(self.strengths), least),
            _large_enough(late.model.roots, _sizes(np.concatenate(late.strengths)), least)
            if late.model
            else (),
        )


def _sizes(strengths: NDArray[np.float32]) -> list[int]:
    sizes: list[int] = (strengths > 0).sum(axis=0).tolist()
    return sizes


def _large_enough(nodes: tuple[Node, ...], sizes: list[int], least: int) -> tuple[Node, ...]:
    return tuple(
        node._replace(children=_large_enough(node.children, sizes, least)) if node.children else node
        for node in nodes
        if sizes[node.column] >= least
    )
