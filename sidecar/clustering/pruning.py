"""Turn named groups into the tree that a person sees: best first, and within the caller's limits."""

import numpy as np

from sidecar.clustering.grouping import Grouping
from sidecar.clustering.model import Node
from sidecar.clustering.options import ClusterOptions

_MOST_OF_PARENT = 0.9


def prune(grouping: Grouping, names: list[tuple[str, ...]], options: ClusterOptions) -> tuple[Node, ...]:
    strengths = grouping.sample.strengths
    sizes = np.count_nonzero(strengths, axis=0).tolist()
    # Between 0 and 1: the root of the share of the sample that a topic holds, weighted by strength.
    scores = np.sqrt(strengths.sum(axis=0, dtype=np.float64) / len(strengths)).round(3).tolist()
    children: dict[int, list[int]] = {}
    for group, parent in enumerate(grouping.parents):
        if names[group]:
            children.setdefault(parent, []).append(group)

    def nodes_under(parent: int, depth: int) -> tuple[Node, ...]:
        groups = children.get(parent, []) if depth <= options.depth else []
        if parent >= 0:
            groups = [group for group in groups if sizes[group] <= _MOST_OF_PARENT * sizes[parent]]
        groups.sort(key=lambda group: (-scores[group], names[group]))
        return tuple(
            Node(group, names[group], scores[group], nodes_under(group, depth + 1))
            for group in groups[: options.size]
        )

    return nodes_under(-1, 1)
