"""Turn named groups into the tree that a person sees: best first, and within the caller's limits."""

import numpy as np

from sidecar.clustering.grouping import Grouping
from sidecar.clustering.labels import Name
from sidecar.clustering.model import Node
from sidecar.clustering.options import ClusterOptions

_MOST_OF_PARENT = 0.9
CONVICTION = 5.5
SUBTOPIC_EVIDENCE = 0.8


def prune(grouping: Grouping, names: list[Name | None], options: ClusterOptions) -> tuple[Node, ...]:
    strengths = grouping.sample.strengths
    sizes = (strengths > 0).sum(axis=0).tolist()
    # Between 0 and 1: the root of the share of the sample that a topic holds, weighted by strength.
    scores = np.sqrt(strengths.sum(axis=0, dtype=np.float64) / len(strengths)).round(3).tolist()
    convincing = _convincing(grouping, names, sizes)
    children: dict[int, list[Node]] = {}
    for group, (parent, name) in enumerate(zip(grouping.parents, names, strict=True)):
        if name and convincing[group] and (parent < 0 or sizes[group] <= _MOST_OF_PARENT * sizes[parent]):
            children.setdefault(parent, []).append(Node(group, name.phrases, scores[group], ()))

    def nodes_under(parent: int, depth: int) -> tuple[Node, ...]:
        if parent not in children or depth > options.depth:
            return ()
        best = sorted(children[parent], key=lambda node: (-node.score, node.phrases))[: options.size]
        return tuple(Node(*node[:-1], nodes_under(node.column, depth + 1)) for node in best)

    return nodes_under(-1, 1)


def _convincing(grouping: Grouping, names: list[Name | None], sizes: list[int]) -> list[bool]:
    """Any hits can be grouped somehow. A faint topic is believed only among hits that clearly have topics."""
    if grouping.evidence is None:
        return [True] * len(names)
    evidence = [
        own * name.fit if name else 0 for own, name in zip(grouping.evidence.tolist(), names, strict=True)
    ]
    tops = [group for group, parent in enumerate(grouping.parents) if parent < 0]
    overall = sum(evidence[group] * sizes[group] for group in tops) / len(grouping.sample.strengths)
    return [
        own * overall**2 >= CONVICTION if parent < 0 else own >= SUBTOPIC_EVIDENCE
        for own, parent in zip(evidence, grouping.parents, strict=True)
    ]
