"""The default method: SHOC's frame, with the axes rotated so that each stands for one group.

docs/method.md says where and why it departs from the paper.
"""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.axes import leading_axes, varimax
from sidecar.clustering.features import Features
from sidecar.clustering.grouping import Grouping, Placement
from sidecar.clustering.membership import Graph, Siblings, fit_siblings, strongest
from sidecar.clustering.merging import Merged, merge_groups
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.similarity import Similarity

STRENGTH = 0.3
MERGE_THRESHOLD = 0.16
CHILD_THRESHOLD = 0.15
MIN_PARENT = 10  # sampled hits
MIN_SUBTOPIC = 3


class _Family(NamedTuple):
    parent: int  # its column, or -1
    hits: NDArray[np.intp]  # of the sample that are in the parent
    siblings: Siblings


@dataclass(frozen=True)
class _Tree:
    """Places hits that the sample did not hold."""

    similarity: Similarity
    families: list[_Family]  # in the order of their columns
    group_count: int
    projection: NDArray[np.float64]  # (sample, axes)

    def place(self, hits: Features) -> Placement:
        similarities = self.similarity.of(hits)
        strengths, start = np.zeros((len(similarities), self.group_count), np.float32), 0
        for parent, sampled, siblings in self.families:
            rows = slice(None) if parent < 0 else strengths[:, parent].nonzero()[0]
            own = similarities if parent < 0 else similarities[rows].take(sampled, axis=1)
            strengths[rows, start : start + len(siblings.sizes)] = siblings.strengths(own)
            start += len(siblings.sizes)
        return Placement(strengths, _project(similarities, self.projection))


def group(features: Features, options: ClusterOptions) -> Grouping:
    similarity = Similarity.to(features, options)
    graph = Graph.of(similarity.of(features))
    axes = _axes(graph, options)
    fine = graph.regroup(strongest(varimax(axes)))
    fine = fine[:, fine.sum(axis=0) > 1]
    threshold = options.merge_threshold or MERGE_THRESHOLD
    merged = merge_groups(fine.T @ graph.similarities @ fine, fine.sum(axis=0), threshold)

    families, strengths = _nest(graph, fine, merged, options)
    parents = [family.parent for family in families for _ in range(len(family.siblings.sizes))]
    # Only the map needs the hits' coordinates.
    projection = (axes[:, : None if options.map else 0] * graph.damping[:, None]).astype(np.float64)
    tree = _Tree(similarity, families, len(parents), projection)
    sample = Placement(strengths, _project(graph.similarities, projection))
    return Grouping(parents, sample, tree.place, graph.mean_degree / len(strengths))


def _project(similarities: NDArray[np.float32], projection: NDArray[np.float64]) -> NDArray[np.float32]:
    if not projection.size:
        return np.zeros((len(similarities), 0), np.float32)
    return (similarities @ projection).astype(np.float32)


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
    whole: Graph, fine: NDArray[np.float32], tops: list[Merged], options: ClusterOptions
) -> tuple[list[_Family], NDArray[np.float32]]:
    """Settle the members level by level. A large group's subtopics are the parts that merged into it."""
    families: list[_Family] = []
    columns = np.zeros((len(fine), 0), np.float32)
    pending = [(-1, np.arange(len(fine)), tops, 1)] if tops else []
    for parent, hits, groups, depth in pending:
        graph = whole if parent < 0 else whole.among(hits)
        members = graph.regroup(fine[hits] @ _columns(groups, fine.shape[1]))
        is_large = members.sum(axis=0) >= (2 if parent < 0 else MIN_SUBTOPIC)
        groups = list(compress(groups, is_large.tolist()))
        if len(groups) < (1 if parent < 0 else 2):
            continue
        siblings, strengths = fit_siblings(graph, members[:, is_large], options.strength or STRENGTH)
        for column, merged in enumerate(groups if depth < options.depth else []):
            if merged.halves and len(inside := hits[strengths[:, column] > 0]) >= MIN_PARENT:
                parts = merged.parts(options.child_threshold or CHILD_THRESHOLD)
                pending.append((columns.shape[1] + column, inside, parts, depth + 1))
        families.append(_Family(parent, hits, siblings))
        columns = np.concatenate((columns, np.zeros((len(fine), len(groups)), np.float32)), axis=1)
        columns[hits, -len(groups) :] = strengths
    return families, columns


def _columns(groups: list[Merged], fine_count: int) -> NDArray[np.float32]:
    """(fine groups, groups) of ones and zeros."""
    columns = np.zeros((fine_count, len(groups)), np.float32)
    for column, merged in enumerate(groups):
        for row in merged.groups:
            columns[row, column] = 1
    return columns
