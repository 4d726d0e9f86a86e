"""Turn named groups into the tree that a person sees: best first, and within the caller's limits."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import Grouping, sizes_of
from sidecar.clustering.model import Node
from sidecar.clustering.options import ClusterOptions

_MOST_OF_PARENT = 0.9


def prune(
    grouping: Grouping, names: list[tuple[str, ...]], weights: NDArray[np.float64], options: ClusterOptions
) -> tuple[Node, ...]:
    """A group without a name goes, and its subtopics with it."""
    strengths, depths = grouping.sample.strengths, grouping.depths
    sizes = sizes_of(strengths)
    # Between 0 and 1: the root of the share of the sample that a topic holds, weighted by strength.
    scores = np.sqrt(weights @ strengths / weights.sum()).round(3).tolist()
    # Children come after their parents, so from the last group back each one's subtopics are ready.
    children: defaultdict[int, list[Node]] = defaultdict(list)
    for group, parent in reversed(list(enumerate(grouping.parents))):
        is_distinct = parent < 0 or sizes[group] <= _MOST_OF_PARENT * sizes[parent]
        if names[group] and is_distinct and depths[group] < options.depth:
            children[parent].append(Node(group, names[group], scores[group], _best(children[group], options)))
    return _best(children[-1], options)


def _best(nodes: list[Node], options: ClusterOptions) -> tuple[Node, ...]:
    return tuple(sorted(nodes, key=lambda node: (-node.score, node.phrases))[: options.size]) if nodes else ()
