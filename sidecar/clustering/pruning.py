"""Turn named groups into the tree that a person sees: best first, and within the caller's limits."""

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.grouping import Grouping
from sidecar.clustering.model import Node
from sidecar.clustering.options import ClusterOptions

_MOST_OF_PARENT = 0.9


def prune(
    grouping: Grouping, names: list[tuple[str, ...]], weights: NDArray[np.float64], options: ClusterOptions
) -> tuple[Node, ...]:
    """A group without a name goes, and its subtopics with it."""
    strengths = grouping.sample.strengths
    sizes = (strengths > 0).sum(axis=0).tolist()
    # Between 0 and 1: the root of the share of the sample that a topic holds, weighted by strength.
    scores = np.sqrt(weights @ strengths / weights.sum()).round(3).tolist()
    children: dict[int, list[int]] = {}
    for group, parent in enumerate(grouping.parents):
        if names[group] and (parent < 0 or sizes[group] <= _MOST_OF_PARENT * sizes[parent]):
            children.setdefault(parent, []).append(group)

    def nodes_under(parent: int, depth: int) -> tuple[Node, ...]:
        if parent not in children or depth > options.depth:
            return ()
        best = sorted(children[parent], key=lambda group: (-scores[group], names[group]))[: options.size]
        return tuple(
            Node(group, names[group], scores[group], nodes_under(group, depth + 1)) for group in best
        )

    return nodes_under(-1, 1)
