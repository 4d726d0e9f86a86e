"""The window: the sample, and the hits that have been folded into its topics so far."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents, check_ids, read_documents
from sidecar.clustering.job import Job
from sidecar.clustering.late_topics import Claims, LateTopics
from sidecar.clustering.methods.grouping import sizes_of
from sidecar.clustering.model import Model, Node
from sidecar.clustering.result import Membership, Result, Topic, TopicMap, memberships, topics_of
from sidecar.clustering.som import SelfOrganisingMap, train_map
from sidecar.deadline import check_time


class Window(Struct, frozen=True, dict=True):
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
        late = LateTopics(sample, places, sample[:0])
        return Window(job, model, len(places), model.sample.strengths[places], late, som, cells)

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
        topics, som = self._topics(self.strengths, self.late.claims), self.som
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
            claims = self.late.claims_on(batch, hits, leftovers)
            found += memberships(self._topics(placed.strengths, claims), np.arange(len(batch)))
        return found

    def _topics(self, strengths: NDArray[np.float32], claims: Claims | None) -> tuple[Topic, ...]:
        roots, late_roots = self._shown
        if claims is None:
            return topics_of(roots, np.arange(len(strengths)), strengths)
        topics = topics_of(roots, np.arange(len(strengths)), claims.taken_from(strengths, late_roots))
        return topics + topics_of(late_roots, *claims, first_number=len(topics) + 1)

    @cached_property
    def _shown(self) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
        """The fitted and the late topics that hold `min_doc_count` of the window's hits."""
        least, strengths = self.job.options.min_doc_count, self.strengths
        late_roots: tuple[Node, ...] = ()
        if self.late.model and (claims := self.late.claims):
            late_roots = _large_enough(self.late.model.roots, sizes_of(claims.strengths), least)
            strengths = claims.taken_from(strengths, late_roots)
        return _large_enough(self.model.roots, sizes_of(strengths), least), late_roots


def _large_enough(nodes: tuple[Node, ...], sizes: list[int], least: int) -> tuple[Node, ...]:
    return tuple(
        node._replace(children=_large_enough(node.children, sizes, least)) if node.children else node
        for node in nodes
        if sizes[node.column] >= least
    )
