"""The default method: SHOC's frame, with the axes rotated so that each stands for one group.

docs/method.md says where and why it departs from the paper.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.axes import leading_axes, varimax
from sidecar.clustering.features import Features
from sidecar.clustering.grouping import Grouping, Placement
from sidecar.clustering.membership import Graph, Siblings, fit_siblings, strongest
from sidecar.clustering.merging import Merged, merge_groups
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.similarity import Similarity

STRENGTH = 0.32
MERGE_THRESHOLD = 0.16
CHILD_THRESHOLD = 0.15
MIN_PARENT = 10  # sampled hits
MIN_SUBTOPIC = 3


@dataclass(frozen=True)
class _Tree:
    """Places hits that the sample did not hold."""

    similarity: Similarity
    families: list[tuple[int, Siblings]]  # each with its parent's column, in the order of the columns
    projection: NDArray[np.float64]  # (sample, axes)

    def place(self, hits: Features) -> Placement:
        # Summing in double precision keeps the outcome the same however BLAS splits a batch.
        similarities = self.similarity.of(hits).astype(np.float64)
        strengths = np.zeros((len(similarities), sum(len(s.sizes) for _, s in self.families)), np.float32)
        start = 0
        for parent, siblings in self.families:
            rows = slice(None) if parent < 0 else strengths[:, parent] > 0
            strengths[rows, start : start + len(siblings.sizes)] = siblings.strengths(similarities[rows])
            start += len(siblings.sizes)
        return Placement(strengths, (similarities @ self.projection).astype(np.float32))


def group(features: Features, options: ClusterOptions) -> Grouping:
    similarity = Similarity.to(features)
    graph = Graph.of(similarity.of(features))
    axes = _axes(graph, options)
    fine = graph.regroup(strongest(varimax(axes)))
    fine = fine[:, fine.sum(axis=0) > 1]
    threshold = options.merge_threshold or MERGE_THRESHOLD
    merged = merge_groups(fine.T @ graph.similarities @ fine, fine.sum(axis=0), threshold)

    families, parents, strengths = _nest(graph, fine, merged, options)
    projection = axes * graph.damping[:, None]
    tree = _Tree(similarity, families, projection.astype(np.float64))
    return Grouping(parents, Placement(strengths, graph.similarities @ projection), tree.place)


def _axes(graph: Graph, options: ClusterOptions) -> NDArray[np.float32]:
    hits = len(graph.damping)
    # More axes than topics: merging finds the number of topics, and the rest become subtopics.
    count = min(max(int(2 * min(hits, 256) ** 0.5), options.size + 1), hits // 2)
    values, axes = leading_axes(graph.similarities, graph.damping, count)
    if options.quality and len(values):
        qualities = np.sqrt((values**2).cumsum() / (values**2).sum())
        axes = axes[:, : qualities.searchsorted(options.quality) + 1]
    return axes


def _nest(
    graph: Graph, fine: NDArray[np.float32], tops: list[Merged], options: ClusterOptions
) -> tuple[list[tuple[int, Siblings]], list[int], NDArray[np.float32]]:
    """Settle the members level by level. A large group's subtopics are the parts that merged into it."""
    families: list[tuple[int, Siblings]] = []
    parents: list[int] = []
    columns = [np.zeros((len(fine), 0), np.float32)]
    pending = [(-1, np.ones((len(fine), 1), bool), tops, 1)] if tops else []
    for parent, inside, groups, depth in pending:
        members = fine @ _columns(groups, fine.shape[1]) * inside
        members = graph.regroup(members) * inside
        is_large = members.sum(axis=0) >= (2 if parent < 0 else MIN_SUBTOPIC)
        groups = [merged for merged, kept in zip(groups, is_large.tolist(), strict=True) if kept]
        if len(groups) < (1 if parent < 0 else 2):
            continue
        siblings, strengths = fit_siblings(graph, members[:, is_large], options.strength or STRENGTH)
        strengths *= inside
        for column, (merged, size) in enumerate(zip(groups, siblings.sizes.tolist(), strict=True)):
            if depth < options.depth and size >= MIN_PARENT and merged.halves:
                parts = merged.parts(options.child_threshold or CHILD_THRESHOLD)
                pending.append((len(parents) + column, strengths[:, [column]] > 0, parts, depth + 1))
        families.append((parent, siblings))
        parents += [parent] * len(groups)
        columns.append(strengths)
    return families, parents, np.concatenate(columns, axis=1)


def _columns(groups: list[Merged], fine_count: int) -> NDArray[np.float32]:
    """(fine groups, groups) of ones and zeros."""
    columns = np.zeros((fine_count, len(groups)), np.float32)
    for column, merged in enumerate(groups):
        for row in merged.groups:
            columns[row, column] = 1
    return columns
